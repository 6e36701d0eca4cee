//! The pick, as an order for a full run.

use super::question::Question;
use super::{output, prices, shortfall, warnings};
use crate::catalog::LOCAL;
use crate::error::{Error, Result};
use crate::job::BackendName;
use crate::launch::{Order, full_run};
use crate::units::Seconds;

#[derive(Default, clap::Args)]
pub struct LimitArg {
    /// When the run is cut off [default under a scheduler or in a cloud: 1.5 times the upper end of the forecast, and 10m]
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<Seconds>,
}

/// For a job whose runs elsewhere give `recommend` another pick than its backend has.
fn warn_of_backend(question: &Question) {
    let is_elsewhere = question.runs.iter().any(|run| run.configuration.instance_type != LOCAL);
    if question.job.execution.backend == Some(BackendName::Local) && is_elsewhere {
        output::warn(
            "the backend is local, so only this machine is searched; for the other types that the \
             job has run on, give --backend ssh, slurm, pbs or cloud",
        );
    }
}

impl LimitArg {
    pub fn order(&self, question: &Question) -> Result<Order> {
        Ok(self.orders(question)?.remove(0))
    }

    /// The pick, and then the best of other instance types. With no timings there is a pick only if
    /// the search leaves one configuration.
    pub fn orders(&self, question: &Question) -> Result<Vec<Order>> {
        warn_of_backend(question);
        let space = question.space()?;
        let advisor = shortfall::require_advisor(question, &space)?;
        warnings::warn_of_runs(question, &advisor);
        let picks = if advisor.has_timings() {
            let ranking = advisor.ranking();
            let picks = full_run::picks(&space, &ranking);
            if picks.is_empty() {
                let miss = advisor.recommend(&ranking, false).nearest_miss;
                let error = shortfall::nothing_fits(question, &space, miss.as_ref());
                return Err(match question.job.execution.backend {
                    Some(backend) => {
                        error.reworded(|miss| format!("on the backend {backend}, {miss}"))
                    }
                    None => error,
                });
            }
            picks
        } else if space.candidates.len() == 1 {
            vec![(0, None)]
        } else {
            return Err(Error::nothing_fits(
                "no run has finished, so there is no pick; run `mpick probe`, or name one with --types, --nodes and --ranks",
            ));
        };
        prices::warn([&space.candidates[picks[0].0]]);
        Ok(full_run::orders(question.history(), &space, &picks, self.time_limit))
    }
}
