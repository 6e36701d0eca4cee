//! Which of a job's profiled runs its page shows, and which its ranks are placed by.

use super::History;
use crate::configuration::Configuration;
use crate::profile::{Digest, Profile};
use crate::runs::{Run, Status};
use std::path::Path;

/// Those that finished, oldest first.
fn of_todays_version(history: History<'_>) -> impl Iterator<Item = &Run> {
    let is_timed_today = |run: &Run| {
        history.evidence.tried.iter().any(|tried| {
            tried.is_current()
                && tried.configuration == run.configuration
                && run.seconds.is_some_and(|seconds| tried.seconds.contains(&seconds.0))
        })
    };
    // The evidence drops noisy runs that have a clean repeat, so it only tells which version is today's.
    let latest = history.runs.iter().rfind(|run| run.fingerprint.is_some() && is_timed_today(run));
    let today = latest.map(|run| (&run.fingerprint, run.work_size));
    let finished = history.runs.iter().filter(|run| run.status == Status::Ok);
    finished.filter(move |run| Some((&run.fingerprint, run.work_size)) == today)
}

/// An imported run's source is a file, whatever details it came with.
fn with_folders(history: History<'_>) -> impl Iterator<Item = &Run> {
    of_todays_version(history).filter(|run| Path::new(&run.source).is_dir())
}

/// The profiles whose traffic should be the pick's too, each with its folder's name. Those on as many
/// nodes come first, and then the latest.
pub(super) fn with_ranks_of<'a>(
    history: History<'a>,
    pick: &Configuration,
) -> impl Iterator<Item = (Profile, String)> + use<'a> {
    let job = history.job;
    // A job that is told of its nodes may divide its work by them.
    let minds_nodes =
        ["{nodes}", "{ranks_per_node}", "MPICK_NODES", "MPICK_RANKS_PER_NODE"].iter().any(|name| {
            [&job.command, &job.execution.prepare, &job.execution.setup]
                .iter()
                .any(|own| own.contains(name))
        });
    let alike = with_folders(history).filter(|Run { configuration: own, .. }| {
        (own.ranks, &own.factors) == (pick.ranks, &pick.factors)
            && (own.nodes == pick.nodes || !minds_nodes)
    });
    let mut alike: Vec<_> = alike.collect();
    alike.sort_by_key(|run| run.configuration.nodes == pick.nodes);
    alike.into_iter().rev().filter_map(|run| {
        let folder = Path::new(&run.source);
        Some((Profile::read(folder).ok()?, folder.file_name()?.display().to_string()))
    })
}

/// The pick's, or else the noisiest or the latest, with a sentence that says which it is. Runs whose
/// records have gone are passed over.
pub fn telling_profile(
    history: History<'_>,
    pick: Option<&Configuration>,
) -> Option<(Profile, String)> {
    let profiled = with_folders(history).filter_map(|run| {
        let digest = Digest::read(&run.details);
        let (is_pick, noise) = (pick == Some(&run.configuration), digest.noise_fraction);
        digest.mpi_fraction.map(|_| (is_pick, noise.unwrap_or(0.0), run))
    });
    let mut profiled: Vec<_> = profiled.collect();
    profiled.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    profiled.into_iter().rev().find_map(|(is_pick, noise, run)| {
        let folder = Path::new(&run.source);
        let which = format!(
            "This is the {} profiled run{}: {}, in the folder {}.",
            if noise > 0.0 { "noisiest" } else { "latest" },
            if is_pick { " of the pick" } else { "" },
            run.configuration,
            folder.file_name()?.display(),
        );
        Some((Profile::read(folder).ok()?, which))
    })
}
