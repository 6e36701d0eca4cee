//! Keeping runs, and the processes that start them, out of each other's way.

use super::Session;
use crate::checksum::hex;
use crate::error::{Error, Result};
use crate::launch::backend::{self, State};
use crate::launch::site::Site;
use crate::launch::task::{Order, Purpose, Task, open_tasks};
use crate::lock_file;
use crate::runs::Store;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::path::PathBuf;

/// Beside the store, where all who use that can write.
fn lock_path(store: &Store, name: &str) -> PathBuf {
    let key = hex(Sha256::new_with_prefix(format!("{:?} {name}", store.path().file_name())));
    store.path().with_file_name(format!(".mpick-lock-{key}"))
}

/// To be held until a run shows as running, so that no other finds its machines idle meanwhile.
pub fn wait_for_turn(store: &Store, site: &Site) -> Result<Option<File>> {
    let path = lock_path(store, "machines");
    let turn = site.is_shared_with(site).then(|| lock_file::wait_for(&path));
    turn.transpose().map_err(|cause| Error::in_file(&path, cause))
}

impl Session<'_> {
    /// Keeps a second mpick from starting the same runs of the job, for as long as it is held.
    pub fn lock(&self, store: &Store, purpose: Purpose) -> Result<File> {
        let path = lock_path(store, &format!("{purpose} {}", self.job.name));
        let doing = if purpose == Purpose::Probe { "probing" } else { "starting" };
        lock_file::try_for(&path)
            .map_err(|cause| Error::in_file(&path, format!("cannot write here: {cause}")))?
            .ok_or_else(|| {
                Error::bad_input(format!(
                    "another mpick is {doing} this job; `mpick status` shows its runs"
                ))
            })
    }

    pub fn would_disturb(&self, order: &Order, running: &Task) -> Result<bool> {
        Ok(self.site(order, "")?.is_shared_with(&running.site))
    }

    /// Runs that share a machine spoil each other's times. A job's second full run was asked for, so
    /// the folders of those that it will crowd are returned.
    pub(super) fn require_idle(
        &self,
        store: &Store,
        order: &Order,
        site: &Site,
    ) -> Result<Vec<PathBuf>> {
        let mut crowded = Vec::new();
        for (task, _) in open_tasks(store, None)? {
            if !site.is_shared_with(&task.site)
                || backend::of(&task.site).state(&task)? != State::Running
            {
                continue;
            }
            if task.workload != self.job.name
                || [order.purpose, task.order.purpose] != [Purpose::Full; 2]
            {
                return Err(Error::failed(format!(
                    "a run of {} is using the machine; wait for it, or end it with `mpick cleanup`",
                    task.workload
                )));
            }
            crowded.push(task.folder);
        }
        Ok(crowded)
    }
}
