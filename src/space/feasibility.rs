//! Whether a job can run on a type, and on a configuration of it.

use crate::catalog::{Arch, InstanceType, Instructions};
use crate::configuration::{self, Configuration};
use crate::job::{Job, Needs};
use crate::units::{Cores, Gib};

fn arch_of(set: Instructions) -> Arch {
    match set {
        Instructions::Avx | Instructions::Avx2 | Instructions::Avx512 => Arch::X86_64,
        Instructions::Neon | Instructions::Sve | Instructions::Sve2 => Arch::Arm64,
    }
}

/// Why the job's binary cannot run on the type. A user's type that lists no instruction sets is
/// judged by its architecture alone.
pub fn binary_objection(job: &Job, kind: &InstanceType) -> Option<String> {
    if job.needs.crashes_on.iter().any(|own| own.0 == kind.provider && own.1 == kind.family) {
        return Some("the job met an illegal instruction on this family".to_owned());
    }
    if let Some(arch) = job.needs.arch.filter(|arch| *arch != kind.arch) {
        return Some(format!("{} processor, but the job needs {arch}", kind.arch));
    }
    let lacks = |set: &&Instructions| match kind.instructions.as_slice() {
        [] => arch_of(**set) != kind.arch,
        known => !known.contains(set),
    };
    job.needs.instructions.iter().find(lacks).map(|set| format!("its processor lacks {set}"))
}

/// The physical cores that a configuration keeps busy.
pub fn busy_cores(configuration: &Configuration, kind: &InstanceType) -> Cores {
    let threads = configuration::threads(&configuration.factors);
    let all = kind.cores.0.saturating_mul(configuration.nodes);
    Cores(configuration.ranks.saturating_mul(threads).min(all))
}

/// The memory that the fullest node needs.
pub fn memory_per_node(job: &Job, ranks: u32, ranks_per_node: u32) -> Gib {
    let per_rank = job.needs.memory_per_rank + job.needs.memory_total * f64::from(ranks).recip();
    per_rank * f64::from(ranks_per_node)
}

/// The least that the fullest node needs by the job's profiles, if a node has less.
fn measured_shortage(job: &Job, configuration: &Configuration, kind: &InstanceType) -> Option<Gib> {
    let measured = job.needs.measured.as_ref().filter(|own| own.covers(&configuration.factors))?;
    let floor = measured.floor(configuration.ranks, configuration.ranks_per_node());
    (floor > kind.usable_memory()).then_some(floor)
}

/// Whether the job says what memory it needs, or its profiles show that this is ample.
pub fn has_enough_memory(job: &Job, configuration: &Configuration, kind: &InstanceType) -> bool {
    let Needs { memory_per_rank, memory_total, measured, .. } = &job.needs;
    (*memory_per_rank + *memory_total).0 > 0.0
        || measured.as_ref().is_some_and(|own| own.surely_fits(configuration, kind.usable_memory()))
}

/// Why the job cannot run on the configuration.
pub fn objection(job: &Job, configuration: &Configuration, kind: &InstanceType) -> Option<String> {
    let Configuration { ranks, nodes, .. } = configuration;
    let memory = memory_per_node(job, *ranks, configuration.ranks_per_node());
    let cores = busy_cores(configuration, kind);
    if !job.ranks.allows(*ranks) {
        Some(format!("the job's rank rule does not allow {ranks} ranks"))
    } else if let Some(most) = kind.most_nodes.filter(|most| nodes > most) {
        Some(format!("there are only {most} nodes of it"))
    } else if let Some(cap) = job.licence.core_cap().filter(|cap| cores > *cap) {
        Some(format!("{} cores are over the licence's {}", cores.0, cap.0))
    } else if memory > kind.usable_memory() {
        let usable = kind.usable_memory();
        Some(format!("{ranks} ranks on {nodes} nodes need {memory} a node, and {usable} is usable"))
    } else {
        measured_shortage(job, configuration, kind).map(|floor| {
            format!(
                "by the measured peak memory, {ranks} ranks on {nodes} nodes need at least {floor} a node, \
                 and {} is usable",
                kind.usable_memory()
            )
        })
    }
}
