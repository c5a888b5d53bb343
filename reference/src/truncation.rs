//! Sampling from probabilities: all of them, or the most probable by count, mass or ratio.

use rand::Rng;

use crate::prefix::Prefix;
use crate::scan::Scan;
use crate::select::TopKSelector;
use crate::validate::{
    validate_equal_lengths, validate_mass, validate_nonzero, validate_probabilities,
    validate_setting, validate_weights,
};
use crate::weighted_select::WeightedSelector;
use crate::{Distribution, Error, Float};

/// Every token at its own probability. `probs` may be weights with any positive sum.
pub fn categorical<F: Float>(probs: &[F]) -> Result<Distribution, Error> {
    let total = validate_weights(probs)?;
    Ok(Prefix::new(probs, total, &mut WeightedSelector::default()).into_distribution())
}

/// A draw from [`categorical`].
pub fn categorical_sample<F: Float>(
    probs: &[F],
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    let total = validate_weights(probs)?;
    Ok(Prefix::new(probs, total, &mut WeightedSelector::default()).sample_index(rng))
}

/// The `k >= 1` most probable tokens, renormalised. A tie at the cutoff does not add to
/// their number. `probs` may be weights with any positive sum.
pub fn top_k<F: Float>(probs: &[F], k: usize) -> Result<Distribution, Error> {
    validate_nonzero("k", k)?;
    validate_weights(probs)?;
    let mut selector = TopKSelector::default();
    Ok(Distribution::from_unranked(
        selector.select_top_k(probs, k)?.iter().copied(),
    ))
}

/// A draw from [`top_k`].
pub fn top_k_sample<F: Float>(
    probs: &[F],
    k: usize,
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    Ok(top_k(probs, k)?.draw(rng))
}

/// The fewest most probable tokens whose mass is at least `p`, renormalised, for
/// `0 < p <= 1`. The token that crosses `p` stays, and `p = 1` keeps every token above zero.
pub fn nucleus<F: Float>(probs: &[F], p: f64) -> Result<Distribution, Error> {
    Ok(find_nucleus(probs, p, &mut WeightedSelector::default())?.into_distribution())
}

/// A draw from [`nucleus`].
pub fn top_p_sample<F: Float>(
    probs: &[F],
    p: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    Ok(find_nucleus(probs, p, &mut WeightedSelector::default())?.sample_index(rng))
}

/// An independent [`top_p_sample`] for each row, with its own `p`.
pub fn batch_sample<F: Float>(
    rows: &[impl AsRef<[F]>],
    ps: &[f64],
    rng: &mut (impl Rng + ?Sized),
) -> Result<Vec<usize>, Error> {
    validate_equal_lengths(rows.len(), ps.len())?;
    let mut selector = WeightedSelector::default();
    rows.iter()
        .zip(ps)
        .map(|(row, &p)| Ok(find_nucleus(row.as_ref(), p, &mut selector)?.sample_index(rng)))
        .collect()
}

fn find_nucleus<'a, F: Float>(
    probs: &'a [F],
    p: f64,
    selector: &'a mut WeightedSelector<F>,
) -> Result<Prefix<'a, F>, Error> {
    validate_mass("p", p)?;
    let total = validate_probabilities(probs)?;
    // The normaliser is 1: rounding error in `total` would move a cutoff whose sum equals `p`.
    Ok(Prefix::new(probs, total, selector).truncate_top_p(p, 1.0))
}

/// The tokens at least `min_p` times as probable as the best, renormalised, for
/// `0 <= min_p <= 1`. `probs` may be weights with any positive sum.
pub fn min_p<F: Float>(probs: &[F], min_p: f64) -> Result<Distribution, Error> {
    categorical(&mask_below_min_p(probs, min_p)?)
}

/// A draw from [`min_p`].
pub fn min_p_sample<F: Float>(
    probs: &[F],
    min_p: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    categorical_sample(&mask_below_min_p(probs, min_p)?, rng)
}

fn mask_below_min_p<F: Float>(probs: &[F], min_p: f64) -> Result<Vec<F>, Error> {
    validate_setting("min_p", min_p, (0.0..=1.0).contains(&min_p), "from 0 to 1")?;
    validate_weights(probs)?;
    let threshold = min_p * Scan::new(probs).find_bounds().max.to_f64();
    let apply_threshold = |&prob: &F| {
        if prob.to_f64() >= threshold {
            prob
        } else {
            F::ZERO
        }
    };
    Ok(probs.iter().map(apply_threshold).collect())
}
