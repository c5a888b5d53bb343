//! Seeded inputs and comparisons.

use std::convert::Infallible;

use decoding_reference::{Beam, Distribution};
use rand::{RngExt, SeedableRng, TryRng};
use rand_chacha::ChaCha8Rng;

pub(crate) fn create_rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A generator that always returns the same word.
pub(crate) struct ConstantRng(pub(crate) u64);

impl TryRng for ConstantRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.0 as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(self.0 as u8);
        Ok(())
    }
}

/// Returns logits that may be tied, masked, sorted or peaked, with lengths on either side of
/// every block length. Each value is exactly representable as an `f32`.
pub(crate) fn generate_logits(rng: &mut ChaCha8Rng) -> Vec<f64> {
    let max_length = [4, 20, 70, 300, 1_100, 9_000][rng.random_range(..6_usize)];
    let length: usize = rng.random_range(1..=max_length);
    let spread = [0.0, 1e-3, 1.0, 8.0, 25.0][rng.random_range(..5_usize)];
    let mut logits: Vec<f32> = (0..length)
        .map(|_| spread * rng.random::<f32>() - 9.0)
        .collect();
    if rng.random_bool(0.3) {
        for logit in &mut logits {
            *logit = logit.round();
        }
    }
    if rng.random_bool(0.3) {
        for logit in &mut logits[1..] {
            if rng.random_bool(0.7) {
                *logit = f32::NEG_INFINITY;
            }
        }
    }
    match rng.random_range(0..6) {
        0 => logits.sort_by(f32::total_cmp),
        1 => logits.sort_by(|a, b| b.total_cmp(a)),
        2 => logits[rng.random_range(..length)] = spread + 3.0,
        _ => {}
    }
    logits.into_iter().map(f64::from).collect()
}

pub(crate) fn to_f32(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

pub(crate) fn to_log_probs(probs: &[f64]) -> Vec<f64> {
    probs.iter().map(|prob| prob.ln()).collect()
}

pub(crate) fn list_tokens(distribution: &Distribution) -> Vec<usize> {
    distribution
        .entries()
        .iter()
        .map(|&(token, _)| token)
        .collect()
}

pub(crate) fn to_scored_sequences(beams: Vec<Beam>) -> Vec<(Vec<usize>, f64)> {
    beams
        .into_iter()
        .map(|beam| (beam.tokens, beam.score))
        .collect()
}

/// The equality test covers infinities, whose difference is NaN.
fn is_close(actual: f64, expected: f64, tolerance: f64) -> bool {
    actual == expected || (actual - expected).abs() <= tolerance
}

#[track_caller]
pub(crate) fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "lengths");
    for (index, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            is_close(actual, expected, tolerance),
            "index {index}: expected {expected}, actual {actual}"
        );
    }
}

/// Asserts the same tokens or sequences in the same order, with values within `tolerance`.
#[track_caller]
pub(crate) fn assert_ranking<T: PartialEq + std::fmt::Debug>(
    actual: &[(T, f64)],
    expected: &[(T, f64)],
    tolerance: f64,
) {
    assert_eq!(actual.len(), expected.len(), "lengths");
    for (rank, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let (actual_key, actual_value) = actual;
        let (expected_key, expected_value) = expected;
        assert!(
            actual_key == expected_key && is_close(*actual_value, *expected_value, tolerance),
            "rank {rank}: expected {expected:?}, actual {actual:?}"
        );
    }
}

/// Asserts that no impossible token is drawn, and that every count is within six
/// standard deviations, plus 3 for tokens with a small expected count.
#[track_caller]
pub(crate) fn assert_sample_frequencies(
    probs: &[f64],
    mut draw: impl FnMut(&mut ChaCha8Rng) -> usize,
) {
    const SAMPLE_COUNT: f64 = 5_000.0;
    let mut rng = create_rng(0);
    let mut counts = vec![0.0; probs.len()];
    for _ in 0..SAMPLE_COUNT as usize {
        counts[draw(&mut rng)] += 1.0;
    }
    for (token, (&count, &prob)) in counts.iter().zip(probs).enumerate() {
        let standard_deviation = (SAMPLE_COUNT * prob * (1.0 - prob).abs()).sqrt();
        let max_error = if prob == 0.0 {
            0.0
        } else {
            6.0 * standard_deviation + 3.0
        };
        assert!(
            (count - SAMPLE_COUNT * prob).abs() <= max_error,
            "token {token}: count {count} for probability {prob}"
        );
    }
}
