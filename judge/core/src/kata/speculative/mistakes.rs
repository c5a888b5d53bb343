//! The known mistakes of `speculative`.

use std::iter;

use itertools::concat;

use super::{Acceptance, Residual, SpeculativeArgs, compute_residual};
use crate::input::Input;
use crate::math::{compute_cumulative_sums, normalise_weights, rank_tokens};
use crate::mistake::Detection::{FailsWhenever, Variants};
use crate::mistake::Mutation::Stages;
use crate::mistake::sampling::compute_scan_probs;
use crate::mistake::{
    Mistake, Mutation, Prediction, Simulator, StageResult, relabelling, sampling, symptoms, vary,
};

pub(super) fn list_mistakes() -> Vec<Mistake> {
    let mut mistakes = concat([
        list_own_mistakes(),
        sampling::list_mistakes(),
        vec![
            sampling::define_uniform(),
            define_unnormalised_residual(),
            Mistake {
                detection: Variants(vec![mutate_residual_by_token(give_remainder_to_proposal)]),
                ..define_unnormalised_residual()
            },
            relabelling::define_returns_rank(),
        ],
        relabelling::list_mistakes(),
        sampling::list_rare_mistakes(),
        symptoms::list_uncut_symptoms(),
    ]);
    // A proposal that is wrongly accepted also loses a small residual.
    mistakes.retain(|mistake| mistake.id != "drops-small-probabilities");
    // The shared titles describe a whole call, and here they apply to the replacement alone.
    for mistake in &mut mistakes {
        mistake.title = match mistake.id {
            "draw-argmax" => "a rejection always returns the token with the largest shortfall",
            "draw-uniform" => "after a rejection, the possible replacements are equally likely",
            "draw-constant-position" => "a rejection always returns the same position",
            _ => mistake.title,
        };
    }
    mistakes
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "spec-residual-softmax",
            title: "the residual is normalised with softmax",
            explanation: "The residual already holds probability mass, and softmax gives a share \
                even to tokens that are owed nothing. Here {failure}.",
            detection: Variants(vec![
                mutate_residual(|target, draft| compute_residual(target, draft).exp()),
                mutate_residual(|target, draft| (target - draft).exp()),
                mutate_residual(|target, draft| {
                    if target > draft {
                        (target - draft).exp()
                    } else {
                        0.0
                    }
                }),
            ]),
        },
        Mistake {
            id: "spec-resamples-target",
            title: "a rejection draws from the target",
            explanation: "Token {proposed} has had its full share once it is accepted, so a \
                rejection may give only what the draft left short. Here {failure}.",
            detection: Variants(vec![mutate_residual(|target, _| target)]),
        },
        Mistake {
            id: "spec-target-without-proposal",
            title: "a rejection draws from the rest of the target",
            explanation: "Leaving out token {proposed} is not enough, since the draft has already \
                served the other tokens in part. Here {failure}.",
            detection: Variants(vec![mutate_residual_by_token(|args, token| {
                if token == args.proposed {
                    0.0
                } else {
                    args.target[token]
                }
            })]),
        },
        Mistake {
            id: "spec-residual-absolute",
            title: "the residual is the absolute difference",
            explanation: "A token that the draft proposes too often is owed nothing, so its \
                difference counts as 0. Here {failure}.",
            detection: Variants(vec![mutate_residual(|target, draft| {
                (target - draft).abs()
            })]),
        },
        Mistake {
            id: "spec-no-coin",
            title: "an overrated proposal is always rejected",
            explanation: "Token {proposed} stays with the ratio of its two probabilities, also \
                where the draft likes it more than the target does. Here {failure}.",
            detection: Variants(vec![
                mutate_acceptance(|target, draft| f64::from(target >= draft)),
                mutate_acceptance(|target, draft| f64::from(target > draft)),
            ]),
        },
        Mistake {
            id: "spec-coin-reused",
            title: "one random number both rejects and replaces",
            explanation: "After a rejection that number is known to be large, so the first \
                replacements come too rarely, or never. Here {failure}.",
            detection: Variants(vec![Stages(Box::new(predict_reused_uniform_sample))]),
        },
        Mistake {
            id: "spec-residual-reversed",
            title: "the residual is draft minus target",
            explanation: "A rejection should make up for the tokens that the draft proposes too \
                rarely, not too often. Here {failure}.",
            detection: Variants(vec![mutate_residual(|target, draft| {
                compute_residual(draft, target)
            })]),
        },
        Mistake {
            id: "spec-ratio-inverted",
            title: "the acceptance ratio is upside down",
            explanation: "Token {proposed} should be rejected at times only when the draft likes \
                it more than the target does. Here {failure}.",
            detection: Variants(vec![
                mutate_acceptance(|target, draft| draft / target),
                mutate_acceptance(|target, draft| if target > 0.0 { draft / target } else { 0.0 }),
            ]),
        },
        Mistake {
            id: "spec-always-accepts",
            title: "the proposal is returned although it should be rejected at times",
            explanation: "The draft likes token {proposed} more than the target does, so it has to \
                go at times. Here {failure}.",
            detection: Variants(vec![
                mutate_acceptance(|_, _| 1.0),
                mutate_acceptance(|target, _| f64::from(target > 0.0)),
            ]),
        },
        Mistake {
            id: "spec-wrong-acceptance",
            title: "the acceptance probability is not target over draft",
            explanation: "Token {proposed} stays with the ratio of its two probabilities, or \
                always if that is above 1. Here {failure}.",
            detection: Variants(vec![
                mutate_acceptance(|target, _| target),
                mutate_acceptance(|target, draft| if target >= draft { 1.0 } else { target }),
                mutate_acceptance(|target, draft| (1.0 - target / draft).max(0.0)),
                mutate_acceptance(|target, draft| {
                    if target >= draft {
                        1.0
                    } else {
                        1.0 - target / draft
                    }
                }),
                mutate_acceptance(|target, draft| 1.0 - (draft - target)),
                mutate_acceptance(|target, draft| f64::from(target / draft >= 0.5)),
                mutate_acceptance(|target, draft| (target / draft).powi(2)),
                mutate_acceptance(|target, draft| target / (target + draft)),
                mutate_acceptance(|target, draft| target * draft),
                mutate_acceptance(|target, draft| target - draft),
                mutate_acceptance(|target, draft| (target - draft).exp()),
                mutate_acceptance(f64::min),
                mutate_acceptance(|_, draft| draft),
                mutate_acceptance(|_, _| 0.5),
            ]),
        },
        Mistake {
            id: "spec-resamples-draft",
            title: "a rejection draws from the draft",
            explanation: "A rejection has to make up for what the draft leaves short of the \
                target. Here {failure}.",
            detection: Variants(vec![mutate_residual(|_, draft| draft)]),
        },
        Mistake {
            id: "spec-residual-unsubtracted",
            title: "an underrated token's weight is its whole target probability",
            explanation: "The draft has already served each token in part, so only the difference \
                is owed. Here {failure}.",
            detection: Variants(vec![mutate_residual(|target, draft| {
                if target > draft { target } else { 0.0 }
            })]),
        },
        Mistake {
            id: "spec-never-accepts",
            title: "the proposal is never accepted",
            explanation: "Token {proposed} stays with the ratio of its two probabilities, and \
                only a rejection draws. Here {failure}.",
            detection: Variants(vec![mutate_acceptance(|_, _| 0.0)]),
        },
        Mistake {
            id: "spec-ignores-proposal",
            title: "the result follows the target, whichever token is proposed",
            explanation: "That is right over all proposals together. One call gets token \
                {proposed}, and has to accept or replace that very token. Here {failure}.",
            detection: Variants(vec![Stages(Box::new(|input, simulator| {
                let target = SpeculativeArgs::from_input(input).target;
                simulator.predict_draw(target, rank_tokens(target))
            }))]),
        },
        Mistake {
            id: "spec-wrong-residual",
            title: "a rejection does not draw from the positive part of target minus draft",
            explanation: "Each token's weight is its own shortfall, or 0 if it has none. Here \
                {failure}.",
            detection: Variants(vec![
                mutate_residual(f64::min),
                mutate_residual(f64::max),
                mutate_residual(|target, draft| target / draft.max(f64::EPSILON)),
                mutate_residual(|target, draft| (target - draft).powi(2)),
                mutate_residual(|target, draft| {
                    compute_residual(target, draft) / target.max(f64::EPSILON)
                }),
                mutate_residual(|_, _| 1.0),
                mutate_residual_by_token(|args, token| f64::from(token != args.proposed)),
                mutate_residual_by_token(|args, token| {
                    compute_residual(args.target[token], args.draft[args.proposed])
                }),
                mutate_residual_by_token(|args, token| {
                    compute_residual(args.target[args.proposed], args.draft[token])
                }),
                mutate_residual_by_token(|args, token| {
                    if token == args.proposed {
                        0.0
                    } else {
                        (args.target[token] - args.draft[token]).abs()
                    }
                }),
            ]),
        },
        Mistake {
            id: "spec-ratio-above-one",
            title: "a proposal that the target prefers is not handled",
            explanation: "Its ratio is above 1, so token {proposed} always stays. Here \
                {failure}.",
            detection: FailsWhenever(Box::new(|input| {
                let args = SpeculativeArgs::from_input(input);
                args.target[args.proposed] > args.draft[args.proposed]
            })),
        },
        Mistake {
            id: "spec-equal-models",
            title: "a target that equals the draft is not handled",
            explanation: "The residual is then all zeros and cannot be normalised, but no \
                rejection needs it. Here {failure}.",
            detection: FailsWhenever(Box::new(|input| {
                let args = SpeculativeArgs::from_input(input);
                args.target == args.draft
            })),
        },
    ]
}

fn define_unnormalised_residual() -> Mistake {
    Mistake {
        title: "the residual is not normalised",
        explanation: "It sums to less than 1, and the draw after a rejection has to share all of \
            its probability in proportion. Here {failure}.",
        ..sampling::define_no_renormalise()
    }
}

/// The weight of `token` in a scan of the unnormalised residual that falls back on the proposal.
fn give_remainder_to_proposal(args: SpeculativeArgs, token: usize) -> f64 {
    if token != args.proposed {
        return compute_residual(args.target[token], args.draft[token]);
    }
    args.target
        .iter()
        .zip(args.draft)
        .map(|(target, draft)| target.min(*draft))
        .sum()
}

fn mutate_acceptance(compute_ratio: fn(f64, f64) -> f64) -> Mutation {
    vary(Acceptance(compute_ratio))
}

/// `compute_weight` takes a token's target and draft probabilities.
fn mutate_residual(compute_weight: fn(f64, f64) -> f64) -> Mutation {
    mutate_residual_by_token(move |args, token| {
        compute_weight(args.target[token], args.draft[token])
    })
}

fn mutate_residual_by_token(
    compute_weight: impl Fn(SpeculativeArgs, usize) -> f64 + Send + Sync + 'static,
) -> Mutation {
    vary(Residual(Box::new(compute_weight)))
}

/// Predicts the distribution when the acceptance test and the residual draw use the same `u`.
fn predict_reused_uniform_sample(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let args = SpeculativeArgs::from_input(input);
    let acceptance_probability = args.compute_acceptance_probability(simulator);
    if acceptance_probability >= 1.0 {
        return Ok(Prediction::Correct);
    }
    let residual_probs = normalise_weights(&args.compute_residual_weights(simulator));
    // Position 0 of the scan is the acceptance test. The tokens follow it.
    let thresholds =
        iter::once(acceptance_probability).chain(compute_cumulative_sums(residual_probs));
    let mut probs = compute_scan_probs(thresholds).split_off(1);
    probs[args.proposed] += acceptance_probability;
    Ok(Prediction::Distribution(vec![probs]))
}
