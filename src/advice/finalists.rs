//! What a search does once exploring no longer pays.

use super::advisor::Advisor;
use super::noisy::MOST_NOISY_RUNS;
use super::plan::{Plan, Repeat};
use super::ranking::Ranking;
use super::tried::Tried;

const MOST_FINALISTS: usize = 3;

impl Advisor<'_> {
    /// The pick, or else a measured candidate that ties with it, if it has had too few runs.
    fn finalist(&self, ranking: &Ranking) -> Option<usize> {
        let rows = self.recommend(ranking, true).rows;
        let rivals = rows.iter().skip(1).filter(|row| row.ties_with_pick && row.runs > 0);
        let finalists = rows.first().into_iter().chain(rivals).take(MOST_FINALISTS);
        let has_rival = rows.len() > 1;
        let wanting = finalists.filter(|row| {
            let is_sound = self.tried[row.candidate].is_none_or(|own| {
                own.has_always_finished() && own.disturbance.noisy_runs < MOST_NOISY_RUNS
            });
            has_rival
                && is_sound
                && row.is_within_limits
                && row.runs < self.job.probing.repeats as usize
        });
        wanting.min_by_key(|row| row.runs).map(|row| row.candidate)
    }

    /// The plan, or once that no longer pays, another run of a finalist. Finalists are repeated
    /// only for a job that runs often enough.
    pub fn plan_with_finalists(&self) -> Plan {
        let Some(ranking) = self.has_timings().then(|| self.ranking()) else { return self.plan() };
        let (plan, probing) = (self.plan_after(&ranking), self.job.probing);
        let made: usize = self.evidence.current().map(Tried::runs).sum();
        let may_confirm = !plan.is_worth_probing()
            && !plan.is_at_count
            && probing.budget.is_none_or(|count| made < count as usize)
            && self.can_afford(probing.share * f64::from(probing.repeats));
        match may_confirm.then(|| self.finalist(&ranking)).flatten() {
            Some(i) => Plan {
                probes: vec![self.probe(i, &plan.factors, Some(ranking.outlooks[i].forecast))],
                repeat: Some(Repeat::OfFinalist),
                first_round: None,
                ..plan
            },
            None => plan,
        }
    }
}
