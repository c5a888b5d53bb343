#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Draws from the fewest most probable tokens whose mass is at least `p`.
///
/// Their probabilities are renormalised. Returns the token's index in `probs`.
/// `0 < p <= 1`.
#[allow(unused_variables)]
pub fn top_p_sample(probs: &[f64], p: f64, rng: &mut impl Rng) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn the_tail_is_never_drawn() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert!(top_p_sample(&[0.55, 0.25, 0.12, 0.08], 0.9, &mut rng) < 3);
        }
    }
}
