//! The sentences that explain an answer.

use super::old_prices;
use super::output::{self, Format, count};
use super::question::{Question, QuestionArgs};
use crate::advice::{Advisor, Evidence, OddTiming, Tried};
use crate::catalog::Market;
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::figures::whole_percent;
use crate::space::{Candidate, Exclusion, Space};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

const MOST_NOISE_WARNINGS: usize = 5;

/// The answer to `--why`, if that was asked. It takes the place of all else that a command does.
pub fn answer_why(args: &QuestionArgs, question: &Question) -> Option<Result<()>> {
    let name = args.why.as_ref()?;
    Some(question.space().and_then(|space| print_why(name, question, &space, args.output.format)))
}

pub fn print_why(name: &str, question: &Question, space: &Space, format: Format) -> Result<()> {
    let kind = question.catalog.require(name).map_err(Error::bad_input)?;
    let own = space.candidates.iter().filter(|candidate| candidate.kind.name == kind.name);
    let layouts: BTreeSet<_> =
        own.map(|c| (c.configuration.nodes, c.configuration.ranks)).collect();
    let reason = space.why_not(kind);
    let record =
        json!({"instance_type": kind.name, "considered": reason.is_none(), "reason": reason});
    let layouts: Vec<_> =
        layouts.iter().map(|(nodes, ranks)| format!("{nodes} ({ranks})")).collect();
    match (format, reason) {
        (Format::Json, _) => output::print_json(&record),
        (Format::Csv, _) => output::print_csv(&[], &[record]),
        (Format::Table, Some(reason)) => {
            output::print(&format!("{} is left out: {reason}.", kind.name))
        }
        (Format::Table, None) => output::print(&output::labelled(
            &kind.name,
            &format!(
                "is considered on these nodes (ranks): {}. `mpick recommend --all` shows where it ranks.",
                layouts.join(", ")
            ),
        )),
    }
}

/// The advisor, or why the job can run nowhere.
pub fn require_advisor<'a>(question: &'a Question, space: &'a Space) -> Result<Advisor<'a>> {
    question.advisor(space).ok_or_else(|| nothing_can_run(question, space))
}

pub fn nothing_can_run(question: &Question, space: &Space) -> Error {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    let is_asked_for = |own: &&Exclusion| {
        question.catalog.find(&own.instance_type).is_some_and(|kind| !space.is_outside(kind))
    };
    let asked_for: Vec<&Exclusion> = space.excluded.iter().filter(is_asked_for).collect();
    for excluded in if asked_for.is_empty() { space.excluded.iter().collect() } else { asked_for } {
        by_reason.entry(&excluded.reason).or_default().push(&excluded.instance_type);
    }
    let mut reasons: Vec<_> = by_reason.into_iter().collect();
    reasons.sort_by_key(|(_, types)| std::cmp::Reverse(types.len()));
    let lines = reasons.iter().take(6).map(|(reason, types)| match types.len() {
        1 => format!("\n  {}: {reason}", types[0]),
        all => format!("\n  {} and {} more: {reason}", types[0], all - 1),
    });
    Error::nothing_fits(format!(
        "the job can run on no configuration in this search. The commonest reasons:{}\n\
         Widen --nodes, --types or --region; --why TYPE gives any type's reason.",
        lines.collect::<String>()
    ))
}

pub fn warn_of_unknown_type(name: &str) {
    output::warn(&format!(
        "the runs on {name} are not used, as it is not in the catalog; add it with --catalog FILE"
    ));
}

fn warn_of_noise(evidence: &Evidence) {
    let current = evidence.tried.iter().filter(|own| own.is_current());
    let noisy: Vec<&Tried> = current.filter(|own| own.disturbance.is_only_noisy()).collect();
    for Tried { configuration, disturbance: noise, .. } in noisy.iter().take(MOST_NOISE_WARNINGS) {
        let hosts: Vec<&str> = noise.hosts.iter().map(String::as_str).collect();
        let place = match hosts[..] {
            [] => String::new(),
            _ => format!(", worst on {}", hosts.join(" and ")),
        };
        let fate = match noise.awaits_repeat() {
            true => "That counts for less, and not as measured, until it is repeated",
            false => "No repeat was clean, so that is taken to be how it runs",
        };
        output::warn(&format!(
            "{} on {configuration} lost {}{} of the time to noise{place}. {fate}",
            count(noise.noisy_runs as usize, "run"),
            if noise.noisy_runs > 1 { "up to " } else { "" },
            whole_percent(noise.lost),
        ));
    }
    if let Some(more @ 1..) = noisy.len().checked_sub(MOST_NOISE_WARNINGS) {
        output::warn(&format!("the runs on {} were noisy too", count(more, "more configuration")));
    }
}

pub fn warn_of_runs(question: &Question, advisor: &Advisor) {
    question.unused_store.iter().for_each(|remark| output::warn(remark));
    let evidence = &question.evidence;
    for name in &evidence.unknown_levels {
        output::warn(&format!(
            "some runs give no level of `{name}` that the job lists, so they do not count as measured"
        ));
    }
    let mut all = evidence.tried.iter().map(|tried| &tried.configuration);
    let is_crowded = |own: &&Configuration| {
        let cpus = own.threads_per_node();
        question.catalog.find(&own.instance_type).is_some_and(|kind| cpus > kind.vcpus.0)
    };
    if let Some(crowded) = all.find(is_crowded) {
        output::warn(&format!("{crowded} has more ranks than vCPUs; check its ranks and nodes"));
    }
    for (what, runs) in &evidence.changes {
        let runs = count(*runs, "run");
        output::warn(&format!(
            "{what} has changed since {runs}; older runs guide the forecast, but do not count as measured"
        ));
    }
    for name in &evidence.unknown_types {
        warn_of_unknown_type(name);
    }
    warn_of_noise(evidence);
    for OddTiming { configuration, seconds, ratio, is_set_aside } in &advisor.odd {
        let (times, way) =
            if *ratio > 1.0 { (*ratio, "slower") } else { (ratio.recip(), "faster") };
        let fate = if *is_set_aside {
            "It is set aside"
        } else {
            "It stands, as too few runs speak against it"
        };
        output::warn(&format!(
            "{seconds} on {configuration} is {times:.0} times {way} than the other runs suggest. {fate}; check its log, and repeat it"
        ));
    }
}

/// Where the prices of these candidates come from, and their date.
pub fn prices<'a>(candidates: impl Iterator<Item = &'a Candidate<'a>> + Clone) -> String {
    let remark = old_prices::remark(candidates.clone().filter_map(|candidate| candidate.price));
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
