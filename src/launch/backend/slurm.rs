//! A Slurm cluster, from a login node that shares the job's folder with the compute nodes.

use super::{Backend, State, scheduled};
use crate::error::Result;
use crate::launch::shell::output;
use crate::launch::task::Task;
use std::process::Command;

pub struct Slurm;

impl Backend for Slurm {
    fn start(&self, task: &Task) -> Result<()> {
        let mut sbatch = Command::new("sbatch");
        // A requeued script would find its folder claimed, and do nothing.
        sbatch
            .args(["--no-requeue", "--output=.mpick/scheduler.log", ".mpick/run.sh"])
            .current_dir(&task.folder);
        sbatch.env_remove("SBATCH_JOB_NAME");
        output(&mut sbatch, "submit the job").map(drop)
    }

    fn state(&self, task: &Task) -> Result<State> {
        scheduled::state(task, || {
            let mut squeue = Command::new("squeue");
            squeue.args(["--all", "--noheader", "--format=%T", "--name", &task.token]);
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
        output(Command::new("scancel").args(["--name", &task.token]), "cancel the job").map(drop)
    }
}
