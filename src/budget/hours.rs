//! The instance-hours behind a budget, by type and market.

use super::calendar::MONTHS_A_YEAR;
use super::charge::{Charge, Timing};
use super::head::Head;
use super::layout::Offer;
use super::plan::{Buying, Category, Plan, Uptime};
use super::purchase::Purchase;
use super::result::InstanceHours;
use crate::catalog::Price;
use crate::units::{Dollars, Seconds};

struct Tally<'a> {
    plan: &'a Plan,
    rows: Vec<InstanceHours>,
}

fn row(provider: &str, name: &str, listed: &Price, market: Buying, offer: Offer) -> InstanceHours {
    InstanceHours {
        provider: provider.to_owned(),
        region: listed.region.as_deref().map(str::to_owned),
        instance_type: name.to_owned(),
        market,
        price_per_hour: offer.price,
        hours: 0.0,
        years: Vec::new(),
    }
}

impl Tally<'_> {
    fn add(&mut self, like: &InstanceHours, time: Seconds, timing: Timing) {
        let key = |own: &InstanceHours| {
            (own.instance_type.clone(), own.region.clone(), own.market, own.price_per_hour)
        };
        let place =
            self.rows.iter().position(|own| key(own) == key(like)).unwrap_or(self.rows.len());
        let spans = self.plan.year_spans();
        if place == self.rows.len() {
            self.rows.push(InstanceHours { years: vec![0.0; spans.len()], ..like.clone() });
        }
        let (own, spread) =
            (&mut self.rows[place], Charge::new(Category::Compute, Dollars(0.0), timing));
        own.hours += time.hours();
        for (hours, year) in own.years.iter_mut().zip(&spans) {
            *hours += time.hours() * spread.share(self.plan, year);
        }
    }
}

pub fn instance_hours(
    plan: &Plan,
    purchases: &[Purchase],
    head: Option<&Head>,
) -> Vec<InstanceHours> {
    let mut tally = Tally { plan, rows: Vec::new() };
    let mut of_head = Vec::new();
    for purchase in purchases {
        let (layout, buying) = (purchase.of.layout, purchase.buying);
        let nodes = f64::from(layout.configuration.nodes);
        let bought = |market, offer| {
            row(
                &layout.provider,
                &layout.configuration.instance_type,
                &layout.listed,
                market,
                offer,
            )
        };
        if let Some(own) = &purchase.commitment {
            let each = own.length * (own.clusters * nodes / own.charges.len() as f64);
            own.charges
                .iter()
                .for_each(|term| tally.add(&bought(buying, own.offer), each, term.timing.clone()));
        }
        let [_, runs, probes] = purchase.times(purchase.runs, None);
        let open = bought(buying.uncommitted(), layout.uncommitted(buying));
        let during = purchase.timing(Category::Compute);
        tally.add(&open, purchase.uncovered(runs.billed) * nodes, during.clone());
        tally.add(&open, probes.billed * nodes, purchase.timing(Category::Probes));
        of_head.push((runs.billed + probes.billed, during));
    }
    if let Some(head) = head {
        if head.uptime == Uptime::Always {
            let years = plan.period.split(MONTHS_A_YEAR).into_iter();
            of_head =
                years.map(|year| (year.length(), Timing::Even(plan.period.place(year)))).collect();
        }
        let like =
            row(&head.provider, &head.instance_type, &head.listed, Buying::OnDemand, head.offer);
        of_head.into_iter().for_each(|(time, timing)| tally.add(&like, time, timing));
    }
    tally.rows.into_iter().filter(|row| row.hours > 0.0).collect()
}
