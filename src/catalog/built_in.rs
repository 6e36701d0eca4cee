//! The providers' types and list prices that ship in the program.

use super::instance_type::{Arch, Commitment, Fabric, Figure, InstanceType, Market, Price, Term};
use crate::units::{Cores, DollarsPerHour, Gib, Seconds, Vcpus};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::HashMap;

const FAMILIES: &str = include_str!("../../datasets/catalog/families.csv");
const SIZES: &str = include_str!("../../datasets/catalog/sizes.csv");
const PRICES: &str = include_str!("../../datasets/catalog/prices.txt");
const WELL_FORMED: &str = "the built-in catalog is checked by the tests";

pub struct Provider {
    pub name: &'static str,
    /// Of the regions with prices, the one that offers the most HPC types.
    pub default_region: &'static str,
    /// The median time to boot.
    pub boot: Seconds,
}

pub const PROVIDERS: [Provider; 3] = [
    Provider { name: "aws", default_region: "us-east-2", boot: Seconds(30.0) },
    Provider { name: "azure", default_region: "eastus", boot: Seconds(42.0) },
    Provider { name: "gcp", default_region: "us-central1", boot: Seconds(42.0) },
];

/// Boot time, minimum and increment of billing. The clouds bill by the second with a floor of a
/// minute; of any other provider nothing is assumed.
fn billing(provider: &str) -> (Seconds, Seconds, Seconds) {
    let cloud = PROVIDERS.iter().find(|cloud| cloud.name == provider);
    cloud.map_or_else(Default::default, |cloud| (cloud.boot, Seconds::MINUTE, Seconds(0.0)))
}

impl InstanceType {
    /// A type of which only the size is known.
    pub(super) fn plain(provider: &str, name: &str, cores: Cores, memory: Gib) -> Self {
        let (boot, minimum, increment) = billing(provider);
        Self {
            provider: provider.to_owned(),
            name: name.to_owned(),
            family: name.split('.').next().unwrap_or(name).to_owned(),
            arch: Arch::X86_64,
            processor: None,
            instructions: Vec::new(),
            cores,
            vcpus: Vcpus(cores.0),
            quota_vcpus: Vcpus(cores.0),
            clock_ghz: None,
            memory,
            memory_gbs: Figure::UNKNOWN,
            fair_gbs: None,
            core_score: Figure::UNKNOWN,
            fabric: Fabric::Ethernet,
            link_gbps: Figure::UNKNOWN,
            has_users_link: false,
            users_latency_us: None,
            measured_network: None,
            burstable: false,
            most_nodes: None,
            boot,
            minimum,
            increment,
            prices: Vec::new(),
            commitments: Vec::new(),
            added: false,
        }
    }
}

#[derive(Deserialize)]
struct Family {
    provider: String,
    family: String,
    arch: String,
    generation: String,
    instructions: String,
    clock_ghz: Option<f64>,
    core_score: Option<f64>,
    burstable: bool,
}

#[derive(Deserialize)]
struct Size {
    provider: String,
    family: String,
    name: String,
    cores: Cores,
    vcpus: Vcpus,
    quota_vcpus: Option<Vcpus>,
    memory_gib: Gib,
    memory_gbs: Option<f64>,
    core_score: Option<f64>,
    fabric: String,
    link_gbps: Option<f64>,
}

fn table<T: DeserializeOwned>(text: &str) -> Vec<T> {
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
    rows.collect::<Result<_, _>>().expect(WELL_FORMED)
}

fn prices() -> HashMap<&'static str, (Vec<Price>, Vec<Commitment>)> {
    let mut prices: HashMap<_, (Vec<_>, Vec<_>)> = HashMap::new();
    let mut list = Vec::new();
    for line in PRICES.lines() {
        let Some((name, amounts)) = line.split_once('=') else {
            list = line.trim_matches(['[', ']']).split(' ').collect();
            continue;
        };
        let (own, commitments) = prices.entry(name).or_default();
        let rate = |amount: &str| {
            (!amount.is_empty()).then(|| DollarsPerHour(amount.parse().expect(WELL_FORMED)))
        };
        let mut rates = amounts.split('/').map(rate);
        let region = || Some(list[1].into());
        own.extend([Market::OnDemand, Market::Spot].into_iter().filter_map(|market| {
            let (per_hour, date) = (rates.next()??, Some(list[2].into()));
            Some(Price { region: region(), market, per_hour, date, is_users: false })
        }));
        commitments.extend(Term::ALL.into_iter().filter_map(|term| {
            Some(Commitment { region: region(), term, per_hour: rates.next()?? })
        }));
    }
    prices
}

pub fn types() -> Vec<InstanceType> {
    let families: Vec<Family> = table(FAMILIES);
    let mut prices = prices();
    let describe = |size: Size| {
        let is_own = |own: &&Family| own.family == size.family && own.provider == size.provider;
        let family = families.iter().find(is_own).expect(WELL_FORMED);
        let (boot, minimum, increment) = billing(&size.provider);
        let instructions = family.instructions.split(' ');
        let (prices, commitments) = prices.remove(size.name.as_str()).unwrap_or_default();
        InstanceType {
            arch: family.arch.parse().expect(WELL_FORMED),
            processor: Some(family.generation.clone()),
            instructions: instructions.map(|set| set.parse().expect(WELL_FORMED)).collect(),
            cores: size.cores,
            vcpus: size.vcpus,
            quota_vcpus: size.quota_vcpus.unwrap_or(size.vcpus),
            clock_ghz: family.clock_ghz,
            memory: size.memory_gib,
            memory_gbs: Figure::from_option(size.memory_gbs),
            fair_gbs: None,
            core_score: Figure::from_option(size.core_score.or(family.core_score)),
            fabric: size.fabric.parse().expect(WELL_FORMED),
            link_gbps: Figure::from_option(size.link_gbps),
            has_users_link: false,
            users_latency_us: None,
            measured_network: None,
            burstable: family.burstable,
            most_nodes: None,
            boot,
            minimum,
            increment,
            prices,
            commitments,
            added: false,
            provider: size.provider,
            family: size.family,
            name: size.name,
        }
    };
    table(SIZES).into_iter().map(describe).collect()
}
