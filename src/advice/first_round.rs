//! The Plackett-Burman round. Each row of the matrix fixes the factors' levels; within it the
//! probe goes where it most lowers the expected best, which is what chooses its node count.

use super::advisor::Advisor;
use super::factors::Factor;
use super::prospects::{Prospect, lowest, winners};
use super::screening::Screening;
use crate::design::Design;
use crate::model::{Point, average};
use wide::f32x8;

const MOST_CONTENDERS: usize = 160;
const REPEATS: usize = 2;
/// The share of a probe's cost, spread over the planned runs, that counts against it.
const THRIFT: f32 = 0.25;
/// What a row that had to leave its levels counts against a design, in expected score.
const MOVED_ROW: f32 = 0.002;
/// The same for a level of the job's own that comes with another scale than its opposite, which
/// the scaling could then be blamed on.
const CONFOUNDING: f32 = 0.05;

pub struct Round {
    pub factors: Vec<Factor>,
    /// Each probe's place among the candidates.
    pub probes: Vec<usize>,
    /// The rows of the matrix; there are fewer probes if there are fewer candidates.
    pub rows: usize,
    /// The rows whose levels no candidate has, so that the nearest were taken.
    pub moved: usize,
    /// The score that probing can be expected to gain over the best blind guess.
    pub gain: f32,
    /// The expected cost of full runs on the probes, in runs of that guess.
    pub cost_in_runs: f32,
}

/// The candidates that probes are chosen from, and their sampled scores.
struct Contenders<'p> {
    candidates: Vec<usize>,
    points: Vec<&'p Point>,
    rows: usize,
    /// Each one's score over the best one's.
    losses: Vec<Vec<f32x8>>,
    /// The loss of the best blind guess.
    blind: f32,
    /// In runs of that guess.
    costs: Vec<f32>,
    /// What the cost of one run counts against a probe.
    thrift: f32,
}

impl Contenders<'_> {
    fn cost(&self, probes: &[usize]) -> f32 {
        probes.iter().map(|i| self.costs[*i]).sum()
    }

    /// The squared covariances of the job's own factors with log cores and log nodes.
    fn confounding(&self, probes: impl Iterator<Item = usize> + Clone) -> f32 {
        let points = probes.map(|i| self.points[i]);
        let count = points.clone().count() as f32;
        let covariance = |factor: usize, scale: fn(&Point) -> f32| {
            let mean = points.clone().map(scale).sum::<f32>() / count;
            let products =
                points.clone().map(|own| (2.0 * own.levels[factor] - 1.0) * (scale(own) - mean));
            products.sum::<f32>() / self.rows as f32
        };
        let of_factor = |factor| {
            covariance(factor, |own| own.scale.cores).powi(2)
                + covariance(factor, |own| own.scale.nodes).powi(2)
        };
        CONFOUNDING * (0..self.points[0].levels.len()).map(of_factor).sum::<f32>()
    }

    fn expected_best(&self, probes: &[usize]) -> f32 {
        average(lowest(probes.iter().map(|i| &self.losses[*i])).into_iter())
            + self.thrift * self.cost(probes)
            + self.confounding(probes.iter().copied())
    }

    /// The option that goes best with the `others`, and what they then leave to be lost.
    fn best_addition(&self, others: &[usize], options: &[usize]) -> Option<(usize, f32)> {
        let mut so_far = lowest(others.iter().map(|i| &self.losses[*i]));
        so_far.resize(self.losses[0].len(), f32x8::splat(f32::MAX));
        let merits = options.iter().filter(|option| !others.contains(option)).map(|&option| {
            let best = so_far.iter().zip(&self.losses[option]).map(|(a, b)| a.fast_min(*b));
            let confounding = self.confounding(others.iter().copied().chain([option]));
            (option, average(best) + self.thrift * self.costs[option] + confounding)
        });
        merits.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// One probe from each cell, with the cell's place: greedily, and then by revisiting each
    /// choice given the others. A cell that is used up takes any contender.
    fn choose(&self, cells: &[Vec<usize>]) -> (Vec<usize>, Vec<usize>) {
        let everything: Vec<usize> = (0..self.candidates.len()).collect();
        let (mut probes, mut rows) = (Vec::new(), Vec::new());
        for _ in cells {
            let open = || (0..cells.len()).filter(|row| !rows.contains(row));
            let options =
                open().filter_map(|row| Some((row, self.best_addition(&probes, &cells[row])?)));
            let best = options.min_by(|a, b| a.1.1.total_cmp(&b.1.1));
            let best = best.or_else(|| open().next().zip(self.best_addition(&probes, &everything)));
            let Some((row, (probe, _))) = best else { break };
            probes.push(probe);
            rows.push(row);
        }
        for (turn, row) in rows.iter().enumerate() {
            let others = [&probes[..turn], &probes[turn + 1..]].concat();
            if let Some((probe, _)) = self.best_addition(&others, &cells[*row]) {
                probes[turn] = probe;
            }
        }
        (probes, rows)
    }
}

impl Advisor<'_> {
    fn contenders(
        &self,
        mut candidates: Vec<usize>,
        prospects: &[Prospect],
        rows: usize,
    ) -> Contenders<'_> {
        candidates.sort_unstable();
        candidates.dedup();
        let mut losses = self.scores_of(&candidates, &self.sample(&candidates, REPEATS));
        let best = lowest(losses.iter());
        for row in &mut losses {
            row.iter_mut().zip(&best).for_each(|(score, best)| *score -= *best);
        }
        let dearness =
            |i: &usize| prospects[prospects.partition_point(|own| own.index < *i)].dearness;
        let guesses = losses.iter().map(|row| average(row.iter().copied())).zip(&candidates);
        let (blind, guess) = guesses.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are some");
        let costs = candidates.iter().map(|i| (dearness(i) - dearness(guess)).exp()).collect();
        let thrift = THRIFT * self.job.probing.share as f32 / self.job.goal.planned_runs as f32;
        let points = candidates.iter().map(|i| &self.points[*i]).collect();
        Contenders { candidates, points, rows, losses, blind, costs, thrift }
    }

    /// For each row, the most promising of the candidates nearest to its levels.
    fn cells(
        &self,
        design: &Design,
        factors: &[Factor],
        prospects: &[Prospect],
        most: usize,
    ) -> Vec<Vec<usize>> {
        let levels: Vec<_> = prospects.iter().map(|p| self.levels_of(factors, p.index)).collect();
        let cell = |row: &Vec<bool>| {
            let apart = |own: &Vec<bool>| own.iter().zip(row).filter(|(a, b)| a != b).count();
            let least = levels.iter().map(apart).min();
            let nearest =
                prospects.iter().zip(&levels).filter(|(_, own)| Some(apart(own)) == least);
            winners(&nearest.map(|(p, _)| p).collect::<Vec<_>>(), most, self.knowledge.seed)
        };
        design.rows().iter().map(cell).collect()
    }

    /// The round for a job with no timings; `None` when every candidate has been tried.
    pub(super) fn first_round(&self) -> Option<Round> {
        let prospects = Some(self.prospects()).filter(|prospects| !prospects.is_empty())?;
        let Screening { factors, designs } = self.screening(&prospects);
        let rows = designs[0].rows().len();
        let per_cell = match prospects.len() {
            ..=MOST_CONTENDERS => MOST_CONTENDERS,
            _ => (MOST_CONTENDERS / rows / designs.len()).max(4),
        };
        let cells: Vec<_> =
            designs.iter().map(|d| self.cells(d, &factors, &prospects, per_cell)).collect();
        let spare = winners(&prospects.iter().collect::<Vec<_>>(), rows, self.knowledge.seed);
        let all = cells.iter().flatten().flatten().chain(&spare).copied().collect();
        let contenders = self.contenders(all, &prospects, rows);

        let rounds = designs.iter().zip(cells).map(|(design, mut cells)| {
            let place = |i: usize| contenders.candidates.partition_point(|own| *own < i);
            cells.iter_mut().flatten().for_each(|i| *i = place(*i));
            let (chosen, of_rows) = contenders.choose(&cells);
            let probes: Vec<usize> = chosen.iter().map(|i| contenders.candidates[*i]).collect();
            let is_moved =
                |(i, row): &(&usize, usize)| self.levels_of(&factors, **i) != design.rows()[*row];
            let moved = probes.iter().zip(of_rows).filter(is_moved).count();
            let merit = contenders.expected_best(&chosen) + MOVED_ROW * moved as f32;
            let (gain, cost_in_runs) = (contenders.blind, contenders.cost(&chosen));
            (merit, Round { factors: factors.clone(), probes, rows, moved, gain, cost_in_runs })
        });
        rounds.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, round)| round)
    }
}
