//! The ranking as an answer: times and costs with their ranges, chances, ties and marks.

use super::advisor::Advisor;
use super::outlook::{Basis, Outlook};
use super::ranker_inputs::chances;
use super::ranking::Ranking;
use super::shortlist;
use crate::model::average;
use crate::units::{Dollars, Seconds};
use crate::worded::worded;
use std::collections::{BTreeMap, BTreeSet};
use wide::f32x8;

/// The chance of being best is shared among this many of the best and of the most promising.
const CONTENDERS: usize = 48;
/// A row ties with the pick if it beats it at least this often.
const TIE_CHANCE: f32 = 0.25;
const AS_GOOD: f64 = 1.05;

worded! {
    Mark as "mark" {
        Fastest = "fastest",
        Cheapest = "cheapest",
        /// No other is both faster and cheaper.
        Front = "front",
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    /// Its place among the candidates.
    pub candidate: usize,
    /// The low end, the centre and the high end of an 80% range for one run.
    pub seconds: [Seconds; 3],
    pub cost: Option<[Dollars; 3]>,
    pub basis: Basis,
    /// The runs of today's job that finished on it.
    pub runs: usize,
    /// In a shortlist, this includes the look-alikes that the row stands for.
    pub chance_best: f32,
    pub failure_chance: f32,
    /// That chance comes of having less memory than any run, and not of failures.
    pub may_lack_memory: bool,
    pub ties_with_pick: bool,
    pub is_within_limits: bool,
    pub marks: Vec<Mark>,
}

pub struct Recommendation {
    /// Best first. A shortlist is empty when nothing fits.
    pub rows: Vec<Row>,
    /// When nothing is within the deadline and budget, what comes nearest.
    pub nearest_miss: Option<Row>,
    pub anything_fits: bool,
}

impl Advisor<'_> {
    fn row(&self, i: usize, outlook: &Outlook) -> Row {
        let mut seconds = outlook.forecast.seconds();
        // Exactly what was measured, not its round trip through a logarithm.
        seconds[1] = self.measured[i].map_or(seconds[1], |measured| measured.seconds);
        Row {
            candidate: i,
            seconds,
            cost: self.candidates[i].tariff.map(|tariff| seconds.map(|time| tariff.cost(time))),
            basis: outlook.basis,
            runs: self.tried[i].map_or(0, |tried| tried.seconds.len()),
            chance_best: 0.0,
            failure_chance: outlook.risk,
            may_lack_memory: outlook.risk == self.risk_of_memory(i),
            ties_with_pick: false,
            is_within_limits: outlook.overrun <= 0.0,
            marks: Vec::new(),
        }
    }

    /// The rows that no other beats in both time and cost, fastest first. `end` is the place in
    /// their ranges that is compared.
    fn front(rows: &[Row], among: &[usize], end: usize) -> Vec<usize> {
        let point =
            |i: &usize| (rows[*i].seconds[end].0, rows[*i].cost.map_or(f64::MAX, |c| c[end].0), *i);
        let mut points: Vec<_> = among.iter().map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut least = f64::INFINITY;
        points.retain(|(_, cost, _)| {
            let is_cheaper = *cost < least;
            least = least.min(*cost);
            is_cheaper
        });
        points.into_iter().map(|(_, _, i)| i).collect()
    }

    /// The last of an ascending run of values that is as good as the first, within noise. The very
    /// end of a front often buys its last percent at several times the price.
    fn end_of(mut values: impl Iterator<Item = (usize, f64)>) -> Option<usize> {
        let (first, least) = values.next()?;
        Some(
            values
                .take_while(|(_, value)| *value <= least * AS_GOOD)
                .last()
                .map_or(first, |(i, _)| i),
        )
    }

    /// Sets each contender's chance of being best, and whether it ties with the first of `shown`.
    fn weigh_chances(
        &self,
        rows: &mut [Row],
        ranking: &Ranking,
        eligible: &[usize],
        shown: &[usize],
    ) {
        let mut promising = eligible.to_vec();
        let improvement = |i: &usize| ranking.outlooks[*i].improvement;
        promising.sort_by(|a, b| improvement(b).total_cmp(&improvement(a)));
        let contenders =
            [eligible, &promising, shown].into_iter().flat_map(|l| l.iter().take(CONTENDERS));
        let contenders: Vec<usize> =
            contenders.copied().collect::<BTreeSet<_>>().into_iter().collect();
        let scores = self.scores_of(&contenders, &self.sample(&contenders, 4));
        let pick = &scores[contenders.partition_point(|i| *i < shown[0])];
        for ((i, chance), own) in contenders.iter().zip(chances(&scores)).zip(&scores) {
            let wins = own.iter().zip(pick).map(|(own, pick)| own.simd_lt(*pick) & f32x8::ONE);
            (rows[*i].chance_best, rows[*i].ties_with_pick) = (chance, average(wins) >= TIE_CHANCE);
        }
    }

    /// A shortlist, or with `all` every candidate once.
    pub fn recommend(&self, ranking: &Ranking, all: bool) -> Recommendation {
        let outlooks = &ranking.outlooks;
        let mut rows = self.for_each_candidate(|i| self.row(i, &outlooks[i]));
        let eligible = ranking.order.iter().copied().filter(|i| outlooks[*i].is_eligible());
        let eligible: Vec<usize> = eligible.collect();
        let (mut shown, mut nearest_miss) = (Vec::new(), None);
        if let Some(&pick) = eligible.first() {
            let safe = |among: &[usize]| -> Vec<usize> {
                among.iter().copied().filter(|i| !outlooks[*i].is_risky()).collect()
            };
            let [front, surely] = [1, 2].map(|end| Self::front(&rows, &safe(&eligible), end));
            // The ends that a shortlist shows are judged on their ranges' tops, so that they are no wild guesses.
            let fastest = Self::end_of(surely.iter().map(|i| (*i, rows[*i].seconds[2].0)));
            let cheapest =
                Self::end_of(surely.iter().rev().filter_map(|i| Some((*i, rows[*i].cost?[2].0))));
            let required = [Some(pick), fastest, cheapest, self.incumbent().map(|(i, _)| i)];
            shown = shortlist::choose(
                self.candidates,
                outlooks,
                &eligible,
                required.into_iter().flatten(),
            );
            let listed = if all { front.clone() } else { Self::front(&rows, &safe(&shown), 1) };
            // Where all are free, none is the cheapest.
            let has_costs = rows.iter().any(|row| row.cost.is_some_and(|cost| cost[1].0 > 0.0));
            let priced = listed.last().filter(|i| has_costs && rows[**i].cost.is_some());
            let ends = [(listed.first(), Mark::Fastest), (priced, Mark::Cheapest)];
            let ends = ends.into_iter().filter_map(|(i, mark)| Some((*i?, mark)));
            ends.chain(front.iter().map(|i| (*i, Mark::Front)))
                .for_each(|(i, mark)| rows[i].marks.push(mark));
            self.weigh_chances(&mut rows, ranking, &eligible, &shown);
        } else {
            let misses = (0..rows.len()).filter(|i| !outlooks[*i].always_failed());
            let nearest =
                misses.min_by(|a, b| outlooks[*a].overrun.total_cmp(&outlooks[*b].overrun));
            nearest_miss = nearest.map(|i| rows[i].clone());
        }
        let mut folded = BTreeMap::<usize, f32>::new();
        for row in rows
            .iter()
            .filter(|row| !all && row.chance_best > 0.0 && !shown.contains(&row.candidate))
        {
            let own = &self.candidates[row.candidate];
            if let Some(i) =
                shown.iter().find(|i| shortlist::looks_like(own, &self.candidates[**i]))
            {
                *folded.entry(*i).or_default() += row.chance_best;
            }
        }
        folded.into_iter().for_each(|(i, chance)| rows[i].chance_best += chance);
        let rows = if all { &ranking.order } else { &shown }.iter().map(|i| rows[*i].clone());
        Recommendation { rows: rows.collect(), nearest_miss, anything_fits: !eligible.is_empty() }
    }
}
