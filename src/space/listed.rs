//! The list price of one type, outside any search.

use super::scope::Scope;
use crate::catalog::{Catalog, InstanceType, Market, Price};
use crate::error::{Error, Result};
use crate::job::Search;
use std::fmt::Display;

pub fn no_price(market: impl Display, what: &str, region: Option<&str>) -> Error {
    let place = region.map_or(String::new(), |region| format!(" in {region}"));
    Error::bad_input(format!(
        "no {market} price is known for {what}{place}; choose another market or region, or give \
         the price in a catalog file"
    ))
}

/// On demand, with its region: the one that is asked for, else the provider's usual one.
pub fn listed_price<'a>(
    kind: &'a InstanceType,
    region: Option<&str>,
    catalog: &Catalog,
) -> Result<(&'a Price, Option<String>)> {
    let (providers, regions) =
        (vec![kind.provider.clone()], Vec::from_iter(region.map(Into::into)));
    let scope =
        Scope::new(&Search { providers, regions, ..Search::default() }, catalog, [].into())?;
    let (market, region) = (Market::OnDemand, scope.region(kind));
    let price = kind.price(region, market).ok_or_else(|| no_price(market, &kind.name, region))?;
    Ok((price, region.map(Into::into)))
}
