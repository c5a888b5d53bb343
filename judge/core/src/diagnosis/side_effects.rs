//! Identifies the mistakes that do not predict an answer: retained state, another source of
//! randomness, modified arguments and errors on rare draws.

use std::sync::Arc;

use itertools::Itertools;
use judge_driver::CallBatch;

use super::rounding::list_failed_results;
use super::{Cause, FailedCheck};
use crate::check::Case;
use crate::check::budget::SampleSize;
use crate::check::case_result::{CaseResult, Observation};
use crate::check::case_runner::{CaseRunner, FunctionKind};
use crate::check::distribution::recovery::MAX_SMALL_ELEMENT_COUNT;
use crate::check::distribution::sampling;
use crate::check::result::Failure;
use crate::input::CountRole;
use crate::mistake::Mistake;
use crate::mistake::existing_code::RESEEDS_WITHOUT_RNG;
use crate::mistake::side_effects::{
    EXTREME_DRAW_FAILS, FALLS_BACK_ON_LAST, IGNORES_RNG, KEEPS_STATE, MUTATES_ARGUMENT, RESEEDS,
    RUNS_OFF_END, ZERO_AT_LOW_END,
};
use crate::stats::{GoodnessOfFit, SCREENING_ALPHA};

const DRAW_COUNT: usize = 64;

/// With fewer failed cases, a constant token in each is weak evidence of a constant seed.
const MIN_CONSTANT_SEED_FAILURES: usize = 5;

/// u = 0.25 in both halves of a word.
const ORDINARY_WORD: u64 = 0x4000_0000_4000_0000;

fn find_check<'a>(
    failed_checks: &[FailedCheck<'a>],
    predicate: fn(&Failure) -> bool,
) -> Option<FailedCheck<'a>> {
    failed_checks
        .iter()
        .copied()
        .find(|check| predicate(check.failure))
}

fn find_unrepeatable_check<'a>(failed_checks: &[FailedCheck<'a>]) -> Option<FailedCheck<'a>> {
    find_check(failed_checks, |failure| {
        matches!(failure, Failure::Unrepeatable { .. })
    })
}

/// Detects a side effect that causes wrong results or errors.
pub(super) fn detect_cause_of_wrong_results<'a>(
    runner: &mut CaseRunner,
    failed_checks: &[FailedCheck<'a>],
    case_results: &[&CaseResult],
) -> Option<Cause<'a>> {
    let failed_results: Vec<&CaseResult> = failed_checks
        .iter()
        .filter_map(|check| check.failure.case_result())
        .collect();
    let is_repeatable = find_unrepeatable_check(failed_checks).is_none();

    if let Some(example) = find_check(failed_checks, |failure| {
        matches!(failure, Failure::ForcedDraw { .. })
    }) && is_repeatable
        && failed_results.iter().all(|result| result.error().is_some())
        && !runner
            .run_case_with_draws(example.failure.case(), DRAW_COUNT)
            .is_failure()
    {
        let mistake = classify_forced_draw(example.failure, is_inverse_cdf(runner, case_results));
        return Some(Cause { mistake, example });
    }
    let example = find_check(failed_checks, |failure| failure.case_result().is_some())?;
    if is_repeatable && has_constant_seed(&failed_results) {
        return Some(Cause {
            mistake: &RESEEDS,
            example,
        });
    }
    // A rare error in a sampler, and a bias that only measurement detects, would pass after a
    // restart even without any state.
    let is_rare_error = is_repeatable
        && example.failure.error().is_some()
        && runner.function_kind() == FunctionKind::Sampler;
    if is_rare_error
        || example.is_measurement_failure()
        || !passes_after_restart(runner, example.failure.case(), &failed_results)
    {
        return None;
    }
    Some(Cause {
        mistake: &KEEPS_STATE,
        example,
    })
}

/// Returns true if the solution keeps state, and a new process passes the case that `check` failed.
pub(super) fn depends_on_earlier_calls(runner: &mut CaseRunner, check: FailedCheck) -> bool {
    let Some(result) = check.failure.case_result() else {
        return false;
    };
    runner.solution.has_mutable_state() && passes_after_restart(runner, &result.case, &[result])
}

/// Detects why the same call gave two answers.
pub(super) fn detect_variation<'a>(
    runner: &mut CaseRunner,
    failed_checks: &[FailedCheck<'a>],
) -> Option<Cause<'a>> {
    let example = find_unrepeatable_check(failed_checks)?;
    let mistake = find_source_of_variation(runner, example.failure.case())?;
    Some(Cause { mistake, example })
}

pub(super) fn detect_modified_argument<'a>(failed_checks: &[FailedCheck<'a>]) -> Option<Cause<'a>> {
    let example = find_check(failed_checks, |failure| {
        matches!(failure, Failure::ModifiedArgument { .. })
    })?;
    Some(Cause {
        mistake: &MUTATES_ARGUMENT,
        example,
    })
}

/// Detects a constant seed in a function with a binding. This precedes the predictions, because
/// most constant draws select the most probable token, as a function without a draw would.
pub(super) fn detect_bound_constant_seed<'a>(
    failed_checks: &[FailedCheck<'a>],
) -> Option<Cause<'a>> {
    has_constant_seed(&list_failed_results(failed_checks)?).then(|| Cause {
        mistake: &RESEEDS_WITHOUT_RNG,
        example: failed_checks[0],
    })
}

/// Only an inverse CDF has a running total, which the specific mistakes are about.
fn classify_forced_draw(failure: &Failure, is_inverse_cdf: bool) -> &'static Mistake {
    let Failure::ForcedDraw { word, outcome, .. } = failure else {
        unreachable!("the failure is that of a forced draw");
    };
    match outcome {
        _ if !is_inverse_cdf => &EXTREME_DRAW_FAILS,
        Err(_) if word.is_near_one() => &RUNS_OFF_END,
        Err(_) => &EXTREME_DRAW_FAILS,
        Ok(_) if word.is_near_one() => &FALLS_BACK_ON_LAST,
        Ok(_) => &ZERO_AT_LOW_END,
    }
}

/// Returns true if the first random word decides the token, on the passed case whose most probable
/// token is least certain.
fn is_inverse_cdf(runner: &mut CaseRunner, case_results: &[&CaseResult]) -> bool {
    let is_single_draw = |case: &&Arc<Case>| {
        case.input.get_count(CountRole::StepCount) == 1
            && case.input.estimate_element_count() <= MAX_SMALL_ELEMENT_COUNT
    };
    let get_top_probability = |case: &Case| {
        let entries = case.expected_distributions()[0].nominal.entries().iter();
        entries
            .map(|(_, probability)| *probability)
            .fold(0.0, f64::max)
    };
    let passed_cases = case_results
        .iter()
        .filter(|result| !result.is_failure())
        .map(|result| &result.case);
    let Some(case) = passed_cases
        .filter(is_single_draw)
        .min_by(|a, b| get_top_probability(a).total_cmp(&get_top_probability(b)))
    else {
        return false;
    };
    let calls = CallBatch::Forced {
        seed: runner.generate_seed(),
        words: vec![ORDINARY_WORD; DRAW_COUNT],
        word_index: 0,
    };
    let outcomes = runner.draw_outcomes(case, &calls);
    outcomes.is_ok_and(|outcomes| outcomes.iter().step_by(case.input.row_count()).all_equal())
}

/// Returns true if every small failed case drew one constant, allowed token, and that token is not
/// always the first or the last by rank or by index, which would suggest no draw at all.
fn has_constant_seed(failed_results: &[&CaseResult]) -> bool {
    let mut is_always_extreme = [true; 4];
    let mut varied_count = 0;
    for result in failed_results {
        if matches!(result.observation, Observation::Distribution(_)) {
            continue;
        }
        let Some(token) = find_constant_token(result) else {
            // A large input's sample can span several generators, and a copy of each has its own token.
            if result.error().is_none()
                && result.case.input.estimate_element_count() > MAX_SMALL_ELEMENT_COUNT
            {
                varied_count += 1;
                continue;
            }
            return false;
        };
        let expected = &result.case.expected_distributions()[0];
        if expected.rank(token).is_none() {
            return false;
        }
        let allowed = &expected.allowed;
        if expected.required_count < allowed.len() {
            continue;
        }
        let extreme_tokens = [
            allowed.first(),
            allowed.last(),
            allowed.iter().min(),
            allowed.iter().max(),
        ];
        for (is_always, extreme_token) in is_always_extreme.iter_mut().zip(extreme_tokens) {
            *is_always &= extreme_token == Some(&token);
        }
    }
    // At a threshold of 1, a search that finds no cut also gives one constant token.
    let has_ordinary_threshold = failed_results.iter().any(|result| {
        result
            .case
            .input
            .get_mass_threshold()
            .is_none_or(|threshold| threshold.value < 1.0)
    });
    has_ordinary_threshold
        && failed_results.len() - varied_count >= MIN_CONSTANT_SEED_FAILURES
        && !is_always_extreme.contains(&true)
}

/// Returns the token of the first row, if every call drew the same one.
fn find_constant_token(result: &CaseResult) -> Option<usize> {
    match &result.observation {
        Observation::Counts(counts) if counts.row(0).len() == 1 => {
            counts.row(0).keys().next().copied()
        }
        _ => None,
    }
}

fn passes_after_restart(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    failed_results: &[&CaseResult],
) -> bool {
    runner.solution.restart();
    let failed_result = failed_results
        .iter()
        .find(|result| Arc::ptr_eq(&result.case, case));
    if let Some(result) = failed_result
        && matches!(result.observation, Observation::Distribution(_))
        && result.get_measurement().is_some()
    {
        // A deep case is always measured.
        let repetition = runner.run_case(case, SampleSize::Deep);
        let measurement = repetition.get_measurement();
        return measurement.is_some_and(|measurement| measurement.distance == 0.0);
    }
    let Some(Observation::Counts(failed_counts)) = failed_result.map(|result| &result.observation)
    else {
        return !runner.run_case(case, SampleSize::Light).is_failure();
    };
    // Use twice the failed sample size, so that the same bias gives p < SCREENING_ALPHA.
    let sample_size = 2 * failed_counts.call_count;
    let Ok(counts) = sampling::draw_sample(runner, case, sample_size) else {
        return false;
    };
    let fit = GoodnessOfFit::test_counts(case.expected_distributions(), &counts, sample_size);
    fit.p_value >= SCREENING_ALPHA
}

/// Distinguishes retained state from another source of randomness, by calling new processes.
fn find_source_of_variation(runner: &mut CaseRunner, case: &Case) -> Option<&'static Mistake> {
    let is_sampler = runner.function_kind() == FunctionKind::Sampler;
    let mut call_new_process = |seed| {
        runner.solution.restart();
        runner.request_answer(&case.input, seed, DRAW_COUNT).ok()
    };
    let first_answer = call_new_process(1)?;
    if call_new_process(1)? != first_answer {
        return Some(&IGNORES_RNG);
    }
    // Any other function returns a single answer, which can recur by chance.
    if !is_sampler {
        return None;
    }
    if call_new_process(2)? == first_answer {
        Some(&IGNORES_RNG)
    } else {
        Some(&KEEPS_STATE)
    }
}
