//! The known mistakes of `min_p`.

use std::any::Any;

use itertools::{concat, iproduct};

use super::EmptySetFallback::{AllTokens, BestToken, Failure};
use super::{Comparison, MinPArgs, Threshold, WithFallback};
use crate::math::{enumerate_weights, find_max, rank_tokens};
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::Stages;
use crate::mistake::stages::truncate_top_p;
use crate::mistake::{Detection, Mistake, Mutation, WeightedTokens, sampling, vary, vary_each};

pub(super) fn list_mistakes() -> Vec<Mistake> {
    concat([
        sampling::list_mistakes(),
        list_own_mistakes(),
        sampling::list_post_truncation_mistakes(),
    ])
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "min-p-first-not-max",
            title: "the threshold is scaled by the first probability, not the largest",
            explanation: "The probabilities are not sorted, and here the largest belongs to \
                token {best}. With min_p = {min_p}, {kept} should stay.",
            detection: combine_with_fallbacks([Threshold(|args, _| args.min_p * args.probs[0])]),
        },
        Mistake {
            id: "min-p-absolute",
            title: "min_p itself is the threshold",
            explanation: "The threshold is min_p = {min_p} times the largest probability, so it \
                falls when the model is unsure. Here {kept} should stay.",
            detection: combine_with_fallbacks([
                Threshold(|args, _| args.min_p),
                Threshold(|args, max_prob| args.min_p.min(max_prob)),
            ]),
        },
        Mistake {
            id: "min-p-wrong-scale",
            title: "the threshold is not min_p times the largest probability",
            explanation: "With min_p = {min_p}, the threshold is that share of the probability \
                of token {best}. Here {kept} should stay.",
            detection: combine_with_fallbacks([
                Threshold(|args, _| args.min_p / args.probs.len() as f64),
                Threshold(|args, max_prob| args.min_p / max_prob),
                Threshold(|args, max_prob| max_prob - args.min_p),
                Threshold(|args, max_prob| args.min_p * max_prob * max_prob),
                Threshold(|args, _| args.min_p * args.probs[args.probs.len() - 1]),
                Threshold(|args, _| {
                    args.min_p
                        * rank_tokens(args.probs)
                            .get(1)
                            .map_or(0.0, |entry| entry.weight)
                }),
                Threshold(|args, max_prob| {
                    args.min_p
                        * args
                            .probs
                            .iter()
                            .position(|prob| *prob == max_prob)
                            .unwrap_or(0) as f64
                }),
            ]),
        },
        Mistake {
            id: "min-p-logit-threshold",
            title: "the threshold is not min_p times the largest probability",
            explanation: "On logits, that product is the largest logit plus ln(min_p). With \
                min_p = {min_p}, {kept} should stay.",
            detection: combine_with_fallbacks([
                Threshold(|args, max_prob| max_prob.powf(args.min_p)),
                Threshold(|args, max_prob| max_prob * (-args.min_p).exp()),
                Threshold(|args, max_prob| max_prob * args.min_p.log10().exp()),
                Threshold(|args, max_prob| max_prob * args.min_p.log2().exp()),
            ]),
        },
        Mistake {
            id: "min-p-reversed",
            title: "the tokens below the threshold are kept",
            explanation: "The comparison runs the wrong way, so even the best token, {best}, is \
                lost. Here {failure}.",
            detection: combine_with_fallbacks([
                Comparison(|prob, threshold| prob < threshold),
                Comparison(|prob, threshold| prob <= threshold),
            ]),
        },
        Mistake {
            id: "min-p-strict",
            title: "a token exactly at the threshold is dropped",
            explanation: "With min_p = {min_p}, token {crossing} lands on the threshold itself. \
                \"At least\" means that it stays.",
            detection: Variants(vec![
                vary(WithFallback(
                    Comparison(|prob, threshold| prob > threshold),
                    Failure,
                )),
                select_tokens(|args| {
                    let max_prob = find_max(args.probs);
                    let mut kept = rank_tokens(args.probs);
                    kept.retain(|entry| {
                        entry.weight > args.min_p * max_prob || entry.weight == max_prob
                    });
                    kept
                }),
                vary(WithFallback(
                    Comparison(|prob, threshold| prob > threshold),
                    BestToken,
                )),
                vary(WithFallback(
                    Comparison(|prob, threshold| prob > threshold),
                    AllTokens,
                )),
            ]),
        },
        Mistake {
            id: "cut-ignored",
            title: "min_p has no effect",
            explanation: "Nothing is cut, although with min_p = {min_p} only {kept} should stay. \
                Here {failure}.",
            detection: vary_each([WithFallback(Comparison(|_, _| true), Failure)]),
        },
        Mistake {
            id: "min-p-order-dependent",
            title: "whether a token stays depends on the tokens before it",
            explanation: "The probabilities are not sorted, so the largest has to be known \
                before any token is tested, and every token has to be tested. Here {failure}.",
            detection: Variants(vec![
                select_tokens(|args| {
                    let mut max_prob = 0.0;
                    let mut kept = enumerate_weights(args.probs.iter().copied());
                    kept.retain(|entry| {
                        max_prob = entry.weight.max(max_prob);
                        entry.weight >= args.min_p * max_prob
                    });
                    kept
                }),
                select_tokens(|args| {
                    let threshold = args.min_p * find_max(args.probs);
                    enumerate_weights(
                        args.probs
                            .iter()
                            .copied()
                            .take_while(|prob| *prob >= threshold),
                    )
                }),
            ]),
        },
        Mistake {
            id: "min-p-as-top-p",
            title: "min_p is compared with a running total",
            explanation: "That is top-p. Here each token is compared with the best one, {best}, \
                and {kept} should stay.",
            detection: Variants(vec![
                select_tokens(|args| truncate_top_p(rank_tokens(args.probs), args.min_p)),
                select_tokens(|args| truncate_top_p(rank_tokens(args.probs), 1.0 - args.min_p)),
            ]),
        },
        Mistake {
            id: "min-p-alters-weights",
            title: "the threshold changes the weights, and does not only cut",
            explanation: "A token either keeps its whole probability or gets none. With min_p = \
                {min_p}, {failure}.",
            detection: Variants(vec![
                map_weights(f64::max),
                map_weights(|prob, threshold| (prob - threshold).max(0.0)),
            ]),
        },
    ]
}

fn combine_with_fallbacks<T: Any + Copy + Send + Sync>(
    values: impl IntoIterator<Item = T>,
) -> Detection {
    vary_each(
        iproduct!(values, [Failure, BestToken, AllTokens])
            .map(|(value, fallback)| WithFallback(value, fallback)),
    )
}

fn select_tokens(select: impl Fn(MinPArgs) -> WeightedTokens + Send + Sync + 'static) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let args = MinPArgs::from_input(input);
        simulator.predict_draw(args.probs, select(args))
    }))
}

/// Keeps every token, with the weight `map(prob, threshold)`.
fn map_weights(map: fn(f64, f64) -> f64) -> Mutation {
    select_tokens(move |args| {
        let threshold = args.min_p * find_max(args.probs);
        enumerate_weights(args.probs.iter().map(|prob| map(*prob, threshold)))
    })
}
