//! Runs the cases that distinguish a parameter's values from their neighbours.
//!
//! Where the two differ only in a token too rare to count, the first random word is forced into a
//! region that holds a fraction w of all words. A right solution returns a forbidden token with
//! probability at most `margin`, so it does so for at most `margin / w` of the region, however it
//! draws. That bound gives an exact binomial test.

use std::sync::Arc;

use judge_driver::CallBatch;

use super::Case;
use super::case_result::CaseResult;
use super::case_runner::{CaseRunner, FunctionKind};
use super::distribution::recovery::MAX_SMALL_ELEMENT_COUNT;
use super::result::{CheckResult, Failure};
use crate::input::CountRole;
use crate::solution::CallError;
use crate::stats::{self, ExpectedDistribution};

/// The number of ordinary draws for most cases.
const DRAW_COUNT: usize = 48;
/// A longer decode tests only the step limit, and a wrong limit shows in every draw.
const MAX_SHORT_STEP_COUNT: usize = 8;
const LONG_DECODE_DRAW_COUNT: usize = 8;
/// The total variation distance that `DRAW_COUNT` draws detect when it adds or removes tokens.
const MIN_COUNTED_DISTANCE: f64 = 0.29;
/// A short vector gets enough draws to detect that a token of at least this probability is missing.
const MIN_COUNTED_PROBABILITY: f64 = 9e-3;
/// Every budget can confirm that a token of this probability is missing from a measurement.
const MIN_MEASURED_PROBABILITY: f64 = 9e-5;
const MAX_SHORT_VECTOR_LENGTH: usize = 16;
/// The absence of a token that is expected this many times has a p-value of about 2e-6.
const MIN_EXPECTED_COUNT: f64 = 13.0;

/// The fraction of all words that a region holds, as a multiple of the margin.
const REGION_SIZE_IN_MARGINS: f64 = 4.0;
const SCREENING_WORD_COUNT: usize = 4;
const CONFIRMATION_WORD_COUNT: usize = 256;

/// The words that give a uniform near one end of the unit interval.
#[derive(Clone, Copy)]
struct WordRegion {
    is_near_one: bool,
    /// 0 if the uniform comes from the word's high bits, and 32 for NumPy's `float32`.
    rotation: u32,
}

const REGIONS: [WordRegion; 4] = [
    WordRegion {
        is_near_one: true,
        rotation: 0,
    },
    WordRegion {
        is_near_one: false,
        rotation: 0,
    },
    WordRegion {
        is_near_one: true,
        rotation: 32,
    },
    WordRegion {
        is_near_one: false,
        rotation: 32,
    },
];

impl WordRegion {
    /// Maps a uniform `word` to a uniform word of the region that holds `size` of all words.
    fn map_word(self, word: u64, size: f64) -> u64 {
        let word_count = (size * u64::MAX as f64) as u128;
        let offset = ((u128::from(word) * word_count) >> u64::BITS) as u64;
        let mapped_word = if self.is_near_one { !offset } else { offset };
        mapped_word.rotate_right(self.rotation)
    }
}

/// How this check can detect a wrong distribution. An earlier one works for more ways of drawing.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Detection {
    Counting,
    ForcedWords,
    /// Only a recovered distribution shows that a rare token is missing.
    Measurement,
}

/// Returns how the check detects a sampler that draws from `actual_probs`, if it does.
pub(super) fn find_detection(
    expected: &ExpectedDistribution,
    actual_probs: &[f64],
) -> Option<Detection> {
    if expected.compute_distance(actual_probs) >= MIN_COUNTED_DISTANCE {
        return Some(Detection::Counting);
    }
    if find_counted_rare_token(expected).is_some_and(|token| actual_probs[token] == 0.0) {
        return Some(Detection::Counting);
    }
    let forbidden_mass = sum_forbidden_mass(expected, actual_probs);
    if has_rare_forbidden_tokens(expected) && forbidden_mass >= compute_region_size(expected) {
        return Some(Detection::ForcedWords);
    }
    let is_missing = |token: &usize| {
        actual_probs[*token] == 0.0 && expected.weights[*token] >= MIN_MEASURED_PROBABILITY
    };
    if expected.weights.len() <= MAX_SMALL_ELEMENT_COUNT
        && expected.required_tokens().iter().any(is_missing)
    {
        return Some(Detection::Measurement);
    }
    None
}

/// Returns the last required token, if the case gets enough draws to detect its absence.
fn find_counted_rare_token(expected: &ExpectedDistribution) -> Option<usize> {
    let token = *expected.allowed[..expected.required_count].last()?;
    let is_counted = expected.weights.len() <= MAX_SHORT_VECTOR_LENGTH
        && expected.weights[token] >= MIN_COUNTED_PROBABILITY;
    is_counted.then_some(token)
}

pub(super) fn compute_draw_count(case: &Case) -> usize {
    let Some(expected) = case.expected_distributions().first() else {
        return 1;
    };
    if case.input.get_count(CountRole::StepCount) > MAX_SHORT_STEP_COUNT {
        return LONG_DECODE_DRAW_COUNT;
    }
    match find_counted_rare_token(expected) {
        Some(token) => DRAW_COUNT.max((MIN_EXPECTED_COUNT / expected.weights[token]) as usize),
        None => DRAW_COUNT,
    }
}

fn compute_region_size(expected: &ExpectedDistribution) -> f64 {
    REGION_SIZE_IN_MARGINS * expected.margin
}

fn sum_forbidden_mass(expected: &ExpectedDistribution, probs: &[f64]) -> f64 {
    let forbidden_tokens = (0..probs.len()).filter(|token| expected.rank(*token).is_none());
    forbidden_tokens.map(|token| probs[token]).sum()
}

fn has_rare_forbidden_tokens(expected: &ExpectedDistribution) -> bool {
    let mass = sum_forbidden_mass(expected, &expected.weights);
    mass > 0.0 && mass < MIN_COUNTED_DISTANCE
}

pub(super) fn check_parameter_range(runner: &mut CaseRunner, cases: &[Arc<Case>]) -> CheckResult {
    let result = CheckResult::from_cases(
        cases
            .iter()
            .map(|case| runner.run_case_with_recovery(case, compute_draw_count(case))),
    );
    let has_passed = matches!(result, CheckResult::Passed { .. });
    let can_force_words = runner.budget.capabilities.can_force_words();
    if !has_passed || !can_force_words || runner.function_kind() != FunctionKind::Sampler {
        return result;
    }
    // The forced-word tests of one check share `REJECTION_ALPHA`.
    let alpha = stats::REJECTION_ALPHA / (cases.len() * REGIONS.len()) as f64;
    for case in cases {
        match test_forced_words(runner, case, alpha) {
            Ok(None) => {}
            Ok(Some(failure)) => return CheckResult::from_failure(failure),
            Err(error) => {
                return CheckResult::from_incidental_error(CaseResult::from_error(case, error));
            }
        }
    }
    result
}

/// Returns a failure if the first row's forbidden tokens exceed the margin in some region.
fn test_forced_words(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    alpha: f64,
) -> Result<Option<Failure>, CallError> {
    if !has_rare_forbidden_tokens(&case.expected_distributions()[0]) {
        return Ok(None);
    }
    let max_frequency = 1.0 / REGION_SIZE_IN_MARGINS;
    for region in REGIONS {
        if draw_forbidden_tokens(runner, case, region, SCREENING_WORD_COUNT)?.is_empty() {
            continue;
        }
        let tokens = draw_forbidden_tokens(runner, case, region, CONFIRMATION_WORD_COUNT)?;
        if stats::compute_binomial_tail(tokens.len(), CONFIRMATION_WORD_COUNT, 0.0, max_frequency)
            < alpha
        {
            return Ok(Some(Failure::RareForbiddenToken {
                case: Arc::clone(case),
                token: tokens[0],
                forbidden_count: tokens.len(),
                draw_count: CONFIRMATION_WORD_COUNT,
                is_near_one: region.is_near_one,
            }));
        }
    }
    Ok(None)
}

/// Forces `word_count` random words of `region`, and returns the first row's forbidden tokens.
fn draw_forbidden_tokens(
    runner: &mut CaseRunner,
    case: &Case,
    region: WordRegion,
    word_count: usize,
) -> Result<Vec<usize>, CallError> {
    let expected = &case.expected_distributions()[0];
    let words = (0..word_count)
        .map(|_| region.map_word(runner.generate_seed(), compute_region_size(expected)))
        .collect();
    let calls = CallBatch::Forced {
        seed: runner.generate_seed(),
        words,
        word_index: 0,
    };
    let tokens = runner.draw_outcomes(case, &calls)?.into_iter();
    Ok(tokens
        .step_by(case.input.row_count())
        .filter(|token| expected.rank(*token).is_none())
        .collect())
}
