//! Whatever is read from a file is read the same from a pipe.

use crate::sandbox::Sandbox;
use std::io::Write;
use std::process::{Output, Stdio};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

/// Sends the bytes so many times, or until mpick has had enough.
fn piped(sandbox: &Sandbox, arguments: &str, bytes: &[u8], times: usize) -> Output {
    let mut command = sandbox.command(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || (0..times).try_for_each(|_| pipe.write_all(bytes)));
        child.wait_with_output().unwrap()
    })
}

fn assert_says(output: &Output, code: i32, message: &str) {
    let said = String::from_utf8_lossy(&[&*output.stdout, &*output.stderr].concat()).into_owned();
    assert!(output.status.code() == Some(code) && said.contains(message), "{said}");
}

#[test]
fn every_format_comes_through_a_pipe_as_the_same_runs() {
    let samples =
        ["runs.csv", "lammps.log", "wrf.log", "jobs.sacct", "jobs.pbs", "hpcadvisor.json"];
    for sample in samples {
        let (sandbox, path) = (Sandbox::empty(), format!("{SAMPLES}/{sample}"));
        sandbox.write("mpick.toml", crate::sandbox::JOB);
        let flags = "--type hpc6a.48xlarge --nodes 1";
        let added = &sandbox.json(&format!("import '{path}' {flags}"))["added"];
        for pipe in ["-", "/dev/fd/0"] {
            let bytes = std::fs::read(&path).unwrap();
            let output = piped(&sandbox, &format!("import {pipe} {flags}"), &bytes, 1);
            assert_says(&output, 0, "Added 0 runs");
            assert_says(&output, 0, &format!("; {added} stored already"));
        }
    }
}

#[test]
fn records_go_on_past_the_part_that_shows_their_format() {
    let job = |id| format!("{id}|COMPLETED|0:0|00:10:00|1|1|1||wrf-é\n");
    let jobs: String = (1..=5000).map(job).collect();
    let output = piped(&Sandbox::empty(), "import - --type c5.large", jobs.as_bytes(), 1);
    assert_says(&output, 0, "Added 5000 runs of wrf-é.");
}

#[test]
fn a_pipe_without_end_is_refused() {
    let (sandbox, digits) = (Sandbox::empty(), "1".repeat(1 << 20));
    let endless = |arguments, start: &str| {
        piped(&sandbox, arguments, (start.to_owned() + &digits.repeat(17)).as_bytes(), usize::MAX)
    };
    assert_says(&endless("import -", ""), 2, "over the limit of 64 MiB");
    let records = endless("import - --type c5.large", "JobID|State|Elapsed|NNodes\n");
    assert_says(&records, 2, "line 2: it is over the limit of 16 MiB");
}

#[test]
fn sacct_is_asked_for_the_form_that_can_be_read() {
    let sandbox = Sandbox::empty();
    let usual = "JobID           JobName  Partition\n------------ ---------- ----------\n";
    for text in [usual, "JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n"] {
        assert_says(&piped(&sandbox, "import -", text.as_bytes(), 1), 2, "--parsable2 --format");
    }
    sandbox.refuses("import - -", 2, "give - once");
}

#[test]
fn other_commands_take_standard_input_too() {
    let (sandbox, runs) = (Sandbox::empty(), b"type,nodes,seconds\nc5.large,1,60\n");
    assert_says(&piped(&sandbox, "recommend --runs - --types c5.large", runs, 1), 0, "measured");
    let trace = include_bytes!("../samples/jobs.swf");
    assert_says(&piped(&sandbox, "pool - --format json", trace, 1), 0, "peak_nodes");
    let profile = include_bytes!("../fixtures/profile-1.json");
    assert_says(&piped(&sandbox, "place ranks - --nodes 2", profile, 1), 0, "between nodes");
}
