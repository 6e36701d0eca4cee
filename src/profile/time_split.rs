//! Where the ranks' time went.
//!
//! The rank that spends least time in MPI waits for nobody, so its time there is what communication
//! costs, and what the others spend beyond that is waiting. This is the split of the POP centre's
//! efficiency metrics, taken for each part of the run, since the busiest rank can change.

use super::curve::Spans;
use super::format::Window;
use super::record::share;
use super::world::{World, each};

const PARTS: usize = 16;
/// A window is spread evenly over its span, so a part must have several to be true to them.
const WINDOWS_IN_A_PART: usize = 4;

/// In seconds.
#[derive(Clone, Copy, Default)]
pub struct Split {
    pub compute: f64,
    pub communication: f64,
    pub waiting: f64,
    pub io: f64,
}

/// For each record.
pub fn split(world: &World) -> Vec<Split> {
    let fewest = world.records.iter().map(|record| record.windows.len()).min().unwrap_or(0);
    let count = (fewest / WINDOWS_IN_A_PART).clamp(1, PARTS);
    let parts = Spans::even(count, world.seconds() as f32);
    let shares = each(world.records.len(), |i| {
        let windows = &world.records[i].windows;
        let spans = Spans::of(windows);
        let means = |of: fn(&Window) -> u16| spans.means_over(&parts, |i| share(of(&windows[i])));
        [means(|own| own.mpi), means(|own| own.early), means(|own| own.io)]
    });
    let least = |part| shares.iter().map(|[mpi, ..]: &[Vec<f32>; 3]| mpi[part]).fold(1.0, f32::min);
    let least: Vec<f32> = (0..count).map(least).collect();
    let splits = shares.iter().zip(&world.records).map(|([mpi, early, io], record)| {
        let total = |of: &dyn Fn(usize) -> f32| {
            (0..count).map(|part| f64::from(of(part) * parts.length(part))).sum::<f64>()
        };
        // Ranks that take turns at being the busiest each wait in the collectives.
        let waiting = total(&|part| (mpi[part] - least[part]).max(early[part]).min(mpi[part]));
        let (mpi, io) = (total(&|part| mpi[part]), total(&|part| io[part]));
        let compute = (record.seconds() - mpi - io).max(0.0);
        Split { compute, communication: mpi - waiting, waiting, io }
    });
    splits.collect()
}
