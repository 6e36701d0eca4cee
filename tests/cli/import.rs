use crate::sandbox::{JOB, Sandbox, number};
use serde_json::{Value, json};

const CLEAN: &str =
    "instance_type,nodes,ranks,seconds\nc7a.48xlarge,1,192,3723\nc7a.48xlarge,8,1536,1234.5\n";

fn timings(runs: &[Value]) -> Value {
    runs.iter()
        .map(|run| json!([run["instance_type"], run["nodes"], run["ranks"], run["seconds"]]))
        .collect()
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::empty();
    let read = |bytes: &[u8]| {
        std::fs::write(sandbox.path("runs.csv"), bytes).unwrap();
        timings(&sandbox.list("import runs.csv --dry-run", "runs"))
    };
    let expected = json!([["c7a.48xlarge", 1, 192, 3723.0], ["c7a.48xlarge", 8, 1536, 1234.5]]);
    let utf16 = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    for bytes in [
        CLEAN.into(),
        "\u{feff}Timings, March\r\n\r\nInstance Type;Nodes;MPI ranks;Wall time\r\n\
         C7A.48XLARGE;1;192;1:02:03\r\n;;;\r\n c7a.48xlarge ;8;1.536;1.234,5\r\nTotal;9;;4.957,5\r\n"
            .into(),
        "sep=,\nseconds,nodes,type\n\"3,723\",1.0,c7a.48xlarge\n\"1,234.5\",8.0,c7a.48xlarge".into(),
        "type|nodes|ppn|minutes\nc7a.48xlarge|1|192|62.05\nc7a.48xlarge|8|192|20.575\n".into(),
        [b"M\xfcller's runs\n", CLEAN.as_bytes()].concat(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
    ] {
        assert_eq!(read(&bytes), expected, "{}", String::from_utf8_lossy(&bytes));
    }
    assert!(!sandbox.path("home").exists());
}

#[test]
fn a_bad_row_is_named_and_nothing_is_imported() {
    let sandbox = Sandbox::empty();
    sandbox.write("good.csv", CLEAN);
    sandbox.write("bad.csv", &format!("{CLEAN}\nc7a.48xlrge,2,384,10\nc7a.48xlarge,0,1,10\n"));
    sandbox.refuses(
        "import good.csv bad.csv",
        2,
        "bad.csv: line 5: `c7a.48xlrge` is not in the catalog of CPU types (did you mean",
    );
    sandbox.refuses(
        "import good.csv bad.csv",
        2,
        "bad.csv: line 6: nodes `0` is not between 1 and",
    );
    assert!(sandbox.list("runs", "runs").is_empty());
}

#[test]
fn importing_again_adds_only_what_is_new() {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.toml", JOB);
    let added = |name: &str, text: &str| {
        sandbox.write(name, text);
        number(&sandbox.json(&format!("import {name}")), "added")
    };
    let with_repeat = format!("{CLEAN}c7a.48xlarge,1,192,3723\n");
    assert_eq!(added("a.csv", &with_repeat), 3.0);
    assert_eq!(added("a.csv", &with_repeat), 0.0);
    assert_eq!(added("resaved.csv", &with_repeat.replace(',', ";").replace(".5", ",5")), 0.0);
    assert_eq!(added("a.csv", &format!("{with_repeat}c7a.48xlarge,2,384,2000\n")), 1.0);
    assert_eq!(added("exported.csv", &sandbox.text("runs --format csv")), 0.0);
    let dated = |date| format!("instance_type,nodes,seconds,date\nc5.large,1,60,{date}\n");
    assert_eq!(
        ["2026-03-04", "3/4/26", "2026-03-05"].map(|date| added("d.csv", &dated(date))),
        [1.0, 0.0, 1.0]
    );
}

#[test]
fn a_run_keeps_its_source_and_other_columns() {
    let sandbox = Sandbox::empty();
    sandbox.write("sheet.csv", "Host,N,Solver time,Build\nc5.large,2,1:30,gcc 14\n");
    let columns = "--column instance_type=Host --column nodes=N --column 'seconds=Solver time'";
    sandbox.refuses("import sheet.csv", 2, "line 1: no column is called `instance_type`");
    sandbox.text(&format!("import sheet.csv {columns} --clock minutes"));
    let run = &sandbox.list("runs", "runs")[0];
    let kept = json!([
        run["workload"],
        run["provider"],
        run["seconds"],
        run["source"],
        run["line"],
        run["details"]
    ]);
    assert_eq!(kept, json!(["sheet", "aws", 90.0, "sheet.csv", 2, {"Build": "gcc 14"}]));
}

#[test]
fn a_factor_declared_after_the_import_finds_its_column() {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.toml", JOB);
    sandbox.write(
        "runs.csv",
        "instance_type,nodes,seconds,Stripe\nc5.large,1,100,1m\nc5.large,1,50,16m\n",
    );
    sandbox.text("import runs.csv");
    sandbox.write("mpick.toml", &format!("{JOB}[factors]\nstripe = ['1M', '16M']"));
    let pick = &sandbox.list("recommend --types c5.large --nodes 1", "ranking")[0];
    assert_eq!(
        json!([pick["factors"], pick["seconds"], pick["basis"]]),
        json!([{"stripe": "16M"}, 50.0, "measured"])
    );
}

#[test]
fn text_stays_text_in_the_store_the_terminal_and_a_spreadsheet() {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", "workload,instance_type,nodes,seconds,@note\n=1+1'); DROP TABLE runs;\u{1b}[2J,c5.large,1,5,-2+3\n");
    sandbox.text("import runs.csv");
    let exported = sandbox.text("runs --format csv");
    assert!(
        [",'=1+1'", ",'@note", ",'-2+3"].iter().all(|cell| exported.contains(cell)),
        "{exported}"
    );
    assert!(!sandbox.text("runs").contains('\u{1b}'));
    sandbox.write("exported.csv", &exported);
    assert_eq!(sandbox.json("import exported.csv")["added"], 0);
}

#[test]
fn runs_are_listed_and_forgotten_by_job_or_id() {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", "workload,instance_type,nodes,seconds\njob,c5.large,1,5\njob,c5.large,2,4\nb,c5.large,1,7\n");
    sandbox.text("import runs.csv");
    sandbox.refuses("runs forget --every", 2, "say whose runs");
    sandbox.write("mpick.toml", JOB);
    let counts = || ["runs", "runs --all"].map(|command| sandbox.list(command, "runs").len());
    sandbox.refuses("runs forget 1 99", 2, "no run has the id 99");
    assert_eq!(counts(), [2, 3]);
    assert_eq!(sandbox.list("runs forget 1", "runs")[0]["seconds"], 5.0);
    assert_eq!(counts(), [1, 2]);
    sandbox.text("runs forget --every");
    assert_eq!(counts(), [0, 1]);
}

#[test]
fn init_writes_a_job_that_plans_and_never_overwrites_one() {
    let sandbox = Sandbox::empty();
    sandbox.text("init --name melt -- lmp -in 'my melt.in'");
    let written = String::from_utf8(sandbox.read("mpick.toml")).unwrap();
    assert!(written.contains("command = \"lmp -in 'my melt.in'\""), "{written}");
    assert_eq!(sandbox.list("plan", "probes").len(), 4);
    sandbox.refuses("init", 2, "it exists already");
    assert_eq!(sandbox.read("mpick.toml"), written.as_bytes());
}

#[test]
fn runs_that_took_as_long_are_kept_apart_by_whatever_else_they_record() {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.toml", &format!("{JOB}[factors]\ncase = ['a', 'b']"));
    let added = |name: &str, row: &str| {
        sandbox.write(
            name,
            &format!("instance_type,nodes,seconds,status,case,build,note\nc5.large,2,{row}\n"),
        );
        number(&sandbox.json(&format!("import {name}")), "added")
    };
    assert_eq!(added("1.csv", "3600,timeout,a,gcc,"), 1.0);
    assert_eq!(added("2.csv", "3600,timeout,b,gcc,"), 1.0);
    assert_eq!(added("3.csv", "3600,timeout,b,icc,"), 1.0);
    assert_eq!(added("3.csv", "3600,timeout,B,ICC,too slow"), 0.0);
    sandbox.write("mpick.toml", "name = 'job'\ncommand = './mended'\n[factors]\ncase = ['a', 'b']");
    assert_eq!(added("1.csv", "3600,timeout,a,gcc,"), 0.0);
    assert_eq!(added("4.csv", "3600,timeout,a,gcc,"), 1.0);
    assert_eq!(sandbox.list("runs", "runs").len(), 4);
}

#[test]
fn an_export_remembers_what_it_timed() {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.toml", JOB);
    sandbox.write("runs.csv", CLEAN);
    sandbox.text("import runs.csv");
    sandbox.write("all.csv", &sandbox.text("runs --format csv"));
    assert!(sandbox.text("recommend --runs all.csv").contains("measured"));
    sandbox.write("mpick.toml", "name = 'job'\ncommand = './other'");
    sandbox.text("import all.csv --store other.db");
    for source in ["--runs all.csv", "--store other.db"] {
        assert!(!sandbox.text(&format!("recommend {source}")).contains("measured"));
    }
}

#[test]
fn another_workloads_runs_do_not_become_the_jobs() {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.toml", JOB);
    sandbox.write("runs.csv", CLEAN);
    sandbox.text("import runs.csv --workload other");
    assert_eq!(
        ["runs", "runs --workload other"].map(|command| sandbox.list(command, "runs").len()),
        [0, 2]
    );
}

#[test]
fn init_gives_jobs_in_like_named_folders_names_of_their_own() {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", CLEAN);
    sandbox.text("import runs.csv --workload melt");
    for (folder, name) in [("wrf/run", "wrf-run"), ("foam/run", "foam-run"), ("melt", "melt-2")] {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
        sandbox.command("init").current_dir(sandbox.path(folder)).output().unwrap();
        let written = String::from_utf8(sandbox.read(&format!("{folder}/mpick.toml"))).unwrap();
        assert!(written.contains(&format!("name = \"{name}\"")), "{written}");
    }
    sandbox.refuses("init -- mpirun -np 4 ./wrf.exe", 2, "leave the launcher out");
}

#[test]
fn a_count_of_steps_lengthens_neither_a_rate_nor_a_run_of_a_job_that_is_stopped() {
    let sandbox = Sandbox::with_job("");
    let seconds = |steps: &str, sheet: &str, flags: &str| {
        sandbox.write_job(&format!("name = 'job'\n{steps}\nfull = 50000\nprobe = 5000"));
        sandbox.write("in.csv", sheet);
        sandbox.list(&format!("import in.csv --dry-run {flags}"), "runs")[0]["seconds"].as_f64()
    };
    let (counted, stopped) =
        ("command = 'a {steps}'\n[steps]", "command = 'a'\n[steps]\nstop = true");
    let timed = "type,nodes,steps,seconds\nfast.c8m2,1,5000,60\n";
    assert_eq!(seconds(counted, timed, ""), Some(600.0));
    assert_eq!(seconds(stopped, timed, ""), Some(60.0));
    let rated = "type,nodes,nsteps,ns/day\nfast.c8m2,1,5000,500\n";
    assert_eq!(seconds(counted, rated, "--rate-amount 500"), Some(86_400.0));
}
