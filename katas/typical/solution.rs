use rand::{Rng, RngExt};

/// Draws from the tokens whose surprise is nearest to the entropy.
///
/// Orders the tokens by the distance of `-ln p` from the entropy, nearest first, keeps the
/// shortest prefix of at least `mass`, and renormalises. Returns the token's index in
/// `probs`.
pub fn typical_sample(probs: &[f64], mass: f64, rng: &mut impl Rng) -> usize {
    // Impossible tokens go first, because 0 * ln 0 is NaN.
    let mut surprises: Vec<(usize, f64)> = (0..probs.len())
        .filter(|&token| probs[token] > 0.0)
        .map(|token| (token, -probs[token].ln()))
        .collect();
    let entropy: f64 = surprises
        .iter()
        .map(|&(token, surprise)| probs[token] * surprise)
        .sum();
    let distance = |surprise: f64| (surprise - entropy).abs();
    surprises.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
    let mut ranked: Vec<(usize, f64)> = surprises
        .into_iter()
        .map(|(token, _)| (token, probs[token]))
        .collect();
    ranked.truncate(count_prefix_tokens(&ranked, mass));
    draw_weighted(&ranked, rng)
}

/// Counts the leading tokens that it takes for their probabilities to reach `mass`.
fn count_prefix_tokens(ranked: &[(usize, f64)], mass: f64) -> usize {
    let mut covered = 0.0;
    for (rank, &(_, prob)) in ranked.iter().enumerate() {
        covered += prob;
        if covered >= mass {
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
