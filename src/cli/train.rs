use crate::advice::FEATURES;
use crate::cli::common::draft::{Draft, is_stream};
use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::progress::Bar;
use crate::cli::common::workspace::{CatalogArg, JobArg, named_model, read_model, read_runs};
use crate::error::{Error, Result};
use crate::job::Factors;
use crate::model::Model;
use crate::training::{self, FEWEST_TO_LEARN, Workload};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Build a model from runs CSV files
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick train runs.csv --output lab.model\n  \
                        mpick train new.csv --from lab.model --output lab.model")]
pub struct Args {
    /// CSV files of runs, such as `mpick runs --all --format csv` prints
    #[arg(required = true, value_name = "RUNS")]
    files: Vec<PathBuf>,
    /// Where to write the model
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// Add the runs to this model, without its own runs; `built-in` names the built-in model
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// The same runs and seed give the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    catalog: CatalogArg,
    #[command(flatten)]
    format: FormatArg,
}

/// Refuses to write over anything but a model, such as the runs themselves.
fn check_replaceable(path: &Path) -> Result<()> {
    if !is_stream(path)
        && path.metadata().is_ok_and(|file| file.len() > 0 || !file.is_file())
        && read_model(path).is_err()
    {
        let cause = "it is not a model that this mpick can read, so it is left as it is; name another --output";
        return Err(Error::in_file(path, cause));
    }
    Ok(())
}

impl Args {
    pub fn run(self) -> Result<()> {
        let catalog = self.catalog.load(None)?;
        let job = self.job.load_or_default()?;
        let runs = read_runs(&self.files, &catalog, &job, &Factors::default())?;
        let workloads = Workload::group(&runs, &catalog);
        if workloads.is_empty() {
            return Err(Error::bad_input(format!(
                "there is nothing to learn from: no workload has finished on {FEWEST_TO_LEARN} configurations or more; \
                 `mpick probe` or `mpick plan` adds runs"
            )));
        }
        let start =
            self.from.as_deref().map_or_else(|| Ok(Model::untrained(&FEATURES)), named_model)?;
        check_replaceable(&self.output)?;
        let draft = Draft::of(&self.output)?;

        let used: Vec<&Workload> = workloads.iter().collect();
        let model =
            training::train(start, &used, &catalog, self.seed, &Bar::new("Training".into()));
        draft.finish(&model.to_json())?;

        let apps = workloads.iter().map(|workload| &workload.app).collect::<BTreeSet<_>>().len();
        let record = serde_json::json!({
            "model": self.output.display().to_string(),
            "runs": runs.len(),
            "workloads": workloads.len(),
            "apps": apps,
            "has_ranker": !model.ranker.is_empty(),
        });
        let ranker = if model.ranker.is_empty() {
            " They are too few for a ranker, so the time model orders alone."
        } else {
            ""
        };
        match self.format.format {
            Format::Json => output::print_json(&record),
            Format::Csv => output::print_csv(&[], &[record]),
            Format::Table => output::print(&format!(
                "Learned from {} of {}.{ranker}\nNext: mpick recommend --model {}",
                count(workloads.len(), "workload"),
                count(apps, "application"),
                crate::launch::quote(&self.output.to_string_lossy()),
            )),
        }
    }
}
