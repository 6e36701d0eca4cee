mod sources;

use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::run_records::{RunRecord, print_runs};
use crate::cli::common::workspace::{CatalogArg, JobArg, StoreArg};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::runs::import::Source;
use crate::runs::{Run, Store};
use crate::text_file::is_standard_input;
use sources::SourceArgs;
use std::collections::BTreeSet;
use std::path::PathBuf;

const MOST_LOGS_SHOWN: usize = 12;

/// Store timings from CSV files, programs' logs and schedulers' records
#[derive(clap::Args)]
#[command(
    after_help = "A CSV file needs the columns instance_type, nodes and seconds. The format is recognised from the content.\n\n\
                        Examples:\n  mpick import timings.csv\n  \
                        mpick import log.lammps --type hpc6a.48xlarge\n  \
                        sacct -P -o JobID,JobName,State,Elapsed,NNodes,NTasks | mpick import - --type campus"
)]
pub struct Args {
    /// CSV files of timings, programs' logs, or schedulers' accounting records; - is standard input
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

/// Says how the files were read, where the runs alone would not show a mistake.
fn tell_readings(files: &[PathBuf], sources: &[Source]) {
    let mut logs = 0;
    for (path, source) in files.iter().map(|path| path.display()).zip(sources) {
        match source {
            Source::Sheet(file) if !file.other_columns.is_empty() => output::tell(&format!(
                "note: {path}: these columns are kept as details, and do not affect the ranking: {}",
                file.other_columns.join(", ")
            )),
            Source::Log(_, reading) => {
                logs += 1;
                if logs <= MOST_LOGS_SHOWN {
                    output::tell(&format!("note: {path}: {reading}"));
                }
            }
            _ => {}
        }
    }
    if logs > MOST_LOGS_SHOWN {
        output::tell(&format!("note: and {}", count(logs - MOST_LOGS_SHOWN, "more log")));
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        if self.files.iter().filter(|path| is_standard_input(path)).count() > 1 {
            return Err(Error::bad_input("standard input can be read only once; give - once"));
        }
        let file =
            self.job.load()?.filter(|file| self.job.covers(file, self.sources.workload.as_deref()));
        let job = file.as_ref().map(|file| &file.job);
        let catalog = self.catalog.load(job)?;
        let importer = self.sources.importer(&catalog, file.as_ref())?;
        let sources =
            self.files.iter().map(|path| importer.open(path)).collect::<Result<Vec<_>>>()?;
        self.sources.warn_of_unused_flags(&sources);
        tell_readings(&self.files, &sources);
        if self.dry_run {
            let mut all = Vec::new();
            for source in sources {
                match source {
                    Source::Sheet(file) => all.extend(file.runs),
                    Source::Log(run, _) => all.push(*run),
                    Source::Records(records) => importer.stream(records, &mut |run| {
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
            sources.into_iter().try_for_each(|source| match source {
                Source::Sheet(file) => {
                    file.runs.iter().for_each(|run| tally.count(run));
                    intake.add_new(file.runs)
                }
                Source::Log(run, _) => {
                    tally.count(&run);
                    intake.add_new(vec![*run])
                }
                Source::Records(records) => importer.stream(records, &mut |run| {
                    tally.count(&run);
                    intake.add(run)
                }),
            })
        })?;
        tally.print(added, job, self.output.format)
    }
}
