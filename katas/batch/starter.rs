#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Draws one token from each row by top-p sampling, with that row's own `p`.
///
/// The rows are independent of each other.
#[allow(unused_variables)]
pub fn batch_sample(rows: &[Vec<f64>], ps: &[f64], rng: &mut impl Rng) -> Vec<usize> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn each_row_has_its_own_nucleus() {
        let rows = [vec![0.25, 0.75], vec![0.75, 0.25]];
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            assert_eq!(batch_sample(&rows, &[0.5, 0.5], &mut rng), [1, 0]);
        }
    }
}
