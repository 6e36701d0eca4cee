//! A pool that Slurm grows and shrinks. Each of its nodes is a cluster of its own, so that it can come
//! and go alone.

use super::backend::ssh_to;
use super::cloud::{Cluster, Removal};
use super::collect::{idle_clusters, remove_all, remove_idle};
use super::node_layout::node_command;
use super::shell::{make_private_folder, output, quote, write_private};
use super::task::{Order, fresh_token};
use crate::catalog::InstanceType;
use crate::error::{Error, Result};
use crate::lock_file;
use crate::pool::Plan;
use crate::runs::Store;
use crate::text_file;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const LONGEST_LOOK: Duration = Duration::from_secs(60);
const RECORD: &str = "node.json";
/// Each OpenTofu takes about a GiB of the controller's memory.
const AT_ONCE: u32 = 8;
/// Slurm drains a node that has less memory than it is said to.
const MEMORY_MARGIN: f64 = 0.95;

/// It is kept as JSON in the pool's folder, so a field may be added with a default, but not renamed.
#[derive(Serialize, Deserialize)]
pub struct SlurmPool {
    /// The draft that each node starts from.
    pub node: Cluster,
    pub order: Order,
    #[serde(skip)]
    pub folder: PathBuf,
}

fn scontrol(words: &[&str]) -> Result<String> {
    output(Command::new("scontrol").args(words), "ask Slurm")
}

/// The names in a Slurm host list, in one order for all hooks, so that no two wait for each other.
fn names(list: &str) -> Result<BTreeSet<String>> {
    Ok(scontrol(&["show", "hostnames", list])?.lines().map(str::to_owned).collect())
}

/// An `mpick status` holds every cluster while it looks.
fn await_claims(store: &Store, name: &str) -> Result<()> {
    let deadline = Instant::now() + LONGEST_LOOK;
    for cluster in Cluster::open(store, Some(name))? {
        while Cluster::claim(store, &cluster.id)?.is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_secs(1));
        }
    }
    Ok(())
}

impl SlurmPool {
    fn configuration(&self, plan: &Plan, kind: &InstanceType) -> String {
        let (committed, most, folder) =
            (plan.committed_nodes, plan.most_nodes(), self.folder.display());
        let shape = format!(
            "State=CLOUD Sockets=1 CoresPerSocket={} ThreadsPerCore={} RealMemory={:.0}",
            kind.cores.0,
            kind.vcpus.0 / kind.cores.0,
            kind.usable_memory().0 * 1024.0 * MEMORY_MARGIN
        );
        // Slurm fills the nodes of the least weight first.
        let groups = [(1, committed, 1), (committed + 1, most, 2)]
            .into_iter()
            .filter(|(first, last, _)| first <= last);
        let nodes = groups.map(|(first, last, weight)| {
            format!("NodeName=pool-[{first}-{last}] Weight={weight} {shape}\n")
        });
        let kept = (committed > 0).then(|| format!("SuspendExcNodes=pool-[1-{committed}]\n"));
        let resume_limit =
            self.node.settings.ready_within.0 * f64::from(most.div_ceil(AT_ONCE).min(4) + 1);
        format!(
            "# A pool of {}. Add these lines to slurm.conf.\n\
             SlurmctldParameters=enable_configless,idle_on_node_suspend\n\
             SchedulerType=sched/backfill\nSelectType=select/cons_tres\n\
             SelectTypeParameters=CR_Core,CR_ONE_TASK_PER_CORE\nTreeWidth=65533\n\
             ResumeProgram={folder}/resume\nSuspendProgram={folder}/suspend\nResumeFailProgram={folder}/suspend\n\
             {}PartitionName=pool Nodes=pool-[1-{most}] SuspendTime={:.0} OverSubscribe={} \
             ResumeTimeout={:.0} SuspendTimeout=120\n",
            self.node.machine.instance_type,
            kept.into_iter().chain(nodes).collect::<String>(),
            plan.idle().0,
            if plan.policy.shares_nodes { "NO" } else { "EXCLUSIVE" },
            resume_limit.min(65_533.0)
        )
    }

    /// `program` is mpick itself.
    pub fn write(&self, plan: &Plan, kind: &InstanceType, program: &Path) -> Result<()> {
        let folder = self.folder.to_string_lossy();
        if quote(&folder) != folder {
            return Err(Error::in_file(
                &self.folder,
                "Slurm cannot run a program from this path; choose a plainer one",
            ));
        }
        make_private_folder(&self.folder)?;
        let record = serde_json::to_string_pretty(self)
            .map_err(|cause| Error::in_file(&self.folder, cause))?;
        let path = quote(&std::env::var("PATH").unwrap_or_default());
        let environment = format!(
            "# Slurm gives its hooks no environment. Add what signs in to the cloud.\nexport PATH={path}\n"
        );
        write_private(&self.folder.join(RECORD), &record)?;
        write_private(&self.folder.join("environment"), &environment)?;
        write_private(&self.folder.join("pool.conf"), &self.configuration(plan, kind))?;
        for hook in ["resume", "suspend"] {
            let (file, program) = (self.folder.join(hook), quote(&program.to_string_lossy()));
            let script = format!(
                "#!/bin/bash\nexec >>{folder}/hooks.log 2>&1\necho \"$(date) {hook} $1\"\n\
                 export HOME=${{HOME:-$(echo ~)}}\n. {folder}/environment\nexec {program} pool-hook {hook} {folder} \"$1\"\n"
            );
            write_private(&file, &script)?;
            std::fs::set_permissions(&file, Permissions::from_mode(0o700))
                .map_err(|cause| Error::in_file(&file, cause))?;
        }
        Ok(())
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD);
        let pool: Self = serde_json::from_str(&text_file::read(&path, 4)?)
            .map_err(|cause| Error::in_file(&path, cause))?;
        Ok(Self { folder: folder.to_owned(), ..pool })
    }

    /// A hook holds it for as long as it has the node to see to.
    fn lock(&self, name: &str) -> Result<File> {
        let path = self.folder.join("locks").join(name);
        let taken = lock_file::try_for(&path).transpose().unwrap_or_else(|| {
            log::info!("Waiting for another hook to finish with {name}");
            lock_file::wait_for(&path)
        });
        taken.map_err(|cause| Error::in_file(&path, cause))
    }

    /// Does the same for each node, whichever of them fail.
    fn for_each<T: Send>(
        &self,
        nodes: Vec<T>,
        work: impl Fn(&mut Store, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE as usize).build();
        let threads = threads.map_err(|cause| Error::failed(cause.to_string()))?;
        let one = |node| work(&mut Store::open(&self.folder.join("store.sqlite"))?, node);
        let results: Vec<_> =
            threads.install(|| nodes.into_par_iter().with_max_len(1).map(one).collect());
        results.into_iter().fold(Ok(()), Error::both)
    }

    fn join(&self, cluster: &Cluster) -> Result<()> {
        let (name, settings) = (&cluster.workload, scontrol(&["show", "config"])?);
        let setting = |key: &str| {
            let mut lines = settings.lines().filter_map(|line| line.split_once('='));
            let value =
                lines.find(|(own, _)| own.trim() == key).map_or("", |(_, value)| value.trim());
            // A host may be followed by its address, and a port may start a range.
            quote(value.split(if key.contains("Host") { '(' } else { '-' }).next().unwrap_or(value))
        };
        let address =
            cluster.present().and_then(|stint| stint.address.as_deref()).unwrap_or_default();
        scontrol(&["update", &format!("NodeName={name}"), &format!("NodeAddr={address}")])?;
        let words = format!(
            "join_pool {} {} \"${{SSH_CONNECTION%% *}}\" {}",
            quote(name),
            setting("SlurmctldHost[0]"),
            setting("SlurmctldPort")
        );
        let key = self.folder.join("munge.key");
        let key = key
            .exists()
            .then(|| File::open(&key))
            .transpose()
            .map_err(|cause| Error::in_file(&key, cause))?;
        let mut ssh = ssh_to("node1", &cluster.ssh_options(), &node_command(&words));
        output(ssh.stdin(key.map_or(Stdio::null(), Stdio::from)), "start Slurm on the node")
            .map(drop)
    }

    /// A node that cannot be had is marked as down, so that its job need not wait for the timeout.
    pub fn resume(&self, list: &str) -> Result<()> {
        // Slurm may give up on a node before its turn has come, and its removal must then wait.
        let locked = names(list)?.into_iter().map(|name| Ok((self.lock(&name)?, name)));
        self.for_each(locked.collect::<Result<_>>()?, |store, (_lock, name): (File, String)| {
            let mut cluster =
                Cluster { id: fresh_token(), workload: name.clone(), ..self.node.clone() };
            let resumed = idle_clusters(store, Some(&name))
                .and_then(|earlier| remove_all(store, earlier))
                .and_then(|()| cluster.create(store, &self.order))
                .and_then(|()| {
                    self.join(&cluster)
                        .map_err(|cause| cause.and(cluster.remove(store, Removal::All)))
                });
            Cluster::release_all_of(store, &name);
            resumed.map_err(|cause| {
                let reason =
                    format!("Reason={}", cause.to_string().lines().next().unwrap_or_default());
                cause.and(
                    scontrol(&["update", &format!("NodeName={name}"), "State=DOWN", &reason])
                        .map(drop),
                )
            })
        })
    }

    pub fn suspend(&self, list: &str) -> Result<()> {
        self.for_each(Vec::from_iter(names(list)?), |store, name| {
            let (_lock, mut problems) = (self.lock(&name)?, Vec::new());
            await_claims(store, &name)?;
            let removed = remove_idle(store, Some(&name), &mut problems).map(drop);
            Cluster::release_all_of(store, &name);
            problems.into_iter().map(Err).fold(removed, Error::both)
        })
    }
}
