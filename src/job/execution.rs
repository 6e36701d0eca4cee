//! How a job is run: where, under which launcher, for how many steps, and where its time is read.
//!
//! A launch keeps a copy of these settings in the store, so a field may be added but not renamed.

use super::{Cloud, Spot};
use crate::catalog::InstanceType;
use crate::toml_file::{as_one, as_optional_one};
use crate::worded::worded;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::num::NonZeroU32;

worded! {
    BackendName as "backend" {
        Local = "local",
        Ssh = "ssh",
        Slurm = "slurm",
        Pbs = "pbs",
        Cloud = "cloud",
    }
}

worded! {
    Flavour as "MPI flavour" {
        OpenMpi = "openmpi",
        Mpich = "mpich",
        Intel = "intel" | "intel mpi" | "impi",
    }
}

worded! {
    PbsDialect as "PBS dialect" {
        Pro = "pro" | "pbs pro" | "openpbs",
        Torque = "torque",
    }
}

#[derive(Clone, Debug, Default)]
pub struct Execution {
    pub backend: Option<BackendName>,
    /// Shell lines that come before everything else, such as `module load`.
    pub setup: String,
    /// Shell lines that make a run's folder ready for its configuration. They are not timed.
    pub prepare: String,
    /// Whether runs are profiled. Where it is not said, probes are and full runs are not.
    pub profile: Option<bool>,
    pub mpi: Mpi,
    pub timing: Timing,
    pub steps: Option<Steps>,
    pub ssh: Ssh,
    pub slurm: Scheduler,
    pub pbs: Scheduler,
    pub cloud: Cloud,
    pub spot: Spot,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Mpi {
    pub launcher: Option<String>,
    pub flavour: Option<Flavour>,
    pub args: Vec<String>,
    pub pin: Option<bool>,
    /// Whether a full run's ranks may be placed by a profile's traffic.
    pub place: Option<bool>,
}

impl Mpi {
    pub fn is_pinned(&self) -> bool {
        self.pin.unwrap_or(true)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Timing {
    /// The file in the run's folder that holds the log.
    pub log: Option<String>,
    /// A regular expression whose first group is the seconds of a run.
    pub pattern: Option<String>,
    /// The same, for the seconds of one step.
    pub step_pattern: Option<String>,
    /// Which of a LAMMPS log's loops counts, from 1.
    #[serde(rename = "loop")]
    pub loop_number: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steps {
    #[serde(deserialize_with = "as_one")]
    pub full: NonZeroU32,
    #[serde(deserialize_with = "as_one")]
    pub probe: NonZeroU32,
    /// The first steps, which are slower than the rest.
    #[serde(default, deserialize_with = "as_optional_one")]
    pub warm_up: Option<u32>,
    /// The steps after which the work repeats, as with output every so often.
    #[serde(default, deserialize_with = "as_optional_one")]
    pub cycle: Option<NonZeroU32>,
    /// The steps are those that the profiler finds, and mpick ends a probe once it has made them.
    #[serde(default)]
    pub stop: bool,
}

impl Steps {
    pub fn share(self) -> f64 {
        f64::from(self.probe.get()) / f64::from(self.full.get())
    }

    /// Those of a probe on so many ranks, if it is short. A lone rank exchanges nothing, so the profiler
    /// would find other steps in it.
    pub fn on(self, ranks: u32) -> Option<Self> {
        (self.share() < 1.0 && !(self.stop && ranks == 1)).then_some(self)
    }

    pub fn warm_up(self) -> u32 {
        self.warm_up.unwrap_or(self.probe.get() / 3)
    }

    pub fn cycle(self) -> u32 {
        self.cycle.map_or(1, NonZeroU32::get)
    }

    /// How many of so many steps are in whole cycles after the warm-up, if any are.
    pub fn steady_among(self, count: u64) -> Option<u32> {
        let settled = u32::try_from(count).ok()?.checked_sub(self.warm_up())?;
        Some(settled / self.cycle() * self.cycle()).filter(|steady| *steady > 0)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Ssh {
    /// By instance type.
    pub hosts: BTreeMap<String, Vec<String>>,
    pub options: Vec<String>,
    /// Where runs' folders are made on the hosts.
    pub folder: Option<String>,
}

fn of_type<'a, T>(by_type: &'a BTreeMap<String, T>, kind: &InstanceType) -> Option<&'a T> {
    by_type.iter().find(|(name, _)| kind.is_called(name)).map(|(_, own)| own)
}

impl Ssh {
    pub fn hosts_of(&self, kind: &InstanceType) -> &[String] {
        of_type(&self.hosts, kind).map_or(&[], Vec::as_slice)
    }
}

impl Scheduler {
    pub fn queue_of(&self, kind: &InstanceType) -> Queue {
        of_type(&self.types, kind).cloned().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Scheduler {
    /// By instance type.
    pub types: BTreeMap<String, Queue>,
    /// More directives, such as `--account=lab`.
    pub options: Vec<String>,
    pub dialect: Option<PbsDialect>,
}

/// Where a scheduler has the nodes of one instance type.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Queue {
    #[serde(alias = "queue")]
    pub partition: Option<String>,
    /// A Slurm feature, a Torque property or a PBS Pro resource.
    pub constraint: Option<String>,
    pub nodes: Option<NonZeroU32>,
}

impl Execution {
    /// The instance types that a backend has, with the most nodes of each. Empty for `local` and `cloud`.
    pub fn types_of(&self, backend: BackendName) -> Vec<(&str, Option<u32>)> {
        let queues = match backend {
            BackendName::Local | BackendName::Cloud => return Vec::new(),
            BackendName::Ssh => {
                let hosts = self.ssh.hosts.iter();
                return hosts.map(|(name, hosts)| (&**name, Some(hosts.len() as u32))).collect();
            }
            BackendName::Slurm => &self.slurm.types,
            BackendName::Pbs => &self.pbs.types,
        };
        queues.iter().map(|(name, queue)| (&**name, queue.nodes.map(NonZeroU32::get))).collect()
    }

    /// What in these settings cannot be right, as the text to point at and the cause.
    pub fn fault(&self, command: &str) -> Option<(String, &'static str)> {
        let is_plain = |text: &str, marks: &str| {
            !text.is_empty()
                && !text.starts_with('-')
                && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let schedulers = [&self.slurm, &self.pbs];
        let queues = schedulers.iter().flat_map(|scheduler| scheduler.types.values());
        let mut names = queues.flat_map(|queue| queue.partition.iter().chain(&queue.constraint));
        let mut options = schedulers.iter().flat_map(|scheduler| &scheduler.options);
        let mut patterns = self.timing.pattern.iter().chain(&self.timing.step_pattern);
        let has_group =
            |text: &str| regex::Regex::new(text).is_ok_and(|pattern| pattern.captures_len() > 1);
        let uses_steps = [command, &self.prepare]
            .iter()
            .any(|text| text.contains("{steps}") || text.contains("MPICK_STEPS"));
        let fault = |text: &String, cause| Some((text.clone(), cause));
        if let Some(host) = self.ssh.hosts.values().flatten().find(|host| !is_plain(host, "._-@")) {
            fault(host, "this is not a host name; put ports and keys in ssh's options")
        } else if let Some(name) = names.find(|name| !is_plain(name, "._-@,:=&|*+()[]")) {
            fault(name, "this is not the name of a partition, queue or constraint")
        } else if let Some(option) = options.find(|option| option.contains(char::is_control)) {
            fault(option, "give each of the scheduler's options as one line")
        } else if let Some(pattern) = patterns.find(|pattern| !has_group(pattern)) {
            fault(pattern, "give a regular expression with the seconds in its first (group)")
        } else if self.steps.is_some_and(|steps| !steps.stop) != uses_steps {
            fault(
                &"steps".into(),
                "[steps] and a {steps} in command or prepare go together; add the other, or for a \
                 program that takes no count of steps, set `stop = true` under [steps] and leave {steps} out",
            )
        } else if self.steps.is_some_and(|steps| steps.stop) && command.starts_with('-') {
            fault(
                &"stop".into(),
                "a probe that is stopped needs a command that starts with its program; move the launcher's flags to `args` under [mpi]",
            )
        } else if self.steps.is_some_and(|steps| steps.stop)
            && (self.profile == Some(false) || self.timing.pattern.is_some())
        {
            fault(
                &"stop".into(),
                "a probe that is stopped is timed by the profiler; take out `profile = false` and the [timing] pattern",
            )
        } else {
            let is_off = |steps: &Steps| {
                steps.probe > steps.full
                    || steps.warm_up().saturating_add(steps.cycle()) > steps.probe.get()
            };
            self.steps.filter(is_off).and(fault(
                &"[steps]".into(),
                "a probe needs the warm-up and a whole cycle, and no more steps than a full run",
            ))
        }
    }
}
