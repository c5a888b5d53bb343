//! Selects the words on which a wrong step function is confirmed in the fewest calls.
//!
//! If a step function is at distance d from every accepted distribution, a right solution agrees
//! with it on at most 1 - d of all words. If a step of width w has a token whose probability may be
//! at most m, a right solution agrees with it on at most m / w of that step's words. Neither bound
//! assumes anything about how the solution draws, or that the measurement is right.

use super::{ExpectedDistribution, InverseCdf, StepInterior};

pub(crate) struct ConfirmationTest {
    /// The step from which the words are drawn. `None` selects all words.
    pub step: Option<StepInterior>,
    /// The largest fraction of those words on which a right solution agrees with the step function.
    max_agreement: f64,
}

impl ConfirmationTest {
    pub(crate) fn new(expected: &ExpectedDistribution, inverse_cdf: &InverseCdf) -> Self {
        let probabilities = inverse_cdf.compute_probabilities(expected.weights.len());
        let distance = expected.compute_distance(&probabilities);
        let mut best = Self {
            step: None,
            max_agreement: (1.0 - distance + inverse_cdf.compute_uncertain_width()).min(1.0),
        };
        for step in inverse_cdf.list_interiors() {
            let max_probability = expected.compute_token_range(step.token).max + expected.margin;
            let max_agreement = max_probability / step.width();
            if max_agreement < best.max_agreement {
                best = Self {
                    step: Some(step),
                    max_agreement,
                };
            }
        }
        best
    }

    /// Returns the number of calls that all agree, for a right solution, with a probability of at
    /// most `alpha`. It is `usize::MAX` if the step function may be right.
    pub(crate) fn compute_call_count(&self, alpha: f64) -> usize {
        let call_count = (alpha.ln() / self.max_agreement.ln()).abs().ceil();
        (call_count as usize).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{BisectionLimits, REJECTION_ALPHA, convert_position};

    /// Returns the calls that reject a sampler which gives token 1 from `u = boundary` on.
    fn count_calls(probs: &[f64], boundary: f64) -> usize {
        let limits = BisectionLimits {
            resolution: 2_048,
            max_query_count: 100,
        };
        let query_tokens = |positions: &[u32]| {
            let find_token = |position: &u32| usize::from(convert_position(*position) >= boundary);
            Ok(positions.iter().map(find_token).collect())
        };
        let inverse_cdf = InverseCdf::measure::<()>(limits, |_| Vec::new(), query_tokens);
        let expected = ExpectedDistribution::untruncated(probs);
        ConfirmationTest::new(&expected, &inverse_cdf.unwrap().unwrap())
            .compute_call_count(REJECTION_ALPHA)
    }

    #[test]
    fn rare_forbidden_token_is_confirmed_within_its_step() {
        // A right solution agrees on about 1e-6 / 1e-4 of the step, and 0.01^6 = 1e-12.
        assert_eq!(count_calls(&[1.0, 0.0], 0.9999), 7);
    }

    #[test]
    fn shift_takes_calls_in_proportion_to_the_width_of_the_wider_step() {
        let expected_count = -REJECTION_ALPHA.ln() * 0.1 / 1e-3;
        let call_count = count_calls(&[0.9, 0.1], 0.899) as f64;
        assert!((expected_count..1.01 * expected_count).contains(&call_count));
    }

    #[test]
    fn missing_rare_token_needs_all_words() {
        let expected_count = -REJECTION_ALPHA.ln() / 1e-3;
        let call_count = count_calls(&[0.999, 0.001], 2.0) as f64;
        assert!((expected_count..1.01 * expected_count).contains(&call_count));
    }

    #[test]
    fn right_step_function_cannot_be_rejected() {
        assert_eq!(count_calls(&[0.9, 0.1], 0.9), usize::MAX);
    }
}
