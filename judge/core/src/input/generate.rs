//! Generates random inputs from a parameter list.

use std::ops::RangeInclusive;
use std::sync::Arc;

use judge_driver::Value;
use rand::{Rng, RngExt};

use super::param::USUAL_FRACTIONS;
use super::recipe::generate_hashed_model;
use super::{Input, Param, ParamType};

/// The probability that a token has probability 0 under [`InputProfile::Zeros`].
const ZERO_FRACTION: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputProfile {
    Plain,
    Zeros,
    Ties,
    Longer,
}

impl InputProfile {
    pub const ALL: [Self; 4] = [Self::Plain, Self::Zeros, Self::Ties, Self::Longer];

    pub(crate) fn check_name(self) -> &'static str {
        match self {
            Self::Plain => "short random inputs",
            Self::Zeros => "sparse random inputs",
            Self::Ties => "random inputs with repeated values",
            Self::Longer => "longer random inputs",
        }
    }

    /// The label of this profile's random stream. Changing it changes every seed's inputs.
    pub(crate) fn seed_label(self) -> &'static str {
        match self {
            Self::Plain => "inputs Plain",
            Self::Zeros => "inputs Zeros",
            Self::Ties => "inputs Ties",
            Self::Longer => "inputs Longer",
        }
    }
}

impl Input {
    /// Each argument is in range, but the input may violate a constraint between arguments.
    pub fn generate_random(
        params: &'static [Param],
        profile: InputProfile,
        rng: &mut impl Rng,
    ) -> Self {
        let mut generator = InputGenerator {
            vocabulary_size: match profile {
                InputProfile::Longer => rng.random_range(9..=40),
                _ => rng.random_range(3..=8),
            },
            row_count: rng.random_range(2..=3),
            profile,
            rng,
        };
        let values = params
            .iter()
            .map(|param| generator.generate_value(&param.param_type));
        Self::new(params, values.collect())
    }
}

/// Generates numbers with few digits, so that a learner can compute a failing case by hand.
struct InputGenerator<'a, R> {
    vocabulary_size: usize,
    row_count: usize,
    profile: InputProfile,
    rng: &'a mut R,
}

impl<R: Rng> InputGenerator<'_, R> {
    fn generate_value(&mut self, param_type: &ParamType) -> Value {
        match param_type {
            ParamType::Probs => Value::Vector(self.generate_probs().into()),
            ParamType::Logits => Value::Vector(self.generate_logits().into()),
            ParamType::Rows => {
                Value::Rows((0..self.row_count).map(|_| self.generate_probs()).collect())
            }
            ParamType::RowFractions => {
                let fractions = (0..self.row_count).map(|_| self.generate_number(USUAL_FRACTIONS));
                Value::Vector(fractions.collect())
            }
            ParamType::Number { usual, .. } => Value::Number(self.generate_number(usual.clone())),
            ParamType::Count { usual, .. } => Value::Count(self.rng.random_range(usual.clone())),
            ParamType::Token => Value::Count(self.generate_token()),
            ParamType::OptionalToken => {
                Value::Optional(self.rng.random_bool(0.8).then(|| self.generate_token()))
            }
            ParamType::Tokens { min_length } => {
                let length = self
                    .rng
                    .random_range(*min_length..=3 * self.vocabulary_size);
                Value::Tokens((0..length).map(|_| self.generate_token()).collect())
            }
            ParamType::Model => {
                let zero_fraction = match self.profile {
                    InputProfile::Zeros => ZERO_FRACTION,
                    _ => 0.0,
                };
                let seed = self.rng.random();
                let model = generate_hashed_model(self.vocabulary_size, seed, zero_fraction, 3.0);
                Value::Model(Arc::new(model))
            }
        }
    }

    fn generate_token(&mut self) -> usize {
        match self.profile {
            InputProfile::Ties => self.rng.random_range(0..2),
            _ => self.rng.random_range(0..self.vocabulary_size),
        }
    }

    fn generate_number(&mut self, range: RangeInclusive<f64>) -> f64 {
        round_to_hundredths(self.rng.random_range(range))
    }

    /// Generates a score in `0..=1` for each token, or `-inf` for a token of probability 0. At
    /// least one score is finite.
    fn generate_scores(&mut self) -> Vec<f64> {
        let nonzero_token = self.rng.random_range(0..self.vocabulary_size);
        let mut scores = Vec::new();
        for token in 0..self.vocabulary_size {
            scores.push(match self.profile {
                InputProfile::Zeros
                    if token != nonzero_token && self.rng.random_bool(ZERO_FRACTION) =>
                {
                    f64::NEG_INFINITY
                }
                InputProfile::Ties => f64::from(self.rng.random_range(1..=3)) / 3.0,
                _ => self.rng.random(),
            });
        }
        scores
    }

    fn generate_probs(&mut self) -> Vec<f64> {
        let scores = self.generate_scores();
        let weights: Vec<f64> = scores.iter().map(|score| (3.0 * score).exp()).collect();
        quantise_weights(&weights, 10_000)
    }

    fn generate_logits(&mut self) -> Vec<f64> {
        let offset = self.generate_number(-20.0..=10.0);
        let scores = self.generate_scores().into_iter();
        scores
            .map(|score| round_to_hundredths(offset + 4.0 * score))
            .collect()
    }
}

fn round_to_hundredths(number: f64) -> f64 {
    // Adding 0.0 converts -0.0 to 0.0.
    (number * 100.0).round() / 100.0 + 0.0
}

/// Normalises `weights` to multiples of `1 / denominator`. The largest absorbs the rounding error.
pub(crate) fn quantise_weights(weights: &[f64], denominator: u32) -> Vec<f64> {
    let denominator = f64::from(denominator);
    let sum: f64 = weights.iter().sum();
    let mut numerators: Vec<f64> = weights
        .iter()
        .map(|weight| (weight / sum * denominator).round())
        .collect();
    let rounding_error = denominator - numerators.iter().sum::<f64>();
    if let Some(largest) = numerators.iter_mut().max_by(|a, b| a.total_cmp(b)) {
        *largest += rounding_error;
    }
    numerators
        .iter()
        .map(|numerator| numerator / denominator)
        .collect()
}
