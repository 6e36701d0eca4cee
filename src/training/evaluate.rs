//! Scoring the search on workloads that its model has not seen, beside simpler methods.

use super::baselines::{self, Average};
use super::replay::replay;
use super::train::Progress;
use super::workload::{Trial, Workload};
use crate::advice::{Knowledge, Ranking};
use crate::catalog::Catalog;
use crate::model::Model;
use crate::runs::Status;
use crate::units::{Dollars, Seconds};
use crate::worded::worded;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;

pub const CHECKPOINTS: [usize; 3] = [4, 6, 8];
/// Ranges are judged after this many probes.
const RANGES_AT: usize = 6;

worded! {
    Method as "method" {
        Mpick = "mpick",
        Unranked = "time model alone",
        Tree = "CART on textbook design",
        Textbook = "textbook design, best probe",
        Average = "best on average",
        Random = "random search",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Score {
    pub method: Method,
    pub probes: usize,
    /// How far the picks are above the optimum, as a geometric mean.
    pub excess_percent: f64,
    /// The mean for one search, where prices are known.
    pub probe_dollars: Option<Dollars>,
    pub failed_picks_percent: f64,
    pub failed_probes_percent: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub workloads: usize,
    pub searches: usize,
    pub scores: Vec<Score>,
    /// Of the unprobed runs, the share that their 80% ranges hold.
    pub coverage_percent: f64,
    pub median_time_error_percent: f64,
}

struct Outcome {
    method: Method,
    probes: usize,
    loss: f32,
    dollars: Option<f64>,
    pick_failed: bool,
    failed_probes: usize,
}

/// What the searches of an evaluation came to, so far.
#[derive(Default)]
pub struct Evaluation {
    workloads: usize,
    searches: usize,
    outcomes: Vec<Outcome>,
    /// For each unprobed run, the error in log time and whether its range held it.
    forecasts: Vec<(f32, bool)>,
}

#[derive(Clone, Copy)]
pub struct Protocol<'a> {
    pub catalog: &'a Catalog,
    pub seeds: u64,
    pub first_seed: u64,
    /// Whether the configurations that failed are offered too.
    pub offers_failures: bool,
}

/// A pick that fails counts as failed, and the user falls back on the next that finishes. With no
/// pick at all, that is any configuration that finishes.
fn outcome(
    trial: &Trial,
    method: Method,
    probes: usize,
    probed: &[usize],
    order: &[usize],
) -> Outcome {
    let finished = || trial.losses.iter().flatten();
    let blind = || finished().sum::<f32>() / finished().count() as f32;
    // A failure's time is rarely recorded, so it is billed as the shortest run.
    let bill = |i: &usize| {
        let seconds = trial.outcomes[*i].seconds.unwrap_or(Seconds(0.0));
        trial.candidates[*i].tariff.map(|tariff| tariff.cost(seconds).0)
    };
    Outcome {
        method,
        probes,
        loss: order.iter().find_map(|i| trial.losses[*i]).unwrap_or_else(blind),
        dollars: probed.iter().map(bill).sum(),
        pick_failed: order.first().is_none_or(|i| trial.losses[*i].is_none()),
        failed_probes: probed.iter().filter(|i| trial.losses[**i].is_none()).count(),
    }
}

fn forecasts(trial: &Trial, ranking: &Ranking) -> Vec<(f32, bool)> {
    let judged = trial.unprobed(ranking).map(|(forecast, truth)| {
        ((truth - forecast.centre).abs(), (forecast.low..=forecast.high).contains(&truth))
    });
    judged.collect()
}

fn search(
    trial: &Trial,
    model: &Model,
    average: &Average,
    catalog: &Catalog,
    seed: u64,
) -> Evaluation {
    let mut result = Evaluation { searches: 1, ..Evaluation::default() };
    let span = (CHECKPOINTS[0], CHECKPOINTS[CHECKPOINTS.len() - 1]);
    replay(trial, catalog, Knowledge::of(model, seed), Vec::new(), span, |probed, ranking| {
        if CHECKPOINTS.contains(&probed.len()) {
            let orders =
                ranking.map_or([&[][..]; 2], |ranking| [&ranking.order, &ranking.unranked]);
            for (method, order) in [Method::Mpick, Method::Unranked].into_iter().zip(orders) {
                result.outcomes.push(outcome(trial, method, probed.len(), probed, order));
            }
        }
        if let Some(ranking) = ranking.filter(|_| probed.len() == RANGES_AT) {
            result.forecasts = forecasts(trial, ranking);
        }
    });
    let (random, average) = (baselines::random_probes(trial, seed), average.probes(trial));
    for probes in CHECKPOINTS {
        let textbook = baselines::textbook_probes(trial, probes);
        let by_tree = baselines::tree_order(trial, &textbook);
        result.outcomes.push(outcome(trial, Method::Tree, probes, &textbook, &by_tree));
        for (method, order) in
            [(Method::Textbook, &textbook), (Method::Average, &average), (Method::Random, &random)]
        {
            let probed = &order[..probes];
            result.outcomes.push(outcome(
                trial,
                method,
                probes,
                probed,
                &baselines::best_probes(trial, probed),
            ));
        }
    }
    result
}

impl Evaluation {
    /// With fewer finished configurations, a search is too easy to score.
    pub const FEWEST_CONFIGURATIONS: usize = 20;

    /// Adds searches of the `tested` workloads, with a model that was trained on the `past` ones.
    pub fn add(
        &mut self,
        model: &Model,
        past: &[&Workload],
        tested: &[&Workload],
        protocol: Protocol,
        progress: &dyn Progress,
    ) {
        let average = Average::of(past);
        let cases = tested.iter().enumerate().flat_map(|(i, workload)| {
            let seeds = (0..protocol.seeds).map(move |seed| seed + protocol.seeds * i as u64);
            seeds.flat_map(move |seed| {
                workload.objectives().iter().map(move |o| (*workload, *o, seed))
            })
        });
        let cases: Vec<_> = cases.collect();
        progress.expect(cases.len());
        let first_seed = protocol.first_seed.wrapping_add((self.workloads as u64) << 24);
        let results = cases.par_iter().map(|(workload, objective, seed)| {
            let offered = workload.cells.iter();
            let offered =
                offered.filter(|(_, run)| protocol.offers_failures || run.status == Status::Ok);
            let trial = Trial::new(offered, *objective, protocol.offers_failures);
            let result =
                search(&trial, model, &average, protocol.catalog, first_seed.wrapping_add(*seed));
            progress.step();
            result
        });
        for result in results.collect::<Vec<_>>() {
            self.searches += result.searches;
            self.outcomes.extend(result.outcomes);
            self.forecasts.extend(result.forecasts);
        }
        self.workloads += tested.len();
    }

    pub fn report(mut self) -> Report {
        let mut groups: BTreeMap<_, Vec<&Outcome>> = BTreeMap::new();
        for outcome in &self.outcomes {
            groups.entry((outcome.method, outcome.probes)).or_default().push(outcome);
        }
        let scores = groups.into_iter().map(|((method, probes), outcomes)| {
            let mean = |of: &dyn Fn(&Outcome) -> f64| {
                outcomes.iter().map(|outcome| of(outcome)).sum::<f64>() / outcomes.len() as f64
            };
            let bills: Vec<f64> = outcomes.iter().filter_map(|outcome| outcome.dollars).collect();
            Score {
                method,
                probes,
                excess_percent: 100.0 * mean(&|outcome| outcome.loss.into()).exp_m1(),
                probe_dollars: (!bills.is_empty())
                    .then(|| Dollars(bills.iter().sum::<f64>() / bills.len() as f64)),
                failed_picks_percent: 100.0 * mean(&|outcome| outcome.pick_failed.into()),
                failed_probes_percent: 100.0 * mean(&|o| o.failed_probes as f64 / probes as f64),
            }
        });
        let scores = scores.collect();
        self.forecasts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let held = self.forecasts.iter().filter(|(_, is_held)| *is_held).count();
        let error = self.forecasts.get(self.forecasts.len() / 2).map_or(0.0, |(error, _)| *error);
        Report {
            workloads: self.workloads,
            searches: self.searches,
            scores,
            coverage_percent: 100.0 * held as f64 / self.forecasts.len().max(1) as f64,
            median_time_error_percent: 100.0 * f64::from(error).exp_m1(),
        }
    }
}
