//! Looks up what a plan names: its jobs with their timings, its head node, and what was spent.

use super::BudgetArgs;
use crate::budget::{Campaign, Head, Inputs, Plan, Workload};
use crate::catalog::Catalog;
use crate::cli::common::question::QuestionArgs;
use crate::cli::common::{prices, shortfall, warnings};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::launch;
use crate::runs::Store;
use std::path::Path;

/// With the job and the catalog that price its runs.
fn workload(
    args: &BudgetArgs,
    plan: &Plan,
    campaign: &Campaign,
    earlier: &[Workload],
) -> Result<(Workload, Job, Catalog)> {
    let catalogs = args.catalog.over(&plan.catalogs);
    let Some(path) = campaign.job.as_ref().filter(|_| campaign.times.is_empty()) else {
        let job = campaign.job.as_deref().map(Job::read).transpose()?;
        let catalog = catalogs.load(job.as_ref())?;
        let workload = Workload::stated(plan, campaign, job.as_ref(), &catalog)?;
        let mut job = job.unwrap_or_default();
        campaign.adjust(plan, &mut job);
        return Ok((workload, job, catalog));
    };
    let mut question =
        QuestionArgs::about(path, campaign.timings.clone(), campaign.workload.clone())
            .using(args.store.clone(), catalogs, args.model.clone(), args.seed)
            .load(|job| campaign.adjust(plan, job))?;
    plan.settle_region(&mut question.job.search, &question.catalog, &question.runs);
    let workload = {
        let space = question.space()?;
        let advisor = shortfall::require_advisor(&question, &space)?;
        warnings::warn_of_runs(&question, &advisor);
        let is_first = earlier.iter().all(|own| own.name != question.job.name);
        Workload::learned(campaign, &question.job, &space, &advisor, is_first)?
    };
    Ok((workload, question.job, question.catalog))
}

pub fn gather(args: &BudgetArgs, plan: &Plan, path: &Path) -> Result<Inputs> {
    let at = |line: usize, what: &str, error: Error| {
        error.reworded(|cause| format!("{}: line {line}: {what}: {cause}", path.display()))
    };
    let head = plan.head_node.as_ref().map(|node| {
        let catalog = args.catalog.over(&plan.catalogs).load(None)?;
        Head::new(plan, node, &catalog).map_err(|error| at(node.line, "the head node", error))
    });
    let head = head.transpose()?;
    let store = Store::open_existing(&args.store.path()?)?;
    let (mut workloads, mut stored) = (Vec::<Workload>::new(), Vec::new());
    for campaign in &plan.campaigns {
        let mut earlier = plan.campaigns.iter().zip(&workloads);
        if let Some((_, own)) = earlier.find(|(other, _)| campaign.ranks_like(other)) {
            workloads.push(own.clone());
            continue;
        }
        let (own, job, catalog) = workload(args, plan, campaign, &workloads)
            .map_err(|error| at(campaign.line, &format!("campaign `{}`", campaign.name), error))?;
        let is_first = workloads.iter().all(|other| other.name != own.name);
        if let Some(store) = store.as_ref().filter(|_| is_first) {
            stored.extend(launch::payments(store, &own.name, &job, &catalog)?);
        }
        workloads.push(own);
    }
    let prices = workloads.iter().map(|own| &own.layouts[0].listed);
    prices::warn_of(prices.chain(head.iter().map(|head| &head.listed)));
    let today = args.as_of.map_or_else(prices::today, |days| days.0.last);
    Ok(Inputs {
        workloads,
        head,
        stored,
        today,
        always_track: args.as_of.is_some(),
        seed: args.seed,
    })
}
