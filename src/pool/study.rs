//! A policy's figures on a trace, beside the references and some other policies.

use super::meter::Day;
use super::policy::{Commit, Policy, Rates};
use super::references::{self, Reference, utilisation};
use super::replay::{Replay, replay};
use crate::catalog::Term;
use crate::runs::Trace;
use crate::units::{Dollars, Seconds};
use rayon::prelude::*;
use serde::Serialize;

const LONGER_WAITS: [Seconds; 3] = [Seconds(900.0), Seconds::HOUR, Seconds(4.0 * 3600.0)];

#[derive(Debug, Serialize)]
pub struct Alternative {
    #[serde(rename = "wait_limit_seconds")]
    pub wait_limit: Seconds,
    pub term: Option<Term>,
    pub cost: Dollars,
    pub saving: f64,
    #[serde(rename = "mean_wait_seconds")]
    pub mean_wait: Seconds,
    pub liability: Dollars,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct UserShare {
    pub user: String,
    pub jobs: usize,
    /// Of the cores' time that jobs held, by which the pool's cost is divided.
    pub share: f64,
    pub cost: Dollars,
    pub alone_cost: Dollars,
    #[serde(rename = "mean_wait_seconds")]
    pub mean_wait: Seconds,
}

#[derive(Debug)]
pub struct Study {
    pub policy: Policy,
    pub rates: Rates,
    pub jobs: usize,
    pub skipped_jobs: usize,
    /// Its nodes are those that are committed at the end.
    pub pool: Reference,
    pub longest_wait: Seconds,
    pub peak_nodes: u32,
    /// What the commitments still cost after the trace's end, which is lost if demand stops there.
    pub liability: Dollars,
    pub alone: Reference,
    pub fixed: Reference,
    pub hindsight: Reference,
    pub alternatives: Vec<Alternative>,
    /// The largest first.
    pub users: Vec<UserShare>,
    pub days: Vec<Day>,
}

fn saving(cost: Dollars, alone: Dollars) -> f64 {
    if alone.0 > 0.0 { 1.0 - cost.0 / alone.0 } else { 0.0 }
}

/// Each user's share, and everyone provisioning alone.
fn users(
    trace: &Trace,
    policy: &Policy,
    rates: &Rates,
    replay: &Replay,
) -> (Vec<UserShare>, Reference) {
    let named = |user: &String| UserShare { user: user.clone(), ..UserShare::default() };
    let (mut users, mut node_seconds): (Vec<_>, _) = (trace.users.iter().map(named).collect(), 0.0);
    for (job, wait) in trace.jobs.iter().zip(&replay.waits) {
        let (user, (bill, billed)) =
            (&mut users[job.user as usize], references::alone(job, policy, rates));
        let is_shared = policy.shares_nodes && job.cores < policy.cores_per_node;
        let held =
            if is_shared { job.cores } else { job.cores.next_multiple_of(policy.cores_per_node) };
        user.jobs += 1;
        user.share += f64::from(held) * job.run as f64;
        user.alone_cost.0 += bill.0;
        user.mean_wait.0 += *wait as f64;
        node_seconds += billed;
    }
    let (held, cost) = (users.iter().map(|user| user.share).sum::<f64>(), replay.cost());
    for user in &mut users {
        user.share /= held;
        (user.cost, user.mean_wait.0) = (cost * user.share, user.mean_wait.0 / user.jobs as f64);
    }
    users.sort_by(|a, b| b.share.total_cmp(&a.share));
    let cost = Dollars(users.iter().map(|user| user.alone_cost.0).sum());
    let utilisation = utilisation(&trace.jobs, policy, node_seconds);
    (users, Reference { cost, mean_wait: policy.boot, nodes: 0, utilisation })
}

fn alternatives(trace: &Trace, policy: &Policy, rates: &Rates, alone: Dollars) -> Vec<Alternative> {
    let longer = LONGER_WAITS.into_iter().filter(|limit| *limit > policy.wait_limit);
    let priced = Term::ALL.into_iter().filter(|term| rates.committed(*term).is_some());
    let terms = priced.map(Some).chain([None]).filter(|term| *term != policy.term);
    let policies: Vec<Policy> = (longer.map(|wait_limit| Policy { wait_limit, ..*policy }))
        .chain(terms.map(|term| Policy { term, ..*policy }))
        .collect();
    let alternative = |other: &Policy| {
        let replay = replay(&trace.jobs, other, rates, Commit::Online);
        let (cost, mean_wait, liability) = (replay.cost(), replay.mean_wait(), replay.liability);
        let (wait_limit, term) = (other.wait_limit, other.term);
        Alternative { wait_limit, term, cost, saving: saving(cost, alone), mean_wait, liability }
    };
    policies.par_iter().map(alternative).collect()
}

impl Study {
    /// The trace must have a job.
    pub fn new(trace: &Trace, policy: Policy, rates: Rates) -> Self {
        let (jobs, replay) = (&trace.jobs, replay(&trace.jobs, &policy, &rates, Commit::Online));
        let (users, alone) = users(trace, &policy, &rates, &replay);
        let peak_nodes = replay.days.iter().map(|day| day.peak_nodes).max().unwrap_or(0);
        let pool = Reference::of(&replay, jobs, &policy);
        let (fixed, (hindsight, alternatives)) = rayon::join(
            || references::fixed(jobs, &policy, &rates, pool.mean_wait, peak_nodes),
            || {
                rayon::join(
                    || references::hindsight(jobs, &policy, &rates, replay.paying_nodes),
                    || alternatives(trace, &policy, &rates, alone.cost),
                )
            },
        );
        Self {
            policy,
            rates,
            jobs: jobs.len(),
            skipped_jobs: trace.skipped,
            pool,
            longest_wait: Seconds(replay.waits.iter().copied().max().unwrap_or(0) as f64),
            peak_nodes,
            liability: replay.liability,
            alone,
            fixed,
            hindsight,
            alternatives,
            users,
            days: replay.days,
        }
    }

    /// With all that the commitments still cost after the trace.
    pub fn cost_if_demand_stops(&self) -> Dollars {
        self.pool.cost + self.liability
    }

    /// Of a cost, against everyone provisioning alone.
    pub fn saving_of(&self, cost: Dollars) -> f64 {
        saving(cost, self.alone.cost)
    }
}
