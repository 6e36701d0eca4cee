//! Measuring the network between nodes, through MPI.

mod benchmark;

pub(super) use benchmark::{Benchmark, PROGRAM};
