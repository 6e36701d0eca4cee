//! A first packing that keeps clusters together: each fills whole hosts, and what is left of them is
//! packed by best fit, largest first, and split only where it must be.

use super::cloud::Cloud;
use super::cluster::Shape;
use super::load::Load;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const MOST_ATTEMPTS: usize = 8;
/// Of hosts with equally many free vCPUs, whose NUMA nodes may still be too full.
const MOST_TRIED_ALIKE: usize = 16;

/// Who has the first choice of part-filled hosts, once no empty one is left.
#[derive(Clone, Copy, PartialEq)]
enum Gaps {
    ToLargeClusters,
    ToSmallClusters,
}

struct Packing<'a> {
    cloud: &'a Cloud<'a>,
    allowed: &'a [usize],
    loads: Vec<Load>,
    /// By free vCPUs: free memory, and the place in `allowed`.
    by_room: BTreeMap<u32, BTreeSet<(u64, usize)>>,
}

impl<'a> Packing<'a> {
    fn new(cloud: &'a Cloud<'a>, allowed: &'a [usize]) -> Self {
        let mut packing =
            Self { cloud, allowed, loads: cloud.empty.clone(), by_room: BTreeMap::new() };
        (0..allowed.len()).for_each(|place| packing.list(place));
        packing
    }

    fn load(&self, place: usize) -> &Load {
        &self.loads[self.allowed[place]]
    }

    fn list(&mut self, place: usize) {
        let (vcpus, memory_mib) = self.load(place).spare();
        self.by_room.entry(vcpus).or_default().insert((memory_mib, place));
    }

    fn take(&mut self, place: usize, cluster: usize, vms: u32) -> u32 {
        let (vcpus, memory_mib) = self.load(place).spare();
        self.by_room.entry(vcpus).or_default().remove(&(memory_mib, place));
        let taken =
            self.loads[self.allowed[place]].take(cluster, self.cloud.clusters[cluster].shape, vms);
        self.list(place);
        taken
    }

    /// The fullest host that holds all the VMs.
    fn best_fit(&self, shape: Shape, vms: u32) -> Option<usize> {
        let least_memory = (shape.memory_mib * u64::from(vms), 0);
        let alike = self.by_room.range(shape.vcpus.saturating_mul(vms)..).map(|(_, alike)| alike);
        let places = alike.flat_map(|alike| alike.range(least_memory..).take(MOST_TRIED_ALIKE));
        places.map(|(_, place)| *place).find(|place| self.load(*place).holds(shape) >= vms)
    }

    /// The fullest of the hosts that hold the most such VMs.
    fn roomiest(&self, shape: Shape) -> Option<usize> {
        let mut most = 0;
        let mut roomiest = None;
        for (vcpus, alike) in self.by_room.iter().rev() {
            if vcpus / shape.vcpus <= most {
                break;
            }
            for (_, place) in alike
                .range((shape.memory_mib * u64::from(most + 1), 0)..)
                .rev()
                .take(MOST_TRIED_ALIKE)
            {
                let holds = self.load(*place).holds(shape);
                if holds > most {
                    (most, roomiest) = (holds, Some(*place));
                }
            }
        }
        self.best_fit(shape, most.max(1)).or(roomiest)
    }

    /// Fills hosts that hold at least `least` VMs until the rest fits on one, and says how many are left.
    fn fill_hosts(&mut self, cluster: usize, mut vms: u32, least: u32) -> u32 {
        let shape = self.cloud.clusters[cluster].shape;
        while vms > 0 && self.best_fit(shape, vms).is_none() {
            match self.roomiest(shape).filter(|place| self.load(*place).holds(shape) >= least) {
                Some(place) => vms -= self.take(place, cluster, vms),
                None => break,
            }
        }
        vms
    }

    fn finish(&mut self, cluster: usize, vms: u32) -> Option<()> {
        let rest = self.fill_hosts(cluster, vms, 1);
        if rest > 0 {
            self.take(self.best_fit(self.cloud.clusters[cluster].shape, rest)?, cluster, rest);
        }
        Some(())
    }

    /// Returns the shapes that found no room. Those that are `urgent` go before the others.
    fn pack(&mut self, clusters: &[usize], gaps: Gaps, urgent: &BTreeSet<Shape>) -> Vec<Shape> {
        let cloud = self.cloud;
        let shape = |cluster: usize| cloud.clusters[cluster].shape;
        let mut order = clusters.to_vec();
        // VMs with little memory fit in the gaps that the others leave, and not the other way round.
        order.sort_by_cached_key(|&own| {
            let Shape { vcpus, memory_mib } = shape(own);
            Reverse((
                urgent.contains(&shape(own)),
                memory_mib / u64::from(vcpus),
                vcpus,
                cloud.leak(own, 1),
            ))
        });
        let rest = |own: usize| {
            let least =
                if gaps == Gaps::ToLargeClusters { 1 } else { cloud.most_on_a_host(shape(own)) };
            (own, self.fill_hosts(own, cloud.clusters[own].vms(), least))
        };
        let mut rests: Vec<_> = order.into_iter().map(rest).collect();
        rests.sort_by_cached_key(|&(own, vms)| {
            let may_stay_whole = vms <= cloud.most_on_a_host(shape(own));
            let size = if may_stay_whole { vms * shape(own).vcpus } else { shape(own).vcpus };
            Reverse((urgent.contains(&shape(own)), may_stay_whole, size, cloud.end(own)))
        });
        let stranded = rests.into_iter().filter(|(own, vms)| self.finish(*own, *vms).is_none());
        stranded.map(|(own, _)| shape(own)).collect()
    }
}

fn attempts(cloud: &Cloud, clusters: &[usize], allowed: &[usize], gaps: Gaps) -> Option<Vec<Load>> {
    let mut urgent = BTreeSet::new();
    for _ in 0..MOST_ATTEMPTS {
        let mut packing = Packing::new(cloud, allowed);
        let stranded = packing.pack(clusters, gaps, &urgent);
        if stranded.is_empty() {
            return Some(packing.loads);
        }
        // The shape that was stranded with the most vCPUs is the hardest to fit into gaps.
        urgent.insert(stranded.into_iter().filter(|shape| !urgent.contains(shape)).max()?);
    }
    None
}

/// There may be none, if the hosts are too tight for this way of packing.
pub fn packings(cloud: &Cloud, clusters: &[usize], allowed: &[usize]) -> Vec<Vec<Load>> {
    let ways = [Gaps::ToLargeClusters, Gaps::ToSmallClusters];
    ways.into_iter().filter_map(|gaps| attempts(cloud, clusters, allowed, gaps)).collect()
}
