/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Extends `prompt` with the most probable token, step by step.
///
/// The lowest index wins among equals. Stops after `eos` or at `max_new_tokens`. Returns
/// the new tokens only, `eos` included.
#[allow(unused_variables)]
pub fn greedy_decode(
    model: Model,
    prompt: &[usize],
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Vec<usize> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_the_best_token_until_the_limit() {
        let model = |_: &[usize]| vec![0.4_f64.ln(), 0.6_f64.ln()];
        assert_eq!(greedy_decode(&model, &[0], 3, None), [1, 1, 1]);
    }
}
