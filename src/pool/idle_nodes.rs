//! The nodes that are up with nothing to do. Nodes that are billed alike are counted together.

use super::Time;
use super::policy::{Policy, whole};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// Some nodes whose minimum is used up at the same time.
#[derive(Clone, Copy)]
pub struct Batch {
    /// Once that is near or past, only its second of the billing period is kept.
    paid_until: Time,
    pub nodes: u32,
}

type Counts = BTreeMap<Time, u32>;

pub struct IdleNodes {
    /// Of billing. Zero is by the second.
    period: Time,
    minimum: Time,
    patience: Time,
    /// Those that their minimum keeps for longer than any of the others stay, by when it is used up.
    young: Counts,
    /// The others, by their second of the period or, when billed by the second, by when they may go.
    old: Counts,
    total: u32,
}

fn remove(counts: &mut Counts, key: Time, most: u32) -> u32 {
    let Entry::Occupied(mut count) = counts.entry(key) else { return 0 };
    if *count.get() <= most {
        return count.remove();
    }
    *count.get_mut() -= most;
    most
}

impl IdleNodes {
    pub fn new(policy: &Policy) -> Self {
        let period = Some(whole(policy.increment)).filter(|period| *period > 1).unwrap_or(0);
        let minimum = (whole(policy.minimum) as u64).next_multiple_of(period.max(1) as u64) as Time;
        let patience = whole(policy.idle);
        Self { period, minimum, patience, young: Counts::new(), old: Counts::new(), total: 0 }
    }

    pub fn count(&self) -> u32 {
        self.total
    }

    pub fn batch(&self, started: Time, nodes: u32) -> Batch {
        Batch { paid_until: started + self.minimum, nodes }
    }

    /// The latest that an old node would stay.
    fn horizon(&self, now: Time) -> Time {
        now + if self.period == 0 { self.patience } else { self.period - 1 }
    }

    fn put_old(&mut self, time: Time, nodes: u32) {
        *self.old.entry(time.checked_rem(self.period).unwrap_or(time)).or_default() += nodes;
    }

    fn age(&mut self, now: Time) {
        let horizon = self.horizon(now);
        while let Some(first) = self.young.first_entry().filter(|own| *own.key() <= horizon) {
            let (paid_until, nodes) = first.remove_entry();
            self.put_old(paid_until, nodes);
        }
    }

    pub fn put(&mut self, Batch { paid_until, nodes }: Batch, now: Time) {
        match self.horizon(now) {
            horizon if paid_until > horizon => *self.young.entry(paid_until).or_default() += nodes,
            horizon => self.put_old(if self.period == 0 { horizon } else { paid_until }, nodes),
        }
        self.total += nodes;
    }

    /// Those that could stay longest at no charge, so that the others can go sooner.
    pub fn take(&mut self, mut wanted: u32, now: Time, taken: &mut Vec<Batch>) {
        self.age(now);
        self.total -= wanted;
        while wanted > 0 {
            let (paid_until, nodes) = match self.young.last_key_value() {
                Some((&key, _)) => (key, remove(&mut self.young, key, wanted)),
                None => {
                    let phase = now.checked_rem(self.period);
                    let freshest = phase.and_then(|phase| self.old.range(..phase).next_back());
                    let freshest = freshest.or_else(|| self.old.last_key_value());
                    let key = *freshest.expect("no more are taken than there are").0;
                    (phase.map_or(0, |_| key), remove(&mut self.old, key, wanted))
                }
            };
            wanted -= nodes;
            match taken.last_mut().filter(|last| last.paid_until == paid_until) {
                Some(alike) => alike.nodes += nodes,
                None => taken.push(Batch { paid_until, nodes }),
            }
        }
    }

    /// Releases up to `most` of the next nodes to run out of paid time or of patience, if that happens
    /// from `now` until just before `until`. Returns when, and how many.
    pub fn release(&mut self, most: u32, now: Time, until: Time) -> Option<(Time, u32)> {
        if most == 0 {
            return None;
        }
        self.age(now);
        let is_young = self.old.is_empty();
        let counts = if is_young { &mut self.young } else { &mut self.old };
        let first = *counts.first_key_value()?.0;
        let (key, time) = if self.period == 0 || is_young {
            (first, now.max(first))
        } else {
            let phase = now % self.period;
            let key = counts.range(phase..).next().map_or(first, |(key, _)| *key);
            (key, now + (key - phase).rem_euclid(self.period))
        };
        let nodes = (time < until).then(|| remove(counts, key, most))?;
        self.total -= nodes;
        Some((time, nodes))
    }
}
