#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Draws from the `k` most probable tokens, renormalised.
///
/// Returns the token's index in `probs`. `k` is at least 1, and may exceed the size of the
/// vocabulary.
#[allow(unused_variables)]
pub fn top_k_sample(probs: &[f64], k: usize, rng: &mut impl Rng) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn one_token_leaves_no_choice() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_eq!(top_k_sample(&[0.1, 0.05, 0.7, 0.15], 1, &mut rng), 2);
        }
    }
}
