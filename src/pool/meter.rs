//! What a pool's nodes cost as time passes, and how many of them it pays to commit.
//!
//! A commitment is a discount on whichever nodes are up, so only those beyond it are on demand.

use super::policy::{Policy, Rates, cost, whole};
use super::{DAY, Time};
use crate::units::{Dollars, DollarsPerHour};
use serde::Serialize;
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Day {
    /// The mean and the most of the nodes that had work.
    pub busy_nodes: f64,
    pub peak_nodes: u32,
    pub committed_nodes: u32,
    pub committed_cost: Dollars,
    pub on_demand_cost: Dollars,
}

pub struct Meter {
    pub now: Time,
    pub committed: u32,
    pub days: Vec<Day>,
    pub billed_node_seconds: f64,
    on_demand: DollarsPerHour,
    committed_rate: DollarsPerHour,
    /// When each commitment ends, and its nodes.
    commitments: VecDeque<(Time, u32)>,
    /// For each number of nodes, how long exactly that many have been wanted.
    demand: Vec<Time>,
    /// The last answer of `wanted_more_than`, and how long more nodes than that have been wanted.
    level: usize,
    above_level: Time,
}

impl Meter {
    pub fn new(policy: &Policy, rates: &Rates, committed: u32) -> Self {
        Self {
            now: 0,
            committed,
            days: Vec::new(),
            billed_node_seconds: 0.0,
            on_demand: rates.on_demand,
            committed_rate: policy.committed_rate(rates),
            commitments: VecDeque::new(),
            demand: vec![0],
            level: 0,
            above_level: 0,
        }
    }

    /// Lets time pass, within one day.
    pub fn pass(&mut self, until: Time, up: u32, busy: u32) {
        let seconds = until - self.now;
        if seconds == 0 {
            return;
        }
        // Committed nodes stay up with nothing to do, which is no sign that they are wanted.
        let wanted = if up > self.committed { up } else { busy } as usize;
        self.demand.resize(self.demand.len().max(wanted + 1), 0);
        self.demand[wanted] += seconds;
        self.above_level += if wanted > self.level { seconds } else { 0 };
        let today = (self.now / DAY) as usize;
        self.days.resize(today + 1, Day::default());
        let (day, seconds) = (&mut self.days[today], seconds as f64);
        day.busy_nodes += f64::from(busy) * seconds / DAY as f64;
        (day.peak_nodes, day.committed_nodes) = (day.peak_nodes.max(busy), self.committed);
        day.committed_cost.0 += cost(self.committed_rate, f64::from(self.committed) * seconds).0;
        self.billed_node_seconds += f64::from(self.committed) * seconds;
        self.pass_on_demand(until, up);
    }

    /// After the last job, when only nodes that are on their way out are still charged for.
    pub fn pass_on_demand(&mut self, until: Time, up: u32) {
        let node_seconds = f64::from(up.saturating_sub(self.committed)) * (until - self.now) as f64;
        self.days
            .last_mut()
            .into_iter()
            .for_each(|day| day.on_demand_cost.0 += cost(self.on_demand, node_seconds).0);
        self.billed_node_seconds += node_seconds;
        self.now = until;
    }

    /// The most nodes that have been wanted for more than this share of the time. The answer moves
    /// little from one review to the next, so the search starts from the last.
    pub fn wanted_more_than(&mut self, share: f64) -> u32 {
        let is_enough = |time: Time| time as f64 > share * self.now as f64;
        while is_enough(self.above_level) {
            self.level += 1;
            self.above_level -= self.demand[self.level];
        }
        while self.level > 0 && !is_enough(self.above_level + self.demand[self.level]) {
            self.above_level += self.demand[self.level];
            self.level -= 1;
        }
        self.level as u32
    }

    /// Lets commitments end, and makes new ones up to what has paid so far.
    pub fn review(&mut self, policy: &Policy, rates: &Rates) {
        let (Some(term), Some(share)) = (policy.term, policy.break_even(rates)) else { return };
        while let Some((_, nodes)) = self.commitments.front().filter(|(end, _)| *end <= self.now) {
            self.committed -= nodes;
            self.commitments.pop_front();
        }
        let more = self.wanted_more_than(share).saturating_sub(self.committed);
        self.commitments.extend((more > 0).then_some((self.now + whole(term.length()), more)));
        self.committed += more;
    }

    /// What is still owed from now on.
    pub fn liability(&self) -> Dollars {
        let left = self
            .commitments
            .iter()
            .map(|(end, nodes)| (end - self.now).max(0) * Time::from(*nodes));
        cost(self.committed_rate, left.sum::<Time>() as f64)
    }
}
