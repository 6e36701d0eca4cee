//! What the ranker sees of each finalist: its posterior, and where it lies from the probes.

use super::advisor::Advisor;
use super::outlook::{Basis, Outlook};
use super::prospects::lowest;
use crate::job::Objective;
use crate::model::{Point, Query, average, distance};
use wide::f32x8;

/// Turns a gap in score into the log odds that the ranker starts from.
pub const SHARPNESS: f32 = 12.0;

/// The names of the ranker's inputs, which a model stores so that a change is noticed.
pub const FEATURES: [&str; 27] = [
    "gap_to_first",
    "gap_to_incumbent",
    "spread",
    "lean",
    "chance_best",
    "improvement",
    "is_measured",
    "probe_distance",
    "nearest_probe_gap",
    "nearest_probe_cores",
    "kind_probed",
    "cores_over_incumbent",
    "nodes_over_incumbent",
    "size_over_incumbent",
    "memory_over_incumbent",
    "speed_over_incumbent",
    "cores_over_probes",
    "cores_under_probes",
    "nodes",
    "log_seconds",
    "probes",
    "price_weight",
    "risk",
    "failures",
    "memory_over_least",
    "ranks_ran",
    "is_vouched",
];

/// The share of samples in which each row is the lowest.
pub fn chances(scores: &[Vec<f32x8>]) -> Vec<f32> {
    let best = lowest(scores.iter());
    let wins = |row: &Vec<f32x8>| {
        average(row.iter().zip(&best).map(|(own, best)| own.simd_le(*best) & f32x8::ONE))
    };
    scores.iter().map(wins).collect()
}

impl Advisor<'_> {
    /// The finalists, best first by the time model, as a query with no gains.
    pub(super) fn query(&self, outlooks: &[Outlook], finalists: &[usize]) -> Query {
        let chances = chances(&self.scores_of(finalists, &self.sample(finalists, 2)));
        let first = outlooks[finalists[0]].score;
        let measured = (0..outlooks.len()).filter(|i| outlooks[*i].basis == Basis::Measured);
        let measured: Vec<usize> = measured.collect();
        let incumbent = self.incumbent().map_or(finalists[0], |(i, _)| i);
        let cores = || measured.iter().chain([&incumbent]).map(|i| self.points[*i].scale.cores);
        let (fewest, most) = (cores().fold(f32::MAX, f32::min), cores().fold(f32::MIN, f32::max));
        let price_weight = match self.job.goal.objective {
            Objective::Time => 0.0,
            Objective::Balance => 0.5,
            Objective::Cost => 1.0,
        };
        let memories = measured.iter().chain([&incumbent]).map(|i| self.points[*i].scale.memory);
        let least_memory = memories.fold(f32::MAX, f32::min);
        let failures = self.evidence.tried.iter().filter(|tried| tried.seconds.is_empty()).count();
        let features = finalists.iter().zip(chances).map(|(&i, chance)| {
            let (outlook, point) = (&outlooks[i], &self.points[i]);
            let apart = measured.iter().map(|j| (*j, distance(point, &self.points[*j])));
            let (nearest, apart) = apart.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((i, 3.0));
            let over = |of: fn(&Point) -> f32| of(point) - of(&self.points[incumbent]);
            let forecast = outlook.forecast;
            let row: [f32; FEATURES.len()] = [
                outlook.score - first,
                outlook.score - outlooks[incumbent].score,
                forecast.spread,
                (forecast.high + forecast.low - 2.0 * forecast.centre)
                    / (forecast.high - forecast.low),
                chance,
                outlook.improvement,
                f32::from(outlook.basis == Basis::Measured),
                apart,
                outlooks[nearest].score - outlook.score,
                point.scale.cores - self.points[nearest].scale.cores,
                f32::from(measured.iter().any(|j| self.points[*j].kind == point.kind)),
                over(|point| point.scale.cores),
                over(|point| point.scale.nodes),
                over(|point| point.size),
                over(|point| point.scale.memory),
                over(|point| point.speed),
                point.scale.cores - most,
                fewest - point.scale.cores,
                point.scale.nodes,
                forecast.centre,
                (measured.len() + failures) as f32,
                price_weight,
                outlook.risk,
                failures as f32,
                point.scale.memory - least_memory,
                f32::from(measured.iter().any(|j| self.points[*j].ranks == point.ranks)),
                f32::from(self.candidates[i].has_enough_memory),
            ];
            row.to_vec()
        });
        let starts = finalists.iter().map(|i| SHARPNESS * (first - outlooks[*i].score));
        Query { features: features.collect(), starts: starts.collect(), gains: Vec::new() }
    }
}
