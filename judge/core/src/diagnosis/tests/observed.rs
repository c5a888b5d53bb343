//! Faults that no prediction fits are named by the inputs that fail, or by their symptoms.

use judge_driver::Value;

use super::{assert_mistakes, judge_function, run_reference_with};
use crate::answer::Answer;
use crate::evaluator::tests::{
    Output, SAMPLER, build_quick_evaluator, compute_reference_output, evaluate_fake,
};
use crate::input::Input;
use crate::kata;
use crate::report::{Report, Verdict};
use crate::solution::{CallError, Traceback};

/// Judges a solution that raises `error_text` where `predicate` holds, and is right elsewhere.
fn judge_with_error(kata_name: &str, error_text: &str, predicate: fn(&Input) -> bool) -> Report {
    let evaluator = build_quick_evaluator(kata_name);
    evaluate_fake(&evaluator, SAMPLER, |input| {
        if predicate(input) {
            return Err(CallError::Raised(Traceback {
                text: error_text.to_owned(),
                line: Some(1),
            }));
        }
        Ok(compute_reference_output(evaluator.kata, input))
    })
}

#[test]
fn error_is_named_after_the_edge_case_that_raises_it() {
    type Predicate = fn(&Input) -> bool;
    let edge_cases: [(&str, Predicate, &str); 6] = [
        (
            "repetition_penalty",
            |input| input["history"].tokens().is_empty(),
            "history-empty",
        ),
        (
            "no_repeat_ngram",
            |input| input["history"].tokens().len() + 1 < input["n"].count(),
            "ngram-history-below-n",
        ),
        (
            "min_p",
            |input| input["min_p"].number() == 0.0,
            "min-p-zero",
        ),
        (
            "greedy_decode",
            |input| input["eos"].optional().is_none(),
            "eos-absent",
        ),
        (
            "beam_search",
            |input| input["max_new_tokens"].count() == 0,
            "max-new-tokens-zero",
        ),
        (
            "speculative",
            |input| input["target"] == input["draft"],
            "spec-equal-models",
        ),
    ];
    for (kata_name, predicate, expected_id) in edge_cases {
        let report = judge_with_error(kata_name, "IndexError", predicate);
        assert_mistakes(&report, &[expected_id]);
        assert_eq!(report.unexplained, None);
        assert!(!report.is_fully_explained);
    }
}

#[test]
fn error_without_a_condition_is_named_after_its_first_line() {
    let judge_with_text =
        |text| judge_with_error("greedy", text, |input| input.vocabulary_size() % 2 == 0);
    assert_mistakes(
        &judge_with_text("IndexError: list index out of range"),
        &["error-index"],
    );
    assert_mistakes(
        &judge_with_text("RuntimeError\n  at greedy.py:1: except IndexError:"),
        &[],
    );
}

#[test]
fn predicted_error_is_not_named_if_the_same_line_fails_on_other_inputs() {
    let report = judge_with_error("greedy", "RuntimeError", |input| {
        input.vocabulary_size() == 3
    });
    assert_mistakes(&report, &[]);
}

#[test]
fn invalid_weights_are_not_taken_for_a_missing_renormalisation() {
    let can_reject = |input: &Input| {
        let proposed = input["proposed"].count();
        input["target"].vector()[proposed] < input["draft"].vector()[proposed]
    };
    let report = judge_with_error(
        "speculative",
        "ValueError: Probabilities contain NaN",
        can_reject,
    );
    assert_mistakes(&report, &["error-invalid-weights"]);
}

#[test]
fn property_is_named_only_if_the_input_passes_without_it() {
    let judge_with_fault = |is_wrong: fn(&[f64]) -> bool| {
        judge_function("repetition_penalty", move |input| {
            let mut output =
                compute_reference_output(kata::find("repetition_penalty").unwrap(), input);
            if let Output::Answer(Answer::Vector(logits)) = &mut output
                && is_wrong(input["logits"].vector())
            {
                logits.fill(f64::NAN);
            }
            output
        })
    };
    let report = judge_with_fault(|logits| logits.contains(&f64::NEG_INFINITY));
    assert_mistakes(&report, &["mishandles-impossible"]);
    assert_mistakes(&judge_with_fault(|logits| logits.len() % 2 == 0), &[]);
}

#[test]
fn score_that_does_not_belong_to_its_tokens_is_a_symptom() {
    let report = judge_function("beam_search", |input| {
        let mut output = compute_reference_output(kata::find("beam_search").unwrap(), input);
        if let Output::Answer(Answer::Beams(beams)) = &mut output {
            beams.last_mut().unwrap().score -= 0.37;
        }
        output
    });
    assert_mistakes(&report, &["beam-wrong-scores"]);
}

#[test]
fn wrong_answer_outranks_a_later_timeout() {
    let evaluator = build_quick_evaluator("greedy_decode");
    let report = evaluate_fake(&evaluator, SAMPLER, |input| {
        if input["eos"].optional().is_none() {
            return Err(CallError::Timeout("took too long".to_owned()));
        }
        Ok(run_reference_with(
            "greedy_decode",
            input,
            "max_new_tokens",
            Value::Count(1),
        ))
    });
    assert!(
        report
            .failures()
            .any(|check| check.message == "took too long")
    );
    assert_eq!(report.verdict, Verdict::Fail);
}
