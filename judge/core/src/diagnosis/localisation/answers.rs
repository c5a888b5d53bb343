//! Describes which part of a deterministic answer is wrong.

use std::collections::HashSet;

use decoding_reference::Beam;
use itertools::Itertools;
use judge_driver::Value;

use super::format_token_list;
use crate::answer::{Answer, is_close, trim_trailing_zeros};
use crate::format::{format_count, format_number, format_plural};
use crate::input::Input;
use crate::kata::Kata;

pub(super) fn describe_difference(
    kata: &Kata,
    input: &Input,
    expected: &Answer,
    actual: &Answer,
) -> String {
    match (expected, actual) {
        (Answer::Token(expected), Answer::Token(actual)) => {
            describe_token(input.values[0].vector(), *expected, *actual)
        }
        (Answer::Tokens(expected), Answer::Tokens(actual)) => match input.values[0] {
            Value::Model(_) => describe_sequence(expected, actual),
            _ => describe_token_set(expected, actual),
        },
        (Answer::Vector(expected), Answer::Vector(actual)) => {
            describe_vector(input.values[0].vector(), expected, actual)
        }
        (Answer::Nucleus(expected_entries), Answer::Nucleus(actual_entries)) => {
            // Tied tokens are interchangeable, so tokens are compared in their canonical form.
            let list_keys = |answer| match kata.canonicalise_answer(input, answer) {
                Answer::Nucleus(entries) => entries.iter().map(|(key, _)| *key).collect_vec(),
                _ => unreachable!("the canonical form has the same type"),
            };
            let expected_entries = trim_trailing_zeros(expected_entries);
            let actual_entries = trim_trailing_zeros(actual_entries);
            let expected_keys = &list_keys(expected)[..expected_entries.len()];
            let actual_keys = &list_keys(actual)[..actual_entries.len()];
            describe_nucleus(expected_keys, actual_keys, expected_entries, actual_entries)
        }
        (Answer::Beams(expected), Answer::Beams(actual)) => describe_beams(expected, actual),
        (Answer::Refusal(_), _) => {
            "The fault is in the check of the arguments: this input is invalid, and gets an answer."
                .to_owned()
        }
        _ => "This input is valid, but the call refuses it before it has an answer.".to_owned(),
    }
}

fn describe_token(logits: &[f64], expected: usize, actual: usize) -> String {
    let Some(actual_logit) = logits.get(actual) else {
        return "The returned number is not an index of the vocabulary.".to_owned();
    };
    if *actual_logit == logits[expected] {
        return "The returned token has the largest logit, so only the choice among equals is wrong.".to_owned();
    }
    let larger_count = logits.iter().filter(|logit| *logit > actual_logit).count();
    format!(
        "The returned index is valid, but its logit is below that of {}.",
        format_plural(larger_count, "other token")
    )
}

fn describe_sequence(expected: &[usize], actual: &[usize]) -> String {
    let common_length = expected
        .iter()
        .zip(actual)
        .take_while(|(a, b)| a == b)
        .count();
    if common_length == expected.len() {
        return "Every expected token is right, but more follow.".to_owned();
    }
    if common_length == actual.len() {
        return format!(
            "No returned token is wrong, but the answer ends after {} of {}.",
            format_count(actual.len()),
            format_count(expected.len())
        );
    }
    if actual.ends_with(expected) {
        return "The expected tokens are all there, but others come before them.".to_owned();
    }
    if common_length == 0 {
        return "The answer differs from its first token on.".to_owned();
    }
    format!(
        "The answer is right for {}, and step {} is the first that differs.",
        format_plural(common_length, "step"),
        common_length + 1
    )
}

fn describe_token_set(expected: &[usize], actual: &[usize]) -> String {
    let subtract = |tokens: &[usize], removed: &[usize]| {
        let removed: HashSet<&usize> = removed.iter().collect();
        tokens
            .iter()
            .copied()
            .filter(|token| !removed.contains(token))
            .unique()
            .collect_vec()
    };
    match (
        &subtract(expected, actual)[..],
        &subtract(actual, expected)[..],
    ) {
        ([], []) => {
            "The set of tokens is right, but they are not in ascending order and each once."
                .to_owned()
        }
        (missing, []) => format!(
            "No returned token is wrong, but the answer lacks {}.",
            format_token_list(missing)
        ),
        ([], extra) => format!(
            "No token is missing, but the answer should not hold {}.",
            format_token_list(extra)
        ),
        (missing, extra) => format!(
            "The answer lacks {}, and should not hold {}.",
            format_token_list(missing),
            format_token_list(extra)
        ),
    }
}

/// `logits` is the first argument, which has the length of `expected`.
fn describe_vector(logits: &[f64], expected: &[f64], actual: &[f64]) -> String {
    if expected.len() != actual.len() {
        return "The answer does not have one number for each token.".to_owned();
    }
    let wrong_tokens = (0..expected.len())
        .filter(|token| !is_close(expected[*token], actual[*token]))
        .collect_vec();
    if wrong_tokens.is_empty() {
        return "Every number is right to about four digits, so the fault is a small error, such as an epsilon or a rounding.".to_owned();
    }
    let tokens = format_token_list(&wrong_tokens);
    let factor = actual.iter().sum::<f64>() / expected.iter().sum::<f64>();
    let fault = if wrong_tokens.iter().all(|token| actual[*token].is_nan()) {
        format!("The result is NaN for {tokens}")
    } else if wrong_tokens
        .iter()
        .all(|token| actual[*token] == logits[*token])
    {
        format!("The logit should change for {tokens}, and comes back as it was")
    } else if wrong_tokens
        .iter()
        .all(|token| expected[*token] == logits[*token])
    {
        format!("The logit should stay as it is for {tokens}, and is changed")
    } else if wrong_tokens.len() > 1
        && factor.is_normal()
        && expected
            .iter()
            .zip(actual)
            .all(|(a, b)| is_close(*a, b / factor))
    {
        return format!(
            "The proportions are right, but every number is {} times what it should be.",
            format_number(factor)
        );
    } else {
        format!("The value is wrong for {tokens}")
    };
    match expected.len() - wrong_tokens.len() {
        0 => format!("{fault}."),
        1 => format!("{fault}. It is right to about four digits for the other token."),
        right_count => format!(
            "{fault}. It is right to about four digits for the other {}.",
            format_plural(right_count, "token")
        ),
    }
}

/// The keys identify the tokens of the entries, up to ties.
fn describe_nucleus(
    expected_keys: &[usize],
    actual_keys: &[usize],
    expected: &[(usize, f64)],
    actual: &[(usize, f64)],
) -> String {
    let counts = format!(
        "keeps {} where the reference keeps {}",
        format_plural(actual.len(), "token"),
        format_count(expected.len())
    );
    let sentence = if actual.is_empty() {
        "The cut keeps no token at all."
    } else if !actual.iter().map(|(token, _)| token).all_unique() {
        "The fault is in the tokens: one of them appears twice."
    } else if expected_keys == actual_keys {
        "The kept tokens and their order are right, but their probabilities are not."
    } else if expected_keys.starts_with(actual_keys) || actual_keys.starts_with(expected_keys) {
        return format!("The ranking starts right, but the cut {counts}.");
    } else if expected.len() != actual.len() {
        return format!("The answer does not follow the ranking, and {counts}.");
    } else if expected_keys
        .iter()
        .sorted()
        .eq(actual_keys.iter().sorted())
    {
        "The kept set is right, but its order is not."
    } else if expected
        .iter()
        .zip(actual)
        .all(|((_, a), (_, b))| is_close(*a, *b))
    {
        "The probabilities and their number are right, but they are paired with the wrong tokens."
    } else {
        "The number of kept tokens is right, but they are not the most probable ones."
    };
    sentence.to_owned()
}

fn describe_beams(expected: &[Beam], actual: &[Beam]) -> String {
    let list_sequences =
        |beams: &[Beam]| beams.iter().map(|beam| beam.tokens.clone()).collect_vec();
    let expected_sequences = list_sequences(expected);
    let actual_sequences = list_sequences(actual);
    if expected_sequences == actual_sequences {
        return "The sequences and their order are right, but their scores are not.".to_owned();
    }
    if expected_sequences
        .iter()
        .sorted()
        .eq(actual_sequences.iter().sorted())
    {
        return "The sequences are the right ones, but their order is not.".to_owned();
    }
    let pairs = || expected.iter().zip(actual);
    if expected.len() == actual.len() && pairs().all(|(a, b)| is_close(a.score, b.score)) {
        return "The scores are right, but the tokens that come with them are not.".to_owned();
    }
    let right_count = pairs()
        .take_while(|(a, b)| a.tokens == b.tokens && is_close(a.score, b.score))
        .count();
    if right_count == expected.len() {
        "Every expected beam is right, but more follow.".to_owned()
    } else if right_count == actual.len() {
        format!(
            "No returned beam is wrong, but the answer has {} of {}.",
            format_count(actual.len()),
            format_plural(expected.len(), "beam")
        )
    } else {
        let fault = if expected[right_count].tokens == actual[right_count].tokens {
            "score"
        } else {
            "tokens"
        };
        format!(
            "In the final answer, beam {} is the first that differs, in its {fault}.",
            right_count + 1
        )
    }
}
