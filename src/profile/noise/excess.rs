//! The first assertion: that what repeats takes what it took before.

use super::episodes::{ALLOWANCE, LEAST_LOST};
use crate::profile::curve::Spans;
use crate::profile::format::Assertion;
use crate::profile::record::share;

/// Nothing is asserted until this many windows have shown what is usual.
const FIRST_WINDOWS: usize = 3;
/// Work may drift, so the latest windows have a ratio of their own, in which each earlier one counts
/// this much less.
const FADING: f32 = 0.85;

/// Sums of the time taken and the usual time.
#[derive(Clone, Copy, Default)]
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

/// For each window, the share of it that went beyond the usual. A slow spell does not become usual.
pub fn excess(spans: &Spans, assertion: impl Fn(usize) -> Assertion) -> Vec<f32> {
    let (mut settled, mut with_spell) = (Past::default(), Past::default());
    let (mut lost, mut most_lost) = (0.0, 0.0f32);
    let excess = |i| {
        let (Assertion { taken, usual }, length) = (assertion(i), spans.length(i));
        let excess = settled.ratio().map_or(0.0, |ratio| share(taken) - ratio * share(usual));
        if usual > 0 {
            with_spell.add([share(taken) * length, share(usual) * length]);
        }
        lost += (excess - ALLOWANCE) * length;
        most_lost = most_lost.max(lost);
        if lost <= 0.0 {
            settled = if most_lost < LEAST_LOST { with_spell } else { settled };
            (with_spell, lost, most_lost) = (settled, 0.0, 0.0);
        }
        excess
    };
    (0..spans.len()).map(excess).collect()
}
