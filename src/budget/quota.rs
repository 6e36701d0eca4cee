//! Many small clusters against a few large ones: what gets a campaign done in time under a quota.

use super::layout::Layout;
use super::plan::{Buying, Campaign, Plan};
use super::result::Cluster;
use super::workload::Workload;
use crate::advice::{Basis, Z80};
use crate::job::Objective;
use crate::units::Seconds;
use std::collections::BTreeMap;

/// What a campaign has to work with.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    runs: u32,
    pub quota: Option<u32>,
    /// Its period, less what more urgent campaigns take of the same quota.
    time: Seconds,
}

/// A proposal rests on an extrapolated time only if nothing else ends in time.
#[derive(PartialEq, PartialOrd)]
enum Standing {
    Sound,
    Extrapolated,
    Late,
}

impl Room {
    fn starts(&self, layout: &Layout) -> u64 {
        // Rounding must not turn 110.00000000000001 into another run.
        (f64::from(self.runs) * (1.0 + layout.reruns) - 1e-6).ceil() as u64
    }

    /// From one run's start to the next one's on the same cluster, at the upper end.
    fn turn(layout: &Layout, buying: Buying, turns: u64) -> Seconds {
        layout.delay + layout.uncommitted(buying).tariff.elapsed(layout.time.upper(turns as f64))
    }

    /// How many runs one cluster gets through.
    fn most_turns(&self, layout: &Layout, buying: Buying) -> u64 {
        let turns = |guess: u64| (self.time.0 / Self::turn(layout, buying, guess.max(1)).0) as u64;
        turns(turns(1))
    }

    pub fn most_runs(&self, layout: &Layout) -> Option<u64> {
        let at_once = u64::from(self.quota?) / layout.quota_vcpus;
        let starts = at_once as f64 * self.most_turns(layout, layout.buying) as f64;
        Some((starts / (1.0 + layout.reruns) + 1e-6) as u64)
    }

    pub fn schedule(&self, layout: &Layout, buying: Buying) -> Cluster {
        let (starts, most_turns) = (self.starts(layout), self.most_turns(layout, buying));
        let fewest = (most_turns > 0).then(|| starts.div_ceil(most_turns));
        let held = self.quota.map(|quota| u64::from(quota) / layout.quota_vcpus);
        let at_once = held.or(fewest).unwrap_or(starts).min(starts);
        let turns = (at_once > 0).then(|| starts.div_ceil(at_once));
        let days = |turns| Self::turn(layout, buying, turns).0 * turns as f64 / Seconds::DAY.0;
        Cluster {
            configuration: layout.configuration.clone(),
            seconds: layout.time.mean,
            seconds_low: layout.time.mean_at(-f64::from(Z80)),
            seconds_high: layout.time.mean_at(f64::from(Z80)),
            cost_per_run: layout.uncommitted(buying).tariff.cost(layout.time.mean),
            quota_vcpus: layout.quota_vcpus,
            at_once,
            days: turns.map(days),
            on_time: fewest.is_some_and(|fewest| fewest <= at_once),
            quota_needed: fewest.map(|fewest| fewest.saturating_mul(layout.quota_vcpus)),
        }
    }

    /// Less is better. The objective is applied to the whole campaign, at the top of each range so
    /// that the winner is not merely the least known. Among the late, the least quota wins.
    fn demerit(&self, layout: &Layout, objective: Objective) -> (Standing, f64, f64) {
        let schedule = self.schedule(layout, layout.buying);
        let (starts, days) = (self.starts(layout) as f64, schedule.days.unwrap_or(f64::MAX));
        let cost =
            starts * layout.uncommitted(layout.buying).tariff.cost(layout.time.upper(starts)).0;
        let is_guess = layout.basis == Some(Basis::Extrapolated);
        let standing = if is_guess { Standing::Extrapolated } else { Standing::Sound };
        match objective {
            _ if !schedule.on_time => {
                (Standing::Late, schedule.quota_needed.map_or(f64::MAX, |vcpus| vcpus as f64), days)
            }
            Objective::Cost => (standing, cost, days),
            Objective::Time => (standing, days, cost),
            Objective::Balance => (standing, cost * days, days),
        }
    }

    fn best<'a>(
        &self,
        layouts: impl IntoIterator<Item = &'a Layout>,
        objective: Objective,
    ) -> &'a Layout {
        let scored = layouts.into_iter().map(|layout| (self.demerit(layout, objective), layout));
        let best = scored.reduce(|best, next| if next.0 < best.0 { next } else { best });
        best.expect("a workload has a layout").1
    }

    /// The pick for a single run stands, unless the quota or the date holds it back.
    fn choose<'a>(&self, workload: &'a Workload) -> &'a Layout {
        let pick = &workload.layouts[0];
        let schedule = self.schedule(pick, pick.buying);
        let is_free = self.quota.is_none() || schedule.at_once == self.starts(pick);
        if pick.basis.is_some() && schedule.on_time && is_free {
            return pick;
        }
        self.best(&*workload.layouts, workload.objective)
    }

    /// The chosen layout, the best of its type at each other node count, and the pick for one run.
    pub fn rivals(&self, workload: &Workload, chosen: &Layout) -> Vec<Cluster> {
        let mut sizes = BTreeMap::<u32, Vec<&Layout>>::new();
        let own = &chosen.configuration;
        for layout in &*workload.layouts {
            let other = &layout.configuration;
            if other.instance_type == own.instance_type && other.nodes != own.nodes {
                sizes.entry(other.nodes).or_default().push(layout);
            }
        }
        let best = sizes.into_values().map(|layouts| self.best(layouts, workload.objective));
        let mut shown: Vec<&Layout> = best.chain([chosen, &workload.layouts[0]]).collect();
        shown.sort_by_key(|layout| (layout.quota_vcpus, &layout.configuration));
        shown.dedup_by_key(|layout| &layout.configuration);
        shown.iter().map(|layout| self.schedule(layout, layout.buying)).collect()
    }
}

/// Each campaign's room and layout. Those that are due first have the first call on a shared quota.
pub fn allot<'a>(plan: &Plan, workloads: &'a [Workload]) -> Vec<(Room, &'a Layout)> {
    let mut urgent: Vec<usize> = (0..workloads.len()).collect();
    urgent.sort_by_key(|i| plan.campaigns[*i].period.last);
    // Each with the share of the quota's time that it takes while it lasts.
    let mut sharers: Vec<(&Campaign, f64)> = Vec::new();
    let mut allotted = BTreeMap::new();
    for i in urgent {
        let campaign = &plan.campaigns[i];
        let (period, shared) = (campaign.period, plan.quota.filter(|_| campaign.quota.is_none()));
        let rivals = sharers.iter().filter(|_| shared.is_some());
        let taken: f64 = rivals.map(|(other, load)| load * other.period.overlap(period).0).sum();
        let time = Seconds((period.length().0 - taken).max(0.0));
        let room = Room { runs: campaign.runs, quota: campaign.quota.or(shared), time };
        let layout = room.choose(&workloads[i]);
        if let Some(quota) = shared {
            let starts = room.starts(layout);
            let busy = Room::turn(layout, layout.buying, starts).0 * starts as f64;
            let share = layout.quota_vcpus as f64 / f64::from(quota);
            sharers.push((campaign, (busy * share).min(time.0) / period.length().0));
        }
        allotted.insert(i, (room, layout));
    }
    allotted.into_values().collect()
}
