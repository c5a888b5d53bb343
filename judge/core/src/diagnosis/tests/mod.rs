//! Tests of the diagnosis, on fake solutions in process.

mod composition;
mod generic;
mod localisation;
mod observed;
mod replay;
mod statements;

use judge_driver::Value;

use crate::answer::Answer;
use crate::evaluator::tests::{
    Output, SAMPLER, build_quick_evaluator, compute_reference_output, evaluate_fake,
};
use crate::input::Input;
use crate::kata;
use crate::report::Report;

/// Judges a solution that never raises an error, on the small cases.
fn judge_function(kata_name: &str, function: impl Fn(&Input) -> Output + Clone + Send) -> Report {
    evaluate_fake(&build_quick_evaluator(kata_name), SAMPLER, move |input| {
        Ok(function(input))
    })
}

/// Returns the reference's output after the argument `name` is replaced with `value`.
fn run_reference_with(kata_name: &str, input: &Input, name: &str, value: Value) -> Output {
    compute_reference_output(
        kata::find(kata_name).unwrap(),
        &input.with_argument(name, value),
    )
}

/// A repetition penalty that applies `apply_penalty(logit, penalty)` once for each of `tokens`.
fn penalise_tokens(
    input: &Input,
    tokens: &[usize],
    apply_penalty: impl Fn(f64, f64) -> f64,
) -> Output {
    let mut logits = input["logits"].vector().to_vec();
    for &token in tokens {
        logits[token] = apply_penalty(logits[token], input["penalty"].number());
    }
    Output::Answer(Answer::Vector(logits))
}

#[track_caller]
fn assert_mistakes(report: &Report, expected_ids: &[&str]) {
    let mut ids: Vec<&str> = report
        .mistakes
        .iter()
        .map(|mistake| mistake.id.as_str())
        .collect();
    assert_eq!(report.mistake.as_deref(), ids.first().copied());
    ids.sort_unstable();
    assert_eq!(ids, expected_ids, "{:#?}", report.main_failure());
}
