//! The range of truncations that rounding error makes acceptable.

use decoding_reference::{Distribution, nucleus};

use super::expect_valid;
use crate::math::find_max;
use crate::stats::{ExpectedDistribution, Tolerance, TruncationRange};

/// Applies `truncate` to `threshold`, and to both ends of `margin` around it.
pub(super) fn compute_range_near(
    threshold: f64,
    margin: f64,
    truncate: impl Fn(f64) -> Distribution,
) -> TruncationRange {
    TruncationRange {
        narrowest: truncate((threshold - margin).max(f64::MIN_POSITIVE)),
        nominal: truncate(threshold),
        widest: truncate((threshold + margin).min(1.0)),
    }
}

/// Sums of such values are exact in every floating-point type, so they need no margin.
pub(super) fn are_multiples_of_one_64th(values: &[f64]) -> bool {
    values.iter().all(|value| (value * 64.0).fract() == 0.0)
}

/// Returns true if `softmax(ln(probs))` equals `probs` exactly, with or without subtracting the
/// maximum.
pub(super) fn is_softmax_round_trip_exact(probs: &[f64]) -> bool {
    // For other ratios to the maximum, exactness depends on the implementation of `exp`.
    const PORTABLE_RATIOS: [f64; 4] = [0.0, 0.25, 0.5, 1.0];
    let max_prob = find_max(probs);
    probs
        .iter()
        .all(|prob| PORTABLE_RATIOS.contains(&(prob / max_prob)))
        && is_round_trip_exact_with_shift(probs, max_prob.ln())
        && is_round_trip_exact_with_shift(probs, 0.0)
}

fn is_round_trip_exact_with_shift(probs: &[f64], shift: f64) -> bool {
    let weights: Vec<f64> = probs.iter().map(|prob| (prob.ln() - shift).exp()).collect();
    let sum: f64 = weights.iter().sum();
    weights
        .iter()
        .zip(probs)
        .all(|(weight, prob)| weight / sum == *prob)
}

/// Returns the nuclei that `nucleus` may return.
pub(super) fn compute_expected_nucleus(probs: &[f64], p: f64) -> ExpectedDistribution {
    let tolerance = Tolerance::from_vocabulary_size(probs.len());
    build_expected_distribution(probs, p, tolerance, has_exact_sums(probs, p))
}

/// Returns the nuclei from which a sampler may draw. It may convert `probs` to logits and back.
pub(super) fn compute_expected_top_p(
    probs: &[f64],
    p: f64,
    tolerance: Tolerance,
) -> ExpectedDistribution {
    let is_exact = has_exact_sums(probs, p) && is_softmax_round_trip_exact(probs);
    build_expected_distribution(probs, p, tolerance, is_exact)
}

fn has_exact_sums(probs: &[f64], p: f64) -> bool {
    are_multiples_of_one_64th(probs) && are_multiples_of_one_64th(&[p])
}

fn build_expected_distribution(
    probs: &[f64],
    p: f64,
    tolerance: Tolerance,
    is_exact: bool,
) -> ExpectedDistribution {
    let truncate = |threshold| expect_valid(nucleus(probs, threshold));
    let range = if is_exact && !tolerance.allows_any_boundary {
        TruncationRange::exactly(truncate(p))
    } else {
        compute_range_near(p, tolerance.margin, truncate)
    };
    ExpectedDistribution::with_tolerance(tolerance, probs.to_vec(), range)
}
