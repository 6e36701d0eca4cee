//! A job's folder, with an account of its own in the stand-in for EC2.

use crate::sandbox::Sandbox;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const RING: &str = "./ring 'in put.txt' 8 5";
pub const ENDLESS: &str = "./ring 'in put.txt' 8 100000";
/// Two nodes of one core, at $1.50 an hour each.
pub const PAIR: &str = "--yes --types c6i.large --nodes 2";
pub const SECRET: &str = "a-secret-that-must-not-be-kept";

const EC2: &str = "http://127.0.0.1:15000";
const TYPES: &str = "instance_type,fabric,price_per_hour,spot_price_per_hour
c6i.large,,1.5,0.3\nc6a.large,,1.6,0.3\nc5n.large,efa,1.5,\n";

pub struct Account {
    pub sandbox: Sandbox,
    pub folder: PathBuf,
}

pub fn await_that(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(600);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_secs(1));
    }
}

impl Account {
    /// `rest` ends the job file, inside its `[cloud]` table.
    pub fn new(command: &str, rest: &str) -> Self {
        let rig = PathBuf::from(std::env::var("RIG").expect("run these with tests/cloud/rig.sh"));
        let number = format!("{:012}", rand::random::<u64>() % 1_000_000_000_000);
        let (mut sandbox, folder) = (Sandbox::empty(), rig.join("accounts").join(&number));
        std::fs::create_dir_all(&folder).unwrap();
        for (name, value) in [
            ("AWS_ACCESS_KEY_ID", &*number),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
            ("AWS_ENDPOINT_URL", EC2),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("TF_CLI_CONFIG_FILE", rig.join("tofurc").to_str().unwrap()),
            ("ACCOUNT", folder.to_str().unwrap()),
        ] {
            sandbox.set(name, value);
        }
        sandbox.install("ssh", include_str!("stand_in/ssh.sh"));
        sandbox.write("types.csv", TYPES);
        sandbox.write("in put.txt", "staged");
        sandbox.write_job(&format!(
            "name = \"it's ${{a}} $(job)\"\ncommand = '''{command}'''\nbackend = 'cloud'\n\
             inputs = ['ring', 'in put.txt']\nmpi.pin = false\nplanned_runs = 100000\n\
             setup = 'export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1'\n\
             [cloud]\nallow_from = '10.78.0.1'\n{rest}"
        ));
        let account = Self { sandbox, folder };
        account.set_faults(json!([]));
        account.build_program("ring.c");
        account
    }

    /// It is staged as `ring`, whatever its source.
    pub fn build_program(&self, source: &str) {
        let source = format!("{}/tests/system/programs/{source}", env!("CARGO_MANIFEST_DIR"));
        let mut build = Command::new("mpicc.openmpi");
        assert!(
            build.args([&source, "-o"]).arg(self.sandbox.path("ring")).status().unwrap().success()
        );
    }

    pub fn set_scenario(&self, scenario: Value) {
        std::fs::write(self.folder.join("part"), scenario.to_string()).unwrap();
        std::fs::rename(self.folder.join("part"), self.folder.join("scenario.json")).unwrap();
    }

    pub fn set_faults(&self, faults: Value) {
        self.set_scenario(json!({ "faults": faults }));
    }

    /// `kind` is `before`, `after`, `fail` or `none`.
    pub fn set_ssh_fault(&self, kind: &str, text: &str) {
        std::fs::write(self.folder.join("ssh-fault"), format!("{kind}\n{text}\n")).unwrap();
    }

    /// A request that was sent again counts once.
    pub fn requests(&self, action: &str) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.join("requests.jsonl")).unwrap_or_default();
        let requests = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut tokens = HashSet::new();
        let is_new = |request: &Value| {
            request["ClientToken"].as_str().is_none_or(|token| tokens.insert(token.to_owned()))
        };
        requests.filter(|request| request["Action"] == action).filter(is_new).collect()
    }

    /// A program with mpick's environment.
    pub fn program(&self, name: &str) -> Command {
        let (mut command, model) = (Command::new(name), self.sandbox.command(""));
        command.env_clear().envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(self.sandbox.path(""));
        command
    }

    /// The words that `aws ec2` prints.
    pub fn ec2(&self, arguments: &str) -> Vec<String> {
        let mut aws = self.program("aws");
        aws.args(["--region=us-east-2", "--output=text", "ec2"])
            .args(shlex::split(arguments).unwrap());
        let done = aws.output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap().split_whitespace().map(str::to_owned).collect()
    }

    /// Whatever their tags, oldest first.
    pub fn instances(&self) -> Vec<String> {
        self.leftovers().into_iter().filter(|id| id.starts_with("i-")).collect()
    }

    /// All that the account has beyond what it came with, whatever its tags.
    pub fn leftovers(&self) -> Vec<String> {
        let url = format!("{EC2}/{}", self.folder.file_name().unwrap().display());
        let mut reply = ureq::get(url).config().proxy(None).build().call().unwrap();
        reply.body_mut().read_to_string().unwrap().split_whitespace().map(str::to_owned).collect()
    }

    pub fn assert_nothing_is_left(&self) {
        assert_eq!(self.leftovers(), [""; 0]);
        assert_eq!(self.sandbox.text("status"), "Nothing is under way.\n");
    }

    /// mpick in the background, with its messages in `said.txt`.
    pub fn spawn(&self, arguments: &str) -> Child {
        let said = std::fs::File::create(self.sandbox.path("said.txt")).unwrap();
        let mut mpick = self.sandbox.command(arguments);
        // Tests that are run under `nohup` would pass that on, and mpick would honour it.
        // SAFETY: `signal` may be called between a fork and its exec.
        unsafe {
            mpick.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            });
        }
        mpick.stdout(Stdio::null()).stderr(said).spawn().unwrap()
    }

    pub fn said(&self) -> String {
        String::from_utf8(self.sandbox.read("said.txt")).unwrap()
    }

    /// Runs `act` while mpick is held up by a fault that pauses it.
    pub fn while_paused(&self, mpick: &mut Child, act: impl FnOnce(&mut Child)) {
        await_that("it paused", || {
            assert!(mpick.try_wait().unwrap().is_none(), "{}", self.said());
            self.folder.join("paused").exists()
        });
        act(mpick);
        std::fs::remove_file(self.folder.join("paused")).unwrap();
    }

    pub fn clusters_folder(&self) -> PathBuf {
        self.sandbox.path("home/.local/share/mpick/.mpick-clusters")
    }

    /// Whether shell text succeeds in the folder of the run on the only cluster.
    pub fn holds_in_run(&self, test: &str) -> bool {
        let folders = std::fs::read_dir(self.clusters_folder()).into_iter().flatten().flatten();
        folders.map(|entry| entry.path().join("ssh_config")).filter(|path| path.exists()).any(
            |config| {
                let mut ssh = Command::new("/usr/bin/ssh");
                ssh.arg("-F").arg(config).args(["node1", &format!("cd /shared/mp* && {test}")]);
                ssh.output().unwrap().status.success()
            },
        )
    }

    /// A file of the only run's folder.
    pub fn result(&self, name: &str) -> String {
        let folders = std::fs::read_dir(self.sandbox.path("mpick-runs")).unwrap().flatten();
        let folders: Vec<_> =
            folders.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        assert_eq!(folders.len(), 1);
        std::fs::read_to_string(folders[0].join(name)).unwrap()
    }

    pub fn runs(&self) -> Vec<Value> {
        self.sandbox.list("runs", "runs")
    }
}
