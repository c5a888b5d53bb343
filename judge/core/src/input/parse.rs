//! Parses the arguments of a case from TOML.

use std::sync::Arc;

use judge_driver::Value;

use super::deserialize::{deserialize_count, deserialize_value};
use super::recipe::{Scale, parse_model, parse_rows, parse_tokens, parse_vector};
use super::{Input, InputError, InputErrorKind, Labels, Param, ParamType};

/// The key of the optional list that gives each token's text.
const WORDS_KEY: &str = "words";

impl Input {
    /// Checks keys and types only. [`Self::check_ranges`] checks the values.
    pub fn parse(params: &'static [Param], table: &toml::Table) -> Result<Self, InputError> {
        let names: Vec<&str> = params.iter().map(|param| param.name).collect();
        for key in table.keys() {
            if key != WORDS_KEY && !names.contains(&key.as_str()) {
                return Err(InputError::new(key, InputErrorKind::Unknown(names)));
            }
        }

        let mut labels = Labels::default();
        let mut values = Vec::new();
        for param in params {
            values.push(match (table.get(param.name), &param.param_type) {
                (Some(raw_value), param_type) => parse_value(param_type, raw_value, &mut labels)
                    .map_err(|reason| InputError::malformed(param.name, reason))?,
                (None, ParamType::OptionalToken) => Value::Optional(None),
                (None, _) => return Err(InputError::new(param.name, InputErrorKind::Missing)),
            });
        }
        if let Some(raw_value) = table.get(WORDS_KEY) {
            let words: Vec<String> = deserialize_value(raw_value)
                .map_err(|reason| InputError::malformed(WORDS_KEY, reason))?;
            labels.words = words.into_iter().enumerate().collect();
        }
        Ok(Self {
            labels: Arc::new(labels),
            ..Self::new(params, values)
        })
    }
}

fn parse_value(
    param_type: &ParamType,
    raw_value: &toml::Value,
    labels: &mut Labels,
) -> Result<Value, String> {
    Ok(match param_type {
        ParamType::Probs => Value::Vector(parse_vector(raw_value, Scale::Probs, labels)?.into()),
        ParamType::Logits => Value::Vector(parse_vector(raw_value, Scale::Logits, labels)?.into()),
        ParamType::Rows => {
            let raw_rows: Vec<toml::Value> = deserialize_value(raw_value)?;
            Value::Rows(parse_rows(&raw_rows, labels)?.into())
        }
        ParamType::RowFractions => Value::Vector(deserialize_value::<Vec<f64>>(raw_value)?.into()),
        ParamType::Number { .. } => Value::Number(deserialize_value(raw_value)?),
        ParamType::Count { .. } | ParamType::Token => Value::Count(deserialize_count(raw_value)?),
        ParamType::OptionalToken => Value::Optional(Some(deserialize_count(raw_value)?)),
        ParamType::Tokens { .. } => Value::Tokens(parse_tokens(raw_value)?),
        ParamType::Model => Value::Model(Arc::new(parse_model(raw_value, labels)?)),
    })
}
