//! What each stretch between two calls, and the call that ends it, usually takes.
//!
//! A stretch is known by the calls at its ends: their names, their depths in the stack and the sizes
//! of their messages. What it usually takes is learned from its first times round, and then held.

const BATCH: usize = 8;
const BATCHES: u64 = 4;
/// In a batch that does the same work each time, the middle half lie within this part of the median.
const STEADY_WITHIN: u64 = 4;

pub struct Stretch {
    seen: u64,
    batch: [u64; BATCH],
    steady_batches: u64,
    /// The median of the latest steady batch. Earlier ones run on cold caches.
    median: u64,
    /// Since the first batch.
    in_calls: u64,
    /// 0 while unknown, or if the work differs from one time to the next.
    pub usual: u64,
    pub usual_call: u64,
    pub quickest_call: u64,
}

impl Stretch {
    #[inline]
    pub fn add(&mut self, time: u64, call: u64) {
        if self.seen == 0 || call < self.quickest_call {
            self.quickest_call = call;
        }
        if self.seen < BATCHES * BATCH as u64 {
            self.learn(time, call);
        }
    }

    fn learn(&mut self, time: u64, call: u64) {
        self.batch[self.seen as usize % BATCH] = time;
        self.in_calls += call;
        self.seen += 1;
        if self.seen as usize & (BATCH - 1) != 0 {
            return;
        }
        self.batch.sort_unstable();
        let (batches, [_, _, low, _, median, high, ..]) = (self.seen / BATCH as u64, self.batch);
        if high - low <= median / STEADY_WITHIN {
            (self.steady_batches, self.median) = (self.steady_batches + 1, median);
        }
        self.usual = if 2 * self.steady_batches >= batches { self.median } else { 0 };
        self.usual_call = self.in_calls / (BATCH as u64 * (batches - 1).max(1));
        if batches == 1 {
            self.in_calls = 0;
        }
    }
}
