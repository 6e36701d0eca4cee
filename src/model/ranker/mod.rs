//! LambdaMART (Burges, 2010): boosted trees that correct a given order, fitted to raise NDCG.

mod lambdas;
mod tree;

#[cfg(any(test, feature = "experiments"))]
pub use lambdas::ndcg;

use lambdas::Slopes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tree::{Binned, Tree};

/// The items of one list to be ordered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Query {
    /// One row for each item.
    pub features: Vec<Vec<f32>>,
    /// The scores that the trees add to; higher is better.
    pub starts: Vec<f32>,
    /// What it is worth to put each item first.
    pub gains: Vec<f32>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Boosting {
    pub trees: usize,
    pub depth: usize,
    pub learning_rate: f32,
    /// Only swaps that touch this many top places count.
    pub top: usize,
    /// The L2 penalty on a leaf's value, for each query.
    pub shrinkage: f32,
    /// The least share of all rows in a leaf.
    pub least_leaf: f32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ranker {
    trees: Vec<Tree>,
}

/// Fixed, so that sums are taken in the same order on any number of threads.
const QUERIES_PER_TASK: usize = 256;

impl Ranker {
    /// What to add to an item's starting score.
    pub fn correction(&self, features: &[f32]) -> f32 {
        self.trees.iter().map(|tree| tree.value(features)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    pub fn is_consistent(&self, features: usize) -> bool {
        self.trees.iter().all(|tree| tree.is_consistent(features))
    }

    /// This ranker with more trees, fitted to what it still gets wrong.
    pub fn boosted(mut self, queries: &[Query], boosting: Boosting) -> Self {
        let rows: Vec<&[f32]> =
            queries.iter().flat_map(|q| &q.features).map(Vec::as_slice).collect();
        if rows.is_empty() {
            return self;
        }
        let binned = Binned::new(&rows);
        let starts = queries.iter().flat_map(|query| &query.starts);
        let mut scores: Vec<f32> =
            starts.zip(&rows).map(|(s, row)| s + self.correction(row)).collect();
        let mut slopes = vec![Slopes::default(); rows.len()];
        let ideals: Vec<f32> =
            queries.iter().map(|q| lambdas::ideal(&q.gains, boosting.top)).collect();
        for _ in 0..boosting.trees {
            let (mut rest_scores, mut rest_slopes) = (&scores[..], &mut slopes[..]);
            let tasks = queries.chunks(QUERIES_PER_TASK).zip(ideals.chunks(QUERIES_PER_TASK));
            let tasks = tasks.map(|(queries, ideals)| {
                let count: usize = queries.iter().map(|query| query.gains.len()).sum();
                let own = rest_scores.split_off(..count).zip(rest_slopes.split_off_mut(..count));
                (queries, ideals, own.expect("there is a row for each item"))
            });
            tasks.collect::<Vec<_>>().into_par_iter().for_each(
                |(queries, ideals, (scores, slopes))| {
                    lambdas::fill(queries, ideals, scores, slopes, boosting.top);
                },
            );
            let penalty = boosting.shrinkage * queries.len() as f32;
            self.trees.push(Tree::grow(&binned, &slopes, penalty, boosting, &mut scores));
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::seeded;
    use rand::Rng;

    const BOOSTING: Boosting = Boosting {
        trees: 60,
        depth: 3,
        learning_rate: 0.2,
        top: 5,
        shrinkage: 1e-3,
        least_leaf: 0.01,
    };

    /// The gain rises with the first feature, but only where the second is high.
    fn queries(seed: u64) -> Vec<Query> {
        let mut random = seeded(seed);
        let query = |_| {
            let features: Vec<Vec<f32>> =
                (0..10).map(|_| random.r#gen::<[f32; 3]>().into()).collect();
            let gains = features
                .iter()
                .map(|f| if f[1] > 0.5 { f[0] } else { 0.3 * (1.0 - f[0]) })
                .collect();
            Query { features, starts: vec![0.0; 10], gains }
        };
        (0..600).map(query).collect()
    }

    fn mean_ndcg(ranker: &Ranker, queries: &[Query]) -> f32 {
        let of_query = |query: &Query| {
            let scores: Vec<f32> =
                query.features.iter().map(|row| ranker.correction(row)).collect();
            ndcg(&scores, &query.gains, 5)
        };
        queries.iter().map(of_query).sum::<f32>() / queries.len() as f32
    }

    #[test]
    fn it_learns_an_interaction_that_holds_on_new_queries() {
        let ranker = Ranker::default().boosted(&queries(1), BOOSTING);
        assert!(mean_ndcg(&Ranker::default(), &queries(2)) < 0.7);
        assert!(mean_ndcg(&ranker, &queries(2)) > 0.98);
        assert!(ranker.is_consistent(3) && !ranker.is_consistent(1));
    }

    #[test]
    fn ndcg_matches_a_worked_example() {
        let expected = (1.0 + 3.0 / 3_f32.log2()) / (3.0 + 1.0 / 3_f32.log2());
        assert!((ndcg(&[2.0, 1.0, 0.0], &[1.0, 3.0, 0.0], 2) - expected).abs() < 1e-6);
    }
}
