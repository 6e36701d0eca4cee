//! Bringing nodes up: all of them, or none.

use super::cluster::{self, Cluster, Stint, now};
use super::provider::{self, Machine, Place};
use super::teardown::Removal;
use super::tofu::{self, Created, Tofu};
use super::{guarded, node};
use crate::catalog::{Catalog, Fabric, InstanceType, Market};
use crate::error::{Error, ErrorKind, Result};
use crate::job::{Cloud, CloudName, Job};
use crate::launch::interrupt;
use crate::launch::task::{Order, Purpose, fresh_token};
use crate::runs::Store;
use crate::text_file;
use crate::units::{Dollars, Seconds};
use std::path::PathBuf;

const MOST_ZONES: usize = 3;
/// A lifetime cannot be lengthened later, so a probe's nodes get room for this many more like it.
const SPARE_PROBES: f64 = 3.0;
/// For a node that only fetches results. It ends sooner once it is idle.
const READER_LIFETIME: Seconds = Seconds::DAY;
const ROLL_CALL_PAUSE: Seconds = Seconds(20.0);

/// The nodes that one order needs.
pub struct Request<'a> {
    pub job: &'a Job,
    pub catalog: &'a Catalog,
    pub kind: &'a InstanceType,
    pub order: &'a Order,
}

impl Request<'_> {
    fn machine(&self, kind: &InstanceType, market: Market) -> Option<Machine> {
        let price = kind.price(self.order.region.as_deref(), market)?.per_hour;
        Some(Machine {
            instance_type: kind.name.clone(),
            arch: kind.arch,
            has_fabric: kind.fabric != Fabric::Ethernet,
            quota_vcpus: kind.quota_vcpus,
            market,
            price: price * self.job.search.price_factor,
            minimum: kind.minimum,
        })
    }

    /// The cluster as it would be, if the job's settings allow one. Nothing is asked of the cloud.
    pub fn draft(&self) -> Result<Cluster> {
        let Self { job, kind, order, .. } = *self;
        let settings = &job.execution.cloud;
        let cloud: CloudName = kind.provider.parse().map_err(Error::bad_input)?;
        let provider = provider::of(cloud);
        if settings.allow_from.is_empty() {
            return Err(Error::bad_input(
                "say where ssh to the nodes may come from: this machine's public address or your \
                 site's range, as `allow_from` under [cloud] or with --allow-from",
            ));
        }
        if !provider.traits().has_lifetime && !settings.no_lifetime {
            return Err(Error::bad_input(format!(
                "nothing on {cloud} ends a node's billing while this machine is off; to launch all \
                 the same, pass --no-lifetime or set `no_lifetime = true` under [cloud]"
            )));
        }
        provider.check(settings)?;
        let machine = self.machine(kind, order.market).ok_or_else(|| {
            let cause = "has no price, so spending cannot be capped; give it one with --catalog";
            Error::bad_input(format!("{} {cause}", kind.name))
        })?;
        let small = provider.traits().small_types.iter().filter_map(|name| self.catalog.find(name));
        let readers = small.filter(|small| small.arch == kind.arch).chain([kind]);
        let readers = readers.filter_map(|kind| self.machine(kind, Market::OnDemand));
        let (id, region) = (fresh_token(), order.region.clone().unwrap_or_default());
        Ok(Cluster {
            folder: PathBuf::new(),
            id,
            workload: job.name.clone(),
            purpose: Some(order.purpose),
            place: Place { cloud, account: String::new(), region },
            zone: settings.zones.first().cloned().unwrap_or_default(),
            settings: Cloud { is_profiled: order.purpose.is_profiled(job), ..settings.clone() },
            readers: readers
                .chain((order.market == Market::Spot).then(|| machine.clone()))
                .collect(),
            machine,
            nodes: order.configuration.nodes,
            disk: None,
            stints: Vec::new(),
            budget: order.for_nodes(order.worst_cost()),
            charged: Dollars(0.0),
            fate: None,
            restarts: 0,
            setbacks: 0,
            most_restarts: order.restarts,
            runs: Vec::new(),
            is_detached: false,
            is_pool_node: false,
            is_removed: false,
        })
    }
}

impl Cluster {
    fn check_quota(&self) -> Result<()> {
        let (place, nodes) = (&self.place, self.nodes);
        let quotas = provider::of(place.cloud).quotas(place, &self.machine, nodes);
        let quotas = quotas.unwrap_or_else(|cause| {
            log::warn!("the quota was not checked: {cause}");
            Vec::new()
        });
        quotas.iter().find(|quota| quota.used + quota.needed > quota.limit).map_or(Ok(()), |quota| {
            Err(Error::failed(format!(
                "over quota: {nodes} x {} need {} of {} in {}, and {} of {} are in use; ask for a \
                 quota of {}, or use fewer nodes",
                self.machine.instance_type,
                quota.needed,
                quota.name,
                if place.region.is_empty() { &place.account } else { &place.region },
                quota.used,
                quota.limit,
                quota.used + quota.needed
            )))
        })
    }

    /// The zones to try. It proves on the way that the tool which removes a cluster works.
    fn survey(&mut self) -> Result<Vec<String>> {
        let provider = provider::of(self.place.cloud);
        self.place.account = provider.account(&self.place.region)?;
        provider.list(&self.place, &self.id)?;
        self.check_quota()?;
        let mut zones = match self.settings.zones.clone() {
            named if named.is_empty() => provider.zones(&self.place, &self.machine)?,
            named => named,
        };
        // A pool's nodes come one at a time, and must end up in one zone.
        zones.truncate(if self.is_pool_node { 1 } else { MOST_ZONES });
        Ok(zones)
    }

    /// Creates a draft for its order. Whatever goes wrong, nothing is left, or the error says what is.
    pub fn create(&mut self, store: &mut Store, order: &Order) -> Result<()> {
        interrupt::catch();
        let root = Cluster::root(store)?;
        self.folder = root.join(&self.id);
        let zones = self.survey()?;
        let tofu = Tofu::prepare(&root, self.place.cloud)?;
        cluster::lock(&root, &self.id)?;
        let spare = order.span() * if order.purpose == Purpose::Probe { SPARE_PROBES } else { 0.0 };
        let wanted = format!("{} x {}", self.nodes, self.machine.instance_type);
        let mut error = Error::shortage(format!("no zone of {} offers it", self.place.region));
        for zone in zones {
            if self.affordable() < self.settings.ready_within + order.span() {
                error = error.reworded(|cause| match self.stints.is_empty() {
                    true => "what is left of the approved spend does not cover it".to_owned(),
                    false => cause.to_owned(),
                });
                break;
            }
            (self.zone, self.is_removed) = (zone, false);
            let Err(cause) = self.start_working(store, &tofu, order, spare) else { return Ok(()) };
            error = cause.and(self.remove(store, Removal::All));
            if error.kind() != ErrorKind::Shortage {
                break;
            }
            log::warn!("no capacity for {wanted} in {} {}", self.place.cloud, self.zone);
        }
        Err(error.reworded(|cause| match self.bill() {
            Dollars(0.0) => format!("{wanted}: {cause}"),
            bill => format!("{wanted}: {cause}\nThe nodes that did start cost about {bill}."),
        }))
    }

    fn start_working(
        &mut self,
        store: &mut Store,
        tofu: &Tofu,
        order: &Order,
        spare: Seconds,
    ) -> Result<()> {
        let lifetime = Seconds((order.standby + order.span()).0.min(self.affordable().0)) + spare;
        let created = self.create_nodes(store, tofu, &self.machine.clone(), false, lifetime)?;
        self.connect(store, created, self.machine.market)
    }

    /// Puts a full set of new nodes on the disk, or leaves only the disk.
    pub fn renew(&mut self, store: &mut Store, order: &Order) -> Result<()> {
        let tofu = Tofu::prepare(&Cluster::root(store)?, self.place.cloud)?;
        self.remove(store, Removal::Nodes)?;
        self.start_working(store, &tofu, order, Seconds(0.0))
            .map_err(|cause| cause.and(self.remove(store, Removal::Nodes)))
    }

    /// Puts one cheap node on the disk in place of whatever is there, or leaves only the disk.
    pub fn open_for_reading(&mut self, store: &mut Store) -> Result<()> {
        self.remove(store, Removal::Nodes)?;
        let tofu = Tofu::prepare(&Cluster::root(store)?, self.place.cloud)?;
        let mut error = Error::failed("no type has a price to fetch them with");
        for machine in self.readers.clone() {
            let created = self.create_nodes(store, &tofu, &machine, true, READER_LIFETIME);
            // Another type cures only a refusal to create this one, and costs more.
            let is_refused = created.is_err() && interrupt::check().is_ok();
            let Err(cause) = created.and_then(|own| self.connect(store, own, machine.market))
            else {
                return Ok(());
            };
            error = cause.and(self.remove(store, Removal::Nodes));
            if !is_refused || error.kind() == ErrorKind::Billing {
                break;
            }
        }
        Err(error)
    }

    fn in_time(&self, began: Seconds) -> Result<()> {
        let allowed = self.settings.ready_within;
        match now() < began + allowed {
            true => Ok(()),
            false => Err(Error::failed(format!("the nodes were not ready within {allowed}"))),
        }
    }

    fn create_nodes(
        &mut self,
        store: &mut Store,
        tofu: &Tofu,
        machine: &Machine,
        is_reader: bool,
        lifetime: Seconds,
    ) -> Result<Created> {
        interrupt::catch();
        interrupt::check()?;
        let nodes = if is_reader { 1 } else { self.nodes };
        let began = now();
        let boot_script = node::write_files(self, &self.folder, Some(began), lifetime, is_reader)?;
        let variables = tofu::variables(self, (machine, nodes), &boot_script, lifetime);
        let Machine { price, minimum, .. } = *machine;
        let expires = began + lifetime;
        let stint = Stint {
            is_reader,
            nodes,
            price,
            minimum,
            began,
            is_created: false,
            ready: None,
            address: None,
            expires,
            ended: None,
        };
        self.stints.push(stint);
        self.save(store)?;
        log::info!(
            "Creating {nodes} x {} for {self}{}",
            machine.instance_type,
            if is_reader { ", to fetch what its disk holds" } else { "" }
        );
        let created = tofu.apply(&self.folder, &variables, || self.in_time(began))?;
        self.disk = Some(created.disk.clone());
        self.stints.last_mut().into_iter().for_each(|stint| stint.is_created = true);
        self.save(store).map(|()| created)
    }

    /// Makes a cluster of the nodes that have just been created.
    fn connect(&mut self, store: &mut Store, created: Created, market: Market) -> Result<()> {
        let began = self.present().map_or_else(now, |stint| stint.began);
        let nodes = created.private_addresses.len() as u32;
        log::info!("Waiting for them to boot and be set up");
        let mut connect = guarded::command("bash");
        let private = created.private_addresses.first().cloned();
        let address = private.clone().filter(|_| self.is_pool_node).unwrap_or(created.address);
        connect.arg(node::CONNECT).arg(address).arg(created.disk_paths.join(" "));
        connect.args(created.private_addresses).current_dir(&self.folder);
        let (mut next_call, mut short_calls) = (now() + ROLL_CALL_PAUSE, 0);
        let watch = || {
            if now() > next_call {
                let is_short = self.inventory().is_ok_and(|found| found.running_nodes() < nodes);
                short_calls = if is_short { short_calls + 1 } else { 0 };
                next_call = now() + ROLL_CALL_PAUSE;
            }
            match (short_calls, market) {
                (..2, _) => self.in_time(began),
                (_, Market::Spot) => {
                    Err(Error::shortage("no capacity: a node was reclaimed at once"))
                }
                _ => Err(Error::failed("a node ended while it booted")),
            }
        };
        let log = self.folder.join("connect.log");
        let joined = guarded::run(&mut connect, &log, watch).and_then(|is_done| {
            is_done.then_some(()).ok_or(Error::failed("the nodes could not be set up"))
        });
        joined.map_err(|error| {
            error.reworded(|cause| {
                format!("{cause}{}", text_file::last_lines(&log).unwrap_or_default())
            })
        })?;
        if let Some(stint) = self.stints.last_mut() {
            (stint.ready, stint.address) = (Some(now()), private);
        }
        self.save(store)
    }

    /// Whether a probe is cheaper on these idle nodes than on its own, and can be made within `room`.
    pub fn suits(&self, order: &Order, share: f64, room: Dollars) -> bool {
        let (Some(stint), Some((last, wall))) = (self.present(), self.runs.last()) else {
            return false;
        };
        let (wanted, own) = (f64::from(order.configuration.nodes), f64::from(self.nodes));
        let unforeseen = *wall * (f64::from(last.nodes) / wanted).max(1.0);
        let run = order.forecast.map_or(unforeseen, |[_, centre, _]| centre * share);
        let boot = stint.ready.map_or(0.0, |ready| ready.0 - stint.began.0);
        let longest = order.span() + self.settings.idle;
        order.purpose == Purpose::Probe
            && !stint.is_reader
            && self.fate == Some(cluster::Fate::Whole)
            && (&self.machine.instance_type, self.machine.market)
                == (&order.configuration.instance_type, order.market)
            // A repeat is there to show how other nodes differ.
            && self.runs.iter().all(|(made, _)| *made != order.configuration)
            && wanted <= own
            && own * run.0 < wanted * (boot + run.0).max(stint.minimum.0)
            && now() + longest < stint.expires
            && stint.price * own * longest <= order.for_nodes(room)
    }
}
