use crate::budget::starter_plan;
use crate::cli::common::workspace::{JOB_FILE, JobArg, PLAN_FILE, StoreArg};
use crate::cli::common::{output, prices};
use crate::error::{Error, Result};
use crate::job::{Job, starter_file};
use crate::runs::Store;
use crate::units::Dollars;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const PLACEHOLDER: &str = "./my_program";
const COMMON_NAMES: [&str; 9] =
    ["run", "runs", "case", "job", "test", "work", "sim", "build", "input"];

/// Write a commented job file, or a budget plan
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mpick init --name melt -- lmp -in in.melt\n  mpick init --budget"
)]
pub struct Args {
    /// The name that its runs are stored under [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The steps of a full run, for a command that has {steps} in it; probes then run fewer
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    steps: Option<u32>,
    /// Write a plan for `mpick budget` instead [default: budget.toml]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = PLAN_FILE)]
    #[arg(conflicts_with_all = ["name", "steps", "command"])]
    budget: Option<PathBuf>,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    store: StoreArg,
    /// What follows `mpirun -np N`
    command: Vec<String>,
}

/// The job file's name, or else its folder's, made to differ from the jobs in the store. Jobs are
/// told apart by name, so a folder such as `run` takes its parent's name too.
fn free_name(job_file: Option<&Path>, taken: &[String]) -> String {
    let folder = std::env::current_dir().unwrap_or_default();
    let mut folders =
        folder.iter().rev().map(|part| part.to_string_lossy()).filter(|part| part != "/");
    let stem = job_file
        .and_then(Path::file_stem)
        .map(|stem| stem.to_string_lossy())
        .filter(|stem| stem != "mpick");
    let mut name = stem.or_else(|| folders.next()).map_or("job".to_owned(), String::from);
    if let Some(parent) = folders.next().filter(|_| COMMON_NAMES.contains(&name.as_str())) {
        name = format!("{parent}-{name}");
    }
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    std::iter::once(name.clone())
        .chain(numbered)
        .find(|name| !taken.contains(name))
        .unwrap_or(name.clone())
}

/// `flag` names another file.
fn write_new(path: &Path, text: &str, flag: &str) -> Result<()> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::in_file(path, format!("it exists already; edit it, or name another with {flag}"))
        }
        _ => Error::in_file(path, format!("cannot write it: {cause}")),
    })
}

impl Args {
    /// Its campaign is of the job at hand if that is among the `timed`, and else an example.
    fn write_plan(&self, path: &Path, timed: &[String]) -> Result<()> {
        if path.to_str().is_some_and(|name| name.parse::<Dollars>().is_ok()) {
            return Err(Error::bad_input(
                "here --budget names a plan's file; a limit on one run is `budget` in \
                 the job file, or `mpick recommend --budget DOLLARS`",
            ));
        }
        let is_timed = self.job.load()?.is_some_and(|file| timed.contains(&file.job.name));
        let mut job = self.job.job.clone().unwrap_or_else(|| JOB_FILE.into());
        if path.parent() != Some(Path::new("")) {
            job = std::path::absolute(&job).map_err(|cause| Error::in_file(&job, cause))?;
        }
        let text = starter_plan(prices::today(), job.to_str().filter(|_| is_timed));
        write_new(path, &text, "--budget")?;
        let path = crate::launch::quote(&path.to_string_lossy()).to_string();
        output::tell(&format!(
            "Wrote {path}. Next: put in your own figures, then run `mpick budget {path}`."
        ));
        Ok(())
    }

    pub fn run(self) -> Result<()> {
        let taken = Store::open_existing(&self.store.path()?)?
            .map_or(Ok(Vec::new()), |store| store.jobs())?;
        if let Some(path) = &self.budget {
            return self.write_plan(path, &taken);
        }
        let name = self.name.unwrap_or_else(|| free_name(self.job.job.as_deref(), &taken));
        if taken.contains(&name) {
            output::warn(&format!(
                "the store has runs of a job called {name}, which will count as this one's"
            ));
        }
        let command = match self.command.as_slice() {
            [] => PLACEHOLDER.to_owned(),
            [whole] => whole.clone(),
            words => {
                words.iter().map(|word| crate::launch::quote(word)).collect::<Vec<_>>().join(" ")
            }
        };
        let path = self.job.job.unwrap_or_else(|| JOB_FILE.into());
        let namelist =
            crate::text_file::read(&path.with_file_name("namelist.input"), 1).unwrap_or_default();
        let text = starter_file(&name, &command, &namelist, self.steps);
        Job::parse(&text, &path)?;
        write_new(&path, &text, "--job")?;
        let edit = if command == PLACEHOLDER {
            "set its command and needs"
        } else {
            "add the job's needs"
        };
        output::tell(&format!(
            "Wrote {}.\nNext: {edit}, then run `mpick probe`, or `mpick plan` to time it yourself.",
            path.display()
        ));
        Ok(())
    }
}
