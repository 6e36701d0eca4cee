//! What a plan file says, once checked.

use super::calendar::Period;
use crate::catalog::{Market, Term};
use crate::job::Objective;
use crate::units::{Dollars, Gib, Seconds};
use crate::worded::worded;
use jiff::civil::Date;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub const MOST_RUNS: u32 = 10_000_000;

worded! {
    Category as "category" {
        Compute = "compute",
        Commitments = "commitments" | "commitment",
        Probes = "probes" | "probe",
        Reruns = "reruns" | "rerun",
        HeadNode = "head node",
        Storage = "storage",
        Egress = "egress",
        Licences = "licences" | "licenses" | "licence" | "license",
        Equipment = "equipment",
        Other = "other",
    }
}

worded! {
    /// How nodes are bought.
    Buying as "market" {
        OnDemand = "on-demand",
        Spot = "spot",
        OneYear = "1y" | "1 year" | "one year",
        ThreeYears = "3y" | "3 years" | "3 year" | "three years",
    }
}

impl Buying {
    pub const ALL: [Self; 4] = [Self::OnDemand, Self::Spot, Self::OneYear, Self::ThreeYears];

    pub fn term(self) -> Option<Term> {
        match self {
            Self::OneYear => Some(Term::OneYear),
            Self::ThreeYears => Some(Term::ThreeYears),
            Self::OnDemand | Self::Spot => None,
        }
    }

    /// How the hours that no commitment covers are bought.
    pub fn uncommitted(self) -> Self {
        if self.term().is_some() { Self::OnDemand } else { self }
    }

    pub fn market(self) -> Market {
        if self == Self::Spot { Market::Spot } else { Market::OnDemand }
    }
}

worded! {
    Uptime as "uptime" {
        Always = "always",
        /// Each cluster has its own, for as long as it is up.
        WithRuns = "with runs" | "runs",
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub title: Option<String>,
    pub period: Period,
    /// The length of `period`, which every charge asks for.
    pub(super) months: f64,
    /// The sum at hand, overhead included.
    pub funds: Option<Dollars>,
    pub contingency: f64,
    /// From each year of the plan to the next.
    pub price_change: f64,
    pub overhead: Overhead,
    /// The vCPUs that the campaigns with no quota of their own share.
    pub quota: Option<u32>,
    pub region: Option<String>,
    pub price_factor: Option<f64>,
    pub catalogs: Vec<PathBuf>,
    pub head_node: Option<HeadNode>,
    /// For a GB kept for a month, and for a GB sent out. Each is zero only if stated so, or unused.
    pub storage_price: Dollars,
    pub egress_price: Dollars,
    pub campaigns: Vec<Campaign>,
    pub data: Vec<Data>,
    pub costs: Vec<Cost>,
    pub spent: Vec<Payment>,
}

#[derive(Clone, Debug, Default)]
pub struct Overhead {
    pub default: f64,
    pub rates: BTreeMap<Category, f64>,
}

impl Overhead {
    pub fn rate(&self, category: Category) -> f64 {
        use Category::{Commitments, Compute, HeadNode, Probes, Reruns};
        let is_compute = matches!(category, Commitments | Probes | Reruns | HeadNode);
        let inherited = self.rates.get(&Compute).filter(|_| is_compute);
        self.rates.get(&category).or(inherited).copied().unwrap_or(self.default)
    }
}

#[derive(Clone, Debug)]
pub struct HeadNode {
    pub line: usize,
    pub instance_type: String,
    pub region: Option<String>,
    pub uptime: Uptime,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Campaign {
    pub line: usize,
    pub name: String,
    pub runs: u32,
    pub period: Period,
    pub job: Option<PathBuf>,
    /// A runs file, in place of the store.
    pub timings: Option<PathBuf>,
    pub workload: Option<String>,
    pub instance_type: Option<String>,
    pub nodes: Vec<u32>,
    /// The low end, the mean and the high end for each of `nodes`; empty if timings give them.
    pub times: Vec<[Seconds; 3]>,
    /// The standard deviation of a stated time from run to run, as a share of it.
    pub scatter: f64,
    pub region: Option<String>,
    pub buying: Option<Buying>,
    pub objective: Option<Objective>,
    pub quota: Option<u32>,
    pub reruns: Option<f64>,
    pub probes: Option<u32>,
    pub probe_share: Option<f64>,
    pub licence_per_core_hour: Option<Dollars>,
    pub checkpoint_every: Option<Seconds>,
    pub spot_risk: Option<f64>,
    /// Of each run.
    pub output: Gib,
    pub egress: Gib,
    /// In months; until the plan ends if absent.
    pub keep: Option<f64>,
}

/// Data that is there however many runs there are.
#[derive(Clone, Debug)]
pub struct Data {
    pub from: Date,
    pub size: Gib,
    pub egress: Gib,
    pub keep: Option<f64>,
}

/// A sum that is spread evenly over its period.
#[derive(Clone, Debug)]
pub struct Cost {
    pub name: String,
    pub category: Category,
    pub amount: Dollars,
    pub period: Period,
}

/// Whose runs a payment is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Payer {
    Project,
    /// By its place in the plan.
    Campaign(usize),
    /// The store knows only the job, which several campaigns may have.
    Workload(String),
}

/// A direct cost that has been met.
#[derive(Clone, Debug)]
pub struct Payment {
    pub date: Date,
    pub category: Category,
    /// Absent for runs whose price is not known.
    pub amount: Option<Dollars>,
    pub payer: Payer,
    /// The full runs that it finished.
    pub runs: u32,
    /// Those that it paid for, where that is known.
    pub probes: u32,
    /// Its category had no cost up to this day beyond the sums that are known.
    pub settles: Option<Date>,
}
