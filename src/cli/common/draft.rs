//! A file that appears whole or not at all. A device or a pipe is written to as it is.

use crate::error::{Error, Result};
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub struct Draft<'a> {
    path: &'a Path,
    /// `None` for a device or a pipe.
    file: Option<NamedTempFile>,
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::in_file(path, format!("cannot write it: {}", cause.kind()))
}

/// `/dev/stdout` is one too where the shell has sent it to a file.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor =
        ["/dev/fd", "/dev/stdout", "/dev/stderr"].iter().any(|own| path.starts_with(own));
    is_descriptor || path.metadata().is_ok_and(|own| !own.is_file() && !own.is_dir())
}

/// Where a file is or would be, whichever way it is named.
fn real_path(path: &Path) -> Option<PathBuf> {
    let in_real_folder = || {
        Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    let linked = || {
        let is_dangling = path.metadata().is_err_and(|own| own.kind() == io::ErrorKind::NotFound);
        real_path(&path.with_file_name(path.read_link().ok().filter(|_| is_dangling)?))
    };
    path.canonicalize().ok().or_else(linked).or_else(in_real_folder)
}

/// A link stays a link, and what it points to is replaced.
fn target(path: &Path) -> PathBuf {
    real_path(path).unwrap_or_else(|| path.to_owned())
}

/// Refuses outputs that cannot be written, or that would replace an input or one another.
pub fn check_outputs<'a>(
    inputs: impl Iterator<Item = &'a PathBuf>,
    outputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: Vec<_> = inputs.map(|path| real_path(path)).collect();
    for path in outputs.filter(|path| !is_stream(path)) {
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
        if is_stream(path) {
            return Ok(Self { path, file: None });
        }
        let target = target(path);
        let folder = target.parent().filter(|own| *own != Path::new("")).unwrap_or(Path::new("."));
        let as_any_file = Permissions::from_mode(0o666);
        let file = tempfile::Builder::new().permissions(as_any_file).tempfile_in(folder);
        let file = file.and_then(|file| match target.metadata() {
            Ok(old) => file.as_file().set_permissions(old.permissions()).map(|()| file),
            Err(_) => Ok(file),
        });
        Ok(Self { path, file: Some(file.map_err(|cause| unwritable(path, &cause))?) })
    }

    pub fn finish(self, text: &str) -> Result<()> {
        let written = match self.file {
            Some(mut file) => (file.write_all(text.as_bytes()))
                .and_then(|()| file.as_file().sync_all())
                .and_then(|()| file.persist(target(self.path)).map(drop).map_err(|own| own.error)),
            None => (File::options().append(true).open(self.path))
                .and_then(|mut stream| stream.write_all(text.as_bytes())),
        };
        match written {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(unwritable(self.path, &cause))
            }
            _ => Ok(()),
        }
    }
}
