//! A budget as tables.

use crate::budget::{
    Budget, Figures, Forecast, LineKind, MarketChoice, Reach, Tracking, add_up, percent, unit_price,
};
use crate::cli::common::output::{labelled, table};
use crate::figures::{grouped, money, whole_percent};
use crate::units::Dollars;

const CAUTIOUS: &str = ">9 in 10";
/// Beyond this, the cost of a run on spot has many digits and no meaning.
const HOPELESS_SLOWDOWN: f64 = 100.0;

/// Cents matter in what is multiplied by many runs.
fn per_run(cost: Dollars) -> String {
    if cost.0 < 100.0 { cost.to_string() } else { money(cost) }
}

fn notes<const N: usize>(notes: [Option<String>; N]) -> String {
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn lines(budget: &Budget) -> String {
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
        .chain(total.iter().map(|own| money(own.cautious)));
    let totals = [row("Total".to_owned(), &total), cautious.collect()];
    let years = (1..=budget.years.len()).map(|year| format!(">year {year}"));
    let headings: Vec<_> = [String::new()]
        .into_iter()
        .chain(years)
        .chain([">likely".into(), CAUTIOUS.into()])
        .collect();
    table(&headings, of_kind(false).chain(subtotal).chain(of_kind(true)).chain(totals))
}

fn clusters(own: &Forecast) -> String {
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
    table(
        &["instance type", ">nodes", ">time", ">a run", ">at once", ">days", ">vCPUs needed", ""],
        rows,
    )
}

fn markets(own: &Forecast) -> String {
    let row = |choice: &MarketChoice| {
        let is_hopeless = choice.slowdown.is_some_and(|ratio| ratio > HOPELESS_SLOWDOWN);
        let totals =
            choice.total.filter(|_| !is_hopeless).map(|total| total.map(money)).unwrap_or_default();
        let committed = choice.committed_nodes.zip(choice.committed_use);
        vec![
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
        ]
    };
    table(&["market", ">node-hour", ">likely", CAUTIOUS, ""], own.markets.iter().map(row))
}

fn campaign(own: &Forecast) -> String {
    let cluster = &own.cluster;
    let about = format!(
        "{} runs by {} on {}, each {} ({}-{}, {}) and {}{}",
        grouped(own.runs.into()),
        own.period.last,
        cluster.configuration,
        cluster.seconds,
        cluster.seconds_low,
        cluster.seconds_high,
        own.basis.map_or("stated".to_owned(), |basis| basis.to_string()),
        per_run(cluster.cost_per_run),
        own.quota
            .map_or(String::new(), |quota| format!(", within {} vCPUs", grouped(quota.into()))),
    );
    let is_a_choice = own.quota.is_some() || own.basis.is_none() && own.clusters.len() > 1;
    let blocks = [
        Some(labelled(&format!("{}:", own.name), &about)),
        is_a_choice.then(|| clusters(own)),
        Some(markets(own)),
    ];
    blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn reach(label: &str, own: &Reach) -> String {
    let mut about = match own.sum.0 {
        ..0.0 => return labelled(label, &format!("overspent by {}.", money(own.sum * -1.0))),
        _ if own.direct == own.sum => format!("{}.", money(own.sum)),
        _ => format!("{} buys {} before overhead.", money(own.sum), money(own.direct)),
    };
    if own.campaigns.is_empty() {
        return labelled(label, &about);
    }
    about += &match own.chance_enough {
        0.995.. => " The chance that it is enough is over 99%.".to_owned(),
        ..0.005 => " The chance that it is enough is under 1%.".to_owned(),
        chance => format!(" The chance that it is enough is {}.", whole_percent(chance)),
    };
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
    let headings = ["runs that it buys", ">likely", CAUTIOUS, ">if the others stay", CAUTIOUS];
    format!(
        "{}\n\n{}",
        labelled(label, &about),
        table(&[&headings[..columns], &[""]].concat(), rows)
    )
}

fn tracking(own: &Tracking) -> String {
    let about = format!(
        "{} by {}, against a forecast of {}. With the runs that are left, the plan will cost {}, and nine times in ten at most {}.",
        money(own.spent),
        own.as_of,
        money(own.forecast),
        money(own.at_end.likely),
        money(own.at_end.cautious),
    );
    let lines = own.lines.iter().map(|line| {
        let assumed = (line.assumed.0 > 0.0).then(|| format!("{} assumed", money(line.assumed)));
        vec![
            line.name.clone(),
            money(line.forecast),
            money(line.spent),
            assumed.unwrap_or_default(),
        ]
    });
    let runs = own.campaigns.iter().map(|own| {
        let counts = [own.runs_due, own.runs_done, own.runs_left].map(|runs| grouped(runs.into()));
        let each = [Some(own.forecast_per_run), own.spent_per_run]
            .map(|cost| cost.map_or("-".to_owned(), per_run));
        [own.name.clone()].into_iter().chain(counts).chain(each).collect()
    });
    let headings = ["runs", ">due", ">done", ">left", ">forecast each", ">spent each"];
    let blocks = [
        Some(labelled("Spent:", &about)),
        (!own.lines.is_empty()).then(|| table(&["", ">forecast", ">spent", ""], lines)),
        (!own.campaigns.is_empty()).then(|| table(&headings, runs)),
        own.funds_left.as_ref().map(|left| reach("Left:", left)),
    ];
    blocks.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

pub fn text(budget: &Budget) -> String {
    let (period, total) = (budget.period, budget.total);
    let mut about = format!(
        "likely {}, and nine times in ten at most {}, from {} to {}.",
        money(total.likely),
        money(total.cautious),
        period.first,
        period.last
    );
    if budget.owed_after_end.0 > 0.0 {
        about += &format!(
            " The last year includes {} that falls due after the end.",
            money(budget.owed_after_end)
        );
    }
    let mut blocks = Vec::new();
    if !budget.lines.is_empty() || !budget.campaigns.is_empty() {
        blocks = vec![
            labelled(&format!("{}:", budget.title.as_deref().unwrap_or("Budget")), &about),
            lines(budget),
        ];
    }
    blocks.extend(budget.campaigns.iter().map(campaign));
    blocks.extend(budget.funds.as_ref().map(|funds| reach("Funds:", funds)));
    blocks.extend(budget.tracking.as_ref().map(tracking));
    if !budget.campaigns.is_empty() {
        blocks.push(
            "--justification prints a paragraph for the proposal, with instance-hours and prices."
                .to_owned(),
        );
    }
    blocks.join("\n\n")
}
