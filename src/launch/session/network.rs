//! A measurement of the network, which is a run with the benchmark in the job's place.

use super::Session;
use crate::error::Result;
use crate::job::Job;
use crate::launch::launcher::Launcher;
use crate::launch::network::{Benchmark, PROGRAM};
use crate::launch::site::Site;
use crate::launch::task::{Order, Purpose};
use std::borrow::Cow;
use std::path::Path;

impl Session<'_> {
    /// The job itself, or else the benchmark, which is built with the job's MPI and put in `folder`.
    pub(super) fn job_to_run(
        &self,
        order: &Order,
        site: &Site,
        launcher: &Launcher,
        folder: &Path,
    ) -> Result<Cow<'_, Job>> {
        if order.purpose != Purpose::Network {
            return Ok(Cow::Borrowed(&self.job));
        }
        let benchmark = Benchmark { launcher: &launcher.program, flavour: Some(launcher.flavour) };
        let mut job = Job { command: PROGRAM.to_owned(), ..self.job.clone() };
        job.execution.prepare = benchmark
            .install(folder, |script| self.ask(site, script))
            .inspect_err(|_| drop(std::fs::remove_dir_all(folder)))?;
        Ok(Cow::Owned(job))
    }
}
