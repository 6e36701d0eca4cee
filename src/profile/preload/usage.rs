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
    /// Of all threads.
    pub all_running: u64,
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

pub unsafe fn shared_bytes() -> u64 {
    figure_in(text!("/proc/self/statm"), 2) * os::getpagesize() as u64
}

pub unsafe fn disk_bytes() -> u64 {
    let own = resources(THREAD);
    (own[BLOCKS_IN] + own[BLOCKS_OUT]) * 512
}

/// Counting from 0. It is 0 where the kernel keeps no such file.
unsafe fn figure_in(path: *const u8, place: usize) -> u64 {
    let mut line = [0; 80];
    os::read_file(path, &mut line[..79]);
    let mut rest = line.as_ptr();
    (0..=place).fold(0, |_, _| os::strtoull(rest, &mut rest, 10))
}

impl Usage {
    pub unsafe fn now() -> Self {
        Self {
            thread: os::pthread_self(),
            running: clock::read(clock::THREAD_CPU),
            all_running: clock::read(clock::PROCESS_CPU),
            queued: figure_in(text!("/proc/thread-self/schedstat"), 1),
            sleeps: resources(THREAD)[SLEEPS],
            disk_bytes: disk_bytes(),
        }
    }
}
