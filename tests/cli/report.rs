//! What `report` writes, and where. `tests/browser` opens the pages.

use crate::report_subjects::{BUDGET, HOSTILE, JOB, POOL, subjects};
use crate::sandbox::{HEADER, Sandbox, number, usual_runs};
use regex::Regex;
use std::os::unix::fs::MetadataExt;

pub fn page(sandbox: &Sandbox, command: &str) -> String {
    sandbox.text(&format!("{command} --output -"))
}

fn written(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert!(!Regex::new(r"\b(NaN|inf)\b").unwrap().is_match(text), "{text}");
}

/// The text of the section, which has a chart and a table.
#[track_caller]
pub fn charted<'a>(page: &'a str, name: &str) -> &'a str {
    let section = page.split(&format!("<section id=\"{name}\">")).nth(1).expect(name);
    let section = section.split("</section>").next().unwrap();
    assert_has(section, &["<svg", "<table"]);
    section
}

/// Where the marker whose tip starts so is drawn.
fn marker(chart: &str, tip: &str) -> [f64; 2] {
    let pattern = format!(r#"d="M([\d.]+) ([\d.]+)[^>]*><title>{}"#, regex::escape(tip));
    let found = Regex::new(&pattern).unwrap().captures(chart).expect(tip);
    [1, 2].map(|group| found[group].parse().unwrap())
}

#[test]
fn a_jobs_page_shows_what_recommend_answers() {
    let sandbox = subjects("job");
    let flags = "--objective cost --deadline 30m";
    let page = page(&sandbox, &format!("{JOB} {flags}"));
    let front = charted(&page, "time-and-cost");
    assert_has(front, &[">front<", ">probe<", ">pick<", ">limit<"]);
    let table = sandbox.text(&format!("recommend --runs runs.csv {flags}"));
    let rows = table.lines().filter(|line| line.starts_with("fast.") || line.starts_with("slow."));
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split_whitespace().collect()).collect();
    assert!(rows.len() > 1, "{table}");
    for cells in rows {
        assert_has(front, &[cells[0], &format!(">{}<", cells[3]), &format!(">{}<", cells[5])]);
    }
    assert_has(charted(&page, "scaling"), &[">80% range<", ">predicted<", "measured"]);
    assert_has(charted(&page, "effects"), &["processor"]);
    assert_eq!(page, self::page(&sandbox, &format!("{JOB} {flags}")));
}

#[test]
fn probes_are_drawn_where_their_time_and_cost_put_them() {
    let sandbox = Sandbox::with_job("");
    let rows = "slow.c8m2,1,8,4000,ok\nslow.c8m2,4,32,2000,ok\nslow.c8m2,16,128,1000,ok\n";
    sandbox.write("runs.csv", &format!("{HEADER}{rows}"));
    let chart = page(&sandbox, &format!("{JOB} --types slow.c8m2 --chart time-and-cost"));
    let [one, four, sixteen] = [1, 4, 16].map(|nodes| marker(&chart, &format!("{nodes} x slow")));
    // Each is twice as fast and twice as dear as the last, which is an equal step left and up.
    for axis in [0, 1] {
        let steps = [one[axis] - four[axis], four[axis] - sixteen[axis]];
        assert!(steps[0] > 30.0 && (steps[0] - steps[1]).abs() < 0.5, "{steps:?}");
    }
}

/// Each to the last digit that is shown.
fn assert_has_sums(chart: &str, sums: &[f64]) {
    let shown = regex::Regex::new(r"\$([\d,]+(?:\.(\d+))?)").unwrap();
    for sum in sums {
        let is_it = |found: regex::Captures| {
            let decimals = found.get(2).map_or(0, |own| own.len());
            found[1].replace(',', "") == format!("{sum:.decimals$}")
        };
        assert!(shown.captures_iter(chart).any(is_it), "no ${sum} in {chart}");
    }
}

#[test]
fn a_budgets_page_has_its_spend_over_time_and_its_lines() {
    let sandbox = subjects("study");
    let budget = sandbox.json("budget plan.toml --as-of 2030-07-01 --funds 40k");
    let [likely, cautious] = ["likely", "cautious"].map(|own| number(&budget["total"], own));
    let page = page(&sandbox, &format!("{BUDGET} --funds 40k"));
    let (spend, lines) = (charted(&page, "spend"), charted(&page, "lines"));
    assert_has(spend, &[">spent<", ">funds<", ">Jan 2031<", "is assumed"]);
    assert_has_sums(spend, &[likely, cautious]);
    assert_has(lines, &[">$6,000<", "overhead on compute, 50%"]);
    assert_has_sums(lines, &[likely]);
    assert_has(&page, &["$40,000", "id=\"justification\""]);

    sandbox.refuses(&format!("{BUDGET} --quota 10"), 3, "cannot end by");
    assert_has(&written(&sandbox, "report.html"), &["cannot end by"]);
}

#[test]
fn a_pools_page_has_demand_against_commitments_and_each_user() {
    let sandbox = subjects("grace");
    let command = "pool jobs.txt --billing hour --wait-limit 10m";
    let (pool, page) = (sandbox.json(command), page(&sandbox, &format!("report {command}")));
    let sums = ["cost", "alone_cost", "hindsight_cost"].map(|field| number(&pool, field));
    assert_has_sums(charted(&page, "references"), &sums);
    assert_has(
        charted(&page, "demand"),
        &[">committed<", ">busy<", &format!(">{}<", pool["peak_nodes"])],
    );
    assert_has(charted(&page, "spend"), &[">on demand<", ">commitments<"]);
    assert_has(charted(&page, "users"), &[">grace<", ">ada<"]);
}

#[test]
fn names_are_escaped_and_cannot_steer_the_text() {
    let sandbox = subjects(&format!("{HOSTILE}\u{202e}\u{1b}"));
    for command in [JOB, BUDGET, POOL] {
        let page = page(&sandbox, command);
        assert_has(&page, &["&lt;script&gt;", "default-src 'none'"]);
        for raw in ["<script", "<img", "\u{202e}", "\u{1b}"] {
            assert!(!page.contains(raw), "{command}: {raw}");
        }
    }
}

#[test]
fn pages_stay_small_with_thousands_of_configurations_users_or_days() {
    let sandbox = Sandbox::empty();
    let job = page(&sandbox, "report --example cmaq --nodes 1-48");
    let line = |i: u32| {
        format!(
            "1 {} 0 {} {} -1 -1 -1 -1 -1 1 {i} -1 -1 -1 -1 -1 -1\n",
            i * 100_000,
            9000 * (i % 31 + 1),
            i % 97 + 1
        )
    };
    sandbox.write("decade.swf", &(0..3200).map(line).collect::<String>());
    let pool = page(&sandbox, "report pool decade.swf");
    assert_has(&pool, &["And 3160 more", "The mean of each 30 days"]);
    assert!(job.len() < 120_000 && pool.len() < 120_000, "{} {}", job.len(), pool.len());
}

#[test]
fn a_job_with_no_prices_no_runs_or_no_fit_still_gets_its_page() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.refuses(&format!("{JOB} --deadline 5s"), 3, "nothing fits the deadline");
    assert_has(&written(&sandbox, "report.html"), &["The nearest miss", "<svg"]);

    sandbox.write("free.csv", "instance_type,price_per_hour\nfast.c32m2,0\n");
    let free = format!("{JOB} --catalog free.csv");
    assert_has(&page(&sandbox, &free), &[">cost of one run<", ">$0<"]);
    let alone = page(&sandbox, &format!("{free} --types fast.c32m2 --nodes 2"));
    assert_has(&alone, &["core-hours of one run", "probe with no price here"]);

    sandbox.write("runs.csv", HEADER);
    assert_has(&page(&sandbox, JOB), &["No run has finished yet", "What to probe next"]);
    sandbox.refuses(&format!("{JOB} --output a.svg"), 2, "has no chart");
}

#[test]
fn only_a_report_is_replaced_and_then_whole() {
    let sandbox = subjects("job");
    sandbox.write("report.html", "<!DOCTYPE html><p>My own page about mpick");
    for command in [JOB, BUDGET, POOL] {
        sandbox.refuses(command, 2, "report.html: it is not an mpick report");
    }
    assert!(written(&sandbox, "report.html").ends_with("about mpick"));
    assert_eq!(sandbox.json(&format!("{POOL} --force"))["report"], "report.html");

    // A new file takes the old one's name, so that a reader never sees half of either.
    let inode = || sandbox.path("report.html").metadata().unwrap().ino();
    let before = inode();
    std::os::unix::fs::symlink("report.html", sandbox.path("link.html")).unwrap();
    sandbox.text(&format!("{BUDGET} --output link.html"));
    assert!(inode() != before && sandbox.path("link.html").is_symlink());
    sandbox.refuses("report pool missing.swf", 2, "missing.swf");
    assert_has(&written(&sandbox, "report.html"), &["Budget report"]);

    sandbox.refuses(&format!("{POOL} --output . --force"), 2, "not a plain file");
    sandbox.refuses(&format!("{POOL} --output no/such.html"), 2, "cannot write it");
}

#[test]
fn one_chart_can_be_written_alone() {
    let sandbox = subjects("job");
    for flags in ["", "--chart users"] {
        sandbox.text(&format!("{POOL} --output chart.svg {flags}"));
        let chart = written(&sandbox, "chart.svg");
        assert!(
            chart.starts_with("<svg") && chart.contains(">ada<") != flags.is_empty(),
            "{chart}"
        );
    }
    sandbox.refuses(&format!("{POOL} --chart users -o a.html"), 2, "--output NAME.svg");
    sandbox.refuses(&format!("{POOL} --chart pie -o chart.svg"), 2, "it has references, demand");
}

/// Forecasts differ in their last digits between processors, so only the words are compared.
#[test]
fn the_readmes_chart_is_the_examples() {
    let command = "report --example cmaq --chart time-and-cost";
    let words = |svg: &str| -> Vec<String> {
        let texts = Regex::new(r">([^<]+)</text>").unwrap();
        texts.captures_iter(svg).map(|found| found[1].to_owned()).collect()
    };
    let shown = words(include_str!("../../docs/cmaq.svg"));
    assert!(shown.len() > 10 && include_str!("../../README.md").contains("(docs/cmaq.svg)"));
    assert_eq!(
        shown,
        words(&page(&Sandbox::empty(), command)),
        "run: mpick {command} -o docs/cmaq.svg"
    );
}
