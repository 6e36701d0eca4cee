//! The most that hiding calls could save, by a profile. A profile times each MPI function and not
//! each place that calls it, so a function's time is shared among those places.

use super::{Finding, Verdict};
use crate::profile::{Digest, Profile};
use crate::runs::Run;
use crate::units::Seconds;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Saving {
    /// For the mean rank, by the findings that are or could be patched.
    pub seconds: f64,
    pub profiled_seconds: f64,
    /// The mean rank's time in communication, without waiting for busier ranks.
    pub communication_seconds: f64,
}

impl Saving {
    /// Gives each finding its seconds, and puts the greatest first. `None` if the profile has no ranks.
    pub fn rank(findings: &mut [Finding], profile: &Profile) -> Option<Self> {
        let ranks = Some(profile.by_rank.len() as f64).filter(|own| *own > 0.0)?;
        let mean = |part: usize| {
            profile.by_rank.iter().map(|rank| rank.seconds()[part]).sum::<f64>() / ranks
        };
        let (compute, communication, waiting) = (mean(0), mean(1), mean(2));
        // Waiting for a busier rank does not go away.
        let hideable =
            if communication > 0.0 { communication / (communication + waiting) } else { 0.0 };
        let mut places = BTreeMap::<_, [f64; 2]>::new();
        findings
            .iter()
            .for_each(|own| places.entry(own.call).or_default()[usize::from(own.runs_once)] += 1.0);
        for finding in findings.iter_mut() {
            let total = profile.calls.get(finding.call).copied().unwrap_or_default();
            let (calls, [repeated, single]) = (total.count as f64 / ranks, places[finding.call]);
            let of_one = 1.0 / calls.max(single).max(1.0);
            let share = if finding.runs_once {
                of_one
            } else {
                (1.0 - single * of_one).max(0.0) / repeated
            };
            finding.seconds = Some((total.seconds / ranks * share * hideable).min(compute));
        }
        findings.sort_by(|a, b| b.seconds.unwrap_or(0.0).total_cmp(&a.seconds.unwrap_or(0.0)));
        let hidden = findings
            .iter()
            .filter(|own| own.verdict <= Verdict::Possible)
            .filter_map(|own| own.seconds);
        let seconds = hidden.fold(0.0, |sum, own| sum + own).min(compute).min(communication);
        Some(Self {
            seconds,
            profiled_seconds: profile.digest.profiled_seconds?,
            communication_seconds: communication,
        })
    }

    /// The run as it would be with the same share of its communication hidden. One that has no profile
    /// of its own is taken to communicate as much as the profiled one, unless it is on one node.
    pub fn applied_to(&self, run: &Run) -> Run {
        let (mut run, mut digest) = (run.clone(), Digest::read(&run.details));
        let own =
            digest.mpi_fraction.map(|all| (all - digest.wait_fraction.unwrap_or(0.0)).max(0.0));
        let assumed = if run.configuration.nodes > 1 {
            self.communication_seconds / self.profiled_seconds
        } else {
            0.0
        };
        let (communication, share) =
            (own.unwrap_or(assumed), self.seconds / self.communication_seconds);
        let saved = if self.seconds > 0.0 {
            (communication * share).min(1.0 - digest.mpi_fraction.unwrap_or(communication)).max(0.0)
        } else {
            0.0
        };
        let shorter = |own: Option<f64>| own.map(|own| own / (1.0 - saved));
        run.seconds = run.seconds.map(|Seconds(own)| Seconds(own * (1.0 - saved)));
        digest.mpi_fraction = shorter(digest.mpi_fraction.map(|own| own - saved));
        digest.wait_fraction = shorter(digest.wait_fraction);
        digest.profiled_seconds = digest.profiled_seconds.map(|own| own * (1.0 - saved));
        run.details.extend(digest.details());
        run
    }
}
