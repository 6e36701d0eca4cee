//! Probing until more would not pay, within a cap on spending.

use super::interrupt;
use super::outcome::Outcome;
use super::session::Session;
use super::task::{Order, Purpose, Task};
use crate::error::{Error, ErrorKind, Result};
use crate::runs::{Failure, Run, Status, Store};
use crate::units::Dollars;

/// With no probe finished, this many crashes mean that it is the job that is broken.
const CRASHES_FOR_BROKEN: usize = 2;
const MOST_FAILURES_IN_A_ROW: usize = 6;
/// Of types that a cloud has no room for, and of probes that lose a node.
const MOST_SETBACKS: usize = 3;

#[derive(Clone, Copy)]
pub struct Limits {
    pub spend: Dollars,
    pub probes: usize,
    /// Start what can be started, and leave it running.
    pub detach: bool,
}

pub enum Event<'a> {
    Started(&'a Task),
    Ended(&'a Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// Nothing more is worth probing.
    Done,
    AtSpend,
    AtCount,
    Detached,
}

/// Why probing cannot go on after these outcomes, if it cannot.
fn breakdown(outcomes: &[Outcome], had_timings: bool) -> Option<Error> {
    let last = outcomes.last()?;
    let crashed = |own: &&Outcome| {
        matches!(own.run, Ok(Run { failure: Some(Failure::Crash | Failure::Preparation), .. }))
    };
    let is_ok = |own: &Outcome| own.run.as_ref().is_ok_and(|run| run.status == Status::Ok);
    let has_timings = had_timings || outcomes.iter().any(is_ok);
    let is_failure = |own: &&Outcome| {
        own.run.as_ref().is_ok_and(|run| run.status == Status::Failed || !has_timings)
    };
    let lost = outcomes.iter().filter(|own| own.has_lost_a_node).count();
    let is_broken = last.run.is_err() && !(last.has_lost_a_node && lost < MOST_SETBACKS)
        || !has_timings && outcomes.iter().filter(crashed).count() >= CRASHES_FOR_BROKEN
        || outcomes.iter().rev().take_while(is_failure).count() >= MOST_FAILURES_IN_A_ROW;
    is_broken.then(|| Error::failed(last.report()))
}

/// The orders that are not under way. One with no price would pass any cap as free.
fn new_among(mut orders: Vec<Order>, running: &[Task]) -> Result<Vec<Order>> {
    orders.retain(|own| running.iter().all(|task| task.order.configuration != own.configuration));
    orders.iter().try_for_each(Order::require_price).map(|()| orders)
}

/// `decide` gives the probes that are worth making next, from the store as it is then and
/// without the types that are in short supply. Each probe's worst case is set aside before it starts.
pub fn probe(
    session: &Session,
    store: &mut Store,
    limits: Limits,
    mut decide: impl FnMut(&mut Store, &[String]) -> Result<Vec<Order>>,
    mut tell: impl FnMut(Event),
) -> Result<(Stop, Vec<Outcome>)> {
    let had_timings =
        store.runs(Some(session.workload()))?.iter().any(|own| own.run.status == Status::Ok);
    let mut running = session.resume(store, Purpose::Probe)?;
    let (mut waiting, mut outcomes) = (Vec::new(), session.collect(store, &mut running)?);
    outcomes.iter().for_each(|outcome| tell(Event::Ended(outcome)));
    let (mut broken, mut is_first_pass) = (breakdown(&outcomes, had_timings), true);
    let (mut scarce, mut shortage) = (Vec::new(), None::<Error>);
    // Clusters take minutes to create, and one that had finished would stand idle meanwhile.
    let is_serial = session.creates_nodes() && !limits.detach;
    loop {
        // The user has agreed to new probes beside those that were resumed.
        if (std::mem::take(&mut is_first_pass) || running.is_empty()) && broken.is_none() {
            match decide(store, &scarce).and_then(|orders| new_among(orders, &running)) {
                Ok(orders) => waiting = orders,
                Err(error) => (waiting, broken) = (Vec::new(), shortage.take().or(Some(error))),
            }
        }
        if is_serial {
            // A probe can then have the nodes of the one before.
            waiting.sort_by_cached_key(|Order { configuration: own, .. }| {
                (own.instance_type.clone(), std::cmp::Reverse(own.nodes))
            });
        }
        let (mut stop, scarce_before) = (Stop::Done, scarce.len());
        for order in std::mem::take(&mut waiting) {
            let reserved = running.iter().map(|task| task.order.worst_cost());
            let committed = outcomes
                .iter()
                .map(|own| own.cost)
                .chain(reserved)
                .fold(session.overhead(store)?, |a, b| a + b);
            let disturbs = running.iter().map(|task| session.would_disturb(&order, task));
            if scarce.contains(&order.configuration.instance_type) {
                continue;
            } else if outcomes.len() + running.len() >= limits.probes {
                stop = Stop::AtCount;
            } else if (committed + order.worst_cost()).0 > limits.spend.0 + 1e-9 {
                stop = Stop::AtSpend;
                waiting.push(order);
            } else if is_serial && !running.is_empty()
                || disturbs.collect::<Result<Vec<bool>>>()?.contains(&true)
            {
                waiting.push(order);
            } else {
                let name = order.configuration.instance_type.clone();
                match session.start(store, order, Dollars(limits.spend.0 - committed.0)) {
                    Ok(task) => {
                        tell(Event::Started(&task));
                        running.push(task);
                    }
                    Err(error)
                        if error.kind() == ErrorKind::Shortage
                            && scarce.len() + 1 < MOST_SETBACKS =>
                    {
                        log::warn!("{error}\nProbing goes on without {name}.");
                        scarce.push(name);
                        shortage = Some(error);
                    }
                    Err(error)
                        if limits.detach
                            && error.kind() != ErrorKind::Billing
                            && interrupt::check().is_ok() =>
                    {
                        broken = Some(error);
                        break;
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        if running.is_empty() && scarce.len() > scarce_before && broken.is_none() {
            continue;
        } else if running.is_empty() {
            return broken.map_or(Ok((stop, outcomes)), Err);
        } else if limits.detach {
            // An error would end the runs that are under way.
            broken.iter().for_each(|cause| log::warn!("{cause}"));
            return Ok((Stop::Detached, outcomes));
        }
        let outcome = session.wait(store, &mut running)?;
        tell(Event::Ended(&outcome));
        let is_reprieve = outcome.trouble().is_none() && outcomes.iter().all(|own| own.run.is_ok());
        outcomes.push(outcome);
        // Probes that are under way are paid for, so they are seen to their end, and may clear the job.
        broken = breakdown(&outcomes, had_timings).or(broken.filter(|_| !is_reprieve));
        waiting.retain(|_| broken.is_none());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::configuration::Configuration;
    use crate::job::{BackendName, Job};
    use crate::space::Space;
    use crate::units::Seconds;

    #[test]
    fn a_probe_with_no_price_is_never_started() {
        let (folder, catalog) = (tempfile::tempdir().unwrap(), Catalog::built_in());
        let job = Job { name: "job".into(), command: "true".into(), ..Job::default() };
        let space =
            Space::among(&job, &catalog, vec![Configuration::new("c6i.large", 1, 1)]).unwrap();
        let priced = Order::new(Purpose::Probe, &job, &space, &space.candidates[0], Seconds::HOUR);
        let session = Session::new(&job, &catalog, folder.path(), BackendName::Ssh).unwrap();
        let mut store = Store::open(&folder.path().join("store")).unwrap();
        let limits = Limits { spend: Dollars(0.0), probes: 1, detach: false };
        let decide =
            |_: &mut Store, _: &[String]| Ok(vec![Order { tariff: None, ..priced.clone() }]);
        let error = probe(&session, &mut store, limits, decide, |_| {}).err().unwrap();
        assert!(error.to_string().starts_with("c6i.large has no price"), "{error}");
    }
}
