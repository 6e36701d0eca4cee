use super::*;
use crate::profile::{Digest, Profile};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand::seq::SliceRandom;

fn layout(ranks_by_node: &[u32], sockets: u32) -> Layout {
    Layout::new(ranks_by_node.to_vec(), sockets, 1, None).unwrap()
}

/// A square grid with one byte between neighbours, numbered at random.
fn shuffled_grid(side: u32) -> Traffic {
    let mut names: Vec<u32> = (0..side * side).collect();
    names.shuffle(&mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
    let right = (0..side * side).filter(|i| i % side + 1 < side).map(|i| (i, i + 1));
    let pairs = right.chain((side..side * side).map(|i| (i - side, i)));
    let flow =
        |(a, b): (u32, u32)| Flow { from: names[a as usize], to: names[b as usize], bytes: 1 };
    Traffic::new(0, pairs.map(flow).collect())
}

#[test]
fn a_shuffled_grid_is_cut_into_squares_and_those_into_halves() {
    let traffic = shuffled_grid(12);
    for (nodes, between_nodes, between_sockets) in [(4, 24, 24), (9, 48, 36)] {
        let map = RankMap::by_traffic(&traffic, &layout(&spread(144, nodes), 2));
        let found = map.crossings(&traffic);
        assert_eq!((found.between_nodes, found.between_sockets), (between_nodes, between_sockets));
        assert_eq!(map.seats[0].node, 0);
    }
}

#[test]
fn ranks_stay_in_blocks_where_nothing_is_better() {
    let all_to_all = (0..144).map(|i| Flow { from: i / 12, to: i % 12, bytes: 7 });
    let layout = layout(&[5, 4, 3], 2);
    for flows in [all_to_all.collect(), Vec::new()] {
        assert_eq!(RankMap::by_traffic(&Traffic::new(12, flows), &layout), RankMap::block(&layout));
    }
}

#[test]
fn the_files_give_each_rank_its_host_and_cores() {
    let map = RankMap::block(&Layout::new(vec![2, 1], 2, 3, Some(16)).unwrap());
    let hosts = ["a".to_owned(), "b".to_owned()];
    assert_eq!(
        rankfile(&map, Some(&hosts)),
        "rank 0=a slot=0-2\nrank 1=a slot=8-10\nrank 2=b slot=0-2\n"
    );
    assert!(rankfile(&map, None).ends_with("rank 2=+n1 slot=0-2\n"));
    assert_eq!(host_list(&map, &hosts), "a\na\nb\n");
}

#[test]
fn a_gain_is_real_only_if_it_is_large_safe_and_saves_time() {
    const GB: u128 = 1_000_000_000;
    let crossings = |all, busiest| Crossings {
        between_nodes: all * GB,
        between_sockets: 0,
        busiest_node: busiest * GB,
    };
    let gain = |all, busiest| Gain {
        block: crossings(100, 50),
        placed: crossings(all, busiest),
        memory_bytes: [1e9, 2e9],
    };
    let lasting = |seconds| Profile {
        digest: Digest { profiled_seconds: Some(seconds), ..Digest::default() },
        ..Profile::default()
    };
    assert_eq!(gain(95, 10).verdict(None, None), Verdict::FewBytes);
    assert_eq!(gain(50, 50).verdict(None, None), Verdict::BusiestNodeIsNoBetter);
    let node = |gib| Some(Node { link_gbps: 10.0, memory: crate::units::Gib(gib) });
    assert_eq!(gain(50, 30).verdict(None, node(2.0)), Verdict::MemoryRunsShort);
    // 10 GB less each way are 8 s at 10 Gbit/s.
    assert_eq!(gain(50, 30).verdict(Some(&lasting(790.0)), node(4.0)), Verdict::Real);
    assert_eq!(gain(50, 30).verdict(Some(&lasting(810.0)), node(4.0)), Verdict::LittleTime);
}

fn cases() -> impl Strategy<Value = (Vec<u32>, u32, Vec<Flow>)> {
    (prop::collection::vec(1..9u32, 1..6), 1..4u32).prop_flat_map(|(sizes, sockets)| {
        let ranks: u32 = sizes.iter().sum();
        let flow = (0..ranks, 0..ranks, prop_oneof![0..4u64, 0..1u64 << 30, any::<u64>()]);
        let flow = flow.prop_map(|(from, to, bytes)| Flow { from, to, bytes });
        (Just(sizes), Just(sockets), prop::collection::vec(flow, 0..80))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_map_fills_the_same_seats_as_blocks_with_no_more_traffic((sizes, sockets, flows) in cases()) {
        let (layout, ranks) = (layout(&sizes, sockets), sizes.iter().sum());
        let map = RankMap::by_traffic(&Traffic::new(ranks, flows.clone()), &layout);
        let block = RankMap::block(&layout);
        let between_nodes = |map: &RankMap| -> u128 {
            let node = |rank: u32| map.seats[rank as usize].node;
            flows.iter().filter(|own| node(own.from) != node(own.to)).map(|own| u128::from(own.bytes)).sum()
        };
        prop_assert!(between_nodes(&map) <= between_nodes(&block));
        let mut seats = map.seats.clone();
        seats.sort_by_key(|seat| (seat.node, seat.core));
        prop_assert_eq!(seats, block.seats);
        let reversed = Traffic::new(ranks, flows.iter().rev().copied().collect());
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        prop_assert_eq!(one_thread.install(|| RankMap::by_traffic(&reversed, &layout)), map);
    }
}
