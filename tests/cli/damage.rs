//! A damaged or newer store, model or profile is refused by all that open it, and left as it is.

use crate::sandbox::{Sandbox, usual_runs};

const STORE: &[u8] = include_bytes!("../fixtures/store-3.sqlite");
const OLD_STORE: &[u8] = include_bytes!("../fixtures/store-1.sqlite");
const MODEL: &str = include_str!("../fixtures/model-1.json");
const PAGE: usize = 4096;

fn with_bytes(file: &[u8], place: usize, bytes: &[u8]) -> Vec<u8> {
    [&file[..place], bytes, &file[place + bytes.len()..]].concat()
}

/// Each command opens the file `bad`.
fn assert_refused(files: &[(Vec<u8>, &str)], commands: &[&str]) {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.write(
        "budget.toml",
        "start = 2030-01-01\nyears = 1\n[[campaign]]\nname = 'a'\nruns = 1\njob = 'mpick.toml'\n",
    );
    // So that nothing real is reached, should a store with a cluster be taken.
    sandbox.install("aws", "#!/bin/sh\nexit 1");
    sandbox.install("mpirun", "#!/bin/sh\necho 'mpirun (Open MPI) 4.1.4'");
    for (bytes, message) in files {
        std::fs::write(sandbox.path("bad"), bytes).unwrap();
        for command in commands {
            sandbox.refuses(command, 2, message);
            assert!(sandbox.read("bad") == *bytes, "{command} changed it: {message}");
        }
    }
}

#[test]
fn a_store() {
    let damaged = "cannot use the store";
    let files = [
        (STORE[..1].to_vec(), damaged),
        (STORE[..STORE.len() - 1].to_vec(), damaged),
        (STORE[..STORE.len() - PAGE].to_vec(), damaged),
        (b"not a database, ".repeat(PAGE), damaged),
        (with_bytes(STORE, STORE.len() - PAGE, &[0xff; 8]), damaged),
        // It must not be migrated either.
        (with_bytes(OLD_STORE, 2 * PAGE, &[0xff; 8]), damaged),
        (with_bytes(STORE, 60, &99_u32.to_be_bytes()), "upgrade mpick"),
    ];
    let commands = [
        "import runs.csv",
        "runs",
        "runs forget --every",
        "plan",
        "recommend",
        "report",
        "budget",
        "export sbatch",
        "compare slow* fast*",
        "status",
        "cleanup --yes",
        "probe --yes",
        "submit --yes",
        "network --yes --backend local",
        "init --job new.toml -- ./solver",
    ];
    let commands = commands.map(|command| command.replacen(" -- ", " --store bad -- ", 1));
    let commands = commands.map(|own| if own.contains("bad") { own } else { own + " --store bad" });
    assert_refused(&files, &commands.each_ref().map(String::as_str));
}

#[test]
fn a_large_store_is_checked_before_it_is_changed() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("import runs.csv --store s.db");
    let fill = "INSERT INTO clusters VALUES ('a', 'other', hex(zeroblob(3000000)), 0)";
    rusqlite::Connection::open(sandbox.path("s.db")).unwrap().execute_batch(fill).unwrap();
    let damaged = with_bytes(&sandbox.read("s.db"), 500 * PAGE, &[0xff; 8]);
    assert_refused(
        &[(damaged, "it is damaged")],
        &["import runs.csv --store bad", "runs forget 1 --store bad"],
    );
}

#[test]
fn a_model() {
    let edited = |old, new| MODEL.replacen(old, new, 1).into_bytes();
    let files = [
        (MODEL.as_bytes()[..MODEL.len() - 2].to_vec(), "damaged"),
        (vec![0xff; 999], "damaged"),
        (with_bytes(MODEL.as_bytes(), MODEL.len() / 2, &[0xb1]), "damaged"),
        (edited("\"mpick_model\":1", "\"mpick_model\":0"), "damaged"),
        (edited("\"mpick_model\":1", "\"mpick_model\":99"), "upgrade mpick"),
    ];
    let train = "train runs.csv --catalog types.csv --output";
    let commands = [
        "plan --model bad",
        "recommend --model bad",
        "report --model bad",
        "budget --model bad",
        "export sbatch --model bad",
        "probe --yes --model bad",
        "submit --yes --model bad",
        &format!("{train} new --from bad"),
    ];
    assert_refused(&files, &commands);
    assert_refused(&files.map(|(bytes, _)| (bytes, "left as it is")), &[&format!("{train} bad")]);
}

#[test]
fn a_profile() {
    let edited = |field: &str, value: serde_json::Value| {
        let mut profile: serde_json::Value =
            serde_json::from_str(include_str!("../fixtures/profile-1.json")).unwrap();
        profile[field] = value;
        profile.to_string().into_bytes()
    };
    let files = [
        (edited("profiled_seconds", ().into()), "damaged"),
        (edited("ranks", ().into()), "damaged"),
        (edited("format", 0.into()), "not a profile"),
        (edited("format", 99.into()), "upgrade mpick"),
    ];
    assert_refused(&files, &["report profile bad", "place ranks bad --nodes 2"]);
}

#[test]
fn a_changed_digit_in_a_model_is_noticed_and_a_new_layout_is_not() {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.text("train runs.csv --catalog types.csv --output lab.model");
    let model = String::from_utf8(sandbox.read("lab.model")).unwrap();
    let changed = model.replacen("\"configurations\":7", "\"configurations\":8", 1);
    let commands = ["recommend --model bad", "train runs.csv --catalog types.csv -o m --from bad"];
    assert_refused(&[(changed.into_bytes(), "do not match its checksum")], &commands);
    let mut value: serde_json::Value = serde_json::from_str(&model).unwrap();
    value.sort_all_objects();
    sandbox.write("laid-out.model", &format!("{value:#}").replace('\n', "\r\n"));
    let answer = |model| sandbox.json(&format!("recommend --runs runs.csv --model {model}"));
    assert_eq!(answer("laid-out.model"), answer("lab.model"));
}

#[test]
fn a_changed_time_in_a_store_is_noticed_and_its_run_can_be_forgotten() {
    let sandbox = Sandbox::with_job("");
    std::fs::write(sandbox.path("s.db"), STORE).unwrap();
    sandbox.write("runs.csv", "type,nodes,seconds\nfast.c8m2,1,123.456\nfast.c8m2,2,70\n");
    sandbox.text("import runs.csv --store s.db");
    let id = sandbox.list("runs --store s.db", "runs")[0]["id"].clone();
    let (store, time) = (sandbox.read("s.db"), 123.456_f64.to_be_bytes());
    let place = store.windows(time.len()).position(|bytes| bytes == time).unwrap();
    let damaged = with_bytes(&store, place, &223.456_f64.to_be_bytes());
    let commands = ["runs --store bad", "recommend --store bad", "import runs.csv --store bad"];
    assert_refused(&[(damaged.clone(), &format!("`mpick runs forget {id}`"))], &commands);
    std::fs::write(sandbox.path("s.db"), damaged).unwrap();
    sandbox.text(&format!("runs forget {id} --store s.db"));
    assert_eq!(sandbox.list("runs --store s.db", "runs")[0]["seconds"], 70.0);
}

#[test]
fn runs_that_were_stored_with_checksums_still_match_them() {
    let sandbox = Sandbox::empty();
    let store = include_bytes!("../fixtures/store-3-checksums.sqlite");
    std::fs::write(sandbox.path("s.db"), store).unwrap();
    let runs = sandbox.list("runs --store s.db", "runs");
    let times: Vec<_> = runs.iter().map(|run| run["seconds"].as_f64()).collect();
    assert_eq!(times, [Some(125.0), None, Some(60.0)]);
}
