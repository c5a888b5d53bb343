//! Derives the accepted numerical error from an input and its narrowing.

use super::narrowing::Scale;
use super::{Input, ParamType};
use crate::math::find_max;
use crate::stats::Tolerance;

/// The error of a softmax and a running total in single precision, on logits near 0.
const BASE_ERROR: f64 = 1e-5;
/// Four roundings in single precision, relative to a scaled logit.
const RELATIVE_LOGIT_ERROR: f64 = 2.4e-7;
/// The largest constant that may be added to the temperature.
const TEMPERATURE_EPSILON: f64 = 1e-5;
/// The effect of a constant that is added to a probability before `log`.
const LOG_EPSILON_ERROR: f64 = 1e-4;

impl Input {
    /// Existing code may compute in single precision, whatever type it receives.
    pub(crate) fn compute_tolerance(&self) -> Tolerance {
        let strict = Tolerance::from_vocabulary_size(self.vocabulary_size());
        let Some(narrowing) = &self.narrowing else {
            return strict;
        };
        let mut logit_error = match self.params[0].param_type {
            ParamType::Logits => RELATIVE_LOGIT_ERROR * find_max(self.values[0].vector()).abs(),
            _ => 0.0,
        };
        let mut margin = BASE_ERROR + self.compute_log_epsilon_error();
        if let Some(temperature) = self.get("temperature")
            && temperature.number() > 0.0
        {
            logit_error /= temperature.number().min(1.0);
            margin += TEMPERATURE_EPSILON / temperature.number();
        }
        Tolerance {
            margin: strict.margin.max(margin + logit_error),
            tie_width: BASE_ERROR + logit_error,
            allows_any_boundary: true,
            rounding_error: narrowing.rounding_error,
        }
    }

    /// Returns 0 unless the function has to take the logarithm of the probabilities it receives.
    pub(crate) fn compute_log_epsilon_error(&self) -> f64 {
        if self.is_converted_to_probs() {
            LOG_EPSILON_ERROR
        } else {
            0.0
        }
    }

    /// Returns true if the kata has logits or a model, and the function receives probabilities.
    pub(crate) fn is_converted_to_probs(&self) -> bool {
        let narrowing = self.narrowing.as_ref();
        matches!(
            self.params[0].param_type,
            ParamType::Logits | ParamType::Model
        ) && narrowing.is_some_and(|narrowing| narrowing.scale == Scale::Probs)
    }
}
