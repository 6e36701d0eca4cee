//! Putting together what several hosts wrote, each in its own copy of a run's folder.

use crate::launch::task::{OWN_FOLDER, Task};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

/// Takes other hosts' files into a folder that has the first host's.
pub struct Merge<'a> {
    folder: &'a Path,
    /// When the launcher started, by the first host's clock. What is older there is an input.
    began: Option<SystemTime>,
    taken: BTreeSet<PathBuf>,
}

fn have_same_bytes(a: &Path, b: &Path) -> io::Result<bool> {
    let (mut a, mut b) = (BufReader::new(File::open(a)?), BufReader::new(File::open(b)?));
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        a.consume(length);
        b.consume(length);
    }
}

impl<'a> Merge<'a> {
    pub fn into_folder_of(task: &'a Task) -> Self {
        let began = task.own_file("began").metadata().and_then(|file| file.modified()).ok();
        Self { folder: &task.folder, began, taken: BTreeSet::new() }
    }

    /// Whether the file is no longer in `from`, because it was moved up or was there already.
    fn take_one(&mut self, from: &Path, name: &Path) -> io::Result<bool> {
        let (own, place) = (from.join(name), self.folder.join(name));
        if let Ok(there) = place.symlink_metadata() {
            let is_copy = match there.is_symlink() {
                true => own.read_link().ok() == place.read_link().ok(),
                false => there.is_file() && own.is_file() && have_same_bytes(&own, &place)?,
            };
            if is_copy || name.starts_with(OWN_FOLDER) {
                return fs::remove_file(own).map(|()| true);
            }
            let is_input = Some(there.modified()?) < self.began && !self.taken.contains(name);
            if !is_input {
                return Ok(false);
            }
        }
        // This fails where one host has a file and another a folder.
        let moved = fs::create_dir_all(place.parent().unwrap_or(self.folder))
            .and_then(|()| fs::rename(own, place));
        self.taken.insert(name.to_owned());
        Ok(moved.is_ok())
    }

    /// Empties `from`, but for the files that another host wrote otherwise. Returns their names.
    pub fn take(&mut self, from: &Path) -> io::Result<Vec<PathBuf>> {
        let mut left = Vec::new();
        for entry in WalkDir::new(from).contents_first(true).sort_by_file_name() {
            let entry = entry?;
            let name = entry.path().strip_prefix(from).map_err(io::Error::other)?;
            if entry.file_type().is_dir() {
                // Only an empty one goes.
                let _ = fs::remove_dir(entry.path());
            } else if !self.take_one(from, name)? {
                left.push(name.to_owned());
            }
        }
        Ok(left)
    }
}
