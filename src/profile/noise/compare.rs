//! The second assertion: that a rank takes what the others take. What slows them all alike is more
//! work, and what one gains as another loses is work that has moved.

use super::excess::without_heavy_steps;
use super::losses::{Losses, Work};
use crate::profile::curve::Spans;
use crate::profile::record::share;
use crate::profile::world::{World, each};

/// So many ranks, spread evenly, stand for all.
const MOST_WITNESSES: usize = 64;
/// The ranks whose figures are held in memory at once.
const RANKS_AT_ONCE: usize = 1024;

fn put_down_to_work(mut slowed: Vec<f32>) -> f32 {
    slowed.sort_by(f32::total_cmp);
    let gained: f32 = slowed.iter().map(|own| (-own).max(0.0)).sum();
    let losers = slowed.iter().filter(|own| **own > 0.0).count();
    // The lower quartile, since a bad host may have half of the ranks.
    slowed[(slowed.len() - 1) / 4].max(0.0) + gained / losers.max(1) as f32
}

/// Up to the time that every rank has reported.
pub fn work(world: &World, losses: &[Losses]) -> Work {
    let until = world.records.iter().map(|record| record.seconds() as f32).fold(f32::MAX, f32::min);
    let spans = Spans::like_windows(until);
    let witnesses = losses.iter().step_by(losses.len().div_ceil(MOST_WITNESSES));
    let slowed: Vec<_> =
        witnesses.map(|own| own.spans.means_over(&spans, |i| own.slowed[i])).collect();
    let shares =
        (0..spans.len()).map(|i| put_down_to_work(slowed.iter().map(|own| own[i]).collect()));
    Work { shares: shares.collect(), spans }
}

/// For each of the work's spans: what the rank that waited least lost in its calls, beyond what it may
/// have waited for a noisy rank.
pub fn in_network(world: &World, losses: &[Losses], work: &Work) -> Vec<f32> {
    let spans = &work.spans;
    // The least share in MPI, that rank's loss there, and the most that any rank lost itself.
    let mut extremes = vec![(f32::MAX, 0.0, 0.0f32); spans.len()];
    for (records, losses) in world.records.chunks(RANKS_AT_ONCE).zip(losses.chunks(RANKS_AT_ONCE)) {
        let ranks = each(records.len(), |rank| {
            let (windows, own) = (&records[rank].windows, &losses[rank]);
            let mpi = own.spans.means_over(spans, |i| share(windows[i].mpi));
            let (in_messages, lost) =
                (own.spans.means_over(spans, |i| own.in_messages[i]), own.own(work));
            (mpi, in_messages, own.spans.means_over(spans, |i| lost[i]))
        });
        for (mpi, in_messages, lost) in ranks {
            for (i, (least, of_least, most)) in extremes.iter_mut().enumerate() {
                if mpi[i] < *least {
                    (*least, *of_least) = (mpi[i], in_messages[i]);
                }
                *most = most.max(lost[i]);
            }
        }
    }
    let lost: Vec<f32> =
        extremes.into_iter().map(|(_, in_messages, most)| in_messages - most).collect();
    without_heavy_steps(&lost).collect()
}
