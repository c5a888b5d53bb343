//! The known mistakes of `greedy`.

use itertools::Itertools;

use super::get_logits;
use crate::answer::Answer;
use crate::input::Input;
use crate::math::{find_max, rank_tokens};
use crate::mistake::Detection::{Pattern, Symptom, Variants};
use crate::mistake::Mutation::{Algorithm, Output, Stages};
use crate::mistake::argmax::{InitialBest, Key, LastTieWins, merge_close_logits, select_token};
use crate::mistake::symptoms::Symptom::WrongAnswer;
use crate::mistake::{Mistake, Mutation, Prediction, numeric_types, vary, vary_each};
use crate::solution::CallError;

/// Negative values at which solutions start the running best.
const SENTINELS: [f64; 7] = [-1.0, -99.0, -100.0, -999.0, -1000.0, -9999.0, -1e4];
/// The relative difference up to which a wrong choice counts as one between close logits.
const MAX_CLOSE_DIFFERENCE: f64 = 1e-4;

pub(super) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "greedy-last-tie",
            title: "the last of equal logits wins",
            explanation: "Tokens {expected} and {actual} share the largest logit, and the lowest \
                index should win. A scan that replaces its best on a tie keeps the last.",
            detection: Variants(vec![vary(LastTieWins)]),
        },
        Mistake {
            id: "greedy-zero-start",
            title: "a negative logit never wins",
            explanation: "Every logit here is negative, the best being {best_logit}, as \
                log-probabilities always are. Look for a running best that starts at 0.",
            detection: Variants(vec![
                vary(InitialBest(0.0)),
                vary(InitialBest(f64::MIN_POSITIVE)),
                start_without_token(0.0),
                start_without_token(f64::MIN_POSITIVE),
            ]),
        },
        Mistake {
            id: "greedy-finite-start",
            title: "a logit below some fixed value never wins",
            explanation: "The best logit here is {best_logit}. Only -inf is below every finite \
                logit, so look at where the running best starts.",
            detection: Variants(
                SENTINELS
                    .into_iter()
                    .flat_map(|value| [vary(InitialBest(value)), start_without_token(value)])
                    .collect(),
            ),
        },
        Mistake {
            id: "greedy-argmin",
            title: "the smallest logit wins",
            explanation: "A larger logit means a likelier token, and the largest here is \
                {best_logit}, at token {expected}. Check the direction of your comparison or \
                sort.",
            detection: Variants(vec![
                vary(Key::new(|logit, _| -logit)),
                select_with(|logits| Some(rank_tokens(logits).last()?.token)),
            ]),
        },
        Mistake {
            id: "greedy-magnitude",
            title: "logits are compared by their size, whatever the sign",
            explanation: "A very negative logit is a very unlikely token. The largest here is \
                {best_logit}, at token {expected}.",
            detection: Variants(vec![vary(Key::new(|logit, _| logit.abs()))]),
        },
        Mistake {
            id: "greedy-bit-order",
            title: "negative logits are ranked in reverse",
            explanation: "The largest logit here is {best_logit}, at token {expected}. The bits \
                of a float do not sort as its value does.",
            detection: vary_each([
                Key::new(|logit, _| logit.to_bits() as f64),
                Key::new(|logit, _| logit.to_bits().cast_signed() as f64),
            ]),
        },
        Mistake {
            id: "greedy-skips-last",
            title: "the last token never wins",
            explanation: "All {vocabulary} tokens count, so check where your range ends. Here \
                {failure}.",
            detection: Variants(vec![select_in_slice(
                |logits| &logits[..logits.len() - 1],
                0,
            )]),
        },
        Mistake {
            id: "greedy-skips-first",
            title: "token 0 never wins",
            explanation: "Check where your range starts, and what the running best starts as. \
                Here {failure}.",
            detection: Variants(vec![select_in_slice(|logits| &logits[1..], 1)]),
        },
        Mistake {
            detection: vary_each([Key::new(|logit, _| f64::from(logit as f32))]),
            ..numeric_types::define_narrows_input()
        },
        Mistake {
            id: "greedy-integer-key",
            title: "logits that are close count as equal",
            explanation: "Token {expected} has a larger logit than token {actual}, by an amount \
                that rounding or a tolerance loses. Floats can be compared as they are.",
            detection: merge_close_logits(),
        },
        Mistake {
            id: "greedy-via-exp",
            title: "logits count as equal where their exponentials do",
            explanation: "exp overflows above about 709, vanishes below about -745, and rounds \
                tiny differences away. It never changes the order, so greedy has no need of it. \
                Here {failure}.",
            detection: vary_each([
                Key::new(|logit, _| logit.exp()),
                Key::new(|logit, max| (logit - max).exp()),
            ]),
        },
        Mistake {
            id: "greedy-stale-best",
            title: "a logit is compared with one other, not with the best so far",
            explanation: "The largest logit is {best_logit}, at token {expected}. Look for a \
                running best that is not updated together with its index.",
            detection: Variants(vec![
                select_with(|logits| logits.iter().rposition(|logit| *logit > logits[0])),
                select_with(|logits| logits.iter().rposition(|logit| *logit >= logits[0])),
                select_with(|logits| logits.iter().rposition(|logit| logit.is_finite())),
                select_with(|logits| {
                    (1..logits.len()).rfind(|token| logits[*token] > logits[token - 1])
                }),
                select_with(|logits| {
                    (1..logits.len()).rfind(|token| logits[*token] >= logits[token - 1])
                }),
            ]),
        },
        Mistake {
            id: "greedy-stops-early",
            title: "the scan ends before it has seen every logit",
            explanation: "The largest logit is {best_logit}, at token {expected}. Look for a \
                return or a break inside the loop.",
            detection: Variants(vec![
                select_with(|logits| logits.iter().position(|logit| *logit > logits[0])),
                select_with(|logits| {
                    logits
                        .array_windows()
                        .position(|[a, b]| b <= a)
                        .or(Some(logits.len() - 1))
                }),
                select_with(|logits| {
                    logits
                        .array_windows()
                        .position(|[a, b]| b < a)
                        .or(Some(logits.len() - 1))
                }),
                select_in_slice(
                    |logits| &logits[..logits.iter().take_while(|logit| logit.is_finite()).count()],
                    0,
                ),
            ]),
        },
        Mistake {
            id: "greedy-constant",
            title: "the same position is returned, whatever the logits",
            explanation: "The largest logit is {best_logit}, at token {expected}. Look for an \
                index that is not updated, or a position in a sorted copy.",
            detection: Variants(vec![
                select_with(|_| Some(0)),
                select_with(|logits| Some(logits.len() - 1)),
            ]),
        },
        Mistake {
            id: "greedy-second-best",
            title: "the second largest logit wins",
            explanation: "The largest logit is {best_logit}, at token {expected}. Check which \
                position of the ranking you take.",
            detection: Variants(vec![select_with(|logits| {
                Some(rank_tokens(logits).get(1)?.token)
            })]),
        },
        Mistake {
            id: "greedy-wrong-index",
            title: "the index of the largest logit is counted in another list",
            explanation: "The largest logit is token {expected}, and {failure}. Slicing, \
                filtering, reversing and counting from 1 all change an index.",
            detection: Variants(vec![
                map_token(|_, token| token + 1),
                map_token(|_, token| token.saturating_sub(1)),
                select_in_slice(|logits| &logits[1..], 0),
                map_token(|logits, token| logits.len().saturating_sub(token + 1)),
                select_with(|logits| {
                    Some(logits.len() - 1 - logits.iter().position_max_by(|a, b| a.total_cmp(b))?)
                }),
                map_token(|logits, token| {
                    logits
                        .iter()
                        .take(token)
                        .filter(|logit| logit.is_finite())
                        .count()
                }),
            ]),
        },
        define_returns_value(),
        // Without a cast, a Python solution returns the logit as a float.
        Mistake {
            detection: Pattern(|input, result| {
                let Err(CallError::InvalidReturn(invalid)) = result else {
                    return false;
                };
                invalid.actual_number == Some(find_max(get_logits(input)))
            }),
            ..define_returns_value()
        },
        numeric_types::define_narrows_input(),
        numeric_types::define_narrow_index(),
        numeric_types::define_not_a_token(),
        Mistake {
            id: "greedy-wrong-tie",
            title: "the first of equal logits does not always win",
            explanation: "Tokens {expected} and {actual} share the largest logit, and the lowest \
                index should win. An unstable sort, a set and a total order of floats each break \
                ties in their own way.",
            detection: Symptom(WrongAnswer(|input, answer| {
                measure_shortfall(input, answer) == 0.0
            })),
        },
        Mistake {
            id: "greedy-integer-key",
            title: "a logit that is slightly below the largest wins",
            explanation: "The smallest difference between two logits counts, and floats can be \
                compared as they are. Here {failure}.",
            detection: Symptom(WrongAnswer(|input, answer| {
                (f64::MIN_POSITIVE..MAX_CLOSE_DIFFERENCE)
                    .contains(&measure_shortfall(input, answer))
            })),
        },
    ]
}

fn define_returns_value() -> Mistake {
    Mistake {
        id: "greedy-returns-value",
        title: "the largest logit is returned, not its index",
        explanation: "The largest logit is {best_logit}, and the answer is where it stands. That \
            is token {expected}.",
        detection: Variants(vec![
            // Rust's `as usize` saturates at 0.
            Algorithm(Box::new(|input| {
                let max_logit = find_max(get_logits(input));
                Prediction::Answer(Answer::Token(max_logit as usize))
            })),
            // Python's `int` can return a negative number, which is not a token.
            Algorithm(Box::new(|input| match find_max(get_logits(input)) {
                ..=-1.0 => Prediction::Crash,
                max_logit => Prediction::Answer(Answer::Token(max_logit as usize)),
            })),
        ]),
    }
}

pub(super) fn predict_token(token: Option<usize>) -> Prediction {
    Prediction::Answer(Answer::Token(token.unwrap_or(0)))
}

/// Replaces the whole search. It returns token 0 if `select` finds none.
fn select_with(select: fn(&[f64]) -> Option<usize>) -> Mutation {
    Algorithm(Box::new(move |input| {
        predict_token(select(get_logits(input)))
    }))
}

/// Searches `slice(logits)`, and adds `offset` to the position.
fn select_in_slice(slice: fn(&[f64]) -> &[f64], offset: usize) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let logits = slice(get_logits(input));
        if logits.is_empty() {
            return Ok(Prediction::Crash.or_correct());
        }
        Ok(predict_token(
            select_token(simulator, logits).map(|position| position + offset),
        ))
    }))
}

/// Has no token to return, such as -1 or `None`, unless a logit exceeds `initial_best`.
fn start_without_token(initial_best: f64) -> Mutation {
    Algorithm(Box::new(move |input| {
        Prediction::Crash.only_if(find_max(get_logits(input)) <= initial_best)
    }))
}

fn map_token(map: fn(&[f64], usize) -> usize) -> Mutation {
    Output(Box::new(move |input, answer| {
        if let Answer::Token(token) = answer {
            *token = map(get_logits(input), *token);
        }
    }))
}

/// Returns the relative amount by which the returned token's logit is below the largest.
fn measure_shortfall(input: &Input, answer: &Answer) -> f64 {
    let logits = get_logits(input);
    let max_logit = find_max(logits);
    match answer {
        Answer::Token(token) if *token < logits.len() => {
            (max_logit - logits[*token]) / max_logit.abs().max(1.0)
        }
        _ => f64::INFINITY,
    }
}
