use super::*;
use rand::{Rng, SeedableRng};

#[test]
fn large_sides_get_exactly_their_ranks_from_irregular_traffic() {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(2);
    let flow = |from| (from, random.gen_range(0..from), 1 << random.gen_range(0..20));
    let flows: Vec<_> = (0..3000).map(|i| 1 + i / 3).map(flow).collect();
    let graph = Graph::new(1001, flows.into_iter());
    for first in [1, 333, 500, 1000] {
        let ((off, cut), is_second) = bisect(&graph, first, 4, 0);
        assert_eq!(is_second.iter().filter(|own| !**own).count(), first as usize);
        assert_eq!((off, cut), (0, graph.cut(&is_second)));
    }
}

#[test]
fn a_hubs_edges_count_against_the_effort_in_each_of_its_pairs() {
    // Rank 0 talks to all, which makes its pairs the heaviest. Ranks 4 and 8 would do better together.
    let spokes = (1..1024).map(|to| (0, to, if (4..12).contains(&to) { 4 } else { 100 }));
    let graph = Graph::new(1024, spokes.chain([(4, 8, 10)]));
    let start = blocks(&[4; 256]);
    let polished_in = |passes| polished(&graph, start.clone(), passes * graph.work());
    assert!(polished_in(4) == start);
    assert!(polished_in(40) != start);
}
