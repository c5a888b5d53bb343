//! The `f32` exponential as a polynomial on SIMD vectors. `f32::exp` is a scalar library call.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// Below this exponent the result is close to subnormal, and is flushed to zero.
const MIN_EXPONENT: f32 = -87.0;

/// Returns `e^x` in each lane, for `x <= 0`.
///
/// Writes `x` as `n ln 2 + r` with an integer `n` and a small `r`, so that `e^x = 2^n e^r`.
#[inline(always)]
pub(crate) fn compute_exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // An f32 this large has no fractional bits: adding it rounds, and leaves `n` in the low bits.
    const ROUNDING_BIAS: f32 = 1.5 * (1 << 23) as f32;
    // ln 2 in two parts. The first has few enough bits that its product with `n` is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

    let biased = x * std::f32::consts::LOG2_E + ROUNDING_BIAS;
    let n = biased - ROUNDING_BIAS;
    let r = x - n * LN_2_HIGH - n * LN_2_LOW;
    // The Taylor series of e^r, with terms paired to shorten the dependency chain.
    let r2 = r * r;
    let terms_2_to_5 = (r * (1.0 / 6.0) + 1.0 / 2.0) + r2 * (r * (1.0 / 120.0) + 1.0 / 24.0);
    let terms_6_to_7 = r * (1.0 / 5040.0) + 1.0 / 720.0;
    let exp_r = (r + r2 * (terms_2_to_5 + (r2 * r2) * terms_6_to_7)) + 1.0;
    let two_to_the_n = f32x16::from_bits((biased.to_bits() << 23) + 1.0_f32.to_bits());
    let zero = f32x16::splat(x.simd, 0.0);
    x.simd_lt(MIN_EXPONENT).select(zero, exp_r * two_to_the_n)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn compute_scalar_exp(x: f32) -> f32 {
        dispatch!(Level::new(), simd => compute_exp(f32x16::splat(simd, x))[0])
    }

    #[test]
    fn exp_is_accurate_to_single_precision() {
        for step in 0..=1_000_000 {
            let x = MIN_EXPONENT * (step as f32 / 1e6);
            let error = f64::from(compute_scalar_exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() <= f64::from(f32::EPSILON), "{x}: {error}");
        }
    }

    #[test]
    fn exp_is_one_at_zero_and_zero_below_min_exponent() {
        assert_eq!(compute_scalar_exp(0.0), 1.0);
        for x in [-87.5, -1e4, f32::MIN, f32::NEG_INFINITY] {
            assert_eq!(compute_scalar_exp(x), 0.0);
        }
    }
}
