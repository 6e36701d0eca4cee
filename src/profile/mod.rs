//! The MPI profiler, and what is read from it. `preload/` is the library that runs inside the ranks.

mod analysis;
mod curve;
mod digest;
mod faults;
#[path = "preload/format.rs"]
pub mod format;
mod library;
mod limits;
mod noise;
mod read;
mod record;
mod steps;
mod summary;
mod time_split;
mod watch;
mod world;

pub use digest::{Digest, NOISY_HOST};
pub use library::{LIBRARY, install};
pub use noise::Noise;
#[cfg(test)]
pub use record::Record;
pub use steps::StepClock;
pub use summary::{CallTotal, Profile, RankTotal};
pub use watch::Watch;
pub use world::World;

/// Where the folder of a run that mpick made has the profiler and the ranks' records.
pub const IN_A_RUN: &str = ".mpick/profile";
