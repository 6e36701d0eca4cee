//! The tables that a pool's page and the terminal share.

use crate::figures::{grouped, money, whole_percent};
use crate::pool::{Reference, Study};
use crate::report::Table;

/// The pool first.
pub(super) fn ways(study: &Study) -> [(&'static str, Reference); 4] {
    [
        ("the pool", study.pool),
        ("everyone alone", study.alone),
        ("a fixed cluster, same wait", study.fixed),
        ("the best commitment in hindsight", study.hindsight),
    ]
}

pub fn references(study: &Study) -> Table {
    let row = |(name, own): (&str, Reference)| {
        let [saving, used] = [study.saving_of(own.cost), own.utilisation].map(whole_percent);
        let (wait, nodes) = (own.mean_wait.to_string(), grouped(own.nodes.into()));
        vec![name.to_owned(), money(own.cost), saving, wait, used, nodes]
    };
    let mut rows = Vec::from(ways(study).map(row));
    if study.liability.0 > 0.0 {
        let mut stopped =
            vec!["the pool, if demand then stops".to_owned(), money(study.cost_if_demand_stops())];
        stopped.resize(rows[0].len(), String::new());
        rows.insert(1, stopped);
    }
    let headings = ["", ">cost", ">saving", ">mean wait", ">use", ">committed"];
    Table::new(&headings, rows).stressing(Some(0))
}

pub fn policies(study: &Study) -> Table {
    let rows = study.alternatives.iter().map(|own| {
        vec![
            own.wait_limit.to_string(),
            own.term.map_or("none".to_owned(), |term| term.to_string()),
            money(own.cost),
            whole_percent(own.saving),
            own.mean_wait.to_string(),
            money(own.liability),
        ]
    });
    Table::new(&["wait limit", "term", ">cost", ">saving", ">mean wait", ">still owed"], rows)
}

pub fn users(study: &Study) -> Table {
    let rows = study.users.iter().map(|own| {
        vec![
            own.user.clone(),
            grouped(own.jobs as f64),
            whole_percent(own.share),
            money(own.cost),
            money(own.alone_cost),
            own.mean_wait.to_string(),
        ]
    });
    Table::new(&["user", ">jobs", ">share", ">in the pool", ">alone", ">mean wait"], rows)
}
