//! How long a run is billed for, in each of the futures that are drawn.

use super::estimate::Estimate;
use crate::cost::Tariff;
use crate::model::seeded;
use crate::units::Seconds;
use rand::seq::SliceRandom;

pub const DRAWS: usize = 4000;
/// The levels of noise over which a run's bill is averaged.
const NOISE_LEVELS: usize = 32;

/// The middle of one of so many equally likely slices of the normal distribution. Tukey's lambda
/// distribution stands in for it, and is within 0.001 at the 90th percentile.
fn normal_slice(slice: usize, slices: usize) -> f64 {
    let below = (slice as f64 + 0.5) / slices as f64;
    4.91 * (below.powf(0.14) - (1.0 - below).powf(0.14))
}

/// One normal value for each draw. Every slice comes once, so that the seed hardly moves a figure.
pub fn deviations(seed: u64, stream: usize) -> Vec<f64> {
    let mut random = seeded(seed);
    (0..stream).for_each(|_| random.jump());
    let mut values: Vec<f64> = (0..DRAWS).map(|slice| normal_slice(slice, DRAWS)).collect();
    values.shuffle(&mut random);
    values
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub billed: Seconds,
    pub running: Seconds,
}

impl Times {
    fn of(tariff: &Tariff, work: Seconds) -> Self {
        let running = tariff.elapsed(work);
        Self { billed: tariff.billed(running), running }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { billed: self.billed * factor, running: self.running * factor }
    }
}

/// The average run and probe, at one size of the model's error.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    run: Times,
    pub probe: Times,
    /// The variance of a run's billed time, over the square of its mean.
    scatter: f64,
}

impl Usage {
    /// One for each error. The bill is averaged, not the time, as runs near the end of a billed
    /// hour sometimes start another.
    pub fn at(errors: &[f64], time: Estimate, tariff: &Tariff, probe_share: f64) -> Vec<Self> {
        let levels = if time.noise > 0.0 { NOISE_LEVELS } else { 1 };
        let factors: Vec<f64> =
            (0..levels).map(|i| (time.noise * normal_slice(i, levels)).exp()).collect();
        let (sum, weight) = (factors.iter().sum::<f64>(), (levels as f64).recip());
        let usage = |error: &f64| {
            let (mean, mut run, mut square) = (time.mean_at(*error), Times::default(), 0.0);
            for factor in &factors {
                let own = Times::of(tariff, mean * (factor / sum / weight));
                run.billed.0 += weight * own.billed.0;
                run.running.0 += weight * own.running.0;
                square += weight * own.billed.0.powi(2);
            }
            let scatter = (square + tariff.elapsed_variance(mean)) / run.billed.0.powi(2) - 1.0;
            Self { run, probe: Times::of(tariff, mean * probe_share), scatter: scatter.max(0.0) }
        };
        errors.iter().map(usage).collect()
    }

    pub fn run(&self) -> Times {
        self.run
    }

    /// The average of so many runs whose luck is off by so many standard deviations. Their sum is
    /// taken as log-normal, with the right mean and variance.
    pub fn average(&self, runs: f64, luck: f64) -> Times {
        let variance = (self.scatter / runs.max(1.0)).ln_1p();
        self.run.times((variance.sqrt() * luck - variance / 2.0).exp())
    }
}
