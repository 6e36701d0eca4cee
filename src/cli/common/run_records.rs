//! Runs as every command lists them.

use super::output::{self, Format};
use crate::configuration::Configuration;
use crate::error::Result;
use crate::runs::{Failure, Run, Status, StoredRun};
use crate::units::Seconds;
use serde::Serialize;
use std::collections::BTreeMap;

const CSV_COLUMNS: [&str; 8] =
    ["app", "workload", "provider", "instance_type", "nodes", "ranks", "seconds", "status"];

#[derive(Serialize)]
pub struct RunRecord<'a> {
    app: Option<&'a str>,
    workload: Option<&'a str>,
    provider: &'a str,
    #[serde(flatten)]
    configuration: &'a Configuration,
    seconds: Option<Seconds>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probe_share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_size: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    source: &'a str,
    line: u64,
    details: &'a BTreeMap<String, String>,
}

impl<'a> RunRecord<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self {
            app: run.app.as_deref(),
            workload: run.workload.as_deref(),
            provider: &run.provider,
            configuration: &run.configuration,
            seconds: run.seconds,
            status: run.status,
            failure: run.failure,
            probe_share: run.probe_share,
            work_size: run.work_size,
            id: None,
            changed: None,
            fingerprint: run.fingerprint.as_ref().map(ToString::to_string),
            source: &run.source,
            line: run.line,
            details: &run.details,
        }
    }

    /// `changed` is what has changed in the job since the run.
    pub fn stored(own: &'a StoredRun, changed: Option<&'a str>) -> Self {
        Self { id: Some(own.id), changed, ..Self::of(&own.run) }
    }
}

pub fn print_runs(runs: &[RunRecord], format: Format) -> Result<()> {
    #[derive(Serialize)]
    struct Listing<'a> {
        runs: &'a [RunRecord<'a>],
    }
    let cells = runs.iter().map(|run| {
        let Configuration { instance_type, nodes, ranks, .. } = run.configuration;
        let changed = run.changed.map_or(String::new(), |what| format!(" ({what} has changed)"));
        vec![
            run.id.map_or(String::new(), |id| id.to_string()),
            run.workload.unwrap_or_default().to_owned(),
            instance_type.clone(),
            nodes.to_string(),
            ranks.to_string(),
            run.seconds.map_or(String::new(), |seconds| seconds.to_string()),
            run.seconds.map_or(String::new(), |seconds| output::rounded(seconds.0).to_string()),
            run.failure.map_or(run.status.to_string(), |failure| failure.to_string()),
            format!("{}:{} {}{changed}", run.source, run.line, run.configuration.levels_text()),
        ]
    });
    let headings = [
        ">id",
        "workload",
        "instance type",
        ">nodes",
        ">ranks",
        ">time",
        ">seconds",
        "status",
        "from",
    ];
    match format {
        Format::Json => output::print_json(&Listing { runs }),
        Format::Csv => output::print_csv(&CSV_COLUMNS, runs),
        Format::Table if runs.is_empty() => {
            output::print("No runs. `mpick import FILE` stores some.")
        }
        Format::Table => output::print(&output::table(&headings, cells)),
    }
}
