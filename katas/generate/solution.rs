use rand::{Rng, RngExt};

/// Gives the next token's log-probabilities for the prompt and the tokens so far.
pub type Model<'a> = &'a dyn Fn(&[usize]) -> Vec<f64>;

/// Extends `prompt` with sampled tokens: temperature, then top-k, then top-p at each step.
///
/// `temperature = 0` is greedy, `k = 0` turns top-k off, and `p = 1` turns top-p off. Stops
/// after `eos` or at `max_new_tokens`. Returns the new tokens only, `eos` included.
#[allow(clippy::too_many_arguments)]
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
    let mut context = prompt.to_vec();
    for _ in 0..max_new_tokens {
        // Log-probabilities are logits. Each step takes a new random number from `rng`.
        let token = sample(&model(&context), temperature, k, p, rng);
        context.push(token);
        // Only a new token can stop decoding, and no token equals an absent `eos`.
        if Some(token) == eos {
            break;
        }
    }
    context.split_off(prompt.len())
}

/// Applies the temperature, then top-k, then top-p, and draws a token.
fn sample(logits: &[f64], temperature: f64, k: usize, p: f64, rng: &mut impl Rng) -> usize {
    // The temperature never changes the order, so the logits themselves can be ranked.
    let mut ranked: Vec<(usize, f64)> = logits.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    if temperature == 0.0 {
        // The sort is stable, so the lowest index leads among equals.
        return ranked[0].0;
    }
    if k > 0 {
        ranked.truncate(k);
    }
    // A softmax over the survivors alone is the renormalised top-k.
    softmax(&mut ranked, temperature);
    if p < 1.0 {
        ranked.truncate(count_prefix_tokens(&ranked, p));
    }
    draw_weighted(&ranked, rng)
}

/// Turns logits, largest first, into probabilities.
fn softmax(ranked: &mut [(usize, f64)], temperature: f64) {
    // Shifting by the maximum cancels in the ratio, and prevents overflow.
    let max = ranked[0].1;
    let mut sum = 0.0;
    for (_, value) in ranked.iter_mut() {
        *value = ((*value - max) / temperature).exp();
        sum += *value;
    }
    for (_, value) in ranked {
        *value /= sum;
    }
}

/// Counts the leading tokens that it takes for their probabilities to reach `p`.
fn count_prefix_tokens(ranked: &[(usize, f64)], p: f64) -> usize {
    let mut covered = 0.0;
    for (rank, &(_, prob)) in ranked.iter().enumerate() {
        covered += prob;
        if covered >= p {
            return rank + 1;
        }
    }
    // Rounding can leave the total just short of 1.
    ranked.len()
}

/// Draws a token with probability proportional to its weight.
fn draw_weighted(kept: &[(usize, f64)], rng: &mut impl Rng) -> usize {
    // Scaling the point by the total does the work of renormalising.
    let total: f64 = kept.iter().map(|&(_, weight)| weight).sum();
    let point = rng.random::<f64>() * total;
    let mut cumulative = 0.0;
    for &(token, weight) in kept {
        cumulative += weight;
        // Strictly less, so that a token of weight zero is never drawn.
        if point < cumulative {
            return token;
        }
    }
    unreachable!("the point is below the total, and the same additions reach that total")
}
