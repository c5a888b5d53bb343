//! Compares a prediction with a solution's result on one case.

use std::slice;

use crate::answer::Answer;
use crate::check::Case;
use crate::check::case_result::{CaseFailure, CaseResult, Observation};
use crate::check::distribution::exact;
use crate::input::Input;
use crate::kata::Kata;
use crate::math::rank_tokens;
use crate::mistake::Prediction;
use crate::stats::{
    ExpectedDistribution, GoodnessOfFit, RowToken, TokenCounts, compute_binomial_tail,
};

/// Counts with a p-value below this, under a prediction, refute it.
const HYPOTHESIS_ALPHA: f64 = 1e-7;
/// The error in a probability that a mistake predicts by numerical integration.
const INTEGRATION_TOLERANCE: f64 = 2e-4;
/// The accepted error of a prediction, as a fraction of the observed distribution's own error.
const MAX_RELATIVE_ERROR: f64 = 0.1;
/// The accepted difference between a predicted probability and one that bisection measured.
const BISECTION_TOLERANCE: f64 = 1e-5;
/// A right measurement refutes a predicted distribution that is wrong by more than this.
const MIN_REFUTED_DISTANCE: f64 = 2e-3;
/// The number of groups of ranks in which token counts are compared with a prediction.
const MAX_RANK_GROUP_COUNT: usize = 16;

/// In ascending order of support for the prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PredictionMatch {
    /// The predicted failure did not occur.
    Contradiction,
    /// A pass was predicted, and the case failed.
    UnpredictedFailure,
    /// The case failed, as predicted, but with another result.
    DifferentFailure,
    /// The members of a hypothesis make conflicting predictions.
    Conflict,
    /// An unspecified failure was predicted, and the case passed.
    UnexpectedPass,
    NoPrediction,
    PredictedPass,
    /// The prediction allows a pass or an unspecified failure, and the case failed.
    PossibleFailure,
    /// A failure was predicted, without a specific result, and the case failed.
    PredictedFailure,
    /// The case failed with the predicted result.
    ExactFailure,
}

impl PredictionMatch {
    pub(super) fn explains_failure(self) -> bool {
        self >= Self::PossibleFailure
    }

    pub(super) fn is_disagreement(self) -> bool {
        self <= Self::Conflict
    }
}

/// Returns true if a solution that follows `prediction` is wrong on `case`. A predicted
/// distribution must be further than `min_distance` from the accepted ones.
pub(super) fn predicts_failure(
    kata: &Kata,
    case: &Case,
    prediction: &Prediction,
    min_distance: f64,
) -> bool {
    match prediction {
        Prediction::Correct
        | Prediction::Unknown
        | Prediction::Conflicting
        | Prediction::Shuffled(_) => false,
        Prediction::Sequences(_) => unreachable!("`predict` maps sequences to outcomes"),
        Prediction::Answer(answer) => case.compare_answer(kata, answer).is_err(),
        Prediction::Distribution(predicted_rows) => {
            let mut rows = case.expected_distributions().iter().zip(predicted_rows);
            rows.any(|(expected, predicted)| expected.compute_distance(predicted) > min_distance)
        }
        Prediction::Maybe(prediction) => predicts_failure(kata, case, prediction, min_distance),
        Prediction::CorrelatedRows
        | Prediction::IdenticalRows
        | Prediction::Crash
        | Prediction::UnspecifiedFailure => true,
    }
}

pub(super) fn compare_prediction(
    kata: &Kata,
    prediction: &Prediction,
    result: &CaseResult,
) -> PredictionMatch {
    let has_failed = result.is_failure();
    match prediction {
        Prediction::Unknown => PredictionMatch::NoPrediction,
        Prediction::Conflicting => PredictionMatch::Conflict,
        Prediction::Correct
        | Prediction::Maybe(_)
        | Prediction::CorrelatedRows
        | Prediction::IdenticalRows
            if !has_failed =>
        {
            PredictionMatch::PredictedPass
        }
        Prediction::Correct => PredictionMatch::UnpredictedFailure,
        Prediction::Maybe(prediction) => match compare_prediction(kata, prediction, result) {
            PredictionMatch::PredictedFailure => PredictionMatch::PossibleFailure,
            PredictionMatch::Contradiction => PredictionMatch::UnpredictedFailure,
            other => other,
        },
        Prediction::Shuffled(probabilities) => {
            match align_shuffled_prediction(probabilities, result) {
                Some(aligned) => compare_prediction(kata, &aligned, result),
                None => PredictionMatch::NoPrediction,
            }
        }
        Prediction::Crash if has_no_usable_answer(result) => PredictionMatch::PredictedFailure,
        Prediction::Crash => PredictionMatch::Contradiction,
        Prediction::UnspecifiedFailure if has_failed => PredictionMatch::PredictedFailure,
        // After a NaN a sampler often returns one constant token, which may be the right one.
        Prediction::UnspecifiedFailure if kata.is_sampler() => PredictionMatch::UnexpectedPass,
        Prediction::UnspecifiedFailure => PredictionMatch::Contradiction,
        Prediction::CorrelatedRows | Prediction::IdenticalRows => match &result.observation {
            Observation::Counts(counts)
                if *prediction == Prediction::IdenticalRows && !do_first_rows_agree(counts) =>
            {
                PredictionMatch::Contradiction
            }
            Observation::Counts(counts) if find_rejected_row(&result.case, counts).is_none() => {
                PredictionMatch::ExactFailure
            }
            Observation::Counts(_) => PredictionMatch::Contradiction,
            _ => PredictionMatch::DifferentFailure,
        },
        Prediction::Answer(_) | Prediction::Distribution(_) | Prediction::Sequences(_) => {
            compare_specific_prediction(kata, prediction, result)
        }
    }
}

/// Compares a predicted answer or distribution with `result`.
fn compare_specific_prediction(
    kata: &Kata,
    prediction: &Prediction,
    result: &CaseResult,
) -> PredictionMatch {
    let case = &result.case;
    let is_failure_predicted = match (prediction, get_filter_rows(result)) {
        (Prediction::Distribution(rows), Some(_)) => exact::compare_rows(case, rows).is_err(),
        _ => predicts_failure(kata, case, prediction, 0.0),
    };
    if result.is_failure() {
        return if !is_failure_predicted {
            PredictionMatch::UnpredictedFailure
        } else if is_observation_predicted(kata, prediction, result) {
            PredictionMatch::ExactFailure
        } else if lacks_certain_outcome(prediction, result) {
            PredictionMatch::Contradiction
        } else {
            PredictionMatch::DifferentFailure
        };
    }
    if !is_failure_predicted {
        return PredictionMatch::PredictedPass;
    }
    // A sample this large would have failed with this much bias. `is_observation_predicted` can
    // miss that, because it pools tokens of equal weight.
    let is_large_sample =
        matches!(&result.observation, Observation::Counts(counts) if counts.call_count >= 1_000);
    let is_measured_right = result
        .get_measurement()
        .is_some_and(|measurement| measurement.distance == 0.0);
    let is_refuted = is_large_sample && predicts_failure(kata, case, prediction, 0.2)
        || is_measured_right && predicts_failure(kata, case, prediction, MIN_REFUTED_DISTANCE);
    if !is_refuted && is_observation_predicted(kata, prediction, result) {
        PredictionMatch::PredictedPass
    } else {
        PredictionMatch::Contradiction
    }
}

/// Returns true if the solution drew an invalid sequence that `prediction` does not list. The counts
/// cannot show that, because all sequences that break the same rule are one outcome.
pub(super) fn lacks_invalid_sequence(prediction: &Prediction, result: &CaseResult) -> bool {
    match (prediction, &result.failure) {
        (
            Prediction::Sequences(sequences),
            Some(CaseFailure::Frequencies {
                invalid_sequence: Some(tokens),
                ..
            }),
        ) => sequences.iter().all(|sequence| sequence.tokens != *tokens),
        _ => false,
    }
}

/// Returns true if `prediction` is certain of an allowed outcome that was never drawn. This tells
/// a constant seed, which often selects the most probable token, from an argmax.
fn lacks_certain_outcome(prediction: &Prediction, result: &CaseResult) -> bool {
    let (Prediction::Distribution(rows), Observation::Counts(counts)) =
        (prediction, &result.observation)
    else {
        return false;
    };
    let mut allowed = result.case.expected_distributions()[0].allowed.iter();
    allowed.any(|&index| rows[0][index] == 1.0 && counts.count(0, index) == 0)
}

/// Returns true if the observation equals `prediction`, up to sampling error and tie-breaking.
fn is_observation_predicted(kata: &Kata, prediction: &Prediction, result: &CaseResult) -> bool {
    let expected_rows = result.case.expected_distributions();
    match (prediction, &result.observation) {
        (Prediction::Answer(predicted), Observation::Answer(actual)) => {
            are_equivalent(kata, &result.case.input, predicted, actual)
        }
        (Prediction::Distribution(predicted_rows), Observation::Counts(counts)) => {
            let mut rows = expected_rows.iter().zip(predicted_rows).enumerate();
            rows.all(|(row, (expected, predicted))| {
                let measurement = result.get_measurement().filter(|_| result.is_failure());
                is_consistent_with_counts(expected, predicted, counts, row)
                    && measurement.is_none_or(|measurement| {
                        is_equal_up_to_ties(expected, predicted, &measurement.rows[row])
                    })
            })
        }
        (Prediction::Distribution(predicted_rows), Observation::Distribution(actual_rows))
            if result.is_bisection_failure() =>
        {
            let row = result.failing_row();
            let mut pairs = predicted_rows[row].iter().zip(&actual_rows[row]);
            pairs.all(|(predicted, actual)| (predicted - actual).abs() < BISECTION_TOLERANCE)
        }
        (Prediction::Distribution(predicted_rows), Observation::Distribution(actual_rows)) => {
            let mut rows = itertools::izip!(expected_rows, predicted_rows, actual_rows);
            actual_rows.len() == expected_rows.len()
                && rows.all(|(expected, predicted, actual)| {
                    is_equal_up_to_ties(expected, predicted, actual)
                })
        }
        _ => false,
    }
}

fn get_filter_rows(result: &CaseResult) -> Option<&[Vec<f64>]> {
    match &result.observation {
        Observation::Distribution(rows) if !result.is_bisection_failure() => Some(rows),
        _ => None,
    }
}

/// Returns true for an error, a refusal, and returned probabilities from which nothing can be drawn.
pub(super) fn has_no_usable_answer(result: &CaseResult) -> bool {
    let is_unusable = |row: &Vec<f64>| {
        !row.iter().copied().all(exact::is_valid_weight) || row.iter().all(|value| *value == 0.0)
    };
    let has_unusable_vector = matches!(
        &result.observation,
        Observation::Answer(Answer::Vector(values)) if result.is_failure() && is_unusable(values)
    );
    result.error().is_some()
        || result.is_refusal()
        || has_unusable_vector
        || get_filter_rows(result).is_some_and(|rows| rows.iter().any(is_unusable))
}

/// Assigns `probabilities`, which are in descending order, to the first tokens in descending order
/// of their observed probability.
fn align_shuffled_prediction(probabilities: &[f64], result: &CaseResult) -> Option<Prediction> {
    let token_count = probabilities.len();
    let observed: Vec<f64> = match &result.observation {
        Observation::Counts(counts) => (0..token_count)
            .map(|token| counts.frequency(0, token))
            .collect(),
        _ => get_filter_rows(result)?
            .first()?
            .get(..token_count)?
            .to_vec(),
    };
    let mut aligned = vec![0.0; result.case.input.vocabulary_size()];
    for (entry, probability) in rank_tokens(&observed).iter().zip(probabilities) {
        aligned[entry.token] = *probability;
    }
    Some(Prediction::Distribution(vec![aligned]))
}

/// Returns true if the answers differ at most by rounding and tie-breaking.
fn are_equivalent(kata: &Kata, input: &Input, predicted: &Answer, actual: &Answer) -> bool {
    predicted.is_close_to(actual)
        || kata
            .canonicalise_answer(input, predicted)
            .is_close_to(&kata.canonicalise_answer(input, actual))
}

/// Returns the sum of `get_value` over each set of tokens of equal weight, in descending order of
/// weight. These sums do not depend on how a solution breaks ties.
fn pool_tied_tokens(
    expected: &ExpectedDistribution,
    get_value: impl Fn(usize) -> TokenGroup,
) -> Vec<TokenGroup> {
    let ranking = rank_tokens(&expected.weights);
    let token_count = expected.token_weights().len();
    let ties = ranking.chunk_by(|a, b| a.weight == b.weight && b.token < token_count);
    ties.map(|tie| sum_groups(tie.iter().map(|entry| get_value(entry.token))))
        .collect()
}

/// The totals of a set of tokens.
#[derive(Clone, Copy, Default)]
struct TokenGroup {
    predicted_probability: f64,
    /// A count for a sampler, and a probability for a filter.
    observed: f64,
}

fn sum_groups(groups: impl Iterator<Item = TokenGroup>) -> TokenGroup {
    let mut sum = TokenGroup::default();
    for group in groups {
        sum.predicted_probability += group.predicted_probability;
        sum.observed += group.observed;
    }
    sum
}

fn is_equal_up_to_ties(expected: &ExpectedDistribution, predicted: &[f64], actual: &[f64]) -> bool {
    if actual.len() != predicted.len() {
        return false;
    }
    let ties = pool_tied_tokens(expected, |token| TokenGroup {
        predicted_probability: predicted[token],
        observed: actual[token],
    });
    let total_difference: f64 = ties
        .iter()
        .map(|tie| (tie.predicted_probability - tie.observed).abs())
        .sum();
    // A prediction has to be much nearer to a wrong distribution than the right one is.
    let tolerance = match expected.compute_distance(actual) {
        0.0 => INTEGRATION_TOLERANCE,
        distance => INTEGRATION_TOLERANCE.min(distance * MAX_RELATIVE_ERROR),
    };
    total_difference / 2.0 <= expected.margin + tolerance
}

/// Returns true if `predicted` could have produced the `counts` of `row`.
fn is_consistent_with_counts(
    expected: &ExpectedDistribution,
    predicted: &[f64],
    counts: &TokenCounts,
    row: usize,
) -> bool {
    let is_plausible = |group: TokenGroup, tolerance: f64| {
        let lower_bound = group.predicted_probability - tolerance;
        let upper_bound = group.predicted_probability + tolerance;
        compute_binomial_tail(
            group.observed as usize,
            counts.call_count,
            lower_bound,
            upper_bound,
        ) > HYPOTHESIS_ALPHA
    };
    let ties = pool_tied_tokens(expected, |token| TokenGroup {
        predicted_probability: predicted[token],
        observed: counts.count(row, token) as f64,
    });
    let impossible_ties = ties
        .iter()
        .copied()
        .filter(|tie| tie.predicted_probability == 0.0);
    if !is_plausible(sum_groups(impossible_ties), expected.margin) {
        return false;
    }
    // A prefix of the ranking shows a misplaced cut that is spread over many rare tokens.
    let tolerance = expected.margin + INTEGRATION_TOLERANCE;
    let mut prefix = TokenGroup::default();
    for chunk in ties.chunks(ties.len().div_ceil(MAX_RANK_GROUP_COUNT)) {
        let group = sum_groups(chunk.iter().copied());
        prefix = sum_groups([prefix, group].into_iter());
        if !is_plausible(group, tolerance) || !is_plausible(prefix, tolerance) {
            return false;
        }
    }
    true
}

/// Returns true if rows 0 and 1 have the same token in every call.
fn do_first_rows_agree(counts: &TokenCounts) -> bool {
    counts.row(0).iter().all(|(&token, &count)| {
        counts.count_joint(&[0, 1].map(|row| RowToken { row, token })) == count
    })
}

/// Returns the first row whose counts are rejected when it is tested without the others.
pub(super) fn find_rejected_row(case: &Case, counts: &TokenCounts) -> Option<usize> {
    let mut rows = case.expected_distributions().iter().enumerate();
    rows.position(|(row, expected)| {
        let row_counts = counts.extract_row(row);
        let fit =
            GoodnessOfFit::test_counts(slice::from_ref(expected), &row_counts, counts.call_count);
        fit.p_value <= HYPOTHESIS_ALPHA
    })
}
