//! Recipes for a list of tokens.

use rand::RngExt;
use serde::Deserialize;

use super::check_vocabulary_size;
use crate::input::deserialize::{deserialize_count, deserialize_value};
use crate::input::param::MAX_TOKENS;
use crate::seed;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokensRecipe {
    size: usize,
    /// The exclusive upper bound of each token.
    below: usize,
}

/// Parses a list of tokens, or a recipe for a pseudo-random one.
pub(in crate::input) fn parse_tokens(raw_value: &toml::Value) -> Result<Vec<usize>, String> {
    if let Some(raw_tokens) = raw_value.as_array() {
        return raw_tokens.iter().map(deserialize_count).collect();
    }
    let TokensRecipe { size, below } = deserialize_value(raw_value)?;
    check_vocabulary_size("below", below)?;
    if size > MAX_TOKENS {
        return Err("`size` may be 1,000 at most".into());
    }
    let mut rng = seed::derive_rng(below as u64, "tokens");
    Ok((0..size).map(|_| rng.random_range(0..below)).collect())
}
