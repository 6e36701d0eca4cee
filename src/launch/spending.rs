//! What the store knows a job to have cost: the runs that mpick made, and its clusters' bills.

use super::cloud::{Cluster, Fate};
use super::task::Purpose;
use crate::budget::{Category, Payer, Payment};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::runs::{Bill, PURPOSE, Run, Status, Store};
use crate::space::busy_cores;
use crate::units::Dollars;
use jiff::civil::Date;
use jiff::{Timestamp, tz::TimeZone};
use std::collections::HashMap;

/// What a run's nodes cost, and its licences. The store has only their sum.
fn costs(run: &Run, job: &Job, catalog: &Catalog) -> Option<(Dollars, Dollars)> {
    let (spent, own) = (run.spent()?.0, &run.configuration);
    let fee = catalog.find(&own.instance_type).map(|kind| job.licence.fee(busy_cores(own, kind)));
    let licences = (fee.unwrap_or_default() * run.wall().unwrap_or_default()).0.min(spent);
    Some((Dollars(spent - licences), Dollars(licences)))
}

fn day(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

pub fn payments(
    store: &Store,
    workload: &str,
    job: &Job,
    catalog: &Catalog,
) -> Result<Vec<Payment>> {
    let damaged = |cause| Error::in_file(store.path(), format!("a date is damaged: {cause}"));
    let payment = |date, category, amount, runs| Payment {
        settles: None,
        date,
        category,
        amount,
        payer: Payer::Workload(workload.to_owned()),
        runs,
        probes: 0,
    };
    let mut payments = Vec::new();
    // A cluster knows its runs only by their configuration and wall time.
    let mut node_costs = HashMap::<_, Vec<Dollars>>::new();
    for (stored_at, run) in store.launched_runs(workload)? {
        let date = day(stored_at.parse().map_err(damaged)?);
        let (category, runs) = match (run.details[PURPOSE].parse(), run.status) {
            (Ok(Purpose::Probe), _) => (Category::Probes, 0),
            (Ok(Purpose::Full), Status::Ok) => (Category::Compute, 1),
            (Ok(Purpose::Full), _) => (Category::Reruns, 0),
            (Ok(Purpose::Network) | Err(_), _) => continue,
        };
        let (nodes, licences) = costs(&run, job, catalog).unzip();
        let probes = (category == Category::Probes).into();
        payments.push(Payment { probes, ..payment(date, category, nodes, runs) });
        payments.extend(licences.map(|fee| payment(date, Category::Licences, Some(fee), 0)));
        let wall = Bill::text_of(run.wall().unwrap_or_default());
        node_costs.entry((run.configuration, wall)).or_default().extend(nodes);
    }
    for cluster in Cluster::all(store, workload)? {
        let Some(last) = cluster.stints.last() else { continue };
        let date = day(Timestamp::from_second(last.began.0 as i64).map_err(damaged)?);
        let (mut rest, mut has_unstored_run) = (cluster.bill(), false);
        for (configuration, wall) in &cluster.runs {
            let stored = node_costs.get_mut(&(configuration.clone(), Bill::text_of(*wall)));
            match stored.and_then(Vec::pop) {
                Some(cost) => rest.0 -= cost.0,
                None => has_unstored_run = true,
            }
        }
        // A run that was restarted has no time to store, but it is done.
        let is_run = has_unstored_run && cluster.restarts > 0 && cluster.fate == Some(Fate::Whole);
        let is_under_way = cluster.present().is_some();
        let category = match cluster.purpose {
            _ if is_run => Category::Compute,
            Some(Purpose::Probe | Purpose::Network) => Category::Probes,
            _ if is_under_way => Category::Compute,
            _ => Category::Reruns,
        };
        payments.push(payment(date, category, Some(Dollars(rest.0.max(0.0))), is_run.into()));
    }
    Ok(payments)
}
