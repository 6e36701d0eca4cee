//! `mpick place vms`.

use crate::sandbox::{Sandbox, number};
use serde_json::{Value, json};

const PLACE: &str = "place vms hosts.csv requests.csv";
const PAGE: &str = include_str!("../../docs/place-vms.md");
const ONE_HOST: &str = "host,cores,memory_gib,numa_nodes,threads_per_core\nh,8,64,2,2\n";
const REQUESTS: &str = "cluster,vms,vcpus,memory_gib\n";

fn cloud(hosts: &str, requests: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("hosts.csv", hosts);
    sandbox.write("requests.csv", requests);
    sandbox
}

fn block(kind: &str, index: usize) -> &'static str {
    PAGE.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(kind))
        .nth(index)
        .unwrap()
}

#[test]
fn the_pages_example_is_real() {
    let shown = cloud(block("csv\n", 0), block("csv\n", 1)).text(PLACE);
    assert_eq!(shown, block("text\n", 0));
}

#[test]
fn pins_follow_the_numbering_and_pass_over_reserved_cores() {
    for (cells, cpus) in [
        ("split,1,", [1, 9, 2, 10]),
        ("adjacent,,0", [2, 3, 4, 5]),
        ("alternating,,\"0,8\"", [2, 10, 4, 12]),
    ] {
        let hosts = format!(
            "host,cores,memory_gib,numa_nodes,threads_per_core,numbering,reserved_cores,reserved_cpus\nh,8,64,2,2,{cells}\n"
        );
        let vms = cloud(&hosts, &format!("{REQUESTS}a,1,4,1\n")).list(PLACE, "vms");
        assert_eq!(vms[0]["cpus"], json!(cpus), "{cells}");
    }
    let vms = cloud(ONE_HOST, &format!("{REQUESTS}a,1,4,1\n"))
        .list(&format!("{PLACE} --whole-cores"), "vms");
    assert_eq!(vms[0]["cpus"], json!([0, 1, 2, 3]));
}

#[test]
fn what_cannot_fit_is_named_and_the_rest_is_placed() {
    let sandbox = cloud(
        ONE_HOST,
        &format!(
            "{REQUESTS}wide,1,10,1\nfat,1,2,33\nmany,9,2,1\nfirst,3,4,1\nlate,2,4,1\nsmall,1,2,1\n"
        ),
    );
    let output = sandbox.refuses(
        &format!("{PLACE} --format json"),
        3,
        "no room for 4 clusters; the rest are placed",
    );
    let plan: Value = serde_json::from_slice(&output.stdout).unwrap();
    let reasons = [
        ("wide", "no NUMA node has over 8 free"),
        ("fat", "over 32 GiB"),
        ("many", "the hosts hold 8"),
        ("late", "leave room for 1"),
    ];
    for (at, (name, reason)) in reasons.into_iter().enumerate() {
        let unplaced = &plan["unplaced"][at];
        assert!(
            unplaced["cluster"] == name && unplaced["reason"].as_str().unwrap().contains(reason),
            "{unplaced}"
        );
    }
    assert_eq!(plan["vms"].as_array().unwrap().len(), 4);
}

#[test]
fn a_plans_csv_is_the_next_plans_running_vms() {
    let sandbox = cloud(ONE_HOST, "cluster,vms,vcpus,memory,remaining\n=a,3,4,512MiB,2h\n");
    let csv = sandbox.text(&format!("{PLACE} --format csv"));
    assert!(csv.contains("'=a-1,'=a,h,0,4,0 8 1 9,2,512,7200"), "{csv}");
    sandbox.write("running.csv", &csv);
    let again = format!("{PLACE} --running running.csv");
    sandbox.refuses(&again, 2, "line 2: a running or requested VM is already called =a-1");
    sandbox.write("requests.csv", "cluster,vcpus,RAM (MB),Remaining (min)\nb,4,1024,30\n");
    let plan = sandbox.json(&again);
    assert_eq!(plan["vms"][0]["cpus"], json!([6, 14, 7, 15]));
    assert_eq!(
        plan["hosts"][0],
        json!({"host": "h", "new_vms": 1, "free_vcpus": 0, "free_memory_mib": 62976, "drains_in_seconds": 7200})
    );
    assert!(sandbox.run(&again).stderr.is_empty());
}

#[test]
fn a_new_vm_joins_the_host_that_drains_with_it() {
    let sandbox = cloud(
        "host,cores,memory_gib\nidle,16,64\nsoon,8,64\nlate,8,64\n",
        "cluster,vcpus,memory_gib,remaining\na,4,1,3d\n",
    );
    sandbox.write("running.csv", "host,cpus,memory_gib,remaining\nsoon,0-3,1,1h\nlate,0-1,1,4d\n");
    assert_eq!(sandbox.list(&format!("{PLACE} --running running.csv"), "vms")[0]["host"], "late");
}

#[test]
fn interleaved_rows_give_the_same_plan_as_whole_clusters() {
    let whole = cloud(ONE_HOST, &format!("{REQUESTS}a,2,2,1\nb,2,4,1\n")).text(PLACE);
    assert_eq!(
        cloud(ONE_HOST, "cluster,vcpus,memory_gib\na,2,1\nb,4,1\na,2,1\nb,4,1\n").text(PLACE),
        whole
    );
}

#[test]
fn a_profiles_matrix_chooses_which_vms_share_a_host() {
    let sandbox = cloud(
        "host,cores,memory_gib\na,2,8\nb,2,8\n",
        "cluster,vms,vcpus,memory_gib,traffic\njob,4,1,1,p.json\n",
    );
    let records = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/records-1/clean-lammps");
    let mut profile = sandbox.json(&format!("profile --read '{records}'"));
    let first = profile["by_rank"][0].clone();
    let rank = |rank: u32| {
        let mut own = first.clone();
        (own["rank"], own["sent_to"]) =
            (json!(rank), json!([[(rank + 1) % 4, 100, 1], [(rank + 2) % 4, 900, 1]]));
        own
    };
    (profile["ranks"], profile["by_rank"], profile["heat"]["lost_percent"]) =
        (json!(4), (0..4).map(rank).collect(), json!([]));
    sandbox.write("p.json", &profile.to_string());
    let plan = sandbox.json(PLACE);
    assert_eq!(plan["vms"][0]["host"], plan["vms"][2]["host"]);
    assert!((number(&plan["clusters"][0], "traffic_between_hosts") - 0.4).abs() < 1e-9);
    sandbox.write("requests.csv", "cluster,vms,vcpus,memory_gib,traffic\njob,3,1,1,p.json\n");
    sandbox.refuses(PLACE, 2, "line 2: p.json: its 4 ranks do not divide among 3 VMs");
}

#[test]
fn bad_rows_are_named_with_their_cause() {
    for (file, text, message) in [
        ("hosts.csv", "host,cores,ram\nh,8,64\n", "line 2: memory `64` has no unit"),
        ("hosts.csv", "host,cores\nh,8\n", "no column is called `memory_gib`"),
        ("hosts.csv", "host,cores,memory_gib\nh,8,64\nH,8,64\n", "line 3: H is on line 2 too"),
        ("hosts.csv", "host,cores,memory_gib\n../h,8,64\n", "cannot be a name"),
        ("hosts.csv", "host,cores,memory_gib,numa_nodes\nh,9,64,2\n", "do not divide"),
        (
            "hosts.csv",
            "host,cores,memory_gib,reserved_cpus\nh,8,64,8\n",
            "has CPUs 0-7, and no CPU 8",
        ),
        ("requests.csv", "cluster,vcpus,memory_gib\na,2,1\na,4,1\n", "line 3: a has another size"),
        (
            "requests.csv",
            "cluster,vcpus,memory_gib,remaining\na,2,1,90\n",
            "not a time with a unit",
        ),
        (
            "requests.csv",
            "cluster,vcpus,memory_gib,traffic\na,2,1,rnig\n",
            "line 2: traffic `rnig` is not ring",
        ),
        (
            "requests.csv",
            "cluster,vms,vcpus,memory_gib\na,1,1,1\nb,1000000,1,1\n",
            "over the limit of 1000000 VMs",
        ),
        ("running.csv", "host,cpus,memory_gib\nh,4,1\n", "cpus `4` could be a count"),
        ("requests.csv", "JobID,Nodes,CPUs,memory_gib\na,2,8,1\n", "`vcpus`"),
        ("running.csv", "host,cpus,memory_gib\nx,0,1\n", "the hosts file has no `x`"),
        (
            "running.csv",
            "host,cpus,memory_gib\nh,0-1,1\nh,1-2,1\n",
            "line 3: CPU 1 of h is pinned to an earlier VM",
        ),
        ("running.csv", "host,cpus,memory_gib\nh,0-1,33\n", "where 32768 MiB are left"),
    ] {
        let sandbox = cloud(ONE_HOST, &format!("{REQUESTS}a,1,2,1\n"));
        sandbox.write("running.csv", "host,cpus,memory_gib\n");
        sandbox.write(file, text);
        sandbox.refuses(&format!("{PLACE} --running running.csv"), 2, message);
    }
}

#[test]
fn servers_start_in_an_order_that_leads_nova_to_the_planned_nodes() {
    // Largest first, Nova would part the two of 3 vCPUs, and have no node for the last of 2.
    let sandbox = cloud(
        "host,cores,memory_gib,numa_nodes\nh,12,64,2\n",
        &format!("{REQUESTS}a,2,3,1\nb,3,2,1\n"),
    );
    sandbox.text(&format!("{PLACE} --openstack create.sh"));
    let script = String::from_utf8(sandbox.read("create.sh")).unwrap();
    let mut free = [6, 6];
    for vm in script.split("--host h ").skip(1) {
        *free.iter_mut().rev().max().unwrap() -= if vm.starts_with('a') { 3 } else { 2 };
    }
    assert_eq!(free, [0, 0]);
}

#[test]
fn the_script_stops_at_a_server_that_failed_on_this_run_or_an_earlier_one() {
    let sandbox = cloud(ONE_HOST, &format!("{REQUESTS}a,3,2,1\n"));
    sandbox.text(&format!("{PLACE} --openstack create.sh"));
    // As the client of Debian 12 does, it exits with 0 whatever becomes of the server.
    let client = r#"#!/bin/sh
for name; do :; done
case "$*" in
  "server show"*) cat "$name" ;;
  *"server create"*) { cat "$name.fate" || echo ACTIVE; } >"$name"; sed 's/ERROR/Error creating server/' "$name" ;;
esac"#;
    sandbox.install("openstack", client);
    let run = || {
        let (mut shell, path) = (std::process::Command::new("sh"), sandbox.path("bin"));
        shell.env("PATH", format!("{}:/usr/bin:/bin", path.display()));
        shell.args(["create.sh", "--image", "x"]).current_dir(sandbox.path("")).output().unwrap()
    };
    sandbox.write("a-2.fate", "ERROR\n");
    for output in [run(), run()] {
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("server a-2 has not started"));
        assert!(!sandbox.path("a-3").exists());
    }
    ["a-2", "a-2.fate"].iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
    assert_eq!(run().stdout, b"server a-2 is active\nserver a-3 is active\n");
}

#[test]
fn exports_never_replace_an_input_or_mix_with_another_plan() {
    let sandbox = cloud(ONE_HOST, &format!("{REQUESTS}a,1,2,1\n"));
    sandbox.refuses(&format!("{PLACE} --heat ./hosts.csv"), 2, "it is one of the inputs");
    sandbox.refuses(&format!("{PLACE} --openstack x.sh --whole-cores"), 2, "only for --libvirt");
    sandbox.text(&format!("{PLACE} --libvirt out"));
    assert!(sandbox.path("out/h/a-1.xml").is_file());
    sandbox.refuses(&format!("{PLACE} --libvirt out"), 2, "not an empty folder");
}
