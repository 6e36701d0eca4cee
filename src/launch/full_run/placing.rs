//! The map of a full run, from a profile of the job.

use super::{History, telling_run};
use crate::configuration;
use crate::launch::mapped::may_map;
use crate::launch::task::Order;
use crate::runs::{Run, Status};
use crate::tune::ranks::{Gain, Layout, Node, RankMap, Traffic, Verdict, filled};
use crate::units::Seconds;
use std::iter::repeat;

/// A time limit must have this much to spare, for a trial of the map that hangs.
const TIME_FOR_TRIAL: Seconds = Seconds(180.0);
const LAUNCH_JITTER: Seconds = Seconds(10.0);

/// The map if its gain is real, and a sentence about it unless there is nothing to gain.
pub fn map_for(history: History, order: &Order) -> Option<(Option<RankMap>, String)> {
    let pick = Some(&order.configuration).filter(|own| own.nodes > 1 && may_map(history.job))?;
    let longest = order.forecast?[2];
    let has_let_down = |run: &Run| {
        run.is_placed()
            && run.configuration == *pick
            && (run.status != Status::Ok || run.seconds > Some(longest + LAUNCH_JITTER))
    };
    if history.runs.iter().any(has_let_down) {
        return Some((
            None,
            "They stay in blocks, since a run with a map failed or was slower than blocks."
                .to_owned(),
        ));
    }
    if order.limit < longest + TIME_FOR_TRIAL {
        return None;
    }
    let kind = history.catalog.find(&pick.instance_type)?;
    let (profile, traffic, folder) = telling_run::with_ranks_of(history, pick)
        .find_map(|(profile, folder)| {
            Traffic::of_profile(&profile).ok().map(|own| (profile, own, folder))
        })
        .filter(|(_, traffic, _)| traffic.ranks() == pick.ranks)?;
    // The catalog has no sockets. A full node's halves are its sockets if it has two, and do no harm if not.
    let sockets = if pick.threads_per_node() >= kind.cores.0 { 2 } else { 1 };
    let ranks_by_node = filled(pick.ranks, repeat(pick.ranks_per_node()));
    let layout =
        Layout::new(ranks_by_node, sockets, configuration::threads(&pick.factors), None).ok()?;
    let map = RankMap::by_traffic(&traffic, &layout);
    let gain =
        Some(Gain::of(&map, &traffic, &layout, Some(&profile))).filter(|gain| gain.cut() > 0.0)?;
    let verdict = gain.verdict(Some(&profile), Some(Node::of(kind)));
    let words = format!("by the profile of {folder} {}", gain.in_words(verdict));
    Some(match verdict {
        // Only the first node is sure to be there when the results are fetched.
        Verdict::Real => (
            Some(map.with_rank_0_first()),
            format!("A map {words}, and is used unless you pass --no-place."),
        ),
        _ => (None, format!("They stay in blocks. A map {words}.")),
    })
}
