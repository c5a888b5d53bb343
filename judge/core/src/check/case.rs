//! An input together with its expected result.

use std::sync::Arc;

use crate::answer::Answer;
use crate::input::Input;
use crate::kata::{Kata, Mismatch, Oracle, SequenceOutcomes};
use crate::mistake::Prediction;
use crate::stats::ExpectedDistribution;

#[derive(Debug)]
pub struct Case {
    pub input: Input,
    pub expectation: Expectation,
    /// Present for a sampler of sequences, whose outcomes take the role of tokens in `expectation`.
    pub(crate) sequence_outcomes: Option<SequenceOutcomes>,
}

#[derive(Debug)]
pub enum Expectation {
    Answer(Answer),
    /// The accepted distributions of each row.
    Distributions(Vec<ExpectedDistribution>),
}

impl Case {
    /// `input` must satisfy [`Kata::validate`].
    pub fn new(kata: &Kata, input: Input) -> Arc<Self> {
        let mut sequence_outcomes = None;
        let expectation = match kata.oracle {
            Oracle::Deterministic { reference, .. } => Expectation::Answer(reference(&input)),
            Oracle::Stochastic {
                expected_distributions,
                ..
            } => {
                let mut rows = expected_distributions(&input);
                for row in &mut rows {
                    row.margin = input.compute_tolerance().margin;
                }
                Expectation::Distributions(rows)
            }
            Oracle::Sequential { expected_step, .. } => {
                let outcomes =
                    sequence_outcomes.insert(SequenceOutcomes::new(&input, expected_step));
                Expectation::Distributions(vec![outcomes.compute_expected_distribution()])
            }
        };
        Arc::new(Self {
            input,
            expectation,
            sequence_outcomes,
        })
    }

    /// The number of values that one draw can have: tokens, or the outcomes of a sequence.
    pub(crate) fn outcome_count(&self) -> usize {
        match self.expected_distributions().first() {
            Some(expected) => expected.weights.len(),
            None => self.input.vocabulary_size(),
        }
    }

    pub(crate) fn format_outcome(&self, index: usize) -> String {
        match &self.sequence_outcomes {
            Some(outcomes) => outcomes.format_outcome(index),
            None => self.input.format_token(index),
        }
    }

    /// Converts predicted sequences to a distribution over the outcomes of this case. Any other
    /// prediction is unchanged.
    pub(crate) fn map_to_outcomes(&self, prediction: Prediction) -> Prediction {
        match (&self.sequence_outcomes, prediction) {
            (Some(outcomes), Prediction::Sequences(sequences)) => {
                Prediction::Distribution(vec![outcomes.compute_outcome_probs(&sequences)])
            }
            (_, Prediction::Maybe(prediction)) => self.map_to_outcomes(*prediction).or_correct(),
            (_, prediction) => prediction,
        }
    }

    /// One for each row of a sampler's input. Empty for a deterministic kata.
    pub fn expected_distributions(&self) -> &[ExpectedDistribution] {
        match &self.expectation {
            Expectation::Answer(_) => &[],
            Expectation::Distributions(rows) => rows,
        }
    }

    /// Panics if `kata` is a sampler.
    pub(crate) fn compare_answer(&self, kata: &Kata, actual: &Answer) -> Result<(), Mismatch> {
        let Expectation::Answer(expected) = &self.expectation else {
            unreachable!("a sampler has no single expected answer");
        };
        kata.compare_answer(&self.input, expected, actual)
    }

    /// Returns true if ties or rounding let a solution make choices that no mistake can predict.
    pub(crate) fn is_ambiguous(&self, kata: &Kata) -> bool {
        kata.is_ambiguous(&self.input, self.expected_distributions())
    }
}
