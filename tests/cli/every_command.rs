//! What holds for every command: its help, its manual, its width, its next step and a closed pipe.

use crate::sandbox::{Sandbox, usual_runs};
use std::process::{Command, Stdio};

/// Each of these ends in a next step.
const ANSWERS: [&str; 15] = [
    "plan",
    "import runs.csv",
    "recommend",
    "recommend --all",
    "recommend --example cmaq",
    "runs",
    "catalog",
    "compare slow.* fast.*",
    "budget",
    "pool jobs.swf",
    "place ranks traffic.csv --nodes 2",
    "place vms hosts.csv requests.csv",
    "overlap ring.c",
    "report",
    "man --output man1",
];
const OTHERS: [&str; 8] = [
    "--help",
    "status",
    "cleanup",
    "export sbatch",
    "catalog --format json",
    "report --output -",
    "completions bash",
    "man",
];

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::with_job("");
    sandbox.write("runs.csv", &usual_runs());
    sandbox.write("traffic.csv", "from,to,bytes\n0,2,900\n1,3,900\n");
    sandbox.write("hosts.csv", "host,cores,memory_gib\nnode1,64,256\n");
    sandbox.write("requests.csv", "cluster,vms,vcpus,memory_gib\nwrf,2,8,16\n");
    sandbox.write("ring.c", "void wait(void) { MPI_Barrier(MPI_COMM_WORLD); }\n");
    let job = |id| format!("{id} {} 0 3600 16 -1 -1 16 3600 -1 1 1 1 -1 1 -1 -1 -1\n", id * 5000);
    sandbox.write("jobs.swf", &(1..40).map(job).collect::<String>());
    sandbox.text("init --budget");
    sandbox
}

/// The command and those below it, as their help lists them, each with its help.
fn helps(sandbox: &Sandbox, command: &str) -> Vec<(String, String)> {
    let help = sandbox.text(&format!("{command} --help"));
    let listed = help.split("\n\n").find_map(|part| part.strip_prefix("Commands:\n"));
    let names = listed.unwrap_or_default().lines().filter_map(|line| line[2..].split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    let below = names.flat_map(|name| helps(sandbox, format!("{command} {name}").trim()));
    below.chain([(command.to_owned(), help.clone())]).collect()
}

fn assert_fits(text: &str) {
    assert_eq!(text.lines().find(|line| line.chars().count() > 100), None, "{text}");
}

#[test]
fn help_has_one_layout_that_fits_and_a_manual_page() {
    let sandbox = Sandbox::empty();
    sandbox.text("man --output man1");
    let helps = helps(&sandbox, "");
    assert_eq!(std::fs::read_dir(sandbox.path("man1")).unwrap().count(), helps.len());
    for (command, help) in helps {
        assert_fits(&help);
        assert_eq!(help, sandbox.text(&format!("{command} -h")));
        assert!(help.rsplit("\n\n").next().unwrap().starts_with("Examples:\n"), "{help}");
        let name = format!("mpick {command}").trim().replace(' ', "-");
        let page = sandbox.text(&format!("man {command}"));
        assert_eq!(page.as_bytes(), sandbox.read(&format!("man1/{name}.1")));
        assert!(page.contains(".SH EXAMPLES\n.nf\n"), "{page}");
    }
    sandbox.refuses("man recomend", 2, "did you mean `recommend`");
}

#[test]
fn an_answer_fits_and_has_a_next_step() {
    let sandbox = with_inputs();
    for command in ANSWERS {
        let text = sandbox.text(command);
        assert_fits(&text);
        assert!(text.contains("Next: "), "{command}: {text}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = with_inputs();
    for command in ANSWERS.into_iter().chain(OTHERS) {
        let usual = sandbox.run(command);
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let output =
            sandbox.command(command).stdout(closed).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr == usual.stderr, "{command}: {output:?}");
    }
}

#[test]
fn bash_completes_commands_flags_and_their_values() {
    let sandbox = Sandbox::empty();
    sandbox.write("mpick.bash", &sandbox.text("completions bash"));
    for (typed, offered) in [
        ("po", "pool"),
        ("place r", "ranks"),
        ("catalog update --dry", "--dry-run"),
        ("report budget --format j", "json"),
        ("export sky", "skypilot"),
    ] {
        let script = format!(
            "source mpick.bash; COMP_WORDS=(mpick {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _mpick mpick ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[*]}}"
        );
        let bash =
            Command::new("bash").args(["-c", &script]).current_dir(sandbox.path("")).output();
        assert_eq!(String::from_utf8_lossy(&bash.unwrap().stdout).trim(), offered);
    }
}

#[test]
fn a_mistake_gets_its_remedy() {
    let sandbox = with_inputs();
    sandbox.text("import runs.csv");
    for (command, remedy) in [
        ("recommend --workload jobb", "no runs of `jobb` (did you mean `job`?)"),
        ("recommend --job job", "--workload the name of a stored job"),
        ("recommend --why hpc8a.96xl", "did you mean `hpc8a.96xlarge`"),
        ("recommend --region eu-west-9", "`mpick catalog update --region NAME`"),
        ("init --budget 40", "`mpick recommend --budget DOLLARS`"),
        ("pool nope.txt", "no such file; check the name\n"),
        ("import nope.csv", "no such file; check the name\n"),
        ("overlap nope.c", "no such file; check the name\n"),
        ("catalog update runs.csv --job nope.toml", "nope.toml: cannot read it"),
        ("report pool jobs.swf --job mpick.toml", "unexpected argument"),
    ] {
        sandbox.refuses(command, 2, remedy);
    }
    sandbox.refuses("plan --workload jobb", 0, "did you mean `job`");
    sandbox.refuses("runs --workload jobb", 0, "did you mean `job`");

    std::fs::remove_file(sandbox.path("mpick.toml")).unwrap();
    sandbox.refuses("plan", 0, "such as --workload job");
    assert!(sandbox.refuses("probe", 2, "no job file").stderr.starts_with(b"error: "));
}

#[test]
fn a_dry_run_of_probe_runs_nothing() {
    let sandbox = Sandbox::with_job("");
    assert!(sandbox.text("probe --dry-run --yes").contains("local"));
    assert!(!sandbox.path("home").exists());
}
