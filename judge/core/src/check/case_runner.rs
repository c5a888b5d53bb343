//! Calls a solution on one case, in the way that its kata and its capabilities require.

use std::ops::AddAssign;
use std::sync::Arc;

use judge_driver::CallBatch;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::budget::{SampleBudget, SampleSize};
use super::case_result::{CaseFailure, CaseResult, Observation};
use super::distribution::{exact, recovery, sampling, tail};
use super::{Case, slow_calls};
use crate::answer::Answer;
use crate::input::Input;
use crate::kata::Kata;
use crate::solution::{CallError, Solution};

#[derive(Clone, Copy, Debug, Default)]
pub struct SamplingCounters {
    pub draw_count: usize,
    pub screening_count: usize,
    /// The number of screening tests that triggered a confirmation.
    pub confirmation_count: usize,
    /// The number of small cases whose distribution could not be recovered and verified.
    pub unrecovered_count: usize,
    /// The number of cases that counting rejected.
    pub rejection_count: usize,
}

impl AddAssign for SamplingCounters {
    fn add_assign(&mut self, other: Self) {
        self.draw_count += other.draw_count;
        self.screening_count += other.screening_count;
        self.confirmation_count += other.confirmation_count;
        self.unrecovered_count += other.unrecovered_count;
        self.rejection_count += other.rejection_count;
    }
}

/// What a solution's function returns, which determines how it is called and checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FunctionKind {
    Deterministic,
    /// Draws tokens with a random number generator.
    Sampler,
    /// Returns the distribution from which a sampler would draw.
    Filter,
}

impl FunctionKind {
    pub(crate) fn new(kata: &Kata, budget: SampleBudget) -> Self {
        if !kata.is_sampler() {
            Self::Deterministic
        } else if budget.capabilities.returns_distribution {
            Self::Filter
        } else {
            Self::Sampler
        }
    }
}

pub(crate) struct CaseRunner<'a> {
    pub kata: &'static Kata,
    pub budget: SampleBudget,
    pub solution: &'a mut dyn Solution,
    /// The current check's own random stream.
    pub rng: ChaCha8Rng,
    pub counters: &'a mut SamplingCounters,
}

impl CaseRunner<'_> {
    pub(crate) fn function_kind(&self) -> FunctionKind {
        FunctionKind::new(self.kata, self.budget)
    }

    pub(crate) fn generate_seed(&mut self) -> u64 {
        self.rng.random()
    }

    /// Calls a sampler, and returns an index below [`Case::outcome_count`] for each call and row.
    pub(crate) fn draw_outcomes(
        &mut self,
        case: &Case,
        calls: &CallBatch,
    ) -> Result<Vec<usize>, CallError> {
        match &case.sequence_outcomes {
            Some(outcomes) => {
                Ok(outcomes.classify_sequences(&self.draw_sequences(&case.input, calls)?))
            }
            None => self.draw_tokens(&case.input, calls),
        }
    }

    fn draw_tokens(&mut self, input: &Input, calls: &CallBatch) -> Result<Vec<usize>, CallError> {
        let tokens = self.solution.draw(input, calls)?;
        self.counters.draw_count += calls.count();
        check_token_range(input, &tokens)?;
        Ok(tokens)
    }

    pub(crate) fn draw_sequences(
        &mut self,
        input: &Input,
        calls: &CallBatch,
    ) -> Result<Vec<Vec<usize>>, CallError> {
        let sequences = self.solution.draw_sequences(input, calls)?;
        self.counters.draw_count += calls.count();
        check_token_range(input, sequences.iter().flatten())?;
        Ok(sequences)
    }

    /// Returns the output of any kind of function, for comparison with a repetition of the call.
    /// `seed` and `draw_count` apply only to a sampler.
    pub(crate) fn request_answer(
        &mut self,
        input: &Input,
        seed: u64,
        draw_count: usize,
    ) -> Result<Answer, CallError> {
        match self.function_kind() {
            FunctionKind::Deterministic => self.solution.call(input),
            FunctionKind::Sampler => {
                let calls = CallBatch::Stream {
                    seed,
                    count: draw_count,
                };
                if self.kata.is_sequence_sampler() {
                    return Ok(Answer::Tokens(self.draw_sequences(input, &calls)?.concat()));
                }
                Ok(Answer::Tokens(self.draw_tokens(input, &calls)?))
            }
            FunctionKind::Filter => {
                let rows = self.solution.recover_distribution(input)?;
                Ok(Answer::Vector(rows.concat()))
            }
        }
    }

    pub(crate) fn run_case(&mut self, case: &Arc<Case>, sample_size: SampleSize) -> CaseResult {
        let draw_count = self.budget.compute_draw_count(&case.input, sample_size);
        match sample_size {
            SampleSize::Minimal => self.run_case_with_draws(case, draw_count),
            SampleSize::Light | SampleSize::Normal => self.run_case_with_recovery(case, draw_count),
            // The check of step widths needs these measurements, even if other cases have none.
            SampleSize::Deep => self.recover_or_count(case, draw_count),
        }
    }

    /// Like `run_case_with_draws`, but a sampler whose distributions have all been recovered so far
    /// gets fewer draws.
    pub(crate) fn run_case_with_recovery(
        &mut self,
        case: &Arc<Case>,
        draw_count: usize,
    ) -> CaseResult {
        if self.counters.unrecovered_count > 0 {
            return self.run_case_with_draws(case, draw_count);
        }
        self.recover_or_count(case, draw_count)
    }

    fn recover_or_count(&mut self, case: &Arc<Case>, draw_count: usize) -> CaseResult {
        if self.function_kind() != FunctionKind::Sampler {
            return self.run_case_with_draws(case, draw_count);
        }
        recovery::check_sampler(self, case, draw_count)
    }

    /// A sampler is tested by counting `draw_count` draws.
    pub(crate) fn run_case_with_draws(
        &mut self,
        case: &Arc<Case>,
        draw_count: usize,
    ) -> CaseResult {
        let result = match self.function_kind() {
            FunctionKind::Deterministic => self.check_answer(case),
            FunctionKind::Sampler => self.count_draws(case, draw_count),
            FunctionKind::Filter => exact::check_distribution(self.solution, case),
        };
        result.unwrap_or_else(|error| CaseResult::from_error(case, error))
    }

    fn count_draws(
        &mut self,
        case: &Arc<Case>,
        planned_count: usize,
    ) -> Result<CaseResult, CallError> {
        let sample = slow_calls::start_sample(self, case, planned_count)?;
        let mut result =
            sampling::run_sequential_test(self, case, sample.counts, sample.draw_count)?;
        result.is_undersampled = sample.draw_count < planned_count;
        tail::check_tail(self, result)
    }

    fn check_answer(&mut self, case: &Arc<Case>) -> Result<CaseResult, CallError> {
        let answer = self.solution.call(&case.input)?;
        let mismatch = case.compare_answer(self.kata, &answer).err();
        let failure = mismatch.map(CaseFailure::Answer);
        Ok(CaseResult::new(case, Observation::Answer(answer), failure))
    }
}

/// Returns `OutOfRange` if any of `tokens` is outside the vocabulary.
fn check_token_range<'a>(
    input: &Input,
    tokens: impl IntoIterator<Item = &'a usize>,
) -> Result<(), CallError> {
    let vocabulary_size = input.vocabulary_size();
    match tokens.into_iter().find(|token| **token >= vocabulary_size) {
        Some(&token) => Err(CallError::OutOfRange {
            token,
            vocabulary_size,
        }),
        None => Ok(()),
    }
}
