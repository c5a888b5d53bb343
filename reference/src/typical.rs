//! Locally typical sampling, and the entropy that it is measured from.

use rand::Rng;

use crate::select::compare_rank;
use crate::validate::{validate_mass, validate_probabilities};
use crate::{Distribution, Error, Float};

/// The Shannon entropy of `probs`, in nats.
pub fn entropy<F: Float>(probs: &[F]) -> Result<f64, Error> {
    validate_probabilities(probs)?;
    Ok(iter_nonzero(probs).fold(0.0, |sum, (_, prob)| sum - prob * prob.ln()))
}

/// The fewest tokens, taken by how near `-ln p` is to the [`entropy`], whose mass is at
/// least `mass`, renormalised, for `0 < mass <= 1`. The best token may be dropped.
pub fn typical<F: Float>(probs: &[F], mass: f64) -> Result<Distribution, Error> {
    validate_mass("mass", mass)?;
    let entropy = entropy(probs)?;
    let mut negated_distances: Vec<_> = iter_nonzero(probs)
        .map(|(token, prob)| (token, -(prob.ln() + entropy).abs()))
        .collect();

    let mut kept = Vec::new();
    let mut total = 0.0;
    for token in sort_lazily(&mut negated_distances) {
        let prob = probs[token].to_f64();
        kept.push((token, prob));
        total += prob;
        // At mass = 1, rounding could make `total` reach it early and drop the least probable tokens.
        if total >= mass && mass < 1.0 {
            break;
        }
    }
    Ok(Distribution::from_ranked(kept))
}

/// A draw from [`typical`].
pub fn typical_sample<F: Float>(
    probs: &[F],
    mass: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    Ok(typical(probs, mass)?.draw(rng))
}

fn iter_nonzero<F: Float>(probs: &[F]) -> impl Iterator<Item = (usize, f64)> {
    let entries = probs.iter().map(|prob| prob.to_f64()).enumerate();
    entries.filter(|&(_, prob)| prob > 0.0)
}

/// Yields the tokens by rank. Sorts in growing batches, so that an unread tail is never sorted.
fn sort_lazily(mut unsorted: &mut [(usize, f64)]) -> impl Iterator<Item = usize> {
    let mut batch_size = 64;
    let batches = std::iter::from_fn(move || {
        let length = unsorted.len().min(batch_size);
        unsorted.select_nth_unstable_by(length.checked_sub(1)?, compare_rank);
        let batch = unsorted.split_off_mut(..length)?;
        batch.sort_unstable_by(compare_rank);
        batch_size *= 8;
        Some(batch)
    });
    batches.flatten().map(|&mut (token, _)| token)
}
