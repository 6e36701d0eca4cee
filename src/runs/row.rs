//! A run as a row of the store.

use super::Run;
use crate::configuration::{Configuration, MOST_NODES, MOST_RANKS};
use crate::job::Fingerprint;
use crate::units::Seconds;
use rusqlite::{Connection, Row, params, types::Type};
use serde::Serialize;

const CHECKSUM: &str = "checksum";

#[derive(Clone, Debug, PartialEq)]
pub struct StoredRun {
    pub id: i64,
    pub run: Run,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("strings and numbers can be written as JSON")
}

fn damaged(cause: String) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into())
}

/// Of what a run measured. Its fingerprint and size are filled in later, and the rest only says
/// where it came from.
fn checksum(run: &Run) -> u32 {
    let Configuration { instance_type, nodes, ranks, factors } = &run.configuration;
    let figures = [run.seconds.map(|seconds| seconds.0), run.probe_share];
    let mut sum = flate2::Crc::new();
    sum.update(
        json(&(
            (&run.workload, &run.app, &run.provider),
            (instance_type, nodes, ranks, factors),
            (figures.map(|figure| figure.map(f64::to_bits)), run.status, run.failure),
            &run.details,
        ))
        .as_bytes(),
    );
    sum.sum()
}

/// The column comes with a store's first new run and needs no new format, so that releases which
/// do not know it can share the store.
fn make_room_for_checksums(connection: &Connection) -> rusqlite::Result<()> {
    if connection.column_exists(None, "runs", CHECKSUM)? {
        return Ok(());
    }
    connection.execute_batch("ALTER TABLE runs ADD COLUMN checksum INTEGER")
}

pub(super) fn stored_run(row: &Row) -> rusqlite::Result<StoredRun> {
    let StoredRun { id, run } = unverified_run(row)?;
    let stated: Option<i64> = match row.get(CHECKSUM) {
        Err(rusqlite::Error::InvalidColumnName(_)) => None,
        stated => stated?,
    };
    if stated.is_some_and(|stated| stated != i64::from(checksum(&run))) {
        return Err(damaged(format!(
            "run {id} is not as it was stored; `mpick runs forget {id}` removes it"
        )));
    }
    Ok(StoredRun { id, run })
}

pub(super) fn unverified_run(row: &Row) -> rusqlite::Result<StoredRun> {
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
    if run.configuration.nodes > MOST_NODES || run.configuration.ranks > MOST_RANKS {
        return Err(damaged("a run has too many nodes or ranks".to_owned()));
    }
    Ok(StoredRun { id: row.get("id")?, run })
}

/// Returns how many were new: a run whose origin is stored already is passed over.
pub(super) fn insert(connection: &Connection, runs: &[Run]) -> rusqlite::Result<usize> {
    const ROW: &str = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    if runs.is_empty() {
        return Ok(0);
    }
    make_room_for_checksums(connection)?;
    let now: String =
        connection.prepare_cached("SELECT strftime('%FT%TZ')")?.query_one([], |row| row.get(0))?;
    let mut insert = connection.prepare_cached(&format!(
        "INSERT INTO runs (workload, app, provider, instance_type, nodes, ranks, factors,
             seconds, status, failure, probe_share, origin, work_size, fingerprint, details, source,
             line, stored_at, checksum)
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
            checksum(run),
        ] {
            place += 1;
            insert.raw_bind_parameter(place, value)?;
        }
    }
    insert.raw_execute()
}
