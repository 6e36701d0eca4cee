//! What the kernel has counted for a rank. This tells a rank that is kept from working from one that
//! has more work.

use crate::{clock, os};
use os::text;

const PROCESS: i32 = 0;
const THREAD: i32 = 1;

/// Places among the 64-bit words of `struct rusage`.
const PEAK_KIB: usize = 4;
const BLOCKS_IN: usize = 11;
const BLOCKS_OUT: usize = 12;
const SLEEPS: usize = 16;

extern "C" {
    fn getrusage(who: i32, usage: *mut [u64; 18]) -> i32;
}

/// Totals so far. The times are those of the calling thread.
#[derive(Clone, Copy)]
pub struct Usage {
    pub thread: usize,
    pub running: u64,
    pub queued: u64,
    pub sleeps: u64,
    pub disk_bytes: u64,
}

unsafe fn resources(who: i32) -> [u64; 18] {
    let mut usage = [0; 18];
    getrusage(who, &mut usage);
    usage
}

pub unsafe fn peak_bytes() -> u64 {
    resources(PROCESS)[PEAK_KIB] << 10
}

pub unsafe fn disk_bytes() -> u64 {
    let own = resources(THREAD);
    (own[BLOCKS_IN] + own[BLOCKS_OUT]) * 512
}

/// The second figure of `schedstat`, or 0 where the kernel keeps none.
unsafe fn time_queued() -> u64 {
    let (mut line, mut rest) = ([0; 80], core::ptr::null());
    os::read_file(text!("/proc/thread-self/schedstat"), &mut line[..79]);
    os::strtoull(line.as_ptr(), &mut rest, 10);
    os::strtoull(rest, &mut rest, 10)
}

impl Usage {
    pub unsafe fn now() -> Self {
        Self {
            thread: os::pthread_self(),
            running: clock::read(clock::THREAD_CPU),
            queued: time_queued(),
            sleeps: resources(THREAD)[SLEEPS],
            disk_bytes: disk_bytes(),
        }
    }
}
