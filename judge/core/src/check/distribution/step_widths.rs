//! Rejects a sampler whose recovered distribution is wrong by too little for counting to show.
//!
//! At distance d from every accepted distribution, that takes at most ln(1e12) / d calls, where
//! counting needs about 1 / d². See [`crate::stats::ConfirmationTest`].

use std::sync::Arc;

use super::bisection::RowSampler;
use super::exact;
use super::recovery::{MAX_QUERIES_PER_TOKEN, observe_rows};
use crate::check::Case;
use crate::check::budget::SampleBudget;
use crate::check::case_result::{
    CaseFailure, CaseResult, Measurement, MeasurementMethod, Observation,
};
use crate::check::case_runner::CaseRunner;
use crate::check::result::{CheckResult, PassSummary};
use crate::solution::CallError;
use crate::stats::{BisectionLimits, REJECTION_ALPHA};

/// The number of further observations that must equal a wrong one.
const REPEATED_OBSERVATION_COUNT: usize = 8;
/// A distance excludes the margin of each token, and the check's own cases have up to this many.
const MAX_TOKEN_COUNT: f64 = 8.0;

#[derive(Clone, Copy)]
struct MeasuredCase<'a> {
    case: &'a Arc<Case>,
    measurement: &'a Measurement,
}

impl MeasuredCase<'_> {
    /// Returns the smallest distance at which `budget` can reject this measurement.
    fn compute_min_distance(self, budget: SampleBudget) -> f64 {
        let input = &self.case.input;
        match self.measurement.method {
            MeasurementMethod::Bisection { .. } => {
                -REJECTION_ALPHA.ln() / budget.get_confirmation_limit(input) as f64
            }
            MeasurementMethod::Observation => exact::MAX_DISTANCE,
        }
    }
}

/// Examines the measurements in `earlier_results`, which come from the visible checks. The sampler
/// counts as measurable if each of `cases` has one.
pub(crate) fn check_step_widths(
    runner: &mut CaseRunner,
    cases: &[Arc<Case>],
    earlier_results: &[&CheckResult],
) -> CheckResult {
    let (own_results, mut other_results): (Vec<&CaseResult>, Vec<&CaseResult>) = earlier_results
        .iter()
        .flat_map(|result| result.case_results())
        .partition(|result| cases.iter().any(|case| Arc::ptr_eq(case, &result.case)));
    // Further inputs would add nothing to a verdict that is already decided.
    if earlier_results
        .iter()
        .any(|result| result.failure().is_some())
    {
        other_results.clear();
    }
    for result in own_results.iter().chain(&other_results) {
        let probe_error = result
            .measurement
            .as_ref()
            .and_then(|measurement| measurement.as_ref().err());
        if let Some(error) = result.error().or(probe_error) {
            return CheckResult::from_incidental_error(CaseResult::from_error(
                &result.case,
                error.clone(),
            ));
        }
    }

    let own_cases = list_measured_cases(&own_results);
    if own_cases.len() < cases.len() {
        return CheckResult::from_summary(PassSummary::NotMeasurable);
    }
    let budget = runner.budget;
    let other_cases = list_measured_cases(&other_results);
    let Some(worst) = find_worst_case(&own_cases, budget).or(find_worst_case(&other_cases, budget))
    else {
        let detectable_shift = compute_detectable_shift(&own_cases, budget);
        return CheckResult::from_summary(PassSummary::Measured { detectable_shift });
    };
    let confirmation = match worst.measurement.method {
        MeasurementMethod::Bisection { rotation } => confirm_bisection(runner, worst, rotation),
        MeasurementMethod::Observation => {
            confirm_observation(runner, worst.case, worst.measurement)
        }
    };
    match confirmation {
        Ok(Some(failure)) => {
            let observation = Observation::Distribution(worst.measurement.rows.clone());
            CheckResult::from_cases([CaseResult::new(worst.case, observation, Some(failure))])
        }
        Ok(None) => CheckResult::from_summary(PassSummary::NotMeasurable),
        Err(error) => CheckResult::from_incidental_error(CaseResult::from_error(worst.case, error)),
    }
}

/// Returns true if nothing has failed, and the check may take more calls than a frequency case.
pub(crate) fn has_costly_confirmation(results: &[&CheckResult], budget: SampleBudget) -> bool {
    if results.iter().any(|result| result.failure().is_some()) {
        return false;
    }
    let case_results: Vec<&CaseResult> = results
        .iter()
        .flat_map(|result| result.case_results())
        .collect();
    let Some(worst) = find_worst_case(&list_measured_cases(&case_results), budget) else {
        return false;
    };
    let call_count = -REJECTION_ALPHA.ln() / worst.measurement.distance;
    worst.measurement.method != MeasurementMethod::Observation
        && call_count > budget.deep_draw_count as f64
}

fn list_measured_cases<'a>(results: &[&'a CaseResult]) -> Vec<MeasuredCase<'a>> {
    let mut cases = Vec::new();
    for result in results {
        if let Some(measurement) = result.get_measurement() {
            cases.push(MeasuredCase {
                case: &result.case,
                measurement,
            });
        }
    }
    cases
}

/// Returns the case with the largest distance, among those that `budget` can reject.
fn find_worst_case<'a>(
    cases: &[MeasuredCase<'a>],
    budget: SampleBudget,
) -> Option<MeasuredCase<'a>> {
    let wrong_cases = cases
        .iter()
        .copied()
        .filter(|case| case.measurement.distance > case.compute_min_distance(budget));
    wrong_cases.max_by(|a, b| a.measurement.distance.total_cmp(&b.measurement.distance))
}

/// Returns the smallest shift of probability mass that would be rejected on every one of `cases`.
fn compute_detectable_shift(cases: &[MeasuredCase], budget: SampleBudget) -> f64 {
    let mut shift: f64 = 0.0;
    for measured in cases {
        let margin = measured.case.expected_distributions()[0].margin;
        shift = shift.max(measured.compute_min_distance(budget) + MAX_TOKEN_COUNT * margin);
    }
    shift
}

/// Measures the worst row again at full resolution. Returns a failure if that step function
/// predicts enough new draws to reach `REJECTION_ALPHA`.
fn confirm_bisection(
    runner: &mut CaseRunner,
    measured: MeasuredCase,
    rotation: u32,
) -> Result<Option<CaseFailure>, CallError> {
    let case = measured.case;
    let row = measured.measurement.worst_row;
    let sampler = RowSampler {
        case,
        row,
        rotation,
    };
    let limits = BisectionLimits {
        resolution: 1,
        // An alias table has two steps for each token.
        max_query_count: 2 * MAX_QUERIES_PER_TOKEN * case.outcome_count(),
    };
    let Some(inverse_cdf) = sampler.measure_steps(runner, limits)? else {
        return Ok(None);
    };
    let call_count = sampler.confirm_wrong_steps(runner, &inverse_cdf, REJECTION_ALPHA)?;
    Ok(call_count.map(|confirmation_count| CaseFailure::Bisection {
        row,
        inverse_cdf,
        confirmation_count,
    }))
}

/// Returns a failure if the same wrong distribution is observed with new seeds.
pub(super) fn confirm_observation(
    runner: &mut CaseRunner,
    case: &Case,
    measurement: &Measurement,
) -> Result<Option<CaseFailure>, CallError> {
    let rows = &measurement.rows;
    for _ in 0..REPEATED_OBSERVATION_COUNT {
        if observe_rows(runner, case)?.as_ref() != Some(rows) {
            return Ok(None);
        }
    }
    Ok(exact::compare_rows(case, rows).err())
}
