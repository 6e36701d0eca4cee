//! `mpick overlap` on the programs of `tests/overlap`. The system tests run the patched ones.

use crate::sandbox::{HEADER, Sandbox, number};
use serde_json::Value;
use std::process::Command;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/overlap");
const SHIFT: &str = "void shift(int to) {
\tstatic double a[900], b[900], c[900];
\tMPI_Status status;
\tMPI_Send(a, 900, MPI_DOUBLE, to, 0, MPI_COMM_WORLD);
\tMPI_Recv(b, 900, MPI_DOUBLE, to, 0, MPI_COMM_WORLD, &status);
\tfor (int i = 0; i < 900; i++)
\t\tc[i] = a[i] + 1; // caf?
\tc[0] = b[0];
}";
const SHIFT_PATCHED: &str = "void shift(int to) {
\tstatic double a[900], b[900], c[900];
\tMPI_Request requests[2];
\tint done = 0;
\tMPI_Isend(a, 900, MPI_DOUBLE, to, 0, MPI_COMM_WORLD, &requests[0]);
\tMPI_Irecv(b, 900, MPI_DOUBLE, to, 0, MPI_COMM_WORLD, &requests[1]);
\tfor (int i = 0; i < 900; i++) {
\t\tif (!done && i % 1024 == 0)
\t\t\tMPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
\t\tc[i] = a[i] + 1; // caf?
\t}
\tMPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
\tc[0] = b[0];
}";

fn said<'a>(finding: &'a Value, field: &str) -> &'a str {
    finding[field].as_str().unwrap()
}

fn verdicts(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let findings = sandbox.list(&format!("overlap {arguments}"), "findings");
    findings
        .iter()
        .map(|own| format!("{}: {}", said(own, "verdict"), said(own, "reason")))
        .collect()
}

#[test]
fn every_call_gets_the_verdict_that_its_comment_expects() {
    let (sandbox, mut wrong, mut programs) = (Sandbox::empty(), Vec::new(), 0);
    for entry in ["sound", "traps", "other"]
        .iter()
        .flat_map(|own| std::fs::read_dir(format!("{PROGRAMS}/{own}")).unwrap())
    {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let findings = sandbox.list(&format!("overlap '{}'", path.display()), "findings");
        assert_eq!(findings.len(), text.matches(" expect ").count(), "{path:?}");
        for finding in findings {
            let line = text.lines().nth(number(&finding, "line") as usize - 1).unwrap();
            let expected = line.split_once(" expect ").unwrap().1;
            let (verdict, words) = expected.split_once(':').unwrap_or((expected, ""));
            if said(&finding, "verdict") != verdict
                || !said(&finding, "reason").contains(words.trim())
            {
                wrong.push(format!("expected {expected}: {finding}"));
            }
        }
        programs += 1;
    }
    assert!(wrong.is_empty() && programs > 30, "{}", wrong.join("\n"));
}

#[test]
fn a_patch_keeps_tabs_line_endings_and_latin_1_and_both_tools_apply_it() {
    let saved = |text: &str| {
        text.replace('\n', "\r\n")
            .bytes()
            .map(|own| if own == b'?' { 0xe9 } else { own })
            .collect::<Vec<_>>()
    };
    for tool in ["patch -p1 --binary <", "git apply"] {
        let sandbox = Sandbox::empty();
        std::fs::create_dir(sandbox.path("my src")).unwrap();
        std::fs::write(sandbox.path("my src/a.c"), saved(SHIFT)).unwrap();
        std::fs::write(sandbox.path("diff"), sandbox.run("overlap --patch .").stdout).unwrap();
        assert_eq!(sandbox.read("my src/a.c"), saved(SHIFT));
        let applied = Command::new("sh")
            .args(["-c", &format!("{tool} diff")])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert!(applied.status.success(), "{applied:?}");
        assert_eq!(
            sandbox.read("my src/a.c").escape_ascii().to_string(),
            saved(SHIFT_PATCHED).escape_ascii().to_string()
        );
        assert_eq!(sandbox.text("overlap --patch ."), "");
    }
}

#[test]
fn reductions_are_patched_on_request() {
    let path = format!("'{PROGRAMS}/traps/sums.c' --reorder-reductions");
    assert_eq!(
        verdicts(&Sandbox::empty(), &path).iter().filter(|own| own.starts_with("patch")).count(),
        2
    );
}

#[test]
fn a_header_must_be_found_and_its_macros_count() {
    let sandbox = Sandbox::empty();
    sandbox
        .write("a.c", &format!("#include \"names.h\"\n{}", SHIFT.replace("a[i] + 1", "INPUT[i]")));
    assert!(verdicts(&sandbox, "a.c")[0].starts_with("refused: `INPUT` is not declared"));
    std::fs::create_dir(sandbox.path("include")).unwrap();
    for (array, verdict) in [("a", "patch"), ("b", "needed")] {
        sandbox.write(
            "include/names.h",
            &format!("#ifndef NAMES_H\n#define NAMES_H\n#define INPUT {array}\n#endif\n"),
        );
        assert!(verdicts(&sandbox, "a.c -I include")[0].starts_with(verdict));
    }
    sandbox.write("a.c", &format!("#include \"names.h\"\n{SHIFT}"));
    assert!(verdicts(&sandbox, "a.c")[0].starts_with("refused: \"names.h\" was not found"));
}

#[test]
fn what_another_source_does_can_stop_a_patch() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.c", SHIFT);
    let collectives = format!("'{PROGRAMS}/sound/collectives.c'");
    for (source, other, words) in [
        ("a.c", "MPI_ANY_SOURCE", "order of messages"),
        ("a.c", "MPI_Win_create", "any memory"),
        (&collectives, "MPI_Bcast", "another source"),
    ] {
        sandbox.write("b.f90", &format!("call {other}\nend\n"));
        assert!(
            verdicts(&sandbox, &format!("{source} b.f90")).iter().any(|own| own.contains(words)),
            "{other}"
        );
    }
}

#[test]
fn a_profile_orders_the_findings_and_may_change_the_pick() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("a.c", SHIFT);
    let records = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/records-1/clean-lammps");
    let mut profile = sandbox.json(&format!("profile --read '{records}'"));
    let half = number(&profile, "profiled_seconds") / 2.0;
    for rank in profile["by_rank"].as_array_mut().unwrap() {
        (rank["compute_seconds"], rank["communication_seconds"], rank["waiting_seconds"]) =
            (half.into(), half.into(), 0.0.into());
    }
    let total = |seconds: f64| serde_json::json!({"count": 900, "bytes": 9000, "seconds": seconds});
    profile["calls"] = serde_json::json!({"MPI_Send": total(half / 2.0), "MPI_Recv": total(half)});
    sandbox.write("profile.json", &profile.to_string());
    sandbox.write("runs.csv", &format!("{HEADER}fast.c8m2,1,8,1000,ok\nfast.c8m2,2,16,1200,ok\n"));
    let command = "overlap a.c --profile profile.json --runs runs.csv --types fast.c8m2 --nodes 1-2 --objective time";
    let answer = sandbox.json(command);
    assert_eq!(said(&answer["findings"][0], "call"), "MPI_Recv");
    assert!((number(&answer["saving"], "seconds") / half - 0.75).abs() < 1e-6, "{answer}");
    let nodes = ["now", "overlapped"].map(|own| number(&answer["recommendation"][own], "nodes"));
    assert_eq!(nodes, [1.0, 2.0]);
    assert!(sandbox.text(command).contains("it would change"));
    assert!(sandbox.text("overlap a.c --profile profile.json").contains("no pick"));
}

#[test]
fn the_table_fits_and_csv_has_every_finding() {
    let sandbox = Sandbox::empty();
    sandbox.write("common.h", include_str!("../overlap/common.h"));
    sandbox.write("a.c", &include_str!("../overlap/traps/parameters.c").replace("../", ""));
    let text = sandbox.text("overlap a.c");
    assert!(
        text.contains("a.c:5: MPI_Sendrecv in step: refused") && text.contains("`restrict`"),
        "{text}"
    );
    assert!(text.lines().all(|line| line.len() <= 100), "{text}");
    assert!(
        sandbox.text("overlap a.c --format csv").contains("\na.c,5,step,MPI_Sendrecv,refused,")
    );
}

#[test]
fn bad_input_is_named_and_odd_code_is_left_alone() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("overlap .", 2, "no C, C++ or free-form Fortran");
    sandbox.refuses("overlap gone.c", 2, "gone.c: cannot read it");
    sandbox.write("old.f", "      END\n");
    sandbox.refuses("overlap old.f", 2, "fixed-form");
    sandbox.write("a.c", "\0");
    sandbox.refuses("overlap a.c", 2, "binary");
    sandbox.refuses(&format!("overlap --patch '{PROGRAMS}/sound/line.c'"), 2, "below this folder");
    let doubling: String =
        (0..40).map(|own| format!("#define M{own} M{0} + M{0}\n", own + 1)).collect();
    let deep = format!("{}1{}", "(".repeat(9000), ")".repeat(9000));
    for odd in [
        SHIFT.replace("b[0];", "b[0] ] {"),
        SHIFT.replace("+ 1", &format!("+ {deep}")),
        doubling + &SHIFT.replace("+ 1", "+ M0"),
    ] {
        sandbox.write("a.c", &odd);
        assert_eq!(sandbox.text("overlap --patch a.c"), "");
    }
}
