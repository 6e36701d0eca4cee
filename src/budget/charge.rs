//! A sum, and when it is paid. Time is in months from the plan's start.

use super::calendar::{MONTHS_A_YEAR, Period};
use super::head::Head;
use super::plan::{Category, Plan, Uptime};
use crate::units::{Dollars, Seconds};
use std::ops::Range;

/// Beyond all that a plan can owe.
pub const FAR: f64 = 2400.0;
pub const EVER: Range<f64> = 0.0..FAR;

#[derive(Clone, Debug)]
pub enum Timing {
    Even(Range<f64>),
    /// The amount is paid for each month that data is held. It is written evenly, and each part is
    /// kept for so many months, or until the plan ends.
    Held(Range<f64>, Option<f64>),
}

impl Timing {
    /// How many times the amount has been paid by then.
    fn paid_by(&self, time: f64, end: f64) -> f64 {
        let (Self::Even(Range { start, end: stop }) | Self::Held(Range { start, end: stop }, _)) =
            self;
        let share = |time: f64| ((time - start) / (stop - start)).clamp(0.0, 1.0);
        let held = |time: f64| share(time).powi(2) * (stop - start) / 2.0 + (time - stop).max(0.0);
        match self {
            Self::Even(_) => share(time),
            Self::Held(_, None) => held(time.min(end)),
            Self::Held(_, Some(months)) => {
                let time = time.min(stop + months);
                held(time) - held(time - months)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Charge {
    pub category: Category,
    /// Given to what has a line of its own.
    pub name: Option<String>,
    /// At the first year's prices.
    pub amount: Dollars,
    pub timing: Timing,
    /// It keeps the price of the year in which it starts.
    pub is_locked: bool,
    /// It is paid when runs are made, not as time passes.
    pub comes_with_runs: bool,
}

impl Charge {
    pub fn new(category: Category, amount: Dollars, timing: Timing) -> Self {
        Self { category, name: None, amount, timing, is_locked: false, comes_with_runs: false }
    }

    /// The share of the amount that is paid within `during`.
    pub fn share(&self, plan: &Plan, during: &Range<f64>) -> f64 {
        let paid_by = |time| self.timing.paid_by(time, plan.months);
        (paid_by(during.end) - paid_by(during.start)).max(0.0)
    }

    /// What is paid within `during`, at the prices of its years.
    pub fn direct(&self, plan: &Plan, during: &Range<f64>) -> Dollars {
        let (Timing::Even(own) | Timing::Held(own, _)) = &self.timing;
        let years = plan.year_spans().into_iter().filter_map(|year| {
            let part = year.start.max(during.start)..year.end.min(during.end);
            let level = plan.price_level(if self.is_locked { own.start } else { year.start });
            (!part.is_empty()).then(|| level * self.share(plan, &part))
        });
        self.amount * years.sum::<f64>()
    }

    /// The same with contingency and overhead.
    pub fn total(&self, plan: &Plan, during: &Range<f64>) -> Dollars {
        self.direct(plan, during)
            * ((1.0 + plan.contingency) * (1.0 + plan.overhead.rate(self.category)))
    }
}

pub fn sum(amounts: impl IntoIterator<Item = Dollars>) -> Dollars {
    amounts.into_iter().fold(Dollars(0.0), |sum, amount| sum + amount)
}

pub fn total(plan: &Plan, charges: &[Charge], during: &Range<f64>) -> Dollars {
    sum(charges.iter().map(|charge| charge.total(plan, during)))
}

pub fn to_cents(amount: Dollars) -> Dollars {
    // Adding zero turns -0 into 0.
    Dollars((amount.0 * 100.0).round() / 100.0 + 0.0)
}

impl Plan {
    /// Parts of so many months. The last takes in all that falls due later.
    pub(super) fn spans(&self, months: usize) -> Vec<Range<f64>> {
        let (end, length) = (self.months, months as f64);
        let starts = (0..end.ceil() as usize).step_by(months).map(|start| start as f64);
        starts.map(|start| start..if start + length < end { start + length } else { FAR }).collect()
    }

    pub(super) fn year_spans(&self) -> Vec<Range<f64>> {
        self.spans(MONTHS_A_YEAR)
    }

    pub(super) fn price_level(&self, time: f64) -> f64 {
        let last_month = self.months.ceil() - 1.0;
        (1.0 + self.price_change).powi((time.min(last_month) / MONTHS_A_YEAR as f64) as i32)
    }

    /// What is paid however many runs there are.
    pub(super) fn standing_charges(&self, head: Option<&Head>) -> Vec<Charge> {
        let evenly = |period: Period| Timing::Even(self.period.place(period));
        let always =
            head.filter(|head| head.uptime == Uptime::Always).into_iter().flat_map(|head| {
                self.period.split(MONTHS_A_YEAR).into_iter().map(|year| {
                    let [node, _] = head.offer.tariff.charges(year.length(), Seconds(0.0));
                    Charge::new(Category::HeadNode, node, evenly(year))
                })
            });
        let data = self.data.iter().flat_map(|data| {
            let start = self.period.place(Period::day(data.from)).start;
            let held = Timing::Held(start..start + 1e-6, data.keep);
            [
                Charge::new(Category::Storage, self.storage_price * data.size.0, held),
                Charge::new(
                    Category::Egress,
                    self.egress_price * data.egress.0,
                    evenly(Period::day(data.from)),
                ),
            ]
        });
        let costs = self.costs.iter().map(|cost| Charge {
            name: Some(cost.name.clone()),
            ..Charge::new(cost.category, cost.amount, evenly(cost.period))
        });
        always.chain(data).chain(costs).collect()
    }
}
