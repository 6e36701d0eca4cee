//! What `status` and `cleanup` do about clusters in a cloud, and say of them.

use crate::error::{Error, Result};
use crate::job::CloudName;
use crate::launch::{self, Cluster, Inventory, Removal};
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
    let (mut records, mut abandoned) = (Vec::new(), Vec::new());
    for mut cluster in launch::idle_clusters(store, workload)? {
        if cluster.runs.is_empty() || cluster.is_removed {
            abandoned.push(cluster.id);
        } else {
            problems.extend(cluster.remove(store, Removal::All).err());
        }
    }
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

/// Removes every cluster whose disk holds nothing that is still to be fetched.
pub fn remove(
    store: &mut Store,
    workload: Option<&str>,
    problems: &mut Vec<Error>,
) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for mut cluster in launch::idle_clusters(store, workload)? {
        let is_news = !cluster.is_removed;
        match cluster.remove(store, Removal::All) {
            Ok(()) => records.extend(is_news.then(|| record(&cluster, None, false))),
            Err(error) => problems.push(error),
        }
    }
    let busy =
        Cluster::open(store, workload)?.into_iter().filter(|own| !Cluster::is_claimed(&own.id));
    problems.extend(busy.map(|cluster| launch::in_use(&cluster.id)));
    Ok(records)
}
