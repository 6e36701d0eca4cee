//! A job's runs, gathered by configuration.

use super::tried::{Tried, USUAL_NOISE_WEIGHT};
use crate::catalog::{Catalog, InstanceType};
use crate::configuration::Configuration;
use crate::job::{Fingerprint, Job};
use crate::model::{Case, History, Observation, Point};
use crate::runs::{Run, Status, WorkDone};
use std::collections::{BTreeMap, BTreeSet};

/// The standard deviation of log time between repeats, until the job's own repeats outweigh it.
const USUAL_NOISE: f32 = 0.04;
/// How far a changed command or input may have moved the log times.
const CHANGE_DOUBT: f32 = 0.7;
/// The same, for a change of declared size: a floor, and a share of the log of the ratio.
const RESIZE_DOUBT: (f32, f32) = (0.12, 0.12);
const UNKNOWN_LEVEL_DOUBT: f32 = 0.15;

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub tried: Vec<Tried>,
    /// The standard deviation of log time between repeats.
    pub noise: f32,
    /// The seconds on the clock of the longest short probe.
    pub longest_short_probe: f64,
    /// By a full run of today's job, as the median of the runs that say.
    pub work_done: Option<WorkDone>,
    /// What has changed since some of the runs, and for how many.
    pub changes: BTreeMap<String, usize>,
    /// Types that have runs but are not in the catalog, so that the runs cannot be used.
    pub unknown_types: BTreeSet<String>,
    /// The factors of which some runs give no level, or one that the job does not list.
    pub unknown_levels: BTreeSet<String>,
}

/// The model's view of one of today's configurations.
pub fn point_of(job: &Job, configuration: &Configuration, kind: &InstanceType) -> Point {
    let place = |(name, levels): (&str, &[String])| {
        let own = levels.iter().position(|level| configuration.factors.get(name) == Some(level));
        own.map_or(0.5, |own| own as f32 / (levels.len() - 1) as f32)
    };
    Point { levels: job.factors.varied().map(place).collect(), ..Point::new(configuration, kind) }
}

/// How a run's job differs from today's, if it does.
fn difference(job: &Job, today: Option<&Fingerprint>, run: &Run) -> Option<(String, Case)> {
    let ratio = run.work_size.zip(job.work_size).map(|(then, now)| (then / now).ln() as f32);
    if let Some(work) = ratio.filter(|ratio| ratio.abs() > 1e-4) {
        let doubt = RESIZE_DOUBT.0 + RESIZE_DOUBT.1 * work.abs();
        return Some(("the work size".to_owned(), Case { id: 0, work, doubt }));
    }
    let change = today.zip(run.fingerprint.as_ref()).and_then(|(now, then)| now.change_since(then));
    change.map(|what| (what.to_owned(), Case { doubt: CHANGE_DOUBT, ..Case::default() }))
}

impl Evidence {
    /// `today` is the job's command and inputs as they are now.
    pub fn new(job: &Job, today: Option<&Fingerprint>, runs: &[Run], catalog: &Catalog) -> Self {
        let short = runs.iter().filter(|run| run.probe_share.is_some());
        let walls = short.filter_map(|run| Some(run.wall()?.0));
        let mut evidence =
            Self { longest_short_probe: walls.fold(0.0, f64::max), ..Self::default() };
        let (mut versions, mut works) = (BTreeMap::new(), Vec::new());
        let mut gathered: BTreeMap<(u32, &Configuration), Tried> = BTreeMap::new();
        // What a map or a neighbour gains or spoils says nothing of the configuration beside others.
        for run in runs.iter().filter(|run| !run.is_placed() && !run.is_crowded()) {
            let configuration = &run.configuration;
            let Some(kind) = catalog.find(&configuration.instance_type) else {
                evidence.unknown_types.insert(configuration.instance_type.clone());
                continue;
            };
            let mut case = Case::default();
            let mut version = None;
            if let Some((what, differing)) = difference(job, today, run) {
                *evidence.changes.entry(what).or_default() += 1;
                (case, version) = (differing, Some((&run.fingerprint, differing.work.to_bits())));
            }
            works.extend(run.work_done().filter(|_| version.is_none()));
            for name in job.factors.unlisted(&configuration.factors) {
                case.doubt = case.doubt.max(UNKNOWN_LEVEL_DOUBT);
                evidence.unknown_levels.insert(name.to_owned());
            }
            if case.doubt > 0.0 {
                let next = versions.len() as u32 + 1;
                case.id = *versions.entry((version, case.doubt.to_bits())).or_insert(next);
            }
            let tried = gathered.entry((case.id, configuration)).or_insert_with(|| {
                Tried::new(
                    configuration.clone(),
                    Point { case, ..point_of(job, configuration, kind) },
                )
            });
            match run.status {
                Status::Ok => tried.add(run),
                Status::Failed => {
                    tried.failures += 1;
                    tried.failure = run.failure.or(tried.failure);
                }
                Status::Timeout => tried.add_timeout(run),
            }
        }
        works.sort_by(|a, b| a.unit.cmp(&b.unit).then(a.amount.total_cmp(&b.amount)));
        evidence.work_done = works.get(works.len() / 2).cloned();
        evidence.tried = gathered.into_values().collect();
        for tried in &mut evidence.tried {
            tried.seconds.sort_by(f64::total_cmp);
            if tried.disturbance.has_clean_run {
                tried.timeouts -= std::mem::take(&mut tried.disturbance.timeouts);
            }
        }
        let usual = (USUAL_NOISE_WEIGHT * USUAL_NOISE * USUAL_NOISE, USUAL_NOISE_WEIGHT);
        let scatters = evidence
            .tried
            .iter()
            .filter(|own| !own.disturbance.is_only_noisy())
            .map(Tried::scatter);
        let (squares, freedom) = scatters.fold(usual, |sum, own| (sum.0 + own.0, sum.1 + own.1));
        evidence.noise = (squares / freedom).sqrt();
        evidence
    }

    /// The configurations that today's job has been tried on.
    pub fn current(&self) -> impl Iterator<Item = &Tried> + Clone {
        self.tried.iter().filter(|tried| tried.is_current())
    }

    /// What today's job has used of its count of probes.
    pub fn probes(&self) -> usize {
        self.current().map(Tried::probes).sum()
    }

    /// The configurations on which a run has finished.
    pub fn timed(&self) -> impl Iterator<Item = &Tried> + Clone {
        self.tried.iter().filter(|tried| !tried.seconds.is_empty())
    }

    pub fn has_timings(&self) -> bool {
        self.timed().next().is_some()
    }

    /// The configurations on which a run finished, by their place in `tried`.
    pub fn observations(&self) -> impl Iterator<Item = (usize, Observation)> {
        self.tried.iter().enumerate().filter_map(|(i, tried)| {
            let variance =
                tried.noise(self.noise).powi(2) / tried.seconds.len() as f32 + tried.bias().powi(2);
            let (log_time, variance) = match tried.dispute().map(|pair| pair.map(|s| s.ln() as f32))
            {
                Some([fast, slow]) => (fast.midpoint(slow), (slow - fast).powi(2)),
                None => (tried.log_time()?, variance),
            };
            // The noise may have been bad luck, or may be usual on this type.
            let log_time = log_time - 0.5 * tried.disturbance.delay();
            let (point, time_use) = (tried.point.clone(), tried.time_use());
            Some((i, Observation { point, log_time, variance, time_use }))
        })
    }

    /// What these runs can teach about other jobs.
    pub fn history(&self, app: &str) -> History {
        let current = self.observations().filter(|(i, _)| self.tried[*i].is_current());
        let (points, log_times) = current.map(|(_, seen)| (seen.point, seen.log_time)).unzip();
        History { app: app.to_owned(), points, log_times }
    }
}
