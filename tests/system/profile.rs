//! `mpick profile` on real programs, under every MPI and binding.

use crate::sandbox::{Sandbox, number};
use serde_json::{Value, json};
use std::process::Command;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/system/programs");
pub const MPIS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/mpis");
/// Intel's run time has no headers, and shares MPICH's interface.
pub const FOR_INTEL: &str = "-I/usr/include/x86_64-linux-gnu/mpich -L$MPI/lib -Wl,-rpath,$MPI/lib";

/// `build` is shell text, which finds the sources in $PROGRAMS and any MPI of install.sh in $MPI.
pub fn built(mpi: &str, build: &str) -> Sandbox {
    let mut sandbox = Sandbox::empty();
    let prefix = format!("{MPIS}/{mpi}");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", build])
        .current_dir(sandbox.path(""))
        .env("PROGRAMS", PROGRAMS)
        .env("MPI", &prefix);
    assert!(
        shell.envs([("OMPI_CC", "gcc"), ("MPICH_CC", "gcc")]).status().unwrap().success(),
        "{build}"
    );
    for setting in crate::SETUP.split_whitespace().filter_map(|word| word.split_once('=')) {
        sandbox.set(setting.0, setting.1);
    }
    sandbox.set("OMPI_MCA_rmaps_base_oversubscribe", "1");
    if !mpi.is_empty() {
        sandbox.set("LD_LIBRARY_PATH", &format!("{prefix}/lib"));
        sandbox.set("I_MPI_ROOT", &prefix);
        sandbox.set("I_MPI_FABRICS", "shm");
    }
    sandbox
}

/// What the command printed, and its profile.
fn profile(sandbox: &Sandbox, command: &str) -> (String, Value) {
    let printed = sandbox.text(&format!("profile --output profile.json -- {command}"));
    (printed, serde_json::from_slice(&sandbox.read("profile.json")).unwrap())
}

/// Each call's name, count and bytes.
fn calls(profile: &Value) -> String {
    let calls = profile["calls"].as_object().unwrap().iter();
    let calls =
        calls.map(|(name, total)| format!("{} {} {}", &name[4..], total["count"], total["bytes"]));
    calls.collect::<Vec<_>>().join(", ")
}

fn assert_exact_in_c(mpi: &str, build: &str, launcher: &str) {
    let (sandbox, command) = (built(mpi, build), format!("{launcher} -np 3 ./a.out"));
    let (printed, profile) = profile(&sandbox, &command);
    let plain = self::profile(&sandbox, &format!("env -u LD_PRELOAD {command}")).0;
    assert!(
        printed.contains("sum ") && printed.lines().last() == plain.lines().last(),
        "{printed}{plain}"
    );
    assert_eq!(
        calls(&profile),
        "Allgatherv 3 24, Allreduce 3 60, Alltoall 3 288, Alltoallv 3 72, Barrier 3 0, Bcast 3 132, \
         Cart_create 3 0, Comm_free 6 0, Comm_split 6 0, File_close 3 0, File_open 3 0, File_read_at 3 360, \
         File_write_at_all 3 12000, Gather 3 48, Iallreduce 3 72, Irecv 30 3000, Isend 30 3000, \
         Neighbor_alltoall 3 256, Put 3 1200, Recv 1 48, Recv_init 3 0, Reduce 3 108, Reduce_scatter 3 72, \
         Request_free 6 0, Scatterv 3 24, Send 4 48, Send_init 3 0, Sendrecv 6 6000, Ssend 3 0, \
         Startall 12 672, Wait 27 0, Waitall 30 0, Win_allocate 3 0, Win_fence 6 0, Win_free 3 0"
    );
    // To the next rank: 1,000 + 112 in messages, 32 + 8 in all-to-alls, 64 as a neighbour and 400 put.
    assert_eq!(profile["by_rank"][0]["sent_to"], json!([[1, 1616, 18], [2, 2092, 5]]));
    assert_eq!(profile["by_rank"][2]["sent_to"], json!([[0, 1548, 17], [1, 2104, 5]]));
    assert_eq!(profile["ranks"], 3);
}

fn assert_exact_in_fortran(mpi: &str, build: &str, launcher: &str) {
    let (printed, profile) = profile(&built(mpi, build), &format!("{launcher} -np 2 ./a.out"));
    assert_eq!(printed, "sum  44.0\n", "{build}");
    assert_eq!(
        calls(&profile),
        "Allreduce 20 480, Alltoall 2 128, Barrier 2 0, File_close 2 0, File_open 2 0, \
         File_write_at_all 2 1600, Irecv 20 4000, Isend 20 4000, Recv 1 320, Send 1 320, Waitall 20 0",
        "{build}"
    );
}

#[test]
fn counts_are_exact_in_c_and_every_fortran_binding_under_debians_mpis() {
    for mpi in ["openmpi", "mpich"] {
        let launcher = format!("mpirun.{mpi}");
        assert_exact_in_c("", &format!("mpicc.{mpi} -w $PROGRAMS/calls.c"), &launcher);
        for binding in [77, 90, 2008] {
            assert_exact_in_fortran(
                "",
                &format!("mpif90.{mpi} -DBINDING={binding} $PROGRAMS/calls.F90"),
                &launcher,
            );
        }
    }
}

#[test]
fn counts_are_exact_under_the_newest_mpis_and_the_standard_abi() {
    for (mpi, wrapper, flags) in [
        ("openmpi", "mpicc", "--oversubscribe"),
        ("mpich", "mpicc", ""),
        ("mpich", "mpicc_abi", ""),
    ] {
        let launcher = format!("{MPIS}/{mpi}/bin/mpiexec {flags}");
        assert_exact_in_c(mpi, &format!("$MPI/bin/{wrapper} -w $PROGRAMS/calls.c"), &launcher);
    }
}

#[test]
fn counts_are_exact_under_intel_mpi() {
    let launcher = format!("{MPIS}/impi_rt/bin/mpiexec");
    assert_exact_in_c("impi_rt", &format!("gcc -w $PROGRAMS/calls.c {FOR_INTEL} -lmpi"), &launcher);
    for binding in [77, 90] {
        let build =
            format!("gfortran -DBINDING={binding} $PROGRAMS/calls.F90 {FOR_INTEL} -lmpifort -lmpi");
        assert_exact_in_fortran("impi_rt", &build, &launcher);
    }
}

#[test]
fn threads_exceptions_forks_sanitisers_and_other_tools_work_as_without_it() {
    for flags in ["", "-fsanitize=address"] {
        let mut sandbox =
            built("", &format!("mpicxx.openmpi -O1 -pthread {flags} $PROGRAMS/awkward.cpp"));
        sandbox.set("ASAN_OPTIONS", "detect_leaks=0");
        let (printed, profile) = profile(&sandbox, "mpirun.openmpi -np 1 ./a.out");
        assert_eq!(
            (&*printed, &*calls(&profile)),
            ("well\n", "Barrier 7 0, Bcast 1 4, Sendrecv 2000 16000"),
            "{flags}"
        );
    }
}

#[test]
fn an_mpi_that_is_opened_privately_is_profiled() {
    let (_, profile) = profile(
        &built("", "true"),
        "mpirun.mpich -np 2 python3 -c 'import ctypes; mpi = ctypes.CDLL(\"libmpich.so.12\"); own = ctypes.CDLL(None)\n\
         own.MPI_Init(None, None); own.MPI_Barrier(0x44000000); own.MPI_Finalize()'",
    );
    assert_eq!(calls(&profile), "Barrier 2 0");
}

#[test]
fn the_exit_status_is_the_programs() {
    let sandbox = built("", "mpicc.openmpi $PROGRAMS/calls.c");
    sandbox.refuses("profile -o profile.json -- mpirun.openmpi -np 3 ./a.out 7", 7, "");
    assert!(sandbox.text("profile --read profile.json").contains("3 ranks on 1 host"));
}

#[test]
fn a_static_program_is_only_timed() {
    let sandbox = built(
        "",
        "echo 'int puts(); int main() { return puts(\"ran\") < 0; }' | gcc -static -xc -",
    );
    let (printed, profile) = profile(&sandbox, "mpirun.openmpi -np 1 ./a.out");
    assert_eq!((&*printed, &profile["ranks"]), ("ran\n", &Value::Null));
    assert!(
        number(&profile, "wall_seconds") > 0.0
            && profile["notes"][0].to_string().contains("only timed")
    );
}

#[test]
fn the_step_and_the_memory_are_found() {
    let sandbox = built("", "mpicc.openmpi -O2 $PROGRAMS/steps.c");
    let (_, profile) =
        profile(&sandbox, "mpirun.openmpi -np 2 ./a.out steps=200 work=2000 start=30 halo=10");
    // The count rests on times, of which a busy machine may spoil a few.
    assert!((195.0..=230.0).contains(&number(&profile["step"], "count")), "{}", profile["step"]);
    let (_, large) = self::profile(&sandbox, "mpirun.openmpi -np 2 ./a.out steps=2 halo=16777216");
    let more = number(&large, "rank_memory_gib") - number(&profile, "rank_memory_gib");
    assert!((0.12..0.14).contains(&more), "{more}");
}

#[test]
fn ranks_on_other_hosts_that_share_the_folder_are_profiled() {
    // Of the folders here, the hosts share only this one.
    let shared = std::env::var("RIG").unwrap();
    for (mpi, hosts) in
        [("openmpi", "--bind-to none --host host1,host2"), ("mpich", "-hosts host1,host2")]
    {
        let sandbox = built("", &format!("mpicc.{mpi} -O2 $PROGRAMS/steps.c -o {shared}/steps"));
        let exports = crate::SETUP.split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
        let command = format!(
            "profile --format json -- mpirun.{mpi} -np 2 {hosts} env {exports} ./steps steps=5"
        );
        let printed = sandbox.command(&command).current_dir(&shared).output().unwrap();
        let printed = String::from_utf8([printed.stderr, printed.stdout].concat()).unwrap();
        let profile: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
        assert_eq!(
            [0, 1].map(|rank| profile["by_rank"][rank]["host"].as_str()),
            [Some("host1"), Some("host2")],
            "{printed}"
        );
    }
}
