//! Recipes: TOML tables that describe an argument that is too long to list.

mod model;
mod tokens;
mod vector;

pub(super) use model::{generate_hashed_model, parse_model};
pub(super) use tokens::parse_tokens;
pub(super) use vector::{Scale, parse_rows, parse_vector};

use super::param::MAX_VOCABULARY;

fn check_vocabulary_size(key: &str, size: usize) -> Result<(), String> {
    if !(1..=MAX_VOCABULARY).contains(&size) {
        return Err(format!("`{key}` must be 1 to 131,072"));
    }
    Ok(())
}

fn compute_log_probs(probs: Vec<f64>) -> Vec<f64> {
    probs.into_iter().map(f64::ln).collect()
}
