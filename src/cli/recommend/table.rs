//! The cells of a recommendation's tables.

use crate::advice::{Effect, Mark, Row};
use crate::catalog::Market;
use crate::cli::common::output;
use crate::configuration::Configuration;
use crate::space::Candidate;
use crate::units::Dollars;

/// A smaller chance of failing is not worth a note in the table.
pub const NOTABLE_RISK: f32 = 0.1;
pub const HEADINGS: [&str; 10] = [
    "instance type",
    ">nodes",
    ">ranks",
    ">time",
    "80% range",
    ">cost",
    "80% range",
    "basis",
    ">best",
    "",
];

/// The ranks on each node, where they leave a quarter or more of its cores idle.
fn part_filled(candidate: &Candidate) -> Option<String> {
    let own = &candidate.configuration;
    (own.nodes > 1 && 4 * own.threads_per_node() <= 3 * candidate.kind.cores.0)
        .then(|| format!("{} a node", own.ranks_per_node()))
}

fn notes(row: &Row, candidate: &Candidate) -> String {
    let ends = row.marks.iter().filter(|mark| **mark != Mark::Front || row.marks.len() == 1);
    let risk = match row.failure_chance {
        1.0.. => Some("did not finish".to_owned()),
        chance @ NOTABLE_RISK.. => Some(format!("{:.0}% may fail", 100.0 * chance)),
        _ => None,
    };
    let notes = (row.ties_with_pick.then(|| "tie".to_owned()).into_iter())
        .chain(ends.map(Mark::to_string))
        .chain(risk)
        .chain(part_filled(candidate))
        .chain((candidate.market() == Market::Spot).then(|| Market::Spot.to_string()))
        .chain((!row.is_within_limits).then(|| "over limit".to_owned()))
        .chain(Some(candidate.configuration.levels_text()).filter(|levels| !levels.is_empty()));
    notes.collect::<Vec<_>>().join(", ")
}

pub fn cells(rows: &[Row], candidates: &[Candidate]) -> Vec<Vec<String>> {
    let cells = rows.iter().map(|row| {
        let (candidate, [low, time, high]) = (&candidates[row.candidate], row.seconds);
        let Configuration { instance_type, nodes, ranks, .. } = &candidate.configuration;
        let range = |[low, _, high]: [Dollars; 3]| match (low.0, high.0) {
            (low @ 1.0.., high @ 10.0..100.0) => format!("{low:.1}-{high:.1}"),
            _ => format!("{low}-{high}").replace('$', ""),
        };
        vec![
            instance_type.clone(),
            nodes.to_string(),
            ranks.to_string(),
            time.to_string(),
            format!("{low}-{high}"),
            row.cost.map_or("unknown".to_owned(), |cost| cost[1].to_string()),
            row.cost.filter(|cost| cost[2].0 > 0.0).map_or(String::new(), range),
            row.basis.to_string(),
            match row.chance_best {
                ..0.005 => "<1%".to_owned(),
                chance => format!("{:.0}%", 100.0 * chance),
            },
            notes(row, candidate),
        ]
    });
    cells.collect()
}

/// The cost's range, which follows from the time's, makes way for a long name.
pub fn ranking_table(mut rows: Vec<Vec<String>>) -> String {
    const COST_RANGE: usize = 6;
    let mut headings = HEADINGS.to_vec();
    if !output::keeps_words_whole(&headings, &rows) {
        headings.remove(COST_RANGE);
        rows.iter_mut().for_each(|row| drop(row.remove(COST_RANGE)));
    }
    output::table(&headings, rows)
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
