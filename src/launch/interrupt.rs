//! Ctrl-C, a hang-up, a request to end and a closed pipe, as errors. While nodes are billing, none of
//! them may end the process before it has removed the nodes.

use crate::error::{Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

const GLANCE: Duration = Duration::from_millis(50);

static CAUGHT: OnceLock<Arc<AtomicBool>> = OnceLock::new();

pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the struct, for which zeros are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn catch() {
    CAUGHT.get_or_init(|| {
        let (flag, hang_up) = (Arc::default(), (!is_ignored(SIGHUP)).then_some(SIGHUP));
        for signal in [SIGINT, SIGTERM, SIGQUIT, SIGPIPE].into_iter().chain(hang_up) {
            signal_hook::flag::register(signal, Arc::clone(&flag)).expect("these can be caught");
        }
        flag
    });
}

pub fn check() -> Result<()> {
    match CAUGHT.get().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
        true => Err(Error::failed("interrupted")),
        false => Ok(()),
    }
}

pub fn sleep(pause: Duration) -> Result<()> {
    let end = Instant::now() + pause;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        check()?;
        std::thread::sleep(left.min(GLANCE));
    }
    check()
}
