//! The one error type: a message that names the place, the cause and the remedy.

use std::fmt::{self, Display};
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, as far as a calling script needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    BadInput,
    NothingFits,
    /// A backend or the job failed.
    Failed,
    /// A cloud has no room for the nodes now, though it may have for others.
    Shortage,
    /// Something may still be billing.
    Billing,
}

#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::BadInput, message: message.into() }
    }

    pub fn nothing_fits(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::NothingFits, message: message.into() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, message: message.into() }
    }

    pub fn shortage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Shortage, message: message.into() }
    }

    pub fn billing(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Billing, message: message.into() }
    }

    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: reword(&self.message), ..self }
    }

    /// With what went wrong afterwards, if anything did. That something is billing matters most.
    pub fn and(self, later: Result<()>) -> Self {
        let Err(later) = later else { return self };
        let kind = if later.kind == ErrorKind::Billing { later.kind } else { self.kind };
        let all = match self.message.contains(later.message.trim()) {
            true => self,
            false => self.followed_by(&later.message).reworded(|both| both.trim().to_owned()),
        };
        Self { kind, ..all }
    }

    /// Of two steps, of which the second is taken whether or not the first fails.
    pub fn both<T>(first: Result<T>, second: Result<()>) -> Result<T> {
        match first {
            Ok(value) => second.map(|()| value),
            Err(error) => Err(error.and(second)),
        }
    }

    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        let cause = cause.to_string();
        // The system's number for an error tells users nothing that its words do not.
        let words = cause
            .split_once(" (os error ")
            .and_then(|(before, number)| Some(before.to_owned() + number.split_once(')')?.1));
        Self::bad_input(format!("{}: {}", path.display(), shortened(&words.unwrap_or(cause))))
    }

    pub fn followed_by(self, line: &str) -> Self {
        self.reworded(|message| format!("{message}\n{line}"))
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Without the middle of a message that quotes a huge value. Its remedy is at its end.
pub(crate) fn shortened(cause: &str) -> String {
    const KEPT_AT_EACH_END: usize = 1000;
    let mut starts = cause.char_indices().map(|(start, _)| start);
    match (starts.nth(KEPT_AT_EACH_END), starts.nth_back(KEPT_AT_EACH_END)) {
        (Some(head), Some(tail)) => format!("{}...{}", &cause[..head], &cause[tail..]),
        _ => cause.to_owned(),
    }
}

/// " (did you mean `x`?)" when one of `known` is close to `typed`, else nothing.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        // Comparing costs the product of the lengths, and these could not be close.
        .filter(|name| typed.len() <= 4 * name.len())
        .map(|name| (strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, name)| {
            let is_cut_short = *likeness >= 0.6 && name.to_lowercase().starts_with(&typed);
            // One slip in a name of four letters leaves 0.75.
            *likeness >= 0.78 || is_cut_short || *likeness >= 0.75 && typed.len() <= 4
        })
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, name)| format!(" (did you mean `{name}`?)"))
}
