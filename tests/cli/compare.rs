//! `compare`, on examples that are worked out in the comments.

use crate::sandbox::{Sandbox, number};
use serde_json::Value;

const TYPES: &str = "provider,instance_type,cores,memory_gib,price_per_hour,boot_seconds,minimum_seconds\n\
                     campus,rack,16,64,0,0,0\ncloud,vm.half,16,64,1,0,0\ncloud,big,32,128,2,360,0\n\
                     cloud,secret,16,64,,0,0\n";
const COLUMNS: &str = "workload,instance_type,nodes,seconds,status,environment\n";
const COMPARE: &str = "compare campus cloud --runs runs.csv";
/// $43,800 over ten years and $4,380 a year come to $1 an hour.
const OWNING: &str = "--purchase $43,800 --life 10 --running-cost 4.38k";

fn with_runs(rows: &str) -> Sandbox {
    let sandbox = Sandbox::with_job("");
    sandbox.write("types.csv", TYPES);
    let rows: Vec<String> = rows
        .split_whitespace()
        .map(|row| format!("{row}{}", ",".repeat(5 - row.matches(',').count())))
        .collect();
    sandbox.write("runs.csv", &(COLUMNS.to_owned() + &rows.join("\n")));
    sandbox
}

#[track_caller]
fn assert_near(record: &Value, field: &str, expected: f64) {
    let found = number(record, field);
    assert!((found / expected - 1.0).abs() < 1e-3, "{field} is {found}, not {expected}");
}

fn overall(rows: &str, flags: &str) -> Value {
    with_runs(rows).json(&format!("{COMPARE} {flags}"))["overall"].clone()
}

#[test]
fn slowdown_is_by_scale_at_equal_cores_and_not_equal_nodes() {
    let sandbox = with_runs("a,rack,2,1000 a,rack,8,300 a,big,1,1100 a,big,4,600");
    let answer = sandbox.json(COMPARE);
    for (scale, (cores, slowdown)) in [(32.0, 1.1), (128.0, 2.0)].into_iter().enumerate() {
        assert_near(&answer["scales"][scale], "most_cores", cores);
        assert_near(&answer["scales"][scale], "slowdown", slowdown);
    }
    assert_near(&answer["overall"], "slowdown", 2.2_f64.sqrt());
    // A lone run is taken to vary by 4%, so the ratio of two reaches 1.2816 x 0.04 x sqrt(2).
    assert_near(&answer["scales"][1], "slowdown_high", 2.0 * 0.0725_f64.exp());
    assert!(sandbox.text(COMPARE).contains("says nothing of other jobs"));
}

#[test]
fn repeats_that_agree_narrow_the_range_and_scattered_ones_widen_it() {
    let width = |cloud: &[u32]| {
        let rows: String = cloud.iter().map(|t| format!("a,rack,1,100 a,vm.half,1,{t} ")).collect();
        let all = overall(&rows, "");
        assert_near(&all, "slowdown", 2.0);
        (number(&all, "slowdown_high") / number(&all, "slowdown_low")).ln()
    };
    let (alone, steady, noisy) =
        (width(&[200]), width(&[200; 5]), width(&[130, 160, 200, 260, 300]));
    assert!(steady < alone / 3.0 && noisy > 2.0 * alone, "{steady} {alone} {noisy}");
}

#[test]
fn the_range_holds_the_spread_between_jobs_and_each_job_counts_once() {
    // Slowdowns of 1, 2 and 4: their logs have a deviation of ln 2, and t(0.9, 2) is 1.8856.
    let all = overall(
        "a,rack,1,100 a,vm.half,1,100 b,rack,1,50 b,vm.half,1,100 \
         c,rack,1,80 c,vm.half,1,320 c,rack,2,40 c,vm.half,2,160",
        "",
    );
    assert_near(&all, "slowdown", 2.0);
    assert_near(&all, "slowdown_high", 2.0 * 2_f64.powf(1.8856 / 3_f64.sqrt()));
    assert_near(&all, "least_job_slowdown", 1.0);
    assert_near(&all, "most_job_slowdown", 4.0);
}

#[test]
fn an_interpolated_time_is_marked_and_none_is_extrapolated() {
    // Midway in log cores between 900 s and 400 s is 600 s.
    let sandbox = with_runs("a,rack,1,900 a,rack,4,400 a,big,1,720 a,big,8,300 alone,rack,1,5");
    let answer = sandbox.json(COMPARE);
    let [pair] = &answer["pairs"].as_array().unwrap()[..] else { panic!("{answer}") };
    assert_near(pair, "first_seconds", 600.0);
    assert_near(pair, "slowdown", 1.2);
    assert_eq!([&pair["first_basis"], &pair["second_basis"]], ["interpolated", "measured"]);
    assert!(number(pair, "slowdown_high") > 1.2 * 1.15, "{pair}");
    let text = sandbox.text(COMPARE);
    for said in [
        "campus interpolated from 16 and 64",
        "a at 256 cores: outside the 16-64 cores that campus ran it on",
        "a at 64 cores: the nearest runs on cloud are over 4 times apart",
        "alone at 16 cores: no run of it finished on cloud",
    ] {
        assert!(text.contains(said), "{text}");
    }
    with_runs("a,rack,1,900 a,big,1,500").refuses(COMPARE, 3, "campus ran it only on 16 cores");
}

#[test]
fn a_failure_is_no_timing_and_the_fastest_of_several_types_counts() {
    let sandbox =
        with_runs("a,rack,2,100 a,vm.half,2,300 a,big,1,150 a,big,1,2,failed a,big,1,9,timeout");
    assert_near(&sandbox.json(COMPARE)["overall"], "slowdown", 1.5);
    let text = sandbox.text(COMPARE);
    assert!(text.contains("2 runs on cloud failed") && text.contains("Where cloud ran"), "{text}");
}

#[test]
fn cases_of_other_sizes_are_not_paired() {
    let sandbox = with_runs("");
    sandbox.write(
        "runs.csv",
        "instance_type,nodes,seconds,work_size\nrack,1,10,1\nrack,1,80,8\nvm.half,1,120,8\n",
    );
    let answer = sandbox.json(COMPARE);
    assert_near(&answer["overall"], "slowdown", 1.5);
    assert_eq!(answer["left_out"][0]["job"], "the job (size 1)");
}

#[test]
fn stored_runs_are_compared_unless_the_command_has_changed() {
    let sandbox = with_runs("job,rack,1,100 job,vm.half,1,130");
    sandbox.text("import runs.csv");
    sandbox.write_job("name = 'job'\ncommand = './solver --fast'\n");
    sandbox.write("runs.csv", "instance_type,nodes,seconds\nvm.half,1,10\nvm.half,1,11\n");
    sandbox.text("import runs.csv");
    assert_near(&sandbox.json("compare campus cloud")["overall"], "slowdown", 1.3);
    sandbox.refuses("compare campus cloud", 0, "left out 2 runs");
}

#[test]
fn platforms_are_chosen_by_provider_type_or_any_column() {
    let sandbox = with_runs(
        "a,vm.half,1,100,,metal a,vm.half,1,100,,metal a,vm.half,1,125,,KVM a,vm.half,1,125,,KVM \
         a,rack,1,50 b,rack,1,10 b,vm.half,1,80,,KVM",
    );
    for (platforms, slowdown) in [
        ("environment=metal Environment=kvm", 1.25),
        ("metal kvm", 1.25),
        ("kvm metal", 0.8),
        ("'vm.*,environment!=kvm' 'type=vm.half,environment=k*|xen'", 1.25),
        ("environment= metal", 2.0),
        ("rack cloud --where workload=b", 8.0),
    ] {
        let answer = sandbox.json(&format!("compare {platforms} --runs runs.csv"));
        assert_near(&answer["overall"], "slowdown", slowdown);
    }
    sandbox.refuses(COMPARE, 0, "differ in `environment` (KVM, metal)");
}

#[test]
fn a_wrong_platform_or_sum_is_explained() {
    let sandbox = with_runs("a,rack,1,9,,metal a,secret,1,9,,kvm kvm,rack,1,9");
    for (arguments, message) in [
        ("campus cloudd", "did you mean `cloud`"),
        ("campus enviroment=kvm", "did you mean `environment`"),
        ("campus environment=xen", "the runs have kvm, metal"),
        ("campus kvm", "in the columns environment and workload"),
        ("campus metal", "runs.csv, line 2: this run is of both"),
        ("campus cloud,metal", "no run meets all of"),
        ("campus cloud,", "COLUMN=VALUE"),
        ("campus cloud --first-wait 5", "a time with a unit"),
        ("campus cloud --purchase 5", "--life"),
        ("campus cloud --purchase 5 --life 0 --running-cost 1", "0.1 to 30 years"),
        (&format!("campus cloud {OWNING}"), "secret has no on-demand price"),
        (&format!("cloud campus {OWNING}"), "name the owned platform first"),
    ] {
        sandbox.refuses(&format!("compare {arguments} --runs runs.csv"), 2, message);
    }
    sandbox.refuses("compare campus cloud", 2, "mpick import");
}

#[test]
fn turnaround_has_each_sides_wait_and_boot() {
    // Campus: 2 h + 1 h. Cloud: 4 min + 6 min + 1.5 h. It starts 6,600 s sooner and loses half a
    // second in each, so runs of 13,200 s finish together.
    let runs = "a,rack,2,3600 a,big,1,5400";
    let all = overall(runs, "--first-wait 2h --second-wait 4m");
    assert_near(&all, "first_turnaround_seconds", 10_800.0);
    assert_near(&all, "second_turnaround_seconds", 6000.0);
    assert_near(&all, "even_run_seconds", 13_200.0);
    let text = with_runs(runs).text(&format!("{COMPARE} --first-wait 2h --second-wait 4m"));
    assert!(text.contains("under 3h40m on campus is back sooner from cloud"), "{text}");

    let all = overall(runs, "--first-boot 1m --second-boot 2m --second-wait 0");
    assert_near(&all, "second_turnaround_seconds", 5520.0);
    assert!(all["even_run_seconds"].is_null());
}

#[test]
fn owning_breaks_even_sooner_against_a_slower_cloud() {
    // Two owned nodes for an hour, against 2.4 h and 0.1 h of boot at $2: $2.50 for a node's hour.
    let slow = "a,rack,2,3600 a,big,1,8640";
    let all = overall(slow, OWNING);
    assert_near(&all, "rent_per_owned_node_hour", 2.5);
    assert_near(&all, "break_even_utilisation", 0.4);
    assert_near(&all, "break_even_utilisation_low", 0.4 / 0.0725_f64.exp());
    assert_near(
        &overall(slow, &format!("{OWNING} --busy-cost 0.5")),
        "break_even_utilisation",
        0.5,
    );
    assert!(with_runs(slow).text(&format!("{COMPARE} {OWNING}")).contains("cheaper above 40%"));

    // 0.4 h and the boot cost $1, which is $0.50 for a node's hour.
    let fast = "a,rack,2,3600 a,big,1,1440";
    assert_near(&overall(fast, OWNING), "break_even_utilisation", 2.0);
    assert!(
        overall(fast, &format!("{OWNING} --busy-cost 0.6"))["break_even_utilisation"].is_null()
    );
    assert!(with_runs(fast).text(&format!("{COMPARE} {OWNING}")).contains("at any utilisation"));
}

#[test]
fn csv_has_the_bands_or_the_pairs_and_no_formula() {
    let sandbox = with_runs("=a(),rack,1,100 =a(),vm.half,1,150 =a(),rack,2,50 =a(),vm.half,2,100");
    let column = |flags: &str, name: &str| -> Vec<String> {
        let text = sandbox.text(&format!("{COMPARE} --format csv {flags}"));
        let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
        rows.map(|row: csv::Result<std::collections::HashMap<String, String>>| {
            row.unwrap()[name].clone()
        })
        .collect()
    };
    assert_eq!(column("", "most_cores"), ["16", "32"]);
    assert_eq!(column("--pairs", "job"), ["'=a()", "'=a()"]);
    assert_eq!(column("--pairs", "second_seconds"), ["150.0", "100.0"]);
}

#[test]
fn a_trace_gives_the_wait_of_jobs_of_the_same_size() {
    let job = |wait: i32, cores: u32| {
        format!("1 0 {wait} 60 {cores} -1 -1 -1 -1 -1 1 1 -1 -1 -1 -1 -1 -1\n")
    };
    let sandbox = with_runs(
        "a,rack,1,900 a,vm.half,1,900 a,rack,8,200 a,vm.half,8,200 a,rack,64,50 a,vm.half,64,50",
    );
    // Small jobs wait a minute. Large ones wait 100, 200, ... 4,000 s: 2,050 s on average.
    let large: String = (1..=40).map(|place| job(100 * place, 120)).collect();
    sandbox.write("jobs.swf", &(job(60, 16).repeat(40) + &large + &job(-1, 16)));
    let scales = sandbox.list(&format!("{COMPARE} --first-trace jobs.swf"), "scales");
    assert_near(&scales[0], "first_turnaround_seconds", 960.0);
    assert_near(&scales[1], "first_turnaround_seconds", 2250.0);
    assert_near(&scales[1], "first_turnaround_seconds_high", 3800.0);
    let is_borrowed: Vec<_> =
        scales.iter().map(|own| &own["first_wait_is_of_other_sizes"]).collect();
    assert_eq!(is_borrowed, [false, false, true]);
    assert!(
        sandbox
            .text(&format!("{COMPARE} --second-trace jobs.swf"))
            .contains("waits of other sizes")
    );

    sandbox.write("jobs.swf", &job(-1, 16));
    sandbox.refuses(&format!("{COMPARE} --first-trace jobs.swf"), 2, "gives no job's wait");
}

#[test]
fn a_three_year_rate_is_set_beside_owning_where_it_is_known() {
    // 2.4 h at $0.50, for two owned nodes' hour.
    let sandbox = with_runs("a,rack,2,3600 a,big,1,8640");
    let rent =
        |flags: &str| sandbox.json(&format!("{COMPARE} {OWNING} {flags}"))["overall"].clone();
    assert!(rent("")["committed_rent_per_owned_node_hour"].is_null());
    sandbox.write("terms.csv", "instance_type,committed_3y\nbig,0.5\n");
    assert_near(&rent("--catalog terms.csv"), "committed_rent_per_owned_node_hour", 0.6);
}

#[test]
fn no_time_is_interpolated_between_two_providers_families_of_one_name() {
    let pairs = |provider: &str| {
        let sandbox = with_runs("a,rack,1,900 a,rack,2,500 a,x.one,1,1000 a,x.two,4,300");
        let types = format!("campus,rack,r,16,64\ncloud,x.one,x,16,64\n{provider},x.two,x,16,64\n");
        sandbox.write(
            "types.csv",
            &format!("provider,instance_type,family,cores,memory_gib\n{types}"),
        );
        sandbox.list("compare campus x.* --runs runs.csv", "pairs").len()
    };
    assert_eq!([pairs("cloud"), pairs("rival")], [2, 1]);
}

#[test]
fn a_factor_declared_after_the_import_keeps_its_levels_apart() {
    let sandbox = Sandbox::with_job("");
    let rows = "slow.c8m2,1,100,a\nslow.c8m2,1,300,b\nfast.c8m2,1,50,a\n";
    sandbox.write("runs.csv", &format!("type,nodes,seconds,stripe\n{rows}"));
    sandbox.text("import runs.csv");
    sandbox.write_job(&format!("{}[factors]\nstripe = ['a', 'b']", crate::sandbox::JOB));
    for source in ["", "--runs runs.csv"] {
        let overall = &sandbox.json(&format!("compare slow* fast* {source}"))["overall"];
        assert_eq!(overall["first_seconds"], 100.0, "{source}");
    }
}
