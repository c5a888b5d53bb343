//! Softmax with a temperature.

use decoding_reference::softmax;
use itertools::concat;

use super::compare::{check_probability_sum, compare_vectors, compute_probability_tolerance};
use super::{Hooks, Kata, Mismatch, Oracle, allow_any_arguments, expect_valid};
use crate::answer::{Answer, ReturnType};
use crate::format::format_number;
use crate::input::param::{LOGITS, is_temperature};
use crate::input::{Input, Param};
use crate::math::find_max;
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::{Output, Softmax};
use crate::mistake::stages::compute_stable_softmax;
use crate::mistake::{self, Mistake, Mutation, Prediction, numeric_types, symptoms};
use crate::stats::ExpectedDistribution;

pub(super) static KATA: Kata = Kata {
    name: "temperature",
    function: "softmax",
    params: &[
        LOGITS,
        Param::number("temperature", "1e-6 to 1e6", is_temperature, 0.2..=3.0),
    ],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Vector,
    oracle: Oracle::Deterministic {
        reference: |input| Answer::Vector(compute_expected_probs(input)),
        compare: compare_answer,
    },
    simulate: |input, simulator| {
        let args = SoftmaxArgs::from_input(input);
        let probs = simulator
            .compute_softmax(args.logits, args.temperature)
            .map_err(|_| Prediction::Crash)?;
        Ok(Prediction::Answer(Answer::Vector(probs)))
    },
    define_mistakes: || concat([mistake::softmax::list_mistakes(), list_own_mistakes()]),
    hooks: Hooks {
        format_template_value: format_logit_value,
        compute_answer_distribution: |input| {
            Some(ExpectedDistribution::untruncated(&compute_expected_probs(
                input,
            )))
        },
        ..Hooks::DEFAULT
    },
};

struct SoftmaxArgs<'a> {
    logits: &'a [f64],
    temperature: f64,
}

impl<'a> SoftmaxArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            logits: input["logits"].vector(),
            temperature: input["temperature"].number(),
        }
    }
}

fn compute_expected_probs(input: &Input) -> Vec<f64> {
    let args = SoftmaxArgs::from_input(input);
    expect_valid(softmax(args.logits, args.temperature))
}

fn compare_answer(input: &Input, expected: &Answer, actual: &Answer) -> Result<(), Mismatch> {
    let Answer::Vector(probs) = actual else {
        return Err(Mismatch::from_refusal(actual));
    };
    let tolerance = compute_probability_tolerance(input);
    compare_vectors(expected, actual, |_| tolerance)?;
    check_probability_sum(input, probs.iter().sum())
}

/// Formats `{best_logit}` and `{best_scaled}`, for a kata with `logits` and `temperature`.
pub(super) fn format_logit_value(key: &str, input: &Input, _row: usize) -> Option<String> {
    let args = SoftmaxArgs::from_input(input);
    match key {
        "best_logit" => Some(format_number(find_max(args.logits))),
        "best_scaled" => Some(format_number(find_max(args.logits) / args.temperature)),
        _ => None,
    }
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "temperature-after-softmax",
            title: "the probabilities are divided by the temperature",
            explanation: "That only scales them, so at temperature {temperature} they no longer \
                sum to 1. The temperature has to act on the logits, before exp.",
            detection: Variants(vec![Softmax(Box::new(|logits, temperature| {
                let probs = compute_stable_softmax(logits, 1.0);
                probs.iter().map(|prob| prob / temperature).collect()
            }))]),
        },
        Mistake {
            id: "softmax-unnormalised",
            title: "the exponentials are not divided by their sum",
            explanation: "Probabilities sum to 1, and these do not. Here {failure}.",
            detection: Variants(vec![
                skip_normalisation(find_max),
                skip_normalisation(|_| 0.0),
            ]),
        },
        Mistake {
            id: "softmax-returns-logarithms",
            title: "log-probabilities are returned",
            explanation: "The answer is the probabilities themselves, which sum to 1. Here \
                {failure}.",
            detection: Variants(vec![mutate_probs(|_, probs| {
                for prob in probs {
                    *prob = prob.ln();
                }
            })]),
        },
        Mistake {
            id: "softmax-wrong-divisor",
            title: "the exponentials are divided by something other than their sum",
            explanation: "The divisor has to be the sum of the very same terms, with the same \
                shift and temperature. Here {failure}.",
            detection: Variants(vec![
                mutate_divisor(|logits, _, _| logits.len() as f64),
                mutate_divisor(|logits, max_logit, _| sum_exponentials(logits, max_logit, 1.0)),
                mutate_divisor(|logits, _, temperature| sum_exponentials(logits, 0.0, temperature)),
                mutate_divisor(|logits, _, _| sum_exponentials(logits, 0.0, 1.0)),
            ]),
        },
        Mistake {
            id: "softmax-reorders",
            title: "the probabilities do not stay at their tokens' indices",
            explanation: "Entry i of the answer belongs to token i, even if its logit is -inf. \
                Here {failure}.",
            detection: Variants(vec![
                mutate_probs(|_, probs| probs.sort_by(|a, b| b.total_cmp(a))),
                mutate_probs(|_, probs| probs.sort_by(f64::total_cmp)),
                mutate_probs(|logits, probs| {
                    let mut logits = logits.iter();
                    probs.retain(|_| logits.next().is_some_and(|logit| logit.is_finite()));
                }),
            ]),
        },
        numeric_types::define_narrows_input(),
        symptoms::define_wrong_sum(),
    ]
}

/// Returns the exponentials themselves, after subtracting `compute_shift(logits)` from each logit.
fn skip_normalisation(compute_shift: fn(&[f64]) -> f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let shift = compute_shift(logits);
        logits
            .iter()
            .map(|logit| ((logit - shift) / temperature).exp())
            .collect()
    }))
}

/// `mutate` takes the logits and the correct probabilities.
fn mutate_probs(mutate: fn(&[f64], &mut Vec<f64>)) -> Mutation {
    Output(Box::new(move |input, answer| {
        if let Answer::Vector(probs) = answer {
            mutate(SoftmaxArgs::from_input(input).logits, probs);
        }
    }))
}

/// `compute_divisor` takes the logits, the largest logit and the temperature.
fn mutate_divisor(compute_divisor: fn(&[f64], f64, f64) -> f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let max_logit = find_max(logits);
        let divisor = compute_divisor(logits, max_logit, temperature);
        logits
            .iter()
            .map(|logit| ((logit - max_logit) / temperature).exp() / divisor)
            .collect()
    }))
}

fn sum_exponentials(logits: &[f64], shift: f64, temperature: f64) -> f64 {
    logits
        .iter()
        .map(|logit| ((logit - shift) / temperature).exp())
        .sum()
}
