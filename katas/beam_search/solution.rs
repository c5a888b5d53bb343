/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Keeps the `width` best continuations of `prompt` at every step.
///
/// A beam's score is its summed log-probability. The candidates are every finished beam
/// (its last new token is `eos`) as it is, and every one-token extension of finite score of
/// the others. Stops when all are finished or after `max_new_tokens` steps. Returns (new
/// tokens, score), best first.
pub fn beam_search(
    model: Model,
    prompt: &[usize],
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Vec<(Vec<usize>, f64)> {
    let is_finished = |tokens: &[usize]| tokens.last().is_some_and(|&last| Some(last) == eos);
    let mut beams = vec![(Vec::new(), 0.0)];
    for _ in 0..max_new_tokens {
        if beams.iter().all(|(tokens, _)| is_finished(tokens)) {
            break;
        }
        // (score, tokens so far, token to add): only the survivors are copied.
        let mut candidates: Vec<(f64, &[usize], Option<usize>)> = Vec::new();
        for (tokens, score) in &beams {
            if is_finished(tokens) {
                // A finished beam competes as it is, so it can still be pushed out.
                candidates.push((*score, tokens, None));
                continue;
            }
            let log_probs = model(&[prompt, tokens].concat());
            for (token, &log_prob) in log_probs.iter().enumerate() {
                if log_prob.is_finite() {
                    candidates.push((score + log_prob, tokens, Some(token)));
                }
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.truncate(width);
        beams = candidates
            .into_iter()
            .map(|(score, tokens, added)| ([tokens, added.as_slice()].concat(), score))
            .collect();
    }
    beams
}
