//! A job's runs, gathered by configuration.

use super::memory::{self, Peaks};
use super::noisy::Noise;
use crate::catalog::{Catalog, InstanceType};
use crate::configuration::Configuration;
use crate::job::{Fingerprint, Job};
use crate::model::{Case, History, Observation, Point, TimeUse};
use crate::profile::Digest;
use crate::runs::{Failure, Run, Status};
use crate::units::Seconds;
use std::collections::{BTreeMap, BTreeSet};

/// The standard deviation of log time between repeats, until the job's own repeats outweigh it.
const USUAL_NOISE: f32 = 0.04;
const USUAL_NOISE_WEIGHT: f32 = 2.0;
/// How far a changed command or input may have moved the log times.
const CHANGE_DOUBT: f32 = 0.7;
/// The same, for a change of declared size: a floor, and a share of the log of the ratio.
const RESIZE_DOUBT: (f32, f32) = (0.12, 0.12);
const UNKNOWN_LEVEL_DOUBT: f32 = 0.15;
const SHORT_PROBE_DOUBT: f32 = 0.08;
/// A repeat this far from the median, in log time, is set aside.
const WILD_REPEAT: f32 = 0.9;
/// In log odds of a profile's shares: set-up weighs more in a short probe than in a full run.
const SHORT_PROFILE_DOUBT: f32 = 0.3;
/// The same for each unit of log time lost to noise, which the other ranks spend waiting.
const NOISY_PROFILE_DOUBT: f32 = 5.0;

/// All runs of one version of the job on one configuration.
#[derive(Clone, Debug)]
pub struct Tried {
    pub configuration: Configuration,
    pub point: Point,
    /// Of the runs that finished, ascending.
    pub seconds: Vec<f64>,
    /// Those runs were short probes, whose seconds are worked out from a few steps.
    pub is_short: bool,
    /// The profiles of those runs, and where each says that the time went.
    profiles: Vec<(Digest, TimeUse)>,
    pub disturbance: Noise,
    pub(super) peaks: Peaks,
    pub failures: u32,
    pub failure: Option<Failure>,
    pub timeouts: u32,
    /// The log of the longest time that a run was cut off at.
    pub cut_off: Option<f32>,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub tried: Vec<Tried>,
    /// The standard deviation of log time between repeats.
    pub noise: f32,
    /// What has changed since some of the runs, and for how many.
    pub changes: BTreeMap<String, usize>,
    /// Types that have runs but are not in the catalog, so that the runs cannot be used.
    pub unknown_types: BTreeSet<String>,
    /// The factors of which some runs give no level, or one that the job does not list.
    pub unknown_levels: BTreeSet<String>,
}

impl Tried {
    pub fn is_current(&self) -> bool {
        self.point.case.id == 0
    }

    /// A clean run replaces the noisy ones of its configuration, and a full run the short probes.
    fn add(&mut self, run: &Run) {
        let (digest, is_short) = (Digest::read(&run.details), run.probe_share.is_some());
        let standing = (digest.noise().is_none(), !is_short);
        let best = (self.disturbance.has_clean_run, !self.is_short);
        self.disturbance.add(run, &digest);
        self.peaks.add(&digest);
        if standing > best {
            (self.is_short, self.seconds, self.profiles) = (is_short, Vec::new(), Vec::new());
        }
        if let Some(Seconds(seconds)) = run.seconds.filter(|_| standing >= best) {
            self.seconds.push(seconds);
            // A short probe's profile stands for all of the run.
            let profiled_seconds = digest.profiled_seconds.filter(|_| !is_short);
            let covered = profiled_seconds.map_or(1.0, |own| (own / seconds).min(1.0) as f32);
            let time_use = TimeUse::new(&digest, &self.point, covered);
            self.profiles.extend(time_use.map(|own| (Digest { profiled_seconds, ..digest }, own)));
        }
    }

    /// One that noise held up is a bound only on the time that it did not lose.
    fn add_timeout(&mut self, run: &Run) {
        let digest = Digest::read(&run.details);
        if digest.noise().is_some() {
            self.disturbance.add(run, &digest);
            self.disturbance.timeouts += 1;
        }
        self.timeouts += 1;
        let kept = 1.0 - digest.noise().unwrap_or(0.0);
        let bound =
            run.seconds.filter(|_| kept > 0.0).map(|seconds| (seconds.0 * kept).ln() as f32);
        self.cut_off = self.cut_off.into_iter().chain(bound).reduce(f32::max);
    }

    /// Of the runs that count, the profile with the median share in MPI, and where its time went.
    pub fn profile(&self) -> Option<&(Digest, TimeUse)> {
        let mut uses: Vec<_> = self.profiles.iter().collect();
        uses.sort_by(|a, b| a.1.in_mpi.total_cmp(&b.1.in_mpi));
        uses.get(uses.len().saturating_sub(1) / 2).copied()
    }

    fn time_use(&self) -> Option<TimeUse> {
        let of_shortness = if self.is_short { SHORT_PROFILE_DOUBT } else { 0.0 };
        let of_noise = NOISY_PROFILE_DOUBT * self.disturbance.delay();
        Some(
            self.profile()?
                .1
                .doubted(of_shortness)
                .doubted(of_noise)
                .doubted(self.point.case.doubt),
        )
    }

    /// But for noise.
    pub(super) fn has_always_finished(&self) -> bool {
        self.failures == 0 && self.timeouts <= self.disturbance.timeouts
    }

    /// What it takes of a job's count of probes.
    pub fn probes(&self) -> usize {
        1 + self.disturbance.repeats()
    }

    /// The standard deviation of its log time that no number of repeats takes away.
    pub fn bias(&self) -> f32 {
        let of_shortness = if self.is_short { SHORT_PROBE_DOUBT } else { 0.0 };
        of_shortness.hypot(self.disturbance.delay())
    }

    pub fn median(&self) -> Option<f64> {
        let (times, count) = (&self.seconds, self.seconds.len());
        (count > 0).then(|| f64::midpoint(times[(count - 1) / 2], times[count / 2]))
    }

    /// Two repeats so far apart that one must be wild, with no third to say which.
    pub fn dispute(&self) -> Option<[f64; 2]> {
        let pair = <[f64; 2]>::try_from(self.seconds.as_slice()).ok();
        pair.filter(|[fast, slow]| (slow / fast).ln() as f32 > WILD_REPEAT)
    }

    pub fn log_time(&self) -> Option<f32> {
        self.median().map(|seconds| seconds.ln() as f32)
    }

    /// The one repeat, of three or more, that is far from the others. Several such are the way
    /// that the configuration runs.
    pub fn stray(&self) -> Option<f64> {
        let centre = self.median().filter(|_| self.seconds.len() > 2)?;
        let mut far =
            self.seconds.iter().filter(|own| (*own / centre).ln().abs() as f32 > WILD_REPEAT);
        far.next().copied().filter(|_| far.next().is_none())
    }

    /// The sum of squared deviations of the repeats' log times, and its degrees of freedom.
    fn scatter(&self) -> (f32, f32) {
        let (centre, stray) = (self.log_time().unwrap_or(0.0), self.stray());
        let kept =
            self.seconds.iter().filter(|own| Some(**own) != stray && self.dispute().is_none());
        let squares: Vec<f32> =
            kept.map(|seconds| (seconds.ln() as f32 - centre).powi(2)).collect();
        (squares.iter().sum(), squares.len().saturating_sub(1) as f32)
    }

    /// The standard deviation between its own repeats, drawn towards the job's.
    pub fn noise(&self, of_job: f32) -> f32 {
        let (squares, freedom) = self.scatter();
        ((squares + USUAL_NOISE_WEIGHT * of_job * of_job) / (freedom + USUAL_NOISE_WEIGHT)).sqrt()
    }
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
        let mut evidence = Self::default();
        let mut versions = BTreeMap::new();
        let mut gathered: BTreeMap<(u32, &Configuration), Tried> = BTreeMap::new();
        // What a map gains or spoils says nothing of the configuration beside others.
        for run in runs.iter().filter(|run| !run.is_placed()) {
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
            for name in job.factors.unlisted(&configuration.factors) {
                case.doubt = case.doubt.max(UNKNOWN_LEVEL_DOUBT);
                evidence.unknown_levels.insert(name.to_owned());
            }
            if case.doubt > 0.0 {
                let next = versions.len() as u32 + 1;
                case.id = *versions.entry((version, case.doubt.to_bits())).or_insert(next);
            }
            let tried = gathered.entry((case.id, configuration)).or_insert_with(|| Tried {
                configuration: configuration.clone(),
                point: Point { case, ..point_of(job, configuration, kind) },
                seconds: Vec::new(),
                is_short: true,
                profiles: Vec::new(),
                disturbance: Noise::default(),
                peaks: Peaks::default(),
                failures: 0,
                failure: None,
                timeouts: 0,
                cut_off: None,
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

    pub fn has_timings(&self) -> bool {
        self.tried.iter().any(|tried| !tried.seconds.is_empty())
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

    /// Makes what today's failures and the runs' peaks of memory have proved a rule of the job.
    pub fn rule_out(&self, job: &mut Job, catalog: &Catalog) {
        job.needs.measured = memory::measured(&self.tried, catalog);
        for tried in
            self.tried.iter().filter(|tried| tried.is_current() && tried.seconds.is_empty())
        {
            let Configuration { instance_type, ranks, .. } = &tried.configuration;
            match tried.failure {
                Some(Failure::ImpossibleRanks) => job.ranks.refused.push(*ranks),
                Some(Failure::IllegalInstruction) => job
                    .needs
                    .crashes_on
                    .extend(catalog.find(instance_type).map(|kind| kind.family.clone())),
                _ => {}
            }
        }
    }

    /// What these runs can teach about other jobs.
    pub fn history(&self, app: &str) -> History {
        let current = self.observations().filter(|(i, _)| self.tried[*i].is_current());
        let (points, log_times) = current.map(|(_, seen)| (seen.point, seen.log_time)).unzip();
        History { app: app.to_owned(), points, log_times }
    }
}
