//! Measures and verifies one row of a sampler that maps one random word to that row's token. Row n
//! of a batch is taken to use word n of the call.

use judge_driver::CallBatch;
use rand::RngExt;

use super::boundary_prediction::predict_boundaries;
use crate::check::Case;
use crate::check::case_runner::CaseRunner;
use crate::solution::CallError;
use crate::stats::{
    BisectionLimits, ConfirmationTest, InverseCdf, REJECTION_ALPHA, StepInterior, TokenCounts,
};

/// A 16-bit draw reads the low bits of a half. Rotating the word by 16 puts a position's most
/// significant bits there.
pub(super) const WORD_ROTATIONS: [u32; 2] = [0, 16];
/// The half of a word that a sampler may read: the high one, or the low one in NumPy's 32-bit draws.
const WORD_BIT_OFFSETS: [u32; 2] = [32, 0];

const FIRST_BATCH_SIZE: usize = 1 << 10;
const MAX_BATCH_SIZE: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct RowSampler<'a> {
    pub case: &'a Case,
    pub row: usize,
    /// One of `WORD_ROTATIONS`.
    pub rotation: u32,
}

impl RowSampler<'_> {
    /// Returns `None` if the row's token is not a step function of its word, within `limits`.
    pub(super) fn measure_steps(
        self,
        runner: &mut CaseRunner,
        limits: BisectionLimits,
    ) -> Result<Option<InverseCdf>, CallError> {
        let expected = &self.case.expected_distributions()[self.row];
        // The position is copied to both halves of the word.
        let encode_position =
            |position: &u32| (u64::from(*position) * 0x1_0000_0001).rotate_left(self.rotation);
        InverseCdf::measure(
            limits,
            |grid| predict_boundaries(expected, grid),
            |positions| {
                let tokens =
                    self.force_words(runner, positions.iter().map(encode_position).collect())?;
                Ok(self.select_row_tokens(&tokens).collect())
            },
        )
    }

    /// Returns true if `inverse_cdf`, applied to one half of the word, predicts the token for each
    /// of `call_count` random words. These are ordinary draws, which are added to `counts`.
    pub(super) fn verify_steps(
        self,
        runner: &mut CaseRunner,
        inverse_cdf: &InverseCdf,
        call_count: usize,
        counts: &mut TokenCounts,
    ) -> Result<bool, CallError> {
        let mut bit_offsets = WORD_BIT_OFFSETS
            .map(|offset| offset + self.rotation)
            .to_vec();
        let mut verified_count = 0;
        while verified_count < call_count && !bit_offsets.is_empty() {
            let batch_size = compute_batch_size(verified_count, call_count);
            let words: Vec<u64> = (0..batch_size).map(|_| runner.generate_seed()).collect();
            let tokens = self.force_words(runner, words.clone())?;
            bit_offsets.retain(|bit_offset| {
                let mut draws = words.iter().zip(self.select_row_tokens(&tokens));
                draws.all(|(word, token)| {
                    inverse_cdf.is_consistent(word.rotate_right(*bit_offset) as u32, token)
                })
            });
            counts.add_calls(&tokens, self.case.outcome_count());
            verified_count += batch_size;
        }
        Ok(!bit_offsets.is_empty())
    }

    /// Returns the number of new calls that confirmed `inverse_cdf` to be wrong, if they did. For a
    /// right solution, that has a probability of at most `alpha` for each half of the word.
    pub(super) fn confirm_wrong_steps(
        self,
        runner: &mut CaseRunner,
        inverse_cdf: &InverseCdf,
        alpha: f64,
    ) -> Result<Option<usize>, CallError> {
        let expected = &self.case.expected_distributions()[self.row];
        let test = ConfirmationTest::new(expected, inverse_cdf);
        let call_limit = runner.budget.get_confirmation_limit(&self.case.input);
        if test.compute_call_count(REJECTION_ALPHA) > call_limit {
            return Ok(None);
        }
        let call_count = test.compute_call_count(alpha);
        let Some(step) = &test.step else {
            let mut counts = TokenCounts::new(self.case.input.row_count());
            let is_confirmed = self.verify_steps(runner, inverse_cdf, call_count, &mut counts)?;
            return Ok(is_confirmed.then_some(call_count));
        };
        for offset in WORD_BIT_OFFSETS {
            if self.verify_step(runner, step, offset + self.rotation, call_count)? {
                return Ok(Some(call_count));
            }
        }
        Ok(None)
    }

    /// Returns true if `call_count` calls all give the token of `step`. Each word has a random
    /// position of `step` at `bit_offset`, and random bits elsewhere.
    fn verify_step(
        self,
        runner: &mut CaseRunner,
        step: &StepInterior,
        bit_offset: u32,
        call_count: usize,
    ) -> Result<bool, CallError> {
        let mut verified_count = 0;
        while verified_count < call_count {
            let batch_size = compute_batch_size(verified_count, call_count);
            let mut words = Vec::new();
            for _ in 0..batch_size {
                let position = runner.rng.random_range(step.positions.clone());
                let word = runner.generate_seed() << u32::BITS | u64::from(position);
                words.push(word.rotate_left(bit_offset));
            }
            let tokens = self.force_words(runner, words)?;
            if self
                .select_row_tokens(&tokens)
                .any(|token| token != step.token)
            {
                return Ok(false);
            }
            verified_count += batch_size;
        }
        Ok(true)
    }

    /// Makes one call for each of `words`, and returns the tokens of all rows.
    fn force_words(
        self,
        runner: &mut CaseRunner,
        words: Vec<u64>,
    ) -> Result<Vec<usize>, CallError> {
        let calls = CallBatch::Forced {
            seed: runner.generate_seed(),
            words,
            word_index: self.row,
        };
        runner.draw_outcomes(self.case, &calls)
    }

    fn select_row_tokens(self, tokens: &[usize]) -> impl Iterator<Item = usize> {
        tokens
            .iter()
            .copied()
            .skip(self.row)
            .step_by(self.case.input.row_count())
    }
}

/// The batches grow, so that a wrong measurement is refuted after few calls.
fn compute_batch_size(verified_count: usize, call_count: usize) -> usize {
    (4 * verified_count)
        .clamp(FIRST_BATCH_SIZE, MAX_BATCH_SIZE)
        .min(call_count - verified_count)
}
