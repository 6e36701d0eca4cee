//! A fresh folder for each run, with copies of the job's files.

use super::task::OWN_FOLDER;
use crate::error::{Error, Result};
use crate::job::Job;
use std::fs;
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

pub const RUNS_FOLDER: &str = "mpick-runs";
/// Where a cluster is exported to by default. It holds keys, and OpenTofu's providers.
pub const EXPORT_FOLDER: &str = "mpick-cluster";
/// A job's whole folder is copied only up to these; beyond them the job must list its inputs.
const MOST_BYTES: u64 = 1 << 30;
const MOST_FILES: usize = 10_000;

/// Where programs write logs of their own. A copy from an earlier run must never pass for this one's.
pub const OWN_LOGS: [&str; 3] = ["log.lammps", "md.log", "rsl.error.0000"];

/// Whether mpick wrote the folder for a cluster or a pool, whatever the user called it.
fn holds_keys(folder: &Path) -> bool {
    let signs = [["login_key", "connect.sh"], ["node.json", "pool.conf"]];
    signs.iter().any(|names| names.iter().all(|name| folder.join(name).is_file()))
}

/// The job's files and folders, relative to its folder.
pub fn files(job: &Job, folder: &Path) -> Result<Vec<PathBuf>> {
    let programs = job.program().into_iter().chain(job.restart_program());
    let programs: Vec<String> = programs.filter(|word| folder.join(word).is_file()).collect();
    let whole = [String::new()];
    let roots = job.inputs.as_deref().unwrap_or(&whole).iter().chain(&programs).map(Path::new);
    let is_output = |name: &str| {
        let log = job.execution.timing.log.as_deref();
        [RUNS_FOLDER, EXPORT_FOLDER, OWN_FOLDER].contains(&name)
            || OWN_LOGS.contains(&name)
            || log == Some(name)
    };
    let is_left_out = |path: &Path, depth: usize| {
        let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        depth > 0 && (is_output(&name) || depth == 1 && name.starts_with('.'))
    };
    let above = |path: &Path| {
        Error::in_file(
            path,
            "an input or the program cannot lie above the job's folder; use its absolute path",
        )
    };
    if let Some(name) = job.input_above(folder) {
        return Err(above(Path::new(&name)));
    }
    let (mut files, mut bytes) = (Vec::new(), 0);
    for root in roots.filter(|root| root.is_relative()) {
        if root.components().any(|part| part == Component::ParentDir) {
            return Err(above(root));
        }
        let entries =
            WalkDir::new(folder.join(root)).follow_links(true).into_iter().filter_entry(|entry| {
                let is_export =
                    entry.depth() > 0 && entry.file_type().is_dir() && holds_keys(entry.path());
                !is_left_out(entry.path(), entry.depth()) && !is_export
            });
        for entry in entries {
            let entry = match entry {
                Ok(entry) => entry,
                Err(cause) => {
                    let path = cause.path().unwrap_or(folder).to_owned();
                    // An editor's lock is a hidden link to nothing.
                    let is_hidden = path
                        .file_name()
                        .is_some_and(|own| own.as_encoded_bytes().starts_with(b"."));
                    if is_left_out(&path, cause.depth())
                        || is_hidden && cause.depth() > 0 && path.is_symlink()
                    {
                        continue;
                    }
                    let cause = cause.io_error().map_or(cause.to_string(), ToString::to_string);
                    let cause = format!(
                        "cannot copy it with the job's files ({cause}); mend it, or list the others as `inputs`"
                    );
                    return Err(Error::in_file(&path, cause));
                }
            };
            bytes += entry.metadata().map_or(0, |file| file.len());
            if root.as_os_str().is_empty()
                && job.inputs.is_none()
                && (bytes > MOST_BYTES || files.len() == MOST_FILES)
            {
                let cause = "this folder is over 1 GiB or 10,000 files, too much to copy for each run; list what the job reads as `inputs`";
                return Err(Error::in_file(folder, cause));
            }
            let is_copied = entry.file_type().is_file() || entry.file_type().is_dir();
            files.extend(
                entry.path().strip_prefix(folder).ok().filter(|_| is_copied).map(Path::to_owned),
            );
        }
    }
    Ok(files)
}

/// Copies `files` from the job's folder.
pub fn stage(from: &Path, files: &[PathBuf], to: &Path) -> Result<()> {
    let copy = || -> std::io::Result<()> {
        fs::create_dir_all(to.join(OWN_FOLDER))?;
        for file in files {
            let (source, copy) = (from.join(file), to.join(file));
            if source.is_dir() {
                fs::create_dir_all(copy)?;
            } else if !copy.exists() {
                fs::create_dir_all(copy.parent().unwrap_or(to))?;
                fs::copy(source, copy)?;
            }
        }
        Ok(())
    };
    copy().map_err(|cause| {
        Error::failed(format!("{}: cannot make the run's folder: {cause}", to.display()))
    })
}
