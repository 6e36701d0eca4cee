mod sources;

use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::workspace::{CatalogArg, JobArg, StoreArg};
use crate::cli::runs::{RunRecord, print_runs};
use crate::error::Result;
use crate::job::Job;
use crate::runs::{Run, Store};
use sources::{Source, SourceArgs};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Store timings from CSV files, programs' logs and schedulers' records
#[derive(clap::Args)]
#[command(
    after_help = "A CSV file needs the columns instance_type, nodes and seconds. The format is recognised from the content.\n\n\
                        Examples:\n  mpick import timings.csv\n  \
                        mpick import log.lammps --type hpc6a.48xlarge\n  \
                        mpick import jobs.sacct --type campus --workload wrf --dry-run"
)]
pub struct Args {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show the runs as they are read, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    catalog: CatalogArg,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    sources: SourceArgs,
}

#[derive(Default)]
struct Tally {
    runs: usize,
    names: BTreeSet<String>,
}

impl Tally {
    fn count(&mut self, run: &Run) {
        self.runs += 1;
        let name = run.workload.as_ref().filter(|name| !self.names.contains(*name));
        self.names.extend(name.cloned());
    }

    fn print(&self, added: usize, job: Option<&Job>, format: Format) -> Result<()> {
        let (known, names) = (self.runs - added, &self.names);
        let record =
            serde_json::json!({"added": added, "already_stored": known, "workloads": names});
        let whose = match names.first() {
            Some(name) if names.len() == 1 => name.clone(),
            _ => count(names.len(), "job"),
        };
        let known = if known > 0 { format!("; {known} stored already") } else { String::new() };
        let other = names.first().filter(|_| job.is_none_or(|job| !names.contains(&job.name)));
        let flag = other
            .map_or(String::new(), |name| format!(" --workload {}", crate::launch::quote(name)));
        match format {
            Format::Json => output::print_json(&record),
            Format::Csv => output::print_csv(&[], &[record]),
            Format::Table => output::print(&format!(
                "Added {} of {whose}{known}. Next: mpick recommend{flag}",
                count(added, "run")
            )),
        }
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file =
            self.job.load()?.filter(|file| self.job.covers(file, self.sources.workload.as_deref()));
        let job = file.as_ref().map(|file| &file.job);
        let catalog = self.catalog.load(job)?;
        let reader = self.sources.reader(&catalog, file.as_ref())?;
        let sources =
            self.files.iter().map(|path| reader.open(path)).collect::<Result<Vec<_>>>()?;
        if self.dry_run {
            let mut all = Vec::new();
            for source in sources {
                match source {
                    Source::Read(runs) => all.extend(runs),
                    Source::Records(path, format) => reader.stream(path, format, &mut |run| {
                        all.push(run);
                        Ok(())
                    })?,
                }
            }
            return print_runs(
                &all.iter().map(RunRecord::of).collect::<Vec<_>>(),
                self.output.format,
            );
        }
        let mut tally = Tally::default();
        let added = Store::open(&self.store.path()?)?.import(job, |intake| {
            sources.iter().try_for_each(|source| match source {
                Source::Read(runs) => {
                    runs.iter().for_each(|run| tally.count(run));
                    intake.add_new(runs)
                }
                Source::Records(path, format) => reader.stream(path, *format, &mut |run| {
                    tally.count(&run);
                    intake.add(run)
                }),
            })
        })?;
        tally.print(added, job, self.output.format)
    }
}
