//! A profile, for reading.

use crate::cli::common::output::{self, count, labelled};
use crate::figures::{bytes, grouped, whole_percent};
use crate::profile::Profile;
use crate::units::{Gib, Seconds};
use std::collections::BTreeSet;

const MOST_CALLS: usize = 8;
const MOST_NOISE: usize = 8;
/// Steps that are less of a run than this say little of the rest.
const MOST_OF_A_RUN: f64 = 0.8;

pub const CALL_HEADINGS: [&str; 5] = ["call", ">time", ">count", ">bytes", ">each"];

/// The call that took longest comes first.
pub fn call_cells(profile: &Profile) -> impl Iterator<Item = Vec<String>> {
    let all_seconds = profile.digest.profiled_seconds.unwrap_or(0.0) * profile.by_rank.len() as f64;
    let mut calls: Vec<_> = profile.calls.iter().collect();
    calls.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
    calls.into_iter().map(move |(name, total)| {
        let size = |size: f64| if total.bytes > 0 { bytes(size) } else { String::new() };
        let (count, moved) = (total.count as f64, total.bytes as f64);
        let share = format!("{:.1}%", 100.0 * total.seconds / all_seconds);
        vec![name.clone(), share, grouped(count), size(moved), size(moved / count.max(1.0))]
    })
}

fn sizes(profile: &Profile) -> Option<String> {
    let all: f64 = profile.message_sizes.iter().map(|class| class.count as f64).sum();
    let under = |limit: u64| {
        let classes = profile.message_sizes.iter().filter(|class| class.most_bytes < limit);
        whole_percent(classes.map(|class| class.count as f64).sum::<f64>() / all)
    };
    let [tiny, small, middling] = [1 << 7, 1 << 15, 1 << 20].map(under);
    (all > 0.0).then(|| {
        format!(
            "{}: {tiny} under 128 B, {small} under 32 KiB, {middling} under 1 MiB.",
            grouped(all)
        )
    })
}

fn noise(profile: &Profile) -> Vec<String> {
    let noise = profile.worst_noise_first();
    let mut lines: Vec<String> =
        noise.iter().take(MOST_NOISE).map(|own| format!("{own}.")).collect();
    match noise.len() {
        0 => lines.push("None was found.".to_owned()),
        all if all > MOST_NOISE => {
            lines.push(format!("--format json has {} more.", all - MOST_NOISE))
        }
        _ => {}
    }
    lines
}

/// `None` for a run that was only timed.
fn ranks_and_seconds(profile: &Profile) -> Option<(u32, f64)> {
    profile.ranks.zip(profile.digest.profiled_seconds)
}

pub fn heading(profile: &Profile) -> String {
    let wall = profile.wall_seconds.map(|wall| format!("The command took {}.", Seconds(wall)));
    let ran = ranks_and_seconds(profile).map(|(ranks, seconds)| {
        let hosts: BTreeSet<_> = profile.by_rank.iter().map(|rank| &rank.host).collect();
        let (ranks, hosts) = (count(ranks as usize, "rank"), count(hosts.len(), "host"));
        format!("{ranks} on {hosts} ran for {} after MPI_Init.", Seconds(seconds))
    });
    wall.into_iter().chain(ran).collect::<Vec<_>>().join(" ")
}

/// Only the first has the label.
fn paragraphs(
    label: &str,
    lines: impl IntoIterator<Item = String>,
) -> impl Iterator<Item = (String, String)> {
    let labels = std::iter::once(label.to_owned()).chain(std::iter::repeat(String::new()));
    labels.zip(lines)
}

fn findings(profile: &Profile) -> Vec<(String, String)> {
    let Some((ranks, _)) = ranks_and_seconds(profile) else { return Vec::new() };
    let digest = &profile.digest;
    let [mpi, waiting, io] = [digest.mpi_fraction, digest.wait_fraction, digest.io_fraction]
        .map(|own| own.unwrap_or(0.0));
    let [compute, communication, waiting, io] =
        [1.0 - mpi - io, mpi - waiting, waiting, io].map(whole_percent);
    let time = format!(
        "{compute} compute, {communication} communication, {waiting} waiting, {io} MPI-IO."
    );
    let balance = profile.imbalance.map(|more| {
        format!("The busiest rank computes {} more than the mean.", whole_percent(more))
    });
    let memory = digest.rank_memory_gib.map(|most| {
        let size = |gib| bytes(Gib(gib).bytes());
        let total = digest.total_memory_gib.map(|total| format!(", and {} in all", size(total)));
        format!("{} at the peak of the largest rank{}.", size(most), total.unwrap_or_default())
    });
    let step = profile.step.map(|step| {
        let advice = match step.fraction >= MOST_OF_A_RUN && profile.has_finished && ranks > 1 {
            true => format!(" For short probes, set `full = {}` under [steps].", step.count),
            false => String::new(),
        };
        let (times, share) = (grouped(step.count as f64), whole_percent(step.fraction));
        format!(
            "{times} of {:.3} ms, which are {share} of the time.{advice}",
            1000.0 * step.seconds
        )
    });
    (paragraphs("Time", [time]).chain(paragraphs("Limits", profile.limits.clone())))
        .chain(paragraphs("Balance", balance))
        .chain(paragraphs("Messages", sizes(profile)))
        .chain(paragraphs("Memory", memory))
        .chain(paragraphs("Steps", step))
        .collect()
}

fn notes(profile: &Profile) -> impl Iterator<Item = (String, String)> {
    paragraphs("Note", profile.notes.clone())
}

/// Without the noise, for which a page has a table.
pub fn remarks(profile: &Profile) -> Vec<(String, String)> {
    findings(profile).into_iter().chain(notes(profile)).collect()
}

fn hanging(paragraphs: impl Iterator<Item = (String, String)>) -> String {
    let lines = paragraphs.map(|(label, text)| {
        let label = if label.is_empty() { label } else { label + ":" };
        labelled(&format!("{label:9}"), &text)
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn text(profile: &Profile) -> String {
    let heading = heading(profile);
    if ranks_and_seconds(profile).is_none() {
        return format!("{heading}\n{}", hanging(notes(profile)));
    }
    let calls = output::table(&CALL_HEADINGS, call_cells(profile).take(MOST_CALLS));
    let remarks = findings(profile).into_iter().chain(paragraphs("Noise", noise(profile)));
    format!("{heading}\n\n{calls}\n\n{}", hanging(remarks.chain(notes(profile))))
}
