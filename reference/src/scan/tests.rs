//! Compares each pass with scalar code, on every instruction set that this processor has.

#![expect(clippy::print_stdout, reason = "a failing test shows what it printed")]

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn list_levels() -> Vec<Level> {
    let detected = Level::new();
    let levels = [
        Some(detected),
        Some(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        detected.as_sse4_2().map(Simd::level),
        #[cfg(target_arch = "x86_64")]
        detected.as_avx2().map(Simd::level),
    ];
    levels.into_iter().flatten().collect()
}

/// Calls `check` with negative values, some tied, of each length up to three blocks.
fn for_each_scan<F: Float>(check: impl Fn(Scan<'_, F>)) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for length in 1..=3 * BLOCK_LENGTH {
        let values: Vec<F> = (0..length)
            .map(|_| F::from_f64(f64::from(rng.random_range(-40..0)) / 7.0))
            .collect();
        for level in list_levels() {
            println!("length {length}, {level:?}");
            check(Scan {
                values: &values,
                level,
            });
        }
    }
}

fn find_scalar_bounds<F: Float>(values: &[F]) -> Bounds<F> {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.to_f64().total_cmp(&b.to_f64()));
    Bounds {
        min: sorted[0],
        max: sorted[sorted.len() - 1],
    }
}

fn check_extrema<F: Float>(scan: Scan<'_, F>) {
    assert_eq!(scan.find_bounds(), find_scalar_bounds(scan.values));

    let mut actual = Vec::new();
    assert!(scan.visit_block_maxima::<BLOCK_LENGTH>(|start, max| actual.push((start, max))));
    let mut expected = Vec::new();
    for (index, block) in scan.values.chunks(BLOCK_LENGTH).enumerate() {
        expected.push((index * BLOCK_LENGTH, find_scalar_bounds(block).max));
    }
    assert_eq!(actual, expected);
}

fn check_validation<F: Float>(scan: Scan<'_, F>) {
    for index in 0..scan.values.len() {
        for (value, expected) in [
            (F::NAN, false),
            (F::INFINITY, false),
            (F::NEG_INFINITY, true),
        ] {
            let mut values = scan.values.to_vec();
            values[index] = value;
            let modified = Scan {
                values: &values,
                level: scan.level,
            };
            let is_valid = modified.visit_block_maxima::<BLOCK_LENGTH>(|_, _| {});
            assert_eq!(is_valid, expected, "{value:?} at index {index}");
        }
    }
}

fn check_searches<F: Float>(scan: Scan<'_, F>) {
    let target = scan.values[0];
    let mut skip_count = 0;
    for (index, &value) in scan.values.iter().enumerate() {
        if value == target {
            assert_eq!(scan.find_index(target, skip_count), Some(index));
            skip_count += 1;
        }
    }
    assert_eq!(scan.find_index(target, skip_count), None);

    for (min, max) in [
        (target, target),
        (target, F::ZERO),
        (F::NEG_INFINITY, F::INFINITY),
    ] {
        let mut expected = scan.values.to_vec();
        expected.retain(|value| (min..=max).contains(value));
        let mut actual = vec![F::ZERO];
        scan.filter_into(Bounds { min, max }, &mut actual);
        assert_eq!(actual, expected);

        let mut visited = Vec::new();
        scan.visit_matches(Bounds { min, max }, |index, value| {
            assert_eq!(scan.values[index], value);
            visited.push(value);
        });
        assert_eq!(visited, expected);
    }
}

fn check_arithmetic<F: Float>(scan: Scan<'_, F>) {
    let baseline = Scan {
        level: Level::baseline(),
        ..scan
    };
    let scalar_sum: f64 = scan.values.iter().map(|value| value.to_f64()).sum();
    assert!((scan.compute_sum() - scalar_sum).abs() < 1e-10);
    assert_eq!(scan.compute_sum(), baseline.compute_sum());

    let max = scan.find_bounds().max;
    let scale = F::from_f64(2.0);
    let mut actual = vec![F::NAN; BLOCK_LENGTH];
    let mut expected = Vec::new();
    scan.exponentiate(max, scale, &mut actual);
    baseline.exponentiate(max, scale, &mut expected);
    assert_eq!(actual, expected);
    for (&value, exponential) in scan.values.iter().zip(actual) {
        let exact = ((value - max) * scale).to_f64().exp();
        assert!((exponential.to_f64() / exact - 1.0).abs() <= f64::from(f32::EPSILON));
    }
}

#[test]
fn extrema_match_scalar_code() {
    for_each_scan(check_extrema::<f32>);
    for_each_scan(check_extrema::<f64>);
}

#[test]
fn nan_and_positive_infinity_are_detected_at_every_index() {
    for_each_scan(check_validation::<f32>);
    for_each_scan(check_validation::<f64>);
}

#[test]
fn searches_match_scalar_code() {
    for_each_scan(check_searches::<f32>);
    for_each_scan(check_searches::<f64>);
}

#[test]
fn sums_and_exponentials_are_identical_on_every_instruction_set() {
    for_each_scan(check_arithmetic::<f32>);
    for_each_scan(check_arithmetic::<f64>);
}
