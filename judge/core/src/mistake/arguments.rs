//! Typed views of the arguments that the decoding katas and their shared mistakes read.

use judge_driver::Model;

use crate::input::Input;

/// The arguments that greedy decoding and both beam searches have in common.
#[derive(Clone, Copy)]
pub(crate) struct DecodeArgs<'a> {
    pub model: &'a Model,
    pub prompt: &'a [usize],
    pub max_new_tokens: usize,
    pub eos: Option<usize>,
}

impl<'a> DecodeArgs<'a> {
    pub(crate) fn from_input(input: &'a Input) -> Self {
        Self {
            model: input["model"].model(),
            prompt: input["prompt"].tokens(),
            max_new_tokens: input["max_new_tokens"].count(),
            eos: input["eos"].optional(),
        }
    }

    pub(crate) fn ends_with_eos(&self, tokens: &[usize]) -> bool {
        self.eos.is_some_and(|eos| tokens.ends_with(&[eos]))
    }

    /// Returns the log-probability of each token after the prompt and `generated_tokens`.
    pub(crate) fn get_log_probs(&self, generated_tokens: &[usize]) -> &'a [f64] {
        self.model
            .get_log_probabilities(&[self.prompt, generated_tokens].concat())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct BeamSearchArgs<'a> {
    pub decode: DecodeArgs<'a>,
    pub width: usize,
    /// The exponent of the length penalty. `Some` for the search that pools finished beams.
    pub alpha: Option<f64>,
}

impl<'a> BeamSearchArgs<'a> {
    pub(crate) fn from_input(input: &'a Input) -> Self {
        Self {
            decode: DecodeArgs::from_input(input),
            width: input["width"].count(),
            alpha: input.get("alpha").map(|alpha| alpha.number()),
        }
    }

    /// Divides `score` by `length` to the power `alpha`, which is 0 if it is absent.
    pub(crate) fn apply_length_penalty(&self, score: f64, length: usize) -> f64 {
        score / (length as f64).powf(self.alpha.unwrap_or(0.0))
    }
}
