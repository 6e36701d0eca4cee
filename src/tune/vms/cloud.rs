//! The problem as the search sees it, and what a packing costs.

use super::cluster::{Cluster, Shape};
use super::host::Host;
use super::load::Load;
use super::traffic::Leak;
use crate::tune::ranks::filled;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::Sum;
use std::str::FromStr;

/// Traffic is counted in whole steps of this share of all of it, so that equal costs compare equal.
const TRAFFIC_STEP: f64 = 1e-15;
/// A cluster with no known end is taken to outlast every other: 100 years.
const FOREVER: u64 = 3_155_760_000;

/// How many hosts beyond the tightest packing may be used to keep clusters together.
#[derive(Clone, Copy, Debug)]
pub enum ExtraHosts {
    Percent(f64),
    Count(usize),
}

impl FromStr for ExtraHosts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = match text.strip_suffix('%') {
            Some(percent) => percent
                .trim()
                .parse()
                .ok()
                .filter(|own| (0.0..1e9).contains(own))
                .map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        read.ok_or_else(|| "give a count such as 2, or a share such as 5%".to_owned())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub extra_hosts: ExtraHosts,
    /// Whether a vCPU is a hardware thread, and not a whole core.
    pub uses_threads: bool,
    pub seed: u64,
}

/// In order of importance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub traffic: u64,
    pub hosts: u32,
    /// Until each host has drained.
    pub host_seconds: u64,
    /// Keeps even silent clusters together, where that is free.
    pub parts: u32,
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |a, b| Self {
            traffic: a.traffic + b.traffic,
            hosts: a.hosts + b.hosts,
            host_seconds: a.host_seconds + b.host_seconds,
            parts: a.parts + b.parts,
        })
    }
}

pub struct Cloud<'a> {
    pub hosts: &'a [Host],
    pub clusters: &'a [Cluster],
    pub options: Options,
    /// Each host before any cluster is placed.
    pub empty: Vec<Load>,
    /// The order in which hosts are taken: those that run VMs already, then the largest.
    pub host_order: Vec<usize>,
    /// For each shape, how many VMs the hosts hold, as (VMs, hosts), the roomiest first.
    capacities: BTreeMap<Shape, Vec<(u32, u32)>>,
    /// For each cluster, with the steps of traffic that one of its VMs sends.
    leaks: Vec<(Leak, f64)>,
}

fn capacities(empty: &[Load], clusters: &[Cluster]) -> BTreeMap<Shape, Vec<(u32, u32)>> {
    let mut kinds = BTreeMap::new();
    for load in empty {
        kinds.entry((load.vcpus_per_core, &load.free)).or_insert((load, 0)).1 += 1;
    }
    let mut capacities = BTreeMap::new();
    for Cluster { shape, .. } in clusters {
        capacities.entry(*shape).or_insert_with(|| {
            let mut hosts_holding = BTreeMap::<u32, u32>::new();
            for (load, count) in kinds.values() {
                *hosts_holding.entry(load.holds(*shape)).or_default() += count;
            }
            hosts_holding.into_iter().rev().filter(|(vms, _)| *vms > 0).collect()
        });
    }
    capacities
}

impl<'a> Cloud<'a> {
    pub fn new(hosts: &'a [Host], clusters: &'a [Cluster], options: Options) -> Self {
        let empty: Vec<Load> =
            hosts.iter().map(|host| Load::empty(host, options.uses_threads)).collect();
        let mut host_order: Vec<usize> = (0..hosts.len()).collect();
        host_order.sort_by_cached_key(|&host| {
            (hosts[host].busy_for.is_none(), Reverse(empty[host].spare()))
        });
        let capacities = capacities(&empty, clusters);
        let all_sent: f64 =
            clusters.iter().map(|own| own.sent_by_a_vm() * f64::from(own.vms())).sum();
        let leak = |own: &Cluster| {
            let usual_size = capacities[&own.shape].first().map_or(1, |(vms, _)| *vms);
            let share = if all_sent > 0.0 { own.sent_by_a_vm() / all_sent } else { 0.0 };
            (own.traffic.leak(own.vms(), usual_size), share / TRAFFIC_STEP)
        };
        let leaks = clusters.iter().map(leak).collect();
        Self { hosts, clusters, options, empty, host_order, capacities, leaks }
    }

    /// How many such VMs the hosts hold if no other cluster is placed.
    pub fn capacity(&self, shape: Shape) -> u32 {
        self.capacities[&shape].iter().map(|(vms, hosts)| vms * hosts).sum()
    }

    pub fn most_on_a_host(&self, shape: Shape) -> u32 {
        self.capacities[&shape].first().map_or(0, |(vms, _)| *vms)
    }

    /// For each cluster, the sizes of its parts if it had the hosts to itself.
    pub fn alone(&self) -> Vec<Vec<u32>> {
        let sizes = |cluster: &Cluster| {
            let rooms = self.capacities[&cluster.shape]
                .iter()
                .flat_map(|(vms, hosts)| std::iter::repeat_n(*vms, *hosts as usize));
            filled(cluster.vms(), rooms)
        };
        self.clusters.iter().map(sizes).collect()
    }

    pub fn is_on(&self, host: usize, load: &Load) -> bool {
        !load.pieces.is_empty() || self.hosts[host].busy_for.is_some()
    }

    /// The hosts of the tightest packing, and the extra ones, in the order in which they are taken.
    pub fn allowed_hosts(&self, tightest: &[Load]) -> Vec<usize> {
        let (mut on, off): (Vec<usize>, Vec<usize>) =
            self.host_order.iter().partition(|&&host| self.is_on(host, &tightest[host]));
        let extra = match self.options.extra_hosts {
            ExtraHosts::Count(count) => count,
            ExtraHosts::Percent(percent) => (on.len() as f64 * percent / 100.0) as usize,
        };
        on.extend(off.into_iter().take(extra));
        on
    }

    /// What so many VMs of a cluster, on one host, send to other hosts.
    pub fn leak(&self, cluster: usize, vms: u32) -> u64 {
        let (leak, steps) = self.leaks[cluster];
        (leak.of(vms) * steps) as u64
    }

    pub fn end(&self, cluster: usize) -> u64 {
        self.clusters[cluster].remaining.map_or(FOREVER, |time| time.0.ceil() as u64)
    }

    fn busy_until(&self, host: usize) -> u64 {
        self.hosts[host].busy_for.map_or(0, |time| (time.0.ceil() as u64).min(FOREVER))
    }

    /// In seconds, unless something on the host has no known end.
    pub fn drain_time(&self, host: usize, load: &Load) -> Option<u64> {
        Some(self.host_cost(host, load).host_seconds).filter(|seconds| *seconds < FOREVER)
    }

    pub fn host_cost(&self, host: usize, load: &Load) -> Cost {
        let hosts = self.is_on(host, load).into();
        let mut cost = Cost { hosts, host_seconds: self.busy_until(host), ..Cost::default() };
        for (cluster, vms) in load.parts() {
            cost.traffic += self.leak(cluster, vms);
            cost.host_seconds = cost.host_seconds.max(self.end(cluster));
            cost.parts += 1;
        }
        cost
    }

    pub fn cost(&self, loads: &[Load]) -> Cost {
        loads.iter().enumerate().map(|(host, load)| self.host_cost(host, load)).sum()
    }
}
