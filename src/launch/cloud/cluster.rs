//! The record of a cluster: one shared disk, and the sets of nodes that have used it.

use super::provider::{Machine, Place};
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::job::Cloud;
use crate::launch::task::Purpose;
use crate::lock_file;
use crate::runs::Store;
use crate::units::{Dollars, DollarsPerHour, Seconds};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

/// How long after a request its result may first be listed.
const LONGEST_LAG: Seconds = Seconds(900.0);

/// The locks of the clusters that this process sees to. They go when it ends, however it ends.
static CLAIMS: Mutex<BTreeMap<String, File>> = Mutex::new(BTreeMap::new());

/// Since 1970.
pub fn now() -> Seconds {
    Seconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64())
}

/// What became of the nodes under a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    /// They saw it to its end.
    Whole,
    Lost,
    /// Their lifetime ran out.
    Expired,
    Cancelled,
}

/// One set of nodes, from the request for it to its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stint {
    /// It is there only to fetch what the disk holds.
    pub is_reader: bool,
    pub nodes: u32,
    /// Of one node.
    pub price: DollarsPerHour,
    pub minimum: Seconds,
    pub began: Seconds,
    /// All its nodes were granted.
    #[serde(default)]
    pub is_created: bool,
    pub ready: Option<Seconds>,
    /// The first node's, within its network.
    pub address: Option<String>,
    /// When the nodes end themselves at the latest.
    pub expires: Seconds,
    pub ended: Option<Seconds>,
}

/// It is kept in the store as JSON, so a field may be added with a default, but not renamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cluster {
    pub id: String,
    pub workload: String,
    /// Of the run that it was made for.
    #[serde(default)]
    pub purpose: Option<Purpose>,
    pub place: Place,
    pub zone: String,
    pub settings: Cloud,
    pub machine: Machine,
    pub nodes: u32,
    /// What to fetch results with once the nodes are gone, in order of choice.
    pub readers: Vec<Machine>,
    /// Keys and OpenTofu's state, none of which is needed to remove the cluster.
    pub folder: PathBuf,
    pub disk: Option<String>,
    pub stints: Vec<Stint>,
    /// The most that its nodes may be billed.
    pub budget: Dollars,
    /// What stored runs account for.
    pub charged: Dollars,
    /// Of the present run, once it is known.
    pub fate: Option<Fate>,
    pub restarts: u32,
    pub most_restarts: u32,
    /// Restarts that got no nodes.
    #[serde(rename = "shortages")]
    pub setbacks: u32,
    /// The runs that have been collected, with their wall times.
    pub runs: Vec<(Configuration, Seconds)>,
    /// The user left its run to go on alone, so that ending a later wait does not end the run.
    pub is_detached: bool,
    /// It is one node of a Slurm pool, whose name is in `workload`, and has no runs of mpick's.
    pub is_pool_node: bool,
    /// Nothing of it was found. It stays open only while a listing could still be behind.
    pub is_removed: bool,
}

impl Stint {
    /// `found` nodes were removed `at` that time. Any that were never ready had ended themselves by
    /// `ready_within`.
    pub(super) fn end(&mut self, at: Seconds, found: u32, ready_within: Seconds) {
        let is_given_up = self.is_created && self.ready.is_none() && found == 0;
        let by = if is_given_up { self.began + ready_within } else { at };
        self.ended = Some(Seconds(at.0.min(by.0)));
        if !self.is_created && self.ready.is_none() {
            self.nodes = found;
        }
    }

    fn bill(&self, has_lifetime: bool) -> Dollars {
        let end = self.ended.unwrap_or_else(now).0;
        let end = if has_lifetime { end.min(self.expires.0) } else { end };
        self.price * f64::from(self.nodes) * Seconds((end - self.began.0).max(self.minimum.0))
    }
}

fn parse(record: &str) -> Result<Cluster> {
    serde_json::from_str(record)
        .map_err(|cause| Error::bad_input(format!("a cluster in the store is damaged: {cause}")))
}

impl Cluster {
    /// Where the clusters of a store keep their files.
    pub fn root(store: &Store) -> Result<PathBuf> {
        std::path::absolute(store.path().with_file_name(".mpick-clusters"))
            .map_err(|cause| Error::in_file(store.path(), cause))
    }

    /// Those that may have something in a cloud, of one job or of all.
    pub fn open(store: &Store, workload: Option<&str>) -> Result<Vec<Self>> {
        store.open_clusters(workload)?.iter().map(|record| parse(record)).collect()
    }

    /// Every one that a job has had.
    pub fn all(store: &Store, workload: &str) -> Result<Vec<Self>> {
        store.all_clusters(workload)?.iter().map(|record| parse(record)).collect()
    }

    pub fn find(store: &Store, id: &str) -> Result<Option<Self>> {
        store.cluster(id)?.as_deref().map(parse).transpose()
    }

    pub fn load(store: &Store, id: &str) -> Result<Self> {
        Self::find(store, id)?
            .ok_or_else(|| Error::in_file(store.path(), format!("cluster {id} is missing")))
    }

    /// The cluster as it is now, unless another process sees to it.
    pub fn claim(store: &Store, id: &str) -> Result<Option<Self>> {
        lock(&Self::root(store)?, id)?.then(|| Self::load(store, id)).transpose()
    }

    /// Lets other processes see to a job's clusters. Failing that, they can once this one ends.
    pub fn release_all_of(store: &Store, workload: &str) {
        if let (Ok(open), Ok(mut claims)) = (Self::open(store, Some(workload)), CLAIMS.lock()) {
            claims.retain(|id, _| open.iter().all(|cluster| cluster.id != *id));
        }
    }

    pub fn is_claimed(id: &str) -> bool {
        CLAIMS.lock().is_ok_and(|claims| claims.contains_key(id))
    }

    pub fn save(&self, store: &mut Store) -> Result<()> {
        let record =
            serde_json::to_string(self).map_err(|cause| Error::in_file(&self.folder, cause))?;
        store.put_cluster(&self.id, &self.workload, &record, !self.is_removed || self.is_in_doubt())
    }

    /// Whether a request that was cut short could still show up in a listing.
    pub(super) fn is_in_doubt(&self) -> bool {
        let is_recent = |stint: &Stint| stint.ended.is_none_or(|ended| now() < ended + LONGEST_LAG);
        self.stints.iter().any(|stint| stint.ready.is_none() && is_recent(stint))
    }

    /// The nodes that have been asked for, and that mpick has not removed.
    pub fn present(&self) -> Option<&Stint> {
        self.stints.last().filter(|stint| stint.ended.is_none())
    }

    /// Whether there should be nodes that ssh can reach.
    pub fn is_ready(&self) -> bool {
        self.present().is_some_and(|stint| stint.ready.is_some()) && self.folder.exists()
    }

    pub fn has_been_down_less_than(&self, time: Seconds) -> bool {
        self.stints.last().and_then(|stint| stint.ended).is_some_and(|ended| now() < ended + time)
    }

    pub fn has_only_a_reader(&self) -> bool {
        self.stints.last().is_some_and(|stint| stint.is_reader)
    }

    /// What its nodes have cost so far, at the catalog's prices.
    pub fn bill(&self) -> Dollars {
        self.stints
            .iter()
            .fold(Dollars(0.0), |sum, stint| sum + stint.bill(!self.settings.no_lifetime))
    }

    /// How long all nodes can be up on what is left of the budget.
    pub fn affordable(&self) -> Seconds {
        match self.machine.price.0 * f64::from(self.nodes) {
            0.0 => Seconds(f64::INFINITY),
            hourly => Seconds::HOUR * ((self.budget.0 - self.bill().0) / hourly),
        }
    }

    /// Nodes that ended while nobody looked were billed only until they last showed life.
    pub fn last_seen_working(&mut self, seen: Seconds) {
        let is_working = |stint: &&mut Stint| !stint.is_reader && stint.ready.is_some();
        let working = self.stints.iter_mut().rfind(is_working).filter(|stint| stint.began < seen);
        if let Some(ended) = working.and_then(|stint| stint.ended.as_mut()) {
            ended.0 = ended.0.min((seen + Seconds::MINUTE).0);
        }
    }

    pub fn ssh_options(&self) -> Vec<String> {
        vec!["-F".to_owned(), self.folder.join("ssh_config").to_string_lossy().into_owned()]
    }
}

impl std::fmt::Display for Cluster {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = if self.zone.contains(&self.place.region) {
            self.zone.clone()
        } else {
            format!("{} {}", self.place.region, self.zone)
        };
        f.write_str(format!("cluster {} on {} {place}", self.id, self.place.cloud).trim_end())
    }
}

/// Whether this process now sees to the cluster.
pub(super) fn lock(root: &Path, id: &str) -> Result<bool> {
    if Cluster::is_claimed(id) {
        return Ok(true);
    }
    let file = lock_file::try_for(&root.join(format!("{id}.lock")))
        .map_err(|cause| Error::in_file(root, format!("cannot write here: {cause}")))?;
    let Some(file) = file else { return Ok(false) };
    if let Ok(mut claims) = CLAIMS.lock() {
        claims.insert(id.to_owned(), file);
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_that_gave_up_waiting_are_billed_until_then() {
        let bill = |is_created, found| {
            let mut stint = Stint {
                is_reader: false,
                nodes: 4,
                price: DollarsPerHour(3.0),
                minimum: Seconds(60.0),
                began: Seconds(0.0),
                is_created,
                ready: None,
                address: None,
                expires: Seconds::DAY,
                ended: None,
            };
            stint.end(Seconds::HOUR, found, Seconds(1800.0));
            stint.bill(true).0
        };
        assert_eq!([bill(true, 0), bill(true, 4), bill(false, 1)], [6.0, 12.0, 3.0]);
    }
}
