//! A placement of VMs as tables.

use crate::cli::common::output::{count, labelled, table};
use crate::figures;
use crate::tune::vms::{PlacedCluster, Plan, UsedHost, Vm, memory, ranges};
use crate::units::Seconds;

const MOST_ROWS: usize = 40;

fn shortened<T>(
    headings: &[&str],
    records: &[T],
    row: impl Fn(&T) -> Vec<String>,
    all: bool,
) -> String {
    let shown = if all { records.len() } else { records.len().min(MOST_ROWS) };
    let rows = table(headings, records[..shown].iter().map(row));
    match records.len() - shown {
        0 => rows,
        hidden => {
            format!("{rows}\nand {} more, which --all lists", figures::grouped(hidden as f64))
        }
    }
}

fn vm_row(vm: &Vm) -> Vec<String> {
    vec![
        vm.vm.clone(),
        vm.host.clone(),
        vm.numa_node.to_string(),
        memory(vm.memory_mib),
        ranges(&vm.cpus),
    ]
}

fn share(part: f64, whole: f64) -> String {
    if whole > 0.0 { format!("{:.1}%", 100.0 * part / whole) } else { "-".to_owned() }
}

fn cluster_row(own: &PlacedCluster) -> Vec<String> {
    vec![
        own.cluster.clone(),
        own.vms.to_string(),
        own.hosts.to_string(),
        own.hosts_alone.to_string(),
        share(own.traffic_between_hosts, own.traffic),
        share(own.traffic_between_hosts_alone, own.traffic),
    ]
}

fn host_row(host: &UsedHost) -> Vec<String> {
    vec![
        host.host.clone(),
        host.new_vms.to_string(),
        host.free_vcpus.to_string(),
        memory(host.free_memory_mib),
        host.drains_in_seconds
            .map_or("-".to_owned(), |seconds| Seconds(seconds as f64).to_string()),
    ]
}

fn traffic(plan: &Plan, hosts: usize) -> Option<String> {
    let sum = |of: fn(&PlacedCluster) -> f64| plan.clusters.iter().map(of).sum::<f64>();
    let whole = Some(sum(|own| own.traffic)).filter(|whole| *whole > 0.0)?;
    let crossing = share(sum(|own| own.traffic_between_hosts), whole);
    let alone = share(sum(|own| own.traffic_between_hosts_alone), whole);
    let rest = if crossing == alone {
        "as little as with each cluster placed alone.".to_owned()
    } else {
        let remedy =
            if plan.hosts.len() < hosts { " --extra-hosts trades hosts for less." } else { "" };
        format!("against {alone} with each cluster placed alone.{remedy}")
    };
    Some(labelled("Traffic:", &format!("{crossing} passes between hosts, {rest}")))
}

pub fn text(plan: &Plan, hosts: usize, all: bool, is_exported: bool) -> String {
    let (vms, clusters) = (count(plan.vms.len(), "VM"), count(plan.clusters.len(), "cluster"));
    let cluster_headings =
        ["cluster", ">VMs", ">hosts", ">if alone", ">traffic between hosts", ">if alone"];
    let mut parts = vec![
        format!(
            "{vms} of {clusters}, with {} of {} in use",
            plan.hosts.len(),
            count(hosts, "host")
        ),
        shortened(&["VM", "host", ">NUMA node", ">memory", "CPUs"], &plan.vms, vm_row, all),
        shortened(&cluster_headings, &plan.clusters, cluster_row, all),
        shortened(
            &["host", ">new VMs", ">free vCPUs", ">free memory", ">drains in"],
            &plan.hosts,
            host_row,
            all,
        ),
    ];
    parts.extend(traffic(plan, hosts));
    let next = "add --libvirt FOLDER, --openstack FILE or --heat FILE to write what starts them.";
    parts.extend((!is_exported).then(|| labelled("Next:", next)));
    parts.join("\n\n")
}
