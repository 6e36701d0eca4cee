//! The errors for a search in which nothing can run, or nothing fits.

use super::question::Question;
use crate::advice::{Advisor, Row};
use crate::error::{Error, Result};
use crate::space::{Exclusion, Space};
use std::collections::BTreeMap;

/// The advisor, or why the job can run nowhere.
pub fn require_advisor<'a>(question: &'a Question, space: &'a Space) -> Result<Advisor<'a>> {
    question.advisor(space).ok_or_else(|| nothing_can_run(question, space))
}

pub fn nothing_can_run(question: &Question, space: &Space) -> Error {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    let is_asked_for = |own: &&Exclusion| {
        question.catalog.find(&own.instance_type).is_some_and(|kind| !space.is_outside(kind))
    };
    let asked_for: Vec<&Exclusion> = space.excluded.iter().filter(is_asked_for).collect();
    for excluded in if asked_for.is_empty() { space.excluded.iter().collect() } else { asked_for } {
        by_reason.entry(&excluded.reason).or_default().push(&excluded.instance_type);
    }
    let mut reasons: Vec<_> = by_reason.into_iter().collect();
    reasons.sort_by_key(|(_, types)| std::cmp::Reverse(types.len()));
    let lines = reasons.iter().take(6).map(|(reason, types)| match types.len() {
        1 => format!("\n  {}: {reason}", types[0]),
        all => format!("\n  {} and {} more: {reason}", types[0], all - 1),
    });
    Error::nothing_fits(format!(
        "the job can run on no configuration in this search. The commonest reasons:{}\n\
         Widen --nodes, --types or --region; --why TYPE gives any type's reason.",
        lines.collect::<String>()
    ))
}

pub fn nothing_fits(question: &Question, space: &Space, nearest_miss: Option<&Row>) -> Error {
    let Some(miss) = nearest_miss else {
        return Error::nothing_fits(
            "no run has finished on any configuration in this search; widen it",
        );
    };
    let (candidate, goal) = (&space.candidates[miss.candidate], question.job.goal);
    let cost = miss.cost.map_or("an unknown sum".to_owned(), |cost| cost[2].to_string());
    let limits = [
        goal.deadline.map(|d| format!("deadline of {d}")),
        goal.budget.map(|b| format!("budget of {b}")),
    ];
    Error::nothing_fits(format!(
        "nothing fits the {}. The nearest miss is {}: at the upper end {} with boot and waiting, for {cost}. \
         Ease the limit, widen the search, or probe to narrow the ranges.",
        limits.into_iter().flatten().collect::<Vec<_>>().join(" and the "),
        candidate.configuration,
        miss.seconds[2] + candidate.kind.boot + goal.wait,
    ))
}
