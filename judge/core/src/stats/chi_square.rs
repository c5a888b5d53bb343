//! Pearson's chi-square test, on the tokens whose relative probabilities are the same in every
//! accepted distribution.

use std::mem;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::{CONFIRMATION_SAMPLE_FACTOR, ExpectedDistribution};

/// With a lower expected count in a cell, the chi-square approximation underestimates p-values.
const MIN_EXPECTED_COUNT: f64 = 25.0;

/// The most that the margin may add to the statistic's mean, for each degree of freedom.
const MAX_NONCENTRALITY: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChiSquare {
    pub statistic: f64,
    pub degrees_of_freedom: usize,
    pub p_value: f64,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    weight: f64,
    count: usize,
}

impl Cell {
    fn merge(&mut self, other: Self) {
        self.weight += other.weight;
        self.count += other.count;
    }
}

impl ChiSquare {
    /// Returns `None` if there are fewer than two cells, or if an error within the margin could
    /// noticeably raise the statistic.
    pub(super) fn test_counts(
        expected: &ExpectedDistribution,
        counts_by_rank: &[usize],
        planned_size: usize,
    ) -> Option<Self> {
        let cells = build_cells(expected, counts_by_rank, planned_size);
        if cells.len() < 2 {
            return None;
        }
        let degrees_of_freedom = cells.len() - 1;
        let total_weight: f64 = cells.iter().map(|cell| cell.weight).sum();
        let total_count = cells.iter().map(|cell| cell.count).sum::<usize>() as f64;

        let mut noncentrality_per_draw = 0.0;
        let mut statistic = 0.0;
        for cell in &cells {
            noncentrality_per_draw +=
                expected.margin.powi(2) / expected.compute_required_range(cell.weight).min;
            let expected_count = total_count * cell.weight / total_weight;
            statistic += (cell.count as f64 - expected_count).powi(2) / expected_count;
        }
        let noncentrality =
            (CONFIRMATION_SAMPLE_FACTOR * planned_size) as f64 * noncentrality_per_draw;
        if total_count == 0.0 || noncentrality > MAX_NONCENTRALITY * degrees_of_freedom as f64 {
            return None;
        }
        let distribution = ChiSquared::new(degrees_of_freedom as f64).ok()?;
        Some(Self {
            statistic,
            degrees_of_freedom,
            p_value: distribution.sf(statistic),
        })
    }
}

/// Merges adjacent ranks, from the last, until each cell has `MIN_EXPECTED_COUNT`.
fn build_cells(
    expected: &ExpectedDistribution,
    counts_by_rank: &[usize],
    planned_size: usize,
) -> Vec<Cell> {
    let mut unmerged_cells = Vec::new();
    for (&token, &count) in expected.required_tokens().iter().zip(counts_by_rank) {
        let weight = expected.weights[token];
        unmerged_cells.push(Cell { weight, count });
    }
    // Tied tokens have a fixed total weight, whichever are kept. If rounding can change the number
    // of kept tokens they do not, and the test is conditioned on the required tokens instead.
    if expected.min_kept_count == expected.max_kept_count {
        unmerged_cells.push(Cell {
            weight: expected.sum_weights(expected.required_count..expected.min_kept_count),
            count: counts_by_rank[expected.required_count..].iter().sum(),
        });
    }

    let mut cells = Vec::new();
    let mut pending_cell = Cell::default();
    for cell in unmerged_cells.into_iter().rev() {
        pending_cell.merge(cell);
        let min_probability = expected.compute_required_range(pending_cell.weight).min;
        if planned_size as f64 * min_probability >= MIN_EXPECTED_COUNT {
            cells.push(mem::take(&mut pending_cell));
        }
    }
    if let Some(last_cell) = cells.last_mut() {
        last_cell.merge(pending_cell);
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_value_matches_the_closed_form_for_two_degrees_of_freedom() {
        let expected = ExpectedDistribution::untruncated(&[0.5, 0.3, 0.2]);
        let test = ChiSquare::test_counts(&expected, &[450, 330, 220], 1000).unwrap();
        assert_eq!(test.degrees_of_freedom, 2);
        assert!((test.statistic - 10.0).abs() < 1e-9);
        assert!((test.p_value - (-5.0f64).exp()).abs() < 1e-12);
    }
}
