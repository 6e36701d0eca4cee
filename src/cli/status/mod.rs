mod clusters;

use crate::cli::common::cloud::AllowFromArg;
use crate::cli::common::consent::YesArg;
use crate::cli::common::outcomes;
use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::workspace::StoreArg;
use crate::cli::network::measured::Measured;
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::launch::{self, Cluster, Outcome, Purpose, Results, State, Task};
use crate::runs::Store;
use crate::units::Seconds;
use serde::Serialize;

/// Show what is under way and what is billing, and collect the runs that have ended
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick status\n  \
    mpick status --workload wrf --format json")]
#[command(mut_arg("allow_from", |flag| flag.help(
    "Your address, if it has changed, for the node that fetches files from a cloud's disk"
)))]
#[group(id = "which")]
pub struct Args {
    /// Only this job's [default: every job's]
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,
    #[command(flatten)]
    ranges: AllowFromArg,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    output: FormatArg,
}

/// End the runs that are under way, keep their files, and remove their clusters
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    mpick cleanup\n  \
    mpick cleanup --workload wrf --yes")]
pub struct CleanupArgs {
    /// Delete a cloud's disks unread, and close runs whose hosts cannot be reached
    #[arg(long)]
    discard: bool,
    #[command(flatten)]
    consent: YesArg,
    #[command(flatten)]
    which: Args,
}

#[derive(Serialize)]
struct Record {
    workload: String,
    purpose: Purpose,
    #[serde(flatten)]
    configuration: Configuration,
    state: String,
    seconds: Option<Seconds>,
    folder: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    network: Option<serde_json::Value>,
    #[serde(skip)]
    line: String,
}

fn record(task: &Task, state: String, outcome: Option<&Outcome>) -> Record {
    let Task { workload, order, folder, .. } = task;
    let line = outcome.map_or_else(|| format!("{}: {state}", order.configuration), outcomes::line);
    Record {
        workload: workload.clone(),
        purpose: order.purpose,
        configuration: order.configuration.clone(),
        state: outcome.and_then(Outcome::trouble).unwrap_or(state),
        seconds: outcome.and_then(|outcome| outcome.run.as_ref().ok()?.seconds),
        folder: folder.display().to_string(),
        network: None,
        line: format!("{workload}, {} run on {line}", order.purpose),
    }
}

/// Of a measurement of the network that has ended, whose figures go into the catalog.
fn network_record(outcome: &Outcome, state: String, problems: &mut Vec<Error>) -> Record {
    let plain = record(&outcome.task, outcome.trouble().unwrap_or(state), None);
    match Measured::of(outcome) {
        Ok(mut measured) => {
            problems.extend(measured.save().err());
            let line = format!("{}\n{}", plain.line, measured.text());
            Record { network: Some(measured.record()), line, ..plain }
        }
        Err(error) => {
            problems.push(error);
            plain
        }
    }
}

impl Args {
    fn store(&self) -> Result<Option<Store>> {
        let Some(mut store) = Store::open_existing(&self.store.path()?)? else { return Ok(None) };
        let ranges = &self.ranges.allow_from;
        if ranges.is_empty() {
            return Ok(Some(store));
        }
        for open in Cluster::open(&store, self.workload.as_deref())? {
            if let Some(mut cluster) = Cluster::claim(&store, &open.id)? {
                cluster.settings.allow_from.clone_from(ranges);
                cluster.save(&mut store)?;
            }
        }
        Ok(Some(store))
    }

    fn print(&self, runs: &[Record], clusters: &[clusters::Record]) -> Result<()> {
        let lines = runs.iter().map(|own| &*own.line).chain(clusters.iter().map(|own| &*own.line));
        let lines = lines.collect::<Vec<_>>().join("\n");
        let all = serde_json::json!({ "launches": runs, "clusters": clusters });
        match self.output.format {
            Format::Json => output::print_json(&all),
            Format::Csv => {
                let rows =
                    ["launches", "clusters"].into_iter().filter_map(|part| all[part].as_array());
                output::print_csv(&["workload", "purpose"], &rows.flatten().collect::<Vec<_>>())
            }
            Format::Table if lines.is_empty() => output::print("Nothing is under way."),
            Format::Table => output::print(&format!(
                "{lines}\nNext: `mpick recommend` uses the runs that have ended, and `mpick cleanup` ends any others."
            )),
        }
    }

    /// One backend that is down does not keep the others' runs from being seen to.
    fn see_to(
        &self,
        store: &mut Store,
        visit: impl Fn(&mut Store, &Task, bool) -> Result<(String, Option<Outcome>)>,
        clear_up: impl FnOnce(
            &mut Store,
            Option<&str>,
            &mut Vec<Error>,
        ) -> Result<Vec<clusters::Record>>,
    ) -> Result<()> {
        let (mut records, mut problems) = (Vec::new(), Vec::new());
        for (task, is_started) in launch::open_tasks(store, self.workload.as_deref())? {
            let (state, outcome) = visit(store, &task, is_started).unwrap_or_else(|error| {
                problems.push(error);
                ("unknown".to_owned(), None)
            });
            if let Some(outcome) =
                outcome.as_ref().filter(|_| task.order.purpose == Purpose::Network)
            {
                records.push(network_record(outcome, state, &mut problems));
                continue;
            }
            let is_failure = |own: &&Outcome| {
                own.trouble().is_some() && (own.run.is_err() || task.order.purpose == Purpose::Full)
            };
            problems
                .extend(outcome.as_ref().filter(is_failure).map(|own| Error::failed(own.report())));
            records.push(record(&task, state, outcome.as_ref()));
        }
        let clusters = clear_up(store, self.workload.as_deref(), &mut problems)?;
        let printed = self.print(&records, &clusters);
        Error::both(problems.into_iter().map(Err).fold(Ok(()), Error::both), printed)
    }

    pub fn run(self) -> Result<()> {
        let Some(mut store) = self.store()? else { return self.print(&[], &[]) };
        let visit = |store: &mut Store, task: &Task, is_started| {
            let (state, outcome) = launch::check_on(store, task, is_started)
                .map_err(|cause| launch::with_way_out(task, cause))?;
            Ok((
                if state == State::Absent { "not started".to_owned() } else { state.to_string() },
                outcome,
            ))
        };
        self.see_to(&mut store, visit, clusters::survey)
    }
}

impl CleanupArgs {
    pub fn run(self) -> Result<()> {
        let Some(mut store) = self.which.store()? else { return self.which.print(&[], &[]) };
        let workload = self.which.workload.as_deref();
        let (tasks, mut open) =
            (launch::open_tasks(&store, workload)?, Cluster::open(&store, workload)?);
        open.retain(|cluster| !cluster.is_removed);
        tasks
            .iter()
            .for_each(|(task, _)| output::tell(&record(task, "open".to_owned(), None).line));
        open.iter().for_each(|cluster| output::tell(&clusters::title(cluster)));
        let (runs, clusters) = (count(tasks.len(), "run"), count(open.len(), "cluster"));
        match (tasks.len(), open.len()) {
            (0, 0) => {}
            (_, 0) => self.consent.ask(&format!("End {runs}?"))?,
            _ if self.discard => {
                self.consent.ask(&format!("End {runs}, and remove {clusters} with their files?"))?
            }
            _ => self.consent.ask(&format!("End {runs}, and remove {clusters}?"))?,
        }
        let results = if self.discard { Results::Discard } else { Results::Fetch };
        let visit = |store: &mut Store, task: &Task, _| {
            let outcome = launch::cancel(store, task, results)?;
            Ok((
                if outcome.is_some() { State::Ended.to_string() } else { "cancelled".to_owned() },
                outcome,
            ))
        };
        self.which.see_to(&mut store, visit, clusters::remove)
    }
}
