//! Profiles of recorded runs, and `profile` around commands that are no MPI jobs. tests/system has real ones.

use crate::sandbox::{Sandbox, number};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A run of two ranks by experiments/noise.py.
fn recorded(name: &str) -> String {
    format!("{FIXTURES}/records-1/{name}")
}

#[test]
fn noise_in_recorded_runs_is_found_on_its_rank_and_work_is_not() {
    let mut kinds = std::collections::BTreeSet::new();
    for folder in std::fs::read_dir(recorded("")).unwrap() {
        let name = folder.unwrap().file_name().into_string().unwrap();
        let noise = Sandbox::empty().list(&format!("profile --read {}", recorded(&name)), "noise");
        let worst = noise
            .iter()
            .max_by(|a, b| number(a, "lost_seconds").total_cmp(&number(b, "lost_seconds")));
        let found = worst.map(|own| format!("{}-{}", own["kind"].as_str().unwrap(), own["rank"]));
        assert!(name.starts_with(found.as_deref().unwrap_or("clean")), "{name}: {noise:?}");
        // Each fault was put in for two seconds.
        let seconds =
            worst.map_or(2.0, |own| number(own, "end_seconds") - number(own, "start_seconds"));
        assert!((1.5..2.6).contains(&seconds), "{name}: {noise:?}");
        kinds.insert(found);
    }
    assert_eq!(kinds.len(), 5);
}

#[test]
fn a_profile_says_what_limits_the_job() {
    let sandbox = Sandbox::empty();
    let text = sandbox.text(&format!("profile --read {}", recorded("clean-imbalance")));
    assert!(
        text.contains("Rank 1 computes 20% more") && text.lines().all(|line| line.len() <= 100),
        "{text}"
    );
    let lammps = sandbox.json(&format!("profile --read {}", recorded("clean-lammps")));
    assert!(lammps["limits"][0].to_string().contains("computing"));
    assert!((2500.0..2503.0).contains(&number(&lammps["step"], "count")));
    let csv = sandbox.text(&format!("profile --format csv --read {}", recorded("clean-imbalance")));
    assert!(csv.starts_with("call,count,bytes,seconds\nMPI_Allreduce,1800,14400,"), "{csv}");
}

#[test]
fn a_saved_profile_reads_as_its_records_do_and_a_newer_one_is_refused() {
    let sandbox = Sandbox::empty();
    let read = |path: &str| sandbox.text(&format!("profile --read {path}"));
    sandbox.text(&format!("profile --read {} --output saved.json", recorded("compute-0-hog")));
    let findings = |path: &str| read(path).split_once("Next:").unwrap().0.to_owned();
    assert_eq!(findings("saved.json"), findings(&recorded("compute-0-hog")));
    assert!(read(&format!("{FIXTURES}/profile-1.json")).contains("for want of a CPU"));
    sandbox.write("newer.json", r#"{"format": 2}"#);
    sandbox.refuses("profile --read newer.json", 2, "upgrade mpick");
    sandbox.write("other.json", r#"{"format": 1, "runs": []}"#);
    sandbox.refuses("profile --read other.json", 2, "other.json: this is not a profile");
    sandbox.refuses("profile --read .", 2, "no ranks' records");
}

#[test]
fn a_damaged_record_is_left_out_and_that_is_said() {
    let sandbox = Sandbox::empty();
    for file in std::fs::read_dir(recorded("clean-lammps")).unwrap().map(Result::unwrap) {
        let mut bytes = std::fs::read(file.path()).unwrap();
        bytes[1500] ^= u8::from(file.file_name().to_str().unwrap().starts_with('1'));
        std::fs::write(sandbox.path("").join(file.file_name()), bytes).unwrap();
    }
    let profile = sandbox.json("profile --read .");
    assert!(
        profile["notes"][0].to_string().contains("Only 1 of 2 ranks")
            && profile["total_memory_gib"].is_null()
    );
}

/// Shell text for a job that has recorded a hog, and goes on until there is a file `gate`.
fn noisy_until_gate(sandbox: &Sandbox) -> String {
    let gate = sandbox.path("gate");
    format!(
        "cp {}/* \"$MPICK_PROFILE\"; until [ -e {gate:?} ]; do sleep 0.02; done",
        recorded("compute-0-hog")
    )
}

fn assert_told_before_the_end(sandbox: &Sandbox, arguments: &str) {
    let mut command = sandbox.command(arguments);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.contains("noise") && line.contains("rank 0 on")));
    sandbox.write("gate", "");
    assert!(said.all(|line| !line.contains("noise: rank")) && child.wait().unwrap().success());
}

#[test]
fn noise_is_told_once_while_the_job_runs() {
    let sandbox = Sandbox::empty();
    sandbox.write("job", &noisy_until_gate(&sandbox));
    assert_told_before_the_end(&sandbox, "profile -- sh job");
}

#[test]
fn a_run_that_mpick_makes_tells_of_noise_and_keeps_its_figures() {
    let sandbox = crate::probe::job("", "");
    sandbox.write("solver", &noisy_until_gate(&sandbox));
    assert_told_before_the_end(&sandbox, "submit --yes --profile --ranks 2");
    let details = &sandbox.list("runs", "runs")[0]["details"];
    assert!(
        details["noise_fraction"].as_str().unwrap().parse::<f64>().unwrap() > 0.05
            && details["noisy_host"].is_string()
    );
}

#[test]
fn probes_are_profiled_and_full_runs_are_not_unless_the_job_says() {
    for (setting, of_probe, of_full_run) in
        [("", true, false), ("profile = true", true, true), ("profile = false", false, false)]
    {
        let sandbox = crate::probe::job("echo \"$LD_PRELOAD\" >preloaded", setting);
        let is_profiled = |command: &str| {
            let folder = sandbox.list(command, "runs").remove(0)["source"].take();
            sandbox
                .read(&format!("{}/preloaded", folder.as_str().unwrap()))
                .ends_with(b"libmpick.so\n")
        };
        assert_eq!(
            [is_profiled("probe --yes --probes 4"), is_profiled("submit --yes")],
            [of_probe, of_full_run]
        );
    }
}

#[test]
fn a_stop_needs_the_profiler_and_no_count_in_the_command() {
    let steps = "[steps]\nfull = 100\nprobe = 10\n";
    crate::probe::job("", steps).refuses("plan", 2, "set `stop = true`");
    crate::probe::job("", &format!("profile = false\n{steps}stop = true")).refuses(
        "plan",
        2,
        "timed by the profiler",
    );
    crate::probe::job("", &format!("prepare = 'a {{steps}}'\n{steps}stop = true")).refuses(
        "plan",
        2,
        "leave {steps} out",
    );
}

#[test]
fn the_commands_input_output_and_status_are_its_own_and_nothing_is_left() {
    let sandbox = Sandbox::empty();
    sandbox.write("input", "a\nb\n");
    let mut command = sandbox
        .command("profile --output out.json -- sh -c 'cat; echo \"$0\" >&2; exit 3' --format");
    let done = command.stdin(std::fs::File::open(sandbox.path("input")).unwrap()).output().unwrap();
    assert_eq!((done.status.code(), &*done.stdout), (Some(3), &b"a\nb\n"[..]));
    assert!(done.stderr.starts_with(b"--format\nwarning: The run was only timed"));
    let profile: serde_json::Value = serde_json::from_slice(&sandbox.read("out.json")).unwrap();
    assert_eq!(
        [&profile["exit_code"], &profile["noise"], &profile["calls"]],
        [&json!(3), &json!([]), &json!({})]
    );
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

#[test]
fn a_signal_reaches_the_command_once_whether_it_is_sent_to_mpick_or_to_the_group() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "job",
        "trap 'echo caught' USR1; trap 'exit 9' TERM; echo up; while :; do sleep 0.02; done",
    );
    let mut command = sandbox.command("profile --output out -- sh job");
    let mut child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut said = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    for (line, signal, sign) in [("up", "-USR1", "-"), ("caught", "-TERM", "")] {
        assert_eq!(said.next().unwrap(), line);
        // So that the two signals are not taken in one go, in which their order is lost.
        std::thread::sleep(std::time::Duration::from_millis(500));
        assert!(
            Command::new("kill")
                .args([signal, "--", &format!("{sign}{}", child.id())])
                .status()
                .unwrap()
                .success()
        );
    }
    assert_eq!((said.count(), child.wait().unwrap().code()), (0, Some(9)));
}

#[test]
fn the_status_is_the_commands_even_if_the_profile_cannot_be_written() {
    let sandbox = Sandbox::empty();
    std::fs::create_dir(sandbox.path("results")).unwrap();
    sandbox.refuses(
        "profile --output results/out -- sh -c 'rmdir results; exit 7'",
        7,
        "cannot write it",
    );
}

#[test]
fn open_mpi_is_told_to_pass_the_library_on_unless_it_would_refuse() {
    let sandbox = Sandbox::empty();
    sandbox.install(
        "mpirun",
        "#!/bin/sh\n[ \"$1\" = --version ] && echo 'mpirun (Open MPI) 5' || echo \"$@\"",
    );
    let arguments = || sandbox.text("profile --output out -- mpirun a : b");
    assert_eq!(
        arguments(),
        "-x LD_PRELOAD -x MPICK_PROFILE a : -x LD_PRELOAD -x MPICK_PROFILE b\n"
    );
    std::fs::create_dir_all(sandbox.path("home/.openmpi")).unwrap();
    sandbox.write("home/.openmpi/mca-params.conf", "mca_base_env_list = A");
    assert_eq!(arguments(), "a : b\n");
}

#[test]
fn a_probe_that_could_not_be_stopped_is_not_started() {
    let steps = "prepare = 'rm -r .mpick/profile/lib* .mpick/profile/source'\n[steps]\nfull = 100\nprobe = 10\nstop = true";
    let sandbox = crate::probe::job("", steps);
    sandbox.refuses("probe --yes --ranks 2,4,8,16", 4, "could not be stopped");
    assert!(sandbox.read("calls").is_empty());
}

#[test]
fn nothing_runs_if_its_results_could_not_be_kept() {
    let sandbox = Sandbox::empty();
    sandbox.write("earlier", "");
    sandbox.refuses("profile --output nowhere/out.json -- touch ran", 2, "cannot write it");
    sandbox.refuses("profile --output . -- touch ran", 2, "cannot write it");
    sandbox.refuses("profile --keep . -- touch ran", 2, "not empty");
    sandbox.refuses("profile -- no-such-launcher", 2, "is it installed");
    assert!(!sandbox.path("ran").exists());
}
