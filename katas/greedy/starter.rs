/// Returns the index of the largest logit, and the lowest index among equals.
#[allow(unused_variables)]
pub fn greedy(logits: &[f64]) -> usize {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_the_largest_logit() {
        assert_eq!(greedy(&[0.5, 2.0, 1.0]), 1);
    }
}
