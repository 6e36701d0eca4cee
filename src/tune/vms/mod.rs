//! Packs virtual clusters onto hosts, and pins each VM inside one NUMA node.
//!
//! `admission` finds which clusters fit and on how few hosts. On those hosts `grouping` keeps each
//! cluster together, `refinement` repacks a few hosts at a time, and `plan` numbers and pins the VMs.

mod admission;
mod cloud;
mod cluster;
mod cpu_list;
pub mod export;
mod grouping;
mod host;
mod load;
mod plan;
pub mod read;
mod refinement;
#[cfg(test)]
mod tests;
mod traffic;

pub use cloud::{ExtraHosts, Options};
pub use cluster::{Cluster, Shape, memory};
pub use cpu_list::ranges;
pub use host::Host;
pub use plan::{PlacedCluster, Plan, UsedHost, Vm};

const MOST_TOP_UPS: usize = 3;

/// Clusters that come first have the first claim on the hosts.
pub fn place(hosts: &[Host], clusters: &[Cluster], options: Options) -> Plan {
    let cloud = cloud::Cloud::new(hosts, clusters, options);
    let admission = admission::admit(&cloud);
    let alone = cloud.alone();
    let mut allowed = cloud.allowed_hosts(&admission.loads);
    let grouped = grouping::packings(&cloud, &admission.admitted, &allowed);
    let packings = grouped.into_iter().chain([admission.loads]);
    let mut loads = packings.min_by_key(|loads| cloud.cost(loads)).expect("there is a packing");
    let mut refusals = admission.refusals;
    for _ in 0..MOST_TOP_UPS {
        refinement::refine(&cloud, &mut loads, &allowed, &alone);
        if !admission::top_up(&cloud, &mut loads, &mut refusals) {
            break;
        }
        allowed = cloud.allowed_hosts(&loads);
    }
    Plan::of(&cloud, &loads, &alone, &refusals)
}
