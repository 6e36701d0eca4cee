//! Which of a job's timings are believed, once the time model has seen them all.

use super::evidence::Evidence;
use super::outlook::{Forecast, Z80};
use super::tried::Tried;
use crate::configuration::Configuration;
use crate::model::{Belief, Observation, median};
use crate::units::Seconds;
use std::collections::BTreeMap;

/// The model is conditioned on at most this many configurations; the rest still show as measured.
const MOST_OBSERVATIONS: usize = 160;
const MOST_VERSIONS: usize = 4;
/// What is left of the doubt about another version of the job once its level is known.
const LEVELLED_DOUBT: f32 = 0.2;

/// What a configuration's own runs say that it takes.
#[derive(Clone, Copy, Debug)]
pub struct Measured {
    pub seconds: Seconds,
    pub forecast: Forecast,
    /// The standard deviation of its typical log time, which repeats narrow.
    pub doubt: f32,
}

/// A timing far from what the others suggest.
#[derive(Clone, Debug)]
pub struct OddTiming<'a> {
    pub configuration: &'a Configuration,
    pub seconds: Seconds,
    /// Its time over the one expected.
    pub ratio: f32,
    pub is_set_aside: bool,
}

/// The belief that a job's timings and timeouts give, and the timings that stand out from it.
pub struct Verdict<'a> {
    pub belief: Belief<'a>,
    /// For each of the evidence's configurations.
    pub measured: Vec<Option<Measured>>,
    pub odd: Vec<OddTiming<'a>>,
}

impl Measured {
    fn new(seconds: f64, repeats: usize, noise: f32, bias: f32) -> Self {
        let (centre, doubt) = (seconds.ln() as f32, bias.hypot(noise / (repeats as f32).sqrt()));
        let spread = noise.hypot(doubt);
        let forecast =
            Forecast { centre, low: centre - Z80 * spread, high: centre + Z80 * spread, spread };
        Self { seconds: Seconds(seconds), forecast, doubt }
    }
}

/// The fastest half of the limit, and the rest evenly thinned.
fn thinned(mut observed: Vec<(usize, Observation)>) -> Vec<(usize, Observation)> {
    if observed.len() > MOST_OBSERVATIONS {
        observed.sort_by(|(_, a), (_, b)| {
            (a.point.case.id > 0)
                .cmp(&(b.point.case.id > 0))
                .then(a.log_time.total_cmp(&b.log_time))
        });
        let rest = observed.split_off(MOST_OBSERVATIONS / 2);
        let stride = rest.len().div_ceil(MOST_OBSERVATIONS / 2);
        observed.extend(rest.into_iter().step_by(stride));
    }
    observed
}

/// A run that was cut off, as the belief's own forecast truncated below the cut. There is nothing
/// to add when the belief already expects it to take longer.
fn censored(belief: &Belief, tried: &Tried) -> Option<Observation> {
    let bound = tried.cut_off.filter(|_| tried.seconds.is_empty())?;
    let Forecast { centre, spread, .. } = Forecast::predicted(&belief.at(&tried.point), 0.0, 1.0);
    let z = (bound - centre) / spread;
    // The mean excess of a normal tail (Birnbaum's bound), kept above a tenth of a deviation.
    let excess = (((z * z + 4.0).sqrt() - z) * 0.4).max(0.1);
    (z > -1.5).then(|| Observation {
        point: tried.point.clone(),
        log_time: bound + (spread * excess).max(0.1),
        variance: (spread * excess * 0.7).powi(2),
        time_use: None,
    })
}

/// Once today's job has timings, they alone give the level. Each of the latest other versions is
/// moved to that level, and so gives only the shape.
fn levelled<'a>(
    observed: Vec<(usize, Observation)>,
    believe: &impl Fn(&[Observation]) -> Belief<'a>,
) -> Vec<(usize, Observation)> {
    if observed.iter().all(|(_, seen)| seen.point.case.id != 0) {
        return observed;
    }
    let mut versions: BTreeMap<u32, Vec<(usize, Observation)>> = BTreeMap::new();
    observed.into_iter().for_each(|own| versions.entry(own.1.point.case.id).or_default().push(own));
    let today = versions.remove(&0).unwrap_or_default();
    let mut all = today.clone();
    for mut version in versions.into_values().rev().take(MOST_VERSIONS) {
        version.iter_mut().for_each(|(_, seen)| seen.point.case.doubt = LEVELLED_DOUBT);
        let belief = believe(&version.iter().map(|(_, seen)| seen.clone()).collect::<Vec<_>>());
        let misses = today.iter().map(|(_, seen)| seen.log_time - belief.at(&seen.point).mean());
        let shift = median(misses.collect());
        version.iter_mut().for_each(|(_, seen)| seen.log_time += shift);
        all.extend(version);
    }
    all
}

impl<'a> Verdict<'a> {
    pub fn new(evidence: &'a Evidence, believe: impl Fn(&[Observation]) -> Belief<'a>) -> Self {
        let (places, mut observed): (Vec<usize>, Vec<Observation>) =
            levelled(thinned(evidence.observations().collect()), &believe).into_iter().unzip();
        let mut belief = believe(&observed);
        let bounded =
            evidence.tried.iter().filter(|tried| tried.is_current() && !places.is_empty());
        observed.extend(
            bounded.filter_map(|tried| censored(&belief, tried)).take(MOST_OBSERVATIONS / 4),
        );
        if observed.len() > places.len() {
            belief = believe(&observed);
        }

        let mut odd = Vec::new();
        let judge = |(place, tried): (usize, &'a Tried)| {
            let (configuration, noise) = (&tried.configuration, tried.noise(evidence.noise));
            if tried.disturbance.awaits_repeat() {
                return None;
            }
            if let Some([fast, slow]) = tried.dispute() {
                // With no other timing to go by, the slower is the safer to believe.
                let expected = f64::from(belief.at(&tried.point).mean());
                let is_fast = places.len() > 1 && expected < fast.ln().midpoint(slow.ln());
                let (kept, wild) = if is_fast { (fast, slow) } else { (slow, fast) };
                let ratio = (wild / kept) as f32;
                odd.push(OddTiming {
                    configuration,
                    seconds: Seconds(wild),
                    ratio,
                    is_set_aside: true,
                });
                return Some(Measured::new(kept, 1, noise, tried.bias()));
            }
            let seconds = tried.median()?;
            odd.extend(tried.stray().map(|stray| OddTiming {
                configuration,
                seconds: Seconds(stray),
                ratio: (stray / seconds) as f32,
                is_set_aside: true,
            }));
            // Repeats that agree are believed for their own configuration, however odd.
            let oddity = belief.odd.iter().find(|own| places.get(own.place) == Some(&place));
            let oddity = oddity.filter(|_| tried.seconds.len() == 1);
            odd.extend(oddity.map(|own| OddTiming {
                configuration,
                seconds: Seconds(seconds),
                ratio: own.miss.exp(),
                is_set_aside: own.is_overruled,
            }));
            oddity
                .is_none_or(|own| !own.is_overruled)
                .then(|| Measured::new(seconds, tried.seconds.len(), noise, tried.bias()))
        };
        let mut measured: Vec<Option<Measured>> =
            evidence.tried.iter().enumerate().map(judge).collect();
        for (measured, tried) in measured.iter_mut().zip(&evidence.tried) {
            // If over a tenth of its runs were cut off, the top of its range is not below the cut.
            let cut_off =
                tried.cut_off.filter(|_| 9 * tried.timeouts as usize > tried.seconds.len());
            if let Some((measured, cut_off)) = measured.as_mut().zip(cut_off) {
                measured.forecast.high = measured.forecast.high.max(cut_off);
            }
        }
        Self { belief, measured, odd }
    }
}
