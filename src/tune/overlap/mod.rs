//! Finds communication that could run beside computation, and for C writes the patch.
//!
//! `read` parses, `facts` works out what is certain, `plan` decides and `write` edits. All of it is
//! a whitelist: a statement is independent of a transfer only if everything in it is understood.

mod calls;
mod facts;
mod finding;
mod plan;
mod polynomial;
mod read;
mod savings;
mod syntax;
mod write;

pub use finding::{Finding, Verdict};
pub use read::Headers;
pub use savings::Saving;
pub use write::diff;

use calls::Signature;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

/// What each thread of the pool in which `analyse` runs needs for the deepest source.
pub const STACK_BYTES: usize = 256 << 20;

/// With these, a program can tell in which order messages were sent or matched.
const ORDER_HAZARDS: [&str; 14] = [
    "MPI_ANY_SOURCE",
    "MPI_Buffer_attach",
    "MPI_Testany",
    "MPI_Testsome",
    "MPI_Comm_attach_buffer",
    "MPI_Rsend",
    "MPI_Irsend",
    "MPI_Ssend",
    "MPI_Issend",
    "MPI_Iprobe",
    "MPI_Improbe",
    "MPI_Waitany",
    "MPI_Waitsome",
    "MPI_Cancel",
];
/// With these, another rank may read or write this one's memory, or a transfer goes on that nothing waits for.
const MEMORY_HAZARDS: [&str; 7] = [
    "MPI_Request_free",
    "MPI_Win_create",
    "MPI_Win_allocate",
    "MPI_Win_attach",
    "MAP_SHARED",
    "shmat",
    "shmem_init",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Cpp,
    Fortran,
}

impl Language {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_lowercase().as_str() {
            "c" if extension == "c" => Some(Self::C),
            "c" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" => Some(Self::Cpp),
            "f90" | "f95" | "f03" | "f08" => Some(Self::Fortran),
            _ => None,
        }
    }
}

/// What holds for all of a program's sources together.
#[derive(Clone, Default)]
pub struct Context {
    reorders_reductions: bool,
    order_hazard: Option<&'static str>,
    memory_hazard: Option<&'static str>,
    /// A name that shows that the program has its own version of an MPI function.
    interposed: Option<String>,
    /// A name that shows that errors may not be fatal.
    error_handler: Option<String>,
    /// Without it, the sources are a library, whose caller may set an error handler.
    has_main: bool,
    sources_calling: BTreeMap<&'static str, usize>,
    /// The names of the sources that are also included, as in `#include "solver.c"`.
    included_sources: BTreeSet<String>,
    /// The source at hand is one of those.
    is_included: bool,
}

fn has_prefix(word: &str, prefix: &str) -> bool {
    word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn has_suffix(word: &str, suffix: &str) -> bool {
    word.get(word.len().saturating_sub(suffix.len())..)
        .is_some_and(|end| end.eq_ignore_ascii_case(suffix))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn mpi_calls(text: &str) -> impl Iterator<Item = &'static str> {
    read::words(text).filter_map(Signature::named).map(|own| own.name)
}

impl Context {
    pub fn new(reorders_reductions: bool) -> Self {
        Self { reorders_reductions, ..Self::default() }
    }

    fn note_hazards(&mut self, text: &str) {
        for word in read::words(text) {
            let among = |all: &[&'static str]| {
                // Also in the forms that end in `_c` or `_init`, say.
                all.iter().copied().find(|own| {
                    has_prefix(word, own)
                        && word.as_bytes().get(own.len()).is_none_or(|next| *next == b'_')
                })
            };
            self.order_hazard = self.order_hazard.or_else(|| among(&ORDER_HAZARDS));
            self.memory_hazard = self.memory_hazard.or_else(|| among(&MEMORY_HAZARDS));
            if has_prefix(word, "PMPI_") {
                self.interposed.get_or_insert_with(|| word.to_owned());
            } else if has_prefix(word, "MPI_ERRORS_RETURN")
                || has_suffix(word, "_errhandler")
                || has_prefix(word, "MPI_Errhandler_set")
            {
                self.error_handler.get_or_insert_with(|| word.to_owned());
            }
        }
    }

    fn note_file(&mut self, text: &str) {
        self.note_hazards(text);
        let is_source = |name: &&str| {
            name.rsplit_once('.')
                .is_some_and(|own| Language::of_extension(own.1) == Some(Language::C))
        };
        self.included_sources
            .extend(read::included(text).map(file_name).filter(is_source).map(str::to_owned));
    }

    /// With the headers that it may include in any build. `seen` holds those of the earlier sources.
    pub fn add(&mut self, source: &str, headers: Headers, seen: &mut BTreeSet<String>) {
        self.note_file(source);
        let mut waiting: Vec<_> =
            read::included(source).filter_map(|name| headers(name, None)).collect();
        while let Some((path, text)) = waiting.pop() {
            if seen.insert(path.clone()) {
                self.note_file(&text);
                waiting.extend(read::included(&text).filter_map(|name| headers(name, Some(&path))));
            }
        }
        self.has_main |= read::has_main(source);
        for name in mpi_calls(source).collect::<BTreeSet<_>>() {
            *self.sources_calling.entry(name).or_default() += 1;
        }
    }

    fn is_in_several_sources(&self, name: &str) -> bool {
        self.sources_calling.get(name).is_some_and(|count| *count > 1)
    }
}

#[derive(Default)]
pub struct Analysis {
    pub findings: Vec<Finding>,
    /// The whole source with its patch, if it has one.
    pub patched: Option<String>,
    /// The first line that does not parse.
    pub error_line: Option<usize>,
}

/// `context` has had every source added, this one too.
pub fn analyse(
    name: &str,
    source: &str,
    language: Language,
    headers: Headers,
    context: &Context,
) -> Analysis {
    if !read::words(source).any(|word| has_prefix(word, "MPI_")) {
        return Analysis::default();
    }
    let (text, unit) = read::read(source, language, headers);
    let (program, agreement, mut context) =
        (facts::Program::new(&text, &unit), OnceCell::new(), context.clone());
    context.note_hazards(&text.expanded);
    context.is_included = context.included_sources.contains(file_name(name));
    let mut defined = unit.functions.iter().map(|own| &own.name).chain(&text.macros);
    context.interposed =
        context.interposed.or_else(|| defined.find(|own| calls::is_patched(own)).cloned());
    let (mut patch, mut findings) =
        ((language == Language::C).then(|| write::Patch::new(&text)), Vec::new());
    for (place, function) in unit.functions.iter().enumerate() {
        let body = function.body.span;
        if !text.is_in_header(body.start)
            && mpi_calls(&text.expanded[body.start..body.end]).next().is_some()
        {
            patch.iter_mut().for_each(|own| own.enter(&program, function));
            findings.extend(
                plan::Planner::new(&program, &context, &agreement, place, patch.as_mut())
                    .findings(),
            );
        }
    }
    findings.iter_mut().for_each(|own| own.file = name.to_owned());
    findings.sort_by_key(|own| own.line);
    Analysis {
        findings,
        patched: patch.and_then(|own| own.finish(&program)),
        error_line: unit.error.map(|at| text.line(at)),
    }
}
