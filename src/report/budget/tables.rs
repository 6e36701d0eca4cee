//! The tables that a budget's page and the terminal share.

use crate::budget::{
    Budget, Figures, Forecast, LineKind, MarketChoice, Reach, Tracking, add_up, percent, unit_price,
};
use crate::figures::{grouped, money, whole_percent};
use crate::report::Table;
use crate::units::Dollars;

pub(super) const CAUTIOUS: &str = ">9 in 10";
/// Beyond this, the cost of a run on spot has many digits and no meaning.
const HOPELESS_SLOWDOWN: f64 = 100.0;

/// Cents matter in what is multiplied by many runs.
pub fn per_run(cost: Dollars) -> String {
    if cost.0 < 100.0 { cost.to_string() } else { money(cost) }
}

fn notes<const N: usize>(notes: [Option<String>; N]) -> String {
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub fn lines(budget: &Budget) -> Table {
    let row = |name: String, years: &[Figures]| {
        let total = add_up(years.iter().copied());
        let sums = years.iter().map(|year| year.likely).chain([total.likely, total.cautious]);
        [name].into_iter().chain(sums.map(money)).collect::<Vec<_>>()
    };
    let of_kind = |is_overhead: bool| {
        let lines =
            budget.lines.iter().filter(move |own| (own.kind == LineKind::Overhead) == is_overhead);
        lines.map(|own| match own.rate {
            Some(rate) => row(format!("{}, {}", own.name, percent(rate)), &own.years),
            None => row(own.name.clone(), &own.years),
        })
    };
    let (direct, total): (Vec<_>, Vec<_>) =
        budget.years.iter().map(|own| (own.direct, own.total)).unzip();
    let subtotal = (direct != total).then(|| row("Direct costs".to_owned(), &direct));
    let cautious = ["Total, 9 in 10".to_owned()]
        .into_iter()
        .chain(total.iter().map(|own| money(own.cautious)))
        .chain([String::new(), String::new()]);
    let totals = [row("Total".to_owned(), &total), cautious.collect()];
    let years = (1..=budget.years.len()).map(|year| format!(">year {year}"));
    let headings: Vec<_> = [String::new()]
        .into_iter()
        .chain(years)
        .chain([">likely".into(), CAUTIOUS.into()])
        .collect();
    let above_total = budget.lines.len() + subtotal.iter().len();
    let rows = of_kind(false).chain(subtotal).chain(of_kind(true)).chain(totals);
    Table::new(&headings, rows).stressing(Some(above_total))
}

pub fn clusters(own: &Forecast) -> Table {
    let [at_once, days] = match own.quota {
        Some(_) => [">most at once", ">fewest days"],
        None => [">needed at once", ">days"],
    };
    let rows = own.clusters.iter().map(|cluster| {
        vec![
            cluster.configuration.instance_type.clone(),
            cluster.configuration.nodes.to_string(),
            cluster.seconds.to_string(),
            per_run(cluster.cost_per_run),
            grouped(cluster.at_once as f64),
            cluster.days.map_or("-".to_owned(), |days| format!("{days:.1}")),
            cluster.quota_needed.map_or("-".to_owned(), |vcpus| grouped(vcpus as f64)),
            notes([
                (*cluster == own.cluster).then(|| "chosen".to_owned()),
                (!cluster.on_time)
                    .then(|| if cluster.at_once == 0 { "over quota" } else { "late" }.to_owned()),
            ]),
        ]
    });
    Table::new(
        &["instance type", ">nodes", ">mean time", ">a run", at_once, days, ">vCPUs needed", ""],
        rows,
    )
}

/// With a column of their names, if there are several.
pub fn markets(campaigns: &[Forecast]) -> Table {
    let hidden = usize::from(campaigns.len() == 1);
    let row = |own: &Forecast, choice: &MarketChoice| {
        let is_hopeless = choice.slowdown.is_some_and(|ratio| ratio > HOPELESS_SLOWDOWN);
        let totals =
            choice.total.filter(|_| !is_hopeless).map(|total| total.map(money)).unwrap_or_default();
        let committed = choice.committed_nodes.zip(choice.committed_use);
        let cells = [
            own.name.clone(),
            choice.market.to_string(),
            choice.price_per_hour.map_or("unknown".to_owned(), |price| unit_price(price.0)),
            totals.likely,
            totals.cautious,
            notes([
                (choice.market == own.market).then(|| "chosen".to_owned()),
                choice.slowdown.map(|ratio| match is_hopeless {
                    true => "a run would hardly ever finish".to_owned(),
                    false => format!("lost work makes a run {ratio:.2} times as long"),
                }),
                committed.map(|(nodes, used)| {
                    format!("{nodes} committed, {} used", whole_percent(used))
                }),
                (choice.on_time == Some(false)).then(|| "late".to_owned()),
            ]),
        ];
        cells[hidden..].to_vec()
    };
    let rows =
        campaigns.iter().flat_map(|own| own.markets.iter().map(move |choice| row(own, choice)));
    Table::new(&["campaign", "market", ">node-hour", ">likely", CAUTIOUS, ""][hidden..], rows)
}

/// That a sum is enough.
pub fn chance(own: &Reach) -> String {
    match own.chance_enough {
        ..0.005 => "under 1%".to_owned(),
        0.995.. => "over 99%".to_owned(),
        chance => whole_percent(chance),
    }
}

/// What the columns of `reach` mean.
pub fn sharing(own: &Reach) -> &'static str {
    match own.campaigns.len() {
        0 | 1 => "",
        _ => "All campaigns grow or shrink alike; \"alone\" is with the others as planned.",
    }
}

pub fn reach(own: &Reach) -> Table {
    let shown = |runs: Figures<Option<u32>>| {
        runs.map(|runs| runs.map_or("no limit".to_owned(), |runs| grouped(runs.into())))
    };
    let columns = if own.campaigns.len() > 1 { 5 } else { 3 };
    let rows = own.campaigns.iter().map(|own| {
        let (together, alone) = (shown(own.runs), shown(own.runs_alone));
        let most =
            own.runs.likely.zip(own.runs_alone.likely).map_or(u64::MAX, |(a, b)| a.max(b).into());
        let cap = own.quota_allows.filter(|cap| *cap < most);
        let cap =
            cap.map_or(String::new(), |cap| format!("the quota allows {}", grouped(cap as f64)));
        let cells =
            [own.name.clone(), together.likely, together.cautious, alone.likely, alone.cautious];
        cells.into_iter().take(columns).chain([cap]).collect()
    });
    let headings = ["runs that it buys", ">likely", CAUTIOUS, ">likely, alone", ">9 in 10, alone"];
    Table::new(&[&headings[..columns], &[""]].concat(), rows)
}

pub fn progress(own: &Tracking) -> Table {
    let runs = own.campaigns.iter().map(|own| {
        let counts = [own.runs_due, own.runs_done, own.runs_left].map(|runs| grouped(runs.into()));
        let each = [Some(own.forecast_per_run), own.spent_per_run]
            .map(|cost| cost.map_or("-".to_owned(), per_run));
        [own.name.clone()].into_iter().chain(counts).chain(each).collect()
    });
    let headings = ["runs", ">due", ">done", ">left", ">forecast each", ">spent each"];
    Table::new(&headings, runs)
}
