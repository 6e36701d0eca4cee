//! A fault at each stage. Whatever it is, nothing is left billing and nothing finished is lost.

use crate::account::{Account, ENDLESS, PAIR, RING, await_that};
use crate::sandbox::number;
use serde_json::json;
use std::io::BufRead;
use std::process::{Child, Command, Stdio};

/// Of each request, by the AWS provider.
const ATTEMPTS: u32 = 6;
const NO_CAPACITY: &str = "InsufficientInstanceCapacity";
const MARKET: &str = "InstanceMarketOptions.MarketType";

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("kill")
            .args(["-s", name, &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
}

fn zones_tried(account: &Account) -> Vec<String> {
    let zone = |launch: &serde_json::Value| launch["Placement.AvailabilityZone"].to_string();
    let mut zones: Vec<String> = account.requests("RunInstances").iter().map(zone).collect();
    zones.dedup();
    zones
}

#[test]
fn nothing_is_created_past_the_quota() {
    let account = Account::new(RING, "");
    let in_use = account.ec2(
        "run-instances --image-id ami-1 --instance-type c5.xlarge --query Instances[].InstanceId",
    );
    account.set_scenario(json!({ "quota": 768 }));
    account.sandbox.refuses(
        "submit --yes --types c5.24xlarge --nodes 8",
        4,
        "ask for a quota of 772",
    );
    assert_eq!((account.requests("RunInstances").len(), account.instances()), (1, in_use));
    assert!(account.requests("CreateSecurityGroup").is_empty());
}

#[test]
fn nothing_is_created_unless_the_tool_that_removes_it_works() {
    let account = Account::new(RING, "");
    account.set_faults(json!([{ "action": "DescribeVolumes", "error": "UnauthorizedOperation" }]));
    account.sandbox.refuses(&format!("submit {PAIR}"), 4, "cannot list the volumes");
    assert!(account.requests("CreateSecurityGroup").is_empty());
}

#[test]
fn a_quota_or_a_permission_is_named_and_not_tried_again() {
    for (error, message) in
        [("VcpuLimitExceeded", "over quota"), ("UnauthorizedOperation", "no permission")]
    {
        let account = Account::new(RING, "");
        account.set_faults(json!([{ "action": "RunInstances", "after": 1, "error": error }]));
        account.sandbox.refuses(&format!("submit {PAIR}"), 4, message);
        assert_eq!(account.requests("RunInstances").len(), 2);
        account.assert_nothing_is_left();
    }
}

#[test]
fn part_of_a_cluster_is_removed_and_its_cost_told() {
    let account = Account::new(RING, "zones = 'us-east-2b'");
    account.set_faults(json!([{ "action": "RunInstances", "after": 5, "error": NO_CAPACITY }]));
    let done =
        account.sandbox.refuses("submit --yes --types c6i.large --nodes 8", 4, "no capacity");
    assert!(
        String::from_utf8_lossy(&done.stderr).contains("The nodes that did start cost about $0.")
    );
    assert_eq!(account.requests("RunInstances").len(), 8);
    assert!(account.runs().is_empty());
    account.assert_nothing_is_left();
}

#[test]
fn a_shortage_moves_to_the_next_zone_and_then_the_next_choice() {
    let account = Account::new(RING, "");
    account
        .sandbox
        .write("runs.csv", "instance_type,nodes,seconds\nc6i.large,2,100\nc6a.large,2,120\n");
    account.sandbox.text("import runs.csv");
    account.set_faults(
        json!([{ "action": "RunInstances", "having": "c6i.large", "error": NO_CAPACITY }]),
    );
    let run =
        &account.sandbox.list("submit --yes --types c6i.large,c6a.large --nodes 2", "runs")[0];
    assert_eq!((&run["instance_type"], &run["status"]), (&json!("c6a.large"), &json!("ok")));
    assert_eq!(zones_tried(&account).join("").replace("us-east-2", "").replace('"', ""), "abca");
    account.assert_nothing_is_left();
}

#[test]
fn probing_goes_on_without_a_type_that_is_in_short_supply() {
    let account = Account::new(RING, "zones = 'us-east-2a'\n[probes]\nrepeats = 1");
    account.set_faults(
        json!([{ "action": "RunInstances", "having": "c6a.large", "error": NO_CAPACITY }]),
    );
    let runs = account.sandbox.list("probe --yes --types c6i.large,c6a.large --nodes 1", "runs");
    assert_eq!((runs.len(), &runs[0]["instance_type"]), (1, &json!("c6i.large")));
    assert_eq!((account.requests("RunInstances").len(), account.runs().len()), (2, 1));
    account.assert_nothing_is_left();
}

#[test]
fn a_node_with_another_host_key_is_never_trusted_and_is_not_replaced() {
    let account = Account::new(RING, "ready_within = '150s'");
    account.set_faults(json!([{ "action": "RunInstances", "dead": true }]));
    account.sandbox.refuses(&format!("submit {PAIR}"), 4, "Host key verification failed");
    assert_eq!(account.requests("RunInstances").len(), 2);
    account.assert_nothing_is_left();
}

#[test]
fn a_failed_set_up_shows_its_output() {
    let account = Account::new(
        RING,
        "setup = '''[ -e /dev/nfs ] || exit 0\necho no such package\nfalse\ntrue'''",
    );
    account.sandbox.refuses(&format!("submit {PAIR}"), 4, "node2: no such package");
    account.assert_nothing_is_left();
}

#[test]
fn a_crash_brings_its_log_back_and_is_not_restarted() {
    let account = Account::new("./ring missing.txt 8 1", "");
    account.sandbox.refuses(&format!("submit {PAIR} --market spot"), 4, "crash. The end of");
    assert!(account.result("output.log").contains("missing.txt"));
    assert_eq!(
        (account.requests("RunInstances").len(), &account.runs()[0]["status"]),
        (2, &json!("failed"))
    );
    account.assert_nothing_is_left();
}

#[test]
fn results_that_cannot_be_copied_stay_on_the_disk() {
    let account = Account::new(RING, "");
    account.set_ssh_fault("fail", "tar cf");
    account.sandbox.refuses(&format!("submit {PAIR}"), 5, "kept on the disk vol-");
    assert!(matches!(&account.leftovers()[..], [disk] if disk.starts_with("vol-")));
    account
        .set_faults(json!([{ "action": "CreateSecurityGroup", "error": "UnauthorizedOperation" }]));
    let stuck = account.sandbox.refuses("cleanup --yes", 5, "cleanup --discard");
    assert_eq!(account.leftovers().len(), 1, "{stuck:?}");
    let shown = account.sandbox.refuses("status", 5, "no permission").stdout;
    assert!(
        String::from_utf8(shown)
            .unwrap()
            .contains("no node is billing; its shared disk costs about $0.26 a day")
    );

    account.set_faults(json!([]));
    account.set_ssh_fault("none", "");
    std::fs::remove_dir_all(account.sandbox.path("mpick-runs")).unwrap();
    account.sandbox.text("status");
    assert!(account.result("rank-1.txt").starts_with("staged 2") && account.runs().len() == 1);
    account.assert_nothing_is_left();
}

#[test]
fn what_cannot_be_removed_is_named_and_nothing_else_is_touched() {
    // Otherwise the stubborn node would soon end itself.
    let account = Account::new(ENDLESS, "setup = \"sudo pkill -f 'mpick/node [w]atch'\"");
    let tags = "ResourceType=instance,Tags=[{Key=mpick-cluster,Value=mp000000000000}]";
    account.ec2(&format!("run-instances --image-id ami-1 --tag-specifications {tags}"));
    let bystanders = account.leftovers();
    account.sandbox.text(&format!("submit {PAIR} --detach"));
    let stubborn = account.instances().remove(1);
    account.set_faults(json!([{ "action": "TerminateInstances", "having": stubborn, "error": "OperationNotPermitted" }]));
    let said = account.sandbox.refuses("cleanup --yes --discard", 5, &stubborn).stderr;
    assert!(String::from_utf8(said).unwrap().contains("1 node is billing $1.50/h"));
    assert_eq!(account.instances().len(), 2);

    let other = Account::new(RING, "");
    let mut elsewhere = account.sandbox.command("cleanup --yes");
    let done =
        elsewhere.env("AWS_ACCESS_KEY_ID", other.folder.file_name().unwrap()).output().unwrap();
    assert!(
        done.status.code() == Some(5)
            && String::from_utf8_lossy(&done.stderr).contains("signed in to another")
    );

    account.set_faults(json!([]));
    assert_eq!(account.sandbox.list("cleanup --yes", "clusters")[0]["state"], "removed");
    assert_eq!(account.leftovers(), bystanders);
    assert_eq!(account.sandbox.text("cleanup"), "Nothing is under way.\n");
}

#[test]
fn ctrl_c_just_after_a_create_removes_nodes_that_are_not_listed_yet() {
    let account = Account::new(RING, "");
    account.set_faults(json!([{ "action": "RunInstances", "after": 1, "pause": true }]));
    let mut mpick = account.spawn(&format!("submit {PAIR}"));
    account.while_paused(&mut mpick, |mpick| {
        let lag =
            json!({ "action": "DescribeInstances", "having": "tag:", "times": 2, "empty": true });
        account.set_faults(json!([lag]));
        signal(mpick, "INT");
    });
    assert_eq!(mpick.wait().unwrap().code(), Some(4), "{}", account.said());
    account.assert_nothing_is_left();
}

#[test]
fn a_hang_up_or_a_request_to_end_fetches_the_files_and_tears_down() {
    for name in ["HUP", "TERM"] {
        let account = Account::new(ENDLESS, "");
        let mut mpick = account.spawn(&format!("submit {PAIR}"));
        await_that("it ran", || account.holds_in_run("grep -q step output.log"));
        assert_eq!(account.sandbox.list("status", "clusters")[0]["state"], "in use");
        account.sandbox.refuses("cleanup --yes", 5, "another mpick is using");
        signal(&mpick, name);
        assert_eq!(mpick.wait().unwrap().code(), Some(4), "{}", account.said());
        assert!(account.result("output.log").contains("step") && account.runs().is_empty());
        account.assert_nothing_is_left();
    }
}

#[test]
fn a_closed_pipe_tears_down() {
    let account = Account::new(ENDLESS, "");
    let mut submit = account.sandbox.command(&format!("submit {PAIR}"));
    let mut mpick = submit.stderr(Stdio::piped()).spawn().unwrap();
    let lines = std::io::BufReader::new(mpick.stderr.take().unwrap()).lines();
    assert!(lines.map(Result::unwrap).any(|line| line.starts_with("Creating")));
    assert_eq!(mpick.wait().unwrap().code(), Some(4));
    assert_eq!(account.requests("RunInstances").len(), 2);
    account.assert_nothing_is_left();
}

#[test]
fn a_run_that_hangs_is_ended_by_the_nodes_themselves() {
    let account = Account::new(ENDLESS, "idle = '40s'");
    account.sandbox.text(&format!("submit {PAIR} --detach --time-limit 5s"));
    await_that("the nodes ended", || account.instances().is_empty());
    assert!(account.requests("TerminateInstances").is_empty());
    account.sandbox.refuses("status", 4, "timeout");
    assert!(number(&account.runs()[0], "seconds") > 30.0);
    assert!(account.result("output.log").contains("step"));
    account.assert_nothing_is_left();
}

/// Steps until `saved.txt` says how far it got, and goes on from there when it is restarted.
fn restartable(rest: &str) -> Account {
    let restart =
        "restart = './ring saved.txt 8 5'\ncheckpoint = 'sav*.txt'\ncheckpoint_every = '20m'";
    Account::new(ENDLESS, &format!("idle = '40s'\n[spot]\n{restart}\n{rest}"))
}

fn reclaim_a_node(account: &Account, node: &str) {
    await_that("it ran", || {
        account.holds_in_run("grep -q step output.log && echo minute-40 >saved.txt")
    });
    let is_it = |id: &&String| account.holds_in_run(&format!("[ $(ssh {node} hostname) = {id} ]"));
    let instances = account.instances();
    account.ec2(&format!(
        "terminate-instances --instance-ids {}",
        instances.iter().find(is_it).unwrap()
    ));
}

fn assert_restarts(node: &str, faults: serde_json::Value, spot_launches: usize) {
    let account = restartable("restarts = 1");
    account.set_faults(faults);
    let mut mpick = account.spawn(&format!("submit {PAIR}"));
    reclaim_a_node(&account, node);
    assert!(mpick.wait().unwrap().success(), "{}", account.said());
    assert!(account.result("rank-1.txt").starts_with("minute-40 2"));
    assert!(account.result("output.1.log").contains("step") && account.runs().is_empty());
    let mut launches = account.requests("RunInstances");
    launches.retain(|launch| launch[MARKET] == "spot");
    assert_eq!((launches.len(), account.requests("CreateVolume").len()), (spot_launches, 1));
    account.assert_nothing_is_left();
}

#[test]
fn a_reclaimed_job_restarts_from_its_checkpoint() {
    assert_restarts("node1", json!([]), 4);
}

#[test]
fn a_restart_waits_out_a_shortage() {
    // Of spot alone: if the other node ends before mpick looks, an on-demand reader comes first.
    let shortage = json!({
        "action": "RunInstances", "having": MARKET, "after": 2, "times": 2 * ATTEMPTS, "error": NO_CAPACITY
    });
    assert_restarts("node2", json!([shortage]), 6);
}

#[test]
fn a_restart_outlasts_a_call_that_was_granted_but_sent_again() {
    let lost =
        json!({ "action": "AuthorizeSecurityGroupEgress", "after": 1, "times": 1, "lost": true });
    assert_restarts("node2", json!([lost]), 4);
}

#[test]
fn a_cluster_that_loses_a_node_unwatched_ends_and_restarts_are_capped() {
    let account = restartable("restarts = 0");
    account.sandbox.text(&format!("submit {PAIR} --detach"));
    assert_eq!(number(&account.sandbox.list("status", "clusters")[0], "node_cost_per_hour"), 0.6);
    reclaim_a_node(&account, "node2");
    await_that("the other node ended", || account.instances().is_empty());
    account.sandbox.refuses("status", 4, "it lost a node");
    assert!(account.result("saved.txt") == "minute-40\n" && account.runs().is_empty());
    account.assert_nothing_is_left();
}

#[test]
fn a_node_that_is_broken_but_still_listed_is_no_crash_of_the_job() {
    let command = "sh -c '[ -e /dev/nfs ] && sudo umount -l /shared && exit 1; sleep 600'";
    let account = Account::new(command, "");
    account.sandbox.refuses(&format!("submit {PAIR}"), 4, "it lost a node");
    assert!(account.runs().is_empty());
    account.assert_nothing_is_left();
}

#[test]
fn nodes_that_end_during_the_copy_give_way_to_a_reader() {
    let account = Account::new(RING, "");
    account.set_ssh_fault("before", "tar cf");
    let mut mpick = account.spawn(&format!("submit {PAIR}"));
    account.while_paused(&mut mpick, |_| {
        account
            .ec2(&format!("terminate-instances --instance-ids {}", account.instances().join(" ")));
    });
    assert!(mpick.wait().unwrap().success(), "{}", account.said());
    assert!(account.result("rank-1.txt").starts_with("staged 2") && account.runs().len() == 1);
    account.assert_nothing_is_left();
}
