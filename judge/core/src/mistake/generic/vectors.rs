//! Mistakes that alter the vector that a function receives, or the numbers that it returns.

use itertools::chain;
use judge_driver::Value;

use crate::answer::Answer;
use crate::input::{Param, ParamType};
use crate::math::normalise_weights;
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::{Arguments, Output};
use crate::mistake::numeric_types::define_narrows_input;
use crate::mistake::sampling::define_probs_as_logits;
use crate::mistake::stages::compute_stable_softmax;
use crate::mistake::{Mistake, Mutation};

/// Numbers of leading tokens to which solutions limit the vocabulary.
const VOCABULARY_LIMITS: [usize; 8] = [256, 1000, 1024, 4096, 32_768, 50_257, 65_536, 100_000];

/// Rounding to `f16` and to `bf16`, then to numbers of decimals, then towards 0.
const ROUNDINGS: [fn(f64) -> f64; 6] = [
    |value| round_to_bits(value, 11),
    |value| round_to_bits(value, 8),
    |value| (value * 1e2).round() / 1e2,
    |value| (value * 1e3).round() / 1e3,
    |value| (value * 1e4).round() / 1e4,
    f64::trunc,
];

/// Returns nothing unless `param` holds logits or probabilities.
pub(super) fn list_input_mistakes(param: &'static Param) -> Vec<Mistake> {
    let impossible_value = match param.param_type {
        ParamType::Logits => f64::NEG_INFINITY,
        ParamType::Probs | ParamType::Rows => 0.0,
        _ => return Vec::new(),
    };
    let remove_tokens = |find_first_removed: Box<dyn Fn(usize) -> usize + Send + Sync>| {
        mutate_vectors(param, move |values| {
            let first_removed = find_first_removed(values.len());
            values[first_removed..].fill(impossible_value);
        })
    };
    let limits =
        VOCABULARY_LIMITS.map(|limit| remove_tokens(Box::new(move |size| size.min(limit))));
    let mut mistakes = vec![Mistake {
        id: "vocabulary-cap",
        title: "the last tokens of the vocabulary are never considered",
        explanation: "All {vocabulary} tokens count, so check where your range ends. Here \
            {failure}.",
        detection: Variants(chain([remove_tokens(Box::new(|size| size - 1))], limits).collect()),
    }];
    if impossible_value == 0.0 {
        let apply_softmax = |probs: &mut Vec<f64>| *probs = compute_stable_softmax(probs, 1.0);
        mistakes.push(Mistake {
            detection: Variants(vec![mutate_vectors(param, apply_softmax)]),
            ..define_probs_as_logits()
        });
    }
    mistakes
}

/// `param` must hold a vector.
pub(super) fn define_input_rounded(param: &'static Param) -> Mistake {
    let variants = ROUNDINGS.map(|round| {
        mutate_vectors(param, move |values| {
            for value in values {
                *value = round(*value);
            }
        })
    });
    Mistake {
        detection: Variants(variants.into()),
        ..define_narrows_input()
    }
}

pub(super) fn define_answer_rounded() -> Mistake {
    let variants =
        ROUNDINGS.map(|round| Output(Box::new(move |_, answer| round_answer(answer, round))));
    Mistake {
        id: "answer-rounded",
        title: "the returned numbers are rounded, or held in too narrow a type",
        explanation: "They have to be right to about five digits. Here {failure}.",
        detection: Variants(variants.into()),
    }
}

fn round_answer(answer: &mut Answer, round: fn(f64) -> f64) {
    let numbers: Vec<&mut f64> = match answer {
        Answer::Vector(values) => values.iter_mut().collect(),
        Answer::Nucleus(entries) => entries.iter_mut().map(|(_, prob)| prob).collect(),
        Answer::Beams(beams) => beams.iter_mut().map(|beam| &mut beam.score).collect(),
        _ => return,
    };
    for number in numbers {
        *number = round(*number);
    }
}

/// Rounds `value` to a significand of `bit_count` bits.
fn round_to_bits(value: f64, bit_count: i32) -> f64 {
    if !value.is_normal() {
        return value;
    }
    let unit = (value.abs().log2().floor() - f64::from(bit_count - 1)).exp2();
    (value / unit).round_ties_even() * unit
}

/// Applies `mutate` to the vector, or to each row, and renormalises probabilities. A vector in
/// which no token would remain possible is unchanged.
fn mutate_vectors(
    param: &'static Param,
    mutate: impl Fn(&mut Vec<f64>) + Send + Sync + 'static,
) -> Mutation {
    let mutate_if_valid = move |values: &[f64]| {
        let mut mutated = values.to_vec();
        mutate(&mut mutated);
        if !matches!(param.param_type, ParamType::Logits) && mutated != values {
            mutated = normalise_weights(&mutated);
        }
        if mutated.iter().any(|value| value.is_finite()) {
            mutated
        } else {
            values.to_vec()
        }
    };
    Arguments(Box::new(move |input| {
        let value = match &input[param.name] {
            Value::Rows(rows) => Value::Rows(rows.iter().map(|row| mutate_if_valid(row)).collect()),
            value => Value::Vector(mutate_if_valid(value.vector()).into()),
        };
        input.with_argument(param.name, value)
    }))
}
