//! The program's step: the stretch in which it does the most work, each time that it comes round.
//!
//! That stretch is the same at any number of ranks, which the pattern of calls is not.

use crate::format::{MOST_MARKS, Steps};
use crate::table::Table;

/// A stretch under this part of the mean at its place only lies between two calls of one exchange.
const LEAST_PART: u64 = 8;
/// A briefer loop may be part of the set-up, and is too brief to time.
const LEAST_LOOP: u64 = 1_000_000_000;
/// In a loop in which a rank works for a smaller part of the time, it is being handed its input.
const LEAST_WORK: u64 = 50;

struct Place {
    seen: u64,
    /// Without the first time, which may have had all of the set-up in it.
    work: u64,
    steps: Steps,
}

pub struct StepFinder {
    places: Table<Place, 128>,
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
            Some(place) => place,
            None => return,
        };
        place.work += if place.seen == 0 { 0 } else { work };
        place.seen += 1;
        if (work * LEAST_PART).saturating_mul(place.seen) >= place.work {
            mark(&mut place.steps, time);
        }
    }

    fn heaviest(&self) -> Option<&Place> {
        self.places.values().max_by_key(|place| place.work)
    }

    pub fn steps(&self) -> Option<&Steps> {
        self.heaviest().map(|place| &place.steps)
    }

    /// Whether it has seen enough for a probe of so many steps.
    pub fn has_timed(&self, count: u64) -> bool {
        self.heaviest().map_or(false, |Place { work, steps, .. }| {
            let lasted = steps.last.saturating_sub(steps.marks[0]);
            steps.count >= count && lasted >= LEAST_LOOP && *work >= lasted / LEAST_WORK
        })
    }
}
