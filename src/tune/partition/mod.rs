//! Parts of exact sizes with little traffic between them: recursive bisection, and then pairs of
//! parts are split anew. Effort is counted in edges, never in time, so the result is always the same.

mod bisect;
mod graph;
mod refine;
#[cfg(test)]
mod tests;

pub use graph::Graph;

use bisect::bisect;
use rayon::prelude::*;
use refine::refine;
use std::cmp::Reverse;

const MOST_TRIES: usize = 8;
const MOST_ATTEMPTS: usize = 8;
const MOST_ROUNDS: u64 = 12;
/// Each round takes the heaviest pairs, this many for each part.
const PAIRS_PER_PART: usize = 4;

/// The members of each part.
pub type Parts = Vec<Vec<u32>>;

/// Consecutive vertices, as launchers place ranks.
pub fn blocks(sizes: &[u32]) -> Parts {
    let mut vertices = 0..;
    sizes.iter().map(|size| vertices.by_ref().take(*size as usize).collect()).collect()
}

fn seat(part: u32, members: &[u32], part_of: &mut [u32], position_of: &mut [u32]) {
    for (position, member) in (0..).zip(members) {
        (part_of[*member as usize], position_of[*member as usize]) = (part, position);
    }
}

/// Each vertex's part, and its position there.
pub fn locate(parts: &[Vec<u32>]) -> (Vec<u32>, Vec<u32>) {
    let vertices = parts.iter().map(Vec::len).sum();
    let (mut part_of, mut position_of) = (vec![0; vertices], vec![0; vertices]);
    for (part, members) in (0..).zip(parts) {
        seat(part, members, &mut part_of, &mut position_of);
    }
    (part_of, position_of)
}

/// Turns positions among the members into the members.
pub fn named(parts: Parts, members: &[u32]) -> Parts {
    let name = |part: Vec<u32>| part.into_iter().map(|i| members[i as usize]).collect();
    parts.into_iter().map(name).collect()
}

fn sides(is_second: &[bool]) -> Parts {
    let side = |wanted| (0..).zip(is_second).filter(move |own| *own.1 == wanted).map(|own| own.0);
    vec![side(false).collect(), side(true).collect()]
}

/// Splitting by a factor of the count, as 9 into 3 and 6, suits grids. Attempts take turns at the
/// smallest factor, the largest and none.
fn parts_on_first_side(count: usize, attempt: u64) -> usize {
    let mut factors = [2, 3, 5, 7].into_iter().filter(|factor| count.is_multiple_of(*factor));
    let factor = [factors.clone().next(), factors.next_back(), None][attempt as usize % 3];
    factor.map_or(count / 2, |own| count / own * (own / 2))
}

fn halved(graph: &Graph, sizes: &[u32], tries: usize, attempt: u64) -> Parts {
    if sizes.len() == 1 {
        return blocks(sizes);
    }
    let (first, second) = sizes.split_at(parts_on_first_side(sizes.len(), attempt));
    let halves = sides(&bisect(graph, first.iter().sum(), tries, attempt).1);
    let (half_of, position_of) = locate(&halves);
    let within = |half: u32, sizes| {
        let members = &halves[half as usize];
        let own = graph.among(members, |i| (half_of[i] == half).then_some(position_of[i]));
        named(halved(&own, sizes, tries, attempt), members)
    };
    let (first, second) = rayon::join(|| within(0, first), || within(1, second));
    [first, second].concat()
}

/// The pairs of parts that talk most, in batches that name no part twice.
fn heavy_pairs(graph: &Graph, parts: &Parts, part_of: &[u32]) -> Vec<Vec<[usize; 2]>> {
    let between = graph.contracted(parts.iter().map(Vec::as_slice), part_of);
    let of_part = |own: usize| {
        let later = between.edges(own).iter().filter(move |(to, _)| *to as usize > own);
        later.map(move |(to, weight)| (Reverse(*weight), [own, *to as usize]))
    };
    let mut pairs: Vec<_> = (0..parts.len()).flat_map(of_part).collect();
    pairs.sort_unstable();
    let (mut batches, mut free_from) = (Vec::new(), vec![0; parts.len()]);
    for (_, [a, b]) in pairs.into_iter().take(PAIRS_PER_PART * parts.len()) {
        let batch = free_from[a].max(free_from[b]);
        (free_from[a], free_from[b]) = (batch + 1, batch + 1);
        batches.resize(batches.len().max(batch + 1), Vec::new());
        batches[batch].push([a, b]);
    }
    batches
}

/// Splits pairs of parts anew where that is better, until it no longer is or the effort is spent.
fn polished(graph: &Graph, mut parts: Parts, effort: usize) -> Parts {
    let (mut spent, mut changed_in) = (0, vec![0; parts.len()]);
    let (mut part_of, mut position_of) = locate(&parts);
    for round in 1..=MOST_ROUNDS {
        if spent > effort || changed_in.iter().all(|last| last + 1 < round) {
            break;
        }
        for mut batch in heavy_pairs(graph, &parts, &part_of) {
            batch.retain(|pair| pair.iter().any(|part| changed_in[*part] + 1 >= round));
            if spent > effort || batch.is_empty() {
                continue;
            }
            // A rank that talks to all is in every pair, and brings all its edges to each.
            spent += batch.iter().flatten().map(|part| graph.work_of(&parts[*part])).sum::<usize>();
            let split_anew = |&[a, b]: &[usize; 2]| {
                let (members, first) = ([&parts[a][..], &parts[b]].concat(), parts[a].len() as u32);
                let both = graph.among(&members, |i| match part_of[i] as usize {
                    part if part == a => Some(position_of[i]),
                    part => (part == b).then_some(first + position_of[i]),
                });
                let mut is_second: Vec<_> = (0..members.len() as u32).map(|i| i >= first).collect();
                let before = (0, both.cut(&is_second));
                let refined = (refine(&both, &mut is_second, first), is_second);
                let (score, is_second) = refined.min(bisect(&both, first, 1, round));
                (score < before).then(|| ([a, b], named(sides(&is_second), &members)))
            };
            let better: Vec<_> = batch.par_iter().filter_map(split_anew).collect();
            for (part, members) in
                better.into_iter().flat_map(|(pair, new)| pair.into_iter().zip(new))
            {
                seat(part as u32, &members, &mut part_of, &mut position_of);
                (parts[part], changed_in[part]) = (members, round);
            }
        }
    }
    parts
}

/// Parts of one size go in the order of their lowest members, so that low ranks stay on the first nodes.
fn in_order(mut parts: Parts) -> Parts {
    parts.iter_mut().for_each(|members| members.sort_unstable());
    let mut places: Vec<usize> = (0..parts.len()).collect();
    places.sort_by_key(|place| parts[*place].len());
    parts.sort_by_key(|members| (members.len(), members[0]));
    let mut placed: Vec<_> = places.into_iter().zip(parts).collect();
    placed.sort_unstable_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, members)| members).collect()
}

/// Blocks, unless something is better. No size is 0, and `effort` is about how many edges may be bisected.
pub fn partition(graph: &Graph, sizes: &[u32], effort: usize) -> Parts {
    if sizes.len() == 1 || sizes.len() == graph.vertices() {
        return blocks(sizes);
    }
    let depth = sizes.len().next_power_of_two().ilog2() as usize;
    let passes = effort / (graph.work() * depth);
    let tries = (passes * 2 / 3).clamp(1, MOST_TRIES);
    let attempts = (passes / (2 * tries)).clamp(1, MOST_ATTEMPTS);
    let cut = |parts: &Parts| graph.cut(&locate(parts).0);
    let attempt = |i: usize| {
        let mut start = halved(graph, sizes, tries, i as u64);
        if i == 0 {
            start = std::cmp::min_by_key(blocks(sizes), start, cut);
        }
        let parts = polished(graph, start, effort / (3 * attempts));
        (cut(&parts), i, parts)
    };
    let (.., best) = (0..attempts).into_par_iter().map(attempt).min().expect("there is an attempt");
    in_order(best)
}
