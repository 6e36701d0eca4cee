//! A recommendation as JSON and CSV.

use super::answer::Answer;
use crate::advice::{Basis, Mark, Row, Scaling};
use crate::catalog::Market;
use crate::cli::common::output::{self, rounded};
use crate::cli::plan::{self, ProbeRecord};
use crate::configuration::Configuration;
use crate::error::Result;
use crate::runs::WorkDone;
use crate::space::Exclusion;
use crate::units::{Dollars, DollarsPerHour, Seconds};
use serde::Serialize;

const CSV_COLUMNS: [&str; 8] =
    ["instance_type", "nodes", "ranks", "seconds", "seconds_low", "seconds_high", "cost", "basis"];

#[derive(Serialize)]
pub struct Rates<'a> {
    work_unit: &'a str,
    pub per_day: f64,
    pub per_dollar: Option<f64>,
}

impl<'a> Rates<'a> {
    pub fn of(row: &Row, work: &'a WorkDone) -> Self {
        let cost = row.cost.map(|cost| cost[1].0).filter(|cost| *cost > 0.0);
        Self {
            work_unit: &work.unit,
            per_day: work.amount * Seconds::DAY.0 / row.seconds[1].0,
            per_dollar: cost.map(|cost| work.amount / cost),
        }
    }
}

#[derive(Serialize)]
struct RowRecord<'a> {
    #[serde(flatten)]
    configuration: &'a Configuration,
    seconds: Seconds,
    seconds_low: Seconds,
    seconds_high: Seconds,
    cost: Option<Dollars>,
    cost_low: Option<Dollars>,
    cost_high: Option<Dollars>,
    basis: Basis,
    runs: usize,
    chance_best: f64,
    failure_chance: f64,
    tie: bool,
    within_limits: bool,
    marks: &'a [Mark],
    provider: &'a str,
    region: Option<&'a str>,
    market: Market,
    price_per_hour: Option<DollarsPerHour>,
    price_date: Option<&'a str>,
    ranks_per_node: u32,
    quota_vcpus: u64,
    #[serde(flatten)]
    rates: Option<Rates<'a>>,
}

#[derive(Serialize)]
struct EffectRecord<'a> {
    factor: &'a str,
    levels: &'a [String; 2],
    time_ratio: f64,
    time_ratio_low: f64,
    time_ratio_high: f64,
}

#[derive(Serialize)]
struct Record<'a> {
    ranking: Vec<RowRecord<'a>>,
    excluded: &'a [Exclusion],
    nearest_miss: Option<RowRecord<'a>>,
    why: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<String>,
    next: Option<String>,
    scaling: Option<Scaling>,
    effects: Vec<EffectRecord<'a>>,
    probes: Vec<ProbeRecord<'a>>,
    worth_probing: bool,
}

fn record<'a>(row: &'a Row, answer: &'a Answer) -> RowRecord<'a> {
    let candidate = &answer.space.candidates[row.candidate];
    let cost = |end: usize| row.cost.map(|cost| cost[end]);
    RowRecord {
        configuration: &candidate.configuration,
        seconds: row.seconds[1],
        seconds_low: row.seconds[0],
        seconds_high: row.seconds[2],
        cost: cost(1),
        cost_low: cost(0),
        cost_high: cost(2),
        basis: row.basis,
        runs: row.runs,
        chance_best: rounded(row.chance_best),
        failure_chance: rounded(row.failure_chance),
        tie: row.ties_with_pick,
        within_limits: row.is_within_limits,
        marks: &row.marks,
        provider: &candidate.kind.provider,
        region: candidate.price.and_then(|price| price.region.as_deref()),
        market: candidate.market(),
        price_per_hour: candidate.tariff.map(|tariff| tariff.hourly()),
        price_date: candidate.price.and_then(|price| price.date.as_deref()),
        ranks_per_node: candidate.configuration.ranks_per_node(),
        quota_vcpus: candidate.quota_vcpus(),
        rates: answer.question.evidence.work_done.as_ref().map(|work| Rates::of(row, work)),
    }
}

impl Answer<'_> {
    fn row_records(&self) -> Vec<RowRecord<'_>> {
        self.rows().iter().map(|row| record(row, self)).collect()
    }

    pub(super) fn print_csv(&self) -> Result<()> {
        if self.has_only_probes() {
            output::tell("There is nothing to rank yet; `mpick plan` says what to probe.");
        }
        output::print_csv(&CSV_COLUMNS, &self.row_records())
    }

    pub(super) fn print_json(&self) -> Result<()> {
        let candidates = &self.space.candidates;
        let effects = self.effects.iter().map(|effect| EffectRecord {
            factor: &effect.factor.name,
            levels: &effect.factor.levels,
            time_ratio: rounded(effect.ratio),
            time_ratio_low: rounded(effect.low),
            time_ratio_high: rounded(effect.high),
        });
        output::print_json(&Record {
            ranking: self.row_records(),
            excluded: &self.space.excluded,
            nearest_miss: self.nearest_miss().map(|row| record(row, self)),
            why: self.why(),
            limit: self.limit(),
            next: self.next(),
            scaling: self.scaling,
            effects: effects.collect(),
            probes: plan::records(&self.plan, candidates),
            worth_probing: self.plan.is_worth_probing(),
        })
    }
}
