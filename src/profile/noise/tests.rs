//! Simulated jobs, whose ranks keep in step. tests/cli/profile.rs has recorded ones.

use super::{Findings, Noise, NoiseKind};
use crate::profile::format::{Assertion, Header, WHOLE, Window};
use crate::profile::{Profile, Record, World};
use bytemuck::Zeroable;
use proptest::prelude::*;

const STEPS: usize = 60;
const WORK: f32 = 0.08;
const MESSAGES: f32 = 0.02;

/// Seconds that a step takes beyond the usual. Each step is a window.
#[derive(Clone, Copy, Default)]
struct More {
    on_cpu: f32,
    delayed: f32,
    asleep: f32,
    on_disk: f32,
    in_network: f32,
}

fn world(ranks: u32, per_host: u32, more: impl Fn(u32, usize) -> More) -> World {
    let stretch = |rank, step| {
        let own: More = more(rank, step);
        WORK + own.on_cpu + own.delayed + own.asleep + own.on_disk
    };
    let length = |step| {
        (0..ranks).map(|rank| stretch(rank, step) + more(rank, step).in_network).fold(0.0, f32::max)
            + MESSAGES
    };
    let lengths: Vec<f32> = (0..STEPS).map(length).collect();
    let record = |rank| {
        let mut end = 0.0;
        let window = |(step, length): (usize, &f32)| {
            let (own, work) = (more(rank, step), stretch(rank, step));
            let share = |seconds: f32| (seconds / length * WHOLE as f32) as u16;
            end += length;
            Window {
                end: (end * 1e9) as u64,
                mpi: share(length - work),
                delayed: share(own.delayed),
                asleep: share(own.asleep + own.on_disk),
                backlog: share(own.in_network),
                disk_kib: u32::from(own.on_disk > 0.0),
                stretches: Assertion { taken: share(work), usual: share(WORK) },
                messages: Assertion { taken: share(length - work), usual: share(MESSAGES) },
                ..Window::default()
            }
        };
        let mut header = Header { rank, ranks, cpus: [0; 16], sent_bytes: 1, ..Header::zeroed() };
        (header.host[0], header.cpus[0]) = (b'a' + (rank / per_host) as u8, 0xff);
        Record {
            header,
            windows: lengths.iter().enumerate().map(window).collect(),
            calls: vec![],
            peers: vec![],
        }
    };
    World::of((0..ranks).map(record).collect()).unwrap()
}

fn noise(ranks: u32, more: impl Fn(u32, usize) -> More) -> Vec<Noise> {
    Findings::of(&world(ranks, 4, more)).noise
}

fn only_if(applies: bool, more: More) -> More {
    if applies { more } else { More::default() }
}

fn on_cpu(seconds: f32) -> More {
    More { on_cpu: seconds, ..More::default() }
}

fn asleep(seconds: f32) -> More {
    More { asleep: seconds, ..More::default() }
}

#[test]
fn a_spell_is_told_with_its_rank_host_times_and_size() {
    let found = noise(8, |rank, step| only_if(rank == 5 && (20..40).contains(&step), on_cpu(0.05)));
    let told: Vec<String> = found.iter().map(Noise::to_string).collect();
    assert_eq!(told, ["rank 5 on b, from 2.0s to 5.0s: 50% slower, in compute"]);
}

#[test]
fn a_bad_host_with_half_of_the_ranks_is_one_finding_and_its_loss_counts_once() {
    let world = world(8, 4, |rank, step| only_if(rank >= 4 && step >= 30, on_cpu(0.1)));
    let profile = Profile::of(world);
    assert_eq!((profile.noise.len(), profile.noisy_host()), (1, Some("b")));
    assert_eq!(profile.noise[0].ranks, [4, 5, 6, 7]);
    assert!((profile.digest.noise_fraction.unwrap() - 1.0 / 3.0).abs() < 0.01);
}

#[test]
fn a_rank_that_is_kept_from_its_cpu_from_the_start_is_found_unless_the_job_crowds_itself() {
    let more = |rank, _| only_if(rank == 0, More { delayed: 0.03, ..More::default() });
    assert!(noise(2, more)[0].is_starved);
    assert!(Findings::of(&world(9, 9, more)).noise.is_empty());
    let mut threaded = world(2, 2, more).records;
    threaded.iter_mut().for_each(|record| record.header.busy_cpus = 500);
    assert!(Findings::of(&World::of(threaded).unwrap()).noise.is_empty());
}

#[test]
fn a_slow_disk_is_noise_though_every_rank_has_it() {
    let found = noise(4, |_, step| only_if(step >= 30, More { on_disk: 0.04, ..More::default() }));
    assert_eq!((found.len(), found[0].kind, found[0].ranks.len()), (1, NoiseKind::Io, 4));
}

#[test]
fn stops_that_begin_late_are_noise_however_far_apart() {
    let found =
        noise(2, |rank, step| only_if(rank == 1 && step >= 30 && step % 5 == 0, asleep(0.3)));
    assert_eq!((found.len(), found[0].rank), (1, Some(1)));
}

#[test]
fn a_link_that_was_always_slow_is_no_spell_but_is_named() {
    let more = |rank, _| only_if(rank == 9, More { in_network: 0.1, ..More::default() });
    let profile = Profile::of(world(12, 4, more));
    assert!(
        profile.noise.is_empty() && profile.limits[0].contains("link of c"),
        "{:?}",
        profile.limits
    );
}

#[test]
fn pages_that_a_hosts_ranks_share_count_once() {
    let mut records = world(8, 4, |_, _| More::default()).records;
    records
        .iter_mut()
        .for_each(|own| (own.header.peak_bytes, own.header.shared_bytes) = (5 << 30, 4 << 30));
    assert_eq!(Profile::of(World::of(records).unwrap()).digest.total_memory_gib, Some(16.0));
}

#[test]
fn work_is_not_noise() {
    type Job = fn(u32, usize) -> More;
    let cases: [(&str, Job); 7] = [
        ("a steady imbalance", |rank, _| on_cpu(0.03 * rank as f32)),
        ("a heavier phase", |_, step| only_if(step >= 25, on_cpu(0.1))),
        ("a drift", |rank, step| only_if(rank == 0, on_cpu(0.0005 * step as f32))),
        ("one long checkpoint", |rank, step| only_if(rank == 0 && step == 30, asleep(5.0))),
        ("irregular regridding", |rank, step| {
            only_if(rank == 0 && [20, 24, 33, 36, 44].contains(&step), on_cpu(1.0))
        }),
        ("regular bursts", |rank, step| {
            only_if(rank == 0 && step % 21 >= 13 && step % 21 < 17, on_cpu(0.1))
        }),
        ("work that moves", |rank, step| {
            only_if(step >= 30, on_cpu([0.04, -0.04, 0.0, 0.0][rank as usize]))
        }),
    ];
    for (case, more) in cases {
        assert!(noise(4, more).is_empty(), "{case}: {:?}", noise(4, more));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_regular_heavy_step_is_never_noise(every in 2..25usize, seconds in 0.02..2.0f32, sleeps: bool) {
        let heavy = if sleeps { asleep(seconds) } else { on_cpu(seconds) };
        let found = noise(8, |rank, step| only_if(rank == 0 && step % every == every - 1, heavy));
        prop_assert!(found.is_empty(), "{found:?}");
    }

    #[test]
    fn a_fifth_slower_is_found_on_its_rank(victim in 0..8u32, start in 6..40usize, seconds in 0.02..0.5f32, cause in 0..5usize) {
        let (none, compute) = (More::default(), NoiseKind::Compute);
        let (more, kind) = [
            (on_cpu(seconds), compute),
            (asleep(seconds), compute),
            (More { delayed: seconds, ..none }, compute),
            (More { on_disk: seconds, ..none }, NoiseKind::Io),
            (More { in_network: seconds, ..none }, NoiseKind::Network),
        ][cause];
        let found = noise(8, |rank, step| only_if(rank == victim && (start..start + 15).contains(&step), more));
        prop_assert_eq!(found.iter().map(|own| (own.kind, own.rank)).collect::<Vec<_>>(), [(kind, Some(victim))]);
    }

    #[test]
    fn any_figures_in_a_record_give_a_profile_that_reads_back(figures in prop::collection::vec(any::<[u64; 5]>(), 1..20)) {
        let mut records = world(2, 1, |_, _| More::default()).records;
        records[1].windows = bytemuck::pod_collect_to_vec(&figures);
        records[1].windows.sort_by_key(|window| window.end);
        let records = records.iter().filter_map(|record| Record::parse(&record.to_bytes())).collect();
        let text = serde_json::to_string(&Profile::of(World::of(records).unwrap())).unwrap();
        prop_assert!(serde_json::from_str::<Profile>(&text).is_ok());
    }
}
