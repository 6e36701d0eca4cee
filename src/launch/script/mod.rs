//! The shell script of one run. Every backend executes the same one, and an export is the same
//! without its bookkeeping.

mod directives;
mod map;
mod placeholders;
mod setup;

pub use setup::{SLOW_SETUP, limited_setup};

use super::backend::COPIED;
use super::launcher::{Hosts, Launcher, Ranks};
use super::mapped;
use super::node_layout::node_command;
use super::shell::quote;
use super::site::Site;
use super::task::{Order, Purpose};
use crate::catalog::{Fabric, InstanceType};
use crate::configuration;
use crate::job::Job;
use crate::units::Seconds;
use directives::Request;
use placeholders::Value;

const BODY: &str = include_str!("run.sh");
pub const RANK_SCRIPT: &str = include_str!("rank.sh");

/// A scheduler's limit is this much over a probe's own, so that the script sees the timeout first.
const SCHEDULER_MARGIN: Seconds = Seconds(300.0);

pub struct Script<'a> {
    pub job: &'a Job,
    pub kind: &'a InstanceType,
    pub order: &'a Order,
    pub launcher: &'a Launcher,
}

impl Script<'_> {
    fn values(&self) -> Vec<Value> {
        let is_probe = self.order.purpose == Purpose::Probe;
        let steps =
            self.job.execution.steps.map(|steps| if is_probe { steps.probe } else { steps.full });
        placeholders::values(&self.order.configuration, steps.map(u32::from))
    }

    fn directives(&self, site: &Site, name: &str) -> Vec<String> {
        let margin =
            if self.order.purpose == Purpose::Full { Seconds(0.0) } else { SCHEDULER_MARGIN };
        let Self { job, kind, order, .. } = *self;
        let request = Request {
            job,
            kind,
            configuration: &order.configuration,
            name,
            limit: order.span() + margin,
        };
        match site {
            Site::Slurm => request.slurm(),
            Site::Pbs(_) => request.pbs(),
            Site::Local | Site::Ssh { .. } | Site::Cloud { .. } => Vec::new(),
        }
    }

    /// `setup` may use bash's `source` or `module`, which is a bash function.
    pub fn opening(&self, comments: &str, site: &Site, name: &str) -> String {
        let start =
            matches!(site, Site::Pbs(_)).then(|| "cd \"$PBS_O_WORKDIR\" || exit 1".to_owned());
        let lines = self.directives(site, name).into_iter().chain(start);
        lines.fold(format!("#!/bin/bash\n{comments}"), |text, line| text + &line + "\n")
    }

    fn variables(&self) -> String {
        let threads = configuration::threads(&self.order.configuration.factors);
        let exports = self
            .values()
            .into_iter()
            .map(|own| format!("export {}={}\n", own.variable, quote(&own.text)));
        format!("{}export OMP_NUM_THREADS={threads}\n", exports.collect::<String>())
    }

    /// For an export, which has no limits of its own.
    pub fn environment(&self) -> String {
        self.variables() + &self.job.execution.setup
    }

    /// Hosts that ssh reaches may share no folder, and `prepare` runs only on the first.
    fn prepare_at(&self, site: &Site) -> String {
        let is_for_all =
            !self.job.execution.prepare.is_empty() && self.order.purpose != Purpose::Network;
        match site {
            Site::Ssh { hosts, folder, .. } if is_for_all && hosts.len() > 1 => {
                let unpack = format!("cd {} && tar xmf - && touch {COPIED}", quote(folder));
                format!(
                    "(\n{}\n)\npeers=({}) unpack={}\n{}",
                    self.prepare(),
                    hosts[1..].join(" "),
                    quote(&format!("sh -c {}", quote(&unpack))),
                    include_str!("share.sh").trim_end()
                )
            }
            _ => self.prepare(),
        }
    }

    pub fn prepare(&self) -> String {
        placeholders::expand(&self.job.execution.prepare, &self.values())
    }

    pub fn launcher_line(&self, hosts: &Hosts, sharing: Ranks) -> String {
        let (values, execution) = (self.values(), &self.job.execution);
        let of_setup =
            if execution.setup.is_empty() { &[][..] } else { &["PATH", "LD_LIBRARY_PATH"] };
        let variables = values.iter().map(|own| own.variable.as_str()).chain(["OMP_NUM_THREADS"]);
        let variables: Vec<&str> = variables.chain(of_setup.iter().copied()).collect();
        self.launcher.line(
            &execution.mpi,
            &self.order.configuration,
            self.kind.cores.0,
            hosts,
            sharing,
            &variables,
        )
    }

    /// The lines that must come before `launch`, which are none without a map.
    pub fn trial_of_map(&self, hosts: &Hosts, folder: &str) -> String {
        self.order.map.as_ref().map_or(String::new(), |own| map::trial(self, own, hosts, folder))
    }

    pub fn launch(&self, hosts: &Hosts, wrapper: &str) -> String {
        let line = match self.order.map {
            Some(_) => map::LAUNCHER.to_owned(),
            None => self.launcher_line(hosts, Ranks::InBlocks),
        };
        // A command that starts with more of the launcher's flags has no place for a wrapper.
        let wrapper = if self.job.command.starts_with('-') { "" } else { wrapper };
        format!("{line} {wrapper}{}", placeholders::expand(&self.job.command, &self.values()))
    }

    /// A full run is cut off only if the user has asked for that, since it would lose its work.
    fn watch(&self, limit: Seconds) -> String {
        if let Some(bound) = self.order.bound {
            let all = bound.0.floor();
            format!("mpick_watch $((SECONDS < {all} ? {all} - SECONDS : 0))")
        } else if self.order.purpose == Purpose::Full || limit.0 == 0.0 {
            "mpick_watch ''".to_owned()
        } else {
            format!("mpick_watch {:.1}", limit.0)
        }
    }

    /// Hands over to the restart script once there is a checkpoint that did not come with the inputs.
    fn or_restart(&self) -> Option<String> {
        let restart =
            self.job.execution.spot.restart.as_ref().filter(|_| self.order.restarts > 0)?;
        let pattern = quote(&format!("./{}", restart.checkpoint.trim_start_matches("./")));
        Some(format!(
            "[ -e .mpick/first-start ] || : >.mpick/first-start\n\
             [ -z \"$(find . -path {pattern} -newer .mpick/first-start)\" ] || exec bash .mpick/restart.sh"
        ))
    }

    /// For a run's own folder.
    pub fn text(&self, site: &Site, token: &str) -> String {
        let has_peers = site.cluster().is_some() && self.order.configuration.nodes > 1;
        let lines = BODY.lines().filter_map(|line| match line {
            "@OR_RESTART@" => self.or_restart(),
            "@ENVIRONMENT@" => Some(
                self.variables()
                    + &limited_setup(
                        self.job,
                        "finish slow-setup 0 $(date +%s) $(date +%s)",
                        str::to_owned,
                    ),
            ),
            "@PREPARE@" => Some(self.prepare_at(site)),
            "@TRY_MAP@" => Some(self.trial_of_map(&site.hosts(), mapped::IN_A_RUN))
                .filter(|own| !own.is_empty()),
            "exec @LAUNCH@" => {
                Some(format!("exec {}", self.launch(&site.hosts(), "sh .mpick/rank.sh ")))
            }
            "@WATCH_PREPARE@" => Some(self.watch(self.order.preparation)),
            "@WATCH_LAUNCH@" => Some(self.watch(self.order.limit)),
            "@COUNT_TRAFFIC@" => (has_peers && self.kind.fabric != Fabric::Ethernet)
                .then(|| node_command("sent >>.mpick/sent")),
            // Nobody may be there to fetch the results, which needs only the first node.
            "@DISMISS@" => (has_peers && self.order.purpose == Purpose::Full)
                .then(|| format!("[ \"$status\" -ne 0 ] || {}", node_command("dismiss"))),
            _ => Some(line.to_owned()),
        });
        lines.fold(self.opening("", site, token), |text, line| text + &line + "\n")
    }

    /// The same run from its checkpoint, which `prepare` could spoil.
    pub fn restart_text(&self, site: &Site, token: &str) -> Option<String> {
        let restart = self.job.execution.spot.restart.as_ref()?;
        let mut job = Job { command: restart.command.clone(), ..self.job.clone() };
        job.execution.prepare.clear();
        job.execution.spot.restart = None;
        Some(Script { job: &job, ..*self }.text(site, token))
    }
}
