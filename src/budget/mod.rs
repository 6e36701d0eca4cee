//! A research budget: campaigns of runs as a figure that a proposal can defend. Nothing here touches
//! a file, a clock or a terminal.

mod basket;
mod calendar;
mod charge;
mod estimate;
mod file;
mod head;
mod hours;
mod justification;
mod layout;
mod overrides;
mod plan;
mod purchase;
mod quota;
mod result;
mod starter;
mod statement;
#[cfg(test)]
mod tests;
mod tracking;
mod usage;
mod values;
mod workload;

pub use calendar::Period;
pub use head::Head;
pub use justification::{percent, unit_price};
pub use plan::{Buying, Campaign, Category, Payer, Payment, Plan};
pub use result::{Budget, Figures, Forecast, Line, LineKind, MarketChoice, Month, Reach, Tracking};
pub use starter::starter_plan;
pub use statement::add_up;
pub use values::Days;
pub use workload::Workload;

use crate::units::Dollars;
use basket::{Basket, Outcomes};
use charge::{Charge, EVER, FAR, to_cents};
use jiff::civil::Date;
use purchase::{Purchase, Undertaking};
use quota::Room;
use tracking::Books;

/// What the caller has looked up for a plan.
pub struct Inputs {
    /// One for each campaign.
    pub workloads: Vec<Workload>,
    pub head: Option<Head>,
    /// What the store knows to have been spent.
    pub stored: Vec<Payment>,
    pub today: Date,
    /// Track the plan even if nothing has been spent.
    pub always_track: bool,
    pub seed: u64,
}

fn undertaking<'a>(
    plan: &'a Plan,
    inputs: &'a Inputs,
    place: usize,
    layout: &'a layout::Layout,
) -> Undertaking<'a> {
    let (campaign, workload) = (&plan.campaigns[place], &inputs.workloads[place]);
    let first = inputs.workloads.iter().position(|own| own.name == workload.name).unwrap_or(place);
    Undertaking {
        plan,
        campaign,
        workload: &workload.name,
        layout,
        head: inputs.head.as_ref(),
        probes: campaign.probes.unwrap_or(if first == place { workload.probes_wanted } else { 0 }),
        probe_share: workload.probe_share,
        errors: usage::deviations(inputs.seed, 2 * first),
        luck: usage::deviations(inputs.seed, 2 * place + 1),
    }
}

fn market_choice(of: &Undertaking, room: &Room, market: Buying) -> MarketChoice {
    let (layout, purchase) = (of.layout, Purchase::new(of, market));
    let purchase = purchase.as_ref();
    let commitment = purchase.and_then(|own| Some((own, own.commitment.as_ref()?)));
    let on_spot = purchase.filter(|_| market == Buying::Spot);
    MarketChoice {
        market,
        price_per_hour: layout.offer(market).map(|offer| offer.price),
        total: purchase.map(|own| Outcomes::of(own).figures()),
        on_time: purchase.map(|_| room.schedule(layout, market).on_time),
        slowdown: on_spot.map(|own| own.expected.run().running.0 / layout.time.mean.0),
        committed_nodes: commitment
            .map(|(_, own)| (own.clusters * f64::from(layout.configuration.nodes)) as u64),
        committed_use: commitment.map(|(purchase, own)| {
            let [_, busy, _] = purchase.times(purchase.runs, None);
            (busy.billed.0 * (1.0 - purchase.uncovered_share()) / (own.length * own.clusters).0)
                .min(1.0)
        }),
    }
}

fn forecast(purchase: &Purchase, workload: &Workload, room: &Room) -> Forecast {
    let Undertaking { campaign, layout, probes, .. } = purchase.of;
    Forecast {
        name: campaign.name.clone(),
        workload: workload.name.clone(),
        period: campaign.period,
        runs: campaign.runs,
        reruns: layout.reruns,
        probes: *probes,
        cluster: room.schedule(layout, layout.buying),
        basis: layout.basis,
        market: layout.buying,
        price_date: layout.listed.date.as_deref().map(str::to_owned),
        quota: room.quota,
        total: Outcomes::of(purchase).figures(),
        clusters: room.rivals(workload, layout),
        markets: Buying::ALL.map(|market| market_choice(purchase.of, room, market)).into(),
    }
}

impl Budget {
    pub fn new(plan: &Plan, inputs: &Inputs) -> Self {
        let allotted = quota::allot(plan, &inputs.workloads);
        let undertakings = allotted
            .iter()
            .enumerate()
            .map(|(place, (_, layout))| undertaking(plan, inputs, place, layout));
        let undertakings: Vec<Undertaking> = undertakings.collect();
        let purchases = undertakings.iter().map(|of| {
            Purchase::new(of, of.layout.buying).expect("a layout has a price in its own market")
        });
        let standing = plan.standing_charges(inputs.head.as_ref());
        let basket = Basket::new(purchases.collect(), charge::total(plan, &standing, &EVER));
        let of_runs = basket.charges();
        let charges = of_runs.clone().map(|own| [own, standing.clone()].concat());
        let lines = statement::lines(plan, &charges);
        let years = statement::years(plan, &lines);

        let one_plus_overhead = |charges: &[Charge]| match charge::sum(
            charges.iter().map(|own| own.direct(plan, &EVER)),
        )
        .0 * (1.0 + plan.contingency)
        {
            0.0 => 1.0 + plan.overhead.rate(Category::Compute),
            direct => charge::total(plan, charges, &EVER).0 / direct,
        };
        let (on_standing, on_runs) =
            (one_plus_overhead(&standing), one_plus_overhead(&of_runs.likely));
        // The standing costs are met first, and the rest buys runs.
        let direct = |basket: &Basket, sum: Dollars| {
            let first = sum.0.min(basket.standing().0);
            to_cents(Dollars(first / on_standing + (sum.0 - first) / on_runs))
        };
        let reach = |basket: &Basket, sum: Dollars| Reach {
            sum,
            direct: direct(basket, sum),
            chance_enough: basket.outcomes.chance_within(sum),
            campaigns: basket.affordable(sum),
        };
        let mut funds = plan.funds.map(|sum| reach(&basket, sum));
        for (own, (room, layout)) in
            funds.iter_mut().flat_map(|own| &mut own.campaigns).zip(&allotted)
        {
            own.quota_allows = room.most_runs(layout);
        }

        let books =
            Books::new(plan, &basket.purchases, &charges.likely, &inputs.stored, inputs.today);
        let books = Some(books).filter(|books| inputs.always_track || !books.is_empty());
        let mut months = statement::months(plan, &charges);
        for month in &mut months {
            month.spent_so_far = books.as_ref().and_then(|books| books.spent_by(month.period));
        }

        let campaigns = basket.purchases.iter().zip(&inputs.workloads).zip(&allotted);
        let budget = Self {
            title: plan.title.clone(),
            period: plan.period,
            total: add_up(years.iter().map(|year| year.total)),
            years,
            lines,
            months,
            owed_after_end: to_cents(charge::total(plan, &charges.likely, &(plan.months..FAR))),
            campaigns: campaigns
                .map(|((purchase, workload), (room, _))| forecast(purchase, workload, room))
                .collect(),
            instance_hours: hours::instance_hours(plan, &basket.purchases, inputs.head.as_ref()),
            funds,
            tracking: books.map(|books| books.tracking(&standing, reach)),
            justification: String::new(),
        };
        Self { justification: justification::paragraph(plan, &budget), ..budget }
    }
}
