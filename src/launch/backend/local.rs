//! This machine.

use super::{Backend, State, detached, state_in_folder};
use crate::error::{Error, Result};
use crate::launch::shell::{attempt, output, sh};
use crate::launch::task::Task;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

/// A run that was started this recently is taken to be alive, which saves starting `ps` for short ones.
const NEWBORN: Duration = Duration::from_secs(2);

pub struct Local;

/// The user may have deleted the run's folder.
fn about(task: &Task, script: &str) -> Command {
    let mut command = sh(script);
    command.current_dir(if task.folder.is_dir() { &task.folder } else { Path::new("/") });
    command
}

impl Backend for Local {
    fn start(&self, task: &Task) -> Result<()> {
        let mut command = sh(detached::SUPERVISOR);
        command.arg(&task.token).current_dir(&task.folder).process_group(0);
        let child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let begun =
            child.and_then(|child| std::fs::write(task.own_file("begun"), "").map(|()| child));
        let mut child = begun.map_err(|cause| {
            Error::failed(format!("{}: cannot start the run: {cause}", task.folder.display()))
        })?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    fn state(&self, task: &Task) -> Result<State> {
        state_in_folder(task, || {
            let begun = task.own_file("begun").metadata().and_then(|file| file.modified());
            let is_newborn = begun.is_ok_and(|begun| begun + NEWBORN > SystemTime::now());
            let is_alive = || attempt(&mut about(task, &detached::is_alive(&task.token)));
            Ok((is_newborn || is_alive()?.status.success()).then_some(State::Running))
        })
    }

    fn cancel(&self, task: &Task) -> Result<()> {
        output(&mut about(task, &detached::cancel(&task.token)), "end the run").map(drop)
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(2)
    }
}
