//! Any log, by the user's regular expressions.

use super::{Log, StepTimes};
use crate::job::Timing;
use crate::runs::Status;
use crate::units::Seconds;
use regex::RegexBuilder;

/// The first group of each match, in seconds unless it gives a unit or a clock's fields.
fn matches(text: &str, pattern: &str) -> Result<Vec<f64>, String> {
    let pattern = RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|cause| format!("the pattern is not valid: {cause}"))?;
    let seconds = pattern.captures_iter(text).map(|found| {
        let group =
            found.get(1).ok_or("put the seconds in the pattern's first (group)")?.as_str().trim();
        let plain =
            group.parse::<f64>().ok().filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
        plain.map_or_else(|| group.parse::<Seconds>().map(|time| time.0), Ok)
    });
    seconds.collect()
}

fn by_patterns(text: &str, timing: &Timing) -> Result<Log, String> {
    let [runs, steps] = [&timing.pattern, &timing.step_pattern]
        .map(|own| own.as_ref().map(|own| matches(text, own)).transpose());
    let (runs, steps) = (runs?, steps?);
    let seconds = match &runs {
        Some(runs) => runs.last().copied(),
        None => steps.iter().flatten().copied().reduce(|a, b| a + b),
    };
    let status = if seconds.is_some() { Status::Ok } else { Status::Failed };
    Ok(Log { steps: steps.map(StepTimes::Each), ..Log::plain(status, seconds) })
}

pub fn read(text: &str, timing: &Timing) -> Option<Result<Log, String>> {
    (timing.pattern.is_some() || timing.step_pattern.is_some()).then(|| by_patterns(text, timing))
}
