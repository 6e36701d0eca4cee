mod inputs;
mod text;

use crate::budget::{Budget, Days, Figures, Forecast, Plan, add_up};
use crate::cli::common::output::{self, Format, FormatArg};
use crate::cli::common::workspace::{CatalogArg, PLAN_FILE, StoreArg};
use crate::error::{Error, Result};
use crate::figures::grouped;
use crate::text_file;
use crate::units::Dollars;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

const MOST_MIB: u64 = 1;

/// Turn campaigns of runs into a budget, and track it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick init --budget && mpick budget\n  \
                        mpick budget grant.toml --funds 50k --format csv")]
pub struct Args {
    /// The plan; `mpick init --budget` writes one
    #[arg(value_name = "PLAN", default_value = PLAN_FILE)]
    plan: PathBuf,
    /// Print only the paragraph for a proposal
    #[arg(long, conflicts_with = "format")]
    justification: bool,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    output: FormatArg,
}

/// What decides a budget, beside its plan.
#[derive(Default, clap::Args)]
pub struct BudgetArgs {
    /// Ask how many runs this sum buys, overhead included [default: the plan's funds]
    #[arg(long, value_name = "DOLLARS")]
    pub funds: Option<Dollars>,
    /// The vCPUs that the campaigns share [default: the plan's quota]
    #[arg(long, value_name = "VCPUS", value_parser = clap::value_parser!(u32).range(1..))]
    pub quota: Option<u32>,
    /// Set the forecast against what was spent up to this day [default: today, once anything is spent]
    #[arg(long, value_name = "DATE")]
    pub as_of: Option<Days>,
    #[command(flatten)]
    pub store: StoreArg,
    #[command(flatten)]
    pub catalog: CatalogArg,
    /// A model to use in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// The same seed gives the same answer
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

impl BudgetArgs {
    /// Reads the plan and all that it names. Warnings go to stderr.
    pub fn budget(&self, path: &Path) -> Result<Budget> {
        let text = text_file::read(path, MOST_MIB).map_err(|error| match path.exists() {
            true => error,
            false => error.followed_by("`mpick init --budget` writes a plan to start from"),
        })?;
        let mut plan = Plan::parse(&text, path)?;
        plan.funds = self.funds.or(plan.funds);
        plan.quota = self.quota.or(plan.quota);
        if plan.campaigns.is_empty()
            && plan.costs.is_empty()
            && plan.data.is_empty()
            && plan.funds.is_none()
        {
            return Err(Error::in_file(
                path,
                "it has nothing to price; add a [[campaign]], or `funds`",
            ));
        }
        Ok(Budget::new(&plan, &inputs::gather(self, &plan, path)?))
    }
}

/// The lines and their total, with a column for each year of each figure.
fn print_csv(budget: &Budget) -> Result<()> {
    let record = |about: Value, years: &[Figures]| {
        let mut fields: Map<String, Value> = about.as_object().cloned().unwrap_or_default();
        let columns = years.iter().zip(1..).map(|(own, year)| (format!("_year_{year}"), *own));
        let columns: Vec<_> =
            columns.chain([(String::new(), add_up(years.iter().copied()))]).collect();
        fields.extend(columns.iter().map(|(end, own)| (format!("likely{end}"), json!(own.likely))));
        fields.extend(
            columns.iter().map(|(end, own)| (format!("cautious{end}"), json!(own.cautious))),
        );
        fields
    };
    let lines = budget.lines.iter().map(|own| {
        let about =
            json!({"line": own.name, "kind": own.kind, "category": own.category, "rate": own.rate});
        record(about, &own.years)
    });
    let totals: Vec<Figures> = budget.years.iter().map(|year| year.total).collect();
    let total = record(json!({"line": "total", "kind": "total"}), &totals);
    output::print_csv(
        &["line", "kind", "category", "rate"],
        &lines.chain([total]).collect::<Vec<_>>(),
    )
}

fn why_late(own: &Forecast) -> String {
    let remedy = match own.cluster.quota_needed {
        Some(needed) => format!(
            "on {} it needs a quota of {} vCPUs. Ask for that, or allow more time or fewer runs",
            own.cluster.configuration,
            grouped(needed as f64)
        ),
        None => {
            "there is too little time for even one run. Allow more time, or more nodes or quota"
                .to_owned()
        }
    };
    format!("campaign `{}` cannot end by {}: {remedy}.", own.name, own.period.last)
}

pub fn lateness(budget: &Budget) -> Vec<String> {
    budget.campaigns.iter().filter(|own| !own.cluster.on_time).map(why_late).collect()
}

pub fn require_on_time(budget: &Budget) -> Result<()> {
    let late = lateness(budget);
    if late.is_empty() { Ok(()) } else { Err(Error::nothing_fits(late.join("\n"))) }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let budget = self.budget.budget(&self.plan)?;
        match self.output.format {
            Format::Table if self.justification => output::print_unbroken(&budget.justification)?,
            Format::Table => output::print(&text::text(&budget))?,
            Format::Json => output::print_json(&budget)?,
            Format::Csv => print_csv(&budget)?,
        }
        require_on_time(&budget)
    }
}
