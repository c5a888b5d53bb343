use rand::{Rng, RngExt};

/// Draws from the `k` most probable tokens, renormalised.
///
/// Returns the token's index in `probs`. `k` is at least 1, and may exceed the size of the
/// vocabulary.
pub fn top_k_sample(probs: &[f64], k: usize, rng: &mut impl Rng) -> usize {
    let mut kept: Vec<(usize, f64)> = probs.iter().copied().enumerate().collect();
    if k < kept.len() {
        // The draw needs the best k in no particular order, so selection will do: it is
        // O(V) where a sort is O(V log V). Cutting by count keeps exactly k among ties.
        kept.select_nth_unstable_by(k, |a, b| b.1.total_cmp(&a.1));
        kept.truncate(k);
    }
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
