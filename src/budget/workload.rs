//! The layouts of a campaign's job, from the times that the plan states or from the job's timings.

use super::estimate::Estimate;
use super::layout::Layout;
use super::plan::{Buying, Campaign, Plan};
use crate::advice::Advisor;
use crate::catalog::{Catalog, Market};
use crate::configuration::Configuration;
use crate::error::{Error, Result};
use crate::job::{Job, Objective};
use crate::space::{Space, no_price};
use crate::units::Seconds;
use std::rc::Rc;

/// Keeps the reruns of a job that mostly fails a number.
const MOST_FAILURE_CHANCE: f64 = 0.9;
/// A count that the job allows is looked for this far below the cores.
const RANKS_TRIED: usize = 100_000;

/// What is known of a campaign's job.
#[derive(Clone, Debug)]
pub struct Workload {
    /// Campaigns of one name share the error in their times.
    pub name: String,
    /// Best first for a single run; never empty.
    pub layouts: Rc<[Layout]>,
    pub objective: Objective,
    /// The probes that are still worth their price.
    pub probes_wanted: u32,
    pub probe_share: f64,
}

impl Workload {
    fn of(job: &Job, name: String, layouts: Vec<Layout>) -> Self {
        let (objective, probe_share) = (job.goal.objective, job.probing.share);
        Self { name, layouts: layouts.into(), objective, probes_wanted: 0, probe_share }
    }

    /// From the times that the plan states. `job` is absent if the campaign names no job file.
    pub fn stated(
        plan: &Plan,
        campaign: &Campaign,
        job: Option<&Job>,
        catalog: &Catalog,
    ) -> Result<Self> {
        let mut job = job.cloned().unwrap_or_else(|| {
            let mut job = Job { name: campaign.name.clone(), ..Job::default() };
            (job.goal.objective, job.search.market) = (Objective::Cost, Some(Market::OnDemand));
            job
        });
        let name = campaign.instance_type.as_deref().unwrap_or_default();
        let kind = catalog.require(name).map_err(Error::bad_input)?;
        campaign.adjust(plan, &mut job);
        job.search.exclude.clear();
        job.search.providers = vec![kind.provider.clone()];
        plan.settle_region(&mut job.search, catalog, &[]);
        let layout = |(nodes, time): (&u32, &[Seconds; 3])| {
            let cores = kind.cores.0.saturating_mul(*nodes);
            let ranks = (*nodes..=cores)
                .rev()
                .take(RANKS_TRIED)
                .find(|ranks| job.ranks.allows(*ranks))
                .unwrap_or(cores);
            let space =
                Space::among(&job, catalog, vec![Configuration::new(&kind.name, *nodes, ranks)])?;
            let Some(own) = space.candidates.first() else {
                let reason = space.why_not(kind).unwrap_or_default();
                return Err(Error::nothing_fits(format!(
                    "it cannot run on {}: {reason}",
                    kind.name
                )));
            };
            let buying = campaign.buying.unwrap_or(Buying::OnDemand);
            Layout::new(campaign, &job, &space, own, Estimate::stated(*time, campaign.scatter))
                .ok_or_else(|| no_price(buying, &kind.name, space.region(kind)))
        };
        let layouts =
            campaign.nodes.iter().zip(&campaign.times).map(layout).collect::<Result<_>>()?;
        Ok(Self::of(&job, campaign.workload.clone().unwrap_or(job.name.clone()), layouts))
    }

    /// From the job's timings. The campaign has adjusted `job`. Only a job's first campaign pays for
    /// the probes that it still wants.
    pub fn learned(
        campaign: &Campaign,
        job: &Job,
        space: &Space,
        advisor: &Advisor,
        is_first: bool,
    ) -> Result<Self> {
        if !advisor.has_timings() {
            return Err(Error::nothing_fits(
                "no run of its job has finished; run `mpick probe`, or state its type, nodes, time and time_high",
            ));
        }
        let ranking = advisor.ranking();
        let best = &ranking.outlooks[ranking.order[0]];
        if !best.is_eligible() {
            return Err(Error::nothing_fits(
                "nothing fits its job's limits; `mpick recommend` shows the nearest miss",
            ));
        }
        let layout = |i: &usize| {
            let outlook = &ranking.outlooks[*i];
            let is_sound = outlook.is_eligible() && outlook.is_risky() == best.is_risky();
            let time = is_sound.then(|| Estimate::learned(outlook.forecast, advisor.noise(*i)))?;
            let failure = f64::from(outlook.risk).min(MOST_FAILURE_CHANCE);
            Some(Layout {
                basis: Some(outlook.basis),
                reruns: campaign.reruns.unwrap_or(failure / (1.0 - failure)),
                ..Layout::new(campaign, job, space, &space.candidates[*i], time)?
            })
        };
        let layouts: Vec<Layout> = ranking.order.iter().filter_map(layout).collect();
        if layouts.is_empty() {
            return Err(no_price(
                campaign.buying.unwrap_or(Buying::OnDemand),
                "any type that suits it",
                None,
            ));
        }
        let next = (is_first && campaign.probes.is_none()).then(|| advisor.plan_after(&ranking));
        let wanted =
            next.filter(|next| next.is_worth_probing()).map_or(0, |next| next.probes.len());
        Ok(Self { probes_wanted: wanted as u32, ..Self::of(job, job.name.clone(), layouts) })
    }
}
