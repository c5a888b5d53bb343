//! The known mistakes of `pipeline`.

use itertools::concat;
use judge_driver::Value;

use super::{PipelineArgs, simulate_top_k};
use crate::math::rank_tokens;
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::{Algorithm, Arguments, Stages};
use crate::mistake::stages::{
    compute_nucleus_size, compute_stable_softmax, encode_one_hot, find_last_argmax,
    renormalise_tokens, replace_weights, sum_weights, truncate_top_k, truncate_top_p,
};
use crate::mistake::{
    Mistake, Mutation, Prediction, Simulator, StageResult, WeightedTokens, sampling, softmax,
    top_k, top_p,
};

/// Values that solutions assign to a removed logit, in place of `-inf`.
const FINITE_MASKS: [f64; 4] = [-1e9, -1e4, -1e6, -1e8];
/// Values that solutions substitute for temperature 0.
const TINY_TEMPERATURES: [f64; 6] = [1e-6, 1e-8, 1e-10, 1e-12, 1e-5, 1e-300];

pub(super) fn list_mistakes() -> Vec<Mistake> {
    concat([
        sampling::list_mistakes(),
        list_composition_mistakes(),
        list_special_value_mistakes(),
        softmax::list_mistakes(),
        top_k::list_mistakes(),
        top_p::list_nucleus_mistakes(),
        top_p::list_prefix_mistakes(),
        sampling::list_post_truncation_mistakes(),
    ])
}

/// Lists the mistakes in the order of the stages, and in the values passed between them.
fn list_composition_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "pipeline-temperature-last",
            title: "top-p is measured before the temperature",
            explanation: "Temperature {temperature} changes the probabilities, and so how many \
                tokens it takes to reach p = {p}. In this task the temperature comes first.",
            detection: Variants(vec![mutate_kept_tokens(|args, simulator| {
                let kept = apply_top_k_and_top_p(
                    args,
                    simulator,
                    &compute_stable_softmax(args.logits, 1.0),
                )?;
                Ok(replace_weights(
                    kept,
                    &simulator.compute_softmax(args.logits, args.temperature)?,
                ))
            })]),
        },
        Mistake {
            id: "pipeline-final-draw-untempered",
            title: "the draw ignores the temperature",
            explanation: "The cuts are those of temperature {temperature}, but the weights of \
                the kept tokens are those of temperature 1. Here {failure}.",
            detection: Variants(vec![mutate_kept_tokens(|args, simulator| {
                let kept = apply_top_k_and_top_p(args, simulator, &compute_probs(args))?;
                Ok(replace_weights(
                    kept,
                    &compute_stable_softmax(args.logits, 1.0),
                ))
            })]),
        },
        Mistake {
            id: "pipeline-top-p-first",
            title: "top-p is measured on the full distribution",
            explanation: "After top-k with k = {k} the survivors are renormalised, and p = {p} \
                then keeps {kept}. Skipping that step, or cutting by p first, keeps more.",
            detection: Variants(vec![mutate_kept_tokens(|args, simulator| {
                let probs = simulator.compute_softmax(args.logits, args.temperature)?;
                let nucleus = apply_top_p(args, simulator, rank_tokens(&probs))?;
                simulate_top_k(simulator, nucleus, args.k)
            })]),
        },
        Mistake {
            id: "pipeline-tail-cut-unnormalised",
            title: "1 - p is cut from the tail without renormalising",
            explanation: "After top-k with k = {k} the total is below 1, so taking away 1 - {p} of \
                it takes too much, or even all. Here {failure}.",
            detection: Variants(vec![
                remove_unnormalised_tail(0),
                remove_unnormalised_tail(1),
            ]),
        },
        Mistake {
            id: "pipeline-mask-near-zero",
            title: "removed tokens act as if their logit were 0",
            explanation: "A logit of 0 is an ordinary one, with weight exp(0) = 1, and the best \
                logit here is {best_logit}. So {failure}.",
            detection: Variants(list_mask_variants(0.0)),
        },
        Mistake {
            id: "pipeline-finite-mask",
            title: "removed tokens act as if their logit were finite",
            explanation: "Divided by temperature {temperature}, even the best logit is \
                {best_scaled}, which is below your mask. Only -inf is below everything.",
            detection: Variants(concat(FINITE_MASKS.map(list_mask_variants))),
        },
        Mistake {
            id: "pipeline-top-p-unnormalised",
            title: "p is compared with a running total of values that are not probabilities",
            explanation: "The total has to add up the softmax of the tokens that top-k leaves. \
                With p = {p}, {kept} should stay.",
            detection: Variants(vec![
                measure_top_p_on(|scaled_logit, _| scaled_logit),
                measure_top_p_on(|scaled_logit, max_scaled| (scaled_logit - max_scaled).exp()),
            ]),
        },
        Mistake {
            id: "pipeline-draw-tempered-twice",
            title: "the draw applies the temperature a second time",
            explanation: "The cuts are those of temperature {temperature}, but the weights of \
                the kept tokens are those of its square. Here {failure}.",
            detection: Variants(vec![mutate_kept_tokens(|args, simulator| {
                let kept = apply_top_k_and_top_p(args, simulator, &compute_probs(args))?;
                Ok(replace_weights(
                    kept,
                    &compute_stable_softmax(args.logits, args.temperature.powi(2)),
                ))
            })]),
        },
        Mistake {
            id: "pipeline-softmax-after-top-k",
            title: "the probabilities that top-k leaves go through softmax again",
            explanation: "Dividing by their sum renormalises them, and a softmax makes them \
                nearly equal. Here {failure}.",
            detection: Variants(vec![mutate_kept_tokens(|args, simulator| {
                let mut kept =
                    truncate_top_k(rank_tokens(&compute_probs(args)), args.count_candidates());
                for entry in &mut kept {
                    entry.weight = entry.weight.exp();
                }
                apply_top_p(args, simulator, renormalise_tokens(kept))
            })]),
        },
    ]
}

/// Lists the mistakes in the handling of `k` = 0, `k` > 0 and `temperature` = 0.
fn list_special_value_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "pipeline-k-zero",
            title: "k = 0 does not turn top-k off",
            explanation: "With k = 0 all {vocabulary} tokens go on to top-p. Here {failure}.",
            detection: Variants(vec![fail_if(|args| args.k == 0 && !args.is_greedy())]),
        },
        Mistake {
            id: "pipeline-k-zero-greedy",
            title: "k = 0 acts as k = 1",
            explanation: "k = 0 turns top-k off, so all {vocabulary} tokens go on to top-p. Yours \
                keeps token {best} alone.",
            detection: Variants(vec![Arguments(Box::new(|input| {
                let k = PipelineArgs::from_input(input).k;
                input.with_argument("k", Value::Count(k.max(1)))
            }))]),
        },
        Mistake {
            id: "pipeline-either-or",
            title: "top-p is skipped when top-k is on",
            explanation: "The two cuts apply one after the other, so with k = {k} and p = {p} only \
                {kept} should stay. Here {failure}.",
            detection: Variants(vec![
                skip_top_p_if(|args| args.k > 0),
                skip_top_p_if(|args| args.k > 0 && args.k < args.logits.len()),
            ]),
        },
        Mistake {
            id: "pipeline-top-k-lost",
            title: "top-k has no effect when top-p is on",
            explanation: "Top-p has to work on what top-k leaves, so with k = {k} and p = {p} \
                only {kept} should stay. Here {failure}.",
            detection: Variants(vec![Arguments(Box::new(|input| {
                if PipelineArgs::from_input(input).p < 1.0 {
                    return input.with_argument("k", Value::Count(0));
                }
                input.clone()
            }))]),
        },
        Mistake {
            id: "pipeline-full-mass-skips-top-k",
            title: "top-k has no effect when p = 1",
            explanation: "p = 1 turns only top-p off, so with k = {k} only {kept} should stay. \
                Here {failure}.",
            detection: Variants(vec![Arguments(Box::new(|input| {
                if PipelineArgs::from_input(input).p == 1.0 {
                    return input.with_argument("k", Value::Count(0));
                }
                input.clone()
            }))]),
        },
        Mistake {
            id: "pipeline-k-off-skips-top-p",
            title: "top-p is skipped when top-k is off",
            explanation: "Each cut has its own switch, so with k = {k} and p = {p} only {kept} \
                should stay. Here {failure}.",
            detection: Variants(vec![
                skip_top_p_if(|args| args.k == 0),
                skip_top_p_if(|args| args.count_candidates() == args.logits.len()),
            ]),
        },
        Mistake {
            id: "pipeline-zero-as-epsilon",
            title: "at temperature 0, equal logits share the draws",
            explanation: "However small a stand-in for 0 is, equal logits still share the mass. \
                At 0 the answer is greedy, which here is always token {best}.",
            detection: Variants(TINY_TEMPERATURES.map(replace_zero_temperature).into()),
        },
        Mistake {
            id: "pipeline-zero-as-one",
            title: "temperature 0 is taken as no scaling",
            explanation: "Temperature 0 is the limit in which the best token takes everything. \
                Here that is always token {best}.",
            detection: Variants(vec![replace_zero_temperature(1.0)]),
        },
        Mistake {
            id: "greedy-last-tie",
            title: "at temperature 0 the last of equal logits wins",
            explanation: "Temperature 0 is greedy, and greedy takes the lowest index among equals. \
                Here that is token {best}.",
            detection: Variants(vec![Algorithm(Box::new(|input| {
                let args = PipelineArgs::from_input(input);
                let probs = encode_one_hot(args.logits.len(), find_last_argmax(args.logits));
                Prediction::Distribution(vec![probs]).only_if(args.is_greedy())
            }))]),
        },
        Mistake {
            id: "pipeline-divides-by-zero",
            title: "temperature 0 is not greedy",
            explanation: "Temperature 0 needs a case of its own, which returns the index of the \
                largest logit. Here that is always token {best}.",
            detection: Variants(vec![fail_if(|args| args.is_greedy())]),
        },
    ]
}

fn compute_probs(args: PipelineArgs) -> Vec<f64> {
    compute_stable_softmax(args.logits, args.temperature)
}

fn apply_top_p(args: PipelineArgs, simulator: Simulator, ranking: WeightedTokens) -> StageResult {
    if args.p < 1.0 {
        return simulator.truncate_top_p(ranking, args.p);
    }
    Ok(ranking)
}

fn apply_top_k_and_top_p(args: PipelineArgs, simulator: Simulator, probs: &[f64]) -> StageResult {
    apply_top_p(
        args,
        simulator,
        simulate_top_k(simulator, rank_tokens(probs), args.k)?,
    )
}

/// Draws from `select_tokens(args, simulator)`, and is correct at temperature 0.
fn mutate_kept_tokens(
    select_tokens: impl Fn(PipelineArgs, Simulator) -> StageResult + Send + Sync + 'static,
) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let args = PipelineArgs::from_input(input);
        if args.is_greedy() {
            return Ok(Prediction::Correct);
        }
        simulator.predict_draw(&compute_probs(args), select_tokens(args, simulator)?)
    }))
}

/// Applies top-p to `compute_value(scaled_logit, max_scaled_logit)` in place of the probabilities.
fn measure_top_p_on(compute_value: fn(f64, f64) -> f64) -> Mutation {
    mutate_kept_tokens(move |args, simulator| {
        let mut ranking = truncate_top_k(rank_tokens(args.logits), args.count_candidates());
        let max_scaled_logit = ranking[0].weight / args.temperature;
        for entry in &mut ranking {
            entry.weight = compute_value(entry.weight / args.temperature, max_scaled_logit);
        }
        Ok(replace_weights(
            apply_top_p(args, simulator, ranking)?,
            &compute_probs(args),
        ))
    })
}

/// Removes a mass of `1 - p` from the top-k tokens. Keeps `min_kept_count` tokens if that is all of
/// their mass.
fn remove_unnormalised_tail(min_kept_count: usize) -> Mutation {
    mutate_kept_tokens(move |args, _| {
        let candidates = truncate_top_k(rank_tokens(&compute_probs(args)), args.count_candidates());
        let remaining_mass = sum_weights(&candidates) - (1.0 - args.p);
        if remaining_mass <= 0.0 {
            return Ok(truncate_top_k(candidates, min_kept_count));
        }
        Ok(truncate_top_p(candidates, remaining_mass))
    })
}

/// Lists the variants that use `mask` in top-k only, in top-p only, and in both.
fn list_mask_variants(mask: f64) -> Vec<Mutation> {
    vec![
        mask_logits(mask, f64::NEG_INFINITY),
        mask_logits(f64::NEG_INFINITY, mask),
        mask_logits(mask, mask),
    ]
}

/// Assigns `top_k_mask` and `top_p_mask` to the scaled logits that each stage removes.
fn mask_logits(top_k_mask: f64, top_p_mask: f64) -> Mutation {
    mutate_kept_tokens(move |args, _| {
        let mut logits: Vec<f64> = args
            .logits
            .iter()
            .map(|logit| logit / args.temperature)
            .collect();
        for entry in &rank_tokens(&logits)[args.count_candidates()..] {
            logits[entry.token] = top_k_mask;
        }
        if args.p < 1.0 {
            let ranking = rank_tokens(&compute_stable_softmax(&logits, 1.0));
            let nucleus_size = compute_nucleus_size(&ranking, args.p);
            // The masked logits are tied, so a cut among them may keep any of them.
            if let Some([last_kept, first_cut]) = ranking.get(nucleus_size - 1..=nucleus_size)
                && top_k_mask.is_finite()
                && logits[last_kept.token] == top_k_mask
                && logits[first_cut.token] == top_k_mask
            {
                return Err(Prediction::UnspecifiedFailure);
            }
            for entry in ranking.iter().skip(nucleus_size) {
                logits[entry.token] = top_p_mask;
            }
        }
        Ok(rank_tokens(&compute_stable_softmax(&logits, 1.0)))
    })
}

fn fail_if(predicate: fn(PipelineArgs) -> bool) -> Mutation {
    Algorithm(Box::new(move |input| {
        Prediction::UnspecifiedFailure.only_if(predicate(PipelineArgs::from_input(input)))
    }))
}

fn skip_top_p_if(predicate: fn(PipelineArgs) -> bool) -> Mutation {
    Arguments(Box::new(move |input| {
        if predicate(PipelineArgs::from_input(input)) {
            return input.with_argument("p", Value::Number(1.0));
        }
        input.clone()
    }))
}

fn replace_zero_temperature(replacement: f64) -> Mutation {
    Arguments(Box::new(move |input| {
        if PipelineArgs::from_input(input).is_greedy() {
            return input.with_argument("temperature", Value::Number(replacement));
        }
        input.clone()
    }))
}
