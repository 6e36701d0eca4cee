//! What a run says of its configuration, judged from what it left. Nothing here reads a file.

use super::folder::{Ending, Remains};
use crate::job::{Flavour, Steps};
use crate::launch::cloud::Fate;
use crate::launch::launcher::is_open_mpi;
use crate::launch::script::SLOW_SETUP;
use crate::launch::task::{Purpose, Task};
use crate::runs::{Failure, Log, Run, Status, StepTimes};
use crate::units::{Dollars, Seconds};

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

/// These are faults of the set-up, and would be the same on any configuration.
const FAULTS: [(&str, &str); 7] = [
    ("no space left on device", "the disk is full"),
    ("disk quota exceeded", "the disk's quota is used up"),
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

/// How the known programs say that they gave up, which they may do with an exit code of 0.
const LAST_WORDS: [&str; 7] = [
    "\nerror:",
    "\nerror on proc",
    "fatal error",
    "foam fatal",
    "fatal called",
    "error in routine",
    "unsuccessful",
];
const TIME_LIMIT_SIGNS: [&str; 2] = ["due to time limit", "job killed: walltime"];

/// How a run's time in a cloud went.
pub struct Stay {
    /// Of the nodes, from their creation or from the run before.
    pub cost: Dollars,
    pub fate: Fate,
    pub restarts: u32,
    /// When the first node last showed life, by its own clock.
    pub seen: Option<Seconds>,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each run")]
pub enum Verdict {
    Store(Run),
    /// It finished, but its time cannot be read.
    Untimed(String),
    /// Why it says nothing of its configuration.
    Void(String),
}

use Verdict::{Store, Untimed, Void};

fn failure(said: &str, code: Option<i32>) -> Option<Failure> {
    let by_text = SIGNS.iter().find(|(_, signs, _)| signs.iter().any(|sign| said.contains(sign)));
    by_text
        .or(SIGNS.iter().find(|(_, _, own)| own.is_some() && *own == code))
        .map(|(failure, ..)| *failure)
}

struct Case<'a> {
    task: &'a Task,
    remains: &'a Remains,
}

pub fn judge(task: &Task, remains: &Remains) -> Verdict {
    let case = Case { task, remains };
    let Some(Ending { stage, code, .. }) = &remains.ending else { return case.with_no_ending() };
    match stage.as_str() {
        "slow-setup" => Void(SLOW_SETUP.to_owned()),
        "prepare" => case.failed(Some(*code), Failure::Preparation),
        "slow-prepare" if task.order.purpose == Purpose::Full => {
            Void("its time limit ended it during its preparation".to_owned())
        }
        "slow-prepare" => {
            Void(format!("`prepare` was cut off after {}; raise --timeout", task.order.preparation))
        }
        "unshared" => Void("backend down: the first host cannot copy what `prepare` made to the others; plain `ssh HOST` must work from there".to_owned()),
        "unstoppable" => Void("the profiler does not load there, so the probe could not be stopped; put rustc on the nodes, or take out [steps]".to_owned()),
        "timeout" => case.timed_out(),
        "stopped" => case.split_world().unwrap_or_else(|| case.stopped()),
        _ if *code != 0 => case.crashed(*code),
        _ => case.split_world().unwrap_or_else(|| case.ended_well()),
    }
}

impl Case<'_> {
    fn run(&self, status: Status, seconds: Option<Seconds>) -> Run {
        Run::new(self.task.order.configuration.clone(), status, seconds)
    }

    fn wall(&self) -> Seconds {
        self.remains.wall.unwrap_or_default()
    }

    fn says(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.remains.said.contains(sign))
    }

    fn failed(&self, code: Option<i32>, by_default: Failure) -> Verdict {
        let failure = failure(&self.remains.said, code).or(Some(by_default));
        Store(Run { failure, ..self.run(Status::Failed, None) })
    }

    fn short(&self, steps: Steps, full: f64) -> Verdict {
        Store(Run { probe_share: Some(steps.share()), ..self.run(Status::Ok, Some(Seconds(full))) })
    }

    /// A launcher of one MPI starts another's program as so many separate jobs of one rank.
    fn split_world(&self) -> Option<Verdict> {
        let (ranks, flavour) = (self.task.order.configuration.ranks, self.task.flavour);
        let is_split = match &self.remains.log {
            Ok(Some(Log { ranks: Some(seen), .. })) => *seen == 1,
            _ => is_open_mpi(&self.remains.libraries)
                .is_some_and(|open_mpi| open_mpi != (flavour == Flavour::OpenMpi)),
        };
        (is_split && ranks > 1).then(|| Void(format!(
            "its {ranks} ranks did not form one world, as the program is not built with the launcher's MPI ({flavour}); set `launcher` under [mpi]"
        )))
    }

    fn with_no_ending(&self) -> Verdict {
        let is_full_run = self.task.order.purpose == Purpose::Full && self.wall().0 > 0.0;
        match failure(&self.remains.said, None) {
            _ if self.says(&TIME_LIMIT_SIGNS) && is_full_run => self.timed_out(),
            _ if self.says(&TIME_LIMIT_SIGNS) => {
                Void("the scheduler's time limit ended it during its preparation".to_owned())
            }
            Some(Failure::OutOfMemory) => self.failed(None, Failure::OutOfMemory),
            _ => Void(
                "backend down: it was cancelled or lost its node, and left no result".to_owned(),
            ),
        }
    }

    fn timed_out(&self) -> Verdict {
        let (wall, profiled) = (self.wall().0, self.remains.profiled.as_ref());
        // One that was to be stopped may have run on past its count.
        let steps = (self.task.steps)
            .filter(|steps| !steps.stop || profiled.is_some_and(|own| own.is_short_of(*steps)));
        let paced = steps.map_or(0.0, |steps| (wall - self.task.order.grace.0) / steps.share());
        Store(self.run(Status::Timeout, Some(Seconds(paced.max(wall)))))
    }

    fn stopped(&self) -> Verdict {
        let full = (self.task.steps.zip(self.remains.profiled.as_ref()))
            .and_then(|(steps, own)| Some(self.short(steps, own.full_run_of_stopped(steps)?)));
        full.unwrap_or_else(|| Void("it was stopped in a loop that most of its ranks were not in; raise `warm_up` and `probe` under [steps]".to_owned()))
    }

    fn crashed(&self, code: i32) -> Verdict {
        let fault = FAULTS.iter().find(|(sign, _)| self.says(&[sign]));
        (fault.map(|(_, fault)| Void((*fault).to_owned())))
            .or_else(|| self.split_world())
            .unwrap_or_else(|| self.failed(Some(code), Failure::Crash))
    }

    /// The launcher's exit code was 0.
    fn ended_well(&self) -> Verdict {
        let has_given_up = self.says(&LAST_WORDS) || failure(&self.remains.said, None).is_some();
        let untimed = if has_given_up { Void } else { Untimed };
        let log = match &self.remains.log {
            Ok(log) => log.as_ref(),
            Err(cause) => return untimed(cause.clone()),
        };
        let seconds = match log {
            Some(Log { app: None, seconds: None, .. }) => {
                return untimed("the [timing] pattern matches nothing in its log".to_owned());
            }
            // A banner alone may be another program's, or that of one which logs elsewhere.
            Some(Log { seconds: None, .. }) if !has_given_up => self.wall(),
            Some(Log { status: Status::Failed, .. }) => return self.failed(None, Failure::Crash),
            // LAMMPS writes no last line after a `quit`, so its exit code says that it ended well.
            Some(Log { status: Status::Timeout, app, .. }) if app.as_deref() != Some("lammps") => {
                return Store(self.run(Status::Timeout, Some(self.wall())));
            }
            Some(Log { seconds: Some(own), .. }) if self.task.timing.pattern.is_some() => {
                Seconds(own.max(1e-6))
            }
            _ => self.wall(),
        };
        let Some(steps) = self.task.steps.filter(|steps| !steps.stop) else {
            return Store(self.run(Status::Ok, Some(seconds)));
        };
        let of_profile = || {
            StepTimes::Mean(self.remains.profiled.as_ref()?.step_seconds(steps)?)
                .full_run(seconds.0, steps)
        };
        match log.and_then(|log| log.steps.as_ref()?.full_run(seconds.0, steps)).or_else(of_profile) {
            Some(full) => self.short(steps, full),
            None => Untimed("neither its log nor its profile times enough steps for a short probe; set `step_pattern` or `loop` under [timing], or more steps".to_owned()),
        }
    }
}

fn has_fallen_back(sent: &str) -> bool {
    let counts: Vec<f64> = sent.split_whitespace().filter_map(|count| count.parse().ok()).collect();
    let [fabric, tcp, fabric_after, tcp_after] = counts[..] else {
        log::warn!("this fabric keeps no count, so it is not known that the ranks used it");
        return false;
    };
    fabric_after - fabric <= (UPKEEP_SHARE * (tcp_after - tcp)).min(UPKEEP_BYTES)
}

/// What is left to store of a run, given what became of its nodes.
pub fn judge_stay(
    task: &Task,
    remains: &Remains,
    run: Result<Run, String>,
    stay: &Stay,
) -> Result<Run, String> {
    let is_timed = run.as_ref().is_ok_and(|run| run.status != Status::Failed);
    match stay.fate {
        Fate::Lost => Err(format!("it lost a node (restarts: {})", stay.restarts)),
        Fate::Cancelled => Err("it was cancelled".to_owned()),
        Fate::Expired => {
            let is_whole_run = stay.restarts == 0 && task.order.purpose == Purpose::Full;
            let lasted = remains.wall.filter(|lasted| is_whole_run && lasted.0 > 0.0).ok_or("its nodes' lifetime ran out")?;
            Ok(Run::new(task.order.configuration.clone(), Status::Timeout, Some(lasted)))
        }
        Fate::Whole if is_timed && stay.restarts > 0 => Err("it was restarted".to_owned()),
        Fate::Whole if is_timed && remains.sent.as_deref().is_some_and(has_fallen_back) => Err(
            "its ranks talked over TCP, not the type's fabric; use the image's MPI, or one that is \
             built for the fabric"
                .to_owned(),
        ),
        Fate::Whole => run,
    }
}
