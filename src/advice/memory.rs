//! The memory that a job needs, from the peaks that its profiles measured.
//!
//! Ruling out a configuration that would have worked is never found out, so the floor errs low.

use super::tried::Tried;
use crate::catalog::{Catalog, InstanceType};
use crate::configuration::Configuration;
use crate::job::{MeasuredMemory, MemoryCurve};
use crate::units::Gib;
use std::collections::BTreeMap;

/// What a rank's resident set may hold of libraries and MPI's buffers, which a node has only once.
const SHARED_PAGES_GIB: f64 = 0.1;
/// Peaks differ between runs, and ranks do not all reach theirs at once.
const FLOOR_SHARE: f64 = 0.9;
/// A full run may grow beyond a probe's peak.
const HEADROOM: f64 = 1.25;
/// Rank counts nearer than this ratio do not show how memory changes with the ranks.
const LEAST_SPAN: f64 = 1.5;

/// Pairs of a rank count and the GiB of all those ranks.
type Sums = Vec<(f64, f64)>;

/// The parts that fit best in relative terms, neither of them negative; `None` if the sums cannot
/// tell them apart.
fn parts(sums: &Sums) -> Option<(f64, f64)> {
    let (first, last) = (sums.first()?, sums.last()?);
    let sum = |of: fn(f64, f64) -> f64| -> f64 {
        sums.iter().map(|(ranks, gib)| of(*ranks, *gib) / (gib * gib)).sum()
    };
    let (weight, ranks, gib) = (sum(|_, _| 1.0), sum(|n, _| n), sum(|_, gib| gib));
    let (squares, products) = (sum(|n, _| n * n), sum(|n, gib| n * gib));
    let slope = (weight * products - ranks * gib) / (weight * squares - ranks * ranks);
    let per_rank = slope.min(products / squares).max(0.0);
    let divided = ((gib - per_rank * ranks) / weight).max(0.0);
    (last.0 >= LEAST_SPAN * first.0).then_some((per_rank, divided))
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Below,
    Above,
}

/// A curve that lies on one side of all the sums, for a job `growth` times the size that they are of.
fn curve(mut sums: Sums, side: Side, growth: f64) -> Option<MemoryCurve> {
    sums.retain(|(_, gib)| *gib > 0.0);
    sums.sort_by(|a, b| a.0.total_cmp(&b.0));
    let span = [sums.first()?.0, sums.last()?.0];
    let parts = parts(&sums);
    let (per_rank, divided) = parts.unwrap_or((0.0, 1.0));
    let ratios = sums.iter().map(|(ranks, gib)| gib / (per_rank * ranks + divided));
    let scale = ratios.reduce(if side == Side::Below { f64::min } else { f64::max })?;
    // Only what is known to be divided is sure to grow with the job, but anything may shrink.
    let (per_rank, divided) = (
        per_rank * scale * growth.min(1.0),
        divided * scale * if parts.is_some() { growth } else { growth.min(1.0) },
    );
    let [low, high] = span.map(|ranks| per_rank * ranks + divided);
    let exponents = match (parts, side) {
        // A sum of powers of the ranks lies above the power that joins two of its points.
        (Some(_), Side::Below) => [(high / low).ln() / (span[1] / span[0]).ln(); 2],
        (None, Side::Below) => [1.0, 0.0],
        (_, Side::Above) => [0.0, 1.0],
    };
    Some(MemoryCurve { per_rank, divided, span, exponents })
}

/// From today's runs or else, where only the work size has changed, from those of the nearest size.
pub fn measured(tried: &[Tried], catalog: &Catalog) -> Option<MeasuredMemory> {
    let finished = tried.iter().filter(|own| !own.seconds.is_empty());
    let finished: Vec<(&Tried, &InstanceType)> = finished
        .filter_map(|own| Some((own, catalog.find(&own.configuration.instance_type)?)))
        .collect();
    let profiled = finished.iter().filter(|(own, _)| own.peaks.rank.or(own.peaks.total).is_some());
    let cases = profiled.clone().map(|(own, _)| own.point.case);
    let cases = cases.filter(|case| case.id == 0 || case.work != 0.0);
    let case = cases.rev().min_by(|a, b| a.work.abs().total_cmp(&b.work.abs()))?;
    let profiled = profiled.filter(|(own, _)| own.point.case.id == case.id);

    let (mut totals, mut largest, mut levels) = (Sums::new(), Sums::new(), BTreeMap::new());
    let mut counts_pages_twice = false;
    for (Tried { configuration, peaks, .. }, kind) in profiled {
        let Configuration { nodes, ranks, factors, .. } = configuration;
        let ranks = f64::from(*ranks);
        totals.extend(peaks.total.map(|gib| (ranks, gib)));
        largest.extend(peaks.rank.map(|gib| (ranks, gib * ranks)));
        let held = kind.memory.0 * f64::from(*nodes) + SHARED_PAGES_GIB * ranks;
        counts_pages_twice |= peaks.total.is_some_and(|gib| gib > held);
        for (name, level) in factors {
            levels.entry(name.clone()).or_insert_with(Vec::new).push(level.clone());
        }
    }
    let floor = |sums: &Sums| {
        let own = |&(ranks, gib): &(f64, f64)| {
            // A run that needed nothing still holds the curve down.
            (ranks, (FLOOR_SHARE * (gib - SHARED_PAGES_GIB * ranks)).max(1e-6))
        };
        curve(sums.iter().map(own).collect(), Side::Below, f64::from(-case.work).exp())
    };
    let ample = if totals.is_empty() { &largest } else { &totals };
    let ample = ample.iter().map(|(ranks, gib)| (*ranks, gib * HEADROOM)).collect();
    let mut memory = MeasuredMemory {
        all_ranks: floor(&totals).filter(|_| !counts_pages_twice),
        largest_rank: floor(&largest),
        ample: curve(ample, Side::Above, 1.0).filter(|_| case.id == 0),
        levels,
        trust: 1.0,
    };
    let room = finished.iter().filter(|(own, _)| own.is_current()).map(|(own, kind)| {
        let Gib(floor) = memory.floor(own.configuration.ranks, own.configuration.ranks_per_node());
        kind.usable_memory().0 / floor
    });
    // A run that finished outranks any estimate; the margin is for rounding.
    memory.trust = (room.fold(f64::INFINITY, f64::min) * (1.0 - 1e-9)).min(1.0);
    Some(memory)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn below(sums: &[(f64, f64)], growth: f64) -> MemoryCurve {
        curve(sums.to_vec(), Side::Below, growth).unwrap()
    }

    #[test]
    fn runs_at_several_rank_counts_give_both_parts() {
        let fitted = below(&[(8.0, 104.0), (32.0, 116.0), (128.0, 164.0)], 1.0);
        assert!((fitted.per_rank - 0.5).abs() < 1e-9 && (fitted.divided - 100.0).abs() < 1e-9);
    }

    #[test]
    fn the_floor_is_never_above_the_truth_and_ample_never_below() {
        let truths: [fn(f64) -> f64; 5] =
            [|_| 90.0, |n| 2.0 * n, |n| 50.0 + n, |n| 40.0 + 9.0 * n.cbrt(), |n| 70.0 + n.sqrt()];
        for truth in truths {
            for measured in [&[32.0][..], &[30.0, 32.0], &[16.0, 64.0], &[8.0, 32.0, 128.0]] {
                let sums: Sums = measured.iter().map(|n| (*n, truth(*n))).collect();
                let (floor, ample) = (below(&sums, 1.0), curve(sums, Side::Above, 1.0).unwrap());
                for ranks in (0..13).map(|power| 1 << power) {
                    let each = truth(f64::from(ranks)) / f64::from(ranks);
                    assert!(floor.each(ranks) <= each * 1.001, "{measured:?} {ranks}");
                    assert!(ample.each(ranks) * HEADROOM >= each, "{measured:?} {ranks}");
                }
            }
        }
    }

    #[test]
    fn memory_that_is_all_of_one_kind_is_followed_to_any_rank_count() {
        assert!((below(&[(8.0, 16.0), (32.0, 64.0)], 1.0).each(1024) - 2.0).abs() < 1e-6);
        assert!((below(&[(8.0, 64.0), (32.0, 64.0)], 1.0).each(1) - 64.0).abs() < 1e-6);
    }

    #[test]
    fn a_larger_job_raises_only_what_is_known_to_be_divided() {
        let (one, two) = ([(10.0, 110.0)], [(10.0, 110.0), (100.0, 200.0)]);
        let total = |sums: &[(f64, f64)], growth| (below(sums, growth).each(10) * 10.0).round();
        assert_eq!([total(&two, 3.0), total(&one, 3.0)], [310.0, 110.0]);
        assert_eq!([total(&two, 0.5), total(&one, 0.5)], [55.0, 55.0]);
    }
}
