//! What must hold for any hosts and requests, on seeded random cases.

use super::host::Numbering;
use super::host::Topology;
use super::traffic::Traffic;
use super::*;
use crate::tune::ranks::Flow;
use crate::units::Seconds;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use std::collections::{BTreeMap, BTreeSet};

const OPTIONS: Options = Options { extra_hosts: ExtraHosts::Count(0), uses_threads: true, seed: 0 };

/// What a host was made from, so that the checks need not trust `Host`.
#[derive(Clone, Debug)]
struct Machine {
    topology: Topology,
    node_mib: u64,
    reserved: u32,
    /// The CPU of a VM that runs already, with half of node 0's memory.
    running: Option<u32>,
}

impl Machine {
    fn host(&self, number: usize) -> Host {
        let mut host = Host::new(
            &number.to_string(),
            self.topology,
            self.node_mib * u64::from(self.topology.nodes),
        );
        host.reserve_cpus(&Vec::from_iter(0..self.reserved)).unwrap();
        if let Some(cpu) = self.running {
            host.run(&[cpu], self.node_mib / 2, Some(0), Some(Seconds::HOUR)).unwrap();
        }
        host
    }

    /// The node and the core of a CPU.
    fn core_of(&self, cpu: u32) -> (u32, u32) {
        let own = self.topology;
        let mut cores =
            (0..own.nodes).flat_map(|node| (0..own.cores_per_node).map(move |core| (node, core)));
        cores
            .find(|&(node, core)| {
                (0..own.threads_per_core).any(|thread| own.cpu(node, core, thread) == cpu)
            })
            .unwrap()
    }
}

fn any_machine() -> impl Strategy<Value = Machine> {
    let numbering = select(vec![
        Numbering::Split,
        Numbering::Alternating,
        Numbering::Adjacent,
        Numbering::ByNode,
    ]);
    let parts = (
        1..=3u32,
        3..=12u32,
        select(vec![1, 2, 4]),
        numbering,
        8..64u64,
        0..3u32,
        prop::option::of(0..999u32),
    );
    parts.prop_map(
        |(nodes, cores_per_node, threads_per_core, numbering, node_mib, reserved, running)| {
            let topology = Topology { nodes, cores_per_node, threads_per_core, numbering };
            Machine {
                topology,
                node_mib,
                reserved,
                running: running.map(|cpu| cpu % topology.cpus()),
            }
        },
    )
}

fn cluster(name: usize, vms: u32, vcpus: u32, memory_mib: u64, traffic: Traffic) -> Cluster {
    let vm_names = (0..vms).map(|vm| format!("{name}-{vm}")).collect();
    Cluster {
        name: name.to_string(),
        vm_names,
        shape: Shape { vcpus, memory_mib },
        remaining: None,
        traffic,
        weight: 1.0,
    }
}

/// Each VM sends to the one so many places on.
fn stride(vms: u32, places: u32) -> Traffic {
    Traffic::of_flows(
        vms,
        (0..vms).map(|from| Flow { from, to: (from + places) % vms, bytes: 1000 }).collect(),
    )
}

fn any_clusters() -> impl Strategy<Value = Vec<Cluster>> {
    let one = (1..10u32, 1..9u32, 1..16u64, 0..4usize, prop::option::of(1.0..1e5));
    let made = |(name, (vms, vcpus, mib, kind, remaining)): (
        usize,
        (u32, u32, u64, usize, Option<f64>),
    )| {
        let traffic =
            [Traffic::None, Traffic::Ring, Traffic::AllToAll, stride(vms, 3)][kind].clone();
        Cluster { remaining: remaining.map(Seconds), ..cluster(name, vms, vcpus, mib, traffic) }
    };
    vec(one, 1..8).prop_map(move |all| all.into_iter().enumerate().map(made).collect())
}

fn hosts_of(machines: &[Machine]) -> Vec<Host> {
    machines.iter().enumerate().map(|(number, machine)| machine.host(number)).collect()
}

fn plain_hosts(count: usize, cores_per_node: u32) -> Vec<Host> {
    let topology =
        Topology { nodes: 1, cores_per_node, threads_per_core: 1, numbering: Numbering::Split };
    hosts_of(&vec![Machine { topology, node_mib: 1000, reserved: 0, running: None }; count])
}

fn crossing(plan: &Plan) -> f64 {
    plan.clusters.iter().map(|own| own.traffic_between_hosts).sum()
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_node_is_over_capacity_and_no_core_is_pinned_twice(
        machines in vec(any_machine(), 1..7), clusters in any_clusters(), uses_threads: bool, extra in 0..3usize
    ) {
        let options = Options { uses_threads, extra_hosts: ExtraHosts::Count(extra), ..OPTIONS };
        let plan = place(&hosts_of(&machines), &clusters, options);
        for (number, machine) in machines.iter().enumerate() {
            let mut taken: BTreeSet<_> = (0..machine.reserved).chain(machine.running).map(|cpu| machine.core_of(cpu)).collect();
            let mut mib = BTreeMap::from([(0, machine.running.map_or(0, |_| machine.node_mib / 2))]);
            for vm in plan.vms.iter().filter(|vm| vm.host == number.to_string()) {
                prop_assert_eq!(BTreeSet::from_iter(&vm.cpus).len(), vm.vcpus as usize);
                let cores: BTreeSet<_> = vm.cpus.iter().map(|cpu| machine.core_of(*cpu)).collect();
                prop_assert!(uses_threads || cores.len() == vm.cpus.len());
                for siblings in vm.cpus.chunks(vm.threads_per_core as usize) {
                    prop_assert!(siblings.iter().all(|cpu| machine.core_of(*cpu) == machine.core_of(siblings[0])));
                }
                for core in cores {
                    prop_assert!(core.0 == vm.numa_node && taken.insert(core), "{vm:?}");
                }
                *mib.entry(vm.numa_node).or_default() += vm.memory_mib;
            }
            prop_assert!(mib.values().all(|mib| *mib <= machine.node_mib));
        }
        prop_assert_eq!(export::openstack::script(&plan).matches("--host ").count(), plan.vms.len());
        let idle = hosts_of(&machines).into_iter().filter(|host| plan.hosts.iter().all(|used| used.host != host.name));
        let refused = clusters.iter().filter(|own| plan.unplaced.iter().any(|refused| refused.cluster == own.name));
        prop_assert!(place(&Vec::from_iter(idle), &Vec::from_iter(refused.cloned()), options).vms.is_empty());
        for own in &clusters {
            let placed: Vec<_> = plan.vms.iter().filter(|vm| vm.cluster == own.name).map(|vm| vm.vm.clone()).collect();
            let is_refused = plan.unplaced.iter().any(|refused| refused.cluster == own.name);
            prop_assert_eq!(placed, if is_refused { Vec::new() } else { own.vm_names.clone() });
        }
        prop_assert!(plan.clusters.iter().all(|own| own.traffic_between_hosts >= own.traffic_between_hosts_alone - 1e-9));
    }
}

#[test]
fn clusters_are_kept_whole_where_first_fit_would_split_them() {
    let clusters: Vec<_> = [5, 5, 3, 3]
        .into_iter()
        .enumerate()
        .map(|(name, vms)| cluster(name, vms, 1, 1, Traffic::AllToAll))
        .collect();
    let plan = place(&plain_hosts(4, 8), &clusters, OPTIONS);
    assert_eq!((plan.hosts.len(), crossing(&plan)), (2, 0.0));
}

#[test]
fn the_lightest_talker_is_split_unless_a_host_is_spared() {
    let mut clusters: Vec<_> = (0..3).map(|name| cluster(name, 5, 1, 1, Traffic::Ring)).collect();
    clusters[1].weight = 0.5;
    let tight = place(&plain_hosts(4, 8), &clusters, OPTIONS);
    assert_eq!(tight.clusters.iter().map(|own| own.hosts).collect::<Vec<_>>(), [1, 2, 1]);
    assert_eq!(crossing(&tight), 1.0);
    let roomy = place(
        &plain_hosts(4, 8),
        &clusters,
        Options { extra_hosts: ExtraHosts::Count(1), ..OPTIONS },
    );
    assert_eq!((roomy.hosts.len(), crossing(&roomy)), (3, 0.0));
}

#[test]
fn clusters_that_end_together_share_a_host() {
    let timed = |(name, (vcpus, hours)): (usize, (u32, f64))| Cluster {
        remaining: Some(Seconds::HOUR * hours),
        ..cluster(name, 1, vcpus, 1, Traffic::None)
    };
    let clusters: Vec<_> = [(4, 1.0), (4, 90.0), (2, 2.0), (2, 99.0), (2, 3.0), (2, 98.0)]
        .into_iter()
        .enumerate()
        .map(timed)
        .collect();
    let plan = place(&plain_hosts(3, 8), &clusters, OPTIONS);
    let hours: BTreeSet<_> =
        plan.hosts.iter().map(|host| host.drains_in_seconds.unwrap() / 3600).collect();
    assert_eq!(hours, BTreeSet::from([3, 99]));
}

#[test]
fn a_matrix_puts_talkers_together_whatever_their_numbers() {
    let plan = place(&plain_hosts(4, 4), &[cluster(0, 16, 1, 1, stride(16, 4))], OPTIONS);
    assert!((0..12).all(|vm| plan.vms[vm].host == plan.vms[vm + 4].host));
    assert_eq!(crossing(&plan), 0.0);
}

#[test]
fn earlier_requests_are_moved_but_never_dropped_for_later_ones() {
    let sizes = [2, 2, 6, 9, 6, 1];
    let clusters: Vec<_> = sizes
        .into_iter()
        .enumerate()
        .map(|(name, vcpus)| cluster(name, 1, vcpus, 1, Traffic::None))
        .collect();
    let plan = place(&plain_hosts(2, 8), &clusters, OPTIONS);
    assert_eq!(
        plan.unplaced.iter().map(|own| own.cluster.as_str()).collect::<Vec<_>>(),
        ["3", "5"]
    );
}
