//! The exact output distribution of a sampler.

use rand::{Rng, RngExt};

use crate::Float;
use crate::select::compare_rank;

/// The tokens that a sampler can return, each with its probability. Never empty.
///
/// ```
/// let kept = decoding_reference::top_k(&[0.125, 0.375, 0.0625, 0.4375], 2)?;
/// assert_eq!(kept.probability(3), 7.0 / 13.0);
/// assert_eq!(kept.to_dense(4), [0.0, 6.0 / 13.0, 0.0, 7.0 / 13.0]);
/// # Ok::<(), decoding_reference::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    entries: Vec<(usize, f64)>,
}

impl Distribution {
    /// Normalises (token, weight) pairs and preserves their order. One weight must be positive.
    pub(crate) fn from_ranked(mut entries: Vec<(usize, f64)>) -> Self {
        let total: f64 = entries.iter().map(|&(_, weight)| weight).sum();
        entries.retain_mut(|(_, weight)| {
            *weight /= total;
            *weight > 0.0
        });
        Self { entries }
    }

    /// Normalises (token, weight) pairs and sorts them by descending weight.
    pub(crate) fn from_unranked<F: Float>(weights: impl Iterator<Item = (usize, F)>) -> Self {
        let widened = weights.map(|(token, weight)| (token, weight.to_f64()));
        let mut entries: Vec<_> = widened.collect();
        entries.sort_unstable_by(compare_rank);
        Self::from_ranked(entries)
    }

    pub(crate) fn map_tokens(mut self, map_token: impl Fn(usize) -> usize) -> Self {
        for (token, _) in &mut self.entries {
            *token = map_token(*token);
        }
        self
    }

    /// (token, probability) for every token above zero, in truncation order: most
    /// probable first, or for [`typical`](crate::typical()) nearest to the entropy first.
    pub fn entries(&self) -> &[(usize, f64)] {
        &self.entries
    }

    /// The probability of `token`; zero if it was truncated. This searches the entries, so
    /// use [`to_dense`](Self::to_dense) to look up many.
    pub fn probability(&self, token: usize) -> f64 {
        let entry = self
            .entries
            .iter()
            .find(|&&(candidate, _)| candidate == token);
        entry.map_or(0.0, |&(_, probability)| probability)
    }

    /// The probability of each token in `0..vocabulary`.
    pub fn to_dense(&self, vocabulary: usize) -> Vec<f64> {
        let mut dense = vec![0.0; vocabulary];
        for &(token, probability) in &self.entries {
            if token < vocabulary {
                dense[token] = probability;
            }
        }
        dense
    }

    /// The first entry at which the cumulative probability exceeds `u`, or else the last.
    pub fn token_at(&self, u: f64) -> usize {
        let mut cumulative_probability = 0.0;
        for &(token, probability) in &self.entries {
            cumulative_probability += probability;
            if cumulative_probability > u {
                return token;
            }
        }
        let (last_token, _) = self.entries[self.entries.len() - 1];
        last_token
    }

    /// The token at one uniform `f64` from `rng`.
    pub fn draw(&self, rng: &mut (impl Rng + ?Sized)) -> usize {
        self.token_at(rng.random())
    }
}
