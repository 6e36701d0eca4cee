//! The MPI profiler, and what is read from it.

mod digest;

pub use digest::Digest;
