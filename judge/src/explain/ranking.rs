//! Tokens in the order in which a stage processes them. A rank is an index into that order.

use std::ops::Range;

use decoding_reference::Distribution;
use judge_core::math::{compute_cumulative_sums, find_max, rank_tokens};

pub(super) struct Ranking {
    pub tokens: Vec<usize>,
    pub weights: Vec<f64>,
    /// Shorter than `weights` after [`Self::with_cumulative_sums_of`].
    pub cumulative_sums: Vec<f64>,
}

impl Ranking {
    /// `entries` are pairs of a token and its weight.
    pub(super) fn new(entries: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let (tokens, weights): (Vec<usize>, Vec<f64>) = entries.into_iter().unzip();
        Self {
            cumulative_sums: compute_cumulative_sums(weights.iter().copied()).collect(),
            tokens,
            weights,
        }
    }

    pub(super) fn in_index_order(weights: &[f64]) -> Self {
        Self::new(weights.iter().copied().enumerate())
    }

    /// Equal weights stay in index order.
    pub(super) fn in_descending_order(weights: &[f64]) -> Self {
        let entries = rank_tokens(weights);
        Self::new(entries.iter().map(|entry| (entry.token, entry.weight)))
    }

    /// `weights` is indexed by token.
    pub(super) fn in_token_order(tokens: &[usize], weights: &[f64]) -> Self {
        Self::new(tokens.iter().map(|&token| (token, weights[token])))
    }

    pub(super) fn from_distribution(distribution: &Distribution) -> Self {
        Self::new(distribution.entries().iter().copied())
    }

    /// Replaces the cumulative sums with those of a renormalised `prefix` of this ranking.
    pub(super) fn with_cumulative_sums_of(self, prefix: Self) -> Self {
        Self {
            cumulative_sums: prefix.cumulative_sums,
            ..self
        }
    }

    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn sum_weights(&self, ranks: Range<usize>) -> f64 {
        self.weights[ranks].iter().sum()
    }

    /// The result is always positive, so that it can be a divisor.
    pub(super) fn find_max_weight(&self) -> f64 {
        find_max(&self.weights).max(f64::MIN_POSITIVE)
    }

    /// Returns the interval of the cumulative sum that `ranks` cover.
    pub(super) fn get_cdf_interval(&self, ranks: Range<usize>) -> Range<f64> {
        let start = match ranks.start.checked_sub(1) {
            Some(previous_rank) => self.cumulative_sums[previous_rank],
            None => 0.0,
        };
        start..self.cumulative_sums[ranks.end - 1]
    }

    /// Returns the rank whose CDF interval contains `sample`. A sample at or above the total maps
    /// to the last rank with a positive weight.
    pub(super) fn find_rank(&self, sample: f64) -> usize {
        let total = self.cumulative_sums[self.len() - 1];
        self.cumulative_sums
            .partition_point(|&sum| sum <= sample && sum < total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_rank_skips_zero_probability_tokens() {
        let ranking = Ranking::in_index_order(&[0.0, 0.5, 0.0, 0.499, 0.0]);
        let ranks = [0.0, 0.5, 0.9999].map(|sample| ranking.find_rank(sample));
        assert_eq!(ranks, [1, 3, 3]);
    }
}
