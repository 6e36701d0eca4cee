//! Multilevel bisection: join heavy talkers until the graph is small, split that, and refine the
//! split as they are parted again (Karypis and Kumar, 1998).

use super::graph::Graph;
use super::refine::{Score, refine};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

const FEWEST_VERTICES: usize = 24;
/// No vertex grows beyond one in this many of all ranks.
const LARGEST_VERTEX: u32 = 12;
const FIRST_SPLITS: usize = 3;

/// Pairs each vertex with its heaviest free neighbour. Gives the smaller graph and each vertex's place
/// in it, unless too few found a partner.
fn coarsened(graph: &Graph, random: &mut Random) -> Option<(Graph, Vec<u32>)> {
    let (vertices, sizes) = (graph.vertices() as u32, &graph.sizes);
    let largest = sizes.iter().sum::<u32>() / LARGEST_VERTEX;
    let mut order: Vec<u32> = (0..vertices).collect();
    order.shuffle(random);
    let (mut partners, mut silent) = (vec![None; order.len()], None);
    for vertex in order {
        let (size, edges) = (sizes[vertex as usize], graph.edges(vertex as usize));
        if partners[vertex as usize].is_some() {
            continue;
        }
        let is_free = |other: u32| {
            partners[other as usize].is_none() && size + sizes[other as usize] <= largest
        };
        // Weight for size keeps the vertices alike, and the salt breaks ties at random.
        let salt: u32 = random.r#gen();
        let appeal = |(to, weight): &&(u32, i64)| {
            let density = *weight as f32 / sizes[*to as usize] as f32;
            (density.to_bits(), (to ^ salt).wrapping_mul(0x9e37_79b9))
        };
        let partner = match edges {
            [] => silent.replace(vertex).filter(|other| is_free(*other)),
            _ => edges.iter().filter(|(to, _)| is_free(*to)).max_by_key(appeal).map(|(to, _)| *to),
        };
        if let Some(partner) = partner {
            (partners[vertex as usize], partners[partner as usize]) = (Some(partner), Some(vertex));
        }
    }
    let pairs = (0..vertices).zip(partners).map(|(own, partner)| [own, partner.unwrap_or(own)]);
    let pairs: Vec<_> = pairs.filter(|[own, partner]| own <= partner).collect();
    let mut group_of = vec![0; vertices as usize];
    for (group, pair) in (0..).zip(&pairs) {
        pair.iter().for_each(|member| group_of[*member as usize] = group);
    }
    let groups = pairs.iter().map(|pair| &pair[usize::from(pair[0] == pair[1])..]);
    (10 * pairs.len() < 9 * group_of.len()).then(|| (graph.contracted(groups, &group_of), group_of))
}

fn once(graph: &Graph, first: u32, random: &mut Random) -> (Score, Vec<bool>) {
    let refined = |mut is_second: Vec<bool>| (refine(graph, &mut is_second, first), is_second);
    if graph.vertices() > FEWEST_VERTICES
        && let Some((coarse, group_of)) = coarsened(graph, random)
    {
        let (_, of_group) = once(&coarse, first, random);
        return refined(group_of.iter().map(|group| of_group[*group as usize]).collect());
    }
    // Restoring the balance grows the first side from one vertex.
    let grown = (0..FIRST_SPLITS).map(|_| {
        let start = random.gen_range(0..graph.vertices() as u32);
        refined((0..graph.vertices() as u32).map(|vertex| vertex != start).collect())
    });
    grown.min().expect("there is a first split")
}

/// The best of so many tries at a first side of `first` ranks: its score, and who is on the second.
pub fn bisect(graph: &Graph, first: u32, tries: usize, seed: u64) -> (Score, Vec<bool>) {
    let attempt = |i| once(graph, first, &mut Random::seed_from_u64(seed << 8 | i as u64));
    (0..tries).into_par_iter().map(attempt).min().expect("there is a try")
}
