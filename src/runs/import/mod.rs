//! Reading the files that `import` is given, whatever their format, into runs of the right job.

mod log_run;

use super::length::Lengths;
use super::runs_csv::{file_of, has_header, warn_of_interrupted};
use super::{Accounting, CsvOptions, Log, MOST_LOG_MIB, Run, RunsFile};
use crate::catalog::{Catalog, InstanceType};
use crate::error::{Error, Result, did_you_mean};
use crate::figures::count;
use crate::job::{Fingerprint, Job, Steps, Timing};
use crate::sheet;
use crate::text_file::{TextFile, is_standard_input};
use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::Path;

const HEAD_BYTES: u64 = 64 << 10;
const TYPE_HINT: &str = "say what it ran on with --type";
const PATTERN_HINT: &str = "say where its time is with --pattern REGEX";

pub enum Source<'a> {
    Sheet(RunsFile),
    /// With what was read, in words.
    Log(Box<Run>, String),
    /// There may be millions, so they are read as they are stored.
    Records(Records<'a>),
}

pub struct Records<'a> {
    path: &'a Path,
    format: Accounting,
    /// A file is opened again, as there may be more than can be open at once.
    pipe: Option<TextFile<'a>>,
}

/// What the user has said of the files.
pub struct Importer<'a> {
    pub catalog: &'a Catalog,
    pub job: Option<(&'a Job, Fingerprint)>,
    /// The only one to take.
    pub workload: Option<&'a str>,
    pub csv: CsvOptions,
    pub kind: Option<&'a InstanceType>,
    pub nodes: Option<u32>,
    pub ranks: Option<u32>,
    pub pattern: Option<String>,
    pub loop_number: Option<NonZeroU32>,
    /// How many of the job's steps the runs made.
    pub steps_made: Option<u32>,
}

/// The runs of one workload out of a file that may hold several.
pub fn runs_of_one(
    mut runs: Vec<Run>,
    wanted: Option<&str>,
    job: &str,
    path: &Path,
) -> Result<Vec<Run>> {
    let names: BTreeSet<&str> = runs.iter().filter_map(|run| run.workload.as_deref()).collect();
    if names.is_empty() || names.len() == 1 && wanted.is_none() {
        return Ok(runs);
    }
    let name = wanted.unwrap_or(job);
    if !names.contains(name) {
        let hint = did_you_mean(name, names.iter().copied());
        let some: Vec<&str> = names.iter().copied().take(8).collect();
        let cause = format!(
            "it holds runs of {}, such as {}; choose one with --workload{hint}",
            count(names.len(), "workload"),
            some.join(", ")
        );
        return Err(Error::in_file(path, cause));
    }
    runs.retain(|run| run.workload.as_deref() == Some(name));
    Ok(runs)
}

fn if_a_log(remedy: &str) -> impl Fn(Error) -> Error {
    move |error| error.followed_by(&format!("If it is a log, {remedy}."))
}

impl Importer<'_> {
    fn job(&self) -> Option<&Job> {
        self.job.as_ref().map(|(job, _)| *job)
    }

    fn steps(&self) -> Option<Steps> {
        self.job()?.execution.steps
    }

    fn lengths(&self) -> Lengths {
        Lengths::new(self.csv.rate_amount.is_some(), self.steps_made)
    }

    /// Makes a run the job file's, if there is one.
    fn adopt(&self, run: &mut Run, lengths: &mut Lengths) -> Result<()> {
        lengths.settle(run, self.steps())?;
        if let Some((job, today)) = &self.job {
            run.workload = Some(job.name.clone());
            run.app = run.app.take().or(job.app_name().map(str::to_owned));
            run.fingerprint.get_or_insert_with(|| today.clone());
        }
        Ok(())
    }

    /// Gives each run its job. A file of one workload is the job file's; in a file of several,
    /// each keeps its own name.
    fn assign(&self, runs: &mut [Run], usual_name: &str) -> Result<()> {
        let names: BTreeSet<String> = runs.iter().filter_map(|run| run.workload.clone()).collect();
        let only = names.first().filter(|_| names.len() == 1).map(String::as_str);
        let (of_job, mut lengths) = (self.job().map(|job| &job.name), self.lengths());
        for run in runs {
            if names.len() <= 1 || run.workload.is_none() || run.workload.as_ref() == of_job {
                self.adopt(run, &mut lengths)?;
            } else {
                lengths.settle(run, None)?;
            }
            run.workload
                .get_or_insert_with(|| self.workload.or(only).unwrap_or(usual_name).to_owned());
        }
        lengths.warn();
        Ok(())
    }

    fn sheet<'p>(&self, text: &str, path: &Path) -> Result<Source<'p>> {
        let mut file = file_of(text, path, self.catalog, &self.csv)?;
        if self.workload.is_some() {
            file.runs = runs_of_one(file.runs, self.workload, "", path)?;
        }
        let is_unnamed = is_standard_input(path) || path.starts_with("/dev/fd");
        let name = path.file_stem().filter(|_| !is_unnamed).unwrap_or("stdin".as_ref());
        self.assign(&mut file.runs, &name.to_string_lossy())?;
        Ok(Source::Sheet(file))
    }

    /// The job's patterns apply only where a type is given, as that shows that a log is meant.
    fn timing(&self) -> Timing {
        let own = self.job().map(|job| job.execution.timing.clone()).unwrap_or_default();
        let has_steps = self.kind.is_some() && self.steps().is_some_and(|steps| !steps.stop);
        Timing {
            pattern: self.pattern.clone().or(own.pattern.filter(|_| self.kind.is_some())),
            step_pattern: own.step_pattern.filter(|_| has_steps),
            loop_number: self.loop_number.or(own.loop_number),
            log: None,
        }
    }

    pub fn open<'p>(&self, path: &'p Path) -> Result<Source<'p>> {
        let mut file = TextFile::open(path)?;
        let head = file.head(HEAD_BYTES)?;
        if let Some(format) = Accounting::recognise(head) {
            let pipe = (is_standard_input(path) || !path.is_file()).then_some(file);
            return Ok(Source::Records(Records { path, format, pipe }));
        } else if has_header(head, &self.csv)? {
            return self.sheet(&file.whole(sheet::MOST_MIB)?, path);
        } else if let Some(advice) = Accounting::advice_on(head) {
            return Err(Error::in_file(path, advice));
        }
        let text = match self.kind {
            Some(_) => file.whole(MOST_LOG_MIB)?,
            // No log can be stored without its type, so there is no use in reading a large one.
            None => file.whole(sheet::MOST_MIB).map_err(if_a_log(TYPE_HINT))?,
        };
        let Some(log) = Log::read(&text, &self.timing()) else {
            let sheet = self.sheet(&text, path);
            return if self.kind.is_some() { sheet.map_err(if_a_log(PATTERN_HINT)) } else { sheet };
        };
        let run = log.and_then(|log| self.run_of(log, &text, path));
        let (mut run, reading) = run.map_err(|cause| Error::in_file(path, cause))?;
        let name = run.app.clone().unwrap_or_else(|| "log".to_owned());
        self.assign(std::slice::from_mut(&mut run), &name)?;
        Ok(Source::Log(Box::new(run), reading))
    }

    /// A scheduler's records are of many jobs, so each keeps its name unless one is asked for.
    pub fn stream(
        &self,
        Records { path, format, pipe }: Records,
        take: &mut dyn FnMut(Run) -> Result<()>,
    ) -> Result<()> {
        if self.csv.rate_amount.is_some() {
            return Err(Error::in_file(path, "records give no rate; leave out --rate-amount"));
        }
        let (wanted, mut is_found, mut lengths) = (self.workload, false, self.lengths());
        let file = pipe.map_or_else(|| TextFile::open(path), Ok)?;
        let passed_over = format.read(file, self.catalog, self.kind, &mut |mut run| {
            let name = run.workload.as_deref();
            if wanted.is_some() && name != wanted {
                return Ok(());
            }
            if wanted.is_some() || self.job().is_some_and(|job| name == Some(&job.name)) {
                self.adopt(&mut run, &mut lengths)?;
            }
            is_found = true;
            take(run)
        })?;
        warn_of_interrupted(path, passed_over);
        lengths.warn();
        match wanted {
            Some(name) if !is_found => Err(Error::in_file(
                path,
                format!("no job in it is called `{name}`; --dry-run lists them"),
            )),
            _ => Ok(()),
        }
    }
}
