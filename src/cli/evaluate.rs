use crate::advice::FEATURES;
use crate::cli::common::output::{self, Format, FormatArg, count};
use crate::cli::common::progress::Bar;
use crate::cli::common::workspace::{CatalogArg, JobArg, named_model, read_runs};
use crate::error::{Error, Result};
use crate::job::Factors;
use crate::model::Model;
use crate::training::{self, CHECKPOINTS, Evaluation, Fold, Protocol, Report, Score, Workload};
use std::path::PathBuf;

/// Score the search on applications that its model has not seen, beside simpler methods
#[derive(clap::Args)]
#[command(
    after_help = "Each application is held out in turn, and a model is trained on the others.\n\n\
                        Examples:\n  mpick evaluate runs.csv --together 'npb-*'\n  \
                        mpick evaluate new.csv --train old.csv"
)]
pub struct Args {
    /// CSV files of runs, with the same workloads on many configurations
    #[arg(required = true, value_name = "RUNS")]
    files: Vec<PathBuf>,
    /// Train on these runs, not on the other applications of RUNS; may be repeated
    #[arg(long, value_name = "FILE")]
    train: Vec<PathBuf>,
    /// Score this model, or `built-in`, and train none; fair only on runs that it has not seen
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["train", "hide_family"])]
    model: Option<PathBuf>,
    /// Hold out the applications that match a pattern as one; may be repeated
    #[arg(long, value_name = "PATTERN")]
    together: Vec<String>,
    /// Keep a family of instance types out of training; may be repeated
    #[arg(long, value_name = "FAMILY")]
    hide_family: Vec<String>,
    /// Offer only the configurations that finished
    #[arg(long)]
    finished_only: bool,
    /// Searches for each workload and objective
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000))]
    seeds: u64,
    /// The same runs and seed give the same figures
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    catalog: CatalogArg,
    #[command(flatten)]
    output: FormatArg,
}

fn text(report: &Report) -> String {
    let rows = report.scores.chunk_by(|a, b| a.method == b.method).map(|scores| {
        let each = |of: fn(&Score) -> String| {
            scores.iter().map(|s| format!("{:>6}", of(s))).collect::<Vec<_>>().join(" ")
        };
        vec![
            scores[0].method.to_string(),
            each(|score| format!("{:.1}", score.excess_percent)),
            each(|score| score.probe_dollars.map_or("-".to_owned(), |sum| sum.to_string())),
            each(|score| format!("{:.1}", score.failed_picks_percent)),
        ]
    });
    let probes = CHECKPOINTS.map(|probes| format!("{probes:>6}")).join(" ");
    let after = vec!["after this many probes".to_owned(), probes.clone(), probes.clone(), probes];
    let headings = ["", ">% above the optimum", ">spent on probes", ">% of picks that fail"];
    format!(
        "{}, {} searches\n\n{}\n\nOf unprobed runs after {} probes, the 80% ranges hold {:.0}%, and the median time error is {:.0}%.",
        count(report.workloads, "workload"),
        report.searches,
        output::table(&headings, std::iter::once(after).chain(rows)),
        CHECKPOINTS[1],
        report.coverage_percent,
        report.median_time_error_percent,
    )
}

impl Args {
    pub fn run(self) -> Result<()> {
        let catalog = self.catalog.load(None)?;
        let job = self.job.load_or_default()?;
        let read = |files| read_runs(files, &catalog, &job, &Factors::default());
        let runs = read(&self.files)?;
        let workloads = Workload::group(&runs, &catalog);
        let fewest = Evaluation::FEWEST_CONFIGURATIONS;
        let tested: Vec<&Workload> =
            workloads.iter().filter(|own| own.finished() >= fewest).collect();
        if tested.is_empty() {
            return Err(Error::bad_input(format!(
                "no workload has finished on {fewest} configurations, so there is no search to score; \
                 time more of them, or add another file of runs"
            )));
        }
        let mut past = if self.train.is_empty() { runs.clone() } else { read(&self.train)? };
        for family in &self.hide_family {
            let before = past.len();
            past.retain(|run| {
                catalog
                    .find(&run.configuration.instance_type)
                    .is_none_or(|kind| !kind.family.eq_ignore_ascii_case(family))
            });
            if past.len() == before {
                return Err(Error::bad_input(format!(
                    "--hide-family: no run is on a type of the family `{family}`"
                )));
            }
        }
        let past = Workload::group(&past, &catalog);
        let given = self.model.as_deref().map(named_model).transpose()?;

        let folds = training::folds(&past, &tested, &self.together);
        let protocol = Protocol {
            catalog: &catalog,
            seeds: self.seeds,
            first_seed: self.seed,
            offers_failures: !self.finished_only,
        };
        let mut evaluation = Evaluation::default();
        for (i, Fold { others, held_out }) in folds.iter().enumerate() {
            let bar = Bar::new(format!("Fold {} of {}", i + 1, folds.len()));
            let train =
                || training::train(Model::untrained(&FEATURES), others, &catalog, self.seed, &bar);
            evaluation.add(&given.clone().unwrap_or_else(train), others, held_out, protocol, &bar);
        }
        let report = evaluation.report();
        match self.output.format {
            Format::Table => output::print(&format!(
                "{}\nNext: `mpick train RUNS --output MODEL` builds a model from all of the runs.",
                text(&report)
            )),
            Format::Json => output::print_json(&report),
            Format::Csv => output::print_csv(&[], &report.scores),
        }
    }
}
