//! A host: its cores, how Linux numbers their threads, and what is already taken.

use crate::units::Seconds;
use crate::worded::worded;

worded! {
    /// The examples are the CPUs of the first of two NUMA nodes, each of 4 cores with 2 threads.
    Numbering as "numbering" {
        /// 0-3,8-11: a core's second thread comes after all the first ones.
        Split = "split",
        /// 0,2,4,…,14: as `Split`, with the nodes taking turns.
        Alternating = "alternating" | "interleaved",
        /// 0-7, where 0 and 1 are one core.
        Adjacent = "adjacent",
        /// 0-7, where 0 and 4 are one core.
        ByNode = "by-node",
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Topology {
    pub nodes: u32,
    pub cores_per_node: u32,
    pub threads_per_core: u32,
    pub numbering: Numbering,
}

impl Topology {
    pub fn cores(self) -> u32 {
        self.nodes * self.cores_per_node
    }

    pub fn cpus(self) -> u32 {
        self.cores() * self.threads_per_core
    }

    /// The number of one thread of one of a node's cores.
    pub fn cpu(self, node: u32, core: u32, thread: u32) -> u32 {
        let Self { nodes, cores_per_node, threads_per_core, numbering } = self;
        match numbering {
            Numbering::Split => thread * self.cores() + node * cores_per_node + core,
            Numbering::Alternating => thread * self.cores() + core * nodes + node,
            Numbering::Adjacent => (node * cores_per_node + core) * threads_per_core + thread,
            Numbering::ByNode => (node * threads_per_core + thread) * cores_per_node + core,
        }
    }

    fn threads(self, node: u32, core: u32) -> impl Iterator<Item = u32> {
        (0..self.threads_per_core).map(move |thread| self.cpu(node, core, thread))
    }

    fn node_cpus(self, node: u32) -> impl Iterator<Item = u32> {
        (0..self.cores_per_node).flat_map(move |core| self.threads(node, core))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum CpuUse {
    Free,
    Reserved,
    Pinned,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    pub(super) topology: Topology,
    cpus: Vec<CpuUse>,
    /// Of each NUMA node.
    pub(super) free_mib: Vec<u64>,
    /// When its last running VM ends, which may be infinity. `None` if it runs none.
    pub(super) busy_for: Option<Seconds>,
}

impl Host {
    /// The memory that VMs may have is shared equally by the NUMA nodes.
    pub(super) fn new(name: &str, topology: Topology, memory_mib: u64) -> Self {
        Self {
            name: name.to_owned(),
            topology,
            cpus: vec![CpuUse::Free; topology.cpus() as usize],
            free_mib: vec![memory_mib / u64::from(topology.nodes); topology.nodes as usize],
            busy_for: None,
        }
    }

    fn cpu_use(&mut self, cpu: u32) -> Result<&mut CpuUse, String> {
        let (name, last) = (&self.name, self.cpus.len() - 1);
        self.cpus.get_mut(cpu as usize).ok_or_else(|| {
            format!(
                "{name} has CPUs 0-{last}, and no CPU {cpu}; check its cores and threads_per_core"
            )
        })
    }

    pub(super) fn reserve_cpus(&mut self, cpus: &[u32]) -> Result<(), String> {
        cpus.iter().try_for_each(|cpu| self.cpu_use(*cpu).map(|own| *own = CpuUse::Reserved))
    }

    /// The first cores of the NUMA nodes, taken from each in turn.
    pub(super) fn reserve_cores(&mut self, count: u32) -> Result<(), String> {
        let (topology, nodes) = (self.topology, self.topology.nodes);
        if count > topology.cores() {
            return Err(format!(
                "it reserves {count} of {} cores; reserve fewer",
                topology.cores()
            ));
        }
        let cpus: Vec<u32> =
            (0..count).flat_map(|i| topology.threads(i % nodes, i / nodes)).collect();
        self.reserve_cpus(&cpus)
    }

    /// Takes in a running VM. Its memory lies on `node`, or else where its CPUs are, in proportion.
    pub(super) fn run(
        &mut self,
        cpus: &[u32],
        memory_mib: u64,
        node: Option<u32>,
        remaining: Option<Seconds>,
    ) -> Result<(), String> {
        let (name, topology) = (self.name.clone(), self.topology);
        if let Some(node) = node.filter(|node| *node >= topology.nodes) {
            let last = topology.nodes - 1;
            return Err(format!("{name} has no NUMA node {node}; its last is {last}"));
        }
        for &cpu in cpus {
            if std::mem::replace(self.cpu_use(cpu)?, CpuUse::Pinned) == CpuUse::Pinned {
                return Err(format!(
                    "CPU {cpu} of {name} is pinned to an earlier VM too; list VMs that share CPUs as one row"
                ));
            }
        }
        for (own, free) in (0..).zip(&mut self.free_mib) {
            let here = match node {
                Some(node) => usize::from(node == own) * cpus.len(),
                None => topology.node_cpus(own).filter(|cpu| cpus.contains(cpu)).count(),
            };
            let share = (memory_mib * here as u64).div_ceil(cpus.len() as u64);
            *free = free.checked_sub(share).ok_or_else(|| {
                format!(
                    "it has {share} MiB on NUMA node {own} of {name}, where {free} MiB are left; check both files' memory"
                )
            })?;
        }
        let ends = remaining.map_or(f64::INFINITY, |time| time.0);
        self.busy_for = Some(Seconds(self.busy_for.map_or(ends, |time| time.0.max(ends))));
        Ok(())
    }

    /// VMs never share a core, so one with any thread taken is not free.
    pub(super) fn free_cores(&self, node: u32) -> impl Iterator<Item = u32> {
        (0..self.topology.cores_per_node).filter(move |core| {
            self.topology.threads(node, *core).all(|cpu| self.cpus[cpu as usize] == CpuUse::Free)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_numbering_lists_the_first_nodes_cores_as_linux_does() {
        for (numbering, cpus) in [
            (Numbering::Split, [0, 8, 1, 9, 2, 10, 3, 11]),
            (Numbering::Alternating, [0, 8, 2, 10, 4, 12, 6, 14]),
            (Numbering::Adjacent, [0, 1, 2, 3, 4, 5, 6, 7]),
            (Numbering::ByNode, [0, 4, 1, 5, 2, 6, 3, 7]),
        ] {
            let topology = Topology { nodes: 2, cores_per_node: 4, threads_per_core: 2, numbering };
            assert_eq!(topology.node_cpus(0).collect::<Vec<_>>(), cpus);
            let mut all: Vec<u32> = topology.node_cpus(1).chain(cpus).collect();
            all.sort_unstable();
            assert_eq!(all, (0..16).collect::<Vec<_>>());
        }
    }
}
