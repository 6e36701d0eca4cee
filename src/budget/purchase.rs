//! What one campaign costs on one layout in one market, for any number of runs.

use super::calendar::Period;
use super::charge::{self, Charge, FAR, Timing};
use super::head::Head;
use super::layout::{Layout, Offer};
use super::plan::{Buying, Campaign, Category, Plan, Uptime};
use super::usage::{Times, Usage};
use crate::cost::Tariff;
use crate::units::{Dollars, Seconds};
use std::ops::Range;
use std::rc::Rc;

/// The categories whose sums depend on the runs.
const PARTS: [Category; 7] = [
    Category::Compute,
    Category::Reruns,
    Category::Probes,
    Category::Licences,
    Category::HeadNode,
    Category::Storage,
    Category::Egress,
];
/// Less than a day, in months.
const MOMENT: f64 = 0.01;

pub type Amounts = [Dollars; PARTS.len()];

/// A campaign on its layout, with the futures that are drawn for it.
pub struct Undertaking<'a> {
    pub plan: &'a Plan,
    pub campaign: &'a Campaign,
    pub workload: &'a str,
    pub layout: &'a Layout,
    pub head: Option<&'a Head>,
    pub probes: u32,
    pub probe_share: f64,
    /// For each draw, the error in its job's time and the luck of its own runs.
    pub errors: Vec<f64>,
    pub luck: Vec<f64>,
}

/// Whole clusters, from the campaign's start and renewed until it ends.
#[derive(Clone)]
pub struct Commitment {
    pub offer: Offer,
    pub clusters: f64,
    /// What each cluster is paid for, in all.
    pub length: Seconds,
    pub charges: Vec<Charge>,
}

#[derive(Clone)]
pub struct Purchase<'a> {
    pub of: &'a Undertaking<'a>,
    pub buying: Buying,
    pub runs: u32,
    pub commitment: Option<Commitment>,
    pub expected: Usage,
    tariff: Tariff,
    drawn: Rc<[Usage]>,
    /// The time of one cluster that commitments have paid for.
    covered: Seconds,
    /// When the runs are made. What is paid before `since` is left out.
    during: Range<f64>,
    since: f64,
    probes: f64,
    runs_before: u32,
    /// What runs have been seen to cost, over their forecast.
    pace: f64,
    /// What a dollar of each part comes to, with price change, contingency and overhead.
    weights: [f64; PARTS.len()],
    owed: Dollars,
}

impl Commitment {
    /// For as many clusters as the runs keep busy, to the nearest, and at least one.
    fn new(of: &Undertaking, buying: Buying, busy: Seconds) -> Option<Self> {
        let (term, offer) = (buying.term()?.length(), of.layout.offer(buying)?);
        let months = term.0 / Seconds::MONTH.0;
        let clusters = (busy.0 / of.campaign.period.length().0).round().max(1.0);
        let [owed, _] = offer.tariff.charges(term * clusters, Seconds(0.0));
        let charge = |part: Period| {
            let start = of.plan.period.place(part).start;
            let timing = Timing::Even(start..start + months);
            Charge { is_locked: true, ..Charge::new(Category::Commitments, owed, timing) }
        };
        let charges: Vec<Charge> =
            of.campaign.period.split(months as usize).into_iter().map(charge).collect();
        Some(Self { offer, clusters, length: term * charges.len() as f64, charges })
    }
}

impl<'a> Purchase<'a> {
    /// `None` where no price is known.
    pub fn new(of: &'a Undertaking<'a>, buying: Buying) -> Option<Self> {
        let (campaign, layout) = (of.campaign, of.layout);
        let tariff = layout.offer(buying).map(|_| layout.uncommitted(buying).tariff)?;
        let usage = |errors: &[f64]| Usage::at(errors, layout.time, &tariff, of.probe_share);
        let expected = usage(&[0.0])[0];
        let busy = expected.run().billed * (f64::from(campaign.runs) * (1.0 + layout.reruns));
        let commitment = Commitment::new(of, buying, busy);
        let purchase = Self {
            of,
            buying,
            runs: campaign.runs,
            covered: campaign.period.length() * commitment.as_ref().map_or(0.0, |own| own.clusters),
            commitment,
            expected,
            tariff,
            drawn: usage(&of.errors).into(),
            during: of.plan.period.place(campaign.period),
            since: 0.0,
            probes: of.probes.into(),
            runs_before: 0,
            pace: 1.0,
            weights: Default::default(),
            owed: Dollars(0.0),
        };
        Some(purchase.weighed())
    }

    fn weighed(self) -> Self {
        let (plan, counted) = (self.of.plan, self.since..FAR);
        let units = self.parts([Dollars(1.0); PARTS.len()]);
        let weights = std::array::from_fn(|part| units[part].total(plan, &counted).0);
        Self { weights, owed: charge::total(plan, self.committed(), &counted), ..self }
    }

    /// What is still to be bought from `now` on.
    pub fn rest(&self, now: f64, runs_done: u32, probes_done: f64, pace: f64) -> Self {
        let Range { start, end } = self.during;
        let (from, runs) = (start.max(now), self.runs.saturating_sub(runs_done));
        let rest = Self {
            runs,
            covered: self.covered * ((end - from) / (end - start)).max(0.0),
            during: from..end.max(from + MOMENT),
            since: now,
            // Probes come first, so any that have not been made by the first run will not be.
            probes: if runs_done > 0 {
                0.0
            } else {
                (f64::from(self.of.probes) - probes_done).max(0.0)
            },
            runs_before: runs_done,
            pace,
            ..self.clone()
        };
        rest.weighed()
    }

    fn committed(&self) -> &[Charge] {
        self.commitment.as_ref().map_or(&[], |own| &own.charges)
    }

    pub fn timing(&self, category: Category) -> Timing {
        let (Undertaking { plan, campaign, .. }, start) = (self.of, self.during.start);
        match category {
            Category::Probes => Timing::Even(start..start + MOMENT),
            Category::Storage => Timing::Held(plan.period.place(campaign.period), campaign.keep),
            _ => Timing::Even(self.during.clone()),
        }
    }

    fn parts(&self, amounts: Amounts) -> Vec<Charge> {
        let part = |(category, amount)| Charge {
            comes_with_runs: category != Category::Storage,
            ..Charge::new(category, amount, self.timing(category))
        };
        PARTS.into_iter().zip(amounts).map(part).collect()
    }

    pub fn charges(&self, amounts: Amounts) -> Vec<Charge> {
        [&self.parts(amounts), self.committed()].concat()
    }

    /// One cluster's time for the runs, for the runs with their reruns, and for the probes.
    pub fn times(&self, runs: u32, draw: Option<usize>) -> [Times; 3] {
        let starts = f64::from(runs) * (1.0 + self.of.layout.reruns);
        let (each, probe) = draw.map_or((self.expected.run(), self.expected.probe), |draw| {
            (self.drawn[draw].average(starts, self.of.luck[draw]), self.drawn[draw].probe)
        });
        [
            each.times(f64::from(runs) * self.pace),
            each.times(starts * self.pace),
            probe.times(self.probes),
        ]
    }

    /// The part of a billed time that no commitment covers.
    pub fn uncovered(&self, billed: Seconds) -> Seconds {
        Seconds((billed.0 - self.covered.0).max(0.0))
    }

    pub fn uncovered_share(&self) -> f64 {
        let [_, all, _] = self.times(self.runs, None);
        self.uncovered(all.billed).0 / all.billed.0
    }

    /// In one draw, or with none in the likely case.
    pub fn amounts(&self, runs: u32, draw: Option<usize>) -> Amounts {
        let Undertaking { plan, campaign, head, .. } = self.of;
        let [first, all, probes] = self.times(runs, draw);
        let [compute, _] = self.tariff.charges(self.uncovered(first.billed), first.running);
        let [with_reruns, licences] = self.tariff.charges(self.uncovered(all.billed), all.running);
        let [probing, probe_licences] = self.tariff.charges(probes.billed, probes.running);
        let head =
            head.filter(|head| head.uptime == Uptime::WithRuns).map(|head| head.offer.tariff);
        [
            compute,
            Dollars(with_reruns.0 - compute.0),
            probing,
            licences + probe_licences,
            head.map_or(Dollars(0.0), |head| {
                head.charges(all.billed + probes.billed, Seconds(0.0))[0]
            }),
            plan.storage_price
                * (campaign.output.0 * (f64::from(runs) + f64::from(self.runs_before))),
            plan.egress_price * (campaign.egress.0 * f64::from(runs)),
        ]
    }

    /// What so many runs are likely to add in each category, at the first year's prices.
    pub fn added_by(&self, runs: u32) -> impl Iterator<Item = (Category, Dollars)> {
        let sums = self.amounts(runs, None).into_iter().zip(self.amounts(0, None));
        PARTS.into_iter().zip(sums.map(|(with, without)| Dollars(with.0 - without.0)))
    }

    pub fn worth(&self, amounts: &Amounts) -> f64 {
        amounts.iter().zip(&self.weights).map(|(amount, weight)| amount.0 * weight).sum()
    }

    pub fn total(&self, runs: u32, draw: Option<usize>) -> f64 {
        self.owed.0 + self.worth(&self.amounts(runs, draw))
    }

    pub fn cost_per_probe(&self) -> Dollars {
        self.tariff.charges(self.expected.probe.billed, Seconds(0.0))[0]
    }

    /// For the nodes of the average run, with no commitment.
    pub fn cost_per_run(&self) -> Dollars {
        self.tariff.charges(self.expected.run().billed, Seconds(0.0))[0]
    }
}
