//! Every command that reads a file of short probes sees the times of full runs.

use crate::sandbox::{JOB, Sandbox, kinds};

const STEPS: &str =
    "name = 'job'\ncommand = './solver {steps}'\nsteps = { full = 1024, probe = 64 }";

/// Writes 24 runs to `runs.csv`. The slow types make `made` of 1024 steps, and the others all.
fn write_runs(sandbox: &Sandbox, made: u32, headings: &str, cells: &str) {
    let mut text = format!("instance_type,nodes,seconds,steps{headings}\n");
    for (kind, nodes) in kinds().iter().flat_map(|kind| [1, 2, 4].map(|nodes| (kind, nodes))) {
        let made = if kind.name.starts_with("slow") { made } else { 1024 };
        let seconds = kind.seconds(nodes).round() * f64::from(made) / 1024.0;
        text += &format!("{},{nodes},{seconds},{made}{cells}\n", kind.name);
    }
    sandbox.write("runs.csv", &text);
}

const READERS: [&str; 5] = [
    "train runs.csv --catalog types.csv --output lab.model",
    "evaluate runs.csv --catalog types.csv --model lab.model",
    "compare slow* fast* --runs runs.csv --pairs",
    "recommend --runs runs.csv",
    "import runs.csv --dry-run",
];

#[test]
fn the_full_count_is_the_jobs_or_the_files() {
    let sandbox = Sandbox::with_job("");
    let exported = |job: &str, made, headings, cells| {
        sandbox.write_job(job);
        write_runs(&sandbox, made, headings, cells);
        let runs = sandbox.list(READERS[4], "runs");
        let slowdown = sandbox.json(READERS[2])["overall"]["slowdown"].clone();
        let pick = sandbox.list("recommend --runs runs.csv --types slow* --nodes 1", "ranking");
        sandbox.text(READERS[0]);
        let times: Vec<_> = runs.iter().map(|run| run["seconds"].clone()).collect();
        (times, slowdown.as_f64().unwrap(), pick[0]["seconds"].clone(), sandbox.read("lab.model"))
    };
    let full = exported(STEPS, 1024, "", "");
    assert!(exported(STEPS, 64, "", "") == full);
    assert!(exported(JOB, 64, ",full_steps", ",1024") == full);
    assert!(exported(STEPS, 64, ",full_steps", ",512") == full);
}

#[test]
fn without_a_full_count_a_plan_is_refused_and_any_other_file_warned_of() {
    let sandbox = Sandbox::with_job("");
    write_runs(&sandbox, 64, "", "");
    for command in READERS {
        sandbox.refuses(command, 0, "taken for full runs; for short probes, add a `full_steps`");
    }
    write_runs(&sandbox, 64, ",timeout_seconds", ",3600");
    for command in READERS {
        sandbox.refuses(command, 2, "runs.csv: line 2: it is a short probe of 64 steps");
    }
}

#[test]
fn a_jobs_steps_are_not_another_workloads() {
    let sandbox = Sandbox::with_job("");
    sandbox.write_job(STEPS);
    write_runs(&sandbox, 64, ",workload", ",other");
    sandbox.refuses(READERS[2], 0, "taken for full runs");
}

#[test]
fn a_plan_needs_no_job_file_beside_it() {
    let sandbox = Sandbox::empty();
    sandbox.write("job.toml", STEPS);
    let plan = sandbox.text("plan --job job.toml --types c5.large --nodes 1 --format csv");
    sandbox.write("runs.csv", &plan.replace(",,,64,", ",12,,64,"));
    assert_eq!(sandbox.list(READERS[4], "runs")[0]["seconds"], 192.0);
}
