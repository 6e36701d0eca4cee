//! Weighing the prior's guesses by a job's timings and profiles, and telling wild timings from odd
//! hardware.

use super::arithmetic::LANES;
use super::belief::{Belief, Oddity};
use super::kernel;
use super::point::Point;
use super::prior::{Guesses, Prior};
use super::process::{Observation, Process};
use super::time_use;
use wide::f32x8;

/// The chance that a timing is wild, from a bad node or a run that died early, times the density
/// of such a timing.
const WILD_DENSITY: f32 = 0.004;
/// A measurement is overruled only by one on like hardware, by this many others, or when it is
/// this far off in log time.
const ENOUGH_TO_OVERRULE: usize = 5;
const ABSURD: f32 = 4.0;
/// A timing nearer than this in log time to what the others suggest is never called wild.
const LEAST_WILD: f32 = 0.9;
const FEWEST_TO_JUDGE: usize = 4;
/// Weighing a guess takes time in the square of the observations, so with many there are fewer.
const FULL_EFFORT_UP_TO: usize = 24;

/// How many guesses are weighed, and how many are kept.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub guesses: usize,
    pub draws: usize,
}

/// The weights, and the log of their sum before they were scaled to add up to one.
fn normalised(log_weights: &[f32x8]) -> (Vec<f32x8>, f32) {
    let top = log_weights.iter().fold(log_weights[0], |top, lanes| top.max(*lanes));
    let top = top.to_array().into_iter().fold(f32::MIN, f32::max);
    let floor = f32x8::splat(-60.0);
    let mut weights: Vec<f32x8> = log_weights.iter().map(|w| (*w - top).max(floor).exp()).collect();
    let total = weights.iter().sum::<f32x8>().reduce_add();
    weights.iter_mut().for_each(|weight| *weight /= f32x8::splat(total));
    (weights, top + total.ln())
}

/// Systematic resampling.
fn resample(guesses: &[Guesses], log_weights: &[f32x8], count: usize) -> Vec<Guesses> {
    let weights = normalised(log_weights).0.into_iter().flat_map(f32x8::to_array);
    let mut cumulative = weights
        .scan(0.0, |sum, weight| {
            *sum += f64::from(weight);
            Some(*sum)
        })
        .enumerate()
        .peekable();
    let mut kept = vec![Guesses::BLANK; count.div_ceil(LANES)];
    let count = kept.len() * LANES;
    for draw in 0..count {
        let target = (draw as f64 + 0.5) / count as f64;
        while cumulative.next_if(|(_, sum)| *sum < target).is_some() {}
        let chosen = cumulative.peek().map_or(0, |(i, _)| *i);
        kept[draw / LANES].copy_lane(draw % LANES, &guesses[chosen / LANES], chosen % LANES);
    }
    kept
}

struct Weighing {
    log_weights: Vec<f32x8>,
    /// For each observation, the log weights without it.
    without: Vec<Vec<f32x8>>,
}

impl Weighing {
    /// The observation that the others make least likely, if a wild timing is likelier still.
    fn suspect(&self) -> Option<usize> {
        let evidence = normalised(&self.log_weights).1;
        let surprises = self.without.iter().map(|weights| normalised(weights).1 - evidence);
        let (i, surprise) = surprises.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (surprise + WILD_DENSITY.ln() > 0.0).then_some(i)
    }
}

fn weigh(process: &Process, guesses: &[Guesses]) -> Weighing {
    let count = process.observations.len();
    let mut without = vec![Vec::new(); if count < FEWEST_TO_JUDGE { 0 } else { count }];
    let mut log_weights = Vec::with_capacity(guesses.len());
    for eight in guesses {
        let surfaces = eight.surfaces();
        let fit = process.condition(&surfaces);
        let profiled =
            process.observations.iter().filter_map(|seen| Some((&seen.point, seen.time_use?)));
        let of_profiles = time_use::log_likelihood(&surfaces.laws, profiled);
        let log_weight = fit.log_likelihood() + of_profiles.unwrap_or(f32x8::ZERO);
        for (weights, density) in without.iter_mut().zip(process.log_densities_left_out(&fit)) {
            weights.push(log_weight - density);
        }
        log_weights.push(log_weight);
    }
    Weighing { log_weights, without }
}

/// The search for a belief that all the observations, or all but a few wild ones, agree with.
struct Inference<'i, 'a> {
    prior: &'i Prior<'a>,
    observations: &'i [Observation],
    origin: &'i Point,
    guesses: Vec<Guesses>,
    draws: usize,
}

impl<'a> Inference<'_, 'a> {
    fn process(&self, places: &[usize], odd: &[usize]) -> Process {
        let observed = places.iter().map(|i| self.observations[*i].clone()).collect();
        let oddities = odd.iter().map(|i| self.observations[*i].point.clone()).collect();
        Process::new(self.prior, observed, oddities, self.origin)
    }

    fn settle(&self, process: Process, log_weights: &[f32x8]) -> Belief<'a> {
        let kept = resample(&self.guesses, log_weights, self.draws);
        let draws = kept.iter().map(Guesses::surfaces).map(|surfaces| {
            let fit = process.condition(&surfaces);
            (surfaces, fit)
        });
        Belief { prior: self.prior.clone(), draws: draws.collect(), process, odd: Vec::new() }
    }

    /// An observation's log time less what the `others` suggest.
    fn miss(&self, place: usize, others: &[usize], odd: &[usize]) -> f32 {
        let (process, seen) = (self.process(others, odd), &self.observations[place]);
        let log_weights = weigh(&process, &self.guesses).log_weights;
        seen.log_time - self.settle(process, &log_weights).at(&seen.point).mean()
    }

    fn run(&self) -> Belief<'a> {
        let mut places: Vec<usize> = (0..self.observations.len()).collect();
        // The observations whose hardware may be odd, and those that may be odd themselves.
        let (mut odd_hardware, mut odd) = (Vec::new(), Vec::<Oddity>::new());
        let mut judged = Vec::new();
        loop {
            let process = self.process(&places, &odd_hardware);
            let weighing = weigh(&process, &self.guesses);
            let has_patience = judged.len() <= self.observations.len().min(32) / 8;
            let suspect = weighing.suspect().map(|i| places[i]);
            let Some(place) = suspect.filter(|place| has_patience && !judged.contains(place))
            else {
                return Belief { odd, ..self.settle(process, &weighing.log_weights) };
            };
            judged.push(place);
            let others: Vec<usize> = places.iter().copied().filter(|i| *i != place).collect();
            let point = |i: &usize| &self.observations[*i].point;
            let has_kin = others.iter().any(|i| kernel::kinship(point(i), point(&place)) > 0.5);
            // If it is the hardware that is odd, runs on like hardware will have been odd as well.
            let miss = self.miss(place, &others, &[&odd_hardware[..], &[place]].concat());
            let is_wild = miss.abs() > LEAST_WILD;
            if is_wild != has_kin {
                odd_hardware.push(place);
            }
            if is_wild {
                let is_ignored =
                    has_kin || others.len() >= ENOUGH_TO_OVERRULE || miss.abs() > ABSURD;
                // Scaling can collapse at any size, so only runs on both sides disprove a slow timing.
                let same_type =
                    || others.iter().map(point).filter(|own| own.kind == point(&place).kind);
                let sides = || same_type().map(|own| own.scale.cores - point(&place).scale.cores);
                let is_bracketed =
                    sides().any(|side| side <= 0.0) && sides().any(|side| side >= 0.0);
                let is_overruled = is_ignored && (is_bracketed || !(0.0..ABSURD).contains(&miss));
                odd.push(Oddity { place, miss, is_overruled });
                places = if is_ignored { others } else { places };
            }
        }
    }
}

impl<'a> Belief<'a> {
    /// `origin` is any configuration of the job. With no observations, times have no level.
    pub fn new(
        prior: &Prior<'a>,
        observations: &[Observation],
        origin: &Point,
        effort: Effort,
        seed: u64,
    ) -> Self {
        let origin = observations.first().map_or(origin, |seen| &seen.point);
        let crowding = (observations.len() as f32 / FULL_EFFORT_UP_TO as f32).max(1.0);
        // One timing gives only the level, but its profile already tells laws apart.
        let is_telling =
            observations.len() > 1 || observations.iter().any(|seen| seen.time_use.is_some());
        let weighed = if is_telling { effort.guesses as f32 } else { 0.0 };
        let guesses = prior.draw(effort.draws.max((weighed / crowding.powi(2)) as usize), seed);
        Inference { prior, observations, origin, guesses, draws: effort.draws }.run()
    }
}
