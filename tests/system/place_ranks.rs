//! Maps of ranks under real launchers. Block placement parts every pair of `pairs.c`.

use crate::profile::{FOR_INTEL, MPIS, built};
use crate::sandbox::Sandbox;
use serde_json::Value;

const PICK: &str = "--nodes 2 --ranks 4";
const ON_HOSTS: &str = "backend = 'ssh'\nssh.hosts.red = ['host1', 'host2']";
const ON_SLURM: &str = "backend = 'slurm'\nslurm.types.red = { partition = 'hosts', nodes = 2 }";

const TYPES: &str =
    "provider,instance_type,cores,memory_gib,network_gbps,price_per_hour\nlab,red,2,1,0.1,1\n";

fn profiled(mpi: &str, settings: &str) -> Sandbox {
    run_in_blocks(crate::job("pairs", mpi, &format!("command = './pairs'\n{settings}")))
}

/// Makes one profiled run, on nodes of two cores and a slow link.
fn run_in_blocks(sandbox: Sandbox) -> Sandbox {
    sandbox.write("types.csv", TYPES);
    let (run, said) = submit(&sandbox, "--profile");
    assert!(!is_paired(&said), "{said}");
    std::os::unix::fs::symlink(run["source"].as_str().unwrap(), sandbox.path("mpick-runs/first"))
        .unwrap();
    sandbox
}

/// The stored run, and its output.
fn submit(sandbox: &Sandbox, flags: &str) -> (Value, String) {
    let run = sandbox.list(&format!("submit --yes {PICK} {flags}"), "runs").remove(0);
    let output = sandbox.read(&format!("{}/output.log", run["source"].as_str().unwrap()));
    (run, String::from_utf8(output).unwrap())
}

/// Each rank's host, count of neighbours and CPUs.
fn seats(output: &str) -> [Vec<&str>; 4] {
    std::array::from_fn(|rank| {
        let own = output.lines().find_map(|line| line.strip_prefix(&format!("seat {rank} ")));
        own.unwrap_or_else(|| panic!("no rank {rank} in {output}")).split(' ').collect()
    })
}

fn is_paired(output: &str) -> bool {
    let seats = seats(output);
    assert!(
        seats.iter().all(|seat| seat[1] == "2"),
        "MPI does not see who shares a node: {output}"
    );
    seats.map(|seat| seat[0]) == ["host1", "host2", "host1", "host2"]
}

fn is_pinned(output: &str) -> bool {
    let seats = seats(output);
    seats[0][2] != seats[2][2] && seats[1][2] != seats[3][2]
}

fn shell(sandbox: &Sandbox, line: &str) -> String {
    let mut shell = std::process::Command::new("bash");
    let done =
        shell.args(["-c", &format!("{}; {line}", crate::SETUP)]).current_dir(sandbox.path(""));
    let done = done.output().unwrap();
    assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn the_files_work_under_open_mpi_and_slurm() {
    let sandbox = profiled("openmpi", ON_SLURM);
    sandbox.text(
        "place ranks mpick-runs/first --hosts host1,host2 --rankfile named --host-list hosts",
    );
    sandbox.text("place ranks mpick-runs/first --nodes 2 --rankfile numbered");
    let in_a_job = "salloc -p hosts -N 2 -n 4";
    for line in [
        format!("{in_a_job} mpirun.openmpi -np 4 --rankfile named ./pairs"),
        format!("{in_a_job} mpirun.openmpi -np 4 --rankfile numbered ./pairs"),
    ] {
        let said = shell(&sandbox, &line);
        assert!(is_paired(&said) && is_pinned(&said), "{line}: {said}");
    }
    let srun = "env SLURM_HOSTFILE=hosts srun -n 4 --distribution=arbitrary --mpi=pmix ./pairs";
    assert!(is_paired(&shell(&sandbox, &format!("{in_a_job} {srun}"))));
}

#[test]
fn submit_follows_the_map_unless_told_not_to() {
    for (settings, pins) in
        [(ON_HOSTS, true), (ON_SLURM, true), (&format!("{ON_HOSTS}\nmpi.pin = false"), false)]
    {
        let sandbox = profiled("openmpi", settings);
        let (run, said) = submit(&sandbox, "");
        assert!(is_paired(&said) && is_pinned(&said) == pins, "{settings}: {said}");
        assert_eq!(run["details"]["ranks_placed"], "true");
        let has_map =
            |flags| sandbox.text(&format!("submit --dry-run {flags}")).contains("mpick_map");
        assert!(
            has_map(PICK)
                && !has_map("--nodes 2 --ranks 4 --no-place")
                && !has_map("--nodes 2 --ranks 3")
        );
        sandbox.write("pairs", "another program");
        assert!(!has_map(PICK));
    }
}

#[test]
fn an_exported_script_follows_the_map() {
    let sandbox = profiled("openmpi", ON_SLURM);
    sandbox.write("job.sh", &sandbox.text(&format!("export sbatch {PICK}")));
    assert!(is_paired(&shell(&sandbox, "salloc -p hosts -N 2 -n 4 bash job.sh")));
    // PBS lists a host once for each of its cores. Slurm stands in for it in starting the ranks.
    sandbox.write("job.sh", &sandbox.text(&format!("export qsub {PICK}")));
    sandbox.write("nodes", "host1\nhost1\nhost2\nhost2\n");
    let as_pbs = "PBS_O_WORKDIR=. PBS_NODEFILE=nodes salloc -p hosts -N 2 -n 4 bash job.sh";
    assert!(is_paired(&shell(&sandbox, as_pbs)));
}

/// Debian 12's MPICH has no `-rankmap`.
#[test]
fn a_launcher_that_refuses_the_map_runs_in_blocks() {
    let sandbox = profiled("mpich", ON_HOSTS);
    let said = sandbox.text(&format!("submit --yes {PICK}"));
    assert!(said.contains("in blocks, as the launcher did not follow the map"), "{said}");
    let run = sandbox.list("runs", "runs").pop().unwrap();
    assert!(run["status"] == "ok" && run["details"]["ranks_placed"].is_null(), "{run}");
}

#[test]
fn the_newest_launchers_follow_the_map() {
    for (mpi, build) in [
        ("openmpi", "$MPI/bin/mpicc $PROGRAMS/pairs.c -o pairs".to_owned()),
        ("mpich", "$MPI/bin/mpicc $PROGRAMS/pairs.c -o pairs".to_owned()),
        ("impi_rt", format!("gcc $PROGRAMS/pairs.c {FOR_INTEL} -lmpi -o pairs")),
    ] {
        let mut sandbox = built(mpi, &build);
        sandbox.set("I_MPI_FABRICS", "shm:ofi");
        sandbox.set("FI_PROVIDER", "tcp");
        sandbox.set("UCX_TLS", "tcp,self");
        sandbox.write_job(&format!(
            "name = 'job'\ncommand = './pairs'\nmpi.launcher = '{MPIS}/{mpi}/bin/mpiexec'\n{ON_SLURM}"
        ));
        let (_, said) = submit(&run_in_blocks(sandbox), "");
        assert!(is_paired(&said) && is_pinned(&said), "{mpi}: {said}");
    }
}

#[test]
fn a_map_is_not_used_with_no_time_for_its_trial_or_after_it_has_failed() {
    let sandbox = profiled("openmpi", ON_HOSTS);
    let has_map =
        |flags| sandbox.text(&format!("submit --dry-run {PICK} {flags}")).contains("mpick_map");
    assert!(has_map("") && !has_map("--time-limit 2m"));
    sandbox.write(
        "failed.csv",
        "instance_type,nodes,ranks,seconds,status,ranks_placed\nred,2,4,,failed,true\n",
    );
    sandbox.text("import failed.csv");
    assert!(!has_map(""));
}
