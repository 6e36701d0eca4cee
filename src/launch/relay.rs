//! Passing signals on to a command that mpick stands in front of.
//!
//! One that is sent to the whole process group, as from a terminal, has reached the command already,
//! and a second would make a launcher abort without clearing up. A bystander in the group shows which it is.

use super::interrupt::is_ignored;
use super::shell::sh;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::{Handle, Signals};
use std::io;
use std::process::{Child, Stdio};
use std::time::Duration;

const TIME_TO_FALL: Duration = Duration::from_millis(100);

pub struct Relay {
    signals: Signals,
    bystander: Child,
}

/// Signals are passed on for as long as this is held.
pub struct Relaying(Handle);

/// It lives until a signal comes or its input is closed, and leaves no core file.
fn bystander() -> io::Result<Child> {
    sh("trap exit QUIT; read -r _")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

impl Relay {
    /// Signals that are ignored, as under `nohup`, stay so.
    pub fn new() -> io::Result<Self> {
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter();
        Ok(Self {
            signals: Signals::new(wanted.filter(|own| !is_ignored(*own)))?,
            bystander: bystander()?,
        })
    }

    pub fn to(mut self, process: u32) -> Relaying {
        let relaying = Relaying(self.signals.handle());
        std::thread::spawn(move || {
            for signal in self.signals.forever() {
                std::thread::sleep(TIME_TO_FALL);
                if self.bystander.try_wait().is_ok_and(|end| end.is_some()) {
                    self.bystander = bystander().unwrap_or(self.bystander);
                } else {
                    // SAFETY: `kill` touches no memory.
                    unsafe { libc::kill(process as i32, signal) };
                }
            }
        });
        relaying
    }
}

impl Drop for Relaying {
    fn drop(&mut self) {
        self.0.close();
    }
}
