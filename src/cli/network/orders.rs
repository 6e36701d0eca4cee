//! Which nodes `mpick network` measures between.

use crate::catalog::{Catalog, InstanceType, NetworkOf, UNLISTED};
use crate::configuration::{Configuration, MOST_NODES};
use crate::error::{Error, Result};
use crate::job::{BackendName, Job, Queue, Search};
use crate::launch::{Order, Purpose};
use crate::space::keep_to_backend;
use crate::space::{Scope, Space};
use crate::units::Seconds;

/// More than this is a pattern that matched more than was meant.
const MOST_TYPES: usize = 8;
/// For building the benchmark again, on a node that is unlike the login node.
const PREPARATION: Seconds = Seconds(60.0);

#[derive(clap::Args)]
pub struct WhereArgs {
    /// local, ssh, slurm, pbs or cloud [default: the job's, else local]
    #[arg(long, value_name = "NAME")]
    backend: Option<BackendName>,
    /// Hosts to reach by ssh, in place of the job's backend
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    hosts: Vec<String>,
    /// Patterns of instance types, which are measured in turn [default: those of the job's backend]
    #[arg(long, value_name = "PATTERNS", value_delimiter = ',')]
    types: Vec<String>,
    /// How many nodes of each [default: all of ssh's hosts, else 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_NODES)))]
    nodes: Option<u32>,
    /// The ranks on each node [default: one for each physical core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    ranks_per_node: Option<u32>,
    /// Where a cloud's nodes are created [default: the job's, else the provider's first]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    region: Vec<String>,
}

impl WhereArgs {
    /// For nodes that the user has chosen, and that so are of one type.
    pub fn only_type<'a>(&self, catalog: &'a Catalog) -> Result<Option<&'a InstanceType>> {
        match &self.types[..] {
            [] => Ok(None),
            [name] => catalog.require(name).map(Some).map_err(Error::bad_input),
            _ => Err(Error::bad_input("these nodes are of one type; give --types only its name")),
        }
    }

    /// Tells the job what the flags say of its backend, which with no job file is all that is known.
    fn describe_backend(&self, job: &mut Job, catalog: &mut Catalog) -> Result<BackendName> {
        let execution = &mut job.execution;
        let backend = self.backend.or((!self.hosts.is_empty()).then_some(BackendName::Ssh));
        let backend = backend.or(execution.backend).unwrap_or(BackendName::Local);
        execution.backend = Some(backend);
        let mut name = || {
            let named = self.only_type(catalog)?.map(|kind| kind.name.clone());
            Ok(named.unwrap_or_else(|| {
                catalog.add_unlisted();
                UNLISTED.to_owned()
            }))
        };
        let is_unknown = execution.types_of(backend).is_empty();
        match backend {
            BackendName::Ssh if !self.hosts.is_empty() => {
                execution.ssh.hosts = [(name()?, self.hosts.clone())].into();
                if let Some((host, cause)) = execution.fault("") {
                    return Err(Error::bad_input(format!("--hosts `{host}`: {cause}")));
                }
            }
            _ if !self.hosts.is_empty() => {
                return Err(Error::bad_input(format!(
                    "--hosts is for ssh; drop it, or --backend {backend}"
                )));
            }
            BackendName::Ssh if is_unknown => {
                return Err(Error::bad_input(
                    "name the hosts with --hosts, or as `hosts` under [ssh]",
                ));
            }
            BackendName::Slurm if is_unknown => {
                execution.slurm.types = [(name()?, Queue::default())].into()
            }
            BackendName::Pbs if is_unknown => {
                execution.pbs.types = [(name()?, Queue::default())].into()
            }
            _ => {}
        }
        Ok(backend)
    }

    fn search(&self, of_job: &Search, backend: BackendName) -> Search {
        let flag_or = |flag: &Vec<String>, own: &Vec<String>| match flag.is_empty() {
            // Any other backend has few types, and the job may search a cloud's beside them.
            true if backend == BackendName::Cloud => own.clone(),
            _ => flag.clone(),
        };
        let is_jobs = backend == BackendName::Cloud && self.types.is_empty();
        Search {
            types: flag_or(&self.types, &of_job.types),
            regions: flag_or(&self.region, &of_job.regions),
            providers: if is_jobs { of_job.providers.clone() } else { Vec::new() },
            exclude: if is_jobs { of_job.exclude.clone() } else { Vec::new() },
            market: of_job.market,
            price_factor: of_job.price_factor,
            ..Search::default()
        }
    }

    fn configuration(&self, kind: &InstanceType, backend: BackendName) -> Configuration {
        let usual = match backend {
            BackendName::Local | BackendName::Ssh => kind.most_nodes.unwrap_or(2),
            _ => kind.most_nodes.unwrap_or(2).min(2),
        };
        let nodes = self.nodes.unwrap_or(usual);
        let ranks = nodes.saturating_mul(self.ranks_per_node.unwrap_or(kind.cores.0));
        Configuration::new(&kind.name, nodes, ranks.max(2))
    }

    /// One order for each type. `entry` says where a type's figures are to be kept.
    pub fn orders(
        &self,
        job: &mut Job,
        catalog: &mut Catalog,
        limit: Seconds,
        entry: impl Fn(&InstanceType) -> Option<NetworkOf>,
    ) -> Result<(BackendName, Vec<Order>)> {
        let backend = self.describe_backend(job, catalog)?;
        job.search = self.search(&job.search, backend);
        keep_to_backend(job, catalog)?;
        let scope = Scope::new(&job.search, catalog, Default::default())?;
        let kinds = catalog.types().iter().filter(|kind| scope.objection(kind).is_none());
        let listed: Vec<_> = kinds.map(|kind| self.configuration(kind, backend)).collect();
        if listed.is_empty() {
            return Err(Error::nothing_fits(format!(
                "the backend {backend} has none of those types; change --types or --backend"
            )));
        }
        if listed.len() > MOST_TYPES && backend == BackendName::Cloud {
            return Err(Error::bad_input(format!(
                "that would create a cluster of each of {} types; name at most {MOST_TYPES} with --types",
                listed.len()
            )));
        }
        let space = Space::among(job, catalog, listed)?;
        if let Some(left_out) = space.excluded.first() {
            return Err(Error::nothing_fits(format!(
                "{} cannot be measured, as {}; change --nodes, --types or --backend",
                left_out.instance_type, left_out.reason
            )));
        }
        let orders = space.candidates.iter().map(|candidate| {
            let is_kept = candidate.configuration.nodes > 1 && candidate.kind.name != UNLISTED;
            Order {
                preparation: PREPARATION,
                network_of: is_kept.then(|| entry(candidate.kind)).flatten(),
                ..Order::new(Purpose::Network, job, &space, candidate, limit)
            }
        });
        Ok((backend, orders.collect()))
    }
}
