//! Top-k selection without sorting.
//!
//! One SIMD pass takes the maximum of each block of 64 values. The `k` largest values lie in the
//! `k` blocks with the largest maxima, and none is below the least of those maxima. Only those
//! blocks are read again, whatever the order of the input.

use std::cmp::Ordering;

use crate::scan::{BLOCK_LENGTH, Bounds, Scan};
use crate::validate::validate_logit_blocks;
use crate::{Error, Float};

/// Orders larger values first. Validation has rejected NaN before any value is compared.
#[inline]
pub(crate) fn compare_descending<F: Float>(a: &F, b: &F) -> Ordering {
    b.partial_cmp(a).unwrap_or(Ordering::Equal)
}

/// Orders (index, value) pairs by descending value, then by ascending index.
#[inline]
pub(crate) fn compare_rank<F: Float>(
    (a_index, a_value): &(usize, F),
    (b_index, b_value): &(usize, F),
) -> Ordering {
    compare_descending(a_value, b_value).then(a_index.cmp(b_index))
}

/// Top-k selection, with reusable buffers.
#[derive(Clone, Debug, Default)]
pub(crate) struct TopKSelector<F> {
    block_maxima: Vec<F>,
    tokens: Vec<(usize, F)>,
    scratch: Vec<F>,
}

impl<F: Float> TopKSelector<F> {
    /// Returns the `k >= 1` largest finite values as (token, value), in token order.
    pub(crate) fn select_top_k(&mut self, values: &[F], k: usize) -> Result<&[(usize, F)], Error> {
        self.block_maxima.clear();
        validate_logit_blocks::<F, BLOCK_LENGTH>(values, |block| {
            self.block_maxima.push(block.value);
        })?;
        self.scratch.clone_from(&self.block_maxima);
        let mut block_filter = TopKFilter::new(&mut self.scratch, k);
        let bounds = Bounds {
            min: block_filter.threshold,
            max: F::MAX,
        };

        self.tokens.clear();
        Scan::new(&self.block_maxima).visit_matches(bounds, |block_index, block_max| {
            if !block_filter.accept_next(block_max) {
                return;
            }
            let start = block_index * BLOCK_LENGTH;
            let block = &values[start..values.len().min(start + BLOCK_LENGTH)];
            Scan::new(block).visit_matches(bounds, |offset, value| {
                self.tokens.push((start + offset, value));
            });
        });

        self.scratch.clear();
        self.scratch
            .extend(self.tokens.iter().map(|&(_, value)| value));
        let mut token_filter = TopKFilter::new(&mut self.scratch, k);
        self.tokens
            .retain(|&(_, value)| token_filter.accept_next(value));
        Ok(&self.tokens)
    }
}

/// Accepts the `k` largest finite values of a sequence, the earliest among ties.
struct TopKFilter<F> {
    /// A finite lower bound on the accepted values.
    threshold: F,
    /// How many more values equal to `threshold` are accepted.
    remaining_tie_count: usize,
}

impl<F: Float> TopKFilter<F> {
    /// Builds the filter from a copy of the sequence, which it reorders.
    fn new(values: &mut [F], k: usize) -> Self {
        if values.len() > k {
            let (preceding, &mut threshold, _) =
                values.select_nth_unstable_by(k - 1, compare_descending);
            if threshold > F::NEG_INFINITY {
                let tie_count = preceding
                    .iter()
                    .filter(|&&value| value == threshold)
                    .count();
                return Self {
                    threshold,
                    remaining_tie_count: tie_count + 1,
                };
            }
        }
        Self {
            threshold: F::MIN,
            remaining_tie_count: k,
        }
    }

    /// Returns true if `value` is among the `k` largest. Values must be passed in sequence order.
    #[inline]
    fn accept_next(&mut self, value: F) -> bool {
        if value == self.threshold && self.remaining_tie_count > 0 {
            self.remaining_tie_count -= 1;
            return true;
        }
        value > self.threshold
    }
}
