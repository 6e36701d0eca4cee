//! The first assertion: that what repeats takes what it took before.

use super::episodes::{ALLOWANCE, SUSTAINED};
use crate::profile::curve::Spans;
use crate::profile::format::Assertion;
use crate::profile::record::share;

/// Nothing is asserted until this many windows have shown what is usual.
const FIRST_WINDOWS: usize = 3;
/// Work may drift, so the latest windows have a ratio of their own, in which each earlier one counts
/// this much less.
const FADING: f32 = 0.85;

/// Sums of the time taken and the usual time.
#[derive(Default)]
struct Past {
    all: [f32; 2],
    latest: [f32; 2],
    windows: usize,
}

impl Past {
    fn add(&mut self, times: [f32; 2]) {
        self.all = [0, 1].map(|i| self.all[i] + times[i]);
        self.latest = [0, 1].map(|i| self.latest[i] * FADING + times[i]);
        self.windows += 1;
    }

    /// The ranks' usual times are medians of early steps, which leave out any heavy ones.
    fn ratio(&self) -> Option<f32> {
        let ratios = [self.all, self.latest].map(|[taken, usual]| taken / usual);
        (self.windows >= FIRST_WINDOWS).then(|| ratios[0].max(ratios[1]))
    }
}

/// For each window, the share of it that went beyond the usual. A slow spell never becomes usual, and
/// a quick one does only if it lasts.
pub fn excess(spans: &Spans, assertion: impl Fn(usize) -> Assertion) -> Vec<f32> {
    let (mut past, mut quick_in_a_row) = (Past::default(), 0);
    let excess = |i| {
        let (Assertion { taken, usual }, length) = (assertion(i), spans.length(i));
        let excess = past.ratio().map_or(0.0, |ratio| share(taken) - ratio * share(usual));
        quick_in_a_row = if excess < -ALLOWANCE { quick_in_a_row + 1 } else { 0 };
        if usual > 0 && (excess.abs() <= ALLOWANCE || quick_in_a_row >= SUSTAINED) {
            past.add([share(taken) * length, share(usual) * length]);
        }
        excess
    };
    (0..spans.len()).map(excess).collect()
}

/// Cuts off what stands out for only a window or two, which is a heavy step, and leaves the rest.
pub fn without_heavy_steps(excess: &[f32]) -> impl Iterator<Item = f32> {
    (0..excess.len()).map(|middle| {
        let around = &excess[middle.saturating_sub(2)..excess.len().min(middle + 3)];
        let lasting = around.windows(3).map(|three| three[0].min(three[1]).min(three[2]));
        lasting.reduce(f32::max).unwrap_or(0.0)
    })
}
