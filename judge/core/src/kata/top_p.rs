//! Sampling from the top-p nucleus.

use decoding_reference::top_p_sample;
use itertools::concat;

use super::truncation_range::compute_expected_top_p;
use super::{Hooks, Kata, Oracle, allow_any_arguments};
use crate::answer::ReturnType;
use crate::input::param::PROBS;
use crate::input::{Input, Param};
use crate::math::rank_tokens;

use crate::mistake::{Mistake, sampling, top_p};

pub(super) static KATA: Kata = Kata {
    name: "top_p",
    function: "top_p_sample",
    params: &[PROBS, Param::fraction("p")],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| {
            let TopPArgs { probs, p } = TopPArgs::from_input(input);
            vec![compute_expected_top_p(probs, p, input.compute_tolerance())]
        },
        draw: |input, rng| {
            let TopPArgs { probs, p } = TopPArgs::from_input(input);
            top_p_sample(probs, p, rng)
        },
    },
    simulate: |input, simulator| {
        let TopPArgs { probs, p } = TopPArgs::from_input(input);
        let kept = simulator.truncate_top_p(rank_tokens(probs), p)?;
        simulator.predict_draw(probs, kept)
    },
    define_mistakes: list_mistakes,
    hooks: Hooks {
        // At p = 1, rounding decides whether the cumulative probability reaches `p`.
        is_ambiguous: |input| TopPArgs::from_input(input).p == 1.0,
        get_top_p: |input| Some(TopPArgs::from_input(input).p),
        ..Hooks::DEFAULT
    },
};

/// The arguments of `top_p` and `nucleus`.
pub(super) struct TopPArgs<'a> {
    pub probs: &'a [f64],
    pub p: f64,
}

impl<'a> TopPArgs<'a> {
    pub(super) fn from_input(input: &'a Input) -> Self {
        Self {
            probs: input["probs"].vector(),
            p: input["p"].number(),
        }
    }
}

fn list_mistakes() -> Vec<Mistake> {
    concat([
        sampling::list_mistakes(),
        top_p::list_nucleus_mistakes(),
        top_p::list_prefix_mistakes(),
        sampling::list_post_truncation_mistakes(),
    ])
}
