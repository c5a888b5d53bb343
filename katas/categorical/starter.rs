#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Returns index `i` with probability `probs[i]`.
#[allow(unused_variables)]
pub fn categorical_sample(probs: &[f64], rng: &mut impl Rng) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn a_certain_token_is_always_drawn() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_eq!(categorical_sample(&[0.0, 1.0, 0.0], &mut rng), 1);
        }
    }
}
