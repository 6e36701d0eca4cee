//! ssh and Slurm going wrong, with stand-ins for both. tests/system has the real ones.

use crate::probe::{PATTERN, TIMED, job};
use crate::sandbox::{Sandbox, number};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

/// A host is a folder under `hosts`, and is down without it.
const SSH: &str = "#!/bin/bash\nwhile [ \"$1\" != -- ]; do shift; done\n\
                   cd \"$HOSTS/$2\" 2>/dev/null || { echo \"no route to $2\" >&2; exit 255; }\nexec sh -c \"$3\"\n";
const ON_THREE: &str = "submit --yes --nodes 3 --ranks 3";
const SLURM: &str = "backend = 'slurm'\nslurm.types.local = {}\n";

/// The program runs `body` on each host in turn, with the host's name in `$host`.
fn on_hosts(body: &str, rest: &str) -> Sandbox {
    let each = format!(
        "run=${{PWD##*/}}\nfor host in a b c; do cd \"$HOSTS/$host/runs/$run\" && {{ {body}; }} || exit 1; done"
    );
    let hosts = "backend = 'ssh'\nssh = { hosts.red = ['a', 'b', 'c'], folder = 'runs' }";
    let mut sandbox = job(&each, &format!("inputs = ['solver', 'state']\n{hosts}\n{rest}"));
    sandbox.write(
        "types.csv",
        "provider,instance_type,cores,memory_gib,price_per_hour\nlab,red,1,1,1\n",
    );
    sandbox.write("state", "old\n");
    sandbox.install("ssh", SSH);
    sandbox.set("HOSTS", &sandbox.path("hosts").to_string_lossy());
    for host in ["a", "b", "c"] {
        std::fs::create_dir_all(sandbox.path("hosts").join(host)).unwrap();
    }
    sandbox
}

fn result(sandbox: &Sandbox, name: &str) -> Option<String> {
    let folder = sandbox.path("mpick-runs").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::read_to_string(folder.join(name)).ok().map(|text| text.trim().to_owned())
}

#[test]
fn what_two_hosts_write_under_one_name_is_kept_from_both() {
    let body = "sleep 0.05; echo $host | tee log >own.$host; echo all >same; \
                [ $host = a ] || echo $host >late; [ $host != b ] || echo new >state";
    let sandbox = on_hosts(body, "");
    sandbox.refuses(ON_THREE, 0, "b and another host each wrote their own log; b's are in");
    for (name, text) in [
        ("log", "a"),
        (".mpick/hosts/b/log", "b"),
        (".mpick/hosts/c/log", "c"),
        ("late", "b"),
        (".mpick/hosts/c/late", "c"),
        ("own.c", "c"),
        ("same", "all"),
        ("state", "new"),
    ] {
        assert_eq!(result(&sandbox, name).as_deref(), Some(text), "{name}");
    }
    assert_eq!(result(&sandbox, ".mpick/hosts/b/same"), None);
}

#[test]
fn what_prepare_makes_reaches_every_host_and_no_stale_copy_comes_back() {
    let prepare = "prepare = 'mkdir parts; cd parts; echo 1 | tee a b c; exit 0'";
    let sandbox = on_hosts("sleep 0.05; grep 1 parts/$host && echo 2 >parts/$host", prepare);
    let said = sandbox.refuses(ON_THREE, 0, "").stderr;
    assert!(!String::from_utf8(said).unwrap().contains("another host"));
    for host in ["a", "b", "c"] {
        assert_eq!(result(&sandbox, &format!("parts/{host}")).as_deref(), Some("2"));
    }
    on_hosts("true", "prepare = 'false; true'").refuses(ON_THREE, 4, "failed preparation");
    let cut_off =
        on_hosts("true", "prepare = 'mv $HOSTS/c $HOSTS/d; ln -s d $HOSTS/c; rm -r $HOSTS/d/runs'");
    cut_off.refuses(ON_THREE, 4, "cannot copy what `prepare` made");
    assert!(cut_off.list("runs", "runs").is_empty());
}

#[test]
fn hosts_that_share_their_folder_are_copied_to_and_from_no_more_than_needed() {
    let sandbox = on_hosts("sleep 0.05; echo $host >>log", "prepare = 'echo made >log'");
    for host in ["hosts/b", "hosts/c"] {
        std::fs::remove_dir(sandbox.path(host)).unwrap();
        std::os::unix::fs::symlink("a", sandbox.path(host)).unwrap();
    }
    sandbox.text(ON_THREE);
    assert_eq!(result(&sandbox, "log").as_deref(), Some("made\na\nb\nc"));
    assert!(result(&sandbox, ".mpick/seen-by-b").is_some());
}

#[test]
fn discard_closes_a_run_on_a_host_that_is_gone_and_deletes_nothing() {
    for gone in ["a", "b"] {
        let sandbox =
            on_hosts("sleep 0.05; echo $host >own.$host; [ $host != c ] || : >$HOSTS/done", "");
        sandbox.text(&format!("{ON_THREE} --detach"));
        await_file(&sandbox, "hosts/done");
        std::fs::rename(sandbox.path("hosts").join(gone), sandbox.path("gone")).unwrap();
        sandbox.refuses("cleanup --yes", 4, "`mpick cleanup --discard` closes the run");
        sandbox.refuses("cleanup --yes --discard", 0, "closed all the same");
        assert_eq!(sandbox.text("status"), "Nothing is under way.\n");
        assert_eq!(sandbox.path("hosts/c/runs").read_dir().unwrap().count(), 1);
        assert!(gone == "a" || result(&sandbox, "own.c").is_some());
    }
}

#[test]
fn one_process_at_a_time_copies_a_runs_results() {
    let sandbox = on_hosts("echo $host >own.$host; [ $host != c ] || : >$HOSTS/done", "");
    sandbox.text(&format!("{ON_THREE} --detach"));
    await_file(&sandbox, "hosts/done");
    let held = "case $* in *'tar cf - --format=posix .'*) echo >>$HOSTS/copies\n\
                until [ -e $HOSTS/gate ]; do sleep 0.02; done ;; esac\n\
                [ ! -e $HOSTS/copies ] || : >$HOSTS/second\nwhile";
    sandbox.install("ssh", &SSH.replace("\nwhile", &format!("\n{held}")));
    let wait =
        || sandbox.command(ON_THREE).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut first = wait();
    await_file(&sandbox, "hosts/copies");
    let mut second = wait();
    await_file(&sandbox, "hosts/second");
    sandbox.write("hosts/gate", "");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!((sandbox.read("hosts/copies").len(), sandbox.list("runs", "runs").len()), (1, 1));
}

#[test]
fn nothing_is_started_on_a_host_that_cannot_show_its_processes() {
    let sandbox = on_hosts("true", "");
    sandbox.install("ps", "#!/bin/sh\nexit 127\n");
    sandbox.refuses(ON_THREE, 4, "install procps");
    assert!(sandbox.read("calls").is_empty() && sandbox.list("status", "launches").is_empty());
}

#[test]
fn a_tilde_is_the_hosts_home_folder() {
    let sandbox = on_hosts("true", "");
    let job = String::from_utf8(sandbox.read("mpick.toml")).unwrap();
    sandbox.write("mpick.toml", &job.replace("'runs'", "'~/runs'"));
    sandbox.text(ON_THREE);
    assert!(sandbox.path("hosts/a/runs").exists() && !sandbox.path("hosts/a/~").exists());
}

pub fn await_file(sandbox: &Sandbox, name: &str) {
    let has_come = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        sandbox.path(name).exists()
    };
    assert!((0..6000).any(has_come));
}

/// `sbatch` is shell text, which runs in the run's folder. The queue is empty.
fn on_slurm(sbatch: &str) -> Sandbox {
    let sandbox = job(TIMED, &format!("{SLURM}{PATTERN}"));
    sandbox.install("sbatch", &format!("#!/bin/sh\n{sbatch}\n"));
    sandbox.install("squeue", "#!/bin/sh\n");
    sandbox
}

fn detail(run: &Value, name: &str) -> f64 {
    run["details"][name].as_str().unwrap().parse().unwrap()
}

#[test]
fn a_run_that_the_scheduler_kills_is_billed_until_then() {
    for (last_words, trouble, seconds) in [
        ("Detected 1 oom_kill event", "out of memory", Value::Null),
        ("JOB 1 CANCELLED DUE TO TIME LIMIT", "timeout after", 40.0.into()),
    ] {
        let sandbox = on_slurm(&format!(
            "cd .mpick; mkdir claimed; echo '{last_words}' >scheduler.log\n\
             touch -d @1000 claimed; touch -d @1005 began; touch -d @1045 scheduler.log"
        ));
        sandbox.refuses("submit --yes --ranks 8", 4, trouble);
        let run = &sandbox.list("runs", "runs")[0];
        let billed = ["prepare_seconds", "wall_seconds"].map(|name| detail(run, name));
        assert_eq!((billed, &run["seconds"]), ([5.0, 40.0], &seconds));
        assert!((45.0..300.0).contains(&detail(run, "spent")), "{run}");
    }
}

#[test]
fn a_result_that_the_file_system_shows_late_is_waited_for() {
    let sandbox =
        on_slurm("bash .mpick/run.sh; mv .mpick/result .mpick/late; echo \"$PWD\" >../folder");
    let mut submit = sandbox.command("submit --yes --ranks 8");
    let mut submit = submit.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(submit.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("looking for one")));
    let folder = String::from_utf8(sandbox.read("mpick-runs/folder")).unwrap();
    let own = sandbox.path(folder.trim()).join(".mpick");
    std::fs::rename(own.join("late"), own.join("result")).unwrap();
    assert!(submit.wait().unwrap().success());
    assert_eq!(number(&sandbox.list("runs", "runs")[0], "seconds"), 1600.0);
}

#[test]
fn a_second_detached_probe_collects_what_has_ended_and_starts_what_it_offers() {
    let sandbox = on_slurm("echo \"$PWD\" >>../submitted");
    sandbox.install("squeue", "#!/bin/sh\necho PENDING\n");
    let submitted = || String::from_utf8(sandbox.read("mpick-runs/submitted")).unwrap();
    sandbox.text("probe --yes --detach --timeout 1000s --max-spend 1500");
    assert_eq!(submitted().lines().count(), 1);
    sandbox.text("probe --yes --detach --timeout 1000s");
    let open = sandbox.list("status", "launches");
    assert!(open.len() > 1 && open[1..].iter().all(|own| own["ranks"] != open[0]["ranks"]));

    let first = sandbox.path(submitted().lines().next().unwrap());
    std::fs::write(first.join("output.log"), "took 900\n").unwrap();
    std::fs::write(first.join(".mpick/result"), "run 0 1.0 2.0\n").unwrap();
    let ended = sandbox.list("probe --yes --detach --timeout 1000s", "runs");
    assert_eq!((ended.len(), number(&ended[0], "seconds")), (1, 900.0));
}

#[test]
fn detached_probes_go_on_when_a_later_one_is_refused() {
    let sandbox =
        on_slurm("[ -e ../taken ] && { echo over the limit >&2; exit 1; }\necho $5 >../taken");
    sandbox.install("squeue", "#!/bin/sh\n! grep -qx -e $2 mpick-runs/taken || echo PENDING\n");
    sandbox.refuses("probe --yes --detach --timeout 1000s", 0, "over the limit");
    assert_eq!(sandbox.list("status", "launches").len(), 1);
}

#[test]
fn a_pools_node_is_not_given_up_while_it_is_still_being_created() {
    let sandbox = Sandbox::empty();
    sandbox.write("node.json", include_str!("../fixtures/pool-node-1.json"));
    sandbox.install("aws", "#!/bin/sh\n: >asked\nuntil [ -e gate ] || [ ! -e node.json ]; do sleep 0.02; done\nexit 1\n");
    sandbox.install("scontrol", "#!/bin/sh\necho pool-7\n");
    let hook = |name| {
        sandbox
            .command(&format!("pool-hook {name} . pool-7"))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut resume = hook("resume");
    await_file(&sandbox, "asked");
    let mut suspend = hook("suspend");
    let mut said = BufReader::new(suspend.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("Waiting for another hook")));
    assert!(suspend.try_wait().unwrap().is_none());
    sandbox.write("gate", "");
    assert!(!resume.wait().unwrap().success() && suspend.wait().unwrap().success());
}
