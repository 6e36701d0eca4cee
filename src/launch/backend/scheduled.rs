//! A run under a scheduler, whose files reach this machine over a file system that may lag.

use super::{State, state_in_folder};
use crate::error::Result;
use crate::launch::interrupt;
use crate::launch::task::{OWN_FOLDER, SCHEDULERS_LOG, Task};
use crate::text_file;
use std::time::{Duration, Instant};

/// NFS remembers that a file is missing for up to this long, by default.
const LONGEST_LAG: Duration = Duration::from_secs(60);
/// How Slurm and PBS say that they ended a job, which then leaves no result.
const KILLED: [&str; 4] = ["cancelled", "job killed", "oom-kill", "oom_kill"];

fn is_accounted_for(task: &Task) -> bool {
    // Opening a folder makes NFS ask its server again.
    drop(task.folder.join(OWN_FOLDER).read_dir());
    let said = || text_file::tail(&task.own_file(SCHEDULERS_LOG), 4096).unwrap_or_default();
    task.own_file("result").exists()
        || KILLED.iter().any(|sign| said().to_lowercase().contains(sign))
}

/// A run that has left the queue is settled for good, so its result is waited for.
pub fn state(task: &Task, listed: impl FnOnce() -> Result<Option<State>>) -> Result<State> {
    let state = state_in_folder(task, listed)?;
    if state == State::Ended && !is_accounted_for(task) {
        log::info!("The job has left the queue with no result; looking for one for up to a minute");
        let began = Instant::now();
        while began.elapsed() < LONGEST_LAG && !is_accounted_for(task) {
            interrupt::sleep(Duration::from_secs(1))?;
        }
    }
    Ok(state)
}
