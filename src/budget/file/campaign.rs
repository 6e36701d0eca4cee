//! A `[[campaign]]` table.

use super::{Quota, Reader, When, rate, size, text};
use crate::budget::plan::{Buying, Campaign, MOST_RUNS};
use crate::budget::values::{Count, Months, Rate};
use crate::configuration::MOST_NODES;
use crate::error::Result;
use crate::job::Objective;
use crate::toml_file::{Filled, Many, One, many, one};
use crate::units::{Dollars, Gib, Seconds};
use serde::Deserialize;
use std::path::PathBuf;
use toml::Spanned;

const LONGEST_RUN_YEARS: f64 = 10.0;
const MOST_SIZES: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CampaignTable {
    name: One<Filled>,
    runs: One<Count<1, MOST_RUNS>>,
    from: When,
    by: When,
    job: Option<PathBuf>,
    timings: Option<PathBuf>,
    workload: Option<One<Filled>>,
    #[serde(rename = "type", alias = "instance_type")]
    kind: Option<One<Filled>>,
    nodes: Option<Many<Count<1, MOST_NODES>>>,
    time: Option<Many<Seconds>>,
    time_low: Option<Many<Seconds>>,
    time_high: Option<Many<Seconds>>,
    scatter: Option<One<Rate>>,
    region: Option<One<Filled>>,
    market: Option<One<Buying>>,
    objective: Option<One<Objective>>,
    quota: Option<Quota>,
    reruns: Option<One<Rate>>,
    probes: Option<One<Count<0, 10_000>>>,
    probe_share: Option<One<Rate>>,
    #[serde(alias = "license_per_core_hour")]
    licence_per_core_hour: Option<One<Dollars>>,
    checkpoint_every: Option<One<Seconds>>,
    spot_risk: Option<One<Rate>>,
    output: Option<One<Gib>>,
    egress: Option<One<Gib>>,
    keep: Option<One<Months>>,
}

impl CampaignTable {
    fn times(&mut self) -> std::result::Result<Vec<[Seconds; 3]>, &'static str> {
        let [lows, means, highs] =
            [&mut self.time_low, &mut self.time, &mut self.time_high].map(|list| many(list.take()));
        let sizes = self.nodes.as_ref().map_or(0, |nodes| nodes.0.len());
        if means.is_empty() {
            return match (&self.job, lows.len() + highs.len(), &self.scatter) {
                (Some(_), 0, None) => Ok(Vec::new()),
                (Some(_), ..) => Err("time_low, time_high and scatter go with `time`; add it"),
                (None, ..) => Err("give its `job` file, or its type, nodes, time and time_high"),
            };
        }
        if sizes > MOST_SIZES {
            return Err("times may be stated for at most 32 counts of `nodes`; drop some");
        }
        if self.timings.is_some() {
            return Err("it has both `time` and `timings`; keep one");
        }
        if self.kind.is_none() || sizes == 0 || highs.is_empty() {
            return Err(
                "`time` needs `type`, `nodes`, and `time_high`: a time that you are 90% sure of",
            );
        }
        if means.len() != sizes || highs.len() != sizes || ![0, sizes].contains(&lows.len()) {
            return Err("give one time, and one end of its range, for each count of `nodes`");
        }
        let range = |i: usize| {
            let (mean, high) = (means[i], highs[i]);
            let low = lows.get(i).copied().unwrap_or(mean * (mean.0 / high.0));
            if high > Seconds::YEAR * LONGEST_RUN_YEARS || high > mean * 100.0 {
                return Err("time_high is over 10 years, or over 100 times `time`; check its unit");
            }
            let is_in_order = low <= mean && mean <= high;
            is_in_order
                .then_some([low, mean, high])
                .ok_or("`time` must lie from time_low to time_high")
        };
        (0..sizes).map(range).collect()
    }
}

impl Reader<'_> {
    pub(super) fn campaign(
        &self,
        table: Spanned<CampaignTable>,
        reruns: Option<f64>,
    ) -> Result<Campaign> {
        let (start, mut own) = (table.span().start, table.into_inner());
        let name = own.name.0.0.clone();
        let refuse = |cause| self.source.at(start, &format!("campaign `{name}`: {cause}"));
        let times = own.times().map_err(refuse)?;
        let (spot_risk, probe_share) = (rate(own.spot_risk), rate(own.probe_share));
        if spot_risk.is_some_and(|risk| risk == 0.0 || risk >= 1.0) {
            return Err(refuse("spot_risk is a chance above 0% and below 100%"));
        }
        Ok(Campaign {
            line: self.source.line(start),
            name,
            runs: own.runs.0.0,
            period: self.period(&own.from, &own.by)?,
            job: own.job.map(|path| self.path(path)),
            timings: own.timings.map(|path| self.path(path)),
            workload: text(own.workload),
            instance_type: text(own.kind),
            nodes: many(own.nodes).iter().map(|nodes| nodes.0).collect(),
            times,
            scatter: rate(own.scatter).unwrap_or(0.0),
            region: text(own.region),
            buying: one(own.market),
            objective: one(own.objective),
            quota: one(own.quota).map(|quota| quota.0),
            reruns: rate(own.reruns).or(reruns),
            probes: one(own.probes).map(|probes| probes.0),
            probe_share,
            licence_per_core_hour: one(own.licence_per_core_hour),
            checkpoint_every: one(own.checkpoint_every),
            spot_risk,
            output: size(own.output),
            egress: size(own.egress),
            keep: one(own.keep).map(|months| months.0),
        })
    }
}
