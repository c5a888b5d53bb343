//! A function's parameters, and the values that the contract allows for each.

use std::ops::RangeInclusive;

pub const MAX_VOCABULARY: usize = 131_072;
pub const MAX_TOKENS: usize = 1_000;

/// The range from which random inputs draw a fraction of the probability mass.
pub(crate) const USUAL_FRACTIONS: RangeInclusive<f64> = 0.2..=1.0;

#[derive(Debug)]
pub struct Param {
    pub name: &'static str,
    pub param_type: ParamType,
}

/// `usual` is the range from which random inputs are drawn.
#[derive(Debug)]
pub enum ParamType {
    Probs,
    Logits,
    /// One vector of probabilities for each row of a batch.
    Rows,
    /// One fraction of the probability mass for each row of a batch.
    RowFractions,
    Number {
        is_allowed: fn(f64) -> bool,
        /// Completes "must be" in an error message.
        range_description: &'static str,
        usual: RangeInclusive<f64>,
    },
    Count {
        allowed: RangeInclusive<usize>,
        usual: RangeInclusive<usize>,
        role: CountRole,
    },
    Token,
    OptionalToken,
    Tokens {
        min_length: usize,
    },
    Model,
}

/// How an integer argument affects the number of model calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CountRole {
    /// The number of sequences that each decoding step extends.
    BeamCount,
    /// The maximum number of decoding steps.
    StepCount,
    Other,
}

impl Param {
    pub const fn new(name: &'static str, param_type: ParamType) -> Self {
        Self { name, param_type }
    }

    pub const fn number(
        name: &'static str,
        range_description: &'static str,
        is_allowed: fn(f64) -> bool,
        usual: RangeInclusive<f64>,
    ) -> Self {
        Self::new(
            name,
            ParamType::Number {
                is_allowed,
                range_description,
                usual,
            },
        )
    }

    /// A fraction of the probability mass.
    pub const fn fraction(name: &'static str) -> Self {
        Self::number(name, "above 0 and at most 1", is_fraction, USUAL_FRACTIONS)
    }

    pub const fn count(name: &'static str, min_value: usize, usual: RangeInclusive<usize>) -> Self {
        let param_type = ParamType::Count {
            allowed: min_value..=u32::MAX as usize,
            usual,
            role: CountRole::Other,
        };
        Self::new(name, param_type)
    }

    pub const fn max_new_tokens(min_value: usize) -> Self {
        Self::max_new_tokens_with_usual(min_value, 1..=7)
    }

    pub const fn max_new_tokens_with_usual(min_value: usize, usual: RangeInclusive<usize>) -> Self {
        let param_type = ParamType::Count {
            allowed: min_value..=MAX_TOKENS,
            usual,
            role: CountRole::StepCount,
        };
        Self::new("max_new_tokens", param_type)
    }
}

pub const PROBS: Param = Param::new("probs", ParamType::Probs);
pub const LOGITS: Param = Param::new("logits", ParamType::Logits);
pub const MODEL: Param = Param::new("model", ParamType::Model);
pub const PROMPT: Param = Param::new("prompt", ParamType::Tokens { min_length: 1 });
pub const HISTORY: Param = Param::new("history", ParamType::Tokens { min_length: 0 });
pub const EOS: Param = Param::new("eos", ParamType::OptionalToken);
pub const WIDTH: Param = Param::new(
    "width",
    ParamType::Count {
        allowed: 1..=u32::MAX as usize,
        usual: 1..=4,
        role: CountRole::BeamCount,
    },
);

pub fn is_fraction(number: f64) -> bool {
    number > 0.0 && number <= 1.0
}

pub fn is_temperature(temperature: f64) -> bool {
    (1e-6..=1e6).contains(&temperature)
}
