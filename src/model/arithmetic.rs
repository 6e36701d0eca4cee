//! Small pieces of arithmetic.

use std::f32::consts::{LN_2, LOG2_E};
use wide::f32x8;

pub const LANES: usize = 8;

/// e^x within 5e-6, for x bounded to 25 either way so that no law overflows. Most of an answer's
/// time is spent here, and the bound saves the general routine's handling of infinities.
#[inline(always)]
pub fn exp(x: f32x8) -> f32x8 {
    // Adding this leaves the nearest whole number, plus the exponent's bias, in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let x = x.fast_max(f32x8::splat(-25.0)).fast_min(f32x8::splat(25.0));
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let taylor = [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let of_rest = taylor.into_iter().fold(f32x8::splat(1.0 / 120.0), |sum, term| sum * rest + term);
    of_rest * f32x8::from_bits(rounded.to_bits() << 23)
}

pub fn average(lanes: impl ExactSizeIterator<Item = f32x8>) -> f32 {
    let count = lanes.len() * LANES;
    lanes.sum::<f32x8>().reduce_add() / count as f32
}

/// Of two middle values, the upper. There must be at least one value.
pub fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

/// Fitted values are kept to three decimals, which is well within what the timings can tell.
pub fn rounded(value: f32) -> f32 {
    (value * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_one() {
        for x in (-2500..=2500).map(|hundredths| hundredths as f32 / 100.0) {
            let ratio = exp(f32x8::splat(x)).as_array()[0] / x.exp();
            assert!((ratio - 1.0).abs() < 5e-6, "{x}: {ratio}");
        }
    }
}
