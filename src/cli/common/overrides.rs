//! The flags that override a job's goal and search.

use crate::catalog::{Arch, Catalog, Market};
use crate::job::{Counts, Job, Objective};
use crate::units::{Dollars, Seconds};
use std::path::PathBuf;

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Goal")]
pub struct GoalArgs {
    /// time, cost, or balance (the least time x cost) [default: balance]
    #[arg(long)]
    objective: Option<Objective>,
    /// The longest that one run may take with its boot, such as 90m
    #[arg(long, value_name = "TIME")]
    deadline: Option<Seconds>,
    /// The most that one run may cost
    #[arg(long, value_name = "DOLLARS")]
    budget: Option<Dollars>,
    /// How often the job will run; probing has to pay for itself over these [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    planned_runs: Option<u32>,
    /// The size of the case to predict, in the unit of the runs' work_size
    #[arg(long, value_name = "SIZE", value_parser = positive)]
    pub work_size: Option<f64>,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// aws, azure, gcp or your own [default: those of your runs and types, else aws]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    provider: Vec<String>,
    /// One for each provider [default: us-east-2, eastus, us-central1]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    region: Vec<String>,
    /// on-demand or spot [default: on-demand, or the better of the two for a job that can restart]
    #[arg(long)]
    market: Option<Market>,
    /// Patterns of instance types, such as 'hpc*,c7a.*'
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',')]
    types: Vec<String>,
    /// Patterns of instance types to leave out
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Node counts, such as 1-16 or 2,4,8 [default: 1,2,3,4,6,8,12,16,24,32]
    #[arg(long, value_name = "COUNTS")]
    nodes: Option<Counts>,
    /// Rank counts, of all nodes together [default: one for each physical core]
    #[arg(long, value_name = "COUNTS")]
    ranks: Option<Counts>,
    /// Shares of a node's cores to use, such as 1,0.5 [default: 1]
    #[arg(long, value_name = "SHARES", value_delimiter = ',', value_parser = share)]
    fill: Vec<f64>,
    /// x86_64 or arm64, if the program is built for only one
    #[arg(long, value_name = "NAME")]
    arch: Option<Arch>,
    /// Consider burstable types too
    #[arg(long)]
    burstable: bool,
    /// Consider one rank for each vCPU too
    #[arg(long)]
    hardware_threads: bool,
    /// Consider exactly the configurations in this CSV file (instance_type,nodes,ranks)
    #[arg(long, value_name = "FILE")]
    pub among: Option<PathBuf>,
}

fn positive(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|size| (1e-9..1e18).contains(size)).ok_or("give a number above 0")
}

fn share(text: &str) -> std::result::Result<f64, &'static str> {
    positive(text).ok().filter(|share| *share <= 1.0).ok_or("give a number above 0, up to 1")
}

impl GoalArgs {
    pub fn apply(&self, job: &mut Job) {
        let goal = &mut job.goal;
        goal.objective = self.objective.unwrap_or(goal.objective);
        goal.deadline = self.deadline.or(goal.deadline);
        goal.budget = self.budget.or(goal.budget);
        goal.planned_runs = self.planned_runs.unwrap_or(goal.planned_runs);
    }
}

impl SearchArgs {
    pub fn apply(&self, job: &mut Job, catalog: &Catalog) {
        let search = &mut job.search;
        // The job's region belongs to the job's provider, and the other way round.
        if !self.provider.is_empty() {
            let has = |region: &String, name: &String| {
                catalog
                    .regions(&crate::catalog::canonical_provider(name))
                    .contains(&*region.to_lowercase())
            };
            search.regions.retain(|region| self.provider.iter().any(|name| has(region, name)));
        } else if !self.region.is_empty() {
            search.providers.clear();
        }
        for (own, flag) in [
            (&mut search.providers, &self.provider),
            (&mut search.regions, &self.region),
            (&mut search.types, &self.types),
            (&mut search.exclude, &self.exclude),
        ] {
            if !flag.is_empty() {
                own.clone_from(flag);
            }
        }
        search.market = self.market.or(search.market);
        search.nodes = self.nodes.clone().or(search.nodes.take());
        search.fill = (!self.fill.is_empty()).then(|| self.fill.clone()).or(search.fill.take());
        search.burstable |= self.burstable;
        search.hardware_threads |= self.hardware_threads;
        job.needs.arch = self.arch.or(job.needs.arch);
        job.ranks.list = self.ranks.clone().or(job.ranks.list.take());
    }
}
