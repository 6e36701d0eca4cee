pub mod measured;
mod orders;

use crate::catalog::{Catalog, InstanceType, NetworkOf, Networks};
use crate::cli::common::cloud::{self, CloudArgs};
use crate::cli::common::consent::YesArg;
use crate::cli::common::output::{self, FormatArg};
use crate::cli::common::workspace::{self, CatalogArg, JobArg, StoreArg};
use crate::error::{Error, Result};
use crate::job::{BackendName, Job};
use crate::launch::{Order, Purpose, Session, Task, network};
use crate::runs::Store;
use crate::units::{Dollars, Seconds};
use measured::Measured;
use orders::WhereArgs;
use std::path::{Path, PathBuf};

/// What `status` calls a measurement that has no job file.
const NO_JOB: &str = "network";

/// Measure latency and bandwidth between nodes through MPI, and put them in the catalog
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mpick network --backend slurm --nodes 8\n  \
                        mpick network --hosts node1,node2,node3\n  \
                        mpick network --types m1.hpc -- srun --nodes 2 --ntasks-per-node 8")]
pub struct Args {
    #[command(flatten)]
    place: WhereArgs,
    /// When a measurement is cut off, start-up included
    #[arg(long, value_name = "TIME", default_value = "5m")]
    timeout: Seconds,
    /// The most to spend [default: the worst case that is shown]
    #[arg(long, value_name = "DOLLARS")]
    max_spend: Option<Dollars>,
    /// Start it and return; `mpick status` collects it
    #[arg(long)]
    detach: bool,
    /// Leave the catalog as it is
    #[arg(long)]
    no_save: bool,
    /// Take this type's measured figures out of the catalog, and measure nothing
    #[arg(long, value_name = "TYPE", conflicts_with_all = ["WhereArgs", "launcher", "no_save"])]
    forget: Option<String>,
    #[command(flatten)]
    consent: YesArg,
    #[command(flatten)]
    cloud: CloudArgs,
    #[command(flatten)]
    job: JobArg,
    #[command(flatten)]
    store: StoreArg,
    #[command(flatten)]
    catalog: CatalogArg,
    #[command(flatten)]
    output: FormatArg,
    /// Your own launcher and its flags, in place of a backend
    #[arg(last = true, conflicts_with_all = ["backend", "hosts", "nodes", "ranks_per_node", "detach", "max_spend"])]
    launcher: Vec<String>,
}

fn forget(name: &str) -> Result<()> {
    if !Networks::forget(&workspace::require_measured_networks()?, name)? {
        return Err(Error::bad_input(format!(
            "no network of `{name}` has been measured; `mpick catalog` shows which have"
        )));
    }
    output::tell(&format!("Forgot the measured network of {name}."));
    Ok(())
}

impl Args {
    /// Where the type's figures are to go, if anywhere.
    fn entry(&self, kind: &InstanceType) -> Option<NetworkOf> {
        if self.no_save {
            return None;
        }
        let stated = [
            kind.users_latency_us.map(|latency| format!("latency ({latency} us)")),
            kind.has_users_link.then(|| format!("bandwidth ({} Gbit/s)", kind.link_gbps.value())),
        ];
        for figure in stated.into_iter().flatten() {
            output::warn(&format!(
                "your catalog file gives {}'s {figure}, which holds over what is measured until you empty that cell",
                kind.name
            ));
        }
        let (provider, instance_type) = (kind.provider.clone(), kind.name.clone());
        Some(NetworkOf { provider, instance_type, fabric: kind.fabric })
    }

    /// Returns the most that may be spent.
    fn agree(&self, session: &Session, job: &Job, orders: &[Order]) -> Result<Dollars> {
        let worst = Dollars(orders.iter().map(|order| order.worst_cost().0).sum());
        if self.max_spend.is_some() {
            orders.iter().try_for_each(Order::require_price)?;
        }
        let cap = self.max_spend.unwrap_or(worst);
        if worst > cap {
            return Err(Error::nothing_fits(format!(
                "measuring could cost {worst}; raise --max-spend, or lower --nodes or --timeout"
            )));
        }
        if orders.is_empty() {
            return Ok(cap);
        }
        let what: Vec<String> =
            orders.iter().map(|order| order.configuration.to_string()).collect();
        let cost = if worst.0 > 0.0 { format!(", for at most {cap}") } else { String::new() };
        output::tell(&format!("This measures the network of {}{cost}.", what.join(", then ")));
        cloud::announce(session, job, orders)?;
        let backend = job.execution.backend.unwrap_or(BackendName::Local);
        self.consent.ask(&format!("Run it on {backend}?")).map(|()| cap)
    }

    /// One after another, and no more after one that fails.
    fn measure(
        &self,
        session: &Session,
        store: &mut Store,
        (begun, orders): (Vec<Task>, Vec<Order>),
        mut room: Dollars,
        results: &mut Vec<Measured>,
    ) -> Result<()> {
        let (mut begun, mut orders) = (begun.into_iter(), orders.into_iter());
        loop {
            let left = Dollars(room.0 - session.overhead(store)?.0);
            let start = || orders.next().map(|order| session.start(store, order, left));
            // The cap does not cover those that were agreed to earlier.
            let is_new = begun.len() == 0;
            let Some(task) = begun.next().map(Ok).or_else(start).transpose()? else {
                return Ok(());
            };
            let cost = if self.detach {
                output::tell(&format!("`mpick status` collects {}.", task.order.configuration));
                task.order.worst_cost()
            } else {
                output::tell(&format!("Measuring; its folder is {}.", task.folder.display()));
                let outcome = session.wait(store, &mut vec![task])?;
                let mut result = Measured::of(&outcome)?;
                let saved = result.save();
                results.push(result);
                saved.map(|()| outcome.cost)?
            };
            if is_new {
                room.0 -= cost.0;
            }
        }
    }

    fn on_backend(&self, mut job: Job, mut catalog: Catalog, folder: &Path) -> Result<()> {
        self.cloud.apply(&mut job);
        let entry = |kind: &InstanceType| self.entry(kind);
        let (backend, mut orders) =
            self.place.orders(&mut job, &mut catalog, self.timeout, entry)?;
        let session = Session::new(&job, &catalog, folder, backend)?;
        let mut store = Store::open(&self.store.path()?)?;
        // One that an interrupted mpick began is not paid for twice.
        let mut begun = session.resume(&mut store, Purpose::Network)?;
        let is_for = |task: &Task, order: &Order| task.order.configuration == order.configuration;
        begun.retain(|task| orders.iter().any(|order| is_for(task, order)));
        orders.retain(|order| !begun.iter().any(|task| is_for(task, order)));
        for task in &mut begun {
            output::tell(&format!("{} was begun earlier.", task.order.configuration));
            task.order.network_of.take_if(|_| self.no_save);
        }
        let cap = self.agree(&session, &job, &orders)?;
        let mut results = Vec::new();
        let measured = self.measure(&session, &mut store, (begun, orders), cap, &mut results);
        match session.close(&mut store, measured) {
            Err(error) if results.is_empty() => Err(error),
            closed => Error::both(closed, measured::print(&results, self.output.format)),
        }
    }

    pub fn run(self) -> Result<()> {
        if let Some(name) = &self.forget {
            return forget(name);
        }
        let file = self.job.load()?;
        let folder = file.as_ref().map_or(PathBuf::from("."), |file| file.folder().to_owned());
        let no_job = || Job { name: NO_JOB.to_owned(), ..Job::default() };
        let job = network::settings_of(file.map_or_else(no_job, |file| file.job), &folder);
        let catalog = self.catalog.load(Some(&job))?;
        let Some((launcher, flags)) = self.launcher.split_first() else {
            return self.on_backend(job, catalog, &folder);
        };
        let kind = self.place.only_type(&catalog)?;
        let entry = kind.and_then(|kind| self.entry(kind));
        let measurement = network::measure_under(launcher, flags, self.timeout)?;
        let mut result = Measured::new(measurement, kind.map(|kind| kind.name.clone()), entry);
        Error::both(result.save(), measured::print(&[result], self.output.format))
    }
}
