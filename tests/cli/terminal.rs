//! Colour and wrapping, as a terminal gets them.

use crate::sandbox::{Sandbox, usual_runs};

const ESCAPE: char = '\x1b';

fn in_colour() -> Sandbox {
    let mut sandbox = Sandbox::with_job("");
    sandbox.set("TERM", "xterm");
    sandbox.write("runs.csv", &usual_runs());
    sandbox
}

#[test]
fn colour_is_for_tables_on_a_terminal() {
    let (mut sandbox, command) = (in_colour(), "recommend --runs runs.csv");
    let (shown, piped) = (sandbox.on_terminal(command), sandbox.text(command));
    assert!(shown.contains("\x1b[1minstance type") && shown.contains("\x1b[32mNext:"), "{shown}");
    assert_eq!(anstream::adapter::strip_str(&shown).to_string(), piped);
    for plain in ["--format json", "--format csv"] {
        assert!(!sandbox.on_terminal(&format!("{command} {plain}")).contains(ESCAPE));
    }
    sandbox.set("NO_COLOR", "1");
    assert_eq!(sandbox.on_terminal(command), piped);
    assert!(!sandbox.on_terminal("plan --help").contains(ESCAPE));
}

#[test]
fn users_text_does_not_steer_the_terminal() {
    let sandbox = in_colour();
    sandbox.text("import runs.csv --catalog types.csv --workload 'a\x1b[2Jb'");
    for command in ["runs --all", "import '\x1b[2J.csv'", "plan --nodes '\x1b[2J'"] {
        let shown = sandbox.on_terminal(command);
        assert!(shown.contains(ESCAPE) && !shown.contains("\x1b[2J"), "{shown:?}");
    }
}

#[test]
fn an_error_is_wrapped_only_on_a_terminal() {
    let (sandbox, command) = (Sandbox::empty(), "recommend --example cmaq --deadline 1m");
    let is_long = |line: &str| line.chars().count() > 100;
    assert!(String::from_utf8_lossy(&sandbox.run(command).stderr).lines().any(is_long));
    let shown = sandbox.on_terminal(command);
    assert!(shown.contains("error: ") && !shown.lines().any(is_long), "{shown}");
}

#[test]
fn why_is_answered_and_nothing_runs() {
    let sandbox = Sandbox::with_job("");
    for command in ["submit --yes", "probe --yes", "export sbatch"] {
        assert_eq!(
            sandbox.json(&format!("{command} --why fast.c8m2"))["instance_type"],
            "fast.c8m2"
        );
    }
    assert!(sandbox.list("runs", "runs").is_empty());
    sandbox.refuses("overlap a.c --why fast.c8m2", 2, "--why");
}
