//! Picks the instance type and node count for an MPI job from a few probe runs.

pub mod advice;
pub mod budget;
pub mod catalog;
mod cli;
pub mod compare;
pub mod configuration;
pub mod cost;
pub mod design;
pub mod error;
pub mod figures;
#[cfg(test)]
mod fuzz;
pub mod job;
pub mod launch;
mod lock_file;
pub mod model;
pub mod pool;
pub mod profile;
pub mod report;
pub mod runs;
pub mod sheet;
pub mod space;
pub mod text_file;
mod toml_file;
pub mod training;
pub mod tune;
pub mod units;
mod versioned;
mod worded;

pub use cli::run;
