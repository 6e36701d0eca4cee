//! A Slurm cluster, from a login node that shares the job's folder with the compute nodes.

use super::{Backend, State, scheduled};
use crate::error::Result;
use crate::launch::shell::output;
use crate::launch::task::Task;
use std::process::Command;

pub struct Slurm;

/// Without the filters that a user may have set for the tool, which could hide the run.
fn about(task: &Task, tool: &str) -> Command {
    let (mut command, prefix) = (Command::new(tool), tool.to_uppercase() + "_");
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with(&prefix) {
            command.env_remove(name);
        }
    }
    command.args(["--name", &task.token]);
    command
}

impl Backend for Slurm {
    fn start(&self, task: &Task) -> Result<()> {
        let mut sbatch = Command::new("sbatch");
        // A requeued script would find its folder claimed, and do nothing.
        sbatch.args(["--no-requeue", "--output=.mpick/scheduler.log"]).current_dir(&task.folder);
        // The run is found by its name and folder, and flags overrule the user's own options.
        sbatch.args(["--chdir=.", "--job-name", &task.token, ".mpick/run.sh"]);
        output(&mut sbatch, "submit the job").map(drop)
    }

    fn state(&self, task: &Task) -> Result<State> {
        scheduled::state(task, || {
            let mut squeue = about(task, "squeue");
            squeue.args(["--all", "--noheader", "--format=%T"]);
            let listed = output(&mut squeue, "list Slurm's queue")?;
            let state = listed.split_whitespace().next();
            Ok(state.map(|state| {
                if ["PENDING", "CONFIGURING"].contains(&state) {
                    State::Queued
                } else {
                    State::Running
                }
            }))
        })
    }

    fn cancel(&self, task: &Task) -> Result<()> {
        output(&mut about(task, "scancel"), "cancel the job").map(drop)
    }
}
