//! The answer: which VM goes where, on which CPUs, and why some clusters go nowhere.

use super::cloud::Cloud;
use super::cluster::{Cluster, Shape, memory};
use super::load::Load;
use serde::Serialize;
use std::cmp::Reverse;

#[derive(Debug, Serialize)]
pub struct Vm {
    pub vm: String,
    pub cluster: String,
    pub host: String,
    pub numa_node: u32,
    pub vcpus: u32,
    /// The host's CPU for each vCPU in turn.
    pub cpus: Vec<u32>,
    /// How many consecutive vCPUs are threads of one core.
    pub threads_per_core: u32,
    pub memory_mib: u64,
    pub remaining_seconds: Option<f64>,
}

impl Vm {
    pub fn shape(&self) -> Shape {
        Shape { vcpus: self.vcpus, memory_mib: self.memory_mib }
    }
}

#[derive(Debug, Serialize)]
pub struct PlacedCluster {
    pub cluster: String,
    pub vms: u32,
    pub hosts: usize,
    pub hosts_alone: usize,
    /// All that its VMs send to one another: a weight for each vCPU.
    pub traffic: f64,
    pub traffic_between_hosts: f64,
    /// If it had the hosts to itself.
    pub traffic_between_hosts_alone: f64,
}

/// A host with new or running VMs.
#[derive(Debug, Serialize)]
pub struct UsedHost {
    pub host: String,
    pub new_vms: u32,
    pub free_vcpus: u32,
    pub free_memory_mib: u64,
    /// `None` if one of its VMs has no known end.
    pub drains_in_seconds: Option<u64>,
    /// The vCPUs and MiB that each NUMA node had free before the plan.
    #[serde(skip)]
    pub(super) nodes_before: Vec<(u32, u64)>,
}

#[derive(Debug, Serialize)]
pub struct Unplaced {
    pub cluster: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Plan {
    /// Cluster by cluster, in the order of their ranks.
    pub vms: Vec<Vm>,
    pub clusters: Vec<PlacedCluster>,
    pub hosts: Vec<UsedHost>,
    pub unplaced: Vec<Unplaced>,
}

/// Where one VM of a cluster can sit.
struct Seat {
    host: usize,
    node: u32,
    cpus: Vec<u32>,
}

/// For each cluster, its seats on each of its hosts.
fn seats(cloud: &Cloud, loads: &[Load]) -> Vec<Vec<Vec<Seat>>> {
    let mut seats: Vec<Vec<Vec<Seat>>> = cloud.clusters.iter().map(|_| Vec::new()).collect();
    for (host, load) in loads.iter().enumerate() {
        let own = &cloud.hosts[host];
        let mut free: Vec<_> = (0..own.topology.nodes).map(|node| own.free_cores(node)).collect();
        for pieces in load.pieces.chunk_by(|a, b| a.cluster == b.cluster) {
            let (cluster, mut part) = (pieces[0].cluster, Vec::new());
            let shape = cloud.clusters[cluster].shape;
            for node in
                pieces.iter().flat_map(|piece| std::iter::repeat_n(piece.node, piece.vms as usize))
            {
                let cores = free[node as usize].by_ref().take(load.need(shape).cores as usize);
                let threads = |core| {
                    (0..load.vcpus_per_core).map(move |thread| own.topology.cpu(node, core, thread))
                };
                part.push(Seat {
                    host,
                    node,
                    cpus: cores.flat_map(threads).take(shape.vcpus as usize).collect(),
                });
            }
            part.sort_by_key(|seat| seat.node);
            seats[cluster].push(part);
        }
    }
    seats
}

fn reason(cloud: &Cloud, cluster: &Cluster, room: u32) -> String {
    let (shape, vms) = (cluster.shape, cluster.vms());
    let nodes = || cloud.empty.iter().flat_map(Load::spare_by_node);
    match cloud.capacity(shape) {
        0 => match nodes().filter(|(vcpus, _)| *vcpus >= shape.vcpus).map(|(_, mib)| mib).max() {
            Some(most) => format!(
                "a VM needs {} ({} MiB), and no NUMA node with the vCPUs for it has over {} ({most} MiB) free; ask for less memory, or for more and smaller VMs",
                memory(shape.memory_mib),
                shape.memory_mib,
                memory(most)
            ),
            None => format!(
                "a VM needs {} vCPUs, and no NUMA node has over {} free; ask for more and smaller VMs",
                shape.vcpus,
                nodes().map(|(vcpus, _)| vcpus).max().unwrap_or(0)
            ),
        },
        capacity if capacity < vms => format!(
            "it needs {vms} VMs of {shape}, and the hosts hold {capacity} even with no other request; add hosts, or ask for fewer"
        ),
        _ => format!(
            "it needs {vms} x {shape}, and the requests above it leave room for {room} at most; move it up the file, or wait for hosts to drain"
        ),
    }
}

impl Plan {
    pub(super) fn of(
        cloud: &Cloud,
        loads: &[Load],
        alone: &[Vec<u32>],
        refusals: &[(usize, u32)],
    ) -> Self {
        let unplaced = refusals.iter().map(|&(cluster, room)| {
            let own = &cloud.clusters[cluster];
            Unplaced { cluster: own.name.clone(), reason: reason(cloud, own, room) }
        });
        let on = loads.iter().enumerate().filter(|(host, load)| cloud.is_on(*host, load));
        let hosts = on.map(|(host, load)| UsedHost {
            host: cloud.hosts[host].name.clone(),
            new_vms: load.pieces.iter().map(|piece| piece.vms).sum(),
            free_vcpus: load.spare().0,
            free_memory_mib: load.spare().1,
            drains_in_seconds: cloud.drain_time(host, load),
            nodes_before: cloud.empty[host].spare_by_node().collect(),
        });
        let mut plan = Self {
            vms: Vec::new(),
            clusters: Vec::new(),
            hosts: hosts.collect(),
            unplaced: unplaced.collect(),
        };
        for ((cluster, parts), alone) in cloud.clusters.iter().zip(seats(cloud, loads)).zip(alone) {
            if !parts.is_empty() {
                plan.add(cloud, cluster, parts, alone);
            }
        }
        plan
    }

    fn add(&mut self, cloud: &Cloud, cluster: &Cluster, mut parts: Vec<Vec<Seat>>, alone: &[u32]) {
        parts.sort_by_key(|part| Reverse(part.len()));
        let sizes: Vec<u32> = parts.iter().map(|part| part.len() as u32).collect();
        let division = cluster.traffic.divide(&sizes);
        // A matrix's best division is only searched for, so this one may be the better.
        let crossing_alone = match sizes == alone {
            true => division.crossing,
            false => cluster.traffic.divide(alone).crossing.min(division.crossing),
        };
        let sent = cluster.sent_by_a_vm();
        self.clusters.push(PlacedCluster {
            cluster: cluster.name.clone(),
            vms: cluster.vms(),
            hosts: parts.len(),
            hosts_alone: alone.len(),
            traffic: sent * f64::from(cluster.vms()),
            traffic_between_hosts: sent * division.crossing,
            traffic_between_hosts_alone: sent * crossing_alone,
        });
        let mut seated: Vec<(u32, Seat)> =
            division.order.into_iter().zip(parts.into_iter().flatten()).collect();
        seated.sort_by_key(|(vm, _)| *vm);
        let Shape { vcpus, memory_mib } = cluster.shape;
        self.vms.extend(seated.into_iter().zip(&cluster.vm_names).map(|((_, seat), name)| {
            let threads = cloud.empty[seat.host].vcpus_per_core;
            Vm {
                vm: name.clone(),
                cluster: cluster.name.clone(),
                host: cloud.hosts[seat.host].name.clone(),
                numa_node: seat.node,
                vcpus,
                cpus: seat.cpus,
                // A guest's cores must all have equally many threads.
                threads_per_core: if vcpus % threads == 0 { threads } else { 1 },
                memory_mib,
                remaining_seconds: cluster.remaining.map(|time| time.0),
            }
        }));
    }
}
