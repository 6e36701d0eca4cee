//! Giving a short probe that was timed by hand the time of a full run.

use super::{Run, Status};
use crate::error::{Error, Result};
use crate::job::Steps;
use crate::units::Seconds;
use std::num::NonZeroU32;

/// The detail that says how many steps a run made.
pub(super) const STEPS: &str = "steps";
/// The one that says how many a full run makes.
pub(super) const FULL_STEPS: &str = "full_steps";
/// Of runs files, only a plan has this column, and a plan counts steps only for short probes.
const OF_A_PLAN: &str = "timeout_seconds";

/// Settles the lengths of one file's runs, and keeps what is in doubt for a warning.
#[derive(Default)]
pub(super) struct Lengths {
    /// The times come from a rate, and so are a full run's already.
    are_full: bool,
    /// The count that the user gave for runs without one. It is in the job's own steps.
    said: Option<u32>,
    warning: Option<String>,
}

impl Run {
    fn count(&self, detail: &str) -> Option<NonZeroU32> {
        self.details.get(detail)?.parse().ok()
    }
}

impl Lengths {
    pub fn new(are_full: bool, said: Option<u32>) -> Self {
        Self { are_full, said, warning: None }
    }

    /// `of_job` are the steps of the run's job, where that is known and has some.
    pub fn settle(&mut self, run: &mut Run, of_job: Option<Steps>) -> Result<()> {
        if let Some(made) = self.said.filter(|_| of_job.is_some()) {
            run.details.entry(STEPS.to_owned()).or_insert_with(|| made.to_string());
        }
        if run.probe_share.is_some() || run.status == Status::Failed {
            return Ok(());
        }
        // Under `stop`, the job counts the profiler's steps, and a file counts the program's.
        let of_job = of_job.filter(|own| !own.stop || self.said.is_some());
        let full = of_job.map(|own| own.full).or(run.count(FULL_STEPS));
        match (run.count(STEPS), full) {
            (Some(made), Some(full)) if made < full => {
                let share = f64::from(made.get()) / f64::from(full.get());
                let stretch = |time: Seconds| Seconds(time.0 / share);
                run.seconds = if self.are_full { run.seconds } else { run.seconds.map(stretch) };
                run.probe_share = Some(share);
            }
            // An exported run was settled when it was stored.
            _ if self.are_full || run.fingerprint.is_some() => {}
            (Some(made), None) if run.details.contains_key(OF_A_PLAN) => {
                return Err(Error::bad_input(format!(
                    "{}: line {}: it is a short probe of {made} steps, and nothing says how many a full run has; \
                     add a `{FULL_STEPS}` column, or give its job file with --job",
                    run.source, run.line
                )));
            }
            (Some(_), None) => self.doubt(
                run,
                "nothing says how many steps a full run has",
                "add a `full_steps` column",
            ),
            (None, Some(_)) if of_job.is_none_or(|own| own.share() < 1.0) => self.doubt(
                run,
                "it gives no count of steps",
                "add a `steps` column, or import it with --steps N",
            ),
            _ => {}
        }
        Ok(())
    }

    fn doubt(&mut self, run: &Run, cause: &str, remedy: &str) {
        if run.status == Status::Ok && self.warning.is_none() {
            self.warning = Some(format!(
                "{}: {cause}, so its times are taken for full runs; for short probes, {remedy}",
                run.source
            ));
        }
    }

    pub fn warn(self) {
        self.warning.inspect(|warning| log::warn!("{warning}"));
    }
}

/// Gives the short probes among a file's runs the time of a full run.
pub fn lengthen(runs: &mut [Run], steps_of_job: impl Fn(&Run) -> Option<Steps>) -> Result<()> {
    let mut lengths = Lengths::default();
    for run in runs {
        lengths.settle(run, steps_of_job(run))?;
    }
    lengths.warn();
    Ok(())
}
