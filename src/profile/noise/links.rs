//! Noise in the network, and whose link it is.

use super::compare::in_network;
use super::episodes::{Episode, Standard, episodes};
use super::losses::{Losses, Work};
use crate::profile::curve::Spans;
use crate::profile::format::Window;
use crate::profile::record::{Record, share};
use crate::profile::world::World;
use std::ops::Range;

/// A link that loses one segment in this many is as bad as one that always has a backlog.
const RESENDING_WEIGHT: f32 = 20.0;
/// Less strain than this on a link, or less of a rise in it, is chance.
const LEAST_STRAIN: f32 = 0.05;
/// A link stands out if it has this many times the strain of those that carry as much.
const CONTRAST: f32 = 5.0;

fn strain(record: &Record, spans: &Spans, during: &Range<f32>) -> f32 {
    let of_window = |own: &Window| share(own.backlog) + RESENDING_WEIGHT * share(own.resent);
    spans.mean_over(during, |i| of_window(&record.windows[i]))
}

/// Each with the place of the sender's record, where that is known.
pub fn slow_links(
    world: &World,
    losses: &[Losses],
    work: &Work,
    standard: Standard,
) -> Vec<(Option<usize>, Episode)> {
    let uses_tcp =
        world.records.iter().any(|record| record.windows.iter().any(|own| own.segments > 0));
    if world.hosts.len() < 2 && !uses_tcp {
        return Vec::new();
    }
    let loop_start = losses.iter().map(|own| own.loop_start).fold(0.0, f32::max);
    let sender = |Episode { span, .. }: &Episode| {
        let rises = world.records.iter().zip(losses).map(|(record, own)| {
            strain(record, &own.spans, span)
                - strain(record, &own.spans, &(loop_start.min(span.start)..span.start))
        });
        let (place, rise) = rises.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (rise >= LEAST_STRAIN).then_some(place)
    };
    let found = episodes(&work.spans, &in_network(world, losses, work), standard, loop_start);
    found.into_iter().map(|episode| (sender(&episode), episode)).collect()
}

/// The host whose link is far more strained over the whole run than those of hosts that send as much.
/// A link that was slow from the start has no better time to be set beside.
pub fn weak_link(world: &World) -> Option<&str> {
    let mut hosts = vec![(0.0f32, 0.0); world.hosts.len()];
    for (record, host) in world.records.iter().zip(&world.host_of) {
        let own = strain(record, &Spans::of(&record.windows), &(0.0..record.seconds() as f32));
        hosts[*host] = (hosts[*host].0.max(own), hosts[*host].1 + record.header.sent_bytes as f64);
    }
    let (worst, (most, sent)) = hosts.iter().enumerate().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let alike = hosts.iter().enumerate().filter(|(i, own)| *i != worst && own.1 >= sent / 2.0);
    let next = alike.map(|(_, own)| own.0).reduce(f32::max)?;
    (*most >= LEAST_STRAIN.max(CONTRAST * next)).then(|| world.hosts[worst].name.as_str())
}
