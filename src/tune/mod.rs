//! Making the chosen configuration faster.

pub mod ranks;
pub mod vms;
