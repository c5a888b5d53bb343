//! Recovers a sampler's distribution and verifies it on a few real draws. On any doubt, the
//! case is decided by counting.

use std::sync::Arc;

use super::bisection::{RowSampler, WORD_ROTATIONS};
use super::{exact, sampling, step_widths};
use crate::check::Case;
use crate::check::budget::Workload;
use crate::check::case_result::{CaseResult, Measurement, MeasurementMethod, Observation};
use crate::check::case_runner::CaseRunner;
use crate::input::CountRole;
use crate::math::normalise_weights;
use crate::solution::{CallError, Capabilities};
use crate::stats::{
    BisectionLimits, ExpectedDistribution, GoodnessOfFit, InverseCdf, REJECTION_ALPHA,
    SCREENING_ALPHA, TokenCounts, compute_interim_sample_sizes,
};

/// The number of draws that counting would make, for each draw of a verification.
const VERIFICATION_DIVISOR: usize = 16;
const MIN_VERIFICATION_COUNT: usize = 32;
/// The number of consecutive draws from one generator. They show whether a call advances it.
const STREAM_DRAW_COUNT: usize = 16;
/// In positions. A step's width is then off by less than half of the smallest margin.
const RESOLUTION: u32 = 2_048;
/// Enough to bisect every step without a prediction.
pub(super) const MAX_QUERIES_PER_TOKEN: usize = 40;
/// Real draws with a p-value below this, under an observed distribution, refute it.
const OBSERVATION_ALPHA: f64 = 1e-7;
/// The error rate of rejecting one case by its measurement. A run has fewer than 1,000 cases.
const CASE_REJECTION_ALPHA: f64 = REJECTION_ALPHA / 1_000.0;

const MAX_RECOVERED_ELEMENT_COUNT: usize = 1_024;
/// A case of up to this many elements and rows is recovered even if counting would take fewer calls.
pub(crate) const MAX_SMALL_ELEMENT_COUNT: usize = 64;
const MAX_SMALL_ROW_COUNT: usize = 3;

struct Recovery {
    measurement: Measurement,
    /// The draws that verified `measurement`.
    counts: TokenCounts,
    /// The step function of each row. Empty for an observed distribution.
    inverse_cdfs: Vec<InverseCdf>,
}

/// `draw_count` is the number of draws that counting takes.
pub(crate) fn check_sampler(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    draw_count: usize,
) -> CaseResult {
    if !is_recovery_applicable(runner.budget.capabilities, case, draw_count) {
        return runner.run_case_with_draws(case, draw_count);
    }
    let measurement = match recover_distribution(runner, case, draw_count) {
        Ok(Some(recovery)) => match decide_by_recovery(runner, case, &recovery, draw_count) {
            Ok(Some(result)) => return result,
            Ok(None) => Some(Ok(recovery.measurement)),
            Err(error) => return CaseResult::from_error(case, error),
        },
        Ok(None) => None,
        // Counting shows whether ordinary draws meet the error too.
        Err(error) if error.is_recoverable() => Some(Err(error)),
        Err(error) => return CaseResult::from_error(case, error),
    };
    let result = runner.run_case_with_draws(case, draw_count);
    // An error that ordinary draws meet too says nothing about how the sampler draws.
    let is_irregular = match measurement {
        Some(Ok(_)) => false,
        Some(Err(_)) => result.error().is_none(),
        None => true,
    };
    runner.counters.unrecovered_count += usize::from(is_small(case) && is_irregular);
    CaseResult {
        measurement,
        ..result
    }
}

/// Estimates the work that a right sampler needs if it is recovered.
pub(crate) fn estimate_workload(
    capabilities: Capabilities,
    case: &Case,
    draw_count: usize,
) -> Workload {
    if !is_recovery_applicable(capabilities, case, draw_count) {
        return Workload::new(1, draw_count);
    }
    // Each row takes the grid, the predicted boundaries and the verification.
    let request_count = 3 * case.input.row_count() + 1;
    Workload::new(
        request_count,
        estimate_recovery_call_count(case, draw_count),
    )
}

fn estimate_recovery_call_count(case: &Case, draw_count: usize) -> usize {
    let mut call_count = STREAM_DRAW_COUNT;
    for expected in case.expected_distributions() {
        call_count += 2 * expected.max_kept_count + compute_verification_count(draw_count);
    }
    call_count
}

fn compute_verification_count(draw_count: usize) -> usize {
    (draw_count / VERIFICATION_DIVISOR).max(MIN_VERIFICATION_COUNT)
}

fn is_small(case: &Case) -> bool {
    case.input.estimate_element_count() <= MAX_SMALL_ELEMENT_COUNT
        && case.input.row_count() <= MAX_SMALL_ROW_COUNT
}

fn can_observe(capabilities: Capabilities, case: &Case) -> bool {
    capabilities.can_observe_distribution && case.sequence_outcomes.is_none()
}

fn is_recovery_applicable(capabilities: Capabilities, case: &Case, draw_count: usize) -> bool {
    (capabilities.can_force_words() || can_observe(capabilities, case))
        && case.input.get_count(CountRole::StepCount) == 1
        && case.input.estimate_element_count() <= MAX_RECOVERED_ELEMENT_COUNT
        && (is_small(case) || estimate_recovery_call_count(case, draw_count) < draw_count)
}

/// Returns the case's result, unless it has to be counted with `draw_count` draws.
fn decide_by_recovery(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    recovery: &Recovery,
    draw_count: usize,
) -> Result<Option<CaseResult>, CallError> {
    // A sampler that was irregular on another case may be so here, too rarely for a verification.
    // One that keeps state may change after more calls than recovery makes.
    if runner.counters.unrecovered_count > 0 || runner.solution.has_mutable_state() {
        return Ok(None);
    }
    let measurement = &recovery.measurement;
    let predict_p_value =
        |sample_size| sampling::predict_p_value(case, &measurement.rows, sample_size);
    // A bias that counting would miss is left to the check of step widths.
    if measurement.distance == 0.0 || predict_p_value(draw_count) >= SCREENING_ALPHA {
        return accept_recovery(runner, case, recovery);
    }
    // Counts are the plainest evidence, so they are shown if they are cheap, and for a first failure.
    let mut cheap_size = compute_interim_sample_sizes(draw_count)[0];
    if runner.counters.rejection_count == 0 {
        cheap_size = draw_count.min(runner.budget.normal_draw_count);
    }
    if predict_p_value(cheap_size) < REJECTION_ALPHA {
        return Ok(None);
    }
    reject_recovery(runner, case, recovery)
}

/// Returns the result of a failed case, if new calls confirm the wrong measurement.
fn reject_recovery(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    recovery: &Recovery,
) -> Result<Option<CaseResult>, CallError> {
    let measurement = &recovery.measurement;
    let Err(failure) = exact::compare_rows(case, &measurement.rows) else {
        return Ok(None);
    };
    let is_confirmed = match measurement.method {
        MeasurementMethod::Bisection { rotation } => {
            let row = measurement.worst_row;
            let sampler = RowSampler {
                case,
                row,
                rotation,
            };
            sampler
                .confirm_wrong_steps(runner, &recovery.inverse_cdfs[row], CASE_REJECTION_ALPHA)?
                .is_some()
        }
        MeasurementMethod::Observation => {
            step_widths::confirm_observation(runner, case, measurement)?.is_some()
        }
    };
    if !is_confirmed {
        return Ok(None);
    }
    let observation = Observation::Distribution(measurement.rows.clone());
    Ok(Some(CaseResult {
        measurement: Some(Ok(measurement.clone())),
        ..CaseResult::new(case, observation, Some(failure))
    }))
}

/// Returns the result of a passed case, unless its draws raise a suspicion.
fn accept_recovery(
    runner: &mut CaseRunner,
    case: &Arc<Case>,
    recovery: &Recovery,
) -> Result<Option<CaseResult>, CallError> {
    let test_counts = |counts: &TokenCounts| {
        GoodnessOfFit::test_counts(case.expected_distributions(), counts, counts.call_count)
    };
    let fit = test_counts(&recovery.counts);
    if fit.p_value < SCREENING_ALPHA {
        return Ok(None);
    }
    // An observed distribution was verified on consecutive draws already.
    if recovery.measurement.method != MeasurementMethod::Observation {
        let stream_counts = sampling::draw_sample(runner, case, STREAM_DRAW_COUNT)?;
        if test_counts(&stream_counts).p_value < SCREENING_ALPHA {
            return Ok(None);
        }
    }
    Ok(Some(CaseResult {
        chi_square: fit.chi_square,
        measurement: Some(Ok(recovery.measurement.clone())),
        ..CaseResult::new(case, Observation::Counts(recovery.counts.clone()), None)
    }))
}

fn recover_distribution(
    runner: &mut CaseRunner,
    case: &Case,
    draw_count: usize,
) -> Result<Option<Recovery>, CallError> {
    let capabilities = runner.budget.capabilities;
    if can_observe(capabilities, case)
        && let Some(recovery) = recover_by_observation(runner, case, draw_count)?
    {
        return Ok(Some(recovery));
    }
    if capabilities.can_force_words() {
        for rotation in WORD_ROTATIONS {
            if let Some(recovery) = recover_by_bisection(runner, case, draw_count, rotation)? {
                return Ok(Some(recovery));
            }
        }
    }
    Ok(None)
}

/// If each row is a function of a word of its own, the rows are also independent.
fn recover_by_bisection(
    runner: &mut CaseRunner,
    case: &Case,
    draw_count: usize,
    rotation: u32,
) -> Result<Option<Recovery>, CallError> {
    let row_count = case.input.row_count();
    let mut max_query_count = MAX_QUERIES_PER_TOKEN * case.outcome_count();
    if !is_small(case) {
        max_query_count = max_query_count.min(draw_count / row_count);
    }
    let limits = BisectionLimits {
        resolution: RESOLUTION,
        max_query_count,
    };
    let verification_count = compute_verification_count(draw_count);
    let mut counts = TokenCounts::new(row_count);
    let mut rows = Vec::new();
    let mut inverse_cdfs = Vec::new();
    for row in 0..row_count {
        let sampler = RowSampler {
            case,
            row,
            rotation,
        };
        let Some(inverse_cdf) = sampler.measure_steps(runner, limits)? else {
            return Ok(None);
        };
        if !sampler.verify_steps(runner, &inverse_cdf, verification_count, &mut counts)? {
            return Ok(None);
        }
        rows.push(inverse_cdf.compute_probabilities(case.outcome_count()));
        inverse_cdfs.push(inverse_cdf);
    }
    let measurement = Measurement::new(case, MeasurementMethod::Bisection { rotation }, rows);
    Ok(Some(Recovery {
        measurement,
        counts,
        inverse_cdfs,
    }))
}

fn recover_by_observation(
    runner: &mut CaseRunner,
    case: &Case,
    draw_count: usize,
) -> Result<Option<Recovery>, CallError> {
    let Some(rows) = observe_rows(runner, case)? else {
        return Ok(None);
    };
    let counts = sampling::draw_sample(runner, case, compute_verification_count(draw_count))?;
    let mut observed_rows = Vec::new();
    for (row, probabilities) in rows.iter().enumerate() {
        if counts
            .row(row)
            .keys()
            .any(|token| probabilities[*token] == 0.0)
        {
            return Ok(None);
        }
        observed_rows.push(ExpectedDistribution::untruncated(probabilities));
    }
    if GoodnessOfFit::test_counts(&observed_rows, &counts, counts.call_count).p_value
        < OBSERVATION_ALPHA
    {
        return Ok(None);
    }
    let measurement = Measurement::new(case, MeasurementMethod::Observation, rows);
    Ok(Some(Recovery {
        measurement,
        counts,
        inverse_cdfs: Vec::new(),
    }))
}

/// Returns `None` unless the process offers a valid distribution for every row.
pub(super) fn observe_rows(
    runner: &mut CaseRunner,
    case: &Case,
) -> Result<Option<Vec<Vec<f64>>>, CallError> {
    let seed = runner.generate_seed();
    let Some(rows) = runner.solution.observe_distribution(&case.input, seed)? else {
        return Ok(None);
    };
    let is_distribution = |row: &Vec<f64>| {
        row.len() == case.outcome_count()
            && row.iter().copied().all(exact::is_valid_weight)
            && row.iter().sum::<f64>().is_normal()
    };
    if rows.len() != case.input.row_count() || !rows.iter().all(is_distribution) {
        return Ok(None);
    }
    Ok(Some(
        rows.iter().map(|row| normalise_weights(row)).collect(),
    ))
}
