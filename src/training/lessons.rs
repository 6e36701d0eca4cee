//! What replayed searches teach: queries for the ranker, and how wide ranges must be.
//!
//! Each search is replayed with its own application left out of the prior, so that the time model
//! errs as it will on a new job.

use super::replay::replay;
use super::workload::{Trial, Workload};
use crate::advice::{Knowledge, Ranking};
use crate::catalog::Catalog;
use crate::job::Objective;
use crate::model::{Effort, Model, Past, Query, Random, Ranker, seeded};
use crate::runs::Status;
use rand::Rng;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// With fewer finished configurations, a few probes leave no search to speak of.
pub const FEWEST_TO_REPLAY: usize = 14;
const MOST_OFFERED: usize = 200;
const SEARCHES: usize = 1200;
const MOST_SEARCHES_EACH: usize = 30;
const REPLAY_EFFORT: Effort = Effort { guesses: 1024, draws: 64 };
const FIRST_ROUND: usize = 4;
const LAST_PROBE: usize = 8;
/// The shares of searches that go on past the first round, and that start from runs chosen at
/// random, as imported ones may be.
const CONTINUED: f32 = 0.4;
const WITH_FAILURES: f32 = 0.5;
const UNPLANNED: f32 = 0.15;
/// Each search is offered only some of the types and configurations, so that no two are alike.
const OFFERED: f32 = 0.85;
/// The gain of a finalist falls in whole steps from this, for the best, to 0 at `WORTHLESS`.
const TOP_GAIN: f32 = 30.0;
const WORTHLESS: f32 = 0.6;

#[derive(Default)]
pub struct Lesson {
    pub app: String,
    pub queries: Vec<Query>,
    /// For unprobed runs: the factor on its range's width at which the range would just hold it.
    pub stretches: Vec<f32>,
}

pub struct Search<'w, 'a> {
    workload: &'w Workload<'a>,
    objective: Objective,
}

pub fn searches<'w, 'a>(workloads: &[&'w Workload<'a>]) -> Vec<Search<'w, 'a>> {
    let large: Vec<_> = workloads.iter().filter(|w| w.finished() >= FEWEST_TO_REPLAY).collect();
    let each = SEARCHES.div_ceil(large.len().max(1)).clamp(3, MOST_SEARCHES_EACH);
    let searches = large.into_iter().flat_map(|&workload| {
        let objectives = workload.objectives().iter().cycle().take(each);
        objectives.map(move |&objective| Search { workload, objective })
    });
    searches.collect()
}

impl<'a> Search<'_, 'a> {
    fn trial(&self, random: &mut Random) -> Trial<'a> {
        let offers_failures = random.r#gen::<f32>() < WITH_FAILURES;
        let cells = || {
            self.workload
                .cells
                .iter()
                .filter(move |(_, run)| offers_failures || run.status == Status::Ok)
        };
        let mut kinds: BTreeSet<&str> =
            cells().map(|(candidate, _)| &*candidate.kind.name).collect();
        kinds.retain(|_| random.r#gen::<f32>() < OFFERED);
        let share = OFFERED.min(MOST_OFFERED as f32 / cells().count() as f32);
        let offered =
            cells().filter(|(c, _)| kinds.contains(&*c.kind.name) && random.r#gen::<f32>() < share);
        let offered: Vec<_> = offered.collect();
        if offered.len() < FEWEST_TO_REPLAY {
            Trial::new(cells().take(MOST_OFFERED), self.objective, offers_failures)
        } else {
            Trial::new(offered.into_iter(), self.objective, offers_failures)
        }
    }

    fn lesson(&self, model: &Model, catalog: &Catalog, seed: u64) -> Lesson {
        let mut random = seeded(seed);
        let trial = self.trial(&mut random);
        let past = Past {
            trained: &model.experiences,
            held_out: Some(&self.workload.app),
            ..Past::default()
        };
        let ranker = &Ranker::default();
        let knowledge = Knowledge { past, ranker, width: 1.0, effort: REPLAY_EFFORT, seed };
        let given = if random.r#gen::<f32>() < UNPLANNED { FIRST_ROUND } else { 0 };
        let given = rand::seq::index::sample(&mut random, trial.candidates.len(), given).into_vec();
        let last = if random.r#gen::<f32>() < CONTINUED { LAST_PROBE } else { FIRST_ROUND };
        let mut lesson = Lesson { app: self.workload.app.clone(), ..Lesson::default() };
        replay(&trial, catalog, knowledge, given, (FIRST_ROUND, last), |_, ranking| {
            if let Some(ranking) = ranking {
                lesson.queries.push(graded(&trial, ranking));
                lesson.stretches.extend(stretches(&trial, ranking));
            }
        });
        lesson
    }
}

fn graded(trial: &Trial, ranking: &Ranking) -> Query {
    let finalists = &ranking.unranked[..ranking.query.starts.len()];
    let losses = || finalists.iter().map(|i| trial.losses[*i].unwrap_or(f32::MAX));
    let best = losses().fold(f32::MAX, f32::min);
    let gains =
        losses().map(|loss| (TOP_GAIN * (1.0 - (loss - best) / WORTHLESS).max(0.0)).round());
    Query { gains: gains.collect(), ..ranking.query.clone() }
}

fn stretches(trial: &Trial, ranking: &Ranking) -> impl Iterator<Item = f32> {
    trial.unprobed(ranking).map(|(forecast, truth)| {
        let end = if truth < forecast.centre { forecast.low } else { forecast.high };
        (truth - forecast.centre) / (end - forecast.centre)
    })
}

pub fn lessons(
    searches: &[Search],
    model: &Model,
    catalog: &Catalog,
    seed: u64,
    done: &(dyn Fn() + Sync),
) -> Vec<Lesson> {
    let lessons = searches.par_iter().enumerate().map(|(i, search)| {
        let lesson = search.lesson(model, catalog, seed.wrapping_add((i as u64 + 1) << 20));
        done();
        lesson
    });
    lessons.collect()
}
