//! As much of the C preprocessor as holds however the program is built. A macro that depends on the
//! build is left in place and marked, and so are the branches of `#if`.

use super::skim::unguarded;
use super::text::{Replacement, Text};
use super::tokens::{code, is_blank, is_word, token_length, tokens, without_comments, words};
use crate::tune::overlap::syntax::Span;
use std::collections::{BTreeSet, HashMap};

const MOST_NESTING: usize = 32;
const MOST_INCLUSIONS: usize = 5000;
/// For one use of a macro.
const MOST_TOKENS: usize = 20_000;
/// Stands for a directive, so that no statement is moved or copied across it.
const BARRIER: &str = "\n#pragma directive\n";

/// Finds a header by its name, given the header that includes it if the source does not.
/// Gives a name that is the same however it was reached, and the text.
pub type Headers<'a> = &'a (dyn Fn(&str, Option<&str>) -> Option<(String, String)> + Sync);

/// For each macro that is left in place, the text of all its definitions.
pub type Unsure = HashMap<String, Vec<String>>;

/// The arguments in the parentheses that `text` starts with, and the length of it all.
fn arguments(text: &str) -> Option<(Vec<String>, usize)> {
    let (mut all, mut depth, mut length) = (Vec::<String>::new(), 0, 0);
    for token in tokens(text).take(MOST_TOKENS) {
        length += token.len();
        match (token, depth) {
            ("(", 0) | (",", 1) => all.push(String::new()),
            (")", 1) => return Some((all, length)),
            (_, 0) if is_blank(token) => {}
            ("#", _) | (_, 0) => return None,
            _ => all.last_mut()?.push_str(if is_blank(token) { " " } else { token }),
        }
        depth += i32::from(token == "(") - i32::from(token == ")");
    }
    None
}

fn header_name(written: &str) -> &str {
    written.trim_matches(['"', '<', '>'])
}

struct Macro {
    parameters: Option<Vec<String>>,
    body: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    Skipped,
    /// Skipped, as are the branches after it.
    Done,
    Unsure,
}

struct Expander<'a> {
    headers: Headers<'a>,
    is_cpp: bool,
    known: HashMap<String, Macro>,
    unsure: Unsure,
    /// Also those that were undefined again.
    defined: BTreeSet<String>,
    without_parameters: BTreeSet<String>,
    /// Every body that a known macro has had. Where its name is left in place, it may mean any.
    bodies: Vec<(String, String)>,
    undefined: BTreeSet<String>,
    /// How often a known macro has been undefined or doubted.
    withdrawals: usize,
    /// With the count of withdrawals at the time, if only some builds read it then.
    included: HashMap<String, Option<usize>>,
    /// The headers that are being read.
    open: Vec<String>,
    inclusions: usize,
    branches: Vec<Branch>,
    missing: Option<String>,
}

impl Expander<'_> {
    fn is_skipping(&self) -> bool {
        self.branches.iter().any(|own| matches!(own, Branch::Skipped | Branch::Done))
    }

    /// What the macro that `text` starts with becomes, and the length of its use.
    fn use_of(
        &self,
        text: &str,
        active: &mut Vec<String>,
        fuel: &mut usize,
    ) -> Option<(String, usize)> {
        let name = &text[..token_length(text)];
        let Macro { parameters, body } = self.known.get(name)?;
        if active.len() > MOST_NESTING || active.iter().any(|own| own == name) {
            return None;
        }
        let (mut body, mut length) = (body.clone(), name.len());
        if let Some(parameters) = parameters {
            let (given, more) =
                arguments(&text[length..]).filter(|own| own.0.len() == parameters.len())?;
            active.push(String::new());
            let given: Vec<_> = given.iter().map(|own| self.rescan(own, active, fuel)).collect();
            active.pop();
            let filled = |token: &str| match parameters.iter().position(|own| own == token) {
                Some(place) => format!(" {} ", given[place]),
                None => token.to_owned(),
            };
            (body, length) = (tokens(&body).map(filled).collect(), length + more);
        }
        active.push(name.to_owned());
        let result = self.rescan(&body, active, fuel);
        active.pop();
        (*fuel > 0).then(|| (result.trim().to_owned(), length))
    }

    fn rescan(&self, mut text: &str, active: &mut Vec<String>, fuel: &mut usize) -> String {
        let mut result = String::new();
        while !text.is_empty() && *fuel > 0 {
            *fuel -= 1;
            let (piece, length) = match self.use_of(text, active, fuel) {
                Some((piece, length)) => (format!(" {piece} "), length),
                None => (text[..token_length(text)].to_owned(), token_length(text)),
            };
            result += &piece;
            text = &text[length..];
        }
        result
    }

    fn withdraw(&mut self, name: &str) {
        self.withdrawals += usize::from(self.known.remove(name).is_some());
    }

    fn doubt(&mut self, name: &str, body: Option<&str>) {
        self.withdraw(name);
        self.unsure.entry(name.to_owned()).or_default().extend(body.map(str::to_owned));
    }

    fn define(&mut self, definition: &str) {
        let (name, rest) = definition.split_at(token_length(definition).min(definition.len()));
        let (parameters, length) = arguments(rest).filter(|_| rest.starts_with('(')).unzip();
        let body = rest[length.unwrap_or(0)..].trim();
        self.defined.insert(name.to_owned());
        self.without_parameters.extend(parameters.is_none().then(|| name.to_owned()));
        let is_plain = !tokens(rest).any(|token| token == "#") && !rest.contains("...");
        if is_plain && !self.branches.contains(&Branch::Unsure) && !self.unsure.contains_key(name) {
            let parameters =
                parameters.map(|all| all.iter().map(|own| own.trim().to_owned()).collect());
            self.bodies.push((name.to_owned(), body.to_owned()));
            self.known.insert(name.to_owned(), Macro { parameters, body: body.to_owned() });
        } else {
            self.doubt(name, Some(body));
        }
    }

    fn miss(&mut self, written: &str) {
        self.missing.get_or_insert_with(|| header_name(written).to_owned());
    }

    /// A header in angle brackets that is not found is taken to be the system's.
    fn include(&mut self, written: &str, from: Option<&str>) -> String {
        let name = header_name(written);
        let found = (self.headers)(name, from).filter(|_| name != "mpi.h");
        let Some((path, text)) = found else {
            if !written.starts_with('<') && name != "mpi.h" {
                self.miss(written);
            }
            return String::new();
        };
        self.inclusions += 1;
        let times_open = self.open.iter().filter(|own| **own == path).count();
        // A build that left it out before reads it now, and its macros may have changed.
        let is_new = self.included.get(&path).is_none_or(|earlier| {
            times_open == 0 && earlier.is_some_and(|own| own != self.withdrawals)
        });
        let text = if is_new { text } else { unguarded(&text, &self.undefined) };
        if code(&text).next().is_none() {
            return String::new();
        } else if self.inclusions > MOST_INCLUSIONS || times_open > 1 {
            self.miss(written);
            return String::new();
        }
        if is_new {
            let is_conditional = self.branches.contains(&Branch::Unsure);
            self.included.insert(path.clone(), is_conditional.then_some(self.withdrawals));
        }
        self.open.push(path.clone());
        let expanded = self.file(&text, Some(&path), &mut Text::plain(""));
        self.open.pop();
        expanded
    }

    /// What stands for a directive; `None` if it stays.
    fn directive(&mut self, line: &str, header: Option<&str>, is_guard: bool) -> Option<String> {
        let line = without_comments(&line[1..]);
        let (word, rest) =
            line.trim().split_at(line.trim().find(|c| !is_word(c)).unwrap_or(line.trim().len()));
        let (rest, barrier) = (rest.trim(), if header.is_none() { BARRIER } else { "" });
        let decided = |is_true| if is_true { Branch::Taken } else { Branch::Skipped };
        let last = self.branches.last().copied();
        match word {
            "if" | "ifdef" | "ifndef" => {
                let branch = match (word, rest) {
                    _ if self.is_skipping() => Branch::Done,
                    ("ifndef", _) if is_guard && !self.defined.contains(rest) => {
                        // It may be a setting after all, as in `#define HALO_H 1`.
                        self.doubt(rest, None);
                        Branch::Taken
                    }
                    ("ifdef" | "ifndef", "__cplusplus") => {
                        decided(self.is_cpp == (word == "ifdef"))
                    }
                    ("if", "defined(__cplusplus)") => decided(self.is_cpp),
                    _ => Branch::Unsure,
                };
                // People switch `#if 0` on again, but what it holds need not parse.
                let branch = if (word, rest, branch) == ("if", "0", Branch::Unsure) {
                    Branch::Skipped
                } else {
                    branch
                };
                self.branches.push(branch);
                (branch != Branch::Unsure).then(|| barrier.to_owned())
            }
            "else" | "elif" | "elifdef" | "elifndef" | "endif" => {
                self.branches.pop();
                let next = match (last?, word) {
                    (_, "endif") => None,
                    (Branch::Skipped, "else") => Some(Branch::Taken),
                    (Branch::Skipped | Branch::Unsure, _) => Some(Branch::Unsure),
                    _ => Some(Branch::Done),
                };
                self.branches.extend(next);
                let opens = next == Some(Branch::Unsure);
                (last != Some(Branch::Unsure))
                    .then(|| if opens { "\n#if UNSURE\n" } else { barrier }.to_owned())
            }
            _ if self.is_skipping() => Some(String::new()),
            "define" if !rest.is_empty() => {
                self.define(rest);
                Some(barrier.to_owned())
            }
            "undef" => {
                self.undefined.insert(rest.to_owned());
                match self.branches.contains(&Branch::Unsure) || self.unsure.contains_key(rest) {
                    true => self.doubt(rest, Some(rest)),
                    false => self.withdraw(rest),
                }
                Some(barrier.to_owned())
            }
            "include_next" | "import" | "embed" => {
                self.miss(rest);
                Some(barrier.to_owned())
            }
            "include" => {
                let text = self.include(rest, header);
                Some(format!("{barrier}{text}{barrier}"))
            }
            _ => None,
        }
    }

    fn file(&mut self, source: &str, header: Option<&str>, map: &mut Text) -> String {
        let (mut out, mut at, mut starts_line, mut is_first) = (String::new(), 0, true, true);
        while at < source.len() {
            let rest = &source[at..];
            let token = &rest[..token_length(rest)];
            let is_directive = token == "#" && starts_line;
            let (replacement, length) = if is_directive {
                let length = tokens(rest).take_while(|own| *own != "\n").map(str::len).sum();
                let opening: Vec<&str> = code(rest).take(6).collect();
                let is_guard = matches!(opening[..], [_, _, name, "#", "define", same] if name == same)
                    && is_first
                    && header.is_some()
                    && code(&unguarded(source, &BTreeSet::new())).next().is_none()
                    && rest[length..].trim_start().lines().next().is_some_and(|own| {
                        words(&without_comments(own)).count() == 2
                            || own.trim_end().ends_with("_H 1")
                    });
                (self.directive(&rest[..length], header, is_guard), length)
            } else if self.is_skipping() {
                (Some(String::new()), token.len())
            } else {
                let used = self.use_of(rest, &mut Vec::new(), &mut { MOST_TOKENS });
                used.map_or((None, token.len()), |(text, length)| (Some(text), length))
            };
            match replacement {
                None => out += &rest[..length],
                Some(text) => {
                    let start = out.len();
                    out.extend([" ", &text, " "]);
                    let original = Span { start: at, end: at + length };
                    let expanded = Span { start, end: out.len() };
                    map.replacements.push(Replacement { original, expanded, is_directive });
                    if map.missing_header.is_none() {
                        map.missing_header = self.missing.clone().map(|name| (name, start + 1));
                    }
                }
            }
            starts_line = token == "\n" || starts_line && (is_blank(token) || token == "\u{feff}");
            is_first &= is_blank(token);
            at += length;
        }
        out
    }
}

pub fn expand<'a>(source: &'a str, is_cpp: bool, headers: Headers) -> (Text<'a>, Unsure) {
    let mut expander = Expander {
        headers,
        is_cpp,
        known: HashMap::new(),
        unsure: Unsure::new(),
        defined: BTreeSet::new(),
        without_parameters: BTreeSet::new(),
        bodies: Vec::new(),
        undefined: BTreeSet::new(),
        withdrawals: 0,
        included: HashMap::new(),
        open: Vec::new(),
        inclusions: 0,
        branches: Vec::new(),
        missing: None,
    };
    let mut text = Text::plain(source);
    text.expanded = expander.file(source, None, &mut text);
    // A name that is still there could not be expanded.
    for (name, body) in expander.bodies {
        expander.unsure.entry(name).or_default().push(body);
    }
    let bodies = expander.unsure.values().flatten();
    text.names_in_macros = bodies.flat_map(|body| words(body)).map(str::to_owned).collect();
    (text.macros, text.macros_without_parameters) = (expander.defined, expander.without_parameters);
    (text, expander.unsure)
}
