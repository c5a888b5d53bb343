//! Logit processors that penalise or ban repetition of the token history.

use crate::validate::{validate_logits, validate_nonzero, validate_positive, validate_token};
use crate::{Error, Float};

/// Once for each distinct token in `history`, multiplies a negative logit by
/// `penalty > 0` and divides any other.
///
/// ```
/// let logits = decoding_reference::repetition_penalty(&[4.0, -1.0, 3.0], &[0, 1, 0], 2.0)?;
/// assert_eq!(logits, [2.0, -2.0, 3.0]);
/// # Ok::<(), decoding_reference::Error>(())
/// ```
pub fn repetition_penalty<F: Float>(
    logits: &[F],
    history: &[usize],
    penalty: f64,
) -> Result<Vec<F>, Error> {
    validate_positive("penalty", penalty)?;
    validate_logits(logits)?;
    let mut penalised = logits.to_vec();
    for &token in history {
        validate_token(token, logits.len())?;
        // Read from `logits`, not `penalised`, so that a repeated token is penalised once.
        let logit = logits[token].to_f64();
        penalised[token] = F::from_f64(if logit < 0.0 {
            logit * penalty
        } else {
            logit / penalty
        });
    }
    Ok(penalised)
}

/// The tokens that would complete an `n`-gram already in `history`, ascending, for `n >= 1`.
///
/// ```
/// assert_eq!(decoding_reference::banned_tokens(&[5, 9, 5, 2, 5], 2)?, [2, 9]);
/// # Ok::<(), decoding_reference::Error>(())
/// ```
pub fn banned_tokens(history: &[usize], n: usize) -> Result<Vec<usize>, Error> {
    validate_nonzero("n", n)?;
    let mut banned: Vec<usize> = history
        .windows(n)
        .filter(|ngram| history.ends_with(&ngram[..n - 1]))
        .map(|ngram| ngram[n - 1])
        .collect();
    banned.sort_unstable();
    banned.dedup();
    Ok(banned)
}
