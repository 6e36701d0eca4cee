//! The files that commands share: the job file, the catalog, the store and the model.

use crate::advice::FEATURES;
use crate::catalog::{Catalog, Networks, Refreshed};
use crate::error::{Error, Result};
use crate::job::{Factors, Fingerprint, Job};
use crate::model::Model;
use crate::runs::{self, CsvOptions, Run};
use crate::text_file;
use etcetera::BaseStrategy;
use std::path::{Path, PathBuf};

pub const JOB_FILE: &str = "mpick.toml";
pub const PLAN_FILE: &str = "budget.toml";
const MOST_MODEL_MIB: u64 = 256;

#[derive(Clone, Default, clap::Args)]
pub struct CatalogArg {
    /// A CSV file that adds instance types or overrides their figures; may be repeated
    #[arg(long, value_name = "FILE")]
    pub catalog: Vec<PathBuf>,
}

#[derive(Clone, Default, clap::Args)]
pub struct JobArg {
    /// The job file [default: mpick.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub job: Option<PathBuf>,
}

#[derive(Clone, Default, clap::Args)]
pub struct StoreArg {
    /// The store of runs [default: mpick/store.sqlite in your data folder]
    #[arg(long, value_name = "FILE", env = "MPICK_STORE", hide_env_values = true)]
    store: Option<PathBuf>,
}

pub struct JobFile {
    pub job: Job,
    pub path: PathBuf,
}

fn in_data_folder(name: &str) -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.data_dir().join("mpick").join(name))
}

/// Where `catalog update` keeps what it has read.
pub fn refreshed_catalog() -> Option<PathBuf> {
    in_data_folder("catalog.json")
}

fn measured_networks() -> Option<PathBuf> {
    in_data_folder("networks.json")
}

/// Where `network` keeps what it has measured.
pub fn require_measured_networks() -> Result<PathBuf> {
    measured_networks().ok_or_else(|| {
        Error::bad_input(
            "there is no home folder for measured networks; set HOME, or pass --no-save",
        )
    })
}

impl CatalogArg {
    /// With these files under its own.
    pub fn over(&self, files: &[PathBuf]) -> Self {
        Self { catalog: [files, &self.catalog].concat() }
    }

    /// The catalog as last refreshed and measured, and this machine, under the job's files and then these.
    pub fn load(&self, job: Option<&Job>) -> Result<Catalog> {
        let of_job = job.iter().flat_map(|job| &job.search.catalogs);
        let refreshed = refreshed_catalog().map(|path| Refreshed::read(&path)).transpose()?;
        let files: Vec<_> = of_job.chain(&self.catalog).collect();
        let mut catalog = Catalog::with_files(&refreshed.unwrap_or_default(), &files)?;
        catalog.add_this_machine();
        if let Some(path) = measured_networks() {
            Networks::read(&path)?.lay_over(&mut catalog);
        }
        Ok(catalog)
    }
}

impl JobArg {
    /// A job file that merely lies in the folder does not apply to another workload.
    pub fn covers(&self, file: &JobFile, workload: Option<&str>) -> bool {
        self.job.is_some() || workload.is_none_or(|name| name == file.job.name)
    }

    pub fn load_or_default(&self) -> Result<Job> {
        Ok(self.load()?.map(|file| file.job).unwrap_or_default())
    }

    pub fn load(&self) -> Result<Option<JobFile>> {
        let is_name = |path: &&Path| !path.exists() && !path.to_string_lossy().contains(['.', '/']);
        if let Some(name) = self.job.as_deref().filter(is_name) {
            let cause =
                "cannot read it: --job takes a job file, and --workload the name of a stored job";
            return Err(Error::in_file(name, cause));
        }
        let here = || Some(PathBuf::from(JOB_FILE)).filter(|path| path.exists());
        let path = self.job.clone().or_else(here);
        path.map(|path| Ok(JobFile { job: Job::read(&path)?, path })).transpose()
    }
}

impl JobFile {
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        self.job.fingerprint(self.folder())
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }
}

impl StoreArg {
    pub fn path(&self) -> Result<PathBuf> {
        self.store.clone().or_else(|| in_data_folder("store.sqlite")).ok_or_else(|| {
            Error::bad_input("there is no home folder for the store; name one with --store FILE")
        })
    }
}

pub fn read_model(path: &Path) -> Result<Model> {
    let text = text_file::read(path, MOST_MODEL_MIB)?;
    Model::from_json(&text, &FEATURES).map_err(|cause| Error::in_file(path, cause))
}

/// The runs of files that may hold many jobs. Those that name no other are `job`'s.
pub fn read_runs(
    files: &[PathBuf],
    catalog: &Catalog,
    job: &Job,
    factors: &Factors,
) -> Result<Vec<Run>> {
    let options = CsvOptions { factors: factors.clone(), ..CsvOptions::of(job) };
    let is_the_jobs = |run: &Run| run.workload.as_ref().is_none_or(|name| *name == job.name);
    let mut all = Vec::new();
    for path in files {
        let mut runs = runs::read_csv(path, catalog, &options)?.runs;
        runs::lengthen(&mut runs, |run| job.execution.steps.filter(|_| is_the_jobs(run)))?;
        all.append(&mut runs);
    }
    Ok(all)
}

pub fn named_model(path: &Path) -> Result<Model> {
    if path == Path::new("built-in") { Ok(Model::built_in()) } else { read_model(path) }
}
