//! How the untried candidates would score under draws of the prior.

use super::advisor::Advisor;
use super::objective::Line;
use crate::model::{LANES, average, normals, seeded};
use wide::f32x8;

/// A large search keeps only some of the draws, so that it holds about this many scores.
const MOST_SCORES: usize = 2_000_000;
/// Lets the runners-up win a draw now and then.
const JOSTLE: f32 = 0.03;
const LOST_CAUSE: f32 = 0.5;
/// Few cases both finish on one core and divide among thousands, so a wide search starts within
/// this of its middle, in log cores: a factor of six.
const USUAL_SCALES: f32 = 1.8;
/// Nor does it start with clusters of smaller nodes than this.
const USUAL_LEAST_CORES: f32 = 8.0;
/// Nor with cores at over this many times the price of the cheapest tenth, as on types that are sold
/// with most of theirs switched off.
const USUAL_MARKUP: f64 = 4.0;
/// A search is wide if this many candidates are left by that.
const WIDE_SEARCH: usize = 150;

pub struct Prospect {
    /// Its place among the candidates.
    pub index: usize,
    pub scores: Vec<f32x8>,
    /// The log of its cost, up to a constant.
    pub dearness: f32,
}

/// The lowest of the rows under each draw.
pub fn lowest<'r>(mut rows: impl Iterator<Item = &'r Vec<f32x8>>) -> Vec<f32x8> {
    let first = rows.next().cloned().unwrap_or_default();
    rows.fold(first, |mut lowest, row| {
        lowest.iter_mut().zip(row).for_each(|(low, value)| *low = low.fast_min(*value));
        lowest
    })
}

/// Up to `most` of these prospects' candidates: those that win the most draws.
pub fn winners(prospects: &[&Prospect], most: usize, seed: u64) -> Vec<usize> {
    if prospects.len() <= most {
        return prospects.iter().map(|prospect| prospect.index).collect();
    }
    let mut random = seeded(seed);
    let mut best = vec![(f32x8::splat(f32::MAX), f32x8::ZERO); prospects[0].scores.len()];
    for (place, prospect) in prospects.iter().enumerate() {
        for ((low, winner), score) in best.iter_mut().zip(&prospect.scores) {
            let score = *score + normals(&mut random) * JOSTLE;
            *winner = score.simd_lt(*low).select(f32x8::splat(place as f32), *winner);
            *low = low.fast_min(score);
        }
    }
    let mut wins = vec![0_u32; prospects.len()];
    best.iter()
        .flat_map(|(_, winner)| winner.to_array())
        .for_each(|place| wins[place as usize] += 1);
    let mut places: Vec<usize> = (0..prospects.len()).collect();
    places.sort_by_cached_key(|place| {
        let mean = average(prospects[*place].scores.iter().copied());
        (std::cmp::Reverse(wins[*place]), (mean * 1e4) as i64)
    });
    places[..most].iter().map(|place| prospects[*place].index).collect()
}

/// Keeps to the prospects that are `wanted`, if there are `enough` of them.
fn prefer(prospects: &mut Vec<Prospect>, enough: usize, wanted: impl Fn(usize) -> bool) {
    if prospects.iter().filter(|own| wanted(own.index)).count() >= enough {
        prospects.retain(|own| wanted(own.index));
    }
}

impl Advisor<'_> {
    pub(super) fn prospects(&self) -> Vec<Prospect> {
        let hourly = |i: usize| self.candidates[i].tariff.map_or(0.0, |tariff| tariff.hourly().0);
        let is_priced = (0..self.candidates.len()).all(|i| hourly(i) > 0.0);
        let kept = (MOST_SCORES / self.candidates.len() / LANES).max(2);
        let prospects = self.for_each_candidate(|index| {
            let marginal = self.belief.at(&self.points[index]);
            let Line { offset, slope } = self.line(index, marginal.mean());
            let rate =
                if is_priced { hourly(index).ln() as f32 } else { self.points[index].scale.cores };
            let scores = marginal.means.iter().step_by(marginal.means.len().div_ceil(kept));
            let scores = scores.map(|log_time| *log_time * slope + offset).collect();
            Prospect { index, scores, dearness: marginal.mean() + rate }
        });
        let mut prospects: Vec<Prospect> =
            prospects.into_iter().filter(|prospect| self.tried[prospect.index].is_none()).collect();
        // Fewer cores are sure to be slower, while the cause of a crash is only a guess.
        if self.evidence.tried.iter().all(|tried| tried.failures == 0) {
            prefer(&mut prospects, 1, |i| !self.is_doomed(i));
        }
        let cores = |own: &Prospect| self.points[own.index].scale.cores;
        let middle = prospects.iter().map(cores).sum::<f32>() / prospects.len() as f32;
        let is_usual = |i: usize| {
            let point = &self.points[i];
            (point.scale.cores - middle).abs() <= USUAL_SCALES
                && (point.is_one_node() || point.size.exp().round() >= USUAL_LEAST_CORES)
        };
        prefer(&mut prospects, WIDE_SEARCH, is_usual);
        let per_core = |i: usize| hourly(i) / f64::from(self.candidates[i].busy_cores.0);
        let mut prices: Vec<f64> = prospects.iter().map(|own| per_core(own.index)).collect();
        prices.sort_by(f64::total_cmp);
        if let Some(cheap) = prices.get(prices.len() / 10).filter(|_| is_priced) {
            prefer(&mut prospects, WIDE_SEARCH, |i| per_core(i) <= USUAL_MARKUP * cheap);
        }
        prospects
    }

    /// Whether failures have shown a candidate to be a lost cause.
    pub(super) fn is_doomed(&self, i: usize) -> bool {
        self.risk.at(&self.points[i]) > LOST_CAUSE
    }
}
