//! Real MPI programs on real backends, with a stand-in for PBS. `rig.sh` runs these.

mod contract;
mod network;
mod overlap;
mod overlap_generator;
mod place_ranks;
mod place_vms;
mod profile;
mod profiled_probes;
#[expect(dead_code, reason = "the other tests use the rest of it")]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod searches;

use sandbox::Sandbox;

const TYPES: &str =
    "provider,instance_type,cores,memory_gib,price_per_hour\nlab,red,1,1,1\nlab,blue,1,1,1\n";
/// The hosts and nodes are all one machine, which Open MPI must not find out. MPICH 4.0 uses shared
/// memory, because over TCP a few runs in a hundred hang in `MPI_Finalize`.
const SETUP: &str = "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 \
                     OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1 UCX_TLS=sysv,self";

/// A folder with one of `programs/`, built with this MPI, and a job file that ends in `rest`.
fn job(program: &str, mpi: &str, rest: &str) -> Sandbox {
    assert!(std::env::var("RIG").is_ok(), "run these tests with tests/system/rig.sh");
    let sandbox = Sandbox::empty();
    let source = format!("{}/tests/system/programs/{program}.c", env!("CARGO_MANIFEST_DIR"));
    let mut build = std::process::Command::new(format!("mpicc.{mpi}"));
    assert!(
        build.args(["-O2", &source, "-o"]).arg(sandbox.path(program)).status().unwrap().success()
    );
    for tool in ["qsub", "qselect", "qdel"] {
        sandbox.install(tool, include_str!("pbs/pbs.sh"));
    }
    sandbox.write("types.csv", TYPES);
    sandbox.write("in put.txt", "staged");
    sandbox.write_job(&format!("name = \"it's $(a job)\"\nsetup = '{SETUP}'\n{rest}"));
    sandbox
}
