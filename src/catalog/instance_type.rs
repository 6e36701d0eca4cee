//! What the catalog knows of one instance type.

use crate::units::{Cores, DollarsPerHour, Gib, Seconds, Vcpus};
use crate::worded::worded;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

worded! {
    Arch as "architecture" {
        X86_64 = "x86_64" | "amd64" | "x64" | "x86",
        Arm64 = "arm64" | "aarch64" | "arm",
    }
}

worded! {
    /// The network that MPI traffic takes between nodes.
    Fabric as "fabric" {
        Ethernet = "none" | "ethernet" | "tcp",
        Efa = "efa",
        Infiniband = "infiniband" | "ib" | "omni-path" | "opa" | "slingshot",
        Rdma = "rdma" | "roce",
    }
}

worded! {
    /// A vector instruction set that a binary may need.
    Instructions as "instruction set" {
        Avx = "avx",
        Avx2 = "avx2",
        Avx512 = "avx512" | "avx512f",
        Neon = "neon",
        Sve = "sve",
        Sve2 = "sve2",
    }
}

worded! {
    Market as "market" {
        OnDemand = "on-demand",
        Spot = "spot",
    }
}

worded! {
    /// How long a reservation, commitment or savings plan binds.
    Term as "term" {
        OneYear = "1y" | "1" | "1 year",
        ThreeYears = "3y" | "3" | "3 years",
    }
}

impl Term {
    pub const ALL: [Self; 2] = [Self::OneYear, Self::ThreeYears];

    pub fn length(self) -> Seconds {
        Seconds::YEAR * if self == Self::OneYear { 1.0 } else { 3.0 }
    }
}

/// The rate that is owed for every hour of a term, whether or not the node runs.
#[derive(Clone, Debug)]
pub(super) struct Commitment {
    /// A user's rate that names no region holds in all of them.
    pub region: Option<Cow<'static, str>>,
    pub term: Term,
    pub per_hour: DollarsPerHour,
}

/// The share of advertised memory that the kernel and system services keep.
const MEMORY_RESERVE: f64 = 0.05;
pub(super) const MOST_VCPUS: u32 = 65_536;

#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    /// A user's price that names no region holds in all of them.
    pub region: Option<Cow<'static, str>>,
    pub market: Market,
    pub per_hour: DollarsPerHour,
    pub date: Option<Cow<'static, str>>,
    /// The user set it, so no feed refreshes it.
    pub is_users: bool,
}

impl Price {
    /// A price of a whole month counts from its last day. One with no ISO date is never old.
    pub fn is_old_on(&self, today: Date) -> bool {
        let most_days = if self.market == Market::Spot { 30 } else { 90 };
        let month_end = |month| format!("{month}-01").parse().map(Date::last_of_month);
        let date = self.date.as_deref().and_then(|d| d.parse().or_else(|_| month_end(d)).ok());
        date.is_some_and(|date| today.duration_since(date).as_hours() > 24 * most_days)
    }
}

/// A figure that the time model needs, which may have been estimated from similar types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Known(f64),
    Estimated(f64),
}

impl Figure {
    pub(super) const UNKNOWN: Self = Self::Estimated(f64::NAN);

    pub fn value(self) -> f64 {
        let (Self::Known(value) | Self::Estimated(value)) = self;
        value
    }

    pub fn known(self) -> Option<f64> {
        match self {
            Self::Known(value) => Some(value),
            Self::Estimated(_) => None,
        }
    }

    pub(super) fn from_option(value: Option<f64>) -> Self {
        value.map_or(Self::UNKNOWN, Self::Known)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeasuredNetwork {
    pub latency_us: f64,
    pub gbps: f64,
    pub date: String,
}

#[derive(Clone, Debug)]
pub struct InstanceType {
    pub provider: String,
    pub name: String,
    pub family: String,
    pub arch: Arch,
    /// The processor's generation, such as Genoa.
    pub processor: Option<String>,
    /// Empty when unknown.
    pub instructions: Vec<Instructions>,
    pub cores: Cores,
    pub vcpus: Vcpus,
    /// What one node draws from the quota; a size with cores switched off draws as its parent.
    pub quota_vcpus: Vcpus,
    pub clock_ghz: Option<f64>,
    pub memory: Gib,
    /// Memory bandwidth of the whole node, in GB/s.
    pub memory_gbs: Figure,
    /// Its share of its host's bandwidth, which is all that it gets when its neighbours are busy.
    pub fair_gbs: Option<f64>,
    /// PassMark's single-thread rating.
    pub core_score: Figure,
    pub fabric: Fabric,
    /// Bandwidth of the network that MPI uses, in Gbit/s.
    pub link_gbps: Figure,
    /// A user's file gives that bandwidth, so no measurement replaces it.
    pub has_users_link: bool,
    pub users_latency_us: Option<f64>,
    pub measured_network: Option<MeasuredNetwork>,
    pub burstable: bool,
    /// How many there are, where that is a limit.
    pub most_nodes: Option<u32>,
    pub boot: Seconds,
    /// The shortest time that is billed.
    pub minimum: Seconds,
    /// Billed time is rounded up to a multiple of this; zero means no rounding.
    pub increment: Seconds,
    /// Later entries win.
    pub prices: Vec<Price>,
    pub(super) commitments: Vec<Commitment>,
    /// The type is the user's own: from a file, or a flavour that has a price.
    pub added: bool,
}

impl InstanceType {
    pub fn usable_memory(&self) -> Gib {
        self.memory * (1.0 - MEMORY_RESERVE)
    }

    pub fn price(&self, region: Option<&str>, market: Market) -> Option<&Price> {
        self.prices.iter().rev().find(|price| {
            price.market == market && (price.region.is_none() || price.region.as_deref() == region)
        })
    }

    pub fn committed_price(&self, region: Option<&str>, term: Term) -> Option<DollarsPerHour> {
        let holds = |own: &&Commitment| {
            own.term == term && (own.region.is_none() || own.region.as_deref() == region)
        };
        self.commitments.iter().rfind(holds).map(|own| own.per_hour)
    }

    /// One way between one rank on each of two nodes, in microseconds, if anyone has said.
    pub fn known_latency_us(&self) -> Option<f64> {
        self.users_latency_us.or(self.measured_network.as_ref().map(|own| own.latency_us))
    }

    pub fn latency_us(&self) -> f64 {
        self.known_latency_us().unwrap_or_else(|| self.fabric.usual_latency_us(&self.provider))
    }

    /// The date of its measured network, unless a user's file overrides all of that.
    pub fn measured_on(&self) -> Option<&str> {
        let is_hidden = self.has_users_link && self.users_latency_us.is_some();
        self.measured_network.as_ref().filter(|_| !is_hidden).map(|own| &*own.date)
    }
}

impl Fabric {
    /// After De Sensi et al., "Noise in the Clouds" (2022). Their AWS figure is for EFA; TCP there is
    /// taken to be as Azure's.
    pub fn usual_latency_us(self, provider: &str) -> f64 {
        match (self, provider) {
            (Self::Infiniband, _) => 1.7,
            (Self::Rdma, _) => 5.0,
            (Self::Efa, _) => 20.0,
            (Self::Ethernet, "gcp") => 10.0,
            (Self::Ethernet, _) => 28.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spot_price_is_old_sooner_and_a_month_counts_from_its_end() {
        let is_old = |date: &'static str, market| {
            let (per_hour, date) = (DollarsPerHour(1.0), Some(date.into()));
            let price = Price { region: None, market, per_hour, date, is_users: false };
            price.is_old_on("2030-05-01".parse().unwrap())
        };
        let dates = ["2030-01-30", "2030-01-31", "2030-01", "2029-12", "last year"];
        assert_eq!(dates.map(|d| is_old(d, Market::OnDemand)), [true, false, false, true, false]);
        assert_eq!(["2030-03-31", "2030-04-01"].map(|d| is_old(d, Market::Spot)), [true, false]);
    }
}
