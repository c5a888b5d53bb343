//! Statistical tests of token counts against a set of accepted distributions. This module is
//! independent of katas and processes.
//!
//! `docs/statistics.md` justifies the thresholds.

mod binomial_bounds;
mod chi_square;
mod confirmation_test;
mod expected_distribution;
mod inverse_cdf;
mod token_counts;
mod tolerance;

pub(crate) use binomial_bounds::{Bound, BoundViolation, Event, compute_binomial_tail};
pub use chi_square::ChiSquare;
pub(crate) use confirmation_test::ConfirmationTest;
pub use expected_distribution::{ExpectedDistribution, TruncationRange, compute_margin};
pub(crate) use inverse_cdf::{
    BisectionLimits, InverseCdf, StepInterior, TokensByPosition, convert_position,
};
pub(crate) use token_counts::{RowToken, TokenCounts};
pub use tolerance::Tolerance;

/// A p-value below this triggers a confirmation on an independent sample.
pub(crate) const SCREENING_ALPHA: f64 = 1e-3;
/// A p-value below this, on the confirmation sample, fails the solution.
pub(crate) const REJECTION_ALPHA: f64 = 1e-12;
/// The size of a confirmation sample, relative to the sample that triggered it.
pub(crate) const CONFIRMATION_SAMPLE_FACTOR: usize = 4;

const MIN_INTERIM_SAMPLE_SIZE: usize = 64;

/// Returns the sample sizes at which to test. Interim tests detect a large error with few draws.
pub(crate) fn compute_interim_sample_sizes(final_size: usize) -> Vec<usize> {
    let mut sizes = vec![final_size / 256, final_size / 16];
    sizes.retain(|size| *size >= MIN_INTERIM_SAMPLE_SIZE);
    sizes.push(final_size);
    sizes
}

/// Returns the shift of probability mass that `sample_size` draws detect with a power of 99%, for
/// the least detectable shift among up to eight tokens.
pub(crate) fn compute_detectable_shift(sample_size: usize) -> f64 {
    3.4 / (sample_size as f64).sqrt()
}

/// The results of the chi-square test and the binomial tests on one sample.
#[derive(Clone, Debug)]
pub(crate) struct GoodnessOfFit {
    /// The test of the row with the smallest p-value. `None` if no row has two cells.
    pub chi_square: Option<ChiSquare>,
    /// The violated bound with the smallest p-value.
    pub violation: Option<BoundViolation>,
    /// The smaller of the two p-values, each with a Bonferroni correction.
    pub p_value: f64,
}

impl GoodnessOfFit {
    /// `planned_size` determines the chi-square cells, so that a confirmation uses the same cells
    /// as the test that triggered it.
    pub(crate) fn test_counts(
        expected_rows: &[ExpectedDistribution],
        counts: &TokenCounts,
        planned_size: usize,
    ) -> Self {
        let row_tests = expected_rows
            .iter()
            .enumerate()
            .filter_map(|(row, expected)| {
                let counts_by_rank = expected.order_counts_by_rank(counts.row(row));
                ChiSquare::test_counts(expected, &counts_by_rank, planned_size)
            });
        let chi_square = row_tests.min_by(|a, b| a.p_value.total_cmp(&b.p_value));
        let violation = binomial_bounds::find_worst_violation(expected_rows, counts);

        let mut p_value: f64 = 1.0;
        if let Some(chi_square) = chi_square {
            p_value = p_value.min(chi_square.p_value * expected_rows.len() as f64);
        }
        if let Some(violation) = &violation {
            p_value = p_value.min(violation.p_value);
        }
        Self {
            chi_square,
            violation,
            p_value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_interim_samples_are_skipped() {
        assert_eq!(compute_interim_sample_sizes(8), [8]);
        assert_eq!(compute_interim_sample_sizes(8192), [512, 8192]);
    }

    #[test]
    fn identical_rows_violate_a_joint_bound() {
        let expected_rows = [(); 2].map(|()| ExpectedDistribution::untruncated(&[0.5, 0.5]));
        let test_pattern = |pattern: &[usize]| {
            let mut counts = TokenCounts::new(2);
            counts.add_calls(&pattern.repeat(100), 2);
            GoodnessOfFit::test_counts(&expected_rows, &counts, counts.call_count)
        };
        assert_eq!(test_pattern(&[0, 0, 0, 1, 1, 0, 1, 1]).p_value, 1.0);
        let fit = test_pattern(&[0, 0, 1, 1]);
        assert!(fit.p_value < REJECTION_ALPHA);
        assert!(matches!(
            fit.violation.unwrap().bound.event,
            Event::Joint(_)
        ));
    }
}
