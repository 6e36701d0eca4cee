//! Whether an instance type is considered, and if not, why.

use super::output::{self, Format};
use super::question::{Question, QuestionArgs};
use crate::error::{Error, Result};
use crate::space::Space;
use serde_json::json;
use std::collections::BTreeSet;

/// The answer to `--why`, if that was asked. It takes the place of all else that a command does.
pub fn answer(args: &QuestionArgs, question: &Question) -> Option<Result<()>> {
    let name = args.why.as_ref()?;
    Some(question.space().and_then(|space| print_why(name, question, &space, args.output.format)))
}

fn print_why(name: &str, question: &Question, space: &Space, format: Format) -> Result<()> {
    let kind = question.catalog.require(name).map_err(Error::bad_input)?;
    let own = space.candidates.iter().filter(|candidate| candidate.kind.name == kind.name);
    let layouts: BTreeSet<_> =
        own.map(|c| (c.configuration.nodes, c.configuration.ranks)).collect();
    let reason = space.why_not(kind);
    let record =
        json!({"instance_type": kind.name, "considered": reason.is_none(), "reason": reason});
    let layouts: Vec<_> =
        layouts.iter().map(|(nodes, ranks)| format!("{nodes} ({ranks})")).collect();
    match (format, reason) {
        (Format::Json, _) => output::print_json(&record),
        (Format::Csv, _) => output::print_csv(&[], &[record]),
        (Format::Table, Some(reason)) => {
            output::print(&format!("{} is left out: {reason}.", kind.name))
        }
        (Format::Table, None) => output::print(&output::labelled(
            &kind.name,
            &format!(
                "is considered on these nodes (ranks): {}. `mpick recommend --all` shows where it ranks.",
                layouts.join(", ")
            ),
        )),
    }
}
