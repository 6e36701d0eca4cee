//! The part of a script that has the launcher follow a map of ranks. Launchers differ by version and
//! site, so the script tries the map first, and goes on without it if that fails.

use super::launcher::{Hosts, Ranks};
use super::script::Script;
use super::shell::quote;
use super::task::Task;
use crate::job::{Execution, Flavour, Job};
use crate::tune::ranks::{RankMap, Seat};

const BODY: &str = include_str!("map.sh");
pub const IN_A_RUN: &str = ".mpick/map";
/// Several may run in the job's folder at once.
pub const IN_AN_EXPORT: &str = ".mpick/map-$(uname -n)-$$";
/// Stands for the launcher and its flags, once that part has run.
pub const LAUNCHER: &str = "\"${mpick_launcher[@]}\"";
/// Parts of the names of launchers' flags and variables that place or bind ranks.
const PLACING: &str = "map-by rank-by bind-to rankfile rankmap machinefile hostfile rmaps cpu-set cpu-list \
                       I_MPI_PIN HYDRA_BINDING hwloc_base_binding";
/// Whole flags that do.
const PLACING_FLAGS: [&str; 9] =
    ["rf", "ppn", "perhost", "npernode", "npersocket", "N", "H", "host", "hosts"];

/// Whether the job's own settings leave the placing of ranks to mpick.
pub fn may_map(job: &Job) -> bool {
    let Execution { mpi, setup, spot, ssh, .. } = &job.execution;
    let mut commands = spot.restart.iter().map(|restart| &restart.command).chain([&job.command]);
    let has_launchers_words = |command: &String| {
        command.starts_with('-') || command.split_whitespace().any(|own| own == ":")
    };
    let places = |text: &String| PLACING.split_whitespace().any(|name| text.contains(name));
    mpi.place.unwrap_or(true)
        && !commands.any(has_launchers_words)
        && !mpi.args.iter().chain([setup]).any(places)
        && !mpi.args.iter().any(|word| PLACING_FLAGS.contains(&word.trim_start_matches('-')))
        // A map has no place for whom to log in as.
        && !ssh.hosts.values().flatten().any(|host| host.contains('@'))
}

/// `None` if the run had no map to try.
pub fn was_followed(task: &Task) -> Option<bool> {
    let folder = task.folder.join(IN_A_RUN);
    folder.is_dir().then(|| folder.join("followed").exists())
}

/// A command that prints the hosts in the launcher's order, each first on its lines.
fn listing(hosts: &Hosts) -> String {
    match hosts {
        Hosts::Implied => "scontrol show hostnames".to_owned(),
        Hosts::Listed(hosts) => format!("printf '%s\\n' {}", hosts.join(" ")),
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
