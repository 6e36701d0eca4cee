//! What a batch script asks its scheduler for.

use crate::catalog::InstanceType;
use crate::configuration::{self, Configuration};
use crate::job::{Job, PbsDialect};
use crate::space::memory_per_node;
use crate::units::Seconds;

pub struct Request<'a> {
    pub job: &'a Job,
    pub kind: &'a InstanceType,
    pub configuration: &'a Configuration,
    /// Letters, digits and `_.-` only, and a letter first.
    pub name: &'a str,
    pub limit: Seconds,
}

impl Request<'_> {
    fn threads(&self) -> u32 {
        configuration::threads(&self.configuration.factors)
    }

    fn clock(&self) -> String {
        let minutes = (self.limit.0 / 60.0).ceil() as u64;
        format!("{:02}:{:02}:00", minutes / 60, minutes % 60)
    }

    /// The job's need with a tenth to spare, and never more than is usable.
    fn memory_mib(&self) -> Option<u64> {
        let need = memory_per_node(
            self.job,
            self.configuration.ranks,
            self.configuration.ranks_per_node(),
        )
        .0;
        (need > 0.0).then(|| ((need * 1.1).min(self.kind.usable_memory().0) * 1024.0) as u64)
    }

    pub fn slurm(&self) -> Vec<String> {
        let (Configuration { nodes, ranks, .. }, slurm) =
            (self.configuration, &self.job.execution.slurm);
        let (queue, per_node) = (slurm.queue_of(self.kind), self.configuration.ranks_per_node());
        let uses_threads = self.configuration.threads_per_node() > self.kind.cores.0;
        let lines = [
            format!("--job-name={}", self.name),
            format!("--nodes={nodes}"),
            format!("--ntasks={ranks}"),
            format!("--ntasks-per-node={per_node}"),
            format!("--cpus-per-task={}", self.threads()),
            format!("--hint={}multithread", if uses_threads { "" } else { "no" }),
            "--exclusive".to_owned(),
            // 0 is all of a node's memory.
            format!("--mem={}", self.memory_mib().map_or("0".to_owned(), |mib| format!("{mib}M"))),
            format!("--time={}", self.clock()),
        ];
        let lines =
            lines.into_iter().chain(queue.partition.map(|name| format!("--partition={name}")));
        let lines = lines.chain(queue.constraint.map(|name| format!("--constraint={name}")));
        lines.chain(slurm.options.clone()).map(|line| format!("#SBATCH {line}")).collect()
    }

    pub fn pbs(&self) -> Vec<String> {
        let (nodes, pbs) = (self.configuration.nodes, &self.job.execution.pbs);
        let (queue, per_node, threads) =
            (pbs.queue_of(self.kind), self.configuration.ranks_per_node(), self.threads());
        let cpus = self.kind.cores.0.max(self.configuration.threads_per_node());
        let constraint = queue.constraint.map_or(String::new(), |name| format!(":{name}"));
        let mut lines = vec![format!("-N {}", self.name)];
        if pbs.dialect == Some(PbsDialect::Torque) {
            lines.extend([format!("-l nodes={nodes}:ppn={cpus}{constraint}"), "-n".to_owned()]);
            lines.extend(
                self.memory_mib().map(|mib| format!("-l mem={}mb", mib * u64::from(nodes))),
            );
        } else {
            let memory = self.memory_mib().map_or(String::new(), |mib| format!(":mem={mib}mb"));
            lines.push(format!("-l select={nodes}:ncpus={cpus}:mpiprocs={per_node}:ompthreads={threads}{memory}{constraint}"));
            lines.push("-l place=scatter:excl".to_owned());
        }
        lines.extend([format!("-l walltime={}", self.clock()), "-j oe".to_owned()]);
        let lines = lines.into_iter().chain(queue.partition.map(|name| format!("-q {name}")));
        lines.chain(pbs.options.clone()).map(|line| format!("#PBS {line}")).collect()
    }
}
