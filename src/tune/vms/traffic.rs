//! Who talks to whom in a cluster. Amounts are in units of what the mean VM sends.

use crate::profile::Profile;
use crate::tune::partition::{locate, partition};
use crate::tune::ranks::{self, Flow};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Of partitioning, in passes over a matrix and in edges.
const MOST_PASSES: usize = 60;
const MOST_EFFORT: usize = 4_000_000;

#[derive(Clone, Debug)]
pub enum Traffic {
    None,
    /// Each VM sends to the next.
    Ring,
    /// Each VM sends equally to all others.
    AllToAll,
    Recorded(Rc<Matrix>),
}

/// Bytes between VMs.
#[derive(Debug)]
pub struct Matrix {
    traffic: ranks::Traffic,
    /// By the sizes of the parts. Clusters with one profile mostly ask for the same.
    divisions: RefCell<BTreeMap<Vec<u32>, Division>>,
}

/// A cluster's VMs in an order whose consecutive runs, of the sizes asked for, share a host.
#[derive(Clone, Debug)]
pub struct Division {
    pub order: Vec<u32>,
    pub crossing: f64,
}

impl Traffic {
    /// The profile's ranks fill the VMs in order, as `mpirun` fills its hosts.
    pub fn of_profile(profile: &Profile, vms: u32) -> Result<Self, String> {
        let of_ranks = ranks::Traffic::of_profile(profile)?;
        let ranks = of_ranks.ranks();
        if ranks % vms != 0 {
            return Err(format!(
                "its {ranks} ranks do not divide among {vms} VMs; profile a run on a multiple of {vms} ranks"
            ));
        }
        let each = ranks / vms;
        let of_vms = |flow: &Flow| Flow { from: flow.from / each, to: flow.to / each, ..*flow };
        Ok(Self::of_flows(vms, of_ranks.flows().iter().map(of_vms).collect()))
    }

    pub(super) fn of_flows(vms: u32, flows: Vec<Flow>) -> Self {
        let traffic = ranks::Traffic::new(vms, flows);
        match traffic.bytes() {
            0 => Self::None,
            _ => Self::Recorded(Rc::new(Matrix { traffic, divisions: RefCell::default() })),
        }
    }

    pub(super) fn divide(&self, sizes: &[u32]) -> Division {
        let vms = sizes.iter().sum();
        match self {
            Self::Recorded(matrix) => matrix.divide(sizes),
            _ => {
                let leak = self.leak(vms, vms);
                let crossing = sizes.iter().map(|size| leak.of(*size)).sum();
                Division { order: (0..vms).collect(), crossing }
            }
        }
    }

    /// `usual_size` is how many of the VMs a host takes, for which a matrix's estimate is exact.
    pub(super) fn leak(&self, vms: u32, usual_size: u32) -> Leak {
        match self {
            Self::Ring => Leak::Ring { vms },
            Self::Recorded(matrix) if vms > 3 => {
                let size = usual_size.clamp(2, vms / 2);
                let sizes: Vec<u32> =
                    (0..vms).step_by(size as usize).map(|at| size.min(vms - at)).collect();
                let share = matrix.divide(&sizes).crossing / Self::AllToAll.divide(&sizes).crossing;
                Leak::Spread { vms, locality: (-share.log(size.into())).clamp(0.0, 1.0) }
            }
            _ => Leak::Spread { vms, locality: 0.0 },
        }
    }
}

/// What the part of a cluster on one host sends to other hosts. It is concave in the part's size, so
/// a cluster does best on the roomiest hosts.
#[derive(Clone, Copy)]
pub enum Leak {
    Ring {
        vms: u32,
    },
    /// Locality is 0 for all-to-all, and about 1/3 for a stencil in three dimensions.
    Spread {
        vms: u32,
        locality: f64,
    },
}

impl Leak {
    pub fn of(self, size: u32) -> f64 {
        match self {
            Self::Ring { vms } | Self::Spread { vms, .. } if size == vms => 0.0,
            Self::Ring { .. } => 1.0,
            Self::Spread { vms, locality } => {
                let size_felt = if locality == 0.0 {
                    size.into()
                } else {
                    f64::from(size).powf(1.0 - locality)
                };
                size_felt * f64::from(vms - size) / f64::from(vms - 1)
            }
        }
    }
}

impl Matrix {
    fn divide(&self, sizes: &[u32]) -> Division {
        let divide = || {
            let graph = self.traffic.graph();
            let parts = partition(&graph, sizes, (MOST_PASSES * graph.work()).min(MOST_EFFORT));
            let (part_of, _) = locate(&parts);
            let crosses = |flow: &&Flow| part_of[flow.from as usize] != part_of[flow.to as usize];
            let cut: u128 = self
                .traffic
                .flows()
                .iter()
                .filter(crosses)
                .map(|flow| u128::from(flow.bytes))
                .sum();
            let share = cut as f64 / self.traffic.bytes() as f64;
            Division { order: parts.concat(), crossing: share * f64::from(self.traffic.ranks()) }
        };
        self.divisions.borrow_mut().entry(sizes.to_vec()).or_insert_with(divide).clone()
    }
}
