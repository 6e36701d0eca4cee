//! Ranks along an axis, in groups where there are too many to draw. Rank `n` lies around `n`.

use super::Measured;
use crate::figures::grouped;
use crate::profile::RankTotal;
use crate::report::chart::{Axis, INK, MUTED, Plot, Shape, Style};
use std::ops::Range;

const MOST_TICKS: u32 = 8;
/// In pixels. Closer lines would hide the cells between them.
const ROOM_FOR_A_HOST: f64 = 12.0;

/// Of consecutive ranks. The last may be short.
#[derive(Clone, Copy)]
pub struct Groups {
    ranks: u32,
    pub each: u32,
}

impl Groups {
    pub fn new(ranks: u32, each: u32) -> Self {
        Self { ranks, each }
    }

    pub fn at_most(count: u32, ranks: u32) -> Self {
        Self::new(ranks, ranks.div_ceil(count))
    }

    pub fn count(self) -> usize {
        self.ranks.div_ceil(self.each) as usize
    }

    pub fn of(self, rank: u32) -> usize {
        (rank / self.each) as usize
    }

    /// Where these start and end on the axis, a short last one running off it.
    pub fn span(self, groups: Range<usize>) -> [f64; 2] {
        [groups.start, groups.end].map(|group| group as f64 * f64::from(self.each) - 0.5)
    }

    /// For each group, those of its ranks that left a record.
    pub fn split(self, by_rank: &[RankTotal]) -> impl Iterator<Item = &[RankTotal]> {
        let start = move |group| by_rank.partition_point(|own| self.of(own.rank) < group);
        (0..self.count()).map(move |group| &by_rank[start(group)..start(group + 1)])
    }

    /// A sentence that ends in their size, or nothing where each rank is drawn alone.
    pub fn explained(self, opening: &str) -> String {
        match self.each {
            1 => String::new(),
            each => format!(" {opening} {} ranks.", grouped(each.into())),
        }
    }
}

fn ticks(ranks: u32) -> Vec<(f64, String)> {
    let step = ranks.div_ceil(MOST_TICKS).next_power_of_two();
    (0..ranks).step_by(step as usize).map(|rank| (rank.into(), rank.to_string())).collect()
}

pub fn across(title: &str, ranks: u32) -> Axis {
    Axis::named(title, [-0.5, f64::from(ranks) - 0.5], ticks(ranks))
}

pub fn down(title: &str, ranks: u32) -> Axis {
    Axis::named(title, [f64::from(ranks) - 0.5, -0.5], ticks(ranks))
}

/// Where the host changes along an axis of so many pixels, unless that is too often to be seen.
fn host_changes(run: &Measured, pixels: f64) -> Vec<f64> {
    let changes = run.profile.by_rank.windows(2).filter(|pair| pair[0].host != pair[1].host);
    let changes: Vec<f64> = changes.map(|pair| f64::from(pair[1].rank) - 0.5).collect();
    if changes.len() as f64 * ROOM_FOR_A_HOST <= pixels { changes } else { Vec::new() }
}

/// On a map with ranks down its side, and perhaps along its foot too.
pub fn part_hosts(map: &mut Plot, run: &Measured, is_square: bool) {
    for change in host_changes(run, map.area().height) {
        let across = is_square.then_some(change);
        map.rule(Style(Shape::Hairline, MUTED), "host boundary", across, Some(change));
    }
}

/// A blank row would say that its ranks did nothing.
pub fn strike_unrecorded(map: &mut Plot, run: &Measured, rows: Groups) {
    for (row, _) in rows.split(&run.profile.by_rank).enumerate().filter(|(_, own)| own.is_empty()) {
        let [top, bottom] = rows.span(row..row + 1);
        let middle = top.midpoint(bottom.min(f64::from(run.ranks) - 0.5));
        map.rule(Style(Shape::Dots, INK), "no record", None, Some(middle));
    }
}
