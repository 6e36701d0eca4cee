//! A run's time, and how far it may be wrong.

use crate::advice::{Forecast, Z80};
use crate::units::Seconds;

/// A run's time. The three spreads are standard deviations of its log.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: Seconds,
    /// How far the mean may be wrong, each way. All runs share this.
    below: f64,
    above: f64,
    /// From run to run.
    pub noise: f64,
}

impl Estimate {
    pub fn stated([low, mean, high]: [Seconds; 3], scatter: f64) -> Self {
        let spread = |ratio: f64| ratio.ln() / f64::from(Z80);
        let noise = scatter.powi(2).ln_1p().sqrt();
        Self { mean, below: spread(mean.0 / low.0), above: spread(high.0 / mean.0), noise }
    }

    /// A forecast is of one run, so its range holds both the model's error and the noise.
    pub fn learned(forecast: Forecast, noise: f32) -> Self {
        let shared = (1.0 - (noise / forecast.spread).powi(2)).max(0.0).sqrt();
        let spread = |reach: f32| f64::from(reach.max(0.0) * shared / Z80);
        Self {
            mean: Seconds(f64::from(forecast.centre + noise * noise / 2.0).exp()),
            below: spread(forecast.centre - forecast.low),
            above: spread(forecast.high - forecast.centre),
            noise: noise.into(),
        }
    }

    /// The mean if the estimate is off by so many standard deviations.
    pub fn mean_at(&self, error: f64) -> Seconds {
        self.mean * (error * if error < 0.0 { self.below } else { self.above }).exp()
    }

    /// What the average of so many runs stays under, nine times in ten.
    pub fn upper(&self, runs: f64) -> Seconds {
        self.mean * (f64::from(Z80) * self.above.hypot(self.noise / runs.sqrt())).exp()
    }
}
