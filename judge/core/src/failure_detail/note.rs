//! Notes on a solution that passes.

use super::format_input;
use super::message::summarise_failure;
use crate::answer::{Answer, trim_trailing_zeros};
use crate::check::Expectation;
use crate::check::case_result::{CaseResult, Observation};
use crate::check::result::{CheckResult, NotRunReason, PassSummary};
use crate::format::{format_exact, format_plural};
use crate::kata::Kata;
use crate::report::Group;

pub(crate) fn format_note(kata: &Kata, group: Group, result: &CheckResult) -> Option<String> {
    match result {
        CheckResult::Passed {
            summary: PassSummary::ToleratedFailure(failure),
            ..
        } => Some(format!(
            "An extreme draw goes wrong, which only --strict counts as a failure. For {}, {}.",
            format_input(&failure.case().input),
            summarise_failure(failure)
        )),
        CheckResult::Passed { passed_cases, .. } if group == Group::Examples => passed_cases
            .iter()
            .find_map(|result| format_rounding_note(kata, result)),
        _ => None,
    }
}

/// `bench_kata` names the kata, if `judge bench` can time the solution.
pub(crate) fn format_slowness_note(
    results: &[&CheckResult],
    bench_kata: Option<&str>,
) -> Option<String> {
    let mut unfinished_count = 0;
    let mut undersampled_count = 0;
    for result in results {
        unfinished_count +=
            usize::from(matches!(result, CheckResult::NotRun(NotRunReason::TooSlow)));
        undersampled_count +=
            usize::from(result.case_results().any(|result| result.is_undersampled));
    }
    let mut consequences = Vec::new();
    if unfinished_count > 0 {
        consequences.push(format!(
            "{} did not finish within the time limit",
            format_plural(unfinished_count, "check")
        ));
    }
    if undersampled_count > 0 {
        consequences.push(format!(
            "{} got fewer draws",
            format_plural(undersampled_count, "check")
        ));
    }
    if consequences.is_empty() {
        return None;
    }
    let mut note = format!(
        "The function is slow on large inputs, so {}.",
        consequences.join(", and ")
    );
    if let Some(name) = bench_kata {
        note += &format!(" To see how its time grows: judge bench {name}");
    }
    Some(note)
}

/// Explains why a nucleus passes although it has more tokens than the reference's.
fn format_rounding_note(kata: &Kata, result: &CaseResult) -> Option<String> {
    let input = &result.case.input;
    // The conventions of a binding already describe the boundary.
    if input.narrowing.is_some() {
        return None;
    }
    let p = format_exact(kata.get_top_p(input)?);
    let expected_count = match &result.case.expectation {
        Expectation::Answer(Answer::Nucleus(entries)) => entries.len(),
        // With a tie at the threshold, extra tokens may come from random tie-breaking instead.
        Expectation::Distributions(rows) if rows[0].required_count == rows[0].min_kept_count => {
            rows[0].nominal.entries().len()
        }
        _ => return None,
    };
    let actual_count = count_kept_tokens(result)?;
    if actual_count <= expected_count {
        return None;
    }
    let origin = input.labels.origin.as_deref().unwrap_or("in one example");
    Some(format!(
        "The running total {origin} lands on p = {p} itself, so rounding decides whether it has got \
         there. The reference keeps {expected_count} tokens and yours {actual_count}, and both are right."
    ))
}

/// Returns the number of allowed tokens that the solution kept in the first row.
fn count_kept_tokens(result: &CaseResult) -> Option<usize> {
    let get_allowed_tokens = || result.case.expected_distributions()[0].allowed.iter();
    let count_nonzero = |rows: &[Vec<f64>]| {
        get_allowed_tokens()
            .filter(|token| rows[0][**token] > 0.0)
            .count()
    };
    if let Some(measurement) = result.get_measurement() {
        return Some(count_nonzero(&measurement.rows));
    }
    match &result.observation {
        Observation::Answer(Answer::Nucleus(entries)) => Some(trim_trailing_zeros(entries).len()),
        Observation::Counts(counts) => Some(
            get_allowed_tokens()
                .filter(|token| counts.count(0, **token) > 0)
                .count(),
        ),
        Observation::Distribution(rows) => Some(count_nonzero(rows)),
        Observation::Answer(_) | Observation::NoAnswer => None,
    }
}
