use rand::{Rng, RngExt};

/// Draws from the fewest most probable tokens whose mass is at least `p`.
///
/// Their probabilities are renormalised. Returns the token's index in `probs`.
/// `0 < p <= 1`.
pub fn top_p_sample(probs: &[f64], p: f64, rng: &mut impl Rng) -> usize {
    // Each probability is paired with its index, which the sort would otherwise lose.
    let mut ranked: Vec<(usize, f64)> = probs.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count_prefix_tokens(&ranked, p));
    draw_weighted(&ranked, rng)
}

/// Counts the leading tokens that it takes for their probabilities to reach `p`.
fn count_prefix_tokens(ranked: &[(usize, f64)], p: f64) -> usize {
    let mut covered = 0.0;
    for (rank, &(_, prob)) in ranked.iter().enumerate() {
        covered += prob;
        if covered >= p {
            return rank + 1;
        }
    }
    // Rounding can leave the total just short of 1.
    ranked.len()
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
