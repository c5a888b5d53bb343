//! Penalising the logits of the tokens that occur in the history.

mod mistakes;

use decoding_reference::repetition_penalty;
use itertools::Itertools;

use super::compare::compare_vectors;
use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::{Answer, ReturnType};
use crate::input::param::{HISTORY, LOGITS};
use crate::input::{Input, Param};
use crate::mistake::{Prediction, Simulator};

pub(super) static KATA: Kata = Kata {
    name: "repetition_penalty",
    function: "repetition_penalty",
    params: &[
        LOGITS,
        HISTORY,
        Param::number(
            "penalty",
            "0.1 to 10",
            |penalty| (0.1..=10.0).contains(&penalty),
            0.5..=3.0,
        ),
    ],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Vector,
    oracle: Oracle::Deterministic {
        reference: run_reference,
        // The tolerance is relative, because a penalised logit can reach 1e5 and may be an `f32`.
        compare: |input, expected, actual| {
            let rounding_error = input.compute_tolerance().rounding_error;
            compare_vectors(expected, actual, |logit| {
                1e-5 * logit.abs().max(1.0) + rounding_error
            })
        },
    },
    simulate: |input, simulator| Ok(penalise_tokens(input, simulator)),
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks::DEFAULT,
};

struct PenaltyArgs<'a> {
    logits: &'a [f64],
    history: &'a [usize],
    penalty: f64,
}

impl<'a> PenaltyArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            logits: input["logits"].vector(),
            history: input["history"].tokens(),
            penalty: input["penalty"].number(),
        }
    }
}

fn run_reference(input: &Input) -> Answer {
    let args = PenaltyArgs::from_input(input);
    Answer::Vector(expect_valid(repetition_penalty(
        args.logits,
        args.history,
        args.penalty,
    )))
}

/// Takes a logit and the penalty. Returns the penalised logit.
struct Formula(fn(f64, f64) -> f64);

/// Takes the history. Returns each token as often as it is penalised.
struct Applications(fn(&[usize]) -> Vec<usize>);

/// Takes the penalty and a token's number of occurrences. Returns the penalty for that token.
struct TokenPenalty(fn(f64, f64) -> f64);

fn penalise_tokens(input: &Input, simulator: Simulator) -> Prediction {
    let args = PenaltyArgs::from_input(input);
    let Formula(apply_penalty) = simulator
        .get_variation()
        .unwrap_or(&Formula(|logit, penalty| {
            if logit < 0.0 {
                logit * penalty
            } else {
                logit / penalty
            }
        }));
    let Applications(list_tokens) = simulator
        .get_variation()
        .unwrap_or(&Applications(|history| {
            history.iter().copied().unique().collect()
        }));
    let TokenPenalty(compute_penalty) = simulator
        .get_variation()
        .unwrap_or(&TokenPenalty(|penalty, _| penalty));
    let occurrence_counts = args.history.iter().counts();
    let mut logits = args.logits.to_vec();
    for token in list_tokens(args.history) {
        let penalty = compute_penalty(args.penalty, occurrence_counts[&token] as f64);
        logits[token] = apply_penalty(logits[token], penalty);
    }
    Prediction::Answer(Answer::Vector(logits))
}
