//! Like with like: the same job at the same number of cores on both platforms.

use super::platform::Platform;
use super::timings::{Setting, Timing, Timings, WIDEST_GAP};
use crate::advice::Evidence;
use crate::job::Job;
use crate::runs::Run;
use crate::units::Cores;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

#[derive(Clone, Debug)]
pub struct Pair {
    pub job: String,
    pub cores: Cores,
    /// At most one is interpolated.
    pub timings: [Timing; 2],
}

/// Timings that have nothing to be set beside.
#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub job: String,
    pub cores: Vec<Cores>,
    pub reason: String,
}

#[derive(Default)]
pub struct Pairing {
    /// By job, then by cores.
    pub pairs: Vec<Pair>,
    pub left_out: Vec<LeftOut>,
    /// A platform ran several configurations of a job at one core count, and the fastest counts.
    pub has_choices: [bool; 2],
    /// Runs of another command or other inputs than those that are compared.
    pub outdated_runs: usize,
    pub unknown_types: BTreeSet<String>,
}

impl Pair {
    pub fn is_interpolated(&self) -> bool {
        self.timings.iter().any(|timing| timing.between.is_some())
    }

    pub(super) fn log_slowdown(&self) -> f64 {
        (self.timings[1].seconds.0 / self.timings[0].seconds.0).ln()
    }

    pub(super) fn doubt(&self) -> f64 {
        self.timings[0].doubt.hypot(self.timings[1].doubt)
    }
}

/// A case of another size is another job.
fn job_of(run: &Run) -> String {
    let name = run.workload.as_deref().or(run.app.as_deref()).unwrap_or("the job");
    run.work_size.map_or(name.to_owned(), |size| format!("{name} (size {size})"))
}

fn why_unpaired(cores: Cores, other: &BTreeSet<Cores>, name: &str) -> String {
    match other.first().zip(other.last()) {
        None => format!("no run of it finished on {name}"),
        Some((Cores(least), Cores(most))) if least == most => {
            format!("{name} ran it only on {least} cores")
        }
        Some((Cores(least), Cores(most))) if !(*least..*most).contains(&cores.0) => {
            format!("outside the {least}-{most} cores that {name} ran it on")
        }
        _ => format!(
            "the nearest runs on {name} are over {WIDEST_GAP} times apart in cores, or unlike in family or factors"
        ),
    }
}

impl Pairing {
    pub fn of(platforms: &[Platform; 2], setting: Setting) -> Self {
        let mut jobs = BTreeMap::<String, [Vec<Run>; 2]>::new();
        for (side, platform) in platforms.iter().enumerate() {
            for run in &platform.runs {
                jobs.entry(job_of(run)).or_default()[side].push(run.clone());
            }
        }
        let mut pairing = Self::default();
        for (job, runs) in jobs {
            let timings = pairing.timings(&runs, setting);
            pairing.add(&job, &timings, platforms);
        }
        pairing
    }

    fn timings(&mut self, runs: &[Vec<Run>; 2], setting: Setting) -> [Timings; 2] {
        let job = Job {
            work_size: runs.iter().flatten().find_map(|run| run.work_size),
            ..Job::default()
        };
        let [first, second] =
            runs.each_ref().map(|runs| runs.iter().rev().flat_map(|run| &run.fingerprint));
        // The version to compare is the latest that both ran.
        let versions: BTreeSet<_> = second.clone().collect();
        let shared =
            first.clone().find(|own| versions.iter().any(|v| own.change_since(v).is_none()));
        let version = shared.or(first.chain(second).next());
        runs.each_ref().map(|runs| {
            let evidence = Evidence::new(&job, version, runs, setting.catalog);
            self.outdated_runs += evidence.changes.values().sum::<usize>();
            self.unknown_types.extend(evidence.unknown_types.iter().cloned());
            Timings::of(&evidence, setting)
        })
    }

    fn add(&mut self, job: &str, timings: &[Timings; 2], platforms: &[Platform; 2]) {
        let measured = timings.each_ref().map(Timings::cores);
        let mut unpaired = BTreeMap::<String, Vec<Cores>>::new();
        for &cores in measured[0].union(&measured[1]) {
            match timings.each_ref().map(|timings| timings.at(cores)) {
                [Some(first), Some(second)] => {
                    self.pairs.push(Pair { job: job.to_owned(), cores, timings: [first, second] });
                    (0..2).for_each(|side| self.has_choices[side] |= timings[side].has_choices);
                }
                [first, _] => {
                    let side = usize::from(first.is_some());
                    let reason = why_unpaired(cores, &measured[side], &platforms[side].name);
                    unpaired.entry(reason).or_default().push(cores);
                }
            }
        }
        let left_out = |(reason, cores)| LeftOut { job: job.to_owned(), cores, reason };
        self.left_out.extend(unpaired.into_iter().map(left_out));
    }
}

impl Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cores: Vec<String> = self.cores.iter().map(|cores| cores.0.to_string()).collect();
        write!(f, "{} at {} cores: {}", self.job, cores.join(", "), self.reason)
    }
}
