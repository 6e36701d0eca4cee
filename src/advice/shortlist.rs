//! A few rows that differ enough to be worth reading.

use super::outlook::Outlook;
use crate::space::Candidate;

const ROWS: usize = 8;
/// So many of the next best are shown, whatever their processor.
const RUNNERS_UP: usize = 2;
/// A row whose score is within this of the pick's is a real alternative.
const WITHIN_REACH: f32 = 0.4;
/// While other processors have such rows to offer, none takes more than this many.
const ROWS_PER_PROCESSOR: usize = 3;
const SAME_CORES: f64 = 1.2;
const SIMILAR_NODES: f64 = 4.0;

fn processor<'a>(candidate: &Candidate<'a>) -> (&'a str, &'a str) {
    let kind = candidate.kind;
    (&kind.provider, kind.processor.as_deref().unwrap_or(&kind.family))
}

/// Another type with the same processor, with about as many cores in all on a similar count of
/// nodes, set up the same way.
pub fn looks_like(a: &Candidate, b: &Candidate) -> bool {
    let apart = |a: u32, b: u32| f64::from(a.max(b)) / f64::from(a.min(b));
    a.kind.name != b.kind.name
        && processor(a) == processor(b)
        && apart(a.busy_cores.0, b.busy_cores.0) < SAME_CORES
        && apart(a.configuration.nodes, b.configuration.nodes) <= SIMILAR_NODES
        && a.configuration.factors == b.configuration.factors
}

/// The rows to show, in the order given: the `required` ones, and the best of the rest.
pub fn choose(
    candidates: &[Candidate],
    outlooks: &[Outlook],
    order: &[usize],
    required: impl Iterator<Item = usize>,
) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    for i in required {
        chosen.extend((!chosen.contains(&i)).then_some(i));
    }
    let pick = &outlooks[order[0]];
    let sound = order.iter().copied().filter(|i| pick.is_risky() || !outlooks[*i].is_risky());
    let near = sound.clone().filter(|i| outlooks[*i].score <= pick.score + WITHIN_REACH);
    // A risky row is shown only where the pick would otherwise seem to have no rival.
    let is_alone = sound.clone().nth(1).is_none();
    let passes: [(Vec<usize>, usize, usize); 4] = [
        (near.clone().collect(), RUNNERS_UP, ROWS),
        (near.collect(), ROWS, ROWS_PER_PROCESSOR),
        (sound.collect(), ROWS, ROWS),
        (order.to_vec(), usize::from(is_alone), ROWS),
    ];
    for (offered, most_new, most_each) in passes {
        let most_rows = ROWS.min(chosen.len() + most_new);
        for i in offered {
            if chosen.len() == most_rows {
                break;
            }
            let own = &candidates[i];
            let kin = chosen.iter().filter(|j| processor(&candidates[**j]) == processor(own));
            let is_shown = |j: &usize| *j == i || looks_like(own, &candidates[*j]);
            if kin.count() < most_each && !chosen.iter().any(is_shown) {
                chosen.push(i);
            }
        }
    }
    order.iter().copied().filter(|i| chosen.contains(i)).collect()
}
