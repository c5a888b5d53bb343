//! Presents an input as an existing function receives it: under its own parameter names, on its
//! own scale, and without the arguments that it lacks.

use judge_driver::Value;

use super::narrowing::{BoundParameter, Scale};
use super::{Input, ParamType};
use crate::math::{find_max, normalise_weights};

/// The largest logit that the driver makes from probabilities.
pub(crate) const MAX_CONVERTED_LOGIT: f64 = 2.0;

impl Input {
    fn find_bound_parameter(&self, name: &str) -> Option<&BoundParameter> {
        let index = self.params.iter().position(|param| param.name == name)?;
        Some(&self.narrowing.as_ref()?.parameters[index])
    }

    /// Returns true if the function lacks the kata's parameter `name`.
    pub(crate) fn is_fixed(&self, name: &str) -> bool {
        self.find_bound_parameter(name)
            .is_some_and(BoundParameter::is_fixed)
    }

    /// Returns the function's own name for the kata's parameter `name`.
    pub(crate) fn get_display_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.find_bound_parameter(name)
            .map_or(name, |parameter| &parameter.name)
    }

    /// Returns the `k` that the driver passes, if it replaces that of the kata.
    pub(super) fn format_replaced_top_k(&self) -> Option<String> {
        let narrowing = self.narrowing.as_ref()?;
        let vocabulary_size = self.vocabulary_size();
        match self["k"].count() {
            0 if narrowing.top_k_off_value.is_some() => narrowing.top_k_off_value.clone(),
            0 => Some(vocabulary_size.to_string()),
            k => narrowing
                .limits_top_k
                .then(|| k.min(vocabulary_size).to_string()),
        }
    }

    /// Returns the argument at `index` in the form in which the driver passes it.
    pub(super) fn convert_argument(&self, index: usize) -> Value {
        let value = &self.values[index];
        let Some(narrowing) = &self.narrowing else {
            return value.clone();
        };
        let convert = |values: &[f64], source| convert_scale(values, source, narrowing.scale);
        match self.params[index].param_type {
            ParamType::Probs => Value::Vector(convert(value.vector(), Scale::Probs).into()),
            ParamType::Logits => Value::Vector(convert(value.vector(), Scale::Logits).into()),
            ParamType::Rows => Value::Rows(
                value
                    .rows()
                    .iter()
                    .map(|row| convert(row, Scale::Probs))
                    .collect(),
            ),
            ParamType::RowFractions => Value::Number(value.vector()[0]),
            _ => value.clone(),
        }
    }
}

/// Converts a vector as the driver does.
pub(crate) fn convert_scale(values: &[f64], source: Scale, target: Scale) -> Vec<f64> {
    if source == target {
        return values.to_vec();
    }
    let logits: Vec<f64> = match source {
        Scale::Probs => values.iter().map(|prob| prob.ln()).collect(),
        Scale::Logits | Scale::LogProbs => values.to_vec(),
    };
    let max_logit = find_max(&logits);
    let weights: Vec<f64> = logits
        .iter()
        .map(|logit| (logit - max_logit).exp())
        .collect();
    let offset = match target {
        Scale::Probs => return normalise_weights(&weights),
        Scale::Logits => MAX_CONVERTED_LOGIT,
        Scale::LogProbs => -weights.iter().sum::<f64>().ln(),
    };
    logits
        .iter()
        .map(|logit| logit - max_logit + offset)
        .collect()
}
