//! The probe loop, with stand-ins for the launcher and the program. tests/system has the real ones.

use crate::sandbox::{Sandbox, named, number};
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Runs the program once, whatever the flags.
const MPIRUN: &str = "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'mpirun (Open MPI) 5'\n\
                      while [ \"$1\" != sh ]; do shift; done\nexec \"$@\"\n";
/// A machine with 16 cores at $3,600 an hour, which is a dollar a second.
const MACHINE: &str =
    "provider,instance_type,cores,memory_gib,max_nodes,price_per_hour\nlocal,local,16,64,1,3600\n";
/// Says that it took least time on 8 ranks.
pub const TIMED: &str = "echo \"took $((6400 / MPICK_RANKS + 100 * MPICK_RANKS))\"";
pub const PATTERN: &str = "[timing]\npattern = 'took (\\S+)'\n";

/// A job whose program notes each start in `calls`, and then runs `body`.
pub fn job(body: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.install("mpirun", MPIRUN);
    sandbox.write("types.csv", MACHINE);
    sandbox.write(
        "solver",
        &format!("echo \"$MPICK_RANKS\" >>'{}'\n{body}\n", sandbox.path("calls").display()),
    );
    sandbox.write_job(&format!("name = 'job'\ncommand = 'sh solver'\n{rest}"));
    sandbox.write("calls", "");
    sandbox
}

pub fn calls(sandbox: &Sandbox) -> Vec<u32> {
    String::from_utf8(sandbox.read("calls"))
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

fn await_calls(sandbox: &Sandbox, count: usize) {
    let has_come = |_| {
        std::thread::sleep(Duration::from_millis(10));
        calls(sandbox).len() >= count
    };
    assert!((0..6000).any(has_come));
}

fn gate(sandbox: &Sandbox) -> String {
    format!("until [ -e '{}' ]; do sleep 0.02; done", sandbox.path("gate").display())
}

/// The same job, with a program that waits for the file `gate`.
fn gated() -> Sandbox {
    let sandbox = job(TIMED, PATTERN);
    let solver = String::from_utf8(sandbox.read("solver")).unwrap();
    sandbox.write("solver", &format!("{solver}{}\n", gate(&sandbox)));
    sandbox
}

#[test]
fn probing_finds_the_best_repeats_it_and_submit_records_the_forecast() {
    let sandbox = job(TIMED, PATTERN);
    sandbox.text("probe --yes --max-spend 1e9");
    let pick = &sandbox.list("recommend", "ranking")[0];
    assert_eq!(
        (named(pick), number(pick, "ranks"), number(pick, "runs")),
        (("local", 1), 8.0, 2.0)
    );
    let before = calls(&sandbox).len();
    assert!(sandbox.text("probe --yes").contains("Made 0 probes"));
    let run = &sandbox.list("submit --yes", "runs")[0];
    assert_eq!((number(run, "seconds"), &run["details"]["purpose"]), (1600.0, &"full".into()));
    assert!(
        (run["details"]["forecast"].as_str().unwrap().parse::<f64>().unwrap() - 1600.0).abs() < 1.0
    );
    assert_eq!(calls(&sandbox)[before..], [8]);
}

#[test]
fn nothing_runs_without_a_yes_a_worth_or_room_under_the_cap() {
    let sandbox = job(TIMED, PATTERN);
    sandbox.refuses("probe", 2, "worst case");
    sandbox.refuses("probe", 2, "pass --yes");
    sandbox.refuses("submit --ranks 8", 2, "pass --yes");
    sandbox.refuses("submit --yes", 3, "there is no pick");
    sandbox.refuses("probe --yes --timeout 60s --max-spend 59", 3, "within --max-spend");
    sandbox.text("probe --yes --planned-runs 1");
    assert!(sandbox.text("submit --ranks 8 --dry-run").contains("mpirun -np 8 "));
    assert_eq!(calls(&sandbox), [0_u32; 0]);
}

#[test]
fn each_probes_worst_case_must_fit_in_what_is_left() {
    let sandbox = job(&format!("sleep 0.3; {TIMED}"), PATTERN);
    assert!(
        sandbox.text("probe --yes --timeout 100s --max-spend 100.2").contains("could pass the cap")
    );
    assert_eq!(calls(&sandbox).len(), 1);
}

#[test]
fn after_kill_9_probing_resumes_and_runs_nothing_twice() {
    let sandbox = gated();
    let mut first =
        sandbox.command("probe --yes --probes 4").stderr(Stdio::null()).spawn().unwrap();
    await_calls(&sandbox, 1);
    sandbox.refuses("probe --yes", 2, "another mpick is probing");
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(sandbox.list("status", "launches")[0]["state"], "running");
    sandbox.write("gate", "");
    sandbox.text("probe --yes --probes 4");
    assert_eq!((calls(&sandbox).len(), sandbox.list("runs", "runs").len()), (4, 4));
    assert_eq!(calls(&sandbox).into_iter().collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn a_kill_at_any_moment_loses_and_repeats_no_probe() {
    let sandbox = job(TIMED, PATTERN);
    for delay in (0..30).map(|step| Duration::from_millis(15 + 4 * step)) {
        let mut probe = sandbox.command("probe --yes --probes 4");
        let mut probe = probe.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(delay);
        probe.kill().unwrap();
        probe.wait().unwrap();
    }
    sandbox.text("probe --yes --probes 4");
    let stored: Vec<u32> =
        sandbox.list("runs", "runs").iter().map(|run| number(run, "ranks") as u32).collect();
    assert_eq!((stored.len(), &stored), (4, &calls(&sandbox)));
}

#[test]
fn a_probe_that_outlasts_its_timeout_is_a_lower_bound() {
    let sandbox = job(&format!("[ $MPICK_RANKS = 16 ] || exec sleep 100\n{TIMED}"), PATTERN);
    let runs = sandbox.list("probe --yes --timeout 1s --ranks 8,16", "runs");
    let cut = runs.iter().find(|run| run["ranks"] == 8).unwrap();
    assert!(cut["status"] == "timeout" && (1.0..50.0).contains(&number(cut, "seconds")), "{cut}");
}

#[test]
fn a_probe_gets_no_longer_than_it_could_still_win_in() {
    let sandbox = job("echo took 20", PATTERN);
    let said =
        String::from_utf8(sandbox.run("probe --yes --objective time --ranks 8,16").stderr).unwrap();
    let limits: Vec<&str> =
        said.lines().filter_map(|line| Some(line.split_once("for up to ")?.1)).collect();
    assert_eq!(limits[..2], ["1h00m", "50s"], "{said}");
}

#[test]
fn failures_are_told_apart_and_none_is_a_timing() {
    for (body, failure) in [
        ("echo boom; exit 3", "crash"),
        ("echo 'terminate called after throwing std::bad_alloc'; exit 134", "out of memory"),
        ("kill -s ILL $$", "illegal instruction"),
        ("echo 'There is no domain decomposition for 8 ranks'; exit 1", "impossible rank count"),
        ("echo 'LAMMPS (2025)'; echo 'ERROR: Lost atoms'", "crash"),
    ] {
        let sandbox = job(body, "");
        let said = sandbox.refuses("submit --yes --ranks 8", 4, failure).stderr;
        assert!(String::from_utf8(said).unwrap().contains("mpick-runs/full-"));
        let run = &sandbox.list("runs", "runs")[0];
        assert_eq!((&run["failure"], &run["seconds"]), (&failure.into(), &Value::Null));
    }
    let sandbox = job(TIMED, "prepare = 'echo no mesh; false; echo unreached'");
    sandbox.refuses("submit --yes --ranks 8", 4, "failed preparation. The end of");
    assert!(calls(&sandbox).is_empty());
}

#[test]
fn a_broken_job_is_not_tried_for_ever_and_shows_its_log() {
    let sandbox = job("echo 'cannot open mesh.h5'; exit 1", "");
    sandbox.refuses("probe --yes", 4, "| cannot open mesh.h5");
    assert_eq!(calls(&sandbox).len(), 2);
}

#[test]
fn a_fault_of_the_set_up_is_not_held_against_the_configuration() {
    for (body, rest, message) in [
        ("echo 'Loop time of 1 on 1 procs for 10 steps'", "", "did not form one world"),
        ("echo 'No space left on device'; exit 1", "", "the disk is full"),
        ("echo 'ERROR: no mesh'", PATTERN, "pattern matches nothing"),
        ("echo", "[mpi]\nlauncher = 'no-such-mpirun'", "no Open MPI, MPICH or Intel MPI launcher"),
        ("echo", "backend = 'slurm'\nslurm.types.local = {}\nsetup = 'exit 9'", "backend down"),
    ] {
        let sandbox = job(body, rest);
        sandbox.refuses("submit --yes --ranks 8", 4, message);
        assert!(
            sandbox.list("runs", "runs").is_empty()
                && sandbox.list("status", "launches").is_empty()
        );
    }
}

#[test]
fn an_impossible_rank_count_or_instruction_is_ruled_out_everywhere() {
    let sandbox = Sandbox::empty();
    let runs = "instance_type,nodes,ranks,seconds,status,failure\nc7a.4xlarge,1,16,100,ok,\n\
                c7a.8xlarge,1,32,,failed,impossible rank count\nc6a.4xlarge,1,8,0.2,failed,illegal instruction\n";
    let rows = sandbox.rank(runs, "");
    assert!(rows.iter().all(|row| row["ranks"] != 32 && !named(row).0.starts_with("c6a")));
    assert!(sandbox.text("plan --runs runs.csv --why c6a.large").contains("illegal instruction"));
}

#[test]
fn a_short_probe_runs_fewer_steps_and_carries_more_doubt() {
    let steps = "prepare = 'echo {steps} >count'\n[steps]\nfull = 1000\nprobe = 6\nwarm_up = 2\n\
                 [timing]\npattern = 'took (\\S+)'\nstep_pattern = 'step (\\S+)'";
    let sandbox = job(
        "echo step 9; yes step 2 | head -n $(($(cat count) - 1)); echo took $((37 + 2 * MPICK_STEPS))",
        steps,
    );
    let width = || {
        let row = &sandbox.list("recommend --ranks 16", "ranking")[0];
        assert_eq!(number(row, "seconds"), 2037.0);
        number(row, "seconds_high") - number(row, "seconds_low")
    };
    assert_eq!(sandbox.list("probe --yes --ranks 8,16", "runs")[0]["probe_share"], 0.006);
    let short = width();
    sandbox.text("submit --yes --ranks 16");
    assert!(width() < 0.7 * short);
}

#[test]
fn each_run_has_a_fresh_copy_of_the_jobs_files() {
    let sandbox = job(
        &format!(
            "[ ! -e mark ] && [ ! -e log.lammps ] && cat data/mesh >mark && echo x >data/mesh && {TIMED}"
        ),
        PATTERN,
    );
    std::fs::create_dir(sandbox.path("data")).unwrap();
    sandbox.write("data/mesh", "cells");
    sandbox.write("log.lammps", "Loop time of 1 on 1 procs for 10 steps");
    let runs = sandbox.list("probe --yes --ranks 8,16", "runs");
    for run in &runs {
        assert_eq!(sandbox.read(&format!("{}/mark", run["source"].as_str().unwrap())), b"cells");
    }
    assert!(runs.len() >= 2 && sandbox.read("data/mesh") == b"cells");
}

#[test]
fn preparation_is_billed_and_cut_off_but_not_timed() {
    let sandbox = job(TIMED, &format!("prepare = 'sleep 0.3'\n{PATTERN}"));
    let run = &sandbox.list("submit --yes --ranks 8", "runs")[0];
    let spent: f64 = run["details"]["spent"].as_str().unwrap().parse().unwrap();
    assert!(spent >= 0.3 && number(run, "seconds") == 1600.0, "{run}");
    let stuck = job(TIMED, "prepare = 'sleep 600'");
    stuck.refuses("probe --yes --timeout 0.3s", 4, "`prepare` was cut off");
    assert!(calls(&stuck).is_empty() && stuck.list("runs", "runs").is_empty());
}

#[test]
fn a_run_has_the_machine_to_itself_and_an_edited_job_is_run_anew() {
    let sandbox = gated();
    sandbox.text("submit --yes --detach --ranks 8");
    await_calls(&sandbox, 1);
    sandbox.refuses("probe --yes", 4, "is using the machine");
    sandbox.write("solver", "echo took 5");
    sandbox.refuses("submit --yes --ranks 8", 4, "as it was before is under way");
    sandbox.write("gate", "");
    assert!((0..6000).any(|_| sandbox.run("submit --yes --ranks 8").status.success()));
    let times: Vec<f64> =
        sandbox.list("runs", "runs").iter().map(|run| number(run, "seconds")).collect();
    assert_eq!(times, [1600.0, 5.0]);
}

#[test]
fn a_launch_of_store_format_2_is_still_collected() {
    let sandbox = Sandbox::empty();
    std::fs::write(sandbox.path("s.db"), include_bytes!("../fixtures/store-2.sqlite")).unwrap();
    std::fs::create_dir_all(sandbox.path("run/.mpick")).unwrap();
    sandbox.write("run/.mpick/result", "run 0 100.0 112.5\n");
    sandbox.write("run/output.log", "took 12\nstep 3\nstep 2\nstep 2\n");
    assert_eq!(sandbox.list("status --store s.db", "launches")[0]["seconds"], 206.0);
    assert_eq!(sandbox.list("runs --store s.db", "runs")[0]["failure"], "out of memory");
}

#[test]
fn the_program_is_copied_however_it_is_spelt_and_one_above_the_folder_is_refused() {
    let sandbox = job("", "");
    sandbox.install("my prog", "#!/bin/sh\necho ran\n");
    std::fs::create_dir(sandbox.path(".build")).unwrap();
    std::fs::hard_link(sandbox.path("bin/my prog"), sandbox.path(".build/prog")).unwrap();
    for (job, app) in [
        ("command = \"'bin/my prog' 1\"\ninputs = []", "my prog"),
        ("command = '.build/prog'", "prog"),
    ] {
        sandbox.write_job(&format!("name = 'job'\n{job}"));
        let run = &sandbox.list("submit --yes --ranks 8", "runs")[0];
        assert_eq!((&run["status"], &run["app"]), (&"ok".into(), &app.into()));
    }
    sandbox.write("bin/mpick.toml", "name = 'below'\ncommand = '../solver'");
    sandbox.refuses("submit --yes --ranks 1 --job bin/mpick.toml", 2, "use its absolute path");
    assert!(!sandbox.path("bin/mpick-runs").exists());
}

#[test]
fn an_exported_clusters_keys_are_not_copied_into_a_run() {
    let sandbox = job(TIMED, "");
    sandbox.text(
        "export tofu --types c6i.large --nodes 1 --allow-from 203.0.113.7 --output a/cluster",
    );
    sandbox.write("a/mesh", "cells");
    let folder = sandbox.list("submit --yes --ranks 8", "runs")[0]["source"].clone();
    let copies = sandbox.path(folder.as_str().unwrap()).join("a");
    assert!(copies.join("mesh").exists() && !copies.join("cluster").exists());
}

#[test]
fn a_known_banner_with_no_time_and_no_error_leaves_the_wall_time() {
    for banner in ["nProcs : 8", "LAMMPS (2025)", "GROMACS: gmx mdrun", "Program PWSCF"] {
        let run = &job(&format!("echo '{banner}'"), "").list("submit --yes --ranks 8", "runs")[0];
        assert!(run["status"] == "ok" && number(run, "seconds") > 0.0, "{run}");
    }
    let fatal = job("echo 'Program PWSCF'; echo 'Error in routine readpp'", "");
    fatal.refuses("submit --yes --ranks 8", 4, "crash");
}

#[test]
fn a_full_run_whose_time_cannot_be_read_has_still_finished() {
    for rest in [PATTERN.to_owned(), format!("{PATTERN}log = 'absent'")] {
        let sandbox = job("echo done", &rest);
        assert!(
            sandbox.text("submit --yes --ranks 8").contains("finished, but its time is not stored")
        );
        sandbox.refuses("probe --yes", 4, "| done");
        assert!(sandbox.list("runs", "runs").is_empty());
    }
}

#[test]
fn a_setup_that_hangs_is_ended_before_or_in_the_run() {
    for hangs in ["true", "[ -d .mpick ]"] {
        let sandbox = job(
            TIMED,
            &format!(
                "setup = \"if {hangs}; then sh -c 'echo $$ >~/../stuck; : >~/../late; exec sleep 900'; fi\""
            ),
        );
        std::fs::create_dir(sandbox.path("home")).unwrap();
        // The limit's seconds pass at once, from when it hangs.
        sandbox.install(
            "sleep",
            "#!/bin/sh\n[ \"$1\" = 1 ] && [ -e ~/../late ] || exec /bin/sleep \"$1\"\n",
        );
        sandbox.refuses("submit --yes --ranks 8", 4, "`setup` was cut off");
        await_end_of(&sandbox, "stuck");
        assert!(calls(&sandbox).is_empty() && sandbox.list("status", "launches").is_empty());
    }
}

/// Of the process whose id is in the file.
fn await_end_of(sandbox: &Sandbox, file: &str) {
    let id = String::from_utf8(sandbox.read(file)).unwrap();
    let is_gone = |_| {
        std::thread::sleep(Duration::from_millis(10));
        let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap();
        matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
    };
    assert!((0..3000).any(is_gone));
}

#[test]
fn cleanup_ends_a_run_whose_folder_was_deleted() {
    let sandbox = job("", "");
    let [id, calls] = ["id", "calls"].map(|name| sandbox.path(name).display().to_string());
    sandbox.write("solver", &format!("echo $$ >'{id}'; echo 8 >'{calls}'; exec sleep 900"));
    sandbox.text("submit --yes --detach --ranks 8");
    await_calls(&sandbox, 1);
    std::fs::remove_dir_all(sandbox.path("mpick-runs")).unwrap();
    assert_eq!(sandbox.list("status", "launches")[0]["state"], "running");
    assert_eq!(sandbox.list("cleanup --yes", "launches")[0]["state"], "cancelled");
    await_end_of(&sandbox, "id");
}
