//! Compares the distribution that a filter returns with the accepted ones. Each case takes one
//! call, and no random numbers.

use std::sync::Arc;

use crate::check::Case;
use crate::check::case_result::{CaseFailure, CaseResult, DistributionMismatch, Observation};
use crate::solution::{CallError, Solution};
use crate::stats::ExpectedDistribution;

/// The accepted distance beyond the margin, which allows for a softmax in single precision.
pub(super) const MAX_DISTANCE: f64 = 1e-5;

/// The most mass that forbidden tokens may have, and that removed required tokens may account for.
/// Unlike the margin it does not grow with the vocabulary: rounding does not turn 0 into a
/// probability, or a probability into 0.
const MAX_SUPPORT_ERROR: f64 = 1e-6;

pub(crate) fn check_distribution(
    solution: &mut dyn Solution,
    case: &Arc<Case>,
) -> Result<CaseResult, CallError> {
    let rows = solution.recover_distribution(&case.input)?;
    let failure = compare_rows(case, &rows).err();
    Ok(CaseResult::new(
        case,
        Observation::Distribution(rows),
        failure,
    ))
}

/// Returns the failure of the first row that is not accepted.
pub(crate) fn compare_rows(case: &Case, rows: &[Vec<f64>]) -> Result<(), CaseFailure> {
    let expected_rows = case.expected_distributions();
    let rounding_error = case.input.compute_tolerance().rounding_error;
    if rows.len() != expected_rows.len() {
        let mismatch = DistributionMismatch::RowCount {
            expected: expected_rows.len(),
            actual: rows.len(),
        };
        return Err(CaseFailure::Distribution { row: 0, mismatch });
    }
    for (row, (expected, probabilities)) in expected_rows.iter().zip(rows).enumerate() {
        compare_rounded_row(expected, probabilities, rounding_error)
            .map_err(|mismatch| CaseFailure::Distribution { row, mismatch })?;
    }
    Ok(())
}

/// Each of `probabilities` may be off by `rounding_error`.
fn compare_rounded_row(
    expected: &ExpectedDistribution,
    probabilities: &[f64],
    rounding_error: f64,
) -> Result<(), DistributionMismatch> {
    let vocabulary_size = expected.weights.len();
    if probabilities.len() != vocabulary_size {
        return Err(DistributionMismatch::Length {
            expected: vocabulary_size,
            actual: probabilities.len(),
        });
    }
    if let Some(token) = probabilities
        .iter()
        .position(|value| !is_valid_weight(*value))
    {
        return Err(build_token_mismatch(expected, probabilities, token));
    }
    let sum: f64 = probabilities.iter().sum();
    let max_distance = MAX_DISTANCE + rounding_error * vocabulary_size as f64;
    if (sum - 1.0).abs() > expected.margin + max_distance {
        return Err(DistributionMismatch::Sum(sum));
    }

    let compute_error = |token: usize| {
        expected
            .compute_token_range(token)
            .compute_excess(probabilities[token])
    };
    let is_support_error = |token: usize| match expected.rank(token) {
        None => probabilities[token] > 0.0,
        Some(rank) => {
            rank < expected.required_count
                && probabilities[token] == 0.0
                && compute_error(token) > rounding_error
        }
    };
    let mut wrong_tokens: Vec<usize> = (0..vocabulary_size)
        .filter(|token| is_support_error(*token))
        .collect();
    let support_error: f64 = wrong_tokens.iter().copied().map(compute_error).sum();
    if support_error <= MAX_SUPPORT_ERROR {
        if expected.compute_distance(probabilities) <= max_distance {
            return Ok(());
        }
        wrong_tokens = (0..vocabulary_size).collect();
    }
    let worst_token = wrong_tokens
        .into_iter()
        .max_by(|a, b| compute_error(*a).total_cmp(&compute_error(*b)))
        .expect("an error involves at least one token");
    Err(build_token_mismatch(expected, probabilities, worst_token))
}

/// Returns false for NaN, infinity and negative numbers.
pub(crate) fn is_valid_weight(value: f64) -> bool {
    value.is_finite() && value >= 0.0
}

/// Compares `token`'s probability with the one in the reference's distribution.
fn build_token_mismatch(
    expected: &ExpectedDistribution,
    probabilities: &[f64],
    token: usize,
) -> DistributionMismatch {
    DistributionMismatch::Probability {
        token,
        expected: expected.nominal.to_dense(probabilities.len())[token],
        actual: probabilities[token],
    }
}

#[cfg(test)]
mod tests {
    use decoding_reference::top_k;

    use super::*;
    use crate::math::normalise_weights;
    use crate::stats::TruncationRange;

    fn compare_row(
        expected: &ExpectedDistribution,
        probabilities: &[f64],
    ) -> Result<(), DistributionMismatch> {
        compare_rounded_row(expected, probabilities, 0.0)
    }

    fn build_expected_top_k(probs: &[f64], k: usize) -> ExpectedDistribution {
        ExpectedDistribution::new(
            probs.to_vec(),
            TruncationRange::exactly(top_k(probs, k).unwrap()),
        )
    }

    fn find_wrong_token(expected: &ExpectedDistribution, probabilities: &[f64]) -> Option<usize> {
        match compare_row(expected, probabilities) {
            Ok(()) => None,
            Err(DistributionMismatch::Probability { token, .. }) => Some(token),
            Err(other) => panic!("unexpected mismatch: {other:?}"),
        }
    }

    #[test]
    fn any_choice_among_ties_is_accepted() {
        let probs = [0.4, 0.2, 0.2, 0.2];
        let expected = build_expected_top_k(&probs, 2);
        for token in 1..4 {
            let mut probabilities = [2.0 / 3.0, 0.0, 0.0, 0.0];
            probabilities[token] = 1.0 / 3.0;
            assert_eq!(compare_row(&expected, &probabilities), Ok(()));
        }
        assert_eq!(find_wrong_token(&expected, &probs), Some(0));
    }

    #[test]
    fn one_token_too_many_or_too_few_fails_although_it_is_within_the_margin() {
        let weights: Vec<f64> = (1..=50_257).map(|rank| 1.0 / f64::from(rank)).collect();
        let probs = normalise_weights(&weights);
        let expected = build_expected_top_k(&probs, 1_000);
        let keep_top = |k| top_k(&probs, k).unwrap().to_dense(probs.len());
        assert_eq!(expected.compute_distance(&keep_top(1_001)), 0.0);
        assert_eq!(find_wrong_token(&expected, &keep_top(1_001)), Some(1_000));
        assert_eq!(find_wrong_token(&expected, &keep_top(999)), Some(999));
        assert_eq!(find_wrong_token(&expected, &keep_top(1_000)), None);
    }

    #[test]
    fn negligible_mass_from_a_finite_mask_is_accepted() {
        let expected = build_expected_top_k(&[0.6, 0.4], 1);
        assert_eq!(find_wrong_token(&expected, &[1.0, 1e-20]), None);
        assert_eq!(find_wrong_token(&expected, &[1.0 - 5e-6, 5e-6]), Some(1));
    }

    #[test]
    fn values_that_are_not_a_distribution_fail() {
        let expected = ExpectedDistribution::untruncated(&[1.0, 0.0]);
        for value in [f64::NAN, f64::INFINITY, -1e-9] {
            assert_eq!(find_wrong_token(&expected, &[1.0, value]), Some(1));
        }
        assert_eq!(
            compare_row(&expected, &[0.0, 0.0]),
            Err(DistributionMismatch::Sum(0.0))
        );
        assert_eq!(
            compare_row(&expected, &[1.0]),
            Err(DistributionMismatch::Length {
                expected: 2,
                actual: 1
            })
        );
    }
}
