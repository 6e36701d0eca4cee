//! The SQLite file that keeps a user's runs. Every change is one transaction.

use super::Run;
use super::row::{StoredRun, stored_run, unverified_run};
use super::schema::{APPLICATION_ID, MIGRATIONS};
use crate::error::{Error, Result};
use crate::job::Fingerprint;
use rusqlite::{Connection, OpenFlags, Row, Transaction, TransactionBehavior};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(60);
/// Looking a larger store over would slow every answer, so that waits until it is to be changed.
const MOST_BYTES_CHECKED_AT_ONCE: u64 = 4 << 20;
const LEAST_PAGE_BYTES: u64 = 512;

pub(super) const RUNS_OF_ONE: &str = "SELECT * FROM runs WHERE workload = ? ORDER BY id";

pub struct Store {
    connection: Connection,
    path: PathBuf,
    is_checked: bool,
}

fn format_of(connection: &Connection, path: &Path) -> Result<usize> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let (application, format, tables): (i32, u32, u32) = connection
        .query_row(query, [], |row| row.try_into())
        .map_err(|cause| failure(path, &cause))?;
    if application != APPLICATION_ID && tables > 0 {
        let cause = "this database is not an mpick store; name another with --store";
        return Err(Error::in_file(path, cause));
    }
    if format as usize > MIGRATIONS.len() {
        let cause = format!("a newer mpick wrote this store (format {format}); upgrade mpick");
        return Err(Error::in_file(path, cause));
    }
    Ok(format as usize)
}

impl Store {
    /// Opens the store, making it and its folder if need be.
    pub fn open(path: &Path) -> Result<Self> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)
                .map_err(|cause| Error::in_file(folder, format!("cannot make it: {cause}")))?;
        }
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(path, flags).map_err(|e| failure(path, &e))?;
        let mut store = Self { connection, path: path.to_owned(), is_checked: false };
        let sql = |cause| failure(path, &cause);
        store.connection.busy_timeout(PATIENCE).map_err(sql)?;
        // A statement of many rows keeps a journal, which would otherwise go to a file.
        store.connection.pragma_update(None, "temp_store", "memory").map_err(sql)?;
        let format = format_of(&store.connection, path)?;
        let bytes = path.metadata().map_or(0, |file| file.len());
        if !bytes.is_multiple_of(LEAST_PAGE_BYTES) {
            return Err(unusable(path, &"it is cut short"));
        }
        if bytes <= MOST_BYTES_CHECKED_AT_ONCE {
            store.check("integrity_check")?;
        }
        if format < MIGRATIONS.len() {
            store.migrate()?;
        }
        Ok(store)
    }

    /// Opens the store only if there is one, so that reading leaves nothing behind.
    pub fn open_existing(path: &Path) -> Result<Option<Self>> {
        path.exists().then(|| Self::open(path)).transpose()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn check(&mut self, pragma: &str) -> Result<()> {
        let verdicts: Vec<String> =
            self.select(&format!("PRAGMA {pragma}(1)"), [], |row| row.get(0))?;
        self.is_checked = verdicts == ["ok"];
        self.is_checked.then_some(()).ok_or_else(|| unusable(&self.path, &"it is damaged"))
    }

    /// Writing to a damaged store could lose what is still to be saved of it.
    pub(super) fn begin_change(&mut self) -> Result<Transaction<'_>> {
        if !self.is_checked {
            self.check("quick_check")?;
        }
        let change = self.connection.transaction_with_behavior(TransactionBehavior::Immediate);
        change.map_err(|cause| failure(&self.path, &cause))
    }

    fn migrate(&mut self) -> Result<()> {
        let path = &self.path.clone();
        let sql = |cause: rusqlite::Error| failure(path, &cause);
        let change = self.begin_change()?;
        // Another process may have migrated it while this one waited for the lock.
        for step in &MIGRATIONS[format_of(&change, path)?..] {
            change.execute_batch(step).map_err(sql)?;
        }
        change.pragma_update(None, "application_id", APPLICATION_ID).map_err(sql)?;
        change.pragma_update(None, "user_version", MIGRATIONS.len() as u32).map_err(sql)?;
        change.commit().map_err(sql)
    }

    pub(super) fn change<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let change = self.begin_change()?;
        let outcome = work(&change).and_then(|outcome| change.commit().map(|()| outcome));
        outcome.map_err(|cause| failure(&self.path, &cause))
    }

    pub(super) fn select<T>(
        &self,
        query: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self
            .connection
            .prepare(query)
            .and_then(|mut query| query.query_map(values, read)?.collect::<rusqlite::Result<_>>());
        rows.map_err(|cause| failure(&self.path, &cause))
    }

    /// The runs of one job, or of all, oldest first.
    pub fn runs(&self, workload: Option<&str>) -> Result<Vec<StoredRun>> {
        self.runs_read_by(workload, stored_run)
    }

    /// Those that do not match their checksum too, so that they can be forgotten.
    pub fn unverified_runs(&self, workload: Option<&str>) -> Result<Vec<StoredRun>> {
        self.runs_read_by(workload, unverified_run)
    }

    fn runs_read_by(
        &self,
        workload: Option<&str>,
        read: fn(&Row) -> rusqlite::Result<StoredRun>,
    ) -> Result<Vec<StoredRun>> {
        match workload {
            Some(name) => self.select(RUNS_OF_ONE, [name], read),
            None => self.select("SELECT * FROM runs ORDER BY id", [], read),
        }
    }

    /// The runs of one job that mpick itself made, each with when it was stored, oldest first.
    pub fn launched_runs(&self, workload: &str) -> Result<Vec<(String, Run)>> {
        let query = "SELECT * FROM runs WHERE workload = ? AND details ->> ? NOTNULL
                     AND details ->> ? NOTNULL ORDER BY id";
        self.select(query, [workload, super::bill::WALL, super::PURPOSE], |row| {
            Ok((row.get("stored_at")?, stored_run(row)?.run))
        })
    }

    /// The jobs that have runs, the most recently stored first.
    pub fn jobs(&self) -> Result<Vec<String>> {
        let query = "SELECT workload FROM runs GROUP BY workload ORDER BY max(id) DESC";
        self.select(query, [], |row| row.get(0))
    }

    /// Records what these runs timed, where that was not known when they were stored.
    pub fn bind(&mut self, ids: &[i64], timed: &Fingerprint, work_size: Option<f64>) -> Result<()> {
        self.change(|connection| {
            let mut update = connection.prepare(
                "UPDATE runs SET fingerprint = coalesce(fingerprint, ?),
                                 work_size = coalesce(work_size, ?) WHERE id = ?",
            )?;
            ids.iter()
                .try_for_each(|id| update.execute((timed.to_string(), work_size, id)).map(drop))
        })
    }

    pub fn forget(&mut self, ids: &[i64]) -> Result<()> {
        self.change(|connection| {
            let mut delete = connection.prepare("DELETE FROM runs WHERE id = ?")?;
            ids.iter().try_for_each(|id| delete.execute([id]).map(drop))
        })
    }
}

pub(super) fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    match cause {
        rusqlite::Error::FromSqlConversionFailure(_, _, cause) => unusable(path, cause),
        cause => unusable(path, cause),
    }
}

fn unusable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    let remedy = "nothing was changed; restore it from a backup, or name another with --store";
    Error::in_file(path, format!("cannot use the store ({cause}); {remedy}"))
}
