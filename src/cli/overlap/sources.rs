//! The sources that `overlap` is given, and their headers, byte for byte.

use crate::cli::common::output::{self, count};
use crate::error::{Error, Result};
use crate::tune::overlap::{Analysis, Context, Language, STACK_BYTES, analyse, diff};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

const MOST_MIB: u64 = 16;

pub struct Source {
    pub path: PathBuf,
    /// `None` for a file that is only searched for what could make a patch to another unsafe.
    pub language: Option<Language>,
    pub text: String,
    /// It is not UTF-8, so each byte was read as one character.
    is_bytes: bool,
}

fn read_text(path: &Path) -> Result<(String, bool)> {
    let unreadable = |cause| crate::text_file::unreadable(path, &cause);
    let about = path.metadata().map_err(unreadable)?;
    if !about.is_file() || about.len() > MOST_MIB << 20 {
        return Err(Error::in_file(
            path,
            format!("it is not a file of at most {MOST_MIB} MiB; leave it out, or split it"),
        ));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    if bytes.contains(&0) {
        return Err(Error::in_file(
            path,
            "it is binary or UTF-16; save it as UTF-8, or leave it out",
        ));
    }
    Ok(match String::from_utf8(bytes) {
        Ok(text) => (text, false),
        Err(other) => (other.as_bytes().iter().copied().map(char::from).collect(), true),
    })
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|own| own.to_str()).unwrap_or_default()
}

fn is_fixed_form(path: &Path) -> bool {
    ["f", "for", "f77"].contains(&extension(path).to_lowercase().as_str())
}

fn is_only_searched(path: &Path) -> bool {
    is_fixed_form(path)
        || ["ftn", "fpp", "cuf", "cu", "hip"].contains(&extension(path).to_lowercase().as_str())
}

/// A file of a folder that cannot be read is passed over with a warning; one that is named is an error.
pub fn read(given: &[PathBuf]) -> Result<Vec<Source>> {
    let (mut sources, mut seen, mut fixed_form) = (Vec::new(), BTreeSet::new(), 0);
    let mut add = |path: &Path, language| {
        let (text, is_bytes) = read_text(path)?;
        if seen.insert(path.canonicalize().ok()) {
            sources.push(Source {
                path: path.strip_prefix(".").unwrap_or(path).to_owned(),
                language,
                text,
                is_bytes,
            });
        }
        Ok::<_, Error>(())
    };
    for path in given {
        if !path.is_dir() {
            let cause = match path.exists() {
                true if is_fixed_form(path) => {
                    "fixed-form Fortran is not read; convert it to free form, as .f90"
                }
                true => {
                    "its name does not end as C's (.c), C++'s (.cpp, .cc, .cxx) or free-form Fortran's (.f90) do"
                }
                false => "there is no such file or folder",
            };
            let language = Language::of_extension(extension(path));
            add(path, Some(language.ok_or_else(|| Error::in_file(path, cause))?))?;
            continue;
        }
        let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|own| {
            own.depth() == 0 || !own.file_name().to_string_lossy().starts_with('.')
        }) {
            let added = entry.map_err(|cause| Error::in_file(path, cause)).and_then(|entry| {
                fixed_form += usize::from(is_fixed_form(entry.path()));
                let language = Language::of_extension(extension(entry.path()));
                let is_source = language.is_some() || is_only_searched(entry.path());
                match is_source && !entry.file_type().is_dir() {
                    true => add(entry.path(), language),
                    false => Ok(()),
                }
            });
            added.unwrap_or_else(|error| output::warn(&error.to_string()));
        }
    }
    if fixed_form > 0 {
        output::warn(&format!("passed over {} of fixed-form Fortran", count(fixed_form, "file")));
    }
    if sources.iter().all(|own| own.language.is_none()) {
        return Err(Error::bad_input(
            "there are no C, C++ or free-form Fortran sources there; name a folder that has some",
        ));
    }
    Ok(sources)
}

impl Source {
    fn headers(
        &self,
        include: &[PathBuf],
    ) -> impl Fn(&str, Option<&str>) -> Option<(String, String)> {
        move |name: &str, from: Option<&str>| {
            let mut folders = from
                .map_or(&*self.path, Path::new)
                .parent()
                .into_iter()
                .chain(include.iter().map(PathBuf::as_path));
            let path = folders.find_map(|folder| folder.join(name).canonicalize().ok())?;
            Some((path.to_str()?.to_owned(), read_text(&path).ok()?.0))
        }
    }

    fn analyse(&self, include: &[PathBuf], context: &Context) -> Analysis {
        let (name, headers) = (self.path.to_string_lossy(), self.headers(include));
        self.language
            .map(|own| analyse(&name, &self.text, own, &headers, context))
            .unwrap_or_default()
    }

    /// Its name as `patch -p1` takes it in this folder.
    fn name_in_patch(&self) -> Result<String> {
        let real = |path: &Path| path.canonicalize().map_err(|cause| Error::in_file(path, cause));
        let (own, here) = (real(&self.path)?, real(Path::new("."))?);
        let inside = own
            .strip_prefix(here)
            .ok()
            .filter(|own| own.components().all(|part| matches!(part, Component::Normal(_))));
        let cause = "a patch can name only files below this folder, in UTF-8; run mpick in a folder above it";
        inside
            .and_then(Path::to_str)
            .map(str::to_owned)
            .ok_or_else(|| Error::in_file(&self.path, cause))
    }

    pub fn diff(&self, patched: &str) -> Result<Vec<u8>> {
        let hunks = diff::hunks(&self.text, patched);
        let hunks = if self.is_bytes {
            hunks.chars().map(|own| own as u8).collect()
        } else {
            hunks.into_bytes()
        };
        Ok([diff::header(&self.name_in_patch()?).into_bytes(), hunks].concat())
    }
}

pub fn analyse_all(
    sources: &[Source],
    include: &[PathBuf],
    mut context: Context,
) -> Result<Vec<Analysis>> {
    if let Some(missing) = include.iter().find(|folder| !folder.is_dir()) {
        return Err(Error::in_file(missing, "there is no such folder; check -I"));
    }
    let mut seen = BTreeSet::new();
    sources.iter().for_each(|own| context.add(&own.text, &own.headers(include), &mut seen));
    let threads = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let threads =
        threads.map_err(|cause| Error::failed(format!("cannot start threads: {cause}")))?;
    Ok(threads
        .install(|| sources.par_iter().map(|source| source.analyse(include, &context)).collect()))
}
