//! The time model, conditioned on a job's runs and applied to its candidates.

use super::evidence::{Evidence, point_of};
use super::measured::{Measured, OddTiming, Verdict};
use super::objective::{self, Line, Means};
use super::outlook::{Basis, Forecast, Outlook};
use super::risk::Risk;
use super::span::Span;
use super::tried::Tried;
use crate::job::Job;
use crate::model::{
    Belief, Effort, Marginal, Model, Past, Point, Prior, Ranker, average, normal_below,
    normal_density, normals, seeded,
};
use crate::space::Candidate;
use crate::units::Seconds;
use rayon::prelude::*;
use std::collections::HashMap;
use wide::f32x8;

/// What a certain failure adds to a score.
const FAILURE_PRICE: f32 = 1.0;
/// With no run to give times a level, scores take a run to be too long for boot time to matter.
const LONG_RUN: f32 = 10.0;
const FULL_EFFORT: Effort = Effort { guesses: 8192, draws: 128 };
/// With no timings to weigh, the time goes to this many times the draws instead. A large search
/// then keeps fewer, down to the least, so that it takes about `MOST_VALUES`.
const BLIND_DRAWS: usize = 8;
const MOST_VALUES: usize = 600_000;
const LEAST_DRAWS: usize = 64;
/// The share of a forecast's standard deviation that counts against it. Among thousands of
/// forecasts, the best is otherwise often only the least certain.
const CAUTION: f32 = 0.19;
/// Fewer candidates than this are not worth starting threads for.
const PARALLEL_FROM: usize = 1000;

/// The learned parts that advice rests on, and how hard to think.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub past: Past<'a>,
    pub ranker: &'a Ranker,
    /// The factor on the width of ranges that made them hold 80% in training.
    pub width: f32,
    pub effort: Effort,
    pub seed: u64,
}

impl<'a> Knowledge<'a> {
    pub fn of(model: &'a Model, seed: u64) -> Self {
        let past = Past { trained: &model.experiences, ..Past::default() };
        Self { past, ranker: &model.ranker, width: model.width, effort: FULL_EFFORT, seed }
    }
}

pub struct Advisor<'a> {
    pub(super) job: &'a Job,
    pub(super) candidates: &'a [Candidate<'a>],
    pub(super) evidence: &'a Evidence,
    pub(super) knowledge: Knowledge<'a>,
    pub(super) points: Vec<Point>,
    pub(super) belief: Belief<'a>,
    /// For each candidate, the runs of today's job on it.
    pub(super) tried: Vec<Option<&'a Tried>>,
    pub(super) risk: Risk<'a>,
    pub(super) measured: Vec<Option<Measured>>,
    pub odd: Vec<OddTiming<'a>>,
    /// What the best measured candidate takes, which a forecast may exceed only at a price.
    best_run: Option<Means>,
    /// The candidates as they were before profiles measured the job's memory, from which the first
    /// round was chosen. They are rarely needed.
    pub first_candidates: Option<Box<dyn Fn() -> Vec<Candidate<'a>> + Sync + 'a>>,
}

impl<'a> Advisor<'a> {
    /// There must be at least one candidate.
    pub fn new(
        job: &'a Job,
        candidates: &'a [Candidate<'a>],
        evidence: &'a Evidence,
        knowledge: Knowledge<'a>,
    ) -> Self {
        let points: Vec<Point> =
            candidates.iter().map(|c| point_of(job, &c.configuration, c.kind)).collect();
        // Once there are timings, the job's scale is theirs, so that no forecast depends on the search.
        let timed: Vec<&Point> = evidence.timed().map(|tried| &tried.point).collect();
        let prior = match timed[..] {
            [] => Prior::new(knowledge.past, points.iter()),
            _ => Prior::of_timed(knowledge.past, &timed),
        };
        let Verdict { belief, measured, odd } = Verdict::new(evidence, |observed| {
            let affordable = (MOST_VALUES / candidates.len()).max(LEAST_DRAWS);
            let draws = match observed {
                [] => (BLIND_DRAWS * knowledge.effort.draws).min(affordable),
                _ => knowledge.effort.draws,
            };
            Belief::new(
                &prior,
                observed,
                &points[0],
                Effort { draws, ..knowledge.effort },
                knowledge.seed,
            )
        });
        let current = evidence.tried.iter().zip(measured).filter(|(tried, _)| tried.is_current());
        let current: HashMap<_, _> = current.map(|own| (&own.0.configuration, own)).collect();
        let (tried, measured) = (candidates.iter().map(|c| current.get(&c.configuration)))
            .map(|own| (own.map(|own| own.0), own.and_then(|own| own.1)))
            .unzip();
        let risk = Risk::new(&evidence.tried);
        let mut advisor = Self {
            job,
            candidates,
            evidence,
            knowledge,
            points,
            belief,
            tried,
            risk,
            measured,
            odd,
            best_run: None,
            first_candidates: None,
        };
        let best_run = advisor.incumbent().and_then(|(i, _)| Some((i, advisor.measured[i]?)));
        advisor.best_run = best_run
            .map(|(i, own)| Means::of(job.goal.objective, &candidates[i], own.forecast.centre));
        advisor
    }

    pub fn has_timings(&self) -> bool {
        self.evidence.has_timings()
    }

    /// The standard deviation of a candidate's log time from run to run.
    pub fn noise(&self, i: usize) -> f32 {
        let measured = self.measured[i].and(self.tried[i]);
        measured.map_or(self.evidence.noise, |tried| tried.noise(self.evidence.noise))
    }

    pub(super) fn risk_of_memory(&self, i: usize) -> f32 {
        let is_unknown = self.tried[i].is_none() && !self.candidates[i].has_enough_memory;
        if is_unknown { self.risk.of_untried_memory(&self.points[i]) } else { 0.0 }
    }

    pub(super) fn risk_of(&self, i: usize) -> f32 {
        let untried = || self.risk.at(&self.points[i]).max(self.risk_of_memory(i));
        self.tried[i].and_then(Tried::failure_chance).unwrap_or_else(untried)
    }

    /// A candidate's score as a line in its log time, with the price of its risk.
    pub(super) fn line(&self, i: usize, log_time: f32) -> Line {
        let level = if self.has_timings() { 0.0 } else { LONG_RUN };
        let line = Line::near(self.job.goal.objective, &self.candidates[i], log_time + level);
        Line { offset: line.offset + line.slope * level + self.handicap(i, log_time), ..line }
    }

    /// What counts against a candidate beside the objective: its risk and, until it has been
    /// measured, its extravagance.
    fn handicap(&self, i: usize, log_time: f32) -> f32 {
        let extravagance = self.best_run.filter(|_| self.measured[i].is_none()).map(|best| {
            Means::of(self.job.goal.objective, &self.candidates[i], log_time).over(best)
        });
        FAILURE_PRICE * self.risk_of(i) + extravagance.unwrap_or(0.0)
    }

    /// The log of the ratio by which a run of this length is over the deadline or the budget.
    pub(super) fn overrun(&self, i: usize, log_time: f32) -> f32 {
        let (goal, candidate) = (self.job.goal, &self.candidates[i]);
        let run = Seconds(f64::from(log_time).exp());
        let late = goal.deadline.map(|deadline| {
            (candidate.elapsed(run) + candidate.kind.boot + goal.wait).0 / deadline.0
        });
        let dear =
            goal.budget.map(|budget| match candidate.tariff.map(|tariff| tariff.cost(run).0) {
                Some(0.0) => 0.0,
                Some(cost) => cost / budget.0.max(1e-9),
                None => f64::from(f32::MAX),
            });
        late.into_iter().chain(dear).fold(1e-9, f64::max).ln() as f32
    }

    fn score(&self, i: usize, forecast: &Forecast) -> f32 {
        objective::score(self.job.goal.objective, &self.candidates[i], forecast.centre)
            + self.handicap(i, forecast.centre)
    }

    /// The best score among measured candidates within the limits.
    pub(super) fn incumbent(&self) -> Option<(usize, f32)> {
        let measured =
            (0..self.candidates.len()).filter_map(|i| Some((i, self.measured[i]?.forecast)));
        let within = measured.filter(|(i, forecast)| self.overrun(*i, forecast.high) <= 0.0);
        within.map(|(i, forecast)| (i, self.score(i, &forecast))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn improvement(&self, i: usize, marginal: &Marginal, forecast: &Forecast, best: f32) -> f32 {
        let Line { offset, slope } = self.line(i, forecast.centre);
        // Once probed, a candidate must fit the limits with the range of a measured one.
        let room = -self.overrun(i, forecast.centre + 2.0 * self.evidence.noise);
        let gains = marginal.means.iter().zip(&marginal.spreads).map(|(mean, spread)| {
            let spread = *spread;
            let to_beat = (best - offset - *mean * slope) / (spread * slope);
            let to_fit = (forecast.centre + room - *mean) / spread;
            let z = to_beat.fast_min(to_fit);
            (spread * slope * (to_beat * normal_below(z) + normal_density(z))).fast_max(f32x8::ZERO)
        });
        average(gains) * (1.0 - self.risk_of(i))
    }

    pub(super) fn for_each_candidate<T: Send>(
        &self,
        work: impl Fn(usize) -> T + Sync + Send,
    ) -> Vec<T> {
        let all = 0..self.candidates.len();
        if all.len() < PARALLEL_FROM {
            all.map(work).collect()
        } else {
            all.into_par_iter().map(work).collect()
        }
    }

    /// Every candidate's outlook. The job must have timings.
    pub fn outlooks(&self) -> Vec<Outlook> {
        if let Some((_, best)) = self.incumbent() {
            return self.outlooks_against(Some(best));
        }
        // With no measured candidate to beat, there may still be a best guess.
        let outlooks = self.outlooks_against(None);
        let best =
            outlooks.iter().filter(|own| own.is_eligible()).map(|own| own.score).reduce(f32::min);
        best.map_or(outlooks, |best| self.outlooks_against(Some(best)))
    }

    fn outlooks_against(&self, best: Option<f32>) -> Vec<Outlook> {
        let span = Span::of(self.evidence);
        self.for_each_candidate(|i| {
            let (point, mut improvement) = (&self.points[i], 0.0);
            let (forecast, basis) = if let Some(Measured { forecast, .. }) = self.measured[i] {
                (forecast, Basis::Measured)
            } else {
                let marginal = self.belief.at(point);
                let forecast =
                    Forecast::predicted(&marginal, self.evidence.noise, self.knowledge.width);
                if self.tried[i].is_none() {
                    // With nothing to beat, a probe is worth most where it is likeliest to fit.
                    let best = best.unwrap_or_else(|| self.score(i, &forecast) + 1.0);
                    improvement = self.improvement(i, &marginal, &forecast, best);
                }
                let cut_off = self.tried[i].and_then(|tried| tried.cut_off);
                let basis = if span.holds(point) { Basis::Predicted } else { Basis::Extrapolated };
                (cut_off.map_or(forecast, |bound| forecast.at_least(bound)), basis)
            };
            let (score, overrun) = (self.score(i, &forecast), self.overrun(i, forecast.high));
            let score =
                score + if basis == Basis::Measured { 0.0 } else { CAUTION * forecast.spread };
            Outlook { forecast, basis, risk: self.risk_of(i), score, improvement, overrun }
        })
    }

    /// Joint samples of the log times of a few candidates.
    pub(super) fn sample(&self, chosen: &[usize], repeats: usize) -> Vec<Vec<f32x8>> {
        let mut random = seeded(self.knowledge.seed);
        let points: Vec<&Point> = chosen.iter().map(|i| &self.points[*i]).collect();
        let mut samples = self.belief.sample(&points, repeats, &mut random);
        for (i, row) in chosen.iter().zip(&mut samples) {
            if let Some(Measured { forecast, doubt, .. }) = self.measured[*i] {
                row.fill_with(|| normals(&mut random) * doubt + forecast.centre);
            }
        }
        samples
    }

    /// Turns samples of log times into samples of scores.
    pub(super) fn scores_of(&self, chosen: &[usize], samples: &[Vec<f32x8>]) -> Vec<Vec<f32x8>> {
        let scored = chosen.iter().zip(samples).map(|(i, row)| {
            let Line { offset, slope } = self.line(*i, average(row.iter().copied()));
            row.iter().map(|log_time| *log_time * slope + offset).collect()
        });
        scored.collect()
    }
}
