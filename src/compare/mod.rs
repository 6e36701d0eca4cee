//! Two platforms side by side on the same jobs. Nothing here touches a file, a clock or a terminal.
//!
//! Whatever comes in twos is in the platforms' order, and a slowdown is the second's time over the
//! first's.

mod interconnect;
mod ownership;
mod pairing;
mod platform;
mod queue;
mod slowdown;
mod timings;
mod turnaround;

pub use interconnect::Interconnect;
pub use ownership::{BreakEven, Owning};
pub use pairing::{LeftOut, Pair, Pairing};
pub use platform::{Platform, Selection, split};
pub use queue::Queue;
pub use slowdown::{Slowdown, by_scale};
pub use timings::Setting;
pub use turnaround::{Start, Turnaround, even_run_time};

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
    sum / count
}

/// The pairs of each job. They come sorted by job.
fn by_job<'a, 'p>(pairs: &'a [&'p Pair]) -> impl Iterator<Item = &'a [&'p Pair]> {
    pairs.chunk_by(|a, b| a.job == b.job)
}

/// A mean in which each job counts once, at however many scales it has run.
fn mean_of_jobs(pairs: &[&Pair], value: impl Fn(&Pair) -> f64) -> f64 {
    mean(by_job(pairs).map(|own| mean(own.iter().map(|pair| value(pair)))))
}
