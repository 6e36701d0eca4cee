//! The error for a ranking in which nothing fits.

use super::question::Question;
use crate::advice::Row;
use crate::error::Error;
use crate::space::Space;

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
