//! Reading the files that `import` is given, whatever their format, into runs of the right job.

use crate::catalog::{Catalog, InstanceType};
use crate::cli::common::output::{self, count};
use crate::cli::common::question::runs_of_one;
use crate::cli::common::workspace::JobFile;
use crate::configuration::{Configuration, MOST_NODES, MOST_RANKS};
use crate::error::{Error, Result};
use crate::job::{Fingerprint, Job, Timing};
use crate::runs::{self, Accounting, ClockUnit, CsvOptions, Log, MOST_LOG_MIB, Run, RunsFile};
use crate::text_file;
use crate::units::Seconds;
use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::Path;

const HEAD_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Take only this workload's runs, and store them under its name unless --job is given
    #[arg(long, value_name = "NAME")]
    pub workload: Option<String>,
    /// Which heading holds a column, such as 'seconds=Solver time'; may be repeated
    #[arg(long, value_name = "NAME=HEADING", value_parser = name_and_heading, help_heading = "CSV files")]
    column: Vec<(String, String)>,
    /// Whether 1:30 starts with hours or minutes
    #[arg(long, value_name = "UNIT", help_heading = "CSV files")]
    clock: Option<ClockUnit>,
    /// How much one run does, where the time column is a rate: 500 for 500 ns under ns/day
    #[arg(long, value_name = "AMOUNT", help_heading = "CSV files")]
    rate_amount: Option<f64>,
    /// The instance type that the runs were on
    #[arg(
        long = "type",
        alias = "instance-type",
        value_name = "TYPE",
        help_heading = "Logs and records"
    )]
    kind: Option<String>,
    /// The nodes of a log's run [default: as many as its ranks fill]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_NODES)), help_heading = "Logs and records")]
    nodes: Option<u32>,
    /// The ranks of a log that does not give them [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_RANKS)), help_heading = "Logs and records")]
    ranks: Option<u32>,
    /// A regular expression whose first group is a run's seconds
    #[arg(long, value_name = "REGEX", help_heading = "Logs and records")]
    pattern: Option<String>,
    /// Which of a LAMMPS log's loops counts, from 1 [default: all together]
    #[arg(long = "loop", value_name = "N", help_heading = "Logs and records")]
    loop_number: Option<NonZeroU32>,
}

fn name_and_heading(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, heading) = text.split_once('=').ok_or("write it as NAME=HEADING")?;
    Ok((name.trim().to_lowercase(), heading.to_owned()))
}

pub enum Source<'a> {
    Read(Vec<Run>),
    /// There may be millions, so they are read as they are stored.
    Records(&'a Path, Accounting),
}

pub struct Reader<'a> {
    args: &'a SourceArgs,
    catalog: &'a Catalog,
    kind: Option<&'a InstanceType>,
    job: Option<(&'a Job, Fingerprint)>,
}

impl SourceArgs {
    pub fn reader<'a>(
        &'a self,
        catalog: &'a Catalog,
        file: Option<&'a JobFile>,
    ) -> Result<Reader<'a>> {
        let kind = self
            .kind
            .as_ref()
            .map(|name| catalog.require(name))
            .transpose()
            .map_err(Error::bad_input)?;
        let job =
            file.map(|file| file.fingerprint().map(|today| (&file.job, today))).transpose()?;
        Ok(Reader { args: self, catalog, kind, job })
    }
}

impl Reader<'_> {
    fn adopt(&self, run: &mut Run) {
        if let Some((job, today)) = &self.job {
            run.workload = Some(job.name.clone());
            run.app = run.app.take().or(job.app_name().map(str::to_owned));
            run.fingerprint.get_or_insert_with(|| today.clone());
        }
    }

    /// Gives each run its job. A file of one workload is the job file's; in a file of several,
    /// each keeps its own name.
    fn assign(&self, mut runs: Vec<Run>, path: &Path, usual_name: &str) -> Result<Vec<Run>> {
        let wanted = self.args.workload.as_deref();
        if wanted.is_some() {
            runs = runs_of_one(runs, wanted, "", path)?;
        }
        let names: BTreeSet<String> = runs.iter().filter_map(|run| run.workload.clone()).collect();
        let only = names.first().filter(|_| names.len() == 1).map(String::as_str);
        let of_job = self.job.as_ref().map(|(job, _)| &job.name);
        for run in &mut runs {
            if names.len() <= 1 || run.workload.is_none() || run.workload.as_ref() == of_job {
                self.adopt(run);
            }
            run.workload.get_or_insert_with(|| wanted.or(only).unwrap_or(usual_name).to_owned());
        }
        Ok(runs)
    }

    fn sheet(&self, path: &Path) -> Result<Vec<Run>> {
        let options = CsvOptions {
            columns: self.args.column.clone(),
            clock: self.args.clock,
            rate_amount: self.args.rate_amount,
            factors: self.job.as_ref().map(|(job, _)| job.factors.clone()).unwrap_or_default(),
        };
        let RunsFile { runs, interrupted, other_columns } =
            runs::read_csv(path, self.catalog, &options)?;
        tell_passed_over(path, interrupted);
        if !other_columns.is_empty() {
            let columns = other_columns.join(", ");
            output::tell(&format!(
                "note: {}: these columns are kept as details, and do not affect the ranking: {columns}",
                path.display()
            ));
        }
        self.assign(runs, path, &path.file_stem().unwrap_or_default().to_string_lossy())
    }

    fn log(&self, log: Log, path: &Path) -> Result<Vec<Run>> {
        let kind = self.kind.ok_or_else(|| {
            Error::in_file(path, "a log does not say what it ran on; give that with --type")
        })?;
        let (threads, cores) = (log.threads.unwrap_or(1).max(1), kind.cores.0);
        let ranks = log.ranks.or(self.args.ranks).or(self.args.nodes.map(|nodes| nodes * cores));
        let ranks = ranks.ok_or_else(|| {
            Error::in_file(
                path,
                "it does not give its ranks; give --nodes, and --ranks if they were not full",
            )
        })?;
        let cpus = ranks.saturating_mul(threads);
        let is_clear = cpus <= cores || cpus.is_multiple_of(cores) && kind.vcpus.0 == cores;
        let nodes = self
            .args
            .nodes
            .or(is_clear.then(|| cpus.div_ceil(cores)))
            .filter(|nodes| *nodes <= ranks && *nodes > 0);
        let nodes = nodes.ok_or_else(|| Error::in_file(path, format!("its {ranks} ranks do not show how many nodes of {} it had; give that with --nodes", kind.name)))?;
        let threads = threads.to_string();
        let factors = self.job.as_ref().map(|(job, _)| job.factors.clone()).unwrap_or_default();
        let factors =
            factors.levels_of(|name| (name == crate::configuration::THREADS).then_some(&*threads));
        let seconds = log.seconds.filter(|seconds| *seconds > 0.0).map(Seconds);
        if seconds.is_none() && (log.app.is_none() || log.status == runs::Status::Ok) {
            return Err(Error::in_file(
                path,
                "it gives no time above zero; check the pattern, or time a longer run",
            ));
        }
        let configuration =
            Configuration { factors, ..Configuration::new(&kind.name, nodes, ranks) };
        let name = log.app.clone().unwrap_or_else(|| "log".to_owned());
        let source = path.display().to_string();
        let run = Run {
            app: log.app,
            provider: kind.provider.clone(),
            source,
            line: 1,
            ..Run::new(configuration, log.status, seconds)
        };
        self.assign(vec![run], path, &name)
    }

    pub fn open<'p>(&self, path: &'p Path) -> Result<Source<'p>> {
        // A pipe can be read only once, and only a sheet is small enough to come through one.
        let head = if path.is_file() {
            text_file::head(path, HEAD_BYTES)?
        } else {
            return self.sheet(path).map(Source::Read);
        };
        let as_sheet = match Accounting::recognise(&head) {
            Some(format) => return Ok(Source::Records(path, format)),
            None => self.sheet(path).map(Source::Read),
        };
        let Err(error) = as_sheet else { return as_sheet };
        let own =
            self.job.as_ref().map(|(job, _)| job.execution.timing.clone()).unwrap_or_default();
        let pattern = self
            .args
            .pattern
            .clone()
            .or(own.pattern.clone())
            .filter(|_| self.kind.is_some() || self.args.pattern.is_some());
        let timing = Timing {
            pattern,
            step_pattern: None,
            loop_number: self.args.loop_number.or(own.loop_number),
            ..own
        };
        let log = Log::read(&text_file::read(path, MOST_LOG_MIB)?, &timing).ok_or(error)?;
        self.log(log.map_err(|cause| Error::in_file(path, cause))?, path).map(Source::Read)
    }

    /// A scheduler's records are of many jobs, so each keeps its name unless one is asked for.
    pub fn stream(
        &self,
        path: &Path,
        format: Accounting,
        take: &mut dyn FnMut(Run) -> Result<()>,
    ) -> Result<()> {
        let (wanted, mut is_found) = (self.args.workload.as_ref(), false);
        let passed_over = format.read(path, self.catalog, self.kind, &mut |mut run| {
            if wanted.is_some() && run.workload.as_ref() != wanted {
                return Ok(());
            }
            if wanted.is_some()
                || self
                    .job
                    .as_ref()
                    .is_some_and(|(job, _)| run.workload.as_ref() == Some(&job.name))
            {
                self.adopt(&mut run);
            }
            is_found = true;
            take(run)
        })?;
        tell_passed_over(path, passed_over);
        match wanted {
            Some(name) if !is_found => Err(Error::in_file(
                path,
                format!("no job in it is called `{name}`; --dry-run lists them"),
            )),
            _ => Ok(()),
        }
    }
}

fn tell_passed_over(path: &Path, runs: usize) {
    if runs > 0 {
        let runs = count(runs, "run");
        output::warn(&format!(
            "{}: passed over {runs}: cancelled, never started, lost with a node or not ended",
            path.display()
        ));
    }
}
