//! Softmax with a temperature.

use crate::scan::Scan;
use crate::validate::{validate_logits, validate_positive};
use crate::{Error, Float};

/// The softmax of `logits / temperature`, for `temperature > 0`. It cannot overflow.
///
/// ```
/// let probs = decoding_reference::softmax(&[1e4, f64::NEG_INFINITY, 1e4], 0.01)?;
/// assert_eq!(probs, [0.5, 0.0, 0.5]);
/// # Ok::<(), decoding_reference::Error>(())
/// ```
pub fn softmax<F: Float>(logits: &[F], temperature: f64) -> Result<Vec<F>, Error> {
    validate_positive("temperature", temperature)?;
    let mut probs = Vec::new();
    let total = compute_softmax_weights(logits, temperature, &mut probs)?;
    for prob in &mut probs {
        *prob = F::from_f64(prob.to_f64() / total);
    }
    Ok(probs)
}

/// Fills `weights` with the unnormalised softmax, whose maximum is 1, and returns their sum.
pub(crate) fn compute_softmax_weights<F: Float>(
    logits: &[F],
    temperature: f64,
    weights: &mut Vec<F>,
) -> Result<f64, Error> {
    let max_logit = validate_logits(logits)?.value;
    // Clamped to a finite positive value in `F`, because zero times infinity is NaN.
    let scale = temperature
        .recip()
        .clamp(F::SMALLEST_POSITIVE.to_f64(), F::MAX.to_f64());
    let scale = F::from_f64(scale);
    Scan::new(logits).exponentiate(max_logit, scale, weights);
    Ok(Scan::new(weights).compute_sum())
}
