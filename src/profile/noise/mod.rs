//! System noise, found by asserting that what repeats takes what it took before and what it takes on
//! the other ranks.

mod compare;
mod episodes;
mod excess;
mod heat;
mod links;
mod losses;
#[cfg(test)]
mod tests;

pub use heat::Heat;
pub use links::weak_link;

use super::curve::{Spans, length};
use super::world::{World, each};
use crate::figures::whole_percent;
use crate::units::Seconds;
use crate::worded::worded;
use episodes::{Episode, SUSTAINED, Standard, episodes};
use losses::{Losses, Work};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::ops::Range;

/// A job that is 20% slower has lost a sixth of its time. The kernel's word needs no more proof.
const STARVED: Standard = Standard { least_share: 0.09, least_windows: 1, may_be_work: false };
const SLOWED: Standard =
    Standard { least_share: 0.12, least_windows: SUSTAINED, may_be_work: true };
const PARTS_OF_A_RUN: usize = 500;

worded! {
    /// What suffered.
    NoiseKind as "kind of noise" {
        Compute = "compute",
        Network = "network",
        Io = "io",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Noise {
    pub kind: NoiseKind,
    /// The one that lost the most. A fabric that slows every rank does not show whose link it is.
    pub rank: Option<u32>,
    pub host: Option<String>,
    /// All of the host's that suffered.
    pub ranks: Vec<u32>,
    pub start_seconds: f64,
    pub end_seconds: f64,
    pub lost_seconds: f64,
    /// 0.25 if the same work took a quarter longer.
    pub slowdown: f64,
    /// The kernel had the rank waiting for a CPU, as beside another process or under a CPU limit.
    pub is_starved: bool,
}

impl Noise {
    /// `place` is of a record.
    fn new(world: &World, place: Option<usize>, kind: NoiseKind, episode: &Episode) -> Self {
        let rank = place.map(|i| world.records[i].header.rank);
        let rounded = |figure: f32| (f64::from(figure) * 1000.0).round() / 1000.0;
        let share = (episode.lost / length(&episode.span)).min(0.999);
        Self {
            kind,
            rank,
            host: place.map(|i| world.host(i).name.clone()),
            ranks: rank.into_iter().collect(),
            start_seconds: rounded(episode.span.start),
            end_seconds: rounded(episode.span.end),
            lost_seconds: rounded(share * length(&episode.span)),
            slowdown: rounded(share / (1.0 - share)),
            is_starved: false,
        }
    }

    fn span(&self) -> Range<f32> {
        self.start_seconds as f32..self.end_seconds as f32
    }

    pub fn what_suffered(&self) -> &'static str {
        match self.kind {
            NoiseKind::Compute if self.is_starved => "compute, for want of a CPU",
            NoiseKind::Compute => "compute",
            NoiseKind::Network => "the network",
            NoiseKind::Io => "I/O",
        }
    }

    /// Whether the two are of one disturbance.
    pub fn goes_with(&self, other: &Self) -> bool {
        (self.kind, &self.host) == (other.kind, &other.host)
            && self.start_seconds <= other.end_seconds
            && other.start_seconds <= self.end_seconds
    }
}

impl Display for Noise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.rank.zip(self.host.as_ref()), self.ranks.len()) {
            (None, _) => write!(f, "all ranks")?,
            (Some((rank, host)), ..=1) => write!(f, "rank {rank} on {host}")?,
            (Some((rank, host)), count) => {
                write!(f, "rank {rank} and {} more on {host}", count - 1)?
            }
        }
        let cause = self.what_suffered();
        let [start, end] = [self.start_seconds, self.end_seconds].map(Seconds);
        write!(f, ", from {start} to {end}: {} slower, in {cause}", whole_percent(self.slowdown))
    }
}

/// One for each disturbance of a host, told by its worst rank, earliest first.
fn merged(mut noise: Vec<Noise>) -> Vec<Noise> {
    noise.sort_by(|a, b| {
        (a.kind, &a.host).cmp(&(b.kind, &b.host)).then(a.start_seconds.total_cmp(&b.start_seconds))
    });
    noise.dedup_by(|later, kept| {
        let is_same = later.goes_with(kept);
        if is_same {
            if later.lost_seconds > kept.lost_seconds {
                std::mem::swap(later, kept);
            }
            kept.ranks.append(&mut later.ranks);
        }
        is_same
    });
    for own in &mut noise {
        own.ranks.sort_unstable();
        own.ranks.dedup();
    }
    noise.sort_by(|a, b| a.start_seconds.total_cmp(&b.start_seconds));
    noise
}

pub struct Findings<'a> {
    world: &'a World,
    losses: Vec<Losses>,
    work: Work,
    pub noise: Vec<Noise>,
}

impl<'a> Findings<'a> {
    pub fn of(world: &'a World) -> Self {
        let losses = each(world.records.len(), |i| Losses::of(&world.records[i]));
        let work = compare::work(world, &losses);
        let of_ranks = each(losses.len(), |place| {
            let own = &losses[place];
            let find = |kind, lost: &[f32], standard| {
                let found = episodes(&own.spans, lost, standard, own.loop_start).into_iter();
                found.map(move |episode| Noise::new(world, Some(place), kind, &episode))
            };
            let starved = find(NoiseKind::Compute, &own.starved, STARVED);
            let starved = starved.filter(|_| !world.host(place).is_crowded);
            let starved = starved.map(|noise| Noise { is_starved: true, ..noise });
            let slowed = find(NoiseKind::Compute, &own.slowed_beyond(&work), SLOWED);
            starved
                .chain(slowed)
                .chain(find(NoiseKind::Io, &own.in_files, SLOWED))
                .collect::<Vec<_>>()
        });
        let of_links = links::slow_links(world, &losses, &work, SLOWED).into_iter();
        let of_links =
            of_links.map(|(place, episode)| Noise::new(world, place, NoiseKind::Network, &episode));
        Self {
            world,
            noise: merged(of_ranks.into_iter().flatten().chain(of_links).collect()),
            losses,
            work,
        }
    }

    /// The share of the run that was lost, if all ranks waited for the one that was worst off.
    pub fn lost_share(&self) -> f64 {
        let parts = Spans::even(PARTS_OF_A_RUN, self.world.seconds() as f32);
        f64::from(heat::worst_shares(self.noise.iter(), &parts).iter().sum::<f32>())
            / PARTS_OF_A_RUN as f64
    }

    pub fn heat(&self) -> Heat {
        let of_network: Vec<_> =
            self.noise.iter().filter(|own| own.kind == NoiseKind::Network).collect();
        Heat::of(self.world, &self.losses, &self.work, &of_network)
    }
}
