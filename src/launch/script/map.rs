//! The part of a script that has the launcher follow a map of ranks. Launchers differ by version and
//! site, so the script tries the map first, and goes on without it if that fails.

use super::Script;
use crate::job::Flavour;
use crate::launch::launcher::{Hosts, Ranks};
use crate::launch::shell::quote;
use crate::tune::ranks::{RankMap, Seat};

const BODY: &str = include_str!("map.sh");
/// Stands for the launcher and its flags, once that part has run.
pub const LAUNCHER: &str = "\"${mpick_launcher[@]}\"";

/// A command that prints the hosts in the launcher's order, each first on its lines.
fn listing(hosts: &Hosts) -> String {
    match hosts {
        Hosts::Implied => "scontrol show hostnames".to_owned(),
        // The script runs on the first, which Open MPI knows by its own name and not by an alias.
        Hosts::Listed(hosts) => format!("printf '%s\\n' \"$(uname -n)\" {}", hosts[1..].join(" ")),
        Hosts::File(file) => format!("cat {file}"),
    }
}

/// Sets the launcher's words.
fn choice(script: &Script, hosts: &Hosts) -> String {
    let set = |hosts, flags| {
        format!("mpick_launcher=({})", script.launcher_line(hosts, Ranks::Mapped(flags)))
    };
    match (script.launcher.flavour, script.job.execution.mpi.is_pinned()) {
        (Flavour::OpenMpi, true) => format!(
            "case $({} --version 2>&1) in\n  \
               *') '[1-4].*) mpick_by=\"--rankfile $mpick_map/rankfile\" ;;\n  \
               *) mpick_by=\"--map-by rankfile:file=$mpick_map/rankfile\" ;;\n\
             esac\n{}",
            quote(&script.launcher.program),
            set(hosts, "$mpick_by")
        ),
        // A rankfile always binds.
        (Flavour::OpenMpi, false) => {
            set(&Hosts::File("$mpick_map/hosts"), "--map-by seq --bind-to none")
        }
        // Given a file, its mpiexec would otherwise go round Slurm by ssh.
        (Flavour::Intel, _) if matches!(hosts, Hosts::Implied) => {
            set(hosts, "-bootstrap slurm -machinefile $mpick_map/hosts")
        }
        (Flavour::Intel, _) => set(&Hosts::Implied, "-machinefile $mpick_map/hosts"),
        // MPICH would take each line of a host list for another node, and bind them all to one core.
        (Flavour::Mpich, _) => {
            set(hosts, "-rankmap \"$(cut -d: -f1 $mpick_map/seats | paste -sd, -)\"")
        }
    }
}

/// `folder` is a shell word.
pub fn trial(script: &Script, map: &RankMap, hosts: &Hosts, folder: &str) -> String {
    let word = |seat: &Seat| format!("{}:{}", seat.node, map.cores(*seat));
    let lines =
        map.seats.chunks(16).map(|seats| seats.iter().map(word).collect::<Vec<_>>().join(" "));
    let values = [
        ("@FOLDER@", folder.to_owned()),
        ("@SEATS@", lines.collect::<Vec<_>>().join("\n")),
        ("@HOSTS@", listing(hosts)),
        ("@CHOOSE@", choice(script, hosts)),
        ("@PINNED@", u8::from(script.job.execution.mpi.is_pinned()).to_string()),
        ("@IN_BLOCKS@", script.launcher_line(hosts, Ranks::InBlocks)),
    ];
    // A line has one mark at most, so the job's own text is never taken for another.
    let filled =
        BODY.lines().map(|line| match values.iter().find(|(mark, _)| line.contains(mark)) {
            Some((mark, value)) => line.replace(mark, value) + "\n",
            None => format!("{line}\n"),
        });
    filled.collect()
}
