//! Names a failure that no prediction fits, by the inputs that fail or by what the results share.

use itertools::Itertools;

use super::localisation::{classify_row, passes_without};
use super::{Cause, FailedCheck};
use crate::answer::Answer;
use crate::check::Expectation;
use crate::check::case_result::{CaseResult, Observation};
use crate::check::case_runner::CaseRunner;
use crate::input::Input;
use crate::kata::Kata;
use crate::mistake::symptoms::Symptom;
use crate::mistake::{Detection, Mistake};
use crate::solution::CallError;

/// An edge case says nothing unless this many inputs without it pass.
const MIN_PASS_COUNT: usize = 4;
/// The share of the inputs with an edge case that have to fail.
const MIN_EDGE_CASE_FAILURE_RATE: f64 = 0.6;
/// The same for a property, which often has no bearing on the result.
const MIN_PROPERTY_FAILURE_RATE: f64 = 0.1;
/// The number of failures from which a property is removed, and of those that then have to pass.
const MAX_PROBED_FAILURE_COUNT: usize = 5;
const MIN_PROBED_PASS_COUNT: usize = 2;
/// The number of properties that are probed.
const MAX_PROBED_PROPERTY_COUNT: usize = 3;

/// Failed cases that are taken to have one cause: either errors, or wrong results.
pub(super) struct FailureGroup<'a> {
    checks: Vec<FailedCheck<'a>>,
    results: Vec<&'a CaseResult>,
}

impl<'a> FailureGroup<'a> {
    /// Returns `None` if no case of `failed_checks` is of the selected kind.
    pub(super) fn select(failed_checks: &[FailedCheck<'a>], selects_errors: bool) -> Option<Self> {
        let mut group = Self {
            checks: Vec::new(),
            results: Vec::new(),
        };
        for check in failed_checks {
            if let Some(result) = check.failure.case_result()
                && is_error(result) == selects_errors
            {
                group.checks.push(*check);
                group.results.push(result);
            }
        }
        (!group.checks.is_empty()).then_some(group)
    }

    /// Returns the share of the inputs with `condition` that fail, if every input of this group has
    /// it and `min_pass_count` others pass.
    fn measure_failure_rate(
        &self,
        condition: &dyn Fn(&Input) -> bool,
        all_results: &[&CaseResult],
        min_pass_count: usize,
    ) -> Option<f64> {
        if !self
            .results
            .iter()
            .all(|result| condition(&result.case.input))
        {
            return None;
        }
        // For a group of errors, any call that returns an answer counts as a pass.
        let has_errors = is_error(self.results[0]);
        let passes = all_results
            .iter()
            .filter(|result| !result.is_failure() || has_errors && !is_error(result));
        let (passes_with, passes_without): (Vec<&&CaseResult>, Vec<_>) =
            passes.partition(|result| condition(&result.case.input));
        let failure_count = self.results.len() as f64;
        (passes_without.len() >= min_pass_count)
            .then(|| failure_count / (failure_count + passes_with.len() as f64))
    }

    /// Finds the condition that all these failures share, and the fewest passes.
    pub(super) fn detect_edge_case(
        &self,
        kata: &Kata,
        all_results: &[&CaseResult],
    ) -> Option<Cause<'a>> {
        let mut best_mistake = None;
        let mut best_rate = MIN_EDGE_CASE_FAILURE_RATE;
        for mistake in kata.list_mistakes() {
            if let Detection::FailsWhenever(condition) = &mistake.detection
                && let Some(rate) =
                    self.measure_failure_rate(condition, all_results, MIN_PASS_COUNT)
                && rate > best_rate
            {
                best_mistake = Some(mistake);
                best_rate = rate;
            }
        }
        Some(Cause {
            mistake: best_mistake?,
            example: self.checks[0],
        })
    }

    /// Finds a property that all these failures share, and without which they pass.
    pub(super) fn detect_property(
        &self,
        runner: &mut CaseRunner,
        all_results: &[&CaseResult],
    ) -> Option<Cause<'a>> {
        let mut candidates = Vec::new();
        for mistake in runner.kata.list_mistakes() {
            if let Detection::FailsOnlyWith(property) = mistake.detection
                && let Some(rate) = self.measure_failure_rate(&property.is_present, all_results, 1)
                && rate >= MIN_PROPERTY_FAILURE_RATE
            {
                candidates.push((mistake, property, rate));
            }
        }
        candidates.sort_by(|(.., a), (.., b)| b.total_cmp(a));
        let probed_count = self.checks.len().min(MAX_PROBED_FAILURE_COUNT);
        'candidates: for (mistake, property, _) in
            candidates.into_iter().take(MAX_PROBED_PROPERTY_COUNT)
        {
            let mut examples = Vec::new();
            for check in &self.checks[..probed_count] {
                match passes_without(runner, &check.failure.case().input, property) {
                    Some(true) => examples.push(*check),
                    Some(false) => continue 'candidates,
                    None => {}
                }
            }
            if examples.len() >= MIN_PROBED_PASS_COUNT {
                return Some(Cause {
                    mistake,
                    example: examples[0],
                });
            }
        }
        None
    }

    /// Finds the first symptom that more than half of these failures show.
    pub(super) fn detect_symptom(&self, kata: &Kata) -> Option<Cause<'a>> {
        for mistake in kata.list_mistakes() {
            let indices = self
                .results
                .iter()
                .positions(|result| shows_symptom(mistake, result))
                .collect_vec();
            if 2 * indices.len() > self.results.len() {
                return Some(Cause {
                    mistake,
                    example: self.checks[indices[0]],
                });
            }
        }
        None
    }
}

/// Returns true if the call ended without an answer. A refusal of a valid input counts.
pub(super) fn is_error(result: &CaseResult) -> bool {
    result.error().is_some() || result.is_refusal()
}

pub(super) fn shows_symptom(mistake: &Mistake, result: &CaseResult) -> bool {
    let Detection::Symptom(symptom) = mistake.detection else {
        return false;
    };
    match (symptom, &result.observation, result.error()) {
        (
            Symptom::Error(phrases),
            _,
            Some(CallError::Raised(traceback) | CallError::Panicked(traceback)),
        ) => has_phrase(&traceback.text, phrases),
        (Symptom::Error(phrases), Observation::Answer(Answer::Refusal(text)), _) => {
            has_phrase(text, phrases)
        }
        (Symptom::WrongAnswer(predicate), Observation::Answer(answer), _) => {
            let is_invalid_input = matches!(
                &result.case.expectation,
                Expectation::Answer(Answer::Refusal(_))
            );
            !is_invalid_input && predicate(&result.case.input, answer)
        }
        (Symptom::OutOfRange, _, Some(CallError::OutOfRange { .. })) => true,
        (Symptom::Row(fault), _, None) => classify_row(result) == Some(fault),
        _ => false,
    }
}

/// The later lines of `error_text` quote the solution's source.
fn has_phrase(error_text: &str, phrases: &[&str]) -> bool {
    let heading = error_text.lines().next().unwrap_or_default();
    phrases.iter().any(|phrase| heading.contains(phrase))
}
