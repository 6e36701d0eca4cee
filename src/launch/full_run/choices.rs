//! The pick as an order, and the choices that follow it under a cap.

use super::History;
use crate::advice::Ranking;
use crate::error::{Error, ErrorKind, Result};
use crate::launch::session::Session;
use crate::launch::task::{Order, Purpose, Task};
use crate::runs::Store;
use crate::space::Space;
use crate::units::{Dollars, Seconds};
use std::collections::BTreeSet;

/// A scheduler's wall limit, as a factor on the top of the forecast and a time on top of that.
const LIMIT_MARGIN: (f64, Seconds) = (1.5, Seconds(600.0));
/// A launcher that is told to end is killed after five seconds, and the script counts whole ones.
const TIME_TO_END: Seconds = Seconds(7.0);
/// The pick, and what is tried when a cloud has no room for it.
const MOST_CHOICES: usize = 3;
/// With no cap given, another choice is offered only if its worst case is within this factor.
const DEARER_CHOICE: f64 = 1.5;

/// A place among the candidates, and the range of a run's time there.
type Pick = (usize, Option<[Seconds; 3]>);

/// The pick, and then the best of other instance types. There are none if nothing fits.
pub fn picks(space: &Space, ranking: &Ranking) -> Vec<Pick> {
    let mut types = BTreeSet::new();
    let eligible = ranking.order.iter().filter(|i| ranking.outlooks[**i].is_eligible());
    let best = eligible.filter(|i| types.insert(&space.candidates[**i].kind.name));
    best.take(MOST_CHOICES).map(|i| (*i, Some(ranking.outlooks[*i].forecast.seconds()))).collect()
}

pub fn orders(
    history: History,
    space: &Space,
    picks: &[Pick],
    limit: Option<Seconds>,
) -> Vec<Order> {
    let preparations = history.runs.iter().filter_map(|run| Some(run.preparation()?.0));
    let preparation = Seconds(preparations.fold(0.0, f64::max));
    let orders = picks.iter().map(|&(pick, forecast)| {
        let candidate = &space.candidates[pick];
        let usual = forecast.map_or(Seconds::DAY, |[_, _, high]| {
            (preparation + candidate.elapsed(high)) * LIMIT_MARGIN.0 + LIMIT_MARGIN.1
        });
        let limit = limit.unwrap_or(usual);
        Order { forecast, ..Order::new(Purpose::Full, history.job, space, candidate, limit) }
    });
    orders.collect()
}

pub struct Choices {
    /// Best first, and never empty.
    pub orders: Vec<Order>,
    /// The most that may be spent on all of them.
    pub spend: Dollars,
}

impl Choices {
    /// Only a cloud can be short of room, so elsewhere the pick is the one choice. `has_limit` says
    /// that the orders' limit is the user's own.
    pub fn under(
        cap: Option<Dollars>,
        has_limit: bool,
        session: &Session,
        mut orders: Vec<Order>,
    ) -> Result<Self> {
        if cap.is_some() {
            orders[0].require_price()?;
        }
        let worst = orders[0].worst_cost();
        let most = cap.unwrap_or(worst * DEARER_CHOICE);
        if worst > most {
            return Err(Error::nothing_fits(format!(
                "the pick could cost {worst}; raise --max-spend, or lower --time-limit"
            )));
        }
        orders.truncate(if session.creates_nodes() { MOST_CHOICES } else { 1 });
        orders.retain(|order| order.worst_cost() <= most);
        // A cloud's nodes hold to the cap themselves. A scheduler's limit may be overruled by the
        // user's own options, and elsewhere there is none.
        if !session.creates_nodes() {
            let pick = &mut orders[0];
            let bought = cap.zip(pick.tariff).and_then(|(cap, own)| own.longest_within(cap));
            let bought = bought.map(|own| (own.0 - TIME_TO_END.0).max(1.0));
            let bounds = has_limit.then_some(pick.limit.0).into_iter().chain(bought);
            pick.bound = bounds.reduce(f64::min).map(Seconds);
        }
        let dearest = orders.iter().map(|order| order.worst_cost().0).fold(0.0, f64::max);
        Ok(Self { orders, spend: cap.unwrap_or(Dollars(dearest)) })
    }

    /// Starts the first that there is room for. `make_ready` gets each after the first, in its turn.
    pub fn start(
        self,
        session: &Session,
        store: &mut Store,
        make_ready: impl Fn(&mut Order),
    ) -> Result<Task> {
        let mut orders = self.orders.into_iter().peekable();
        loop {
            let room = Dollars(self.spend.0 - session.overhead(store)?.0);
            let order =
                orders.next().expect("there is a pick, and another only after a look ahead");
            match (session.start(store, order, room), orders.peek_mut()) {
                (Err(error), Some(next)) if error.kind() == ErrorKind::Shortage => {
                    log::warn!("{error}\nTrying {} instead.", next.configuration);
                    make_ready(next);
                }
                (started, _) => return started,
            }
        }
    }
}
