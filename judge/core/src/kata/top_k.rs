//! Sampling from the `k` most probable tokens.

use decoding_reference::{top_k, top_k_sample};
use itertools::concat;

use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::ReturnType;
use crate::input::param::PROBS;
use crate::input::{Input, Param};
use crate::math::rank_tokens;
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::Stages;
use crate::mistake::stages::renormalise_tokens;
use crate::mistake::{
    self, Mistake, Prediction, Simulator, StageResult, relabelling, sampling, symptoms,
};
use crate::stats::{ExpectedDistribution, TruncationRange};

pub(super) static KATA: Kata = Kata {
    name: "top_k",
    function: "top_k_sample",
    params: &[PROBS, Param::count("k", 1, 1..=7)],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| {
            let TopKArgs { probs, k } = TopKArgs::from_input(input);
            let range = TruncationRange::exactly(expect_valid(top_k(probs, k)));
            let tolerance = input.compute_tolerance();
            vec![ExpectedDistribution::with_tolerance(
                tolerance,
                probs.to_vec(),
                range,
            )]
        },
        draw: |input, rng| {
            let TopKArgs { probs, k } = TopKArgs::from_input(input);
            top_k_sample(probs, k, rng)
        },
    },
    simulate: |input, simulator| {
        let TopKArgs { probs, k } = TopKArgs::from_input(input);
        let kept = simulator.truncate_top_k(rank_tokens(probs), k)?;
        simulator.predict_draw(probs, kept)
    },
    define_mistakes: list_mistakes,
    hooks: Hooks::DEFAULT,
};

struct TopKArgs<'a> {
    probs: &'a [f64],
    k: usize,
}

impl<'a> TopKArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            probs: input["probs"].vector(),
            k: input["k"].count(),
        }
    }
}

fn list_mistakes() -> Vec<Mistake> {
    concat([
        sampling::list_mistakes(),
        mistake::top_k::list_mistakes(),
        vec![
            define_returns_rank(),
            sampling::define_no_renormalise().with_id("top-k-no-renormalise"),
            sampling::define_uniform().with_id("top-k-uniform"),
            sampling::define_probs_as_logits().with_id("top-k-softmax-of-probs"),
        ],
        relabelling::list_mistakes(),
        relabelling::list_kept_set_mistakes(),
        vec![Mistake {
            detection: Variants(vec![Stages(Box::new(predict_partition_position))]),
            ..define_returns_rank()
        }],
        sampling::list_rare_mistakes(),
        symptoms::list_row_symptoms(),
    ])
}

fn define_returns_rank() -> Mistake {
    relabelling::define_returns_rank().with_id("top-k-returns-rank")
}

/// Predicts a solution that returns a position in the output of a partial sort, such as
/// `argpartition`, whose order is unspecified.
fn predict_partition_position(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let TopKArgs { probs, k } = TopKArgs::from_input(input);
    let kept = renormalise_tokens(simulator.truncate_top_k(rank_tokens(probs), k)?);
    Ok(Prediction::Shuffled(
        kept.iter().map(|entry| entry.weight).collect(),
    ))
}
