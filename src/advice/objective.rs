//! An objective as a score: the log of what is to be least.

use crate::catalog::Market;
use crate::job::Objective;
use crate::space::Candidate;
use crate::units::Seconds;

/// Wider than any gap that times can open: what is free comes first, and what has no price last.
const TIER: f32 = 40.0;
/// The weight of what only breaks ties.
const TIE_BREAK: f32 = 1e-3;
/// What e times the nodes, or e times what the objective does not count, adds to a score.
const EXTRAVAGANCE: f32 = 0.04;
const SLOPE_STEP: f32 = 0.25;

/// Of a balance score, a difference of 0.1 is 10% in both time and cost.
pub fn score(objective: Objective, candidate: &Candidate, log_time: f32) -> f32 {
    let cores = f64::from(candidate.kind.cores.0) * f64::from(candidate.configuration.nodes);
    let allocation = log_time + cores.ln() as f32;
    let elapsed = candidate.elapsed(Seconds(f64::from(log_time).exp()));
    let cost = candidate.tariff.map(|tariff| tariff.bill(elapsed).0);
    let log_time =
        if candidate.market() == Market::Spot { elapsed.0.ln() as f32 } else { log_time };
    match (objective, cost) {
        (Objective::Time, Some(cost)) if cost > 0.0 => {
            log_time + TIE_BREAK * 0.01 * cost.ln() as f32
        }
        (Objective::Time, _) => log_time + TIE_BREAK * 0.01 * allocation,
        (_, None) => log_time + TIER,
        (Objective::Cost, Some(0.0)) => log_time + TIE_BREAK * allocation - TIER,
        (Objective::Balance, Some(0.0)) => log_time.midpoint(allocation) - TIER,
        (Objective::Cost, Some(cost)) => cost.ln() as f32,
        (Objective::Balance, Some(cost)) => log_time.midpoint(cost.ln() as f32),
    }
}

/// The logs of what a run takes that its objective does not count.
#[derive(Clone, Copy, Debug)]
pub struct Means {
    /// Its cost where time is to be least, and its time where cost is.
    other: Option<f32>,
    nodes: f32,
    /// Memory for each core, where its price does not count.
    memory: Option<f32>,
}

impl Means {
    pub fn of(objective: Objective, candidate: &Candidate, log_time: f32) -> Self {
        let cost = || Some(candidate.tariff?.cost(Seconds(f64::from(log_time).exp())).0);
        let other = match objective {
            Objective::Time => cost().filter(|cost| *cost > 0.0).map(|cost| cost.ln() as f32),
            Objective::Cost => Some(log_time),
            Objective::Balance => None,
        };
        let kind = candidate.kind;
        let is_unweighed = objective == Objective::Time && other.is_some();
        let memory = is_unweighed.then(|| (kind.memory.0 / f64::from(kind.cores.0)).ln() as f32);
        Self { other, nodes: (candidate.configuration.nodes as f32).ln(), memory }
    }

    /// What it adds to a score to take more than `best` does. Nobody pays three times as much, or
    /// waits or risks ten times as much, for a gain that a forecast cannot resolve.
    pub fn over(self, best: Self) -> f32 {
        let all = |own: Self| [own.other, Some(own.nodes), own.memory];
        let pairs = all(self).into_iter().zip(all(best));
        EXTRAVAGANCE * pairs.filter_map(|(own, best)| Some((own? - best?).max(0.0))).sum::<f32>()
    }
}

/// The score as a straight line in log time, near one log time.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub offset: f32,
    pub slope: f32,
}

impl Line {
    pub fn near(objective: Objective, candidate: &Candidate, log_time: f32) -> Self {
        let at = |log_time| score(objective, candidate, log_time);
        let rise = at(log_time + SLOPE_STEP) - at(log_time - SLOPE_STEP);
        let slope = (rise / (2.0 * SLOPE_STEP)).clamp(0.05, 1.0);
        Self { offset: at(log_time) - slope * log_time, slope }
    }
}
