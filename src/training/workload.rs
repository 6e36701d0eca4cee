//! Past runs, grouped into workloads whose searches can be replayed.

use crate::advice::{Basis, Evidence, Forecast, Ranking, score};
use crate::catalog::Catalog;
use crate::configuration::Configuration;
use crate::job::{Fingerprint, Job, Objective};
use crate::model::History;
use crate::profile::Digest;
use crate::runs::{Run, Status};
use crate::space::{Candidate, Space};
use crate::units::Seconds;
use std::collections::BTreeMap;

/// With fewer finished configurations, a workload says nothing of how a job scales.
pub const FEWEST_TO_LEARN: usize = 3;

/// One program on one input, with what happened on each configuration.
pub struct Workload<'a> {
    pub app: String,
    evidence: Evidence,
    /// The configurations, each with one run that stands for its repeats.
    pub cells: Vec<(Candidate<'a>, Run)>,
}

impl<'a> Workload<'a> {
    /// Runs that name no workload belong to their file. Those that name no application are one.
    pub fn group(runs: &[Run], catalog: &'a Catalog) -> Vec<Self> {
        let mut groups: BTreeMap<_, Vec<Run>> = BTreeMap::new();
        let mut versions: BTreeMap<_, Vec<&Fingerprint>> = BTreeMap::new();
        for run in runs {
            let file = std::path::Path::new(&run.source).file_stem().and_then(|stem| stem.to_str());
            let name = run.workload.as_deref().or(run.app.as_deref()).or(file).unwrap_or_default();
            let job = (run.app.as_deref().unwrap_or(name), name, run.work_size.map(f64::to_bits));
            let seen = versions.entry(job).or_default();
            let version = run.fingerprint.as_ref().map_or(0, |own| {
                seen.iter().position(|other| own.change_since(other).is_none()).unwrap_or_else(
                    || {
                        seen.push(own);
                        seen.len() - 1
                    },
                )
            });
            let key = (job, version);
            groups.entry(key).or_default().push(run.clone());
        }
        let workloads =
            groups.into_iter().map(|(((app, ..), _), runs)| Self::new(app, &runs, catalog));
        workloads.filter(|workload| workload.finished() >= FEWEST_TO_LEARN).collect()
    }

    fn new(app: &str, runs: &[Run], catalog: &'a Catalog) -> Self {
        let job = Job::default();
        let evidence = Evidence::new(&job, None, runs, catalog);
        let outcomes = evidence.tried.iter().map(|tried| {
            let cut_off = tried.cut_off.map(|bound| f64::from(bound).exp());
            let (status, seconds) = match tried.median() {
                Some(seconds) => (Status::Ok, Some(seconds)),
                None if tried.failures > 0 => (Status::Failed, None),
                None => (Status::Timeout, cut_off),
            };
            // Noise is left out, as a replay has only this run to repeat.
            let profile = tried.profile().map(|(own, _)| Digest { noise_fraction: None, ..*own });
            let run = Run::new(tried.configuration.clone(), status, seconds.map(Seconds));
            let run = Run { details: profile.unwrap_or_default().details().collect(), ..run };
            (&tried.configuration, run)
        });
        let mut outcomes: BTreeMap<&Configuration, Run> = outcomes.collect();
        let listed = outcomes.keys().map(|configuration| (*configuration).clone()).collect();
        let candidates =
            Space::among(&job, catalog, listed).map_or(Vec::new(), |space| space.candidates);
        let cells = candidates.into_iter().filter_map(|candidate| {
            outcomes.remove(&candidate.configuration).map(|run| (candidate, run))
        });
        let cells = cells.collect();
        Self { app: app.to_owned(), evidence, cells }
    }

    pub fn finished(&self) -> usize {
        self.cells.iter().filter(|(_, run)| run.status == Status::Ok).count()
    }

    pub fn history(&self) -> History {
        self.evidence.history(&self.app)
    }

    /// Cost can be an objective only where every configuration has a price.
    pub fn objectives(&self) -> &'static [Objective] {
        let is_priced = self.cells.iter().all(|(candidate, _)| candidate.tariff.is_some());
        &[Objective::Time, Objective::Balance, Objective::Cost][..if is_priced { 3 } else { 1 }]
    }
}

/// A search to replay: the configurations on offer, and the truth about each.
pub struct Trial<'a> {
    pub job: Job,
    pub candidates: Vec<Candidate<'a>>,
    pub outcomes: Vec<Run>,
    /// The log of each one's objective over the best one's; absent where it does not finish.
    pub losses: Vec<Option<f32>>,
}

impl<'a> Trial<'a> {
    pub fn new<'c>(
        cells: impl Iterator<Item = &'c (Candidate<'a>, Run)>,
        objective: Objective,
        offers_failures: bool,
    ) -> Self
    where
        'a: 'c,
    {
        let (mut candidates, outcomes): (Vec<Candidate>, Vec<Run>) = cells.cloned().unzip();
        // Whether any of them does fail is part of the answer, which the search must not see.
        candidates.iter_mut().for_each(|candidate| candidate.has_enough_memory = !offers_failures);
        let scores = candidates.iter().zip(&outcomes).map(|(candidate, run)| {
            let seconds = run.seconds.filter(|_| run.status == Status::Ok)?;
            Some(score(objective, candidate, seconds.0.ln() as f32))
        });
        let scores: Vec<Option<f32>> = scores.collect();
        let best = scores.iter().flatten().copied().fold(f32::MAX, f32::min);
        let losses = scores.iter().map(|score| score.map(|score| score - best)).collect();
        let mut job = Job::default();
        job.goal.objective = objective;
        Self { job, candidates, outcomes, losses }
    }

    /// The forecast and the true log time of each run that finished and has not been probed.
    pub fn unprobed(&self, ranking: &Ranking) -> impl Iterator<Item = (Forecast, f32)> {
        ranking.outlooks.iter().zip(&self.outcomes).filter_map(|(outlook, run)| {
            let is_unprobed = outlook.basis != Basis::Measured && run.status == Status::Ok;
            Some((outlook.forecast, run.seconds.filter(|_| is_unprobed)?.0.ln() as f32))
        })
    }
}
