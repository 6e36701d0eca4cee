//! The page for a budget.

pub mod tables;

use super::chart::{Area, Axis, BLUE, Bar, Chart, INK, Plot, RED, Shape, Style, Unit, bars};
use super::page::{Figure, Page, Section, Table};
use crate::budget::{Budget, Figures, Line, Month, Period, Reach, unit_price};
use crate::figures::{grouped, money};
use crate::units::Dollars;
use tables::CAUTIOUS;

const MOST_MONTH_ROWS: usize = 12;
const MOST_DATES: usize = 9;
/// Funds of more than this many times the budget would flatten its curve.
const FUNDS_REACH: f64 = 4.0;

fn row<const N: usize>(first: &str, rest: [String; N]) -> Vec<String> {
    std::iter::once(first.to_owned()).chain(rest).collect()
}

fn both(figures: Figures) -> [String; 2] {
    [figures.likely, figures.cautious].map(money)
}

/// The fewest months, of those that divide or fill years, that split the plan into so few parts.
fn months_in_part(budget: &Budget, most_parts: usize) -> usize {
    let lengths = [1, 2, 3, 6].into_iter().chain((12..).step_by(12));
    lengths
        .into_iter()
        .find(|length| budget.months.len().div_ceil(*length) <= most_parts)
        .unwrap_or(1)
}

fn spend_plot(budget: &Budget) -> Plot {
    let curve = |of: fn(&Month) -> Option<Dollars>| -> Vec<[f64; 2]> {
        let ends =
            (1..).zip(&budget.months).filter_map(|(end, own)| Some([f64::from(end), of(own)?.0]));
        std::iter::once([0.0, 0.0]).chain(ends).collect()
    };
    let likely = curve(|month| Some(month.so_far.likely));
    let cautious = curve(|month| Some(month.so_far.cautious));
    let mut spent = curve(|month| month.spent_so_far);
    // The month of the tracking has been spent only up to that day.
    if let Some(tracking) = &budget.tracking {
        let today = budget.period.place(Period::day(tracking.as_of)).end.max(0.0);
        spent.iter_mut().for_each(|point| point[0] = point[0].min(today));
    }
    let funds = budget.funds.as_ref().map(|own| own.sum.0);
    let funds = funds.filter(|sum| *sum <= FUNDS_REACH * budget.total.cautious.0);
    let starts = (0..).zip(&budget.months).step_by(months_in_part(budget, MOST_DATES));
    let dates = starts
        .map(|(start, own)| (f64::from(start), own.period.first.strftime("%b %Y").to_string()));
    let x = Axis::named("", [0.0, budget.months.len() as f64], dates.collect());
    let sums =
        [&likely, &cautious, &spent].into_iter().flatten().map(|point| point[1]).chain(funds);
    let mut plot =
        Plot::new(x, Axis::linear("cost so far", Unit::Dollars, sums), Area::wide(76.0, 300.0));
    let spans: Vec<_> =
        likely.iter().zip(&cautious).map(|(low, high)| [low[0], low[1], high[1]]).collect();
    plot.band(Style(Shape::Band, BLUE), "up to the figure that holds 9 times in 10", &spans);
    plot.line(Style(Shape::Line, BLUE), "likely", likely);
    plot.rule(Style(Shape::Dashes, INK), "funds", None, funds);
    plot.line(Style(Shape::Line, RED), "", spent.iter().copied());
    for point in &spent[1..] {
        plot.marker(Style(Shape::Diamond, RED), "spent", *point, &money(Dollars(point[1])));
    }
    plot
}

fn spend(budget: &Budget) -> Option<Section> {
    budget.lines.first()?;
    let parts = budget.months.chunks(months_in_part(budget, MOST_MONTH_ROWS));
    let rows = parts.filter_map(<[Month]>::last).map(|month| {
        let ([likely, cautious], spent) = (both(month.so_far), month.spent_so_far.map(money));
        row(&month.period.last.to_string(), [likely, cautious, spent.unwrap_or_default()])
    });
    let mut text = "From the start of the plan, with contingency and overhead.".to_owned();
    if budget.owed_after_end.0 > 0.0 {
        text += &format!(
            " The last month includes {} that falls due after the end.",
            money(budget.owed_after_end)
        );
    }
    let lines = budget.tracking.iter().flat_map(|own| &own.lines);
    let assumed = Dollars(lines.map(|line| line.assumed.0).sum());
    if assumed.0 > 0.0 {
        text += &format!(
            " Of what is shown as spent, {} is assumed, as no bill for it was given.",
            money(assumed)
        );
    }
    let headings = ["up to", ">likely", CAUTIOUS, ">spent"];
    Some(Section {
        name: "spend",
        heading: "Spend over time",
        text,
        chart: Some(Chart::new(
            "The budget's cost over time, and what was spent",
            vec![spend_plot(budget)],
        )),
        table: Table::new(&headings[..if budget.tracking.is_some() { 4 } else { 3 }], rows),
    })
}

fn lines(budget: &Budget) -> Option<Section> {
    budget.lines.first()?;
    let mut largest: Vec<&Line> = budget.lines.iter().collect();
    largest.sort_by(|a, b| b.total.likely.0.total_cmp(&a.total.likely.0));
    let sums = largest.into_iter().map(|Line { name, total, .. }| Bar {
        name,
        sum: total.likely,
        mark: Some(total.cautious).filter(|sum| *sum != total.likely),
    });
    Some(Section {
        name: "lines",
        heading: "Where the money goes",
        text: "The chart has the largest lines, and the table all of them. The years' figures are the likely ones."
            .to_owned(),
        chart: Some(bars("The budget's largest lines", ["likely", "holds 9 times in 10"], sums)),
        table: tables::lines(budget),
    })
}

fn campaigns(budget: &Budget) -> Section {
    let rows = budget.campaigns.iter().map(|own| {
        let (cluster, [likely, cautious]) = (&own.cluster, both(own.total));
        let end = format!("{}{}", own.period.last, if cluster.on_time { "" } else { ", late" });
        let basis = own.basis.map_or("stated".to_owned(), |basis| basis.to_string());
        let (on, time) = (
            format!("{}, {}", cluster.configuration, own.market),
            format!("{}, {basis}", cluster.seconds),
        );
        row(
            &own.name,
            [
                grouped(own.runs.into()),
                end,
                on,
                time,
                tables::per_run(cluster.cost_per_run),
                likely,
                cautious,
            ],
        )
    });
    let headings = ["campaign", ">runs", "by", "on", "mean time", ">a run", ">likely", CAUTIOUS];
    let text = "A campaign's total has all that it causes, with contingency and overhead.";
    Section::of_table("campaigns", "Campaigns", text.to_owned(), Table::new(&headings, rows))
}

fn markets(budget: &Budget) -> Section {
    let (text, table) =
        ("What each campaign would cost in each market.", tables::markets(&budget.campaigns));
    Section::of_table("markets", "On demand, spot or committed", text.to_owned(), table)
}

fn funds(reach: &Reach) -> Section {
    let text = format!("The runs that {} pays for. {}", money(reach.sum), tables::sharing(reach));
    Section::of_table("funds", "What the funds buy", text, tables::reach(reach))
}

fn progress(budget: &Budget) -> Option<Section> {
    let tracking = budget.tracking.as_ref()?;
    let [likely, cautious] = both(tracking.at_end);
    let text = format!(
        "With the runs that are left, the plan will cost {likely}, and at most {cautious} nine times in ten."
    );
    Some(Section::of_table("progress", "Progress", text, tables::progress(tracking)))
}

fn justification(budget: &Budget) -> Section {
    let rows = budget.instance_hours.iter().map(|own| {
        let place = format!("{} {}", own.provider, own.region.as_deref().unwrap_or_default());
        row(
            &own.instance_type,
            [place, own.market.to_string(), unit_price(own.price_per_hour.0), grouped(own.hours)],
        )
    });
    let table = Table::new(&["instance type", "where", "market", ">node-hour", ">hours"], rows);
    Section::of_table("justification", "Justification", budget.justification.clone(), table)
}

fn figures(budget: &Budget) -> Vec<Figure> {
    let [likely, cautious] = both(budget.total);
    let mut figures = vec![
        ("Likely", likely, "with contingency and overhead".to_owned()),
        ("Nine times in ten", cautious, "or less".to_owned()),
    ];
    figures.extend(budget.funds.as_ref().map(|own| {
        let chance = tables::chance(own);
        (
            "Funds",
            money(own.sum),
            format!("{} before overhead; {chance} likely to be enough", money(own.direct)),
        )
    }));
    figures.extend(budget.tracking.as_ref().map(|own| {
        ("Spent", money(own.spent), format!("by {}; forecast {}", own.as_of, money(own.forecast)))
    }));
    figures
}

pub fn budget_page(budget: &Budget, remarks: Vec<(String, String)>) -> Page {
    let sections = [
        spend(budget),
        lines(budget),
        progress(budget),
        Some(campaigns(budget)),
        Some(markets(budget)),
        budget.funds.as_ref().map(funds),
        Some(justification(budget)),
    ];
    Page::new(
        "Budget report",
        budget.title.clone().unwrap_or_else(|| "Budget".to_owned()),
        format!("From {} to {}.", budget.period.first, budget.period.last),
        figures(budget),
        remarks,
        sections.into_iter().flatten().collect(),
    )
}
