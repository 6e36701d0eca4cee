//! The chance that a configuration fails, from where the job has failed and where it has run.
//!
//! A failure rarely says why. Each possible cause is weighed by the other failures that it would
//! explain, and dropped if a run that finished contradicts it.

use super::tried::Tried;
use crate::model::Point;
use crate::runs::Failure;

/// The weight of "bad luck", which says nothing of other configurations.
const CHANCE: f32 = 0.25;
/// How much likelier a cause becomes for each other failure that it explains.
const CORROBORATION: f32 = 4.0;
/// With no finished run to bound it, a limit is taken to lie within this of a failure, in log units.
const UNBOUNDED_REACH: f32 = 1.5;
/// Where the job's need is unknown: the chance of failing for each halving of the memory below the
/// least that it has run in, once past a margin.
const RISK_PER_HALVING: f32 = 0.15;
const FREE_HALVINGS: f32 = 0.5;
/// Before any run has finished: half of all jobs are taken to need more than this.
const USUAL_NEED_GIB: f32 = 8.0;
const MOST_FAILURES: usize = 200;

#[derive(Clone, Copy)]
enum Cause {
    /// The job fails wherever this measure is low enough.
    Shortage(fn(&Point) -> f32),
    /// The job fails wherever this is the same.
    Trait(fn(&Point) -> u64),
    /// The job fails at this level of one of its own factors.
    Level(usize),
}

const TOO_SLOW: Cause = Cause::Shortage(|point| point.scale.cores + point.speed - point.case.work);

/// The causes of a crash, and how likely each is beforehand.
const CAUSES: [(Cause, f32); 9] = [
    (Cause::Shortage(|point| point.scale.memory - point.case.work), 0.35),
    (Cause::Shortage(|point| point.scale.memory - point.ranks), 0.1),
    (Cause::Shortage(|point| -point.ranks), 0.15),
    (Cause::Shortage(|point| -point.scale.nodes), 0.08),
    (Cause::Shortage(|point| point.ranks), 0.03),
    (Cause::Trait(|point| point.ranks.to_bits().into()), 0.12),
    (Cause::Trait(|point| point.kind), 0.05),
    (Cause::Trait(|point| point.family), 0.05),
    (Cause::Trait(|point| point.is_arm.into()), 0.04),
];
/// The factor on the weights of the first two, once a failure is known to be for lack of memory.
const KNOWN: f32 = 20.0;
const LEVEL_WEIGHT: f32 = 0.05;

struct Suspicion {
    cause: Cause,
    /// For a shortage: how far above the failure the limit may lie.
    reach: f32,
    weight: f32,
}

pub struct Risk<'a> {
    failures: Vec<(&'a Point, Vec<Suspicion>)>,
    least_memory: Option<f32>,
}

impl Cause {
    /// How much more `point` has of what `failed` lacked; not positive where it must fail too.
    fn margin(self, failed: &Point, point: &Point) -> f32 {
        let apart = |same: bool| if same { 0.0 } else { f32::INFINITY };
        match self {
            Self::Shortage(of) => of(point) - of(failed) - 1e-3,
            Self::Trait(of) => apart(of(point) == of(failed)),
            Self::Level(factor) => apart(point.levels[factor] == failed.levels[factor]),
        }
    }
}

impl<'a> Risk<'a> {
    pub fn new(tried: &'a [Tried]) -> Self {
        let finished: Vec<&Tried> = tried.iter().filter(|t| !t.seconds.is_empty()).collect();
        // A timeout with a time is a bound for the time model, once that has a level to bound.
        let is_bound = |tried: &Tried| tried.cut_off.is_some() && !finished.is_empty();
        // What stopped a changed job may since have been mended; a mere change of size is no cure.
        let still_holds = |tried: &Tried| tried.is_current() || tried.point.case.work != 0.0;
        let failed = tried.iter().filter(|tried| {
            tried.seconds.is_empty()
                && still_holds(tried)
                && (tried.failures > 0 || !is_bound(tried))
        });
        let failed: Vec<&Tried> = failed.take(MOST_FAILURES).collect();
        let suspicions = |own: &Tried| {
            let levels = (0..own.point.levels.len()).map(|i| (Cause::Level(i), LEVEL_WEIGHT));
            let causes: Vec<_> = match (own.failures, own.failure) {
                (0, _) => vec![(TOO_SLOW, 1.0)],
                (_, Some(Failure::OutOfMemory)) => {
                    CAUSES[..2].iter().map(|(cause, weight)| (*cause, weight * KNOWN)).collect()
                }
                // These rule configurations out altogether, and say nothing of the rest.
                (_, Some(Failure::ImpossibleRanks | Failure::IllegalInstruction)) => Vec::new(),
                _ => CAUSES.into_iter().chain(levels).collect(),
            };
            let suspicions = causes.into_iter().filter_map(|(cause, weight)| {
                let margin = |other: &&Tried| cause.margin(&own.point, &other.point);
                let reach = finished.iter().map(margin).fold(UNBOUNDED_REACH, f32::min);
                let explained = failed.iter().map(margin).filter(|m| *m < 0.5 * reach).count();
                let weight = weight * CORROBORATION.powi(explained.clamp(1, 6) as i32 - 1);
                (reach > 0.0).then_some(Suspicion { cause, reach, weight })
            });
            let mut suspicions: Vec<_> = suspicions.collect();
            let total = CHANCE + suspicions.iter().map(|s| s.weight).sum::<f32>();
            suspicions.iter_mut().for_each(|suspicion| suspicion.weight /= total);
            suspicions
        };
        let memories =
            finished.iter().map(|tried| tried.point.scale.memory - tried.point.case.work);
        let failures = failed.iter().map(|own| (&own.point, suspicions(own))).collect();
        Self { failures, least_memory: memories.reduce(f32::min) }
    }

    /// The chance that the job needs more memory than this, with no failure to say so.
    pub fn of_untried_memory(&self, point: &Point) -> f32 {
        let Some(least) = self.least_memory else {
            return 1.0 / (1.0 + (point.scale.memory - USUAL_NEED_GIB.ln()).exp());
        };
        let shortfall = least - point.scale.memory;
        let halvings = (shortfall / std::f32::consts::LN_2 - FREE_HALVINGS).max(0.0);
        1.0 - (1.0 - RISK_PER_HALVING).powf(halvings)
    }

    pub fn at(&self, point: &Point) -> f32 {
        let from_each = self.failures.iter().map(|(failed, suspicions)| {
            let shares = suspicions.iter().map(|Suspicion { cause, reach, weight }| {
                weight * (1.0 - cause.margin(failed, point) / reach).clamp(0.0, 1.0)
            });
            shares.sum()
        });
        from_each.fold(0.0, f32::max)
    }
}
