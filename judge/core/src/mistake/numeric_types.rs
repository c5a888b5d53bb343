//! Mistakes in the choice of numeric type, which most katas allow.

use itertools::Itertools;
use judge_driver::Value;

use super::Detection::{Pattern, Variants};
use super::Mutation::{Algorithm, Output};
use super::{Mistake, Prediction};
use crate::answer::Answer;
use crate::input::Input;
use crate::math::rank_tokens;
use crate::solution::CallError;

/// The moduli of `u16` and `u8`, which cannot hold every token index.
pub(super) const NARROW_INDEX_MODULI: [usize; 2] = [1 << 16, 1 << 8];

pub(crate) fn define_not_a_token() -> Mistake {
    Mistake {
        id: "not-a-token",
        title: "the answer is not made of token indices",
        explanation: "Here {failure}. A token is one whole number from 0 up.",
        detection: Pattern(|_, result| match result {
            Err(CallError::InvalidReturn(invalid)) => invalid.expected_token,
            _ => false,
        }),
    }
}

pub(super) fn define_wrong_shape() -> Mistake {
    Mistake {
        id: "wrong-shape",
        title: "the answer has the wrong type or shape",
        explanation: "Here {failure}. Compare what you return with the signature in the task.",
        detection: Pattern(
            |_, result| matches!(result, Err(CallError::InvalidReturn(invalid)) if !invalid.expected_token),
        ),
    }
}

pub(crate) fn define_narrows_input() -> Mistake {
    Mistake {
        id: "narrows-input",
        title: "values that differ only in their later digits are not told apart",
        explanation: "Look for a conversion to f32, a rounding or an epsilon: the contract \
                allows single precision only in the draw. Here {failure}.",
        detection: Variants(vec![Algorithm(Box::new(|input| {
            Prediction::UnspecifiedFailure
                .or_correct()
                .only_if(requires_double_precision(input))
        }))]),
    }
}

/// Returns true if rounding the first argument to `f32` makes two of its largest values equal, or
/// causes an error that division by the temperature magnifies beyond the tolerance.
fn requires_double_precision(input: &Input) -> bool {
    const COMPARED_TOKEN_COUNT: usize = 16;
    const SCALED_LOGIT_TOLERANCE: f64 = 1e-5;
    let Value::Vector(values) = &input.values[0] else {
        return false;
    };
    let temperature = input.get("temperature").map_or(0.0, Value::number);
    let compute_error = |value: f64| (f64::from(value as f32) - value).abs() / temperature;
    if temperature > 0.0
        && values
            .iter()
            .any(|value| compute_error(*value) > SCALED_LOGIT_TOLERANCE)
    {
        return true;
    }
    rank_tokens(values)
        .iter()
        .take(COMPARED_TOKEN_COUNT)
        .map(|entry| entry.weight)
        .tuple_windows()
        .any(|(a, b)| a != b && a as f32 == b as f32)
}

pub(crate) fn define_narrow_index() -> Mistake {
    let variants = NARROW_INDEX_MODULI.map(|modulus| {
        Output(Box::new(move |_, answer| {
            wrap_token_indices(answer, modulus);
        }))
    });
    Mistake {
        id: "narrow-index",
        title: "high token indices wrap around to low ones",
        explanation: "This vocabulary has {vocabulary} tokens, so look for an integer type \
                that is too narrow. Here {failure}.",
        detection: Variants(variants.into()),
    }
}

fn wrap_token_indices(answer: &mut Answer, modulus: usize) {
    let tokens: Vec<&mut usize> = match answer {
        Answer::Token(token) => vec![token],
        Answer::Tokens(tokens) => tokens.iter_mut().collect(),
        Answer::Nucleus(entries) => entries.iter_mut().map(|(token, _)| token).collect(),
        Answer::Beams(beams) => beams.iter_mut().flat_map(|beam| &mut beam.tokens).collect(),
        Answer::Vector(_) | Answer::Refusal(_) => return,
    };
    for token in tokens {
        *token %= modulus;
    }
}
