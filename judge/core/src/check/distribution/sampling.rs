//! Tests any sampler, by counting the tokens that it draws.

use std::slice;
use std::sync::Arc;

use judge_driver::CallBatch;

use crate::check::Case;
use crate::check::case_result::{CaseFailure, CaseResult, Observation};
use crate::check::case_runner::CaseRunner;
use crate::solution::CallError;
use crate::stats::{
    CONFIRMATION_SAMPLE_FACTOR, GoodnessOfFit, REJECTION_ALPHA, SCREENING_ALPHA, TokenCounts,
    compute_interim_sample_sizes,
};

/// Bounds the memory of one batch of calls, whatever the sample size.
const MAX_BATCH_TOKEN_COUNT: usize = 1 << 17;
/// An input of up to this many elements always gets its whole confirmation, for the diagnosis.
const MAX_FULLY_CONFIRMED_ELEMENT_COUNT: usize = 1_024;
/// A search for an invalid sequence makes enough calls to expect this many.
const EXPECTED_EXAMPLE_COUNT: usize = 10;

/// Screens `counts` as it grows to `draw_count` calls. A screening test only triggers a
/// confirmation, and only that independent sample can fail the case.
pub(crate) fn run_sequential_test(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    mut counts: TokenCounts,
    draw_count: usize,
) -> Result<CaseResult, CallError> {
    let expected_rows = case.expected_distributions();
    let mut chi_square = None;
    for sample_size in compute_interim_sample_sizes(draw_count) {
        extend_sample(runner, &mut counts, case, sample_size)?;
        let screening = GoodnessOfFit::test_counts(expected_rows, &counts, sample_size);
        chi_square = screening.chi_square;
        runner.counters.screening_count += 1;
        if screening.p_value >= SCREENING_ALPHA {
            continue;
        }

        runner.counters.confirmation_count += 1;
        let confirmation_counts = draw_confirmation(runner, case, sample_size)?;
        let confirmation =
            GoodnessOfFit::test_counts(expected_rows, &confirmation_counts, sample_size);
        chi_square = confirmation.chi_square;
        if confirmation.p_value < REJECTION_ALPHA {
            runner.counters.rejection_count += 1;
            let failure = CaseFailure::Frequencies {
                violated_bound: confirmation.violation.map(|violation| violation.bound),
                call_count: confirmation_counts.call_count,
                invalid_sequence: find_invalid_sequence(runner, case, &confirmation_counts)?,
            };
            return Ok(CaseResult {
                chi_square,
                ..CaseResult::new(
                    case,
                    Observation::Counts(confirmation_counts),
                    Some(failure),
                )
            });
        }
    }
    Ok(CaseResult {
        chi_square,
        ..CaseResult::new(case, Observation::Counts(counts), None)
    })
}

/// Draws the sample that confirms a screening of `sample_size` calls. After an earlier rejection, a
/// large case stops at `sample_size` calls if an exact bound rejects those.
fn draw_confirmation(
    runner: &mut CaseRunner,
    case: &Case,
    sample_size: usize,
) -> Result<TokenCounts, CallError> {
    let mut counts = TokenCounts::new(case.input.row_count());
    if runner.counters.rejection_count > 0
        && case.input.estimate_element_count() > MAX_FULLY_CONFIRMED_ELEMENT_COUNT
    {
        extend_sample(runner, &mut counts, case, sample_size)?;
        let fit = GoodnessOfFit::test_counts(case.expected_distributions(), &counts, sample_size);
        if fit
            .violation
            .is_some_and(|violation| violation.p_value < REJECTION_ALPHA)
        {
            return Ok(counts);
        }
    }
    extend_sample(
        runner,
        &mut counts,
        case,
        CONFIRMATION_SAMPLE_FACTOR * sample_size,
    )?;
    Ok(counts)
}

/// Returns the p-value of the confirmation that follows a screening of `sample_size` calls, if its
/// counts are exactly those that the probabilities in `rows` lead one to expect.
pub(super) fn predict_p_value(case: &Case, rows: &[Vec<f64>], sample_size: usize) -> f64 {
    let mut p_value: f64 = 1.0;
    for (expected, probabilities) in case.expected_distributions().iter().zip(rows) {
        let call_count = CONFIRMATION_SAMPLE_FACTOR * sample_size;
        let counts = TokenCounts::from_probabilities(probabilities, call_count);
        let fit = GoodnessOfFit::test_counts(slice::from_ref(expected), &counts, sample_size);
        p_value = p_value.min(fit.p_value);
    }
    p_value
}

/// Draws an example for the feedback, if `counts` include a forbidden outcome of a sequence.
fn find_invalid_sequence(
    runner: &mut CaseRunner,
    case: &Case,
    counts: &TokenCounts,
) -> Result<Option<Vec<usize>>, CallError> {
    let Some(outcomes) = &case.sequence_outcomes else {
        return Ok(None);
    };
    let is_forbidden = |outcome: &usize| case.expected_distributions()[0].rank(*outcome).is_none();
    let forbidden_outcomes = counts.row(0).keys().copied().filter(is_forbidden);
    let forbidden_count: usize = forbidden_outcomes
        .map(|outcome| counts.count(0, outcome))
        .sum();
    if forbidden_count == 0 {
        return Ok(None);
    }
    let calls = CallBatch::Stream {
        seed: runner.generate_seed(),
        count: counts
            .call_count
            .min(EXPECTED_EXAMPLE_COUNT * counts.call_count / forbidden_count),
    };
    let mut sequences = runner.draw_sequences(&case.input, &calls)?;
    let position = outcomes
        .classify_sequences(&sequences)
        .iter()
        .position(is_forbidden);
    Ok(position.map(|position| sequences.swap_remove(position)))
}

/// Counts the tokens of `call_count` new calls.
pub(crate) fn draw_sample(
    runner: &mut CaseRunner,
    case: &Case,
    call_count: usize,
) -> Result<TokenCounts, CallError> {
    let mut counts = TokenCounts::new(case.input.row_count());
    extend_sample(runner, &mut counts, case, call_count)?;
    Ok(counts)
}

/// Draws until `counts` holds `call_count` calls.
pub(super) fn extend_sample(
    runner: &mut CaseRunner,
    counts: &mut TokenCounts,
    case: &Case,
    call_count: usize,
) -> Result<(), CallError> {
    let max_batch_size = MAX_BATCH_TOKEN_COUNT.div_ceil(case.input.row_count());
    while counts.call_count < call_count {
        let calls = CallBatch::Stream {
            seed: runner.generate_seed(),
            count: max_batch_size.min(call_count - counts.call_count),
        };
        counts.add_calls(&runner.draw_outcomes(case, &calls)?, case.outcome_count());
    }
    Ok(())
}
