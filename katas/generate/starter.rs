#[allow(unused_imports)]
use rand::{Rng, RngExt};

/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Extends `prompt` with sampled tokens: temperature, then top-k, then top-p at each step.
///
/// `temperature = 0` is greedy, `k = 0` turns top-k off, and `p = 1` turns top-p off. Stops
/// after `eos` or at `max_new_tokens`. Returns the new tokens only, `eos` included.
#[allow(unused_variables, clippy::too_many_arguments)]
pub fn generate(
    model: Model,
    prompt: &[usize],
    max_new_tokens: usize,
    eos: Option<usize>,
    temperature: f64,
    k: usize,
    p: f64,
    rng: &mut impl Rng,
) -> Vec<usize> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand::rngs::StdRng;

    #[test]
    fn top_k_applies_at_every_step() {
        let model = |_: &[usize]| vec![0.5_f64.ln(), 0.2_f64.ln(), 0.3_f64.ln()];
        let mut rng = StdRng::seed_from_u64(1);
        let tokens = generate(&model, &[0], 100, None, 1.0, 2, 1.0, &mut rng);
        assert_eq!(tokens.len(), 100);
        assert!(tokens.contains(&0) && tokens.contains(&2) && !tokens.contains(&1));
    }
}
