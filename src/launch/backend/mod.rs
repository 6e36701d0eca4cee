//! Where runs execute. A backend finds a run by its folder and token, so nothing has to be
//! remembered between starting it and collecting it.

mod detached;
mod local;
mod merge;
mod pbs;
mod scheduled;
mod slurm;
mod ssh;

pub use ssh::{COPIED, Ssh, ssh_to};

use super::shell;
use super::site::Site;
use super::task::Task;
use crate::error::Result;
use crate::profile::IN_A_RUN;
use crate::worded::worded;
use std::path::PathBuf;
use std::time::Duration;

worded! {
    State as "state" {
        /// The backend knows nothing of it.
        Absent = "absent",
        Queued = "queued",
        Running = "running",
        /// It may be running, where this machine cannot look.
        Unreachable = "unreachable",
        Ended = "ended",
    }
}

pub trait Backend {
    /// Starts the run's script, and returns at once. Starting it again does no harm.
    fn start(&self, task: &Task) -> Result<()>;

    fn state(&self, task: &Task) -> Result<State>;

    fn cancel(&self, task: &Task) -> Result<()>;

    /// Brings the run's files into its folder here.
    fn fetch(&self, _task: &Task) -> Result<()> {
        Ok(())
    }

    /// A folder here with what the ranks of a profiled run have recorded so far.
    fn records_so_far(&self, task: &Task) -> PathBuf {
        task.folder.join(IN_A_RUN)
    }

    /// Frees what the run still holds, once its outcome is stored.
    fn release(&self, _task: &Task) {}

    /// What shell text prints where the launcher will start.
    fn ask(&self, script: &str) -> Result<String> {
        shell::output(
            std::process::Command::new("bash").args(["-c", script]),
            "run the job's setup",
        )
    }

    /// The least time between two looks at a run.
    fn patience(&self) -> Duration {
        Duration::from_secs(1)
    }
}

pub fn of(site: &Site) -> Box<dyn Backend + '_> {
    match site {
        Site::Local => Box::new(local::Local),
        Site::Ssh { .. } | Site::Cloud { .. } => Box::new(Ssh::of(site)),
        Site::Slurm => Box::new(slurm::Slurm),
        Site::Pbs(dialect) => Box::new(pbs::Pbs(*dialect)),
    }
}

/// For a run whose folder is shared with this machine. `listed` asks the scheduler, which a run
/// that has left its result need not be.
fn state_in_folder(task: &Task, listed: impl FnOnce() -> Result<Option<State>>) -> Result<State> {
    if task.own_file("result").exists() {
        return Ok(State::Ended);
    }
    let unlisted = || if task.own_file("claimed").exists() { State::Ended } else { State::Absent };
    Ok(listed()?.unwrap_or_else(unlisted))
}
