//! The cloud backend with real OpenTofu, `aws`, ssh and MPI, against stand-ins for EC2 and its
//! instances. `rig.sh` runs these.

mod account;
mod exports;
mod faults;
mod kills;
mod network;
mod pool;
mod runs;
#[expect(dead_code, reason = "the other tests use the rest of it")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
