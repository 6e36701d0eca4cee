//! The pick, as an order for a full run.

use super::question::Question;
use super::reasons;
use crate::error::{Error, Result};
use crate::launch::{Order, Purpose};
use crate::units::Seconds;
use std::collections::BTreeSet;

/// A scheduler's wall limit, as a factor on the top of the forecast and a time on top of that.
const LIMIT_MARGIN: (f64, Seconds) = (1.5, Seconds(600.0));

#[derive(Default, clap::Args)]
pub struct LimitArg {
    /// The wall limit for a scheduler or a cloud's nodes [default: 1.5 times the upper end of the forecast, and 10m]
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Seconds>,
}

impl LimitArg {
    pub fn order(&self, question: &Question) -> Result<Order> {
        Ok(self.orders(question, 1)?.remove(0))
    }

    /// The pick, and then the best of other instance types. With no timings there is a pick only if
    /// the search leaves one configuration.
    pub fn orders(&self, question: &Question, most: usize) -> Result<Vec<Order>> {
        let space = question.space()?;
        let advisor = reasons::require_advisor(question, &space)?;
        reasons::warn_of_runs(question, &advisor);
        let picks: Vec<_> = if advisor.has_timings() {
            let (ranking, mut types) = (advisor.ranking(), BTreeSet::new());
            if !ranking.outlooks[ranking.order[0]].is_eligible() {
                return Err(Error::nothing_fits(
                    "nothing fits; `mpick recommend` shows the nearest miss",
                ));
            }
            let eligible = ranking.order.iter().filter(|i| ranking.outlooks[**i].is_eligible());
            let best = eligible.filter(|i| types.insert(&space.candidates[**i].kind.name));
            best.take(most).map(|i| (*i, Some(ranking.outlooks[*i].forecast.seconds()))).collect()
        } else if space.candidates.len() == 1 {
            vec![(0, None)]
        } else {
            return Err(Error::nothing_fits(
                "no run has finished, so there is no pick; run `mpick probe`, or name one with --types, --nodes and --ranks",
            ));
        };
        let preparations = question.runs.iter().filter_map(|run| Some(run.preparation()?.0));
        let preparation = Seconds(preparations.fold(0.0, f64::max));
        super::old_prices::warn([&space.candidates[picks[0].0]]);
        let orders = picks.into_iter().map(|(pick, forecast)| {
            let candidate = &space.candidates[pick];
            let usual = forecast.map_or(Seconds::DAY, |[_, _, high]| {
                (preparation + candidate.elapsed(high)) * LIMIT_MARGIN.0 + LIMIT_MARGIN.1
            });
            let limit = self.time_limit.unwrap_or(usual);
            Order { forecast, ..Order::new(Purpose::Full, &question.job, &space, candidate, limit) }
        });
        Ok(orders.collect())
    }
}
