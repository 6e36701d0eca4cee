//! A full run's limits and its `setup`, with the stand-ins of the probe loop's tests.

use crate::backends::await_file;
use crate::probe::{PATTERN, TIMED, calls, job};
use crate::sandbox::number;
use std::os::unix::fs::symlink;
use std::process::Stdio;

const SUBMIT: &str = "submit --yes --ranks 8";

#[test]
fn a_bound_that_the_user_sets_holds_with_no_scheduler() {
    let sandbox = job("exec sleep 900", "");
    sandbox.refuses(&format!("{SUBMIT} --max-spend 3 --time-limit 2s"), 4, "timeout after");
    assert_eq!(sandbox.list("runs", "runs")[0]["status"], "timeout");
    let script = |flags: &str| sandbox.text(&format!("submit --dry-run --ranks 8 {flags}"));
    assert!(script("--max-spend 90000").contains("SECONDS < 90000 "));
    assert!(!script("").contains("SECONDS"));
}

#[test]
fn a_type_with_no_price_passes_no_cap() {
    let sandbox = job("", "");
    sandbox.write("types.csv", "provider,instance_type,cores,memory_gib\nlab,red,8,8\n");
    sandbox.write("among.csv", "instance_type,nodes,ranks\nred,1,8\n");
    sandbox.write_job("name = 'job'\ncommand = 'true'\nbackend = 'slurm'\nslurm.types.red = {}");
    sandbox.refuses("submit --yes --among among.csv --max-spend 1", 2, "red has no price");
}

#[test]
fn a_probes_worst_case_includes_its_setup() {
    let worst = |rest| {
        number(&job("", rest).list("plan --backend local --timeout 2s", "probes")[0], "worst_cost")
    };
    assert!((worst("setup = 'true'") - worst("") - 600.0).abs() < 1e-6);
}

#[test]
fn setup_may_move_and_set_the_shells_options() {
    let setup = "setup = 'set -euo pipefail; echo >>~/../setups; cd /'\n";
    let sandbox = job(TIMED, &format!("{setup}{PATTERN}"));
    std::fs::create_dir(sandbox.path("home")).unwrap();
    sandbox.text(SUBMIT);
    assert_eq!(sandbox.list("runs", "runs")[0]["seconds"], 1600.0);
    // Once to find the launcher, and once in the run.
    assert_eq!(sandbox.read("setups").len(), 2);
    sandbox.write("solver", "exit 3");
    sandbox.refuses(SUBMIT, 4, "crash");
}

#[test]
fn a_second_submit_starts_nothing_while_the_first_is_starting() {
    let sandbox = job("", "setup = ': >~/../begun; until [ -e ~/../gate ]; do sleep 0.02; done'");
    std::fs::create_dir(sandbox.path("home")).unwrap();
    let mut first =
        sandbox.command(SUBMIT).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    await_file(&sandbox, "begun");
    sandbox.refuses(SUBMIT, 2, "another mpick is starting this job");
    sandbox.write("gate", "");
    assert!(first.wait().unwrap().success());
    assert_eq!(calls(&sandbox), [8]);
}

#[test]
fn an_editors_lock_is_passed_over_and_another_dead_link_is_named() {
    let sandbox = job("", "");
    symlink("me@host.1", sandbox.path(".#mpick.toml")).unwrap();
    sandbox.text(SUBMIT);
    symlink("gone", sandbox.path("mesh")).unwrap();
    sandbox.refuses(SUBMIT, 2, "mesh: cannot copy it with the job's files (No such file");
}

#[test]
fn a_file_above_the_jobs_folder_is_refused_and_is_no_crash() {
    let sandbox = job("", "");
    std::fs::create_dir(sandbox.path("case")).unwrap();
    sandbox.write("case/mpick.toml", "name = 'case'\ncommand = 'sh ../solver'");
    sandbox.refuses(
        "submit --yes --ranks 1 --job case/mpick.toml",
        2,
        "cannot lie above the job's folder",
    );
}

#[test]
fn help_lists_no_flag_that_running_a_job_refuses() {
    for command in ["probe", "submit"] {
        assert!(!job("", "").text(&format!("{command} --help")).contains("--example"));
    }
}
