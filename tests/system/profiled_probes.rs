//! Probes that the profiler goes with.

use crate::job;
use crate::sandbox::{Sandbox, number};
use serde_json::Value;

const ON_HOSTS: &str =
    "backend = 'ssh'\nssh.hosts = { red = ['host1', 'host2'], blue = ['host3', 'host4'] }";

fn detail(run: &Value, name: &str) -> f64 {
    run["details"][name].as_str().unwrap_or_else(|| panic!("no {name} in {run}")).parse().unwrap()
}

fn probes(sandbox: &Sandbox) -> Vec<Value> {
    let runs = sandbox.list("probe --yes --probes 4 --nodes 2", "runs");
    assert!(!runs.is_empty());
    runs
}

#[test]
fn a_probe_has_the_profile_of_every_hosts_ranks() {
    let sandbox =
        job("steps", "openmpi", &format!("command = './steps steps=20 halo=1000'\n{ON_HOSTS}"));
    let run = &probes(&sandbox)[0];
    assert!(detail(run, "mpi_fraction") > 0.0 && detail(run, "total_memory_gib") > 0.0);
    let sent = detail(run, "network_bytes_per_second") * detail(run, "profiled_seconds");
    assert!((sent / (40.0 * 8000.0) - 1.0).abs() < 0.001, "{sent}");
    let profile = sandbox.json(&format!("profile --read {}", run["source"]));
    assert_eq!(profile["calls"]["MPI_Sendrecv"]["count"], 80);
}

#[test]
fn a_program_that_takes_no_count_of_steps_is_stopped() {
    let steps = "[steps]\nfull = 1000000\nprobe = 30\nstop = true";
    let sandbox = job(
        "steps",
        "openmpi",
        &format!("command = './steps steps=1000000 work=2000'\n{ON_HOSTS}\n{steps}"),
    );
    for run in probes(&sandbox) {
        let step = &sandbox.json(&format!("profile --read {}", run["source"]))["step"];
        assert!(number(&run, "probe_share") == 3e-5 && number(step, "count") >= 30.0, "{step}");
        assert!(number(&run, "seconds") > 1000.0 && detail(&run, "wall_seconds") < 100.0, "{run}");
    }
}

#[test]
fn one_that_ends_before_it_is_stopped_was_a_full_run() {
    let steps = "[steps]\nfull = 1000\nprobe = 300\nstop = true";
    let run = &probes(&job(
        "steps",
        "openmpi",
        &format!("command = './steps steps=20'\n{ON_HOSTS}\n{steps}"),
    ))[0];
    assert!(
        run["probe_share"].is_null()
            && (number(run, "seconds") - detail(run, "wall_seconds")).abs() < 0.01
    );
}

#[test]
fn a_program_with_no_known_log_has_its_steps_timed_by_the_profiler() {
    let steps = "[steps]\nfull = 1000000\nprobe = 30";
    let sandbox = job(
        "steps",
        "openmpi",
        &format!("command = './steps steps={{steps}} work=2000'\n{ON_HOSTS}\n{steps}"),
    );
    let run = &probes(&sandbox)[0];
    assert!(run["probe_share"].is_number() && number(run, "seconds") > 1000.0, "{run}");
}

/// A job whose copy of the library is for no platform at all.
fn on_a_foreign_node(compiler: &str) -> (Value, String) {
    let prepare = "prepare = 'echo foreign >.mpick/profile/libmpick.so'";
    let mut sandbox = job("steps", "openmpi", &format!("command = './steps steps=3'\n{prepare}"));
    sandbox.set("RUSTC", compiler);
    let done = sandbox.run("submit --yes --profile --ranks 2 --format json");
    let mut runs: Value = serde_json::from_slice(&done.stdout).unwrap();
    (runs["runs"][0].take(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn on_another_platform_the_library_is_built_or_the_run_is_only_timed() {
    let compiler = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    assert!(detail(&on_a_foreign_node(compiler.to_str().unwrap()).0, "mpi_fraction") > 0.0);
    let (run, said) = on_a_foreign_node("no-compiler");
    assert!(run["status"] == "ok" && run["details"]["mpi_fraction"].is_null(), "{run}");
    assert!(said.contains("only timed") && said.contains("rustc"), "{said}");
}

#[test]
fn a_folder_with_a_space_in_its_name_is_profiled() {
    let sandbox = job("steps", "openmpi", "command = './steps steps=3'\nprofile = true");
    std::fs::create_dir(sandbox.path("my job")).unwrap();
    for file in ["steps", "types.csv", "mpick.toml"] {
        std::fs::rename(sandbox.path(file), sandbox.path("my job").join(file)).unwrap();
    }
    let run = &sandbox.list("submit --yes --ranks 2 --job 'my job/mpick.toml'", "runs")[0];
    assert!(detail(run, "mpi_fraction") > 0.0);
}

#[test]
fn a_loop_that_hands_out_the_input_is_never_timed_as_the_steps() {
    let command = "command = './steps steps=1000000 chunks=200'\nsteps = { full = 1000000, probe = 30, stop = true }";
    let slurm = "backend = 'slurm'\nslurm.types = { red = { constraint = 'red', nodes = 2 }, blue = { constraint = 'blue', nodes = 2 } }";
    let sandbox = job("steps", "mpich", &format!("{command}\n{slurm}"));
    let profile = sandbox.json(&format!("profile --read {}", probes(&sandbox)[0]["source"]));
    assert!(profile["calls"]["MPI_Sendrecv"].is_object());
    // Here the first host sees only rank 0, which is all that works in that loop.
    let sandbox =
        job("steps", "openmpi", &format!("{command}\n{ON_HOSTS}").replace("=200", "=100000"));
    sandbox.refuses("probe --yes --nodes 2", 4, "most of its ranks were not in");
}
