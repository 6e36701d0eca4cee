//! A job: one program on one input, with what it needs and what the user wants of it.

mod applications;
mod cloud;
mod counts;
mod execution;
mod factors;
mod file;
mod fingerprint;
mod memory;
mod rank_rule;
mod starter;

pub use cloud::{AddressRange, Cloud, CloudName, Restart, Spot};
pub use counts::Counts;
pub use execution::{
    BackendName, Execution, Flavour, Mpi, PbsDialect, Queue, Scheduler, Ssh, Steps, Timing,
};
pub use factors::Factors;
pub use fingerprint::Fingerprint;
pub use memory::{MeasuredMemory, MemoryCurve};
pub use rank_rule::{RankRule, Shape, WrfGrid};
pub use starter::starter_file;

use crate::catalog::{Arch, Instructions, Market};
use crate::units::{Cores, Dollars, DollarsPerHour, Gib, Seconds};
use crate::worded::worded;
use std::path::{Path, PathBuf};

const LEAST_SETUP_LIMIT: Seconds = Seconds(600.0);

worded! {
    Objective as "objective" {
        Time = "time" | "fastest",
        Cost = "cost" | "cheapest",
        /// Performance per dollar: the least time x cost.
        Balance = "balance",
    }
}

/// `Job::default()` is the job of a user who has timings but no job file.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub name: String,
    /// What follows `mpirun -np N`.
    pub command: String,
    /// The declared application, or else the program's name.
    pub app: Option<String>,
    pub inputs: Option<Vec<String>>,
    /// The size of the case in any unit that the work grows in line with, such as cells or atoms.
    pub work_size: Option<f64>,
    pub goal: Goal,
    pub search: Search,
    pub needs: Needs,
    pub ranks: RankRule,
    pub licence: Licence,
    pub probing: Probing,
    pub factors: Factors,
    pub execution: Execution,
}

/// The first word of a command, as a shell reads it.
fn program(command: &str) -> Option<String> {
    shlex::Shlex::new(command).next()
}

fn program_name(command: &str) -> Option<String> {
    program(command)?.rsplit('/').next().map(str::to_owned)
}

impl Job {
    /// Digests what decides the job's work: its command, preparation, steps and inputs.
    pub fn fingerprint(&self, folder: &Path) -> crate::error::Result<Fingerprint> {
        let steps = self.execution.steps.map_or(String::new(), |steps| steps.full.to_string());
        Fingerprint::take(
            &[&self.command, &self.execution.prepare, &steps],
            self.inputs.as_deref(),
            folder,
        )
    }

    /// A file or folder above `folder` that the job names, and that a copy of the folder would lack.
    pub fn input_above(&self, folder: &Path) -> Option<String> {
        let named = |text: &str, is_there: fn(&Path) -> bool| {
            let mut words = fingerprint::possible_inputs(text).into_iter();
            words.find(|word| {
                word.trim_start_matches("./").starts_with("../")
                    && Path::new(word).file_name().is_some()
                    && is_there(&folder.join(word))
            })
        };
        // Shell lines may well come back from a folder of their own with `cd ../`.
        let in_lines = |text: &String| named(text, Path::is_file);
        let Execution { prepare, setup, .. } = &self.execution;
        named(&self.command, Path::exists)
            .or_else(|| [prepare, setup].into_iter().find_map(in_lines))
    }

    /// The names of files that the job may read.
    pub fn possible_inputs(&self) -> Vec<String> {
        let texts = [&self.command, &self.execution.prepare, &self.execution.setup];
        let named = texts.into_iter().flat_map(|text| fingerprint::possible_inputs(text));
        named.chain(self.inputs.iter().flatten().cloned()).collect()
    }

    /// The same job on a case of another size, which needs memory in proportion.
    pub fn resize(&mut self, work_size: f64) {
        self.needs.memory_total =
            self.needs.memory_total * self.work_size.map_or(1.0, |own| work_size / own);
        self.work_size = Some(work_size);
    }

    /// The application, by the name that its logs give it where the program is a known one.
    pub(crate) fn known_app(&self) -> Option<String> {
        applications::app_of(&self.command).or_else(|| self.app.clone())
    }

    /// When `setup` is cut off.
    pub fn setup_limit(&self) -> Seconds {
        Seconds(self.probing.timeout.unwrap_or_default().0.max(LEAST_SETUP_LIMIT.0))
    }

    /// The longest that nodes can be billed around one run and its preparation.
    pub fn standby(&self) -> Seconds {
        let Execution { backend, cloud, setup, .. } = &self.execution;
        match backend {
            Some(BackendName::Cloud) => cloud.ready_within + cloud.idle,
            _ if setup.is_empty() => Seconds(0.0),
            _ => self.setup_limit(),
        }
    }

    pub fn app_name(&self) -> Option<&str> {
        self.app.as_deref()
    }

    pub fn program(&self) -> Option<String> {
        program(&self.command)
    }

    /// The one that goes on from a checkpoint.
    pub fn restart_program(&self) -> Option<String> {
        program(&self.execution.spot.restart.as_ref()?.command)
    }

    /// Where the program is, if the command gives a path to it from `folder`.
    pub fn program_file(&self, folder: &Path) -> Option<PathBuf> {
        let word = self.program().filter(|word| word.contains('/'))?;
        std::path::absolute(folder.join(word)).ok().filter(|path| path.is_file())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub objective: Objective,
    pub deadline: Option<Seconds>,
    /// For one run.
    pub budget: Option<Dollars>,
    /// Queueing, staging and copying out, which count against the deadline.
    pub wait: Seconds,
    /// How often the job will run on the pick, which is what probing has to pay for itself from.
    pub planned_runs: u32,
}

impl Default for Goal {
    fn default() -> Self {
        let (objective, wait) = (Objective::Balance, Seconds(0.0));
        Self { objective, deadline: None, budget: None, wait, planned_runs: 100 }
    }
}

/// Where to look. An empty list does not narrow the search.
#[derive(Clone, Debug)]
pub struct Search {
    pub providers: Vec<String>,
    pub regions: Vec<String>,
    /// Where none is asked for, spot is open only to a job that can restart.
    pub market: Option<Market>,
    pub types: Vec<String>,
    pub exclude: Vec<String>,
    /// The names of the types that the job's backend has.
    pub offered: Vec<String>,
    /// The job's backend has the types of every cloud that mpick can create nodes in.
    pub is_for_cloud: bool,
    pub nodes: Option<Counts>,
    /// The shares of a node's cores to try.
    pub fill: Option<Vec<f64>>,
    pub burstable: bool,
    pub hardware_threads: bool,
    pub catalogs: Vec<PathBuf>,
    /// What is paid for each dollar of list price, after discounts and tax.
    pub price_factor: f64,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            providers: Vec::new(),
            regions: Vec::new(),
            market: None,
            types: Vec::new(),
            exclude: Vec::new(),
            offered: Vec::new(),
            is_for_cloud: false,
            nodes: None,
            fill: None,
            burstable: false,
            hardware_threads: false,
            catalogs: Vec::new(),
            price_factor: 1.0,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub arch: Option<Arch>,
    pub instructions: Vec<Instructions>,
    /// What each rank holds however many there are.
    pub memory_per_rank: Gib,
    /// What the ranks divide among themselves.
    pub memory_total: Gib,
    /// The providers and families whose processors lack an instruction that the program used.
    pub crashes_on: Vec<(String, String)>,
    /// What profiles have shown, which holds beside what is declared.
    pub measured: Option<MeasuredMemory>,
}

#[derive(Clone, Debug, Default)]
pub struct Licence {
    pub per_core: DollarsPerHour,
    /// The fee of each pack, and the cores that it unlocks.
    pub packs: Vec<(Cores, DollarsPerHour)>,
    pub most_cores: Option<Cores>,
}

impl Licence {
    pub fn core_cap(&self) -> Option<Cores> {
        self.packs.iter().map(|(cores, _)| *cores).max().into_iter().chain(self.most_cores).min()
    }

    pub fn fee(&self, cores: Cores) -> DollarsPerHour {
        let enough = self.packs.iter().filter(|(unlocked, _)| *unlocked >= cores);
        let pack = enough.map(|(_, fee)| fee.0).reduce(f64::min).unwrap_or(0.0);
        self.per_core * f64::from(cores.0) + DollarsPerHour(pack)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Probing {
    /// How many probes the user will pay for; half of them may go to the first round.
    pub budget: Option<u32>,
    pub foldover: bool,
    /// When a probe is cut off, if the user has said.
    pub timeout: Option<Seconds>,
    /// A probe's time as a share of a full run's.
    pub share: f64,
    /// How many runs each finalist gets.
    pub repeats: u32,
}

impl Default for Probing {
    fn default() -> Self {
        Self { budget: None, foldover: false, timeout: None, share: 1.0, repeats: 2 }
    }
}
