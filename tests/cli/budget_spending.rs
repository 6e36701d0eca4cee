//! What a budget finds in the store.

use crate::probe::job;
use crate::sandbox::{Sandbox, number};
use jiff::{Timestamp, ToSpan, tz::TimeZone};
use serde_json::{Value, json};

fn store_cluster(sandbox: &Sandbox, id: &str, record: &str) {
    let store = rusqlite::Connection::open(sandbox.path("s.sqlite")).unwrap();
    store.execute("INSERT INTO clusters VALUES (?, 'job', ?, 0)", [id, record]).unwrap();
}

fn write_plan(sandbox: &Sandbox) {
    let start = TimeZone::UTC.to_datetime(Timestamp::now()).date() - 2.days();
    let campaign = "name = 'all'\njob = 'mpick.toml'\nruns = 10\ntype = 'local'\nnodes = 1\ntime = '1s'\ntime_high = '2s'";
    sandbox.write(
        "budget.toml",
        &format!("start = {start}\nyears = 1\nfunds = 1e6\n[[campaign]]\n{campaign}"),
    );
}

fn spent(tracking: &Value, name: &str) -> f64 {
    let lines = tracking["lines"].as_array().unwrap();
    number(lines.iter().find(|line| line["name"] == name).unwrap(), "spent")
}

fn cost_of(run: &Value) -> f64 {
    run["details"]["spent"].as_str().unwrap().parse().unwrap()
}

#[test]
fn runs_that_mpick_made_count_and_imported_timings_do_not() {
    let sandbox = job(
        "sleep 0.1; test ! -e \"$HOME/fail\"",
        "[ranks]\nlist = [4, 8, 16]\n[licence]\nper_core_hour = 225\n",
    );
    write_plan(&sandbox);
    assert_eq!(sandbox.json("budget")["tracking"], Value::Null);

    sandbox.text("probe --yes --max-spend 1e9");
    sandbox.text("submit --yes");
    sandbox.write("home/fail", "");
    assert_eq!(sandbox.run("submit --yes").status.code(), Some(4));
    let runs = sandbox.list("runs", "runs");
    sandbox.write("old.csv", "instance_type,nodes,ranks,seconds\nlocal,1,16,1\n");
    sandbox.text("import old.csv");
    let tracking = &sandbox.json("budget")["tracking"];
    let all: f64 = runs.iter().map(cost_of).sum();
    assert!((number(tracking, "spent") - all).abs() < 0.03, "{tracking}");
    assert!(
        ["compute", "probes", "reruns", "licences"].iter().all(|name| spent(tracking, name) > 0.0)
    );
    let progress = &tracking["campaigns"][0];
    assert_eq!((number(progress, "runs_done"), number(progress, "runs_left")), (1.0, 9.0));
    assert!(sandbox.text("budget").contains("With the runs that are left"));
}

/// One that is gone, and whose node was billed $100 for each stint.
fn cluster(id: &str, stints: usize, runs: Value) -> String {
    let began = Timestamp::now().as_second() - 7200;
    let stint = json!({"is_reader": false, "nodes": 1, "price": 100, "minimum": 60, "began": began,
                       "ready": began, "expires": began + 7200, "ended": began + 3600});
    let machine = json!({"instance_type": "local", "arch": "x86_64", "has_fabric": false, "quota_vcpus": 16,
                         "market": "spot", "price": 100, "minimum": 60});
    let record = json!({
        "id": id, "workload": "job", "place": {"cloud": "aws", "account": "1", "region": "us-east-2"},
        "zone": "a", "settings": {}, "machine": machine, "nodes": 1, "readers": [], "folder": "gone",
        "stints": vec![stint; stints], "budget": 500, "charged": 0, "fate": "Whole", "restarts": stints - 1,
        "most_restarts": 3, "shortages": 0, "runs": runs, "is_detached": false,"is_pool_node": false, "is_removed": true,
    });
    record.to_string()
}

#[test]
fn clusters_add_failed_starts_and_restarted_runs_and_no_run_is_counted_twice() {
    let sandbox = job("sleep 0.1", "[ranks]\nlist = 16\n");
    write_plan(&sandbox);
    let run = sandbox.list("submit --yes --store s.sqlite", "runs").remove(0);
    let wall: f64 = run["details"]["wall_seconds"].as_str().unwrap().parse().unwrap();
    let lasting = |wall: f64| json!([[{"instance_type": "local", "nodes": 1, "ranks": 16}, wall]]);
    for (id, stints, runs) in
        [("stored", 1, lasting(wall)), ("failed", 1, json!([])), ("restarted", 3, lasting(9e4))]
    {
        store_cluster(&sandbox, id, &cluster(id, stints, runs));
    }
    let tracking = &sandbox.json("budget --store s.sqlite")["tracking"];
    assert!((number(tracking, "spent") - 500.0).abs() < 0.02, "{tracking}");
    assert!((spent(tracking, "compute") - 300.0 - cost_of(&run)).abs() < 0.01, "{tracking}");
    assert_eq!(tracking["campaigns"][0]["runs_done"], 2);
}

#[test]
fn a_cluster_that_measured_the_network_counts_as_probing() {
    let sandbox = job("true", "");
    write_plan(&sandbox);
    let mut record: Value = serde_json::from_str(&cluster("net", 1, json!([]))).unwrap();
    record["purpose"] = json!("network");
    sandbox.write("elsewhere.csv", "type,nodes,seconds\nlocal,1,5\n");
    sandbox.text("import elsewhere.csv --store s.sqlite");
    store_cluster(&sandbox, "net", &record.to_string());
    let tracking = &sandbox.json("budget --store s.sqlite")["tracking"];
    assert_eq!([spent(tracking, "probes"), number(tracking, "spent")], [100.0; 2]);
}
