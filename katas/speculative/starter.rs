#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Accepts or replaces a token that the draft model proposed.
///
/// Returns `proposed` with probability `min(1, target / draft)` at that token. Otherwise
/// draws from the normalised positive part of `target - draft`.
#[allow(unused_variables)]
pub fn speculative_sample(
    target: &[f64],
    draft: &[f64],
    proposed: usize,
    rng: &mut impl Rng,
) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn a_token_that_the_target_prefers_is_accepted() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_eq!(speculative_sample(&[0.2, 0.8], &[0.6, 0.4], 1, &mut rng), 1);
        }
    }
}
