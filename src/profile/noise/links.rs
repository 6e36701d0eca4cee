//! Noise in the network, and whose link it is.
//!
//! Ranks that exchange messages all wait for a slow link, so their times cannot show where it is.
//! TCP's own count of the time that each rank's data was on its way does.

use super::compare::Together;
use super::episodes::{Episode, Standard, episodes};
use super::losses::Losses;
use crate::profile::record::share;
use crate::profile::world::World;

/// Each with the place of the sender's record, where that is known.
pub fn slow_links(
    world: &World,
    losses: &[Losses],
    together: &Together,
    standard: Standard,
) -> Vec<(Option<usize>, Episode)> {
    let uses_tcp =
        world.records.iter().any(|record| record.windows.iter().any(|own| own.tcp_kib > 0));
    if world.hosts.len() < 2 && !uses_tcp {
        return Vec::new();
    }
    let loop_start = losses.iter().map(|own| own.loop_start).fold(0.0, f32::max);
    let found = episodes(&together.spans, &together.in_network, standard, loop_start);
    let sender = |episode: &Episode| {
        let rises = world.records.iter().zip(losses).map(|(record, own)| {
            let sending = |span| own.spans.mean_over(span, |i| share(record.windows[i].sending));
            let before = loop_start.min(episode.span.start)..episode.span.start;
            own.spans.mean_over(&episode.span, |i| share(record.windows[i].sending))
                - sending(&before)
        });
        let (place, rise) = rises.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (rise > 0.0).then_some(place)
    };
    found.into_iter().map(|episode| (sender(&episode), episode)).collect()
}
