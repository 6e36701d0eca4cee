//! Measuring the network between nodes, through MPI.

mod benchmark;
mod measurement;
mod own_launcher;

pub(super) use benchmark::{Benchmark, PROGRAM};
pub use measurement::{Measurement, Size};
pub use own_launcher::measure_under;

use super::shell::quote;
use crate::job::{Execution, Job, Spot};
use std::path::Path;

/// What a measurement keeps of a job in `folder`: where and how it is launched, and none of its
/// files, needs or fees.
pub fn settings_of(job: Job, folder: &Path) -> Job {
    // The program says which MPI is the job's. By its full path, it is not copied for the run.
    let program = job.program_file(folder).map(|path| path.display().to_string()).or(job.program());
    let execution = Execution {
        prepare: String::new(),
        timing: Default::default(),
        steps: None,
        spot: Spot { restart: None, ..job.execution.spot },
        ..job.execution
    };
    Job {
        name: job.name,
        command: program.map(|program| quote(&program)).unwrap_or_default(),
        inputs: Some(Vec::new()),
        search: job.search,
        execution,
        ..Job::default()
    }
}
