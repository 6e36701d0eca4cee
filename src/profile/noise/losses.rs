//! The shares of its time that one rank lost, window by window and by cause.

use super::excess::{excess, without_heavy_steps};
use crate::profile::curve::Spans;
use crate::profile::format::Window;
use crate::profile::record::{Record, share};

/// Sleep is a rank's own if this much of it shows in stretches that are asserted. Otherwise it may be waiting.
const LEAST_IN_STRETCHES: f32 = 0.15;

/// The slowdown that is put down to more work, on spans that are common to all ranks.
pub struct Work {
    pub spans: Spans,
    pub shares: Vec<f32>,
}

pub struct Losses {
    pub spans: Spans,
    /// When something first repeated.
    pub loop_start: f32,
    /// It was ready to run and had no CPU.
    pub starved: Vec<f32>,
    /// Its stretches took longer for any other reason but the disk, heavy steps aside.
    pub slowed: Vec<f32>,
    pub in_files: Vec<f32>,
    /// In MPI calls, whether for the network or for another rank.
    pub in_messages: Vec<f32>,
}

/// A rank that is stopped in the stretches that are asserted is stopped in the rest, and in its calls.
fn with_unasserted(stopped: &[f32], windows: &[Window]) -> Vec<f32> {
    let mut asleep: Vec<u16> = windows.iter().map(|window| window.asleep).collect();
    let usual = *asleep.select_nth_unstable(windows.len() / 4).1;
    let rise = |i: usize| {
        if windows[i].disk_kib > 0 { 0.0 } else { share(windows[i].asleep.saturating_sub(usual)) }
    };
    let whole = |i: usize| {
        let around = i.saturating_sub(2)..windows.len().min(i + 3);
        let is_own = stopped[around.clone()].iter().sum::<f32>()
            > LEAST_IN_STRETCHES * around.map(rise).sum::<f32>();
        if is_own { rise(i).max(stopped[i]) } else { stopped[i] }
    };
    (0..windows.len()).map(whole).collect()
}

impl Losses {
    pub fn of(record: &Record) -> Self {
        let (windows, spans) = (&record.windows, Spans::of(&record.windows));
        let mut on_cpu = excess(&spans, |i| windows[i].stretches);
        let mut in_files = excess(&spans, |i| windows[i].files);
        let mut in_messages = excess(&spans, |i| windows[i].messages);
        let mut stopped = vec![0.0; windows.len()];
        // Takes from an excess as much of it as a cause can account for.
        let take = |excess: &mut f32, most: f32| {
            let part = excess.clamp(0.0, most);
            *excess -= part;
            part
        };
        for (i, window) in windows.iter().enumerate() {
            let [delayed, asleep] = [window.delayed, window.asleep].map(share);
            take(&mut on_cpu[i], delayed);
            take(&mut in_files[i], delayed);
            let off_cpu = take(&mut on_cpu[i], asleep);
            if window.disk_kib > 0 {
                in_files[i] += off_cpu;
            } else {
                stopped[i] = off_cpu;
            }
        }
        let stopped = with_unasserted(&stopped, windows);
        for (i, stopped) in stopped.iter().enumerate() {
            take(&mut in_messages[i], stopped * share(windows[i].mpi));
        }
        let slowed = without_heavy_steps(&on_cpu).zip(stopped).map(|(a, b)| a + b).collect();
        let repeats = |window: &Window| window.stretches.usual > 0 || window.messages.usual > 0;
        let loop_start = windows.iter().position(repeats).map_or(0.0, |i| spans.get(i).start);
        let starved = windows.iter().map(|window| share(window.delayed)).collect();
        Self { spans, loop_start, starved, slowed, in_files, in_messages }
    }

    /// For each window, all that it lost outside its calls, which other ranks may have had to wait for.
    pub fn own(&self, work: &Work) -> Vec<f32> {
        let slowed = self.slowed_beyond(work).into_iter().enumerate();
        slowed
            .map(|(i, slowed)| self.starved[i] + slowed.max(0.0) + self.in_files[i].max(0.0))
            .collect()
    }

    /// Nothing is known of the time that other ranks have yet to report.
    pub fn slowed_beyond(&self, work: &Work) -> Vec<f32> {
        let known = work.spans.means_over(&self.spans, |_| 1.0);
        let work = work.spans.means_over(&self.spans, |i| work.shares[i]);
        self.slowed
            .iter()
            .zip(known)
            .zip(work)
            .map(|((slowed, known), work)| slowed * known - work)
            .collect()
    }
}
