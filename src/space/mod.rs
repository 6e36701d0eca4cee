//! The configurations that a job can run on, and why the other types are left out.

mod backend;
mod feasibility;
mod layouts;
mod listed;
mod market;
mod scope;

pub use backend::keep_to_backend;
pub use feasibility::{busy_cores, memory_per_node};
pub use listed::{listed_price, no_price};
pub use market::offer_in;
pub use scope::{Scope, matches};

use crate::catalog::{Catalog, InstanceType, Market, Price};
use crate::configuration::{self, Configuration, MOST_NODES};
use crate::cost::Tariff;
use crate::error::{Error, Result};
use crate::job::{Counts, Job};
use crate::runs::Run;
use crate::units::{Cores, Seconds};
use layouts::Layouts;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

pub const MOST_CONFIGURATIONS: usize = 500_000;

/// A configuration that the job can run on.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    pub configuration: Configuration,
    pub kind: &'a InstanceType,
    pub busy_cores: Cores,
    /// Absent, with the tariff, only for a listed configuration whose price is unknown.
    pub price: Option<&'a Price>,
    pub tariff: Option<Tariff>,
    /// The user listed it or said how much memory the job needs, or profiles show that it has plenty.
    pub has_enough_memory: bool,
}

impl Candidate<'_> {
    pub fn market(&self) -> Market {
        self.price.map_or(Market::OnDemand, |price| price.market)
    }

    /// How long a run takes on the clock, which on spot is longer than its work.
    pub fn elapsed(&self, run: Seconds) -> Seconds {
        self.tariff.map_or(run, |tariff| tariff.elapsed(run))
    }

    /// What all its nodes draw from the provider's quota.
    pub fn quota_vcpus(&self) -> u64 {
        u64::from(self.kind.quota_vcpus.0) * u64::from(self.configuration.nodes)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Exclusion {
    pub instance_type: String,
    pub reason: String,
}

pub struct Space<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// Of the providers searched; `Space::why_not` also answers for the others.
    pub excluded: Vec<Exclusion>,
    scope: Scope,
}

fn too_many() -> Error {
    Error::bad_input(format!(
        "the search has over {MOST_CONFIGURATIONS} configurations; \
         narrow it with --types or --nodes, or give the job's factors fewer levels"
    ))
}

impl<'a> Space<'a> {
    /// Every configuration within the job's search that it can run on, those of its runs included.
    pub fn search(job: &Job, catalog: &'a Catalog, runs: &[Run]) -> Result<Self> {
        let mut tried: BTreeMap<&str, Vec<&Configuration>> = BTreeMap::new();
        for run in runs {
            tried.entry(&run.configuration.instance_type).or_default().push(&run.configuration);
        }
        let own = catalog.types().iter().filter(|k| k.added || tried.contains_key(k.name.as_str()));
        let usual = own.map(|kind| kind.provider.clone()).collect();
        let mut space = Self::empty(Scope::new(&job.search, catalog, usual)?);
        if job.factors.combination_count() > MOST_CONFIGURATIONS as f64 {
            return Err(too_many());
        }
        if job.search.nodes.iter().flat_map(Counts::as_slice).any(|nodes| *nodes > MOST_NODES) {
            return Err(Error::bad_input(format!(
                "the limit on nodes is {MOST_NODES}; ask for fewer"
            )));
        }
        let most_nodes = runs.iter().map(|run| run.configuration.nodes).max().unwrap_or(0);
        let (layouts, combinations) = (Layouts::new(job, most_nodes), job.factors.combinations());
        for kind in catalog.types() {
            if let Some(reason) = space.type_objection(job, kind) {
                space.exclude(kind, reason);
                continue;
            }
            let mut configurations = BTreeSet::new();
            let mut by_threads = BTreeMap::new();
            for levels in &combinations {
                let threads = configuration::threads(levels);
                let measured = job.needs.measured.as_ref().filter(|own| own.covers(levels));
                for &(nodes, ranks) in &*by_threads
                    .entry((threads, measured.is_some()))
                    .or_insert_with(|| layouts.on(kind, threads, measured))
                {
                    let plain = Configuration::new(&kind.name, nodes, ranks);
                    configurations.insert(Configuration { factors: levels.clone(), ..plain });
                }
                if space.candidates.len() + configurations.len() > MOST_CONFIGURATIONS {
                    return Err(too_many());
                }
            }
            let tried = tried.get(kind.name.as_str()).into_iter().flatten();
            let wanted =
                |tried: &&&Configuration| job.factors.unlisted(&tried.factors).next().is_none();
            configurations.extend(tried.filter(wanted).map(|tried| (*tried).clone()));
            space.add_feasible(job, kind, configurations, || layouts.dead_end(kind));
        }
        Ok(space)
    }

    /// The listed configurations, past the default exclusions. What the job itself rules out, and
    /// what the search is narrowed to, still holds.
    pub fn among(job: &Job, catalog: &'a Catalog, listed: Vec<Configuration>) -> Result<Self> {
        let mut by_type: BTreeMap<String, BTreeSet<Configuration>> = BTreeMap::new();
        if listed.len() as f64 * job.factors.combination_count() > MOST_CONFIGURATIONS as f64 {
            return Err(too_many());
        }
        let combinations = job.factors.combinations();
        for listed in listed {
            // A factor that the list leaves open is tried at every level.
            let open = combinations.iter().map(|levels| {
                let factors = levels.clone().into_iter().chain(listed.factors.clone()).collect();
                Configuration { factors, ..listed.clone() }
            });
            by_type.entry(listed.instance_type.clone()).or_default().extend(open);
        }
        let kinds = by_type.keys().map(|name| catalog.require(name).map_err(Error::bad_input));
        let kinds = kinds.collect::<Result<Vec<_>>>()?;
        let usual = kinds.iter().map(|kind| kind.provider.clone()).collect();
        let mut space = Self::empty(Scope::new(&job.search, catalog, usual)?);
        for (kind, configurations) in kinds.into_iter().zip(by_type.into_values()) {
            match space.scope.objection(kind).or_else(|| feasibility::binary_objection(job, kind)) {
                Some(reason) => {
                    space.excluded.push(Exclusion { instance_type: kind.name.clone(), reason });
                }
                None => space.add_feasible(job, kind, configurations, String::new),
            }
        }
        space.candidates.iter_mut().for_each(|listed| listed.has_enough_memory = true);
        Ok(space)
    }

    fn empty(scope: Scope) -> Self {
        Self { candidates: Vec::new(), excluded: Vec::new(), scope }
    }

    /// The region that is searched of this type's provider.
    pub fn region(&self, kind: &InstanceType) -> Option<&str> {
        self.scope.region(kind)
    }

    fn type_objection(&self, job: &Job, kind: &InstanceType) -> Option<String> {
        let burstable = || {
            (kind.burstable && !job.search.burstable).then(|| {
                "burstable: sustained load is throttled or surcharged (--burstable allows it)"
                    .into()
            })
        };
        let unpriced = || {
            market::offer(job, kind, self.region(kind), 1).is_none().then(|| {
                let market = if job.search.market == Some(Market::Spot) { "spot " } else { "" };
                let place = self.scope.region(kind).map_or(String::new(), |r| format!(" in {r}"));
                format!("no {market}price is known{place}")
            })
        };
        self.scope
            .objection(kind)
            .or_else(|| feasibility::binary_objection(job, kind))
            .or_else(burstable)
            .or_else(unpriced)
    }

    fn exclude(&mut self, kind: &InstanceType, reason: String) {
        if self.scope.has_provider_of(kind) {
            self.excluded.push(Exclusion { instance_type: kind.name.clone(), reason });
        }
    }

    /// Adds those that the job can run on, or else excludes the type for what stops the largest.
    fn add_feasible(
        &mut self,
        job: &Job,
        kind: &'a InstanceType,
        configurations: BTreeSet<Configuration>,
        dead_end: impl FnOnce() -> String,
    ) {
        let (before, mut reason) = (self.candidates.len(), None);
        for configuration in configurations {
            if let Some(nodes) = &job.search.nodes
                && !nodes.contains(configuration.nodes)
            {
                reason.get_or_insert_with(|| format!("nothing of it fits on {nodes} nodes"));
            } else if let Some(objection) = feasibility::objection(job, &configuration, kind) {
                reason = Some(objection);
            } else {
                let busy_cores = feasibility::busy_cores(&configuration, kind);
                let (price, tariff) =
                    market::offer(job, kind, self.region(kind), configuration.nodes).unzip();
                let tariff = tariff.map(|tariff| tariff.with_licences(job.licence.fee(busy_cores)));
                let has_enough_memory = feasibility::has_enough_memory(job, &configuration, kind);
                self.candidates.push(Candidate {
                    configuration,
                    kind,
                    busy_cores,
                    price,
                    tariff,
                    has_enough_memory,
                });
            }
        }
        if self.candidates.len() == before {
            self.exclude(kind, reason.unwrap_or_else(dead_end));
        }
    }

    /// Why the job is not offered a configuration that it did not itself narrow the search away from.
    pub fn why_not_offered(
        &self,
        job: &Job,
        configuration: &Configuration,
        kind: &InstanceType,
    ) -> Option<String> {
        let is_allowed = job.ranks.allows(configuration.ranks);
        let of_type = || self.why_not(kind).filter(|_| is_allowed);
        let reason = || {
            feasibility::objection(job, configuration, kind).filter(|_| is_allowed).or_else(of_type)
        };
        self.scope.objection(kind).is_none().then(reason).flatten()
    }

    /// Whether the type is left out only because the search does not ask for it.
    pub fn is_outside(&self, kind: &InstanceType) -> bool {
        self.scope.objection(kind).is_some()
    }

    /// Why no candidate is of this type, if none is.
    pub fn why_not(&self, kind: &InstanceType) -> Option<String> {
        if self.candidates.iter().any(|candidate| candidate.kind.name == kind.name) {
            return None;
        }
        let listed = self.excluded.iter().find(|excluded| excluded.instance_type == kind.name);
        let reason = listed.map(|excluded| excluded.reason.clone());
        let reason = reason.or_else(|| self.scope.objection(kind));
        Some(reason.unwrap_or_else(|| "not among the configurations listed".to_owned()))
    }
}
