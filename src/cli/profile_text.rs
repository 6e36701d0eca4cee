//! A profile, for reading.

use super::output::{self, count, labelled};
use mpick::figures::{bytes, grouped, whole_percent};
use mpick::profile::Profile;
use mpick::units::{Gib, Seconds};
use std::collections::BTreeSet;

const MOST_CALLS: usize = 8;
const MOST_NOISE: usize = 8;
/// Steps that are less of a run than this say little of the rest.
const MOST_OF_A_RUN: f64 = 0.8;

fn calls(profile: &Profile, all_seconds: f64) -> String {
    let mut calls: Vec<_> = profile.calls.iter().collect();
    calls.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
    let rows = calls.into_iter().take(MOST_CALLS).map(|(name, total)| {
        let size = |size: f64| if total.bytes > 0 { bytes(size) } else { String::new() };
        let (count, moved) = (total.count as f64, total.bytes as f64);
        let share = format!("{:.1}%", 100.0 * total.seconds / all_seconds);
        vec![name.clone(), share, grouped(count), size(moved), size(moved / count)]
    });
    output::table(&["call", ">time", ">count", ">bytes", ">each"], rows)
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
    let mut noise: Vec<_> = profile.noise.iter().collect();
    noise.sort_by(|a, b| b.lost_seconds.total_cmp(&a.lost_seconds));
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

fn paragraphs(
    label: &str,
    lines: impl IntoIterator<Item = String>,
) -> impl Iterator<Item = String> {
    let lines = lines.into_iter().enumerate();
    lines.map(move |(i, line)| labelled(&format!("{:9}", if i == 0 { label } else { "" }), &line))
}

pub fn text(profile: &Profile) -> String {
    let wall = profile.wall_seconds.map(|wall| format!("The command took {}. ", Seconds(wall)));
    let (wall, digest) = (wall.unwrap_or_default(), &profile.digest);
    let notes = paragraphs("Note:", profile.notes.clone());
    let Some((ranks, seconds)) = profile.ranks.zip(digest.profiled_seconds) else {
        return [wall.trim().to_owned()].into_iter().chain(notes).collect::<Vec<_>>().join("\n");
    };
    let hosts: BTreeSet<_> = profile.by_rank.iter().map(|rank| &rank.host).collect();
    let heading = format!(
        "{wall}{} on {} ran for {} after MPI_Init.",
        count(ranks as usize, "rank"),
        count(hosts.len(), "host"),
        Seconds(seconds)
    );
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
    let lines = (paragraphs("Time:", [time]).chain(paragraphs("Limits:", profile.limits.clone())))
        .chain(paragraphs("Balance:", balance))
        .chain(paragraphs("Messages:", sizes(profile)))
        .chain(paragraphs("Memory:", memory))
        .chain(paragraphs("Steps:", step))
        .chain(paragraphs("Noise:", noise(profile)))
        .chain(notes);
    let calls = calls(profile, seconds * profile.by_rank.len() as f64);
    format!("{heading}\n\n{calls}\n\n{}", lines.collect::<Vec<_>>().join("\n"))
}
