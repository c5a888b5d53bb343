/// Returns the softmax of `logits / temperature`, without overflow.
pub fn softmax(logits: &[f64], temperature: f64) -> Vec<f64> {
    // A common shift cancels in the ratio. Shifting by the maximum makes the largest
    // weight exactly 1, so nothing overflows and the total is never zero.
    let max = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let compute_weight = |&logit: &f64| ((logit - max) / temperature).exp();
    let mut weights: Vec<f64> = logits.iter().map(compute_weight).collect();
    let total: f64 = weights.iter().sum();
    for weight in &mut weights {
        *weight /= total;
    }
    weights
}
