//! Lost time by rank and time, with the noise that was found in it.

use super::Measured;
use super::ranks::{self, Groups};
use crate::figures::whole_percent;
use crate::profile::Noise;
use crate::report::chart::{Area, Axis, BLUE, BROWNS, Cells, Chart, Plot, SHADES, Unit, key_below};
use crate::report::page::{MOST_ROWS, Section, Table};
use crate::units::Seconds;
use std::collections::BTreeSet;

/// The percentages at which shades start and end. They are fixed, so that a quiet run looks quiet.
const EDGES: [u8; SHADES + 1] = [0, 2, 5, 10, 20, 35, 50, 100];
const ROW_HEIGHT: f64 = 40.0;
const MOST_HEIGHT: f64 = 384.0;
const MOST_NUMBERED: usize = 12;

/// In which round numbers mark a run this long, and its seconds.
fn time_unit(seconds: f64) -> (&'static str, f64) {
    match seconds {
        ..0.1 => ("milliseconds", 0.001),
        ..300.0 => ("seconds", 1.0),
        ..18_000.0 => ("minutes", 60.0),
        _ => ("hours", 3600.0),
    }
}

/// Each run of neighbouring rows that suffered, as a host's ranks need not be consecutive.
fn spans_of(noise: &Noise, rows: Groups) -> Vec<[f64; 2]> {
    let Some(worst) = noise.rank else { return vec![rows.span(0..rows.count())] };
    let hit: BTreeSet<usize> =
        noise.ranks.iter().chain([&worst]).map(|own| rows.of(*own)).collect();
    let hit = Vec::from_iter(hit);
    hit.chunk_by(|a, b| a + 1 == *b).map(|own| rows.span(own[0]..own[0] + own.len())).collect()
}

fn mark(map: &mut Plot, noise: &[&Noise], rows: Groups, unit: f64) {
    for (number, own) in (1..).zip(noise).take(MOST_ROWS) {
        let [start, end] = [own.start_seconds, own.end_seconds].map(|time| time / unit);
        let spans = spans_of(own, rows).into_iter();
        let parts: Vec<_> = spans.map(|[top, bottom]| [[start, top], [end, bottom]]).collect();
        map.frames(BLUE, "noise", &parts, &format!("{number}: {own}"));
        if number <= MOST_NUMBERED {
            let rank = own.rank.map_or(parts[0][0][1].midpoint(parts[0][1][1]), f64::from);
            map.label([start, rank], &format!("#{number}"));
        }
    }
}

fn chart(run: &Measured, rows: Groups, noise: &[&Noise]) -> Chart {
    let (unit_name, unit) = time_unit(run.seconds);
    let end = run.seconds / unit;
    let x = Axis::linear(&format!("{unit_name} after MPI_Init"), Unit::Number, [end]).tight();
    let y = ranks::down("rank", run.ranks);
    let left = (1.2 * y.widest_name().unwrap_or(0.0)).round() + 40.0;
    let height = (ROW_HEIGHT * rows.count() as f64).min(MOST_HEIGHT);
    let mut map = Plot::new(x, y, Area::wide(left, height));
    let shade = |percent: &u8| EDGES[1..SHADES].partition_point(|edge| edge <= percent);
    let lost = run.profile.heat.lost_percent.iter().zip(rows.split(&run.profile.by_rank));
    let shades = lost.map(|(row, recorded)| {
        row.iter().map(|percent| recorded.first().map(|_| shade(percent))).collect()
    });
    let [top, bottom] = rows.span(0..rows.count());
    map.cells(&Cells { scale: BROWNS, rows: shades.collect() }, [[0.0, top], [end, bottom]]);
    ranks::strike_unrecorded(&mut map, run, rows);
    ranks::part_hosts(&mut map, run, false);
    mark(&mut map, noise, rows, unit);
    let key =
        key_below(&map, "share of the time lost", BROWNS, EDGES.map(|edge| format!("{edge}%")));
    Chart::new("The share of time lost, by rank and time, with the noise framed", vec![map, key])
}

fn cells(noise: &&Noise) -> Vec<String> {
    let rank = match (noise.rank, noise.ranks.len()) {
        (None, _) => "all".to_owned(),
        (Some(rank), ..=1) => rank.to_string(),
        (Some(rank), count) => format!("{rank} and {} more", count - 1),
    };
    let times = [noise.start_seconds, noise.end_seconds, noise.lost_seconds];
    let [start, end, lost] = times.map(|time| Seconds(time).to_string());
    let host = noise.host.clone().unwrap_or_default();
    vec![
        rank,
        host,
        start,
        end,
        lost,
        whole_percent(noise.slowdown),
        noise.what_suffered().to_owned(),
    ]
}

pub fn section(run: &Measured) -> Section {
    let heat = &run.profile.heat;
    let noise = run.profile.worst_noise_first();
    let rows = heat.lost_percent.first().map(|_| Groups::new(run.ranks, heat.ranks_per_row));
    let shading = rows.map(|rows| {
        format!(
            "A rank loses time when it has no CPU, or when work or messages that repeat take \
             longer than they did before.{} ",
            rows.explained("A row shows the worst of")
        )
    });
    let found = match noise.len() {
        0 => "No noise was found.",
        _ => "The noise that was found is framed, and numbered from the worst.",
    };
    let headings = ["rank", "host", ">from", ">to", ">lost", ">slower by", "what suffered"];
    Section {
        name: "heat",
        heading: "Where and when time was lost",
        text: shading.unwrap_or_default() + found,
        chart: rows.map(|rows| chart(run, rows, &noise)),
        table: Table::new(&headings, noise.iter().map(cells)).shortened().numbered(),
    }
}
