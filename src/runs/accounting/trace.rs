//! What a group asked of its cluster, and when: from SWF, `sacct` or PBS accounting.

use super::{Accounting, Lines, Queued, Record, pbs, sacct};
use crate::configuration::MOST_RANKS;
use crate::error::{Error, Result};
use crate::text_file::TextFile;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::Path;

const MOST_JOBS: usize = 20_000_000;
const MOST_YEARS: i64 = 50;
const MOST_SECONDS: i64 = MOST_YEARS * 365 * 86_400;
const SWF_FIELDS: usize = 18;

/// Times are whole seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceJob {
    /// Since the first job's.
    pub submit: i64,
    pub run: i64,
    /// What it really waited, where the trace says.
    pub wait: Option<u32>,
    pub cores: u32,
    /// Its place among the trace's users.
    pub user: u32,
}

#[derive(Debug, Default)]
pub struct Trace {
    /// In order of submission.
    pub jobs: Vec<TraceJob>,
    pub users: Vec<String>,
    /// Jobs that used no time or no processor, or that were listed twice.
    pub skipped: usize,
}

type Fault = (u64, String);

#[derive(Default)]
struct Reader {
    trace: Trace,
    places: HashMap<String, u32>,
    /// Each job's place, by a digest of its id and start, as exports that overlap list it twice.
    seen: HashMap<u64, usize>,
}

impl Reader {
    fn add(
        &mut self,
        [submit, wait, run, cores]: [f64; 4],
        user: &str,
    ) -> std::result::Result<(), String> {
        if run <= 0.0 || cores <= 0.0 || submit < 0.0 {
            self.trace.skipped += 1;
            return Ok(());
        } else if run > MOST_SECONDS as f64 || cores > f64::from(MOST_RANKS) || submit > 1e12 {
            return Err(format!(
                "{run} seconds on {cores} processors at time {submit} cannot be right"
            ));
        } else if self.trace.jobs.len() == MOST_JOBS {
            return Err(format!("the limit is {MOST_JOBS} jobs; give a shorter period"));
        }
        let user = self.places.get(user).copied().unwrap_or_else(|| {
            self.trace.users.push(user.to_owned());
            *self.places.entry(user.to_owned()).or_insert(self.trace.users.len() as u32 - 1)
        });
        let (run, cores) = (run.ceil() as i64, cores.ceil() as u32);
        let wait = (wait >= 0.0).then_some(wait as u32);
        self.trace.jobs.push(TraceJob { submit: submit as i64, run, wait, cores, user });
        Ok(())
    }

    /// The Standard Workload Format, in which -1 is unknown.
    fn swf(&mut self, lines: Lines) -> std::result::Result<(), Fault> {
        for (line, text) in lines.filter(|(_, text)| !text.trim_start().starts_with(';')) {
            let fields: Vec<&str> = text.split_ascii_whitespace().collect();
            if fields.len() < SWF_FIELDS {
                let cause = format!("it has {} fields, and SWF has {SWF_FIELDS}", fields.len());
                return Err((line, cause));
            }
            let number = |place: usize| {
                let parsed = fields[place].parse().ok().filter(|own: &f64| own.is_finite());
                parsed.ok_or_else(|| (line, format!("field {} is not a number", place + 1)))
            };
            let user = if fields[11] == "-1" { "unknown" } else { fields[11] };
            self.add([number(1)?, number(2)?, number(3)?, number(4)?], user)
                .map_err(|cause| (line, cause))?;
        }
        Ok(())
    }

    fn record(&mut self, record: Record) -> std::result::Result<(), Fault> {
        if record.seconds <= 0.0 {
            self.trace.skipped += 1;
            return Ok(());
        }
        let lacks = |what, field| {
            (record.line, format!("it does not say {what} (sacct needs {field} in its --format)"))
        };
        let Queued { id, submit, start, cores, user } =
            record.queued.ok_or_else(|| lacks("when the job was submitted", "Submit"))?;
        let cores = cores.ok_or_else(|| lacks("how many processors the job had", "NCPUS"))?;
        let (digest, place) =
            (self.seen.hasher().hash_one((id, start.unwrap_or(submit))), self.trace.jobs.len());
        if let Some(earlier) =
            self.seen.get(&digest).and_then(|place| self.trace.jobs.get_mut(*place))
        {
            // It was still running when one of the exports was made.
            earlier.run = earlier.run.max(record.seconds.min(MOST_SECONDS as f64).ceil() as i64);
            self.trace.skipped += 1;
            return Ok(());
        }
        self.seen.extend((cores > 0 && submit >= 0).then_some((digest, place)));
        let wait = start.map_or(-1.0, |start| (start - submit) as f64);
        let user = if user.is_empty() { "unknown" } else { &user };
        self.add([submit as f64, wait, record.seconds, cores.into()], user)
            .map_err(|cause| (record.line, cause))
    }

    fn file(&mut self, lines: Lines) -> std::result::Result<(), Fault> {
        let mut lines = lines.peekable();
        let Some((line, first)) = lines.peek() else { return Ok(()) };
        let is_swf = first.trim_start().starts_with(';')
            || first.split_whitespace().all(|field| field.parse::<f64>().is_ok());
        match Accounting::recognise(first) {
            _ if is_swf => self.swf(&mut lines),
            Some(Accounting::Pbs) => pbs::read(&mut lines, &mut |record| self.record(record)),
            Some(Accounting::Sacct) => sacct::read(&mut lines, &mut |record| self.record(record)),
            _ => {
                Err((*line, "this is not SWF, `sacct --parsable2` or a PBS accounting log".into()))
            }
        }
    }
}

impl Trace {
    /// Several files, such as PBS's one for each day, are one trace.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut reader = Reader::default();
        for path in paths.iter().map(AsRef::as_ref) {
            TextFile::open(path)?.with_lines(|lines| reader.file(lines))?.map_err(
                |(line, cause)| {
                    Error::in_file(path, format!("line {line}: {cause}; mend or delete the line"))
                },
            )?;
        }
        let mut trace = reader.trace;
        trace.jobs.sort_by_key(|job| job.submit);
        let first = trace.jobs.first().map_or(0, |job| job.submit);
        trace.jobs.iter_mut().for_each(|job| job.submit -= first);
        match trace.jobs.last() {
            None => Err(Error::in_file(
                paths.first().map_or(Path::new("trace"), AsRef::as_ref),
                format!(
                    "the trace has no job that ran ({} skipped); export a longer period",
                    trace.skipped
                ),
            )),
            Some(last) if last.submit > MOST_SECONDS => Err(Error::bad_input(format!(
                "the trace spans over {MOST_YEARS} years; give only files of one period and format"
            ))),
            Some(_) => Ok(trace),
        }
    }
}
