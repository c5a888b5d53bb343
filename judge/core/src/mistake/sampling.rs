//! Mistakes in drawing one token from the kept weights. `u` is the sampler's uniform random number
//! in [0, 1).

use itertools::{Itertools, chain, concat, iproduct};
use statrs::distribution::{ContinuousCDF, Normal};

use super::Mutation::Draw;
use super::numeric_types::{define_narrows_input, define_not_a_token};
use super::relabelling::{define_mask_not_unsorted, define_returns_rank};
use super::stages::{compute_stable_softmax, encode_one_hot};
use super::symptoms::define_wrong_weights;
use super::{Detection, Mistake, Mutation, ScanOrder, races, relabelling, symptoms};
use crate::math::{compute_cumulative_sums, find_argmax, find_max, normalise_weights};

/// The numbers of equal steps into which solutions divide [0, 1).
const GRID_SIZES: [f64; 4] = [100.0, 1000.0, 256.0, 10.0];

/// What a scan selects when it finds no position.
const FALLBACKS: [FindFallback; 4] = [
    |weights| Some(weights.len() - 1),
    |_| Some(0),
    |weights| weights.iter().rposition(|weight| *weight > 0.0),
    find_argmax,
];

pub(crate) fn define_uniform() -> Mistake {
    Mistake {
        id: "draw-uniform",
        title: "every kept token is equally likely",
        explanation: "The cut decides who may be drawn, and the probabilities still decide how \
            often. Here {failure}.",
        detection: combine_with_scan_orders(
            [Support::AllPositions, Support::PositiveWeights],
            draw_uniformly,
        ),
    }
}

pub(crate) fn define_probs_as_logits() -> Mistake {
    let supports = [Support::AllPositions, Support::PositiveWeights];
    Mistake {
        id: "draw-probs-as-logits",
        title: "probabilities are treated as logits",
        explanation: "Softmax and Gumbel noise belong on logarithms, and on probabilities they \
            make the tokens nearly equal. Here {failure}.",
        detection: combine_with_scan_orders(
            iproduct!(supports, [false, true]),
            |weights, (support, normalises_first)| {
                if normalises_first {
                    return draw_from_softmax(&normalise_weights(weights), support);
                }
                draw_from_softmax(weights, support)
            },
        ),
    }
}

pub(crate) fn define_no_renormalise() -> Mistake {
    let no_fallback: FindFallback = |_| None;
    Mistake {
        id: "top-p-no-renormalise",
        title: "the kept probabilities are not renormalised",
        explanation: "The kept tokens cover only {covered}. What is left over has to be \
                shared among them in proportion, and here {failure}.",
        detection: combine_with_scan_orders(
            chain(FALLBACKS, [no_fallback]),
            |weights, find_fallback| apply_fallback(weights.to_vec(), find_fallback(weights)),
        ),
    }
}

/// Lists the mistakes that follow a truncation, for the katas that share the ids of `top_p`. The
/// list ends with the symptoms, so it comes last in a kata's mistakes.
pub(crate) fn list_post_truncation_mistakes() -> Vec<Mistake> {
    concat([
        vec![
            define_returns_rank(),
            define_mask_not_unsorted(),
            define_no_renormalise(),
            define_uniform().with_id("top-p-uniform"),
            define_probs_as_logits(),
        ],
        relabelling::list_mistakes(),
        relabelling::list_kept_set_mistakes(),
        list_rare_mistakes(),
        symptoms::list_row_symptoms(),
    ])
}

/// Lists the mistakes that have the same id in every sampler.
pub(crate) fn list_mistakes() -> Vec<Mistake> {
    concat([
        list_scan_mistakes(),
        races::list_mistakes(),
        vec![define_narrows_input(), define_not_a_token()],
    ])
}

/// Lists the rarer mistakes of a draw. A kata lists them last, since another mistake with the same
/// behaviour usually describes it better.
pub(crate) fn list_rare_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "draw-constant-position",
            title: "the same position is returned, whatever the random number",
            explanation: "Look for a scan that does not stop at its first hit, or a comparison \
                that runs the wrong way. Here {failure}.",
            detection: combine_with_scan_orders(&FALLBACKS[..3], |weights, find_position| {
                encode_one_hot(weights.len(), find_position(weights))
            }),
        },
        Mistake {
            id: "draw-reversed-comparison",
            title: "the scan stops at a running total below u, not above it",
            explanation: "The first position then takes every u that is not its own, and the \
                later ones are never reached in order. Here {failure}.",
            detection: combine_with_scan_orders(FALLBACKS, |weights, find_fallback| {
                let mut probs = vec![0.0; weights.len()];
                probs[0] = 1.0 - normalise_weights(weights)[0];
                apply_fallback(probs, find_fallback(weights))
            }),
        },
        Mistake {
            id: "draw-nearest-total",
            title: "the running total nearest to u wins, not the first above it",
            explanation: "A token owns the stretch that ends at its total, not the one around \
                it. Here {failure}.",
            detection: mutate_draw(|weights| {
                let sums = compute_cumulative_sums(normalise_weights(weights)).chain([1.0]);
                compute_scan_probs(sums.tuple_windows().map(|(low, high)| low.midpoint(high)))
            }),
        },
        Mistake {
            id: "draw-wrong-range",
            title: "the random point does not cover the running totals evenly",
            explanation: "It has to be uniform between 0 and the last running total, which it is \
                compared with. Here {failure}.",
            detection: combine_with_scan_orders(WRONG_RANGES, |weights, compute_threshold| {
                let totals = WeightTotals {
                    mass: weights.iter().sum(),
                    max_weight: find_max(weights),
                    count: weights.len() as f64,
                };
                let sums = compute_cumulative_sums(weights.iter().copied());
                compute_scan_probs(sums.map(|sum| compute_threshold(sum, totals)))
            }),
        },
        Mistake {
            id: "draw-cumulative-weights",
            title: "the running totals serve as the weights",
            explanation: "A draw that takes weights adds them up itself, so it needs the \
                probabilities. Here {failure}.",
            detection: mutate_draw(|weights| {
                normalise_weights(&compute_cumulative_sums(weights.iter().copied()).collect_vec())
            }),
        },
        Mistake {
            detection: Detection::Variants(vec![
                map_weights(|weight| weight * weight),
                map_weights(f64::sqrt),
                map_weights(f64::recip),
                map_weights(|weight| 1.0 - weight),
                map_weights(|weight| -weight.ln()),
            ]),
            ..define_wrong_weights()
        },
    ]
}

fn list_scan_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "draw-argmax",
            title: "the most probable token is returned every time",
            explanation: "A sampler gives every kept token its share, so look at both the cut \
                and the draw. Here {failure}.",
            detection: mutate_draw(|weights| encode_one_hot(weights.len(), find_argmax(weights))),
        },
        Mistake {
            id: "draw-no-running-total",
            title: "u is compared with each probability, not with their running total",
            explanation: "Each token needs a stretch of [0, 1) of its own, but yours all start at \
                0 and overlap. Here {failure}.",
            detection: combine_with_scan_orders(FALLBACKS, |weights, find_fallback| {
                let thresholds = normalise_weights(weights);
                apply_fallback(scan_thresholds(thresholds), find_fallback(weights))
            }),
        },
        Mistake {
            id: "draw-fresh-u-each-token",
            title: "a new random number is taken at each token",
            explanation: "One u has to serve the whole scan, or early tokens get extra chances at \
                the expense of late ones. Here {failure}.",
            detection: combine_with_scan_orders(
                iproduct!([true, false], FALLBACKS),
                |weights, (is_cumulative, find_fallback)| {
                    let mut thresholds = normalise_weights(weights);
                    if is_cumulative {
                        thresholds = compute_cumulative_sums(thresholds).collect();
                    }
                    apply_fallback(run_independent_trials(thresholds), find_fallback(weights))
                },
            ),
        },
        Mistake {
            id: "draw-compares-before-adding",
            title: "each token gets the share of its neighbour in the scan",
            explanation: "The position that the scan finds is off by one, as when u is tested \
                before the token's own probability is added. Here {failure}.",
            detection: combine_with_scan_orders(iproduct!([1, -1], FALLBACKS), shift_positions),
        },
        Mistake {
            id: "draw-coarse-tickets",
            title: "the draw has too few possible values",
            explanation: "Probabilities, or u itself, are rounded to a coarse grid, which moves \
                mass between tokens and can lose the rare ones. Here {failure}.",
            detection: combine_with_scan_orders(
                iproduct!(GRID_SIZES, Quantisation::ALL),
                |weights, (grid_size, quantisation)| draw_on_grid(weights, grid_size, quantisation),
            ),
        },
    ]
}

/// Draws each positive weight in proportion to `map(weight)`.
fn map_weights(map: fn(f64) -> f64) -> Mutation {
    let map_positive = move |weight: &f64| if *weight > 0.0 { map(*weight) } else { 0.0 };
    Draw(
        ScanOrder::ByRank,
        Box::new(move |weights| {
            if weights.len() == 1 {
                return vec![1.0];
            }
            normalise_weights(&weights.iter().map(map_positive).collect_vec())
        }),
    )
}

#[derive(Clone, Copy)]
struct WeightTotals {
    mass: f64,
    max_weight: f64,
    count: f64,
}

/// Takes a running total. Returns the value of `u` below which the scan stops there.
type ComputeThreshold = fn(f64, WeightTotals) -> f64;

const WRONG_RANGES: [ComputeThreshold; 5] = [
    |sum, totals| sum / (totals.mass * totals.mass),
    |sum, totals| sum * totals.mass,
    |sum, totals| sum / totals.max_weight,
    |sum, totals| sum / totals.mass / totals.count,
    |sum, totals| Normal::standard().cdf(sum / totals.mass),
];

/// Gives each position's probability to the one `offset` further on. If there is none, `overflow`
/// finds the position that is selected.
fn shift_positions(weights: &[f64], (offset, overflow): (isize, FindFallback)) -> Vec<f64> {
    let mut probs = vec![0.0; weights.len()];
    for (position, prob) in normalise_weights(weights).into_iter().enumerate() {
        if let Some(shifted) = probs.get_mut(position.wrapping_add_signed(offset)) {
            *shifted = prob;
        }
    }
    apply_fallback(probs, overflow(weights))
}

/// Builds one variant for each pair of a parameter and a scan order. `draw` takes the weights and
/// the parameter.
fn combine_with_scan_orders<P: Copy + Send + Sync + 'static>(
    parameters: impl IntoIterator<Item = P>,
    draw: fn(&[f64], P) -> Vec<f64>,
) -> Detection {
    let variants = iproduct!(parameters, ScanOrder::ALL)
        .map(|(parameter, order)| Draw(order, Box::new(move |weights| draw(weights, parameter))));
    Detection::Variants(variants.collect())
}

/// Builds one variant for each scan order.
fn mutate_draw(draw: fn(&[f64]) -> Vec<f64>) -> Detection {
    Detection::Variants(
        ScanOrder::ALL
            .map(|order| Draw(order, Box::new(draw)))
            .into(),
    )
}

/// Returns the probability that each position is the first whose threshold exceeds `u`. The last
/// position is also selected if no threshold does.
pub(crate) fn compute_scan_probs(thresholds: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let probs = scan_thresholds(thresholds);
    let last_position = probs.len().checked_sub(1);
    apply_fallback(probs, last_position)
}

/// Returns the probability that each position is the first whose threshold exceeds `u`.
fn scan_thresholds(thresholds: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut probs = Vec::new();
    let mut assigned_mass = 0.0;
    for threshold in thresholds {
        let probability = (threshold.min(1.0) - assigned_mass).max(0.0);
        assigned_mass += probability;
        probs.push(probability);
    }
    probs
}

/// Like [`scan_thresholds`], but with an independent `u` for each threshold.
fn run_independent_trials(thresholds: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut probs = Vec::new();
    let mut remaining_mass = 1.0;
    for threshold in thresholds {
        let probability = remaining_mass * threshold.min(1.0);
        remaining_mass -= probability;
        probs.push(probability);
    }
    probs
}

/// Gives the probability that no position is selected to `fallback`, if there is one.
fn apply_fallback(mut probs: Vec<f64>, fallback: Option<usize>) -> Vec<f64> {
    if let Some(position) = fallback {
        probs[position] += 1.0 - probs.iter().sum::<f64>();
    }
    probs
}

/// The positions that a mistaken draw can select.
#[derive(Clone, Copy, PartialEq)]
enum Support {
    AllPositions,
    PositiveWeights,
}

impl Support {
    fn includes(self, weight: f64) -> bool {
        self == Self::AllPositions || weight > 0.0
    }
}

fn draw_uniformly(weights: &[f64], support: Support) -> Vec<f64> {
    let indicators: Vec<f64> = weights
        .iter()
        .map(|weight| f64::from(support.includes(*weight)))
        .collect();
    normalise_weights(&indicators)
}

fn draw_from_softmax(weights: &[f64], support: Support) -> Vec<f64> {
    let mut logits = weights.to_vec();
    for logit in &mut logits {
        if !support.includes(*logit) {
            *logit = f64::NEG_INFINITY;
        }
    }
    compute_stable_softmax(&logits, 1.0)
}

/// Takes the weights. Returns the position that is selected when `u` exceeds their sum.
type FindFallback = fn(&[f64]) -> Option<usize>;

/// The value that a solution rounds to a grid, and the direction in which it rounds.
#[derive(Clone, Copy)]
enum Quantisation {
    RoundProbabilities,
    FloorProbabilities,
    FloorUniformSample,
    RoundUniformSample,
}

impl Quantisation {
    const ALL: [Self; 4] = [
        Self::RoundProbabilities,
        Self::FloorProbabilities,
        Self::FloorUniformSample,
        Self::RoundUniformSample,
    ];
}

fn draw_on_grid(weights: &[f64], grid_size: f64, quantisation: Quantisation) -> Vec<f64> {
    let probs = normalise_weights(weights);
    let scaled_probs = probs.iter().map(|prob| prob * grid_size);
    // The number of grid points below each cumulative sum, with a tolerance for rounding error.
    let point_counts =
        compute_cumulative_sums(probs.iter().copied()).map(|sum| (sum * grid_size - 1e-9).ceil());
    match quantisation {
        Quantisation::RoundProbabilities => {
            normalise_weights(&scaled_probs.map(f64::round).collect::<Vec<_>>())
        }
        Quantisation::FloorProbabilities => {
            normalise_weights(&scaled_probs.map(f64::floor).collect::<Vec<_>>())
        }
        Quantisation::FloorUniformSample => {
            compute_scan_probs(point_counts.map(|count| count / grid_size))
        }
        Quantisation::RoundUniformSample => {
            compute_scan_probs(point_counts.map(|count| (count - 0.5).max(0.0) / grid_size))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scan_skips_covered_thresholds_and_falls_back_to_the_last_position() {
        assert_eq!(
            compute_scan_probs([0.5, 0.25, 0.75, 0.0]),
            [0.5, 0.0, 0.25, 0.25]
        );
    }
}
