//! Small traces that are worked out on paper. A node has 4 cores and costs $3,600 an hour, which is
//! a dollar a second, or a quarter of that for three years.

use crate::sandbox::{Sandbox, number};
use serde_json::Value;
use std::io::Write;

const DAY: u64 = 86_400;
pub const POOL: &str = "--catalog types.csv --type node --boot 100s";

pub fn site() -> Sandbox {
    let sandbox = Sandbox::empty();
    let columns = "instance_type,cores,memory_gib,price_per_hour,committed_1y,committed_3y";
    sandbox.write("types.csv", &format!("{columns}\nnode,4,8,3600,1800,900\n"));
    sandbox
}

/// Each job is its submission, its run time, its cores and its user.
pub fn swf(jobs: &[[u64; 4]]) -> String {
    let line = |[submit, run, cores, user]: &[u64; 4]| {
        format!("1 {submit} -1 {run} {cores} -1 -1 -1 -1 -1 1 {user} -1 -1 -1 -1 -1 -1\n")
    };
    "; Version: 2.2\n".to_owned() + &jobs.iter().map(line).collect::<String>()
}

fn pool(jobs: &[[u64; 4]], flags: &str) -> Value {
    let sandbox = site();
    sandbox.write("jobs.swf", &swf(jobs));
    sandbox.json(&format!("pool jobs.swf {POOL} {flags}"))
}

#[track_caller]
fn assert_figures(answer: &Value, figures: &[(&str, f64)]) {
    for (field, expected) in figures {
        assert!(
            (number(answer, field) - expected).abs() < 1e-6 * expected.abs().max(1.0),
            "{field}: {}",
            answer[field]
        );
    }
}

#[test]
fn an_hour_that_is_paid_for_is_used_again() {
    // The second job finds the first's two nodes idle. The third runs into their second hour.
    let answer = pool(&[[0, 500, 8, 1], [1000, 500, 8, 2], [3000, 1000, 4, 2]], "--billing hour");
    assert_figures(
        &answer,
        &[("cost", 3.0 * 3600.0), ("alone_cost", 5.0 * 3600.0), ("saving", 0.4)],
    );
    assert_figures(
        &answer,
        &[("mean_wait_seconds", 100.0 / 3.0), ("alone_mean_wait_seconds", 100.0)],
    );
    assert_eq!(answer["users"][0]["user"], "2");
    assert_figures(
        &answer["users"][0],
        &[("share", 2.0 / 3.0), ("cost", 7200.0), ("alone_cost", 10_800.0)],
    );
}

#[test]
fn by_the_second_a_node_goes_once_it_has_been_idle_for_long_enough() {
    let jobs = [[0, 500, 4, 1], [650, 500, 4, 1]];
    assert_figures(&pool(&jobs, ""), &[("cost", 1200.0), ("mean_wait_seconds", 100.0)]);
    assert_figures(&pool(&jobs, "--idle 60s"), &[("cost", 1210.0), ("mean_wait_seconds", 50.0)]);
}

#[test]
fn a_minimum_counts_from_a_nodes_start() {
    let sandbox = site();
    for increment in [0, 60] {
        let columns =
            "instance_type,cores,memory_gib,price_per_hour,minimum_seconds,increment_seconds";
        sandbox.write("types.csv", &format!("{columns}\nnode,4,8,3600,3600,{increment}\n"));
        let cost = |jobs: &[[u64; 4]]| {
            sandbox.write("jobs.swf", &swf(jobs));
            number(&sandbox.json(&format!("pool jobs.swf {POOL}")), "cost").round()
        };
        assert_eq!(cost(&[[0, 200, 4, 1]]), 3600.0);
        assert_eq!(cost(&[[0, 7100, 4, 1]]), 7200.0);
        // Later jobs use the node that is paid for, and the last keeps it beyond its minimum.
        assert_eq!(cost(&[[0, 200, 4, 1], [1000, 200, 4, 1]]), 3600.0);
        assert_eq!(cost(&[[0, 200, 4, 1], [3000, 1200, 4, 1]]), 4200.0);
    }
}

#[test]
fn a_trace_that_is_short_beside_its_commitments_gets_a_warning_in_dollars() {
    let sandbox = site();
    sandbox.write("jobs.swf", &swf(&[[0, 10 * DAY - 100, 8, 1]]));
    let said = |flags: &str| {
        let output = sandbox.run(&format!("pool jobs.swf {POOL} {flags}"));
        [output.stdout, output.stderr].map(|bytes| {
            String::from_utf8(bytes).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
        })
    };
    let [answer, warning] = said("");
    assert!(answer.contains("the pool, if demand then stops $47,476,800"), "{answer}");
    assert!(
        warning.contains("covers 10 days, and its commitments pay only if demand lasts 274"),
        "{warning}"
    );
    assert_eq!(said("--term none")[1], "");
}

#[test]
fn small_jobs_share_a_node_even_while_it_boots() {
    let jobs = [[0, 900, 1, 1], [40, 500, 2, 1], [200, 300, 1, 1], [700, 100, 3, 1]];
    assert_figures(
        &pool(&jobs, ""),
        &[("cost", 1000.0), ("mean_wait_seconds", 40.0), ("peak_nodes", 1.0)],
    );
    assert_figures(&pool(&jobs, "--whole-nodes"), &[("cost", 2200.0), ("saving", 0.0)]);
}

#[test]
fn a_job_queues_until_its_limit_is_near_and_smaller_ones_pass_it() {
    // All wait 900 s before the pool grows. The first runs from 1000 to 1500 on two nodes. The third
    // passes the second, which needs three, and is done by 1700. One more node is asked for at 2100.
    let jobs = [[0, 500, 8, 1], [1200, 400, 12, 1], [1300, 200, 4, 1]];
    let answer = pool(&jobs, "--wait-limit 1000s --billing hour");
    assert_figures(
        &answer,
        &[
            ("cost", 3.0 * 3600.0),
            ("mean_wait_seconds", 2200.0 / 3.0),
            ("longest_wait_seconds", 1000.0),
        ],
    );
}

#[test]
fn a_commitment_follows_demand_and_what_outlasts_the_trace_is_owed() {
    // Two nodes are on demand for the first day, and committed for the other nine.
    let (answer, day) = (pool(&[[0, 10 * DAY - 100, 8, 1]], ""), DAY as f64);
    let figures = [
        ("cost", 2.0 * day * (1.0 + 9.0 / 4.0)),
        ("liability", 2.0 * day * (1095.0 - 9.0) / 4.0),
        // Its nodes are up from the start, so the job ends 100 s sooner.
        ("hindsight_cost", 2.0 * (10.0 * day - 100.0) / 4.0),
        ("fixed_nodes", 2.0),
        ("committed_nodes", 2.0),
    ];
    assert_figures(&answer, &figures);
    assert!(number(&answer, "saving_if_demand_stops") < -20.0);
    let on_demand = answer["alternatives"].as_array().unwrap().last().unwrap();
    assert_figures(on_demand, &[("cost", 20.0 * day), ("liability", 0.0)]);
}

#[test]
fn a_commitment_ends_with_its_term_unless_demand_has_paid_for_another() {
    let committed = |busy_days| {
        let answer = pool(&[[0, busy_days * DAY, 4, 1], [400 * DAY, 10, 4, 1]], "--term 1y");
        [0, 365, 367].map(|day| number(&answer["days"][day], "committed_nodes"))
    };
    assert_eq!([committed(10), committed(300)], [[0.0, 1.0, 0.0], [0.0, 1.0, 1.0]]);
}

#[test]
fn every_format_gives_the_same_answer_and_counts_what_it_skips() {
    let sandbox = site();
    let text = swf(&[[1000, 500, 8, 2], [0, 500, 8, 1], [5, 0, 4, 1]]);
    sandbox.write(
        "jobs.swf",
        &format!("\u{feff}{}\r\n", text.replace('\n', "\r\n").replace(' ', "\t")),
    );
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(text.as_bytes()).unwrap();
    std::fs::write(sandbox.path("jobs.swf.gz"), zipped.finish().unwrap()).unwrap();
    sandbox.write(
        "jobs.sacct",
        "JobID|User|Submit|Start|State|Elapsed|NNodes|NCPUS\n\
         7|1|2026-12-31T23:50:00|2026-12-31T23:51:00|COMPLETED|00:08:20|1|8\n\
         7.batch||2026-12-31T23:51:00|2026-12-31T23:51:00|COMPLETED|00:08:20|1|8\n\
         8|2|2027-01-01T00:06:40|2027-01-01T00:06:40|CANCELLED by 5|00:08:20|2|8\n\
         9|1|2027-01-01T00:07:00|None|CANCELLED by 5|00:00:00|1|4\n",
    );
    let record = |id, user, time| {
        format!(
            "01/01/2027 00:00:00;E;{id}.head;user={user} qtime={time} start={time} Resource_List.nodes=2:ppn=4 Exit_status=271 resources_used.walltime=00:08:20\n"
        )
    };
    sandbox.write("day1", &record(7, 1, 1_798_000_000));
    sandbox.write("day2", &(record(7, 1, 1_798_000_000) + &record(8, 2, 1_798_001_000)));
    for files in ["jobs.swf", "jobs.swf.gz", "jobs.sacct", "day2 day1"] {
        let answer = sandbox.json(&format!("pool {files} {POOL} --billing HOUR"));
        assert_figures(
            &answer,
            &[("cost", 7200.0), ("saving", 0.5), ("jobs", 2.0), ("skipped_jobs", 1.0)],
        );
        assert_eq!(answer["users"].as_array().unwrap().len(), 2);
    }
    assert!(
        sandbox
            .text(&format!("pool jobs.swf {POOL}"))
            .starts_with("2 jobs of 2 users over 1 day (1 skipped)")
    );
}

#[test]
fn what_cannot_be_replayed_is_named() {
    let sandbox = site();
    let good = swf(&[[0, 500, 8, 1]]);
    for (text, message) in [
        (format!("{good}2 10 -1 5"), "jobs: line 3: it has 4 fields"),
        (good.replace("500", "5OO"), "jobs: line 2: field 4 is not a number"),
        (good.replace("500", "1e15"), "line 2: 1000000000000000 seconds"),
        (good.replace("500", "-1"), "no job that ran (1 skipped)"),
        (
            "JobID|State|Elapsed|NNodes\n7|COMPLETED|01:00|1".to_owned(),
            "line 2: it does not say when",
        ),
        ("name,seconds".to_owned(), "line 1: this is not SWF"),
    ] {
        sandbox.write("jobs", &text);
        sandbox.refuses(&format!("pool jobs {POOL}"), 2, message);
    }
    sandbox.write("jobs", &good.replace(" 1 -1 -1 -1 -1 -1 -1\n", " =cmd() -1 -1 -1 -1 -1 -1\n"));
    assert!(sandbox.text(&format!("pool jobs {POOL} --format csv")).contains("\n'=cmd(),1,"));
    sandbox.refuses(&format!("pool jobs {POOL} --wait-limit 1m"), 2, "cannot be less");
    sandbox.refuses(
        "pool jobs --type hpc6a.48xlarge --region us-east-1",
        2,
        "no on-demand price is known for hpc6a.48xlarge in us-east-1",
    );
}

#[test]
fn a_pool_for_slurm_counts_cores_once_and_keeps_its_committed_nodes_up() {
    let sandbox = Sandbox::empty();
    sandbox.write("jobs.swf", &swf(&[[0, 10 * DAY, 32, 1], [0, 600, 48, 1]]));
    sandbox.write("pool.json", &sandbox.text("pool jobs.swf --wait-limit 1h --format json"));
    sandbox.refuses("export slurm --pool pool.json", 2, "--allow-from");
    let export = "export slurm --allow-from 10.0.0.0/16 --pool";
    sandbox.refuses(&format!("{export} jobs.swf"), 2, "mpick pool --format json");
    sandbox.refuses(&format!("{export} pool.json --output 'a b'"), 2, "Slurm cannot");
    sandbox.refuses(&format!("{export} pool.json --output pool"), 0, "grows as soon as");
    let conf = String::from_utf8(sandbox.read("pool/pool.conf")).unwrap();
    for line in [
        "SuspendExcNodes=pool-[1-2]\n",
        "NodeName=pool-[1-2] Weight=1 State=CLOUD Sockets=1 CoresPerSocket=16 ThreadsPerCore=2 ",
        "NodeName=pool-[3-5] Weight=2 ",
        "PartitionName=pool Nodes=pool-[1-5] SuspendTime=60 OverSubscribe=NO",
    ] {
        assert!(conf.contains(line), "{line} in {conf}");
    }
}

#[test]
fn a_plan_and_an_exported_pool_of_format_1_still_work() {
    let sandbox = Sandbox::empty();
    sandbox.write("pool.json", include_str!("../fixtures/pool-1.json"));
    assert!(sandbox.text("export pcluster --pool pool.json").contains("MinCount: 1"));
    let newer = include_str!("../fixtures/pool-1.json").replace("\"format\": 1", "\"format\": 2");
    sandbox.write("pool.json", &newer);
    sandbox.refuses("export pcluster --pool pool.json", 2, "upgrade mpick");
    sandbox.write("node.json", include_str!("../fixtures/pool-node-1.json"));
    sandbox.install("aws", "#!/bin/sh\necho not signed in >&2\nexit 1\n");
    sandbox.install("scontrol", "#!/bin/sh\necho \"$*\" >>asked\necho pool-7\n");
    sandbox.refuses("pool-hook resume . pool-7", 4, "not signed in");
    let asked = String::from_utf8(sandbox.read("asked")).unwrap();
    assert!(asked.contains("update NodeName=pool-7 State=DOWN Reason="), "{asked}");
}

#[test]
fn accounting_records_give_what_was_really_asked_for_and_when() {
    let sandbox = site();
    let figures = |text: &str| {
        sandbox.write("jobs", text);
        let answer = sandbox.json(&format!("pool jobs {POOL}"));
        ["jobs", "peak_nodes", "alone_cost"].map(|field| number(&answer, field))
    };
    let header = "JobID|Submit|Eligible|Start|State|Elapsed|NNodes|NCPUS\n";
    let chain = "1|1000|1000|1000|COMPLETED|05:00|1|4\n2|1000|2000|2000|COMPLETED|05:00|1|4";
    assert_eq!(figures(&format!("{header}{chain}")), [2.0, 1.0, 800.0]);
    let overlap = "1|1000|1000|1000|RUNNING|01:00|1|4\n1|1000|1000|1000|COMPLETED|05:00|1|4";
    assert_eq!(figures(&format!("{header}{overlap}")), [1.0, 1.0, 400.0]);
    for hosts in ["a-1/0-7+b/0,2-4", "a/0*8+b/1*4"] {
        let used = "Exit_status=0 resources_used.walltime=00:05:00";
        let record = format!("01/01/2027 00:00:00;E;1;qtime=5 etime=0 exec_host={hosts} {used}");
        assert_eq!(figures(&record), [1.0, 3.0, 1200.0]);
    }
    for (job, message) in [
        ("COMPLETED|05:00|1|6x4", "line 2: it does not say how many"),
        ("CANCELLED|0x:00|1|4", "line 2"),
    ] {
        sandbox.write("jobs", &format!("{header}1|1000|1000|1000|{job}"));
        sandbox.refuses(&format!("pool jobs {POOL}"), 2, message);
    }
}
