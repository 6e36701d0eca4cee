//! Every command writes its files the same way.

use crate::sandbox::{Sandbox, usual_runs};
use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;

const PLACE: &str = "place ranks traffic.csv --nodes 2 --host-list";

fn with_traffic() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("traffic.csv", "from,to,bytes\n0,2,900\n1,3,900\n");
    sandbox
}

#[test]
fn a_stream_is_written_to_and_not_replaced() {
    let sandbox = with_traffic();
    sandbox.text(&format!("{PLACE} hosts.txt --hosts a,b"));
    let hosts = String::from_utf8(sandbox.read("hosts.txt")).unwrap();
    assert!(sandbox.text(&format!("{PLACE} /dev/fd/1 --hosts a,b")).starts_with(&hosts));

    sandbox.write("log", "earlier\n");
    let log = File::options().append(true).open(sandbox.path("log")).unwrap();
    let mut report = sandbox.command("report --example cmaq --output /dev/fd/1");
    assert!(report.stdout(log).status().unwrap().success());
    let log = sandbox.read("log");
    assert!(log.starts_with(b"earlier\n<!DOCTYPE html>") && log.ends_with(b"</html>\n"));
}

#[test]
fn a_link_stays_a_link() {
    let sandbox = with_traffic();
    std::os::unix::fs::symlink("hosts.txt", sandbox.path("link")).unwrap();
    for host in ["new", "again"] {
        sandbox.text(&format!("{PLACE} link --hosts {host},b"));
        assert!(
            sandbox.path("link").is_symlink()
                && sandbox.read("hosts.txt").starts_with(host.as_bytes())
        );
    }
}

#[test]
fn a_file_that_is_replaced_keeps_its_permissions() {
    let sandbox = with_traffic();
    sandbox.write("hosts.txt", "");
    std::fs::set_permissions(sandbox.path("hosts.txt"), Permissions::from_mode(0o700)).unwrap();
    sandbox.text(&format!("{PLACE} hosts.txt --hosts a,b"));
    assert_eq!(sandbox.path("hosts.txt").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn no_input_is_written_over() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.write("profile.json", include_str!("../fixtures/profile-1.json"));
    sandbox.write("solver", "");
    sandbox.text("import runs.csv --store store");
    for command in [
        "export sbatch --runs runs.csv -o runs.csv",
        "export sbatch --store store -o store",
        "export sbatch --store store -o solver",
        "export sbatch --store store -o types.csv",
        "profile -o runs.csv -- cat runs.csv",
        "profile --read profile.json --format csv -o profile.json",
    ] {
        sandbox.refuses(command, 2, "it is one of the inputs");
    }
}

#[test]
fn a_report_is_written_though_nothing_can_run() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("report --example cmaq --types c7a.large --arch arm64", 3, "");
    assert!(
        String::from_utf8(sandbox.read("report.html"))
            .unwrap()
            .contains("No configuration can run")
    );
}

#[test]
fn a_report_goes_to_its_usual_file() {
    let sandbox = Sandbox::empty();
    sandbox.refuses("report", 2, "no job file and no run");
    sandbox.text("init --budget");
    for (command, file) in [
        ("report --example cmaq", "report.html"),
        ("report budget", "report.html"),
        ("report --example cmaq", "report.html"),
        ("report --example cmaq --chart scaling", "scaling.svg"),
    ] {
        assert_eq!(sandbox.json(command)["report"], file);
    }
    sandbox.refuses(
        "report --example cmaq --chart nope",
        2,
        "no chart `nope`; it has time-and-cost",
    );
}
