//! A user's catalog file, which adds types and overrides figures of known ones.

use super::instance_type::{
    Commitment, Fabric, Figure, InstanceType, MOST_VCPUS, Market, Price, Term,
};
use super::{Catalog, canonical_provider};
use crate::configuration::MOST_NODES;
use crate::error::Result;
use crate::sheet::{Column, Row, RowResult, Sheet, squeeze};
use crate::units::{Cores, DollarsPerHour, Gib, Seconds, Vcpus};
use crate::worded::{alike, worded};
use std::collections::HashMap;

const UNNAMED_PROVIDER: &str = "custom";

pub const TYPE_ALIASES: &[&str] = &[
    "type",
    "instance",
    "instancename",
    "machine",
    "machinetype",
    "vm",
    "vmsize",
    "vmtype",
    "nodetype",
    "sku",
    "flavor",
    "flavour",
];

const PRICE_ALIASES: &[&str] = &[
    "price",
    "priceusd",
    "priceh",
    "pricehr",
    "pricehour",
    "priceusdh",
    "priceperhr",
    "priceperhourusd",
    "usdperhour",
    "hourlyprice",
    "costperhour",
    "ondemand",
];

const TEXT_COLUMNS: [&str; 9] = [
    "provider",
    "family",
    "arch",
    "cpu_model",
    "instructions",
    "fabric",
    "burstable",
    "region",
    "date",
];

worded! {
    Flag as "burstable" {
        Yes = "true" | "yes" | "y" | "1",
        No = "false" | "no" | "n" | "0",
    }
}

pub fn columns() -> Vec<Column> {
    let optional: [(&str, &[&str]); 27] = [
        ("provider", &["cloud"]),
        ("family", &[]),
        ("arch", &["architecture"]),
        ("cpu_model", &["processor"]),
        ("instructions", &[]),
        ("vcpus", &["vcpu"]),
        ("cores", &["physicalcores"]),
        ("quota_vcpus", &[]),
        ("clock_ghz", &["clock", "ghz"]),
        ("memory_gib", &["memory", "memorygb", "ram", "ramgb", "ramgib"]),
        ("memory_gbs", &[]),
        ("core_score", &[]),
        ("network_gbps", &["network"]),
        ("fabric", &["interconnect"]),
        ("fabric_gbps", &[]),
        ("latency_us", &[]),
        ("burstable", &[]),
        ("max_nodes", &[]),
        ("price_per_hour", PRICE_ALIASES),
        ("spot_price_per_hour", &["spot", "spotprice"]),
        ("committed_1y", &[]),
        ("committed_3y", &[]),
        ("region", &[]),
        ("date", &["pricedate"]),
        ("boot_seconds", &[]),
        ("minimum_seconds", &[]),
        ("increment_seconds", &[]),
    ];
    let optional = optional.map(|(name, aliases)| match Column::optional(name, aliases) {
        column if TEXT_COLUMNS.contains(&name) => column,
        column => column.of_numbers(),
    });
    std::iter::once(Column::required("instance_type", TYPE_ALIASES)).chain(optional).collect()
}

fn memory(row: Row) -> RowResult<Option<Gib>> {
    match row.memory("memory_gib", Some(Gib(1.0)))? {
        Some(Gib(..1e-9)) => Err("memory_gib cannot be 0; leave an unknown value empty".to_owned()),
        size => Ok(size),
    }
}

fn new_type(name: &str, row: Row) -> RowResult<InstanceType> {
    let missing = |what| format!("`{name}` is a new type, so it needs {what}");
    let cores = row.count("cores", MOST_VCPUS)?.ok_or_else(|| {
        missing("cores (physical ones: half the vCPUs where there is hyperthreading)")
    })?;
    let memory = memory(row)?.ok_or_else(|| missing("memory_gib"))?;
    let provider = canonical_provider(row.text("provider").unwrap_or(UNNAMED_PROVIDER));
    Ok(InstanceType { added: true, ..InstanceType::plain(&provider, name, Cores(cores), memory) })
}

fn set<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}

fn override_figures(kind: &mut InstanceType, row: Row) -> RowResult<()> {
    let figure = |column| Ok::<_, String>(row.positive(column)?.map(Figure::Known));
    let time = |column| row.time(column, Some(Seconds(1.0)));
    let price = |column| Ok::<_, String>(row.dollars(column)?.map(|sum| DollarsPerHour(sum.0)));
    set(&mut kind.family, row.text("family").map(str::to_owned));
    set(&mut kind.arch, row.parsed("arch")?);
    set(&mut kind.processor, row.text("cpu_model").map(|model| Some(model.to_owned())));
    if let Some(sets) = row.text("instructions") {
        kind.instructions = sets.split_whitespace().map(str::parse).collect::<RowResult<_>>()?;
    }
    set(&mut kind.cores, row.count("cores", MOST_VCPUS)?.map(Cores));
    if let Some(vcpus) = row.count("vcpus", MOST_VCPUS)?.map(Vcpus)
        && vcpus != kind.vcpus
    {
        (kind.vcpus, kind.quota_vcpus) = (vcpus, vcpus);
    }
    set(&mut kind.quota_vcpus, row.count("quota_vcpus", MOST_VCPUS)?.map(Vcpus));
    if kind.cores.0 > kind.vcpus.0 {
        let (cores, vcpus) = (kind.cores.0, kind.vcpus.0);
        return Err(format!("{cores} cores are more than its {vcpus} vCPUs; give both counts"));
    }
    set(&mut kind.clock_ghz, row.positive("clock_ghz")?.map(Some));
    if let Some(clock) = kind.clock_ghz.filter(|clock| !(0.1..=20.0).contains(clock)) {
        return Err(format!("clock_ghz is {clock}; give it in GHz, such as 2.6"));
    }
    set(&mut kind.memory, memory(row)?);
    set(&mut kind.memory_gbs, figure("memory_gbs")?);
    set(&mut kind.core_score, figure("core_score")?);
    set(&mut kind.fabric, row.parsed("fabric")?);
    let has_own_fabric = kind.fabric != Fabric::Ethernet && !kind.added;
    let network = figure("network_gbps")?.filter(|_| !has_own_fabric);
    let link = figure("fabric_gbps")?.or(network);
    kind.has_users_link |= link.is_some();
    set(&mut kind.link_gbps, link);
    set(&mut kind.users_latency_us, row.positive("latency_us")?.map(Some));
    set(&mut kind.burstable, row.parsed("burstable")?.map(|flag: Flag| flag == Flag::Yes));
    set(&mut kind.most_nodes, row.count("max_nodes", MOST_NODES)?.map(Some));
    set(&mut kind.boot, time("boot_seconds")?);
    set(&mut kind.minimum, time("minimum_seconds")?);
    set(&mut kind.increment, time("increment_seconds")?);
    let region = row.text("region").map(|typed| {
        let mut known = kind.prices.iter().filter_map(|price| price.region.clone());
        known.find(|known| alike(known, typed)).unwrap_or_else(|| typed.to_lowercase().into())
    });
    for (column, market) in
        [("price_per_hour", Market::OnDemand), ("spot_price_per_hour", Market::Spot)]
    {
        kind.prices.extend(price(column)?.map(|per_hour| Price {
            region: region.clone(),
            market,
            per_hour,
            date: row.text("date").map(|date| date.to_owned().into()),
            is_users: true,
        }));
    }
    for (column, term) in ["committed_1y", "committed_3y"].into_iter().zip(Term::ALL) {
        kind.commitments.extend(price(column)?.map(|per_hour| Commitment {
            region: region.clone(),
            term,
            per_hour,
        }));
    }
    Ok(())
}

pub fn apply(sheet: &Sheet, catalog: &mut Catalog) -> Result<()> {
    let is_of_money =
        |heading: &&str| ["price", "cost"].iter().any(|word| squeeze(heading).contains(word));
    if sheet.heading("price_per_hour").is_none()
        && let Some(heading) = sheet.other_headings().map(|(_, heading)| heading).find(is_of_money)
    {
        return Err(sheet.error(format!(
            "`{heading}` may not be US dollars for one node and hour; give those as price_per_hour"
        )));
    }
    let columns = columns();
    let mut seen: HashMap<_, (u64, String)> = HashMap::new();
    sheet.read_rows(|row| {
        let name = row.text("instance_type").ok_or("the instance_type is empty")?;
        // A campus flavour may share a cloud type's name, and nothing else.
        let provider = row.text("provider").map(canonical_provider);
        let known =
            catalog.find(name).filter(|known| provider.is_none_or(|own| own == known.provider));
        let mut kind = known.cloned().map_or_else(|| new_type(name, row), Ok)?;
        override_figures(&mut kind, row)?;
        let key = (kind.name.clone(), row.text("region").map(str::to_lowercase));
        let cells: Vec<_> = columns.iter().map(|column| row.text(&column.name)).collect();
        let cells = format!("{:?}", &cells[1..]);
        if let Some((line, earlier)) = seen.insert(key, (row.line, cells.clone()))
            && earlier != cells
        {
            return Err(format!("`{name}` has other figures on line {line}; keep one of the rows"));
        }
        catalog.insert(kind);
        Ok(())
    })?;
    Ok(())
}
