//! Making the chosen configuration faster.

pub mod overlap;
pub mod ranks;
pub mod vms;
