//! Working out a job's profile from its ranks' records.

use super::digest::Digest;
use super::format::SIZE_CLASSES;
use super::limits;
use super::noise::Findings;
use super::record::{self, Record};
use super::steps::StepClock;
use super::summary::{CallTotal, Profile, RankTotal, SizeClass, Step};
use super::time_split::{Split, split};
use super::world::World;
use crate::units::Gib;
use std::collections::BTreeMap;

fn microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

impl RankTotal {
    fn of(record: Record, split: Split) -> Self {
        let mut sent_to: Vec<_> =
            record.peers.iter().map(|peer| (peer.rank as u32, peer.bytes, peer.messages)).collect();
        sent_to.sort_unstable();
        Self {
            rank: record.header.rank,
            host: record.host(),
            compute_seconds: microseconds(split.compute),
            communication_seconds: microseconds(split.communication),
            waiting_seconds: microseconds(split.waiting),
            io_seconds: microseconds(split.io),
            peak_memory_bytes: record.header.peak_bytes,
            sent_bytes: record.header.sent_bytes,
            sent_to,
        }
    }
}

fn calls(world: &World) -> BTreeMap<String, CallTotal> {
    let mut totals = BTreeMap::<_, CallTotal>::new();
    for call in world.records.iter().flat_map(|record| &record.calls) {
        let total = totals.entry(&call.name).or_default();
        total.count = total.count.saturating_add(call.count);
        total.bytes = total.bytes.saturating_add(call.bytes);
        total.seconds += record::seconds(call.time);
    }
    let named = totals.into_iter().map(|(name, total)| {
        (
            format!("MPI_{}", record::text(name)),
            CallTotal { seconds: microseconds(total.seconds), ..total },
        )
    });
    named.collect()
}

fn message_sizes(world: &World) -> Vec<SizeClass> {
    let class = |i: usize| SizeClass {
        least_bytes: (1 << i) / 2,
        most_bytes: (1 << i) - 1,
        count: world
            .records
            .iter()
            .fold(0, |sum, record| sum.saturating_add(record.header.sizes[i])),
    };
    (0..SIZE_CLASSES).map(class).filter(|class| class.count > 0).collect()
}

/// What all hosts sent to other hosts.
fn bytes_between_hosts(world: &World) -> f64 {
    let host_of = |rank: u64| {
        let place = world.records.binary_search_by_key(&rank, |record| record.header.rank.into());
        place.ok().map(|i| world.host_of[i])
    };
    let hosts = world.hosts.len() as f64;
    let of_rank = |(record, host): (&Record, &usize)| {
        let sum = |is_wanted: &dyn Fn(u64) -> bool| -> f64 {
            record
                .peers
                .iter()
                .filter(|peer| is_wanted(peer.rank))
                .map(|peer| peer.bytes as f64)
                .sum()
        };
        let unlisted = record.header.sent_bytes as f64 - sum(&|_| true);
        // A collective needs to take about one copy out of each host.
        let unrouted = record.header.unrouted_bytes as f64 * hosts / world.records.len() as f64;
        sum(&|rank| host_of(rank) != Some(*host)) + (unlisted + unrouted) * (1.0 - hosts.recip())
    };
    world.records.iter().zip(&world.host_of).map(of_rank).sum()
}

fn digest(world: &World, splits: &[Split], noise_fraction: f64) -> Digest {
    let sum = |of: fn(&Record) -> f64| world.records.iter().map(of).sum::<f64>();
    let (seconds, all_seconds) = (world.seconds(), sum(Record::seconds));
    let fraction = |of: fn(&Split) -> f64| Some(splits.iter().map(of).sum::<f64>() / all_seconds);
    let messages = sum(|own| own.header.sizes.iter().map(|count| *count as f64).sum());
    let bytes = sum(|own| own.header.sent_bytes as f64 + own.header.unrouted_bytes as f64);
    let peaks =
        world.records.iter().map(|record| record.header.peak_bytes as f64 / Gib(1.0).bytes());
    let is_whole = world.records.len() == world.ranks() as usize;
    Digest {
        profiled_seconds: Some(seconds),
        mpi_fraction: fraction(|own| own.communication + own.waiting),
        wait_fraction: fraction(|own| own.waiting),
        io_fraction: fraction(|own| own.io),
        messages_per_second: Some(messages / all_seconds),
        message_bytes: (messages > 0.0).then(|| bytes / messages),
        network_bytes_per_second: Some(
            bytes_between_hosts(world) / world.hosts.len() as f64 / seconds,
        ),
        rank_memory_gib: peaks.reduce(f64::max),
        total_memory_gib: is_whole.then(|| {
            world.hosts.iter().map(|host| host.peak_bytes).sum::<f64>() / Gib(1.0).bytes()
        }),
        noise_fraction: Some(noise_fraction),
    }
}

fn notes(world: &World) -> Vec<String> {
    let (reported, ranks, others) = (world.records.len(), world.ranks() as usize, world.other_jobs);
    let notes = [
        (reported < ranks).then(|| {
            format!("Only {reported} of {ranks} ranks left a record; the others' hosts must share the folder, and be of the same platform.")
        }),
        (!world.has_finished()).then(|| "The job did not reach MPI_Finalize, so its last moments may be missing.".to_owned()),
        world.has_listeners().then(|| "Other threads than the main one spent most of the time in MPI, and the rest may have computed meanwhile.".to_owned()),
        (others > 0).then(|| match ranks {
            1 => format!("{} separate jobs of one rank ran, as when the launcher is not of the program's MPI. This is the longest.", others + 1),
            _ => format!("{} MPI jobs ran. This is the longest.", others + 1),
        }),
    ];
    notes.into_iter().flatten().collect()
}

impl Profile {
    pub fn of(world: World) -> Self {
        let (findings, splits) = (Findings::of(&world), split(&world));
        let computing = splits.iter().map(|split| split.compute);
        let mean = computing.clone().sum::<f64>() / splits.len() as f64;
        let step = StepClock::of(&world).map(|clock| {
            let (count, seconds) = (clock.count(), clock.pace(f64::MAX));
            Step { count, seconds, fraction: (count as f64 * seconds / world.seconds()).min(1.0) }
        });
        let mut profile = Self {
            ranks: Some(world.ranks()),
            has_finished: world.has_finished(),
            digest: digest(&world, &splits, findings.lost_share()),
            imbalance: (mean > 0.0).then(|| computing.fold(mean, f64::max) / mean - 1.0),
            step,
            notes: notes(&world),
            calls: calls(&world),
            message_sizes: message_sizes(&world),
            heat: findings.heat(),
            noise: { findings }.noise,
            ..Self::default()
        };
        profile.limits = limits::in_words(&profile.digest, profile.imbalance, &world, &splits);
        let ranks = world.records.into_iter().zip(splits);
        profile.by_rank = ranks.map(|(record, split)| RankTotal::of(record, split)).collect();
        profile
    }
}
