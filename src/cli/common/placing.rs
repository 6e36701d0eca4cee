//! The flag that keeps a full run's ranks in blocks, and saying where they go.

use super::output;
use super::question::Question;
use crate::job::Job;
use crate::launch::{Order, full_run};

#[derive(clap::Args)]
pub struct PlaceArg {
    /// Keep the ranks in blocks, though a profile shows a better map
    #[arg(long)]
    no_place: bool,
}

impl PlaceArg {
    pub fn apply(&self, job: &mut Job) {
        if self.no_place {
            job.execution.mpi.place = Some(false);
        }
    }
}

/// Gives the order a map where that gains, and says so.
pub fn place(question: &Question, order: &mut Order) {
    if let Some((map, sentence)) = full_run::map_for(question.history(), order) {
        output::tell(&output::labelled("Ranks:", &sentence));
        order.map = map;
    }
}
