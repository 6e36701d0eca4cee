//! What every backend must do.

use crate::sandbox::{Sandbox, number};
use serde_json::Value;
use std::process::Command;
use std::time::Duration;

struct Place {
    mpi: &'static str,
    settings: &'static str,
    /// Flags that leave one configuration, of two ranks.
    two_ranks: &'static str,
}

impl Place {
    fn job(&self, command: &str) -> Sandbox {
        crate::job("ring", self.mpi, &format!("command = '''{command}'''\n{}", self.settings))
    }

    fn submit(&self, flags: &str) -> String {
        format!("submit --yes {} {flags}", self.two_ranks)
    }
}

pub fn await_state(sandbox: &Sandbox, wanted: &str) -> Value {
    for _ in 0..600 {
        let launch = sandbox.list("status", "launches").remove(0);
        if launch["state"] == wanted {
            return launch;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("it was never {wanted}");
}

/// A command that runs for half an hour, and that no other test's can be taken for.
fn endless() -> String {
    format!("./ring 'in put.txt' 8 100000 {}", std::thread::current().name().unwrap())
}

fn assert_no_rank_is_left() {
    let pattern = format!("^{}$", endless().replace('\'', ""));
    let is_gone = |_| {
        std::thread::sleep(Duration::from_millis(100));
        !Command::new("pgrep").args(["-f", &pattern]).output().unwrap().status.success()
    };
    assert!((0..150).any(is_gone));
}

fn a_run_forms_one_world_and_its_results_come_back(place: &Place) {
    let sandbox = place.job("./ring 'in put.txt' 8 {ranks}");
    let run = &sandbox.list(&place.submit(""), "runs")[0];
    assert!(number(run, "seconds") > 0.04);
    for rank in 0..2 {
        let result = sandbox.read(&format!("{}/rank-{rank}.txt", run["source"].as_str().unwrap()));
        assert!(result.starts_with(b"staged 2 "));
    }
}

fn a_detached_run_is_collected_once_and_without_its_job_file(place: &Place) {
    let sandbox = place.job("./ring 'in put.txt' 8 5");
    sandbox.run(&place.submit("--detach"));
    std::fs::remove_file(sandbox.path("mpick.toml")).unwrap();
    assert!(number(&await_state(&sandbox, "ended"), "seconds") > 0.1);
    assert_eq!(
        (sandbox.list("status", "launches").len(), sandbox.list("runs", "runs").len()),
        (0, 1)
    );
}

fn a_crash_shows_its_log(place: &Place) {
    let sandbox = place.job("./ring missing.txt 8 1");
    sandbox.refuses(&place.submit(""), 4, "crash. The end of");
    assert_eq!(sandbox.list("runs", "runs")[0]["status"], "failed");
}

fn a_probe_is_cut_off(place: &Place) {
    let sandbox = place.job(&endless());
    let flags =
        place.two_ranks.replace("--ranks 2", "--ranks 1,2").replace("--nodes 2", "--nodes 1,2");
    sandbox.refuses(&format!("probe --yes --timeout 2s {flags}"), 4, "timeout after");
    let runs = sandbox.list("runs", "runs");
    assert!(!runs.is_empty() && runs.iter().all(|run| run["status"] == "timeout"));
    assert_no_rank_is_left();
}

fn cleanup_ends_a_run_and_stores_no_timing(place: &Place) {
    let sandbox = place.job(&endless());
    sandbox.run(&place.submit("--detach"));
    await_state(&sandbox, "running");
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(sandbox.list("cleanup --yes", "launches")[0]["state"], "cancelled");
    assert!(
        sandbox.list("status", "launches").is_empty() && sandbox.list("runs", "runs").is_empty()
    );
    assert_no_rank_is_left();
}

macro_rules! backends {
    ($($name:ident = $mpi:literal, $two_ranks:literal, $settings:literal;)*) => {$(
        mod $name {
            const PLACE: super::Place = super::Place { mpi: $mpi, settings: $settings, two_ranks: $two_ranks };
            backends!(tests a_run_forms_one_world_and_its_results_come_back
                a_detached_run_is_collected_once_and_without_its_job_file a_crash_shows_its_log
                a_probe_is_cut_off cleanup_ends_a_run_and_stores_no_timing);
        }
    )*};
    (tests $($test:ident)*) => {$(
        #[test]
        fn $test() {
            super::$test(&PLACE);
        }
    )*};
}

backends! {
    local_open_mpi = "openmpi", "--ranks 2", "";
    local_mpich = "mpich", "--ranks 2", "";
    ssh_open_mpi = "openmpi", "--nodes 2", "backend = 'ssh'\nssh.hosts.red = ['host1', 'host2']";
    ssh_mpich = "mpich", "--nodes 2", "backend = 'ssh'\nssh.hosts.red = ['host1', 'host2']";
    slurm = "mpich", "--nodes 2", "backend = 'slurm'\nslurm.options = ['--job-name=mine']\nslurm.types.red = { constraint = 'red', nodes = 2 }";
    pbs_pro = "mpich", "--nodes 2", "backend = 'pbs'\npbs.types.red = { queue = 'batch', nodes = 2 }";
    torque = "mpich", "--nodes 2", "backend = 'pbs'\npbs = { dialect = 'torque', types.red = { nodes = 2 } }";
}

#[test]
fn over_ssh_each_host_gets_what_prepare_made() {
    let settings = "command = './ring made.txt 8 1'\nprepare = 'printf prepared >made.txt'\n\
                    backend = 'ssh'\nssh.hosts.red = ['host1', 'host2']";
    let sandbox = crate::job("ring", "mpich", settings);
    let run = &sandbox.list("submit --yes --nodes 2", "runs")[0];
    let result = sandbox.read(&format!("{}/rank-1.txt", run["source"].as_str().unwrap()));
    assert!(result.starts_with(b"prepared 2 "));
}
