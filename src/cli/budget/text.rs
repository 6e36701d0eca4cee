//! A budget as tables.

use crate::budget::{Budget, Forecast, Reach, Tracking};
use crate::cli::common::output::{labelled, table};
use crate::figures::{count, grouped, money};
use crate::report::budget_tables as tables;
use crate::units::Seconds;

/// Runs are spread evenly over their period.
fn pace(own: &Forecast) -> String {
    match f64::from(own.runs) * Seconds::DAY.0 / own.period.length().0 {
        daily @ 0.95.. => format!(" (about {} a day)", grouped(daily)),
        _ => String::new(),
    }
}

fn campaign(own: &Forecast) -> String {
    let cluster = &own.cluster;
    let about = format!(
        "{} by {}{} on {}, each on average {} ({}-{}, {}) and {}{}",
        count(grouped(own.runs.into()), "run"),
        own.period.last,
        pace(own),
        cluster.configuration,
        cluster.seconds,
        cluster.seconds_low,
        cluster.seconds_high,
        own.basis.map_or("stated".to_owned(), |basis| basis.to_string()),
        tables::per_run(cluster.cost_per_run),
        own.quota
            .map_or(String::new(), |quota| format!(", within {} vCPUs", grouped(quota.into()))),
    );
    let is_a_choice = own.quota.is_some() || own.basis.is_none() && own.clusters.len() > 1;
    let blocks = [
        Some(labelled(&format!("{}:", own.name), &about)),
        is_a_choice.then(|| tables::clusters(own).laid_out(table)),
        Some(tables::markets(std::slice::from_ref(own)).laid_out(table)),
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
    about += &format!(
        " The chance that it is enough is {}. {}",
        tables::chance(own),
        tables::sharing(own)
    );
    format!("{}\n\n{}", labelled(label, about.trim_end()), tables::reach(own).laid_out(table))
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
    let blocks = [
        Some(labelled("Spent:", &about)),
        (!own.lines.is_empty()).then(|| table(&["", ">forecast", ">spent", ""], lines)),
        (!own.campaigns.is_empty()).then(|| tables::progress(own).laid_out(table)),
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
            tables::lines(budget).laid_out(table),
        ];
    }
    blocks.extend(budget.campaigns.iter().map(campaign));
    blocks.extend(budget.funds.as_ref().map(|funds| reach("Funds:", funds)));
    blocks.extend(budget.tracking.as_ref().map(tracking));
    if !budget.campaigns.is_empty() {
        blocks.push(labelled(
            "Next:",
            "--justification prints a paragraph for the proposal, with instance-hours and prices. \
             `mpick report budget` draws the spending.",
        ));
    }
    blocks.join("\n\n")
}
