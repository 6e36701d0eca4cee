//! Points and rectangles on a chart.

use super::WIDTH;

pub type Point = [f64; 2];

/// In pixels.
#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    /// The width of the chart, less the room for the upright axis.
    pub fn wide(left: f64, height: f64) -> Self {
        Self { left, top: 8.0, width: WIDTH - left - 24.0, height }
    }

    pub(super) fn right(&self) -> f64 {
        self.left + self.width
    }

    pub(super) fn bottom(&self) -> f64 {
        self.top + self.height
    }

    pub(super) fn holds(&self, other: &Self) -> bool {
        let is_across = self.left <= other.left && other.right() <= self.right();
        is_across && self.top <= other.top && other.bottom() <= self.bottom()
    }

    pub(super) fn is_crossed_by(&self, [from, to]: &[Point; 2]) -> bool {
        let steps = (to[0] - from[0]).hypot(to[1] - from[1]).ceil().max(1.0);
        (0..=steps as u32).any(|step| {
            let [left, top] = [0, 1].map(|i| from[i] + (to[i] - from[i]) * f64::from(step) / steps);
            self.overlaps(&Self { left, top, width: 0.0, height: 0.0 })
        })
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let is_across = self.left < other.right() && other.left < self.right();
        is_across && self.top < other.bottom() && other.top < self.bottom()
    }
}
