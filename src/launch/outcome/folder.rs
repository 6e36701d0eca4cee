//! What a run has left in its folder.

use crate::launch::profiled::Profiled;
use crate::launch::staging::OWN_LOGS;
use crate::launch::task::{OUTPUT, SCHEDULERS_LOG, Task};
use crate::runs::{Log, MOST_LOG_MIB};
use crate::text_file;
use crate::units::Seconds;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

const TAIL_BYTES: u64 = 64 << 10;

pub struct Remains {
    pub ending: Option<Ending>,
    /// From the launcher's start to its end; absent if it never started.
    pub wall: Option<Seconds>,
    pub preparation: Seconds,
    /// The ends of the logs, in lower case.
    pub said: String,
    /// Read only if the launcher ended well.
    pub log: Result<Option<Log>, String>,
    /// The MPI that rank 0 loaded.
    pub libraries: String,
    /// The first node's counters before and after the launcher, where a fabric was planned.
    pub sent: Option<String>,
    pub profiled: Option<Profiled>,
}

/// The line that the script leaves when it ends.
pub struct Ending {
    pub stage: String,
    pub code: i32,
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
pub fn logs(task: &Task) -> impl Iterator<Item = PathBuf> {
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
    let paths = logs(task).chain([task.own_file(SCHEDULERS_LOG)]);
    paths
        .filter_map(|path| text_file::tail(&path, TAIL_BYTES).ok())
        .map(|tail| format!("\n{}", tail.to_lowercase()))
        .collect()
}

/// Since 1970.
fn last_change(path: &Path) -> Option<f64> {
    Some(path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs_f64())
}

/// The wall time and preparation of a run that left no ending, up to its last sign of life.
fn times_so_far(task: &Task, seen: Option<Seconds>) -> (Option<Seconds>, Seconds) {
    let files = logs(task).chain([task.own_file(SCHEDULERS_LOG)]);
    let signs = files.filter_map(|path| last_change(&path)).chain(seen.map(|seen| seen.0));
    let end = signs.fold(0.0, f64::max);
    let [opened, began] = ["claimed", "began"].map(|name| last_change(&task.own_file(name)));
    let between = |from: f64, to: f64| Seconds((to - from).max(0.0));
    let preparation = opened.map(|opened| between(opened, began.unwrap_or(end)));
    (began.map(|began| between(began, end)), preparation.unwrap_or_default())
}

impl Remains {
    /// `seen` is when the run's nodes last showed life.
    pub fn of(task: &Task, seen: Option<Seconds>) -> Self {
        let ending = Ending::of(task);
        let (wall, preparation) = (ending.as_ref())
            .map_or_else(|| times_so_far(task, seen), |own| (Some(own.wall), own.preparation));
        let has_ended_well = ending.as_ref().is_some_and(|own| own.stage == "run" && own.code == 0);
        let own_text = |name| std::fs::read_to_string(task.own_file(name)).ok();
        Self {
            ending,
            wall,
            preparation,
            said: ends_of_logs(task),
            log: if has_ended_well { read_log(task) } else { Ok(None) },
            libraries: own_text("libraries").unwrap_or_default(),
            sent: own_text("sent"),
            profiled: Profiled::of(task),
        }
    }
}
