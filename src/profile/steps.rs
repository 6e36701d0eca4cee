//! The program's repeating step, as the ranks timed it.

use super::format::{MOST_MARKS, Steps};
use super::record::seconds;
use super::world::World;

/// What comes round less often than this is not a loop.
const FEWEST_STEPS: u64 = 3;

pub struct StepClock(Steps);

impl StepClock {
    /// That of the rank with the median count, since one may have another role than the rest.
    pub fn of(world: &World) -> Option<Self> {
        let mut all: Vec<&Steps> = world.records.iter().map(|own| &own.header.steps).collect();
        all.sort_by_key(|steps| steps.count);
        let steps = *all[all.len() / 2];
        (steps.count >= FEWEST_STEPS && steps.last > steps.marks[0]).then_some(Self(steps))
    }

    pub fn count(&self) -> u64 {
        self.0.count
    }

    /// The seconds from `MPI_Init` to the end of a step, counting from 1.
    pub fn end_of(&self, step: f64) -> f64 {
        let Steps { count, last, stride_log, marks } = self.0;
        let step = step.clamp(1.0, count as f64) - 1.0;
        let known = |i: usize| match marks.get(i).filter(|_| (i as u64) << stride_log < count) {
            Some(mark) => (((i as u64) << stride_log) as f64, seconds(*mark)),
            None => ((count - 1) as f64, seconds(last)),
        };
        let before = (step as usize >> stride_log).min(MOST_MARKS - 1);
        let [(from, early), (to, late)] = [before, before + 1].map(known);
        early + (late - early) * (step - from) / (to - from).max(1.0)
    }

    /// The mean seconds of the last so many steps. The first is left out, as its start is unknown.
    pub fn pace(&self, last_steps: f64) -> f64 {
        let count = self.count() as f64;
        let steps = last_steps.min(count - 1.0);
        (self.end_of(count) - self.end_of(count - steps)) / steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_between_marks_and_after_the_last_are_timed() {
        // Step n of 100 ends at 10 + n seconds, and every other one is marked.
        let marks = std::array::from_fn(|i| (11 + 2 * i as u64) * 1_000_000_000);
        let clock = StepClock(Steps { count: 100, last: 110_000_000_000, stride_log: 1, marks });
        assert_eq!(
            [1.0, 2.0, 99.0, 100.0].map(|step| clock.end_of(step)),
            [11.0, 12.0, 109.0, 110.0]
        );
        assert_eq!([clock.pace(30.0), clock.pace(100.0)], [1.0; 2]);
    }
}
