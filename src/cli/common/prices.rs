//! The one line that says that prices are old, and what refreshes them.

use super::output::{self, Format};
use crate::catalog::Price;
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
