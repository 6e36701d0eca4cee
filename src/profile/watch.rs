//! Noise in a job that is still running.

use super::noise::{Findings, Noise};
use super::world::World;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// A look may take a rank's CPU, so looks are this many times as far apart as they are long.
const SPACING: u32 = 200;
/// The same for fetching the records, which is mostly waiting.
const FETCH_SPACING: u32 = 30;

pub struct Watch {
    due: Instant,
    last_pause: Duration,
    told: Vec<Noise>,
}

impl Default for Watch {
    fn default() -> Self {
        Self { due: Instant::now() + LEAST_PAUSE, last_pause: Duration::ZERO, told: Vec::new() }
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
        let (folder, fetching) = (fetch(), began.elapsed());
        let found = World::read(&folder).map_or(Vec::new(), |world| Findings::of(&world).noise);
        let pause = fetching * FETCH_SPACING + (began.elapsed() - fetching) * SPACING;
        // One slow look may only have been interrupted.
        self.due = Instant::now()
            + pause.min(std::mem::replace(&mut self.last_pause, pause)).max(LEAST_PAUSE);
        let is_new = |noise: &&Noise| !self.told.iter().any(|told| told.goes_with(noise));
        let new: Vec<Noise> = found.iter().filter(is_new).cloned().collect();
        self.told.extend(new.clone());
        new
    }
}
