//! Known mistakes. Most are mutations of the correct algorithm that predict a solution's result.
//!
//! This module defines the mistakes that several katas share. The others are defined with their
//! kata.

pub(crate) mod advice;
pub(crate) mod argmax;
pub(crate) mod arguments;
pub(crate) mod beam_search;
mod composition;
pub(crate) mod decode;
pub(crate) mod existing_code;
pub(crate) mod generic;
pub(crate) mod mutated_search;
pub(crate) mod numeric_types;
mod races;
pub(crate) mod relabelling;
pub(crate) mod sampling;
pub(crate) mod sequences;
pub(crate) mod side_effects;
mod simulator;
pub(crate) mod softmax;
pub(crate) mod stages;
pub(crate) mod symptoms;
pub(crate) mod top_k;
pub(crate) mod top_p;

use std::any::Any;

pub(crate) use composition::{predict_with_mutations, replace_same_stage};
pub(crate) use simulator::{ScanOrder, Simulation, Simulator, StageResult};

use crate::answer::Answer;
use crate::input::Input;
use crate::input::property::Property;
use crate::math::WeightedToken;
use crate::solution::CallError;
use mutated_search::SearchMutation;
use sequences::WeightedSequence;

/// Tokens with their weights, in the order in which a solution stores them.
pub(crate) type WeightedTokens = Vec<WeightedToken>;

pub(crate) struct Mistake {
    pub id: &'static str,
    /// Completes "Likely mistake: …". It states behaviour that the detection proves, and names a
    /// cause in the code only if no other cause behaves alike.
    pub title: &'static str,
    /// A template of about two sentences that do not reveal the solution. Each `{key}` is replaced
    /// with a value from the failing case.
    pub explanation: &'static str,
    pub detection: Detection,
}

/// How diagnosis recognises a mistake.
pub(crate) enum Detection {
    /// By comparing results with predictions. Holds one mutation for each way to make the mistake.
    Variants(Vec<Mutation>),
    /// By a predicate on the input and the result of a failed call.
    Pattern(fn(&Input, Result<&Answer, &CallError>) -> bool),
    /// By the solution's behaviour across calls, processes or forced random numbers.
    SideEffect,
    /// By a predicate that holds for every failing input, and for few of the passing ones.
    FailsWhenever(Box<dyn Fn(&Input) -> bool + Send + Sync>),
    /// By a property of every failing input, without which the same inputs pass.
    FailsOnlyWith(&'static Property),
    /// By what most failed results have in common. It is named if nothing more specific is.
    Symptom(symptoms::Symptom),
}

/// The part of the algorithm that a mistake replaces, and the function that replaces it.
#[expect(
    clippy::type_complexity,
    reason = "each signature is used once, and documented here"
)]
pub(crate) enum Mutation {
    /// Alters the input, on which the correct algorithm then runs.
    Arguments(Box<dyn Fn(&Input) -> Input + Send + Sync>),
    /// Alters the correct answer in place.
    Output(Box<dyn Fn(&Input, &mut Answer) + Send + Sync>),
    /// Replaces the whole algorithm, unless it predicts `Correct`.
    Algorithm(Box<dyn Fn(&Input) -> Prediction + Send + Sync>),
    /// Like `Algorithm`, but runs the simulator's stages, which other mutations may replace.
    Stages(Box<dyn Fn(&Input, Simulator) -> StageResult<Prediction> + Send + Sync>),
    /// Sets a variation point of a simulation. The value's type identifies the point, so values
    /// of different types compose. See [`Simulator::get_variation`].
    Variation(Box<dyn Any + Send + Sync>),
    /// Alters the main loop of a beam search.
    Search(SearchMutation),
    /// Applies a mutation of `pipeline` at every step of a loop.
    Step(&'static Mutation),
    /// Takes the logits and the temperature. Returns the probabilities.
    Softmax(Box<dyn Fn(&[f64], f64) -> Vec<f64> + Send + Sync>),
    /// Takes the ranking and `k`. Returns the kept tokens.
    TopK(Box<dyn Fn(WeightedTokens, usize) -> StageResult + Send + Sync>),
    /// Takes the ranking and `p`. Returns the kept tokens.
    TopP(Box<dyn Fn(WeightedTokens, f64) -> StageResult + Send + Sync>),
    /// Takes all probabilities and the kept tokens. Returns the tokens that the solution uses.
    Relabel(Box<dyn Fn(&[f64], WeightedTokens) -> WeightedTokens + Send + Sync>),
    /// Takes the kept weights in scan order. Returns the probability of drawing each position.
    Draw(ScanOrder, Box<dyn Fn(&[f64]) -> Vec<f64> + Send + Sync>),
    /// Takes the prompt and the generated tokens. Returns the context that the model receives.
    Context(Box<dyn Fn(&[usize], &[usize]) -> Vec<usize> + Send + Sync>),
}

pub(crate) fn vary(value: impl Any + Send + Sync) -> Mutation {
    Mutation::Variation(Box::new(value))
}

/// Builds one variant for each value of a variation point.
pub(crate) fn vary_each<T: Any + Send + Sync>(values: impl IntoIterator<Item = T>) -> Detection {
    Detection::Variants(values.into_iter().map(vary).collect())
}

/// The result of a solution that makes a given mistake, on one input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Prediction {
    /// The mistake does not affect this input.
    Correct,
    Answer(Answer),
    /// Each token's probability, for each row.
    Distribution(Vec<Vec<f64>>),
    /// Every sequence that a sampler of sequences can return.
    Sequences(Vec<WeightedSequence>),
    /// The lowest token indices have these probabilities, in an unknown order.
    Shuffled(Vec<f64>),
    /// Each row has the correct distribution, but the rows are not independent.
    CorrelatedRows,
    /// Like `CorrelatedRows`, and rows 0 and 1 get the same token in every call.
    IdenticalRows,
    /// A panic, an exception, or a returned value that is not a token or not a finite number.
    Crash,
    /// A failure whose form depends on implementation details, such as the handling of NaN.
    UnspecifiedFailure,
    /// Either the inner prediction or the correct result, depending on rounding or chance.
    Maybe(Box<Prediction>),
    /// Two mutations of the same stage both affect the input.
    Conflicting,
    /// No prediction can be made.
    Unknown,
}

impl Prediction {
    pub(crate) fn or_correct(self) -> Self {
        Self::Maybe(Box::new(self))
    }

    /// Returns `self` if `condition` is true, and `Correct` otherwise.
    pub(crate) fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::Correct }
    }
}

impl Mistake {
    /// Replaces the id, for a kata that reports a shared mistake under its own id.
    pub(crate) fn with_id(self, id: &'static str) -> Self {
        Self { id, ..self }
    }

    /// Empty for a mistake that makes no predictions.
    pub(crate) fn variants(&self) -> &[Mutation] {
        match &self.detection {
            Detection::Variants(variants) => variants,
            _ => &[],
        }
    }

    /// Returns true if the mistake has a pattern, and the failed call's `result` matches it.
    pub(crate) fn matches_pattern(
        &self,
        input: &Input,
        result: Result<&Answer, &CallError>,
    ) -> bool {
        matches!(self.detection, Detection::Pattern(pattern) if pattern(input, result))
    }
}
