//! The ways in which one aspect of an input can be varied while the rest stays as it is.

use itertools::Itertools;
use judge_driver::Value;

use crate::format::{format_count, format_exact, format_plural};
use crate::input::{Input, ParamType};

/// The values that a real-valued argument takes in a bisection, in ascending order.
const ROUND_NUMBERS: [f64; 31] = [
    0.0, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99,
    0.999, 0.9999, 0.99999, 1.0, 1.01, 1.1, 1.5, 2.0, 3.0, 5.0, 10.0, 100.0, 1e3, 1e4,
];
/// A smaller vocabulary is left as it is, since removing a token changes every cumulative sum.
const MIN_VARIED_VOCABULARY_SIZE: f64 = 17.0;

/// A number that describes an input.
#[derive(Clone, Copy)]
pub(super) enum Quantity {
    Number(&'static str),
    Count(&'static str),
    /// The length of a list of tokens, which is shortened from its end.
    PrefixLength(&'static str),
    /// The same, shortened from its start.
    SuffixLength(&'static str),
    VocabularySize,
    RowCount,
}

impl Quantity {
    pub(super) fn list_all(input: &Input) -> Vec<Self> {
        let mut quantities = Vec::new();
        for param in input
            .params
            .iter()
            .filter(|param| !input.is_fixed(param.name))
        {
            match param.param_type {
                ParamType::Number { .. } => quantities.push(Self::Number(param.name)),
                ParamType::Count { .. } => quantities.push(Self::Count(param.name)),
                ParamType::Tokens { .. } => quantities.extend([
                    Self::PrefixLength(param.name),
                    Self::SuffixLength(param.name),
                ]),
                ParamType::Rows => quantities.push(Self::RowCount),
                _ => {}
            }
        }
        if !matches!(input.values[0], Value::Tokens(_)) {
            quantities.push(Self::VocabularySize);
        }
        quantities.retain(|quantity| quantity.measure_value(input).is_finite());
        quantities
    }

    pub(super) fn measure_value(self, input: &Input) -> f64 {
        match self {
            Self::Number(name) => input[name].number(),
            Self::Count(name) => input[name].count() as f64,
            Self::PrefixLength(name) | Self::SuffixLength(name) => {
                input[name].tokens().len() as f64
            }
            Self::VocabularySize => input.vocabulary_size() as f64,
            Self::RowCount => input.row_count() as f64,
        }
    }

    /// Lists ordinary values with which a solution that fails with `value` may pass.
    pub(super) fn list_alternatives(self, value: f64) -> Vec<f64> {
        let mut alternatives = match self {
            Self::Number(_) => vec![0.5, 0.9, 1.0, 2.0],
            Self::Count(_) if value < 2.0 => vec![2.0, 1.0],
            Self::VocabularySize if value < MIN_VARIED_VOCABULARY_SIZE => Vec::new(),
            Self::VocabularySize => vec![8.0],
            _ => [2.0, 1.0]
                .into_iter()
                .filter(|other| *other < value)
                .collect(),
        };
        alternatives.retain(|other| *other != value);
        alternatives
    }

    /// Returns a value strictly between `first` and `second`, if there is one.
    pub(super) fn find_midpoint(self, first: f64, second: f64) -> Option<f64> {
        let low = first.min(second);
        let high = first.max(second);
        if let Self::Number(_) = self {
            let values = ROUND_NUMBERS
                .into_iter()
                .filter(|value| low < *value && *value < high)
                .collect_vec();
            return values.get(values.len() / 2).copied();
        }
        let mean = if high > 8.0 * low.max(1.0) {
            (low.max(1.0) * high).sqrt()
        } else {
            low.midpoint(high)
        };
        Some(mean.floor()).filter(|midpoint| *midpoint > low)
    }

    /// The result may be invalid. A size can only be reduced.
    pub(super) fn set_value(self, input: &Input, value: f64) -> Input {
        let count = value as usize;
        match self {
            Self::Number(name) => input.with_argument(name, Value::Number(value)),
            Self::Count(name) => input.with_argument(name, Value::Count(count)),
            Self::PrefixLength(name) => {
                input.with_argument(name, Value::Tokens(input[name].tokens()[..count].to_vec()))
            }
            Self::SuffixLength(name) => {
                let tokens = input[name].tokens();
                input.with_argument(name, Value::Tokens(tokens[tokens.len() - count..].to_vec()))
            }
            Self::VocabularySize => input.restrict_vocabulary(&(0..count).collect_vec()),
            Self::RowCount => input.truncate_rows(count),
        }
    }

    /// Completes "passes with".
    pub(super) fn describe_value(self, input: &Input, value: f64) -> String {
        let count = value as usize;
        match self {
            Self::Number(name) => {
                format!("{} = {}", input.get_display_name(name), format_exact(value))
            }
            Self::Count(name) => {
                format!("{} = {}", input.get_display_name(name), format_count(count))
            }
            Self::PrefixLength(name) => format!(
                "the first {} of {}",
                format_plural(count, "token"),
                input.get_display_name(name)
            ),
            Self::SuffixLength(name) => format!(
                "the last {} of {}",
                format_plural(count, "token"),
                input.get_display_name(name)
            ),
            Self::VocabularySize => format!(
                "the first {} of the vocabulary",
                format_plural(count, "token")
            ),
            Self::RowCount => format!("the first {}", format_plural(count, "row")),
        }
    }
}
