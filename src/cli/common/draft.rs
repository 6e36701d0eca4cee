//! A file that appears whole or not at all.

use crate::error::{Error, Result};
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub struct Draft<'a> {
    path: &'a Path,
    file: NamedTempFile,
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::in_file(path, format!("cannot write it: {}", cause.kind()))
}

/// Where a file is or would be, whichever way it is named.
fn real_path(path: &Path) -> Option<PathBuf> {
    let in_real_folder = || {
        Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_real_folder)
}

/// Refuses outputs that cannot be written, or that would replace an input or one another.
pub fn check_outputs<'a>(
    inputs: impl Iterator<Item = &'a PathBuf>,
    outputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: Vec<_> = inputs.map(|path| real_path(path)).collect();
    for path in outputs {
        Draft::of(path)?;
        if taken.contains(&real_path(path)) {
            return Err(Error::in_file(
                path,
                "it is one of the inputs, or is named twice; give each file its own name",
            ));
        }
        taken.push(real_path(path));
    }
    Ok(())
}

impl<'a> Draft<'a> {
    pub fn of(path: &'a Path) -> Result<Self> {
        if path.is_dir() {
            return Err(unwritable(path, &io::ErrorKind::IsADirectory.into()));
        }
        let folder = path.parent().filter(|own| *own != Path::new("")).unwrap_or(Path::new("."));
        let as_any_file = Permissions::from_mode(0o666);
        let file = tempfile::Builder::new().permissions(as_any_file).tempfile_in(folder);
        Ok(Self { path, file: file.map_err(|cause| unwritable(path, &cause))? })
    }

    pub fn finish(mut self, text: &str) -> Result<()> {
        (self.file.write_all(text.as_bytes()))
            .and_then(|()| self.file.as_file().sync_all())
            .and_then(|()| self.file.persist(self.path).map(drop).map_err(|failure| failure.error))
            .map_err(|cause| unwritable(self.path, &cause))
    }
}
