use rand::{Rng, RngExt};

/// Draws from the tokens at least `min_p` times as probable as the best.
///
/// Their probabilities are renormalised. Returns the token's index in `probs`.
/// `0 <= min_p <= 1`.
pub fn min_p_sample(probs: &[f64], min_p: f64, rng: &mut impl Rng) -> usize {
    // A threshold needs no sort, and the best token always passes it.
    let threshold = min_p * probs.iter().copied().fold(0.0, f64::max);
    let mut kept: Vec<(usize, f64)> = probs.iter().copied().enumerate().collect();
    kept.retain(|&(_, prob)| prob >= threshold);
    draw_weighted(&kept, rng)
}

/// Draws a token with probability proportional to its weight.
fn draw_weighted(kept: &[(usize, f64)], rng: &mut impl Rng) -> usize {
    // Scaling the point by the total does the work of renormalising.
    let total: f64 = kept.iter().map(|&(_, weight)| weight).sum();
    let point = rng.random::<f64>() * total;
    let mut cumulative = 0.0;
    for &(token, weight) in kept {
        cumulative += weight;
        // Strictly less, so that a token of weight zero is never drawn.
        if point < cumulative {
            return token;
        }
    }
    unreachable!("the point is below the total, and the same additions reach that total")
}
