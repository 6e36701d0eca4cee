//! What a search does once exploring no longer pays, and when a probe is not worth finishing.

use super::advisor::Advisor;
use super::noisy::MOST_NOISY_RUNS;
use super::objective::Line;
use super::ranking::Ranking;
use crate::units::Seconds;

const MOST_FINALISTS: usize = 3;
/// A probe is hopeless once it is sure to score this much worse than the best run: twice as bad.
const HOPELESS: f32 = std::f32::consts::LN_2;

impl Advisor<'_> {
    /// The pick, or else a measured candidate that ties with it, if it has had too few runs.
    pub fn finalist(&self, ranking: &Ranking) -> Option<usize> {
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

    /// The full run's time beyond which a candidate can no longer be the pick.
    pub fn hopeless_after(&self, i: usize) -> Option<Seconds> {
        let (best, score) = self.incumbent()?;
        let near = self.measured[best]?.forecast.centre;
        let Line { offset, slope } = Line::near(self.job.goal.objective, &self.candidates[i], near);
        // Never sooner than the best run, so that a probe always says something of its hardware.
        let log_time = ((score + HOPELESS - offset) / slope).clamp(near, near + 10.0);
        Some(Seconds(f64::from(log_time).exp()))
    }
}
