/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Runs a beam search that sets finished beams aside in a pool.
///
/// Each step, ranks every finite one-token extension of the live beams by summed
/// log-probability. Of the best `width`, those that end in `eos` join the pool; on the last
/// step all of them do. The best `width` that do not end in `eos` stay live. A pooled beam
/// scores its sum / (new tokens, `eos` included)^`alpha`. Returns the pool's best `width`
/// as (new tokens, score), best first.
#[allow(unused_variables)]
pub fn pooled_beam_search(
    model: Model,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
    alpha: f64,
) -> Vec<(Vec<usize>, f64)> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alpha_one_scores_the_mean() {
        let model = |_: &[usize]| vec![0.4_f64.ln(), 0.6_f64.ln()];
        let beams = pooled_beam_search(&model, &[0], 1, 2, None, 1.0);
        assert_eq!(beams[0].0, [1, 1]);
        assert!((beams[0].1 - 0.6_f64.ln()).abs() < 1e-5);
    }
}
