/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Extends `prompt` with the most probable token, step by step.
///
/// The lowest index wins among equals. Stops after `eos` or at `max_new_tokens`. Returns
/// the new tokens only, `eos` included.
pub fn greedy_decode(
    model: Model,
    prompt: &[usize],
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Vec<usize> {
    let mut context = prompt.to_vec();
    for _ in 0..max_new_tokens {
        let token = greedy(&model(&context));
        context.push(token);
        // Only a new token can stop decoding, and no token equals an absent `eos`.
        if Some(token) == eos {
            break;
        }
    }
    context.split_off(prompt.len())
}

/// Returns the index of the largest logit, and the lowest index among equals.
fn greedy(logits: &[f64]) -> usize {
    let mut best = 0;
    for (token, &logit) in logits.iter().enumerate() {
        if logit > logits[best] {
            best = token;
        }
    }
    best
}
