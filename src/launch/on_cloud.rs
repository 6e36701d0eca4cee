//! A run on a cluster that mpick created. The ssh backend does the running; this sees to what the
//! nodes may do meanwhile, which is to end.

use super::backend::{Backend, Ssh, State};
use super::cloud::{Cluster, Fate, Removal};
use super::interrupt;
use super::node_layout::{SHARED_FOLDER, node_command};
use super::outcome::{Outcome, Stay};
use super::shell::quote;
use super::task::{Purpose, Task};
use crate::error::{Error, Result};
use crate::runs::Store;
use crate::units::{Dollars, Seconds};

const COPY_ATTEMPTS: usize = 3;
const LONGEST_COPY: Seconds = Seconds::DAY;
/// The disk ties a restart to the zone that has just run short, so it waits twice as long each time.
const MOST_SETBACKS: u32 = 6;
const FIRST_BACKOFF: Seconds = Seconds(30.0);

/// What to do about results that the nodes cannot hand over.
#[derive(Clone, Copy, PartialEq)]
pub enum Results {
    /// Start a node to read the disk.
    Fetch,
    /// Leave them on the disk for later.
    Keep,
    Discard,
}

pub struct Visit<'a> {
    store: &'a mut Store,
    task: &'a Task,
    ssh: Ssh<'a>,
    cluster: Cluster,
    /// When the nodes that ran it last showed life.
    seen: Option<Seconds>,
}

/// Tells the nodes when to give up, though their lifetime may be longer.
fn lease(cluster: &Cluster, ssh: &Ssh, wanted: Seconds) -> Result<()> {
    ssh.ask(&node_command(&format!("lease {:.0}", wanted.0.min(cluster.affordable().0)))).map(drop)
}

fn begin(cluster: &Cluster, task: &Task, ssh: &Ssh) -> Result<()> {
    lease(cluster, ssh, task.order.span() + cluster.settings.idle)?;
    ssh.begin(task)
}

pub fn start(cluster: &Cluster, task: &Task) -> Result<()> {
    let ssh = &Ssh::of(&task.site);
    lease(cluster, ssh, LONGEST_COPY)?;
    ssh.upload(task)?;
    begin(cluster, task, ssh)
}

impl<'a> Visit<'a> {
    /// `None` while another process sees to the cluster.
    pub fn new(store: &'a mut Store, task: &'a Task, cluster: &str) -> Result<Option<Self>> {
        let (cluster, ssh) = (Cluster::claim(store, cluster)?, Ssh::of(&task.site));
        Ok(cluster.map(|cluster| Self { store, task, ssh, cluster, seen: None }))
    }

    /// `None` if the nodes cannot say.
    fn state(&self) -> Option<State> {
        let state = self.cluster.is_ready().then(|| self.ssh.state(self.task).ok()).flatten()?;
        // A node that has rebooted shows an empty folder in place of the disk.
        let has_disk = || self.ssh.ask(&format!("mountpoint -q {SHARED_FOLDER}")).is_ok();
        (state != State::Absent || has_disk()).then_some(state)
    }

    /// Removes the nodes, and says that the disk is kept.
    fn strand(&mut self, cause: Error) -> Error {
        let is_removed = self.cluster.present().is_none();
        let removed =
            if is_removed { Ok(()) } else { self.cluster.remove(self.store, Removal::Nodes) };
        let kept = Error::billing(format!(
            "The run's files are kept on the disk {} of {}, which is billing. `mpick status` fetches \
             them, and `mpick cleanup --discard` gives them up.",
            self.cluster.disk.as_deref().unwrap_or_default(),
            self.cluster
        ));
        cause.and(removed).and(Err(kept))
    }

    fn read_disk(&mut self) -> Result<()> {
        self.cluster.open_for_reading(self.store).map_err(|cause| self.strand(cause))
    }

    /// Of a run that is over. A run that loses a node crashes like any other, so the nodes are asked.
    fn settle_fate(&mut self) -> Result<Fate> {
        let ask = format!(
            "echo $(cat {SHARED_FOLDER}/.seen); cat {}/.mpick/result; true",
            quote(self.ssh.folder)
        );
        let said = self.ssh.ask(&ask)?;
        let (seen, result) = said.split_once('\n').unwrap_or_default();
        let (time, note) = seen.split_once(' ').unwrap_or_default();
        let cluster = &mut self.cluster;
        self.seen = time.parse().ok().map(Seconds);
        self.seen.into_iter().for_each(|seen| cluster.last_seen_working(seen));
        let fate = match (cluster.fate, note) {
            _ if result.starts_with("run 0 ") => Fate::Whole,
            (Some(known), _) => known,
            (_, "expired") if result.is_empty() => Fate::Expired,
            (_, "expired" | "idle") => Fate::Whole,
            _ if note == "lost" || cluster.has_only_a_reader() => Fate::Lost,
            _ if self.ssh.ask(&node_command("is_whole && echo whole; true"))?.trim() != "whole" => {
                Fate::Lost
            }
            _ if cluster.inventory()?.running_nodes() < cluster.nodes => Fate::Lost,
            _ => Fate::Whole,
        };
        cluster.fate = Some(fate);
        cluster.save(self.store).map(|()| fate)
    }

    fn is_due_a_restart(&self) -> bool {
        let cluster = &self.cluster;
        cluster.fate == Some(Fate::Lost)
            && cluster.restarts < cluster.most_restarts
            && cluster.setbacks < MOST_SETBACKS
            && cluster.affordable() > cluster.settings.ready_within
    }

    /// On new nodes, from the checkpoint if there is one. Returns the run's state.
    fn restart(&mut self) -> Result<State> {
        let (task, cluster) = (self.task, &mut self.cluster);
        let backoff = FIRST_BACKOFF * f64::from((1 << cluster.setbacks) / 2);
        if cluster.has_been_down_less_than(backoff) {
            return Ok(State::Queued);
        }
        cluster.restarts += 1;
        cluster.save(self.store)?;
        log::warn!(
            "{cluster} lost a node; restart {} of at most {}",
            cluster.restarts,
            cluster.most_restarts
        );
        match cluster.renew(self.store, &task.order) {
            // The same request has worked before, so a refusal may pass: a shortage, a quota that
            // still counts the old nodes, or a call that was sent twice.
            Err(cause) if cluster.present().is_none() && interrupt::check().is_ok() => {
                log::warn!("{cause}");
                (cluster.restarts, cluster.setbacks) = (cluster.restarts - 1, cluster.setbacks + 1);
                return cluster.save(self.store).map(|()| State::Queued);
            }
            Err(cause) => return Err(self.strand(cause)),
            Ok(()) => {}
        }
        self.ssh.ask(&format!(
            "cd {} || exit 1\nmv output.log output.{}.log\nrm -rf .mpick/{{claimed,result,sent}}",
            quote(self.ssh.folder),
            cluster.restarts
        ))?;
        cluster.fate = None;
        cluster.save(self.store)?;
        begin(cluster, task, &self.ssh).map(|()| State::Running)
    }

    fn copy(&self) -> Result<()> {
        let mut copy = Ok(());
        for _ in 0..COPY_ATTEMPTS {
            copy = self.ssh.fetch(self.task);
            if copy.is_ok() || interrupt::check().is_err() {
                break;
            }
        }
        copy
    }

    fn collect(&mut self, fate: Fate) -> Result<Outcome> {
        let is_on_reader = self.cluster.has_only_a_reader();
        // If these fail, the nodes go a little later, or the copy falls to a reader.
        if !is_on_reader {
            let _ = lease(&self.cluster, &self.ssh, LONGEST_COPY);
        }
        if self.task.order.purpose == Purpose::Full {
            let _ = self.ssh.ask(&node_command("dismiss"));
        }
        let mut copy = self.copy();
        if copy.is_err() && !is_on_reader && interrupt::check().is_ok() && self.state().is_none() {
            self.read_disk()?;
            copy = self.copy();
        }
        copy.map_err(|cause| self.strand(cause))?;
        let (bill, cluster) = (self.cluster.bill(), &mut self.cluster);
        let stay = Stay {
            cost: Dollars(bill.0 - cluster.charged.0),
            fate,
            restarts: cluster.restarts,
            seen: self.seen,
        };
        let outcome = Outcome::of(self.task.clone(), Some(stay));
        self.store.settle(&self.task.token, outcome.run_to_store())?;
        cluster.charged = bill;
        cluster.runs.push((self.task.order.configuration.clone(), outcome.wall));
        cluster.save(self.store)?;
        self.ssh.release(self.task);
        Ok(outcome)
    }

    pub fn check(mut self, is_started: bool) -> Result<(State, Option<Outcome>)> {
        if !self.task.is_open(self.store)? {
            return Ok((State::Ended, Some(Outcome::of(self.task.clone(), None))));
        }
        if self.cluster.present().is_none() && is_started && self.is_due_a_restart() {
            return Ok((self.restart()?, None));
        }
        match self.state() {
            Some(state @ (State::Running | State::Queued)) => return Ok((state, None)),
            Some(State::Absent) if !is_started && !self.cluster.has_only_a_reader() => {
                return Ok((State::Absent, None));
            }
            Some(_) => {}
            None => {
                // Nodes that are out of reach may be working, and end themselves when they are done.
                let may_be_working = !self.cluster.has_only_a_reader()
                    && self.cluster.present().is_some_and(|stint| stint.ready.is_some());
                if may_be_working && self.cluster.inventory()?.running_nodes() > 0 {
                    return Ok((State::Unreachable, None));
                }
                interrupt::check()?;
                self.read_disk()?;
            }
        }
        interrupt::catch();
        let fate = self.settle_fate()?;
        if is_started && self.is_due_a_restart() {
            return Ok((self.restart()?, None));
        }
        Ok((State::Ended, Some(self.collect(fate)?)))
    }

    /// Ends the run. The outcome is that of a run which had ended by itself.
    pub fn cancel(mut self, results: Results) -> Result<Option<Outcome>> {
        interrupt::catch();
        if results == Results::Discard || !self.task.is_open(self.store)? {
            return self.store.settle(&self.task.token, None).map(|()| None);
        }
        let state = self.state();
        let is_cut_short = match state {
            Some(state) => state != State::Ended,
            None => self.cluster.inventory().is_ok_and(|found| found.running_nodes() > 0),
        };
        if is_cut_short {
            self.cluster.fate.get_or_insert(Fate::Cancelled);
            self.cluster.save(self.store)?;
        }
        if state.is_none() || self.ssh.cancel(self.task).is_err() {
            if results == Results::Keep {
                return Err(self.strand(Error::failed("")));
            }
            self.read_disk()?;
        }
        let fate = self.settle_fate().map_err(|cause| self.strand(cause))?;
        Ok(Some(self.collect(fate)?).filter(|_| fate != Fate::Cancelled))
    }
}
