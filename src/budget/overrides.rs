//! What a plan puts over its jobs' files.

use super::plan::{Buying, Campaign, Plan};
use crate::catalog::{Catalog, canonical_provider};
use crate::job::{Job, Restart, Search};
use crate::runs::Run;
use crate::units::DollarsPerHour;

impl Campaign {
    /// Whether the two ask the same of one job's timings, and so can share a ranking.
    pub fn ranks_like(&self, other: &Self) -> bool {
        let Self { line, runs, period, quota, probes, output, egress, keep, .. } = *self;
        let name = self.name.clone();
        let other =
            Self { line, name, runs, period, quota, probes, output, egress, keep, ..other.clone() };
        self.times.is_empty() && *self == other
    }

    pub fn adjust(&self, plan: &Plan, job: &mut Job) {
        let search = &mut job.search;
        if let Some(region) = &self.region {
            search.regions = vec![region.clone()];
        }
        if let Some(name) = &self.instance_type {
            (search.types, search.providers) = (vec![name.clone()], Vec::new());
        }
        let nodes: Vec<String> = self.nodes.iter().map(u32::to_string).collect();
        search.nodes = nodes.join(",").parse().ok().or(search.nodes.take());
        search.market = self.buying.map(Buying::market).or(search.market);
        search.price_factor = plan.price_factor.unwrap_or(search.price_factor);
        job.goal.objective = self.objective.unwrap_or(job.goal.objective);
        job.goal.planned_runs = self.runs;
        job.probing.share = self.probe_share.unwrap_or(job.probing.share);
        if let Some(fee) = self.licence_per_core_hour {
            job.licence.per_core = DollarsPerHour(fee.0);
        }
        let spot = &mut job.execution.spot;
        spot.risk = self.spot_risk.unwrap_or(spot.risk);
        if let Some(every) = self.checkpoint_every {
            let takes = spot.restart.as_ref().map_or(Restart::USUALLY_TAKES, |own| own.takes);
            spot.restart =
                Some(Restart { command: String::new(), checkpoint: String::new(), every, takes });
        }
    }
}

impl Plan {
    /// Gives a search that has no region the plan's, unless that belongs to another provider than
    /// those of the search or of the job's runs.
    pub fn settle_region(&self, search: &mut Search, catalog: &Catalog, runs: &[Run]) {
        let Some(region) = self.region.as_ref().filter(|_| search.regions.is_empty()) else {
            return;
        };
        let has = |provider: &str| {
            catalog.regions(&canonical_provider(provider)).contains(&*region.to_lowercase())
        };
        let of_types = search.types.iter().filter_map(|name| Some(&catalog.find(name)?.provider));
        let mut providers: Vec<&String> = search.providers.iter().chain(of_types).collect();
        if providers.is_empty() {
            providers.extend(runs.iter().map(|run| &run.provider));
        }
        // A region that nobody has is kept, so that it is refused by name.
        if providers.into_iter().any(|own| has(own)) || !catalog.providers().into_iter().any(has) {
            search.regions.push(region.clone());
        }
    }
}
