//! Figures that the catalog lacks, estimated from the most similar types that have them.

use super::built_in::PROVIDERS;
use super::instance_type::{Fabric, Figure, InstanceType};
use std::collections::{BTreeMap, HashMap};

// Fitted to the built-in types that have measured figures.
const SCORE_PER_GHZ: f64 = 720.0;
const TYPICAL_SCORE: f64 = 2400.0;
const BANDWIDTH_OF_ONE_CORE: f64 = 20.0;
const BANDWIDTH_BY_CORES: f64 = 0.63;
const BANDWIDTH_BY_SCORE: f64 = 0.73;

const TYPICAL_ETHERNET_GBPS: f64 = 10.0;
const ETHERNET_GBPS_PER_VCPU: f64 = 0.42;
const TYPICAL_FABRIC_GBPS: f64 = 100.0;

#[derive(PartialEq, Eq, Hash)]
enum Kin<'a> {
    /// With its provider.
    Family(&'a str, &'a str),
    Processor(&'a str),
}

fn family(kind: &InstanceType) -> Kin<'_> {
    Kin::Family(&kind.provider, &kind.family)
}

/// The nearer first.
fn kins(kind: &InstanceType) -> impl Iterator<Item = Kin<'_>> {
    std::iter::once(family(kind)).chain(kind.processor.as_deref().map(Kin::Processor))
}

/// One figure of the types for which it is known, by their cores. Each has its type's turn.
struct Relatives<'a>(HashMap<Kin<'a>, BTreeMap<u32, (usize, f64)>>);

impl<'a> Relatives<'a> {
    fn of(types: &[&'a InstanceType], figure: fn(&InstanceType) -> Figure) -> Self {
        let mut known = HashMap::<_, BTreeMap<_, _>>::new();
        for (turn, kind) in types.iter().enumerate() {
            let Some(value) = figure(kind).known() else { continue };
            for kin in kins(kind) {
                known.entry(kin).or_default().entry(kind.cores.0).or_insert((turn, value));
            }
        }
        Self(known)
    }

    /// The figure of the relative that is nearest in size, and how many times larger `kind` is.
    fn nearest(&self, kind: &'a InstanceType) -> Option<(f64, f64)> {
        let (sizes, own) = (kins(kind).find_map(|kin| self.0.get(&kin))?, kind.cores.0);
        let neighbours =
            sizes.range(..own).next_back().into_iter().chain(sizes.range(own..).next());
        neighbours
            .map(|(cores, (turn, value))| (f64::from(own) / f64::from(*cores), turn, *value))
            .min_by(|a, b| a.0.ln().abs().total_cmp(&b.0.ln().abs()).then(a.1.cmp(b.1)))
            .map(|(size_ratio, _, value)| (value, size_ratio))
    }
}

fn core_score(kind: &InstanceType, scores: &Relatives) -> f64 {
    let relative = scores.nearest(kind).map(|(score, _)| score);
    relative.or(kind.clock_ghz.map(|clock| clock * SCORE_PER_GHZ)).unwrap_or(TYPICAL_SCORE)
}

fn memory_gbs(kind: &InstanceType, core_score: f64, bandwidths: &Relatives) -> f64 {
    let speed = core_score / TYPICAL_SCORE;
    let typical = (BANDWIDTH_OF_ONE_CORE * speed.powf(BANDWIDTH_BY_SCORE), f64::from(kind.cores.0));
    let (bandwidth, size_ratio) = bandwidths.nearest(kind).unwrap_or(typical);
    bandwidth * size_ratio.powf(BANDWIDTH_BY_CORES)
}

fn link_gbps(kind: &InstanceType) -> f64 {
    match kind.fabric {
        Fabric::Ethernet => {
            (f64::from(kind.vcpus.0) * ETHERNET_GBPS_PER_VCPU).max(TYPICAL_ETHERNET_GBPS)
        }
        _ => TYPICAL_FABRIC_GBPS,
    }
}

/// The bandwidth of a whole host, and its cores. The largest size of a family is taken to be one.
/// Where all sizes have the same memory, each is a whole host with some cores switched off.
fn shared_host(family: &[&InstanceType]) -> Option<(f64, f64)> {
    // A cloud's family that nobody has measured shares its hosts too, and must not look the
    // better for being unknown.
    let is_listed = |kind: &InstanceType| {
        !kind.added && PROVIDERS.iter().any(|cloud| cloud.name == kind.provider)
    };
    let is_measured = |kind: &InstanceType| kind.memory_gbs.known().is_some();
    let hosts = family.iter().filter(|kind| is_measured(kind) || is_listed(kind));
    let host = hosts.max_by_key(|kind| (is_measured(kind), kind.cores))?;
    let is_shared = family.iter().any(|kind| kind.memory != host.memory);
    is_shared.then(|| (host.memory_gbs.value(), f64::from(host.cores.0)))
}

/// Ties go by this order, which that of a user's rows does not change.
fn in_turn(types: &[InstanceType]) -> Vec<&InstanceType> {
    let mut all = Vec::from_iter(types);
    all.sort_by_key(|kind| kind.added.then_some(&kind.name));
    all
}

fn share_out_hosts(types: &mut [InstanceType]) {
    let mut families = HashMap::<_, Vec<_>>::new();
    in_turn(types)
        .into_iter()
        .for_each(|kind| families.entry(family(kind)).or_default().push(kind));
    let hosts: HashMap<_, _> =
        families.into_iter().map(|(kin, sizes)| (kin, shared_host(&sizes))).collect();
    let hosts: Vec<_> = types.iter().map(|kind| hosts[&family(kind)]).collect();
    for (kind, host) in types.iter_mut().zip(hosts) {
        kind.fair_gbs = host.map(|(gbs, cores)| gbs * f64::from(kind.cores.0) / cores);
    }
}

pub fn fill_in(types: &mut [InstanceType]) {
    let all = in_turn(types);
    let scores = Relatives::of(&all, |kind| kind.core_score);
    let bandwidths = Relatives::of(&all, |kind| kind.memory_gbs);
    let own_or = |own: Figure, estimate: &dyn Fn() -> f64| {
        own.known().map_or_else(|| Figure::Estimated(estimate()), |_| own)
    };
    let figures = types.iter().map(|kind| {
        let score = own_or(kind.core_score, &|| core_score(kind, &scores));
        let bandwidth = own_or(kind.memory_gbs, &|| memory_gbs(kind, score.value(), &bandwidths));
        (score, bandwidth, own_or(kind.link_gbps, &|| link_gbps(kind)))
    });
    for (figures, kind) in Vec::from_iter(figures).into_iter().zip(types.iter_mut()) {
        (kind.core_score, kind.memory_gbs, kind.link_gbps) = figures;
    }
    share_out_hosts(types);
}

#[cfg(test)]
mod tests {
    use crate::catalog::Catalog;

    #[test]
    fn the_order_of_a_users_rows_changes_no_estimate() {
        let mut rows = ["a.s,8,16,", "b.l,64,128,300", "a.l,32,64,200", "b.s,16,32,", "b.x,4,8,30"];
        for _ in 0..rows.len() {
            let text = format!("instance_type,cores,memory_gib,memory_gbs\n{}\n", rows.join("\n"));
            let catalog = Catalog::with_text(&text).unwrap();
            let [a, b] = ["a.s", "b.s"].map(|name| catalog.find(name).unwrap());
            assert_eq!((a.fair_gbs, b.fair_gbs), (Some(50.0), Some(75.0)), "{rows:?}");
            assert_eq!(b.memory_gbs.value(), 300.0 * 0.25_f64.powf(super::BANDWIDTH_BY_CORES));
            rows.rotate_left(1);
        }
    }
}
