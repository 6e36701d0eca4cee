//! Picks the instance type and node count for an MPI job from a few probe runs.
//!
//! The interface is the `mpick` command, whose flags, exit codes and `--format json` stay stable.
//! This library is that command, for a program that wants to carry it:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     mpick::run()
//! }
//! ```

#![cfg_attr(not(feature = "experiments"), warn(missing_docs))]

mod advice;
mod budget;
mod catalog;
mod checksum;
mod cli;
mod compare;
mod configuration;
mod cost;
mod design;
mod error;
mod figures;
#[cfg(test)]
mod fuzz;
mod job;
mod launch;
mod lock_file;
mod model;
mod pool;
mod profile;
#[cfg(test)]
mod properties;
mod report;
mod runs;
mod sheet;
mod space;
mod text_file;
mod toml_file;
mod training;
mod tune;
mod units;
mod versioned;
mod worded;

pub use cli::run;

/// What `experiments/ranker.rs` measures. It may change in any release.
#[cfg(feature = "experiments")]
#[doc(hidden)]
pub mod internals {
    pub use crate::advice::FEATURES;
    pub use crate::catalog::Catalog;
    pub use crate::model::{Model, Query, Ranker, ndcg};
    pub use crate::runs::{CsvOptions, read_csv};
    pub use crate::training::{BOOSTING, Workload, learn};
}
