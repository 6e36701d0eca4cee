//! What the answer makes of repeats, failures, wild timings, changes and other jobs.

use crate::sandbox::{
    HEADER, JOB, Kind, Sandbox, find, kinds, named, number, scaled_rows, usual_runs,
};
use serde_json::Value;

fn width(row: &Value) -> f64 {
    number(row, "seconds_high") / number(row, "seconds_low")
}

#[test]
fn repeats_that_agree_narrow_the_range_and_others_widen_it() {
    let sandbox = Sandbox::with_job("");
    let width_with = |factors: &[f64]| {
        let repeats: Vec<_> = factors.iter().map(|factor| ("fast.c32m2", 4, *factor)).collect();
        width(find(&sandbox.rank(&(usual_runs() + &scaled_rows(&repeats)), ""), "fast.c32m2", 4))
    };
    assert!(width_with(&[1.01, 0.99, 1.02]) < width_with(&[]) * 0.97);
    assert!(width_with(&[1.4, 0.7, 1.2]) > width_with(&[]) * 1.2);
}

#[test]
fn one_wild_timing_does_not_move_the_pick() {
    let sandbox = Sandbox::with_job("");
    let clean = sandbox.rank(&usual_runs(), "");
    let pick = named(&clean[0]);
    for (name, nodes) in
        [pick, ("slow.c8m2", 4), ("fast.c32m2", 8), ("fast.c32m2", 2), ("slow.c8m8", 2)]
    {
        for factor in [0.001, 0.1, 10.0, 100.0] {
            let rows = sandbox.rank(&(usual_runs() + &scaled_rows(&[(name, nodes, factor)])), "");
            assert_eq!(named(&rows[0]), pick, "{nodes} x {name} times {factor}");
        }
    }
    let said = String::from_utf8(sandbox.run("recommend --runs runs.csv").stderr).unwrap();
    assert!(said.contains("2 x slow.c8m8") && said.contains("slower"), "{said}");
}

#[test]
fn odd_hardware_is_believed_once_a_second_run_bears_it_out() {
    let runs = usual_runs() + &scaled_rows(&[("slow.c8m8", 2, 0.1), ("slow.c8m8", 4, 0.1)]);
    let rows = Sandbox::with_job("").rank(&runs, "--objective time");
    assert_eq!(named(&rows[0]).0, "slow.c8m8");
    assert_eq!(find(&rows, "slow.c8m8", 2)["basis"], "measured");
}

#[test]
fn a_quick_failure_is_no_fast_run() {
    let runs = usual_runs() + "fast.c32m8,8,256,0.2,failed\n";
    let rows = Sandbox::with_job("").rank(&runs, "--objective time");
    let last = rows.last().unwrap();
    assert_eq!((named(last), number(last, "failure_chance")), (("fast.c32m8", 8), 1.0));
    assert!(last["basis"] != "measured" && number(last, "seconds") > 100.0);
}

#[test]
fn failures_with_little_memory_count_against_others_with_little() {
    let finished =
        scaled_rows(&[("fast.c8m8", 1, 1.0), ("slow.c32m2", 2, 1.0), ("fast.c32m2", 4, 1.0)]);
    let runs = format!("{HEADER}{finished}fast.c8m2,1,8,,failed\nslow.c8m2,2,16,,failed\n");
    let rows = Sandbox::with_job("").rank(&runs, "--objective cost");
    let risk = |name, nodes| number(find(&rows, name, nodes), "failure_chance");
    assert!(risk("fast.c8m2", 2) > 0.6 && risk("slow.c8m2", 1) > 0.6);
    assert!(risk("fast.c32m8", 2) < 0.05);
    assert!(number(&rows[0], "failure_chance") < 0.3, "{}", rows[0]);
}

#[test]
fn a_timeout_is_a_lower_bound_that_slows_its_neighbours() {
    let sandbox = Sandbox::with_job("");
    let few = HEADER.to_owned() + &scaled_rows(&[("fast.c32m2", 1, 1.0), ("fast.c32m2", 2, 1.0)]);
    let (before, after) =
        (sandbox.rank(&few, ""), sandbox.rank(&(few + "fast.c32m2,8,256,900,timeout\n"), ""));
    assert!(number(find(&after, "fast.c32m2", 8), "seconds_low") >= 899.0);
    let neighbour = |rows| number(find(rows, "fast.c32m2", 12), "seconds");
    assert!(neighbour(&after) > 1.5 * neighbour(&before));
}

#[test]
fn timings_of_a_changed_command_or_input_are_not_shown_as_measured() {
    let sandbox = Sandbox::with_job("");
    let job = |flags| format!("name = 'job'\ncommand = './solver case.in {flags}'\n");
    let bases = || {
        let rows = sandbox.list("recommend --all", "ranking");
        ["measured", "extrapolated"]
            .map(|basis| rows.iter().filter(|row| row["basis"] == basis).count())
    };
    sandbox.write_job(&job(""));
    sandbox.write("case.in", "steps 100");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("import runs.csv");
    assert_eq!(bases()[0], 7);
    sandbox.write_job(&job("--fine"));
    assert_eq!(bases(), [0, 80]);
    sandbox.write_job(&job(""));
    assert_eq!(bases()[0], 7);
    sandbox.write("case.in", "steps 900");
    assert_eq!(bases(), [0, 80]);
    assert_eq!(sandbox.list("runs", "runs")[0]["changed"], "case.in");

    // One new run gives the level, and the old ones the shape.
    sandbox.write("new.csv", &(HEADER.to_owned() + &scaled_rows(&[("fast.c32m2", 1, 9.0)])));
    sandbox.text("import new.csv");
    let predicted =
        number(find(&sandbox.list("recommend --all", "ranking"), "fast.c32m2", 4), "seconds");
    assert!(
        (predicted / (9.0 * Kind::named("fast.c32m2").seconds(4))).ln().abs() < 0.2,
        "{predicted}"
    );
}

#[test]
fn runs_stored_before_the_job_file_still_notice_a_change() {
    let sandbox = Sandbox::with_job("");
    std::fs::remove_file(sandbox.path("mpick.toml")).unwrap();
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("import runs.csv --workload job --catalog types.csv");
    sandbox.write_job(JOB);
    assert!(sandbox.text("recommend").contains("measured"));
    sandbox.write_job("name = 'job'\ncommand = './other'\n");
    assert!(!sandbox.text("recommend").contains("measured"));
}

#[test]
fn a_declared_work_size_lets_small_runs_predict_a_larger_case() {
    let sandbox = Sandbox::with_job("work_size = 1e6");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("import runs.csv");
    let small = sandbox.list("recommend --all", "ranking");
    let by_flag = sandbox.list("recommend --all --work-size 8e6", "ranking");
    sandbox.write_job("name = 'job'\ncommand = './solver --large'\nwork_size = 8e6");
    let large = sandbox.list("recommend --all", "ranking");
    assert_eq!(large, by_flag);
    assert!(large.iter().all(|row| row["basis"] == "extrapolated"));
    let growth = |nodes| {
        number(find(&large, "fast.c32m2", nodes), "seconds")
            / Kind::named("fast.c32m2").seconds(nodes)
    };
    assert!((6.0..11.0).contains(&growth(1)) && growth(16) < 0.7 * growth(1), "{}", growth(1));
    assert!(number(&large[0], "ranks") > number(&small[0], "ranks"));
}

#[test]
fn other_jobs_in_the_store_teach_what_the_specs_do_not_say() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("one.csv", &(HEADER.to_owned() + &scaled_rows(&[("slow.c32m2", 2, 1.0)])));
    sandbox.text("import one.csv");
    let predicted =
        || number(find(&sandbox.list("recommend --all", "ranking"), "fast.c32m2", 2), "seconds");
    let alone = predicted();

    // On this cluster the fast family is throttled, to half of what its clock suggests.
    for job in 1..=3 {
        let kinds = kinds();
        let runs = kinds.iter().flat_map(|kind| {
            let factor = f64::from(job) * if kind.name.starts_with("fast") { 2.0 } else { 1.0 };
            [1, 4].map(|nodes| (kind.name.as_str(), nodes, factor))
        });
        sandbox.write("other.csv", &(HEADER.to_owned() + &scaled_rows(&runs.collect::<Vec<_>>())));
        sandbox.write("other.toml", &format!("name = 'other{job}'\ncommand = './other{job}'"));
        sandbox.text("import other.csv --job other.toml --catalog types.csv");
    }
    let (helped, truth) = (predicted(), 2.0 * Kind::named("fast.c32m2").seconds(2));
    assert!(
        (helped / truth).ln().abs() < 0.6 * (alone / truth).ln().abs(),
        "{alone} {helped} {truth}"
    );
}

/// Searches a job with planted effects, and gives the errors of those that are found.
fn errors_of_effects(seed: u32) -> [f64; 3] {
    let sandbox = Sandbox::with_job(
        "[factors]\nstripe = ['1M', '16M']\nservers = [0, 4]\ncache = ['off', 'on']",
    );
    let mut runs = "instance_type,nodes,ranks,seconds,stripe,servers,cache\n".to_owned();
    while runs.lines().count() <= 14 {
        sandbox.write("runs.csv", &runs);
        for probe in sandbox.list(&format!("plan --runs runs.csv --seed {seed}"), "probes") {
            let ((name, nodes), level) =
                (named(&probe), |factor: &str| probe["factors"][factor].as_str().unwrap());
            let (stripe, servers, cache) = (level("stripe"), level("servers"), level("cache"));
            let seconds = Kind::named(name).seconds(nodes)
                * if stripe == "16M" { 0.6 } else { 1.0 }
                * if servers == "4" { 1.3 } else { 1.0 };
            runs += &format!(
                "{name},{nodes},{},{seconds},{stripe},{servers},{cache}\n",
                probe["ranks"]
            );
        }
    }
    let answer = sandbox.json("recommend --runs runs.csv");
    let levels = &answer["ranking"][0]["factors"];
    assert_eq!((&levels["stripe"], &levels["servers"]), (&"16M".into(), &"0".into()));
    [("stripe", 0.6), ("servers", 1.3), ("cache", 1.0)].map(|(factor, planted)| {
        let effect =
            answer["effects"].as_array().unwrap().iter().find(|own| own["factor"] == factor);
        (number(effect.unwrap(), "time_ratio") / planted).ln().abs()
    })
}

#[test]
fn the_jobs_own_factors_are_tuned_in_the_same_search() {
    // One search has a dozen runs, which leave an effect in doubt by about a tenth.
    let errors: Vec<f64> = (0..4).flat_map(errors_of_effects).collect();
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(mean < 0.08 && errors.iter().all(|error| *error < 0.2), "{errors:?}");
}

#[test]
fn repeats_that_are_often_slow_or_cut_off_count_against_a_deadline() {
    let sandbox = Sandbox::with_job("");
    let steady =
        format!("{HEADER}fast.c8m2,2,16,550,ok\nfast.c8m2,2,16,555,ok\nfast.c8m2,2,16,560,ok\n");
    let ask = "recommend --runs runs.csv --among runs.csv --deadline 12m";
    sandbox.write("runs.csv", &format!("{steady}fast.c8m2,2,16,1500,ok\n"));
    assert!(String::from_utf8(sandbox.run(ask).stderr).unwrap().contains("set aside"));
    for more in
        ["fast.c8m2,2,16,1500,ok\nfast.c8m2,2,16,1600,ok\n", "fast.c8m2,2,16,7200,timeout\n"]
    {
        sandbox.write("runs.csv", &format!("{steady}{more}"));
        sandbox.refuses(ask, 3, "nothing fits");
    }
}

#[test]
fn a_larger_case_needs_more_memory_and_sizes_are_never_mixed() {
    let sandbox = Sandbox::with_job("work_size = 1\n[needs]\nmemory_total = '100GiB'");
    let runs = HEADER.to_owned() + &scaled_rows(&[("fast.c32m8", 1, 1.0)]);
    for row in sandbox.rank(&runs, "--work-size 8") {
        let (kind, nodes) = (Kind::named(named(&row).0), named(&row).1);
        assert!(kind.cores * kind.gib_per_core * nodes > 800, "{row}");
    }
    sandbox.write_job(JOB);
    let rows = sandbox
        .rank("instance_type,nodes,seconds,work_size\nfast.c8m2,1,100,1\nfast.c8m2,4,300,10\n", "");
    assert_eq!(
        [1, 4].map(|nodes| find(&rows, "fast.c8m2", nodes)["basis"] == "measured"),
        [false, true]
    );
}

#[test]
fn a_run_at_a_level_that_the_job_does_not_list_is_pointed_out() {
    let sandbox = Sandbox::with_job("[factors]\nfs = ['nfs', 'lustre']");
    sandbox.write("runs.csv", "instance_type,nodes,seconds,fs\nfast.c8m2,1,100,lustr\n");
    assert!(
        String::from_utf8(sandbox.run("recommend --runs runs.csv").stderr)
            .unwrap()
            .contains("no level of `fs`")
    );
}

#[test]
fn a_collapse_at_the_largest_scale_is_not_explained_away() {
    let runs = usual_runs() + &scaled_rows(&[("fast.c32m2", 24, 10.0)]);
    assert_eq!(find(&Sandbox::with_job("").rank(&runs, ""), "fast.c32m2", 24)["basis"], "measured");
}
