mod answer;
mod profiled;
mod records;
mod remarks;
mod rival;
mod table;

pub use answer::Answer;
pub use table::{HEADINGS, cells, effect_cells};

use crate::cli::common::output::{self, Format, labelled};
use crate::cli::common::question::QuestionArgs;
use crate::cli::common::{prices, why};
use crate::cli::plan;
use crate::error::Result;

/// Rank the configurations from the job's runs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick recommend --example cmaq\n  \
                        mpick recommend --runs timings.csv --objective cost --deadline 90m")]
pub struct Args {
    /// List every configuration, not a shortlist
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    question: QuestionArgs,
}

fn text(answer: &Answer) -> String {
    if answer.ranking.is_none() {
        let plan = plan::text(&answer.plan, answer.question, answer.space);
        return format!(
            "No run has finished yet, so there is nothing to rank. Probe these first:\n\n{plan}"
        );
    }
    let rows = cells(answer.shown(), &answer.space.candidates);
    let line =
        |(label, text): (&str, String)| labelled(&format!("{:7}", format!("{label}:")), &text);
    let blocks = [
        Some(labelled(&format!("{}:", answer.name()), &answer.title())),
        (!rows.is_empty()).then(|| table::ranking_table(rows)),
        (!answer.effects.is_empty()).then(|| table::effects_table(&answer.effects)),
        Some(answer.remarks().map(line).collect::<Vec<_>>().join("\n")),
    ];
    blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

impl Args {
    pub fn run(self) -> Result<()> {
        let question = self.question.load(|_| {})?;
        if let Some(answered) = why::answer(&self.question, &question) {
            return answered;
        }
        let (space, format) = (question.space()?, self.question.output.format);
        let answer = Answer::new(&question, &space, question.advisor(&space).as_ref(), self.all);
        prices::warn_in(format, answer.rows().iter().map(|row| &space.candidates[row.candidate]));
        match format {
            Format::Table if answer.ranking.is_none() && answer.plan.probes.is_empty() => Ok(()),
            Format::Table => output::print(&text(&answer)),
            Format::Csv => answer.print_csv(),
            Format::Json => answer.print_json(),
        }?;
        answer.shortfall().map_or(Ok(()), Err)
    }
}
