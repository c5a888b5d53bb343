//! Solutions whose faults are not in the catalogue get a localisation, and at most a symptom.

use judge_driver::Value;

use super::{assert_mistakes, judge_function, run_reference_with};
use crate::evaluator::tests::{Output, compute_reference_rows};
use crate::input::Input;
use crate::kata;
use crate::math::normalise_weights;
use crate::report::Report;

#[track_caller]
fn assert_localisation(report: &Report, expected_ids: &[&str], expected_text: &str) {
    assert_mistakes(report, expected_ids);
    assert!(
        report.localisation.join(" ").contains(expected_text),
        "{:#?}",
        report.localisation
    );
}

fn judge_altered_top_k(alter_row: fn(&mut Vec<f64>)) -> Report {
    judge_function("top_k", move |input: &Input| {
        let mut row = compute_reference_rows(kata::find("top_k").unwrap(), input).remove(0);
        alter_row(&mut row);
        Output::Rows(vec![normalise_weights(&row)])
    })
}

#[test]
fn wrong_weights_are_told_from_a_wrong_kept_set() {
    let report = judge_altered_top_k(|row| *row = row.iter().map(|prob| prob.powi(3)).collect());
    assert_localisation(
        &report,
        &["draw-wrong-weights"],
        "The kept set is right, but the weights within it are not.",
    );
}

#[test]
fn right_probabilities_on_wrong_tokens_point_to_the_mapping() {
    assert_localisation(
        &judge_altered_top_k(|row| row.reverse()),
        &["tokens-mismatched"],
        "go to the wrong tokens",
    );
}

#[test]
fn cut_that_is_three_tokens_late_is_not_taken_for_a_known_mistake() {
    let report = judge_function("top_k", |input| {
        run_reference_with(
            "top_k",
            input,
            "k",
            Value::Count(input["k"].count().min(1 << 20) + 3),
        )
    });
    assert_localisation(&report, &["cut-too-wide"], "The kept set is too large");
}

#[test]
fn fault_at_one_value_of_a_setting_is_found_by_bisection() {
    let report = judge_function("repetition_penalty", |input| {
        let penalty = input["penalty"].number();
        let used_penalty = if penalty > 3.0 {
            1.0 + penalty / 7.0
        } else {
            penalty
        };
        run_reference_with(
            "repetition_penalty",
            input,
            "penalty",
            Value::Number(used_penalty),
        )
    });
    assert_localisation(
        &report,
        &[],
        "passes with penalty = 3 and fails with penalty = 5",
    );
}
