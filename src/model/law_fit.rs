//! Finding the laws that fit one job's timings.
//!
//! Each law minimises the misfit plus its distance from its own random draw of the broad prior, so
//! that together they spread over whatever the timings leave open (randomised maximum likelihood).

use super::arithmetic::LANES;
use super::arithmetic::{median, rounded};
use super::law::{COUNT, Laws, PARAMETERS};
use super::noise::{Random, normals};
use super::point::{Point, Scale};
use linfa_linalg::cholesky::SolveCInplace;
use ndarray::{Array1, Array2, Axis, s};
use wide::f32x8;

const STARTS: usize = 16 * LANES;
const STEPS: usize = 10;
const NUDGE: f32 = 0.01;
/// Residuals are correlated, so each timing says less than an independent one would.
const TEMPERING: f32 = 2.0;
const LEAST_MISFIT: f32 = 0.033;
/// Of the Student distribution of residuals, which keeps a wild timing from bending the law.
const FREEDOM: f32 = 4.0;

/// Parameters in standard deviations from their broad mean.
type Standard = [f32; COUNT];

pub struct FittedLaw {
    pub values: Vec<f32>,
    /// Wild ones are clipped.
    pub residuals: Vec<f32>,
    /// Their typical size.
    pub misfit: f32,
}

pub struct Timings<'a> {
    pub points: &'a [Point],
    pub log_times: &'a [f32],
    pub pivot: Scale,
}

fn draw(random: &mut Random) -> [f32x8; COUNT] {
    std::array::from_fn(|_| normals(random))
}

fn lane(laws: &[f32x8; COUNT], lane: usize) -> Standard {
    laws.map(|values| values.as_array()[lane])
}

impl Timings<'_> {
    /// For each timing, what eight laws leave unexplained once their level is fitted.
    fn residuals(&self, standard: &[f32x8; COUNT]) -> Vec<f32x8> {
        let values =
            std::array::from_fn(|i| standard[i] * PARAMETERS[i].spread + PARAMETERS[i].mean);
        let laws = Laws::new(values, self.pivot.to_array().map(f32x8::splat));
        let pairs = self.points.iter().zip(self.log_times);
        let mut residuals: Vec<_> = pairs.map(|(point, y)| *y - laws.at(point).log_time).collect();
        let level = residuals.iter().sum::<f32x8>() / residuals.len() as f32;
        residuals.iter_mut().for_each(|residual| *residual -= level);
        residuals
    }

    fn best_start(&self, random: &mut Random) -> Standard {
        let tries = (0..STARTS / LANES).flat_map(|_| {
            let laws = draw(random);
            let misfit: f32x8 = self.residuals(&laws).iter().map(|residual| residual.abs()).sum();
            (0..LANES).map(move |i| (misfit.as_array()[i], lane(&laws, i)))
        });
        tries.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are starts").1
    }

    /// The residuals about their median, and their robust standard deviation.
    fn centred(&self, law: &Standard) -> (Vec<f32>, f32) {
        let residuals = self.residuals(&law.map(f32x8::splat));
        let mut residuals: Vec<f32> = residuals.iter().map(|lanes| lanes.as_array()[0]).collect();
        let level = median(residuals.clone());
        residuals.iter_mut().for_each(|residual| *residual -= level);
        let spread = 1.48 * median(residuals.iter().map(|residual| residual.abs()).collect());
        (residuals, spread.max(LEAST_MISFIT))
    }

    /// How each log time moves with each parameter and, in the last column, with the level.
    fn slopes(&self, law: &Standard) -> Array2<f32> {
        let mut slopes = Array2::ones((self.points.len(), COUNT + 1));
        let base = self.residuals(&law.map(f32x8::splat));
        for first in (0..COUNT).step_by(LANES) {
            let nudged = std::array::from_fn(|i| {
                let nudges = std::array::from_fn(|j| if i == first + j { NUDGE } else { 0.0 });
                f32x8::new(nudges) + law[i]
            });
            for (row, (after, before)) in self.residuals(&nudged).iter().zip(&base).enumerate() {
                let slope = (*before - *after) / NUDGE;
                (first..COUNT).zip(slope.to_array()).for_each(|(i, s)| slopes[[row, i]] = s);
            }
        }
        slopes
    }

    /// One Gauss-Newton step, with eight lengths tried at once.
    fn improve(&self, law: &Standard, anchor: &Standard) -> Option<Standard> {
        let (residuals, spread) = self.centred(law);
        let variance = (spread * TEMPERING).powi(2);
        let weights: Array1<f32> = residuals
            .iter()
            .map(|r| (FREEDOM + 1.0) / (FREEDOM + (r / spread).powi(2)) / variance)
            .collect();
        let slopes = self.slopes(law);
        let weighted = &slopes * &weights.view().insert_axis(Axis(1));
        let mut curvature = weighted.t().dot(&slopes).mapv(f64::from);
        let mut step = weighted.t().dot(&Array1::from(residuals)).mapv(f64::from);
        curvature.diag_mut().slice_mut(s![..COUNT]).mapv_inplace(|entry| entry * 1.001 + 1.0);
        (0..COUNT).for_each(|i| step[i] += f64::from(anchor[i] - law[i]));
        let mut step = step.insert_axis(Axis(1));
        curvature.solvec_inplace(&mut step).ok()?;

        let lengths = f32x8::new([0.0, 0.03, 0.08, 0.18, 0.35, 0.6, 1.0, 1.4]);
        let tried = std::array::from_fn(|i| lengths * step[[i, 0]] as f32 + law[i]);
        let residuals = self.residuals(&tried);
        let weighed = || residuals.iter().zip(&weights);
        let level = weighed().map(|(r, weight)| *r * *weight).sum::<f32x8>() / weights.sum();
        let misfit: f32x8 =
            weighed().map(|(r, weight)| (*r - level) * (*r - level) * *weight).sum();
        let stray: f32x8 = tried.iter().zip(anchor).map(|(z, a)| (*z - *a) * (*z - *a)).sum();
        let loss = (misfit + stray).to_array();
        let best = (0..LANES).min_by(|a, b| loss[*a].total_cmp(&loss[*b]))?;
        (loss[best] < loss[0] - 0.3).then(|| lane(&tried, best))
    }

    pub fn fit_law(&self, random: &mut Random) -> FittedLaw {
        let anchor = lane(&draw(random), 0);
        let mut law = self.best_start(random);
        for _ in 0..STEPS {
            let Some(better) = self.improve(&law, &anchor) else { break };
            law = better;
        }
        let (mut residuals, misfit) = self.centred(&law);
        residuals.iter_mut().for_each(|r| *r = r.clamp(-4.0 * misfit, 4.0 * misfit));
        let values = law.iter().zip(&PARAMETERS).map(|(z, p)| p.mean + p.spread * z);
        FittedLaw { values: values.map(rounded).collect(), residuals, misfit }
    }
}
