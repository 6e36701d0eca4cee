//! Putting imported runs into the store: all or none, and each only once.

use super::repeats::Known;
use super::row::{insert, stored_run};
use super::store::{RUNS_OF_ONE, failure};
use super::{Run, Store};
use crate::error::Result;
use crate::job::Job;
use rusqlite::Connection;
use std::collections::BTreeSet;
use std::path::Path;

/// Each statement opens the table, its index and its sequence, which costs as much as a row.
const ROWS_PER_STATEMENT: usize = 1024;

/// An import under way. Every run must name its workload.
pub struct Intake<'a> {
    connection: &'a Connection,
    path: &'a Path,
    job: Option<&'a Job>,
    pending: Vec<Run>,
    added: usize,
    /// The stored runs of `known_jobs`, up to the id `known_to`.
    known: Known,
    known_jobs: BTreeSet<Option<String>>,
    known_to: i64,
}

impl Intake<'_> {
    /// For a run that has an origin, or is known to be new.
    pub fn add(&mut self, mut run: Run) -> Result<()> {
        let job = self.job.filter(|job| run.workload.as_ref() == Some(&job.name));
        run.work_size = run.work_size.or(job.and_then(|job| job.work_size));
        self.pending.push(run);
        if self.pending.len() < ROWS_PER_STATEMENT { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let added = insert(self.connection, &self.pending);
        self.added += added.map_err(|cause| failure(self.path, &cause))?;
        self.pending.clear();
        Ok(())
    }

    /// Reads the stored runs that these could repeat, none of them twice in an import.
    fn learn_jobs_of(&mut self, runs: &[Run]) -> rusqlite::Result<()> {
        if !self.known_jobs.is_empty() {
            let mut since = self.connection.prepare_cached("SELECT * FROM runs WHERE id > ?")?;
            for own in since.query_map([self.known_to], stored_run)? {
                let own = Some(own?.run).filter(|run| self.known_jobs.contains(&run.workload));
                self.known.extend(own);
            }
        }
        let names: BTreeSet<_> = runs.iter().map(|run| &run.workload).collect();
        for name in names.into_iter().filter(|name| self.known_jobs.insert((*name).clone())) {
            for own in self.connection.prepare_cached(RUNS_OF_ONE)?.query_map([name], stored_run)? {
                self.known.extend([own?.run]);
            }
        }
        let mut last = self.connection.prepare_cached("SELECT coalesce(max(id), 0) FROM runs")?;
        self.known_to = last.query_one([], |row| row.get(0))?;
        Ok(())
    }

    /// Adds those of a file's runs that are not stored yet.
    pub fn add_new(&mut self, runs: Vec<Run>) -> Result<()> {
        self.flush()?;
        self.learn_jobs_of(&runs).map_err(|cause| failure(self.path, &cause))?;
        self.known.new_among(runs).into_iter().try_for_each(|run| self.add(run))
    }
}

impl Store {
    /// Stores all that `read` puts into the intake, or nothing if it fails. Runs of `job` that give
    /// no size of their own get the job's. Returns the number of runs that were new.
    pub fn import(
        &mut self,
        job: Option<&Job>,
        read: impl FnOnce(&mut Intake) -> Result<()>,
    ) -> Result<usize> {
        let path = &self.path().to_owned();
        let change = self.begin_change()?;
        let mut intake = Intake {
            connection: &change,
            path,
            job,
            pending: Vec::new(),
            added: 0,
            known: Known::default(),
            known_jobs: BTreeSet::new(),
            known_to: 0,
        };
        read(&mut intake)?;
        intake.flush()?;
        let added = intake.added;
        change.commit().map(|()| added).map_err(|cause| failure(path, &cause))
    }
}
