//! Which factors the first round screens, and the matrix of their levels.

use super::advisor::Advisor;
use super::factors::{Factor, Trait};
use super::prospects::{Prospect, lowest};
use super::ranking::Ranking;
use crate::design::{self, Design};
use crate::model::average;
use std::collections::BTreeSet;

/// A score this far above the best counts 1/e when the factors are split into levels.
const PLAUSIBLE: f32 = 0.47;
/// So many hardware factors are screened even where not all their combinations exist, or one for
/// every two rows that the user will pay for.
const CORE_FACTORS: usize = 3;
/// Once there are timings, levels are split among this many of the best candidates.
const LEADERS: usize = 96;

pub struct Screening {
    pub factors: Vec<Factor>,
    /// Matrices that would do equally well, with a column for each factor.
    pub designs: Vec<Design>,
}

impl Advisor<'_> {
    pub(super) fn levels_of(&self, factors: &[Factor], i: usize) -> Vec<bool> {
        factors.iter().map(|factor| factor.is_high(&self.points[i])).collect()
    }

    pub(super) fn factors_among(&self, ranking: &Ranking) -> Vec<Factor> {
        let leaders = ranking.order.iter().take(LEADERS).map(|i| (&self.points[*i], 1.0));
        Factor::varying(self.job, &leaders.collect::<Vec<_>>())
    }

    /// How much it is expected to gain to know which of a factor's levels suits the job.
    fn value_of_knowing(&self, factor: &Factor, prospects: &[Prospect]) -> f32 {
        let [low, high] = [false, true].map(|level| {
            let at_level =
                prospects.iter().filter(|p| factor.is_high(&self.points[p.index]) == level);
            lowest(at_level.map(|prospect| &prospect.scores))
        });
        let known = average(low.iter().zip(&high).map(|(low, high)| low.fast_min(*high)));
        average(low.into_iter()).min(average(high.into_iter())) - known
    }

    /// The factors that the user asked to have compared, with their count, and then the hardware's
    /// from the one that matters most.
    fn factors_in_order(&self, prospects: &[Prospect]) -> (Vec<Factor>, usize) {
        let best = lowest(prospects.iter().map(|prospect| &prospect.scores));
        let weighted = prospects.iter().map(|Prospect { index, scores, .. }| {
            let nearness =
                scores.iter().zip(&best).map(|(own, best)| ((*best - *own) / PLAUSIBLE).exp());
            (&self.points[*index], average(nearness))
        });
        let mut factors = Factor::varying(self.job, &weighted.collect::<Vec<_>>());
        let lists_fills = self.job.search.fill.as_ref().is_some_and(|fills| fills.len() > 1);
        let is_asked_for = |factor: &Factor| {
            matches!(factor.of, Trait::Own(_)) || factor.of == Trait::Fill && lists_fills
        };
        factors.sort_by_key(|factor| !is_asked_for(factor));
        let own = factors.iter().filter(|factor| is_asked_for(factor)).count();
        factors[own..]
            .sort_by_cached_key(|factor| (-1e6 * self.value_of_knowing(factor, prospects)) as i64);
        (factors, own)
    }

    /// Gives each factor in turn a column of the matrix, in whichever sign leaves the most rows at
    /// levels that some candidate has. Beyond the `required` ones, a factor that would add rows of
    /// machines that do not exist is passed over: it moves with another, as fabric does with size.
    fn assign(
        &self,
        wanted: &[Factor],
        required: usize,
        matrix: &Design,
        prospects: &[Prospect],
    ) -> Screening {
        let (mut factors, mut columns) = (Vec::new(), Vec::new());
        let mut unreal = 0;
        for factor in wanted {
            factors.push(factor.clone());
            let real: BTreeSet<_> =
                prospects.iter().map(|p| self.levels_of(&factors, p.index)).collect();
            let last = columns.len();
            let is_alias = (0..last).any(|i| {
                real.iter().map(|row| row[i] == row[last]).collect::<BTreeSet<_>>().len() == 1
            });
            let free =
                (0..matrix.columns()).filter(|new| columns.iter().all(|(used, _)| used != new));
            let options = free.flat_map(|column| [(column, false), (column, true)]).map(|option| {
                let design = matrix.with_columns(&[&columns[..], &[option]].concat());
                (design.rows().iter().filter(|row| !real.contains(*row)).count(), option)
            });
            match options
                .min()
                .filter(|(count, _)| !is_alias && (*count == unreal || last < required))
            {
                Some((count, option)) => {
                    unreal = count;
                    columns.push(option);
                }
                None => drop(factors.pop()),
            }
        }
        let design = matrix.with_columns(&columns);
        Screening { factors, designs: vec![design.mirrored(), design] }
    }

    fn affordable_rows(&self) -> usize {
        match self.job.probing.budget {
            Some(probes) => (probes as usize / 2 / 4 * 4).max(4),
            None => Design::runs_for(self.job.factors.varied().count() + CORE_FACTORS),
        }
    }

    /// No first round has more probes than this.
    pub(super) fn most_rows(&self) -> usize {
        self.affordable_rows().min(design::MOST_RUNS)
            * if self.job.probing.foldover { 2 } else { 1 }
    }

    pub(super) fn screening(&self, prospects: &[Prospect]) -> Screening {
        let (factors, own) = self.factors_in_order(prospects);
        let affordable = self.affordable_rows();
        let required = (own + CORE_FACTORS).max(affordable / 2);
        let mut rows = Design::runs_for(factors.len()).min(affordable).min(design::MOST_RUNS);
        loop {
            let matrix =
                Design::plackett_burman(rows).expect("it is a multiple of 4 within the limit");
            let mut screening = self.assign(&factors, own, &matrix, prospects);
            if screening.factors.len() < required {
                screening = self.assign(&factors, required, &matrix, prospects);
            }
            if Design::runs_for(screening.factors.len()) == rows {
                if self.job.probing.foldover {
                    screening.designs = vec![screening.designs[1].folded_over()];
                }
                return screening;
            }
            rows = Design::runs_for(screening.factors.len());
        }
    }
}
