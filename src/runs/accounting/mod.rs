//! Finished jobs from schedulers' and other tools' records, read one at a time however many there are.

mod hpc_advisor;
mod pbs;
mod sacct;
mod trace;

pub use trace::{Trace, TraceJob};

use super::time_column::LONGEST;
use super::{Failure, Run, Status};
use crate::catalog::{Catalog, InstanceType};
use crate::configuration::{Configuration, MOST_NODES, MOST_RANKS};
use crate::error::{Error, Result};
use crate::text_file::TextFile;
use crate::units::Seconds;
use std::sync::mpsc;

const BATCH: usize = 1024;
const MOST_JSON_MIB: u64 = 64;

/// One job.
#[derive(Debug, Default)]
struct Record {
    line: u64,
    /// Tells it from every other job of its scheduler.
    origin: String,
    name: String,
    app: Option<String>,
    /// The partition, queue or size, which may be an instance type's name.
    place: String,
    nodes: u32,
    ranks: Option<u32>,
    /// These may be hardware threads.
    cpus: Option<u32>,
    seconds: f64,
    /// `None` for a job that never started, was stopped from outside or has not ended.
    status: Option<Status>,
    failure: Option<Failure>,
    peak_memory: Option<String>,
    /// For a trace. It is never stored, as it names the user.
    queued: Option<Queued>,
}

/// Times are in seconds, from any start.
#[derive(Debug)]
struct Queued {
    /// When it could first have started, its holds and dependencies being met.
    submit: i64,
    cores: Option<u32>,
    id: String,
    start: Option<i64>,
    user: String,
}

/// Takes each record; an error is the line and the cause.
type Sink<'a> = &'a mut dyn FnMut(Record) -> std::result::Result<(), (u64, String)>;
type Lines<'a> = &'a mut dyn Iterator<Item = (u64, String)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accounting {
    Sacct,
    Pbs,
    HpcAdvisor,
}

fn run(
    record: Record,
    status: Status,
    kind: &InstanceType,
    source: &str,
) -> std::result::Result<Run, String> {
    let cores = kind.cores.0.saturating_mul(record.nodes);
    let ranks = record.ranks.or(record.cpus.map(|cpus| cpus.min(cores))).unwrap_or(cores);
    if !(1..=MOST_NODES).contains(&record.nodes) || !(record.nodes..=MOST_RANKS).contains(&ranks) {
        return Err(format!("{ranks} ranks on {} nodes cannot be right", record.nodes));
    }
    if record.seconds.is_nan() || record.seconds > LONGEST.0 {
        return Err("its time cannot be right; mend or delete the line".to_owned());
    }
    let seconds = Some(Seconds(record.seconds)).filter(|seconds| seconds.0 > 0.0);
    Ok(Run {
        app: record.app,
        workload: Some(record.name),
        provider: kind.provider.clone(),
        failure: record.failure,
        origin: Some(record.origin),
        details: record
            .peak_memory
            .map(|peak| ("peak_memory".to_owned(), peak))
            .into_iter()
            .collect(),
        source: source.to_owned(),
        line: record.line,
        ..Run::new(Configuration::new(&kind.name, record.nodes, ranks), status, seconds)
    })
}

impl Accounting {
    /// From the start of a file.
    pub fn recognise(head: &str) -> Option<Self> {
        let first = head.lines().find(|line| !line.trim().is_empty())?;
        let formats = [
            (
                Self::HpcAdvisor,
                first.trim_start().starts_with('{') && head.contains("\"datapoints\""),
            ),
            (Self::Pbs, pbs::is_record(first)),
            (Self::Sacct, sacct::Layout::of(first).is_some()),
        ];
        formats.into_iter().find(|(_, fits)| *fits).map(|(format, _)| format)
    }

    /// What to say of `sacct`'s output where it is cut to fixed widths, or lacks a column.
    pub fn advice_on(head: &str) -> Option<&'static str> {
        let mut lines = head.lines().map(str::trim);
        let header = lines.next().filter(|line| line.starts_with("JobID"))?;
        (header.contains('|') || lines.next()?.starts_with("---")).then_some(
            "this output of sacct cannot be read; run it with --parsable2 \
             --format JobID,State,ExitCode,Elapsed,NNodes,NCPUS,NTasks,MaxRSS,Partition,Start,JobName",
        )
    }

    fn records(self, file: TextFile, sink: Sink) -> Result<()> {
        let path = file.path;
        let outcome = match self {
            Self::HpcAdvisor => hpc_advisor::read(&file.whole(MOST_JSON_MIB)?, sink),
            Self::Pbs => file.with_lines(|lines| pbs::read(lines, sink))?,
            Self::Sacct => file.with_lines(|lines| sacct::read(lines, sink))?,
        };
        outcome.map_err(|(line, cause)| Error::in_file(path, format!("line {line}: {cause}")))
    }

    /// Gives each job that ran to `take`, and returns how many were passed over. Jobs ran on `kind`
    /// or, without one, on the type that their partition, queue or size names.
    pub fn read(
        self,
        file: TextFile,
        catalog: &Catalog,
        kind: Option<&InstanceType>,
        take: &mut dyn FnMut(Run) -> Result<()>,
    ) -> Result<usize> {
        let (source, mut passed_over) = (file.path.display().to_string(), 0);
        let (sender, batches) = mpsc::sync_channel(2);
        // Storing takes longer than reading, so the file is read meanwhile.
        let read = move || {
            let mut batch = Vec::new();
            self.records(file, &mut |record: Record| {
                let line = record.line;
                let Some(status) =
                    record.status.filter(|status| *status != Status::Ok || record.seconds > 0.0)
                else {
                    passed_over += 1;
                    return Ok(());
                };
                let kind = kind.or_else(|| catalog.find(&record.place)).ok_or_else(|| {
                    let remedy = "say what the jobs ran on with --type";
                    (line, format!("`{}` is not an instance type; {remedy}", record.place))
                })?;
                batch.push(run(record, status, kind, &source).map_err(|cause| (line, cause))?);
                if batch.len() < BATCH {
                    return Ok(());
                }
                sender.send(std::mem::take(&mut batch)).map_err(|end| (line, end.to_string()))
            })?;
            // Nobody listens only after `take` has failed, and then that is the error.
            sender.send(batch).ok();
            Ok(passed_over)
        };
        std::thread::scope(|scope| {
            let reader = scope.spawn(read);
            batches.into_iter().flatten().try_for_each(take)?;
            reader.join().expect("reading does not panic")
        })
    }
}
