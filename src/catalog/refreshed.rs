//! What `catalog update` has stored: the feeds' own figures, which are laid over the built-in ones
//! at each start, so that a later release's better figures are not hidden.

use super::instance_type::{InstanceType, Market, Price};
use super::specs::{Relatives, Specs};
use super::stored::{self, Stored, damaged};
use super::{Catalog, OPENSTACK};
use crate::error::{Error, Result};
use crate::text_file;
use crate::units::DollarsPerHour;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

const FORMAT: u32 = 1;
const MOST_MIB: u64 = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct PriceList {
    pub provider: String,
    /// A user's rate for flavours has neither region nor date.
    pub region: Option<String>,
    pub market: Market,
    pub date: Option<String>,
    /// Types with no specs are kept too, as a later feed may bring those.
    pub prices: BTreeMap<String, DollarsPerHour>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Refreshed {
    /// By provider and name.
    pub(super) types: BTreeMap<String, BTreeMap<String, Specs>>,
    pub(super) lists: Vec<PriceList>,
}

impl PriceList {
    /// Its price of the type, where that is of this list's region and market.
    pub fn place_in(&self, kind: &InstanceType) -> Option<usize> {
        kind.prices.iter().position(|price| {
            price.market == self.market && price.region.as_deref() == self.region.as_deref()
        })
    }

    /// ISO dates sort as text, and a bare month comes before its days.
    pub fn is_older_than(&self, date: Option<&str>) -> bool {
        self.date.as_deref() < date
    }

    fn offer(&self, kind: &mut InstanceType, per_hour: DollarsPerHour) {
        let price = Price {
            region: self.region.clone().map(Into::into),
            market: self.market,
            per_hour,
            date: self.date.clone().map(Into::into),
            is_users: self.provider == OPENSTACK,
        };
        match self.place_in(kind).map(|place| &mut kind.prices[place]) {
            Some(known) if self.is_older_than(known.date.as_deref()) => {}
            Some(known) => *known = price,
            None => kind.prices.push(price),
        }
    }
}

impl Refreshed {
    /// With no such file, nothing has been refreshed.
    pub fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&text_file::read(path, MOST_MIB)?).map_err(|cause| {
            Error::in_file(path, format!("{cause}; `mpick catalog update --reset` removes it"))
        })
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let catalog: Self = stored::parse(text, FORMAT)?;
        for (name, specs) in catalog.types.values().flatten() {
            specs.check().map_err(|cause| damaged(format!("{name}: {cause}")))?;
        }
        let mut prices = catalog.lists.iter().flat_map(|list| &list.prices);
        match prices.find(|(_, price)| price.0 < 0.0) {
            Some((name, _)) => Err(damaged(format!("{name} has a negative price"))),
            None => Ok(catalog),
        }
    }

    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        let text = serde_json::to_vec(&Stored { format: FORMAT, catalog: self })?;
        if text.len() as u64 > MOST_MIB << 20 {
            let cause = format!("it would pass {MOST_MIB} MiB; choose fewer regions");
            return Err(io::Error::other(cause));
        }
        stored::replace(path, &text)
    }

    pub(super) fn add_specs(&mut self, provider: &str, name: String, specs: Specs) {
        let known = self.types.entry(provider.to_owned()).or_default().entry(name.clone());
        let known = known.or_insert_with(|| specs.clone());
        // A flavour's price was worked out from its size.
        if provider == OPENSTACK
            && (known.vcpus, known.memory_gib) != (specs.vcpus, specs.memory_gib)
        {
            for list in self.lists.iter_mut().filter(|list| list.provider == OPENSTACK) {
                list.prices.remove(&name);
            }
        }
        known.absorb(specs);
    }

    /// A type that the list lacks keeps its earlier price, with that price's date.
    pub(super) fn add_list(&mut self, list: PriceList) {
        for known in &mut self.lists {
            if (&known.provider, &known.region, known.market)
                == (&list.provider, &list.region, list.market)
                && !list.is_older_than(known.date.as_deref())
            {
                known.prices.retain(|name, _| !list.prices.contains_key(name));
            }
        }
        self.lists.push(list);
        self.lists.retain(|list| !list.prices.is_empty());
    }

    /// The built-in types under these figures.
    pub(super) fn over_built_in(&self) -> Catalog {
        let mut catalog = Catalog::of(super::built_in::types());
        if !self.types.is_empty() {
            catalog = self.with_types(catalog);
        }
        for list in &self.lists {
            for (name, price) in &list.prices {
                if let Some(place) = catalog.place_at(&list.provider, name) {
                    list.offer(&mut catalog.types[place], *price);
                }
            }
        }
        catalog
    }

    fn with_types(&self, mut catalog: Catalog) -> Catalog {
        let relatives = Relatives::among(&catalog.types);
        let all = self.types.iter().flat_map(|(provider, types)| {
            types.iter().map(move |(name, specs)| (provider, name, specs))
        });
        let (mut new, mut known) = (Vec::new(), Vec::new());
        for (provider, name, specs) in all {
            match catalog.place_at(provider, name) {
                Some(place) => known.push((place, specs)),
                None => new.push(relatives.describe(provider, name, specs)),
            }
        }
        known.into_iter().for_each(|(place, specs)| specs.correct(&mut catalog.types[place]));
        // Flavours come last, and so take the name of a cloud's type, as a user's file does.
        new.into_iter().for_each(|kind| catalog.insert(kind));
        // Estimates need a family's sizes side by side.
        let mut types = catalog.types;
        types.sort_by(|a, b| {
            (&a.provider, &a.family, a.vcpus).cmp(&(&b.provider, &b.family, b.vcpus))
        });
        Catalog::of(types)
    }
}
