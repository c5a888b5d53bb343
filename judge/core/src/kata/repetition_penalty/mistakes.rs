//! The known mistakes of `repetition_penalty`.

use std::collections::HashSet;

use itertools::Itertools;
use judge_driver::Value;

use super::{Applications, Formula, PenaltyArgs, TokenPenalty};
use crate::answer::{Answer, is_close};
use crate::input::Input;
use crate::input::param::{HISTORY, LOGITS};
use crate::math::find_max;
use crate::mistake::Detection::{Symptom, Variants};
use crate::mistake::Mutation::{Arguments, Output};
use crate::mistake::stages::compute_stable_softmax;
use crate::mistake::symptoms::Symptom::WrongAnswer;
use crate::mistake::{Mistake, Mutation, vary, vary_each};

pub(super) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "penalty-divides-negative",
            title: "negative logits are divided too",
            explanation: "Dividing a negative logit by {penalty} moves it the opposite way from a \
                positive one, so a penalty turns into a reward. Here {failure}.",
            detection: Variants(vec![mutate_penalty(|logit, penalty| logit / penalty)]),
        },
        Mistake {
            id: "penalty-per-occurrence",
            title: "a token that occurs again is penalised more",
            explanation: "A token is penalised once, however often it stands in the history \
                {history}. Here {failure}.",
            detection: Variants(vec![
                vary(Applications(<[usize]>::to_vec)),
                vary(Applications(|history| {
                    history.iter().copied().dedup().collect()
                })),
                vary(TokenPenalty(|penalty, count| penalty * count)),
                vary(TokenPenalty(|penalty, count| 1.0 + (penalty - 1.0) * count)),
            ]),
        },
        Mistake {
            id: "penalty-inverted",
            title: "a positive logit is multiplied by the penalty",
            explanation: "A penalty above 1 has to lower every logit that it touches, and \
                multiplying lowers only the negative ones. Here {failure}.",
            detection: Variants(vec![
                mutate_penalty(|logit, penalty| logit * penalty),
                mutate_penalty(|logit, penalty| logit * penalty.powf(logit.signum())),
            ]),
        },
        Mistake {
            id: "penalty-subtracts",
            title: "the logit is moved by a fixed amount, not scaled",
            explanation: "That is a presence penalty, which some APIs offer, and this one scales \
                the logit by {penalty}. Here {failure}.",
            detection: Variants(vec![
                mutate_penalty(|logit, penalty| logit - penalty),
                mutate_penalty(|logit, penalty| logit - penalty.ln()),
                mutate_penalty(|logit, penalty| logit - (penalty - 1.0)),
                mutate_penalty(|logit, penalty| logit + penalty),
                mutate_penalty(|logit, penalty| logit - penalty * logit.signum()),
            ]),
        },
        Mistake {
            id: "penalty-one-sign",
            title: "logits of one sign are not penalised",
            explanation: "A positive logit is divided by {penalty}, and a negative one is \
                multiplied by it. Here {failure}.",
            detection: Variants(vec![
                mutate_penalty(|logit, penalty| if logit > 0.0 { logit / penalty } else { logit }),
                mutate_penalty(|logit, penalty| if logit < 0.0 { logit * penalty } else { logit }),
            ]),
        },
        Mistake {
            id: "penalty-wrong-tokens",
            title: "the penalised tokens are not those of the history",
            explanation: "Exactly the tokens that occur in {history} are penalised. Here \
                {failure}.",
            detection: Variants(vec![
                select_tokens(|_, _| true),
                select_tokens(|history, _| !history.is_empty()),
                select_tokens(|history, token| !history.contains(&token)),
                select_tokens(|history, token| token < history.len()),
                select_tokens(|history, token| token != 0 && history.contains(&token)),
                select_tokens(|history, token| history.contains(&(token + 1))),
                select_tokens(|history, token| history.contains(&token.wrapping_sub(1))),
                select_tokens(|history, token| token < history.iter().unique().count()),
                vary(Applications(|history| {
                    history.iter().copied().duplicates().collect()
                })),
                vary(Applications(|history| {
                    let counts = history.iter().counts();
                    history
                        .iter()
                        .copied()
                        .filter(|token| counts[token] == 1)
                        .collect()
                })),
                vary(Applications(|history| {
                    history
                        .iter()
                        .copied()
                        .take_while({
                            let mut seen = HashSet::new();
                            move |token| seen.insert(*token)
                        })
                        .collect()
                })),
            ]),
        },
        Mistake {
            id: "penalty-returns-probabilities",
            title: "probabilities are returned, not logits",
            explanation: "The softmax belongs to a later stage. Here {failure}.",
            detection: Variants(vec![mutate_logits(|_, logits| {
                *logits = compute_stable_softmax(logits, 1.0);
            })]),
        },
        Mistake {
            id: "penalty-bans",
            title: "a token of the history gets a fixed logit",
            explanation: "Its own logit is scaled by {penalty}, so it stays possible. Here \
                {failure}.",
            detection: vary_each([
                Formula(|_, _| f64::NEG_INFINITY),
                Formula(|_, _| 0.0),
                Formula(|_, penalty| penalty),
                Formula(|_, penalty| -penalty),
            ]),
        },
        Mistake {
            id: "penalty-wrong-formula",
            title: "the right tokens are penalised, but by another formula",
            explanation: "A negative logit is multiplied by {penalty}, and any other is divided \
                by it, so its sign stays. Here {failure}.",
            detection: vary_each([
                Formula(|logit, penalty| {
                    if logit < 0.0 {
                        -logit * penalty
                    } else {
                        logit / penalty
                    }
                }),
                Formula(|logit, penalty| logit.abs() / penalty),
                Formula(|logit, penalty| {
                    if logit < 0.0 {
                        logit - penalty
                    } else {
                        logit / penalty
                    }
                }),
                Formula(|logit, penalty| {
                    if logit < 1.0 {
                        logit * penalty
                    } else {
                        logit / penalty
                    }
                }),
                Formula(|logit, penalty| {
                    if logit < 0.0 {
                        logit * penalty
                    } else {
                        (logit / penalty).floor()
                    }
                }),
                Formula(|logit, penalty| logit - logit.abs() * (penalty - 1.0)),
                Formula(|logit, penalty| logit - logit.abs() * (1.0 - penalty.recip())),
                Formula(|logit, penalty| logit * (1.0 - penalty)),
                Formula(|logit, penalty| (logit * penalty).min(logit / penalty)),
            ]),
        },
        Mistake {
            id: "penalty-shifts-logits",
            title: "the logits are shifted before the penalty",
            explanation: "The rule depends on where zero lies, so it applies to the logits as \
                they come. Here {failure}.",
            detection: Variants(vec![
                shift_logits(find_max),
                shift_logits(|logits| {
                    let max_logit = find_max(logits);
                    max_logit
                        + logits
                            .iter()
                            .map(|logit| (logit - max_logit).exp())
                            .sum::<f64>()
                            .ln()
                }),
            ]),
        },
        Mistake {
            id: "penalty-loses-other-logits",
            title: "the logits of the other tokens are lost",
            explanation: "A token that is not in {history} keeps its logit, at its own index. \
                Here {failure}.",
            detection: Variants(vec![
                mutate_logits(|history, logits| {
                    for (token, logit) in logits.iter_mut().enumerate() {
                        if !history.contains(&token) {
                            *logit = 0.0;
                        }
                    }
                }),
                mutate_logits(|history, logits| {
                    *logits = history
                        .iter()
                        .sorted()
                        .dedup()
                        .filter_map(|token| logits.get(*token))
                        .copied()
                        .collect();
                }),
            ]),
        },
        Mistake {
            id: "penalty-changes-other-logits",
            title: "a token that is not in the history is changed",
            explanation: "Only the tokens of {history} are penalised. Here {failure}.",
            detection: Symptom(WrongAnswer(|input, answer| {
                has_token(input, answer, |is_in_history, logit, actual| {
                    !is_in_history && !is_close(logit, actual)
                })
            })),
        },
        Mistake {
            id: "penalty-misses-tokens",
            title: "a token of the history is not penalised",
            explanation: "Every distinct token of {history} is, so check what your loop visits \
                and where it ends. Here {failure}.",
            detection: Symptom(WrongAnswer(|input, answer| {
                PenaltyArgs::from_input(input).penalty != 1.0
                    && has_token(input, answer, |is_in_history, logit, actual| {
                        is_in_history && logit.is_normal() && logit == actual
                    })
            })),
        },
    ]
}

fn mutate_penalty(apply_penalty: fn(f64, f64) -> f64) -> Mutation {
    vary(Formula(apply_penalty))
}

/// Replaces the history with the tokens for which `is_penalised(history, token)` is true.
fn select_tokens(is_penalised: fn(&[usize], usize) -> bool) -> Mutation {
    Arguments(Box::new(move |input| {
        let args = PenaltyArgs::from_input(input);
        let tokens = (0..args.logits.len()).filter(|token| is_penalised(args.history, *token));
        input.with_argument(HISTORY.name, Value::Tokens(tokens.collect()))
    }))
}

/// `mutate` takes the history and the correct answer.
fn mutate_logits(mutate: fn(&[usize], &mut Vec<f64>)) -> Mutation {
    Output(Box::new(move |input, answer| {
        if let Answer::Vector(logits) = answer {
            mutate(PenaltyArgs::from_input(input).history, logits);
        }
    }))
}

/// Subtracts `compute_shift(logits)` from each logit.
fn shift_logits(compute_shift: fn(&[f64]) -> f64) -> Mutation {
    Arguments(Box::new(move |input| {
        let logits = PenaltyArgs::from_input(input).logits;
        let shift = compute_shift(logits);
        input.with_argument(
            LOGITS.name,
            Value::Vector(logits.iter().map(|logit| logit - shift).collect()),
        )
    }))
}

/// `predicate` takes whether a token is in the history, its logit, and the returned one. A token
/// for which NaN is returned does not count.
fn has_token(input: &Input, answer: &Answer, predicate: fn(bool, f64, f64) -> bool) -> bool {
    let Answer::Vector(actual_logits) = answer else {
        return false;
    };
    let args = PenaltyArgs::from_input(input);
    let history: HashSet<&usize> = args.history.iter().collect();
    let mut pairs = args.logits.iter().zip(actual_logits).enumerate();
    pairs.any(|(token, (logit, actual))| {
        !actual.is_nan() && predicate(history.contains(&token), *logit, *actual)
    })
}
