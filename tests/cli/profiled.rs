//! What runs' profiles do to the answers.

use crate::sandbox::{HEADER, JOB, Kind, Sandbox, find, named, number, usual_runs};
use serde_json::Value;

/// A runs file with more columns. Each run is a type, nodes, a factor on its time, and those cells.
fn runs(columns: &str, runs: &[(&str, u32, f64, &str)]) -> String {
    let rows = runs.iter().map(|(name, nodes, factor, cells)| {
        let kind = Kind::named(name);
        format!(
            "{name},{nodes},{},{},ok,{cells}\n",
            kind.cores * nodes,
            kind.seconds(*nodes) * factor
        )
    });
    format!("{},{columns}\n{}", HEADER.trim(), rows.collect::<String>())
}

/// The usual runs with the same cells added to each, and then more runs.
fn usual_with(columns: &str, cells: &str, more: &[(&str, u32, f64, &str)]) -> String {
    let usual: String =
        usual_runs().lines().skip(1).map(|row| format!("{row},{cells}\n")).collect();
    runs(columns, more) + &usual
}

fn seconds(rows: &[Value], name: &str, nodes: u32) -> f64 {
    number(find(rows, name, nodes), "seconds")
}

fn is_offered(rows: &[Value], name: &str, nodes: u32) -> bool {
    let ranks = f64::from(Kind::named(name).cores * nodes);
    rows.iter().any(|row| named(row) == (name, nodes) && number(row, "ranks") == ranks)
}

/// Both streams, with wrapped lines joined.
fn said(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(arguments);
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn one_profile_says_how_far_the_job_scales() {
    let sandbox = Sandbox::with_job("");
    let at_scale = |share| {
        let rows = sandbox.rank(&runs("mpi_fraction", &[("fast.c8m8", 4, 1.0, share)]), "");
        seconds(&rows, "fast.c8m8", 32)
    };
    let [little, unknown, much] = ["0.01", "", "0.7"].map(at_scale);
    assert!(1.1 * little < unknown && 1.5 * unknown < much, "{little} {unknown} {much}");
}

#[test]
fn small_messages_scale_worse_than_large_ones_and_the_answer_says_which() {
    let sandbox = Sandbox::with_job("");
    let at_scale = |cells, words| {
        let columns = "mpi_fraction,messages_per_second,message_bytes";
        let rows = sandbox.rank(&runs(columns, &[("fast.c8m8", 4, 1.0, cells)]), "");
        assert!(said(&sandbox, "recommend --runs runs.csv").contains(words), "{words}");
        seconds(&rows, "fast.c8m8", 32)
    };
    let small = at_scale("0.5,9000,16", "50% of its time in MPI, on many small messages");
    let large = at_scale("0.5,30,4000000", "it needs network bandwidth");
    assert!(1.2 * large < small, "{large} {small}");
}

#[test]
fn the_answer_names_waiting_files_or_cores_as_the_limit() {
    let sandbox = Sandbox::with_job("");
    for (cells, words) in [
        ("0.4,0.3,0", "waiting for busier ranks"),
        ("0.1,0,0.5", "the file system"),
        ("0.1,0,0", "not the network"),
    ] {
        let columns = "mpi_fraction,wait_fraction,io_fraction";
        sandbox.write("runs.csv", &runs(columns, &[("fast.c8m8", 4, 1.0, cells)]));
        let answer = sandbox.json("recommend --runs runs.csv");
        assert!(answer["limit"].as_str().unwrap().contains(words), "{answer}");
    }
}

#[test]
fn empty_profiles_change_nothing_and_timings_overrule_wrong_ones() {
    let sandbox = Sandbox::with_job("");
    let plain = sandbox.rank(&usual_runs(), "");
    assert_eq!(sandbox.rank(&usual_with("mpi_fraction,noise_fraction", ",0.04", &[]), ""), plain);
    let misled = sandbox.rank(&usual_with("mpi_fraction", "0.95", &[]), "");
    for (name, nodes) in [("fast.c32m2", 8), ("fast.c8m8", 2), ("slow.c32m8", 1)] {
        let ratio = seconds(&misled, name, nodes) / seconds(&plain, name, nodes);
        assert!((0.85..1.15).contains(&ratio), "{name} {ratio}");
    }
}

#[test]
fn a_spreadsheets_profile_is_stored_as_the_profilers_and_survives_an_export() {
    let sandbox = Sandbox::with_job("");
    let header = "Type;Nodes;Time;MPI fraction;Noise-Fraction;Total memory (GiB);Noisy host\n";
    sandbox.write("sheet.csv", &format!("{header}fast.c8m8;2;100;35 %;0,125;1.024,5;node7\n"));
    assert!(!said(&sandbox, "import sheet.csv").contains("do not affect"));
    let details = serde_json::json!({"mpi_fraction": "0.35", "noise_fraction": "0.125",
        "total_memory_gib": "1024.5", "noisy_host": "node7"});
    sandbox.write("export.csv", &sandbox.text("runs --format csv"));
    assert_eq!(sandbox.list("import export.csv --dry-run", "runs")[0]["details"], details);
    sandbox.text("import export.csv");
    let stored = sandbox.list("runs", "runs");
    assert_eq!((stored.len(), &stored[0]["details"]), (1, &details));
    sandbox.write("sheet.csv", &format!("{header}fast.c8m8;2;100;35;;;\n"));
    sandbox.refuses("import sheet.csv", 2, "line 2: mpi_fraction `35` is over 1");
}

/// 200 GiB that the ranks divide.
const DIVIDED: [(&str, u32, f64, &str); 2] =
    [("fast.c32m8", 1, 1.0, "203.2"), ("fast.c32m8", 4, 1.0, "212.8")];

#[test]
fn measured_memory_excludes_what_cannot_hold_the_job_and_declared_needs_still_hold() {
    let sandbox = Sandbox::with_job("");
    let rows = sandbox.rank(&runs("total_memory_gib", &DIVIDED), "");
    assert!(!is_offered(&rows, "fast.c32m2", 2) && is_offered(&rows, "fast.c32m2", 4));
    assert!(!is_offered(&rows, "fast.c8m8", 2) && is_offered(&rows, "fast.c8m8", 4));
    let why = said(&sandbox, "recommend --runs runs.csv --nodes 1-4 --why slow.c8m2");
    assert!(why.contains("left out: by the measured peak memory"), "{why}");
    assert!(said(&sandbox, "recommend --runs runs.csv").contains("Memory: By the measured peaks"));
    sandbox.write_job(&format!("{JOB}needs.memory_total = '400GiB'"));
    assert!(!is_offered(&sandbox.rank(&runs("total_memory_gib", &DIVIDED), ""), "fast.c32m2", 4));
}

#[test]
fn memory_that_every_rank_holds_leaves_cores_idle_once_two_rank_counts_show_it() {
    let sandbox = Sandbox::with_job("");
    let each_4_gib = [("fast.c8m8", 1, 1.0, "32"), ("fast.c8m8", 4, 1.0, "128")];
    let rows = sandbox.rank(&runs("total_memory_gib", &each_4_gib[..1]), "");
    assert!(!is_offered(&rows, "fast.c8m2", 1) && is_offered(&rows, "fast.c32m2", 4));
    let rows = sandbox.rank(&runs("total_memory_gib", &each_4_gib), "");
    assert!(!is_offered(&rows, "fast.c32m2", 4));
    assert_eq!(number(find(&rows, "fast.c32m2", 4), "ranks_per_node"), 12.0);
}

#[test]
fn a_configuration_that_finished_is_never_excluded() {
    let sandbox = Sandbox::with_job("");
    let unprofiled = [&DIVIDED[..], &[("fast.c8m8", 1, 1.0, "")]].concat();
    let rows = sandbox.rank(&runs("total_memory_gib", &unprofiled), "");
    assert!(is_offered(&rows, "fast.c8m8", 1) && !is_offered(&rows, "fast.c8m2", 1));
    // A sum that its nodes could not have held is of pages that the ranks share.
    let shared = runs("rank_memory_gib,total_memory_gib", &[("fast.c32m8", 1, 1.0, "20,640")]);
    assert!(is_offered(&sandbox.rank(&shared, ""), "fast.c32m2", 1));
}

#[test]
fn the_floor_follows_the_work_size_but_no_other_change() {
    let sandbox = Sandbox::with_job("work_size = 100\n");
    sandbox.write("runs.csv", &runs("total_memory_gib", &DIVIDED));
    sandbox.text("import runs.csv");
    let offers = |flags: &str, nodes| {
        is_offered(
            &sandbox.list(&format!("recommend --all {flags}"), "ranking"),
            "fast.c32m2",
            nodes,
        )
    };
    assert!(!offers("", 2) && offers("--work-size 50", 2));
    assert!(offers("", 4) && !offers("--work-size 200", 4));
    sandbox.write_job("name = 'job'\ncommand = './solver --lean'\nwork_size = 100\n");
    assert!(offers("", 2));
}

#[test]
fn a_level_that_was_not_measured_has_no_floor() {
    let sandbox = Sandbox::with_job("factors.solver = ['lean', 'direct']\n");
    let direct = runs("solver,total_memory_gib", &[("fast.c32m8", 1, 1.0, "direct,200")]);
    let rows = sandbox.rank(&direct, "");
    let small = rows.iter().filter(|row| named(row) == ("fast.c32m2", 1));
    let levels: Vec<_> =
        small.filter(|row| row["ranks"] == 32).map(|row| &row["factors"]["solver"]).collect();
    assert_eq!(levels, ["lean"]);
}

#[test]
fn the_first_round_goes_on_once_memory_is_measured() {
    let sandbox = Sandbox::with_job("");
    let round = sandbox.list("plan", "probes");
    let (name, nodes) = named(&round[0]);
    sandbox.write("runs.csv", &runs("total_memory_gib", &[(name, nodes, 1.0, "1")]));
    let rest = sandbox.list("plan --runs runs.csv", "probes");
    assert!(rest.iter().map(named).eq(round[1..].iter().map(named)), "{rest:?}");
}

const NOISE: &str = "noise_fraction,noisy_host";
const NOISY: (&str, u32, f64, &str) = ("fast.c32m2", 8, 2.0, "0.5,node7");

#[test]
fn a_noisy_run_counts_for_less_until_a_clean_repeat_replaces_it() {
    let sandbox = Sandbox::with_job("");
    let truth = Kind::named(NOISY.0).seconds(NOISY.1);
    let rows = sandbox.rank(&usual_with(NOISE, ",", &[NOISY]), "");
    assert_eq!(find(&rows, NOISY.0, NOISY.1)["basis"], "predicted");
    assert!(seconds(&rows, NOISY.0, NOISY.1) < 1.3 * truth);
    let warning = "lost 50% of the time to noise, worst on node7";
    assert!(said(&sandbox, "recommend --runs runs.csv").contains(warning));
    let clean = (NOISY.0, NOISY.1, 1.0, "0.01,");
    let never_noisy = sandbox.rank(&usual_with(NOISE, ",", &[clean]), "");
    for order in [[NOISY, clean], [clean, NOISY]] {
        assert_eq!(sandbox.rank(&usual_with(NOISE, ",", &order), ""), never_noisy);
        assert!(!said(&sandbox, "recommend --runs runs.csv").contains("noise"));
    }
}

#[test]
fn plan_repeats_a_noisy_run_twice_at_most_and_within_its_limits() {
    let sandbox = Sandbox::with_job("");
    let is_repeated = |noisy_runs, flags: &str| {
        sandbox.write("runs.csv", &usual_with(NOISE, ",", &vec![NOISY; noisy_runs]));
        let plan = sandbox.json(&format!("plan --runs runs.csv {flags}"));
        named(&plan["probes"][0]) == (NOISY.0, NOISY.1) && plan["worth_probing"] == true
    };
    assert!(is_repeated(1, "--probes 9") && !is_repeated(2, "--probes 9"));
    assert!(!is_repeated(1, "--planned-runs 2"));
    assert!(is_repeated(2, "") && !is_repeated(3, ""));
    let rows = sandbox.list("recommend --runs runs.csv --all", "ranking");
    assert_eq!(find(&rows, NOISY.0, NOISY.1)["basis"], "measured");
    assert!(said(&sandbox, "recommend --runs runs.csv").contains("No repeat was clean"));
}

#[test]
fn a_job_whose_only_run_was_noisy_still_has_an_answer() {
    let sandbox = Sandbox::with_job("");
    let rows = sandbox.rank(&runs(NOISE, &[(NOISY.0, NOISY.1, 1.0, "1,")]), "");
    assert!(rows.iter().all(|row| number(row, "seconds") > 0.0 && row["basis"] != "measured"));
}

#[test]
fn probe_repeats_a_noisy_run() {
    let sandbox = crate::probe::job("echo took 100", "timing.pattern = 'took (\\S+)'\n");
    sandbox.write(
        "noisy.csv",
        "instance_type,nodes,ranks,seconds,noise_fraction\nlocal,1,8,170,0.4\n",
    );
    sandbox.text("import noisy.csv");
    sandbox.text("probe --yes --ranks 8");
    assert_eq!(sandbox.read("calls"), b"8\n");
    assert_eq!(number(&sandbox.list("recommend --ranks 8", "ranking")[0], "seconds"), 100.0);
}

#[test]
fn a_probe_that_noise_pushed_past_its_timeout_is_repeated_and_a_clean_repeat_clears_it() {
    let sandbox = Sandbox::with_job("");
    let cut_off = usual_with(NOISE, ",", &[NOISY]).replacen(",ok,", ",timeout,", 1);
    sandbox.write("runs.csv", &cut_off);
    assert_eq!(named(&sandbox.json("plan --runs runs.csv")["probes"][0]), (NOISY.0, NOISY.1));
    let clean = runs(NOISE, &[(NOISY.0, NOISY.1, 1.0, "0.01,")]);
    let rows = sandbox.rank(&(cut_off + clean.lines().last().unwrap()), "");
    assert_eq!(number(find(&rows, NOISY.0, NOISY.1), "failure_chance"), 0.0);
}
