//! What a map gains over block placement, and whether that is real.

use super::layout::Layout;
use super::map::{Crossings, RankMap};
use super::traffic::Traffic;
use crate::catalog::InstanceType;
use crate::figures::{bytes, whole_percent};
use crate::profile::Profile;
use crate::units::Gib;

/// Of the bytes between nodes. Less may be chance in one profile.
const LEAST_CUT: f64 = 0.1;
/// Of the run's time.
const LEAST_SAVING: f64 = 0.01;
/// Of a node's memory. A probe's peaks may be lower than a full run's.
const MOST_MEMORY: f64 = 0.8;

/// What a verdict needs to know of an instance type.
#[derive(Clone, Copy)]
pub struct Node {
    pub link_gbps: f64,
    pub memory: Gib,
}

impl Node {
    pub fn of(kind: &InstanceType) -> Self {
        Self { link_gbps: kind.link_gbps.value(), memory: kind.usable_memory() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Gain {
    pub block: Crossings,
    pub placed: Crossings,
    /// The most that the ranks of one node need, in blocks and as placed. Both are 0 where it is unknown.
    pub memory_bytes: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Real,
    FewBytes,
    /// The slowest link sets the pace.
    BusiestNodeIsNoBetter,
    /// They are not in the matrix, and often pass data to the next rank, which a map may move away.
    CollectivesWeighMore,
    LittleTime,
    /// Ranks that need much would share a node that may not hold them.
    MemoryRunsShort,
}

/// What the matrix lacks: collectives that name no receiver, and a rank's lightest peers.
fn unlisted_bytes(profile: &Profile) -> Option<f64> {
    let (digest, ranks) = (&profile.digest, profile.by_rank.len() as f64);
    let all =
        digest.message_bytes? * digest.messages_per_second? * digest.profiled_seconds? * ranks;
    let listed = profile.by_rank.iter().flat_map(|own| &own.sent_to);
    Some(all - listed.map(|(_, bytes, _)| *bytes as f64).sum::<f64>())
}

fn fullest_memory(map: &RankMap, profile: &Profile) -> f64 {
    let mut by_node = vec![0.0; map.nodes() as usize];
    for (seat, rank) in map.seats.iter().zip(&profile.by_rank) {
        by_node[seat.node as usize] += rank.peak_memory_bytes as f64;
    }
    by_node.into_iter().fold(0.0, f64::max)
}

impl Gain {
    pub fn of(
        map: &RankMap,
        traffic: &Traffic,
        layout: &Layout,
        profile: Option<&Profile>,
    ) -> Self {
        let block = RankMap::block(layout);
        let memory_bytes =
            [&block, map].map(|own| profile.map_or(0.0, |profile| fullest_memory(own, profile)));
        Self { block: block.crossings(traffic), placed: map.crossings(traffic), memory_bytes }
    }

    fn saved_bytes(&self) -> f64 {
        self.block.between_nodes.saturating_sub(self.placed.between_nodes) as f64
    }

    /// The share of block placement's bytes between nodes that no longer cross.
    pub fn cut(&self) -> f64 {
        self.saved_bytes() / (self.block.between_nodes as f64).max(1.0)
    }

    /// As a share of the profiled time, on links of so many Gbit/s each way.
    fn saving(&self, profile: &Profile, link_gbps: f64) -> Option<f64> {
        let each_way =
            self.block.busiest_node.saturating_sub(self.placed.busiest_node) as f64 / 2.0;
        let seconds = each_way * 8.0 / (link_gbps * 1e9);
        Some(seconds / profile.digest.profiled_seconds?)
    }

    /// What is not known is not held against it.
    pub fn verdict(&self, profile: Option<&Profile>, node: Option<Node>) -> Verdict {
        let [in_blocks, placed] = self.memory_bytes;
        let is_too_full = |node: Node| placed > in_blocks.max(MOST_MEMORY * node.memory.bytes());
        let saving =
            profile.zip(node).and_then(|(profile, node)| self.saving(profile, node.link_gbps));
        if self.cut() < LEAST_CUT {
            Verdict::FewBytes
        } else if self.placed.busiest_node >= self.block.busiest_node {
            Verdict::BusiestNodeIsNoBetter
        } else if profile.and_then(unlisted_bytes).is_some_and(|own| own > self.saved_bytes()) {
            Verdict::CollectivesWeighMore
        } else if saving.is_some_and(|saving| saving < LEAST_SAVING) {
            Verdict::LittleTime
        } else if node.is_some_and(is_too_full) {
            Verdict::MemoryRunsShort
        } else {
            Verdict::Real
        }
    }

    /// To follow "the map".
    pub fn in_words(&self, verdict: Verdict) -> String {
        let [before, after] = [self.block, self.placed].map(|own| bytes(own.between_nodes as f64));
        let objection = match verdict {
            _ if self.saved_bytes() == 0.0 => {
                return "does no better between nodes than block placement".into();
            }
            Verdict::Real => "",
            Verdict::MemoryRunsShort => ", but one node might run out of memory",
            Verdict::FewBytes => ", which is too little to count on",
            Verdict::BusiestNodeIsNoBetter => ", but not those of the busiest node",
            Verdict::CollectivesWeighMore => {
                ", but collectives and unlisted peers get more than that, and could lose"
            }
            Verdict::LittleTime => ", but that would save under 1% of the time on this network",
        };
        let cut = whole_percent(self.cut());
        format!("cuts the bytes between nodes by {cut} ({before} to {after}){objection}")
    }
}
