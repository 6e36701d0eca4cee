//! The sentences that explain an answer.

use super::old_prices;
use super::output::{self, Format, count};
use super::question::{Question, QuestionArgs};
use crate::advice::{Advisor, Basis, Effect, Evidence, OddTiming, Row, Tried};
use crate::catalog::Market;
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::figures::whole_percent;
use crate::job::{Goal, Job, Objective};
use crate::space::{Candidate, Exclusion, Space};
use crate::units::Gib;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

const MOST_NOISE_WARNINGS: usize = 5;
/// A smaller share of the time does not limit a job.
const LIMITING_SHARE: f64 = 0.15;
const NOTABLE_MEMORY: Gib = Gib(1.0);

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

/// The configurations that have finished and yet are not ranked, with the reasons.
pub fn timed_but_left_out(question: &Question, space: &Space) -> Option<String> {
    let timed =
        question.evidence.tried.iter().filter(|own| own.is_current() && !own.seconds.is_empty());
    let mut by_reason = BTreeMap::<String, BTreeSet<&str>>::new();
    for Tried { configuration, .. } in timed {
        let kind = question.catalog.find(&configuration.instance_type);
        if let Some(reason) =
            kind.and_then(|kind| space.why_not_offered(&question.job, configuration, kind))
        {
            by_reason.entry(reason).or_default().insert(&configuration.instance_type);
        }
    }
    let groups = by_reason.iter().take(3).map(|(reason, types)| {
        format!("{} ({reason})", types.iter().copied().take(3).collect::<Vec<_>>().join(", "))
    });
    let groups: Vec<String> = groups.collect();
    (!groups.is_empty()).then(|| {
        format!("Runs on {} inform the forecast, but are not ranked.", groups.join(" and "))
    })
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

/// What limits the job, by the profile nearest in scale to the pick.
pub fn what_limits(evidence: &Evidence, pick: &Candidate) -> Option<String> {
    let clean =
        evidence.tried.iter().filter(|own| own.is_current() && own.disturbance.has_clean_run);
    let profiled = clean.filter_map(|own| {
        let (digest, time_use) = own.profile()?;
        Some((&own.configuration, digest.mpi_fraction?, digest, time_use.volume))
    });
    let distance = |own: &Configuration| {
        let apart = |a: u32, b: u32| (f64::from(a) / f64::from(b)).ln().abs();
        let Configuration { nodes, ranks, .. } = pick.configuration;
        apart(own.ranks, ranks) + apart(own.nodes, nodes) + f64::from(*own != pick.configuration)
    };
    let (configuration, in_mpi, digest, volume) =
        profiled.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)))?;
    let [waiting, in_io] =
        [digest.wait_fraction, digest.io_fraction].map(Option::unwrap_or_default);
    let cause = match volume {
        _ if in_io >= LIMITING_SHARE.max(in_mpi) => {
            format!(" and {} in MPI-IO, so the file system limits it", whole_percent(in_io))
        }
        _ if in_mpi < LIMITING_SHARE => {
            ", so cores and memory limit it, not the network".to_owned()
        }
        _ if 2.0 * waiting > in_mpi => {
            ", mostly waiting for busier ranks, which no faster network mends".to_owned()
        }
        Some(..0.5) => ", on many small messages: it needs low latency, or fewer nodes".to_owned(),
        Some(_) => ", on the volume of its messages: it needs network bandwidth".to_owned(),
        None => String::new(),
    };
    Some(format!(
        "On {configuration} the job spent {} of its time in MPI{cause}.",
        whole_percent(in_mpi)
    ))
}

/// The floor that profiles have set, if it is large enough to matter.
pub fn measured_memory(job: &Job, pick: &Candidate) -> Option<String> {
    let own = &pick.configuration;
    let measured = job.needs.measured.as_ref().filter(|measured| measured.covers(&own.factors))?;
    let floor = measured.floor(own.ranks, own.ranks_per_node());
    (floor >= NOTABLE_MEMORY).then(|| {
        format!(
            "By the measured peaks, the pick needs at least {floor} a node, and has {}. \
             Configurations that cannot hold the job are left out.",
            pick.kind.usable_memory()
        )
    })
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

pub fn objective(goal: &Goal, pick: Option<&Row>) -> String {
    let limits =
        [goal.deadline.map(|time| time.to_string()), goal.budget.map(|sum| sum.to_string())];
    let limits: Vec<String> = limits.into_iter().flatten().collect();
    let within =
        if limits.is_empty() { String::new() } else { format!(" within {}", limits.join(" and ")) };
    let is_free = pick.and_then(|row| row.cost).is_some_and(|cost| cost[1].0 == 0.0);
    let least = match goal.objective {
        Objective::Time => "time",
        Objective::Cost if is_free => "time at no cost",
        Objective::Balance if is_free => "time x core-hours at no cost",
        Objective::Cost => "cost",
        Objective::Balance => "time x cost",
    };
    format!("the least {least}{within}")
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

/// Such as "12% less time" or "2.5 times the time".
fn change(ratio: f64, what: &str) -> String {
    match 100.0 * (ratio - 1.0) {
        percent if percent.abs() < 1.0 || ratio.is_nan() => format!("the same {what}"),
        percent @ ..0.0 => format!("{:.0}% less {what}", -percent),
        percent @ ..100.0 => format!("{percent:.0}% more {what}"),
        _ if ratio.is_infinite() => format!("a {what} where the other has none"),
        _ => format!("{ratio:.1} times the {what}"),
    }
}

/// The specs in which `own` is clearly ahead of `other`.
fn edge(own: &Candidate, other: &Candidate) -> String {
    let cores = |c: &Candidate| f64::from(c.busy_cores.0);
    let bandwidth =
        |c: &Candidate| c.kind.memory_gbs.value() * f64::from(c.configuration.nodes) / cores(c);
    let thrift = |c: &Candidate| c.tariff.map_or(f64::NAN, |tariff| cores(c) / tariff.hourly().0);
    let mut edges = [
        ("faster cores", own.kind.core_score.value() / other.kind.core_score.value()),
        ("more memory bandwidth per core", bandwidth(own) / bandwidth(other)),
        ("more cores", cores(own) / cores(other)),
        ("cheaper cores", thrift(own) / thrift(other)),
        (
            "fewer nodes to talk across",
            f64::from(other.configuration.nodes) / f64::from(own.configuration.nodes),
        ),
    ]
    .into_iter()
    .filter(|(_, ratio)| *ratio > 1.1)
    .map(|(edge, _)| edge);
    match (edges.next(), edges.next()) {
        (Some(first), Some(second)) => format!("; it has {first} and {second}"),
        (Some(only), None) => format!("; it has {only}"),
        _ => String::new(),
    }
}

/// Sets the pick beside the best measured row, or else the runner-up.
pub fn why_it_wins(rows: &[Row], candidates: &[Candidate]) -> Option<String> {
    let (pick, rest) = rows.split_first()?;
    let own = &candidates[pick.candidate];
    let mut rivals = rest.iter().filter(|row| row.is_within_limits && row.failure_chance < 1.0);
    let measured = rivals.clone().find(|row| row.basis == Basis::Measured);
    let measured = measured
        .filter(|_| pick.basis != Basis::Measured)
        .map(|row| (row, "the best measured row"));
    let Some((rival, role)) = measured.or_else(|| Some((rivals.next()?, "the runner-up"))) else {
        return Some(format!("{} is the only configuration that fits.", own.configuration));
    };
    let other = &candidates[rival.candidate];
    let time = change(pick.seconds[1].0 / rival.seconds[1].0, "time");
    let cost = pick.cost.zip(rival.cost).map(|(own, other)| change(own[1].0 / other[1].0, "cost"));
    let cost = cost.map_or(String::new(), |cost| format!(" at {cost}"));
    let verb = if pick.basis == Basis::Measured && rival.basis == Basis::Measured {
        "took"
    } else {
        "should take"
    };
    let tie = if rival.ties_with_pick { " That is a tie." } else { "" };
    Some(format!(
        "{} {verb} {time}{cost} beside {role}, {}{}.{tie}",
        own.configuration,
        other.configuration,
        edge(own, other)
    ))
}

pub fn effect_cells(effects: &[Effect]) -> Vec<Vec<String>> {
    let percent = |ratio: f64| format!("{:+.0}%", (100.0 * (ratio - 1.0)).round() + 0.0);
    let rows = effects.iter().map(|effect| {
        let [low, high] = &effect.factor.levels;
        vec![
            format!("  {}", effect.factor.name),
            format!("{low} -> {high}"),
            percent(effect.ratio),
            format!("{} to {}", percent(effect.low), percent(effect.high)),
            if effect.is_clear() { "" } else { "unclear" }.to_owned(),
        ]
    });
    rows.collect()
}

pub fn effects_table(effects: &[Effect]) -> String {
    output::table(
        &["What matters for this job", "at as many cores", ">time", "80% range", ""],
        effect_cells(effects),
    )
}
