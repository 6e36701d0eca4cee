//! Whether a cluster is bought on demand or on spot.

use crate::catalog::{InstanceType, Market, Price};
use crate::cost::Tariff;
use crate::job::{BackendName, Job, Objective};
use crate::units::DollarsPerHour;

/// What AWS's T types charge for a vCPU-hour above their baseline, which MPI's busy ranks never leave.
const SURPLUS_CREDITS: DollarsPerHour = DollarsPerHour(0.05);

/// For one node. The baseline is not taken off, so it errs high. A user's own price is the whole rate.
fn surcharge(job: &Job, kind: &InstanceType, price: &Price) -> DollarsPerHour {
    let bursts = kind.burstable && kind.provider == "aws" && kind.family.starts_with('t');
    let busy = if job.search.hardware_threads { kind.vcpus.0 } else { kind.cores.0 };
    SURPLUS_CREDITS * if bursts && !price.is_users { f64::from(busy) } else { 0.0 }
}

pub fn offer_in<'a>(
    job: &Job,
    kind: &'a InstanceType,
    region: Option<&str>,
    nodes: u32,
    market: Market,
) -> Option<(&'a Price, Tariff)> {
    let price = kind.price(region, market)?;
    let tariff = Tariff::new(
        kind,
        nodes,
        (price.per_hour + surcharge(job, kind, price)) * job.search.price_factor,
    );
    let spot = &job.execution.spot;
    Some((price, if market == Market::Spot { tariff.on_spot(spot, nodes) } else { tariff }))
}

/// The price and tariff in the market that the job asks for. A job that asks for none gets spot only
/// if mpick can restart it, it has no deadline, and spot serves its objective better.
pub fn offer<'a>(
    job: &Job,
    kind: &'a InstanceType,
    region: Option<&str>,
    nodes: u32,
) -> Option<(&'a Price, Tariff)> {
    let spot = &job.execution.spot;
    let offer_in = |market| offer_in(job, kind, region, nodes, market);
    let usual = offer_in(job.search.market.unwrap_or(Market::OnDemand))?;
    let is_open = job.search.market.is_none()
        && job.goal.deadline.is_none()
        && job.execution.backend.is_none_or(|backend| backend == BackendName::Cloud);
    let Some(restart) = spot.restart.as_ref().filter(|_| is_open) else { return Some(usual) };
    let serves_better = |(_, tariff): &(_, Tariff)| {
        let delay = tariff.elapsed(restart.every).0 / restart.every.0;
        let cost = delay * tariff.machines.0 / usual.1.machines.0;
        match job.goal.objective {
            Objective::Time => false,
            Objective::Cost => cost < 1.0,
            Objective::Balance => cost * delay < 1.0,
        }
    };
    offer_in(Market::Spot).filter(serves_better).or(Some(usual))
}
