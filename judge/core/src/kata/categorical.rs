//! Sampling from a distribution without truncation.

use decoding_reference::categorical_sample;
use itertools::concat;

use super::{Hooks, Kata, Oracle, allow_any_arguments};
use crate::answer::ReturnType;
use crate::input::Input;
use crate::input::param::PROBS;
use crate::math::rank_tokens;
use crate::mistake::{Mistake, relabelling, sampling, symptoms};
use crate::stats::ExpectedDistribution;

pub(super) static KATA: Kata = Kata {
    name: "categorical",
    function: "categorical_sample",
    params: &[PROBS],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| vec![ExpectedDistribution::untruncated(get_probs(input))],
        draw: |input, rng| categorical_sample(get_probs(input), rng),
    },
    simulate: |input, simulator| {
        let probs = get_probs(input);
        simulator.predict_draw(probs, rank_tokens(probs))
    },
    define_mistakes: list_mistakes,
    hooks: Hooks::DEFAULT,
};

fn get_probs(input: &Input) -> &[f64] {
    input["probs"].vector()
}

fn list_mistakes() -> Vec<Mistake> {
    concat([
        sampling::list_mistakes(),
        vec![
            sampling::define_uniform(),
            sampling::define_probs_as_logits(),
            relabelling::define_returns_rank(),
        ],
        relabelling::list_mistakes(),
        sampling::list_rare_mistakes(),
        symptoms::list_uncut_symptoms(),
    ])
}
