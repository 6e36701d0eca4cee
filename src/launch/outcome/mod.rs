//! What a run's folder says of how it went.

use super::cloud::Fate;
use super::launcher::is_open_mpi;
use super::mapped::was_followed;
use super::profiled::Profiled;
use super::staging::OWN_LOGS;
use super::task::{OUTPUT, Purpose, Task};
use crate::job::{Flavour, Steps};
use crate::profile::Profile;
use crate::runs::{Bill, Failure, Log, MOST_LOG_MIB, PLACED, PURPOSE, Run, Status, StepTimes};
use crate::text_file;
use crate::units::{Dollars, Seconds};
use std::path::PathBuf;

const TAIL_BYTES: u64 = 64 << 10;
/// A fabric that carried less than both this share of a run's traffic and this much carried only its
/// own upkeep.
const UPKEEP_SHARE: f64 = 0.001;
const UPKEEP_BYTES: f64 = 1e6;

/// What the end of a log says, in lower case, and the shell's status for the signal that goes with it.
const SIGNS: [(Failure, &[&str], Option<i32>); 3] = [
    (Failure::IllegalInstruction, &["illegal instruction", "sigill"], Some(132)),
    (
        Failure::ImpossibleRanks,
        &[
            "there is no domain decomposition for",
            "contains a large prime factor",
            "decomposed patch size",
            "number of processor directories",
            "is not equal to the number of processors",
            "bad grid of processors",
            "must be a power of two",
            "must be a square",
        ],
        None,
    ),
    (
        Failure::OutOfMemory,
        &[
            "out of memory",
            "oom-kill",
            "oom_kill",
            "cannot allocate memory",
            "bad_alloc",
            "failed to allocate",
            "memoryerror",
            "signal 9",
        ],
        Some(137),
    ),
];

pub struct Outcome {
    pub task: Task,
    /// What there is to store; otherwise why the run says nothing of its configuration.
    pub run: Result<Run, String>,
    /// From the launcher's start to its end.
    pub wall: Seconds,
    pub cost: Dollars,
    /// A full run did its work, whether or not its time is one to store.
    is_done: bool,
    pub has_lost_a_node: bool,
    /// Present if the run was to be profiled.
    pub profile: Option<Profile>,
}

/// How a run's time in a cloud went.
pub struct Stay {
    /// Of the nodes, from their creation or from the run before.
    pub cost: Dollars,
    pub fate: Fate,
    pub restarts: u32,
    /// When the first node last showed life, by its own clock.
    pub seen: Option<Seconds>,
}

/// The line that the script leaves when it ends.
struct Ending {
    stage: String,
    code: i32,
    wall: Seconds,
    preparation: Seconds,
}

impl Ending {
    fn of(task: &Task) -> Option<Self> {
        let text = std::fs::read_to_string(task.own_file("result")).ok()?;
        let words: Vec<&str> = text.split_whitespace().collect();
        let (&[stage, code, begin, end], opened) = words.split_first_chunk()?;
        // An older macOS `date` has no nanoseconds, and prints the N.
        let time = |stamp: &str| stamp.trim_end_matches('N').parse::<f64>().ok();
        Some(Self {
            stage: stage.to_owned(),
            code: code.parse().ok()?,
            wall: Seconds((time(end)? - time(begin)?).max(1e-3)),
            preparation: Seconds((time(begin)? - time(opened.first().unwrap_or(&begin))?).max(0.0)),
        })
    }
}

/// The logs that exist, the one that the job names first.
fn logs(task: &Task) -> impl Iterator<Item = PathBuf> {
    let names = task.timing.log.as_deref().into_iter().chain(OWN_LOGS).chain([OUTPUT]);
    names.map(|name| task.folder.join(name)).filter(|path| path.is_file())
}

fn read_log(task: &Task) -> Result<Option<Log>, String> {
    let has_pattern = task.timing.pattern.is_some() || task.timing.step_pattern.is_some();
    let wanted = task.folder.join(task.timing.log.as_deref().unwrap_or(OUTPUT));
    let mut unfinished = None;
    for path in if has_pattern { vec![wanted] } else { logs(task).collect() } {
        let text = text_file::read(&path, MOST_LOG_MIB).map_err(|error| error.to_string())?;
        match Log::read(&text, &task.timing).transpose()? {
            // A program that has been told to log elsewhere leaves only its banner here.
            Some(log) if log.seconds.is_none() => unfinished = unfinished.or(Some(log)),
            Some(log) => return Ok(Some(log)),
            None => {}
        }
    }
    Ok(unfinished)
}

fn ends_of_logs(task: &Task) -> String {
    let paths = logs(task).chain([task.own_file("scheduler.log")]);
    paths
        .filter_map(|path| text_file::tail(&path, TAIL_BYTES).ok())
        .collect::<String>()
        .to_lowercase()
}

fn failure(said: &str, code: Option<i32>) -> Option<Failure> {
    let by_text = SIGNS.iter().find(|(_, signs, _)| signs.iter().any(|sign| said.contains(sign)));
    by_text
        .or(SIGNS.iter().find(|(_, _, own)| own.is_some() && *own == code))
        .map(|(failure, ..)| *failure)
}

/// A launcher of one MPI starts another's program as so many separate jobs of one rank.
fn check_world(task: &Task, log: Option<&Log>) -> Result<(), String> {
    let ranks = task.order.configuration.ranks;
    let libraries = std::fs::read_to_string(task.own_file("libraries")).unwrap_or_default();
    let is_split = match log.and_then(|log| log.ranks) {
        Some(seen) => seen == 1,
        None => is_open_mpi(&libraries)
            .is_some_and(|open_mpi| open_mpi != (task.flavour == Flavour::OpenMpi)),
    };
    if is_split && ranks > 1 {
        return Err(format!(
            "its {ranks} ranks did not form one world, as the program is not built with the launcher's MPI ({}); set `launcher` under [mpi]",
            task.flavour
        ));
    }
    Ok(())
}

fn judge(task: &Task, ending: Option<&Ending>, profiled: Option<&Profiled>) -> Result<Run, String> {
    let blank = |status, seconds| Run::new(task.order.configuration.clone(), status, seconds);
    let failed = |failure| Ok(Run { failure: Some(failure), ..blank(Status::Failed, None) });
    let timed_out = |wall: Seconds| {
        // One that was to be stopped may have run on past its count.
        let steps = task
            .steps
            .filter(|steps| !steps.stop || profiled.is_some_and(|own| own.is_short_of(*steps)));
        let paced = steps.map_or(0.0, |steps| (wall.0 - task.order.grace.0) / steps.share());
        Ok(blank(Status::Timeout, Some(Seconds(paced.max(wall.0)))))
    };
    let short = |steps: Steps, full| Run {
        probe_share: Some(steps.share()),
        ..blank(Status::Ok, Some(Seconds(full)))
    };
    let Some(Ending { stage, code, wall, .. }) = ending else {
        let said = ends_of_logs(task);
        return match failure(&said, None) {
            _ if ["due to time limit", "job killed: walltime"]
                .iter()
                .any(|sign| said.contains(sign)) =>
            {
                match task.order.purpose {
                    Purpose::Full => timed_out(task.order.limit),
                    Purpose::Probe | Purpose::Network => {
                        Err("the scheduler's time limit ended it during its preparation".to_owned())
                    }
                }
            }
            Some(Failure::OutOfMemory) => failed(Failure::OutOfMemory),
            _ => {
                Err("backend down: it was cancelled or lost its node, and left no result"
                    .to_owned())
            }
        };
    };
    match stage.as_str() {
        "prepare" => {
            return failed(
                failure(&ends_of_logs(task), Some(*code)).unwrap_or(Failure::Preparation),
            );
        }
        "slow-prepare" => {
            let limit = task.order.preparation;
            return Err(format!("`prepare` was cut off after {limit}; raise --timeout"));
        }
        "unstoppable" => {
            return Err("the profiler does not load there, so the probe could not be stopped; put rustc on the nodes, or take out [steps]".to_owned());
        }
        "timeout" => return timed_out(*wall),
        "stopped" => {
            check_world(task, None)?;
            let full = task
                .steps
                .zip(profiled)
                .and_then(|(steps, own)| Some(short(steps, own.full_run_of_stopped(steps)?)));
            return full.ok_or_else(|| "it was stopped in a loop that most of its ranks were not in; raise `warm_up` and `probe` under [steps]".to_owned());
        }
        _ => {}
    }
    if *code != 0 {
        let said = ends_of_logs(task);
        // These are faults of the set-up, and would be the same on any configuration.
        let faults = [
            ("attempt to run as root", "Open MPI will not run as root"),
            ("not enough slots available", "the launcher finds fewer cores than the catalog gives"),
            (
                "more processes on a resource than you have cpus",
                "the launcher finds fewer cores than the catalog gives",
            ),
            (
                "unable to reliably start one or more daemons",
                "backend down: the launcher cannot reach the other hosts",
            ),
            (".mpick/rank.sh: ", "the program cannot be started"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(sign, _)| said.contains(sign)) {
            return Err((*fault).to_owned());
        }
        check_world(task, None)?;
        return failed(failure(&said, Some(*code)).unwrap_or(Failure::Crash));
    }
    let log = read_log(task)?;
    check_world(task, log.as_ref())?;
    let mut seconds = *wall;
    match &log {
        Some(Log { app: None, seconds: None, .. }) => {
            return Err(
                "it ended well, but the [timing] pattern matches nothing in its log".to_owned()
            );
        }
        Some(Log { status: Status::Failed, .. }) => {
            return failed(failure(&ends_of_logs(task), None).unwrap_or(Failure::Crash));
        }
        // LAMMPS writes no last line after a `quit`, so its exit code says that it ended well.
        Some(Log { status: Status::Timeout, app, .. }) if app.as_deref() != Some("lammps") => {
            return Ok(blank(Status::Timeout, Some(*wall)));
        }
        Some(Log { seconds: Some(own), .. }) if task.timing.pattern.is_some() => {
            seconds = Seconds(own.max(1e-6))
        }
        _ => {}
    }
    let Some(steps) = task.steps.filter(|steps| !steps.stop) else {
        return Ok(blank(Status::Ok, Some(seconds)));
    };
    let of_log = log.and_then(|log| log.steps?.full_run(seconds.0, steps));
    let full = of_log
        .or_else(|| StepTimes::Mean(profiled?.step_seconds(steps)?).full_run(seconds.0, steps));
    let full = full.ok_or("neither its log nor its profile times enough steps for a short probe; set `step_pattern` or `loop` under [timing], or more steps")?;
    Ok(short(steps, full))
}

/// From the first node's counters before and after the launcher, where a fabric was planned.
fn has_fallen_back(task: &Task) -> bool {
    let Ok(sent) = std::fs::read_to_string(task.own_file("sent")) else { return false };
    let counts: Vec<f64> = sent.split_whitespace().filter_map(|count| count.parse().ok()).collect();
    let [fabric, tcp, fabric_after, tcp_after] = counts[..] else {
        log::warn!("this fabric keeps no count, so it is not known that the ranks used it");
        return false;
    };
    fabric_after - fabric <= (UPKEEP_SHARE * (tcp_after - tcp)).min(UPKEEP_BYTES)
}

/// What is left to store of a run, given what became of its nodes.
fn judge_stay(task: &Task, run: Result<Run, String>, stay: &Stay) -> Result<Run, String> {
    let is_timed = run.as_ref().is_ok_and(|run| run.status != Status::Failed);
    match stay.fate {
        Fate::Lost => Err(format!("it lost a node (restarts: {})", stay.restarts)),
        Fate::Cancelled => Err("it was cancelled".to_owned()),
        Fate::Expired => {
            let lasted = stay.seen.zip(task.began()).map(|(end, began)| Seconds(end.0 - began));
            let is_whole_run = stay.restarts == 0 && task.order.purpose == Purpose::Full;
            let lasted = lasted.filter(|lasted| is_whole_run && lasted.0 > 0.0).ok_or("its nodes' lifetime ran out")?;
            Ok(Run::new(task.order.configuration.clone(), Status::Timeout, Some(lasted)))
        }
        Fate::Whole if is_timed && stay.restarts > 0 => Err("it was restarted".to_owned()),
        Fate::Whole if is_timed && has_fallen_back(task) => Err(
            "its ranks talked over TCP, not the type's fabric; use the image's MPI, or one that is \
             built for the fabric"
                .to_owned(),
        ),
        Fate::Whole => run,
    }
}

impl Outcome {
    pub(super) fn of(task: Task, stay: Option<Stay>) -> Self {
        let ending = Ending::of(&task);
        let wall = ending.as_ref().map_or(task.order.limit, |ending| ending.wall);
        let preparation = ending.as_ref().map_or(Seconds(0.0), |ending| ending.preparation);
        let licences = task.order.tariff.map_or(Dollars(0.0), |tariff| match &stay {
            // Only the last attempt was timed.
            Some(stay) if stay.restarts > 0 && tariff.machines.0 > 0.0 => {
                stay.cost * (tariff.licences.0 / tariff.machines.0)
            }
            _ => tariff.licences * wall,
        });
        let cost =
            stay.as_ref().map_or(task.order.cost(preparation + wall), |stay| stay.cost + licences);
        let bill = Bill { wall, preparation, spent: task.order.tariff.map(|_| cost) };
        let mut details = vec![(PURPOSE, task.order.purpose.to_string())];
        details.extend(bill.details());
        details.extend(task.order.forecast.iter().flat_map(|range| {
            ["forecast_low", "forecast", "forecast_high"]
                .into_iter()
                .zip(range.map(|end| format!("{:.3}", end.0)))
        }));
        details.extend((was_followed(&task) == Some(true)).then(|| (PLACED, "true".to_owned())));
        let profiled = Profiled::of(&task);
        let mut run = judge(&task, ending.as_ref(), profiled.as_ref());
        let is_done = task.order.purpose == Purpose::Full
            && run.as_ref().is_ok_and(|run| run.status == Status::Ok);
        if let Some(stay) = &stay {
            details.push(("market", task.order.market.to_string()));
            run = judge_stay(&task, run, stay);
        }
        let details = details.into_iter().map(|(name, value)| (name.to_owned(), value));
        let run = run.map(|run| Run {
            app: task.app.clone(),
            workload: Some(task.workload.clone()),
            provider: task.provider.clone(),
            origin: Some(task.token.clone()),
            work_size: task.work_size,
            fingerprint: Some(task.fingerprint.clone()),
            details: details.chain(profiled.iter().flat_map(Profiled::details)).collect(),
            source: task.folder.display().to_string(),
            ..run
        });
        let has_lost_a_node = stay.is_some_and(|stay| stay.fate == Fate::Lost);
        let profile = profiled.map(|own| own.profile);
        Self { task, run, wall, cost, is_done, has_lost_a_node, profile }
    }

    /// A measurement of the network says nothing of the job's time, however it ends.
    pub(super) fn run_to_store(&self) -> Option<&Run> {
        self.run.as_ref().ok().filter(|_| self.task.order.purpose != Purpose::Network)
    }

    /// In a few words; `None` if it finished.
    pub fn trouble(&self) -> Option<String> {
        match &self.run {
            _ if self.is_done => None,
            Err(cause) => Some(cause.clone()),
            Ok(Run { status: Status::Ok, .. }) => None,
            Ok(Run { failure: Some(failure), .. }) => Some(failure.to_string()),
            Ok(Run { seconds, .. }) => {
                let lasted = seconds.filter(|_| self.task.order.purpose == Purpose::Full);
                Some(format!("timeout after {}", lasted.unwrap_or(self.wall)))
            }
        }
    }

    /// What went wrong, with the end of the log and where the rest is.
    pub fn report(&self) -> String {
        let (trouble, task) = (self.trouble().unwrap_or_default(), &self.task);
        let paths = [task.folder.join(OUTPUT), task.own_file("scheduler.log")]
            .into_iter()
            .chain(logs(task));
        let mut ends = paths.filter_map(|path| Some((text_file::last_lines(&path)?, path)));
        let Some((last, path)) = ends.next() else {
            return format!(
                "{}: {trouble}. It wrote nothing; its folder is {}",
                task.order.configuration,
                task.folder.display()
            );
        };
        format!("{}: {trouble}. The end of {}:{last}", task.order.configuration, path.display())
    }
}
