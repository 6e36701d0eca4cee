//! A share of time, as it changes over a run.

use super::format::{Window, window_from};
use super::record::seconds;
use std::ops::Range;

/// The seconds at which each of a row of spans ends. The first starts at zero.
#[derive(Clone, Default)]
pub struct Spans(Vec<f32>);

impl Spans {
    pub fn of(windows: &[Window]) -> Self {
        Self(windows.iter().map(|window| seconds(window.end) as f32).collect())
    }

    /// As long as a rank's windows would be if each ended on time.
    pub fn like_windows(until: f32) -> Self {
        let ends = std::iter::successors(Some(0), |end| Some(end + window_from(*end)));
        let ends = ends.skip(1).map(|end| seconds(end) as f32).take_while(|end| *end < until);
        Self(ends.chain([until]).collect())
    }

    pub fn even(count: usize, until: f32) -> Self {
        Self((1..=count).map(|i| until * i as f32 / count as f32).collect())
    }

    pub fn one(span: &Range<f32>) -> Self {
        Self(vec![span.start, span.end])
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, i: usize) -> Range<f32> {
        i.checked_sub(1).map_or(0.0, |before| self.0[before])..self.0[i]
    }

    pub fn length(&self, i: usize) -> f32 {
        length(&self.get(i))
    }

    /// The mean over each of `others` of a share that is given for each of these, and is 0 after them.
    pub fn means_over(&self, others: &Self, share: impl Fn(usize) -> f32) -> Vec<f32> {
        let mut own = 0;
        let mean = |i| {
            let (span, mut sum) = (others.get(i), 0.0);
            while own < self.len() {
                sum += share(own) * overlap(&span, &self.get(own));
                if self.0[own] > span.end {
                    break;
                }
                own += 1;
            }
            sum / length(&span).max(f32::MIN_POSITIVE)
        };
        (0..others.len()).map(mean).collect()
    }

    pub fn mean_over(&self, span: &Range<f32>, share: impl Fn(usize) -> f32) -> f32 {
        self.means_over(&Self::one(span), share)[1]
    }
}

pub fn length(span: &Range<f32>) -> f32 {
    span.end - span.start
}

pub fn overlap(a: &Range<f32>, b: &Range<f32>) -> f32 {
    (a.end.min(b.end) - a.start.max(b.start)).max(0.0)
}
