//! The state that the stages of a walkthrough share.

use std::iter;

use itertools::Itertools;
use judge_core::format::escape_control_characters;
use judge_core::input::Input;
use judge_core::seed;
use rand::RngExt;

use crate::style::{truncate, wrap};

/// An error is the reference's reason for rejecting the input.
pub(super) type WalkthroughResult<T = ()> = Result<T, decoding_reference::Error>;

/// The uniform samples in [0, 1) that sampling steps map to tokens. They do not depend on the
/// input, so the same samples are reused after an argument changes. The output calls them darts.
#[derive(Clone, Copy)]
pub(crate) struct UniformSamples {
    pub count: usize,
    pub seed: u64,
    /// Replaces the first random sample of the first sampling step.
    pub first_value: Option<f64>,
}

impl UniformSamples {
    /// Each `stream_index` yields an independent sequence.
    pub(super) fn generate_values(self, stream_index: usize) -> Vec<f64> {
        let mut rng = seed::derive_rng(self.seed, &format!("darts {stream_index}"));
        let first_value = self.first_value.filter(|_| stream_index == 0);
        first_value
            .into_iter()
            .chain(iter::repeat_with(|| rng.random()))
            .take(self.count)
            .collect()
    }
}

pub(crate) struct Step {
    pub title: String,
    pub lines: Vec<String>,
}

pub(super) struct WalkthroughBuilder<'a> {
    pub input: &'a Input,
    pub max_table_rows: usize,
    pub samples: UniformSamples,
    sampling_step_count: usize,
    steps: Vec<Step>,
}

impl<'a> WalkthroughBuilder<'a> {
    pub(super) fn new(input: &'a Input, samples: UniformSamples, max_table_rows: usize) -> Self {
        Self {
            input,
            max_table_rows,
            samples,
            sampling_step_count: 0,
            steps: Vec::new(),
        }
    }

    pub(super) fn into_steps(self) -> Vec<Step> {
        self.steps
    }

    /// Adds a step that shows `description` above `table_lines`, which may be empty.
    pub(super) fn add_step(&mut self, title: &str, description: &str, table_lines: Vec<String>) {
        let mut lines = wrap_paragraph(description);
        if !table_lines.is_empty() {
            lines.push(String::new());
            lines.extend(table_lines);
        }
        self.steps.push(Step {
            title: title.to_owned(),
            lines,
        });
    }

    /// Appends a paragraph to the last step.
    pub(super) fn add_conclusion(&mut self, conclusion: &str) {
        let step = self.steps.last_mut().expect("a step has been added");
        step.lines.push(String::new());
        step.lines.extend(wrap_paragraph(conclusion));
    }

    /// Returns the uniform samples for the next sampling step.
    pub(super) fn generate_samples(&mut self) -> Vec<f64> {
        let values = self.samples.generate_values(self.sampling_step_count);
        self.sampling_step_count += 1;
        values
    }

    /// Formats `tokens` as words, or as indices where they have none. Text that exceeds
    /// `max_width` columns is truncated at the start.
    pub(super) fn format_words(&self, tokens: &[usize], max_width: usize) -> String {
        let text = tokens
            .iter()
            .map(|&token| self.format_word(token))
            .join(" ");
        let reversed: String = text.chars().rev().collect();
        truncate(&reversed, max_width).chars().rev().collect()
    }

    fn format_word(&self, token: usize) -> String {
        match self.input.labels.words.get(&token) {
            Some(word) if !word.trim().is_empty() => {
                escape_control_characters(word.trim()).replace('\n', " ")
            }
            _ => token.to_string(),
        }
    }
}

fn wrap_paragraph(text: &str) -> Vec<String> {
    wrap("  ", text).lines().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_value_applies_only_to_the_first_stream() {
        let samples = UniformSamples {
            count: 3,
            seed: 1,
            first_value: Some(0.25),
        };
        assert_eq!(samples.generate_values(0)[0], 0.25);
        assert!(!samples.generate_values(1).contains(&0.25));
        assert_ne!(samples.generate_values(1), samples.generate_values(2));
    }
}
