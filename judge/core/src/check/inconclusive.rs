//! Marks as not run the checks that got no answer, so that they count neither for nor against a
//! solution. The verdict is computed before this step, and does not depend on it.

use super::case_result::CaseResult;
use super::plan::PlannedCheck;
use super::result::{CheckResult, Failure, NotRunReason, PassSummary};
use crate::solution::CallError;

/// Returns `results` with each inconclusive one replaced. The failure at `decisive_index` stays.
pub(crate) fn replace_inconclusive_results(
    checks: &[&PlannedCheck],
    results: Vec<CheckResult>,
    decisive_index: Option<usize>,
) -> Vec<CheckResult> {
    // A hidden case must not affect any other check.
    let mut evidence = Evidence::default();
    for (check, result) in checks.iter().zip(&results) {
        if !check.hidden {
            evidence.add_result(result);
        }
    }
    if evidence.failed_check_count == 0 {
        return results;
    }
    let mut reviewed_results = Vec::new();
    for (index, result) in results.into_iter().enumerate() {
        if decisive_index == Some(index) {
            reviewed_results.push(result);
        } else {
            reviewed_results.push(evidence.review_result(result));
        }
    }
    reviewed_results
}

/// How the solution responded over all checks.
#[derive(Default)]
struct Evidence {
    failed_check_count: usize,
    /// The errors of the checks whose subject is the input that failed.
    reported_errors: Vec<CallError>,
    /// The number of cases with a right or wrong answer, as opposed to a refusal or an error.
    answered_count: usize,
    wrongly_refused_count: usize,
}

impl Evidence {
    fn add_result(&mut self, result: &CheckResult) {
        self.failed_check_count += usize::from(result.failure().is_some());
        if let Some(Failure::Case(case_result)) = result.failure() {
            self.reported_errors.extend(case_result.error().cloned());
        }
        for case_result in result.case_results() {
            if case_result.is_refusal() {
                self.wrongly_refused_count += usize::from(case_result.is_failure());
            } else if case_result.error().is_none() {
                self.answered_count += 1;
            }
        }
    }

    fn review_result(&self, result: CheckResult) -> CheckResult {
        let no_answer = CheckResult::NotRun(NotRunReason::NoAnswer);
        match result {
            CheckResult::Failed { failure, .. } if self.is_duplicate_error(&failure) => {
                match *failure {
                    Failure::IncidentalError { remainder, .. } => remainder,
                    _ => no_answer,
                }
            }
            CheckResult::Passed {
                summary: PassSummary::ToleratedFailure(failure),
                ..
            } if self.is_duplicate_error(&failure) => no_answer,
            CheckResult::Passed {
                summary: PassSummary::ArgumentsUnmodified,
                ..
            } if self.answered_count == 0 => no_answer,
            CheckResult::Passed {
                summary: PassSummary::CasesAccepted,
                passed_cases,
            } if self.wrongly_refused_count > self.answered_count
                && passed_cases.iter().all(CaseResult::is_refusal) =>
            {
                CheckResult::NotRun(NotRunReason::RefusesValidInputs)
            }
            conclusive => conclusive,
        }
    }

    /// Returns true if `failure` only repeats an error that the check of some case reports.
    fn is_duplicate_error(&self, failure: &Failure) -> bool {
        if matches!(failure, Failure::Case(_)) {
            return false;
        }
        let Some(error) = failure.error() else {
            return false;
        };
        self.reported_errors
            .iter()
            .any(|reported| reported.has_same_origin(error))
    }
}
