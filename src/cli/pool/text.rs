//! A pool's study, as tables.

use super::Answer;
use crate::catalog::Term;
use crate::cli::common::old_prices;
use crate::cli::common::output::{self, count, labelled};
use crate::figures::{money, whole_percent};
use crate::pool::Study;
use crate::units::Seconds;

const MOST_USERS_SHOWN: usize = 8;

fn term(term: Option<Term>) -> String {
    term.map_or("none".to_owned(), |term| term.to_string())
}

fn references(study: &Study) -> String {
    let named = [
        ("the pool", study.pool),
        ("everyone alone", study.alone),
        ("a fixed cluster, same wait", study.fixed),
        ("the best commitment in hindsight", study.hindsight),
    ];
    let rows = named.map(|(name, own)| {
        let (saving, used) =
            (whole_percent(study.saving_of(own.cost)), whole_percent(own.utilisation));
        vec![
            name.to_owned(),
            money(own.cost),
            saving,
            own.mean_wait.to_string(),
            used,
            own.nodes.to_string(),
        ]
    });
    output::table(&["", ">cost", ">saving", ">mean wait", ">use", ">committed"], rows)
}

fn alternatives(study: &Study) -> String {
    let rows = study.alternatives.iter().map(|own| {
        let (limit, wait) = (own.wait_limit.to_string(), own.mean_wait.to_string());
        vec![
            limit,
            term(own.term),
            money(own.cost),
            whole_percent(own.saving),
            wait,
            money(own.liability),
        ]
    });
    output::table(&["wait limit", "term", ">cost", ">saving", ">mean wait", ">still owed"], rows)
}

fn users(study: &Study) -> String {
    let rows = study.users.iter().take(MOST_USERS_SHOWN).map(|own| {
        let (cost, alone) = (money(own.cost), money(own.alone_cost));
        vec![
            own.user.clone(),
            own.jobs.to_string(),
            whole_percent(own.share),
            cost,
            alone,
            own.mean_wait.to_string(),
        ]
    });
    let table = output::table(&["user", ">jobs", ">share", ">cost", ">alone", ">mean wait"], rows);
    match study.users.len().saturating_sub(MOST_USERS_SHOWN) {
        0 => table,
        more => format!("{table}\nand {more} more; --format csv lists all"),
    }
}

pub fn commitment(study: &Study) -> String {
    let Some(share) = study.policy.break_even(&study.rates) else {
        return "None; every node is on demand.".to_owned();
    };
    format!(
        "A node is committed for {} once it has been wanted {} of the time. The cost counts that only \
         until the trace ends. Another {} is then still owed: if demand stopped, that would be lost, \
         and the saving would be {}.",
        term(study.policy.term),
        whole_percent(share),
        money(study.liability),
        whole_percent(study.saving_of(study.pool.cost + study.liability))
    )
}

pub fn prices(answer: &Answer) -> String {
    let Study { policy, rates, .. } = &answer.study;
    let committed = policy.term.and_then(|term| rates.committed(term));
    let billed = match policy.increment {
        Seconds(0.0) => "second".to_owned(),
        Seconds::HOUR => "hour".to_owned(),
        increment => increment.to_string(),
    };
    format!(
        "{}{} on demand{}, billed by the {billed}{}{}",
        answer
            .region
            .as_ref()
            .map_or(String::new(), |region| format!("{} {region}, ", answer.provider)),
        rates.on_demand,
        committed.map_or(String::new(), |rate| format!(" and {rate} committed")),
        answer.price.date.as_ref().map_or(String::new(), |date| format!(", as of {date}")),
        old_prices::remark([&answer.price].into_iter())
    )
}

pub fn text(answer: &Answer) -> String {
    let study = &answer.study;
    let title = format!(
        "{} of {} over {} ({} skipped), replayed on {}",
        count(study.jobs, "job"),
        count(study.users.len(), "user"),
        count(study.days.len(), "day"),
        study.skipped_jobs,
        answer.instance_type
    );
    let size = format!(
        "At most {} had work at once, and no job waited over {}.",
        count(study.peak_nodes as usize, "node"),
        study.longest_wait
    );
    let notes = [
        labelled("Size:  ", &size),
        labelled("Commit:", &commitment(study)),
        labelled("Prices:", &prices(answer)),
    ];
    let others = (!study.alternatives.is_empty())
        .then(|| format!("With another policy:\n{}", alternatives(study)));
    let parts =
        [Some(title), Some(references(study)), Some(notes.join("\n")), others, Some(users(study))];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
