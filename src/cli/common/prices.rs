//! Where prices come from, whether they are old, and what refreshes them.

use super::output::{self, Format};
use crate::catalog::{Market, Price};
use crate::space::Candidate;
use jiff::civil::Date;
use jiff::{Timestamp, tz::TimeZone};
use std::collections::BTreeSet;

pub fn today() -> Date {
    TimeZone::UTC.to_datetime(Timestamp::now()).date()
}

/// The earliest date among the old prices, and the remedy.
fn oldest<'a>(prices: impl Iterator<Item = &'a Price>) -> Option<(&'a str, String)> {
    let today = today();
    let old: Vec<&Price> = prices.filter(|price| price.is_old_on(today)).collect();
    let listed = old.iter().filter(|price| !price.is_users);
    let regions: BTreeSet<&str> = listed.filter_map(|price| price.region.as_deref()).collect();
    let remedy = match Vec::from_iter(regions).join(",").as_str() {
        "" => "revise your catalog file".to_owned(),
        regions => format!("run `mpick catalog update --region {regions}`"),
    };
    Some((old.iter().filter_map(|price| price.date.as_deref()).min()?, remedy))
}

/// To follow a text that gives the prices' dates; empty when they are recent.
pub fn remark<'a>(prices: impl Iterator<Item = &'a Price>) -> String {
    oldest(prices).map_or_else(String::new, |(_, remedy)| format!(" (old; {remedy})"))
}

/// For output that has no line about its prices.
pub fn warn<'a>(candidates: impl IntoIterator<Item = &'a Candidate<'a>>) {
    warn_of(candidates.into_iter().filter_map(|own| own.price));
}

pub fn warn_of<'a>(prices: impl IntoIterator<Item = &'a Price>) {
    if let Some((date, remedy)) = oldest(prices.into_iter()) {
        output::warn(&format!("the prices date from {date}; {remedy}"));
    }
}

/// A table has a line about its prices, which carries the remark.
pub fn warn_in<'a>(format: Format, candidates: impl Iterator<Item = &'a Candidate<'a>>) {
    if format != Format::Table {
        warn(candidates);
    }
}

/// Where the prices of these candidates come from, and their date.
pub fn sources<'a>(candidates: impl Iterator<Item = &'a Candidate<'a>> + Clone) -> String {
    let remark = remark(candidates.clone().filter_map(|candidate| candidate.price));
    let sources = candidates.map(|candidate| match candidate.price {
        None => "unknown for some types".to_owned(),
        Some(price) => {
            let place = price.region.as_ref().map_or_else(
                || "your catalog".to_owned(),
                |region| format!("{} {region}", candidate.kind.provider),
            );
            let date = price.date.as_ref().map_or(String::new(), |date| format!(", as of {date}"));
            let caveat =
                if price.market == Market::Spot { " with lost work and restarts" } else { "" };
            format!("{place}, {}{caveat}{date}", price.market)
        }
    });
    sources.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("; ") + &remark
}
