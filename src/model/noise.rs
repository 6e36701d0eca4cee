//! Seeded random numbers, cheap enough to draw thousands of laws for every answer.

use super::arithmetic::LANES;
use super::arithmetic::exp;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use std::sync::LazyLock;
use wide::f32x8;

const TABLE_LEN: usize = 4096;

/// Standard normal values, in pairs of opposite sign so that their mean is exactly zero.
static NORMALS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let half: Vec<f32> = seeded(0).sample_iter(StandardNormal).take(TABLE_LEN / 2).collect();
    half.iter().copied().chain(half.iter().map(|z| -z)).collect()
});

pub type Random = Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// Eight standard normal values, from a random place in the table.
pub fn normals(random: &mut Random) -> f32x8 {
    let start = random.gen_range(0..=(TABLE_LEN - LANES) as u32) as usize;
    f32x8::from(&NORMALS[start..start + LANES])
}

/// The standard normal distribution function, within 2e-4 (Bowling et al., 2009).
pub fn normal_below(z: f32x8) -> f32x8 {
    f32x8::ONE / (f32x8::ONE + exp(-z * (z * z * 0.07056 + 1.5976)))
}

pub fn normal_density(z: f32x8) -> f32x8 {
    exp(z * z * -0.5) * 0.398_942_3
}
