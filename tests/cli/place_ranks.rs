//! `place ranks`, on traffic that is made up.

use crate::sandbox::{Sandbox, number};
use serde_json::{Value, json};

/// Eight ranks, each of which sends a MiB to the one four further on.
fn with_pairs() -> Sandbox {
    let sandbox = Sandbox::empty();
    let rows: String = (0..8).map(|rank| format!("{rank},{},1048576\n", (rank + 4) % 8)).collect();
    sandbox.write("t.csv", &format!("from,to,bytes\n{rows}"));
    sandbox
}

/// The same as a profile of a second on two hosts, with so many bytes of collectives from each rank.
fn profile(sandbox: &Sandbox, collectives: u64) -> Value {
    let records = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/records-1/clean-lammps");
    let mut profile = sandbox.json(&format!("profile --read '{records}'"));
    let ranks = (0..8).map(|rank| {
        let mut own = profile["by_rank"][0].clone();
        (own["rank"], own["host"]) = (json!(rank), json!(["a", "b"][rank / 4]));
        (own["sent_bytes"], own["sent_to"]) = (json!(1000), json!([[(rank + 4) % 8, 1000, 1]]));
        own
    });
    profile["by_rank"] = ranks.collect();
    (profile["ranks"], profile["heat"]["lost_percent"]) = (json!(8), json!([]));
    (profile["profiled_seconds"], profile["messages_per_second"]) = (json!(1), json!(1));
    profile["message_bytes"] = json!(1000 + collectives);
    profile
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[test]
fn partners_share_a_node_and_a_socket_in_both_files() {
    let sandbox = with_pairs();
    sandbox.write("nodes", "# ours\na slots=4\na\nme@b:4\n");
    let command =
        "place ranks t.csv --hosts-file nodes --sockets 2 --cores 8 --rankfile r --host-list 'h h'";
    let said = sandbox.text(command);
    assert!(
        said.contains("by 100% (8.0 MiB to 0 B)") && said.contains("SLURM_HOSTFILE='h h' srun"),
        "{said}"
    );
    let (answer, rankfile) = (sandbox.json(command), text(&sandbox, "r"));
    assert_eq!(
        answer["placed"],
        json!({"between_nodes": 0, "between_sockets": 0, "busiest_node": 0})
    );
    assert!(rankfile.starts_with("rank 0=a slot=0\n") && rankfile.contains("rank 4=a slot=1\n"));
    let seats = answer["map"].as_array().unwrap().iter();
    let hosts: String = seats.map(|seat| format!("{}\n", seat["host"].as_str().unwrap())).collect();
    assert_eq!((text(&sandbox, "h h"), hosts.matches('b').count()), (hosts, 4));
    assert!(
        sandbox
            .text(&format!("{command} --format csv"))
            .starts_with("rank,node,host,socket,core\n0,0,a,0,0\n")
    );
}

#[test]
fn the_flags_give_even_or_uneven_nodes() {
    let sandbox = with_pairs();
    for (flags, wanted) in [
        ("--nodes 3", json!([3, 3, 2])),
        ("--ranks-per-node 6", json!([6, 2])),
        ("--ranks-per-node 2,4,9,9", json!([2, 4, 2])),
        ("--type c7a.2xlarge --threads 2", json!([4, 4])),
        ("--ranks 10 --hosts a,b", json!([5, 5])),
    ] {
        assert_eq!(
            sandbox.json(&format!("place ranks t.csv {flags}"))["ranks_by_node"],
            wanted,
            "{flags}"
        );
    }
}

#[test]
fn the_nodes_are_the_picks_or_else_the_profiles() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("p.json", &profile(&sandbox, 0).to_string());
    sandbox.write("runs.csv", "instance_type,nodes,ranks,seconds\nfast.c8m8,4,8,100\n");
    assert!(sandbox.text("place ranks p.json").contains("on 2 nodes, as in the profile"));
    assert_eq!(sandbox.list("place ranks p.json", "map")[4]["host"], "a");
    sandbox.write_job(
        "name = 'job'\ncommand = './solver'\nsearch.types = ['fast.c8m8']\nsearch.nodes = '4'",
    );
    sandbox.text("import runs.csv");
    let said = sandbox.text("place ranks p.json");
    assert!(said.contains("on 4 nodes of fast.c8m8, the job's pick"), "{said}");
}

#[test]
fn a_gain_that_collectives_outweigh_is_not_worth_using() {
    let sandbox = Sandbox::empty();
    for (collectives, is_worth) in [(900, true), (1100, false)] {
        sandbox.write("p.json", &profile(&sandbox, collectives).to_string());
        assert_eq!(sandbox.json("place ranks p.json")["worth_using"], is_worth);
    }
}

#[test]
fn a_gain_that_unlisted_peers_outweigh_is_not_worth_using() {
    let sandbox = Sandbox::empty();
    let mut profile = profile(&sandbox, 1100);
    profile["by_rank"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|own| own["sent_bytes"] = json!(2100));
    sandbox.write("p.json", &profile.to_string());
    assert_eq!(sandbox.json("place ranks p.json")["worth_using"], false);
}

#[test]
fn a_node_takes_the_ranks_that_its_sockets_hold() {
    let answer = with_pairs().json("place ranks t.csv --cores 12 --sockets 2 --threads 4");
    assert_eq!(answer["ranks_by_node"], json!([2, 2, 2, 2]));
}

#[test]
fn what_cannot_be_placed_is_refused() {
    let sandbox = with_pairs();
    let mut partial = profile(&sandbox, 0);
    partial["by_rank"].as_array_mut().unwrap().pop();
    sandbox.write("partial.json", &partial.to_string());
    sandbox.write("hosts", "a\nb\n");
    sandbox.write("bad.csv", "from,to,bytes\n0,1,5\n0,1.5,5\n0,999999,5\n");
    for (arguments, code, message) in [
        ("t.csv", 2, "give --nodes"),
        ("partial.json", 2, "only 7 of its 8 ranks"),
        ("bad.csv --nodes 2", 2, "bad.csv: line 3: `to` is 1.5"),
        ("bad.csv --nodes 2", 2, "line 4: `to` is 999999; give a whole number below 262,144"),
        ("t.csv --nodes 2 --ranks 6", 2, "it is of 8 ranks, not 6"),
        ("t.csv --nodes 2 --ranks-per-node 3", 3, "hold 6 of the 8 ranks"),
        ("t.csv --nodes 2 --cores 4 --threads 2", 3, "need 8 cores"),
        ("t.csv --nodes 3 --hosts a,b", 2, "names for 2 hosts"),
        ("t.csv --hosts 'n[1-2]'", 2, "is not a host name"),
        ("t.csv --nodes 2 --host-list h", 2, "needs the nodes' names"),
        ("t.csv --hosts-file hosts --rankfile ./hosts", 2, "one of the inputs"),
        ("t.csv --hosts a,b --rankfile new --host-list ./new", 2, "named twice"),
        ("t.csv --nodes 2 --sockets 2 --rankfile r", 2, "where a socket ends"),
        ("t.csv --nodes 2 --rankfile ./t.csv", 2, "named twice"),
    ] {
        sandbox.refuses(&format!("place ranks {arguments}"), code, message);
    }
}

#[test]
fn a_placed_runs_time_does_not_favour_its_configuration() {
    let sandbox = Sandbox::with_job("");
    let runs = "instance_type,nodes,seconds,ranks_placed\nfast.c8m8,4,100,\n";
    let placed = sandbox.rank(&format!("{runs}fast.c8m8,4,60,true\n"), "");
    assert_eq!(number(crate::sandbox::find(&placed, "fast.c8m8", 4), "seconds"), 100.0);
}
