//! The paragraph that goes with the figures in a proposal.

use super::charge::sum;
use super::plan::{Buying, Category, Plan};
use super::result::{Budget, Forecast, InstanceHours, Line, LineKind};
use crate::advice::Basis;
use crate::figures::{count, grouped, money};
use crate::units::DollarsPerHour;
use std::collections::BTreeSet;

const COMMITTED: &str = "We commit to pay, whether or not they are used, for";

pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1e4).round() / 100.0)
}

/// With all the digits that a vendor lists.
pub fn unit_price(dollars: f64) -> String {
    let full = format!("${dollars:.5}");
    let (cents, rest) = full.split_at(full.len() - 3);
    format!("{cents}{}", rest.trim_end_matches('0'))
}

fn counted(number: u32, noun: &str) -> String {
    count(grouped(number.into()), noun)
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    match &items.into_iter().collect::<Vec<_>>()[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        few => few.concat(),
    }
}

fn campaign(own: &Forecast) -> String {
    let source = match own.basis {
        Some(Basis::Measured) => "as estimated from runs on that configuration",
        Some(Basis::Predicted) => "as predicted from runs on other configurations",
        Some(Basis::Extrapolated) => "as extrapolated from other runs",
        None => "by our estimate",
    };
    let extras = [
        (own.reruns >= 0.0005).then(|| format!("{} reruns", percent(own.reruns))),
        (own.probes > 0).then(|| counted(own.probes, "benchmark run")),
    ];
    let extras = match listed(extras.into_iter().flatten()) {
        none if none.is_empty() => none,
        some => format!(", and we allow for {some}"),
    };
    let cluster = &own.cluster;
    format!(
        "\"{}\" needs {} by {} on {} of {}. A run takes {} on average, {source} (80% range of the mean: {} to {}){extras}.",
        own.name,
        counted(own.runs, "run"),
        own.period.last,
        counted(cluster.configuration.nodes, "node"),
        cluster.configuration.instance_type,
        cluster.seconds,
        cluster.seconds_low,
        cluster.seconds_high,
    )
}

fn hours(own: &InstanceHours) -> String {
    let bought = match own.market {
        Buying::OnDemand => "on demand",
        Buying::Spot => "spot, with lost work",
        Buying::OneYear => "one-year commitment",
        Buying::ThreeYears => "three-year commitment",
    };
    let place = [Some(&*own.provider), own.region.as_deref()].into_iter().flatten();
    let DollarsPerHour(price) = own.price_per_hour;
    format!(
        "{} instance-hours of {} ({}, {bought}) at {} an hour",
        grouped(own.hours.max(1.0)),
        own.instance_type,
        place.collect::<Vec<_>>().join(" "),
        unit_price(price),
    )
}

/// Storage and egress also give the quantity, for a calculator.
fn cost(plan: &Plan, line: &Line) -> String {
    let (total, is_own_line) =
        (line.total.likely, line.category.is_some_and(|own| own.to_string() == line.name));
    let unit = match line.category.filter(|_| is_own_line) {
        Some(Category::Storage) => Some(("GB-months", plan.storage_price)),
        Some(Category::Egress) => Some(("GB", plan.egress_price)),
        _ => None,
    };
    let quantity = unit.filter(|(_, price)| price.0 > 0.0).map(|(unit, price)| {
        format!(" ({} {unit} at {})", grouped(total.0 / price.0), unit_price(price.0))
    });
    format!("{} for {}{}", money(total), line.name, quantity.unwrap_or_default())
}

fn surcharges(budget: &Budget) -> Vec<String> {
    let rated = |kind: LineKind| {
        let lines = budget.lines.iter().filter(move |line| line.kind == kind);
        lines.filter_map(|line| Some((percent(line.rate?), line)))
    };
    let change = rated(LineKind::PriceChange).map(|(rate, line)| {
        format!("A price change of {rate} a year accounts for {}.", money(line.total.likely))
    });
    let reserve = rated(LineKind::Contingency)
        .map(|(rate, line)| format!("Contingency at {rate} adds {}.", money(line.total.likely)));
    let rates: BTreeSet<String> = rated(LineKind::Overhead).map(|(rate, _)| rate).collect();
    let overhead = rates.into_iter().map(|rate| {
        let lines = || rated(LineKind::Overhead).filter(|own| own.0 == rate).map(|own| own.1);
        let on = listed(lines().filter_map(|line| Some(line.category?.to_string())));
        format!(
            "Overhead at {rate} on {on} adds {}.",
            money(sum(lines().map(|line| line.total.likely)))
        )
    });
    change.chain(reserve).chain(overhead).collect()
}

pub fn paragraph(plan: &Plan, budget: &Budget) -> String {
    let (period, total) = (budget.period, budget.total);
    let years = budget
        .years
        .iter()
        .zip(1..)
        .map(|(own, year)| format!("{} in year {year}", money(own.total.likely)));
    let years = if budget.years.len() > 1 { format!(": {}", listed(years)) } else { String::new() };
    let mut sentences = vec![format!(
        "We expect computing to cost {} from {} to {}{years}.",
        money(total.likely),
        period.first,
        period.last
    )];
    sentences.extend(budget.campaigns.iter().map(campaign));
    if !budget.instance_hours.is_empty() {
        let dates: BTreeSet<_> =
            budget.campaigns.iter().filter_map(|own| own.price_date.clone()).collect();
        let dated = if dates.is_empty() {
            String::new()
        } else {
            format!(", at prices of {}", listed(dates))
        };
        let is_committed =
            |own: &&InstanceHours| matches!(own.market, Buying::OneYear | Buying::ThreeYears);
        let (committed, used): (Vec<_>, Vec<_>) =
            budget.instance_hours.iter().partition(is_committed);
        let openings = match (committed.is_empty(), used.is_empty()) {
            (true, _) => vec![("With boot time, this comes to", used)],
            (false, true) => vec![(COMMITTED, committed)],
            (false, false) => vec![(COMMITTED, committed), ("Beyond those, we need", used)],
        };
        let sentence = |(opening, all): (&str, Vec<_>)| {
            format!("{opening} {}{dated}.", listed(all.into_iter().map(hours)))
        };
        sentences.extend(openings.into_iter().map(sentence));
    }
    let costs = budget.lines.iter().filter(|line| line.kind == LineKind::Cost);
    let costs = listed(costs.map(|line| cost(plan, line)));
    sentences.extend((!costs.is_empty()).then(|| format!("The direct costs are {costs}.")));
    sentences.extend(surcharges(budget));
    if budget.owed_after_end.0 > 0.0 {
        let owed = money(budget.owed_after_end);
        sentences.push(format!(
            "Of the total, {owed} pays for storage or commitments beyond {}.",
            period.last
        ));
    }
    sentences.push(format!(
        "Allowing for the uncertainty in run times, the total stays within {} nine times in ten.",
        money(total.cautious)
    ));
    sentences.join(" ")
}
