//! Identifies the mistakes behind a run's failures, and localises the failure that shows the first
//! of them best. Nothing here can change the verdict.

mod coverage;
mod divergence;
mod experiment;
mod hypothesis;
mod localisation;
mod observed_causes;
mod patterns;
mod predicted_causes;
mod prediction_match;
mod rounding;
mod score;
mod search;
mod shrink;
mod side_effects;
pub(crate) mod template;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::check::case_result::CaseResult;
use crate::check::case_runner::CaseRunner;
use crate::check::plan::{CheckKind, PlannedCheck};
use crate::check::result::{CheckResult, Failure};
use crate::mistake::side_effects::KEEPS_STATE;
use crate::mistake::{Detection, Mistake};
use crate::report::{Chart, Group, Verdict};
use crate::solution::CallError;
use coverage::Explanation;
use hypothesis::Hypothesis;
use observed_causes::FailureGroup;
use score::Evidence;

#[derive(Default)]
pub(crate) struct Findings {
    /// The index of the failed check to show first.
    pub decisive_index: usize,
    /// The example of the first is the decisive check.
    pub mistakes: Vec<FoundMistake>,
    /// The index of a visible failed check that `mistakes` do not account for, if there are any.
    pub unexplained_index: Option<usize>,
    pub is_fully_explained: bool,
    /// Sentences on the decisive failure.
    pub localisation: Vec<String>,
    /// The lowest step limit with which a search's answer is wrong, on the decisive check's input.
    pub divergence: Option<Chart>,
    /// The failure on the smallest input found that reproduces the decisive one.
    pub smallest_failure: Option<CaseResult>,
}

pub(crate) struct FoundMistake {
    pub mistake: &'static Mistake,
    /// The index of the failed check that shows the mistake best.
    pub example_index: usize,
    /// Whether that failure also depends on another mistake.
    pub is_combined: bool,
}

#[derive(Clone, Copy)]
struct FailedCheck<'a> {
    /// The check's index in the plan.
    index: usize,
    kind: CheckKind,
    failure: &'a Failure,
    /// See [`score::Reliability::Extreme`].
    is_extreme: bool,
}

impl FailedCheck<'_> {
    fn is_measurement_failure(&self) -> bool {
        matches!(self.kind, CheckKind::Bisection) && self.failure.error().is_none()
    }
}

#[derive(Clone, Copy)]
struct Cause<'a> {
    mistake: &'static Mistake,
    /// The failure that shows the mistake best.
    example: FailedCheck<'a>,
}

/// The results of the visible checks.
struct Observations<'a> {
    /// In the order of the plan, but with the extreme ones last.
    failed_checks: Vec<FailedCheck<'a>>,
    ordinary_results: Vec<&'a CaseResult>,
    extreme_results: Vec<&'a CaseResult>,
}

impl<'a> Observations<'a> {
    fn new(checks: &[&PlannedCheck], results: &'a [CheckResult], verdict: Verdict) -> Self {
        let is_range_check = |check: &PlannedCheck| matches!(check.kind, CheckKind::ParameterRange);
        let has_ordinary_failure = checks.iter().zip(results).any(|(check, result)| {
            let has_verdict = result.failure().map(Failure::verdict) == Some(verdict);
            has_verdict && !check.hidden && !is_range_check(check)
        });
        let mut observations = Self {
            failed_checks: Vec::new(),
            ordinary_results: Vec::new(),
            extreme_results: Vec::new(),
        };
        for (index, (check, result)) in checks.iter().zip(results).enumerate() {
            if check.hidden {
                continue;
            }
            let is_extreme = has_ordinary_failure && is_range_check(check);
            if is_extreme {
                observations.extreme_results.extend(result.case_results());
            } else {
                observations.ordinary_results.extend(result.case_results());
            }
            if let Some(failure) = result.failure() {
                observations.failed_checks.push(FailedCheck {
                    index,
                    kind: check.kind,
                    failure,
                    is_extreme,
                });
            }
        }
        observations
            .failed_checks
            .sort_by_key(|check| check.is_extreme);
        observations
    }

    fn get_ordinary_checks(&self) -> &[FailedCheck<'a>] {
        let ordinary_count = self
            .failed_checks
            .partition_point(|check| !check.is_extreme);
        &self.failed_checks[..ordinary_count]
    }

    fn list_results(&self) -> Vec<&'a CaseResult> {
        [&self.ordinary_results[..], &self.extreme_results].concat()
    }
}

/// `results` correspond to `checks`. Hidden checks affect only [`Findings::is_fully_explained`],
/// and if no other check failed the result is `None`. See `CheckOptions::verifies_explanation`.
pub(crate) fn diagnose_failures(
    runner: &mut CaseRunner,
    checks: &[&PlannedCheck],
    results: &[CheckResult],
    verdict: Verdict,
    verifies_explanation: bool,
) -> Option<Findings> {
    let kata = runner.kata;
    let observations = Observations::new(checks, results, verdict);
    let failed_checks = &observations.failed_checks;
    let first_failed = *failed_checks.first()?;
    let first_with_verdict = failed_checks
        .iter()
        .find(|check| check.failure.verdict() == verdict);
    let default_check = *first_with_verdict.unwrap_or(&first_failed);

    // Further calls of a solution that reached a time or memory limit would only delay the report.
    let is_limit =
        |failure: &Failure| matches!(failure.verdict(), Verdict::Timeout | Verdict::MemoryLimit);
    if results
        .iter()
        .filter_map(CheckResult::failure)
        .any(is_limit)
    {
        let group = FailureGroup::select(observations.get_ordinary_checks(), false)
            .filter(|_| verdict == Verdict::Fail);
        let cause = group.and_then(|group| group.detect_symptom(kata));
        let decisive = cause.map_or(default_check, |cause| cause.example);
        return Some(Findings {
            decisive_index: decisive.index,
            mistakes: Explanation {
                causes: Vec::from_iter(cause),
                ..Explanation::default()
            }
            .list_mistakes(kata),
            localisation: localisation::describe_observations(
                kata,
                decisive.failure,
                &observations.list_results(),
            ),
            ..Findings::default()
        });
    }
    let mut default_smallest = None;
    let mut explanation = explain_failures(runner, &observations, |runner| {
        let result = default_check
            .failure
            .case_result()
            .filter(|result| is_cheap_to_reproduce(result))?;
        default_smallest
            .insert(shrink::shrink_input(runner, result, &Hypothesis::default()))
            .clone()
    });

    let mut decisive = explanation
        .causes
        .first()
        .map_or(default_check, |cause| cause.example);
    // A bias so small that only the frequency checks detect it is clearest in the measured steps.
    if checks[first_failed.index].group == Group::Frequencies
        && let Some(check) = failed_checks
            .iter()
            .find(|check| check.is_measurement_failure())
    {
        decisive = *check;
        if let Some(cause) = explanation.causes.first_mut() {
            cause.example = decisive;
        }
    }

    let mut findings = Findings {
        decisive_index: decisive.index,
        mistakes: explanation.list_mistakes(kata),
        is_fully_explained: explanation.predicts_all_results(kata, results),
        ..Findings::default()
    };

    if !explanation.causes.is_empty() && !findings.is_fully_explained {
        let unexplained_check = explanation.find_unexplained_check(kata, failed_checks);
        findings.unexplained_index = unexplained_check.map(|check| check.index);
    }

    let all_results = observations.list_results();
    findings.localisation =
        localisation::describe_observations(kata, decisive.failure, &all_results);
    // With retained state, the result on another input depends on the calls before it.
    if let Some(result) = decisive.failure.case_result()
        && is_cheap_to_reproduce(result)
        && !explanation.names_mistake(&KEEPS_STATE)
    {
        findings.divergence = divergence::find_divergence(runner, result);
        findings.smallest_failure = match default_smallest {
            Some(smallest) if decisive.index == default_check.index => smallest,
            _ => shrink::shrink_input(runner, result, &explanation.hypothesis),
        };
        // A specific prediction states its own condition, and a generic one lacks its constant.
        if explanation.causes.first().is_none_or(|cause| {
            kata.is_generic_mistake(cause.mistake)
                || matches!(cause.mistake.detection, Detection::Symptom(_))
        }) {
            findings.localisation.extend(localisation::find_conditions(
                runner,
                result,
                &all_results,
            ));
        }
    }
    if findings.is_fully_explained && verifies_explanation {
        findings.is_fully_explained = explanation.predicts_remaining_cases(runner, checks, results);
    }
    Some(findings)
}

/// Returns false if each attempt needs a new process.
fn is_cheap_to_reproduce(result: &CaseResult) -> bool {
    !matches!(result.error(), Some(CallError::ProcessTerminated(_)))
}

/// Tries the mistakes' predictions, then their patterns, and then the side effects.
fn explain_failures<'a>(
    runner: &mut CaseRunner,
    observations: &Observations<'a>,
    shrink_failure: impl FnOnce(&mut CaseRunner) -> Option<CaseResult>,
) -> Explanation<'a> {
    let kata = runner.kata;
    let ordinary_checks = observations.get_ordinary_checks();
    let mut explanation = Explanation::default();
    explanation
        .causes
        .extend(side_effects::detect_bound_constant_seed(ordinary_checks));

    let mut evidence = Vec::new();
    for result in &observations.ordinary_results {
        evidence.push(Evidence::new(kata, Cow::Borrowed(result), false));
    }
    for result in &observations.extreme_results {
        evidence.push(Evidence::new(kata, Cow::Borrowed(result), true));
    }
    if explanation.causes.is_empty()
        && evidence.iter().any(|item| item.result.is_failure())
        && let Some(hypothesis) =
            predicted_causes::find_best_hypothesis(runner, evidence, shrink_failure)
    {
        let causes = predicted_causes::list_causes(kata, &hypothesis, &observations.failed_checks);
        // A prediction is a function of the input, so it fits such a failure only by coincidence.
        let is_coincidence = causes
            .iter()
            .any(|cause| side_effects::depends_on_earlier_calls(runner, cause.example));
        if !is_coincidence {
            explanation.causes = causes;
            explanation.hypothesis = hypothesis;
        }
    }

    let mut remaining_checks = ordinary_checks.to_vec();
    remaining_checks.retain(|check| !explanation.may_cause_failure(kata, check.failure));
    if explanation.causes.is_empty() {
        explanation
            .causes
            .extend(rounding::detect_overflow(ordinary_checks));
    }
    if let Some(cause) = patterns::detect_pattern(kata, &remaining_checks)
        && !explanation.names_mistake(cause.mistake)
    {
        explanation.causes.push(cause);
    }
    if explanation.causes.is_empty() {
        let results = &observations.ordinary_results;
        explanation
            .causes
            .extend(side_effects::detect_cause_of_wrong_results(
                runner,
                ordinary_checks,
                results,
            ));
    }
    if !explanation.names_mistake(&KEEPS_STATE) {
        explanation
            .causes
            .extend(side_effects::detect_variation(runner, ordinary_checks));
    }
    explanation
        .causes
        .extend(side_effects::detect_modified_argument(ordinary_checks));
    add_observed_causes(runner, observations, &mut explanation);
    explanation
}

/// Names the errors that `explanation` leaves, and the wrong results if it explains none of them.
fn add_observed_causes<'a>(
    runner: &mut CaseRunner,
    observations: &Observations<'a>,
    explanation: &mut Explanation<'a>,
) {
    let kata = runner.kata;
    let results = &observations.ordinary_results;
    let mut remaining_checks = observations.get_ordinary_checks().to_vec();
    remaining_checks.retain(|check| !explanation.may_cause_failure(kata, check.failure));
    for selects_errors in [true, false] {
        let is_partly_explained = explanation.causes.iter().any(|cause| {
            cause
                .example
                .failure
                .case_result()
                .is_some_and(|result| !observed_causes::is_error(result))
        });
        let Some(group) = FailureGroup::select(&remaining_checks, selects_errors) else {
            continue;
        };
        if is_partly_explained && !selects_errors {
            continue;
        }
        let symptom = group.detect_symptom(kata);
        // The symptoms of a wrong answer are more specific than a property, and the others less so.
        let specific_symptom = symptom.filter(|_| !selects_errors && !kata.is_sampler());
        let cause = group
            .detect_edge_case(kata, results)
            .or(specific_symptom)
            .or_else(|| group.detect_property(runner, results))
            .or(symptom);
        if let Some(cause) = cause
            && !explanation.names_mistake(cause.mistake)
        {
            explanation.causes.push(cause);
        }
    }
}
