//! The next probes, and whether they are worth their price.

use super::advisor::Advisor;
use super::evidence::Evidence;
use super::factors::Factor;
use super::first_round::Round;
use super::outlook::Forecast;
use super::prospects::lowest;
use super::ranking::Ranking;
use super::time_limit::TimeLimit;
use crate::design;
use crate::model::average;
use crate::units::{Dollars, Seconds};

/// Of two probes that promise as much, one that costs e times more must promise this share more.
const THRIFT_LATER: f32 = 0.15;
/// A probe this far in log cores above or below every run is a gamble, and a smaller step comes first.
const SAFE_LEAP: f32 = 1.4;
/// What a probe teaches is followed through to this many of the best candidates.
const RIVALS: usize = 24;
/// A run is repeated only if that costs at most this share of the planned runs.
const REPEAT_SHARE: f64 = 0.1;

pub struct Probe {
    /// Its place among the candidates.
    pub candidate: usize,
    /// Whether it has the high level of each of the plan's factors.
    pub levels: Vec<bool>,
    /// Of a full run; absent before any timing.
    pub forecast: Option<Forecast>,
    pub expected_cost: Option<Dollars>,
    pub limit: TimeLimit,
    /// What it costs if it runs until it is cut off.
    pub worst_cost: Option<Dollars>,
}

/// How close the first round came to a true Plackett-Burman design.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct FirstRound {
    pub rows: usize,
    /// Fewer, if there are fewer candidates.
    pub filled_rows: usize,
    /// The rows whose levels no candidate has, so that the nearest were taken.
    pub moved_rows: usize,
    /// 0 for a true design, 1 at worst.
    pub imbalance: f64,
}

/// Both sides are in runs of the pick, so that they can be weighed before any timing and at a
/// price of zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Worth {
    /// Over all planned runs.
    pub saving_in_runs: f64,
    pub cost_in_runs: f64,
    /// What one run of the pick costs, once that is known.
    pub run_cost: Option<Dollars>,
}

#[derive(Default)]
pub struct Plan {
    /// Empty only when every candidate has been tried.
    pub probes: Vec<Probe>,
    pub factors: Vec<Factor>,
    pub first_round: Option<FirstRound>,
    pub worth: Worth,
    /// The job has had as many probes as it allows.
    pub is_at_count: bool,
    /// Why its probe is of a configuration that has run already.
    pub repeat: Option<Repeat>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    OfNoisyRun,
    OfFinalist,
}

impl Plan {
    pub fn is_worth_probing(&self) -> bool {
        !self.probes.is_empty()
            && !self.is_at_count
            && (self.repeat.is_some() || self.worth.saving_in_runs > self.worth.cost_in_runs)
    }
}

impl Advisor<'_> {
    pub(super) fn probe(
        &self,
        candidate: usize,
        factors: &[Factor],
        forecast: Option<Forecast>,
    ) -> Probe {
        let (tariff, limit) =
            (self.candidates[candidate].tariff, self.time_limit(candidate, forecast));
        let seconds = forecast.map(|forecast| self.probe_seconds(&forecast));
        let longest = self.job.standby() + limit.preparation + limit.run;
        Probe {
            candidate,
            levels: self.levels_of(factors, candidate),
            forecast,
            expected_cost: tariff.zip(seconds).map(|(tariff, seconds)| tariff.cost(seconds)),
            limit,
            worst_cost: tariff.map(|tariff| tariff.bill(longest)),
        }
    }

    fn probe_seconds(&self, forecast: &Forecast) -> Seconds {
        Seconds(f64::from(forecast.centre).exp() * self.job.probing.share)
    }

    fn saving_in_runs(&self, gain: f32) -> f64 {
        -f64::from(-gain).exp_m1() * f64::from(self.job.goal.planned_runs)
    }

    /// What a run uses up: dollars, or where `in_dollars` is false, core-seconds of an allocation.
    fn outlay(&self, i: usize, seconds: Seconds, in_dollars: bool) -> f64 {
        let candidate = &self.candidates[i];
        match candidate.tariff.filter(|_| in_dollars) {
            Some(tariff) => tariff.cost(seconds).0,
            None => {
                f64::from(candidate.kind.cores.0)
                    * f64::from(candidate.configuration.nodes)
                    * seconds.0
            }
        }
    }

    fn is_at_count(&self) -> bool {
        self.job.probing.budget.is_some_and(|count| self.evidence.probes() >= count as usize)
    }

    /// Whether the job runs often enough to pay for repeats that cost this many runs.
    pub(super) fn can_afford(&self, cost_in_runs: f64) -> bool {
        cost_in_runs <= REPEAT_SHARE * f64::from(self.job.goal.planned_runs)
    }

    fn wants_repeat(&self, i: usize) -> bool {
        self.tried[i]
            .is_some_and(|own| own.disturbance.awaits_repeat() && own.has_always_finished())
    }

    /// The round's untried rows. `ranking` gives them forecasts once there are timings.
    fn plan_round(&self, round: Round, ranking: Option<&Ranking>) -> Plan {
        let levels: Vec<_> =
            round.probes.iter().map(|i| self.levels_of(&round.factors, *i)).collect();
        let left = round.probes.iter().filter(|i| self.tried[**i].is_none());
        let forecast = |i: usize| ranking.map(|ranking| ranking.outlooks[i].forecast);
        let probes: Vec<Probe> =
            left.map(|i| self.probe(*i, &round.factors, forecast(*i))).collect();
        let share = probes.len() as f64 / round.probes.len() as f64;
        let worth = Worth {
            saving_in_runs: self.saving_in_runs(round.gain) * share,
            cost_in_runs: f64::from(round.cost_in_runs) * self.job.probing.share * share,
            run_cost: None,
        };
        let first_round = FirstRound {
            rows: round.rows,
            filled_rows: round.probes.len(),
            moved_rows: round.moved,
            imbalance: design::imbalance(&levels),
        };
        Plan {
            probes,
            factors: round.factors,
            first_round: Some(first_round),
            worth,
            is_at_count: self.is_at_count(),
            repeat: None,
        }
    }

    /// The first round as it was planned before any run; `None` if a row has since been ruled out.
    fn round_as_planned(&self) -> Option<Round> {
        let first = self.first_candidates.as_ref().map(|candidates| candidates());
        let candidates = first.as_deref().filter(|own| !own.is_empty()).unwrap_or(self.candidates);
        let nothing = Evidence::default();
        let round = Advisor::new(self.job, candidates, &nothing, self.knowledge).first_round()?;
        let place = |i: &usize| {
            self.candidates.iter().position(|own| own.configuration == candidates[*i].configuration)
        };
        Some(Round { probes: round.probes.iter().map(place).collect::<Option<_>>()?, ..round })
    }

    /// What is left of the first round, if all that has run so far is part of it.
    fn rest_of_round(&self, ranking: Option<&Ranking>) -> Option<Plan> {
        let tried = self.evidence.tried.len();
        if !(1..self.most_rows()).contains(&tried) || self.tried.iter().flatten().count() < tried {
            return None;
        }
        let round = self.round_as_planned()?;
        let done = round.probes.iter().filter(|i| self.tried[**i].is_some()).count();
        // A failure may have shown other rows to be lost causes, and then it is better to start afresh.
        let is_doomed = |i: &usize| self.tried[*i].is_none() && self.is_doomed(*i);
        let plan = (done == tried && !round.probes.iter().any(is_doomed))
            .then(|| self.plan_round(round, ranking));
        plan.filter(|plan| !plan.probes.is_empty())
    }

    /// How much better the best candidate is expected to be once `next` has been probed. Finding
    /// that the pick is as good as it seemed saves nothing.
    fn knowledge_gain(&self, next: usize, ranking: &Ranking) -> f32 {
        let (outlook, pick) = (&ranking.outlooks[next], &ranking.outlooks[ranking.order[0]]);
        if !outlook.is_eligible() {
            // A probe narrows its range, which may bring it within the limits.
            let head_start = self.incumbent().map_or(0.0, |(_, score)| score - pick.score);
            return (outlook.improvement - head_start).max(0.0);
        }
        let rivals = ranking
            .order
            .iter()
            .copied()
            .filter(|i| *i != next && ranking.outlooks[*i].is_eligible());
        let incumbent = self.incumbent().map(|(i, _)| i);
        let rivals = rivals.take(RIVALS).filter(|i| Some(*i) != incumbent).chain(incumbent);
        let chosen: Vec<usize> = std::iter::once(next).chain(rivals).collect();
        let scores = self.scores_of(&chosen, &self.sample(&chosen, 2));
        let mean = average(scores[0].iter().copied());
        let news = || scores[0].iter().map(|score| *score - mean);
        let variance = average(news().map(|news| news * news)).max(1e-9);
        let updated = chosen.iter().zip(&scores).map(|(i, row)| {
            let centre = average(row.iter().copied());
            let slope =
                average(news().zip(row).map(|(news, own)| news * (*own - centre))) / variance;
            news().map(|news| news * slope + ranking.outlooks[*i].score).collect()
        });
        let before = chosen.iter().map(|i| ranking.outlooks[*i].score).fold(f32::MAX, f32::min);
        (before - average(lowest(updated.collect::<Vec<Vec<_>>>().iter()).into_iter())).max(0.0)
    }

    /// The rest of the first round, or else the best candidate whose runs were noisy, or else the
    /// untried one with the most expected improvement.
    pub fn plan_after(&self, ranking: &Ranking) -> Plan {
        if let Some(plan) = self.rest_of_round(Some(ranking)) {
            return plan;
        }
        let (outlooks, pick) = (&ranking.outlooks, ranking.order[0]);
        let full_run = Seconds(f64::from(outlooks[pick].forecast.centre).exp());
        let run_cost = self.candidates[pick].tariff.map(|tariff| tariff.cost(full_run));
        let in_dollars = run_cost.is_some_and(|cost| cost.0 > 0.0)
            && self.candidates.iter().all(|candidate| candidate.tariff.is_some());
        let cost_in_runs = |i: usize| {
            self.outlay(i, self.probe_seconds(&outlooks[i].forecast), in_dollars)
                / self.outlay(pick, full_run, in_dollars)
        };
        let tried = self.evidence.tried.iter().map(|tried| tried.point.scale.cores);
        let (fewest, most) =
            (tried.clone().fold(f32::MAX, f32::min), tried.fold(f32::MIN, f32::max));
        let merit = |i: usize| {
            let dearness = (cost_in_runs(i) as f32).max(1e-3).ln();
            let cores = self.points[i].scale.cores;
            let leap = ((cores - most).max(fewest - cores) - SAFE_LEAP).max(0.0);
            // Where nothing can improve, the nearest to doing so comes first.
            let promise = outlooks[i].improvement.max(1e-9).ln() - 1e-3 * outlooks[i].score;
            promise - THRIFT_LATER * dearness - leap
        };
        let untried = (0..outlooks.len()).filter(|i| self.tried[*i].is_none());
        let best = || untried.map(|i| (i, merit(i))).max_by(|a, b| a.1.total_cmp(&b.1));
        let mut noisy = ranking.order.iter().copied().filter(|i| self.wants_repeat(*i));
        let repeat = noisy.find(|i| self.can_afford(cost_in_runs(*i)));
        let Some(next) = repeat.or_else(|| best().map(|(i, _)| i)) else {
            return Plan::default();
        };
        let saving_in_runs = self.saving_in_runs(self.knowledge_gain(next, ranking));
        let worth = Worth { saving_in_runs, cost_in_runs: cost_in_runs(next), run_cost };
        let factors = self.factors_among(ranking);
        let probes = vec![self.probe(next, &factors, Some(outlooks[next].forecast))];
        Plan {
            probes,
            factors,
            first_round: None,
            worth,
            is_at_count: self.is_at_count(),
            repeat: repeat.map(|_| Repeat::OfNoisyRun),
        }
    }

    /// The Plackett-Burman round when there are no timings, and later the most useful next probe.
    pub fn plan(&self) -> Plan {
        if self.has_timings() {
            return self.plan_after(&self.ranking());
        }
        let afresh = || self.first_round().map(|round| self.plan_round(round, None));
        self.rest_of_round(None).or_else(afresh).unwrap_or_default()
    }
}
