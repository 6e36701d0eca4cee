//! `network`, with stand-ins for MPI and Slurm, and made-up figures. tests/system has the real ones.

use crate::sandbox::{HEADER, Sandbox, find, number, usual_runs};
use serde_json::{Value, json};

/// Notes its flags, and runs its last word once.
const MPIRUN: &str = "#!/bin/bash\n[ \"$1\" = --version ] && exec echo 'mpirun (Open MPI) 5'\n\
                      echo \"$*\" >>\"$HOME/../launches\"\nexec \"${@: -1}\"\n";
/// What it builds runs the file `benchmark`.
const MPICC: &str = "#!/bin/bash\nwhile [ \"$1\" != -o ]; do shift; done\n\
                     printf '#!/bin/sh\\n. \"$HOME/../benchmark\"\\n' >\"$2\"\n";
const SLURM: &str = "backend = 'slurm'\nslurm.types.'fast.c32m2' = { nodes = 8 }\n";
const OWN: &str = "network --types fast.c32m2 -- mpirun -np 2";
const NETWORKS: &str = "home/.local/share/mpick/networks.json";

/// Makes the benchmark report these links, each as its ends, latency and bandwidth.
fn report(sandbox: &Sandbox, hosts: &[&str], links: &[([usize; 2], f64, f64)]) {
    let links: Vec<Value> = (links.iter())
        .map(|(ends, us, gbps)| json!({"ends": ends, "latency_us": us, "jitter_us": 3, "gbps": gbps}))
        .collect();
    let sizes = json!([
        {"bytes": 4, "one_way_us": 40, "allreduce_us": 90},
        {"bytes": 1 << 20, "one_way_us": 8388.608},
    ]);
    let all = json!({"nodes": hosts.len(), "ranks": 64, "streams": 32, "hosts": hosts, "links": links, "sizes": sizes});
    let lines = format!("{all:#}").replace('\n', "\na warning\n[1,0]<stdout>:mpick-network: ");
    sandbox.write("benchmark", &format!("cat <<'END'\nmpick-network: {lines}\nEND\n"));
}

fn report_pair(sandbox: &Sandbox, latency_us: f64, gbps: f64) {
    report(sandbox, &["a", "b"], &[([0, 1], latency_us, gbps)]);
}

fn site(rest: &str) -> Sandbox {
    let sandbox = Sandbox::with_job(rest);
    std::fs::create_dir(sandbox.path("home")).unwrap();
    sandbox.install("mpirun", MPIRUN);
    sandbox.install("mpicc", MPICC);
    sandbox.install("sbatch", "#!/bin/sh\nbash .mpick/run.sh\n");
    sandbox.install("squeue", "#!/bin/sh\n");
    sandbox.write("launches", "");
    report_pair(&sandbox, 40.0, 0.9);
    sandbox
}

fn launches(sandbox: &Sandbox) -> Vec<String> {
    String::from_utf8(sandbox.read("launches")).unwrap().lines().map(str::to_owned).collect()
}

/// The catalog's latency and bandwidth.
fn listed(sandbox: &Sandbox, arguments: &str) -> [Option<f64>; 2] {
    let kind = &sandbox.list(&format!("catalog {arguments}"), "types")[0];
    [kind["latency_us"].as_f64(), kind["network_gbps"].as_f64().or(kind["fabric_gbps"].as_f64())]
}

fn said(sandbox: &Sandbox, arguments: &str) -> String {
    String::from_utf8(sandbox.refuses(arguments, 0, "").stderr).unwrap()
}

#[test]
fn the_figures_reach_the_catalog_and_neither_the_users_file_nor_the_runs() {
    let sandbox = site(&format!("prepare = 'false'\ninputs = ['absent']\n{SLURM}"));
    let before = sandbox.read("types.csv");
    let network = &sandbox.list("network --yes", "networks")[0];
    assert_eq!((&network["is_saved"], number(&network["sizes"][1], "gbps")), (&json!(true), 1.0));
    assert!(launches(&sandbox)[0].starts_with("-np 64 --map-by ppr:32:node"));
    assert_eq!(listed(&sandbox, "fast.c32m2"), [Some(40.0), Some(0.9)]);
    assert_eq!(listed(&sandbox, "fast.c32m8"), [None, None]);
    assert!(
        sandbox
            .text("catalog fast")
            .contains("fast.c32m2 has 40.0 us and 0.900 Gbit/s, measured on 2")
    );
    assert_eq!((sandbox.read("types.csv"), sandbox.list("runs", "runs").len()), (before, 0));

    report_pair(&sandbox, 30.0, 2.0);
    sandbox.text("network --yes --no-save");
    assert_eq!(listed(&sandbox, "fast.c32m2"), [Some(40.0), Some(0.9)]);
    sandbox.text("network --yes");
    assert_eq!(listed(&sandbox, "fast.c32m2"), [Some(30.0), Some(2.0)]);
    sandbox.text("network --forget FAST.c32m2");
    assert_eq!(listed(&sandbox, "fast.c32m2"), [None, None]);
    sandbox.refuses("network --forget fast.c32m2", 2, "has been measured");
}

#[test]
fn a_measured_network_moves_the_forecast_of_many_nodes_as_the_same_figures_in_a_file_do() {
    let sandbox = site("");
    let forecasts = |flags: &str| {
        let rows = sandbox.rank(&usual_runs(), flags);
        [1, 16].map(|nodes| number(find(&rows, "fast.c32m8", nodes), "seconds"))
    };
    let usual = forecasts("");
    sandbox.write("slow.csv", "instance_type,latency_us,network_gbps\nfast.c32m8,300,0.5\n");
    let stated = forecasts("--catalog slow.csv");
    report_pair(&sandbox, 300.0, 0.5);
    sandbox.text(&OWN.replace("m2", "m8"));
    let measured = forecasts("");
    assert_eq!(measured, stated);
    assert!(measured[1] > 1.3 * usual[1], "{usual:?} {measured:?}");
    assert!((measured[0] / usual[0] - 1.0).abs() < 0.1, "{usual:?} {measured:?}");
}

#[test]
fn compare_sets_a_measured_network_beside_the_other_platforms() {
    let sandbox = site("");
    sandbox.write(
        "runs.csv",
        &format!("{HEADER}fast.c32m2,6,192,900,ok\nhpc6a.48xlarge,2,192,600,ok\n"),
    );
    let compare = "compare lab aws --runs runs.csv";
    assert!(!sandbox.text(compare).contains("Network:"));
    sandbox.text(OWN);
    let text = sandbox.text(compare).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        text.contains("aws has 0.500 times the latency, and 111 times the bandwidth"),
        "{text}"
    );
    let platforms = sandbox.list(compare, "platforms");
    let [lab, aws] = [0, 1].map(|side| &platforms[side]["networks"][0]);
    assert!(
        number(lab, "bandwidth_gbps") == 0.9
            && lab["measured"].is_string()
            && aws["measured"].is_null()
    );
}

#[test]
fn a_measurement_is_over_built_in_figures_and_under_the_users() {
    let sandbox = site("");
    sandbox.write("own.csv", "instance_type,fabric_gbps\nhpc6a.48xlarge,50\n");
    let warning = said(&sandbox, "network --catalog own.csv --types hpc6a.48xlarge -- mpirun");
    assert!(warning.contains("bandwidth (50 Gbit/s), which holds"), "{warning}");
    assert_eq!(listed(&sandbox, "hpc6a.48xlarge"), [Some(40.0), Some(0.9)]);
    assert_eq!(listed(&sandbox, "hpc6a.48xlarge --catalog own.csv"), [Some(40.0), Some(50.0)]);
    // Another fabric, or another provider's type of that name, is another network.
    for row in ["aws,infiniband", "campus,efa"] {
        let text =
            format!("provider,fabric,instance_type,cores,memory_gib\n{row},hpc6a.48xlarge,8,8\n");
        sandbox.write("own.csv", &text);
        assert_eq!(listed(&sandbox, "hpc6a.48xlarge --catalog own.csv")[0], None);
    }
}

#[test]
fn a_latency_that_does_not_suit_the_types_fabric_is_pointed_out() {
    let sandbox = site("");
    assert!(said(&sandbox, "network --types hb120rs_v3 -- mpirun").contains("slow for infiniband"));
    assert_eq!(said(&sandbox, OWN), "");
    report_pair(&sandbox, 1.5, 90.0);
    assert!(said(&sandbox, OWN).contains("too fast for TCP"));
}

#[test]
fn a_node_that_is_out_of_line_is_named_in_every_format() {
    let sandbox = site("");
    let links = [([0, 1], 40.0, 0.1), ([0, 2], 41.0, 0.1), ([1, 2], 42.0, 9.0)];
    report(&sandbox, &["-bad", "b", "c"], &links);
    let with =
        |format: &str| sandbox.text(&OWN.replace(" -- ", &format!(" --format {format} -- ")));
    assert!(with("table").contains("-bad is out of line, with 40.0 us and 0.100 Gbit/s"));
    assert!(with("json").contains(r#""out_of_line":["-bad"]"#));
    let csv = with("csv");
    assert!(
        csv.starts_with("instance_type,nodes,ranks,bytes,one_way_us,gbps,allreduce_us,"),
        "{csv}"
    );
    assert_eq!((csv.lines().count(), csv.matches(",'-bad,").count()), (3, 2), "{csv}");
    assert_eq!(listed(&sandbox, "fast.c32m2"), [Some(42.0), Some(9.0)]);
}

#[test]
fn nodes_that_are_one_machine_or_of_no_type_leave_the_catalog_alone() {
    let sandbox = site("");
    assert!(sandbox.text("network -- mpirun").contains("--types names the type"));
    assert!(sandbox.text("network --yes --backend slurm").contains("--types names the type"));
    report(&sandbox, &["a", "a"], &[([0, 1], 0.3, 90.0)]);
    assert!(sandbox.text(OWN).contains("every node is the machine a"));
    assert!(!sandbox.path(NETWORKS).exists());
}

#[test]
fn a_detached_measurement_is_collected_by_status_or_by_asking_again_and_runs_once() {
    for (collect, field) in [("status", "launches"), ("network", "networks")] {
        let sandbox = site(SLURM);
        sandbox.text("network --yes --detach");
        assert_eq!(listed(&sandbox, "fast.c32m2"), [None, None]);
        assert!(sandbox.list(collect, field)[0].to_string().contains(r#""bandwidth_gbps":0.9"#));
        assert_eq!(listed(&sandbox, "fast.c32m2"), [Some(40.0), Some(0.9)]);
        assert_eq!((launches(&sandbox).len(), sandbox.list("runs", "runs").len()), (1, 0));
        assert_eq!(sandbox.text("status"), "Nothing is under way.\n");
    }
}

#[test]
fn a_benchmark_that_fails_hangs_or_says_too_little_stores_nothing() {
    let sandbox = site(SLURM);
    let whole = String::from_utf8(sandbox.read("benchmark")).unwrap();
    for (benchmark, timeout, message) in [
        ("echo 'no route to host'; exit 1", "5m", "no route to host"),
        ("exec sleep 600", "1s", "raise --timeout"),
        (&whole[..whole.len() / 2], "5m", "cut short"),
        (&whole.replace("0.9", "0"), "5m", "cut short"),
    ] {
        sandbox.write("benchmark", benchmark);
        sandbox.refuses(&format!("network --yes --timeout {timeout}"), 4, message);
        sandbox.refuses(&OWN.replace(" -- ", &format!(" --timeout {timeout} -- ")), 4, message);
    }
    sandbox.text("network --yes --detach");
    sandbox.refuses("status", 4, "cut short");
    assert!(sandbox.list("runs", "runs").is_empty() && !sandbox.path(NETWORKS).exists());
}

#[test]
fn with_no_compiler_wrapper_nothing_is_submitted() {
    let mut sandbox = site(SLURM);
    sandbox.install("broken", "#!/bin/sh\necho 'mpi.h: No such file'; exit 1\n");
    sandbox.set("MPICC", "absent");
    sandbox.refuses(
        "network --yes",
        4,
        "MPICC is absent, which was not found\nInstall a C compiler",
    );
    sandbox.set("MPICC", "broken");
    sandbox.refuses(OWN, 4, "broken failed: mpi.h: No such file");
    assert!(launches(&sandbox).is_empty());
    assert_eq!(sandbox.text("status"), "Nothing is under way.\n");
}

#[test]
fn a_node_of_another_architecture_builds_the_benchmark_again() {
    let sandbox = site(SLURM);
    sandbox.install("uname", "#!/bin/sh\necho \"${NODE:-x86_64}\"\n");
    sandbox.install("sbatch", "#!/bin/sh\nNODE=aarch64 bash .mpick/run.sh\n");
    let for_login_node = "[ -n \"$NODE\" ] || echo 'exit 126' >\"$2\"\n";
    sandbox.install("mpicc", &format!("{MPICC}{for_login_node}"));
    assert_eq!(sandbox.list("network --yes", "networks")[0]["is_saved"], true);
}

#[test]
fn what_is_not_agreed_or_cannot_be_is_refused_before_anything_runs() {
    let sandbox = site(SLURM);
    for (flags, code, message) in [
        ("", 2, "pass --yes"),
        ("--yes --max-spend 0.01", 3, "raise --max-spend"),
        ("--yes --nodes 9", 3, "there are only 8 nodes"),
        ("--yes --nodes 0", 2, "--nodes"),
        ("--yes --types slow.c8m2", 3, "has none of those types"),
        ("--yes --types nonesuch", 2, "no instance type matches"),
        ("--yes --backend local --nodes 2", 3, "only 1 node"),
        ("--yes --backend ssh", 2, "--hosts"),
        ("--yes --backend pbs --hosts a,b", 2, "--hosts is for ssh"),
        ("--yes --hosts 'a,$(b)'", 2, "not a host name"),
        ("--yes --backend cloud", 2, "name at most 8 with --types"),
        ("--yes --backend cloud --types c6i.large", 2, "--allow-from"),
        ("--nodes 2 -- mpirun", 2, "cannot be used with"),
        ("--types fast.c8m2,fast.c8m8 -- mpirun", 2, "of one type"),
        ("-- nonesuch", 4, "cannot run `nonesuch`"),
    ] {
        sandbox.refuses(&format!("network {flags}"), code, message);
    }
    assert!(launches(&sandbox).is_empty());
}

#[test]
fn a_damaged_file_of_networks_is_named_and_not_written_over() {
    let sandbox = site("");
    sandbox.text(OWN);
    let whole = String::from_utf8(sandbox.read(NETWORKS)).unwrap();
    for (text, message) in [
        (whole[..40].to_owned(), "networks.json: it is damaged"),
        (whole.replace("0.9", "-1"), "not above 0"),
        (whole.replace("\"format\": 1", "\"format\": 2"), "newer mpick"),
    ] {
        sandbox.write(NETWORKS, &text);
        sandbox.refuses(OWN, 2, message);
        assert_eq!(sandbox.read(NETWORKS), text.as_bytes());
    }
}
