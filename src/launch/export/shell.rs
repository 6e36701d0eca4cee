//! A script for the user to run in the job's folder, with no mpick.

use crate::catalog::LOCAL;
use crate::job::{BackendName, Flavour};
use crate::launch::launcher::Hosts;
use crate::launch::mapped::IN_AN_EXPORT;
use crate::launch::node_layout::host_names;
use crate::launch::script::Script;
use crate::launch::site::Site;

/// Not `hostfile`, which the user may have in the job's folder.
const HOSTFILE: &str = "mpick-hosts";

/// What follows a host's name in a hostfile.
pub fn slots(script: &Script) -> String {
    match script.launcher.flavour {
        Flavour::OpenMpi => format!(" slots={}", script.order.configuration.threads_per_node()),
        _ => String::new(),
    }
}

/// A failure in it ends the script.
pub fn preparation(script: &Script) -> String {
    match script.prepare() {
        none if none.is_empty() => none,
        prepare => format!("(\nset -e\n{prepare}\n)\n[ $? -eq 0 ] || exit 1\n"),
    }
}

/// For a batch script that nothing ties to the pick's type.
fn missing_queue(script: &Script, backend: BackendName) -> Option<String> {
    let execution = &script.job.execution;
    let (scheduler, word, flags) = match backend {
        BackendName::Slurm => {
            (&execution.slurm, "partition", &["-p", "--partition", "-C", "--constraint"][..])
        }
        BackendName::Pbs => (&execution.pbs, "queue", &["-q"][..]),
        _ => return None,
    };
    let (queue, kind) = (scheduler.queue_of(script.kind), &script.kind.name);
    let is_in_options =
        scheduler.options.iter().any(|own| flags.iter().any(|flag| own.starts_with(flag)));
    (queue.partition.or(queue.constraint).is_none() && !is_in_options).then(|| {
        format!("This names no {word}: submit it to one with {kind} nodes, or set `types` under [{backend}].")
    })
}

/// Comments, which may come before a scheduler's directives.
fn header(script: &Script, backend: BackendName) -> String {
    let note = missing_queue(script, backend).inspect(|note| log::info!("{note}"));
    let lines = [script.order.prospect()].into_iter().chain(note);
    lines.map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect()
}

pub fn text(script: &Script, backend: BackendName) -> String {
    let nodes = script.order.configuration.nodes;
    let (site, hosts) = match Site::new(backend, script.job, script.kind, nodes, "") {
        Ok(Site::Ssh { hosts, .. } | Site::Cloud { hosts, .. }) => (Site::Local, hosts),
        Ok(site) => (site, Vec::new()),
        Err(_) if script.kind.is_called(LOCAL) => (Site::Local, Vec::new()),
        Err(_) => (Site::Local, host_names(nodes)),
    };
    let (hostfile, hosts) = if hosts.is_empty() {
        (String::new(), site.hosts())
    } else {
        let lines: String = hosts.iter().map(|host| format!("{host}{}\n", slots(script))).collect();
        let hint =
            if backend == BackendName::Cloud { "" } else { "# Your hosts' names go here.\n" };
        (format!("{hint}cat >{HOSTFILE} <<'.'\n{lines}.\n"), Hosts::File(HOSTFILE))
    };
    format!(
        "{}{}\n{hostfile}{}{}{}\n",
        script.opening(&header(script, backend), &site, &super::plain_name(script)),
        script.environment(),
        preparation(script),
        script.trial_of_map(&hosts, IN_AN_EXPORT),
        script.launch(&hosts, "")
    )
}
