//! The profile of a run that mpick makes, and a full run's time from the steps that it found.

use super::shell::write_private;
use super::task::Task;
use crate::error::Result;
use crate::job::Steps;
use crate::profile::{self, IN_A_RUN, NOISY_HOST, Profile, StepClock, World};

/// The profiler's count may differ by this much from a program's own, for its set-up and its end.
const SPARE_STEPS: f64 = 3.0;
/// A loop that goes on for this much of the way to the end is no part of the set-up.
const NEAR_THE_END: f64 = 0.9;

pub fn install(task: &Task) -> Result<()> {
    let folder = task.folder.join(IN_A_RUN);
    profile::install(&folder)?;
    let stop = task.steps.filter(|steps| steps.stop);
    stop.map_or(Ok(()), |steps| write_private(&folder.join("steps"), &format!("{}\n", steps.probe)))
}

pub struct Profiled {
    pub profile: Profile,
    clock: Option<StepClock>,
    /// From the launcher's start to the end of `MPI_Init`.
    start_up: f64,
    has_listeners: bool,
    /// Most ranks have said that they have made a probe's steps.
    has_enough: bool,
}

impl Profiled {
    /// `None` if the run was not to be profiled.
    pub fn of(task: &Task) -> Option<Self> {
        let folder = Some(task.folder.join(IN_A_RUN)).filter(|folder| folder.is_dir())?;
        let Some(world) = World::read(&folder) else {
            let profile = Profile::timing_alone(folder.join("loads").exists());
            return Some(Self {
                profile,
                clock: None,
                start_up: 0.0,
                has_listeners: false,
                has_enough: false,
            });
        };
        let ready = folder.read_dir().into_iter().flatten().flatten();
        let ready = ready.filter(|file| file.path().extension().is_some_and(|own| own == "enough"));
        // The first rank is on the launcher's host, so the two have one clock.
        let start_up = task.began().map_or(0.0, |began| (world.began() - began).max(0.0));
        Some(Self {
            clock: StepClock::of(&world),
            start_up,
            has_enough: 2 * ready.count() > world.records.len(),
            has_listeners: world.has_listeners(),
            profile: Profile::of(world),
        })
    }

    /// Whether its ranks were seen to make fewer steps than a probe has.
    pub fn is_short_of(&self, steps: Steps) -> bool {
        self.clock.as_ref().is_some_and(|clock| clock.count() < steps.probe.get().into())
    }

    pub fn details(&self) -> impl Iterator<Item = (String, String)> {
        let host = self.profile.noisy_host().map(|host| (NOISY_HOST.to_owned(), host.to_owned()));
        let mut digest = self.profile.digest;
        if self.has_listeners {
            (digest.mpi_fraction, digest.wait_fraction) = (None, None);
        }
        digest.details().chain(host)
    }

    /// For a probe that mpick stopped, whose steps are the profiler's own.
    pub fn full_run_of_stopped(&self, steps: Steps) -> Option<f64> {
        let clock = self.clock.as_ref().filter(|_| self.has_enough)?;
        let count = clock.count() as f64;
        let pace = clock.pace(steps.steady_among(clock.count())?.into());
        let left = (f64::from(steps.full.get()) - count).max(0.0);
        Some(self.start_up + clock.end_of(count) + left * pace)
    }

    /// The steady seconds of one of the program's own steps, of which a probe was told to make so many.
    pub fn step_seconds(&self, steps: Steps) -> Option<f64> {
        let clock = self.clock.as_ref()?;
        let (found, asked) = (clock.count() as f64, f64::from(steps.probe.get()));
        let (more, fewer) = (found.max(asked), found.min(asked));
        let whole = (more / fewer).round().powi(if found >= asked { 1 } else { -1 });
        let is_whole = (found - whole * asked).abs() <= SPARE_STEPS * whole.min(1.0);
        let is_last = clock.end_of(found) >= NEAR_THE_END * self.profile.digest.profiled_seconds?;
        let each = (is_last || is_whole && whole >= 1.0).then_some(if is_whole {
            whole
        } else {
            found / asked
        })?;
        let steady = steps.steady_among(steps.probe.get().into())?;
        Some(each * clock.pace(each * f64::from(steady)))
    }
}
