//! The tables of hosts, requests and running VMs.

mod cells;
pub mod hosts;
pub mod requests;
pub mod running;
