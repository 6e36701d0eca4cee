mod answer;
mod text;

use crate::catalog::Catalog;
use crate::cli::common::output::{self, FormatArg, count};
use crate::cli::common::values::time_or_zero;
use crate::cli::common::workspace::{CatalogArg, JobArg, StoreArg, read_runs};
use crate::compare::{
    Interconnect, Owning, Pairing, Platform, Queue, Selection, Setting, Start, split,
};
use crate::error::{Error, Result};
use crate::job::{Job, Search};
use crate::runs::{Run, Store, Trace};
use crate::space::Scope;
use crate::units::{Cores, DecimalMark, Dollars, DollarsPerHour, Seconds};
use answer::Comparison;
use std::collections::BTreeSet;
use std::path::PathBuf;

const MOST_REASONS: usize = 6;

/// Set two platforms side by side on the same jobs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick compare campus aws --first-wait 6h\n  \
                        mpick compare environment=metal environment=vm --runs timings.csv\n  \
                        mpick compare campus 'hpc6a.*' --purchase 14000 --life 5 --running-cost 1500")]
pub struct Args {
    /// The platform to measure against, and the one that is owned: a provider, a type pattern or
    /// COLUMN=VALUE, or several with commas between them
    first: Selection,
    /// The platform whose slowdown is given, and the one that is rented
    second: Selection,
    /// Use only the runs that meet this, such as app=wrf or 'nodes!=1'; may be repeated
    #[arg(long = "where", value_name = "CONDITION")]
    shared: Vec<Selection>,
    /// Use this CSV file's runs, in place of the store; may be repeated
    #[arg(long, value_name = "FILE")]
    runs: Vec<PathBuf>,
    /// List each job at each core count, not bands of scale
    #[arg(long)]
    pairs: bool,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    catalog: CatalogArg,
    #[command(flatten)]
    output: FormatArg,
    #[command(flatten)]
    starts: StartArgs,
    #[command(flatten)]
    owning: OwningArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Turnaround")]
struct StartArgs {
    /// The usual queue wait on the first platform, such as 6h [default: 0]
    #[arg(long, value_name = "TIME", value_parser = time_or_zero)]
    first_wait: Option<Seconds>,
    /// The same on the second
    #[arg(long, value_name = "TIME", value_parser = time_or_zero)]
    second_wait: Option<Seconds>,
    /// Take the first platform's waits from its past jobs, as `mpick pool` reads them; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "first_wait")]
    first_trace: Vec<PathBuf>,
    /// The same for the second
    #[arg(long, value_name = "FILE", conflicts_with = "second_wait")]
    second_trace: Vec<PathBuf>,
    /// The time to boot on the first platform [default: the catalog's]
    #[arg(long, value_name = "TIME", value_parser = time_or_zero)]
    first_boot: Option<Seconds>,
    /// The same on the second
    #[arg(long, value_name = "TIME", value_parser = time_or_zero)]
    second_boot: Option<Seconds>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Owning the first against renting the second")]
struct OwningArgs {
    /// The price of one node, with its share of the network and storage
    #[arg(long, value_name = "DOLLARS", requires_all = ["life", "running_cost"])]
    purchase: Option<Dollars>,
    /// How many years a node serves
    #[arg(long, value_name = "YEARS", value_parser = years, requires = "purchase")]
    life: Option<f64>,
    /// What a node costs a year, used or not: space, staff, support and idle power
    #[arg(long, value_name = "DOLLARS", requires = "purchase")]
    running_cost: Option<Dollars>,
    /// What a node costs on top of that for each hour that it is busy [default: 0]
    #[arg(long, value_name = "DOLLARS", requires = "purchase")]
    busy_cost: Option<Dollars>,
    /// Where the second is rented [default: us-east-2, eastus, us-central1]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "purchase")]
    region: Vec<String>,
}

fn years(text: &str) -> std::result::Result<f64, &'static str> {
    let years = DecimalMark::Point.time(text, Some(Seconds::YEAR)).ok();
    let years = years.map(|time| time.0 / Seconds::YEAR.0);
    years.filter(|years| (0.1..=30.0).contains(years)).ok_or("give 0.1 to 30 years, such as 5")
}

fn queue(wait: Option<Seconds>, traces: &[PathBuf]) -> Result<Queue> {
    let Some(path) = traces.first() else { return Ok(Queue::Fixed(wait.unwrap_or_default())) };
    let jobs = Trace::read(traces)?.jobs.into_iter();
    let waits = jobs.filter_map(|job| Some((Cores(job.cores), Seconds(job.wait?.into()))));
    Queue::traced(waits).ok_or_else(|| {
        Error::in_file(path, "it gives no job's wait; sacct needs Submit and Start in its --format, and SWF its third field")
    })
}

impl StartArgs {
    fn load(&self) -> Result<[Start; 2]> {
        Ok([
            Start { queue: queue(self.first_wait, &self.first_trace)?, boot: self.first_boot },
            Start { queue: queue(self.second_wait, &self.second_trace)?, boot: self.second_boot },
        ])
    }
}

impl OwningArgs {
    fn terms(&self) -> Option<Owning> {
        Some(Owning {
            purchase: self.purchase?,
            life_years: self.life?,
            yearly: self.running_cost?,
            busy: DollarsPerHour(self.busy_cost.unwrap_or_default().0),
        })
    }
}

fn warn_of_runs(platforms: &[Platform; 2], pairing: &Pairing) {
    for platform in platforms {
        for (column, values) in platform.mixed_columns() {
            output::warn(&format!(
                "runs of {} that count as repeats differ in `{column}` ({values}); to keep to one, add ,{column}=VALUE",
                platform.name
            ));
        }
    }
    for name in &pairing.unknown_types {
        crate::cli::common::warnings::warn_of_unknown_type(name);
    }
    if pairing.outdated_runs > 0 {
        let runs = count(pairing.outdated_runs, "run");
        output::warn(&format!("left out {runs} of a job whose command or inputs then differed"));
    }
}

fn nothing_alike(platforms: &[Platform; 2], pairing: &Pairing) -> Error {
    let reasons = pairing.left_out.iter().take(MOST_REASONS);
    let reasons: String = reasons.map(|own| format!("\n  {own}")).collect();
    Error::nothing_fits(format!(
        "no job has finished on both {} and {} at a like number of cores, and nothing is extrapolated.{reasons}\n\
         Time one job on both, under one `workload` name.",
        platforms[0].name, platforms[1].name
    ))
}

fn require_prices(pairing: &Pairing, rented: &str) -> Result<()> {
    let timings = pairing.pairs.iter().map(|pair| &pair.timings[1]);
    match timings.clone().find(|own| own.rent.is_none()) {
        Some(unpriced) => Err(Error::bad_input(format!(
            "{} has no on-demand price in this region; try --region, or give its price_per_hour with --catalog FILE",
            unpriced.configuration.instance_type
        ))),
        None if timings.clone().all(|own| own.rent == Some(Dollars(0.0))) => {
            Err(Error::bad_input(format!(
                "{rented} is free to rent; name the owned platform first, and the rented one second"
            )))
        }
        None => Ok(()),
    }
}

impl Args {
    fn all_runs(&self, job: &Job, catalog: &Catalog) -> Result<Vec<Run>> {
        let mut runs = read_runs(&self.runs, catalog, job, &job.factors)?;
        if self.runs.is_empty()
            && let Some(store) = Store::open_existing(&self.store.path()?)?
        {
            let levelled = |run: Run| match run.workload.as_ref() == Some(&job.name) {
                true => run.with_levels_of(&job.factors),
                false => run,
            };
            runs.extend(store.runs(None)?.into_iter().map(|own| levelled(own.run)));
        }
        if runs.is_empty() {
            return Err(Error::bad_input(
                "there are no runs to compare; store some with `mpick import FILE`, or give --runs FILE",
            ));
        }
        Ok(runs)
    }

    pub fn run(self) -> Result<()> {
        let job = self.job.load_or_default()?;
        let catalog = self.catalog.load(Some(&job))?;
        let regions =
            if self.owning.region.is_empty() { &job.search.regions } else { &self.owning.region };
        let search = Search { regions: regions.clone(), ..Search::default() };
        let scope = Scope::new(&search, &catalog, BTreeSet::new())?;
        let runs = self.all_runs(&job, &catalog)?;
        let platforms = split(&runs, [&self.first, &self.second], &self.shared, &catalog)?;
        let setting = Setting { catalog: &catalog, scope: &scope, job: &job };
        let pairing = Pairing::of(&platforms, setting);
        warn_of_runs(&platforms, &pairing);
        if pairing.pairs.is_empty() {
            return Err(nothing_alike(&platforms, &pairing));
        }
        let owning = self.owning.terms();
        if owning.is_some() {
            require_prices(&pairing, &platforms[1].name)?;
        }
        let networks = [0, 1].map(|side| Interconnect::of(&pairing.pairs, side, &catalog));
        let comparison =
            Comparison { platforms, pairing, networks, starts: self.starts.load()?, owning };
        comparison.print(self.output.format, self.pairs)
    }
}
