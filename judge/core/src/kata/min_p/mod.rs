//! Sampling from the tokens whose probability is at least `min_p` times the largest.

mod mistakes;

use decoding_reference::{min_p, min_p_sample};

use super::truncation_range::{are_multiples_of_one_64th, is_softmax_round_trip_exact};
use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::ReturnType;
use crate::input::param::PROBS;
use crate::input::{Input, Param};
use crate::math::{find_max, rank_tokens};
use crate::mistake::{Prediction, Simulator, StageResult};
use crate::stats::{ExpectedDistribution, TruncationRange};

pub(super) static KATA: Kata = Kata {
    name: "min_p",
    function: "min_p_sample",
    params: &[
        PROBS,
        Param::number(
            "min_p",
            "0 to 1",
            |min_p| (0.0..=1.0).contains(&min_p),
            0.02..=0.8,
        ),
    ],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| vec![compute_expected_distribution(input)],
        draw: |input, rng| {
            let args = MinPArgs::from_input(input);
            min_p_sample(args.probs, args.min_p, rng)
        },
    },
    simulate,
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks::DEFAULT,
};

/// A token whose probability is this close to the threshold may be kept or dropped. It does not
/// depend on the vocabulary size, because min-p computes no sum.
const THRESHOLD_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy)]
struct MinPArgs<'a> {
    probs: &'a [f64],
    min_p: f64,
}

impl<'a> MinPArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            probs: input["probs"].vector(),
            min_p: input["min_p"].number(),
        }
    }
}

fn compute_expected_distribution(input: &Input) -> ExpectedDistribution {
    let args = MinPArgs::from_input(input);
    let max_prob = find_max(args.probs);
    let tolerance = input.compute_tolerance();
    let is_exact = are_multiples_of_one_64th(args.probs)
        && are_multiples_of_one_64th(&[args.min_p, args.min_p * max_prob])
        && is_softmax_round_trip_exact(args.probs);
    let ratio_error = if tolerance.allows_any_boundary {
        THRESHOLD_TOLERANCE / max_prob + tolerance.tie_width * args.min_p
    } else if is_exact {
        0.0
    } else {
        THRESHOLD_TOLERANCE / max_prob
    };
    let truncate = |ratio: f64| expect_valid(min_p(args.probs, ratio.clamp(0.0, 1.0)));
    let range = TruncationRange {
        narrowest: truncate(args.min_p + ratio_error),
        nominal: truncate(args.min_p),
        widest: truncate(args.min_p - ratio_error),
    };
    ExpectedDistribution::with_tolerance(tolerance, args.probs.to_vec(), range)
}

/// Takes the arguments and the largest probability.
#[derive(Clone, Copy)]
struct Threshold(fn(MinPArgs, f64) -> f64);

/// Takes a token's probability and the threshold. Returns true if the token is kept.
#[derive(Clone, Copy)]
struct Comparison(fn(f64, f64) -> bool);

/// A solution's choice when no token passes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EmptySetFallback {
    Failure,
    BestToken,
    AllTokens,
}

struct WithFallback<T>(T, EmptySetFallback);

fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let args = MinPArgs::from_input(input);
    let mut fallback = EmptySetFallback::Failure;
    let mut threshold = args.min_p * find_max(args.probs);
    if let Some(WithFallback(Threshold(compute_threshold), mutated_fallback)) =
        simulator.get_variation()
    {
        threshold = compute_threshold(args, find_max(args.probs));
        fallback = *mutated_fallback;
    }
    let mut is_kept: fn(f64, f64) -> bool = |prob, threshold| prob >= threshold;
    if let Some(WithFallback(Comparison(compare), mutated_fallback)) = simulator.get_variation() {
        is_kept = *compare;
        fallback = fallback.max(*mutated_fallback);
    }
    let ranking = rank_tokens(args.probs);
    let mut kept = ranking.clone();
    kept.retain(|entry| is_kept(entry.weight, threshold));
    match fallback {
        EmptySetFallback::BestToken if kept.is_empty() => {
            return Simulator::UNMUTATED.predict_draw(args.probs, vec![ranking[0]]);
        }
        EmptySetFallback::AllTokens if kept.is_empty() => kept = ranking,
        _ => {}
    }
    simulator.predict_draw(args.probs, kept)
}
