//! `network` with real MPI. The only speed that is relied on is the limit on hosts 3 and 4.

use crate::contract::await_state;
use crate::sandbox::{Sandbox, number};
use serde_json::{Value, json};

const SHAPED_GBPS: f64 = 0.05;

fn job(mpi: &str, settings: &str) -> Sandbox {
    crate::job("ring", mpi, &format!("command = './ring'\nmpi.pin = false\n{settings}"))
}

fn measure(sandbox: &Sandbox, flags: &str) -> Value {
    let answer = sandbox.text(&format!("network --yes --format json {flags}"));
    let network = serde_json::from_str::<Value>(&answer).unwrap()["networks"][0].take();
    assert!(
        number(&network, "latency_us") > 0.0 && number(&network["sizes"][0], "allreduce_us") > 0.0
    );
    assert!(sandbox.list("runs", "runs").is_empty());
    network
}

#[test]
fn this_machine_is_shared_memory_under_either_mpi() {
    for mpi in ["openmpi", "mpich"] {
        let text = job(mpi, "").text("network --yes");
        assert!(
            text.starts_with("Shared memory of 1 x local") && text.contains("Unchanged"),
            "{text}"
        );
    }
}

#[test]
fn a_shaped_link_between_hosts_with_no_shared_folder_goes_into_the_catalog() {
    let sandbox = job("openmpi", "backend = 'ssh'\nssh.hosts.red = ['host3', 'host4']");
    // Were the ranks' rates added up as if each had the link alone, they would pass its limit.
    sandbox.write("types.csv", &crate::TYPES.replace("red,1", "red,2"));
    let network = measure(&sandbox, "");
    assert_eq!(
        (&network["streams"], &network["links"][0]["hosts"]),
        (&json!(2), &json!(["host3", "host4"]))
    );
    assert!(number(&network, "bandwidth_gbps") < 1.1 * SHAPED_GBPS, "{network}");
    let red = &sandbox.list("catalog red", "types")[0];
    assert_eq!(
        [&red["network_gbps"], &red["latency_us"]],
        [&network["bandwidth_gbps"], &network["latency_us"]]
    );
}

#[test]
fn the_shaped_host_among_three_is_named() {
    let network = measure(&job("openmpi", ""), "--hosts host3,host1,host2");
    assert_eq!(network["links"].as_array().unwrap().len(), 3);
    assert!(network["out_of_line"].as_array().unwrap().contains(&json!("host3")), "{network}");
}

#[test]
fn a_scheduler_runs_it_and_nodes_that_are_one_machine_are_not_saved() {
    for backend in ["slurm", "pbs"] {
        let sandbox =
            job("mpich", &format!("backend = '{backend}'\n{backend}.types.red.nodes = 2"));
        let network = measure(&sandbox, "");
        assert_eq!((&network["ranks"], &network["is_saved"]), (&json!(2), &json!(false)));
    }
}

#[test]
fn a_users_launcher_gets_its_own_mpis_wrapper_and_no_other() {
    let mut sandbox = Sandbox::empty();
    assert_eq!(measure(&sandbox, "-- mpirun.mpich -np 2")["ranks"], 2);
    sandbox.refuses("network -- mpirun.mpich -np 1", 4, "this rank is alone");
    sandbox.set("MPICC", "mpicc.openmpi");
    sandbox.refuses("network -- mpirun.mpich -np 2", 4, "belongs to another MPI");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
fn cleanup_ends_a_measurement() {
    let sandbox =
        job("openmpi", "backend = 'ssh'\nssh.hosts.red = ['host1', 'host2', 'host3', 'host4']");
    sandbox.text("network --yes --detach");
    assert_eq!(await_state(&sandbox, "running")["purpose"], "network");
    assert_eq!(sandbox.list("cleanup --yes", "launches")[0]["state"], "cancelled");
    assert!(sandbox.list("catalog red", "types")[0]["latency_us"].is_null());
}
