//! This machine.

use super::detached::NEEDS_PS;
use super::{Backend, State, detached, state_in_folder};
use crate::error::{Error, Result};
use crate::launch::shell::{output, sh};
use crate::launch::task::Task;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Once;
use std::time::{Duration, SystemTime};
use sysinfo::System;

/// A run that was started this recently is taken to be alive, which saves starting `ps` for short ones.
const NEWBORN: Duration = Duration::from_secs(2);

pub struct Local;

/// The user may have deleted the run's folder.
fn about(task: &Task, script: &str) -> Command {
    let mut command = sh(script);
    command.current_dir(if task.folder.is_dir() { &task.folder } else { Path::new("/") });
    command
}

/// Login nodes share a home folder, and so a store, but not their processes.
fn other_host(task: &Task) -> Option<&str> {
    task.host.as_deref().filter(|host| System::host_name().as_deref() != Some(host))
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
            if let Some(host) = other_host(task) {
                static TOLD: Once = Once::new();
                TOLD.call_once(|| {
                    log::warn!(
                        "a run was started on {host}, and only its end can be seen from here; if it \
                         is gone, `mpick cleanup --discard` closes it"
                    );
                });
                return Ok(Some(State::Unreachable));
            }
            let begun = task.own_file("begun").metadata().and_then(|file| file.modified());
            let is_newborn = begun.is_ok_and(|begun| begun + NEWBORN > SystemTime::now());
            let look =
                format!("{NEEDS_PS}if {}; then echo alive; fi", detached::is_alive(&task.token));
            let is_alive = || output(&mut about(task, &look), "look at the run");
            Ok((is_newborn || !is_alive()?.is_empty()).then_some(State::Running))
        })
    }

    fn cancel(&self, task: &Task) -> Result<()> {
        if let Some(host) = other_host(task) {
            return Err(Error::failed(format!("the run is on {host}; end it from there")));
        }
        output(&mut about(task, &detached::cancel(&task.token)), "end the run").map(drop)
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(2)
    }
}
