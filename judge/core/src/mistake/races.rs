//! Mistakes in a draw that gives each token random noise of its own, and takes the largest result.

use std::convert::identity;

use super::Detection::Variants;
use super::Mutation::Draw;
use super::{Mistake, Mutation, ScanOrder};
use crate::math::normalise_weights;

pub(super) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "draw-gumbel-sign",
            title: "the noise of the race acts in the wrong direction",
            explanation: "The frequencies are those of multiplying each probability by \
                exponential noise, or equally of subtracting Gumbel noise. That is right for two \
                tokens and no more. Here {failure}.",
            detection: Variants(vec![run_race(identity, EXPONENTIAL_NOISE)]),
        },
        Mistake {
            id: "draw-uniform-race",
            title: "the race uses noise of the wrong distribution",
            explanation: "The frequencies are those of a race with uniform noise. Only dividing \
                by exponential noise, or adding Gumbel noise to logarithms, makes the winner \
                follow the weights. Here {failure}.",
            detection: Variants(vec![
                run_race(identity, UNIFORM_NOISE),
                run_race(identity, RECIPROCAL_UNIFORM_NOISE),
                run_race(identity, ADDITIVE_UNIFORM_NOISE),
                run_race(f64::exp, ADDITIVE_UNIFORM_NOISE),
            ]),
        },
    ]
}

/// The winner has the largest product of `map_weight(weight)` and its noise.
fn run_race(map_weight: fn(f64) -> f64, noise: Noise) -> Mutation {
    Draw(
        ScanOrder::ByRank,
        Box::new(move |weights| {
            let weights: Vec<f64> = weights.iter().copied().map(map_weight).collect();
            compute_noisy_argmax_probs(&weights, noise)
        }),
    )
}

/// A distribution of multiplicative noise.
#[derive(Clone, Copy)]
struct Noise {
    cdf: fn(f64) -> f64,
    inverse_cdf: fn(f64) -> f64,
}

const EXPONENTIAL_NOISE: Noise = Noise {
    cdf: |x| 1.0 - (-x).exp(),
    inverse_cdf: |u| -(1.0 - u).ln(),
};

const UNIFORM_NOISE: Noise = Noise {
    cdf: |x| x.min(1.0),
    inverse_cdf: |u| u,
};

const RECIPROCAL_UNIFORM_NOISE: Noise = Noise {
    cdf: |x| (1.0 - x.recip()).max(0.0),
    inverse_cdf: |u| (1.0 - u).recip(),
};

/// Adds a uniform number to the logarithm of a weight.
const ADDITIVE_UNIFORM_NOISE: Noise = Noise {
    cdf: |x| x.ln().clamp(0.0, 1.0),
    inverse_cdf: f64::exp,
};

/// Returns the probability that each weight, times independent noise, is the largest. It is
/// integrated with the midpoint rule. The result is empty if there are too many weights.
fn compute_noisy_argmax_probs(weights: &[f64], noise: Noise) -> Vec<f64> {
    const POINT_COUNT: u32 = 400;
    const MAX_WEIGHT_COUNT: usize = 16;
    if weights.len() > MAX_WEIGHT_COUNT {
        return Vec::new();
    }
    let mut integrals = vec![0.0; weights.len()];
    for point in 0..POINT_COUNT {
        let factor = (noise.inverse_cdf)((f64::from(point) + 0.5) / f64::from(POINT_COUNT));
        for (position, weight) in weights.iter().enumerate() {
            let mut probability = 1.0;
            for (other_position, &other_weight) in weights.iter().enumerate() {
                if other_position != position && other_weight > 0.0 {
                    probability *= (noise.cdf)(weight * factor / other_weight);
                }
            }
            integrals[position] += probability;
        }
    }
    normalise_weights(&integrals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noisy_argmax_matches_closed_forms_for_two_weights() {
        // For weights a < b, the first wins with probability a / (a + b) under exponential noise,
        // and a / 2b under uniform noise.
        let weights = [0.2, 0.8];
        assert!((compute_noisy_argmax_probs(&weights, EXPONENTIAL_NOISE)[0] - 0.2).abs() < 2e-4);
        assert!((compute_noisy_argmax_probs(&weights, UNIFORM_NOISE)[0] - 0.125).abs() < 2e-4);
    }
}
