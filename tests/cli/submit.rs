//! A full run's limits and its `setup`, with the stand-ins of the probe loop's tests.

use crate::backends::await_file;
use crate::probe::{PATTERN, TIMED, calls, job};
use crate::sandbox::{Sandbox, number};
use std::os::unix::fs::symlink;
use std::process::Stdio;

const SUBMIT: &str = "submit --yes --ranks 8";

#[test]
fn a_bound_that_the_user_sets_holds_with_no_scheduler() {
    let sandbox = job("exec sleep 900", "");
    // On a busy machine the limit may pass before the program starts.
    sandbox.refuses(&format!("{SUBMIT} --time-limit 3s"), 4, "(8 ranks): ");
    assert!(sandbox.list("runs", "runs").iter().all(|run| run["status"] == "timeout"));
    let script = |flags: &str| sandbox.text(&format!("submit --dry-run --ranks 8 {flags}"));
    assert!(script("--max-spend 90000").contains("SECONDS < 89993 "));
    assert!(!script("").contains("SECONDS"));
    sandbox.write(
        "types.csv",
        "provider,instance_type,cores,memory_gib,max_nodes,price_per_hour,boot_seconds,increment_seconds\n\
         local,local,16,64,1,1,600,3600\n",
    );
    assert!(script("--max-spend 30.5").contains("SECONDS < 107393 "));
}

#[test]
fn a_limit_that_was_too_short_is_not_held_against_the_configuration() {
    let sandbox = job("[ -e ~/../quick ] || exec sleep 900", "");
    std::fs::create_dir(sandbox.path("home")).unwrap();
    sandbox.refuses(&format!("{SUBMIT} --time-limit 1s"), 4, "");
    sandbox.write("quick", "");
    sandbox.text(SUBMIT);
    assert_eq!(
        sandbox.list("recommend --backend local --ranks 8", "ranking")[0]["failure_chance"],
        0.0
    );
}

#[test]
fn a_full_run_that_was_cut_off_is_still_a_bound() {
    let runs = "instance_type,nodes,seconds,status,purpose\nc7a.48xlarge,1,3600,ok,\n\
                c7a.48xlarge,2,1900,ok,\nc7a.48xlarge,4,86400,timeout,full\n";
    let ranking =
        Sandbox::empty().rank(runs, "--objective time --types c7a.48xlarge --nodes 1,2,4");
    assert!(ranking[0]["nodes"] == 2 && number(&ranking[2], "seconds") >= 86_399.0, "{ranking:?}");
}

/// A run that has started, and waits for the file `gate`.
fn under_way() -> Sandbox {
    let sandbox = job("", "");
    let [begun, gate] = ["begun", "gate"].map(|name| sandbox.path(name).display().to_string());
    sandbox.write("solver", &format!(": >'{begun}'; until [ -e '{gate}' ]; do sleep 0.02; done"));
    sandbox.text(&format!("{SUBMIT} --detach"));
    await_file(&sandbox, "begun");
    sandbox
}

fn await_results(sandbox: &Sandbox) {
    sandbox.write("gate", "");
    for folder in sandbox.path("mpick-runs").read_dir().unwrap() {
        await_file(sandbox, &folder.unwrap().path().join(".mpick/result").to_string_lossy());
    }
}

fn edit_launches(sandbox: &Sandbox, change: &str) {
    let store = rusqlite::Connection::open(sandbox.path("home/.local/share/mpick/store.sqlite"));
    store.unwrap().execute(&format!("UPDATE launches SET {change}"), []).unwrap();
}

#[test]
fn a_run_on_another_login_node_is_left_open_until_it_has_a_result() {
    let sandbox = under_way();
    edit_launches(&sandbox, "task = json_set(task, '$.host', 'login2')");
    assert_eq!(sandbox.list("status", "launches")[0]["state"], "unreachable");
    sandbox.refuses("status", 0, "was started on login2");
    sandbox.refuses("cleanup --yes", 4, "the run is on login2");
    await_results(&sandbox);
    sandbox.text("status");
    assert_eq!(sandbox.list("runs", "runs")[0]["status"], "ok");
}

#[test]
fn a_run_whose_folder_has_moved_waits_for_it_to_come_back() {
    let sandbox = under_way();
    await_results(&sandbox);
    edit_launches(&sandbox, "task = replace(task, '/mpick-runs/', '/old/mpick-runs/')");
    let is_refused = |_| !sandbox.run("status").status.success();
    assert!((0..6000).any(is_refused));
    for command in ["status", "cleanup --yes"] {
        sandbox.refuses(command, 2, "move it back or link to it");
    }
    symlink(".", sandbox.path("old")).unwrap();
    sandbox.text("status");
    assert_eq!(sandbox.list("runs", "runs")[0]["status"], "ok");
}

#[test]
fn runs_that_share_a_machine_are_not_timings() {
    let sandbox = under_way();
    sandbox.text(&format!("{SUBMIT} --detach --again"));
    await_results(&sandbox);
    sandbox.text("status");
    let runs = sandbox.list("runs", "runs");
    assert!(runs.len() == 2 && runs.iter().all(|run| run["details"]["shared_machine"] == "true"));
    assert!(sandbox.list("recommend --backend local", "ranking").is_empty());
}

#[test]
fn a_run_that_was_never_handed_over_is_dropped_once_the_job_has_changed() {
    let sandbox = job("", "backend = 'slurm'\nslurm.types.local = {}");
    sandbox.install("sbatch", "#!/bin/sh\necho >>../submitted\n");
    sandbox.install("squeue", "#!/bin/sh\n");
    sandbox.text(&format!("{SUBMIT} --detach"));
    edit_launches(&sandbox, "is_started = 0");
    sandbox.write("solver", "echo mended");
    sandbox.refuses("submit --ranks 8", 2, "--yes");
    assert!(
        sandbox.read("mpick-runs/submitted").len() == 1
            && sandbox.list("status", "launches").is_empty()
    );
}

#[test]
fn a_job_is_not_sent_to_a_cluster_where_it_cannot_be_followed() {
    let slurm = "backend = 'slurm'\nslurm = { types.local = {}, options = ['--clusters=far'] }";
    job("", slurm).refuses(SUBMIT, 2, "another Slurm cluster");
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
    sandbox.write("case/mpick.toml", "name = 'case'\ncommand = 'ls ./../bin'");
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
