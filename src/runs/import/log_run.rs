//! The run that a log tells of: what it ran on, and how long a full run would take.

use super::Importer;
use crate::catalog::InstanceType;
use crate::checksum::hex;
use crate::configuration::{Configuration, MOST_NODES, MOST_RANKS, THREADS};
use crate::job::Steps;
use crate::runs::length::STEPS;
use crate::runs::repeats::OF_A_LOG;
use crate::runs::time_column::LONGEST;
use crate::runs::{Log, Run, Status, StepTimes};
use crate::units::Seconds;
use sha2::{Digest, Sha256};
use std::num::NonZeroU32;
use std::path::Path;

/// Two logs of one time are two runs, but a copy with other line ends is the same.
fn origin(text: &str, run: &Run) -> String {
    let mut hasher = Sha256::new_with_prefix(format!(
        "{} {:?}",
        run.configuration,
        run.seconds.map(|own| own.0)
    ));
    text.lines().for_each(|line| hasher.update(line.trim()));
    format!("{OF_A_LOG}{}", hex(hasher))
}

/// These return what they did, in words.
impl Run {
    /// A benchmark that `-maxh` stopped gives as good a rate as one that ended.
    fn time_by_rate(&mut self, log: &Log, nanoseconds: f64) -> Result<String, String> {
        let rate = log.ns_per_day.filter(|rate| *rate > 0.0);
        let rate = rate
            .ok_or("of logs, only GROMACS's ns/day is read as a rate; leave out --rate-amount")?;
        let full = Seconds::DAY * (nanoseconds / rate);
        self.probe_share = self.seconds.map(|own| own.0 / full.0).filter(|share| *share < 1.0);
        (self.status, self.seconds) = (Status::Ok, Some(full));
        Ok(format!("; at {rate} ns/day, {nanoseconds} ns take {full}"))
    }

    fn time_by_steps(
        &mut self,
        log: &Log,
        steps: Steps,
        said: Option<u32>,
    ) -> Result<String, String> {
        // The counts of a job that is stopped are the profiler's, and not the log's.
        let made = if said.is_some() || steps.stop { said } else { log.steps_made(steps)? };
        let (Some(made), Some(own)) = (made.and_then(NonZeroU32::new), self.seconds) else {
            return Ok(String::new());
        };
        self.details.insert(STEPS.to_owned(), made.to_string());
        let (all, short) = (steps.full, Steps { probe: made, ..steps });
        if made > all {
            log::warn!(
                "{}: its {made} steps are more than the job's {all}; check `full` under [steps]",
                self.source
            );
        }
        if made >= all {
            return Ok(String::new());
        }
        let in_proportion = StepTimes::Mean(own.0 / f64::from(made.get()));
        let times = log.steps.as_ref().filter(|_| !steps.stop).unwrap_or(&in_proportion);
        let full = times.full_run(own.0, short).map(Seconds).ok_or_else(|| {
            format!("its {made} steps are too few or too quick to give the time of the job's {all}; time more than `warm_up` and one `cycle`")
        })?;
        (self.seconds, self.probe_share) = (Some(full), Some(short.share()));
        Ok(format!("; from its {made} steps, the job's {all} take {full}"))
    }
}

impl Importer<'_> {
    fn configuration(&self, log: &Log, kind: &InstanceType) -> Result<Configuration, String> {
        let (threads, cores) = (log.threads.unwrap_or(1).max(1), kind.cores.0);
        let ranks =
            log.ranks.or(self.ranks).or(self.nodes.map(|nodes| nodes.saturating_mul(cores)));
        let ranks = ranks
            .ok_or("it does not give its ranks; give --nodes, and --ranks if they were not full")?;
        let cpus = ranks.saturating_mul(threads);
        let is_clear = cpus <= cores || cpus.is_multiple_of(cores) && kind.vcpus.0 == cores;
        let nodes = self.nodes.or(is_clear.then(|| cpus.div_ceil(cores)));
        let nodes = nodes.filter(|nodes| (1..=ranks).contains(nodes)).ok_or_else(|| {
            format!(
                "its {ranks} ranks do not show how many nodes of {} it had; give that with --nodes",
                kind.name
            )
        })?;
        if nodes > MOST_NODES || ranks > MOST_RANKS {
            return Err(format!("{ranks} ranks on {nodes} nodes cannot be right; check the log"));
        }
        let threads = threads.to_string();
        let factors = self.csv.factors.levels_of(|name| (name == THREADS).then_some(&*threads));
        Ok(Configuration { factors, ..Configuration::new(&kind.name, nodes, ranks) })
    }

    /// With what was read, in words.
    pub(crate) fn run_of(
        &self,
        log: Log,
        text: &str,
        path: &Path,
    ) -> Result<(Run, String), String> {
        let kind = self.kind.ok_or("a log does not say what it ran on; give that with --type")?;
        let whose = log.app.as_ref().map_or("a log".to_owned(), |app| format!("a log of {app}"));
        if let Some(job) = self.job()
            && let Some(app) = job.known_app().filter(|app| log.is_of_other_than(app))
        {
            return Err(format!(
                "it is {whose}, and the job `{}` runs {app}; store it under another name with --workload NAME",
                job.name
            ));
        }
        let configuration = self.configuration(&log, kind)?;
        let seconds = log.seconds.filter(|seconds| *seconds > 0.0).map(Seconds);
        let outcome = match (log.status, seconds) {
            (Status::Ok, Some(seconds)) => seconds.to_string(),
            (Status::Timeout, Some(seconds)) => format!("cut off after {seconds}"),
            (Status::Failed | Status::Timeout, _) if log.app.is_some() => {
                "failed or not ended".to_owned()
            }
            _ => {
                return Err(
                    "it gives no time above zero; check the pattern, or time a longer run".into()
                );
            }
        };
        let reading = format!("{whose}, {outcome} on {configuration}");
        let mut run = Run {
            app: log.app.clone(),
            provider: kind.provider.clone(),
            source: path.display().to_string(),
            line: 1,
            ..Run::new(configuration, log.status, seconds)
        };
        let scaling = match (self.csv.rate_amount, self.steps()) {
            (Some(amount), _) if log.status != Status::Failed => run.time_by_rate(&log, amount)?,
            (None, Some(steps)) if log.status == Status::Ok => {
                run.time_by_steps(&log, steps, self.steps_made)?
            }
            _ => String::new(),
        };
        if run.seconds.is_some_and(|seconds| !(seconds.0 > 0.0 && seconds <= LONGEST)) {
            return Err(format!("its time cannot be right ({reading}{scaling}); check the log"));
        }
        match self.csv.rate_amount {
            Some(amount) => run.note_nanoseconds(amount),
            None => run.note_work_done(&log),
        }
        run.origin = Some(origin(text, &run));
        Ok((run, reading + &scaling))
    }
}
