//! Optional, kata-specific behaviour for diagnosis and feedback. It lets the engine work without
//! knowing any parameter's name. No hook affects a verdict.

use itertools::Itertools;
use judge_driver::Value;

use super::Kata;
use crate::answer::Answer;
use crate::format::{format_count, format_plural, format_significant};
use crate::input::Input;
use crate::stats::ExpectedDistribution;

/// A kata overrides the hooks that it needs, and takes the rest from [`Hooks::DEFAULT`].
pub(crate) struct Hooks {
    /// Detects ambiguity that the expected distributions do not show. See [`Kata::is_ambiguous`].
    pub is_ambiguous: fn(&Input) -> bool,
    /// Takes a template key, the input and the failing row. Overrides the default value of the key.
    pub format_template_value: fn(&str, &Input, usize) -> Option<String>,
    /// Takes the input and the untruncated probabilities. Returns the probability mass that is left
    /// when the cumulative threshold is applied, which `{short}` and `{covered}` are fractions of.
    pub compute_candidate_mass: fn(&Input, &[f64]) -> f64,
    /// See [`Kata::get_top_p`].
    pub get_top_p: fn(&Input) -> Option<f64>,
    /// See [`Kata::compute_answer_distribution`].
    pub compute_answer_distribution: fn(&Input) -> Option<ExpectedDistribution>,
    /// See [`Kata::canonicalise_answer`].
    pub canonicalise_answer: fn(&Input, Answer) -> Answer,
    /// The name of the parameter that [`Kata::list_step_limited_inputs`] varies.
    pub step_limit_parameter: Option<&'static str>,
}

impl Hooks {
    pub(crate) const DEFAULT: Self = Self {
        is_ambiguous: |_| false,
        format_template_value: |_, _, _| None,
        compute_candidate_mass: |_, _| 1.0,
        get_top_p: |_| None,
        compute_answer_distribution: |_| None,
        canonicalise_answer: |_, answer| answer,
        step_limit_parameter: None,
    };
}

/// Returns true if two weights are equal. A long vector is assumed to contain a tie.
pub(super) fn has_ties(weights: &[f64]) -> bool {
    const MAX_SCANNED_LENGTH: usize = 2_000;
    weights.len() > MAX_SCANNED_LENGTH
        || !weights.iter().map(|weight| weight.to_bits()).all_unique()
}

impl Kata {
    /// Returns true if ties or rounding let a solution make choices that no mistake can predict.
    /// `expected_distributions` is empty for a deterministic kata.
    pub fn is_ambiguous(
        &self,
        input: &Input,
        expected_distributions: &[ExpectedDistribution],
    ) -> bool {
        let has_ambiguous_row = expected_distributions
            .iter()
            .any(|row| row.min_kept_count < row.max_kept_count || has_ties(row.token_weights()));
        has_ambiguous_row || (self.hooks.is_ambiguous)(input)
    }

    /// Returns the text for `{key}` in a mistake's explanation, or `None` if `input` does not
    /// define it. `row` is the index of the failing row.
    pub fn format_template_value(
        &self,
        key: &str,
        input: &Input,
        expected_distributions: &[ExpectedDistribution],
        row: usize,
    ) -> Option<String> {
        if let Some(value) = (self.hooks.format_template_value)(key, input, row) {
            return Some(value);
        }
        if key == "vocabulary" {
            return Some(format_count(input.vocabulary_size()));
        }
        if let Some(argument) = input.format_argument(key) {
            return Some(argument);
        }
        // The remaining keys describe tokens, which the outcomes of a sequence sampler are not.
        if self.is_sequence_sampler() {
            return None;
        }
        match expected_distributions.get(row) {
            Some(expected) => self.format_truncation_value(key, input, expected),
            None => {
                let expected = self.compute_answer_distribution(input)?;
                self.format_truncation_value(key, input, &expected)
            }
        }
    }

    /// Formats the template keys that describe the tokens that the reference keeps.
    fn format_truncation_value(
        &self,
        key: &str,
        input: &Input,
        expected: &ExpectedDistribution,
    ) -> Option<String> {
        let kept = expected.nominal.entries();
        let &(first_token, _) = kept.first()?;
        let &(last_token, _) = kept.last()?;
        let prefix_length = match key {
            "best" => return Some(input.format_token(first_token)),
            "crossing" => return Some(input.format_token(last_token)),
            "kept" => return Some(format_plural(kept.len(), "token")),
            "short" => kept.len() - 1,
            "covered" => kept.len(),
            _ => return None,
        };
        let candidate_mass = (self.hooks.compute_candidate_mass)(input, &expected.weights);
        let prefix_mass = expected.sum_weights(0..prefix_length);
        Some(format_significant(prefix_mass / candidate_mass, 5))
    }

    /// Returns the top-p threshold, if the kata applies a single one.
    pub fn get_top_p(&self, input: &Input) -> Option<f64> {
        (self.hooks.get_top_p)(input)
    }

    /// Returns the expected answer of a deterministic kata as a distribution over tokens, if it
    /// is one.
    pub fn compute_answer_distribution(&self, input: &Input) -> Option<ExpectedDistribution> {
        (self.hooks.compute_answer_distribution)(input)
    }

    /// Maps answers that differ only in tie-breaking to the same value. The result is for
    /// comparison, not for display.
    pub fn canonicalise_answer(&self, input: &Input, answer: &Answer) -> Answer {
        (self.hooks.canonicalise_answer)(input, answer.clone())
    }

    /// Yields `input` with its step limit set to 1, 2, and so on up to its own limit. Yields
    /// nothing for a kata whose intermediate steps are not reported.
    pub fn list_step_limited_inputs(&self, input: &Input) -> impl Iterator<Item = Input> {
        let parameter = self.hooks.step_limit_parameter.into_iter();
        parameter.flat_map(move |name| {
            (1..=input[name].count())
                .map(move |step_count| input.with_argument(name, Value::Count(step_count)))
        })
    }
}
