//! Running a user's own command line with the profiler preloaded, and leaving all else as it is.

use super::launcher::flavour;
use super::relay::Relay;
use crate::error::{Error, Result};
use crate::job::Flavour;
use crate::profile::{self, LIBRARY, Noise, Profile, Watch, World};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

const VARIABLES: [&str; 2] = ["LD_PRELOAD", "MPICK_PROFILE"];
/// Open MPI refuses `-x` beside this.
const LISTED_VARIABLES: &str = "OMPI_MCA_mca_base_env_list";
const LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "orterun", "prterun"];

/// The loader has no way to quote these.
fn can_be_preloaded(folder: &Path) -> bool {
    !folder.to_string_lossy().contains([' ', ':', '$'])
}

/// The first of these that will do. The ranks' hosts are likeliest to share the earlier ones.
fn folder_for_library(homes: &[PathBuf]) -> Option<tempfile::TempDir> {
    let homes = homes.iter().filter_map(|home| std::path::absolute(home).ok());
    homes.filter(|home| can_be_preloaded(home)).find_map(|home| {
        let folder = tempfile::Builder::new().prefix(".mpick-profile-").tempdir_in(home).ok()?;
        profile::install(folder.path()).ok()?;
        let mut load = Command::new("sh");
        load.arg(folder.path().join("load.sh"))
            .stdin(Stdio::null())
            .output()
            .ok()?
            .status
            .success()
            .then_some(folder)
    })
}

fn is_open_mpi(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    let version = || Command::new(program).arg("--version").stdin(Stdio::null()).output();
    LAUNCHERS.iter().any(|launcher| name.starts_with(launcher))
        && version().is_ok_and(|said| {
            flavour(&String::from_utf8_lossy(&said.stdout)) == Some(Flavour::OpenMpi)
        })
}

/// Whether Open MPI has a list of variables from its arguments or one of its files.
fn may_list_variables(program: &OsStr, arguments: &[OsString]) -> bool {
    let on_path = std::env::var_os("PATH").and_then(|path| {
        std::env::split_paths(&path).map(|folder| folder.join(program)).find(|own| own.is_file())
    });
    let of_site = on_path.and_then(|own| Some(own.canonicalize().ok()?.parent()?.join("../etc")));
    let files = of_site
        .into_iter()
        .chain(["/etc/openmpi".into()])
        .map(|folder| folder.join("openmpi-mca-params.conf"));
    let files = files.chain(std::env::home_dir().map(|home| home.join(".openmpi/mca-params.conf")));
    let lists =
        |text: String| text.lines().any(|line| line.trim_start().starts_with("mca_base_env_list"));
    arguments
        .iter()
        .any(|word| ["mca_base_env_list", "-tune", "--tune"].iter().any(|own| word == own))
        || files.filter_map(|file| std::fs::read_to_string(file).ok()).any(lists)
}

fn with_more(name: &str, separator: &str, more: &OsStr) -> OsString {
    let before = std::env::var_os(name).filter(|before| !before.is_empty());
    before.map_or(more.to_owned(), |before| [&before, more].join(OsStr::new(separator)))
}

/// Other launchers hand the whole environment on to other hosts, but Open MPI's must be told.
fn preloaded(program: &OsStr, arguments: &[OsString], library: &Path, records: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env(VARIABLES[0], with_more(VARIABLES[0], ":", library.as_os_str()))
        .env(VARIABLES[1], records);
    let has_list = std::env::var_os(LISTED_VARIABLES).is_some();
    if has_list {
        command
            .env(LISTED_VARIABLES, with_more(LISTED_VARIABLES, ";", VARIABLES.join(";").as_ref()));
    }
    let needs_flags = !has_list && is_open_mpi(program) && !may_list_variables(program, arguments);
    let flags = VARIABLES.iter().flat_map(|name| ["-x", name]).filter(|_| needs_flags);
    command.args(flags.clone());
    for word in arguments {
        command.arg(word).args(flags.clone().filter(|_| word == ":"));
    }
    command
}

fn run_watching(
    mut command: Command,
    records: &Path,
    mut tell: impl FnMut(&Noise),
) -> std::io::Result<ExitStatus> {
    let (relay, mut child) = (Relay::new()?, command.spawn()?);
    let (_relaying, (ended, ending)) = (relay.to(child.id()), mpsc::channel());
    std::thread::spawn(move || ended.send(child.wait()));
    let mut watch = Watch::default();
    loop {
        match ending.recv_timeout(watch.until_due()) {
            Err(RecvTimeoutError::Timeout) => {
                watch.look(|| records.to_owned()).iter().for_each(&mut tell)
            }
            status => return status.map_err(std::io::Error::other)?,
        }
    }
}

/// `homes` are folders that the library may be put in for the while. The ranks' records are left in
/// `keep`, which must be absolute. Noise is told as it is found.
pub fn profile_command(
    words: &[OsString],
    homes: &[PathBuf],
    keep: Option<&Path>,
    tell: impl FnMut(&Noise),
) -> Result<Profile> {
    let (program, arguments) =
        words.split_first().ok_or_else(|| Error::bad_input("there is no command"))?;
    let folder = folder_for_library(homes);
    let records = folder.as_ref().map(|folder| keep.unwrap_or(folder.path()));
    let mut plain = Command::new(program);
    plain.args(arguments);
    let command = folder.as_ref().zip(records).map_or(plain, |(folder, records)| {
        preloaded(program, arguments, &folder.path().join(LIBRARY), records)
    });
    let began = Instant::now();
    let status =
        run_watching(command, records.unwrap_or(Path::new("")), tell).map_err(|cause| {
            Error::bad_input(format!(
                "cannot run `{}` ({cause}); is it installed and on PATH?",
                program.display()
            ))
        })?;
    let wall_seconds = Some(began.elapsed().as_secs_f64());
    let profile = records
        .and_then(World::read)
        .map_or_else(|| Profile::timing_alone(folder.is_some()), Profile::of);
    let exit_code =
        status.code().or(status.signal().map(|signal| 128 + signal)).map(|code| code as u8);
    Ok(Profile { wall_seconds, exit_code, ..profile })
}
