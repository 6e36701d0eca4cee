//! What an engineer expects of an answer on real instance types. The timings are invented.

use crate::sandbox::{Sandbox, find, named, number};
use serde_json::Value;

const SCALES_WELL: &str = "hpc6a.48xlarge,1,6000,\nhpc6a.48xlarge,2,3100,\nhpc6a.48xlarge,4,1700,\n\
                           hpc6a.48xlarge,8,1150,\nhpc6a.48xlarge,16,1050,\nhpc6a.48xlarge,32,1200,\n";
const MIXED: &str =
    "c7g.16xlarge,2,3000,\nhpc6a.48xlarge,2,2400,\nc6i.8xlarge,8,3300,\nr7a.8xlarge,4,2700,\n";

fn with_runs(rows: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", &format!("instance_type,nodes,seconds,status\n{rows}"));
    sandbox
}

fn answer(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&format!("recommend --runs runs.csv {flags}"))
}

fn rows(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    sandbox.list(&format!("recommend --runs runs.csv {flags}"), "ranking")
}

fn said(sandbox: &Sandbox, command: &str) -> String {
    sandbox.text(command).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn neither_a_forecast_nor_an_effect_depends_on_what_else_is_searched() {
    let sandbox = with_runs(MIXED);
    let seen = |flags: &str| {
        let answer = answer(&sandbox, &format!("--all {flags}"));
        let row = find(answer["ranking"].as_array().unwrap(), "hpc7a.96xlarge", 8).clone();
        (number(&row, "seconds"), number(&row, "seconds_high"), answer["effects"].clone())
    };
    let wide = seen("--types 'hpc*,c7*'");
    assert!(!wide.2.as_array().unwrap().is_empty());
    assert_eq!(seen("--types hpc7a.96xlarge --nodes 8"), wide);
    assert_eq!(seen("--types 'hpc*' --objective time"), wide);
}

#[test]
fn better_hardware_is_not_said_to_slow_a_job() {
    for effect in answer(&with_runs(MIXED), "--types 'hpc*'")["effects"].as_array().unwrap() {
        if ["processor", "fabric", "bandwidth per core"].iter().any(|own| effect["factor"] == *own)
        {
            assert!(number(effect, "time_ratio_low") < 1.0, "{effect}");
        }
    }
}

#[test]
fn a_job_that_does_not_scale_is_not_sent_to_a_large_machine() {
    let flat = "c7a.large,1,900,\nc7a.xlarge,1,905,\nc6a.xlarge,1,1200,\nc6a.2xlarge,1,1190,\n\
                c7i.xlarge,1,1000,\nc7i.2xlarge,1,1020,\n";
    let pick = rows(&with_runs(flat), "--objective time --types 'c6a*,c7a*,c7i*'").remove(0);
    assert!(number(&pick, "ranks") <= 32.0 && number(&pick, "seconds") > 600.0, "{pick}");
}

#[test]
fn timings_on_a_fabric_or_on_few_nodes_do_not_predict_many_on_ethernet() {
    let rows = rows(
        &with_runs("hpc6a.48xlarge,1,6000,\nhpc6a.48xlarge,2,3100,\n"),
        "--all --types 'hpc7a.96*,hpc7a.12*,c7a.12xlarge,c7a.24xlarge'",
    );
    assert_eq!(find(&rows, "c7a.24xlarge", 1)["basis"], "predicted");
    assert_eq!(find(&rows, "hpc7a.12xlarge", 4)["basis"], "predicted");
    assert_eq!(find(&rows, "hpc7a.12xlarge", 8)["basis"], "extrapolated");
    assert_eq!(find(&rows, "c7a.12xlarge", 2)["basis"], "extrapolated");
}

#[test]
fn it_says_how_many_nodes_are_worth_having_and_shows_the_runners_up() {
    let (sandbox, flags) =
        (with_runs(SCALES_WELL), "--types 'hpc6a*,c6a.48*,c5n.18*' --nodes 1,2,4,8,16,32");
    let scaling = &answer(&sandbox, flags)["scaling"];
    let counts =
        ["thrifty_nodes", "wasteful_nodes", "fastest_nodes"].map(|own| number(scaling, own));
    assert_eq!(counts, [4.0, 16.0, 16.0]);
    let (shortlist, all) = (rows(&sandbox, flags), rows(&sandbox, &format!("{flags} --all")));
    assert_eq!(named(&shortlist[1]), named(&all[1]));
}

#[test]
fn a_near_tie_in_cost_is_not_won_by_waiting_months() {
    let long = "hpc8a.96xlarge,1,120000,\nhpc6a.48xlarge,1,400000,\nhpc8a.96xlarge,2,65000,\nc8g.48xlarge,1,170000,\n";
    let (sandbox, flags) = (with_runs(long), "--objective cost --types 'hpc*,c8g.*'");
    let answer = answer(&sandbox, flags);
    for row in [&answer["ranking"][0], &answer["probes"][0]] {
        assert!(number(row, "ranks") >= 24.0, "{row}");
    }
}

#[test]
fn speed_is_not_bought_with_memory_that_the_job_has_no_use_for() {
    let runs = "h3-standard-88,1,3000,\nh3-standard-88,2,1700,\nc2d-standard-112,2,2500,\nc2-standard-60,4,2600,\n";
    let pick = rows(&with_runs(runs), "--objective time").remove(0);
    assert!(!named(&pick).0.contains("highmem"), "{pick}");
}

#[test]
fn a_probe_of_days_comes_with_the_way_to_shorten_it() {
    let sandbox = with_runs("hpc6a.48xlarge,1,600000,\nhpc6a.48xlarge,2,350000,\n");
    for command in ["plan", "recommend"] {
        assert!(
            said(&sandbox, &format!("{command} --runs runs.csv"))
                .contains("Shorten it with [steps]")
        );
    }
    assert!(!said(&with_runs(MIXED), "plan --runs runs.csv --types 'hpc*'").contains("Shorten it"));
}

#[test]
fn a_wide_search_starts_on_plausible_clusters() {
    for flags in ["--objective time", "--objective cost", "--seed 2", "--provider azure"] {
        for probe in with_runs("").list(&format!("plan --runs runs.csv {flags}"), "probes") {
            let (nodes, ranks) = (number(&probe, "nodes"), number(&probe, "ranks"));
            assert!((8.0..=1024.0).contains(&ranks) && ranks >= 8.0 * nodes, "{probe}");
            // Types with most of their cores switched off cost $0.30 a core, and usual ones $0.05.
            assert!(number(&probe, "price_per_hour") < 0.25 * ranks, "{probe}");
        }
    }
}

#[test]
fn probes_get_the_deadline_at_first_and_more_cores_and_time_after_timeouts() {
    let plan = "plan --runs runs.csv --objective cost --types 'hpc*,c7a*'";
    let first = with_runs("").list(&format!("{plan} --deadline 90m"), "probes");
    assert_eq!(number(&first[0], "timeout_seconds"), 5400.0);
    let begun = with_runs("c7a.xlarge,1,3600,timeout\n").list(plan, "probes");
    assert_eq!(number(&begun[0], "timeout_seconds"), 3600.0);
    let cut_off = with_runs(
        "hpc7a.96xlarge,2,3600,timeout\nc7a.xlarge,1,3600,timeout\nc7a.4xlarge,1,3600,timeout\nc7a.4xlarge,4,3600,timeout\n",
    );
    for probe in cut_off.list(plan, "probes") {
        assert!(number(&probe, "ranks") > 384.0, "{probe}");
        assert_eq!(number(&probe, "timeout_seconds"), 4.0 * 3600.0);
    }
    assert!(said(&cut_off, plan).contains("Shorten the probes"));
}

#[test]
fn listed_fills_are_probed() {
    let probes = with_runs("").list("plan --runs runs.csv --types 'hpc*' --fill 1,0.5", "probes");
    let fuller = probes.iter().filter(|probe| probe["levels"]["ranks_per_node_level"] == "high");
    assert_eq!(2 * fuller.count(), probes.len());
}

#[test]
fn what_the_pick_needs_or_risks_is_said() {
    let sandbox = with_runs(SCALES_WELL);
    for (flags, sentence) in [
        ("--types 'c8g.48*'", "needs a build for arm64; --arch x86_64"),
        (
            "--types c7a.xlarge --nodes 1",
            "chance of failing, as the job has not run in so little memory",
        ),
        ("--types 'c7a.48*' --market spot", "a reclaimed node loses the whole run"),
        ("--types 'hpc6a*' --planned-runs 40", "for 40 runs"),
        ("--types 'hpc*' --objective time", "off the time of 100 planned runs"),
    ] {
        let text = said(&sandbox, &format!("recommend --runs runs.csv {flags}"));
        assert!(text.contains(sentence), "{text}");
    }
    let own = Sandbox::with_job("planned_runs = 1");
    own.write("runs.csv", &crate::sandbox::usual_runs());
    assert!(said(&own, "recommend --runs runs.csv").contains("(`mpick export` writes a script)"));
    let on_x86 = rows(&sandbox, "--all --types 'c8g.48*,c7a.48*' --arch x86_64");
    assert!(on_x86.iter().all(|row| row["instance_type"] == "c7a.48xlarge"));
}

#[test]
fn a_failure_rules_out_nothing_that_has_finished_or_is_another_providers() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "runs.csv",
        "instance_type,nodes,ranks,seconds,status,failure\nc4.8xlarge,1,18,,failed,illegal instruction\n\
         c7a.8xlarge,1,32,,failed,impossible rank count\nc7a.4xlarge,2,32,500,ok,\n",
    );
    let rows = rows(&sandbox, "--all --provider aws,gcp --types 'c4*-8,c4.*,c7a.4*' --nodes 1,2");
    assert_eq!(find(&rows, "c7a.4xlarge", 2)["basis"], "measured");
    let has = |name: &str| rows.iter().any(|row| row["instance_type"] == name);
    assert!(has("c4-standard-8") && !has("c4.8xlarge"));
}

#[test]
fn the_plans_worst_case_includes_preparation() {
    let bill = |rest: &str| number(&Sandbox::with_job(rest).json("plan"), "worst_cost");
    assert!((bill("prepare = 'true'") / bill("") - 2.0).abs() < 0.1);
}

#[test]
fn sentences_hold_at_the_edges() {
    let rows = (1..=32).map(|nodes| format!("hpc6a.48xlarge,{nodes},{},\n", 64_000 / nodes));
    let flags = "--types 'hpc6a*' --nodes 1-32";
    assert!(
        answer(&with_runs(&rows.collect::<String>()), flags)["scaling"]["fastest_nodes"].is_null()
    );
    for (runs, nodes, sentence) in [
        ("1,8000,\n2,3000,\n4,1000,\n8,550,", "1,2,4,8", "from 4 to 8 nodes"),
        ("2,3000,\n2,9000,timeout", "2", "failed or were cut off"),
        ("2,3000,\n1,900,\n1,,failed\n1,,failed", "1,2", "the runner-up"),
    ] {
        let runs: String = runs.lines().map(|row| format!("hpc6a.48xlarge,{row}\n")).collect();
        let text = said(
            &with_runs(&runs),
            &format!("recommend --runs runs.csv --types 'hpc6a*' --nodes {nodes}"),
        );
        assert!(text.contains(sentence), "{text}");
    }
}

#[test]
fn long_names_stay_whole_within_100_columns() {
    let sandbox = with_runs("Standard_HB120-64rs_v3,2,90000,\nStandard_HB120-64rs_v3,8,30000,\n");
    for flags in ["--objective time", "--objective cost", "--types '*HB*' --all"] {
        let text = sandbox.text(&format!("recommend --runs runs.csv {flags}"));
        assert!(text.lines().all(|line| line.len() <= 100), "{text}");
        let first_words: Vec<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
        for row in rows(&sandbox, flags) {
            assert!(first_words.contains(&named(&row).0), "{text}");
        }
    }
}

#[test]
fn a_burstable_types_surcharge_is_in_its_price() {
    let sandbox = with_runs("t3.2xlarge,2,3600,\n");
    let listed = number(&sandbox.list("catalog t3.2xlarge", "types")[0], "price_per_hour");
    let pick = rows(&sandbox, "--burstable --types t3.2xlarge --nodes 2").remove(0);
    assert!((number(&pick, "price_per_hour") - 2.0 * (listed + 4.0 * 0.05)).abs() < 1e-6, "{pick}");
}
