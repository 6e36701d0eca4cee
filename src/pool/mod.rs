//! A semi-elastic cluster: one resizable pool of nodes for a whole group, replayed on its past jobs.
//!
//! After Niu, Zhai, Ma, Tang and Chen, "Cost-effective cloud HPC resource provisioning by building
//! semi-elastic virtual clusters" (SC 2013).

mod idle_nodes;
mod meter;
mod policy;
mod references;
mod replay;
mod shared_nodes;
mod study;
#[cfg(test)]
mod tests;

pub use meter::Day;
pub use policy::{Plan, Policy, Rates};
pub use references::Reference;
pub use study::Study;

/// In whole seconds since the trace began.
type Time = i64;
const DAY: Time = 86_400;
