use rand::{Rng, RngExt};

/// Returns index `i` with probability `probs[i]`.
pub fn categorical_sample(probs: &[f64], rng: &mut impl Rng) -> usize {
    // Each token owns an interval of [0, 1) as long as its probability.
    let point: f64 = rng.random();
    let mut cumulative = 0.0;
    for (token, &prob) in probs.iter().enumerate() {
        cumulative += prob;
        // Strictly less, so that a token of probability zero is never drawn.
        if point < cumulative {
            return token;
        }
    }
    // Rounding can leave the total short of 1. The gap goes to the last possible token.
    let last = probs.iter().rposition(|&prob| prob > 0.0);
    last.expect("the probabilities sum to 1")
}
