use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::run_records::{RunRecord, print_runs};
use crate::cli::common::stored_jobs;
use crate::cli::common::workspace::{JobArg, StoreArg};
use crate::error::{Error, Result};
use crate::launch::quote;
use crate::runs::{Store, StoredRun};
use std::collections::HashSet;

/// List, export or forget stored runs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mpick runs --all --format csv > runs.csv\n  mpick runs forget 12 13"
)]
#[command(mut_arg("job", |job| job.global(true)), mut_arg("store", |store| store.global(true)))]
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
    #[command(after_help = "Examples:\n  mpick runs forget 12 13\n  \
                            mpick runs forget --every --workload wrf --format csv > forgotten.csv")]
    Forget {
        /// The ids that `mpick runs` shows
        #[arg(required_unless_present = "every", value_name = "ID")]
        ids: Vec<i64>,
        /// Every run of one job
        #[arg(long, conflicts_with = "ids")]
        every: bool,
    },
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
        let read = if self.action.is_some() { Store::unverified_runs } else { Store::runs };
        let select = |name| store.as_ref().map_or(Ok(Vec::new()), |store| read(store, name));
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
        let records = runs.iter().map(|own| {
            let run = &own.run;
            let then = run.fingerprint.as_ref().filter(|_| run.workload.as_deref() == of_file);
            let changed = today.as_ref().zip(then).and_then(|(now, then)| now.change_since(then));
            RunRecord::stored(own, changed)
        });
        if let Some(name) = self.workload.as_deref().filter(|_| runs.is_empty()) {
            let stored = store.as_ref().map_or(Ok(Vec::new()), Store::jobs)?;
            output::warn(&stored_jobs::none_called(name, &stored));
        }
        print_runs(&records.collect::<Vec<_>>(), self.output.format)?;
        if let (Some(Action::Forget { .. }), Some(store)) = (&self.action, &mut store) {
            store.forget(&runs.iter().map(|own| own.id).collect::<Vec<_>>())?;
            output::tell(&format!("Forgot {}.", count(runs.len(), "run")));
        } else if let Some(last) = runs.last().filter(|_| self.output.format == Format::Table) {
            let other = last.run.workload.as_deref().filter(|name| Some(*name) != of_file);
            let flag = other.map_or(String::new(), |name| format!(" --workload {}", quote(name)));
            output::write(b"\n")?;
            output::print(&format!("Next: mpick recommend{flag}"))?;
        }
        Ok(())
    }
}
