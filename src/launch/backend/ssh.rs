//! Hosts that are reached by ssh and share no folder with this machine, and need share none
//! with each other.

use super::merge::Merge;
use super::{Backend, State, detached};
use crate::error::{Error, Result};
use crate::launch::shell::{attempt, output, quote};
use crate::launch::site::Site;
use crate::launch::task::{OWN_FOLDER, Task};
use crate::profile::IN_A_RUN;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

const HOSTS_AT_ONCE: usize = 32;
/// It is touched on a host whenever files have been copied there, so what is newer is the host's own.
pub const COPIED: &str = ".mpick/run.sh";
const RECORDS_SO_FAR: &str = "profile-so-far";
const SEEN_BY: &str = "seen-by-";

pub struct Ssh<'a> {
    /// The launcher starts on the first.
    hosts: &'a [String],
    options: &'a [String],
    pub folder: &'a str,
}

/// Runs `from | to`, and fails if either does.
fn pipe(from: &mut Command, to: &mut Command, doing: &str) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::failed(format!("backend down: cannot {doing}: {cause}"))
    };
    let mut source = from
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|cause| failed(&cause))?;
    to.stdin(source.stdout.take().map_or(Stdio::null(), Stdio::from));
    let taken = output(to, doing);
    // Lets go of the pipe, so that a source with more to write is not left waiting.
    to.stdin(Stdio::null());
    let given = source.wait_with_output().map_err(|cause| failed(&cause))?;
    match String::from_utf8_lossy(&given.stderr).trim() {
        said if !given.status.success() && (taken.is_ok() || !said.is_empty()) => {
            Err(failed(&said))
        }
        _ => taken.map(drop),
    }
}

/// The user's options come first, because ssh keeps the first value that it is given.
pub fn ssh_to(host: &str, options: &[String], script: &str) -> Command {
    let mut command = Command::new("ssh");
    command.args(options).args([
        "-o",
        "BatchMode=yes",
        "-o",
        "ConnectTimeout=20",
        "-o",
        "ServerAliveInterval=20",
    ]);
    command.args(["--", host, &format!("bash -c {}", quote(script))]);
    command
}

impl<'a> Ssh<'a> {
    /// The site must be one that has hosts.
    pub fn of(site: &'a Site) -> Self {
        match site {
            Site::Ssh { hosts, options, folder } => Self { hosts, options, folder },
            Site::Cloud { hosts, options, folder, .. } => {
                Self { hosts: &hosts[..1], options, folder }
            }
            Site::Local | Site::Slurm | Site::Pbs(_) => unreachable!("it has no hosts"),
        }
    }

    fn on(&self, host: &str, script: &str) -> Command {
        ssh_to(host, self.options, script)
    }

    pub fn upload(&self, task: &Task) -> Result<()> {
        for (i, host) in self.hosts.iter().enumerate() {
            // On the first host, the run's script sees to the profiler. It finds the mark of a host
            // that shares its folder.
            let load = if i > 0 {
                format!(
                    " && touch {OWN_FOLDER}/{SEEN_BY}{host} {COPIED} && {{ sh {IN_A_RUN}/load.sh 2>/dev/null; true; }}"
                )
            } else {
                String::new()
            };
            let unpack =
                format!("umask 077; mkdir -p {0} && cd {0} && tar xmf -{load}", quote(self.folder));
            let mut pack = Command::new("tar");
            // macOS would add a file beside each one that has attributes.
            pack.args(["cf", "-", "."]).current_dir(&task.folder).env("COPYFILE_DISABLE", "1");
            pipe(&mut pack, &mut self.on(host, &unpack), &format!("copy the inputs to {host}"))?;
        }
        Ok(())
    }

    /// Starts the script of a run whose files are there.
    pub fn begin(&self, task: &Task) -> Result<()> {
        // It waits for the claim, so that the run is never seen as absent once this has returned.
        let start = format!(
            "{}setsid sh -c {} {} >/dev/null 2>&1 </dev/null &\n\
             for _ in $(seq 500); do [ -e .mpick/claimed ] && exit 0; sleep 0.02; done; echo 'it did not start' >&2; exit 1",
            detached::NEEDS_PS,
            quote(detached::SUPERVISOR),
            task.token
        );
        self.in_folder(&start, "start the run").map(drop)
    }

    /// Unpacks what the shell text `pack` prints in the run's folder on a host.
    fn download(&self, host: &str, pack: &str, to: &Path) -> Result<()> {
        std::fs::create_dir_all(to).map_err(|cause| Error::in_file(to, cause))?;
        let pack = format!(
            "if cd {} 2>/dev/null; then {pack}; else tar cf - -T /dev/null; fi",
            quote(self.folder)
        );
        let mut unpack = Command::new("tar");
        unpack.args(["xf", "-"]).current_dir(to);
        pipe(&mut self.on(host, &pack), &mut unpack, &format!("copy the results from {host}"))
    }

    fn in_folder(&self, script: &str, doing: &str) -> Result<String> {
        let script = format!(
            "cd {} 2>/dev/null || exit 0\n[ -e .mpick/result ] || [ ! -e .mpick/claimed ] || {}{script}",
            quote(self.folder),
            detached::NEEDS_PS
        );
        output(&mut self.on(&self.hosts[0], &script), &format!("{doing} on {}", self.hosts[0]))
    }
}

impl Backend for Ssh<'_> {
    fn start(&self, task: &Task) -> Result<()> {
        self.upload(task)?;
        self.begin(task)
    }

    fn state(&self, task: &Task) -> Result<State> {
        let look = format!(
            "if [ ! -e .mpick/result ] && {}; then echo {}; elif [ -e .mpick/claimed ]; then echo {}; fi",
            detached::is_alive(&task.token),
            State::Running,
            State::Ended
        );
        let said = self.in_folder(&look, "look at the run")?;
        Ok(said.lines().next_back().and_then(|word| word.parse().ok()).unwrap_or(State::Absent))
    }

    fn cancel(&self, task: &Task) -> Result<()> {
        self.in_folder(&detached::cancel(&task.token), "end the run").map(drop)
    }

    /// From the first host everything, and from the others what they wrote. One that fails does not
    /// keep the others' files from coming.
    fn fetch(&self, task: &Task) -> Result<()> {
        // The merge needs times in fractions of a second, which only this format has.
        let format = if self.hosts.len() > 1 { " --format=posix" } else { "" };
        let first = self.download(&self.hosts[0], &format!("tar cf -{format} ."), &task.folder);
        let mut merge = Merge::into_folder_of(task);
        let has_own_folder = |host: &&String| !task.own_file(&format!("{SEEN_BY}{host}")).exists();
        let others = self.hosts[1..].iter().filter(has_own_folder).map(|host| {
            let own = task.own_file("hosts").join(host);
            let pack = format!("find . ! -type d -cnewer {COPIED} -print0 | tar cf - --null -T -");
            self.download(host, &pack, &own)?;
            let left = merge.take(&own).map_err(|cause| Error::in_file(&own, cause))?;
            if let Some(name) = left.first() {
                let more = if left.len() > 1 {
                    format!(" and {} more", left.len() - 1)
                } else {
                    String::new()
                };
                log::warn!(
                    "{host} and another host each wrote their own {}{more}; {host}'s are in {}",
                    name.display(),
                    own.display()
                );
            }
            Ok(())
        });
        others.fold(first, Error::both)
    }

    fn records_so_far(&self, task: &Task) -> PathBuf {
        let copies = task.own_file(RECORDS_SO_FAR);
        let pack = format!("cd {}/{IN_A_RUN} && tar cf - *.rank", quote(self.folder));
        let fetch = |host: &str| {
            let mut unpack = Command::new("tar");
            pipe(&mut self.on(host, &pack), unpack.args(["xf", "-"]).current_dir(&copies), "")
        };
        // There may be none yet, and the next look tries again.
        let _ = std::fs::create_dir_all(&copies);
        for hosts in self.hosts.chunks(HOSTS_AT_ONCE) {
            std::thread::scope(|scope| {
                hosts.iter().for_each(|host| drop(scope.spawn(|| fetch(host))))
            });
        }
        copies
    }

    fn release(&self, task: &Task) {
        let _ = std::fs::remove_dir_all(task.own_file(RECORDS_SO_FAR));
        for host in self.hosts {
            // A folder that is left behind costs nothing, and the results are safe by now.
            let _ = attempt(&mut self.on(host, &format!("rm -rf -- {}", quote(self.folder))));
        }
    }

    fn ask(&self, script: &str) -> Result<String> {
        output(&mut self.on(&self.hosts[0], script), &format!("reach {}", self.hosts[0]))
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(200)
    }
}
