//! The page for a pool.

pub mod tables;

use super::chart::{
    Area, Axis, BLUE, Bar, Chart, INK, MUTED, ORANGE, Plot, RED, Shape, Style, Unit, bars,
};
use super::page::{Page, Section, Table};
use crate::figures::{money, whole_percent};
use crate::pool::{Day, Study};
use crate::units::Dollars;

/// Days are merged into the shortest of these stretches that leaves few enough.
const STRETCHES: [(usize, &str); 5] =
    [(1, "day"), (7, "week"), (30, "30 days"), (91, "quarter"), (365, "year")];
const MOST_STEPS: usize = 200;
const MOST_ROWS: usize = 15;

/// Some days, counted from the trace's start, as one.
struct Stretch {
    days: [usize; 2],
    whole: Day,
}

/// With the word for their length.
fn stretches(days: &[Day], most: usize) -> (Vec<Stretch>, &'static str) {
    let fitting = STRETCHES.into_iter().find(|(length, _)| days.len().div_ceil(*length) <= most);
    let (length, word) = fitting.unwrap_or(STRETCHES[STRETCHES.len() - 1]);
    let merged = days.chunks(length).enumerate().map(|(place, days)| {
        let sum = |of: fn(&Day) -> f64| days.iter().map(of).sum::<f64>();
        let most = |of: fn(&Day) -> u32| days.iter().map(of).max().unwrap_or(0);
        let whole = Day {
            busy_nodes: sum(|day| day.busy_nodes) / days.len() as f64,
            peak_nodes: most(|day| day.peak_nodes),
            committed_nodes: most(|day| day.committed_nodes),
            committed_cost: Dollars(sum(|day| day.committed_cost.0)),
            on_demand_cost: Dollars(sum(|day| day.on_demand_cost.0)),
        };
        Stretch { days: [place * length, place * length + days.len()], whole }
    });
    (merged.collect(), word)
}

/// With a row for each of a few stretches.
fn by_stretch(study: &Study, headings: &[&str], cells: impl Fn(&Day) -> Vec<String>) -> Table {
    let rows = stretches(&study.days, MOST_ROWS).0.into_iter().map(
        |Stretch { days: [start, end], whole }| {
            let days =
                if end - start == 1 { end.to_string() } else { format!("{}-{end}", start + 1) };
            [vec![days], cells(&whole)].concat()
        },
    );
    Table::new(&[&["days"], headings].concat(), rows)
}

fn days_axis(study: &Study) -> Axis {
    Axis::linear("days from the first job", Unit::Count, [study.days.len() as f64]).tight()
}

/// Peaks are many times the mean, so they have a plot of their own.
fn demand_plots(study: &Study) -> Vec<Plot> {
    let (stretches, word) = stretches(&study.days, MOST_STEPS);
    let steps = |of: fn(&Day) -> f64| -> Vec<[f64; 2]> {
        stretches.iter().flat_map(|own| own.days.map(|day| [day as f64, of(&own.whole)])).collect()
    };
    let mut end = 0.0;
    let levels =
        study.days.chunk_by(|a, b| a.committed_nodes == b.committed_nodes).flat_map(|days| {
            end += days.len() as f64;
            [end - days.len() as f64, end].map(|day| [day, f64::from(days[0].committed_nodes)])
        });
    let committed: Vec<[f64; 2]> = levels.collect();
    let best = Some(f64::from(study.hindsight.nodes)).filter(|nodes| *nodes > 0.0);
    let plot = |title: &str, busy: Vec<[f64; 2]>, x: Axis, area: Area| {
        let nodes = busy.iter().chain(&committed).map(|own| own[1]).chain(best).chain([1.0]);
        let mut plot = Plot::new(x, Axis::linear("nodes", Unit::Count, nodes), area);
        let under: Vec<_> = busy.iter().map(|[day, nodes]| [*day, 0.0, *nodes]).collect();
        plot.title = format!("{title} of each {word}");
        plot.band(Style(Shape::Band, BLUE), "busy", &under);
        plot.line(Style(Shape::Hairline, BLUE), "", busy);
        plot.line(Style(Shape::Line, RED), "committed", committed.clone());
        plot
    };
    let (x, area) = (days_axis(study), |top, height| Area { top, ..Area::wide(76.0, height) });
    let mut means = plot("The mean", steps(|day| day.busy_nodes), x.untitled(), area(28.0, 220.0));
    means.rule(Style(Shape::Dashes, INK), "best commitment in hindsight", None, best);
    vec![means, plot("The peak", steps(|day| day.peak_nodes.into()), x, area(304.0, 110.0))]
}

fn demand(study: &Study) -> Section {
    Section {
        name: "demand",
        heading: "Demand against commitments",
        text:
            "Committed nodes are paid for whether or not they are busy, and all above them are on \
               demand. Each commitment was made from the demand before it."
                .to_owned(),
        chart: Some(Chart::new("Busy and committed nodes over time", demand_plots(study))),
        table: by_stretch(study, &[">mean busy nodes", ">most busy", ">most committed"], |own| {
            vec![
                format!("{:.1}", own.busy_nodes),
                own.peak_nodes.to_string(),
                own.committed_nodes.to_string(),
            ]
        }),
    }
}

fn spend(study: &Study) -> Section {
    let mut so_far = vec![[0.0; 3]];
    for Stretch { days: [_, end], whole } in stretches(&study.days, MOST_STEPS).0 {
        let [_, committed, all] = so_far[so_far.len() - 1];
        let cost = whole.committed_cost + whole.on_demand_cost;
        so_far.push([end as f64, committed + whole.committed_cost.0, all + cost.0]);
    }
    let y = Axis::linear("spent so far", Unit::Dollars, [study.pool.cost.0, study.alone.cost.0]);
    let mut plot = Plot::new(days_axis(study), y, Area::wide(76.0, 260.0));
    let committed: Vec<_> =
        so_far.iter().map(|[day, committed, _]| [*day, 0.0, *committed]).collect();
    plot.band(Style(Shape::Band, BLUE), "commitments", &committed);
    plot.band(Style(Shape::Block, ORANGE), "on demand", &so_far);
    plot.line(Style(Shape::Line, INK), "the pool", so_far.iter().map(|[day, _, all]| [*day, *all]));
    plot.rule(
        Style(Shape::Dashes, MUTED),
        "everyone alone, by the end",
        None,
        Some(study.alone.cost.0),
    );
    Section {
        name: "spend",
        heading: "Spend over time",
        text: "Commitments are counted only up to the end of the trace.".to_owned(),
        chart: Some(Chart::new("The pool's spend over time, by kind", vec![plot])),
        table: by_stretch(study, &[">commitments", ">on demand", ">together"], |own| {
            [own.committed_cost, own.on_demand_cost, own.committed_cost + own.on_demand_cost]
                .map(money)
                .into()
        }),
    }
}

fn references(study: &Study) -> Section {
    let stopped = Some(study.cost_if_demand_stops()).filter(|_| study.liability.0 > 0.0);
    let ways = tables::ways(study).into_iter().zip([stopped, None, None, None]);
    let sums = ways.map(|((name, own), mark)| Bar { name, sum: own.cost, mark });
    Section {
        name: "references",
        heading: "Other ways to run the same jobs",
        text: "Each saving is against everyone provisioning alone, with a cluster for each job."
            .to_owned(),
        chart: Some(bars(
            "The cost of the pool and of three references",
            ["cost", "if demand stops at the end"],
            sums,
        )),
        table: tables::references(study),
    }
}

fn policies(study: &Study) -> Section {
    Section {
        name: "policies",
        heading: "With another policy",
        text: "The same jobs, replayed with a longer wait or another term.".to_owned(),
        chart: None,
        table: tables::policies(study),
    }
}

fn users(study: &Study) -> Section {
    let sums = study.users.iter().map(|own| Bar {
        name: &own.user,
        sum: own.cost,
        mark: Some(own.alone_cost),
    });
    Section {
        name: "users",
        heading: "Each user's share",
        text: "The pool's cost is divided by the core-time that each user's jobs held. The largest come first."
            .to_owned(),
        chart: Some(bars("The largest users' costs, in the pool and alone", ["in the pool", "alone"], sums)),
        table: tables::users(study).shortened(),
    }
}

pub fn pool_page(
    study: &Study,
    title: String,
    summary: String,
    remarks: Vec<(String, String)>,
) -> Page {
    let Study { pool, alone, .. } = study;
    let figures = [
        ("Cost", money(pool.cost), format!("{} with everyone alone", money(alone.cost))),
        (
            "Saving",
            whole_percent(study.saving_of(pool.cost)),
            format!(
                "if demand goes on; {} in all if it stops",
                money(study.cost_if_demand_stops())
            ),
        ),
        ("Mean wait", pool.mean_wait.to_string(), format!("{} at the longest", study.longest_wait)),
        (
            "Committed nodes",
            pool.nodes.to_string(),
            format!("{} still owed", money(study.liability)),
        ),
    ];
    let sections = [references, demand, spend, policies, users].map(|section| section(study));
    Page::new("Pool report", title, summary, figures.into(), remarks, sections.into())
}
