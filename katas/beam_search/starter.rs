/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Keeps the `width` best continuations of `prompt` at every step.
///
/// A beam's score is its summed log-probability. The candidates are every finished beam
/// (its last new token is `eos`) as it is, and every one-token extension of finite score of
/// the others. Stops when all are finished or after `max_new_tokens` steps. Returns (new
/// tokens, score), best first.
#[allow(unused_variables)]
pub fn beam_search(
    model: Model,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Vec<(Vec<usize>, f64)> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_ranks_the_tokens() {
        let model = |_: &[usize]| vec![0.4_f64.ln(), 0.6_f64.ln()];
        let beams = beam_search(&model, &[0], 2, 1, None);
        assert_eq!(beams.len(), 2);
        assert_eq!(beams[0].0, [1]);
        assert!((beams[0].1 - 0.6_f64.ln()).abs() < 1e-5);
    }
}
