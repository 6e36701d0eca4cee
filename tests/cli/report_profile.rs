//! A profile's page, and the maps that a job's page takes from one of its runs.

use crate::report::{assert_has, charted, page};
use crate::report_profiles::{PROFILE, profile};
use crate::report_subjects::HOSTILE;
use crate::sandbox::{Kind, Sandbox};
use format::{Header, MAGIC, Peer, Window};
use regex::Regex;
use serde_json::{Value, json};
use std::mem::offset_of;

#[expect(dead_code, reason = "only the layout is needed")]
#[path = "../../src/profile/preload/format.rs"]
mod format;

const IN_A_RUN: &str = ".mpick/profile";
const JOB: &str = "report --store store.sqlite --types fast.c32m2 --objective time --nodes 1,2,4";
const CHARTS: [&str; 4] = ["heat", "traffic", "time-by-rank", "message-sizes"];

fn holding(profile: &Value) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("profile.json", &profile.to_string());
    sandbox
}

fn page_of(profile: &Value) -> String {
    page(&holding(profile), PROFILE)
}

fn change_ranks(profile: &mut Value, change: impl FnMut(&mut Value)) {
    profile["by_rank"].as_array_mut().unwrap().iter_mut().for_each(change);
}

/// The row, first column and length of each stretch of cells in one shade of the key, from 0.
fn shaded(chart: &str, shade: usize) -> Vec<[u32; 3]> {
    let (map, key) = chart.rsplit_once("crispEdges").unwrap();
    let paths = Regex::new(r#"<path stroke="(#\w+)" d="([^"]+)""#).unwrap();
    let colour = &paths.captures_iter(key).nth(shade).unwrap()[1];
    let Some(path) = paths.captures_iter(map).find(|own| &own[1] == colour) else { return vec![] };
    let strokes = Regex::new(r"M(\d+) (\d+)h(\d+)").unwrap();
    strokes.captures_iter(&path[2]).map(|own| [2, 1, 3].map(|i| own[i].parse().unwrap())).collect()
}

/// The bytes of a `T` that is zero but for these fields, each given by its offset.
fn laid_out<T>(fields: &[(usize, u64)]) -> Vec<u8> {
    let mut bytes = vec![0; size_of::<T>()];
    for (offset, value) in fields {
        bytes[*offset..].iter_mut().zip(value.to_le_bytes()).for_each(|(to, byte)| *to |= byte);
    }
    bytes
}

/// Those of four ranks in a ring, of which rank 2 has no CPU for half of seconds 4 to 7 of 10.
fn write_records(sandbox: &Sandbox, folder: &str) {
    let folder = sandbox.path(folder);
    std::fs::create_dir_all(&folder).unwrap();
    for rank in 0..4 {
        let mut bytes = laid_out::<Header>(&[
            (offset_of!(Header, magic), MAGIC),
            (offset_of!(Header, rank), rank),
            (offset_of!(Header, ranks), 4),
            (offset_of!(Header, has_finished), 1),
            (offset_of!(Header, sent_bytes), 4096),
            (offset_of!(Header, windows), 100),
            (offset_of!(Header, peers), 1),
        ]);
        bytes[offset_of!(Header, host)..][..5]
            .copy_from_slice(format!("node{}", rank / 2).as_bytes());
        for i in 0..100 {
            bytes.extend(laid_out::<Window>(&[
                (offset_of!(Window, end), (i + 1) * 100_000_000),
                (offset_of!(Window, mpi), 1000),
                (
                    offset_of!(Window, delayed),
                    if rank == 2 && (40..70).contains(&i) { 5500 } else { 0 },
                ),
            ]));
        }
        bytes.extend(laid_out::<Peer>(&[
            (offset_of!(Peer, rank), (rank + 1) % 4),
            (offset_of!(Peer, messages), 1),
            (offset_of!(Peer, bytes), 4096),
        ]));
        let words = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
        let check = words.fold(0, u64::wrapping_sub);
        bytes[offset_of!(Header, check)..][..8].copy_from_slice(&check.to_le_bytes());
        std::fs::write(folder.join(format!("{rank}.rank")), bytes).unwrap();
    }
}

#[test]
fn records_a_probes_folder_and_their_json_give_the_same_maps() {
    let sandbox = Sandbox::empty();
    write_records(&sandbox, "kept");
    write_records(&sandbox, &format!("probe/{IN_A_RUN}"));
    sandbox.text("profile --read kept --output kept.json");
    let [kept, probe, json] = ["kept", "probe", "kept.json"]
        .map(|path| page(&sandbox, &format!("report profile {path}")));
    for name in ["heat", "traffic"] {
        assert_eq!([charted(&probe, name), charted(&json, name)], [charted(&kept, name); 2]);
    }
    let heat = charted(&kept, "heat");
    assert_eq!(shaded(heat, 6), [[2, 40, 30]]);
    assert_has(heat, &["<td>node1<", ">4.0s<", ">7.0s<", "for want of a CPU", ">host boundary<"]);
    assert_eq!(kept, page(&sandbox, "report profile kept"));
}

#[test]
fn the_page_has_the_terminals_words_and_each_chart_comes_alone() {
    let sandbox = holding(&profile(16, 4, "node"));
    let (page, terminal) = (page(&sandbox, PROFILE), sandbox.text("profile --read profile.json"));
    let words = [
        "16 ranks on 4 hosts ran for 1m40s",
        "70% compute, 15% comm",
        "goes to computing",
        "25.0%",
    ];
    assert_has(&terminal, &words);
    assert_has(&page, &words);
    assert_has(charted(&page, "time-by-rank"), &["rank 15 on node3: 75s compute", "And 4 more."]);
    assert_has(charted(&page, "message-sizes"), &["256 of 64 KiB to under 128 KiB", ">50.0%<"]);
    for name in CHARTS {
        let chart = self::page(&sandbox, &format!("{PROFILE} --chart {name}"));
        assert!(charted(&page, name).contains(chart.trim_end()), "{name}");
    }
    sandbox.refuses(&format!("{PROFILE} --chart x -o x.svg"), 2, &CHARTS.join(", "));
    sandbox.refuses(&format!("{PROFILE} -o profile.json"), 2, "it is not an mpick report");
}

#[test]
fn traffic_runs_from_rows_to_columns_and_says_what_it_lacks() {
    let mut profile = profile(16, 4, "node");
    let whole = page_of(&profile);
    let traffic = charted(&whole, "traffic");
    assert_eq!(shaded(traffic, 6), Vec::from_iter((0..16).map(|row| [row, (row + 1) % 16, 1])));
    // A kibibyte is five shades of a factor of four below a mebibyte.
    assert_eq!(shaded(traffic, 1), Vec::from_iter((0..16).map(|row| [row, (row + 8) % 16, 1])));
    assert_has(traffic, &["all of the 16 MiB", ">512 KiB<", ">2.0 MiB<", "reducing collectives"]);
    profile["by_rank"][5]["sent_to"][0] = json!([9, 1 << 24, 7]);
    change_ranks(&mut profile, |own| own["sent_bytes"] = json!(1 << 24));
    let page = page_of(&profile);
    let traffic = charted(&page, "traffic");
    assert_has(traffic, &["Of the 256 MiB", "88% is not in the matrix"]);
    let first_row = traffic.split("<tr>").nth(2).unwrap();
    assert_has(first_row, &[">5<", ">node1<", ">9<", ">node2<", ">16 MiB<", ">7<"]);
}

#[test]
fn sixteen_thousand_ranks_that_talk_at_random_make_a_small_page() {
    let (mut profile, mut state) = (profile(16_384, 64, "node"), 1_u32);
    let mut random = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state >> 18
    };
    change_ranks(&mut profile, |own| {
        own["sent_to"] = (0..4).map(|_| json!([random(), 1 << (random() % 30), 1])).collect();
    });
    let page = page_of(&profile);
    assert!(page.len() < 300_000, "{}", page.len());
    assert_has(charted(&page, "traffic"), &["two groups of 128 ranks"]);
    assert_has(charted(&page, "heat"), &["the worst of 256 ranks"]);
    assert!(!page.contains("host boundary"));
}

#[test]
fn noise_is_framed_on_the_ranks_that_suffered_and_numbered_from_the_worst() {
    let mut profile = profile(16, 4, "node");
    let mut noise = vec![profile["noise"][0].clone(); 50];
    noise[0]["ranks"] = json!([1, 2, 9]);
    noise[49] = json!({
        "kind": "network", "ranks": [], "start_seconds": 60, "end_seconds": 90,
        "lost_seconds": 20, "slowdown": 2, "is_starved": false,
    });
    profile["noise"] = noise.into();
    let page = page_of(&profile);
    let heat = charted(&page, "heat");
    let frames = |tip: &str| {
        let path = Regex::new(&format!(r#"d="([^"]+)"[^>]*><title>{tip}"#)).unwrap();
        let corners = Regex::new(r"M\S+ (\S+) \S+ (\S+)").unwrap();
        let data = path.captures(heat).expect(tip)[1].to_owned();
        // The 16 rows are 24 pixels high, from pixel 8.
        let row = |pixel: &str| (pixel.parse::<u32>().unwrap() - 8) / 24;
        corners.captures_iter(&data).map(|own| row(&own[1])..row(&own[2])).collect::<Vec<_>>()
    };
    assert_eq!(frames("2: rank 1 and 2 more"), [1..3, 9..10]);
    assert_eq!(frames("1: all ranks").pop(), Some(0..16));
    assert_has(heat, &["<td>all<", ">200%<", ">the network<", "And 10 more."]);
}

#[test]
fn a_run_that_was_only_timed_has_a_page_that_says_so() {
    let sandbox = Sandbox::empty();
    sandbox.text("profile --output profile.json -- true");
    let page = page(&sandbox, PROFILE);
    assert_has(&page, &["The command took", "The run was only timed"]);
    assert!(!page.contains("<section"));
    sandbox.refuses(&format!("{PROFILE} -o x.svg"), 2, "this report has no chart");
}

#[test]
fn one_rank_no_traffic_and_zeros_are_put_in_words() {
    let silence = |own: &mut Value| {
        let zeros = ["sent_bytes", "compute_seconds", "waiting_seconds", "peak_memory_bytes"];
        zeros.into_iter().for_each(|field| own[field] = json!(0));
        own["sent_to"] = json!([[0, 0, 0]]);
    };
    for (ranks, words) in [(1, "only one rank"), (4, "No rank is known to have sent")] {
        let mut profile = profile(ranks, 4, "node");
        change_ranks(&mut profile, silence);
        profile["noise"] = json!([]);
        profile["calls"]["node"]["count"] = json!(0);
        profile["message_sizes"] = json!([{"least_bytes": 0, "most_bytes": 0, "count": 0}]);
        let page = page_of(&profile);
        assert_has(&page, &[words, "No noise was found", "share of the time lost"]);
        assert!(!page.contains("to rank") && !page.contains("message-sizes"));
    }
}

#[test]
fn ranks_without_a_record_are_struck_out_however_many_they_are() {
    let mut profile = profile(4, 4, "node");
    profile["by_rank"].as_array_mut().unwrap().remove(2);
    let page = page_of(&profile);
    let heat = charted(&page, "heat");
    assert_eq!(Vec::from_iter(shaded(heat, 0).iter().map(|[row, ..]| *row)), [0, 1, 1, 3]);
    assert_has(heat, &[">no record<"]);
    assert_has(charted(&page, "traffic"), &[">no record<"]);
    profile["ranks"] = json!(u32::MAX);
    profile["heat"]["ranks_per_row"] = json!(1 << 30);
    let page = page_of(&profile);
    assert_has(&page, &["4294967295 ranks on 1 host"]);
    assert!(page.len() < 100_000, "{}", page.len());
}

#[test]
fn a_damaged_profile_is_refused_with_its_fault() {
    for (field, value, fault) in [
        ("/heat/lost_percent/2", json!([1, 2]), "ragged"),
        ("/heat/lost_percent", json!([[], [], [], []]), "ragged"),
        ("/heat/lost_percent", json!([[1]]), "do not fit its ranks"),
        ("/heat/ranks_per_row", json!(0), "do not fit its ranks"),
        ("/by_rank/0/sent_to/0/0", json!(u32::MAX), "beyond its count of ranks"),
        ("/noise/0/ranks/0", json!(4), "beyond its count of ranks"),
        ("/ranks", json!(0), "beyond its count of ranks"),
        ("/by_rank/3/rank", json!(0), "out of order"),
        ("/message_sizes/0/least_bytes", json!(u64::MAX), "out of order"),
        ("/by_rank", json!([]), "lists no ranks"),
        ("/profiled_seconds", json!(0), "lasts no time"),
        ("/profiled_seconds", json!(1e308), "far too large"),
        ("/by_rank/1/io_seconds", json!(-5), "negative"),
        ("/heat", json!("hot"), "this is not a profile"),
    ] {
        let mut profile = profile(4, 4, "node");
        *profile.pointer_mut(field).unwrap() = value;
        let sandbox = holding(&profile);
        sandbox.refuses(PROFILE, 2, fault);
        assert!(!sandbox.path("report.html").exists());
    }
}

#[test]
fn names_of_hosts_and_calls_are_only_text() {
    let page = page_of(&profile(4, 2, HOSTILE));
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"));
}

/// As if a probe on so many nodes had left its records in a folder of this name.
fn store_probe(sandbox: &Sandbox, name: &str, nodes: u32, noise: f64) {
    write_records(sandbox, &format!("{name}/{IN_A_RUN}"));
    let kind = Kind::named("fast.c32m2");
    let row = format!("{},{nodes},{},0.1,{noise}", kind.name, kind.seconds(nodes));
    sandbox.write(
        "probe.csv",
        &format!("instance_type,nodes,seconds,mpi_fraction,noise_fraction\n{row}\n"),
    );
    sandbox.text("import probe.csv --store store.sqlite");
    let store = rusqlite::Connection::open(sandbox.path("store.sqlite")).unwrap();
    let made_here = "UPDATE runs SET source = ?, origin = ? WHERE id = (SELECT max(id) FROM runs)";
    store.execute(made_here, [sandbox.path(name).to_str().unwrap(), name]).unwrap();
}

#[test]
fn a_jobs_page_maps_the_picks_run_or_else_the_noisiest_or_the_latest() {
    let sandbox = Sandbox::with_job("");
    for (name, nodes, noise) in [("a", 4, 0.0), ("b", 2, 0.2), ("c", 1, 0.0), ("d", 2, 0.0)] {
        store_probe(&sandbox, name, nodes, noise);
    }
    for (name, words) in [
        ("a", "latest profiled run of the pick: 4 x"),
        ("b", "noisiest profiled run: 2 x"),
        ("d", "latest profiled run: 2 x"),
        ("c", "latest profiled run: 1 x"),
    ] {
        let page = page(&sandbox, JOB);
        for map in ["heat", "traffic"] {
            assert_has(charted(&page, map), &[words, &format!("in the folder {name}.")]);
        }
        assert_has(&self::page(&sandbox, &format!("{JOB} --chart traffic")), &[">to rank<"]);
        std::fs::remove_dir_all(sandbox.path(name)).unwrap();
    }
    assert!(!page(&sandbox, JOB).contains("id=\"heat\""));
}

#[test]
fn runs_of_another_version_or_from_a_file_are_not_mapped() {
    let sandbox = Sandbox::with_job("");
    store_probe(&sandbox, "old", 4, 0.02);
    assert_has(&page(&sandbox, JOB), &["in the folder old."]);
    sandbox.write("runs.csv", &sandbox.text("runs --store store.sqlite --format csv"));
    assert!(!page(&sandbox, &format!("{JOB} --runs runs.csv")).contains("id=\"heat\""));
    sandbox.write_job("name = 'job'\ncommand = './solver --finer'\n");
    assert!(!page(&sandbox, JOB).contains("id=\"heat\""));
    store_probe(&sandbox, "new", 4, 0.0);
    assert_has(&page(&sandbox, JOB), &["in the folder new."]);
}
