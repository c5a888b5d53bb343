//! Recipes for a language model.

use judge_driver::Model;
use rand::RngExt;
use serde::Deserialize;

use super::{check_vocabulary_size, compute_log_probs, parse_rows};
use crate::input::Labels;
use crate::input::deserialize::deserialize_value;
use crate::math::normalise_weights;
use crate::seed;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelRecipe {
    /// The probabilities for every context.
    always: Option<toml::Value>,
    /// Rows of probabilities, indexed by the last token.
    after: Option<Vec<toml::Value>>,
    /// Rows of probabilities, indexed by the context's length.
    by_length: Option<Vec<toml::Value>>,
    /// Like `after`, for log-probabilities whose `exp` underflows.
    log_probs: Option<Vec<Vec<f64>>>,
    /// This and the following keys are the arguments of `generate_hashed_model`.
    vocabulary: Option<usize>,
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    zeros: f64,
    spread: Option<f64>,
}

pub(in crate::input) fn parse_model(
    raw_value: &toml::Value,
    labels: &mut Labels,
) -> Result<Model, String> {
    let recipe: ModelRecipe = deserialize_value(raw_value)?;
    if let Some(rows) = recipe.log_probs
        && !rows.is_empty()
    {
        return Ok(Model {
            rows,
            memory: 0,
            weight: 1,
            step: 0,
        });
    }
    match (
        recipe.always,
        recipe.after,
        recipe.by_length,
        recipe.vocabulary,
    ) {
        (Some(raw_row), None, None, None) => {
            let rows = parse_log_prob_rows(&[raw_row], labels)?;
            Ok(Model {
                rows,
                memory: 0,
                weight: 0,
                step: 0,
            })
        }
        (None, Some(raw_rows), None, None) => {
            let rows = parse_log_prob_rows(&raw_rows, labels)?;
            Ok(Model {
                rows,
                memory: 0,
                weight: 1,
                step: 0,
            })
        }
        (None, None, Some(raw_rows), None) => {
            let rows = parse_log_prob_rows(&raw_rows, labels)?;
            Ok(Model {
                rows,
                memory: 1,
                weight: 0,
                step: 1,
            })
        }
        (None, None, None, Some(vocabulary_size)) => {
            check_vocabulary_size("vocabulary", vocabulary_size)?;
            let spread = recipe.spread.unwrap_or(3.0);
            if !(0.0..=500.0).contains(&spread) {
                return Err("`spread` must be 0 to 500".into());
            }
            Ok(generate_hashed_model(
                vocabulary_size,
                recipe.seed,
                recipe.zeros,
                spread,
            ))
        }
        _ => {
            let keys = "`always`, `after`, `by_length`, `log_probs` and `vocabulary`";
            Err(format!("give exactly one of {keys}"))
        }
    }
}

fn parse_log_prob_rows(
    raw_rows: &[toml::Value],
    labels: &mut Labels,
) -> Result<Vec<Vec<f64>>, String> {
    if raw_rows.is_empty() {
        return Err("give at least one row".into());
    }
    let rows = parse_rows(raw_rows, labels)?;
    Ok(rows.into_iter().map(compute_log_probs).collect())
}

/// Generates a model whose state is a hash of every context token and its position. Logits are
/// uniform in `0..logit_spread`, or `-inf` with probability `zero_fraction`.
pub(in crate::input) fn generate_hashed_model(
    vocabulary_size: usize,
    seed: u64,
    zero_fraction: f64,
    logit_spread: f64,
) -> Model {
    // The state count is prime, and decreases with the row length to bound the table's size.
    let state_count = match vocabulary_size {
        0..=100 => 211,
        101..=4_000 => 13,
        _ => 3,
    };
    let mut rng = seed::derive_rng(seed, "model");
    let mut rows = Vec::new();
    for _ in 0..state_count {
        let nonzero_token = rng.random_range(0..vocabulary_size);
        let mut weights = vec![0.0; vocabulary_size];
        for (token, weight) in weights.iter_mut().enumerate() {
            let is_zero = token != nonzero_token && rng.random::<f64>() < zero_fraction;
            if !is_zero {
                *weight = (rng.random::<f64>() * logit_spread).exp();
            }
        }
        rows.push(compute_log_probs(normalise_weights(&weights)));
    }
    Model {
        rows,
        memory: 41,
        weight: 1,
        step: 1,
    }
}
