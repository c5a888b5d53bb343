//! The set of accepted distributions for one draw.

use std::collections::BTreeMap;
use std::ops::Range;

use decoding_reference::{Distribution, categorical};

use super::Tolerance;

/// The value in `ExpectedDistribution::ranks` of a token that no accepted truncation keeps.
const FORBIDDEN_RANK: u32 = u32::MAX;

/// Returns the accepted error in the probability of a token or a group of tokens, which allows for
/// single precision in the draw.
pub fn compute_margin(vocabulary_size: usize) -> f64 {
    (vocabulary_size as f64 * 1e-7).max(1e-6)
}

/// The accepted truncations. Each distribution's tokens are a prefix of the next one's.
pub struct TruncationRange {
    pub narrowest: Distribution,
    pub nominal: Distribution,
    pub widest: Distribution,
}

impl TruncationRange {
    /// The range that accepts only `nominal`.
    pub fn exactly(nominal: Distribution) -> Self {
        Self {
            narrowest: nominal.clone(),
            widest: nominal.clone(),
            nominal,
        }
    }
}

/// The accepted probabilities of an event, excluding the margin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProbabilityRange {
    pub min: f64,
    pub max: f64,
}

impl ProbabilityRange {
    pub(crate) const ZERO: Self = Self { min: 0.0, max: 0.0 };

    /// Returns the distance of `probability` from the range, which is negative inside it.
    pub(crate) fn compute_excess(self, probability: f64) -> f64 {
        f64::max(probability - self.max, self.min - probability)
    }
}

/// Every accepted truncation keeps the required tokens and some optional ones, and renormalises.
/// Any mixture of these is accepted too, because a solution may break ties at random.
#[derive(Debug)]
pub struct ExpectedDistribution {
    /// Every token's probability before truncation.
    pub weights: Vec<f64>,
    /// The reference implementation's truncation.
    pub nominal: Distribution,
    /// The required tokens, followed by the optional ones. A token's index here is its rank.
    pub allowed: Vec<usize>,
    pub required_count: usize,
    /// The number of tokens that the narrowest truncation keeps.
    pub min_kept_count: usize,
    /// The number of tokens that the widest truncation keeps.
    pub max_kept_count: usize,
    pub margin: f64,
    /// The leading entries of `weights` that are tokens. Only tokens can be tied.
    token_count: usize,
    /// Each token's rank, or `FORBIDDEN_RANK`.
    ranks: Vec<u32>,
    /// `cumulative_weights[rank]` is the total weight of the ranks below `rank`.
    cumulative_weights: Vec<f64>,
}

impl ExpectedDistribution {
    /// The relative difference up to which weights are tied, which allows for rounding in `f64`.
    pub const TIE_TOLERANCE: f64 = 1e-12;

    pub fn new(weights: Vec<f64>, truncation: TruncationRange) -> Self {
        Self::with_tolerance(
            Tolerance::from_vocabulary_size(weights.len()),
            weights,
            truncation,
        )
    }

    /// Accepts only `probs` itself, which must be a valid distribution.
    pub fn untruncated(probs: &[f64]) -> Self {
        let distribution = categorical(probs).expect("`probs` is a valid distribution");
        Self::new(probs.to_vec(), TruncationRange::exactly(distribution))
    }

    /// Like [`Self::untruncated`], for outcomes that are not tokens.
    pub(crate) fn from_outcome_probs(probs: &[f64]) -> Self {
        Self {
            token_count: 0,
            ..Self::untruncated(probs)
        }
    }

    /// Appends `count` forbidden outcomes that are not tokens.
    pub(crate) fn append_forbidden_outcomes(&mut self, count: usize) {
        let outcome_count = self.weights.len() + count;
        self.weights.resize(outcome_count, 0.0);
        self.ranks.resize(outcome_count, FORBIDDEN_RANK);
    }

    /// The weights among which a solution may have to break ties.
    pub(crate) fn token_weights(&self) -> &[f64] {
        &self.weights[..self.token_count]
    }

    pub fn with_tolerance(
        tolerance: Tolerance,
        weights: Vec<f64>,
        truncation: TruncationRange,
    ) -> Self {
        let are_tied = |a: usize, b: usize| {
            (weights[a] - weights[b]).abs() <= tolerance.tie_width * weights[b]
        };
        let widest_entries = truncation.widest.entries();
        let min_kept_count = truncation.narrowest.entries().len();
        let mut max_kept_count = widest_entries.len();

        let mut allowed: Vec<usize> = widest_entries.iter().map(|(token, _)| *token).collect();
        let mut ranks = vec![FORBIDDEN_RANK; weights.len()];
        for (rank, token) in allowed.iter().enumerate() {
            ranks[*token] = rank as u32;
        }
        let last_widest_token = allowed[max_kept_count - 1];
        for (token, rank) in ranks.iter_mut().enumerate() {
            if *rank == FORBIDDEN_RANK && are_tied(token, last_widest_token) {
                *rank = allowed.len() as u32;
                allowed.push(token);
            }
        }
        if tolerance.allows_any_boundary {
            max_kept_count = allowed.len();
        }

        // If the narrowest truncation splits a tie, every token of that tie is optional.
        let last_narrowest_token = allowed[min_kept_count - 1];
        let mut required_count = min_kept_count;
        if let Some(&next_token) = allowed.get(min_kept_count)
            && are_tied(next_token, last_narrowest_token)
        {
            while required_count > 0 && are_tied(allowed[required_count - 1], last_narrowest_token)
            {
                required_count -= 1;
            }
        }

        let mut cumulative_weights = vec![0.0];
        for (rank, token) in allowed.iter().enumerate() {
            cumulative_weights.push(cumulative_weights[rank] + weights[*token]);
        }
        Self {
            margin: tolerance.margin,
            token_count: weights.len(),
            nominal: truncation.nominal,
            weights,
            allowed,
            required_count,
            min_kept_count,
            max_kept_count,
            ranks,
            cumulative_weights,
        }
    }

    /// Returns `None` for a token that no accepted truncation keeps.
    pub fn rank(&self, token: usize) -> Option<usize> {
        match *self.ranks.get(token)? {
            FORBIDDEN_RANK => None,
            rank => Some(rank as usize),
        }
    }

    /// The tokens that every accepted truncation keeps, in rank order.
    pub(crate) fn required_tokens(&self) -> &[usize] {
        &self.allowed[..self.required_count]
    }

    /// Returns the counts of the allowed tokens, in rank order.
    pub(super) fn order_counts_by_rank(&self, counts: &BTreeMap<usize, usize>) -> Vec<usize> {
        let mut counts_by_rank = vec![0; self.allowed.len()];
        for (token, count) in counts {
            if let Some(rank) = self.rank(*token) {
                counts_by_rank[rank] = *count;
            }
        }
        counts_by_rank
    }

    pub fn sum_weights(&self, ranks: Range<usize>) -> f64 {
        self.cumulative_weights[ranks.end] - self.cumulative_weights[ranks.start]
    }

    /// Returns the accepted probabilities of a group of required tokens with this total `weight`.
    pub(crate) fn compute_required_range(&self, weight: f64) -> ProbabilityRange {
        ProbabilityRange {
            min: weight / self.cumulative_weights[self.max_kept_count],
            max: weight / self.cumulative_weights[self.min_kept_count],
        }
    }

    pub(crate) fn compute_token_range(&self, token: usize) -> ProbabilityRange {
        let Some(rank) = self.rank(token) else {
            return ProbabilityRange::ZERO;
        };
        let weight = self.weights[token];
        if rank < self.required_count {
            return self.compute_required_range(weight);
        }
        let min_kept_weight = f64::max(
            self.cumulative_weights[self.min_kept_count],
            self.cumulative_weights[self.required_count] + weight,
        );
        ProbabilityRange {
            min: 0.0,
            max: weight / min_kept_weight,
        }
    }

    /// Returns a lower bound on the total variation distance from `probabilities` to every accepted
    /// distribution, beyond the margin.
    pub fn compute_distance(&self, probabilities: &[f64]) -> f64 {
        let mut surplus = 0.0;
        let mut deficit = 0.0;
        for (token, probability) in probabilities.iter().enumerate() {
            let range = self.compute_token_range(token);
            surplus += (probability - range.max - self.margin).max(0.0);
            deficit += (range.min - self.margin - probability).max(0.0);
        }
        let mut distance = f64::max(surplus, deficit);

        // In a large vocabulary the margin exceeds most tokens' probabilities, so each prefix of the
        // ranking is compared as well.
        let mut prefix_mass = 0.0;
        for (rank, token) in self.allowed.iter().enumerate() {
            prefix_mass += probabilities[*token];
            if rank < self.required_count {
                let range = self.compute_required_range(self.cumulative_weights[rank + 1]);
                distance = distance.max(range.compute_excess(prefix_mass) - self.margin);
            }
        }
        let forbidden_mass = probabilities.iter().sum::<f64>() - prefix_mass;
        distance.max(forbidden_mass - self.margin)
    }
}

#[cfg(test)]
mod tests {
    use decoding_reference::top_k;

    use super::*;

    #[test]
    fn any_choice_among_tied_tokens_is_accepted_but_keeping_all_is_not() {
        let probs = vec![0.4, 0.2, 0.2, 0.2];
        let truncation = TruncationRange::exactly(top_k(&probs, 2).unwrap());
        let expected = ExpectedDistribution::new(probs.clone(), truncation);
        assert_eq!(expected.required_tokens(), [0]);
        assert_eq!(expected.allowed.len(), 4);
        assert_eq!(
            expected.compute_distance(&[2.0 / 3.0, 0.0, 0.0, 1.0 / 3.0]),
            0.0
        );
        assert_eq!(
            expected.compute_distance(&[2.0 / 3.0, 1.0 / 6.0, 1.0 / 6.0, 0.0]),
            0.0
        );
        assert!(expected.compute_distance(&probs) > 0.26);
    }
}
