//! Decides which results the named mistakes account for.

use std::ptr;
use std::sync::Arc;

use super::hypothesis::Hypothesis;
use super::observed_causes::is_error;
use super::patterns::matches_pattern;
use super::prediction_match::{PredictionMatch, predicts_failure};
use super::{Cause, FailedCheck, FoundMistake};
use crate::check::budget::SampleSize;
use crate::check::case_result::CaseResult;
use crate::check::case_runner::CaseRunner;
use crate::check::plan::PlannedCheck;
use crate::check::result::{CheckResult, Failure, NotRunReason};
use crate::kata::Kata;
use crate::mistake::side_effects::{IGNORES_RNG, KEEPS_STATE, MUTATES_ARGUMENT};
use crate::mistake::{Detection, Mistake};

/// Up to this share of the failures, those on ambiguous inputs are put down to the named mistakes.
const MAX_EXCUSED_SHARE: f64 = 0.25;

/// The mistakes that a diagnosis names.
#[derive(Default)]
pub(super) struct Explanation<'a> {
    /// Empty if no mistake was identified by its predictions.
    pub hypothesis: Hypothesis,
    pub causes: Vec<Cause<'a>>,
}

impl Explanation<'_> {
    pub(super) fn names_mistake(&self, mistake: &Mistake) -> bool {
        self.causes
            .iter()
            .any(|cause| cause.mistake.id == mistake.id)
    }

    pub(super) fn list_mistakes(&self, kata: &Kata) -> Vec<FoundMistake> {
        let mut mistakes = Vec::new();
        for cause in &self.causes {
            let mut cause_alone = self.hypothesis.clone();
            cause_alone
                .members
                .retain(|member| member.mistake.id == cause.mistake.id);
            let is_combined = !cause_alone.members.is_empty()
                && cause.example.failure.case_result().is_some_and(|result| {
                    self.hypothesis.members.len() > 1
                        && !cause_alone.compare_result(kata, result).explains_failure()
                });
            mistakes.push(FoundMistake {
                mistake: cause.mistake,
                example_index: cause.example.index,
                is_combined,
            });
        }
        mistakes
    }

    /// Returns a check whose failure suggests a further mistake. A prediction makes one choice among
    /// ties, so a few failures that ties or rounding may decide suggest none.
    pub(super) fn find_unexplained_check<'a>(
        &self,
        kata: &Kata,
        failed_checks: &[FailedCheck<'a>],
    ) -> Option<FailedCheck<'a>> {
        let mut remaining_checks = failed_checks.to_vec();
        remaining_checks.retain(|check| !self.may_cause_failure(kata, check.failure));
        let is_ambiguous = |check: &FailedCheck| {
            let result = check.failure.case_result();
            result.is_some_and(|result| !is_error(result) && result.case.is_ambiguous(kata))
        };
        let is_excused = !self.hypothesis.members.is_empty()
            && remaining_checks.len() as f64 <= MAX_EXCUSED_SHARE * failed_checks.len() as f64;
        remaining_checks
            .into_iter()
            .find(|check| !(is_excused && is_ambiguous(check)))
    }

    /// Returns true if a solution with only these mistakes would have `failure` too.
    pub(super) fn predicts_failure(&self, kata: &Kata, failure: &Failure) -> bool {
        if let Some(result) = failure.case_result() {
            return self.predicts_result(kata, result);
        }
        let is_example = self
            .causes
            .iter()
            .any(|cause| ptr::eq(cause.example.failure, failure));
        match failure {
            _ if is_example => true,
            Failure::ModifiedArgument { .. } => self.names_mistake(&MUTATES_ARGUMENT),
            Failure::Unrepeatable { .. } => {
                self.names_mistake(&IGNORES_RNG) || self.names_mistake(&KEEPS_STATE)
            }
            Failure::SameForEverySeed { .. } if self.names_mistake(&IGNORES_RNG) => true,
            _ => {
                let case = failure.case();
                predicts_failure(kata, case, &self.hypothesis.predict(kata, case), 0.0)
            }
        }
    }

    fn predicts_result(&self, kata: &Kata, result: &CaseResult) -> bool {
        // Forced random numbers do not reach a sampler that ignores `rng`.
        let is_mismeasured = result.measurement.is_some() && self.names_mistake(&IGNORES_RNG);
        if is_mismeasured || result.is_measurement_refuted() {
            let counted_result = CaseResult {
                measurement: None,
                ..result.clone()
            };
            return self.predicts_result(kata, &counted_result);
        }
        match self.hypothesis.compare_with_rounding(kata, result) {
            // The prediction made one choice among ties, and the solution may have made another.
            PredictionMatch::DifferentFailure => result.case.is_ambiguous(kata),
            PredictionMatch::Contradiction => !result.is_failure(),
            PredictionMatch::UnpredictedFailure => false,
            _ => true,
        }
    }

    /// Like [`Self::predicts_failure`], but also accepts what a mistake without predictions can
    /// cause.
    pub(super) fn may_cause_failure(&self, kata: &Kata, failure: &Failure) -> bool {
        for cause in &self.causes {
            let is_possible = match (&cause.mistake.detection, failure.case_result()) {
                (Detection::Pattern(_), Some(result)) => matches_pattern(cause.mistake, result),
                (Detection::Pattern(_), None) => failure.error().is_some(),
                (Detection::SideEffect, _) => {
                    let example = cause.example.failure;
                    example.case_result().is_some()
                        || example.error().is_some() && failure.error().is_some()
                }
                (Detection::Variants(_), _) => false,
                // Such a mistake is named for all the errors, or for all the wrong results.
                (_, Some(result)) => {
                    cause.example.failure.case_result().map(is_error) == Some(is_error(result))
                }
                (_, None) => !matches!(
                    failure,
                    Failure::ModifiedArgument { .. } | Failure::Unrepeatable { .. }
                ),
            };
            if is_possible {
                return true;
            }
        }
        self.predicts_failure(kata, failure)
    }

    /// Returns true if every check ran, and every failure among `results` is predicted.
    pub(super) fn predicts_all_results(&self, kata: &Kata, results: &[CheckResult]) -> bool {
        !self.causes.is_empty()
            && results.iter().all(|result| match result {
                CheckResult::NotRun(reason) => *reason != NotRunReason::Skipped,
                CheckResult::Passed { .. } => true,
                CheckResult::Failed { failure, .. } => self.predicts_failure(kata, failure),
            })
    }

    /// Runs the cases that follow the first failure of each visible check. Returns true if every
    /// failure among them is predicted.
    pub(super) fn predicts_remaining_cases(
        &self,
        runner: &mut CaseRunner,
        checks: &[&PlannedCheck],
        results: &[CheckResult],
    ) -> bool {
        for (check, result) in checks.iter().zip(results) {
            let Some(Failure::Case(failed_result)) = result.failure().filter(|_| !check.hidden)
            else {
                continue;
            };
            let cases = check
                .cases
                .iter()
                .skip_while(|case| !Arc::ptr_eq(case, &failed_result.case));
            for case in cases.skip(1) {
                let result = runner.run_case(case, SampleSize::Light);
                if result.is_failure() && !self.predicts_result(runner.kata, &result) {
                    return false;
                }
            }
        }
        true
    }
}
