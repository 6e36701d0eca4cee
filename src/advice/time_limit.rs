//! When a probe is cut off.

use super::advisor::Advisor;
use super::objective::Line;
use super::outlook::Forecast;
use crate::job::Steps;
use crate::units::Seconds;

/// Before any timing a probe gets an hour, or what the deadline allows it up to four.
const FIRST_LIMITS: (f64, f64) = (3600.0, 4.0 * 3600.0);
/// After a round in which no run finished, the next gets this many times as long, up to 16 hours.
const ESCALATION: f64 = 4.0;
const MOST_ESCALATED: f64 = 16.0 * 3600.0;
/// The factor on the top of a forecast's range.
const MARGIN: f64 = 2.0;
/// A probe is hopeless once it is sure to score this much worse than the best run: twice as bad.
const HOPELESS: f32 = std::f32::consts::LN_2;
const LEAST_GRACE: f64 = 10.0;

#[derive(Clone, Copy, Debug)]
pub struct TimeLimit {
    pub run: Seconds,
    /// The part of that which is for start-up, since a short probe does not shorten it.
    pub grace: Seconds,
    /// For the job's `prepare`, before the run.
    pub preparation: Seconds,
}

impl Advisor<'_> {
    /// The full run's time beyond which a candidate can no longer be the pick.
    fn hopeless_after(&self, i: usize) -> Option<Seconds> {
        let (best, score) = self.incumbent()?;
        let near = self.measured[best]?.forecast.centre;
        let Line { offset, slope } = Line::near(self.job.goal.objective, &self.candidates[i], near);
        // Never sooner than the best run, so that a probe always says something of its hardware.
        let log_time = ((score + HOPELESS - offset) / slope).clamp(near, near + 10.0);
        Some(Seconds(f64::from(log_time).exp()))
    }

    fn first_limit(&self, share: f64) -> Seconds {
        let deadline = self.job.goal.deadline.map_or(0.0, |deadline| deadline.0 * share);
        // A round keeps its limits to its end, since its spending was approved at those.
        let is_round_over = self.evidence.current().count() >= self.most_rows();
        let cut_offs =
            self.evidence.current().filter_map(|own| own.cut_off.filter(|_| is_round_over));
        let escalated = cut_offs.map(|log_time| f64::from(log_time).exp() * share * ESCALATION);
        let limit = escalated.fold(deadline.clamp(FIRST_LIMITS.0, FIRST_LIMITS.1), f64::max);
        Seconds(limit.min(MOST_ESCALATED).round())
    }

    /// The share of a full run's time that a probe of this candidate takes.
    fn share_on(&self, i: usize) -> f64 {
        let ranks = self.candidates[i].configuration.ranks;
        let of_steps = |steps: Steps| steps.on(ranks).map_or(1.0, Steps::share);
        self.job.execution.steps.map_or(self.job.probing.share, of_steps)
    }

    pub(super) fn time_limit(&self, i: usize, forecast: Option<Forecast>) -> TimeLimit {
        let (timeout, share) = (self.job.probing.timeout, self.share_on(i));
        let grace = Seconds(self.evidence.longest_short_probe.max(LEAST_GRACE));
        // Once there is a run to beat, that says when to give up better than a forecast does.
        let hopeless = self.hopeless_after(i).map(|time| time * share + grace);
        let generous = forecast.map(|own| own.seconds()[2] * (share * MARGIN) + grace);
        let run = match (timeout, hopeless) {
            (Some(timeout), Some(hopeless)) if timeout < hopeless => timeout,
            _ => hopeless.or(timeout).or(generous).unwrap_or_else(|| self.first_limit(share)),
        };
        let preparation = match self.job.execution.prepare.is_empty() {
            true => Seconds(0.0),
            false => timeout.unwrap_or(Seconds::HOUR),
        };
        TimeLimit { run, grace, preparation }
    }
}
