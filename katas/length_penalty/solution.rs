/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Runs a beam search that sets finished beams aside in a pool.
///
/// Each step, ranks every finite one-token extension of the live beams by summed
/// log-probability. Of the best `width`, those that end in `eos` join the pool; on the last
/// step all of them do. The best `width` that do not end in `eos` stay live. A pooled beam
/// scores its sum / (new tokens, `eos` included)^`alpha`. Returns the pool's best `width`
/// as (new tokens, score), best first.
pub fn pooled_beam_search(
    model: Model,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
    alpha: f64,
) -> Vec<(Vec<usize>, f64)> {
    let mut live: Vec<(Vec<usize>, f64)> = vec![(Vec::new(), 0.0)];
    let mut pool: Vec<(Vec<usize>, f64)> = Vec::new();
    for step in 1..=max_new_tokens {
        // (sum, tokens so far, token to add): only the survivors are copied.
        let mut candidates: Vec<(f64, &[usize], usize)> = Vec::new();
        for (tokens, sum) in &live {
            let log_probs = model(&[prompt, tokens].concat());
            for (token, &log_prob) in log_probs.iter().enumerate() {
                if log_prob.is_finite() {
                    candidates.push((sum + log_prob, tokens, token));
                }
            }
        }
        // All have the same length, so the penalty could not change this order.
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(sum, tokens, token) in candidates.iter().take(width) {
            if Some(token) == eos || step == max_new_tokens {
                let score = sum / (step as f64).powf(alpha);
                pool.push(([tokens, &[token]].concat(), score));
            }
        }
        live = candidates
            .into_iter()
            .filter(|&(_, _, token)| Some(token) != eos)
            .take(width)
            .map(|(sum, tokens, token)| ([tokens, &[token]].concat(), sum))
            .collect();
    }
    pool.sort_by(|a, b| b.1.total_cmp(&a.1));
    pool.truncate(width);
    pool
}
