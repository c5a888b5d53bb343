//! Direct implementations of the sampling stages, from which mistakes are composed.

use super::WeightedTokens;
use crate::math::{WeightedToken, compute_cumulative_sums, find_max};

/// Normalises the exponentials of `compute_exponent(logit)`, with no protection against overflow.
pub(crate) fn compute_naive_softmax(
    logits: &[f64],
    compute_exponent: impl Fn(f64) -> f64,
) -> Vec<f64> {
    let weights: Vec<f64> = logits
        .iter()
        .map(|logit| compute_exponent(*logit).exp())
        .collect();
    // A sequential sum reproduces a typical solution's rounding, which can move a top-p boundary.
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / sum).collect()
}

pub(crate) fn compute_stable_softmax(logits: &[f64], temperature: f64) -> Vec<f64> {
    let max_logit = find_max(logits);
    compute_naive_softmax(logits, |logit| (logit - max_logit) / temperature)
}

/// Returns `length` zeros, with a 1 at `index` if it is `Some`.
pub(crate) fn encode_one_hot(length: usize, index: Option<usize>) -> Vec<f64> {
    (0..length)
        .map(|position| f64::from(Some(position) == index))
        .collect()
}

/// Returns the highest index that holds the largest value.
pub(crate) fn find_last_argmax(values: &[f64]) -> Option<usize> {
    (0..values.len()).max_by(|a, b| values[*a].total_cmp(&values[*b]))
}

pub(crate) fn sum_weights(entries: &[WeightedToken]) -> f64 {
    entries.iter().map(|entry| entry.weight).sum()
}

pub(crate) fn renormalise_tokens(mut kept: WeightedTokens) -> WeightedTokens {
    let mass = sum_weights(&kept);
    for entry in &mut kept {
        entry.weight /= mass;
    }
    kept
}

/// Gives each of the `kept` tokens its weight in the dense vector `weights`.
pub(crate) fn replace_weights(mut kept: WeightedTokens, weights: &[f64]) -> WeightedTokens {
    for entry in &mut kept {
        entry.weight = weights[entry.token];
    }
    kept
}

pub(crate) fn truncate_top_k(mut ranking: WeightedTokens, k: usize) -> WeightedTokens {
    ranking.truncate(k);
    ranking
}

/// Keeps the first `k` tokens, and every token whose weight equals that of the last of them.
pub(crate) fn truncate_top_k_with_ties(mut ranking: WeightedTokens, k: usize) -> WeightedTokens {
    let threshold = ranking[k.min(ranking.len()) - 1].weight;
    ranking.retain(|entry| entry.weight >= threshold);
    ranking
}

/// Counts the leading tokens whose cumulative weight satisfies `predicate`.
pub(crate) fn count_prefix_while(
    ranking: &[WeightedToken],
    predicate: impl Fn(f64) -> bool,
) -> usize {
    compute_cumulative_sums(ranking.iter().map(|entry| entry.weight))
        .take_while(|sum| predicate(*sum))
        .count()
}

/// Returns the length of the shortest prefix whose weight is at least `p`, or `ranking.len() + 1`
/// if there is none.
pub(crate) fn compute_nucleus_size(ranking: &[WeightedToken], p: f64) -> usize {
    count_prefix_while(ranking, |sum| sum < p) + 1
}

pub(crate) fn truncate_top_p(ranking: WeightedTokens, p: f64) -> WeightedTokens {
    let nucleus_size = compute_nucleus_size(&ranking, p);
    truncate_top_k(ranking, nucleus_size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::rank_tokens;

    fn list_tokens(entries: &[WeightedToken]) -> Vec<usize> {
        entries.iter().map(|entry| entry.token).collect()
    }

    #[test]
    fn top_p_stops_at_the_first_token_that_reaches_p() {
        let ranking = rank_tokens(&[0.125, 0.5, 0.25, 0.125]);
        assert_eq!(list_tokens(&truncate_top_p(ranking.clone(), 0.75)), [1, 2]);
        assert_eq!(list_tokens(&truncate_top_p(ranking, 0.76)), [1, 2, 0]);
    }

    #[test]
    fn top_k_with_ties_keeps_every_token_tied_at_the_boundary() {
        let ranking = rank_tokens(&[0.2, 0.5, 0.1, 0.2]);
        assert_eq!(
            list_tokens(&truncate_top_k_with_ties(ranking, 2)),
            [1, 0, 3]
        );
    }

    #[test]
    fn only_the_naive_softmax_overflows() {
        let logits = [1000.0, 1000.0];
        assert!(compute_naive_softmax(&logits, |logit| logit)[0].is_nan());
        assert_eq!(compute_stable_softmax(&logits, 1.0), [0.5, 0.5]);
    }
}
