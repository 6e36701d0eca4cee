//! The runs of one configuration, and what they say together.

use super::noisy::Noise;
use crate::configuration::Configuration;
use crate::model::{Point, TimeUse};
use crate::profile::Digest;
use crate::runs::{Failure, Run};
use crate::units::Seconds;

/// How many repeats it takes to outweigh the noise that was expected.
pub(super) const USUAL_NOISE_WEIGHT: f32 = 2.0;
const SHORT_PROBE_DOUBT: f32 = 0.08;
/// A repeat this far from the median, in log time, is set aside.
const WILD_REPEAT: f32 = 0.9;
/// In log odds of a profile's shares: set-up weighs more in a short probe than in a full run.
const SHORT_PROFILE_DOUBT: f32 = 0.3;
/// The same for each unit of log time lost to noise, which the other ranks spend waiting.
const NOISY_PROFILE_DOUBT: f32 = 5.0;

/// The highest peaks of a configuration's finished runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peaks {
    pub rank: Option<f64>,
    pub total: Option<f64>,
}

impl Peaks {
    pub fn add(&mut self, digest: &Digest) {
        self.rank = self.rank.into_iter().chain(digest.rank_memory_gib).reduce(f64::max);
        self.total = self.total.into_iter().chain(digest.total_memory_gib).reduce(f64::max);
    }
}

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
    /// Those of them that came too soon to show that the job hangs.
    hurried: u32,
    /// The log of the longest time that a run was cut off at.
    pub cut_off: Option<f32>,
}

impl Tried {
    pub(super) fn new(configuration: Configuration, point: Point) -> Self {
        Self {
            configuration,
            point,
            seconds: Vec::new(),
            is_short: true,
            profiles: Vec::new(),
            disturbance: Noise::default(),
            peaks: Peaks::default(),
            failures: 0,
            failure: None,
            timeouts: 0,
            hurried: 0,
            cut_off: None,
        }
    }

    pub fn is_current(&self) -> bool {
        self.point.case.id == 0
    }

    /// A clean run replaces the noisy ones of its configuration, and a full run the short probes.
    pub(super) fn add(&mut self, run: &Run) {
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
    pub(super) fn add_timeout(&mut self, run: &Run) {
        let digest = Digest::read(&run.details);
        if digest.noise().is_some() {
            self.disturbance.add(run, &digest);
            self.disturbance.timeouts += 1;
        }
        self.timeouts += 1;
        self.hurried += u32::from(run.was_hurried());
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

    pub(super) fn time_use(&self) -> Option<TimeUse> {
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

    /// The chance of not finishing, if its runs say anything of that.
    pub(super) fn failure_chance(&self) -> Option<f32> {
        let takes_longer =
            self.cut_off.zip(self.log_time()).is_some_and(|(cut_off, usual)| cut_off < usual);
        let hangs = if takes_longer { 0 } else { self.timeouts.saturating_sub(self.hurried) };
        let unfinished = (self.failures + hangs) as f32;
        Some(unfinished / (unfinished + 2.0 * self.seconds.len() as f32))
            .filter(|own| !own.is_nan())
    }

    /// But for noise.
    pub(super) fn has_always_finished(&self) -> bool {
        self.failures == 0 && self.timeouts <= self.disturbance.timeouts
    }

    pub fn runs(&self) -> usize {
        self.seconds.len() + (self.failures + self.timeouts) as usize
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
    pub(super) fn scatter(&self) -> (f32, f32) {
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
