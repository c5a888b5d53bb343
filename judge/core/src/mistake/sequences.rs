//! Predicts a sampled decoding loop, by enumerating the sequences that it can return.

use std::mem;

use super::arguments::DecodeArgs;
use super::decode::StopRule;
use super::simulator::CERTAIN_CRASH_PROBABILITY;
use super::{Prediction, StageResult};
use crate::answer::Answer;

/// An enumeration that needs more steps than this makes no prediction.
const MAX_STEP_COUNT: usize = 128;
/// As `MAX_STEP_COUNT`, for the product of the steps and the vocabulary size.
const MAX_ELEMENT_COUNT: usize = 700_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WeightedSequence {
    pub tokens: Vec<usize>,
    pub probability: f64,
}

impl WeightedSequence {
    pub(super) fn mutate_as_answer(&mut self, mutate: impl FnOnce(&mut Answer)) {
        let mut answer = Answer::Tokens(mem::take(&mut self.tokens));
        mutate(&mut answer);
        let Answer::Tokens(tokens) = answer else {
            unreachable!("a mutation preserves the type of the answer");
        };
        self.tokens = tokens;
    }
}

/// Predicts a loop that stops correctly. `predict_step` takes the generated tokens, and returns
/// each token's probability of coming next, or how the step fails.
pub(crate) fn enumerate_sequences(
    args: DecodeArgs,
    predict_step: impl FnMut(&[usize]) -> StageResult<Vec<f64>>,
) -> Prediction {
    enumerate_sequences_until(args, StopRule::AT_EOS, predict_step)
}

/// Like [`enumerate_sequences`], for a loop that stops by another rule.
pub(crate) fn enumerate_sequences_until(
    args: DecodeArgs,
    StopRule(should_stop): StopRule,
    mut predict_step: impl FnMut(&[usize]) -> StageResult<Vec<f64>>,
) -> Prediction {
    let max_step_count = MAX_STEP_COUNT.min(MAX_ELEMENT_COUNT / args.model.vocabulary_size());
    let mut step_count = 0;
    let mut finished = Vec::new();
    let mut unfinished = vec![WeightedSequence {
        tokens: Vec::new(),
        probability: 1.0,
    }];
    for _ in 0..args.max_new_tokens {
        step_count += unfinished.len();
        if step_count > max_step_count {
            return Prediction::Unknown;
        }
        for prefix in mem::take(&mut unfinished) {
            let probs = match predict_step(&prefix.tokens) {
                Ok(probs) => probs,
                Err(failure) if prefix.probability > CERTAIN_CRASH_PROBABILITY => return failure,
                Err(failure) => return failure.or_correct(),
            };
            for (token, prob) in probs
                .into_iter()
                .enumerate()
                .filter(|(_, prob)| *prob > 0.0)
            {
                let sequence = WeightedSequence {
                    tokens: [&prefix.tokens[..], &[token]].concat(),
                    probability: prefix.probability * prob,
                };
                if should_stop(args, &sequence.tokens) {
                    finished.push(sequence);
                } else {
                    unfinished.push(sequence);
                }
            }
        }
    }
    finished.append(&mut unfinished);
    Prediction::Sequences(finished)
}
