//! The flags that say what the files of `import` do not.

use crate::catalog::Catalog;
use crate::cli::common::output;
use crate::cli::common::workspace::JobFile;
use crate::configuration::{MOST_NODES, MOST_RANKS};
use crate::error::{Error, Result};
use crate::runs::import::{Importer, Source};
use crate::runs::{ClockUnit, CsvOptions};
use crate::toml_file::UpTo;
use std::num::NonZeroU32;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Take only this workload's runs, and store them under its name unless --job is given
    #[arg(long, value_name = "NAME")]
    pub workload: Option<String>,
    /// How many of the job's steps the runs made, where they are short probes that do not say
    #[arg(long, value_name = "N", conflicts_with = "rate_amount")]
    steps: Option<NonZeroU32>,
    /// How much one run does, where a CSV file or GROMACS gives a rate: 500 for 500 ns under ns/day
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    rate_amount: Option<f64>,
    /// Which heading holds a column, such as 'seconds=Solver time'; may be repeated
    #[arg(long, value_name = "NAME=HEADING", value_parser = name_and_heading, help_heading = "CSV files")]
    column: Vec<(String, String)>,
    /// Whether 1:30 starts with hours or minutes
    #[arg(long, value_name = "UNIT", help_heading = "CSV files")]
    clock: Option<ClockUnit>,
    /// The instance type that the runs were on
    #[arg(
        long = "type",
        alias = "instance-type",
        value_name = "TYPE",
        help_heading = "Logs and records"
    )]
    kind: Option<String>,
    /// The nodes of a log's run [default: as many as its ranks fill]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_NODES)), help_heading = "Logs and records")]
    nodes: Option<u32>,
    /// The ranks of a log that does not give them [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_RANKS)), help_heading = "Logs and records")]
    ranks: Option<u32>,
    /// A regular expression whose first group is a run's seconds
    #[arg(long, value_name = "REGEX", help_heading = "Logs and records")]
    pattern: Option<String>,
    /// Which of a LAMMPS log's loops counts, from 1 [default: all together]
    #[arg(long = "loop", value_name = "N", help_heading = "Logs and records")]
    loop_number: Option<NonZeroU32>,
}

fn name_and_heading(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, heading) = text.split_once('=').ok_or("write it as NAME=HEADING")?;
    Ok((name.trim().to_lowercase(), heading.to_owned()))
}

fn amount(text: &str) -> std::result::Result<f64, String> {
    text.parse().map(|UpTo::<1_000_000_000_000_000>(amount)| amount)
}

impl SourceArgs {
    pub fn importer<'a>(
        &'a self,
        catalog: &'a Catalog,
        file: Option<&'a JobFile>,
    ) -> Result<Importer<'a>> {
        let kind = self.kind.as_ref().map(|name| catalog.require(name));
        let of_job = file.map(|file| CsvOptions::of(&file.job)).unwrap_or_default();
        if self.steps.is_some() && !of_job.has_steps {
            return Err(Error::bad_input(
                "--steps needs the steps of a full run; give them under [steps] in the job file",
            ));
        }
        let (clock, rate_amount) = (self.clock, self.rate_amount);
        Ok(Importer {
            catalog,
            kind: kind.transpose().map_err(Error::bad_input)?,
            job: file.map(|file| file.fingerprint().map(|today| (&file.job, today))).transpose()?,
            workload: self.workload.as_deref(),
            csv: CsvOptions { columns: self.column.clone(), clock, rate_amount, ..of_job },
            nodes: self.nodes,
            ranks: self.ranks,
            pattern: self.pattern.clone(),
            loop_number: self.loop_number,
            steps_made: self.steps.map(NonZeroU32::get),
        })
    }

    pub fn warn_of_unused_flags(&self, sources: &[Source]) {
        let is_sheet = |source: &Source| matches!(source, Source::Sheet(_));
        let logs = sources.iter().filter_map(|source| match source {
            Source::Log(run, _) => Some(run.app.as_deref()),
            _ => None,
        });
        let sheets = ("CSV files", sources.iter().any(is_sheet));
        let others = ("logs and records", !sources.iter().all(is_sheet));
        let lammps = ("LAMMPS logs", logs.clone().any(|app| app == Some("lammps")));
        let logs = ("logs", logs.count() > 0);
        for (flag, is_given, (files, are_among_them)) in [
            ("--column", !self.column.is_empty(), sheets),
            ("--clock", self.clock.is_some(), sheets),
            ("--type", self.kind.is_some(), others),
            ("--nodes", self.nodes.is_some(), logs),
            ("--ranks", self.ranks.is_some(), logs),
            ("--pattern", self.pattern.is_some(), logs),
            ("--loop", self.loop_number.is_some(), lammps),
        ] {
            if is_given && !are_among_them {
                output::warn(&format!("{flag} is not used, as it applies only to {files}"));
            }
        }
    }
}
