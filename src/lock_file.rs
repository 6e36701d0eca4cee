//! Locks between processes. One lasts until its file is dropped or its process ends, however it ends.
//! Some cluster file systems have no locks, and there every lock is granted.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // One that another user made can still be locked.
    File::create(path).or_else(|cause| File::open(path).map_err(|_| cause))
}

pub fn wait_for(path: &Path) -> io::Result<File> {
    create(path).inspect(|file| drop(file.lock()))
}

/// `None` while another holds it.
pub fn try_for(path: &Path) -> io::Result<Option<File>> {
    let file = create(path)?;
    Ok((!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(file))
}
