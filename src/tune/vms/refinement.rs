//! Improves a packing by emptying a few hosts and packing them again: "ruin and recreate" (Schrimpf
//! and others, 2000). A packing's cost is a sum over its hosts, so each step is judged on those alone.

use super::cloud::{Cloud, Cost};
use super::load::Load;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::cmp::Reverse;

/// Effort is counted in parts of clusters that are packed again, never by the clock.
const TRAFFIC_EFFORT: usize = 1_500_000;
const DRAIN_EFFORT: usize = 200_000;
const LEAST_STEPS_IN_A_ROUND: usize = 200;
const MOST_FRUITLESS_ROUNDS: usize = 25;

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// Any packing with no more traffic is taken, which lets the search cross level ground.
    Traffic,
    /// The whole cost must not rise.
    Drain,
}

/// Where a round looks for steps. It goes a little stale as the round goes on.
struct Survey {
    /// Of each cluster: those with fewer of its VMs than a host can hold, and one of the others.
    hosts_of: Vec<Vec<usize>>,
    /// Clusters that send more between hosts than they would alone, once for each of those hosts.
    strained: Vec<usize>,
    /// Hosts with room for a VM.
    open: Vec<usize>,
    /// Those of `hosts_of`, by the time at which they drain.
    loose: Vec<usize>,
}

struct Search<'a> {
    cloud: &'a Cloud<'a>,
    loads: &'a mut [Load],
    allowed: &'a [usize],
    /// Of each cluster.
    traffic_alone: Vec<u64>,
    random: Xoshiro256PlusPlus,
    effort: usize,
    /// The hosts of the current step, what they held, and their new loads.
    chosen: Vec<usize>,
    parts: Vec<(usize, u32)>,
    trial: Vec<Load>,
}

impl Search<'_> {
    fn survey(&mut self) -> Survey {
        let (cloud, count) = (self.cloud, self.cloud.clusters.len());
        let (mut hosts_of, mut traffic) = (vec![Vec::new(); count], vec![0; count]);
        let mut full_hosts = vec![Vec::new(); count];
        let mut open = Vec::new();
        let least_vcpus = cloud.clusters.iter().map(|own| own.shape.vcpus).min().unwrap_or(1);
        let least_memory = cloud.clusters.iter().map(|own| own.shape.memory_mib).min().unwrap_or(1);
        for &host in self.allowed {
            let load = &self.loads[host];
            let (vcpus, memory_mib) = load.spare();
            let is_open = vcpus >= least_vcpus && memory_mib >= least_memory;
            open.extend(is_open.then_some(host));
            for (cluster, vms) in load.parts() {
                traffic[cluster] += cloud.leak(cluster, vms);
                let is_full = vms == cloud.most_on_a_host(cloud.clusters[cluster].shape);
                let lists = if is_full { &mut full_hosts } else { &mut hosts_of };
                lists[cluster].push(host);
            }
        }
        for (hosts, full) in hosts_of.iter_mut().zip(full_hosts) {
            hosts.extend(full.choose(&mut self.random));
        }
        let mut loose = hosts_of.concat();
        loose.sort_unstable();
        loose.dedup();
        self.effort += (self.allowed.len() + count) / 4;
        loose.sort_by_cached_key(|&host| cloud.host_cost(host, &self.loads[host]).host_seconds);
        let strained = (0..count).filter(|&own| traffic[own] > self.traffic_alone[own]);
        let strained =
            strained.flat_map(|own| std::iter::repeat_n(own, hosts_of[own].len())).collect();
        Survey { hosts_of, strained, open, loose }
    }

    fn choose_among(&mut self, hosts: &[usize], most: usize) {
        for _ in 0..most {
            let host = hosts.choose(&mut self.random).filter(|host| !self.chosen.contains(host));
            self.chosen.extend(host);
        }
    }

    /// Hosts of a strained cluster, and others that may have room for it or something to trade.
    fn choose_for_traffic(&mut self, survey: &Survey) {
        let cluster = *survey.strained.choose(&mut self.random).expect("a cluster is strained");
        let [open, loose] = [0; 2].map(|_| self.random.gen_range(0..=2));
        let own = self.random.gen_range(2..=6);
        self.choose_among(&survey.hosts_of[cluster], own);
        self.choose_among(&survey.open, open);
        self.choose_among(&survey.loose, loose);
        // A neighbour that is split too can shift VMs between its own hosts.
        let host = *self.chosen.choose(&mut self.random).expect("a placed cluster has a host");
        if let Some(piece) = self.loads[host].pieces.choose(&mut self.random) {
            self.choose_among(&survey.hosts_of[piece.cluster], 1);
        }
    }

    /// Two hosts that drain at about the same time, and up to two others.
    fn choose_for_drain(&mut self, survey: &Survey) {
        let first = self.random.gen_range(0..survey.loose.len());
        let [open, loose] = [0; 2].map(|_| self.random.gen_range(0..=1));
        self.choose_among(&survey.loose[first..survey.loose.len().min(first + 8)], 2);
        self.choose_among(&survey.open, open);
        self.choose_among(&survey.loose, loose);
    }

    fn gather_parts(&mut self, aim: Aim) {
        let (cloud, parts) = (self.cloud, &mut self.parts);
        parts.clear();
        parts.extend(self.chosen.iter().flat_map(|host| self.loads[*host].parts()));
        parts.sort_unstable();
        parts.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
            later.0 == kept.0
        });
        let shape = |cluster: usize| cloud.clusters[cluster].shape;
        match (self.random.gen_range(0..4), aim) {
            (0, _) => parts.shuffle(&mut self.random),
            (1, Aim::Traffic) => parts.sort_unstable_by_key(|&(own, vms)| {
                Reverse(shape(own).memory_mib * u64::from(vms))
            }),
            (1 | 2, Aim::Drain) => parts.sort_unstable_by_key(|&(own, _)| Reverse(cloud.end(own))),
            _ => parts.sort_unstable_by_key(|&(own, vms)| Reverse(shape(own).vcpus * vms)),
        }
        if parts.len() > 1 && self.random.r#gen() {
            let [from, to] = [0; 2].map(|_| self.random.gen_range(0..parts.len()));
            let moved = parts.remove(from);
            parts.insert(to, moved);
        }
    }

    /// Packs the parts onto the chosen hosts by best fit, now and then passing one over.
    fn repack(&mut self) -> Option<Cost> {
        let (cloud, count) = (self.cloud, self.chosen.len());
        self.trial.resize_with(self.trial.len().max(count), Load::default);
        let trial = &mut self.trial[..count];
        for (load, host) in trial.iter_mut().zip(&self.chosen) {
            load.reset_to(&cloud.empty[*host]);
        }
        for &(cluster, mut vms) in &self.parts {
            let shape = cloud.clusters[cluster].shape;
            while vms > 0 {
                let shunned = self.random.gen_range(0..4 * count);
                let fits = trial.iter().enumerate().filter_map(|(at, load)| {
                    let (left_over, spare) = load.misfit(shape, vms)?;
                    Some((left_over, at == shunned, spare, at))
                });
                let (.., at) = fits.min()?;
                vms -= trial[at].take(cluster, shape, vms);
            }
        }
        Some(self.chosen.iter().zip(trial).map(|(host, load)| cloud.host_cost(*host, load)).sum())
    }

    /// Says whether it came nearer to the aim.
    fn step(&mut self, survey: &Survey, aim: Aim) -> bool {
        self.chosen.clear();
        match aim {
            Aim::Traffic => self.choose_for_traffic(survey),
            Aim::Drain => self.choose_for_drain(survey),
        }
        self.gather_parts(aim);
        self.effort += 1 + self.parts.len();
        let Some(after) = self.repack() else { return false };
        let before: Cost =
            self.chosen.iter().map(|&host| self.cloud.host_cost(host, &self.loads[host])).sum();
        let change = match aim {
            Aim::Traffic => after.traffic.cmp(&before.traffic),
            Aim::Drain => after.cmp(&before),
        };
        if change.is_le() {
            for (host, load) in self.chosen.iter().zip(&mut self.trial) {
                std::mem::swap(&mut self.loads[*host], load);
            }
        }
        change.is_lt()
    }

    fn pursue(&mut self, aim: Aim, effort: usize) {
        let (most_effort, mut fruitless) = (self.effort + effort, 0);
        while self.effort < most_effort && fruitless < MOST_FRUITLESS_ROUNDS {
            let survey = self.survey();
            let targets = if aim == Aim::Traffic { &survey.strained } else { &survey.loose };
            if targets.is_empty() {
                return;
            }
            fruitless += 1;
            for _ in 0..(2 * targets.len()).max(LEAST_STEPS_IN_A_ROUND) {
                if self.effort < most_effort && self.step(&survey, aim) {
                    fruitless = 0;
                }
            }
        }
    }
}

/// `alone` has the sizes of each cluster's parts if it had the hosts to itself.
pub fn refine(cloud: &Cloud, loads: &mut [Load], allowed: &[usize], alone: &[Vec<u32>]) {
    let traffic = |(cluster, sizes): (usize, &Vec<u32>)| {
        sizes.iter().map(|vms| cloud.leak(cluster, *vms)).sum()
    };
    let mut search = Search {
        cloud,
        loads,
        allowed,
        traffic_alone: alone.iter().enumerate().map(traffic).collect(),
        random: Xoshiro256PlusPlus::seed_from_u64(cloud.options.seed),
        effort: 0,
        chosen: Vec::new(),
        parts: Vec::new(),
        trial: Vec::new(),
    };
    search.pursue(Aim::Traffic, TRAFFIC_EFFORT);
    search.pursue(Aim::Drain, DRAIN_EFFORT);
}
