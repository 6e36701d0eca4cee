//! The scales at which today's job has run.

use super::evidence::Evidence;
use crate::model::Point;
use std::ops::Range;

/// How far beyond the runs, in log cores and in log nodes, a forecast is still called predicted.
const REACH_IN_CORES: f32 = 0.3;
const REACH_IN_NODES: f32 = 0.75;

pub struct Span {
    cores: Range<f32>,
    most_nodes: f32,
    /// Whether it has run between nodes on Ethernet, and on a fabric.
    networks: [bool; 2],
}

impl Span {
    pub fn of(evidence: &Evidence) -> Self {
        let points = || evidence.timed().filter(|own| own.is_current()).map(|own| &own.point);
        let cores = || points().map(|point| point.scale.cores);
        Self {
            cores: cores().fold(f32::MAX, f32::min)..cores().fold(f32::MIN, f32::max),
            most_nodes: points().map(|point| point.scale.nodes).fold(0.0, f32::max),
            networks: [false, true]
                .map(|fabric| points().any(|own| !own.is_one_node() && own.has_fabric == fabric)),
        }
    }

    /// Timings on a fabric say little of Ethernet, while those on Ethernet bound a fabric's.
    pub fn holds(&self, point: &Point) -> bool {
        let [ethernet, fabric] = self.networks;
        let cores = self.cores.start - REACH_IN_CORES..=self.cores.end + REACH_IN_CORES;
        cores.contains(&point.scale.cores)
            && point.scale.nodes <= self.most_nodes + REACH_IN_NODES
            && (point.is_one_node() || point.has_fabric || ethernet || !fabric)
    }
}
