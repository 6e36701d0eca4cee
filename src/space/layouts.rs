//! The node and rank counts that are worth considering on one type.

use crate::catalog::InstanceType;
use crate::configuration::{MOST_NODES, MOST_RANKS};
use crate::job::{Job, MeasuredMemory};
use crate::units::Gib;
use std::collections::BTreeSet;

const USUAL_MOST_NODES: u32 = 32;
/// Ranks are spread over more nodes than they need only down to this share of the cores.
const THINNEST_SPREAD: f64 = 0.25;
const FILLS_OF_ONE_MACHINE: [f64; 5] = [1.0, 0.75, 0.5, 0.25, 0.125];

/// 1, 2, 3, 4, 6, 8, 12, 16...: finer steps than these are lost in a forecast's range.
fn ladder(most: u32) -> impl Iterator<Item = u32> {
    (0..31).flat_map(|power| [1 << power, 3 << power >> 1]).filter(move |nodes| *nodes <= most)
}

fn uses_every_node(nodes: u32, ranks: u32) -> bool {
    ranks.div_ceil(nodes) * (nodes - 1) < ranks
}

pub struct Layouts<'a> {
    job: &'a Job,
    node_counts: BTreeSet<u32>,
    fills: Vec<f64>,
}

impl<'a> Layouts<'a> {
    /// Unless the job names its node counts, they are the usual ones or, if it has run on more,
    /// reach twice that.
    pub fn new(job: &'a Job, most_nodes_tried: u32) -> Self {
        let node_counts = match &job.search.nodes {
            Some(nodes) => nodes.as_slice().iter().copied().collect(),
            None if most_nodes_tried <= USUAL_MOST_NODES => ladder(USUAL_MOST_NODES).collect(),
            None => ladder((2 * most_nodes_tried).min(MOST_NODES)).collect(),
        };
        // A fee per core can make idle cores the cheaper way to buy memory bandwidth.
        let usual = if job.licence.per_core.0 > 0.0 { vec![1.0, 0.5] } else { vec![1.0] };
        Self { job, node_counts, fills: job.search.fill.clone().unwrap_or(usual) }
    }

    /// The most ranks that one node takes: for each fill of its cores, then on hardware threads.
    fn slots(&self, kind: &InstanceType, threads: u32) -> BTreeSet<u32> {
        // One machine has no node count to vary, so its rank count is what there is to choose.
        let is_alone = kind.most_nodes == Some(1) && self.job.search.fill.is_none();
        let fills = if is_alone { &FILLS_OF_ONE_MACHINE[..] } else { &self.fills };
        let filled = fills.iter().map(|fill| (f64::from(kind.cores.0) * fill).round() as u32);
        let on_vcpus = self.job.search.hardware_threads.then_some(kind.vcpus.0);
        filled.chain(on_vcpus).map(|cpus| cpus.max(1) / threads).filter(|n| *n > 0).collect()
    }

    /// The most ranks that the memory of one of `nodes` nodes takes.
    fn memory_slots(&self, kind: &InstanceType, nodes: u32) -> u32 {
        let (Gib(each), Gib(total)) = (self.job.needs.memory_per_rank, self.job.needs.memory_total);
        let left = kind.usable_memory().0 - total / f64::from(nodes);
        if each > 0.0 { (left / each).max(1.0) as u32 } else { u32::MAX }
    }

    /// Node counts for the type: the usual ones, and the fewest that hold each listed rank count.
    fn node_counts(&self, kind: &InstanceType, slots: u32) -> BTreeSet<u32> {
        let mut counts = self.node_counts.clone();
        if let (None, Some(list)) = (&self.job.search.nodes, &self.job.ranks.list) {
            let most = counts.last().copied().unwrap_or(1);
            let slots = slots.min(self.memory_slots(kind, most));
            let fewest = list.as_slice().iter().map(|ranks| ranks.div_ceil(slots));
            counts.extend(fewest.filter(|nodes| *nodes <= most));
        }
        if let Some(most) = kind.most_nodes {
            counts.extend(self.job.search.nodes.is_none().then_some(most));
            counts.retain(|nodes| *nodes <= most);
        }
        counts
    }

    /// Pairs of nodes and ranks. They fit the cores; memory is still to be checked. Each licence
    /// pack is a cap worth stopping at.
    pub fn on(
        &self,
        kind: &InstanceType,
        threads: u32,
        measured: Option<&MeasuredMemory>,
    ) -> BTreeSet<(u32, u32)> {
        let most = self.job.licence.core_cap().map_or(u32::MAX, |cap| cap.0);
        let packs = self.job.licence.packs.iter().map(|(cores, _)| cores.0.min(most));
        let caps: BTreeSet<u32> = packs.chain([most]).collect();
        let mut layouts: BTreeSet<_> =
            caps.into_iter().flat_map(|cap| self.within(cap / threads, kind, threads)).collect();
        if let Some(measured) = measured {
            let thinned = layouts.iter().filter_map(|own| self.thinned(*own, kind, measured));
            layouts.extend(thinned.collect::<Vec<_>>());
        }
        layouts
    }

    /// For a layout that is short of the measured memory, the same nodes with as many ranks as surely
    /// fit. Those that only just pass the floor would be likely to fail.
    fn thinned(
        &self,
        (nodes, ranks): (u32, u32),
        kind: &InstanceType,
        measured: &MeasuredMemory,
    ) -> Option<(u32, u32)> {
        let (usable, full) = (kind.usable_memory(), ranks.div_ceil(nodes));
        let ample = measured.ample.filter(|_| measured.floor(ranks, full) > usable)?;
        let fits = |each: &u32| ample.each(each * nodes) * f64::from(*each) <= usable.0;
        // A node needs more with each rank, so if one does not fit, none do.
        let slots = (1..full).take_while(fits).last()?;
        let ranks = self.job.ranks.descending(slots * nodes).next()?;
        uses_every_node(nodes, ranks).then_some((nodes, ranks))
    }

    fn within(&self, licensed: u32, kind: &InstanceType, threads: u32) -> BTreeSet<(u32, u32)> {
        let rule = &self.job.ranks;
        // A short list is of counts that the user wants compared; a long one is a range.
        let listed = rule.list.as_ref().map(|list| list.as_slice()).filter(|list| list.len() <= 32);
        let mut layouts = BTreeSet::new();
        for core_slots in self.slots(kind, threads) {
            let mut placed = BTreeSet::new();
            for nodes in self.node_counts(kind, core_slots) {
                let slots = core_slots.min(self.memory_slots(kind, nodes));
                let room = slots.saturating_mul(nodes).min(licensed).min(MOST_RANKS);
                let counts: Vec<u32> = match listed {
                    Some(list) => list.iter().copied().filter(|n| *n <= room).collect(),
                    None => rule.descending(room).take(1).collect(),
                };
                for ranks in counts.into_iter().filter(|ranks| rule.allows(*ranks)) {
                    let per_node = ranks.div_ceil(nodes);
                    let is_thin = f64::from(per_node) < THINNEST_SPREAD * f64::from(slots);
                    if uses_every_node(nodes, ranks) && !(is_thin && placed.contains(&ranks)) {
                        layouts.insert((nodes, ranks));
                        let memory = super::feasibility::memory_per_node(self.job, ranks, per_node);
                        placed.extend((memory <= kind.usable_memory()).then_some(ranks));
                    }
                }
            }
        }
        layouts
    }

    /// Why a type has no layout.
    pub fn dead_end(&self, kind: &InstanceType) -> String {
        let most = kind.most_nodes.or(self.node_counts.last().copied()).unwrap_or(1);
        let memory = match self.memory_slots(kind, most) {
            slots if slots < kind.cores.0 => format!(" and memory for {slots} ranks"),
            _ => String::new(),
        };
        format!(
            "no rank count that the job allows fits on up to {most} nodes with {} cores{memory} each",
            kind.cores.0
        )
    }
}
