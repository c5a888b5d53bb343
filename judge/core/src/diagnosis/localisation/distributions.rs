//! Describes which stage of a sampler is wrong: the kept set, the weights, or the tokens they go to.

use itertools::Itertools;

use super::format_token_list;
use crate::check::case_result::{CaseFailure, CaseResult, Observation};
use crate::check::distribution::exact::is_valid_weight;
use crate::diagnosis::prediction_match::find_rejected_row;
use crate::format::format_count;
use crate::mistake::symptoms::RowFault;
use crate::stats::ExpectedDistribution;

/// A token counts as missing from a sample that should hold it this many times.
const MIN_EXPECTED_COUNT: f64 = 20.0;
/// A measurement can overlook a token with a lower probability.
const MIN_MEASURED_PROBABILITY: f64 = 1e-5;
/// The difference up to which an exact probability equals another.
const EXACT_TOLERANCE: f64 = 2e-6;
/// The number of standard errors up to which a frequency equals a probability.
const MAX_STANDARD_ERROR_COUNT: f64 = 4.0;

/// The observed probabilities of one row.
struct ObservedRow {
    probabilities: Vec<f64>,
    /// `None` if the probabilities were returned or measured.
    draw_count: Option<usize>,
}

impl ObservedRow {
    fn from_result(result: &CaseResult, row: usize) -> Option<Self> {
        let outcome_count = result.case.outcome_count();
        let exact_rows = match (&result.observation, result.get_measurement()) {
            (Observation::Distribution(rows), _) => rows,
            (_, Some(measurement))
                if measurement.distance > 0.0 && !result.is_measurement_refuted() =>
            {
                &measurement.rows
            }
            (Observation::Counts(counts), _) => {
                let frequencies = (0..outcome_count).map(|token| counts.frequency(row, token));
                return Some(Self {
                    probabilities: frequencies.collect(),
                    draw_count: Some(counts.call_count),
                });
            }
            _ => return None,
        };
        let probabilities = exact_rows.get(row)?.clone();
        let is_valid = exact_rows.len() == result.case.input.row_count()
            && probabilities.len() == outcome_count
            && probabilities.iter().copied().all(is_valid_weight)
            && (probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-3;
        is_valid.then_some(Self {
            probabilities,
            draw_count: None,
        })
    }

    fn is_compatible(&self, observed: f64, expected: f64) -> bool {
        let tolerance = match self.draw_count {
            Some(count) => {
                MAX_STANDARD_ERROR_COUNT * (expected * (1.0 - expected) / count as f64).sqrt()
            }
            None => 0.0,
        };
        (observed - expected).abs() <= tolerance + EXACT_TOLERANCE
    }

    /// Returns true if the absence of a token with this probability is not down to chance.
    fn would_show(&self, probability: f64) -> bool {
        match self.draw_count {
            Some(count) => probability * count as f64 >= MIN_EXPECTED_COUNT,
            None => probability >= MIN_MEASURED_PROBABILITY,
        }
    }

    fn list_drawn_tokens(&self) -> Vec<usize> {
        self.probabilities
            .iter()
            .positions(|probability| *probability > 0.0)
            .collect()
    }

    /// Returns true if the values are those of the reference, whichever tokens have them.
    fn has_expected_values(&self, expected: &ExpectedDistribution) -> bool {
        let sort_values = |values: &[f64]| values.iter().copied().sorted_by(f64::total_cmp);
        let nominal = expected.nominal.to_dense(self.probabilities.len());
        let mut pairs = sort_values(&self.probabilities).zip(sort_values(&nominal));
        expected.nominal.entries().len() > 1 && pairs.all(|(a, b)| self.is_compatible(a, b))
    }

    /// Returns true if the drawn tokens are exactly in the proportions of their weights.
    fn has_expected_proportions(&self, expected: &ExpectedDistribution) -> bool {
        let tokens = self.list_drawn_tokens();
        let mass: f64 = tokens.iter().map(|token| expected.weights[*token]).sum();
        self.draw_count.is_none()
            && tokens.len() > 1
            && tokens.iter().all(|token| {
                self.is_compatible(self.probabilities[*token], expected.weights[*token] / mass)
            })
    }
}

pub(super) fn describe_difference(result: &CaseResult) -> String {
    let case = &result.case;
    let Some(row) = find_wrong_row(result) else {
        let fault = if result.is_joint_failure() {
            "the rows are not independent"
        } else {
            "all rows together do not"
        };
        return format!("Each row on its own fits its expected frequencies, but {fault}.");
    };
    let Some(observed) = ObservedRow::from_result(result, row) else {
        return "The result is not a distribution over the vocabulary for each row.".to_owned();
    };
    if case.sequence_outcomes.is_some() {
        return describe_sequences(result, &observed);
    }
    let sentence = describe_row(&case.expected_distributions()[row], &observed);
    if case.input.row_count() > 1 {
        return format!("Row {row}: {sentence}");
    }
    sentence
}

/// Returns `None` if the counts of a batch are rejected, and those of each single row are not.
fn find_wrong_row(result: &CaseResult) -> Option<usize> {
    if let Some(CaseFailure::Frequencies { violated_bound, .. }) = &result.failure
        && let Observation::Counts(counts) = &result.observation
        && result.case.input.row_count() > 1
        && (violated_bound.is_none() || result.is_joint_failure())
    {
        return find_rejected_row(&result.case, counts);
    }
    Some(result.failing_row())
}

/// The tokens in which an observed row differs from the expected one.
struct RowDifference {
    drawn_tokens: Vec<usize>,
    extra_tokens: Vec<usize>,
    missing_tokens: Vec<usize>,
    /// Whether the row has the expected probabilities, on other tokens.
    is_misplaced: bool,
}

impl RowDifference {
    fn new(expected: &ExpectedDistribution, observed: &ObservedRow) -> Self {
        let drawn_tokens = observed.list_drawn_tokens();
        let mut extra_tokens = drawn_tokens.clone();
        extra_tokens.retain(|token| expected.rank(*token).is_none());
        let mut missing_tokens = expected.required_tokens().to_vec();
        missing_tokens.retain(|token| {
            observed.probabilities[*token] == 0.0
                && observed.would_show(expected.compute_token_range(*token).min)
        });
        let is_far = !extra_tokens.is_empty() && !missing_tokens.is_empty()
            || observed.draw_count.is_none()
                && expected.compute_distance(&observed.probabilities) > 1e-3;
        Self {
            drawn_tokens,
            extra_tokens,
            missing_tokens,
            is_misplaced: is_far && observed.has_expected_values(expected),
        }
    }
}

/// Returns `None` unless the failed `result` shows which part of one draw is wrong.
pub(in crate::diagnosis) fn classify_row(result: &CaseResult) -> Option<RowFault> {
    let row = find_wrong_row(result)?;
    let expected = result.case.expected_distributions().get(row)?;
    let observed = ObservedRow::from_result(result, row)?;
    let difference = RowDifference::new(expected, &observed);
    let drawn_count = difference.drawn_tokens.len();
    match (
        difference.extra_tokens.is_empty(),
        difference.missing_tokens.is_empty(),
    ) {
        _ if difference.is_misplaced => Some(RowFault::WrongTokens),
        (false, false) => Some(RowFault::WrongKeptSet),
        (false, true) if drawn_count > expected.max_kept_count => Some(RowFault::TooManyTokens),
        (true, false) => Some(RowFault::TooFewTokens),
        (true, true)
            if drawn_count == expected.allowed.len() && drawn_count == expected.required_count =>
        {
            Some(RowFault::WrongWeights)
        }
        _ => None,
    }
}

fn describe_row(expected: &ExpectedDistribution, observed: &ObservedRow) -> String {
    let RowDifference {
        drawn_tokens,
        extra_tokens,
        missing_tokens,
        is_misplaced,
    } = RowDifference::new(expected, observed);
    let extra = format_token_list(&extra_tokens);
    let missing = format_token_list(&missing_tokens);
    let has_all_required = expected
        .required_tokens()
        .iter()
        .all(|token| observed.probabilities[*token] > 0.0);

    if is_misplaced {
        return "The probabilities have the expected values, but go to the wrong tokens. Check the mapping back to token indices.".to_owned();
    }
    let is_truncated = expected
        .weights
        .iter()
        .filter(|weight| **weight > 0.0)
        .count()
        > expected.min_kept_count;
    let set = if is_truncated {
        "kept set"
    } else {
        "set of possible tokens"
    };
    let fault = match (
        extra_tokens.is_empty(),
        missing_tokens.is_empty(),
        observed.draw_count,
    ) {
        // A token that is absent from a sample may be rare, and not impossible.
        (has_no_extra, false, Some(draw_count)) => {
            let absence = format!(
                "None of {} draws gives {missing}, and chance does not explain that.",
                format_count(draw_count)
            );
            if has_no_extra {
                return absence;
            }
            format!("The {set} is wrong: it includes {extra}. {absence}")
        }
        (false, false, None) => {
            format!("The {set} is wrong: it includes {extra}, and lacks {missing}.")
        }
        (false, true, _) if drawn_tokens.len() > expected.max_kept_count => {
            format!("The {set} is too large: it includes {extra}.")
        }
        (false, true, _) => format!("The {set} is wrong: it includes {extra}."),
        (true, false, None) if drawn_tokens.len() < expected.min_kept_count => {
            format!("The {set} is too small: it lacks {missing}.")
        }
        (true, false, None) => format!("The {set} is wrong: it lacks {missing}."),
        (true, true, Some(draw_count)) => format!(
            "Every token in {} draws is allowed, but the frequencies are wrong.",
            format_count(draw_count)
        ),
        (true, true, None) if expected.required_count < expected.allowed.len() => {
            "The choice at the cut is free here, and every token that comes may be kept, but not with these probabilities.".to_owned()
        }
        (true, true, None) if has_all_required => {
            return format!("The {set} is right, but the weights within it are not.");
        }
        (true, true, None) => {
            return "No token that should be cut comes, but the weights of the others are wrong."
                .to_owned();
        }
    };
    if observed.has_expected_proportions(expected) {
        return format!("{fault} The weights within it are in the right proportions.");
    }
    fault
}

fn describe_sequences(result: &CaseResult, observed: &ObservedRow) -> String {
    let case = &result.case;
    let expected = &case.expected_distributions()[0];
    let mut invalid_outcomes = observed.list_drawn_tokens();
    invalid_outcomes.retain(|outcome| expected.rank(*outcome).is_none());
    if invalid_outcomes.is_empty() {
        let sample = observed
            .draw_count
            .map_or_default(|count| format!(" in {} draws", format_count(count)));
        return format!(
            "Every sequence{sample} obeys the cuts and stops correctly, but their probabilities are wrong."
        );
    }
    let outcomes = case
        .sequence_outcomes
        .as_ref()
        .expect("the case draws sequences");
    let label_outcome = |outcome: &usize| {
        if *outcome < outcomes.first_defect_index() {
            return "starts with a cut token".to_owned();
        }
        outcomes.format_outcome(*outcome)
    };
    let labels = invalid_outcomes
        .iter()
        .map(label_outcome)
        .unique()
        .join("; ");
    format!(
        "Some sequences cannot occur at all. The first rule that each of them breaks: {labels}."
    )
}

#[cfg(test)]
mod tests {
    use judge_driver::Value;

    use super::*;
    use crate::check::Case;
    use crate::kata;

    /// Describes a result of top-k with k = 3, whose third token is rare.
    fn describe_top_three(probabilities: [f64; 4], draw_count: Option<usize>) -> String {
        let kata = kata::find("top_k").unwrap();
        let input = kata
            .get_benchmark_input()
            .with_argument(
                "probs",
                Value::Vector(vec![0.6, 0.397, 0.002, 0.001].into()),
            )
            .with_argument("k", Value::Count(3));
        let observed = ObservedRow {
            probabilities: probabilities.to_vec(),
            draw_count,
        };
        describe_row(
            &Case::new(kata, input).expected_distributions()[0],
            &observed,
        )
    }

    #[test]
    fn kept_set_is_too_large_only_with_more_than_k_tokens() {
        assert_eq!(
            describe_top_three([0.6, 0.3, 0.0, 0.1], Some(100)),
            "The kept set is wrong: it includes token 3."
        );
        assert_eq!(
            describe_top_three([0.6, 0.2, 0.1, 0.1], Some(100)),
            "The kept set is too large: it includes token 3."
        );
    }

    #[test]
    fn only_a_measured_kept_set_lacks_a_token() {
        let probabilities = [0.9, 0.0, 0.1, 0.0];
        assert_eq!(
            describe_top_three(probabilities, None),
            "The kept set is too small: it lacks token 1."
        );
        assert_eq!(
            describe_top_three(probabilities, Some(100)),
            "None of 100 draws gives token 1, and chance does not explain that."
        );
    }
}
