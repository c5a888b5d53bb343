//! Lists the values at which a numeric parameter is tested, and the neighbours of each.

use std::ops::RangeInclusive;

use crate::input::ParamType;
use crate::input::param::{USUAL_FRACTIONS, is_fraction};

/// Relative distances from an anchor. Each is just below a power of ten, the likely threshold of
/// a shortcut. Half of the smallest is still above the margin of a small input.
const OFFSETS: [f64; 6] = [0.873, 8.73e-2, 8.73e-3, 8.73e-4, 8.73e-5, 8.73e-6];
/// Large values, each just below a power of ten.
const MAGNITUDES: [f64; 6] = [8.73, 87.3, 873.0, 8.73e3, 8.73e4, 8.73e5];
/// Positions in the usual range, chosen so that rounding to any number of digits moves the value.
const IRREGULAR_POSITIONS: [f64; 2] = [0.381_966_011, 0.618_033_989];
/// Primes, so that rounding to a multiple of any block size changes them.
const COUNTS: [usize; 8] = [3, 7, 13, 29, 61, 131, 307, 997];

pub(super) struct Probe {
    pub value: f64,
    /// Nearest first. Only the first one that some input distinguishes from `value` is tested.
    pub neighbours: Vec<f64>,
}

/// Returns no probes for a parameter that is not numeric.
pub(super) fn list_probes(param_type: &ParamType) -> Vec<Probe> {
    match param_type {
        ParamType::Number {
            is_allowed, usual, ..
        } => list_number_probes(*is_allowed, usual),
        ParamType::RowFractions => list_number_probes(is_fraction, &USUAL_FRACTIONS),
        ParamType::Count { .. } => list_count_probes(),
        _ => Vec::new(),
    }
}

fn list_count_probes() -> Vec<Probe> {
    let mut probes = Vec::new();
    for count in COUNTS {
        let value = count as f64;
        let smaller_neighbours = vec![value - 1.0, (value / 2.0).floor()];
        probes.push(Probe {
            value,
            neighbours: smaller_neighbours,
        });
        probes.push(Probe {
            value,
            neighbours: vec![value + 1.0],
        });
    }
    probes
}

fn list_number_probes(is_allowed: fn(f64) -> bool, usual: &RangeInclusive<f64>) -> Vec<Probe> {
    // The neutral value of a number is 0 or 1.
    let mut anchors = vec![0.0, 1.0];
    let lower_bound = find_bound(is_allowed, *usual.end(), f64::MIN_POSITIVE);
    let upper_bound = find_bound(is_allowed, *usual.end(), f64::MAX);
    anchors.extend(
        lower_bound
            .into_iter()
            .chain(upper_bound)
            .filter(|bound| *bound != 1.0),
    );

    let mut probes = Vec::new();
    for anchor in anchors {
        for sign in [-1.0, 1.0] {
            probes.extend(list_anchor_probes(anchor, sign));
        }
    }
    for [smaller, value] in MAGNITUDES.array_windows() {
        probes.push(Probe {
            value: *value,
            neighbours: vec![*smaller],
        });
    }
    for position in IRREGULAR_POSITIONS {
        let value = round_digits(usual.start() + position * (usual.end() - usual.start()));
        for sign in [-1.0, 1.0] {
            let neighbours = OFFSETS
                .iter()
                .rev()
                .map(|offset| value + sign * offset)
                .collect();
            probes.push(Probe { value, neighbours });
        }
    }
    probes.retain(|probe| is_allowed(probe.value));
    probes
}

/// Approaches `anchor` on a log scale, from below if `sign` is -1. Comparing a value with the
/// anchor detects snapping, and comparing it with a more distant value detects clamping.
fn list_anchor_probes(anchor: f64, sign: f64) -> Vec<Probe> {
    let scale = if anchor == 0.0 { 1.0 } else { anchor };
    let add_offset = |offset: f64| round_digits(anchor + sign * scale * offset);
    let neighbours = OFFSETS.into_iter().rev().map(add_offset).collect();
    let mut probes = vec![Probe {
        value: anchor,
        neighbours,
    }];
    for offset in OFFSETS {
        let value = add_offset(offset);
        // The smallest positive number replaces 0, which a range may exclude.
        let neighbours = vec![anchor.max(f64::MIN_POSITIVE)];
        probes.push(Probe { value, neighbours });
        let next_power_of_ten = offset / OFFSETS[0];
        let neighbours = vec![add_offset(next_power_of_ten), add_offset(10.0 * offset)];
        probes.push(Probe { value, neighbours });
    }
    probes
}

/// Finds the last allowed number on the way from the allowed `start` to `limit`, which are both
/// positive. Returns `None` if `limit` is allowed.
fn find_bound(is_allowed: fn(f64) -> bool, start: f64, limit: f64) -> Option<f64> {
    if is_allowed(limit) {
        return None;
    }
    // Positive floats are ordered like their bit patterns.
    let mut allowed_bits = start.to_bits();
    let mut rejected_bits = limit.to_bits();
    while allowed_bits.abs_diff(rejected_bits) > 1 {
        let middle_bits = allowed_bits.midpoint(rejected_bits);
        if is_allowed(f64::from_bits(middle_bits)) {
            allowed_bits = middle_bits;
        } else {
            rejected_bits = middle_bits;
        }
    }
    Some(f64::from_bits(allowed_bits))
}

/// Rounds to nine significant digits, so that a report prints no floating-point noise.
fn round_digits(number: f64) -> f64 {
    format!("{number:.8e}")
        .parse()
        .expect("a formatted float parses")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::param::is_temperature;

    #[test]
    fn bounds_are_recovered_from_the_predicate() {
        assert_eq!(
            find_bound(is_temperature, 1.0, f64::MIN_POSITIVE),
            Some(1e-6)
        );
        assert_eq!(find_bound(is_temperature, 1.0, f64::MAX), Some(1e6));
        assert_eq!(find_bound(is_fraction, 1.0, f64::MIN_POSITIVE), None);
    }

    #[test]
    fn fraction_probes_approach_both_ends_and_stay_in_range() {
        let probes = list_probes(&ParamType::RowFractions);
        let values: Vec<f64> = probes.iter().map(|probe| probe.value).collect();
        assert!(values.contains(&8.73e-6) && values.contains(&0.999_991_27));
        assert!(values.into_iter().all(is_fraction));
    }
}
