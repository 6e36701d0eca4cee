use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::workspace::{JobArg, StoreArg};
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::runs::{Failure, Run, Status, Store, StoredRun};
use crate::units::Seconds;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};

const CSV_COLUMNS: [&str; 8] =
    ["app", "workload", "provider", "instance_type", "nodes", "ranks", "seconds", "status"];

/// List, export or forget stored runs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mpick runs --all --format csv > runs.csv\n  mpick runs forget 12 13"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Whose runs [default: the job file's; with none, every job's]
    #[arg(long, value_name = "NAME", global = true)]
    workload: Option<String>,
    /// Every job's runs
    #[arg(long, conflicts_with = "workload")]
    all: bool,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    output: FormatArg,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove runs from the store, and print them
    Forget {
        /// The ids that `mpick runs` shows
        #[arg(required_unless_present = "every", value_name = "ID")]
        ids: Vec<i64>,
        /// Every run of the job
        #[arg(long, conflicts_with = "ids")]
        every: bool,
    },
}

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
    /// What has changed in the job since the run.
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
            run.seconds.map_or(String::new(), |seconds| output::rounded(seconds.0).to_string()),
            run.failure.map_or(run.status.to_string(), |failure| failure.to_string()),
            format!("{}:{} {}{changed}", run.source, run.line, run.configuration.levels_text()),
        ]
    });
    let headings =
        [">id", "job", "instance type", ">nodes", ">ranks", ">seconds", "status", "from"];
    match format {
        Format::Json => output::print_json(&Listing { runs }),
        Format::Csv => output::print_csv(&CSV_COLUMNS, runs),
        Format::Table if runs.is_empty() => {
            output::print("No runs. `mpick import FILE` stores some.")
        }
        Format::Table => output::print(&output::table(&headings, cells)),
    }
}

fn with_ids(mut runs: Vec<StoredRun>, ids: &[i64]) -> Result<Vec<StoredRun>> {
    let stored: HashSet<i64> = runs.iter().map(|own| own.id).collect();
    if let Some(id) = ids.iter().find(|id| !stored.contains(id)) {
        return Err(Error::bad_input(format!(
            "no run has the id {id}, so none was forgotten; `mpick runs` lists them"
        )));
    }
    let ids: HashSet<&i64> = ids.iter().collect();
    runs.retain(|own| ids.contains(&own.id));
    Ok(runs)
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.job.load()?;
        let of_file = file.as_ref().map(|file| file.job.name.as_str());
        let name = self.workload.as_deref().or(of_file).filter(|_| !self.all);
        let mut store = Store::open_existing(&self.store.path()?)?;
        let select = |name| store.as_ref().map_or(Ok(Vec::new()), |store| store.runs(name));
        let runs = match &self.action {
            Some(Action::Forget { every: true, .. }) if name.is_none() => {
                return Err(Error::bad_input(
                    "say whose runs to forget, with --workload NAME or a job file",
                ));
            }
            Some(Action::Forget { every: false, ids }) => with_ids(select(None)?, ids)?,
            _ => select(name)?,
        };
        // A missing input is no reason not to list runs.
        let today = file.as_ref().and_then(|file| file.fingerprint().ok());
        let records = runs.iter().map(|StoredRun { id, run }| {
            let then = run.fingerprint.as_ref().filter(|_| run.workload.as_deref() == of_file);
            let changed = today.as_ref().zip(then).and_then(|(now, then)| now.change_since(then));
            RunRecord { id: Some(*id), changed, ..RunRecord::of(run) }
        });
        print_runs(&records.collect::<Vec<_>>(), self.output.format)?;
        if let (Some(Action::Forget { .. }), Some(store)) = (&self.action, &mut store) {
            store.forget(&runs.iter().map(|own| own.id).collect::<Vec<_>>())?;
            output::tell(&format!("Forgot {}.", count(runs.len(), "run")));
        }
        Ok(())
    }
}
