//! A pool's study, as tables.

use super::Answer;
use crate::catalog::Term;
use crate::cli::common::output::{self, count, labelled};
use crate::cli::common::prices;
use crate::figures::{money, whole_percent};
use crate::pool::Study;
use crate::report::pool_tables as tables;
use crate::units::Seconds;

const MOST_USERS_SHOWN: usize = 8;

fn users(study: &Study) -> String {
    let table = tables::users(study).first(MOST_USERS_SHOWN).laid_out(output::table);
    match study.users.len().saturating_sub(MOST_USERS_SHOWN) {
        0 => table,
        more => format!("{table}\nand {more} more; --format csv lists all"),
    }
}

/// The term, and the share of it for which a node must be wanted.
fn terms(study: &Study) -> Option<(Term, f64)> {
    study.policy.term.zip(study.policy.break_even(&study.rates))
}

pub fn commitment(study: &Study) -> String {
    let Some((term, share)) = terms(study) else {
        return "None; every node is on demand.".to_owned();
    };
    format!(
        "A node is committed for {term} once it has been wanted {} of the time. The cost counts that \
         only until the trace ends. Another {} is then still owed, and is lost if demand stops.",
        whole_percent(share),
        money(study.liability),
    )
}

/// A warning, if a node that was busy throughout would not yet have paid for its commitment.
pub fn short_trace(study: &Study) -> Option<String> {
    let (term, share) = terms(study).filter(|_| study.liability.0 > 0.0)?;
    let days_to_pay = (share * term.length().0 / Seconds::DAY.0).ceil() as usize;
    (study.days.len() < days_to_pay).then(|| {
        format!(
            "the trace covers {}, and its commitments pay only if demand lasts {days_to_pay} days. \
             Give a longer trace, or see the pool without them with --term none",
            count(study.days.len(), "day")
        )
    })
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
        prices::remark([&answer.price].into_iter())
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
    let others = (!study.alternatives.is_empty()).then(|| {
        format!("With another policy:\n{}", tables::policies(study).laid_out(output::table))
    });
    let parts = [
        Some(title),
        Some(tables::references(study).laid_out(output::table)),
        Some(notes.join("\n")),
        others,
        Some(users(study)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
