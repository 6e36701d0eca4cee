pub mod export;
pub mod text;

use crate::catalog::{Price, Term};
use crate::cli::common::output::{self, Format, FormatArg};
use crate::cli::common::prices;
use crate::cli::common::values::time_or_zero;
use crate::cli::common::workspace::CatalogArg;
use crate::error::{Error, Result};
use crate::pool::{Policy, Rates, Study};
use crate::runs::Trace;
use crate::space::{listed_price, no_price};
use crate::units::{Dollars, Seconds};
use serde_json::json;
use std::path::PathBuf;

const NEXT: &str = "`mpick report pool` draws it. To set it up, add `--format json > pool.json`, and run \
                    `mpick export slurm --pool pool.json --allow-from RANGE`.";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Billing {
    #[value(alias = "per-second")]
    Second,
    #[value(alias = "hourly")]
    Hour,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TermArg {
    #[value(name = "3y")]
    ThreeYears,
    #[value(name = "1y")]
    OneYear,
    None,
}

/// Plan one resizable cluster for a whole group, from its past jobs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    sacct -aXP -S 2026-01-01 -o JobID,User,Submit,Eligible,Start,State,Elapsed,NNodes,NCPUS > jobs.txt\n  \
    mpick pool jobs.txt --type c6i.8xlarge --wait-limit 15m")]
pub struct Args {
    #[command(flatten)]
    pool: PoolArgs,
    #[command(flatten)]
    output: FormatArg,
}

#[derive(clap::Args)]
pub struct PoolArgs {
    /// SWF, `sacct --parsable2` or PBS accounting; each may be gzipped
    #[arg(value_name = "TRACE", required = true)]
    pub traces: Vec<PathBuf>,
    /// The instance type of the pool's nodes
    #[arg(long = "type", value_name = "TYPE", default_value = "c6i.8xlarge")]
    instance_type: String,
    /// Where the pool is rented [default: us-east-2, eastus or us-central1]
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    /// What a node's time is rounded up to [default: as the catalog says of the type]
    #[arg(long, value_enum, ignore_case = true)]
    billing: Option<Billing>,
    /// What nodes may be committed for [default: the longest that has a price]
    #[arg(long, value_enum, ignore_case = true)]
    term: Option<TermArg>,
    /// From asking for a node until it can run a job
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = short_time)]
    boot: Seconds,
    /// The longest that any job may wait [default: the boot time]
    #[arg(long, value_name = "TIME", value_parser = short_time)]
    wait_limit: Option<Seconds>,
    /// How long an idle node is kept, when billed by the second
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = short_time)]
    idle: Seconds,
    /// Give every job nodes of its own, however small it is
    #[arg(long)]
    whole_nodes: bool,
    #[command(flatten)]
    catalog: CatalogArg,
}

fn short_time(text: &str) -> std::result::Result<Seconds, String> {
    let time = time_or_zero(text)?;
    (time <= Seconds::YEAR).then_some(time).ok_or_else(|| "the limit is a year".to_owned())
}

pub struct Answer {
    pub provider: String,
    pub instance_type: String,
    pub region: Option<String>,
    /// On demand.
    pub price: Price,
    pub study: Study,
}

impl PoolArgs {
    pub fn answer(&self) -> Result<Answer> {
        let catalog = self.catalog.load(None)?;
        let kind = catalog.require(&self.instance_type).map_err(Error::bad_input)?;
        let (price, region) = listed_price(kind, self.region.as_deref(), &catalog)?;
        let region = region.as_deref();
        let [committed_1y, committed_3y] = Term::ALL.map(|term| kind.committed_price(region, term));
        let rates = Rates { on_demand: price.per_hour, committed_1y, committed_3y };
        let term = match self.term {
            Some(TermArg::None) => None,
            Some(TermArg::OneYear) => Some(Term::OneYear),
            Some(TermArg::ThreeYears) => Some(Term::ThreeYears),
            None => Term::ALL.into_iter().rfind(|term| rates.committed(*term).is_some()),
        };
        if let Some(term) = term.filter(|term| rates.committed(*term).is_none()) {
            return Err(no_price(format!("committed_{term}"), &kind.name, region));
        }
        let wait_limit = self.wait_limit.unwrap_or(self.boot);
        if wait_limit < self.boot {
            return Err(Error::bad_input(format!(
                "a new node takes {} to boot, so --wait-limit cannot be less",
                self.boot
            )));
        }
        let (increment, minimum) = match self.billing {
            Some(Billing::Hour) => (Seconds::HOUR, Seconds::HOUR),
            Some(Billing::Second) => (Seconds(0.0), Seconds(kind.minimum.0.min(Seconds::MINUTE.0))),
            None => (kind.increment, kind.minimum),
        };
        let policy = Policy {
            cores_per_node: kind.cores.0,
            boot: self.boot,
            increment,
            minimum,
            wait_limit,
            idle: self.idle,
            shares_nodes: !self.whole_nodes,
            term,
        };
        Ok(Answer {
            provider: kind.provider.clone(),
            instance_type: kind.name.clone(),
            region: region.map(str::to_owned),
            price: price.clone(),
            study: Study::new(&Trace::read(&self.traces)?, policy, rates),
        })
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let answer = self.pool.answer()?;
        let study = &answer.study;
        let committed_cost = Dollars(study.days.iter().map(|day| day.committed_cost.0).sum());
        text::short_trace(study).iter().for_each(|warning| output::warn(warning));
        if self.output.format != Format::Table {
            prices::warn_of([&answer.price]);
        }
        match self.output.format {
            Format::Table => output::print(&format!(
                "{}\n\n{}",
                text::text(&answer),
                output::labelled("Next:", NEXT)
            )),
            Format::Csv => output::print_csv(&["user"], &study.users),
            Format::Json => output::print_json(&json!({
                "saving": study.saving_of(study.pool.cost),
                "cost": study.pool.cost,
                "committed_cost": committed_cost,
                "liability": study.liability,
                "saving_if_demand_stops": study.saving_of(study.cost_if_demand_stops()),
                "mean_wait_seconds": study.pool.mean_wait,
                "longest_wait_seconds": study.longest_wait,
                "utilisation": study.pool.utilisation,
                "committed_nodes": study.pool.nodes,
                "peak_nodes": study.peak_nodes,
                "alone_cost": study.alone.cost,
                "alone_mean_wait_seconds": study.alone.mean_wait,
                "fixed_cost": study.fixed.cost,
                "fixed_nodes": study.fixed.nodes,
                "fixed_mean_wait_seconds": study.fixed.mean_wait,
                "hindsight_cost": study.hindsight.cost,
                "hindsight_nodes": study.hindsight.nodes,
                "jobs": study.jobs,
                "skipped_jobs": study.skipped_jobs,
                "provider": answer.provider,
                "instance_type": answer.instance_type,
                "region": answer.region,
                "rates": study.rates,
                "policy": study.policy,
                "alternatives": study.alternatives,
                "users": study.users,
                "days": study.days,
            })),
        }
    }
}
