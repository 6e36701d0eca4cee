//! What the store knows of a job, and of the user's other jobs.

use crate::catalog::Catalog;
use crate::error::Result;
use crate::job::{Fingerprint, Job};
use crate::model::Experience;
use crate::runs::{Run, Store};
use crate::training;

/// Of the user's other jobs, this many of the most recent help a new one.
const MOST_OTHER_JOBS: usize = 12;

/// The job's stored runs. Those that were stored before the job had a file are taken to be of the
/// job as it is now, so that a later change shows.
pub fn stored_runs(store: &mut Store, job: &Job, today: Option<&Fingerprint>) -> Result<Vec<Run>> {
    let stored = store.runs(Some(&job.name))?;
    if let Some(today) = today {
        let is_unbound = |run: &Run| match &run.fingerprint {
            None => true,
            Some(then) => {
                run.work_size.is_none()
                    && job.work_size.is_some()
                    && today.change_since(then).is_none()
            }
        };
        let ids: Vec<i64> =
            stored.iter().filter(|own| is_unbound(&own.run)).map(|own| own.id).collect();
        if !ids.is_empty() {
            store.bind(&ids, today, job.work_size)?;
        }
    }
    Ok(stored.into_iter().map(|own| own.run.with_levels_of(&job.factors)).collect())
}

pub fn other_jobs(
    store: &Store,
    job: &Job,
    catalog: &Catalog,
    seed: u64,
) -> Result<Option<Experience>> {
    let names = store.jobs()?.into_iter().filter(|name| *name != job.name).take(MOST_OTHER_JOBS);
    let runs =
        names.map(|name| Ok(store.runs(Some(&name))?.into_iter().map(|own| own.run).collect()));
    Ok(training::learn_quickly(&runs.collect::<Result<Vec<_>>>()?, catalog, seed))
}
