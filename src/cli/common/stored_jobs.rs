//! What to say when the store has no runs under the name that was asked for.

use crate::error::did_you_mean;
use crate::launch::quote;

const MOST_NAMED: usize = 8;

/// `stored` has the latest first.
pub fn none_called(name: &str, stored: &[String]) -> String {
    let hint = did_you_mean(name, stored.iter().map(String::as_str));
    let remedy = match stored.len() {
        0 => "`mpick import FILE` stores some".to_owned(),
        1..=MOST_NAMED => format!("it has runs of {}", stored.join(", ")),
        _ => "`mpick runs --all` lists its jobs".to_owned(),
    };
    format!("the store has no runs of `{name}`{hint}; {remedy}")
}

pub fn none_named(stored: &[String]) -> Option<String> {
    let latest = quote(stored.first()?);
    Some(format!("no stored runs are used; name a job's, such as --workload {latest}"))
}
