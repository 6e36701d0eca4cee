//! Past a limit comes a clear refusal, and not the end of the machine's memory.

use crate::sandbox::Sandbox;
use flate2::{Compression, write::GzEncoder};
use std::io::Write;
use std::os::unix::process::CommandExt;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");
const MOST_MEMORY: libc::rlim_t = 4 << 30;

/// `$S` is the folder of samples.
fn refuses_within_memory(sandbox: &Sandbox, arguments: &str, message: &str) {
    let mut command = sandbox.command(&arguments.replace("$S", &format!("'{SAMPLES}'")));
    let limit = libc::rlimit { rlim_cur: MOST_MEMORY, rlim_max: MOST_MEMORY };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(libc::RLIMIT_DATA, &limit) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    };
    let output = command.output().unwrap();
    let said =
        String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(output.status.code(), Some(2), "{arguments}: {said}");
    assert!(said.contains(message) && said.len() < 10_000, "{arguments}: {said}");
}

fn gzipped(text: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(text).unwrap();
    packed.finish().unwrap()
}

#[test]
fn a_file_without_end_is_refused() {
    let sandbox = Sandbox::empty();
    for (arguments, limit) in [
        ("import /dev/zero", "64 MiB"),
        ("plan --job /dev/zero", "1 MiB"),
        ("budget /dev/zero", "1 MiB"),
        ("pool /dev/zero --type c5.large", "16 MiB for a line"),
    ] {
        refuses_within_memory(&sandbox, arguments, &format!("over the limit of {limit}"));
    }
}

#[test]
fn a_file_that_is_too_large_is_refused_unread() {
    let sandbox = Sandbox::empty();
    std::fs::File::create(sandbox.path("huge")).unwrap().set_len(65 << 30).unwrap();
    for (arguments, limit) in [
        ("import huge --type c5.large", "1 GiB"),
        ("plan --runs huge", "64 MiB"),
        ("plan --among huge", "64 MiB"),
        ("plan --catalog huge", "64 MiB"),
        ("plan --model huge", "256 MiB"),
        ("train huge --output m", "64 MiB"),
        ("compare aws gcp --runs huge", "64 MiB"),
        ("pool huge --type c5.large", "64 GiB"),
        ("report profile huge", "1 GiB"),
        ("place ranks huge --nodes 2", "64 MiB"),
        ("place ranks $S/traffic.csv --hosts-file huge", "64 MiB"),
        ("place vms huge $S/requests.csv", "64 MiB"),
        ("place vms $S/hosts.csv huge", "64 MiB"),
    ] {
        refuses_within_memory(
            &sandbox,
            arguments,
            &format!("huge: it is over the limit of {limit}"),
        );
    }
}

#[test]
fn gzip_is_read_but_not_past_a_limit() {
    let sandbox = Sandbox::empty();
    let write = |name, bytes: &[u8]| std::fs::write(sandbox.path(name), bytes).unwrap();
    let jobs = gzipped(include_bytes!("../samples/jobs.sacct"));
    write("jobs.gz", &jobs);
    assert_eq!(sandbox.json("import jobs.gz --type hpc6a.48xlarge")["added"], 3);
    write("cut.gz", &jobs[..jobs.len() - 20]);
    refuses_within_memory(&sandbox, "pool cut.gz --type c5.large", "cut.gz: cannot read it");
    write("bomb.gz", &gzipped(&[b'1'; 1 << 20]).repeat(100));
    refuses_within_memory(&sandbox, "pool bomb.gz --type c5.large", "16 MiB for a line");
    refuses_within_memory(&sandbox, "plan --runs bomb.gz", "64 MiB");
}

#[test]
fn a_sheet_that_is_wrong_all_through_gets_a_short_message() {
    let (sandbox, header) = (Sandbox::empty(), "instance_type,nodes,seconds");
    for (text, message) in [
        (format!("{header}\n{}", "c5.lrge,1,1\n".repeat(50_000)), "and more rows, from line 22"),
        (format!("{header}{}\n", ",".repeat(20_000)), "16,384 columns"),
        (format!("{header}\nc5.large,1,{}\n", "9x".repeat(50_000)), "is not a"),
    ] {
        sandbox.write("runs.csv", &text);
        refuses_within_memory(&sandbox, "import runs.csv", message);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let (sandbox, deep) = (Sandbox::empty(), "[".repeat(200_000));
    sandbox.write("deep.toml", &format!("name = {deep}"));
    sandbox.write(
        "deep.json",
        &format!("{{\"format\": 1, \"more\": {deep}{}}}", deep.replace('[', "]")),
    );
    refuses_within_memory(&sandbox, "plan --job deep.toml", "deep.toml: ");
    refuses_within_memory(&sandbox, "budget deep.toml", "deep.toml: ");
    refuses_within_memory(&sandbox, "report profile deep.json", "not a profile");
    refuses_within_memory(&sandbox, "plan --model deep.json", "not an mpick model");
}
