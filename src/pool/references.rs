//! What a pool is set beside.

use super::policy::{Commit, Policy, Rates};
use super::replay::{Replay, replay};
use crate::cost::Tariff;
use crate::runs::TraceJob;
use crate::units::{Dollars, Seconds};
use serde::Serialize;
use std::collections::BTreeMap;

/// Sizes are searched to within this share.
const PRECISION: u32 = 100;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Reference {
    pub cost: Dollars,
    #[serde(rename = "mean_wait_seconds")]
    pub mean_wait: Seconds,
    /// That are committed.
    pub nodes: u32,
    /// The share of the billed cores' time in which they ran a job.
    pub utilisation: f64,
}

pub fn utilisation(jobs: &[TraceJob], policy: &Policy, billed_node_seconds: f64) -> f64 {
    let work: f64 = jobs.iter().map(|job| f64::from(job.cores) * job.run as f64).sum();
    work / f64::from(policy.cores_per_node) / billed_node_seconds
}

/// What a job is billed on nodes of its own, and for how many node-seconds.
pub fn alone(job: &TraceJob, policy: &Policy, rates: &Rates) -> (Dollars, f64) {
    let (nodes, run) = (f64::from(policy.nodes_for(job.cores)), Seconds(job.run as f64));
    let tariff = Tariff::of(rates.on_demand * nodes, policy.boot, policy.minimum, policy.increment);
    (tariff.bill(run), nodes * tariff.billed(run).0)
}

impl Reference {
    pub(super) fn of(replay: &Replay, jobs: &[TraceJob], policy: &Policy) -> Self {
        Self {
            cost: replay.cost(),
            mean_wait: replay.mean_wait(),
            nodes: replay.committed_nodes,
            utilisation: utilisation(jobs, policy, replay.billed_node_seconds),
        }
    }
}

fn replayed(jobs: &[TraceJob], policy: &Policy, rates: &Rates, commit: Commit) -> Reference {
    Reference::of(&replay(jobs, policy, rates, commit), jobs, policy)
}

/// The smallest cluster that never grows and has no longer a mean wait.
pub fn fixed(
    jobs: &[TraceJob],
    policy: &Policy,
    rates: &Rates,
    wait: Seconds,
    peak: u32,
) -> Reference {
    // Its nodes are never released, so how they are billed makes no difference.
    let policy = Policy { increment: Seconds(0.0), ..*policy };
    let with = |nodes| replayed(jobs, &policy, rates, Commit::Only(nodes));
    let largest = jobs.iter().map(|job| policy.nodes_for(job.cores)).max().unwrap_or(1);
    let (mut too_few, mut enough) = (largest - 1, with(peak.max(largest)));
    while enough.mean_wait > wait {
        (too_few, enough) = (enough.nodes, with(2 * enough.nodes));
    }
    while enough.nodes - too_few > (enough.nodes / PRECISION).max(1) {
        match with(too_few.midpoint(enough.nodes)) {
            tried if tried.mean_wait > wait => too_few = tried.nodes,
            tried => enough = tried,
        }
    }
    enough
}

/// The same pool with the one commitment, from first day to last, that costs least. The cost is all but
/// convex in it, so the search walks downhill from `guess`.
pub fn hindsight(jobs: &[TraceJob], policy: &Policy, rates: &Rates, guess: u32) -> Reference {
    let mut tried = BTreeMap::new();
    let mut with = |nodes| {
        *tried.entry(nodes).or_insert_with(|| replayed(jobs, policy, rates, Commit::Fixed(nodes)))
    };
    let mut best = with(guess);
    let finest = (guess / PRECISION).max(1);
    let mut step = if policy.break_even(rates).is_some() { 2 * finest } else { 0 };
    while step >= finest {
        let neighbours = [best.nodes.saturating_sub(step), best.nodes + step];
        match neighbours.into_iter().map(&mut with).find(|own| own.cost < best.cost) {
            Some(cheaper) => best = cheaper,
            None => step /= 2,
        }
    }
    best
}
