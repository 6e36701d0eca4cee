//! An empty folder with a home of its own, and a small simulated cluster to run jobs on.

use serde_json::Value;
use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::ptr::null_mut;

pub const JOB: &str = "name = 'job'\ncommand = './solver'\n";
pub const HEADER: &str = "instance_type,nodes,ranks,seconds,status\n";

pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

/// One of eight types: every combination of size, memory per core and clock speed.
pub struct Kind {
    pub name: String,
    pub cores: u32,
    pub gib_per_core: u32,
    pub ghz: f64,
}

pub fn kinds() -> Vec<Kind> {
    let kind = |i: u32| {
        let (family, ghz) = if i & 4 == 0 { ("slow", 2.2) } else { ("fast", 3.3) };
        let (cores, gib_per_core) =
            (if i & 2 == 0 { 8 } else { 32 }, if i & 1 == 0 { 2 } else { 8 });
        Kind { name: format!("{family}.c{cores}m{gib_per_core}"), cores, gib_per_core, ghz }
    };
    (0..8).map(kind).collect()
}

impl Kind {
    pub fn named(name: &str) -> Self {
        kinds().into_iter().find(|kind| kind.name == name).unwrap()
    }

    pub fn price(&self) -> f64 {
        f64::from(self.cores) * (0.012 * self.ghz + 0.004 * f64::from(self.gib_per_core))
    }

    /// Amdahl's law, with a cost for each node beyond the first.
    pub fn seconds(&self, nodes: u32) -> f64 {
        let cores = f64::from(self.cores * nodes);
        (120_000.0 / cores + 300.0) / self.ghz + 25.0 * f64::from(nodes - 1)
    }
}

/// Rows of a runs file, with the simulated time times a factor.
pub fn scaled_rows(runs: &[(&str, u32, f64)]) -> String {
    let mut text = String::new();
    for (name, nodes, factor) in runs {
        let kind = Kind::named(name);
        writeln!(
            text,
            "{name},{nodes},{},{},ok",
            kind.cores * nodes,
            kind.seconds(*nodes) * factor
        )
        .unwrap();
    }
    text
}

/// Seven runs that cover both families, both sizes and a range of scales.
pub fn usual_runs() -> String {
    let runs = [
        ("slow.c8m2", 1),
        ("slow.c32m8", 4),
        ("fast.c8m8", 8),
        ("fast.c32m2", 1),
        ("fast.c32m2", 2),
        ("fast.c32m2", 4),
        ("fast.c32m2", 16),
    ];
    HEADER.to_owned() + &scaled_rows(&runs.map(|(name, nodes)| (name, nodes, 1.0)))
}

impl Sandbox {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    /// Adds to the environment of every command.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// With the simulated types in `types.csv`, and a job file that uses them and ends in `rest`.
    pub fn with_job(rest: &str) -> Self {
        let sandbox = Self::empty();
        let mut types =
            "provider,instance_type,cores,memory_gib,clock_ghz,price_per_hour\n".to_owned();
        for kind in kinds() {
            let Kind { name, cores, gib_per_core, ghz } = &kind;
            writeln!(types, "lab,{name},{cores},{},{ghz},{}", cores * gib_per_core, kind.price())
                .unwrap();
        }
        sandbox.write("types.csv", &types);
        sandbox.write_job(&format!("{JOB}{rest}"));
        sandbox
    }

    pub fn write_job(&self, text: &str) {
        self.write("mpick.toml", &format!("search.catalog = 'types.csv'\n{text}"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Puts a stand-in for a tool first on the PATH.
    pub fn install(&self, name: &str, script: &str) {
        std::fs::create_dir_all(self.path("bin")).unwrap();
        self.write("bin/source", script);
        // Copied by another process, as a file that this one has had open may be too busy to run.
        let mut install = Command::new("install");
        assert!(
            install
                .args([self.path("bin/source"), self.path("bin").join(name)])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpick"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path());
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command.env_clear().env("HOME", self.path("home")).env("PATH", path);
        command.envs(std::env::var("SLURM_CONF").map(|file| ("SLURM_CONF", file)));
        command.envs(self.variables.clone());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// What a terminal that is both stdout and stderr is sent.
    pub fn on_terminal(&self, arguments: &str) -> String {
        let (mut near, mut far) = (0, 0);
        // SAFETY: openpty fills in two new descriptors, which nothing else owns.
        let (mut near, far) = unsafe {
            assert_eq!(libc::openpty(&mut near, &mut far, null_mut(), null_mut(), null_mut()), 0);
            (File::from_raw_fd(near), File::from_raw_fd(far))
        };
        // A copy is closed on exec, so that other tests' children do not keep the terminal open.
        let [stdout, stderr] = [far.try_clone().unwrap(), far.try_clone().unwrap()];
        drop(far);
        let command = self.command(arguments).stdout(stdout).stderr(stderr).spawn();
        let mut shown = Vec::new();
        // Linux ends a terminal's output with an error.
        let _ = near.read_to_end(&mut shown);
        command.unwrap().wait().unwrap();
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }

    /// What a command that succeeds prints.
    pub fn text(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --format json"))).unwrap()
    }

    pub fn list(&self, arguments: &str, field: &str) -> Vec<Value> {
        self.json(arguments)[field].as_array().unwrap().clone()
    }

    /// Every configuration, ranked from these runs.
    pub fn rank(&self, runs: &str, flags: &str) -> Vec<Value> {
        self.write("runs.csv", runs);
        self.list(&format!("recommend --runs runs.csv --all {flags}"), "ranking")
    }

    /// Checks the exit code and the message of a command that fails.
    pub fn refuses(&self, arguments: &str, code: i32, message: &str) -> Output {
        let output = self.run(arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{arguments}: {said}");
        assert!(said.contains(message), "{arguments}: {said}");
        output
    }
}

pub fn number(row: &Value, field: &str) -> f64 {
    row[field].as_f64().unwrap_or_else(|| panic!("no {field} in {row}"))
}

pub fn named(row: &Value) -> (&str, u32) {
    (row["instance_type"].as_str().unwrap(), number(row, "nodes") as u32)
}

pub fn find<'a>(rows: &'a [Value], name: &str, nodes: u32) -> &'a Value {
    rows.iter().find(|row| named(row) == (name, nodes)).unwrap()
}
