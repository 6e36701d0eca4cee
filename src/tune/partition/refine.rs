//! Improving a bisection by moving one vertex at a time, uphill too, and keeping the best state on
//! the way (Fiduccia and Mattheyses, 1982).

use super::graph::Graph;
use std::collections::BinaryHeap;

const MOST_PASSES: usize = 8;
/// A pass ends after a quarter of the vertices have moved in vain, within these bounds.
const PATIENCE: (usize, usize) = (12, 300);
/// On the way, a side may be off by one in this many of all ranks.
const LEEWAY: i64 = 50;

/// How many ranks a side is off beyond what is allowed, and then the cut. Less is better.
pub type Score = (i64, i64);

struct Bisection<'a> {
    graph: &'a Graph,
    is_second: &'a mut [bool],
    /// By how much each vertex's move would lower the cut.
    gains: Vec<i64>,
    /// The gain of a vertex that has no neighbour on the other side.
    inner_gains: Vec<i64>,
    cut: i64,
    /// The ranks that the first side has too many.
    surplus: i64,
    tolerance: i64,
    leeway: i64,
}

/// Each side's vertices by gain. Among equals the latest comes first, so that moves follow a front.
/// An entry whose gain has changed since is passed over.
#[derive(Default)]
struct Queues {
    sides: [BinaryHeap<(i64, u32, u32)>; 2],
    pushes: u32,
}

impl Queues {
    fn push(&mut self, is_second: bool, vertex: usize, gain: i64) {
        self.pushes = self.pushes.wrapping_add(1);
        self.sides[usize::from(is_second)].push((gain, self.pushes, vertex as u32));
    }

    fn best(&mut self, is_second: bool, gains: &[i64], has_moved: &[bool]) -> Option<usize> {
        let queue = &mut self.sides[usize::from(is_second)];
        loop {
            let (gain, _, vertex) = *queue.peek()?;
            if !has_moved[vertex as usize] && gains[vertex as usize] == gain {
                return Some(vertex as usize);
            }
            queue.pop();
        }
    }
}

impl Bisection<'_> {
    fn score(&self) -> Score {
        ((self.surplus.abs() - self.tolerance).max(0), self.cut)
    }

    fn surplus_after(&self, vertex: usize) -> i64 {
        let size = i64::from(self.graph.sizes[vertex]);
        self.surplus + if self.is_second[vertex] { size } else { -size }
    }

    /// `changed` is told each neighbour's side and new gain.
    fn flip(&mut self, vertex: usize, mut changed: impl FnMut(bool, usize, i64)) {
        self.surplus = self.surplus_after(vertex);
        self.cut -= self.gains[vertex];
        self.gains[vertex] *= -1;
        self.is_second[vertex] ^= true;
        for (to, weight) in self.graph.edges(vertex) {
            let (to, side) = (*to as usize, self.is_second[*to as usize]);
            self.gains[to] += if side == self.is_second[vertex] { -2 * weight } else { 2 * weight };
            changed(side, to, self.gains[to]);
        }
    }

    /// Until a pass has met the balance, only the heavy side gives.
    fn next_move(
        &self,
        queues: &mut Queues,
        has_moved: &[bool],
        has_balanced: bool,
    ) -> Option<usize> {
        let heavy = self.surplus < 0;
        if self.score().0 > 0 && queues.best(heavy, &self.gains, has_moved).is_none() {
            // No edge crosses, so the balance must come from within.
            let own =
                (0..has_moved.len()).filter(|i| self.is_second[*i] == heavy && !has_moved[*i]);
            own.for_each(|vertex| queues.push(heavy, vertex, self.gains[vertex]));
        }
        let [of_heavy, of_light] =
            [heavy, !heavy].map(|side| queues.best(side, &self.gains, has_moved));
        let of_light = of_light
            .filter(|vertex| has_balanced && self.surplus_after(*vertex).abs() <= self.leeway);
        of_light.into_iter().chain(of_heavy).max_by_key(|vertex| self.gains[*vertex])
    }

    /// Whether it found a better state.
    fn pass(&mut self) -> bool {
        let vertices = self.graph.vertices();
        let (mut queues, mut has_moved) = (Queues::default(), vec![false; vertices]);
        for (vertex, (gain, inner)) in self.gains.iter().zip(&self.inner_gains).enumerate() {
            if gain > inner || *inner == 0 {
                queues.push(self.is_second[vertex], vertex, *gain);
            }
        }
        let patience = (vertices / 4).clamp(PATIENCE.0, PATIENCE.1);
        let (mut moves, mut best, mut kept) = (Vec::new(), self.score(), 0);
        while moves.len() - kept < patience
            && let Some(vertex) = self.next_move(&mut queues, &has_moved, best.0 == 0)
        {
            has_moved[vertex] = true;
            moves.push(vertex);
            self.flip(vertex, |side, neighbour, gain| {
                if !has_moved[neighbour] {
                    queues.push(side, neighbour, gain);
                }
            });
            if self.score() < best {
                (best, kept) = (self.score(), moves.len());
            }
        }
        moves[kept..].iter().for_each(|vertex| self.flip(*vertex, |_, _, _| {}));
        kept > 0
    }
}

/// The first side is to have `first` ranks, to within less than the largest vertex. Where each vertex
/// is one rank, that is met exactly, and a bisection that met it gets no worse.
pub fn refine(graph: &Graph, is_second: &mut [bool], first: u32) -> Score {
    let (mut gains, mut inner_gains) = (Vec::new(), Vec::new());
    let (mut twice_cut, mut surplus, mut ranks) = (0, -i64::from(first), 0);
    for (vertex, (side, size)) in is_second.iter().zip(&graph.sizes).enumerate() {
        let (mut all, mut across) = (0, 0);
        for (to, weight) in graph.edges(vertex) {
            all += weight;
            across += weight * i64::from(is_second[*to as usize] != *side);
        }
        gains.push(2 * across - all);
        inner_gains.push(-all);
        twice_cut += across;
        surplus += i64::from(*size) * i64::from(!side);
        ranks += i64::from(*size);
    }
    let largest = i64::from(graph.sizes.iter().copied().max().unwrap_or(1));
    let (cut, tolerance, leeway) = (twice_cut / 2, largest - 1, (2 * largest).max(ranks / LEEWAY));
    let mut bisection =
        Bisection { graph, is_second, gains, inner_gains, cut, surplus, tolerance, leeway };
    for _ in 0..MOST_PASSES {
        if !bisection.pass() {
            break;
        }
    }
    bisection.score()
}
