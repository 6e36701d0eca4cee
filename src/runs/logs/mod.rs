//! Timings from programs' own logs. Each format is recognised from its content.

mod espresso;
mod gromacs;
mod lammps;
mod npb;
mod openfoam;
mod pattern;
mod steps;
mod wrf;

pub use steps::StepTimes;

use super::Status;
use crate::job::{Steps, Timing};

pub const MOST_LOG_MIB: u64 = 1024;
const APPS: [&str; 6] = ["lammps", "gromacs", "wrf", "openfoam", "qe", "npb"];

/// What one log says of its run.
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    /// Absent for a log that is read with the user's pattern.
    pub app: Option<String>,
    pub status: Status,
    pub seconds: Option<f64>,
    pub ranks: Option<u32>,
    pub threads: Option<u32>,
    pub steps: Option<StepTimes>,
    /// How many steps a `StepTimes::Mean` is of.
    pub step_count: Option<f64>,
    pub ns_per_day: Option<f64>,
}

type Reader = fn(&str, &Timing) -> Option<Result<Log, String>>;

const READERS: [Reader; 7] = [
    pattern::read,
    lammps::read,
    gromacs::read,
    wrf::read,
    openfoam::read,
    espresso::read,
    npb::read,
];

impl Log {
    fn of(app: &str, has_finished: bool, seconds: Option<f64>) -> Self {
        let status = if has_finished && seconds.is_some() { Status::Ok } else { Status::Failed };
        Self { app: Some(app.to_owned()), ..Self::plain(status, seconds) }
    }

    fn plain(status: Status, seconds: Option<f64>) -> Self {
        let (app, ranks, threads, steps) = (None, None, None, None);
        Self { app, status, seconds, ranks, threads, steps, step_count: None, ns_per_day: None }
    }

    /// `None` if the text is in no known format.
    pub fn read(text: &str, timing: &Timing) -> Option<Result<Self, String>> {
        // A log that was copied from a web page or a mail has spaces that do not break.
        let spaced = text.contains('\u{a0}').then(|| text.replace('\u{a0}', " "));
        READERS.iter().find_map(|read| read(spaced.as_deref().unwrap_or(text), timing))
    }

    /// Whether the application is one whose logs are known, and this log is of another.
    pub fn is_of_other_than(&self, app: &str) -> bool {
        let program = |app: &str| app.split('-').next().unwrap_or_default().to_lowercase();
        let is_other = |own: &String| program(own) != program(app);
        APPS.contains(&program(app).as_str()) && self.app.as_ref().is_some_and(is_other)
    }

    /// How many of a job's steps the run made, where the log tells.
    pub fn steps_made(&self, steps: Steps) -> Result<Option<u32>, String> {
        let [full, probe] = [steps.full, steps.probe].map(|count| f64::from(count.get()));
        let count = match &self.steps {
            None => None,
            Some(StepTimes::Mean(_)) => self.step_count,
            Some(StepTimes::Each(times)) => {
                // Some programs time their start as one more step.
                let count = times.len() as f64;
                [count, count - 1.0]
                    .into_iter()
                    .find(|own| [full, probe].contains(own))
                    .or(Some(count))
            }
            Some(StepTimes::Loops(loops)) => {
                let sum: f64 = loops.iter().map(|(count, _)| count).sum();
                let fits = |own: &f64| sum == *own || loops.iter().any(|(count, _)| count == own);
                let count =
                    [full, probe].into_iter().find(fits).or((loops.len() < 2).then_some(sum));
                Some(count.ok_or_else(|| format!(
                    "none of its {} loops has the job's {probe} or {full} steps; say which counts with --loop N",
                    loops.len()
                ))?)
            }
        };
        Ok(count.map(|count| count.round() as u32).filter(|count| *count > 0))
    }
}

/// The rest of each line that has the marker.
fn after<'a>(text: &'a str, marker: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.split_once(marker)?.1))
}

/// The `place`th of the words that are numbers, from 0.
fn number(text: &str, place: usize) -> Option<f64> {
    let words = text.split(|c: char| c.is_whitespace() || ",=:()".contains(c));
    words
        .filter_map(|word| word.parse().ok())
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .nth(place)
}

/// The first number after the first line's marker.
fn count_after(text: &str, marker: &str) -> Option<u32> {
    after(text, marker).find_map(|rest| number(rest, 0)).map(|count| count as u32)
}

#[cfg(test)]
fn read(text: &str) -> Log {
    Log::read(text, &Timing::default()).unwrap().unwrap()
}
