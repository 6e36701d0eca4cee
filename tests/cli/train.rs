use crate::sandbox::{HEADER, Kind, Sandbox, find, kinds, number, scaled_rows};
use serde_json::Value;
use std::fmt::Write;

/// Runs of several applications on a cluster where the fast family is `throttle` times slower than
/// its clock suggests, and where the smallest configurations run out of memory.
fn past_runs(apps: std::ops::Range<u32>, throttle: f64) -> String {
    let mut text = "app,workload,instance_type,nodes,seconds,status\n".to_owned();
    for (app, kind) in apps.flat_map(|app| kinds().into_iter().map(move |kind| (app, kind))) {
        for nodes in [1, 2, 4, 8] {
            let seconds = (kind.seconds(nodes) + f64::from(app * app * nodes) * 10.0)
                * if kind.ghz > 3.0 { throttle } else { 1.0 };
            let status = if kind.cores * kind.gib_per_core * nodes < 32 { "failed" } else { "ok" };
            writeln!(text, "app{app},case,{},{nodes},{seconds},{status}", kind.name).unwrap();
        }
    }
    text
}

/// The forecast for the fast family over its unthrottled time, from one run on the slow family.
fn throttle_expected_by(sandbox: &Sandbox, model: &str) -> f64 {
    let runs = HEADER.to_owned() + &scaled_rows(&[("slow.c32m2", 2, 1.0)]);
    let rows = sandbox.rank(&runs, &format!("--model {model}"));
    number(find(&rows, "fast.c32m2", 2), "seconds") / Kind::named("fast.c32m2").seconds(2)
}

fn apps_of(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let model: Value = serde_json::from_slice(&sandbox.read(name)).unwrap();
    let parts = model["experiences"].as_array().unwrap().iter();
    let jobs = parts.flat_map(|part| part["jobs"].as_array().unwrap());
    jobs.map(|job| job["app"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn training_is_deterministic_and_learns_from_its_files_alone() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("past.csv", &past_runs(0..4, 2.0));
    for (name, threads) in [("a.model", "1"), ("b.model", "3")] {
        let mut train =
            sandbox.command(&format!("train past.csv --catalog types.csv --output {name}"));
        assert!(train.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
    }
    assert!(sandbox.read("a.model") == sandbox.read("b.model"));
    assert_eq!(apps_of(&sandbox, "a.model"), ["app0", "app1", "app2", "app3"]);
    assert!(throttle_expected_by(&sandbox, "a.model") > 1.5);
}

#[test]
fn from_adds_new_runs_without_the_old_files() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("past.csv", &past_runs(0..2, 2.0));
    sandbox.text("train past.csv --catalog types.csv --output m");
    sandbox.write("past.csv", &past_runs(2..4, 2.0));
    sandbox.text("train past.csv --catalog types.csv --from m --output m");
    assert_eq!(apps_of(&sandbox, "m"), ["app0", "app1", "app2", "app3"]);
    let expected = throttle_expected_by(&sandbox, "m");
    assert!((1.5..2.3).contains(&expected), "{expected}");
    sandbox.text("train past.csv --catalog types.csv --from built-in --output n");
    assert!(apps_of(&sandbox, "n").len() > 50);
}

#[test]
fn training_writes_over_nothing_but_a_model() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("past.csv", &past_runs(0..1, 1.0));
    sandbox.refuses("train past.csv --catalog types.csv --output past.csv", 2, "left as it is");
    assert_eq!(sandbox.read("past.csv"), past_runs(0..1, 1.0).as_bytes());
    sandbox.write("none.csv", HEADER);
    sandbox.refuses("train none.csv --output m", 2, "nothing to learn from");
}

#[test]
fn a_model_of_format_1_opens_whole_and_a_damaged_or_newer_one_is_refused() {
    let sandbox = Sandbox::with_job("");
    let model = include_str!("../fixtures/model-1.json");
    sandbox.write("m", model);
    assert!(throttle_expected_by(&sandbox, "m") > 1.5);
    for (text, message) in [
        (model[..model.len() / 2].to_owned(), "damaged"),
        (model.replacen("\"laws\":[[", "\"laws\":[[1,", 1), "damaged"),
        (model.replacen("\"leaves\":[", "\"leaves\":[1,", 1), "damaged"),
        ("{\"mpick_model\": 2}".to_owned(), "upgrade mpick"),
    ] {
        sandbox.write("m", &text);
        sandbox.refuses("plan --model m", 2, message);
    }
}

#[test]
fn the_built_in_model_is_sound() {
    let sandbox = Sandbox::empty();
    sandbox.write("copy", include_str!("../../models/default.json"));
    let ask = "recommend --example cmaq --types 'hpc*'";
    // A model from a file is checked, which the built-in one is not.
    assert_eq!(sandbox.json(&format!("{ask} --model copy")), sandbox.json(ask));
}

#[test]
fn evaluate_holds_out_applications_and_counts_failures_and_dollars() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("past.csv", &past_runs(0..3, 1.0));
    let score = |report: &Value, method: &str, field: &str| {
        let mut scores = report["scores"].as_array().unwrap().iter();
        number(scores.find(|own| own["method"] == method && own["probes"] == 6).unwrap(), field)
    };
    let report = sandbox.json("evaluate past.csv --catalog types.csv --seeds 2");
    assert_eq!((&report["workloads"], &report["searches"]), (&3.into(), &18.into()));
    for rival in ["random search", "CART on textbook design"] {
        assert!(
            score(&report, "mpick", "excess_percent") < score(&report, rival, "excess_percent")
        );
    }
    assert!(score(&report, "time model alone", "probe_dollars") > 0.0);
    assert!(score(&report, "best on average", "failed_probes_percent") > 0.0);
    let sound =
        sandbox.json("evaluate past.csv --catalog types.csv --finished-only --together 'app*'");
    assert_eq!(score(&sound, "best on average", "failed_probes_percent"), 0.0);
}
