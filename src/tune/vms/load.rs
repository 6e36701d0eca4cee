//! What one host has been given, and the room that it has left. Only `take_on` uses room up, so no
//! packing can be over capacity.

use super::cluster::Shape;
use super::host::Host;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Room {
    pub cores: u32,
    pub memory_mib: u64,
}

impl Room {
    pub fn holds(self, need: Self) -> u32 {
        if self.cores < need.cores || self.memory_mib < need.memory_mib {
            return 0;
        }
        u64::from(self.cores / need.cores).min(self.memory_mib / need.memory_mib) as u32
    }
}

/// VMs of one cluster on one NUMA node.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub cluster: usize,
    pub node: u32,
    pub vms: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Load {
    pub vcpus_per_core: u32,
    /// Of each NUMA node.
    pub free: Vec<Room>,
    /// Those of one cluster are adjacent.
    pub pieces: Vec<Piece>,
}

impl Load {
    pub fn empty(host: &Host, uses_threads: bool) -> Self {
        let room = |(node, memory_mib): (u32, &u64)| Room {
            cores: host.free_cores(node).count() as u32,
            memory_mib: *memory_mib,
        };
        Self {
            vcpus_per_core: if uses_threads { host.topology.threads_per_core } else { 1 },
            free: (0..).zip(&host.free_mib).map(room).collect(),
            pieces: Vec::new(),
        }
    }

    /// Without allocating, for the search's inner loop.
    pub fn reset_to(&mut self, empty: &Self) {
        self.vcpus_per_core = empty.vcpus_per_core;
        self.free.clone_from(&empty.free);
        self.pieces.clear();
    }

    pub fn need(&self, shape: Shape) -> Room {
        Room { cores: shape.vcpus.div_ceil(self.vcpus_per_core), memory_mib: shape.memory_mib }
    }

    /// How many more such VMs fit.
    pub fn holds(&self, shape: Shape) -> u32 {
        let need = self.need(shape);
        self.free.iter().map(|room| room.holds(need)).sum()
    }

    /// Free vCPUs and MiB.
    pub fn spare_by_node(&self) -> impl Iterator<Item = (u32, u64)> {
        self.free.iter().map(|room| (room.cores * self.vcpus_per_core, room.memory_mib))
    }

    pub fn spare(&self) -> (u32, u64) {
        self.spare_by_node().fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1))
    }

    /// Takes as many of `vms` as fit on the node, and says how many that was.
    fn take_on(&mut self, node: usize, cluster: usize, shape: Shape, vms: u32) -> u32 {
        let (need, room) = (self.need(shape), &mut self.free[node]);
        let vms = room.holds(need).min(vms);
        room.cores -= vms * need.cores;
        room.memory_mib -= u64::from(vms) * need.memory_mib;
        if vms > 0 {
            let last = self.pieces.iter().rposition(|piece| piece.cluster == cluster);
            let at = last.map_or(self.pieces.len(), |at| at + 1);
            self.pieces.insert(at, Piece { cluster, node: node as u32, vms });
        }
        vms
    }

    /// Takes as many of `vms` as fit, on the first NUMA nodes, and says how many that was.
    pub fn take_in_order(&mut self, cluster: usize, shape: Shape, vms: u32) -> u32 {
        (0..self.free.len())
            .fold(0, |taken, node| taken + self.take_on(node, cluster, shape, vms - taken))
    }

    /// The same, on few NUMA nodes.
    pub fn take(&mut self, cluster: usize, shape: Shape, vms: u32) -> u32 {
        let (need, mut left) = (self.need(shape), vms);
        while left > 0 {
            let misfit = |node: &usize| {
                (left.saturating_sub(self.free[*node].holds(need)), self.free[*node])
            };
            let node = (0..self.free.len()).min_by_key(misfit).expect("a host has a node");
            match self.take_on(node, cluster, shape, left) {
                0 => break,
                taken => left -= taken,
            }
        }
        vms - left
    }

    /// Each cluster that is here, with its count of VMs.
    pub fn parts(&self) -> impl Iterator<Item = (usize, u32)> {
        let parts = self.pieces.chunk_by(|a, b| a.cluster == b.cluster);
        parts.map(|pieces| (pieces[0].cluster, pieces.iter().map(|piece| piece.vms).sum()))
    }

    /// Lower is better: a host that takes more of the VMs, then the one with the least to spare.
    pub fn misfit(&self, shape: Shape, vms: u32) -> Option<(u32, (u32, u64))> {
        let fit = self.holds(shape).min(vms);
        (fit > 0).then(|| (vms - fit, self.spare()))
    }
}
