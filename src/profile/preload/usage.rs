//! What the kernel has counted for a rank. This tells a rank that is kept from working from one that
//! has more work.

use crate::{clock, os};
use os::text;

const PROCESS: i32 = 0;
const THREAD: i32 = 1;
const TCP: i32 = 6;
const TCP_INFO: i32 = 11;
const NOT_OPEN: i32 = 9;
/// Descriptors are given out from the lowest, so this many unused ones are taken for the end.
const LONGEST_GAP: i32 = 16;
const MOST_DESCRIPTORS: i32 = 256;
/// A connection that has carried less is the launcher's.
const LEAST_CARRIED: u64 = 16 << 10;

/// Places among the 64-bit words of `struct rusage`.
const PEAK_KIB: usize = 4;
const BLOCKS_IN: usize = 11;
const BLOCKS_OUT: usize = 12;
const SLEEPS: usize = 16;
/// The same for `struct tcp_info`.
const BYTES_ACKED: usize = 15;
const BUSY_MICROSECONDS: usize = 21;

extern "C" {
    fn getrusage(who: i32, usage: *mut [u64; 18]) -> i32;
    fn getsockopt(socket: i32, level: i32, name: i32, value: *mut u64, size: *mut u32) -> i32;
}

/// Totals so far. The times are those of the calling thread.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub thread: usize,
    pub running: u64,
    pub queued: u64,
    pub sleeps: u64,
    pub disk_bytes: u64,
    pub connections: u64,
    pub sending: u64,
    pub tcp_bytes: u64,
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
        let mut usage = Self {
            thread: os::pthread_self(),
            running: clock::read(clock::THREAD_CPU),
            queued: time_queued(),
            sleeps: resources(THREAD)[SLEEPS],
            disk_bytes: disk_bytes(),
            ..Self::default()
        };
        usage.add_connections();
        usage
    }

    unsafe fn add_connections(&mut self) {
        let mut last_open = 0;
        for socket in 3..MOST_DESCRIPTORS {
            let mut info = [0; BUSY_MICROSECONDS + 1];
            let mut size = core::mem::size_of_val(&info) as u32;
            if getsockopt(socket, TCP, TCP_INFO, info.as_mut_ptr(), &mut size) == 0
                || *os::errno() != NOT_OPEN
            {
                last_open = socket;
            } else if socket > last_open + LONGEST_GAP {
                break;
            }
            if info[BYTES_ACKED] >= LEAST_CARRIED {
                self.connections += 1;
                self.sending += info[BUSY_MICROSECONDS] * 1000;
                self.tcp_bytes += info[BYTES_ACKED];
            }
        }
    }
}
