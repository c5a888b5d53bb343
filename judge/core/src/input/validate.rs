//! Checks each argument against the range that the contract allows.
//!
//! An error of a private function is a predicate whose subject is the parameter's name.

use judge_driver::{Model, Value};

use super::param::{CountRole, MAX_TOKENS, MAX_VOCABULARY, is_fraction};
use super::{Input, InputError, InputErrorKind, ParamType};
use crate::format::{format_count, format_exact, format_significant};
use crate::math::sum_pairwise;

/// The limit on the probabilities in a batch, and on those that a decode reads from its model.
const MAX_ELEMENT_COUNT: usize = 1_000_000;
const SUM_TOLERANCE: f64 = 1e-12;
/// A model's probabilities pass through `ln` and `exp`.
const MODEL_SUM_TOLERANCE: f64 = 1e-9;

impl Input {
    pub fn check_ranges(&self) -> Result<(), InputError> {
        for (param, value) in self.arguments() {
            if let Err(predicate) = check_value(&param.param_type, value, self) {
                return Err(InputError::new(
                    param.name,
                    InputErrorKind::OutOfRange(predicate),
                ));
            }
        }
        Ok(())
    }
}

fn check_value(param_type: &ParamType, value: &Value, input: &Input) -> Result<(), String> {
    let vocabulary_size = input.vocabulary_size();
    match param_type {
        ParamType::Probs => check_probs(value.vector(), vocabulary_size, SUM_TOLERANCE),
        ParamType::Logits => check_logits(value.vector()),
        ParamType::Rows => check_rows(value.rows(), vocabulary_size),
        ParamType::RowFractions => check_row_fractions(value.vector(), input.row_count()),
        ParamType::Number {
            is_allowed,
            range_description,
            ..
        } => {
            if is_allowed(value.number()) {
                return Ok(());
            }
            let actual = format_exact(value.number());
            Err(format!("must be {range_description}, not {actual}"))
        }
        ParamType::Count { allowed, .. } => {
            let actual = value.count();
            if allowed.contains(&actual) {
                return Ok(());
            }
            let upper_bound = format_count(*allowed.end());
            Err(format!(
                "must be {} to {upper_bound}, not {actual}",
                allowed.start()
            ))
        }
        ParamType::Token => check_tokens(&[value.count()], vocabulary_size),
        ParamType::OptionalToken => check_tokens(value.optional().as_slice(), vocabulary_size),
        ParamType::Tokens { min_length } => {
            if !(*min_length..=MAX_TOKENS).contains(&value.tokens().len()) {
                return Err(format!("must hold {min_length} to 1,000 tokens"));
            }
            check_tokens(value.tokens(), vocabulary_size)
        }
        ParamType::Model => check_model(value.model(), input),
    }
}

fn check_tokens(tokens: &[usize], vocabulary_size: usize) -> Result<(), String> {
    if tokens.iter().any(|token| *token >= vocabulary_size) {
        return Err(format!(
            "must stay below the vocabulary size, {vocabulary_size}"
        ));
    }
    Ok(())
}

fn check_length(vector: &[f64]) -> Result<(), String> {
    if !(1..=MAX_VOCABULARY).contains(&vector.len()) {
        return Err("must hold 1 to 131,072 numbers".into());
    }
    Ok(())
}

fn check_probs(probs: &[f64], vocabulary_size: usize, tolerance: f64) -> Result<(), String> {
    check_length(probs)?;
    if probs.len() != vocabulary_size {
        return Err(format!(
            "must hold {vocabulary_size} numbers, not {}",
            probs.len()
        ));
    }
    if probs.iter().any(|prob| prob.is_sign_negative()) {
        return Err("must not hold a negative number".into());
    }
    let sum = sum_pairwise(probs);
    if sum.is_nan() || (sum - 1.0).abs() > tolerance {
        return Err(format!(
            "must sum to 1, not {}",
            format_significant(sum, 13)
        ));
    }
    Ok(())
}

fn check_logits(logits: &[f64]) -> Result<(), String> {
    check_length(logits)?;
    let is_allowed = |logit: &f64| logit.abs() <= 1e4 || *logit == f64::NEG_INFINITY;
    if !logits.iter().all(is_allowed) {
        return Err("must be within ±10,000, or -inf".into());
    }
    if !logits.iter().any(|logit| logit.is_finite()) {
        return Err("must hold a finite number".into());
    }
    Ok(())
}

fn check_rows(rows: &[Vec<f64>], vocabulary_size: usize) -> Result<(), String> {
    if !(1..=MAX_ELEMENT_COUNT).contains(&rows.len().saturating_mul(vocabulary_size)) {
        return Err("must hold 1 to 1,000,000 numbers".into());
    }
    for row in rows {
        check_probs(row, vocabulary_size, SUM_TOLERANCE)?;
    }
    Ok(())
}

fn check_row_fractions(fractions: &[f64], row_count: usize) -> Result<(), String> {
    if fractions.len() != row_count || !fractions.iter().copied().all(is_fraction) {
        return Err("must hold one number for each row, above 0 and at most 1".into());
    }
    Ok(())
}

fn check_model(model: &Model, input: &Input) -> Result<(), String> {
    let call_count = input
        .get_count(CountRole::BeamCount)
        .saturating_mul(input.get_count(CountRole::StepCount));
    if call_count.saturating_mul(model.vocabulary_size()) > MAX_ELEMENT_COUNT {
        return Err("is too large: V × width × max_new_tokens may be 1,000,000 at most".into());
    }
    for log_probs in &model.rows {
        let probs: Vec<f64> = log_probs.iter().map(|log_prob| log_prob.exp()).collect();
        check_probs(&probs, model.vocabulary_size(), MODEL_SUM_TOLERANCE)?;
    }
    Ok(())
}
