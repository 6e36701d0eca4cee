//! What is reported of each call.

use crate::worded::worded;
use serde::Serialize;

worded! {
    Verdict as "verdict" {
        /// `--patch` changes it.
        Patch = "patch",
        /// As `Patch`, in a language for which none is written.
        Possible = "possible",
        /// It would change the order of a floating-point reduction.
        OnRequest = "on-request",
        /// There is a doubt.
        Refused = "refused",
        /// No loop comes before the statement that needs it to be over.
        Needed = "needed",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    pub function: String,
    pub call: &'static str,
    pub verdict: Verdict,
    /// The first and last lines of the statements after it that do not depend on it.
    pub independent_from: Option<usize>,
    pub independent_to: Option<usize>,
    /// The loop whose interior does not depend on it.
    pub split_loop: Option<usize>,
    /// Why the wait can go no further, or why the call is left alone.
    pub reason: String,
    pub reason_line: usize,
    pub remedy: Option<String>,
    /// It is in `main` and in no loop.
    pub runs_once: bool,
    /// The most that hiding it could save the mean rank, by a profile.
    pub seconds: Option<f64>,
}

/// What a wait cannot be moved past, or why a call cannot be changed.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub at: usize,
    pub cause: String,
    pub remedy: Option<String>,
    /// It is a plain dependence, not a doubt.
    pub is_certain: bool,
}

impl Obstacle {
    pub fn doubt(at: usize, cause: impl Into<String>, remedy: &str) -> Self {
        let remedy = (!remedy.is_empty()).then(|| remedy.to_owned());
        Self { at, cause: cause.into(), remedy, is_certain: false }
    }

    pub fn certain(at: usize, cause: impl Into<String>) -> Self {
        Self { is_certain: true, ..Self::doubt(at, cause, "") }
    }
}
