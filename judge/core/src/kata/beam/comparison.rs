//! Which of the returned beams are compared, and how closely their scores must agree.

use decoding_reference::Beam;

use crate::input::Input;
use crate::kata::compare::is_within;

/// Existing searches fill unused slots with beams whose score starts at about -1e9.
const MAX_PLACEHOLDER_SCORE: f64 = -1e8;

#[derive(Clone, Copy)]
pub(super) struct BeamComparison {
    pub max_beam_count: usize,
    ignores_placeholders: bool,
    /// The error that an epsilon before `log` adds for each token.
    log_epsilon_error: f64,
    rounding_error: f64,
    /// Whether `rounding_error` applies to the probability, and not to its logarithm.
    has_probability_scores: bool,
}

impl BeamComparison {
    pub(super) fn from_input(input: &Input) -> Self {
        let narrowing = input.narrowing.as_deref();
        // With an `eos`, the other beams depend on how the search handles finished ones.
        let compares_best_only = narrowing.is_some_and(|narrowing| {
            narrowing.returns_best_beam_only || input["eos"].optional().is_some()
        });
        Self {
            max_beam_count: if compares_best_only { 1 } else { usize::MAX },
            ignores_placeholders: narrowing.is_some(),
            log_epsilon_error: input.compute_log_epsilon_error(),
            rounding_error: input.compute_tolerance().rounding_error,
            has_probability_scores: narrowing
                .is_some_and(|narrowing| narrowing.has_probability_scores),
        }
    }

    /// Returns the prefix of `beams` that is compared.
    pub(super) fn select_beams(self, mut beams: &[Beam]) -> &[Beam] {
        while let [rest @ .., last] = beams
            && self.ignores_placeholders
            && last.score < MAX_PLACEHOLDER_SCORE
        {
            beams = rest;
        }
        &beams[..beams.len().min(self.max_beam_count)]
    }

    pub(super) fn is_score_accepted(self, expected: &Beam, actual: &Beam) -> bool {
        // A solution may sum in `f32`, whose rounding error exceeds 1e-5 for a large magnitude.
        let tolerance_per_token =
            f64::max(1e-5, 6e-8 * expected.score.abs()) + self.log_epsilon_error;
        let mut tolerance = tolerance_per_token * expected.tokens.len().max(1) as f64;
        if self.has_probability_scores {
            tolerance -= (1.0 - self.rounding_error / expected.score.exp()).ln();
        } else {
            tolerance += self.rounding_error;
        }
        is_within(tolerance, expected.score, actual.score)
    }
}
