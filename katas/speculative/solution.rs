use rand::{Rng, RngExt};

/// Accepts or replaces a token that the draft model proposed.
///
/// Returns `proposed` with probability `min(1, target / draft)` at that token. Otherwise
/// draws from the normalised positive part of `target - draft`.
pub fn speculative_sample(
    target: &[f64],
    draft: &[f64],
    proposed: usize,
    rng: &mut impl Rng,
) -> usize {
    // Multiplying out the ratio needs neither a division nor the `min`.
    if rng.random::<f64>() * draft[proposed] < target[proposed] {
        return proposed;
    }
    // Acceptance gives each token min(target, draft). The residual is the remainder.
    let mut residual: Vec<(usize, f64)> = (0..target.len())
        .map(|token| (token, target[token] - draft[token]))
        .filter(|&(_, deficit)| deficit > 0.0)
        .collect();
    // Distributions that differ only by rounding can leave an all-zero residual.
    if residual.is_empty() {
        residual.extend(target.iter().copied().enumerate());
    }
    draw_weighted(&residual, rng)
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
