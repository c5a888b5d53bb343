//! Mistakes in converting logits and a temperature into probabilities.

use std::f64::consts::{LN_2, LN_10};

use itertools::{chain, iproduct};

use super::Detection::Variants;
use super::Mutation::Softmax;
use super::simulator::EffectiveTemperature;
use super::stages::{compute_naive_softmax, compute_stable_softmax, encode_one_hot};
use super::{Mistake, Mutation, vary};
use crate::math::{find_argmax, find_max, normalise_weights};

/// Values that solutions add to the temperature.
const TEMPERATURE_EPSILONS: [f64; 7] = [1e-6, 1e-5, 1e-7, 1e-8, 1e-9, 1e-10, 1e-4];
/// Temperatures below which solutions clamp the temperature or switch to greedy decoding.
const MIN_TEMPERATURES: [f64; 4] = [1e-5, 1e-4, 1e-3, 1e-2];
/// Values that solutions put in place of a logit of `-inf`.
const FINITE_REPLACEMENTS: [f64; 6] = [0.0, -50.0, -100.0, -700.0, -1e3, -1e4];
/// Values that solutions add to a probability before they take its logarithm.
const LOG_EPSILONS: [f64; 5] = [1e-8, 1e-9, 1e-10, 1e-12, 1e-20];
/// Magnitudes to which solutions clip logits.
const CLIP_LIMITS: [f64; 11] = [
    700.0, 709.0, 500.0, 100.0, 88.0, 80.0, 50.0, 30.0, 60.0, 20.0, 10.0,
];

pub(crate) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "temperature-ignored",
            title: "the temperature has no effect",
            explanation: "At temperature {temperature} it has to divide every logit, before exp. \
                Dividing only the shift or the exponentials cancels when they are normalised. \
                Here {failure}.",
            detection: Variants(vec![
                map_temperature(|_| 1.0),
                mutate_exponent(|logit, max_logit, temperature| logit - max_logit / temperature),
            ]),
        },
        Mistake {
            id: "temperature-twice",
            title: "the temperature is applied twice",
            explanation: "At temperature {temperature} the result is what its square gives: \
                {failure}. Look for two places that divide by it.",
            detection: Variants(vec![map_temperature(|temperature| {
                temperature * temperature
            })]),
        },
        Mistake {
            id: "temperature-multiplied",
            title: "the temperature acts in the opposite direction",
            explanation: "A temperature below 1 should sharpen the distribution and one above 1 \
                flatten it. Yours gives what multiplying the logits by {temperature} does, so \
                {failure}.",
            detection: Variants(vec![map_temperature(f64::recip)]),
        },
        Mistake {
            id: "softmax-twice",
            title: "softmax is applied to values that are already probabilities",
            explanation: "Probabilities lie between 0 and 1, so a second softmax makes them nearly \
                equal. Here {failure}.",
            detection: Variants(vec![
                Softmax(Box::new(|logits, temperature| {
                    compute_stable_softmax(&compute_stable_softmax(logits, temperature), 1.0)
                })),
                Softmax(Box::new(|logits, temperature| {
                    compute_stable_softmax(&compute_stable_softmax(logits, 1.0), temperature)
                })),
                Softmax(Box::new(|logits, temperature| {
                    let max_logit = find_max(logits);
                    let weights: Vec<f64> = logits
                        .iter()
                        .map(|logit| (logit - max_logit).exp())
                        .collect();
                    compute_stable_softmax(&weights, temperature)
                })),
            ]),
        },
        Mistake {
            id: "softmax-no-shift",
            title: "the exponentials overflow or vanish",
            explanation: "exp is infinite above about 709 and zero below about -745, and here the \
                best logit over the temperature is {best_scaled}. Softmax is the same if every \
                logit moves by one amount, so choose a shift that keeps exp safe.",
            detection: Variants(vec![mutate_shift(|_| 0.0)]),
        },
        Mistake {
            id: "softmax-max-from-zero",
            title: "the exponentials vanish when every logit is very negative",
            explanation: "Here the best logit over the temperature is {best_scaled}, and the \
                shift has to bring it to 0. Look for a maximum that starts at 0, or a shift that \
                applies to large logits only.",
            detection: Variants(vec![
                mutate_shift(|logits| find_max(logits).max(0.0)),
                mutate_shift(|logits| find_max(logits).abs()),
            ]),
        },
        Mistake {
            id: "softmax-shift-unscaled",
            title: "the shift is not on the same scale as the logits",
            explanation: "The best logit is {best_logit}, but divided by the temperature it is \
                {best_scaled}. The call fails where subtracting the first from the second makes \
                exp overflow or vanish.",
            detection: Variants(vec![
                mutate_exponent(|logit, max_logit, temperature| logit / temperature - max_logit),
                mutate_exponent(|logit, max_logit, temperature| {
                    (logit - max_logit / temperature) / temperature
                }),
            ]),
        },
        Mistake {
            id: "softmax-shift-by-min",
            title: "the shift does not bring the largest logit to 0",
            explanation: "Only that shift keeps exp from overflowing or vanishing, and a shift \
                by -inf gives NaN. Here {failure}.",
            detection: Variants(vec![
                mutate_shift(|logits| logits.iter().copied().fold(f64::INFINITY, f64::min)),
                mutate_shift(|logits| logits.iter().sum::<f64>() / logits.len() as f64),
                mutate_shift(|logits| logits[0]),
                mutate_shift(|logits| logits.iter().map(|logit| logit.abs()).fold(0.0, f64::max)),
                mutate_shift(|logits| {
                    logits
                        .iter()
                        .filter(|logit| logit.is_finite())
                        .map(|logit| logit.abs())
                        .fold(0.0, f64::max)
                }),
            ]),
        },
        Mistake {
            id: "softmax-clips-logits",
            title: "logits beyond some limit count as equal",
            explanation: "Here the best logit over the temperature is {best_scaled}. Clipping \
                loses the differences between logits, and a common shift avoids overflow and \
                keeps them.",
            detection: Variants(
                iproduct!(CLIP_LIMITS, ClipTarget::ALL)
                    .map(|(limit, target)| clip_logits(limit, target))
                    .collect(),
            ),
        },
        Mistake {
            id: "temperature-epsilon",
            title: "a very small temperature acts as a larger one",
            explanation: "Beside a temperature as small as {temperature}, an epsilon or a lower \
                bound is no longer negligible. Here {failure}.",
            detection: Variants(
                chain(
                    TEMPERATURE_EPSILONS
                        .map(|epsilon| map_temperature(move |value| value + epsilon)),
                    MIN_TEMPERATURES.map(|bound| map_temperature(move |value| value.max(bound))),
                )
                .collect(),
            ),
        },
        Mistake {
            id: "softmax-tiny-is-one-hot",
            title: "a tiny temperature is treated as greedy",
            explanation: "Even at temperature {temperature}, logits that are equal or nearly so \
                share the mass. Here {failure}.",
            detection: Variants(MIN_TEMPERATURES.map(use_argmax_below).into()),
        },
        Mistake {
            id: "temperature-as-power",
            title: "the exponentials overflow or vanish before the temperature acts",
            explanation: "At temperature {temperature}, a power of a probability can be 0 or \
                infinite where the answer is not. Divide the shifted logits, and take exp last. \
                Here {failure}.",
            detection: Variants(vec![
                raise_to_power(|logits| compute_stable_softmax(logits, 1.0)),
                raise_to_power(|logits| logits.iter().map(|logit| logit.exp()).collect()),
                raise_to_power(|logits| {
                    let max_logit = find_max(logits);
                    logits
                        .iter()
                        .map(|logit| (logit - max_logit).exp())
                        .collect()
                }),
                Softmax(Box::new(|logits, temperature| {
                    let raise_in_single_precision =
                        |prob: f64| f64::from(prob.powf(temperature.recip()) as f32);
                    normalise_weights(
                        &compute_stable_softmax(logits, 1.0)
                            .into_iter()
                            .map(raise_in_single_precision)
                            .collect::<Vec<_>>(),
                    )
                })),
            ]),
        },
        Mistake {
            id: "temperature-wrong-factor",
            title: "the logits are not divided by the temperature itself",
            explanation: "At temperature {temperature} the result is that of another \
                temperature, as with a power of 2 or 10 in place of exp. Here {failure}.",
            detection: Variants(vec![
                map_temperature(|temperature| temperature / LN_2),
                map_temperature(|temperature| temperature / LN_10),
                map_temperature(|temperature| temperature + 1.0),
                map_temperature(f64::sqrt),
            ]),
        },
        Mistake {
            id: "softmax-reversed",
            title: "the smallest logit gets the most probability",
            explanation: "A larger logit means a likelier token, so check the sign of the \
                exponent. Here {failure}.",
            detection: Variants(vec![mutate_exponent(|logit, max_logit, temperature| {
                (max_logit - logit) / temperature
            })]),
        },
        Mistake {
            id: "softmax-divides-by-max",
            title: "the logits are divided by their maximum, not shifted by it",
            explanation: "A common shift leaves a softmax unchanged, and a common factor acts as \
                a temperature. Here {failure}.",
            detection: Variants(vec![
                mutate_exponent(|logit, max_logit, temperature| logit / max_logit / temperature),
                mutate_exponent(|logit, max_logit, _| logit / max_logit),
            ]),
        },
        Mistake {
            id: "softmax-without-exp",
            title: "the weights are not exponentials of the logits",
            explanation: "A token's weight is exp of its logit over the temperature. Here \
                {failure}.",
            detection: Variants(vec![
                Softmax(Box::new(|logits, _| normalise_weights(logits))),
                Softmax(Box::new(|logits, _| {
                    let max_logit = find_max(logits);
                    normalise_weights(
                        &logits
                            .iter()
                            .map(|logit| logit - max_logit)
                            .collect::<Vec<_>>(),
                    )
                })),
            ]),
        },
        Mistake {
            id: "softmax-revives-impossible",
            title: "a logit of -inf gets some probability",
            explanation: "Such a token is ruled out at every temperature, and exp of -inf is 0 \
                without any help. Here {failure}.",
            detection: Variants(FINITE_REPLACEMENTS.map(replace_impossible_logits).into()),
        },
        Mistake {
            id: "softmax-log-epsilon",
            title: "very improbable tokens get too much probability",
            explanation: "A constant that is added before a logarithm puts a floor under every \
                logit, and a high temperature magnifies it. Here {failure}.",
            detection: Variants(LOG_EPSILONS.map(pad_probabilities).into()),
        },
    ]
}

fn map_temperature(map: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Mutation {
    vary(EffectiveTemperature(Box::new(map)))
}

/// `compute_exponent` takes a logit, the largest logit and the temperature.
fn mutate_exponent(compute_exponent: fn(f64, f64, f64) -> f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let max_logit = find_max(logits);
        compute_naive_softmax(logits, |logit| {
            compute_exponent(logit, max_logit, temperature)
        })
    }))
}

/// Raises `compute_weights(logits)` to the power 1 / temperature, and normalises.
fn raise_to_power(compute_weights: fn(&[f64]) -> Vec<f64>) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let mut weights = compute_weights(logits);
        for weight in &mut weights {
            *weight = weight.powf(temperature.recip());
        }
        normalise_weights(&weights)
    }))
}

fn pad_probabilities(epsilon: f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let probs = compute_stable_softmax(logits, 1.0);
        let padded_logits: Vec<f64> = probs.iter().map(|prob| (prob + epsilon).ln()).collect();
        compute_stable_softmax(&padded_logits, temperature)
    }))
}

fn replace_impossible_logits(replacement: f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let replace = |logit: &f64| {
            if logit.is_finite() {
                *logit
            } else {
                replacement
            }
        };
        compute_stable_softmax(&logits.iter().map(replace).collect::<Vec<_>>(), temperature)
    }))
}

/// Subtracts `compute_shift(logits)` from each logit, in place of the maximum.
fn mutate_shift(compute_shift: fn(&[f64]) -> f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        let shift = compute_shift(logits);
        compute_naive_softmax(logits, |logit| (logit - shift) / temperature)
    }))
}

/// The values that a solution clips. "Scaled" means divided by the temperature.
#[derive(Clone, Copy)]
enum ClipTarget {
    Scaled,
    ScaledIfFinite,
    Unscaled,
}

impl ClipTarget {
    const ALL: [Self; 3] = [Self::Scaled, Self::ScaledIfFinite, Self::Unscaled];
}

fn clip_logits(limit: f64, target: ClipTarget) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        compute_naive_softmax(logits, |logit| {
            let scaled_logit = logit / temperature;
            match target {
                ClipTarget::ScaledIfFinite if scaled_logit.is_infinite() => scaled_logit,
                ClipTarget::Scaled | ClipTarget::ScaledIfFinite => {
                    scaled_logit.clamp(-limit, limit)
                }
                ClipTarget::Unscaled => logit.clamp(-limit, limit) / temperature,
            }
        })
    }))
}

fn use_argmax_below(min_temperature: f64) -> Mutation {
    Softmax(Box::new(move |logits, temperature| {
        if temperature < min_temperature {
            return encode_one_hot(logits.len(), find_argmax(logits));
        }
        compute_stable_softmax(logits, temperature)
    }))
}
