#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Draws from the tokens at least `min_p` times as probable as the best.
///
/// Their probabilities are renormalised. Returns the token's index in `probs`.
/// `0 <= min_p <= 1`.
#[allow(unused_variables)]
pub fn min_p_sample(probs: &[f64], min_p: f64, rng: &mut impl Rng) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn a_weak_token_is_never_drawn() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_ne!(min_p_sample(&[0.2, 0.5, 0.3], 0.5, &mut rng), 0);
        }
    }
}
