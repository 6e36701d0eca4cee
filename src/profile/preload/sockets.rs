//! A rank's TCP connections. Ranks that exchange messages all wait for a slow link, so their times
//! cannot show whose it is. The sender's data piles up in its host, or has to be sent again.

use crate::os;

const SOCKET: i32 = 1;
const MEMORY_INFO: i32 = 55;
const TCP: i32 = 6;
const TCP_INFO: i32 = 11;
const NOT_OPEN: i32 = 9;
/// Descriptors are given out from the lowest, so this many unused ones are taken for the end.
const LONGEST_GAP: i32 = 16;
const MOST_DESCRIPTORS: i32 = 256;
const MOST_CONNECTIONS: usize = 64;
/// A connection that has sent fewer segments is the launcher's.
const LEAST_SEGMENTS: u32 = 32;
/// More than the kernel counts for a packet with no data.
const BACKLOG_BYTES: u32 = 4096;
const LOOKS_IN_A_WINDOW: u64 = 40;

/// Places among the 32-bit words of `struct tcp_info`, and of what `SO_MEMINFO` gives.
const SEGMENTS_RESENT: usize = 25;
const SEGMENTS_SENT: usize = 39;
const BYTES_IN_THE_HOST: usize = 2;

extern "C" {
    fn getsockopt(socket: i32, level: i32, name: i32, value: *mut u32, size: *mut u32) -> i32;
}

unsafe fn option<const N: usize>(socket: i32, level: i32, name: i32) -> Option<[u32; N]> {
    let (mut words, mut size) = ([0; N], 4 * N as u32);
    (getsockopt(socket, level, name, words.as_mut_ptr(), &mut size) == 0).then_some(words)
}

/// In one window.
#[derive(Default)]
pub struct Sending {
    pub looks: u64,
    pub backlogs: u64,
    pub segments: u64,
    pub resent: u64,
}

pub struct Sockets {
    connections: [i32; MOST_CONNECTIONS],
    count: usize,
    /// Of all connections so far: the segments sent, and those sent again.
    totals: [u64; 2],
    calls: u64,
    next_look: u64,
    stride: u64,
    sending: Sending,
}

impl Sockets {
    /// Looks are spaced by calls. Spaced by time, they would all come after long waits, when all has left.
    #[inline]
    pub unsafe fn after_call(&mut self) {
        self.calls += 1;
        if self.calls == self.next_look {
            os::keeping_errno(|| self.look());
        }
    }

    #[cold]
    unsafe fn look(&mut self) {
        let socket =
            self.connections[self.sending.looks as usize % self.count.clamp(1, MOST_CONNECTIONS)];
        let held =
            option::<3>(socket, SOCKET, MEMORY_INFO).map_or(0, |info| info[BYTES_IN_THE_HOST]);
        self.sending.looks += 1;
        self.sending.backlogs += u64::from(held >= BACKLOG_BYTES);
        // Unevenly, so as not to keep step with the program's loop.
        let jitter = crate::table::mixed(self.calls, self.totals[0]) % 3;
        if self.sending.looks < 4 * LOOKS_IN_A_WINDOW {
            self.next_look += self.stride + jitter;
        }
    }

    /// Ends a window, and finds the connections for the next.
    pub unsafe fn turn(&mut self) -> Sending {
        let (before, mut last_open) = (core::mem::take(&mut self.totals), 0);
        self.count = 0;
        for socket in 3..MOST_DESCRIPTORS {
            match option::<{ SEGMENTS_SENT + 1 }>(socket, TCP, TCP_INFO) {
                None if *os::errno() == NOT_OPEN && socket > last_open + LONGEST_GAP => break,
                None if *os::errno() == NOT_OPEN => continue,
                Some(info) if info[SEGMENTS_SENT] >= LEAST_SEGMENTS => {
                    self.connections[self.count % MOST_CONNECTIONS] = socket;
                    self.count += 1;
                    self.totals[0] += u64::from(info[SEGMENTS_SENT]);
                    self.totals[1] += u64::from(info[SEGMENTS_RESENT]);
                }
                _ => {}
            }
            last_open = socket;
        }
        self.stride = self.calls / LOOKS_IN_A_WINDOW + 1;
        (self.calls, self.next_look) = (0, u64::from(self.count > 0));
        let [segments, resent] = [0, 1].map(|i| self.totals[i].saturating_sub(before[i]));
        Sending { segments, resent, ..core::mem::take(&mut self.sending) }
    }
}
