//! A Student-t process on what the laws miss, conditioned on a job's timings.
//!
//! Guesses differ only by a factor on the residual at each point, so they all share one inverse.
//! The overall level of the times has a flat prior.

use super::kernel;
use super::point::Point;
use super::prior::{HabitValues, Prior, Surfaces};
use super::time_use::TimeUse;
use linfa_linalg::cholesky::InverseC;
use ndarray::Array2;
use wide::f32x8;

/// How firmly a guess holds to its irregularity, in timings' worth.
const FIRMNESS: f32 = 4.0;
/// Odd hardware may have another level, and scale another way: the standard deviations of each.
const ODDITY: f32 = 1.5;
const ODD_SLOPE: f32 = 0.5;

/// What is known of one configuration's log time.
#[derive(Clone, Debug)]
pub struct Observation {
    pub point: Point,
    pub log_time: f32,
    pub variance: f32,
    pub time_use: Option<TimeUse>,
}

/// A point, with the value there of every habit and of every oddity.
pub struct Site<'p> {
    pub point: &'p Point,
    pub habits: HabitValues,
    oddities: Vec<f32>,
}

pub struct Process {
    pub observations: Vec<Observation>,
    /// For each observation, its site's habits and oddities.
    sites: Vec<(HabitValues, Vec<f32>)>,
    /// Where a timing has shown that the hardware may behave unlike any law.
    oddities: Vec<Point>,
    origin: Point,
    inverse: Vec<f32>,
}

/// Eight guesses, each conditioned on the observations.
pub struct Conditioned {
    pub level: f32x8,
    pub level_precision: f32x8,
    /// The inverse covariance times the scaled residuals.
    pub pull: Vec<f32x8>,
    /// The inverse covariance times the scaled level.
    pub level_pull: Vec<f32x8>,
    factors: Vec<f32x8>,
    misfit: f32x8,
}

pub fn dot(lanes: &[f32x8], weights: &[f32]) -> f32x8 {
    lanes.iter().zip(weights).map(|(lane, weight)| *lane * *weight).sum()
}

fn inner(a: &[f32x8], b: &[f32x8]) -> f32x8 {
    a.iter().zip(b).map(|(a, b)| *a * *b).sum()
}

impl Process {
    pub fn new(
        prior: &Prior,
        observations: Vec<Observation>,
        oddities: Vec<Point>,
        origin: &Point,
    ) -> Self {
        let (count, origin) = (observations.len(), origin.clone());
        let mut process = Self { observations, sites: vec![], oddities, origin, inverse: vec![] };
        let sites = process.observations.iter().map(|seen| process.site(prior, &seen.point));
        process.sites = sites.map(|site| (site.habits, site.oddities)).collect();
        let mut covariance = Array2::zeros((count, count));
        for (i, seen) in process.observations.iter().enumerate() {
            let row = process.covariances(prior, &process.site(prior, &seen.point));
            row.iter().enumerate().for_each(|(j, value)| covariance[[i, j]] = f64::from(*value));
            covariance[[i, i]] += f64::from(kernel::own_variance() + seen.variance);
        }
        if count > 0 {
            let inverse = covariance.invc().expect("own variance keeps it positive definite");
            process.inverse = inverse.iter().map(|value| *value as f32).collect();
        }
        process
    }

    pub fn site<'p>(&self, prior: &Prior, point: &'p Point) -> Site<'p> {
        let oddities = self.oddities.iter().flat_map(|odd| {
            let step = point.scale.cores - odd.scale.cores;
            [ODDITY, ODD_SLOPE * step].map(|spread| spread * kernel::kinship(point, odd))
        });
        Site { point, habits: prior.habits_at(point), oddities: oddities.collect() }
    }

    fn between(
        &self,
        prior: &Prior,
        a: &Site,
        b: &Point,
        habits: &HabitValues,
        oddities: &[f32],
    ) -> f32 {
        kernel::covariance(a.point, b, &self.origin)
            + prior.habit_covariance(&a.habits, habits)
            + a.oddities.iter().zip(oddities).map(|(a, b)| a * b).sum::<f32>()
    }

    pub fn covariance(&self, prior: &Prior, a: &Site, b: &Site) -> f32 {
        self.between(prior, a, b.point, &b.habits, &b.oddities)
    }

    /// The covariance of a site with each observation.
    pub fn covariances(&self, prior: &Prior, site: &Site) -> Vec<f32> {
        let observed = self.observations.iter().zip(&self.sites);
        observed.map(|(seen, own)| self.between(prior, site, &seen.point, &own.0, &own.1)).collect()
    }

    fn inverse_rows(&self) -> impl Iterator<Item = &[f32]> {
        self.inverse.chunks(self.observations.len().max(1))
    }

    /// The inverse covariance of the observations times a vector.
    pub fn solve(&self, vector: &[f32]) -> Vec<f32> {
        self.inverse_rows().map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
    }

    pub fn condition(&self, surfaces: &Surfaces) -> Conditioned {
        let count = self.observations.len();
        let (mut residuals, mut factors) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (seen, (habits, _)) in self.observations.iter().zip(&self.sites) {
            let (log_time, factor) = surfaces.at(&seen.point, habits);
            residuals.push(seen.log_time - log_time);
            factors.push(f32x8::ONE / factor);
        }
        let level_pull: Vec<f32x8> = self.inverse_rows().map(|row| dot(&factors, row)).collect();
        let level_precision = inner(&level_pull, &factors).fast_max(f32x8::splat(1e-9));
        let shares = level_pull.iter().zip(&factors).zip(&residuals);
        let level = shares.map(|((a, b), c)| *a * *b * *c).sum::<f32x8>() / level_precision;
        residuals.iter_mut().zip(&factors).for_each(|(r, factor)| *r = (*r - level) * *factor);
        let pull: Vec<f32x8> = self.inverse_rows().map(|row| dot(&residuals, row)).collect();
        let misfit = inner(&pull, &residuals).fast_max(f32x8::ZERO);
        Conditioned { level, level_precision, pull, level_pull, factors, misfit }
    }

    /// For each observation, the log density that the others give it under each guess.
    pub fn log_densities_left_out(&self, fit: &Conditioned) -> impl Iterator<Item = f32x8> {
        let freedom = FIRMNESS + self.observations.len() as f32 - 2.0;
        self.inverse_rows().enumerate().map(move |(i, row)| {
            let explained = fit.level_pull[i] * fit.level_pull[i] / fit.level_precision;
            let precision = (row[i] - explained).fast_max(f32x8::splat(1e-6));
            let own_misfit = fit.pull[i] * fit.pull[i] / precision;
            let rest = (fit.misfit - own_misfit).fast_max(f32x8::ZERO) + FIRMNESS;
            let sharpness = precision * fit.factors[i] * fit.factors[i] * freedom / rest;
            let normal = sharpness / std::f32::consts::TAU;
            normal.ln() * 0.5 - (own_misfit / rest + 1.0).ln() * (0.5 * (freedom + 1.0))
        })
    }
}

impl Conditioned {
    fn freedom(&self) -> f32 {
        FIRMNESS + (self.pull.len() as f32 - 1.0).max(0.0)
    }

    /// Up to a constant.
    pub fn log_likelihood(&self) -> f32x8 {
        // Multiplied in groups that are too small to overflow, which saves most of the logarithms.
        let products = self.factors.chunks(8).map(|group| group.iter().product::<f32x8>().ln());
        products.sum::<f32x8>()
            - self.level_precision.ln() * 0.5
            - (self.misfit + FIRMNESS).ln() * (0.5 * self.freedom())
    }

    /// The factor on the kernel's variances that the observations suggest.
    pub fn variance_factor(&self) -> f32x8 {
        (self.misfit + FIRMNESS) / self.freedom()
    }
}
