//! Predicts where a right sampler's inverse CDF steps. A wrong prediction only costs calls.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::math::compute_cumulative_sums;
use crate::stats::{ExpectedDistribution, TokensByPosition, convert_position};

/// Returns the inner boundaries of the steps, for the token order that best explains `grid`.
pub(super) fn predict_boundaries(
    expected: &ExpectedDistribution,
    grid: &TokensByPosition,
) -> Vec<f64> {
    let order = list_token_orders(expected, grid)
        .into_iter()
        .min_by_key(|order| Reverse(count_matches(expected, order, grid)))
        .expect("there are several orders");
    compute_boundaries(expected, &order)
}

/// Lists the orders by rank and by index, their reverses, and the order that `grid` shows.
fn list_token_orders(expected: &ExpectedDistribution, grid: &TokensByPosition) -> Vec<Vec<usize>> {
    let by_rank = expected
        .nominal
        .entries()
        .iter()
        .map(|(token, _)| *token)
        .collect_vec();
    let by_index = by_rank.iter().copied().sorted().collect_vec();
    let drawn_tokens = grid
        .values()
        .filter(|token| expected.rank(**token).is_some());
    let as_drawn = drawn_tokens
        .chain(expected.required_tokens())
        .copied()
        .unique()
        .collect_vec();
    let mut orders = Vec::new();
    for order in [by_rank, by_index] {
        let reversed_order = order.iter().rev().copied().collect();
        orders.extend([order, reversed_order]);
    }
    if !as_drawn.is_empty() {
        orders.push(as_drawn);
    }
    orders
}

fn compute_boundaries(expected: &ExpectedDistribution, order: &[usize]) -> Vec<f64> {
    let weights = order.iter().map(|token| expected.weights[*token]);
    let total_weight: f64 = weights.clone().sum();
    let sums = compute_cumulative_sums(weights).take(order.len() - 1);
    sums.map(|sum| sum / total_weight).collect()
}

/// Compares weights instead of tokens, because the order of tied tokens moves no boundary.
fn count_matches(
    expected: &ExpectedDistribution,
    order: &[usize],
    grid: &TokensByPosition,
) -> usize {
    let boundaries = compute_boundaries(expected, order);
    let mut match_count = 0;
    for (position, token) in grid {
        let index = boundaries.partition_point(|boundary| *boundary <= convert_position(*position));
        match_count += usize::from(expected.weights[order[index]] == expected.weights[*token]);
    }
    match_count
}
