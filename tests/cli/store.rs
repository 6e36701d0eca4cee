use crate::sandbox::Sandbox;
use serde_json::json;
use std::process::Stdio;

fn many_runs(count: usize) -> String {
    let rows = (1..=count).map(|seconds| format!("c5.large,1,{seconds}\n"));
    "instance_type,nodes,seconds\n".to_owned() + &rows.collect::<String>()
}

fn stored(sandbox: &Sandbox) -> usize {
    sandbox.text("runs --store s.db --format csv").lines().count() - 1
}

#[test]
fn processes_that_start_together_lose_and_double_nothing() {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", &many_runs(500));
    let start = |i: u32| {
        let mut command =
            sandbox.command(&format!("import runs.csv --store s.db --workload job{}", i % 3));
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..6).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(stored(&sandbox), 1500);
}

#[test]
fn an_import_that_is_killed_while_it_writes_leaves_the_store_as_it_was() {
    let sandbox = Sandbox::empty();
    sandbox.write("few.csv", &many_runs(3));
    sandbox.write("many.csv", &many_runs(40_000));
    sandbox.text("import few.csv --store s.db");
    let before = sandbox.read("s.db").len() as u64;
    let mut child =
        sandbox.command("import many.csv --store s.db").stdout(Stdio::null()).spawn().unwrap();
    // The file grows once the transaction has outgrown SQLite's cache.
    while sandbox.path("s.db").metadata().unwrap().len() == before
        && child.try_wait().unwrap().is_none()
    {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let was_cut_short = sandbox.path("s.db-journal").exists();
    assert_eq!(stored(&sandbox), if was_cut_short { 3 } else { 40_003 });
    sandbox.text("import many.csv --store s.db");
    assert_eq!(stored(&sandbox), 40_003);
}

#[test]
fn a_newer_foreign_or_damaged_store_is_refused_and_left_untouched() {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", &many_runs(3));
    let run_sql = |name, sql| {
        rusqlite::Connection::open(sandbox.path(name)).unwrap().execute_batch(sql).unwrap()
    };
    sandbox.text("import runs.csv --store newer.db");
    run_sql("newer.db", "PRAGMA user_version = 99");
    run_sql("foreign.db", "CREATE TABLE notes (text)");
    sandbox.write("damaged.db", &"not a database ".repeat(100));
    for (name, message) in [
        ("newer.db", "upgrade mpick"),
        ("foreign.db", "not an mpick store"),
        ("damaged.db", "cannot use the store"),
    ] {
        let before = sandbox.read(name);
        sandbox.refuses(&format!("import runs.csv --store {name}"), 2, message);
        assert_eq!(sandbox.read(name), before);
    }
}

#[test]
fn given_a_runs_file_no_store_is_read() {
    let sandbox = Sandbox::empty();
    sandbox.write("damaged.db", &"not a database ".repeat(100));
    sandbox.write("runs.csv", &many_runs(1));
    assert!(!sandbox.list("recommend --runs runs.csv --store damaged.db", "ranking").is_empty());
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sandbox = Sandbox::empty();
    std::fs::write(sandbox.path("s.db"), include_bytes!("../fixtures/store-1.sqlite")).unwrap();
    let mut runs = sandbox.list("runs --store s.db", "runs");
    assert!(runs[0].as_object_mut().unwrap().remove("fingerprint").is_some());
    let first = json!({
        "app": "solver", "workload": "job", "provider": "aws", "instance_type": "c7a.8xlarge",
        "nodes": 2, "ranks": 64, "factors": {"stripe": "1M"}, "seconds": 612.5, "status": "ok",
        "work_size": 1e6, "id": 1, "source": "runs.csv", "line": 2, "details": {"date": "2026-12-01"},
    });
    assert_eq!((runs.len(), &runs[0], &runs[2]["status"]), (3, &first, &json!("failed")));

    // The runs still count as measurements of the job that they timed, and as already imported.
    sandbox.write("mpick.toml", include_str!("../fixtures/store-1.toml"));
    sandbox.write("runs.csv", include_str!("../fixtures/store-1.csv"));
    assert!(sandbox.text("recommend --store s.db").contains("measured"));
    assert_eq!(sandbox.json("import runs.csv --store s.db")["added"], 0);
}

#[test]
fn a_store_of_format_3_opens_whole() {
    let sandbox = Sandbox::empty();
    std::fs::write(sandbox.path("s.db"), include_bytes!("../fixtures/store-3-runs.sqlite"))
        .unwrap();
    sandbox.write("mpick.toml", include_str!("../fixtures/store-3-runs.toml"));
    let then: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/store-3-runs.json")).unwrap();
    let now = sandbox.list("runs --store s.db", "runs");
    assert_eq!(now.len(), 4);
    for (place, run) in now.iter().enumerate() {
        for (field, value) in then["runs"][place].as_object().unwrap() {
            assert_eq!(&run[field], value, "{field}");
        }
        assert!(run.get("changed").is_none());
    }
    sandbox.write("log", include_str!("../samples/lammps.log"));
    assert_eq!(sandbox.json("import log --type hpc6a.48xlarge --store s.db")["added"], 0);
}
