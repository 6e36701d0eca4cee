//! Whether a job's ranks may follow a map, and whether a run's did.

use super::task::Task;
use crate::job::{Execution, Job};

pub const IN_A_RUN: &str = ".mpick/map";
/// Several may run in the job's folder at once.
pub const IN_AN_EXPORT: &str = ".mpick/map-$(uname -n)-$$";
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
