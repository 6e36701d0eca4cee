//! NDCG, and LambdaRank's gradients of it.

use super::Query;

/// How much an item's score should rise, and how firmly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slopes {
    pub push: f32,
    pub curvature: f32,
}

fn discount(place: usize) -> f32 {
    (place as f32 + 2.0).log2().recip()
}

fn sort_places(order: &mut Vec<usize>, scores: &[f32]) {
    order.clear();
    order.extend(0..scores.len());
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
}

fn discounted_gain(scores: &[f32], gains: &[f32], top: usize) -> f32 {
    let mut order = Vec::new();
    sort_places(&mut order, scores);
    order.iter().take(top).enumerate().map(|(place, i)| gains[*i] * discount(place)).sum()
}

pub fn ideal(gains: &[f32], top: usize) -> f32 {
    discounted_gain(gains, gains, top)
}

/// The discounted gain of the top places, as a share of the most that any order has.
#[cfg(any(test, feature = "experiments"))]
pub fn ndcg(scores: &[f32], gains: &[f32], top: usize) -> f32 {
    let ideal = ideal(gains, top);
    if ideal > 0.0 { discounted_gain(scores, gains, top) / ideal } else { 1.0 }
}

/// Each pair pushes its better item up, by the chance that they are misordered times the NDCG
/// that swapping them would change.
pub fn fill(queries: &[Query], ideals: &[f32], scores: &[f32], slopes: &mut [Slopes], top: usize) {
    let longest = queries.iter().map(|query| query.gains.len()).max().unwrap_or(0);
    let discounts: Vec<f32> = (0..longest).map(discount).collect();
    let (mut order, mut odds, mut gains) = (Vec::new(), Vec::new(), Vec::new());
    let (mut pushes, mut curvatures) = (Vec::new(), Vec::new());
    let mut first = 0;
    for (query, ideal) in queries.iter().zip(ideals) {
        let count = query.gains.len();
        let scores = &scores[first..first + count];
        sort_places(&mut order, scores);
        odds.clear();
        odds.extend(order.iter().map(|i| (scores[*i] - scores[order[0]]).max(-30.0).exp()));
        gains.clear();
        gains.extend(order.iter().map(|i| query.gains[*i] / ideal.max(1e-9)));
        for sums in [&mut pushes, &mut curvatures] {
            sums.clear();
            sums.resize(count, 0.0_f32);
        }
        for upper in 0..top.min(count) {
            let (mut push, mut curvature) = (0.0, 0.0);
            for lower in upper + 1..count {
                let stake = (gains[upper] - gains[lower]) * (discounts[upper] - discounts[lower]);
                let upset = odds[lower] / (odds[upper] + odds[lower]);
                let force = stake * if stake > 0.0 { upset } else { 1.0 - upset };
                let firmness = stake.abs() * upset * (1.0 - upset);
                (push, curvature) = (push + force, curvature + firmness);
                pushes[lower] -= force;
                curvatures[lower] += firmness;
            }
            pushes[upper] += push;
            curvatures[upper] += curvature;
        }
        for (place, i) in order.iter().enumerate() {
            slopes[first + i] = Slopes { push: pushes[place], curvature: curvatures[place] };
        }
        first += count;
    }
}
