//! Starting runs and collecting them. Each step is in the store before or as it happens, so any
//! later process can carry on.

mod clusters;
mod export;
mod launcher;
mod network;
mod turns;

use super::backend::{self, State};
use super::cloud::Cluster;
use super::collect::check_on;
use super::interrupt;
use super::launcher::Launcher;
use super::lookout::Lookout;
use super::on_cloud;
use super::outcome::Outcome;
use super::profiled;
use super::quoting::is_compound;
use super::script::{RANK_SCRIPT, Script};
use super::shell::write_private;
use super::site::Site;
use super::staging::{self, RUNS_FOLDER};
use super::task::{OWN_FOLDER, Order, Purpose, Task, fresh_token, open_tasks};
use crate::catalog::{Catalog, InstanceType};
use crate::error::{Error, ErrorKind, Result};
use crate::job::{BackendName, Job};
use crate::runs::{CROWDED, Store};
use crate::units::Dollars;
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A backend that cannot be reached is tried this often in a row before it is called down.
const ATTEMPTS: u32 = 4;
/// Nodes wait for their results to be fetched, so a break in the network is sat out for longer.
const CLOUD_ATTEMPTS: u32 = 30;
const CLOUD_PAUSE: Duration = Duration::from_secs(1);

/// One job on one backend.
pub struct Session<'a> {
    job: Job,
    catalog: &'a Catalog,
    folder: PathBuf,
    backend: BackendName,
    launcher: OnceCell<Launcher>,
    /// The ids of the clusters that it has asked for.
    clusters: RefCell<Vec<String>>,
    lookout: RefCell<Lookout>,
}

impl<'a> Session<'a> {
    pub fn new(
        job: &Job,
        catalog: &'a Catalog,
        folder: &Path,
        backend: BackendName,
    ) -> Result<Self> {
        let restart = job.execution.spot.restart.iter().map(|restart| &restart.command);
        if restart.chain([&job.command]).any(|command| is_compound(command)) {
            return Err(Error::bad_input(
                "`command` must be one program, with no |, & or ; after it, or its failure could go \
                 unseen. Its output is kept in output.log; put other steps in `prepare`",
            ));
        }
        let folder = std::path::absolute(folder).map_err(|cause| Error::in_file(folder, cause))?;
        let (launcher, clusters, lookout) = Default::default();
        Ok(Self { job: job.clone(), catalog, folder, backend, launcher, clusters, lookout })
    }

    pub fn workload(&self) -> &str {
        &self.job.name
    }

    fn kind(&self, order: &Order) -> Result<&'a InstanceType> {
        self.catalog.require(&order.configuration.instance_type).map_err(Error::bad_input)
    }

    fn site(&self, order: &Order, token: &str) -> Result<Site> {
        Site::new(self.backend, &self.job, self.kind(order)?, order.configuration.nodes, token)
    }

    /// `room` is what may still be spent.
    pub fn start(&self, store: &mut Store, order: Order, room: Dollars) -> Result<Task> {
        let (job, kind, token) = (&self.job, self.kind(&order)?, fresh_token());
        let mut site = self.site(&order, &token)?;
        site.check(job)?;
        let _turn = turns::wait_for_turn(store, &site)?;
        let crowded = self.require_idle(store, &order, &site)?;
        let known = (!self.creates_nodes()).then(|| self.launcher(&site)).transpose()?;
        let folder = self.folder.join(RUNS_FOLDER).join(format!("{}-{token}", order.purpose));
        let (fingerprint, files) =
            (job.fingerprint(&self.folder)?, staging::files(job, &self.folder)?);
        // Before there are nodes to pay for.
        staging::stage(&self.folder, &files, &folder)?;
        let launcher = known.map_or_else(
            || self.find_nodes(store, &order, room, &mut site).and_then(|()| self.launcher(&site)),
            Ok,
        );
        // The folder holds only copies so far.
        let launcher = launcher.inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))?;
        let job = &*self.job_to_run(&order, &site, &launcher, &folder)?;
        let script = Script { job, kind, order: &order, launcher: &launcher };
        let scripts = [("run.sh", script.text(&site, &token)), ("rank.sh", RANK_SCRIPT.to_owned())];
        let restart = script.restart_text(&site, &token).map(|text| ("restart.sh", text));
        for (name, text) in scripts.into_iter().chain(restart) {
            write_private(&folder.join(OWN_FOLDER).join(name), &text)?;
        }
        let steps = job.execution.steps.filter(|_| order.purpose == Purpose::Probe);
        let task = Task {
            steps: steps.and_then(|steps| steps.on(order.configuration.ranks)),
            token,
            order,
            site,
            folder,
            workload: job.name.clone(),
            app: job.app_name().map(str::to_owned),
            provider: kind.provider.clone(),
            work_size: job.work_size,
            fingerprint,
            flavour: launcher.flavour,
            timing: job.execution.timing.clone(),
            host: sysinfo::System::host_name(),
        };
        if task.order.purpose.is_profiled(job) {
            profiled::install(&task)?;
        }
        let record =
            serde_json::to_string(&task).map_err(|cause| Error::in_file(&task.folder, cause))?;
        store.intend(&task.token, &task.workload, &record)?;
        if let Err(error) = hand_over(store, &task) {
            // A refusal leaves nothing to resume, but a lost reply may hide a run that did start.
            if backend::of(&task.site).state(&task).is_ok_and(|state| state == State::Absent) {
                store.settle(&task.token, None)?;
            }
            return Err(error);
        }
        for folder in
            crowded.iter().flat_map(|other| [other, &task.folder]).filter(|own| own.exists())
        {
            write_private(&folder.join(OWN_FOLDER).join(CROWDED), "")?;
        }
        Ok(task)
    }

    /// The job's open runs of one purpose. Any that a killed process never handed over is started,
    /// or dropped if the job has changed since.
    pub fn resume(&self, store: &mut Store, purpose: Purpose) -> Result<Vec<Task>> {
        let mut tasks = open_tasks(store, Some(&self.job.name))?;
        tasks.retain(|(task, _)| task.order.purpose == purpose);
        let mut open = Vec::new();
        for (task, is_started) in tasks {
            let state = || backend::of(&task.site).state(&task);
            let is_absent = match task.site.cluster() {
                _ if is_started => false,
                // Nodes that are gone, or are another process's, are for `wait` to see to.
                Some(id) => {
                    Cluster::claim(store, id)?.is_some_and(|own| !own.has_only_a_reader())
                        && state().is_ok_and(|state| state == State::Absent)
                }
                None => state()? == State::Absent,
            };
            if is_absent {
                if self.job.fingerprint(&self.folder)?.change_since(&task.fingerprint).is_some() {
                    store.settle(&task.token, None)?;
                    backend::of(&task.site).release(&task);
                    self.remove_idle_clusters(store)?;
                    continue;
                }
                hand_over(store, &task)?;
            }
            open.push(task);
        }
        Ok(open)
    }

    /// Takes out the tasks that have ended, with no wait. A backend that is down is left to `wait`.
    pub fn collect(&self, store: &mut Store, tasks: &mut Vec<Task>) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        loop {
            match take_ended(store, tasks) {
                Ok(Some(outcome)) => outcomes.push(outcome),
                Err(error) if error.kind() == ErrorKind::Billing => return Err(error),
                Ok(None) | Err(_) => return interrupt::check().map(|()| outcomes),
            }
        }
    }

    /// Waits until one of the tasks has ended, and takes it out. It looks less often as time passes.
    pub fn wait(&self, store: &mut Store, tasks: &mut Vec<Task>) -> Result<Outcome> {
        let (began, mut misses) = (Instant::now(), 0);
        let is_on_cloud = tasks.iter().any(|task| task.site.cluster().is_some());
        let attempts = if is_on_cloud { CLOUD_ATTEMPTS } else { ATTEMPTS };
        if is_on_cloud {
            interrupt::catch();
        }
        loop {
            match take_ended(store, tasks).transpose() {
                Some(Ok(outcome)) => return Ok(outcome),
                Some(Err(error)) if error.kind() == ErrorKind::Billing => return Err(error),
                Some(Err(error)) if misses + 1 == attempts => {
                    // A cloud that cannot be reached cannot be told to end them, and need not be.
                    self.let_go_of_runs(store, true)?;
                    let kind = if is_on_cloud { Error::billing } else { Error::failed };
                    return Err(kind(format!(
                        "{error}\nThe runs may be going on; `mpick status` collects them."
                    )));
                }
                Some(Err(_)) => misses += 1,
                None => {
                    misses = 0;
                    tasks.iter().for_each(|task| self.lookout.borrow_mut().look_at(task));
                }
            }
            let least = tasks
                .iter()
                .map(|task| backend::of(&task.site).patience())
                .chain(is_on_cloud.then_some(CLOUD_PAUSE))
                .max()
                .unwrap_or_default();
            interrupt::sleep((began.elapsed() / 50).clamp(least, LONGEST_PAUSE))?;
        }
    }
}

/// The outcome of the first that has ended.
fn take_ended(store: &mut Store, tasks: &mut Vec<Task>) -> Result<Option<Outcome>> {
    for (i, task) in tasks.iter().enumerate() {
        if let (_, Some(outcome)) = check_on(store, task, true)? {
            tasks.remove(i);
            return Ok(Some(outcome));
        }
    }
    Ok(None)
}

fn hand_over(store: &mut Store, task: &Task) -> Result<()> {
    interrupt::check()?;
    match task.site.cluster() {
        Some(id) => on_cloud::start(&Cluster::load(store, id)?, task)?,
        None => backend::of(&task.site).start(task)?,
    }
    store.mark_started(&task.token)
}
