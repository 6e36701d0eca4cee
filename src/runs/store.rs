//! The SQLite file that keeps a user's runs. Every change is one transaction.

use super::{Run, repeats};
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::job::{Fingerprint, Job};
use crate::units::Seconds;
use rusqlite::{Connection, OpenFlags, Row, TransactionBehavior, params, types::Type};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// "mpck", so that another program's database is never taken for a store.
const APPLICATION_ID: i32 = 0x6d70_636b;
const PATIENCE: Duration = Duration::from_secs(60);
/// Each statement opens the table, its index and its sequence, which costs as much as a row.
const ROWS_PER_STATEMENT: usize = 1024;

/// Step `n` takes a store from format `n` to `n + 1`. A released step never changes.
const MIGRATIONS: [&str; 3] = [
    "
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        workload TEXT NOT NULL,
        app TEXT,
        provider TEXT NOT NULL,
        instance_type TEXT NOT NULL,
        nodes INTEGER NOT NULL CHECK (nodes > 0),
        ranks INTEGER NOT NULL CHECK (ranks > 0),
        factors TEXT NOT NULL,
        seconds REAL CHECK (seconds > 0),
        status TEXT NOT NULL CHECK (status <> 'ok' OR seconds IS NOT NULL),
        work_size REAL CHECK (work_size > 0),
        fingerprint TEXT,
        details TEXT NOT NULL,
        source TEXT NOT NULL,
        line INTEGER NOT NULL,
        stored_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
    ) STRICT;
    CREATE INDEX runs_of_workload ON runs (workload);",
    "
    ALTER TABLE runs ADD COLUMN failure TEXT;
    ALTER TABLE runs ADD COLUMN probe_share REAL;
    ALTER TABLE runs ADD COLUMN origin TEXT;
    DROP INDEX runs_of_workload;
    CREATE UNIQUE INDEX runs_of_workload ON runs (workload, origin);
    CREATE TABLE launches (
        token TEXT PRIMARY KEY,
        workload TEXT NOT NULL,
        task TEXT NOT NULL,
        is_started INTEGER NOT NULL DEFAULT 0
    ) STRICT;",
    "
    CREATE TABLE clusters (
        id TEXT PRIMARY KEY,
        workload TEXT NOT NULL,
        record TEXT NOT NULL,
        is_open INTEGER NOT NULL
    ) STRICT;",
];

const RUNS_OF_ONE: &str = "SELECT * FROM runs WHERE workload = ? ORDER BY id";

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredRun {
    pub id: i64,
    pub run: Run,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("strings and numbers can be written as JSON")
}

fn stored_run(row: &Row) -> rusqlite::Result<StoredRun> {
    let damaged =
        |cause: String| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into());
    let map = |column| {
        serde_json::from_str(&row.get::<_, String>(column)?).map_err(|e| damaged(e.to_string()))
    };
    let fingerprint: Option<String> = row.get("fingerprint")?;
    let fingerprint = fingerprint.as_deref().map(str::parse);
    let run = Run {
        app: row.get("app")?,
        workload: row.get("workload")?,
        provider: row.get("provider")?,
        configuration: Configuration {
            instance_type: row.get("instance_type")?,
            nodes: row.get("nodes")?,
            ranks: row.get("ranks")?,
            factors: map("factors")?,
        },
        seconds: row.get::<_, Option<f64>>("seconds")?.map(Seconds),
        status: row.get::<_, String>("status")?.parse().map_err(damaged)?,
        failure: row
            .get::<_, Option<String>>("failure")?
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(damaged)?,
        probe_share: row.get("probe_share")?,
        origin: row.get("origin")?,
        work_size: row.get("work_size")?,
        fingerprint: fingerprint.transpose().map_err(damaged)?,
        details: map("details")?,
        source: row.get("source")?,
        line: row.get::<_, i64>("line")? as u64,
    };
    Ok(StoredRun { id: row.get("id")?, run })
}

/// Returns how many were new: a run whose origin is stored already is passed over.
pub(super) fn insert(connection: &Connection, runs: &[Run]) -> rusqlite::Result<usize> {
    const ROW: &str = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    if runs.is_empty() {
        return Ok(0);
    }
    let now: String =
        connection.prepare_cached("SELECT strftime('%FT%TZ')")?.query_one([], |row| row.get(0))?;
    let mut insert = connection.prepare_cached(&format!(
        "INSERT INTO runs (workload, app, provider, instance_type, nodes, ranks, factors,
             seconds, status, failure, probe_share, origin, work_size, fingerprint, details, source,
             line, stored_at)
         VALUES {} ON CONFLICT DO NOTHING",
        vec![ROW; runs.len()].join(",")
    ))?;
    let mut place = 0;
    for run in runs {
        let Configuration { instance_type, nodes, ranks, factors } = &run.configuration;
        for value in params![
            run.workload,
            run.app,
            run.provider,
            instance_type,
            nodes,
            ranks,
            json(factors),
            run.seconds.map(|seconds| seconds.0),
            run.status.to_string(),
            run.failure.map(|failure| failure.to_string()),
            run.probe_share,
            run.origin,
            run.work_size,
            run.fingerprint.as_ref().map(Fingerprint::to_string),
            json(&run.details),
            run.source,
            run.line as i64,
            now,
        ] {
            place += 1;
            insert.raw_bind_parameter(place, value)?;
        }
    }
    insert.raw_execute()
}

/// An import under way. Every run must name its workload.
pub struct Intake<'a> {
    connection: &'a Connection,
    path: &'a Path,
    job: Option<&'a Job>,
    pending: Vec<Run>,
    added: usize,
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

    /// Adds those of a file's runs that are not stored yet.
    pub fn add_new(&mut self, runs: &[Run]) -> Result<()> {
        self.flush()?;
        let names: BTreeSet<_> = runs.iter().map(|run| &run.workload).collect();
        let stored = names.into_iter().try_fold(Vec::new(), |mut stored, name| {
            for own in self.connection.prepare_cached(RUNS_OF_ONE)?.query_map([name], stored_run)? {
                stored.push(own?.run);
            }
            Ok(stored)
        });
        let stored = stored.map_err(|cause| failure(self.path, &cause))?;
        repeats::not_among(runs, &stored).into_iter().try_for_each(|run| self.add(run.clone()))
    }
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
        let mut store = Self { connection, path: path.to_owned() };
        store.migrate()?;
        Ok(store)
    }

    /// Opens the store only if there is one, so that reading leaves nothing behind.
    pub fn open_existing(path: &Path) -> Result<Option<Self>> {
        path.exists().then(|| Self::open(path)).transpose()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn migrate(&mut self) -> Result<()> {
        let path = &self.path;
        let sql = |cause: rusqlite::Error| failure(path, &cause);
        let format_of = |connection: &Connection| {
            let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                         FROM pragma_application_id, pragma_user_version";
            let (application, format, tables): (i32, u32, u32) =
                connection.query_row(query, [], |row| row.try_into()).map_err(sql)?;
            if application != APPLICATION_ID && tables > 0 {
                let cause = "this database is not an mpick store; name another with --store";
                return Err(Error::in_file(path, cause));
            }
            if format as usize > MIGRATIONS.len() {
                let cause =
                    format!("a newer mpick wrote this store (format {format}); upgrade mpick");
                return Err(Error::in_file(path, cause));
            }
            Ok(format as usize)
        };
        self.connection.busy_timeout(PATIENCE).map_err(sql)?;
        // A statement of many rows keeps a journal, which would otherwise go to a file.
        self.connection.pragma_update(None, "temp_store", "memory").map_err(sql)?;
        if format_of(&self.connection)? == MIGRATIONS.len() {
            return Ok(());
        }
        let change = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(sql)?;
        // Another process may have migrated it while this one waited for the lock.
        for step in &MIGRATIONS[format_of(&change)?..] {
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
        let change = self.connection.transaction_with_behavior(TransactionBehavior::Immediate);
        let outcome = change.and_then(|change| {
            let outcome = work(&change)?;
            change.commit().map(|()| outcome)
        });
        outcome.map_err(|cause| failure(&self.path, &cause))
    }

    /// Stores all that `read` puts into the intake, or nothing if it fails. Runs of `job` that give
    /// no size of their own get the job's. Returns the number of runs that were new.
    pub fn import(
        &mut self,
        job: Option<&Job>,
        read: impl FnOnce(&mut Intake) -> Result<()>,
    ) -> Result<usize> {
        let (path, behaviour) = (&self.path, TransactionBehavior::Immediate);
        let change = self
            .connection
            .transaction_with_behavior(behaviour)
            .map_err(|cause| failure(path, &cause))?;
        let mut intake = Intake { connection: &change, path, job, pending: Vec::new(), added: 0 };
        read(&mut intake)?;
        intake.flush()?;
        let added = intake.added;
        change.commit().map(|()| added).map_err(|cause| failure(path, &cause))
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
        match workload {
            Some(name) => self.select(RUNS_OF_ONE, [name], stored_run),
            None => self.select("SELECT * FROM runs ORDER BY id", [], stored_run),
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

fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    let remedy = "nothing was changed; restore it from a backup, or name another with --store";
    Error::in_file(path, format!("cannot use the store ({cause}); {remedy}"))
}
