//! What a job might be like before its own runs are seen: laws like those of past jobs, moved to
//! its scale, beside broad ones for a job unlike any of them.

use super::arithmetic::LANES;
use super::experience::{Experience, MOST_HABITS, PastJob};
use super::law::{COUNT, GROUPS, Laws, PARAMETERS, Times};
use super::noise::{Random, normals, seeded};
use super::point::{Point, Scale};
use rand::Rng;
use rand::distributions::{Distribution, WeightedIndex};
use std::collections::BTreeMap;
use wide::f32x8;

/// The broad laws weigh as much as this many past applications, but never under `LEAST_BROAD`.
const BROAD_APPS: f32 = 2.5;
const LEAST_BROAD: f32 = 0.075;
/// The user's own jobs are likelier to resemble the new one than strangers' are.
const OWN_JOB_WEIGHT: f32 = 4.0;
const SAME_APP_WEIGHT: f32 = 4.0;
/// A job with this many configurations counts half.
const HALF_WEIGHT_AT: f32 = 10.0;
/// Past jobs that ran at this distance in scale count half.
const NEARNESS: f32 = 1.1;
const LEAST_JITTER: f32 = 0.14;
const MOST_JITTER: f32 = 0.56;
/// The chance that a law takes one group of parameters from another past job.
const CROSSOVER: f32 = 0.41;
/// The chance that a law is moved to the new job's scale, not left where it was learned.
const MOVED: f32 = 0.75;
const TAILS: f32 = 0.23;
const SHIFT: f32 = 1.3;
const BROAD_SHIFT: f32 = 0.94;
/// A job's few runs may be far from the scale that suits it, and the farther they are from a usual
/// cluster the likelier that is. So a usual cluster counts as this many runs in setting the scale.
const USUAL_CLUSTER_WEIGHT: f32 = 0.5;
const USUAL_CORES: f32 = 128.0;
const USUAL_GBPS: f32 = 25.0;
const USUAL_LATENCY_US: f32 = 20.0;
const HABIT_KEPT: f32 = 0.83;
const HABIT_MEAN: f32 = 1.0;
const HABIT_VARIANCE: f32 = 1.9;
const TYPICAL_MISFIT: f32 = 0.08;
const MISFIT_KEPT: f32 = 0.59;
const BROAD_MISFIT: f32 = 0.59;
/// How much more is missed where the time is all overhead than where it is all parallel work.
const OVERHEAD_IRREGULARITY: f32 = 0.73;
const IRREGULARITY: f32 = 0.69;

#[derive(Clone)]
struct Source<'a> {
    job: &'a PastJob,
    /// Where its experience's habits start among all.
    first_habit: usize,
    weight: f32,
}

#[derive(Clone)]
pub struct Prior<'a> {
    experiences: Vec<&'a Experience>,
    sources: Vec<Source<'a>>,
    /// Over the sources and then the broad laws.
    choice: WeightedIndex<f32>,
    habit_means: Vec<f32>,
    habit_variances: Vec<f32>,
    anchor: Scale,
    /// The scale that laws are moved to.
    pivot: Scale,
    shift: f32,
}

/// The past that a prior draws on.
#[derive(Clone, Copy, Default)]
pub struct Past<'a> {
    pub trained: &'a [Experience],
    /// The user's other jobs.
    pub own: Option<&'a Experience>,
    /// The new job's application, whose past jobs count for more.
    pub app: Option<&'a str>,
    /// An application to leave out, so that it can stand for a new one.
    pub held_out: Option<&'a str>,
}

/// Eight guesses at the job: a law, habits, and how irregular the job is beyond them.
#[derive(Clone)]
pub struct Guesses {
    values: [f32x8; COUNT],
    pivot: [f32x8; Scale::LEN],
    habits: [f32x8; MOST_HABITS],
    first_habit: [u32; LANES],
    irregularity: f32x8,
}

/// Every habit's value at one point.
pub struct HabitValues {
    values: Vec<f32>,
    /// What they add to the log time of the average job.
    shared: f32,
}

/// Guesses made ready for evaluation.
pub struct Surfaces {
    pub laws: Laws,
    /// The habits that any of the eight has, by their place among all.
    habits: Vec<(usize, f32x8)>,
    irregularity: f32x8,
}

fn put(lanes: &mut f32x8, lane: usize, value: f32) {
    lanes.as_mut_array()[lane] = value;
}

impl Guesses {
    pub const BLANK: Self = Self {
        values: [f32x8::ZERO; COUNT],
        pivot: [f32x8::ZERO; Scale::LEN],
        habits: [f32x8::ZERO; MOST_HABITS],
        first_habit: [0; LANES],
        irregularity: f32x8::ZERO,
    };

    pub fn copy_lane(&mut self, lane: usize, from: &Self, from_lane: usize) {
        let pairs = (self.values.iter_mut().zip(&from.values))
            .chain(self.pivot.iter_mut().zip(&from.pivot))
            .chain(self.habits.iter_mut().zip(&from.habits))
            .chain([(&mut self.irregularity, &from.irregularity)]);
        pairs.for_each(|(to, from)| put(to, lane, from.as_array()[from_lane]));
        self.first_habit[lane] = from.first_habit[from_lane];
    }

    pub fn surfaces(&self) -> Surfaces {
        let mut habits = Vec::with_capacity(MOST_HABITS);
        for (lane, first) in self.first_habit.into_iter().enumerate() {
            if !self.first_habit[..lane].contains(&first) {
                let shares = f32x8::new(self.first_habit.map(|own| f32::from(own == first)));
                let amounts = self.habits.iter().map(|amount| *amount * shares);
                habits.extend((first as usize..).zip(amounts));
            }
        }
        let laws = Laws::new(self.values, self.pivot);
        Surfaces { laws, habits, irregularity: self.irregularity }
    }
}

impl Surfaces {
    /// Log time up to a constant, and the factor on the kernel's standard deviations there.
    pub fn at(&self, point: &Point, habits: &HabitValues) -> (f32x8, f32x8) {
        let Times { log_time, overhead } = self.laws.at(point);
        let habit: f32x8 = self.habits.iter().map(|(i, amount)| *amount * habits.values[*i]).sum();
        (
            log_time + habit + habits.shared,
            self.irregularity * (overhead * OVERHEAD_IRREGULARITY + 1.0),
        )
    }
}

fn nearness(a: Scale, b: Scale) -> f32 {
    let squared: f32 = a.to_array().iter().zip(b.to_array()).map(|(a, b)| (a - b) * (a - b)).sum();
    1.0 / (1.0 + squared / (NEARNESS * NEARNESS))
}

impl<'a> Prior<'a> {
    /// `around` are configurations of the size that the job is thought to suit.
    pub fn new<'p>(
        past: Past<'a>,
        around: impl ExactSizeIterator<Item = &'p Point> + Clone,
    ) -> Self {
        let anchor = Scale::centre(around.clone());
        let squares = around.clone().map(|point| (point.scale.cores - anchor.cores).powi(2));
        let spread = (squares.sum::<f32>() / around.len().max(1) as f32).sqrt();

        let experiences: Vec<&Experience> = past.trained.iter().chain(past.own).collect();
        let mut jobs_of_app: BTreeMap<&str, f32> = BTreeMap::new();
        for job in experiences.iter().flat_map(|experience| &experience.jobs) {
            *jobs_of_app.entry(&job.app).or_default() += 1.0;
        }
        let mut sources = Vec::new();
        let mut habit_variances = vec![0.0; experiences.len().max(1) * MOST_HABITS];
        let mut habit_means = habit_variances.clone();
        for (i, experience) in experiences.iter().enumerate() {
            let first = sources.len();
            for job in experience.jobs.iter().filter(|job| past.held_out != Some(&job.app)) {
                let count = job.configurations as f32;
                let is_same_app = past.app.is_some_and(|app| app.eq_ignore_ascii_case(&job.app));
                let weight = count / (count + HALF_WEIGHT_AT) / jobs_of_app[&*job.app].sqrt()
                    * nearness(job.pivot, anchor)
                    * if i == past.trained.len() { OWN_JOB_WEIGHT } else { 1.0 }
                    * if is_same_app { SAME_APP_WEIGHT } else { 1.0 };
                sources.push(Source { job, first_habit: i * MOST_HABITS, weight });
            }
            let total: f32 = sources[first..].iter().map(|source| source.weight).sum();
            for source in &sources[first..] {
                for (habit, amount) in (source.first_habit..).zip(&source.job.habits) {
                    habit_means[habit] += HABIT_MEAN * amount * source.weight / (total + 1.0);
                    habit_variances[habit] +=
                        HABIT_VARIANCE * amount * amount * source.weight / total;
                }
            }
        }
        let weights = || sources.iter().map(|source| source.weight);
        let broad = BROAD_APPS.max(weights().sum::<f32>() * LEAST_BROAD / (1.0 - LEAST_BROAD));
        let choice = WeightedIndex::new(weights().chain([broad])).expect("weights are positive");
        Self {
            experiences,
            sources,
            choice,
            habit_means,
            habit_variances,
            anchor,
            pivot: anchor,
            shift: spread.max(1.0),
        }
    }

    /// For a job that has been timed on these configurations.
    pub fn of_timed(past: Past<'a>, timed: &[&Point]) -> Self {
        let mut prior = Self::new(past, timed.iter().copied());
        let pull = USUAL_CLUSTER_WEIGHT / (USUAL_CLUSTER_WEIGHT + timed.len() as f32);
        let Scale { cores, nodes, memory, network, latency } = &mut prior.pivot;
        let shift = pull * (USUAL_CORES.ln() - *cores);
        (*cores, *nodes, *memory) = (*cores + shift, *nodes + shift * 0.5, *memory + shift);
        *network += pull * (USUAL_GBPS.ln() - *network);
        *latency += pull * (USUAL_LATENCY_US.ln() - *latency);
        prior
    }

    /// The value of every habit at a point.
    pub fn habits_at(&self, point: &Point) -> HabitValues {
        let mut values = vec![0.0; self.habit_variances.len()];
        for (experience, values) in self.experiences.iter().zip(values.chunks_mut(MOST_HABITS)) {
            experience.habits.add_at(point, values);
        }
        let shared = values.iter().zip(&self.habit_means).map(|(value, mean)| value * mean).sum();
        HabitValues { values, shared }
    }

    /// The covariance that comes of not knowing how much of each habit the job has.
    pub fn habit_covariance(&self, a: &HabitValues, b: &HabitValues) -> f32 {
        let pairs = a.values.iter().zip(&b.values);
        self.habit_variances.iter().zip(pairs).map(|(variance, (a, b))| variance * a * b).sum()
    }

    fn draw_law(&self, random: &mut Random) -> Option<(&Source<'a>, &[f32])> {
        let source = self.sources.get(self.choice.sample(random))?;
        Some((source, &source.job.laws[random.gen_range(0..source.job.laws.len() as u32) as usize]))
    }

    fn draw_eight(&self, random: &mut Random) -> Guesses {
        let mut guesses = Guesses::BLANK;
        guesses.values = std::array::from_fn(|i| f32x8::splat(PARAMETERS[i].mean));
        guesses.pivot = self.pivot.to_array().map(f32x8::splat);
        let (mut jitter, mut shift) = (f32x8::ONE, f32x8::splat(BROAD_SHIFT * self.shift));
        let mut misfit = (normals(random) * BROAD_MISFIT).exp();
        for lane in 0..LANES {
            let Some((source, law)) = self.draw_law(random) else { continue };
            guesses.values.iter_mut().zip(law).for_each(|(to, value)| put(to, lane, *value));
            if random.r#gen::<f32>() < CROSSOVER
                && let Some((_, other)) = self.draw_law(random)
            {
                for i in GROUPS[random.gen_range(0..GROUPS.len() as u32) as usize].clone() {
                    put(&mut guesses.values[i], lane, other[i]);
                }
            }
            let likeness: f32 = random.r#gen();
            put(&mut jitter, lane, LEAST_JITTER + (MOST_JITTER - LEAST_JITTER) * likeness);
            put(&mut shift, lane, SHIFT * self.shift * random.r#gen::<f32>());
            if random.r#gen::<f32>() >= MOVED * (2.0 - nearness(source.job.pivot, self.anchor)) {
                let pivot = source.job.pivot.to_array();
                guesses.pivot.iter_mut().zip(pivot).for_each(|(to, value)| put(to, lane, value));
            }
            let amounts = source.job.habits.iter().zip(&self.habit_means[source.first_habit..]);
            for (to, (amount, mean)) in guesses.habits.iter_mut().zip(amounts) {
                put(to, lane, HABIT_KEPT * (amount - mean));
            }
            guesses.first_habit[lane] = source.first_habit as u32;
            let count = source.job.configurations as f32;
            let trust = MISFIT_KEPT * count / (count + HALF_WEIGHT_AT);
            put(&mut misfit, lane, (source.job.misfit / TYPICAL_MISFIT).powf(trust));
        }
        let kept = (f32x8::ONE - jitter * jitter).sqrt();
        // Heavy tails, because some jobs lie far beyond all that have been seen.
        let jitter = jitter * (normals(random) * TAILS).exp();
        for (values, parameter) in guesses.values.iter_mut().zip(&PARAMETERS) {
            let offset = (*values - parameter.mean) * kept;
            *values = offset + jitter * normals(random) * parameter.spread + parameter.mean;
        }
        // A larger case needs more cores and more memory alike.
        let shift = shift * normals(random);
        let [cores, nodes, memory, ..] = &mut guesses.pivot;
        (*cores, *nodes, *memory) = (*cores + shift, *nodes + shift * 0.5, *memory + shift);
        guesses.irregularity = misfit * IRREGULARITY;
        guesses
    }

    pub fn draw(&self, count: usize, seed: u64) -> Vec<Guesses> {
        let mut random = seeded(seed);
        (0..count.div_ceil(LANES)).map(|_| self.draw_eight(&mut random)).collect()
    }
}
