//! The deviations from the reference's distribution that are accepted on one input.

use super::{ExpectedDistribution, compute_margin};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// The accepted error in the probability of a token or a group, and in a cumulative threshold.
    pub margin: f64,
    /// The relative difference up to which weights are tied.
    pub tie_width: f64,
    /// Whether a truncation may keep every token that is tied at its boundary, and may fall on
    /// either side of a threshold that is met exactly.
    pub allows_any_boundary: bool,
    /// The accepted error in each returned number, in addition to `margin`.
    pub rounding_error: f64,
}

impl Tolerance {
    /// The tolerance of the katas' own contracts.
    pub fn from_vocabulary_size(vocabulary_size: usize) -> Self {
        Self {
            margin: compute_margin(vocabulary_size),
            tie_width: ExpectedDistribution::TIE_TOLERANCE,
            allows_any_boundary: false,
            rounding_error: 0.0,
        }
    }
}
