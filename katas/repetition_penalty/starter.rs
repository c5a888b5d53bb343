/// Returns the logits with each distinct token of `history` penalised once.
///
/// A negative logit is multiplied by `penalty`, and any other is divided by it.
#[allow(unused_variables)]
pub fn repetition_penalty(logits: &[f64], history: &[usize], penalty: f64) -> Vec<f64> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seen_token_loses_ground() {
        assert_eq!(repetition_penalty(&[3.0, 1.0], &[0], 2.0), [1.5, 1.0]);
    }
}
