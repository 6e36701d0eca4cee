//! How many nodes of the pick's type are worth having.

use super::advisor::Advisor;
use super::ranking::Ranking;
use std::collections::BTreeMap;

/// Node-hours up to this many times their least are not wasted.
pub const THRIFTY: f32 = 1.25;
/// A time within this factor of the least is as fast.
const AS_FAST: f32 = 1.05;
const FEWEST_NODE_COUNTS: usize = 3;

/// Node counts on one type, by the centres of their forecasts.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Scaling {
    /// The most nodes on which a run's node-hours stay within `THRIFTY` of their least.
    pub thrifty_nodes: u32,
    /// The fewest on which they do, if the search has fewer still.
    pub thrifty_from: Option<u32>,
    /// The fewest beyond those on which they are twice their least.
    pub wasteful_nodes: Option<u32>,
    /// The fewest on which it is as fast as on any, unless those are near the most that are searched.
    pub fastest_nodes: Option<u32>,
}

impl Advisor<'_> {
    pub fn scaling(&self, ranking: &Ranking) -> Option<Scaling> {
        let pick = &self.candidates[ranking.order[0]].configuration;
        let mut times = BTreeMap::<u32, f32>::new();
        for (candidate, outlook) in self.candidates.iter().zip(&ranking.outlooks) {
            let own = &candidate.configuration;
            if own.instance_type == pick.instance_type
                && own.factors == pick.factors
                && !outlook.is_risky()
            {
                let time = times.entry(own.nodes).or_insert(f32::MAX);
                *time = time.min(outlook.forecast.centre.exp());
            }
        }
        let most = *times.keys().last().filter(|_| times.len() >= FEWEST_NODE_COUNTS)?;
        let usage = || times.iter().map(|(nodes, time)| (*nodes, *nodes as f32 * time));
        let least = usage().map(|(_, own)| own).fold(f32::MAX, f32::min);
        let shortest = times.values().copied().fold(f32::MAX, f32::min);
        let (thrifty_nodes, _) = usage().rfind(|(_, own)| *own <= THRIFTY * least)?;
        let wasteful = usage().find(|(nodes, own)| *nodes > thrifty_nodes && *own >= 2.0 * least);
        let fastest = times.iter().find(|(_, time)| **time <= AS_FAST * shortest);
        Some(Scaling {
            thrifty_nodes,
            thrifty_from: usage()
                .find(|(_, own)| *own <= THRIFTY * least)
                .map(|(nodes, _)| nodes)
                .filter(|nodes| times.keys().next() != Some(nodes)),
            wasteful_nodes: wasteful.map(|(nodes, _)| nodes),
            fastest_nodes: fastest
                .map(|(nodes, _)| *nodes)
                .filter(|nodes| *nodes as f32 * THRIFTY <= most as f32),
        })
    }
}
