//! How busy the first platform must be for owning it to be cheaper than renting the second.

use super::mean_of_jobs;
use super::pairing::Pair;
use super::slowdown::Slowdown;
use super::timings::Timing;
use crate::units::{Dollars, DollarsPerHour, Seconds};

/// What one node costs its owner.
#[derive(Clone, Copy, Debug)]
pub struct Owning {
    pub purchase: Dollars,
    pub life_years: f64,
    /// Whether or not it is used: space, staff, support, idle power.
    pub yearly: Dollars,
    /// Only while it runs a job.
    pub busy: DollarsPerHour,
}

#[derive(Clone, Copy, Debug)]
pub struct BreakEven {
    /// The rent for the work that one owned node does in an hour.
    pub rent: DollarsPerHour,
    /// The same under a three-year commitment that is never idle.
    pub committed_rent: Option<DollarsPerHour>,
    /// The low end, the centre and the high end of an 80% range. Above 1, owning never pays; it is
    /// infinite where running a node costs more than the rent.
    pub utilisation: [f64; 3],
}

impl Owning {
    /// For each hour of its life.
    pub fn standing(&self) -> DollarsPerHour {
        DollarsPerHour((self.purchase.0 / self.life_years + self.yearly.0) / Seconds::YEAR.hours())
    }

    /// Each job takes an equal share of the owned nodes' time. `None` if a rented type has no price.
    pub fn break_even(&self, pairs: &[&Pair]) -> Option<BreakEven> {
        let hourly = |rent: fn(&Timing) -> Option<Dollars>| {
            let of_pair = |Pair { timings: [owned, rented], .. }: &Pair| {
                rent(rented).map_or(f64::NAN, |rent| rent.0 / owned.node_hours)
            };
            Some(DollarsPerHour(mean_of_jobs(pairs, of_pair))).filter(|rate| rate.0.is_finite())
        };
        let (rent, slowdown) = (hourly(|timing| timing.rent)?, Slowdown::of(pairs));
        let at = |ratio: f64| match rent.0 * ratio / slowdown.ratio - self.busy.0 {
            ..=0.0 => f64::INFINITY,
            saving => self.standing().0 / saving,
        };
        Some(BreakEven {
            rent,
            committed_rent: hourly(|timing| timing.committed_rent),
            utilisation: [slowdown.high, slowdown.ratio, slowdown.low].map(at),
        })
    }
}
