//! The accept-or-resample step of speculative decoding.

use rand::Rng;

use crate::scan::Scan;
use crate::validate::{validate_equal_lengths, validate_probabilities, validate_token};
use crate::{Distribution, Error, Float, categorical, categorical_sample};

/// The outcome for a token `proposed` by the `draft` model: it is accepted with probability
/// `min(1, target / draft)`, or else replaced by a draw from the positive part of
/// `target - draft`. Averaged over the draft's proposals, this is exactly `target`.
///
/// ```
/// let outcome = decoding_reference::speculative(&[0.25, 0.75], &[0.5, 0.5], 0)?;
/// assert_eq!(outcome.to_dense(2), [0.5, 0.5]);
/// # Ok::<(), decoding_reference::Error>(())
/// ```
pub fn speculative<F: Float>(
    target: &[F],
    draft: &[F],
    proposed: usize,
) -> Result<Distribution, Error> {
    categorical(&compute_output_probs(target, draft, proposed)?)
}

/// A draw from [`speculative`].
pub fn speculative_sample<F: Float>(
    target: &[F],
    draft: &[F],
    proposed: usize,
    rng: &mut (impl Rng + ?Sized),
) -> Result<usize, Error> {
    categorical_sample(&compute_output_probs(target, draft, proposed)?, rng)
}

/// Returns each token's probability of being returned.
fn compute_output_probs<F: Float>(
    target: &[F],
    draft: &[F],
    proposed: usize,
) -> Result<Vec<f64>, Error> {
    validate_probabilities(target)?;
    validate_probabilities(draft)?;
    validate_equal_lengths(target.len(), draft.len())?;
    validate_token(proposed, draft.len())?;
    if draft[proposed] == F::ZERO {
        return Err(Error::ImpossibleProposal { token: proposed });
    }

    let acceptance = (target[proposed].to_f64() / draft[proposed].to_f64()).min(1.0);
    let clamp_difference = |(target, draft): (&F, &F)| (target.to_f64() - draft.to_f64()).max(0.0);
    let mut residual: Vec<f64> = target.iter().zip(draft).map(clamp_difference).collect();
    // Rounding can make `draft >= target` for every token, so that the residual is all zero.
    if Scan::new(&residual).compute_sum() == 0.0 {
        residual = target.iter().map(|prob| prob.to_f64()).collect();
    }
    let total = Scan::new(&residual).compute_sum();
    let mut probs: Vec<f64> = residual
        .into_iter()
        .map(|weight| weight / total * (1.0 - acceptance))
        .collect();
    probs[proposed] += acceptance;
    Ok(probs)
}
