//! What a job's runs have proved that it cannot do.

use super::evidence::Evidence;
use super::memory;
use super::tried::Tried;
use crate::catalog::Catalog;
use crate::job::Job;
use crate::runs::Failure;
use std::collections::BTreeSet;

impl Evidence {
    /// Makes what today's failures and the runs' peaks of memory have proved a rule of the job.
    pub fn rule_out(&self, job: &mut Job, catalog: &Catalog) {
        job.needs.measured = memory::measured(&self.tried, catalog);
        let family = |own: &Tried| {
            let kind = catalog.find(&own.configuration.instance_type)?;
            Some((kind.provider.clone(), kind.family.clone()))
        };
        // A run that finished shows that something else was to blame.
        let (finished, failed): (Vec<&Tried>, Vec<&Tried>) =
            self.current().partition(|own| !own.seconds.is_empty());
        let good_ranks: BTreeSet<u32> =
            finished.iter().map(|own| own.configuration.ranks).collect();
        let good_families: BTreeSet<_> = finished.into_iter().filter_map(family).collect();
        for tried in failed {
            let ranks = tried.configuration.ranks;
            match tried.failure {
                Some(Failure::ImpossibleRanks) if !good_ranks.contains(&ranks) => {
                    job.ranks.refused.push(ranks);
                }
                Some(Failure::IllegalInstruction) => {
                    job.needs
                        .crashes_on
                        .extend(family(tried).filter(|own| !good_families.contains(own)));
                }
                _ => {}
            }
        }
    }
}
