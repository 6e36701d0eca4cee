//! The bytes that each rank sent to each other.

use super::ranks::{self, Groups};
use super::{MOST_LISTED, Measured};
use crate::figures::{bytes, grouped, whole_percent};
use crate::profile::RankTotal;
use crate::report::chart::{Area, BLUES, Cells, Chart, Plot, SHADES, WIDTH, key_below};
use crate::report::page::{Section, Table};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const NAME: &str = "traffic";
const HEADING: &str = "Who sends to whom";
const NEVER_IN_IT: &str =
    "Rooted and reducing collectives are never in the matrix, as only MPI knows their routes.";
const MOST_CELLS_ACROSS: u32 = 128;
/// In pixels.
const CELL_SIDE: f64 = 64.0;
const MOST_SIDE: f64 = 512.0;
/// So that a few tiny messages do not leave all the large ones in one shade.
const MOST_DOUBLINGS_IN_A_SHADE: i32 = 3;

/// Bytes by the groups of their sender and their receiver.
fn matrix(by_rank: &[RankTotal], groups: Groups) -> Vec<Vec<f64>> {
    let mut matrix = vec![vec![0.0; groups.count()]; groups.count()];
    for own in by_rank {
        let row = &mut matrix[groups.of(own.rank)];
        own.sent_to.iter().for_each(|(peer, sent, _)| row[groups.of(*peer)] += *sent as f64);
    }
    matrix
}

/// The powers of two at which shades start and end. The lightest also has all that is less.
fn edges(matrix: &[Vec<f64>]) -> [f64; SHADES + 1] {
    let powers = matrix.iter().flatten().filter(|sent| **sent > 0.0).map(|sent| sent.log2() as i32);
    let (least, most) = (powers.clone().min().unwrap_or(0), powers.max().unwrap_or(0));
    let step = ((most - least) / SHADES as i32 + 1).min(MOST_DOUBLINGS_IN_A_SHADE);
    let first = (most + 1 - step * SHADES as i32).max(0);
    std::array::from_fn(|edge| 2_f64.powi(first + step * edge as i32))
}

fn chart(run: &Measured, groups: Groups, matrix: &[Vec<f64>]) -> Chart {
    let side = (CELL_SIDE * groups.count() as f64).min(MOST_SIDE);
    let area = Area { left: (WIDTH - side) / 2.0, top: 8.0, width: side, height: side };
    let (x, y) = (ranks::across("to rank", run.ranks), ranks::down("from rank", run.ranks));
    let (mut map, edges) = (Plot::new(x, y, area), edges(matrix));
    let shade =
        |sent: &f64| (*sent > 0.0).then(|| edges[1..SHADES].partition_point(|edge| edge <= sent));
    let rows = matrix.iter().map(|row| row.iter().map(shade).collect()).collect();
    map.cells(&Cells { scale: BLUES, rows }, groups.span(0..groups.count()).map(|end| [end; 2]));
    ranks::strike_unrecorded(&mut map, run, groups);
    ranks::part_hosts(&mut map, run, true);
    let mut names = edges.map(bytes);
    names[0] = "less".to_owned();
    let key = key_below(&map, "bytes sent, on a log scale; white is none", BLUES, names);
    Chart::new("The bytes sent from each rank to each other", vec![map, key])
}

fn host_of(by_rank: &[RankTotal], rank: u32) -> Option<&str> {
    let place = by_rank.binary_search_by_key(&rank, |own| own.rank).ok()?;
    Some(&by_rank[place].host)
}

fn heaviest_pairs(by_rank: &[RankTotal]) -> Table {
    // There may be millions, so only the heaviest so far are kept.
    let mut heaviest = BinaryHeap::new();
    for own in by_rank {
        for &(peer, sent, messages) in own.sent_to.iter().filter(|(_, sent, _)| *sent > 0) {
            let pair = (Reverse(sent), own.rank, peer, messages);
            if heaviest.len() < MOST_LISTED {
                heaviest.push(pair);
            } else if let Some(mut lightest) = heaviest.peek_mut().filter(|own| pair < **own) {
                *lightest = pair;
            }
        }
    }
    let rows = heaviest.into_sorted_vec().into_iter().map(|(Reverse(sent), from, to, messages)| {
        let host = |rank| host_of(by_rank, rank).unwrap_or_default().to_owned();
        let (sent, messages) = (bytes(sent as f64), grouped(messages as f64));
        vec![from.to_string(), host(from), to.to_string(), host(to), sent, messages]
    });
    Table::new(&[">from rank", "on", ">to rank", "on", ">bytes", ">messages"], rows)
}

/// What ranks sent beyond the peers that they had room to list.
fn unlisted(by_rank: &[RankTotal]) -> f64 {
    let beyond = |own: &RankTotal| {
        own.sent_to.iter().fold(own.sent_bytes, |rest, (_, sent, _)| rest.saturating_sub(*sent))
    };
    by_rank.iter().map(|own| beyond(own) as f64).sum()
}

fn coverage(listed: f64, unlisted: f64) -> String {
    let all = listed + unlisted;
    let (sent, share) = (bytes(all), unlisted / all);
    let share = match share {
        0.0 => return format!("The matrix has all of the {sent} that ranks sent to one another."),
        ..0.01 => "under 1%".to_owned(),
        _ => whole_percent(share),
    };
    format!(
        "Of the {sent} that ranks sent to one another, {share} is not in the matrix, as a rank \
         lists only so many peers."
    )
}

pub fn section(run: &Measured) -> Section {
    let (by_rank, groups) = (&run.profile.by_rank, Groups::at_most(MOST_CELLS_ACROSS, run.ranks));
    let matrix = matrix(by_rank, groups);
    let (listed, unlisted): (f64, _) = (matrix.iter().flatten().sum(), unlisted(by_rank));
    if listed == 0.0 {
        let cause = match run.ranks {
            1 => "There was only one rank.".to_owned(),
            _ if unlisted > 0.0 => format!("{} {NEVER_IN_IT}", coverage(listed, unlisted)),
            _ => format!("No rank is known to have sent another any bytes. {NEVER_IN_IT}"),
        };
        return Section::of_words(NAME, HEADING, cause);
    }
    Section {
        name: NAME,
        heading: HEADING,
        text: format!(
            "{} {NEVER_IN_IT}{} The table has the heaviest pairs.",
            coverage(listed, unlisted),
            groups.explained("A cell is the sum between two groups of")
        ),
        chart: Some(chart(run, groups, &matrix)),
        table: heaviest_pairs(by_rank),
    }
}
