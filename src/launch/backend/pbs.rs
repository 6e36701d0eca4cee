//! A Torque or PBS Pro cluster, from a login node that shares the job's folder with the compute nodes.

use super::{Backend, State, scheduled};
use crate::error::Result;
use crate::job::PbsDialect;
use crate::launch::shell::output;
use crate::launch::task::Task;
use std::process::Command;

pub struct Pbs(pub PbsDialect);

impl Pbs {
    /// The states of a job that waits. PBS Pro's S and U are suspended; Torque's qselect takes neither.
    fn waiting(&self) -> &'static str {
        if self.0 == PbsDialect::Pro { "QHWTSU" } else { "QHWT" }
    }
}

/// The ids of the task's jobs that are in one of these states.
fn select(task: &Task, states: &str) -> Result<Vec<String>> {
    let listed = output(
        Command::new("qselect").args(["-N", &task.token, "-s", states]),
        "list PBS's queue",
    )?;
    Ok(listed.split_whitespace().map(str::to_owned).collect())
}

impl Backend for Pbs {
    fn start(&self, task: &Task) -> Result<()> {
        let mut qsub = Command::new("qsub");
        qsub.args(["-V", "-r", "n", "-S", "/bin/bash", "-o", ".mpick/scheduler.log"]);
        // The run is found by its name, and a flag overrules the user's own options.
        qsub.args(["-N", &task.token, ".mpick/run.sh"]);
        // PBS takes the job's working folder from PWD where that is set.
        output(qsub.current_dir(&task.folder).env("PWD", &task.folder), "submit the job").map(drop)
    }

    /// The waiting states are asked for first, so that a job that starts in between is not missed.
    fn state(&self, task: &Task) -> Result<State> {
        scheduled::state(task, || {
            for (letters, state) in [(self.waiting(), State::Queued), ("RE", State::Running)] {
                if !select(task, letters)?.is_empty() {
                    return Ok(Some(state));
                }
            }
            Ok(None)
        })
    }

    fn cancel(&self, task: &Task) -> Result<()> {
        match select(task, &format!("{}R", self.waiting()))? {
            ids if ids.is_empty() => Ok(()),
            ids => output(Command::new("qdel").args(ids), "cancel the job").map(drop),
        }
    }
}
