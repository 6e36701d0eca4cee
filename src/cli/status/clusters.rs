//! What `status` and `cleanup` say of clusters in a cloud.

use crate::error::{Error, Result};
use crate::job::CloudName;
use crate::launch::{self, Cluster, Inventory};
use crate::runs::Store;
use crate::units::{Dollars, DollarsPerHour};
use serde::Serialize;

#[derive(Serialize)]
pub struct Record {
    workload: String,
    cluster: String,
    provider: CloudName,
    region: String,
    zone: String,
    instance_type: String,
    state: &'static str,
    billed_nodes: u32,
    node_cost_per_hour: DollarsPerHour,
    disk_cost_per_hour: Option<DollarsPerHour>,
    spent: Dollars,
    ids: Vec<String>,
    #[serde(skip)]
    pub line: String,
}

pub fn title(cluster: &Cluster) -> String {
    format!("{}, {cluster}", cluster.workload)
}

/// With no inventory, it has been removed.
fn record(cluster: &Cluster, inventory: Option<&Inventory>, is_abandoned: bool) -> Record {
    let (title, spent, free) = (title(cluster), cluster.bill(), DollarsPerHour(0.0));
    let (state, line) = match inventory {
        None => ("removed", format!("{title}: removed; it cost about {spent}")),
        Some(found) if is_abandoned && !cluster.is_pool_node => {
            ("abandoned", format!("{title}: {found}. It has no run; `mpick cleanup` removes it."))
        }
        Some(found) => ("in use", format!("{title}: {found}")),
    };
    Record {
        workload: cluster.workload.clone(),
        cluster: cluster.id.clone(),
        provider: cluster.place.cloud,
        region: cluster.place.region.clone(),
        zone: cluster.zone.clone(),
        instance_type: cluster.machine.instance_type.clone(),
        state,
        billed_nodes: inventory.map_or(0, Inventory::billed_nodes),
        node_cost_per_hour: inventory.map_or(free, |found| found.node_cost),
        disk_cost_per_hour: inventory.map_or(Some(free), |found| found.disk_cost),
        spent,
        ids: inventory.iter().flat_map(|found| found.ids()).map(str::to_owned).collect(),
        line,
    }
}

/// Removes the clusters whose runs are collected, and lists what the others have.
pub fn survey(
    store: &mut Store,
    workload: Option<&str>,
    problems: &mut Vec<Error>,
) -> Result<Vec<Record>> {
    let (mut records, abandoned) = (Vec::new(), launch::remove_spent(store, workload, problems)?);
    for cluster in Cluster::open(store, workload)? {
        match cluster.inventory() {
            // Saving closes it, once no listing can be behind.
            Ok(found) if cluster.is_removed && found.ids().is_empty() => {
                abandoned.contains(&cluster.id).then(|| cluster.save(store)).transpose()?;
            }
            Ok(found) => {
                records.push(record(&cluster, Some(&found), abandoned.contains(&cluster.id)))
            }
            Err(cause) => problems.push(cluster.still_billing(None, &cause)),
        }
    }
    Ok(records)
}

pub fn remove(
    store: &mut Store,
    workload: Option<&str>,
    problems: &mut Vec<Error>,
) -> Result<Vec<Record>> {
    let removed = launch::remove_idle(store, workload, problems)?;
    Ok(removed.iter().map(|cluster| record(cluster, None, false)).collect())
}
