//! Importing programs' logs and schedulers' records.

use crate::sandbox::Sandbox;
use serde_json::{Value, json};

const HPC6A: &str = "--type hpc6a.48xlarge";
const SACCT: &str = "812|COMPLETED|0:0|1-02:03:04|4|288|||a | b\n\
    812.batch|COMPLETED|0:0|1-02:03:04|1|72|1|9120K|batch\n\
    812.0|COMPLETED|0:0|1-02:01:50|4|144|128|1843200K|wrf.exe\n\
    813|CANCELLED by 1000|0:0|00:00:00|4|288|||wrf\n\
    814|TIMEOUT|0:0|12:00:09|2|144|||wrf\n\
    814.batch|CANCELLED|0:15|12:00:10|1|72|1|9120K|batch\n\
    815|OUT_OF_MEMORY|0:125|02:09|1|72|||wrf\n";

fn read(text: &str, flags: &str) -> Value {
    let sandbox = Sandbox::empty();
    sandbox.write("file", text);
    let runs = sandbox.list(&format!("import file --dry-run {flags}"), "runs");
    runs.iter()
        .map(|run| {
            json!([run["workload"], run["nodes"], run["ranks"], run["seconds"], run["status"]])
        })
        .collect()
}

#[test]
fn sacct_is_not_tidy() {
    let expected = json!([
        ["a | b", 4, 128, 93784.0, "ok"],
        ["wrf", 2, 72, 43209.0, "timeout"],
        ["wrf", 1, 36, 129.0, "failed"]
    ]);
    assert_eq!(read(SACCT, "--type c5n.18xlarge"), expected);
    let header = "JobID|State|ExitCode|Elapsed|NNodes|NCPUS|NTasks|MaxRSS|JobName\n";
    assert_eq!(
        read(&format!("\u{feff}{header}{SACCT}").replace('\n', "\r\n"), "--type c5n.18xlarge"),
        expected
    );
    let named_first = "JobID|JobName|Start|Partition|State|Elapsed|NNodes\n1|a|b|None|x|CANCELLED by 1|00:00:00|1\n2|a|b|2026|c5.large|COMPLETED|10:00|2\n";
    assert_eq!(read(named_first, ""), json!([["a|b", 2, 2, 600.0, "ok"]]));
}

#[test]
fn records_are_stored_once_or_not_at_all() {
    let sandbox = Sandbox::empty();
    sandbox.write("good", SACCT);
    sandbox.write("bad", &format!("{SACCT}816|COMPLETED|0:0|soon|1|72|||wrf\n"));
    sandbox.refuses("import good", 2, "say what the jobs ran on with --type");
    sandbox.refuses("import bad --type c5n.18xlarge", 2, "bad: line 8: `soon` is not a time");
    let import =
        |flags| sandbox.run(&format!("import good --type c5n.18xlarge --format json {flags}"));
    let added =
        |flags| serde_json::from_slice::<Value>(&import(flags).stdout).unwrap()["added"].clone();
    assert_eq!([added("--workload wrf"), added(""), added("")], [2, 1, 0]);
    assert!(String::from_utf8(import("").stderr).unwrap().contains("passed over 1 run"));
}

#[test]
fn pbs_gives_the_time_used_and_not_the_time_asked_for() {
    let end = |id: u32, rest: &str| {
        format!(
            "04/05/2026 13:06:53;E;{id}.head;user=u jobname=md Resource_List.walltime=20:00:00 {rest}\n"
        )
    };
    let log = "04/05/2026 12:00:00;Q;45.head;queue=batch\n".to_owned()
        + &end(45, "Resource_List.nodes=2:sb:ppn=8 Exit_status=0 resources_used.walltime=19:23:4")
        + &end(
            46,
            "Resource_List.nodes=a:ppn=2+b:ppn=2 Exit_status=-11 resources_used.walltime=20:00:31",
        )
        + &end(
            47,
            "exec_host=a/0*8+a/1*8 Resource_List.select=2:ncpus=8:mpiprocs=4 Exit_status=1 resources_used.walltime=00:00:05",
        )
        + &end(48, "Resource_List.nodes=1 Exit_status=-1 resources_used.walltime=00:00:00");
    let expected = json!([
        ["md", 2, 16, 69784.0, "ok"],
        ["md", 2, 4, 72031.0, "timeout"],
        ["md", 1, 8, 5.0, "failed"]
    ]);
    assert_eq!(read(&log, "--type c7a.4xlarge"), expected);
    let sandbox = Sandbox::empty();
    for time in ["inf", "NaN", "1e308:00:00", "1e30:00:00"] {
        sandbox.write("log", &end(49, &format!("Exit_status=0 resources_used.walltime={time}")));
        sandbox.refuses("import log --type c7a.4xlarge", 2, "log: line 1: ");
    }
}

#[test]
fn hpcadvisor_names_its_own_types_and_inputs() {
    let point = |nodes: &str| {
        format!(
            r#"{{"sku": "standard_hb120rs_v3", "nnodes": {nodes}, "total_cores": 240, "exec_time": 61.5, "appname": "lammps", "appinputs": {{"BOX": "30"}}}}"#
        )
    };
    let text = format!("{{\"datapoints\": [{},\n{}]}}", point("2"), point("\"2\""));
    assert_eq!(
        read(&text, ""),
        json!([["lammps BOX=30", 2, 240, 61.5, "ok"], ["lammps BOX=30", 2, 240, 61.5, "ok"]])
    );
}

#[test]
fn a_log_needs_its_type_and_its_nodes_where_they_are_in_doubt() {
    let log = "Loop time of 50 on 192 procs for 1000 steps with 2048000 atoms\nTotal wall time: 0:00:53\n";
    assert_eq!(read(log, "--type hpc6a.48xlarge"), json!([["lammps", 2, 192, 50.0, "ok"]]));
    assert_eq!(
        read("x\nElapsed: 0:01:30\n", "--type c5.large --nodes 3 --pattern 'Elapsed: (.*)'"),
        json!([["log", 3, 3, 90.0, "ok"]])
    );
    let sandbox = Sandbox::empty();
    sandbox.write("log", log);
    sandbox.refuses("import log", 2, "give that with --type");
    sandbox.refuses("import log --type c6a.48xlarge", 2, "give that with --nodes");
}

fn sample(name: &str) -> String {
    format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The seconds and the share of the steps of a file's first run, and what is said of it.
fn timed(sandbox: &Sandbox, file: &str, flags: &str) -> (f64, Value, String) {
    let output = sandbox.run(&format!("import '{file}' --dry-run --format json {flags}"));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    let run = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["runs"][0];
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    ((run["seconds"].as_f64().unwrap() * 1e3).round() / 1e3, run["probe_share"].clone(), said)
}

fn with_steps(steps: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox
        .write("mpick.toml", &format!("name = 'a'\ncommand = './a {{steps}}'\n[steps]\n{steps}"));
    sandbox
}

#[test]
fn a_short_runs_log_gives_the_time_of_all_the_jobs_steps() {
    for (name, steps, seconds, share) in [
        ("lammps.log", "full = 1000000\nprobe = 1000", 50_500.0, json!(0.001)),
        ("lammps.log", "full = 1000\nprobe = 100", 50.5, Value::Null),
        ("gromacs.log", "full = 250000000\nprobe = 12500000", 125_000.0, json!(0.0004)),
        ("wrf.log", "full = 300\nprobe = 3", 19.0 + 297.0 * 1.5, json!(0.01)),
        ("openfoam.log", "full = 30\nprobe = 6", 95.0 + 27.0 * 30.0, json!(0.1)),
        ("npb.log", "full = 1000\nprobe = 250", 50.0, json!(0.25)),
    ] {
        let (read, read_share, said) = timed(&with_steps(steps), &sample(name), HPC6A);
        assert_eq!((read, &read_share), (seconds, &share), "{name}: {said}");
        assert_eq!(said.contains("steps, the job's"), !share.is_null(), "{said}");
    }
}

#[test]
fn a_log_whose_steps_are_in_doubt_is_not_scaled_by_a_guess() {
    let sandbox = with_steps("full = 8000\nprobe = 500\nwarm_up = 100");
    let one = |steps| format!("Loop time of 5 on 96 procs for {steps} steps with 9 atoms\n");
    sandbox.write("two", &(one(10) + &one(400) + "Total wall time: 0:00:11\n"));
    sandbox.refuses(&format!("import two {HPC6A}"), 2, "--loop N");
    assert_eq!(timed(&sandbox, "two", &format!("{HPC6A} --loop 2")).0, 100.0);
    sandbox.refuses(&format!("import '{}' {HPC6A}", sample("wrf.log")), 2, "3 steps are too few");
    sandbox.write("own", "took 7\n");
    let flags = format!("{HPC6A} --nodes 1 --pattern 'took (.*)'");
    assert!(timed(&sandbox, "own", &flags).2.contains("with --steps N"));
    assert_eq!(timed(&sandbox, "own", &format!("{flags} --steps 800")).0, 70.0);
}

#[test]
fn short_probes_that_were_timed_by_hand_give_the_full_time_once() {
    let sandbox = with_steps("full = 50000\nprobe = 500");
    sandbox.write("bare.csv", "instance_type,nodes,seconds\nc5.large,1,12\n");
    assert!(timed(&sandbox, "bare.csv", "").2.contains("taken for full runs"));
    assert_eq!(timed(&sandbox, "bare.csv", "--steps 500"), (1200.0, json!(0.01), String::new()));
    sandbox.write("runs.csv", "instance_type,nodes,seconds,Steps\nc5.large,1,12,1000\n");
    let ranking = sandbox.list("recommend --runs runs.csv --types c5.large --nodes 1", "ranking");
    assert_eq!(ranking[0]["seconds"], 600.0);
    sandbox.text("import runs.csv");
    sandbox.write("export.csv", &sandbox.text("runs --format csv"));
    assert_eq!(timed(&sandbox, "export.csv", "").0, 600.0);
    assert_eq!(sandbox.json("import export.csv")["added"], 0);
    sandbox.refuses("import bare.csv --steps 500 --workload other", 2, "under [steps]");
}

#[test]
fn a_rate_amount_applies_to_a_gromacs_log_or_is_refused() {
    let (sandbox, flags) = (Sandbox::empty(), format!("{HPC6A} --rate-amount 345.603"));
    assert_eq!(timed(&sandbox, &sample("gromacs.log"), &flags).0, 86_400.0);
    let benchmark = include_str!("../samples/gromacs.log").replace("100000", "-1").replace(
        "rank 0\n  ",
        "rank 0\nstep 500: resetting all time and cycle counters\nRun time exceeded 0.099 hours\n",
    );
    sandbox.write("md.log", &benchmark);
    assert_eq!(timed(&sandbox, "md.log", &flags).0, 86_400.0);
    for name in ["wrf.log", "jobs.sacct"] {
        sandbox.refuses(
            &format!("import '{}' {flags}", sample(name)),
            2,
            "leave out --rate-amount",
        );
    }
    let said = timed(&sandbox, &sample("wrf.log"), &format!("{HPC6A} --loop 2")).2;
    assert!(said.contains("--loop is not used"), "{said}");
}

#[test]
fn a_job_that_is_timed_by_a_rate_is_answered_in_rates() {
    let sandbox = Sandbox::empty();
    sandbox.write("rates.csv", "type,nodes,Performance (ns/day)\nhpc6a.48xlarge,1,250\n");
    sandbox.text("import rates.csv --column 'seconds=Performance (ns/day)' --rate-amount 500 --workload sheet");
    sandbox.text(&format!("import '{}' {HPC6A} --workload log", sample("gromacs.log")));
    for (workload, per_day) in [("sheet", 250.0), ("log", 345.603)] {
        let command = format!("recommend --workload {workload} --types hpc6a.48xlarge --all");
        let rows = sandbox.list(&command, "ranking");
        let row = rows.iter().find(|row| row["basis"] == "measured").unwrap();
        let figure = |name: &str| row[name].as_f64().unwrap();
        assert!((figure("per_day") - per_day).abs() < 0.01 && row["work_unit"] == "ns", "{row}");
        let nanoseconds = per_day * figure("seconds") / 86_400.0;
        assert!((figure("per_dollar") * figure("cost") / nanoseconds - 1.0).abs() < 1e-4, "{row}");
    }
    let said = sandbox.text("recommend --workload sheet --types hpc6a.48xlarge --nodes 1");
    assert!(said.contains("about 250 ns a day and 3.62 ns a dollar"), "{said}");
}

#[test]
fn a_log_of_another_program_is_not_the_jobs() {
    let (sandbox, log) = (Sandbox::empty(), sample("lammps.log"));
    sandbox.write("mpick.toml", "name = 'storm'\ncommand = './wrf.exe'\n");
    sandbox.refuses(
        &format!("import '{log}' {HPC6A}"),
        2,
        "a log of lammps, and the job `storm` runs wrf",
    );
    let said = timed(&sandbox, &log, &format!("{HPC6A} --workload melt")).2;
    assert!(said.contains("a log of lammps, 51s on 1 x hpc6a.48xlarge (96 ranks)"), "{said}");
}

#[test]
fn two_logs_of_one_time_are_two_runs_and_a_copy_is_none() {
    let (sandbox, log) = (Sandbox::empty(), include_str!("../samples/openfoam.log"));
    sandbox.write("a", log);
    sandbox.write("b", &log.replace("89.5", "88.1"));
    sandbox.write("copy", &log.replace('\n', "\r\n"));
    let added = |files| sandbox.json(&format!("import {files} {HPC6A}"))["added"].clone();
    assert_eq!([added("a b copy"), added("b a")], [2, 0]);
    sandbox.write("export.csv", &sandbox.text("runs --format csv"));
    assert_eq!([added("export.csv --store new.db"), added("a b --store new.db")], [2, 0]);
}

#[test]
fn a_sheet_that_mentions_a_program_is_not_its_log() {
    let sandbox = Sandbox::empty();
    sandbox.write("runs.csv", "instance_type,nodes,seconds,note\nc5.large,1,x,GROMACS mdrun\n");
    sandbox.refuses(
        &format!("import runs.csv {HPC6A} --nodes 1"),
        2,
        "line 2: seconds `x` is not a number",
    );
}

#[test]
fn rows_that_have_not_run_yet_are_passed_over_with_a_warning() {
    let (sandbox, header) = (Sandbox::empty(), "instance_type,nodes,seconds,status\n");
    sandbox.write("part.csv", &format!("{header}c5.large,1,,\nc5.large,2,60,\n"));
    for command in ["import part.csv", "recommend --types c5.large --runs part.csv"] {
        sandbox.refuses(command, 0, "part.csv: passed over line 2 with no time");
    }
    assert_eq!(sandbox.list("runs", "runs").len(), 1);
    sandbox.write("none.csv", &format!("{header}c5.large,1,,\n"));
    sandbox.refuses("import none.csv", 2, "no row has a time");
}

#[test]
fn old_line_ends_and_pasted_spaces_change_nothing() {
    for name in ["wrf.log", "lammps.log", "gromacs.log", "jobs.sacct", "jobs.pbs"] {
        let text = std::fs::read_to_string(sample(name)).unwrap();
        let expected = read(&text, HPC6A);
        assert_eq!(expected[0][4], "ok");
        assert_eq!(read(&text.replace('\n', "\r"), HPC6A), expected, "{name}");
        if name.ends_with(".log") {
            assert_eq!(read(&text.replace(' ', "\u{a0}"), HPC6A), expected, "{name}");
        }
    }
}

#[test]
fn steps_may_be_quoted_or_have_an_exponent() {
    let sandbox = with_steps("full = 1e6\nprobe = '1000'\nwarm_up = '10'");
    assert_eq!(timed(&sandbox, &sample("lammps.log"), HPC6A).0, 50_500.0);
}

#[test]
fn a_plan_of_short_probes_is_filled_in_with_their_own_seconds() {
    let sandbox = with_steps("full = 50000\nprobe = 500");
    let plan = sandbox.text("plan --types c5.large --nodes 1 --format csv");
    sandbox.write("plan.csv", &plan.replace(",,,500,", ",12,,500,"));
    assert_eq!(timed(&sandbox, "plan.csv", "").0, 1200.0);
}

#[test]
fn a_provider_that_is_not_the_types_gets_a_warning() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "runs.csv",
        "provider,instance_type,nodes,seconds\nAWS,c5.large,1,9\naws.,c5.large,2,5\n",
    );
    sandbox.refuses("import runs.csv", 0, "line 3: c5.large is a type of aws, not of `aws.`");
}
