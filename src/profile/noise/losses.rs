//! The shares of its time that one rank lost, window by window and by cause.

use super::excess::excess;
use crate::profile::curve::Spans;
use crate::profile::format::Window;
use crate::profile::record::{Record, share};

pub struct Losses {
    pub spans: Spans,
    /// When something first repeated.
    pub loop_start: f32,
    /// It was ready to run and had no CPU.
    pub starved: Vec<f32>,
    /// Its stretches took longer for any other reason but the disk.
    pub slowed: Vec<f32>,
    pub in_files: Vec<f32>,
    /// In MPI calls, whether for the network or for another rank.
    pub in_messages: Vec<f32>,
}

impl Losses {
    pub fn of(record: &Record) -> Self {
        let (windows, spans) = (&record.windows, Spans::of(&record.windows));
        let mut slowed = excess(&spans, |i| windows[i].stretches);
        let mut in_files = excess(&spans, |i| windows[i].files);
        let mut in_messages = excess(&spans, |i| windows[i].messages);
        for (i, window) in windows.iter().enumerate() {
            let [delayed, asleep] = [window.delayed, window.asleep].map(share);
            let on_disk = if window.disk_kib > 0 { slowed[i].clamp(0.0, asleep) } else { 0.0 };
            in_files[i] += on_disk - delayed.min(in_files[i].max(0.0));
            slowed[i] -= on_disk + delayed.min(slowed[i].max(0.0));
            // A rank that is stopped is stopped in its calls too, in proportion.
            let (stopped, calls) = (slowed[i].clamp(0.0, asleep), share(window.mpi).min(0.9));
            let in_calls = (stopped * calls / (1.0 - calls))
                .min(asleep - stopped)
                .min(in_messages[i].max(0.0));
            slowed[i] += in_calls;
            in_messages[i] -= in_calls;
        }
        let repeats = |window: &Window| window.stretches.usual > 0 || window.messages.usual > 0;
        let loop_start = windows.iter().position(repeats).map_or(0.0, |i| spans.get(i).start);
        let starved = windows.iter().map(|window| share(window.delayed)).collect();
        Self { spans, loop_start, starved, slowed, in_files, in_messages }
    }

    /// All that other ranks may have had to wait for.
    pub fn own(&self, i: usize) -> f32 {
        self.starved[i] + self.slowed[i].max(0.0) + self.in_files[i].max(0.0)
    }
}
