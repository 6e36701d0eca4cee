//! Noise in a job that is still running.

use super::noise::{Findings, Noise};
use super::world::World;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// A look may take a rank's CPU, so looks are this many times as far apart as they are long.
const SPACING: u32 = 200;

pub struct Watch {
    due: Instant,
    last_took: Duration,
    told: Vec<Noise>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { due: Instant::now() + LEAST_PAUSE, last_took: Duration::ZERO, told: Vec::new() }
    }
}

impl Watch {
    pub fn until_due(&self) -> Duration {
        self.due.saturating_duration_since(Instant::now())
    }

    /// The noise that has begun since the last look. `fetch` gives a folder that has the records.
    pub fn look(&mut self, fetch: impl FnOnce() -> PathBuf) -> Vec<Noise> {
        let began = Instant::now();
        if began < self.due {
            return Vec::new();
        }
        let found = World::read(&fetch()).map_or(Vec::new(), |world| Findings::of(&world).noise);
        // One slow look may only have been interrupted.
        let took = began.elapsed().min(std::mem::replace(&mut self.last_took, began.elapsed()));
        self.due = Instant::now() + LEAST_PAUSE.max(took * SPACING);
        let is_new = |noise: &&Noise| !self.told.iter().any(|told| told.goes_with(noise));
        let new: Vec<Noise> = found.iter().filter(is_new).cloned().collect();
        self.told.extend(new.clone());
        new
    }
}
