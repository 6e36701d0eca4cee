//! A planned pool, written for a scheduler, and the hooks through which Slurm resizes it.

use crate::catalog::{InstanceType, Market};
use crate::cli::common::output;
use crate::cli::common::question::Question;
use crate::configuration::{Configuration, MOST_NODES};
use crate::error::{Error, Result};
use crate::job::{BackendName, Job};
use crate::launch::{ExportFormat, Order, Purpose, Session, SlurmPool};
use crate::pool::Plan;
use crate::space::Space;
use crate::text_file;
use crate::units::Seconds;
use crate::versioned;
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
const MOST_MIB: u64 = 64;
/// A node also ends once Slurm has stopped wanting it. Google Cloud allows 120 days.
const NODE_LIFETIME: Seconds = Seconds(110.0 * 86_400.0);

#[derive(Clone, Copy, clap::ValueEnum)]
enum Hook {
    Resume,
    Suspend,
}

/// What the hooks of an exported pool call
#[derive(clap::Args)]
#[command(hide = true)]
pub struct HookArgs {
    hook: Hook,
    folder: PathBuf,
    nodes: String,
}

impl HookArgs {
    pub fn run(self) -> Result<()> {
        let pool = SlurmPool::read(&self.folder)?;
        match self.hook {
            Hook::Resume => pool.resume(&self.nodes),
            Hook::Suspend => pool.suspend(&self.nodes),
        }
    }
}

pub struct PoolExport<'a> {
    plan: Plan,
    kind: &'a InstanceType,
    session: Session<'a>,
    /// For one node.
    order: Order,
}

impl<'a> PoolExport<'a> {
    /// Of a job file, only `[cloud]` and the catalogs apply.
    pub fn new(path: &Path, question: &'a Question) -> Result<Self> {
        let foreign = |cause: &str| format!("{cause}; give what `mpick pool --format json` prints");
        let plan: Plan = versioned::parse(&text_file::read(path, MOST_MIB)?, FORMAT)
            .map_err(|fault| Error::in_file(path, fault.in_words("plan", foreign)))?;
        if plan.most_nodes() > MOST_NODES {
            return Err(Error::in_file(
                path,
                format!("the limit on nodes is {MOST_NODES}; lower peak_nodes"),
            ));
        }
        if plan.policy.wait_limit > plan.policy.boot || plan.policy.increment > Seconds::MINUTE {
            output::warn(
                "Slurm grows as soon as a job must wait, and knows nothing of billing periods, so it will save less than the plan",
            );
        }
        let kind = question.catalog.require(&plan.instance_type).map_err(Error::bad_input)?;
        let mut job = Job { name: "pool".to_owned(), ..Job::default() };
        job.execution.cloud = question.job.execution.cloud.clone();
        job.execution.backend = Some(BackendName::Cloud);
        (job.search.regions, job.search.market) =
            (Vec::from_iter(plan.region.clone()), Some(Market::OnDemand));
        let node = Configuration::new(&kind.name, 1, kind.cores.0);
        let space = Space::among(&job, &question.catalog, vec![node])?;
        let node = space
            .candidates
            .first()
            .ok_or_else(|| Error::in_file(path, "its type is not of its region's cloud"))?;
        let order = Order::new(Purpose::Full, &job, &space, node, NODE_LIFETIME);
        let session = Session::new(&job, &question.catalog, Path::new("."), BackendName::Cloud)?;
        Ok(Self { plan, kind, session, order })
    }

    pub fn for_parallelcluster(self, subnet: Option<String>) -> Result<String> {
        let format = ExportFormat::ParallelCluster { subnet, pool: Some(self.plan) };
        self.session.export(&self.order, &format)
    }

    pub fn write_for_slurm(self, folder: &Path) -> Result<()> {
        let mut node = self.session.draft(&self.order)?;
        node.is_pool_node = true;
        let paths =
            std::path::absolute(folder).and_then(|folder| Ok((folder, std::env::current_exe()?)));
        let (folder, program) = paths.map_err(|cause| Error::in_file(folder, cause))?;
        let (most, hourly) = (self.plan.most_nodes(), node.machine.price);
        let pool = SlurmPool { node, order: self.order, folder };
        pool.write(&self.plan, self.kind, &program)?;
        output::print(&format!(
            "Wrote a pool of up to {most} x {}, which is up to {} on demand. Its {} committed nodes \
             stay up, and you buy their commitments yourself.\nNext: give the folder to Slurm's user, \
             fill in its `environment`, and add the lines of {}/pool.conf to slurm.conf.",
            self.kind.name,
            hourly * f64::from(most),
            self.plan.committed_nodes,
            pool.folder.display()
        ))
    }
}
