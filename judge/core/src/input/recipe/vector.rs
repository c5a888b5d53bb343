//! Recipes for a vector of probabilities or logits.

use decoding_katas::{gpt2_prompts, stories};
use decoding_reference::softmax;
use itertools::Itertools;
use rand::seq::SliceRandom;
use serde::Deserialize;

use super::{check_vocabulary_size, compute_log_probs};
use crate::input::Labels;
use crate::input::deserialize::deserialize_value;
use crate::math::normalise_weights;
use crate::seed;

/// Peaks whose sum is this close to 1 leave no mass for the other tokens.
const PEAK_SUM_TOLERANCE: f64 = 1e-13;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::input) enum Scale {
    Probs,
    Logits,
}

/// Parses a list of numbers, or a recipe for one.
pub(in crate::input) fn parse_vector(
    raw_value: &toml::Value,
    scale: Scale,
    labels: &mut Labels,
) -> Result<Vec<f64>, String> {
    let numbers: Vec<f64> = if raw_value.is_table() {
        deserialize_value::<VectorRecipe>(raw_value)?.build_vector(scale, labels)?
    } else {
        deserialize_value(raw_value)?
    };
    // Adding 0.0 converts -0.0, which the contract excludes, to 0.0.
    Ok(numbers.into_iter().map(|number| number + 0.0).collect())
}

pub(in crate::input) fn parse_rows(
    raw_rows: &[toml::Value],
    labels: &mut Labels,
) -> Result<Vec<Vec<f64>>, String> {
    raw_rows
        .iter()
        .map(|raw_row| parse_vector(raw_row, Scale::Probs, labels))
        .collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VectorRecipe {
    story: Option<String>,
    gpt2: Option<String>,
    probs: Option<Vec<f64>>,
    size: Option<usize>,
    #[serde(default)]
    shape: Shape,
    #[serde(default)]
    order: Order,
    /// Pairs of a token index and its probability.
    #[serde(default)]
    peaks: Vec<(usize, f64)>,
    /// Added to every logit.
    #[serde(default)]
    shift: f64,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Flat,
    #[default]
    Ramp,
    Zipf,
}

impl Shape {
    fn compute_weight(self, rank: usize, token_count: usize) -> f64 {
        match self {
            Self::Flat => 1.0,
            Self::Ramp => 2.0 - rank as f64 / (token_count.max(2) - 1) as f64,
            Self::Zipf => 1.0 / (rank + 1) as f64,
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    #[default]
    Shuffled,
    Ascending,
    Descending,
}

impl VectorRecipe {
    fn build_vector(&self, scale: Scale, labels: &mut Labels) -> Result<Vec<f64>, String> {
        let probs = match (&self.story, &self.gpt2, &self.probs, self.size) {
            (Some(name), None, None, None) => load_story_probs(name, labels)?,
            (None, Some(slug), None, None) => {
                let logits = load_gpt2_logits(slug, labels)?;
                if scale == Scale::Logits {
                    return Ok(self.shift_logits(&logits));
                }
                normalise_weights(&softmax(&logits, 1.0).expect("GPT-2's logits are valid"))
            }
            (None, None, Some(probs), None) => probs.clone(),
            (None, None, None, Some(size)) => self.generate_probs(size)?,
            _ => return Err("give exactly one of `story`, `gpt2`, `probs` and `size`".into()),
        };
        Ok(match scale {
            Scale::Probs => probs,
            Scale::Logits => self.shift_logits(&compute_log_probs(probs)),
        })
    }

    fn shift_logits(&self, logits: &[f64]) -> Vec<f64> {
        logits.iter().map(|logit| logit + self.shift).collect()
    }

    fn generate_probs(&self, size: usize) -> Result<Vec<f64>, String> {
        check_vocabulary_size("size", size)?;
        let mut peaks = self.peaks.clone();
        peaks.sort_by_key(|(index, _)| *index);
        let mut indices = peaks.iter().map(|(index, _)| *index);
        if indices.clone().any(|index| index >= size) || !indices.all_unique() {
            return Err("each of `peaks` needs an index of its own, below `size`".into());
        }

        let other_count = size - peaks.len();
        let weights: Vec<f64> = (0..other_count)
            .map(|rank| self.shape.compute_weight(rank, other_count))
            .collect();
        let mut probs = normalise_weights(&weights);
        match (self.order, self.shape) {
            (Order::Descending, _) | (_, Shape::Flat) => {}
            (Order::Ascending, _) => probs.reverse(),
            (Order::Shuffled, _) => probs.shuffle(&mut seed::derive_rng(size as u64, "recipe")),
        }
        let mut other_mass = 1.0 - peaks.iter().map(|(_, prob)| prob).sum::<f64>();
        if other_mass.abs() < PEAK_SUM_TOLERANCE {
            other_mass = 0.0;
        }
        for prob in &mut probs {
            *prob *= other_mass;
        }
        for (index, prob) in peaks {
            probs.insert(index, prob);
        }
        Ok(probs)
    }
}

fn load_story_probs(name: &str, labels: &mut Labels) -> Result<Vec<f64>, String> {
    let Some(story) = stories().get(name) else {
        let names = stories().keys().join(", ");
        return Err(format!("there is no story `{name}`; choose from {names}"));
    };
    labels.words = story.words.iter().cloned().enumerate().collect();
    labels.origin = Some(format!("after \"{}\"", story.prompt));
    Ok(story.probs.clone())
}

fn load_gpt2_logits(slug: &str, labels: &mut Labels) -> Result<Vec<f64>, String> {
    let prompts = gpt2_prompts();
    let Some(prompt) = prompts.iter().find(|prompt| prompt.slug == slug) else {
        let slugs = prompts.iter().map(|prompt| &prompt.slug).join(", ");
        return Err(format!(
            "there is no GPT-2 prompt `{slug}`; choose from {slugs}"
        ));
    };
    let top_tokens = prompt.top.iter();
    labels.words = top_tokens
        .map(|token| (token.id, token.text.clone()))
        .collect();
    labels.origin = Some(format!("GPT-2 after \"{}\"", prompt.prompt));
    Ok(prompt.logits())
}
