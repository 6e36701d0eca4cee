//! Budgets from job files and their timings. The arithmetic is tested beside its code.

use crate::sandbox::{HEADER, Sandbox, named, number, scaled_rows, usual_runs};
use serde_json::Value;

const MANUAL: &str = include_str!("../../docs/budget.md");
const ONE_YEAR: &str = "start = 2030-01-01\nyears = 1\n";
const CAMPAIGN: &str = "[[campaign]]\nname = 'sweep'\njob = 'mpick.toml'\nruns = 200\n";

fn timed(rest_of_job: &str) -> Sandbox {
    let sandbox = Sandbox::with_job(rest_of_job);
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("import runs.csv");
    sandbox
}

fn budget(sandbox: &Sandbox, parts: &[&str]) -> Value {
    sandbox.write("budget.toml", &format!("{ONE_YEAR}{}", parts.concat()));
    sandbox.json("budget")
}

fn margin(budget: &Value) -> f64 {
    number(&budget["total"], "cautious") / number(&budget["total"], "likely")
}

#[test]
fn the_starter_plan_gives_a_budget_and_is_never_overwritten() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("budget", 2, "`mpick init --budget` writes a plan");
    sandbox.text("init --budget");
    assert!(sandbox.text("budget").contains("$50,000 buys $32,154 before overhead"));
    assert_eq!(sandbox.json("budget --funds '$15,550'")["funds"]["direct"], 10_000.0);
    assert!(
        sandbox
            .text("budget --justification")
            .contains("instance-hours of hpc6a.48xlarge (aws us-east-2")
    );
    sandbox.refuses("init --budget", 2, "it exists already");
    assert!(!sandbox.path("mpick.toml").exists() && !sandbox.path("home").exists());
}

#[test]
fn the_starter_plan_names_a_job_that_has_timings_from_any_folder() {
    let sandbox = timed("");
    std::fs::create_dir(sandbox.path("grant")).unwrap();
    for path in ["budget.toml", "grant/plan.toml"] {
        sandbox.text(&format!("init --budget {path}"));
        assert_eq!(sandbox.list(&format!("budget {path}"), "campaigns")[0]["workload"], "job");
    }
}

#[test]
fn a_campaign_costs_what_the_recommended_run_does() {
    let sandbox = timed("");
    let pick = &sandbox.list("recommend", "ranking")[0];
    let stored = budget(&sandbox, &[CAMPAIGN, "probes = 0\nreruns = 0\n"]);
    let campaign = &stored["campaigns"][0];
    assert_eq!((named(campaign), &campaign["basis"]), (named(pick), &pick["basis"]));
    let ratio = number(&stored["total"], "likely") / (200.0 * number(pick, "cost"));
    assert!((1.0..1.01).contains(&ratio), "{ratio}");
    // The noise has averaged out of one run's range, and the model's error has not.
    assert!((1.02..number(pick, "cost_high") / number(pick, "cost")).contains(&margin(&stored)));

    sandbox.write(
        "budget.toml",
        &[ONE_YEAR, CAMPAIGN, "probes = 0\nreruns = 0\ntimings = 'runs.csv'"].concat(),
    );
    assert_eq!(sandbox.json("budget --store none.sqlite")["total"], stored["total"]);
}

#[test]
fn repeats_narrow_the_margin_and_failures_set_the_reruns() {
    let sandbox = Sandbox::with_job("");
    let plan = [CAMPAIGN, "timings = 'runs.csv'\ntype = 'fast.c32m2'\nnodes = 2\n"];
    let with = |repeats: usize, rest: &str| {
        let row = scaled_rows(&[("fast.c32m2", 2, 0.98), ("fast.c32m2", 2, 1.02)]);
        sandbox.write("runs.csv", &format!("{HEADER}{}{rest}", row.repeat(repeats)));
        budget(&sandbox, &plan)
    };
    let (few, many) = (with(1, ""), with(10, ""));
    assert!(margin(&many) - 1.0 < 0.5 * (margin(&few) - 1.0));
    assert_eq!(few["campaigns"][0]["reruns"], 0.0);
    assert!(number(&with(1, "fast.c32m2,2,64,,failed\n")["campaigns"][0], "reruns") > 0.2);
}

#[test]
fn a_tight_quota_turns_a_job_to_smaller_clusters_or_names_what_to_ask_for() {
    let sandbox = timed("objective = 'time'\n");
    let vcpus = |campaign: &Value| number(campaign, "quota_vcpus");
    let free = budget(&sandbox, &[CAMPAIGN]);
    let tight = &sandbox.list("budget --quota 512", "campaigns")[0];
    assert!(vcpus(tight) < vcpus(&free["campaigns"][0]));
    assert_ne!(tight["basis"], "extrapolated");
    let clusters = tight["clusters"].as_array().unwrap();
    let large = clusters.iter().find(|own| named(own) == named(&free["campaigns"][0])).unwrap();
    assert!(
        number(tight, "days") < number(large, "days")
            && number(tight, "at_once") > number(large, "at_once")
    );

    sandbox.write("budget.toml", &[ONE_YEAR, CAMPAIGN, "by = 2030-01-02"].concat());
    let late =
        sandbox.refuses("budget --quota 32 --format json", 3, "`sweep` cannot end by 2030-01-02");
    let late: Value = serde_json::from_slice(&late.stdout).unwrap();
    let needed = number(&late["campaigns"][0], "quota_needed");
    assert_eq!(sandbox.list(&format!("budget --quota {needed}"), "campaigns")[0]["on_time"], true);
    sandbox.refuses(&format!("budget --quota {}", needed - 1.0), 3, "it needs a quota of");
}

#[test]
fn a_job_with_no_timings_needs_a_stated_time_and_keeps_its_licence() {
    let sandbox = Sandbox::with_job("[licence]\nper_core_hour = 0.5\n");
    sandbox.write("budget.toml", &[ONE_YEAR, CAMPAIGN].concat());
    sandbox.refuses(
        "budget",
        3,
        "budget.toml: line 3: campaign `sweep`: no run of its job has finished",
    );
    let stated = budget(
        &sandbox,
        &[CAMPAIGN, "type = 'SLOW.c8m2'\nnodes = 1\ntime = '1h'\ntime_high = '2h'\n"],
    );
    let licences =
        stated["lines"].as_array().unwrap().iter().find(|line| line["name"] == "licences");
    assert_eq!(licences.unwrap()["total"]["likely"], 800.0);
}

#[test]
fn the_plans_region_holds_only_for_its_own_provider() {
    let sandbox = timed("");
    let other = "[[campaign]]\nname = 'b'\nruns = 1\ntype = 'c6i.8xlarge'\nnodes = 1\ntime = '1h'\ntime_high = '2h'\n";
    let budget = budget(&sandbox, &["region = 'US-East-1'\n", CAMPAIGN, other]);
    let place =
        |i: usize| ["provider", "region"].map(|field| budget["instance_hours"][i][field].as_str());
    assert_eq!([place(0), place(1)], [[Some("lab"), None], [Some("aws"), Some("us-east-1")]]);
}

#[test]
fn spot_is_hopeless_for_a_long_wide_run_until_it_has_checkpoints() {
    let sandbox = Sandbox::empty();
    let wide = "[[campaign]]\nname = 'a'\nruns = 5\ntype = 'c6i.8xlarge'\nnodes = 32\ntime = '2d'\ntime_high = '3d'\n";
    for (rest, said) in
        [("", "hardly ever finish"), ("checkpoint_every = '20m'", "makes a run 1.09 times")]
    {
        budget(&sandbox, &[wide, rest]);
        assert!(sandbox.text("budget").contains(said), "{said}");
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    let sandbox = timed("");
    budget(&sandbox, &["funds = 500\n", CAMPAIGN]);
    let with = |seed| sandbox.text(&format!("budget --format json --seed {seed}"));
    assert!(with(7) == with(7) && with(7) != with(8));
}

#[test]
fn the_csv_adds_up_and_keeps_names_as_text() {
    let sandbox = Sandbox::empty();
    let costs = "overhead = '10%'\n[[cost]]\nname = '=HYPERLINK(\"x\", 1)'\namount = 100\n";
    budget(&sandbox, &[costs]);
    assert_eq!(
        sandbox.text("budget --format csv"),
        "line,kind,category,rate,likely_year_1,likely,cautious_year_1,cautious\n\
         \"'=HYPERLINK(\"\"x\"\", 1)\",cost,other,,100.0,100.0,100.0,100.0\n\
         overhead on other,overhead,other,0.1,10.0,10.0,10.0,10.0\n\
         total,total,,,110.0,110.0,110.0,110.0\n"
    );
}

#[test]
fn the_manuals_plan_gives_the_manuals_table() {
    let block = |kind| MANUAL.split("```").find_map(|block| block.strip_prefix(kind)).unwrap();
    let sandbox = Sandbox::empty();
    sandbox.write("budget.toml", block("toml"));
    let text = sandbox.text("budget");
    assert!(text.contains(block("text").trim()), "{text}");
}

#[test]
fn the_terminal_and_the_page_word_several_campaigns_alike() {
    let sandbox = Sandbox::empty();
    let columns = "instance_type,cores,memory_gib,price_per_hour,spot_price_per_hour";
    sandbox.write("types.csv", &format!("{columns}\nnode,4,8,2,1\n"));
    let campaign = |name: &str, runs: u32, time: &str| {
        format!(
            "[[campaign]]\nname = '{name}'\nruns = {runs}\ntype = 'node'\nnodes = 8\ntime = '{time}'\ntime_high = '{time}'\n"
        )
    };
    let plan = "start = 2030-01-01\nyears = 2\nfunds = '50k'\ncatalog = 'types.csv'\n";
    sandbox.write(
        "budget.toml",
        &[plan, &campaign("daily", 730, "1h"), &campaign("big", 1, "200h")].concat(),
    );
    let (text, page) = (sandbox.text("budget"), sandbox.text("report budget --output -"));
    assert!(text.contains("daily: 730 runs by 2031-12-31 (about 1 a day) on"), "{text}");
    assert!(text.contains("big: 1 run by 2031-12-31 on"), "{text}");
    for phrase in ["9 in 10, alone", "a run would hardly ever finish"] {
        assert!(text.contains(phrase) && page.contains(phrase), "{phrase}");
    }
}

#[test]
fn campaigns_share_a_ranking_only_where_they_ask_the_same() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &crate::sandbox::usual_runs());
    let campaigns = |asks: &[&str]| {
        let campaign = |(i, asks)| {
            format!(
                "[[campaign]]\nname = 'c{i}'\njob = 'mpick.toml'\ntimings = 'runs.csv'\n{asks}\n"
            )
        };
        let campaigns: String = asks.iter().enumerate().map(campaign).collect();
        sandbox.write("budget.toml", &format!("start = 2030-01-01\nyears = 1\n{campaigns}"));
        let forecasts = sandbox.list("budget", "campaigns");
        forecasts
            .iter()
            .map(|own| {
                ["instance_type", "nodes", "cost_per_run", "days"].map(|field| own[field].clone())
            })
            .collect::<Vec<_>>()
    };
    let asks = ["runs = 5", "runs = 900\nquota = 64", "runs = 5\nobjective = 'time'"];
    assert_eq!(campaigns(&asks), asks.map(|own| campaigns(&[own]).remove(0)));
    assert_ne!(campaigns(&asks)[0], campaigns(&asks)[2]);
}
