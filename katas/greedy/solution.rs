/// Returns the index of the largest logit, and the lowest index among equals.
pub fn greedy(logits: &[f64]) -> usize {
    let mut best = 0;
    for (token, &logit) in logits.iter().enumerate() {
        // Strictly greater keeps the first of equal maxima; `max_by` keeps the last.
        if logit > logits[best] {
            best = token;
        }
    }
    best
}
