//! Timings from a spreadsheet.

use super::length::{FULL_STEPS, STEPS};
use super::time_column::{ClockUnit, TimeColumn};
use super::{Run, Status, configurations_csv};
use crate::catalog::{Catalog, canonical_provider};
use crate::error::{Error, Result};
use crate::figures::count;
use crate::job::{Factors, Job};
use crate::profile::{Digest, NOISY_HOST};
use crate::sheet::{Column, Row, RowResult, Sheet, squeeze};
use crate::units::{Gib, Seconds};
use std::path::Path;

const TIME_ALIASES: &[&str] = &[
    "time",
    "elapsed",
    "elapsedtime",
    "wall",
    "walltime",
    "wallclock",
    "wallclocktime",
    "runtime",
    "duration",
    "exectime",
    "executiontime",
    "totaltime",
    "secs",
    "sec",
    "minutes",
    "hours",
    "nsday",
    "nsperday",
    "hourns",
    "hoursns",
];

/// How the states of a run that was stopped from outside, or has not ended, begin.
const INTERRUPTED: [&str; 7] =
    ["cancel", "nodefail", "bootfail", "preempted", "running", "pending", "requeued"];
/// What an export says of the store, and not of the run.
const LISTING_COLUMNS: [&str; 4] = ["id", "changed", "source", "line"];

pub struct RunsFile {
    pub runs: Vec<Run>,
    /// The headings that are kept only as details.
    pub other_columns: Vec<String>,
}

/// What a sheet cannot say for itself.
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    /// Pairs of a column's name and the heading that holds it.
    pub columns: Vec<(String, String)>,
    pub clock: Option<ClockUnit>,
    /// How much one run does, when the time column is a rate such as ns/day.
    pub rate_amount: Option<f64>,
    pub factors: Factors,
    /// The job has `[steps]`.
    pub has_steps: bool,
}

impl CsvOptions {
    pub fn of(job: &Job) -> Self {
        let has_steps = job.execution.steps.is_some();
        Self { factors: job.factors.clone(), has_steps, ..Self::default() }
    }
}

fn columns(options: &CsvOptions) -> Result<Vec<Column>> {
    let mut columns = configurations_csv::columns(&options.factors);
    columns.extend([
        Column::required("seconds", TIME_ALIASES).of_time(),
        Column::optional(
            "status",
            &["state", "outcome", "result", "jobstate", "jobstatus", "runstatus"],
        ),
        Column::optional("app", &["application", "program"]),
        Column::optional("workload", &["job", "case"]),
        Column::optional("provider", &["cloud"]),
        Column::optional("exit_code", &["exitstatus", "returncode"]),
        Column::optional("work_size", &[]).of_numbers(),
        Column::optional("fingerprint", &[]),
        Column::optional("failure", &[]),
        Column::optional("probe_share", &[]).of_numbers(),
        Column::optional(STEPS, &["nsteps", "timesteps"]).of_numbers(),
        Column::optional(FULL_STEPS, &[]).of_numbers(),
        Column::optional(NOISY_HOST, &[]),
    ]);
    columns.extend(Digest::names().map(|name| Column::optional(name, &[]).of_numbers()));
    for (name, heading) in &options.columns {
        let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
        let column = columns.iter_mut().find(|column| column.name == *name).ok_or_else(|| {
            Error::bad_input(format!("--column: `{name}` is not one of {}", names.join(", ")))
        })?;
        column.choose(heading);
    }
    Ok(columns)
}

/// A run's status; `None` if it was stopped by something that says nothing of its configuration.
fn status(row: Row) -> RowResult<Option<Status>> {
    let said = row.text("status").map(squeeze);
    if said.is_some_and(|said| INTERRUPTED.iter().any(|word| said.starts_with(word))) {
        return Ok(None);
    }
    let is_bad = |cell: &str| cell.parse::<Status>().ok().filter(|status| *status != Status::Ok);
    let has_error = row.text("exit_code").is_some_and(|code| code.contains(|c| !"0:.".contains(c)));
    let implied = row.text("seconds").and_then(is_bad).or(has_error.then_some(Status::Failed));
    let status = row.parsed("status")?.or(implied);
    match row.other_cells().find(|(_, cell)| status.is_none() && is_bad(cell).is_some()) {
        Some((heading, cell)) => Err(format!(
            "`{heading}` says {cell}; if that is the run's status, call the column `status`"
        )),
        None => Ok(Some(status.unwrap_or(Status::Ok))),
    }
}

/// One figure of a profile. A fraction may be a percentage.
fn figure(row: Row, name: &str) -> RowResult<Option<f64>> {
    if name.ends_with("_gib") {
        return Ok(row.memory(name, Some(Gib(1.0)))?.map(|size| size.0));
    } else if name.ends_with("_seconds") {
        return Ok(row.time(name, Some(Seconds(1.0)))?.map(|time| time.0));
    }
    let Some(cell) = row.text(name).filter(|_| Digest::is_fraction(name)) else {
        return row.number(name);
    };
    let share = match cell.strip_suffix('%') {
        Some(percent) => row.number_in(percent, name)? / 100.0,
        None => row.number_in(cell, name)?,
    };
    if share > 1.0 {
        return Err(format!("{name} `{cell}` is over 1; write a share such as 0.35 or 35%"));
    }
    Ok(Some(share))
}

/// The row's profile, as the details that the profiler would have stored.
fn profile(row: Row) -> RowResult<impl Iterator<Item = (String, String)>> {
    let host = row.text(NOISY_HOST).map(|host| (NOISY_HOST.to_owned(), host.to_owned()));
    Ok(Digest::gather(|name| figure(row, name))?.details().chain(host))
}

/// Where nothing gives a full run's steps, a cell that is no count of them is only a detail.
fn steps(row: Row, options: &CsvOptions) -> RowResult<impl Iterator<Item = (String, String)>> {
    let full = row.count(FULL_STEPS, u32::MAX)?.map(|count| count.to_string());
    let made = match row.count(STEPS, u32::MAX) {
        Err(_) if full.is_none() && !options.has_steps => row.text(STEPS).map(str::to_owned),
        made => made?.map(|count| count.to_string()),
    };
    let both = [(STEPS, made), (FULL_STEPS, full)].into_iter();
    Ok(both.filter_map(|(name, cell)| Some((name.to_owned(), cell?))))
}

fn runs(sheet: &Sheet, path: &Path, catalog: &Catalog, options: &CsvOptions) -> Result<RunsFile> {
    let heading = sheet.heading("seconds").unwrap_or_default();
    let time = TimeColumn::new(heading, options.clock, options.rate_amount)
        .map_err(|cause| sheet.error(cause))?;
    let is_detail = |heading: &&str| !LISTING_COLUMNS.contains(heading);
    let (mut interrupted, mut untimed) = (0, Vec::new());
    let rows = sheet.read_rows(|row| {
        let Some(status) = status(row)? else {
            interrupted += 1;
            return Ok(None);
        };
        let (configuration, kind) =
            configurations_csv::configuration(row, catalog, &options.factors)?;
        if status == Status::Ok && row.text("seconds").or(row.text("status")).is_none() {
            untimed.push(row.line);
            return Ok(None);
        }
        let has_time = row
            .text("seconds")
            .is_none_or(|cell| status == Status::Ok || cell.parse::<Status>().is_err());
        let seconds = if has_time { time.seconds(row, status)? } else { None };
        let details = row.other_cells().filter(|(heading, _)| is_detail(heading));
        Ok(Some(Run {
            app: row.text("app").map(str::to_owned),
            workload: row.text("workload").map(str::to_owned),
            provider: row
                .text("provider")
                .map_or_else(|| kind.provider.clone(), canonical_provider),
            work_size: row.positive("work_size")?,
            fingerprint: row.parsed("fingerprint")?,
            failure: row.parsed("failure").ok().flatten().filter(|_| status == Status::Failed),
            probe_share: row.positive("probe_share")?.filter(|share| *share < 1.0),
            details: details
                .map(|(heading, cell)| (heading.into(), cell.into()))
                .chain(profile(row)?)
                .chain(time.work_done.as_ref().map(super::WorkDone::detail))
                .chain(steps(row, options)?)
                .collect(),
            source: path.display().to_string(),
            line: row.line,
            ..Run::new(configuration, status, seconds)
        }))
    })?;
    let other_columns = sheet.other_headings().map(|(_, heading)| heading).filter(is_detail);
    let runs: Vec<Run> = rows.into_iter().flatten().collect();
    if let [first, rest @ ..] = untimed.as_slice() {
        if runs.is_empty() {
            return Err(
                sheet.error(format!("no row has a time; fill in `{heading}` for those that ran"))
            );
        }
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        log::warn!(
            "{}: passed over line {first}{more} with no time; for a run that failed, set the status to failed",
            path.display()
        );
    }
    warn_of_interrupted(path, interrupted);
    warn_of_unknown_provider(&runs, catalog);
    Ok(RunsFile { runs, other_columns: other_columns.map(str::to_owned).collect() })
}

/// A slip in the name would leave the run out of its provider's side of a comparison.
fn warn_of_unknown_provider(runs: &[Run], catalog: &Catalog) {
    let known = catalog.providers();
    let mut strangers = runs.iter().filter(|run| !known.contains(run.provider.as_str()));
    let slip = strangers.find_map(|run| {
        Some((run, catalog.find(&run.configuration.instance_type).filter(|kind| !kind.added)?))
    });
    if let Some((Run { source, line, provider, .. }, kind)) = slip {
        log::warn!(
            "{source}: line {line}: {} is a type of {}, not of `{provider}`; if that is a slip, empty the cell",
            kind.name,
            kind.provider
        );
    }
}

pub(super) fn warn_of_interrupted(path: &Path, runs: usize) {
    if runs > 0 {
        log::warn!(
            "{}: passed over {}: cancelled, never started, lost with a node or not ended",
            path.display(),
            count(runs, "run")
        );
    }
}

/// Whether the start of a file has the header of a runs file.
pub(super) fn has_header(head: &str, options: &CsvOptions) -> Result<bool> {
    Ok(Sheet::parse(head, Path::new(""), &columns(options)?).is_ok())
}

/// Reads all of a file's runs, or none.
pub fn read_csv(path: &Path, catalog: &Catalog, options: &CsvOptions) -> Result<RunsFile> {
    runs(&Sheet::read(path, &columns(options)?)?, path, catalog, options)
}

pub(super) fn file_of(
    text: &str,
    path: &Path,
    catalog: &Catalog,
    options: &CsvOptions,
) -> Result<RunsFile> {
    runs(&Sheet::parse(text, path, &columns(options)?)?, path, catalog, options)
}

/// The runs of a sheet that is already in memory.
pub fn parse_csv(text: &str, catalog: &Catalog, options: &CsvOptions) -> Result<Vec<Run>> {
    Ok(file_of(text, Path::new("runs"), catalog, options)?.runs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::configuration::Configuration;

    fn read_with(text: &str, options: &CsvOptions) -> Result<Run> {
        Ok(parse_csv(text, &Catalog::built_in(), options)?.remove(0))
    }

    fn seconds(heading: &str, cell: &str, options: &CsvOptions) -> Result<f64> {
        let run = read_with(&format!("type;nodes;{heading}\nc5.large;1;{cell}\n"), options)?;
        Ok(run.seconds.unwrap().0)
    }

    #[test]
    fn defaults_are_one_rank_per_core_and_the_types_provider() {
        let text = "instance_type,nodes,seconds\nC5N.18XLARGE,4,10\n";
        let run = read_with(text, &CsvOptions::default()).unwrap();
        assert_eq!(run.configuration, Configuration::new("c5n.18xlarge", 4, 144));
        assert_eq!((run.provider.as_str(), run.status), ("aws", Status::Ok));
    }

    #[test]
    fn times_follow_the_unit_in_the_heading_or_the_cell() {
        for (heading, cell) in [
            ("seconds", "5400,0"),
            ("Wall time (min)", "90"),
            ("hours", "1,5"),
            ("Time / h", "1,5"),
            ("Elapsed", "1:30:00"),
            ("Elapsed (h:mm)", "1:30"),
            ("Time [mm:ss]", "90:00"),
            ("time", "90 min"),
            ("time", "1h 30m"),
        ] {
            assert_eq!(seconds(heading, cell, &CsvOptions::default()).unwrap(), 5400.0, "{cell}");
        }
    }

    #[test]
    fn two_clock_fields_need_to_be_told_apart() {
        let error = seconds("time", "1:30", &CsvOptions::default()).unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("--clock"), "{error}");
        let options = CsvOptions { clock: Some(ClockUnit::Minutes), ..CsvOptions::default() };
        assert_eq!(seconds("time", "1:30", &options).unwrap(), 90.0);
    }

    #[test]
    fn a_higher_rate_is_a_shorter_time() {
        assert!(seconds("ns/day", "250", &CsvOptions::default()).is_err());
        let options = CsvOptions { rate_amount: Some(500.0), ..CsvOptions::default() };
        assert_eq!(seconds("ns/day", "250", &options).unwrap(), 2.0 * 86_400.0);
        assert_eq!(seconds("hour/ns", "0,5", &options).unwrap(), 250.0 * 3600.0);
        let per_step = |rate_amount| {
            let columns = vec![("seconds".to_owned(), "time per step (ms)".to_owned())];
            let options = CsvOptions { columns, rate_amount, ..CsvOptions::default() };
            seconds("time per step (ms)", "4", &options)
        };
        assert_eq!(per_step(Some(500.0)).unwrap(), 2.0);
        assert!(per_step(None).unwrap_err().to_string().contains("--rate-amount"));
        assert!(
            seconds("time", "250", &options).unwrap_err().to_string().contains("--rate-amount")
        );
    }

    #[test]
    fn cores_that_may_be_vcpus_are_asked_about() {
        let text = "instance_type,nodes,cores,seconds\nc5n.18xlarge,2,144,10\n";
        assert!(read_with(text, &CsvOptions::default()).unwrap_err().to_string().contains("vCPUs"));
        let columns = vec![("ranks".to_owned(), "cores".to_owned())];
        let run = read_with(text, &CsvOptions { columns, ..CsvOptions::default() }).unwrap();
        assert_eq!(run.configuration.ranks, 144);
    }

    #[test]
    fn a_failure_is_found_in_whichever_column_says_it() {
        let statuses = |heading: &str, cell: &str| {
            let text = format!("instance_type,nodes,seconds,{heading}\nc5.large,1,2,{cell}\n");
            let runs = parse_csv(&text, &Catalog::built_in(), &CsvOptions::default());
            runs.ok().map(|runs| runs.iter().map(|run| run.status).collect::<Vec<_>>())
        };
        assert_eq!(statuses("Job State", "FAILED"), Some(vec![Status::Failed]));
        assert_eq!(statuses("Exit code", "137"), Some(vec![Status::Failed]));
        assert_eq!(statuses("ExitCode", "0:0"), Some(vec![Status::Ok]));
        assert_eq!(statuses("State", "CANCELLED by 1000"), Some(vec![]));
        assert_eq!(statuses("How it went", "timeout"), None);
    }

    #[test]
    fn a_text_column_does_not_set_the_decimal_mark() {
        let text = "instance_type,nodes,seconds,grid\nc5.large,1,112.345,\"8,12\"\n";
        assert_eq!(
            read_with(text, &CsvOptions::default()).unwrap().seconds,
            Some(Seconds(112.345))
        );
    }

    #[test]
    fn a_last_row_with_the_wrong_separator_is_no_note() {
        for row in ["c5.large 2 60", "campus 2 60", "c5.large;2;60"] {
            let text = format!("instance_type,nodes,seconds\nc5.large,1,100\n{row}\n");
            assert!(
                read_with(&text, &CsvOptions::default())
                    .unwrap_err()
                    .to_string()
                    .contains("line 3")
            );
        }
    }

    #[test]
    fn only_a_failure_may_lack_a_time() {
        let read = |row| {
            let text = format!("instance_type,nodes,seconds,status\nc5.large,1,{row}\n");
            read_with(&text, &CsvOptions::default()).map(|run| (run.status, run.seconds)).ok()
        };
        assert_eq!(read("-1,FAILED"), Some((Status::Failed, None)));
        assert_eq!(read("failed,"), Some((Status::Failed, None)));
        assert_eq!([read(",ok"), read("0,"), read("-1,")], [None; 3]);
    }
}
