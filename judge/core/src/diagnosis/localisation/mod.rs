//! Says what is right and what is wrong in a failure, whether or not a known mistake fits it.
//!
//! Each sentence states only what the solution was seen to do.

mod answers;
mod condition;
mod distributions;
mod factor;

use itertools::Itertools;

pub(super) use condition::{find_conditions, passes_without};
pub(super) use distributions::classify_row;

use crate::check::Expectation;
use crate::check::case_result::{CaseResult, Observation};
use crate::check::result::Failure;
use crate::format::{escape_control_characters, format_count};
use crate::kata::Kata;
use crate::solution::CallError;

/// A sentence lists up to this many tokens.
const MAX_LISTED_TOKENS: usize = 4;

/// Describes `failure` without calling the solution. `results` are those of all visible cases.
pub(super) fn describe_observations(
    kata: &Kata,
    failure: &Failure,
    results: &[&CaseResult],
) -> Vec<String> {
    let sentence = match failure.case_result() {
        Some(result) => describe_result(kata, result),
        None => describe_other_failure(failure, results),
    };
    vec![escape_control_characters(&sentence)]
}

fn describe_result(kata: &Kata, result: &CaseResult) -> String {
    if let Some(error) = result.error() {
        return describe_error(error);
    }
    match (&result.case.expectation, &result.observation) {
        (Expectation::Answer(expected), Observation::Answer(actual)) => {
            answers::describe_difference(kata, &result.case.input, expected, actual)
        }
        _ => distributions::describe_difference(result),
    }
}

fn describe_error(error: &CallError) -> String {
    match (error, error.line()) {
        (CallError::InvalidReturn(_), _) => {
            "The call returns, but not with the type or shape that the task states.".to_owned()
        }
        (CallError::OutOfRange { .. }, _) => {
            "The call returns, but with an index outside the vocabulary.".to_owned()
        }
        (_, Some(line)) => format!("The call stops at line {line}, before it has an answer."),
        _ => "The call does not reach an answer.".to_owned(),
    }
}

fn describe_other_failure(failure: &Failure, results: &[&CaseResult]) -> String {
    let fault = match failure {
        Failure::Unrepeatable { .. } => "the same call does not always give the same answer",
        Failure::SameForEverySeed { .. } => "the answer does not depend on the seed",
        Failure::ModifiedArgument { .. } => "the call changes an argument",
        _ => "a random number near the end of its range makes the draw go wrong",
    };
    if results.iter().any(|result| result.is_failure()) {
        return format!("Besides the wrong results on other inputs, {fault}.");
    }
    format!(
        "The results are right on all {} inputs, but {fault}.",
        format_count(results.len())
    )
}

/// Formats `token 3`, `tokens 3, 4` or `tokens 3, 4, 5, 6 and 12 more`.
fn format_token_list(tokens: &[usize]) -> String {
    let listed = tokens.iter().take(MAX_LISTED_TOKENS).join(", ");
    match tokens.len() {
        1 => format!("token {listed}"),
        ..=MAX_LISTED_TOKENS => format!("tokens {listed}"),
        count => format!(
            "tokens {listed} and {} more",
            format_count(count - MAX_LISTED_TOKENS)
        ),
    }
}
