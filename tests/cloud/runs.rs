//! Runs that go as planned.

use crate::account::{Account, PAIR, RING, SECRET, await_that};
use crate::sandbox::number;
use serde_json::json;

#[test]
fn a_job_runs_on_a_cluster_that_is_right_for_mpi_and_leaves_nothing() {
    let marks = "setup = '''echo \"it's $((1 + 1))\" >/shared/set-up-$(hostname)'''";
    let counter = "/sys/class/infiniband/efa0/ports/1/hw_counters/tx_bytes";
    let command = format!("sh -c \"echo 9000000 >{counter}; cat ../set-up-* >marks; exec {RING}\"");
    let account = Account::new(&command, marks);
    let done = account.sandbox.run("submit --yes --types c5n.large --nodes 2");
    let said = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success() && said.contains("ssh is open to 10.78.0.1/32"), "{said}");
    let (first, second) = (account.result("rank-0.txt"), account.result("rank-1.txt"));
    assert!(
        first.starts_with("staged 2 i-") && second.starts_with("staged 2 i-") && first != second
    );
    assert_eq!(account.result("marks"), "it's 2\nit's 2\n");
    assert_eq!(account.runs()[0]["status"], "ok");
    account.assert_nothing_is_left();

    let launches = account.requests("RunInstances");
    assert_eq!(launches.len(), 2);
    let name = &account.requests("CreatePlacementGroup")[0]["GroupName"];
    for launch in &launches {
        for (key, value) in [
            ("InstanceType", &json!("c5n.large")),
            ("NetworkInterface.1.InterfaceType", &json!("efa")),
            ("NetworkInterface.1.SubnetId", &launches[0]["NetworkInterface.1.SubnetId"]),
            ("Placement.GroupName", name),
            ("InstanceInitiatedShutdownBehavior", &json!("terminate")),
        ] {
            assert!(launch[key] == *value && value.is_string(), "{key}: {}", launch[key]);
        }
        assert!(!launch.to_string().contains("CpuOptions"));
    }
    for created in ["RunInstances", "CreateVolume", "CreateSecurityGroup", "CreateLaunchTemplate"] {
        assert!(
            account.requests(created)[0].to_string().contains("\"mpick-cluster\""),
            "{created}"
        );
    }
    let rules = |action| json!(account.requests(action)).to_string();
    let (inward, outward) =
        (rules("AuthorizeSecurityGroupIngress"), rules("AuthorizeSecurityGroupEgress"));
    assert!(inward.matches("CidrIp").count() == 1 && inward.contains("10.78.0.1/32"), "{inward}");
    assert!(inward.contains("Groups.1.GroupId") && outward.contains("Groups.1.GroupId"));

    let mut search = account.program("grep");
    assert_eq!(
        search.args(["-rlE", &format!("{SECRET}|PRIVATE KEY"), "."]).output().unwrap().stdout,
        b""
    );
    assert!(!said.contains(SECRET));
}

#[test]
fn a_second_run_keeps_ranks_that_talk_on_one_node() {
    let account = Account::new("sh -c './ring >seat-$OMPI_COMM_WORLD_RANK' sh", "");
    account.build_program("pairs.c");
    account.sandbox.write("types.csv", "instance_type,network_gbps\nc6i.xlarge,0.1\n");
    let submit = "submit --yes --types c6i.xlarge --nodes 2 --ranks 4";
    account.sandbox.text(&format!("{submit} --profile"));
    let run = account.sandbox.list(submit, "runs").remove(0);
    let hosts = [0, 1, 2, 3].map(|rank| {
        let seat =
            account.sandbox.read(&format!("{}/seat-{rank}", run["source"].as_str().unwrap()));
        String::from_utf8(seat).unwrap().split(' ').nth(2).unwrap().to_owned()
    });
    assert!(hosts[0] == hosts[2] && hosts[1] == hosts[3] && hosts[0] != hosts[1], "{hosts:?}");
    assert_eq!(run["details"]["ranks_placed"], "true");
    account.assert_nothing_is_left();
}

#[test]
fn a_run_that_fell_back_to_tcp_is_not_stored() {
    let account = Account::new(RING, "");
    assert!(account.sandbox.text("submit --yes --types c5n.large --nodes 2").contains("over TCP"));
    assert!(account.result("rank-1.txt").starts_with("staged 2") && account.runs().is_empty());
    account.assert_nothing_is_left();
}

#[test]
fn probes_of_one_type_share_nodes_and_a_repeat_gets_fresh_ones() {
    let account = Account::new(RING, "");
    account.sandbox.text("probe --yes --types c6i.large --nodes 1,2 --timeout 5m");
    let runs = account.runs();
    assert!(runs.iter().all(|run| run["status"] == "ok"));
    assert_eq!([number(&runs[0], "nodes"), number(&runs[1], "nodes")], [2.0, 1.0]);
    assert_eq!(account.requests("CreateVolume").len(), runs.len() - 1);
    account.assert_nothing_is_left();
}

#[test]
fn detached_nodes_end_themselves_and_status_fetches_from_the_disk() {
    let waits = format!("sh -c \"until [ -e go ]; do sleep 0.2; done; exec {RING}\"");
    let account = Account::new(&waits, "idle = '40s'\ndisk = '73GiB'");
    account.sandbox.text(&format!("submit {PAIR} --detach"));
    let status = account.sandbox.json("status");
    let cluster = &status["clusters"][0];
    assert_eq!(status["launches"][0]["state"], "running");
    assert_eq!(number(cluster, "node_cost_per_hour"), 3.0);
    assert!((number(cluster, "disk_cost_per_hour") - 0.008).abs() < 1e-9);

    account.set_ssh_fault("fail", "");
    assert_eq!(account.sandbox.list("status", "launches")[0]["state"], "unreachable");
    account.set_ssh_fault("none", "");
    assert!(account.holds_in_run("touch go"));
    await_that("the nodes ended", || account.instances().is_empty());
    assert!(account.requests("TerminateInstances").is_empty());

    std::fs::remove_file(account.sandbox.path("mpick.toml")).unwrap();
    assert_eq!(
        account.sandbox.list("status --allow-from 10.78.0.0/24", "launches")[0]["state"],
        "ended"
    );
    assert!(account.result("rank-1.txt").starts_with("staged 2") && account.runs().len() == 1);
    assert_eq!(account.requests("RunInstances")[2]["InstanceType"], "m6i.large");
    assert!(
        account.requests("AuthorizeSecurityGroupIngress")[1].to_string().contains("10.78.0.0/24")
    );
    account.assert_nothing_is_left();
}

#[test]
fn an_exported_folder_runs_the_job_without_mpick() {
    let account = Account::new(RING, "");
    account.sandbox.write(".env", "private");
    account.sandbox.text("export tofu --types c6i.large --nodes 2 --output 'the cluster'");
    let mut run = account.program("bash");
    run.args(["the cluster/run.sh", "."]).env("TF_CLI_ARGS_apply", "-auto-approve");
    let done = run.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    assert!(account.sandbox.read("the cluster/results/rank-1.txt").starts_with(b"staged 2"));
    assert!(!account.sandbox.path("the cluster/results/.env").exists());
    account.assert_nothing_is_left();
}
