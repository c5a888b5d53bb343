//! Validates each kata's `kata.toml` against its contract and the reference implementation.

use decoding_katas::CaseText;
use itertools::{Itertools, chain};

use super::compute_expected_distributions;
use crate::answer::Answer;
use crate::input::Input;
use crate::kata::{ALL, Kata, Oracle};
use crate::mistake::Prediction;

fn parse_case(kata: &Kata, case: &CaseText) -> Input {
    kata.parse_input(&case.arguments)
        .unwrap_or_else(|error| panic!("{kata:?}, {}: {error}", case.name))
}

#[test]
fn every_kata_directory_is_registered() {
    let registered_names = ALL.iter().map(|kata| kata.name).sorted();
    assert_eq!(
        decoding_katas::folders().collect_vec(),
        registered_names.collect_vec()
    );
}

#[test]
fn cases_satisfy_the_contract() {
    for kata in ALL {
        let manifest = kata.get_manifest();
        for case in chain!(
            &manifest.examples,
            &manifest.boundaries,
            &manifest.determinism,
            &manifest.frequencies
        ) {
            let result = kata.parse_input(&case.arguments);
            assert_eq!(result.err(), None, "{kata:?}, {}", case.name);
        }
    }
}

#[test]
fn determinism_cases_differ_in_every_argument_and_can_be_mixed() {
    for kata in ALL {
        let [first_case, second_case, _] = &kata.get_manifest().determinism;
        let first_input = parse_case(kata, first_case);
        for (param, value) in parse_case(kata, second_case).arguments() {
            assert_ne!(&first_input[param.name], value, "{kata:?}, {}", param.name);
            let mixed_input = first_input.with_argument(param.name, value.clone());
            assert_eq!(kata.validate(&mixed_input), Ok(()), "{kata:?}");
        }
    }
}

/// The check that the seed determines the draw relies on this bound.
#[test]
fn first_determinism_case_has_no_probability_above_60_percent() {
    for kata in ALL {
        let input = parse_case(kata, &kata.get_manifest().determinism[0]);
        let rows = compute_expected_distributions(kata, &input);
        let Some(expected) = rows.first() else {
            continue;
        };
        for &(token, probability) in expected.nominal.entries() {
            assert!(probability <= 0.6, "{kata:?}, token {token}");
        }
    }
}

#[test]
fn example_answers_match_the_reference() {
    for kata in ALL {
        for example in &kata.get_manifest().examples {
            let label = format!("{kata:?}, {}", example.name);
            let answer = example
                .answer
                .as_ref()
                .unwrap_or_else(|| panic!("{label}: no answer"));
            let actual = flatten_numbers(answer);
            let expected = flatten_expected_result(kata, &parse_case(kata, example));
            let is_match = actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(&expected)
                    .all(|(a, b)| a == b || (a - b).abs() < 6e-4);
            assert!(is_match, "{label}: expected {expected:?}, found {actual:?}");
        }
    }
}

fn flatten_numbers(value: &toml::Value) -> Vec<f64> {
    match value.as_array() {
        Some(items) => items.iter().flat_map(flatten_numbers).collect(),
        None => vec![value.clone().try_into().unwrap()],
    }
}

fn flatten_expected_result(kata: &Kata, input: &Input) -> Vec<f64> {
    match kata.oracle {
        Oracle::Deterministic { reference, .. } => flatten_answer(reference(input)),
        Oracle::Stochastic {
            expected_distributions,
            ..
        } => expected_distributions(input)
            .iter()
            .flat_map(|row| row.nominal.to_dense(row.weights.len()))
            .collect(),
        Oracle::Sequential { .. } => {
            let Prediction::Sequences(mut sequences) = kata.predict_unmutated(input) else {
                panic!("an example has too many sequences to enumerate");
            };
            sequences.sort_by(|a, b| {
                b.probability
                    .total_cmp(&a.probability)
                    .then(a.tokens.cmp(&b.tokens))
            });
            let mut numbers = Vec::new();
            for sequence in sequences {
                numbers.extend(flatten_answer(Answer::Tokens(sequence.tokens)));
                numbers.push(sequence.probability);
            }
            numbers
        }
    }
}

fn flatten_answer(answer: Answer) -> Vec<f64> {
    match answer {
        Answer::Token(token) => vec![token as f64],
        Answer::Tokens(tokens) => tokens.into_iter().map(|token| token as f64).collect(),
        Answer::Vector(values) => values,
        Answer::Refusal(_) => Vec::new(),
        Answer::Nucleus(entries) => entries
            .into_iter()
            .flat_map(|(token, probability)| [token as f64, probability])
            .collect(),
        Answer::Beams(beams) => beams
            .into_iter()
            .flat_map(|beam| chain(flatten_answer(Answer::Tokens(beam.tokens)), [beam.score]))
            .collect(),
    }
}
