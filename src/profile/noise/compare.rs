//! The second assertion: that a rank takes what the others take. What slows them all alike is more
//! work, and what one gains as another loses is work that has moved.

use super::losses::Losses;
use crate::profile::curve::Spans;
use crate::profile::record::share;
use crate::profile::world::{World, each};

/// So many ranks, spread evenly, stand for all.
const MOST_WITNESSES: usize = 64;

/// What the ranks lost between them, on spans that are common to all.
pub struct Together {
    pub spans: Spans,
    /// The slowdown that is put down to work.
    pub work: Vec<f32>,
    /// In the calls of the rank that waited least, and not on account of any rank.
    pub in_network: Vec<f32>,
}

fn put_down_to_work(mut slowed: Vec<f32>) -> f32 {
    slowed.sort_by(f32::total_cmp);
    let gained: f32 = slowed.iter().map(|own| (-own).max(0.0)).sum();
    let losers = slowed.iter().filter(|own| **own > 0.0).count();
    // The lower quartile, since a bad host may have half of the ranks.
    slowed[(slowed.len() - 1) / 4].max(0.0) + gained / losers.max(1) as f32
}

impl Together {
    /// Up to the time that every rank has reported.
    pub fn of(world: &World, losses: &[Losses]) -> Self {
        let until =
            world.records.iter().map(|record| record.seconds() as f32).fold(f32::MAX, f32::min);
        let spans = Spans::like_windows(until);
        let witnesses = losses.iter().step_by(losses.len().div_ceil(MOST_WITNESSES));
        let slowed: Vec<_> =
            witnesses.map(|own| own.spans.means_over(&spans, |i| own.slowed[i])).collect();
        let work =
            (0..spans.len()).map(|i| put_down_to_work(slowed.iter().map(|own| own[i]).collect()));

        // For each span: the least share in MPI, that rank's loss there, and the most that any lost itself.
        let mut extremes = vec![(f32::MAX, 0.0, 0.0f32); spans.len()];
        for (records, losses) in world.records.chunks(1024).zip(losses.chunks(1024)) {
            let ranks = each(records.len(), |rank| {
                let (windows, own) = (&records[rank].windows, &losses[rank]);
                let mpi = own.spans.means_over(&spans, |i| share(windows[i].mpi));
                let in_messages = own.spans.means_over(&spans, |i| own.in_messages[i]);
                (mpi, in_messages, own.spans.means_over(&spans, |i| own.own(i)))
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
        let in_network =
            extremes.into_iter().map(|(_, in_messages, most)| in_messages - most).collect();
        Self { work: work.collect(), in_network, spans }
    }

    /// For each of a rank's windows, how much it was slowed beyond that.
    pub fn beyond_work(&self, own: &Losses) -> Vec<f32> {
        let known = self.spans.means_over(&own.spans, |_| 1.0);
        let work = self.spans.means_over(&own.spans, |i| self.work[i]);
        own.slowed
            .iter()
            .zip(known)
            .zip(work)
            .map(|((slowed, known), work)| slowed * known - work)
            .collect()
    }
}
