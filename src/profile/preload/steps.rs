//! The program's step: the stretch in which it does the most work, each time that it comes round.
//!
//! That stretch is the same at any number of ranks, which the pattern of calls is not.

use crate::format::{MOST_MARKS, Steps};
use crate::table::Table;

/// A stretch under this part of the mean at its place only lies between two calls of one exchange.
const LEAST_PART: u64 = 8;

struct Place {
    seen: u64,
    /// Without the first time, which may have had all of the set-up in it.
    work: u64,
    steps: Steps,
}

pub struct StepFinder {
    places: Table<Place, 128>,
    /// The count after which a short probe has what it needs, or 0.
    pub enough: u64,
    pub has_enough: bool,
}

fn mark(steps: &mut Steps, time: u64) {
    if steps.count >> steps.stride_log == MOST_MARKS as u64 {
        (0..MOST_MARKS / 2).for_each(|i| steps.marks[i] = steps.marks[2 * i]);
        steps.stride_log += 1;
    }
    if u64::from(steps.count.trailing_zeros()) >= steps.stride_log {
        steps.marks[(steps.count >> steps.stride_log) as usize % MOST_MARKS] = time;
    }
    (steps.count, steps.last) = (steps.count + 1, time);
}

impl StepFinder {
    /// A stretch that did `work` has ended at `time`, at this place in the program.
    #[inline]
    pub fn add(&mut self, place: u64, work: u64, time: u64) {
        let place = match self.places.entry(place, work) {
            Some(place) if !self.has_enough => place,
            _ => return,
        };
        place.work += if place.seen == 0 { 0 } else { work };
        place.seen += 1;
        if (work * LEAST_PART).saturating_mul(place.seen) >= place.work {
            mark(&mut place.steps, time);
            // A lighter stretch may come round more often, and so get there first.
            if place.steps.count == self.enough {
                self.has_enough = self.steps().map_or(0, |steps| steps.count) >= self.enough;
            }
        }
    }

    pub fn steps(&self) -> Option<&Steps> {
        self.places.values().max_by_key(|place| place.work).map(|place| &place.steps)
    }
}
