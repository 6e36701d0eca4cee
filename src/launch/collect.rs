//! Seeing to runs that have been begun, from any process.

use super::backend::{self, State};
use super::cloud::{Cluster, Removal};
use super::on_cloud::{Results, Visit};
use super::outcome::Outcome;
use super::site::Site;
use super::task::{Task, open_tasks};
use crate::error::{Error, Result};
use crate::lock_file;
use crate::runs::Store;

/// Looks at a run, and stores its outcome if it has one. A run that its backend accepted and then
/// forgot has been cancelled from outside.
pub fn check_on(
    store: &mut Store,
    task: &Task,
    is_started: bool,
) -> Result<(State, Option<Outcome>)> {
    if let Some(cluster) = task.site.cluster() {
        let visit = Visit::new(store, task, cluster)?;
        return visit.map_or(Ok((State::Running, None)), |visit| visit.check(is_started));
    }
    let state = backend::of(&task.site).state(task)?;
    if !(state == State::Ended || state == State::Absent && is_started) {
        return Ok((state, None));
    }
    Ok((State::Ended, close(store, task, true)?))
}

/// Fetches a run's files and closes it, unless another process has. They take turns, as a second
/// copy would write over files whose originals the first is about to delete.
fn close(store: &mut Store, task: &Task, has_outcome: bool) -> Result<Option<Outcome>> {
    let of_job = task.folder.ancestors().nth(2).unwrap_or(&task.folder);
    if !of_job.exists() && task.is_open(store)? {
        let cause = "the job's folder is gone; if it has moved, move it back or link to it";
        return Err(Error::in_file(of_job, cause));
    }
    let is_copied = matches!(task.site, Site::Ssh { .. });
    let lock = is_copied.then(|| lock_file::wait_for(&task.own_file("lock")));
    let _lock = lock.transpose().map_err(|cause| Error::in_file(&task.folder, cause))?;
    let outcome = || has_outcome.then(|| Outcome::of(task.clone(), None));
    if !task.is_open(store)? {
        return Ok(outcome());
    }
    let backend = backend::of(&task.site);
    backend.fetch(task)?;
    let outcome = outcome();
    store.settle(&task.token, outcome.as_ref().and_then(Outcome::run_to_store))?;
    backend.release(task);
    Ok(outcome)
}

/// Ends a run and keeps its files. One that has already finished is stored as usual.
pub fn cancel(store: &mut Store, task: &Task, results: Results) -> Result<Option<Outcome>> {
    if let Some(cluster) = task.site.cluster() {
        return Visit::new(store, task, cluster)?.ok_or_else(|| in_use(cluster))?.cancel(results);
    }
    match end_and_fetch(store, task) {
        Err(cause) if results == Results::Discard => {
            let has_finished = task.own_file("result").exists();
            // It may be only the look at the run that fails, or only one of its hosts.
            let backend = backend::of(&task.site);
            let _ = backend.cancel(task);
            let _ = backend.fetch(task);
            log::warn!(
                "{cause}\nThe run is closed all the same. What it has there is left as it is."
            );
            let outcome = has_finished.then(|| Outcome::of(task.clone(), None));
            store.settle(&task.token, outcome.as_ref().and_then(Outcome::run_to_store))?;
            Ok(outcome)
        }
        ended => ended.map_err(|cause| with_way_out(task, cause)),
    }
}

/// For an error in reaching a run.
pub fn with_way_out(task: &Task, cause: Error) -> Error {
    match task.site.cluster() {
        Some(_) => cause,
        None => {
            cause.followed_by("If that will not pass, `mpick cleanup --discard` closes the run.")
        }
    }
}

fn end_and_fetch(store: &mut Store, task: &Task) -> Result<Option<Outcome>> {
    if let (_, Some(outcome)) = check_on(store, task, false)? {
        return Ok(Some(outcome));
    }
    backend::of(&task.site).cancel(task)?;
    close(store, task, false)
}

fn in_use(cluster: &str) -> Error {
    Error::billing(format!(
        "another mpick is using cluster {cluster}; end that one with Ctrl-C or `kill`, and try again"
    ))
}

/// Whether the cluster's disk may hold something that has not been fetched.
pub fn has_open_run(store: &Store, cluster: &Cluster) -> Result<bool> {
    let open = open_tasks(store, Some(&cluster.workload))?;
    Ok(open.iter().any(|(task, _)| task.site.cluster() == Some(&cluster.id)))
}

/// The clusters that have no run, and that no other process sees to.
pub fn idle_clusters(store: &Store, workload: Option<&str>) -> Result<Vec<Cluster>> {
    let mut idle = Vec::new();
    for cluster in Cluster::open(store, workload)? {
        // The second look is under the lock. The first keeps a cluster at work from being claimed.
        if !has_open_run(store, &cluster)?
            && let Some(cluster) = Cluster::claim(store, &cluster.id)?
            && !has_open_run(store, &cluster)?
        {
            idle.push(cluster);
        }
    }
    Ok(idle)
}

/// Removes each, whichever of them fail.
pub fn remove_all(store: &mut Store, clusters: impl IntoIterator<Item = Cluster>) -> Result<()> {
    let removals = clusters.into_iter().map(|mut cluster| cluster.remove(store, Removal::All));
    removals.fold(Ok(()), Error::both)
}

/// Removes the clusters whose runs are collected. Returns the ids of the others that are idle, which
/// never had a run or seem to be gone, and which only `remove_idle` touches.
pub fn remove_spent(
    store: &mut Store,
    workload: Option<&str>,
    problems: &mut Vec<Error>,
) -> Result<Vec<String>> {
    let idle = idle_clusters(store, workload)?.into_iter();
    let (abandoned, spent): (Vec<_>, Vec<_>) =
        idle.partition(|cluster| cluster.runs.is_empty() || cluster.is_removed);
    problems.extend(remove_all(store, spent).err());
    Ok(abandoned.into_iter().map(|cluster| cluster.id).collect())
}

/// Removes every cluster whose disk holds nothing that is still to be fetched, and returns those that
/// were not known to be gone. One that another process sees to is a problem.
pub fn remove_idle(
    store: &mut Store,
    workload: Option<&str>,
    problems: &mut Vec<Error>,
) -> Result<Vec<Cluster>> {
    let mut removed = Vec::new();
    for mut cluster in idle_clusters(store, workload)? {
        let is_news = !cluster.is_removed;
        match cluster.remove(store, Removal::All) {
            Ok(()) => removed.extend(is_news.then_some(cluster)),
            Err(error) => problems.push(error),
        }
    }
    let busy =
        Cluster::open(store, workload)?.into_iter().filter(|own| !Cluster::is_claimed(&own.id));
    problems.extend(busy.map(|cluster| in_use(&cluster.id)));
    Ok(removed)
}
