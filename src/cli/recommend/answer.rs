//! What the advisor says of a question, which the terminal and the report both show.

use crate::advice::{Advisor, Effect, Plan, Ranking, Recommendation, Row, Scaling};
use crate::cli::common::output::count;
use crate::cli::common::question::Question;
use crate::cli::common::{shortfall, warnings};
use crate::error::Error;
use crate::job::{Goal, Objective};
use crate::space::{Candidate, Space};

pub struct Answer<'a> {
    pub(super) question: &'a Question,
    pub(super) space: &'a Space<'a>,
    /// Absent when there are no timings.
    recommendation: Option<Recommendation>,
    pub ranking: Option<Ranking>,
    pub effects: Vec<Effect>,
    pub(super) scaling: Option<Scaling>,
    pub plan: Plan,
}

fn objective(goal: &Goal, pick: Option<&Row>) -> String {
    let is_free = pick.and_then(|row| row.cost).is_some_and(|cost| cost[1].0 == 0.0);
    let least = match goal.objective {
        Objective::Time => "time",
        Objective::Cost if is_free => "time at no cost",
        Objective::Balance if is_free => "time x core-hours at no cost",
        Objective::Cost => "cost",
        Objective::Balance => "time x cost",
    };
    format!("the least {least}")
}

fn limits(goal: &Goal) -> String {
    let limits =
        [goal.deadline.map(|time| time.to_string()), goal.budget.map(|sum| sum.to_string())];
    let limits: Vec<String> = limits.into_iter().flatten().collect();
    if limits.is_empty() { String::new() } else { format!(", within {}", limits.join(" and ")) }
}

impl<'a> Answer<'a> {
    pub fn new(
        question: &'a Question,
        space: &'a Space,
        advisor: Option<&Advisor>,
        all: bool,
    ) -> Self {
        let (recommendation, ranking, effects, scaling, plan) = Default::default();
        let mut answer = Self { question, space, recommendation, ranking, effects, scaling, plan };
        match advisor.inspect(|advisor| warnings::warn_of_runs(question, advisor)) {
            Some(advisor) if advisor.has_timings() => {
                let ranking = answer.ranking.insert(advisor.ranking());
                answer.recommendation = Some(advisor.recommend(ranking, all));
                answer.effects = advisor.effects();
                answer.scaling = advisor.scaling(ranking);
                answer.plan = advisor.plan_after(ranking);
            }
            Some(advisor) => answer.plan = advisor.plan(),
            None => {}
        }
        answer
    }

    pub(super) fn rows(&self) -> &[Row] {
        self.recommendation.as_ref().map_or(&[], |own| &own.rows)
    }

    pub(super) fn pick(&self) -> Option<&Row> {
        self.recommendation.as_ref().filter(|own| own.anything_fits)?.rows.first()
    }

    pub(super) fn nearest_miss(&self) -> Option<&Row> {
        self.recommendation.as_ref()?.nearest_miss.as_ref()
    }

    pub(super) fn has_only_probes(&self) -> bool {
        self.recommendation.is_none() && !self.plan.probes.is_empty()
    }

    pub(super) fn picked(&self) -> Option<&Candidate<'_>> {
        self.pick().map(|pick| &self.space.candidates[pick.candidate])
    }

    pub fn name(&self) -> &str {
        Some(self.question.job.name.as_str()).filter(|name| !name.is_empty()).unwrap_or("The job")
    }

    pub fn title(&self) -> String {
        format!(
            "{} of {}{}, from {}",
            objective(&self.question.job.goal, self.pick()),
            count(self.space.candidates.len(), "configuration"),
            limits(&self.question.job.goal),
            count(self.question.runs.len(), "run"),
        )
    }

    pub fn shown(&self) -> &[Row] {
        match self.nearest_miss() {
            Some(miss) if self.rows().is_empty() => std::slice::from_ref(miss),
            _ => self.rows(),
        }
    }

    /// The error that goes with an answer that has no pick and no first round.
    pub fn shortfall(&self) -> Option<Error> {
        if self.pick().is_some() || self.has_only_probes() {
            return None;
        }
        Some(match self.space.candidates[..] {
            [] => shortfall::nothing_can_run(self.question, self.space),
            _ => shortfall::nothing_fits(self.question, self.space, self.nearest_miss()),
        })
    }
}
