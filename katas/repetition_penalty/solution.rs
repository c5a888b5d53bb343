/// Returns the logits with each distinct token of `history` penalised once.
///
/// A negative logit is multiplied by `penalty`, and any other is divided by it.
pub fn repetition_penalty(logits: &[f64], history: &[usize], penalty: f64) -> Vec<f64> {
    let mut penalised = logits.to_vec();
    for &token in history {
        // Reading from the original penalises a token once, however often it occurs.
        let logit = logits[token];
        // Dividing a negative logit would raise it, and so reward the repeat.
        penalised[token] = if logit < 0.0 {
            logit * penalty
        } else {
            logit / penalty
        };
    }
    penalised
}
