use crate::cli::common::cloud::CloudArgs;
use crate::cli::common::draft::{Draft, check_outputs};
use crate::cli::common::output::{self, Format};
use crate::cli::common::pick::LimitArg;
use crate::cli::common::placing::{PlaceArg, place};
use crate::cli::common::question::{Question, QuestionArgs};
use crate::cli::common::why;
use crate::cli::pool::export::PoolExport;
use crate::error::{Error, Result};
use crate::job::BackendName;
use crate::launch::{EXPORT_FOLDER, ExportFormat, Session, quote};
use std::path::PathBuf;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A Slurm batch script; with --pool, a power-saving configuration
    #[value(alias = "slurm")]
    Sbatch,
    /// A PBS Pro or Torque batch script
    #[value(alias = "pbs")]
    Qsub,
    /// A script that writes a hostfile and has the mpirun line for it
    #[value(alias = "hostfile")]
    Mpirun,
    /// A cluster for OpenTofu or Terraform, and a script that runs the job
    #[value(alias = "opentofu", alias = "terraform")]
    Tofu,
    /// A configuration for AWS ParallelCluster
    #[value(alias = "pcluster")]
    Parallelcluster,
    /// A SkyPilot task
    #[value(alias = "sky")]
    Skypilot,
    /// An OpenStack Heat template
    Heat,
}

/// For the help, where clap would leave out the other names and double every flag's lines.
fn targets() -> String {
    let values = <Target as clap::ValueEnum>::value_variants().iter();
    let lines = values.filter_map(clap::ValueEnum::to_possible_value).map(|own| {
        let names = own.get_name_and_aliases().collect::<Vec<_>>().join(", ");
        format!("\n  {names:26} {}", own.get_help().cloned().unwrap_or_default())
    });
    lines.collect()
}

/// Write the pick for another tool, to run the job without mpick
#[derive(clap::Args)]
#[command(after_help = format!("Targets:{}\n\n\
    Examples:\n  mpick export sbatch > job.sh\n  \
    mpick export tofu --allow-from 203.0.113.7 --output cluster\n  \
    mpick export slurm --pool pool.json --allow-from 10.0.0.0/16 --output /etc/slurm/pool", targets()))]
pub struct Args {
    /// The tool to write for; they are listed below
    #[arg(value_enum, ignore_case = true, hide_possible_values = true)]
    target: Target,
    /// The file to write; for `tofu` or a pool on Slurm, a new folder [default: stdout, mpick-cluster]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write a pool in place of the pick: what `mpick pool --format json` printed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["why", "time_limit", "no_place"])]
    pool: Option<PathBuf>,
    /// The subnet of a ParallelCluster
    #[arg(long, value_name = "ID")]
    subnet: Option<String>,
    #[command(flatten)]
    placing: PlaceArg,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    question: QuestionArgs,
}

impl Args {
    fn refuse_idle_flags(&self) -> Result<()> {
        let is_cluster = match self.target {
            Target::Sbatch => self.pool.is_some(),
            Target::Tofu => true,
            _ => false,
        };
        let is_open_to_ssh =
            is_cluster || matches!(self.target, Target::Parallelcluster | Target::Heat);
        let flags = [
            (
                self.question.output.format != Format::Table && self.question.why.is_none(),
                "an export is in its tool's own format; drop --format, which is for --why",
            ),
            (
                self.subnet.is_some() && !matches!(self.target, Target::Parallelcluster),
                "only `parallelcluster` takes --subnet",
            ),
            (
                self.cloud.no_lifetime && !is_cluster,
                "only `tofu` and a pool on Slurm take --no-lifetime",
            ),
            (
                !self.cloud.ranges.allow_from.is_empty() && !is_open_to_ssh,
                "only `tofu`, `parallelcluster`, `heat` and a pool take --allow-from",
            ),
        ];
        flags
            .iter()
            .find(|(is_idle, _)| *is_idle)
            .map_or(Ok(()), |(_, cause)| Err(Error::bad_input(*cause)))
    }

    fn deliver(&self, question: &Question, text: &str) -> Result<()> {
        let Some(path) = &self.output else { return output::print_script(text) };
        check_outputs(self.pool.iter().chain(&self.question.inputs(question)), [path].into_iter())?;
        Draft::of(path)?.finish(text)?;
        output::tell(&format!("Wrote {}.", path.display()));
        Ok(())
    }

    pub fn run(self) -> Result<()> {
        self.refuse_idle_flags()?;
        if let Some(path) = &self.pool {
            let question = self.question.load(|job| self.cloud.apply(job))?;
            let pool = PoolExport::new(path, &question)?;
            return match self.target {
                Target::Sbatch => {
                    pool.write_for_slurm(&self.output.unwrap_or(EXPORT_FOLDER.into()))
                }
                Target::Parallelcluster => {
                    self.deliver(&question, &pool.for_parallelcluster(self.subnet.clone())?)
                }
                _ => Err(Error::bad_input("a pool is exported for `slurm` or `parallelcluster`")),
            };
        }
        let (backend, format) = match self.target {
            Target::Sbatch => (BackendName::Slurm, None),
            Target::Qsub => (BackendName::Pbs, None),
            Target::Mpirun => (BackendName::Ssh, None),
            Target::Tofu => (BackendName::Cloud, None),
            Target::Parallelcluster => (
                BackendName::Cloud,
                Some(ExportFormat::ParallelCluster { subnet: self.subnet.clone(), pool: None }),
            ),
            Target::Skypilot => (BackendName::Cloud, Some(ExportFormat::SkyPilot)),
            Target::Heat => (BackendName::Cloud, Some(ExportFormat::Heat)),
        };
        let question = self.question.load(|job| {
            self.cloud.apply(job);
            self.placing.apply(job);
            // A campus cloud's flavours may be listed under any provider.
            if backend == BackendName::Cloud && !matches!(self.target, Target::Heat) {
                job.execution.backend = Some(backend);
            }
        })?;
        if let Some(answered) = why::answer(&self.question, &question) {
            return answered;
        }
        if question.job.command.is_empty() {
            return Err(Error::bad_input(
                "there is no job file, so no command to run; `mpick init` writes one",
            ));
        }
        let session = Session::new(&question.job, &question.catalog, question.folder(), backend)?;
        let mut order = self.limit.order(&question)?;
        output::tell(&order.prospect());
        // ParallelCluster runs no job, and a map may not fit in Heat's user data.
        if !matches!(self.target, Target::Parallelcluster | Target::Heat) {
            place(&question, &mut order);
        }
        if !matches!(self.target, Target::Tofu) {
            let format = format.unwrap_or(ExportFormat::Shell(backend));
            return self.deliver(&question, &session.export(&order, &format)?);
        }
        let folder = self.output.unwrap_or_else(|| EXPORT_FOLDER.into());
        session.export_cluster(&order, &folder)?;
        output::print(&format!(
            "Wrote {}, with its private keys. Next: bash {} {}",
            order.configuration,
            quote(&folder.join("run.sh").to_string_lossy()),
            quote(&question.folder().to_string_lossy())
        ))
    }
}
