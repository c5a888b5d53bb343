//! Arithmetic on vectors of token weights.

/// A token index with its probability, logit or other weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedToken {
    pub token: usize,
    pub weight: f64,
}

/// Pairs each weight with its index.
pub(crate) fn enumerate_weights(weights: impl IntoIterator<Item = f64>) -> Vec<WeightedToken> {
    let indexed_weights = weights.into_iter().enumerate();
    indexed_weights
        .map(|(token, weight)| WeightedToken { token, weight })
        .collect()
}

/// Returns every token in descending order of weight. Equal weights stay in index order.
pub fn rank_tokens(weights: &[f64]) -> Vec<WeightedToken> {
    let mut ranking = enumerate_weights(weights.iter().copied());
    ranking.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    ranking
}

/// Sums `values` by pairwise summation. The error of a sequential sum exceeds the contract's
/// tolerance of 1e-12 on a large vocabulary.
pub fn sum_pairwise(values: &[f64]) -> f64 {
    const MAX_SEQUENTIAL_LENGTH: usize = 64;
    if values.len() <= MAX_SEQUENTIAL_LENGTH {
        return values.iter().sum();
    }
    let (left, right) = values.split_at(values.len() / 2);
    sum_pairwise(left) + sum_pairwise(right)
}

/// Divides each weight by the sum of `weights`.
pub fn normalise_weights(weights: &[f64]) -> Vec<f64> {
    let sum = sum_pairwise(weights);
    weights.iter().map(|weight| weight / sum).collect()
}

/// Yields the inclusive prefix sums of `values`.
pub fn compute_cumulative_sums(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = f64> {
    values.into_iter().scan(0.0, |sum, value| {
        *sum += value;
        Some(*sum)
    })
}

/// Returns the largest value, ignoring NaN, or `-inf` if there is none.
pub fn find_max(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// Returns the lowest index that holds the largest value.
pub fn find_argmax(values: &[f64]) -> Option<usize> {
    let max = find_max(values);
    values.iter().position(|value| *value == max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rank_tokens_keeps_equal_weights_in_index_order() {
        let ranking = rank_tokens(&[0.2, 0.5, 0.2, f64::NEG_INFINITY]);
        let tokens: Vec<usize> = ranking.iter().map(|entry| entry.token).collect();
        assert_eq!(tokens, [1, 0, 2, 3]);
        assert_eq!(ranking[0].weight, 0.5);
    }

    #[test]
    fn sum_pairwise_is_accurate_where_a_sequential_sum_is_not() {
        let values = vec![1e-5; 100_000];
        assert!((values.iter().sum::<f64>() - 1.0).abs() > 1e-12);
        assert!((sum_pairwise(&values) - 1.0).abs() < 1e-14);
    }

    #[test]
    fn normalise_weights_preserves_ratios() {
        assert_eq!(normalise_weights(&[1.0, 0.0, 3.0]), [0.25, 0.0, 0.75]);
    }

    #[test]
    fn cumulative_sums_include_the_current_value() {
        let sums: Vec<f64> = compute_cumulative_sums([0.5, 0.0, 0.25]).collect();
        assert_eq!(sums, [0.5, 0.5, 0.75]);
    }

    #[test]
    fn find_argmax_returns_the_first_maximum_and_skips_nan() {
        assert_eq!(find_argmax(&[f64::NAN, -2.0, -1.0, -1.0]), Some(2));
        assert_eq!(find_argmax(&[]), None);
    }
}
