//! The job's `[cloud]` and `[spot]` tables.
//!
//! A cluster's record keeps a copy of `Cloud`, so a field may be added but not renamed.

use crate::catalog::Arch;
use crate::toml_file::{Filled, Many, One, UpTo, many, one};
use crate::units::{Gib, Seconds, TimeOrZero};
use crate::worded::worded;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::str::FromStr;

worded! {
    CloudName as "cloud" {
        Aws = "aws",
        Azure = "azure",
        Gcp = "gcp",
        OpenStack = "openstack",
    }
}

/// IPv4 addresses in CIDR notation, with no bits set past the prefix, as clouds require.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddressRange(String);

impl FromStr for AddressRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (address, bits) = text.split_once('/').unwrap_or((text, "32"));
        match (address.trim().parse::<Ipv4Addr>(), bits.trim().parse::<u32>()) {
            (Ok(address), Ok(bits @ 0..=32)) => {
                let mask = u32::MAX.checked_shl(32 - bits).unwrap_or(0);
                Ok(Self(format!("{}/{bits}", Ipv4Addr::from_bits(address.to_bits() & mask))))
            }
            _ => Err(format!("`{text}` is not an IPv4 address or a range such as 203.0.113.0/24")),
        }
    }
}

impl AsRef<str> for AddressRange {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Cloud {
    /// Where ssh may come from.
    pub allow_from: Vec<AddressRange>,
    /// Shell lines that each node runs once, before any run.
    pub setup: String,
    pub images: BTreeMap<Arch, String>,
    pub network: Option<String>,
    /// OpenStack's pool of floating addresses.
    pub public_network: Option<String>,
    pub zones: Vec<String>,
    /// The size of the shared folder.
    pub disk: Gib,
    /// What the nodes are allowed for being created, booting and `setup`.
    pub ready_within: Seconds,
    /// Nodes with nothing to run end themselves after this long.
    pub idle: Seconds,
    /// The user accepts nodes whose billing nothing but mpick can end.
    pub no_lifetime: bool,
    /// The nodes' runs are profiled, which on another platform than mpick's own takes a compiler.
    pub is_profiled: bool,
}

impl Default for Cloud {
    fn default() -> Self {
        Self {
            allow_from: Vec::new(),
            setup: String::new(),
            images: BTreeMap::new(),
            network: None,
            public_network: None,
            zones: Vec::new(),
            disk: Gib(100.0),
            ready_within: Seconds::MINUTE * 20.0,
            idle: Seconds::MINUTE * 5.0,
            no_lifetime: false,
            is_profiled: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Spot {
    /// The chance that one node is reclaimed within an hour.
    pub risk: f64,
    pub restart: Option<Restart>,
    /// How often a run is started again before it is given up.
    pub restarts: u32,
}

#[derive(Clone, Debug)]
pub struct Restart {
    /// Takes the place of the job's command.
    pub command: String,
    /// A pattern of files in the run's folder, of which one exists once there is a checkpoint.
    pub checkpoint: String,
    pub every: Seconds,
    /// To write a checkpoint, or to read one.
    pub takes: Seconds,
}

impl Restart {
    pub const USUALLY_TAKES: Seconds = Seconds(30.0);
}

impl Default for Spot {
    fn default() -> Self {
        Self { risk: 0.01, restart: None, restarts: 3 }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give an image's name, or one for each of x86_64 and arm64")]
enum Images {
    ForAll(String),
    ByArch(BTreeMap<Arch, String>),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct CloudTable {
    allow_from: Option<Many<AddressRange>>,
    setup: String,
    image: Option<Images>,
    network: Option<String>,
    public_network: Option<String>,
    zones: Option<Many<String>>,
    disk: Option<One<Gib>>,
    ready_within: Option<One<Seconds>>,
    idle: Option<One<Seconds>>,
    no_lifetime: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SpotTable {
    risk: Option<One<UpTo<1>>>,
    restart: Option<One<Filled>>,
    checkpoint: Option<One<Filled>>,
    checkpoint_every: Option<One<Seconds>>,
    checkpoint_takes: Option<One<TimeOrZero>>,
    restarts: Option<One<u8>>,
}

impl CloudTable {
    pub(super) fn resolve(self) -> Cloud {
        let defaults = Cloud::default();
        Cloud {
            allow_from: many(self.allow_from),
            setup: self.setup,
            images: match self.image {
                Some(Images::ForAll(name)) => {
                    [Arch::X86_64, Arch::Arm64].map(|arch| (arch, name.clone())).into()
                }
                Some(Images::ByArch(names)) => names,
                None => defaults.images,
            },
            network: self.network,
            public_network: self.public_network,
            zones: many(self.zones),
            disk: one(self.disk).unwrap_or(defaults.disk),
            ready_within: one(self.ready_within).unwrap_or(defaults.ready_within),
            idle: one(self.idle).unwrap_or(defaults.idle),
            no_lifetime: self.no_lifetime,
            ..defaults
        }
    }
}

impl SpotTable {
    /// An error is a key to point at, and the cause.
    pub(super) fn resolve(self) -> Result<Spot, (&'static str, &'static str)> {
        let defaults = Spot::default();
        let restart = match (one(self.restart), one(self.checkpoint), one(self.checkpoint_every)) {
            (None, None, None) => None,
            (Some(command), Some(checkpoint), Some(every)) => Some(Restart {
                command: command.0,
                checkpoint: checkpoint.0,
                every,
                takes: one(self.checkpoint_takes).map_or(Restart::USUALLY_TAKES, |own| own.0),
            }),
            (command, ..) => {
                return Err((
                    if command.is_some() { "restart" } else { "checkpoint" },
                    "under [spot], restart, checkpoint and checkpoint_every go together; give all three",
                ));
            }
        };
        let risk = one(self.risk).map_or(defaults.risk, |risk| risk.0);
        if risk == 1.0 {
            return Err(("risk", "under [spot], risk is a chance below 1, such as 0.01 or \"1%\""));
        }
        let restarts = one(self.restarts).map_or(defaults.restarts, u32::from);
        Ok(Spot { risk, restart, restarts })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_range_is_put_as_clouds_require() {
        for (typed, range) in [
            ("203.0.113.7", "203.0.113.7/32"),
            (" 203.0.113.7 / 24", "203.0.113.0/24"),
            ("1.2.3.4/0", "0.0.0.0/0"),
        ] {
            assert_eq!(typed.parse::<super::AddressRange>().unwrap().as_ref(), range);
        }
    }
}
