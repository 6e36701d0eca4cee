//! The networks that a platform's runs on several nodes went over.

use super::pairing::Pair;
use crate::catalog::{Catalog, Fabric};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
pub struct Interconnect {
    pub instance_type: String,
    pub fabric: Fabric,
    pub latency_us: f64,
    pub bandwidth_gbps: f64,
    /// The day on which `mpick network` measured it. Otherwise the figures are listed or usual ones.
    pub measured: Option<String>,
}

impl Interconnect {
    /// One for each type that this side of the pairs ran on more than one node of.
    pub fn of(pairs: &[Pair], side: usize, catalog: &Catalog) -> Vec<Self> {
        let configurations = pairs.iter().map(|pair| &pair.timings[side].configuration);
        let names: BTreeSet<&str> =
            configurations.filter(|own| own.nodes > 1).map(|own| &*own.instance_type).collect();
        let kinds = names.into_iter().filter_map(|name| catalog.find(name));
        let interconnects = kinds.map(|kind| Self {
            instance_type: kind.name.clone(),
            fabric: kind.fabric,
            latency_us: kind.latency_us(),
            bandwidth_gbps: kind.link_gbps.value(),
            measured: kind.measured_on().map(str::to_owned),
        });
        interconnects.collect()
    }
}
