//! A rank's time, summed over windows.

use crate::format::{Assertion, MOST_WINDOWS, WHOLE, Window, window_from};
use crate::sockets::Sockets;
use crate::usage::Usage;

#[derive(Clone, Copy, Default)]
pub struct Times {
    taken: u64,
    usual: u64,
}

impl Times {
    /// Nothing is asserted of what has no usual time.
    #[inline]
    pub fn add(&mut self, taken: u64, usual: u64) {
        if usual > 0 {
            *self = Self { taken: self.taken + taken, usual: self.usual + usual };
        }
    }
}

/// The fields of a `Window`, in nanoseconds.
#[derive(Default)]
pub struct Sums {
    pub mpi: u64,
    pub io: u64,
    pub early: u64,
    pub stretches: Times,
    pub messages: Times,
    pub files: Times,
}

pub struct Timeline {
    pub open: Sums,
    start: u64,
    /// When the open window is to be closed.
    pub due: u64,
    /// At its start.
    pub usage: Usage,
    pub sockets: Sockets,
    /// So far: the CPU time of all threads, and the time in which the calling one was not kept from a CPU.
    all_running: u64,
    undelayed: u64,
    count: usize,
    windows: [Window; MOST_WINDOWS],
}

fn share_of(part: u64, whole: u64) -> u16 {
    let share =
        (u128::from(part) * u128::from(WHOLE) + u128::from(whole / 2)) / u128::from(whole.max(1));
    share.min(u16::MAX.into()) as u16
}

impl Timeline {
    pub fn windows(&self) -> &[Window] {
        &self.windows[..self.count.min(MOST_WINDOWS)]
    }

    /// In hundredths.
    pub fn busy_cpus(&self) -> u16 {
        share_of(self.all_running / 100, self.undelayed)
    }

    pub fn open_from(&mut self, start: u64, usage: Usage) {
        // The last window lasts until the end.
        let is_last = self.count + 1 >= MOST_WINDOWS;
        self.due = if is_last { u64::MAX } else { start + window_from(start) };
        (self.open, self.start, self.usage) = (Sums::default(), start, usage);
    }

    pub unsafe fn close(&mut self, end: u64) {
        let (usage, sending) = (Usage::now(), self.sockets.turn());
        let span = end.saturating_sub(self.start).max(1);
        let share = |time| share_of(time, span);
        let assertion = |own: Times| Assertion { taken: share(own.taken), usual: share(own.usual) };
        let since = |figure: fn(&Usage) -> u64| figure(&usage).saturating_sub(figure(&self.usage));
        let of_thread = |figure| if usage.thread == self.usage.thread { figure } else { 0 };
        let off_cpu = of_thread(span.saturating_sub(since(|own| own.running)));
        // Time that a hypervisor takes is in no queue of the guest's.
        let delayed = match since(|own| own.sleeps) {
            0 => off_cpu,
            _ => since(|own| own.queued).min(off_cpu),
        };
        self.windows[self.count % MOST_WINDOWS] = Window {
            end: self.start + span,
            mpi: share(self.open.mpi),
            io: share(self.open.io),
            early: share(self.open.early),
            delayed: share(delayed),
            asleep: share(off_cpu - delayed),
            backlog: share_of(sending.backlogs, sending.looks),
            disk_kib: (of_thread(since(|own| own.disk_bytes)) >> 10).min(u32::MAX.into()) as u32,
            stretches: assertion(self.open.stretches),
            messages: assertion(self.open.messages),
            files: assertion(self.open.files),
            segments: sending.segments.min(u16::MAX.into()) as u16,
            resent: share_of(sending.resent, sending.segments),
        };
        self.all_running += since(|own| own.all_running);
        self.undelayed += span - delayed;
        self.count += 1;
        self.open_from(self.start + span, usage);
    }
}
