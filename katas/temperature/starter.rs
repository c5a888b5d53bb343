/// Returns the softmax of `logits / temperature`, without overflow.
#[allow(unused_variables)]
pub fn softmax(logits: &[f64], temperature: f64) -> Vec<f64> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_low_temperature_sharpens() {
        let probs = softmax(&[0.0, 1.0], 0.5);
        assert!((probs[0] - 0.1192).abs() < 1e-4);
        assert!((probs[1] - 0.8808).abs() < 1e-4);
    }
}
