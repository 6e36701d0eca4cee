//! Making a full run of the pick: its order, its map, and what is tried when a cloud has no room.

mod choices;
mod placing;
mod telling_run;

pub use choices::{Choices, orders, picks};
pub use placing::map_for;
pub use telling_run::telling_profile;

use crate::advice::Evidence;
use crate::catalog::Catalog;
use crate::job::Job;
use crate::runs::Run;

/// A job, and how its runs have gone.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub job: &'a Job,
    pub catalog: &'a Catalog,
    pub runs: &'a [Run],
    pub evidence: &'a Evidence,
}
