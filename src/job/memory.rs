//! The memory that profiles have shown a job to need.

use crate::configuration::{Configuration, Levels};
use crate::units::Gib;
use std::collections::BTreeMap;

/// The GiB of all ranks together, by their number.
#[derive(Clone, Copy, Debug)]
pub struct MemoryCurve {
    pub per_rank: f64,
    pub divided: f64,
    /// The fewest and the most ranks that were measured.
    pub span: [f64; 2],
    /// The powers of the ranks that it follows below and above those.
    pub exponents: [f64; 2],
}

impl MemoryCurve {
    pub fn each(&self, ranks: u32) -> f64 {
        let ranks = f64::from(ranks);
        let nearest = ranks.clamp(self.span[0], self.span[1]);
        let exponent = self.exponents[usize::from(ranks > nearest)];
        (self.per_rank * nearest + self.divided) * (ranks / nearest).powf(exponent) / ranks
    }
}

#[derive(Clone, Debug)]
pub struct MeasuredMemory {
    /// Lower bounds: by the mean rank, and by the largest.
    pub all_ranks: Option<MemoryCurve>,
    pub largest_rank: Option<MemoryCurve>,
    /// An upper bound.
    pub ample: Option<MemoryCurve>,
    /// The levels of each factor that were measured. Another may need less, or more.
    pub levels: BTreeMap<String, Vec<String>>,
    /// Under 1 where the job has finished in less than the lower bounds.
    pub trust: f64,
}

impl MeasuredMemory {
    pub fn covers(&self, levels: &Levels) -> bool {
        levels.iter().all(|(name, own)| self.levels.get(name).is_some_and(|all| all.contains(own)))
    }

    /// The least that the fullest node needs.
    pub fn floor(&self, ranks: u32, ranks_per_node: u32) -> Gib {
        let each = |curve: Option<MemoryCurve>| curve.map_or(0.0, |curve| curve.each(ranks));
        let of_all = each(self.all_ranks) * f64::from(ranks_per_node);
        Gib(of_all.max(each(self.largest_rank)) * self.trust)
    }

    pub fn surely_fits(&self, configuration: &Configuration, node: Gib) -> bool {
        let ranks_per_node = f64::from(configuration.ranks_per_node());
        self.covers(&configuration.factors)
            && self
                .ample
                .is_some_and(|own| own.each(configuration.ranks) * ranks_per_node <= node.0)
    }
}
