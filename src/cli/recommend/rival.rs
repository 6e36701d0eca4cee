//! Why the pick wins: how it differs from its nearest rival.

use crate::advice::{Basis, Row};
use crate::job::Objective;
use crate::model::Point;
use crate::space::Candidate;

/// The ratio at which what the objective does not count should settle a tie.
const CLEAR_LEAD: f64 = 1.1;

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

/// The specs in which `own` is clearly ahead of `other`, and which could explain its gain.
fn edge(own: &Candidate, other: &Candidate, is_faster: bool) -> String {
    let cores = |c: &Candidate| f64::from(c.busy_cores.0);
    let bandwidth = |c: &Candidate| f64::from(Point::new(&c.configuration, c.kind).bandwidth.exp());
    let thrift = |c: &Candidate| c.tariff.map_or(f64::NAN, |tariff| cores(c) / tariff.hourly().0);
    let nodes = |c: &Candidate| f64::from(c.configuration.nodes);
    let mut edges = [
        ("more cores", cores(own) / cores(other), is_faster),
        ("faster cores", own.kind.core_score.value() / other.kind.core_score.value(), is_faster),
        ("more memory bandwidth per core", bandwidth(own) / bandwidth(other), is_faster),
        ("cheaper cores", thrift(own) / thrift(other), true),
        ("fewer nodes to talk across", nodes(other) / nodes(own), true),
    ]
    .into_iter()
    .filter(|(_, ratio, explains)| *explains && *ratio > 1.1)
    .map(|(edge, ..)| edge);
    match (edges.next(), edges.next()) {
        (Some(first), Some(second)) => format!("; it has {first} and {second}"),
        (Some(only), None) => format!("; it has {only}"),
        _ => String::new(),
    }
}

/// Sets the pick beside the best measured row, or else the runner-up.
pub fn why_it_wins(rows: &[Row], candidates: &[Candidate], objective: Objective) -> Option<String> {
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
    let is_faster = pick.seconds[1].0 < rival.seconds[1].0;
    let dearness = pick.cost.zip(rival.cost).map_or(1.0, |(own, other)| own[1].0 / other[1].0);
    let tie = match (rival.ties_with_pick, objective) {
        (false, _) => "",
        (_, Objective::Cost) if pick.seconds[1].0 > CLEAR_LEAD * rival.seconds[1].0 => {
            " That is a tie in cost, so take the other if time matters at all."
        }
        (_, Objective::Time) if dearness > CLEAR_LEAD => {
            " That is a tie in time, so take the other if cost matters at all."
        }
        _ => " That is a tie.",
    };
    Some(format!(
        "Beside {role}, {}, the pick {verb} {time}{cost}{}.{tie}",
        other.configuration,
        edge(own, other, is_faster)
    ))
}
