//! Which providers, regions and type names a search covers.

use crate::catalog::{Catalog, InstanceType, PROVIDERS, canonical_provider};
use crate::error::{Error, Result, did_you_mean};
use crate::job::{CloudName, Search};
use std::collections::{BTreeMap, BTreeSet};
use wildmatch::WildMatch;

pub struct Scope {
    providers: BTreeSet<String>,
    regions: BTreeMap<String, String>,
    types: Vec<WildMatch>,
    exclude: Vec<WildMatch>,
    offered: Vec<String>,
    is_for_cloud: bool,
}

fn unknown<'a>(
    what: &str,
    name: &str,
    adder: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let known: Vec<&str> = known.into_iter().collect();
    let hint = did_you_mean(name, known.iter().copied());
    Error::bad_input(format!(
        "the catalog has no {what} `{name}`{hint}; it has {}. Add others with {adder}--catalog FILE",
        known.join(", ")
    ))
}

fn no_match(pattern: &str, catalog: &Catalog) -> Error {
    let hint = did_you_mean(pattern, catalog.types().iter().map(|kind| &*kind.name));
    Error::bad_input(format!(
        "no instance type matches `{pattern}`{hint}; `mpick catalog` lists them"
    ))
}

fn patterns(texts: &[String]) -> Vec<WildMatch> {
    texts.iter().map(|text| WildMatch::new(&text.trim().to_lowercase())).collect()
}

/// A pattern may name a family, and may leave out Azure's `Standard_`.
pub fn matches(pattern: &WildMatch, kind: &InstanceType) -> bool {
    let name = kind.name.to_lowercase();
    let names = [&name, name.trim_start_matches("standard_"), &kind.family.to_lowercase()];
    names.iter().any(|name| pattern.matches(name))
}

fn regions(
    search: &Search,
    named: &[String],
    catalog: &Catalog,
) -> Result<BTreeMap<String, String>> {
    let providers: Vec<&str> = match named {
        [] => catalog.providers().into_iter().collect(),
        _ => named.iter().map(String::as_str).collect(),
    };
    let mut regions = BTreeMap::new();
    for region in search.regions.iter().map(|region| region.trim().to_lowercase()) {
        let provider = providers.iter().find(|p| catalog.regions(p).contains(region.as_str()));
        let known = || providers.iter().flat_map(|provider| catalog.regions(provider));
        let provider = provider.ok_or_else(|| {
            unknown(
                "prices for region",
                &region,
                "`mpick catalog update --region NAME`, or ",
                known(),
            )
        })?;
        if regions.insert((*provider).to_owned(), region).is_some() {
            return Err(Error::bad_input(format!("give only one region of {provider}")));
        }
    }
    Ok(regions)
}

impl Scope {
    /// With no provider named, the search covers those of the named regions or types, else the
    /// `usual` ones.
    pub fn new(search: &Search, catalog: &Catalog, mut usual: BTreeSet<String>) -> Result<Self> {
        let is_for_cloud = search.is_for_cloud;
        usual.retain(|provider| !is_for_cloud || provider.parse::<CloudName>().is_ok());
        if usual.is_empty() {
            usual.insert(PROVIDERS[0].name.to_owned());
        }
        let named: Vec<String> = search.providers.iter().map(|p| canonical_provider(p)).collect();
        if let Some(stranger) = named.iter().find(|name| !catalog.providers().contains(&***name)) {
            return Err(unknown("provider", stranger, "", catalog.providers()));
        }
        let mut regions = regions(search, &named, catalog)?;
        let types = patterns(&search.types);
        let mut of_types = BTreeSet::new();
        for (pattern, text) in types.iter().zip(&search.types) {
            let matching = catalog.types().iter().filter(|kind| matches(pattern, kind));
            let providers: BTreeSet<_> = matching.map(|kind| kind.provider.clone()).collect();
            if providers.is_empty() {
                return Err(no_match(text, catalog));
            }
            // `c4*` from someone who uses AWS does not mean Google's c4 as well.
            let is_usual = !providers.is_disjoint(&usual);
            of_types.extend(providers.into_iter().filter(|p| !is_usual || usual.contains(p)));
        }
        let exclude = patterns(&search.exclude);
        let is_idle = |(pattern, _): &(&WildMatch, _)| {
            !catalog.types().iter().any(|kind| matches(pattern, kind))
        };
        if let Some((_, text)) = exclude.iter().zip(&search.exclude).find(is_idle) {
            return Err(no_match(text, catalog));
        }
        let offered =
            search.offered.iter().filter_map(|name| Some(catalog.find(name)?.provider.clone()));
        let choices = [
            offered.collect(),
            named.into_iter().collect(),
            regions.keys().cloned().collect(),
            of_types,
        ];
        let providers = choices.into_iter().find(|set| !set.is_empty()).unwrap_or(usual);
        for provider in catalog.providers() {
            let cloud = PROVIDERS.iter().find(|cloud| cloud.name == provider);
            let default = cloud.map(|cloud| cloud.default_region);
            if let Some(region) = default.or_else(|| catalog.regions(provider).pop_first()) {
                regions.entry(provider.to_owned()).or_insert_with(|| region.to_owned());
            }
        }
        Ok(Self {
            providers,
            regions,
            types,
            exclude,
            offered: search.offered.clone(),
            is_for_cloud,
        })
    }

    pub fn region(&self, kind: &InstanceType) -> Option<&str> {
        self.regions.get(&kind.provider).map(String::as_str)
    }

    pub fn has_provider_of(&self, kind: &InstanceType) -> bool {
        self.providers.contains(&kind.provider)
    }

    /// Why the type is outside the search, if it is.
    pub fn objection(&self, kind: &InstanceType) -> Option<String> {
        if !self.offered.is_empty() && !self.offered.contains(&kind.name)
            || self.is_for_cloud && kind.provider.parse::<CloudName>().is_err()
        {
            Some("the backend does not have it".to_owned())
        } else if !self.has_provider_of(kind) {
            Some(format!("{0} is not searched; add it with --provider {0}", kind.provider))
        } else if !self.types.is_empty() && !self.types.iter().any(|p| matches(p, kind)) {
            Some("not among the types asked for".to_owned())
        } else {
            let pattern = self.exclude.iter().find(|pattern| matches(pattern, kind));
            pattern.map(|pattern| format!("excluded by the pattern `{pattern}`"))
        }
    }
}
