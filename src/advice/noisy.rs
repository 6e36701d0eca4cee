//! Runs that system noise slowed: they count for less, until a repeat settles the matter.

use crate::profile::{Digest, NOISY_HOST};
use crate::runs::Run;
use std::collections::BTreeSet;

/// After this many noisy runs and no clean one, noise is the way that a configuration runs.
pub const MOST_NOISY_RUNS: u32 = 3;
/// A share beyond this says no more of what a clean run would take.
const MOST_LOST: f64 = 0.9;

/// What noise did to one configuration's runs.
#[derive(Clone, Debug, Default)]
pub struct Noise {
    pub noisy_runs: u32,
    /// Those of them that were cut off.
    pub timeouts: u32,
    pub has_clean_run: bool,
    /// The largest share of a run's time that was lost.
    pub lost: f64,
    pub hosts: BTreeSet<String>,
}

impl Noise {
    pub(super) fn add(&mut self, run: &Run, digest: &Digest) {
        match digest.noise() {
            Some(lost) => {
                self.noisy_runs += 1;
                self.lost = self.lost.max(lost);
                self.hosts.extend(run.details.get(NOISY_HOST).cloned());
            }
            None => self.has_clean_run = true,
        }
    }

    pub fn is_only_noisy(&self) -> bool {
        self.noisy_runs > 0 && !self.has_clean_run
    }

    pub fn awaits_repeat(&self) -> bool {
        self.is_only_noisy() && self.noisy_runs < MOST_NOISY_RUNS
    }

    /// The log time that noise may have added to the timings that count.
    pub(super) fn delay(&self) -> f32 {
        if self.awaits_repeat() { -(-self.lost.min(MOST_LOST)).ln_1p() as f32 } else { 0.0 }
    }

    /// The runs that noise has added to the configuration's first.
    pub(super) fn repeats(&self) -> usize {
        (self.noisy_runs + u32::from(self.has_clean_run)).clamp(1, MOST_NOISY_RUNS) as usize - 1
    }
}
