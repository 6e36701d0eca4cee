//! A request: a virtual cluster of equal VMs.

use super::traffic::Traffic;
use crate::figures;
use crate::figures::count;
use crate::units::Seconds;
use std::fmt::{self, Display};

/// The size of one VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub vcpus: u32,
    pub memory_mib: u64,
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", count(self.vcpus, "vCPU"), memory(self.memory_mib))
    }
}

pub fn memory(mib: u64) -> String {
    figures::bytes((mib << 20) as f64)
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub name: String,
    /// In the order of their ranks.
    pub vm_names: Vec<String>,
    pub shape: Shape,
    pub remaining: Option<Seconds>,
    pub traffic: Traffic,
    /// What each vCPU sends, beside those of other clusters.
    pub weight: f64,
}

impl Cluster {
    pub fn vms(&self) -> u32 {
        self.vm_names.len() as u32
    }

    pub fn sent_by_a_vm(&self) -> f64 {
        match self.traffic {
            Traffic::None => 0.0,
            _ if self.vms() == 1 => 0.0,
            _ => self.weight * f64::from(self.shape.vcpus),
        }
    }
}
