//! Exact binomial tests that single tokens and groups of tokens have an accepted probability.

use std::ops::Range;

use itertools::Itertools;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::expected_distribution::ProbabilityRange;
use super::token_counts::RowToken;
use super::{ExpectedDistribution, TokenCounts};

/// With up to this many allowed tokens, each has its own test. With more, most tokens have too few
/// draws, and only the first `TOP_TESTED_TOKEN_COUNT` do.
const MAX_TESTED_TOKEN_COUNT: usize = 512;
const TOP_TESTED_TOKEN_COUNT: usize = 8;

/// With more required tokens than this, each quarter of the vocabulary has a test.
const MAX_UNGROUPED_TOKEN_COUNT: usize = 16;

/// A property of one call's tokens.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Token(usize),
    /// The token is among this many highest-ranked tokens.
    TopRanks(usize),
    /// The token is required, and its index is in this range.
    IndexRange(Range<usize>),
    /// No accepted truncation keeps the token.
    Forbidden,
    /// All of these tokens occur in the same call.
    Joint(Vec<RowToken>),
}

/// An event's accepted probabilities, including the margin, and its observed count.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub row: usize,
    pub event: Event,
    pub lower_bound: f64,
    pub upper_bound: f64,
    pub count: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct BoundViolation {
    pub bound: Bound,
    pub p_value: f64,
}

/// Returns the violated bound with the smallest p-value, after a Bonferroni correction.
pub(super) fn find_worst_violation(
    expected_rows: &[ExpectedDistribution],
    counts: &TokenCounts,
) -> Option<BoundViolation> {
    let mut bounds = Vec::new();
    for (row, expected) in expected_rows.iter().enumerate() {
        bounds.extend(list_row_bounds(row, expected, counts));
    }
    for tokens in list_joint_events(expected_rows) {
        bounds.push(build_joint_bound(tokens, expected_rows, counts));
    }

    // Each bound has two sides.
    let test_count = 2.0 * bounds.len() as f64;
    let mut smallest_tail = 1.0;
    let mut worst_bound = None;
    for bound in bounds {
        let tail = compute_binomial_tail(
            bound.count,
            counts.call_count,
            bound.lower_bound,
            bound.upper_bound,
        );
        if tail < smallest_tail {
            smallest_tail = tail;
            worst_bound = Some(bound);
        }
    }
    Some(BoundViolation {
        bound: worst_bound?,
        p_value: (smallest_tail * test_count).min(1.0),
    })
}

/// Returns the one-sided p-value of `count` successes in `trial_count` trials, under the nearest
/// probability in `lower_bound..=upper_bound`. It is 1 if the frequency lies in that range.
pub(crate) fn compute_binomial_tail(
    count: usize,
    trial_count: usize,
    lower_bound: f64,
    upper_bound: f64,
) -> f64 {
    let build_binomial =
        |probability: f64| Binomial::new(probability.clamp(0.0, 1.0), trial_count as u64);
    let frequency = count as f64 / trial_count as f64;
    if frequency > upper_bound && count > 0 {
        build_binomial(upper_bound).map_or(1.0, |binomial| binomial.sf(count as u64 - 1))
    } else if frequency < lower_bound {
        build_binomial(lower_bound).map_or(1.0, |binomial| binomial.cdf(count as u64))
    } else {
        1.0
    }
}

fn list_row_bounds(
    row: usize,
    expected: &ExpectedDistribution,
    counts: &TokenCounts,
) -> Vec<Bound> {
    let counts_by_rank = expected.order_counts_by_rank(counts.row(row));
    let build_bound = |event, range: ProbabilityRange, count| Bound {
        row,
        event,
        lower_bound: range.min - expected.margin,
        upper_bound: range.max + expected.margin,
        count,
    };

    let forbidden_count = counts.call_count - counts_by_rank.iter().sum::<usize>();
    let mut bounds = vec![build_bound(
        Event::Forbidden,
        ProbabilityRange::ZERO,
        forbidden_count,
    )];

    let mut tested_tokens = &expected.allowed[..];
    if tested_tokens.len() > MAX_TESTED_TOKEN_COUNT {
        tested_tokens = &tested_tokens[..TOP_TESTED_TOKEN_COUNT];
    }
    for (&token, &count) in tested_tokens.iter().zip(&counts_by_rank) {
        bounds.push(build_bound(
            Event::Token(token),
            expected.compute_token_range(token),
            count,
        ));
    }

    // Groups by rank detect a cap on the number of tokens, or a dropped tail.
    for length in list_prefix_lengths(expected) {
        let range = expected.compute_required_range(expected.sum_weights(0..length));
        let count = counts_by_rank[..length].iter().sum();
        bounds.push(build_bound(Event::TopRanks(length), range, count));
    }

    // Groups by index detect a skipped part of the vocabulary.
    if expected.required_count > MAX_UNGROUPED_TOKEN_COUNT {
        let vocabulary_size = expected.weights.len();
        let quarter_size = vocabulary_size.div_ceil(4);
        let mut quarter_weights = [0.0; 4];
        let mut quarter_counts = [0; 4];
        for (&token, count) in expected.required_tokens().iter().zip(&counts_by_rank) {
            quarter_weights[token / quarter_size] += expected.weights[token];
            quarter_counts[token / quarter_size] += count;
        }
        for quarter in 0..4 {
            let tokens = quarter * quarter_size..vocabulary_size.min((quarter + 1) * quarter_size);
            let range = expected.compute_required_range(quarter_weights[quarter]);
            bounds.push(build_bound(
                Event::IndexRange(tokens),
                range,
                quarter_counts[quarter],
            ));
        }
    }
    bounds
}

/// Returns the lengths of the ranking's prefixes to test, which grow by a factor of 1.5.
fn list_prefix_lengths(expected: &ExpectedDistribution) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut length = 4;
    while length < expected.required_count {
        lengths.push(length);
        length += length / 2;
    }
    if (1..expected.allowed.len()).contains(&expected.required_count) {
        lengths.push(expected.required_count);
    }
    lengths
}

/// Returns the pairs and triples of top tokens that test the independence of the rows.
fn list_joint_events(expected_rows: &[ExpectedDistribution]) -> Vec<Vec<RowToken>> {
    let list_top_tokens = |row: usize| {
        let tokens = expected_rows[row].allowed.iter().take(2);
        tokens.map(move |&token| RowToken { row, token })
    };
    let row_count = expected_rows.len();
    let mut events = Vec::new();
    // Testing every pair would take quadratic time, so each row is paired with its predecessor and
    // with row 0. A repeated block of random numbers correlates some row with row 0.
    for row in 1..row_count {
        for earlier_row in [0, row - 1].into_iter().dedup() {
            for (first, second) in
                list_top_tokens(earlier_row).cartesian_product(list_top_tokens(row))
            {
                events.push(vec![first, second]);
            }
        }
    }
    let top_tokens: Vec<RowToken> = (0..row_count)
        .filter_map(|row| list_top_tokens(row).next())
        .collect();
    events.extend(top_tokens.windows(3).map(<[RowToken]>::to_vec));
    events
}

/// The rows must be independent, so a joint probability is the product of the rows' probabilities.
fn build_joint_bound(
    tokens: Vec<RowToken>,
    expected_rows: &[ExpectedDistribution],
    counts: &TokenCounts,
) -> Bound {
    let mut lower_bound = 1.0;
    let mut upper_bound = 1.0;
    for &RowToken { row, token } in &tokens {
        let expected = &expected_rows[row];
        let range = expected.compute_token_range(token);
        lower_bound *= (range.min - expected.margin).max(0.0);
        upper_bound *= (range.max + expected.margin).min(1.0);
    }
    Bound {
        row: tokens[0].row,
        count: counts.count_joint(&tokens),
        event: Event::Joint(tokens),
        lower_bound,
        upper_bound,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binomial_tails_are_exact() {
        let is_close = |a: f64, b: f64| (a / b - 1.0).abs() < 1e-9;
        assert!(is_close(
            compute_binomial_tail(40, 40, 0.5, 0.5),
            0.5f64.powi(40)
        ));
        assert!(is_close(
            compute_binomial_tail(1, 10, 0.5, 0.9),
            11.0 / 1024.0
        ));
        assert_eq!(compute_binomial_tail(6, 10, 0.5, 0.9), 1.0);
    }
}
