#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Draws from the tokens whose surprise is nearest to the entropy.
///
/// Orders the tokens by the distance of `-ln p` from the entropy, nearest first, keeps the
/// shortest prefix of at least `mass`, and renormalises. Returns the token's index in
/// `probs`.
#[allow(unused_variables)]
pub fn typical_sample(probs: &[f64], mass: f64, rng: &mut impl Rng) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn the_best_token_can_be_cut() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_eq!(typical_sample(&[0.2, 0.5, 0.3], 0.25, &mut rng), 2);
        }
    }
}
