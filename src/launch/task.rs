//! A run that is to be made, and the record of one that has been begun.

use super::site::Site;
use crate::catalog::{Market, NetworkOf};
use crate::configuration::Configuration;
use crate::cost::Tariff;
use crate::error::{Error, Result};
use crate::job::{BackendName, Fingerprint, Flavour, Job, Steps, Timing};
use crate::runs::Store;
use crate::space::{Candidate, Space};
use crate::tune::ranks::RankMap;
use crate::units::{Dollars, Seconds};
use crate::worded::worded;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Inside a run's folder: what mpick itself writes there.
pub const OWN_FOLDER: &str = ".mpick";
pub const OUTPUT: &str = "output.log";
/// Among mpick's own files.
pub const SCHEDULERS_LOG: &str = "scheduler.log";

worded! {
    Purpose as "purpose" {
        Probe = "probe",
        Full = "full",
        /// The network benchmark, in the job's place.
        Network = "network",
    }
}

impl Purpose {
    pub fn is_profiled(self, job: &Job) -> bool {
        self != Self::Network && job.execution.profile.unwrap_or(self == Self::Probe)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub purpose: Purpose,
    pub configuration: Configuration,
    pub tariff: Option<Tariff>,
    /// The low end, centre and high end of a full run.
    pub forecast: Option<[Seconds; 3]>,
    /// When a probe is cut off, or the wall limit that a scheduler is given for a full run.
    pub limit: Seconds,
    /// The part of a short probe's limit that is allowed for start-up.
    pub grace: Seconds,
    /// What `prepare` is allowed, before the limit starts.
    #[serde(default)]
    pub preparation: Seconds,
    #[serde(default = "on_demand")]
    pub market: Market,
    #[serde(default)]
    pub region: Option<String>,
    /// The job's standby, and what restarts may add.
    #[serde(default)]
    pub standby: Seconds,
    /// How often the run may start again after losing a node.
    #[serde(default)]
    pub restarts: u32,
    /// Where in the catalog a measured network is to go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network_of: Option<NetworkOf>,
    /// When a full run's script cuts it off, as the user has asked. Only the script needs this and
    /// the map, so they are not stored.
    #[serde(skip)]
    pub bound: Option<Seconds>,
    #[serde(skip)]
    pub map: Option<RankMap>,
}

fn on_demand() -> Market {
    Market::OnDemand
}

/// Unique, and short enough for a PBS job's name.
pub fn fresh_token() -> String {
    format!("mp{:012x}", rand::random::<u64>() >> 16)
}

/// The runs that have been begun and not collected, each with whether its backend has accepted it.
pub fn open_tasks(store: &Store, workload: Option<&str>) -> Result<Vec<(Task, bool)>> {
    let tasks = store.open_launches(workload)?.into_iter().map(|launch| {
        let damaged =
            |cause| Error::bad_input(format!("a launch in the store is damaged: {cause}"));
        Ok((serde_json::from_str(&launch.task).map_err(damaged)?, launch.is_started))
    });
    tasks.collect()
}

/// All that is needed to collect a run, even once its job file has changed or gone. It is kept in
/// the store as JSON, so a field may be added with a default, but not renamed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub token: String,
    pub order: Order,
    pub site: Site,
    pub folder: PathBuf,
    pub workload: String,
    pub app: Option<String>,
    pub provider: String,
    pub work_size: Option<f64>,
    pub fingerprint: Fingerprint,
    pub flavour: Flavour,
    pub timing: Timing,
    /// Present for a short probe.
    pub steps: Option<Steps>,
    /// The machine that started it.
    #[serde(default)]
    pub host: Option<String>,
}

impl Order {
    /// With no forecast, grace or preparation.
    pub fn new(
        purpose: Purpose,
        job: &Job,
        space: &Space,
        candidate: &Candidate,
        limit: Seconds,
    ) -> Self {
        let (cloud, spot, market) = (&job.execution.cloud, &job.execution.spot, candidate.market());
        let is_on_cloud = job.execution.backend == Some(BackendName::Cloud);
        let may_restart = market == Market::Spot || spot.restart.is_some();
        let restarts =
            if is_on_cloud && may_restart && purpose == Purpose::Full { spot.restarts } else { 0 };
        let lost_work = spot.restart.as_ref().map_or(Seconds(0.0), |restart| restart.every);
        let restarting = (cloud.ready_within + lost_work) * f64::from(restarts);
        Self {
            purpose,
            configuration: candidate.configuration.clone(),
            tariff: candidate.tariff,
            forecast: None,
            limit,
            grace: Seconds(0.0),
            preparation: Seconds(0.0),
            market,
            region: space.region(candidate.kind).map(str::to_owned),
            standby: job.standby() + restarting,
            restarts,
            network_of: None,
            bound: None,
            map: None,
        }
    }

    /// A sentence on what a full run should take.
    pub fn prospect(&self) -> String {
        let forecast = self.forecast.map_or(String::new(), |[low, centre, high]| {
            let cost = self.tariff.map(|tariff| format!(" and cost {}", tariff.cost(centre)));
            format!(", should take {centre} ({low}-{high}){}", cost.unwrap_or_default())
        });
        format!("The pick, {}{forecast}.", self.configuration)
    }

    /// The longest that the run itself may take.
    pub fn span(&self) -> Seconds {
        self.preparation + self.limit
    }

    /// Nothing where the price is unknown.
    pub fn cost(&self, seconds: Seconds) -> Dollars {
        self.tariff.map_or(Dollars(0.0), |tariff| tariff.bill(seconds))
    }

    pub fn require_price(&self) -> Result<()> {
        self.tariff.map(drop).ok_or_else(|| {
            Error::bad_input(format!(
                "{} has no price, so spending cannot be capped; give it one with --catalog",
                self.configuration.instance_type
            ))
        })
    }

    /// The part of a sum that is left for the nodes, if licences run for as long as they do.
    pub fn for_nodes(&self, sum: Dollars) -> Dollars {
        let licensed = self.tariff.filter(|tariff| tariff.licences.0 > 0.0);
        sum * licensed.map_or(1.0, |tariff| tariff.machines.0 / tariff.hourly().0)
    }

    pub fn worst_cost(&self) -> Dollars {
        self.cost(self.standby + self.span())
    }
}

impl Task {
    pub fn is_open(&self, store: &Store) -> Result<bool> {
        let open = open_tasks(store, Some(&self.workload))?;
        Ok(open.iter().any(|(task, _)| task.token == self.token))
    }

    pub fn own_file(&self, name: &str) -> PathBuf {
        self.folder.join(OWN_FOLDER).join(name)
    }

    /// When its launcher started, in seconds since 1970.
    pub fn began(&self) -> Option<f64> {
        std::fs::read_to_string(self.own_file("began")).ok()?.trim().parse().ok()
    }
}
