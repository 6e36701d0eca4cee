//! What `plan` and `recommend` are asked: the job under its flags, its runs and its candidates.

use super::example::Example;
use super::history::{other_jobs, stored_runs};
use super::output::FormatArg;
use super::overrides::{GoalArgs, SearchArgs};
use super::stored_jobs;
use super::workspace::{CatalogArg, JobArg, JobFile, StoreArg, read_model};
use crate::advice::{Advisor, Evidence, Knowledge};
use crate::catalog::Catalog;
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::job::{BackendName, Fingerprint, Job};
use crate::launch::full_run::History;
use crate::model::{Experience, Model, Past};
use crate::runs::{self, CsvOptions, Run, Store};
use crate::space::{Space, keep_to_backend};
use std::path::{Path, PathBuf};

#[derive(Default, clap::Args)]
pub struct QuestionArgs {
    #[command(flatten)]
    pub job: JobArg,
    /// Use a built-in job and its published timings: cmaq
    #[arg(value_name = "NAME", hide_possible_values = true)]
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["job", "runs", "workload"])]
    example: Option<Example>,
    /// Use this CSV file as the job's runs, in place of the store
    #[arg(long, value_name = "FILE")]
    runs: Option<PathBuf>,
    /// Whose runs to use, of the store or the CSV file [default: the job's name]
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,
    #[command(flatten)]
    pub store: StoreArg,
    /// local, ssh, slurm, pbs or cloud; the search keeps to the types that it has
    #[arg(long, value_name = "NAME")]
    backend: Option<BackendName>,
    #[command(flatten)]
    catalog: CatalogArg,
    /// A model to use in place of the built-in one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The same seed gives the same answer
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Say whether this instance type is considered, and if not, why
    #[arg(long, value_name = "TYPE")]
    pub why: Option<String>,
    #[command(flatten)]
    pub output: FormatArg,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    search: SearchArgs,
    /// Whether `--workload` may name a job that has yet to run.
    #[arg(skip)]
    pub may_be_new: bool,
}

pub struct Question {
    pub job: Job,
    pub catalog: Catalog,
    pub runs: Vec<Run>,
    file: Option<JobFile>,
    /// The job's command and inputs, as they were when it was loaded.
    today: Option<Fingerprint>,
    pub evidence: Evidence,
    model: Model,
    other_jobs: Option<Experience>,
    /// Whose the timings are, when they are an example's.
    pub credit: Option<&'static str>,
    /// Whether the runs come from a file, so that new ones go there and not into the store.
    pub runs_file: Option<PathBuf>,
    /// Why no stored run is used, where the user may have meant some to be.
    pub unused_store: Option<String>,
    among: Option<Vec<Configuration>>,
    seed: u64,
}

/// For the help of commands that run the job, which `load_to_run` explains these flags to.
pub fn hide_if_offline(flag: clap::Arg) -> clap::Arg {
    let is_offline = ["runs", "example", "workload", "work_size"].contains(&flag.get_id().as_str());
    if is_offline { flag.hide(true) } else { flag }
}

impl QuestionArgs {
    /// The files that the question was read from, and those that its job reads.
    pub fn inputs(&self, question: &Question) -> Vec<PathBuf> {
        let job = question.file.as_ref().map(|file| file.path.clone());
        let of_job =
            question.job.possible_inputs().into_iter().map(|name| question.folder().join(name));
        let files = [
            job,
            self.runs.clone(),
            self.store.path().ok(),
            self.model.clone(),
            self.search.among.clone(),
        ];
        files
            .into_iter()
            .flatten()
            .chain(self.catalog.over(&question.job.search.catalogs).catalog)
            .chain(of_job.filter(|path| path.exists()))
            .collect()
    }

    /// For a job that a file names, not the command line.
    pub fn about(job: &Path, runs: Option<PathBuf>, workload: Option<String>) -> Self {
        Self { job: JobArg { job: Some(job.to_owned()) }, runs, workload, ..Self::default() }
    }

    pub fn using(
        self,
        store: StoreArg,
        catalog: CatalogArg,
        model: Option<PathBuf>,
        seed: u64,
    ) -> Self {
        Self { store, catalog, model, seed, ..self }
    }

    /// For a command that runs the job: from its file, with its runs in the store, and by default here.
    pub fn load_to_run(&self, adjust: impl FnOnce(&mut Job)) -> Result<(Question, BackendName)> {
        if self.runs.is_some()
            || self.example.is_some()
            || self.workload.is_some()
            || self.goal.work_size.is_some()
        {
            let flags = "--runs, --example, --workload and --work-size";
            return Err(Error::bad_input(format!(
                "{flags} do not go with running a job; use its job file and `mpick import`"
            )));
        }
        let question = self.load(|job| {
            job.execution.backend.get_or_insert(BackendName::Local);
            adjust(job);
        })?;
        let backend = question.job.execution.backend.filter(|_| question.file.is_some());
        Ok((
            question,
            backend.ok_or_else(|| {
                Error::bad_input("there is no job file; `mpick init -- COMMAND` writes one")
            })?,
        ))
    }

    /// `adjust` applies the command's own flags to the job.
    pub fn load(&self, adjust: impl FnOnce(&mut Job)) -> Result<Question> {
        let file = if self.example.is_none() { self.job.load()? } else { None };
        let file = file
            .filter(|file| self.runs.is_some() || self.job.covers(file, self.workload.as_deref()));
        let mut job = match (self.example, &file) {
            (Some(example), _) => Job::parse(example.job(), Path::new("example"))?,
            (None, file) => file.as_ref().map(|file| file.job.clone()).unwrap_or_default(),
        };
        let mut catalog = self.catalog.load(Some(&job))?;
        self.goal.apply(&mut job);
        self.search.apply(&mut job, &catalog);
        job.execution.backend = self.backend.or(job.execution.backend);
        adjust(&mut job);
        keep_to_backend(&mut job, &mut catalog)?;
        let options = CsvOptions::of(&job);
        let (mut runs, mut today, mut others) = (Vec::new(), None, None);
        let mut stored = Vec::new();
        job.name = self.workload.clone().unwrap_or(job.name);
        if let Some(example) = self.example {
            runs = runs::parse_csv(example.runs(), &catalog, &options)?;
        } else if let Some(path) = &self.runs {
            runs = runs::read_csv(path, &catalog, &options)?.runs;
            runs = runs::import::runs_of_one(runs, self.workload.as_deref(), &job.name, path)?;
            runs::lengthen(&mut runs, |_| job.execution.steps)?;
            let is_export = runs.iter().any(|run| run.fingerprint.is_some());
            today = file.as_ref().filter(|_| is_export).map(JobFile::fingerprint).transpose()?;
        } else if let Some(mut store) = Store::open_existing(&self.store.path()?)? {
            today = file.as_ref().map(JobFile::fingerprint).transpose()?;
            runs = stored_runs(&mut store, &job, today.as_ref())?;
            others = other_jobs(&store, &job, &catalog, self.seed)?;
            stored = store.jobs()?;
        }
        let is_unknown = runs.is_empty() && file.is_none() && self.runs.is_none();
        let unused_store = match &self.workload {
            _ if !is_unknown => None,
            Some(name) if self.may_be_new => Some(stored_jobs::none_called(name, &stored)),
            Some(name) => return Err(Error::bad_input(stored_jobs::none_called(name, &stored))),
            None => stored_jobs::none_named(&stored),
        };
        // Where no job file says otherwise, the job is as it last ran.
        if let Some(last) = runs.last() {
            today = today.or_else(|| last.fingerprint.clone());
            job.work_size = job.work_size.or(last.work_size);
        }
        if let Some(size) = self.goal.work_size {
            if job.work_size.is_none() && runs.iter().any(|run| run.work_size.is_none()) {
                let cause = "--work-size needs the size that was timed; set work_size in the job or the runs file";
                return Err(Error::bad_input(cause));
            }
            runs.iter_mut().for_each(|run| run.work_size = run.work_size.or(job.work_size));
            job.resize(size);
        }
        let evidence = Evidence::new(&job, today.as_ref(), &runs, &catalog);
        evidence.rule_out(&mut job, &catalog);
        let among = self.search.among.as_ref();
        let among = among.map(|path| runs::read_configurations(path, &catalog, &job.factors));
        Ok(Question {
            evidence,
            file,
            today,
            model: self.model.as_deref().map_or_else(|| Ok(Model::built_in()), read_model)?,
            job,
            catalog,
            runs,
            other_jobs: others,
            credit: self.example.map(Example::credit),
            runs_file: self.runs.clone(),
            unused_store,
            among: among.transpose()?,
            seed: self.seed,
        })
    }
}

impl Question {
    pub fn has_job_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn folder(&self) -> &Path {
        self.file.as_ref().map_or(Path::new("."), JobFile::folder)
    }

    pub fn history(&self) -> History<'_> {
        History {
            job: &self.job,
            catalog: &self.catalog,
            runs: &self.runs,
            evidence: &self.evidence,
        }
    }

    /// Whether the job was another when it had this digest.
    pub fn has_changed_since(&self, then: &Fingerprint) -> bool {
        self.today.as_ref().is_some_and(|today| today.change_since(then).is_some())
    }

    /// Takes in the runs that have been stored since.
    pub fn refresh(&mut self, store: &mut Store) -> Result<()> {
        let today = self.file.as_ref().map(JobFile::fingerprint).transpose()?;
        self.runs = stored_runs(store, &self.job, today.as_ref())?;
        self.evidence = Evidence::new(&self.job, today.as_ref(), &self.runs, &self.catalog);
        self.evidence.rule_out(&mut self.job, &self.catalog);
        Ok(())
    }

    /// Takes the runs to have gone otherwise. Nothing is stored.
    pub fn suppose(&mut self, change: impl Fn(&Run) -> Run) {
        self.runs = self.runs.iter().map(change).collect();
        self.evidence = Evidence::new(&self.job, self.today.as_ref(), &self.runs, &self.catalog);
    }

    pub fn space(&self) -> Result<Space<'_>> {
        self.space_of(&self.job)
    }

    fn space_of(&self, job: &Job) -> Result<Space<'_>> {
        match &self.among {
            Some(listed) => Space::among(job, &self.catalog, listed.clone()),
            None => Space::search(job, &self.catalog, &self.runs),
        }
    }

    /// `None` when the space is empty.
    pub fn advisor<'a>(&'a self, space: &'a Space) -> Option<Advisor<'a>> {
        let knowledge = Knowledge::of(&self.model, self.seed);
        let past =
            Past { own: self.other_jobs.as_ref(), app: self.job.app_name(), ..knowledge.past };
        let unmeasured = || {
            let mut job = self.job.clone();
            job.needs.measured = None;
            self.space_of(&job).map_or(Vec::new(), |space| space.candidates)
        };
        let advisor = || {
            let knowledge = Knowledge { past, ..knowledge };
            let mut advisor = Advisor::new(&self.job, &space.candidates, &self.evidence, knowledge);
            if self.job.needs.measured.is_some() {
                advisor.first_candidates = Some(Box::new(unmeasured));
            }
            advisor
        };
        (!space.candidates.is_empty()).then(advisor)
    }
}
