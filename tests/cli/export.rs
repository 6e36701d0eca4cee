use crate::sandbox::{JOB, Sandbox, usual_runs};
use std::process::Command;

fn export(rest: &str, arguments: &str) -> String {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.toml", &format!("{JOB}mpi.launcher = 'mpirun'\n{rest}"));
    sandbox.text(&format!("export {arguments} --time-limit 90m"))
}

fn assert_has(script: &str, parts: &[&str]) {
    for part in parts {
        assert!(script.contains(part), "no {part:?} in\n{script}");
    }
}

#[test]
fn threads_are_not_taken_for_cores_in_a_hostfile() {
    let (job, pick) = ("mpi.flavour = 'openmpi'", "mpirun --types c5n.18xlarge --ranks 144");
    assert_has(
        &export(job, &format!("{pick} --nodes 4")),
        &["node4 slots=36\n", "-np 144 --map-by ppr:36:node --bind-to core"],
    );
    assert_has(
        &export(job, &format!("{pick} --nodes 2 --hardware-threads")),
        &["--use-hwthread-cpus", "node2 slots=72\n"],
    );
}

#[test]
fn a_batch_script_states_cores_once_and_asks_for_no_more_than_usable_memory() {
    let job = "mpi.flavour = 'mpich'\nneeds.memory_per_rank = '3.7GiB'\n\
               slurm = { types.F32s_v2 = { partition = 'hpc', constraint = 'a&b' }, options = ['--account=lab'] }";
    let script = export(job, "sbatch --types F32s_v2 --nodes 2");
    let lines = [
        "--nodes=2",
        "--ntasks=32",
        "--ntasks-per-node=16",
        "--cpus-per-task=1",
        "--mem=62259M",
        "--time=01:30:00",
    ];
    assert_has(&script, &lines);
    assert_has(
        &script,
        &[
            "--partition=hpc\n",
            "--constraint=a&b\n",
            "--account=lab\n",
            "-np 32 -ppn 16 -bind-to core:1 ./solver\n",
        ],
    );
}

#[test]
fn each_pbs_dialect_has_its_own_request() {
    let (job, pick) =
        ("mpi.flavour = 'intel'\nfactors.threads = 2\n", "qsub --types hpc6a --nodes 3");
    assert_has(
        &export(job, pick),
        &[
            "#PBS -l select=3:ncpus=96:mpiprocs=48:ompthreads=2\n",
            "OMP_NUM_THREADS=2",
            "I_MPI_PIN_DOMAIN",
        ],
    );
    assert_has(
        &export(&format!("{job}pbs.dialect = 'torque'"), pick),
        &["#PBS -l nodes=3:ppn=96\n", "cd \"$PBS_O_WORKDIR\""],
    );
}

#[test]
fn names_and_levels_stay_text_in_every_script() {
    let sandbox = Sandbox::empty();
    let level = "it's \"$(touch owned)\" `touch owned`; a b";
    sandbox.install("mpirun", "#!/bin/sh\nfor last; do :; done\nprintf '%s' \"$last\"\n");
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let name = quoted("x\ntouch owned # $(touch owned)");
    sandbox.write("mpick.toml", &format!("name = {name}\ncommand = './solver {{fs}}'\nprepare = 'test -n \"{{fs}}\"'\nmpi.launcher = 'mpirun'\nfactors.fs = {}", quoted(level)));
    for target in ["sbatch", "qsub", "mpirun"] {
        sandbox.write("job.sh", &sandbox.text(&format!("export {target} --types hpc6a --nodes 2")));
        let mut bash = Command::new("bash");
        bash.arg("job.sh").current_dir(sandbox.path("")).env("PBS_O_WORKDIR", ".");
        let printed = bash
            .env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display()))
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(printed.stdout).unwrap(), level, "{target}");
    }
    assert!(!sandbox.path("owned").exists());
    sandbox.write("mpick.toml", &format!("{JOB}slurm.types.a.partition = 'x $(id)'"));
    sandbox.refuses("export sbatch", 2, "line 3: this is not the name of a partition");
}

fn timed_job(rest: &str) -> Sandbox {
    let sandbox = Sandbox::with_job(rest);
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("import runs.csv");
    sandbox
}

#[test]
fn a_batch_script_names_its_pick_and_says_when_nothing_ties_it_to_that_type() {
    let (sandbox, export) = (timed_job(""), "export sbatch --types fast.c32m2 --nodes 2");
    let told = sandbox.refuses(&format!("{export} --output job.sh"), 0, "This names no partition");
    let script = String::from_utf8(sandbox.read("job.sh")).unwrap();
    assert!(told.stdout.is_empty() && script == sandbox.text(export));
    assert!(script.starts_with("#!/bin/bash\n# The pick, 2 x fast.c32m2 (64 ranks), should take"));
    assert_has(&script, &[" and cost $", "submit it to one with fast.c32m2 nodes"]);
    for tie in ["types.'fast.c32m2'.constraint = 'fast'", "options = ['--partition=fast']"] {
        assert!(!timed_job(&format!("slurm.{tie}")).text(export).contains("names no"));
    }
    sandbox.refuses(&format!("{export} --output mpick.toml"), 2, "one of the inputs");
}

#[test]
fn when_nothing_fits_the_miss_is_given_with_the_backend_that_narrowed_the_search() {
    let sandbox = timed_job("");
    let miss = "nothing fits the deadline of 10s. The nearest miss is ";
    sandbox.refuses("export sbatch --deadline 10s", 3, &format!("error: {miss}"));
    let submit = "submit --dry-run --deadline 10s";
    sandbox.refuses(submit, 3, &format!("on the backend local, {miss}1 x local"));
    sandbox.refuses(submit, 3, "only this machine is searched");
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("pool.json", include_str!("../fixtures/pool-1.json"));
    for (arguments, flag) in [
        ("sbatch --format json", "--format"),
        ("heat --subnet subnet-1", "--subnet"),
        ("sbatch --no-lifetime", "--no-lifetime"),
        ("skypilot --allow-from 203.0.113.7", "--allow-from"),
        ("slurm --pool pool.json --time-limit 1h", "--time-limit"),
        ("slurm --pool pool.json --no-place", "--no-place"),
    ] {
        sandbox.refuses(&format!("export {arguments}"), 2, flag);
    }
    sandbox.text("export pcluster --pool pool.json --output pool.yaml");
    assert_has(str::from_utf8(&sandbox.read("pool.yaml")).unwrap(), &["MinCount: 1"]);
}
