//! Lost time by rank and time, at a size that can be drawn.

use super::Noise;
use super::losses::{Losses, Work};
use crate::profile::curve::{Spans, length, overlap};
use crate::profile::world::{World, each};
use serde::{Deserialize, Serialize};

const MOST_ROWS: usize = 64;
const MOST_COLUMNS: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Heat {
    pub ranks_per_row: u32,
    /// For each row and each equal part of the run, the most that one of its ranks lost.
    pub lost_percent: Vec<Vec<u8>>,
}

/// The share of each span that the worst of these took.
pub fn worst_shares<'a>(noise: impl Iterator<Item = &'a Noise>, spans: &Spans) -> Vec<f32> {
    let mut worst = vec![0.0f32; spans.len()];
    for noise in noise {
        let lost = noise.lost_seconds as f32 / length(&noise.span());
        for (i, worst) in worst.iter_mut().enumerate() {
            *worst = worst.max(lost * overlap(&noise.span(), &spans.get(i)) / spans.length(i));
        }
    }
    worst
}

impl Heat {
    pub(super) fn of(world: &World, losses: &[Losses], work: &Work, of_network: &[&Noise]) -> Self {
        let ranks_per_row = world.ranks().div_ceil(MOST_ROWS as u32);
        let windows = losses.iter().map(|own| own.spans.len()).max().unwrap_or(1);
        let columns = Spans::even(windows.min(MOST_COLUMNS), world.seconds() as f32);
        let rows = each(losses.len(), |i| {
            let (own, rank) = (&losses[i], world.records[i].header.rank);
            let network =
                of_network.iter().filter(|noise| noise.rank.is_none_or(|own| own == rank));
            let lost = own.own(work);
            let shares = own.spans.means_over(&columns, |i| lost[i]).into_iter();
            let shares = shares.zip(worst_shares(network.copied(), &columns));
            (
                rank,
                shares.map(|(a, b)| (100.0 * (a + b)).min(100.0).round() as u8).collect::<Vec<_>>(),
            )
        });
        let mut lost_percent =
            vec![vec![0; columns.len()]; world.ranks().div_ceil(ranks_per_row) as usize];
        for (rank, own) in rows {
            let row = &mut lost_percent[(rank / ranks_per_row) as usize];
            row.iter_mut().zip(own).for_each(|(most, own)| *most = own.max(*most));
        }
        Self { ranks_per_row, lost_percent }
    }
}
