//! Making the chosen configuration faster.

pub mod overlap;
mod partition;
pub mod ranks;
pub mod vms;
