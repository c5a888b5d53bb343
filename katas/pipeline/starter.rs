#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Applies the temperature, then top-k, then top-p, and draws a token.
///
/// Top-p is measured on the renormalised top-k. `temperature = 0` is greedy, with the
/// lowest index among equals. `k = 0` turns top-k off, and `p = 1` turns top-p off.
#[allow(unused_variables)]
pub fn sample(logits: &[f64], temperature: f64, k: usize, p: f64, rng: &mut impl Rng) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn top_k_removes_the_weakest_token() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_ne!(sample(&[1.0, 0.5, 2.0], 1.0, 2, 1.0, &mut rng), 1);
        }
    }
}
