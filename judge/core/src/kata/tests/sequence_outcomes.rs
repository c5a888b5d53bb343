//! How the sequences of `generate` map to outcomes.

use super::{get_kata, parse_input};
use crate::kata::{Oracle, SequenceOutcomes};

fn build_outcomes(model: &str, arguments: &str) -> SequenceOutcomes {
    let kata = get_kata("generate");
    let Oracle::Sequential { expected_step, .. } = kata.oracle else {
        panic!("generate samples sequences");
    };
    let arguments = format!("model = {model}, prompt = [0], temperature = 1.0, {arguments}");
    SequenceOutcomes::new(&parse_input(kata, &arguments), expected_step)
}

/// Returns the label of the outcome of `tokens`, and its largest probability to four decimals.
fn classify_sequence(outcomes: &SequenceOutcomes, tokens: &[usize]) -> (String, f64) {
    let index = outcomes.classify_sequences([&tokens.to_vec()])[0];
    let probability = outcomes
        .compute_expected_distribution()
        .compute_token_range(index)
        .max;
    (
        outcomes.format_outcome(index),
        (probability * 1e4).round() / 1e4,
    )
}

#[test]
fn small_case_has_an_outcome_for_each_sequence_and_each_defect() {
    let outcomes = build_outcomes(
        "{ always = [0.6, 0.2, 0.15, 0.05] }",
        "max_new_tokens = 3, eos = 1, k = 2, p = 1.0",
    );
    let expectations: [(&[usize], &str, f64); 9] = [
        (&[1], "[1]", 0.25),
        (&[0, 1], "[0, 1]", 0.1875),
        (&[0, 0, 0], "[0, 0, 0]", 0.4219),
        (&[2, 0, 0], "has a cut token", 0.0),
        (&[0, 0, 9], "has a cut token", 0.0),
        (&[1, 0], "goes on after eos", 0.0),
        (&[0, 0, 0, 0], "too long", 0.0),
        (&[0, 0], "stops early", 0.0),
        (&[], "stops early", 0.0),
    ];
    for (tokens, label, probability) in expectations {
        assert_eq!(
            classify_sequence(&outcomes, tokens),
            (label.to_owned(), probability),
            "{tokens:?}"
        );
    }
}

#[test]
fn zero_steps_accept_only_the_empty_sequence() {
    let outcomes = build_outcomes(
        "{ always = [0.4, 0.6] }",
        "max_new_tokens = 0, k = 0, p = 1.0",
    );
    assert_eq!(classify_sequence(&outcomes, &[]), ("[]".to_owned(), 1.0));
    assert_eq!(
        classify_sequence(&outcomes, &[1]),
        ("too long".to_owned(), 0.0)
    );
}

#[test]
fn long_case_counts_a_prefix_and_validates_every_step() {
    let outcomes = build_outcomes(
        "{ always = [0.5, 0.5, 0.0] }",
        "max_new_tokens = 100, k = 0, p = 1.0",
    );
    let mut tokens = [1; 100];
    assert_eq!(
        classify_sequence(&outcomes, &tokens),
        ("[1, 1, 1, 1, 1, 1, …]".to_owned(), 0.0156)
    );
    tokens[99] = 2;
    assert_eq!(
        classify_sequence(&outcomes, &tokens),
        ("has a cut token".to_owned(), 0.0)
    );
    let description = outcomes.describe_invalid_sequence(&tokens).unwrap();
    assert!(
        description.ends_with("(token 2 at position 99 is cut or impossible)"),
        "{description}"
    );
}

#[test]
fn tie_at_the_cut_is_free_at_every_step() {
    let outcomes = build_outcomes(
        "{ always = [0.2, 0.5, 0.2, 0.1] }",
        "max_new_tokens = 2, k = 2, p = 1.0",
    );
    for second_token in 0..3 {
        assert_eq!(
            classify_sequence(&outcomes, &[2, second_token]),
            ("[2, …]".to_owned(), 0.2857)
        );
    }
    assert_eq!(
        classify_sequence(&outcomes, &[3, 1]),
        ("[3, …]".to_owned(), 0.0)
    );
    assert_eq!(
        classify_sequence(&outcomes, &[1, 3]),
        ("has a cut token".to_owned(), 0.0)
    );
}

#[test]
fn exact_hit_at_a_later_step_ends_the_counted_prefix() {
    let model =
        "{ by_length = [[0.6, 0.4, 0.0], [0.6, 0.4, 0.0], [0.6, 0.4, 0.0], [0.8, 0.15, 0.05]] }";
    let outcomes = build_outcomes(model, "max_new_tokens = 3, k = 0, p = 0.8");
    for last_token in 0..2 {
        assert_eq!(
            classify_sequence(&outcomes, &[0, 1, last_token]),
            ("[0, 1, …]".to_owned(), 0.24)
        );
    }
    assert_eq!(
        classify_sequence(&outcomes, &[0, 1, 2]),
        ("has a cut token".to_owned(), 0.0)
    );
}

#[test]
fn margin_is_the_sum_over_the_steps() {
    let outcomes = build_outcomes(
        "{ always = [0.4, 0.6] }",
        "max_new_tokens = 8, k = 0, p = 1.0",
    );
    assert_eq!(outcomes.compute_expected_distribution().margin, 8e-6);
}
