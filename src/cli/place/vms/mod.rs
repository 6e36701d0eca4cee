mod export;
mod text;

use crate::cli::common::output::{self, Format, FormatArg};
use crate::error::{Error, Result, did_you_mean};
use crate::profile::Profile;
use crate::sheet::{Column, Sheet};
use crate::tune::vms::{self, ExtraHosts, Options, Plan, read};
use export::ExportArgs;
use std::path::{Path, PathBuf};

const MOST_NAMED: usize = 20;
const CSV_COLUMNS: [&str; 9] = [
    "vm",
    "cluster",
    "host",
    "numa_node",
    "vcpus",
    "cpus",
    "threads_per_core",
    "memory_mib",
    "remaining_seconds",
];

/// Pack virtual clusters onto a campus cloud's hosts, and pin each VM inside one NUMA node
#[derive(clap::Args)]
#[command(after_help = "Files:\n  \
    hosts.csv      host,cores,memory_gib,numa_nodes,threads_per_core,reserved_cores\n                 \
    node1,64,256,2,2,2\n  \
    requests.csv   cluster,vms,vcpus,memory_gib,remaining,traffic\n                 \
    wrf,12,8,16,36h,ring\n\n\
    Examples:\n  \
    mpick place vms hosts.csv requests.csv --format csv > monday.csv\n  \
    mpick place vms hosts.csv more.csv --running monday.csv --libvirt domains")]
pub struct Args {
    /// Columns: host, cores, memory_gib; optionally numa_nodes, threads_per_core, numbering,
    /// reserved_cores or reserved_cpus, reserved_memory_gib
    #[arg(value_name = "HOSTS.csv")]
    hosts: PathBuf,
    /// Columns: cluster, vms, and one VM's vcpus and memory_gib; optionally remaining, weight, and
    /// traffic (ring, all-to-all, none or a profile). Earlier rows have the first claim.
    #[arg(value_name = "REQUESTS.csv")]
    requests: PathBuf,
    /// VMs that stay where they are: host, cpus, memory_gib; optionally vm, numa_node, remaining
    #[arg(long, value_name = "FILE")]
    running: Vec<PathBuf>,
    /// Hosts beyond the tightest packing that may be used to keep clusters together
    #[arg(long, value_name = "N|P%", default_value = "1%")]
    extra_hosts: ExtraHosts,
    /// Give each vCPU a core of its own, and leave the core's other threads idle
    #[arg(long)]
    whole_cores: bool,
    /// The same inputs and seed give the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// List every VM in the table, however many there are
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    export: ExportArgs,
}

/// A misspelt optional column would otherwise change the plan without a word.
fn sheet(path: &Path, columns: &[Column]) -> Result<Sheet> {
    let sheet = Sheet::read(path, columns)?;
    for (_, heading) in sheet.other_headings().take(MOST_NAMED) {
        let hint = did_you_mean(heading, columns.iter().map(|column| column.name.as_str()));
        output::warn(&format!("{}: the column `{heading}` is not used{hint}", path.display()));
    }
    Ok(sheet)
}

fn require_all_placed(plan: &Plan) -> Result<()> {
    let count = plan.unplaced.len();
    if count == 0 {
        return Ok(());
    }
    let rest = if plan.clusters.is_empty() { "" } else { "; the rest are placed" };
    let mut lines = vec![format!("no room for {}{rest}", output::count(count, "cluster"))];
    let named = plan.unplaced.iter().take(MOST_NAMED);
    lines.extend(named.map(|own| output::labelled(&format!("  {}:", own.cluster), &own.reason)));
    lines.extend(
        (count > MOST_NAMED)
            .then(|| format!("  and {} more, which --format json lists", count - MOST_NAMED)),
    );
    Err(Error::nothing_fits(lines.join("\n")))
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut hosts = read::hosts::read(&sheet(&self.hosts, &read::hosts::columns())?)?;
        let mut running = Vec::new();
        for path in &self.running {
            running
                .extend(read::running::read(&sheet(path, &read::running::columns())?, &mut hosts)?);
        }
        let requests = sheet(&self.requests, &read::requests::columns())?;
        let folder = self.requests.parent().unwrap_or(Path::new(""));
        let clusters =
            read::requests::read(&requests, &running, |path| Profile::read(&folder.join(path)))?;
        let inputs: Vec<_> =
            [&self.hosts, &self.requests].into_iter().chain(&self.running).collect();
        self.export.check(&inputs, self.whole_cores)?;

        let options = Options {
            extra_hosts: self.extra_hosts,
            uses_threads: !self.whole_cores,
            seed: self.seed,
        };
        let plan = vms::place(&hosts, &clusters, options);
        let wrote = self.export.write(&plan)?;
        match self.output.format {
            Format::Table if plan.vms.is_empty() => {}
            Format::Table => {
                output::print(&text::text(&plan, hosts.len(), self.all, !wrote.is_empty()))?
            }
            Format::Json => output::print_json(&plan)?,
            Format::Csv => output::print_csv(&CSV_COLUMNS, &plan.vms)?,
        }
        wrote.iter().for_each(|line| output::tell(line));
        require_all_placed(&plan)
    }
}
