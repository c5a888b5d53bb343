//! Locally typical sampling, which keeps the tokens whose surprisal is nearest to the entropy.

mod mistakes;

use decoding_reference::{entropy, typical, typical_sample};

use super::truncation_range::compute_range_near;
use super::{Hooks, Kata, Oracle, expect_valid};
use crate::answer::ReturnType;
use crate::input::param::PROBS;
use crate::input::{Input, InputError, InputErrorKind, Param};
use crate::math::enumerate_weights;
use crate::mistake::stages::replace_weights;
use crate::mistake::{Prediction, Simulator, StageResult, WeightedTokens};
use crate::stats::ExpectedDistribution;

pub(super) static KATA: Kata = Kata {
    name: "typical",
    function: "typical_sample",
    params: &[PROBS, Param::fraction("mass")],
    validate_constraints: validate_unique_boundary,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| vec![compute_expected_distribution(input)],
        draw: |input, rng| {
            let TypicalArgs { probs, mass } = TypicalArgs::from_input(input);
            typical_sample(probs, mass, rng)
        },
    },
    simulate,
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks {
        // The shared top-p mistakes call the threshold `p`.
        format_template_value: |key, input, _| match key {
            "p" => input.format_argument("mass"),
            _ => None,
        },
        ..Hooks::DEFAULT
    },
};

/// Distances from the entropy that differ by less than this are tied.
const DISTANCE_TOLERANCE: f64 = 1e-5;

struct TypicalArgs<'a> {
    probs: &'a [f64],
    mass: f64,
}

impl<'a> TypicalArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            probs: input["probs"].vector(),
            mass: input["mass"].number(),
        }
    }
}

fn compute_expected_distribution(input: &Input) -> ExpectedDistribution {
    let TypicalArgs { probs, mass } = TypicalArgs::from_input(input);
    let tolerance = input.compute_tolerance();
    let range = compute_range_near(mass, tolerance.margin, |threshold| {
        expect_valid(typical(probs, threshold))
    });
    ExpectedDistribution::with_tolerance(tolerance, probs.to_vec(), range)
}

/// Rejects an input in which the last kept token and another token are equally far from the
/// entropy, on opposite sides. Rounding would decide which of them is kept.
fn validate_unique_boundary(input: &Input) -> Result<(), InputError> {
    let probs = TypicalArgs::from_input(input).probs;
    let expected = compute_expected_distribution(input);
    let support_size = probs.iter().filter(|prob| **prob > 0.0).count();
    if expected.required_count >= support_size {
        return Ok(());
    }
    let entropy = expect_valid(entropy(probs));
    for kept_count in [expected.min_kept_count, expected.max_kept_count] {
        let boundary_prob = probs[expected.allowed[kept_count - 1]];
        let boundary_offset = -boundary_prob.ln() - entropy;
        for prob in probs {
            let offset = -prob.ln() - entropy;
            let is_tied =
                (offset + boundary_offset).abs() < DISTANCE_TOLERANCE && offset != boundary_offset;
            // In a large vocabulary, exchanging two tokens can move less mass than the margin.
            if is_tied && prob.max(boundary_prob) > expected.margin {
                let predicate =
                    "has two tokens equally far from the entropy at the cut. Change one a little";
                return Err(InputError::new(
                    "probs",
                    InputErrorKind::OutOfRange(predicate.into()),
                ));
            }
        }
    }
    Ok(())
}

/// Takes the positive probabilities.
struct Entropy(fn(&[f64]) -> f64);

/// Takes a token's surprisal and the entropy. Returns the token's sort key.
struct Distance(fn(f64, f64) -> f64);

/// Returns the tokens by ascending distance from the entropy, with that distance as their weight.
fn rank_by_distance(probs: &[f64], simulator: Simulator) -> WeightedTokens {
    let entropy = match simulator.get_variation() {
        Some(Entropy(compute_entropy)) => {
            let positive_probs: Vec<f64> =
                probs.iter().copied().filter(|prob| *prob > 0.0).collect();
            compute_entropy(&positive_probs)
        }
        None => expect_valid(entropy(probs)),
    };
    let Distance(compute_distance) = simulator
        .get_variation()
        .unwrap_or(&Distance(|surprisal, entropy| (surprisal - entropy).abs()));
    let mut ranking = enumerate_weights(
        probs
            .iter()
            .map(|prob| compute_distance(-prob.ln(), entropy)),
    );
    ranking.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    ranking
}

fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let TypicalArgs { probs, mass } = TypicalArgs::from_input(input);
    let ranking = replace_weights(rank_by_distance(probs, simulator), probs);
    simulator.predict_draw(probs, simulator.truncate_top_p(ranking, mass)?)
}
