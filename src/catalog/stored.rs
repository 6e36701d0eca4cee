//! The catalog's files that mpick itself writes: JSON with a format number, replaced whole.

use crate::error::Error;
use crate::versioned;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

#[derive(Serialize, Deserialize)]
pub struct Stored<T> {
    pub format: u32,
    pub catalog: T,
}

pub fn damaged(cause: impl Display) -> String {
    format!("it is damaged ({cause})")
}

pub fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::in_file(path, format!("cannot write it: {cause}"))
}

pub fn parse<T: DeserializeOwned>(text: &str, known_format: u32) -> Result<T, String> {
    let stored = versioned::parse::<Stored<T>>(text, known_format);
    stored.map(|own| own.catalog).map_err(|fault| fault.in_words("file", |cause| damaged(cause)))
}

/// Keeps two writers from losing each other's work, until it is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    crate::lock_file::wait_for(&path.with_extension("lock"))
}

/// Written beside its place and then renamed, so that a reader sees the old file or the new.
pub fn replace(path: &Path, text: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(text)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
