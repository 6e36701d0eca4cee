//! What can be told of a file without expanding or parsing it.

use super::tokens::{code, lines, tokens};
use std::collections::BTreeSet;

/// As an attribute or a pragma would, and not in a comment or a message.
pub fn mentions_weak(text: &str) -> bool {
    let is_weak = |token: &str| {
        token.trim_matches('_') == "weak" || token.starts_with("\"weak") && text.contains("_Pragma")
    };
    text.contains("weak") && tokens(text).any(is_weak)
}

/// As `alias("name")` and `#pragma weak other = name` do.
pub fn gives_alias(text: &str) -> bool {
    let has_pair = || {
        code(text).zip(code(text).skip(1)).any(|own| {
            own.0.trim_matches('_') == "alias" && own.1 == "(" || own == ("pragma", "weak")
        })
    };
    (text.contains("alias") || text.contains("weak")) && has_pair()
        || text.contains("_Pragma") && mentions_weak(text)
}

/// The headers that it names in any branch or in Fortran's way, but for MPI's own.
pub fn included(text: &str) -> impl Iterator<Item = &str> {
    let names = text.lines().filter_map(|line| {
        let (word, rest) = line
            .split_once('#')
            .map_or(line, |own| own.1)
            .trim_start()
            .split_at_checked("include".len())?;
        rest.split(['"', '\'', '<', '>']).nth(1).filter(|_| word.eq_ignore_ascii_case("include"))
    });
    names.filter(|name| !matches!(name.rsplit('/').next(), Some("mpi.h" | "mpif.h")))
}

pub fn has_main(source: &str) -> bool {
    source.contains("main")
        && code(source).zip(code(source).skip(1)).any(|own| own == ("main", "("))
}

/// What a header gives when it is included again: all but the groups that have shut themselves, as
/// `#ifndef X` does with a `#define X`. A macro that is `undefined` somewhere shuts none.
pub fn unguarded(header: &str, undefined: &BTreeSet<String>) -> String {
    struct Group<'a> {
        start: usize,
        guard: Option<&'a str>,
        is_shut: bool,
    }
    let (mut kept, mut open) = (String::new(), Vec::<Group>::new());
    for line in lines(header.trim_start_matches('\u{feff}')) {
        let group = Group { start: kept.len(), guard: None, is_shut: false };
        kept += line;
        let mut code = code(line);
        if code.next() != Some("#") {
            continue;
        }
        match (
            &code.filter(|own| !["(", ")"].contains(own)).collect::<Vec<_>>()[..],
            open.last_mut(),
        ) {
            (["pragma", "once"], None) => return String::new(),
            (["ifndef", name] | ["if", "!", "defined", name], _) => {
                open.push(Group { guard: Some(name), ..group })
            }
            (["if" | "ifdef" | "ifndef", ..], _) => open.push(group),
            (["define", name, ..], Some(last)) => {
                last.is_shut |= last.guard == Some(name) && !undefined.contains(*name)
            }
            (["else" | "elif" | "elifdef" | "elifndef", ..], Some(last)) => *last = group,
            (["endif", ..], _) => open
                .pop()
                .filter(|own| own.is_shut)
                .into_iter()
                .for_each(|own| kept.truncate(own.start)),
            _ => {}
        }
    }
    kept
}
