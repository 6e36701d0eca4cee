//! Telling how runs went.

use super::output;
use super::run_records::RunRecord;
use crate::launch::{Outcome, was_followed};
use crate::runs::Run;

/// One line: the time beside its forecast, or what went wrong.
pub fn line(outcome: &Outcome) -> String {
    let (order, cost) = (&outcome.task.order, outcome.cost);
    let cost = if cost.0 > 0.0 { format!(", {cost}") } else { String::new() };
    let how = match (&outcome.run, outcome.trouble()) {
        (Ok(Run { seconds: Some(seconds), probe_share, .. }), None) => {
            let short = probe_share.map_or(String::new(), |_| {
                format!(" for a full run, from a probe of {}", outcome.wall)
            });
            let forecast = order.forecast.map_or(String::new(), |[low, centre, high]| {
                let place = if (low..=high).contains(seconds) { "within" } else { "outside" };
                format!(
                    " ({:+.0}% on the forecast, {place} its range {low}-{high})",
                    100.0 * (seconds.0 / centre.0 - 1.0)
                )
            });
            format!("{seconds}{short}{forecast}")
        }
        (Err(cause), None) => format!("finished, but its time is not stored, as {cause}"),
        (_, trouble) => trouble.unwrap_or_default(),
    };
    let placing = match was_followed(&outcome.task) {
        Some(true) => ", with its ranks placed",
        Some(false) => ", with its ranks in blocks, as the launcher did not follow the map",
        None => "",
    };
    let crowding = match outcome.run.as_ref().is_ok_and(Run::is_crowded) {
        true => "; it shared its machine, so forecasts leave it out",
        false => "",
    };
    format!("{}: {how}{cost}{placing}{crowding}", order.configuration)
}

pub fn tell(outcome: &Outcome) {
    output::tell(&format!("  {}", line(outcome)));
    tell_of_profile(outcome);
}

/// For a run that finished: what weighed most on it, or why that is not known.
pub fn tell_of_profile(outcome: &Outcome) {
    let Some(profile) = outcome.profile.as_ref().filter(|_| outcome.trouble().is_none()) else {
        return;
    };
    let worst = profile.worst_noise_first().into_iter().next();
    let summary = profile.limits.first().or(profile.notes.first()).cloned();
    for line in summary.into_iter().chain(worst.map(|noise| format!("Noise: {noise}."))) {
        output::tell(&output::labelled("   ", &line));
    }
}

pub fn records(outcomes: &[Outcome]) -> Vec<RunRecord<'_>> {
    outcomes.iter().filter_map(|outcome| outcome.run.as_ref().ok()).map(RunRecord::of).collect()
}
