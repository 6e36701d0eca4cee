//! Holding applications out, so that no model is tested on one that it has seen.

use super::workload::Workload;
use std::collections::BTreeSet;
use wildmatch::WildMatch;

pub struct Fold<'w, 'a> {
    pub others: Vec<&'w Workload<'a>>,
    pub held_out: Vec<&'w Workload<'a>>,
}

/// Applications that match one pattern of `together` share a fold, and so do all that have no
/// `past` runs to hold out.
pub fn folds<'w, 'a>(
    past: &'w [Workload<'a>],
    tested: &[&'w Workload<'a>],
    together: &[String],
) -> Vec<Fold<'w, 'a>> {
    let group = |own: &Workload| {
        together
            .iter()
            .find(|pattern| WildMatch::new(pattern).matches(&own.app))
            .unwrap_or(&own.app)
            .clone()
    };
    let known: BTreeSet<String> = past.iter().map(group).collect();
    let key = |own: &Workload| Some(group(own)).filter(|group| known.contains(group));
    let keys: BTreeSet<Option<String>> = tested.iter().map(|own| key(own)).collect();
    let fold = |held: Option<String>| Fold {
        others: past.iter().filter(|own| key(own) != held).collect(),
        held_out: tested.iter().copied().filter(|own| key(own) == held).collect(),
    };
    keys.into_iter().map(fold).collect()
}
