//! Where each rank goes, and the traffic that this leaves between nodes and sockets.

use super::layout::{Layout, spread};
use super::traffic::Traffic;
use crate::tune::partition::{Parts, blocks, locate, named, partition};
use rayon::prelude::*;
use serde::Serialize;

/// In edges that are bisected; about a second of one core for the nodes.
const EFFORT_FOR_NODES: usize = 24_000_000;
const EFFORT_FOR_SOCKETS: usize = 2_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Seat {
    pub node: u32,
    pub socket: u32,
    /// The first of its cores.
    pub core: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RankMap {
    /// By rank.
    pub seats: Vec<Seat>,
    pub threads: u32,
}

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Crossings {
    pub between_nodes: u128,
    /// Within nodes.
    pub between_sockets: u128,
    /// To and from the node that has the most.
    pub busiest_node: u128,
}

impl RankMap {
    fn of(layout: &Layout, sockets_by_node: Vec<Parts>) -> Self {
        let ranks: u32 = layout.ranks_by_node().iter().sum();
        let mut seats = vec![Seat::default(); ranks as usize];
        for (node, sockets) in (0..).zip(sockets_by_node) {
            for (socket, members) in (0..).zip(sockets) {
                for (position, rank) in (0..).zip(members) {
                    let core = layout.first_core(socket, position);
                    seats[rank as usize] = Seat { node, socket, core };
                }
            }
        }
        Self { seats, threads: layout.threads() }
    }

    /// Consecutive ranks together.
    pub fn block(layout: &Layout) -> Self {
        let in_blocks = |members: &Vec<u32>| {
            named(blocks(&spread(members.len() as u32, layout.sockets())), members)
        };
        Self::of(layout, blocks(layout.ranks_by_node()).iter().map(in_blocks).collect())
    }

    /// It never has more bytes between nodes than `block`. The layout is for the traffic's ranks.
    pub fn by_traffic(traffic: &Traffic, layout: &Layout) -> Self {
        let graph = traffic.graph();
        let nodes = partition(&graph, layout.ranks_by_node(), EFFORT_FOR_NODES);
        let (node_of, position_of) = locate(&nodes);
        let on_sockets = |(node, members): (usize, &Vec<u32>)| {
            let own =
                graph.among(members, |i| (node_of[i] as usize == node).then_some(position_of[i]));
            let sizes = spread(members.len() as u32, layout.sockets());
            named(partition(&own, &sizes, EFFORT_FOR_SOCKETS / nodes.len()), members)
        };
        let found = Self::of(layout, nodes.par_iter().enumerate().map(on_sockets).collect());
        // The graph's weights may have been rounded, so the last word is with the bytes themselves.
        std::cmp::min_by_key(Self::block(layout), found, |map| {
            let crossings = map.crossings(traffic);
            (crossings.between_nodes, crossings.between_sockets)
        })
    }

    pub fn nodes(&self) -> u32 {
        self.seats.iter().map(|seat| seat.node + 1).max().unwrap_or(0)
    }

    /// For nodes that are all alike: rank 0 is then on the first, whatever that node's share.
    pub fn with_rank_0_first(mut self) -> Self {
        let first = self.seats[0].node;
        for seat in self.seats.iter_mut().filter(|seat| [0, first].contains(&seat.node)) {
            seat.node = first - seat.node;
        }
        self
    }

    pub fn crossings(&self, traffic: &Traffic) -> Crossings {
        let (mut all, mut by_node) = (Crossings::default(), vec![0; self.nodes() as usize]);
        for flow in traffic.flows() {
            let (from, to) = (self.seats[flow.from as usize], self.seats[flow.to as usize]);
            let bytes = u128::from(flow.bytes);
            if from.node != to.node {
                all.between_nodes += bytes;
                by_node[from.node as usize] += bytes;
                by_node[to.node as usize] += bytes;
            } else if from.socket != to.socket {
                all.between_sockets += bytes;
            }
        }
        Crossings { busiest_node: by_node.into_iter().max().unwrap_or(0), ..all }
    }
}
