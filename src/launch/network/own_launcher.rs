//! A measurement under a launcher line that the user gives, with no backend and no store.

use super::{Benchmark, Measurement, PROGRAM};
use crate::error::{Error, Result};
use crate::job::Mpi;
use crate::launch::launcher::Launcher;
use crate::launch::site::Site;
use crate::launch::task::{OUTPUT, OWN_FOLDER};
use crate::launch::{backend, interrupt};
use crate::text_file;
use crate::units::Seconds;
use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const GLANCE: Duration = Duration::from_millis(20);
const TIME_TO_END: Seconds = Seconds(10.0);

fn looks_within(child: &mut Child, limit: Seconds) -> impl Iterator<Item = Option<ExitStatus>> {
    let began = Instant::now();
    std::iter::from_fn(move || {
        std::thread::sleep(GLANCE);
        (began.elapsed().as_secs_f64() < limit.0).then(|| child.try_wait().ok().flatten())
    })
}

fn wait(mut child: Child, limit: Seconds) -> Result<ExitStatus> {
    let looks = looks_within(&mut child, limit).take_while(|_| interrupt::check().is_ok());
    if let Some(status) = looks.flatten().next() {
        return Ok(status);
    }
    // The launcher is asked first, since only it can end its ranks.
    if child.try_wait().is_ok_and(|status| status.is_none()) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    }
    if looks_within(&mut child, TIME_TO_END).flatten().next().is_none() {
        let _ = child.kill().and_then(|()| child.wait());
    }
    interrupt::check()?;
    Err(Error::failed(format!("the launcher was cut off after {limit}; raise --timeout")))
}

/// Runs `launcher flags... BENCHMARK`. It is built in the current folder, which is the one that
/// other hosts are most likely to share.
pub fn measure_under(launcher: &str, flags: &[String], limit: Seconds) -> Result<Measurement> {
    interrupt::catch();
    let unwritable = |cause| {
        Error::bad_input(format!("cannot write in this folder ({cause}); change to another"))
    };
    let scratch = tempfile::tempdir_in(".").map_err(unwritable)?;
    let folder = std::path::absolute(scratch.path()).map_err(unwritable)?;
    fs::create_dir(folder.join(OWN_FOLDER)).map_err(unwritable)?;
    let ask = |script: &str| backend::of(&Site::Local).ask(script);
    let mpi = Mpi { launcher: Some(launcher.to_owned()), ..Mpi::default() };
    let flavour = Launcher::find(&mpi, ":", ask).ok().map(|found| found.flavour);
    Benchmark { launcher, flavour }.install(&folder, ask)?;

    let log = folder.join(OUTPUT);
    let output = File::create(&log).map_err(unwritable)?;
    let mut command = Command::new(launcher);
    command.args(flags).arg(folder.join(PROGRAM)).stdin(Stdio::null());
    command.stderr(output.try_clone().map_err(unwritable)?).stdout(output);
    let child = command.spawn().map_err(|cause| {
        Error::failed(format!("cannot run `{launcher}` ({cause}); is it installed and on PATH?"))
    })?;
    let status = wait(child, limit)?;
    if !status.success() {
        return Err(Error::failed(format!(
            "`{launcher}` failed ({status}).{}\nIt must start two ranks or more, on hosts that share \
             this folder; for hosts that do not, use --hosts.",
            text_file::last_lines(&log).unwrap_or_default()
        )));
    }
    Measurement::read(&log)
}
