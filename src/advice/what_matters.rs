//! The main effects of the factors on this job's time, at an equal number of cores.
//!
//! Real machines differ in many ways at once, and the probes in scale too, so their plain contrasts
//! would mix the factors. The time model is asked about imagined machines instead: the job's fastest
//! runs, with each factor set as a Plackett-Burman design says.

use super::advisor::Advisor;
use super::factors::Factor;
use super::imagined::imagined;
use crate::design::{Design, Effects};
use crate::model::{LANES, Point, seeded};
use ndarray::Array2;

/// Sampling takes time in the cube of the machines, so fewer runs are varied in a large design.
const MOST_MACHINES: usize = 64;
const SAMPLES: usize = 64;

/// Time at the high level over time at the low, with its 80% range.
#[derive(Clone, Debug)]
pub struct Effect {
    pub factor: Factor,
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
}

impl Effect {
    /// The range stays clear of no effect, even when it is rounded to a percent.
    pub fn is_clear(&self) -> bool {
        self.low >= 1.005 || self.high <= 0.995
    }
}

impl Advisor<'_> {
    /// Largest first. A factor at whose one level the job has never run has no effect to show.
    pub fn effects(&self) -> Vec<Effect> {
        let mut timed: Vec<_> = self.evidence.timed().collect();
        timed.sort_by(|a, b| a.seconds[0].total_cmp(&b.seconds[0]));
        let runs: Vec<&Point> = timed.iter().map(|own| &own.point).collect();
        let weighted: Vec<_> = runs.iter().map(|point| (*point, 1.0)).collect();
        let mut factors = Factor::varying(self.job, &weighted);
        factors.retain(|factor| factor.runs_by_level(&runs).iter().all(|own| !own.is_empty()));
        if factors.is_empty() {
            return Vec::new();
        }
        let columns: Vec<_> = (0..factors.len()).map(|column| (column, false)).collect();
        let design = Design::plackett_burman(Design::runs_for(factors.len()))
            .expect("a job's factors are limited to what the largest design holds");
        let design = design.with_columns(&columns).folded_over();
        let rows = design.rows();
        let bases = runs.iter().take((MOST_MACHINES / rows.len()).max(1));
        let machines: Vec<Point> =
            bases.flat_map(|base| imagined(base, &factors, &runs, rows)).collect();

        let fit = Effects::new(Array2::from_shape_fn((machines.len(), factors.len()), |(i, j)| {
            f64::from(rows[i % rows.len()][j])
        }));
        let machines: Vec<&Point> = machines.iter().collect();
        let samples = self.belief.sample(&machines, 1, &mut seeded(self.knowledge.seed));
        let stride = (samples[0].len() * LANES / SAMPLES).max(1);
        let draws = (0..samples[0].len() * LANES).step_by(stride).map(|draw| {
            fit.of(samples.iter().map(|row| f64::from(row[draw / LANES].as_array()[draw % LANES])))
        });
        let draws: Vec<Vec<f64>> = draws.collect();
        let effects = factors.into_iter().enumerate().map(|(column, factor)| {
            let mut values: Vec<f64> = draws.iter().map(|draw| draw[column]).collect();
            values.sort_by(f64::total_cmp);
            let [low, ratio, high] =
                [1, 5, 9].map(|tenths| values[values.len() * tenths / 10].exp());
            Effect { factor, ratio, low, high }
        });
        let mut effects: Vec<Effect> = effects.collect();
        effects.sort_by(|a, b| b.ratio.ln().abs().total_cmp(&a.ratio.ln().abs()));
        effects
    }
}
