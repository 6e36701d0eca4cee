//! Finding a cluster's parts by their tag, and removing them.

use super::cluster::{Cluster, now};
use super::provider::{self, Kind, Resource};
use crate::error::{Error, Result};
use crate::launch::shell::output;
use crate::runs::Store;
use crate::units::{DollarsPerHour, Seconds};
use std::time::Duration;

/// Metal instances take many minutes to go.
const PATIENCE: Seconds = Seconds(1200.0);
/// Rounds in a row in which a tool fails and nothing goes.
const MOST_SETBACKS: u32 = 5;
/// Listings lag behind requests, so after one that was cut short a single empty list proves nothing.
const EMPTY_LISTS_IN_DOUBT: u32 = 3;
const HOURS_A_MONTH: f64 = 730.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Removal {
    All,
    /// All but the shared disk.
    Nodes,
}

/// What a cluster has in its cloud.
pub struct Inventory {
    resources: Vec<Resource>,
    /// Of the nodes that are charged for, and of the shared disk where its price is known.
    pub node_cost: DollarsPerHour,
    pub disk_cost: Option<DollarsPerHour>,
}

impl Inventory {
    fn count(&self, kinds: &[Kind]) -> u32 {
        self.resources.iter().filter(|own| kinds.contains(&own.kind)).count() as u32
    }

    pub fn running_nodes(&self) -> u32 {
        self.count(&[Kind::Running])
    }

    pub fn billed_nodes(&self) -> u32 {
        self.count(&[Kind::Running, Kind::Halted])
    }

    pub fn has_disk(&self) -> bool {
        self.count(&[Kind::Disk]) > 0
    }

    pub fn ids(&self) -> Vec<&str> {
        self.resources.iter().map(|own| &*own.id).collect()
    }
}

impl std::fmt::Display for Inventory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.billed_nodes(), self.count(&[Kind::Halted])) {
            (0, _) => write!(f, "no node is billing")?,
            (1, 0) => write!(f, "1 node is billing {}", self.node_cost)?,
            (nodes, 0) => write!(f, "{nodes} nodes are billing {}", self.node_cost)?,
            (nodes, halted) => {
                write!(f, "nodes are billing {} ({halted} of {nodes} stopped)", self.node_cost)?
            }
        }
        if self.count(&[Kind::Off]) > 0 {
            write!(f, "; stopped nodes keep their boot disks")?;
        }
        match self.disk_cost.filter(|_| self.has_disk()) {
            Some(cost) => write!(f, "; its shared disk costs about {} a day", cost * Seconds::DAY),
            None if self.has_disk() => write!(f, "; its shared disk is kept, at your cloud's rate"),
            None => Ok(()),
        }
    }
}

impl Cluster {
    pub fn inventory(&self) -> Result<Inventory> {
        let (provider, place) = (provider::of(self.place.cloud), &self.place);
        let resources = provider.list(place, &self.id)?;
        // Another account's list would be empty as well.
        if resources.is_empty() && provider.account(&place.region)? != place.account {
            return Err(Error::failed(format!(
                "it is in account {}, and {}'s tool is signed in to another",
                place.account, place.cloud
            )));
        }
        let mut inventory =
            Inventory { resources, node_cost: DollarsPerHour(0.0), disk_cost: None };
        let price = self.stints.last().map_or(self.machine.price, |stint| stint.price);
        let gib = if inventory.has_disk() { self.settings.disk.0 } else { 0.0 };
        inventory.node_cost = price * f64::from(inventory.billed_nodes());
        inventory.disk_cost =
            provider.traits().disk_price.map(|price| DollarsPerHour(price.0 * gib / HOURS_A_MONTH));
        Ok(inventory)
    }

    /// What the user is told when the cluster could not be seen to.
    pub fn still_billing(&self, last: Option<&Inventory>, cause: &Error) -> Error {
        let left = last.map_or_else(
            || format!("Its parts are tagged {}={}", provider::TAG, self.id),
            |left| format!("Now {left}. Left: {}", left.ids().join(" ")),
        );
        Error::billing(format!(
            "{self} may still be billing: {cause}\n{left}\n`mpick cleanup` tries again."
        ))
    }

    /// Gives every command, whichever fail.
    fn request_removal(&self, doomed: &[Resource], one_by_one: bool) -> Result<()> {
        let provider = provider::of(self.place.cloud);
        let batches = doomed.chunks(if one_by_one { 1 } else { doomed.len().max(1) });
        let commands = batches.flat_map(|batch| provider.removals(&self.place, batch));
        let answers = commands.map(|mut command| output(&mut command, "remove it").map(drop));
        answers.fold(Ok(()), Error::both)
    }

    /// Removes until a listing shows nothing more. Returns the most nodes that it saw.
    fn sweep(&self, removal: Removal) -> Result<u32> {
        let (deadline, mut last) = (now() + PATIENCE, None::<Inventory>);
        let mut empty_lists_wanted = if self.is_in_doubt() { EMPTY_LISTS_IN_DOUBT } else { 1 };
        let (mut most_nodes, mut setbacks, mut pause) = (0, 0, 0_u64);
        loop {
            std::thread::sleep(Duration::from_secs(pause));
            let answer = self.inventory().and_then(|inventory| {
                let has_changed = last.as_ref().is_none_or(|last| last.ids() != inventory.ids());
                (setbacks, pause) = if has_changed { (0, 0) } else { (setbacks, pause) };
                let doomed = last.insert(inventory).resources.iter().cloned();
                let doomed = doomed.filter(|own| own.kind != Kind::Disk || removal == Removal::All);
                let (nodes, rest): (Vec<_>, Vec<_>) = doomed.partition(|own| own.kind.is_node());
                most_nodes = most_nodes.max(nodes.len() as u32);
                empty_lists_wanted -= u32::from(nodes.is_empty() && rest.is_empty());
                // One node that cannot be deleted fails a whole batch.
                match nodes.is_empty() {
                    true => self.request_removal(&rest, false),
                    false => self.request_removal(&nodes, setbacks > 0),
                }
            });
            (setbacks, pause) = (setbacks + u32::from(answer.is_err()), (2 * pause).clamp(1, 15));
            match answer {
                _ if empty_lists_wanted == 0 => return Ok(most_nodes),
                Err(cause) if setbacks >= MOST_SETBACKS => {
                    return Err(self.still_billing(last.as_ref(), &cause));
                }
                _ if now() > deadline => {
                    let cause = Error::failed(format!("it was not gone after {PATIENCE}"));
                    return Err(self.still_billing(last.as_ref(), &cause));
                }
                _ => {}
            }
        }
    }

    /// Nothing interrupts this.
    pub fn remove(&mut self, store: &mut Store, removal: Removal) -> Result<()> {
        crate::launch::interrupt::catch();
        log::info!("Removing {}{self}", if removal == Removal::All { "" } else { "the nodes of " });
        let began = now();
        let nodes = self.sweep(removal)?;
        if let Some(stint) = self.stints.last_mut().filter(|stint| stint.ended.is_none()) {
            stint.end(began, nodes, self.settings.ready_within);
        }
        if removal == Removal::All {
            (self.is_removed, self.disk) = (true, None);
        }
        self.save(store)?;
        // The keys open nothing any more.
        let _ = std::fs::remove_dir_all(&self.folder);
        if self.is_removed && !self.is_in_doubt() {
            let _ = std::fs::remove_file(self.folder.with_extension("lock"));
        }
        Ok(())
    }
}
