//! A sampler as a step function of one uniform random number, measured by bisection.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

/// The number of values of a `u32`. Position `n` stands for `u = n / POSITION_COUNT`.
const POSITION_COUNT: f64 = 4_294_967_296.0;
const INITIAL_INTERVAL_COUNT: u32 = 8;
/// The positions this close to either end are left to the check of extreme draws.
const EXCLUDED_END_WIDTH: u32 = 256;

/// The token that a sampler returned at each position that was queried.
pub(crate) type TokensByPosition = BTreeMap<u32, usize>;

#[derive(Clone, Copy)]
pub(crate) struct BisectionLimits {
    /// An interval of this many positions is not divided further.
    pub resolution: u32,
    pub max_query_count: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct InverseCdf {
    /// In ascending order. The first step starts at position 0.
    steps: Vec<Step>,
    /// The most by which a step's start may be off.
    resolution: u32,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    start: u32,
    token: usize,
}

/// Positions at all of which a step function has `token`.
#[derive(Clone, Debug)]
pub(crate) struct StepInterior {
    pub token: usize,
    pub positions: Range<u32>,
}

impl StepInterior {
    /// The fraction of all positions that it holds.
    pub(crate) fn width(&self) -> f64 {
        self.positions.len() as f64 / POSITION_COUNT
    }
}

/// Returns the `u` that `position` stands for.
pub(crate) fn convert_position(position: u32) -> f64 {
    f64::from(position) / POSITION_COUNT
}

impl InverseCdf {
    /// Queries a coarse grid, then both sides of each `u` that `predict_boundaries` derives from
    /// the grid, and then bisects every interval whose ends have different tokens. Each round is one
    /// call of `query_tokens`. Returns `None` if there are too many steps or queries, as there are
    /// for a sampler that uses several random numbers.
    pub(crate) fn measure<E>(
        limits: BisectionLimits,
        predict_boundaries: impl FnOnce(&TokensByPosition) -> Vec<f64>,
        mut query_tokens: impl FnMut(&[u32]) -> Result<Vec<usize>, E>,
    ) -> Result<Option<Self>, E> {
        let mut positions = list_grid_positions();
        let tokens = query_tokens(&positions)?;
        let mut tokens_by_position: TokensByPosition = positions.drain(..).zip(tokens).collect();
        for boundary in predict_boundaries(&tokens_by_position) {
            positions.extend(list_adjacent_positions(boundary, limits.resolution));
        }
        loop {
            if has_too_many_steps(&tokens_by_position)
                || tokens_by_position.len() + positions.len() > limits.max_query_count
            {
                return Ok(None);
            }
            if !positions.is_empty() {
                let tokens = query_tokens(&positions)?;
                tokens_by_position.extend(positions.drain(..).zip(tokens));
            }
            let mut steps = vec![Step {
                start: 0,
                token: tokens_by_position[&EXCLUDED_END_WIDTH],
            }];
            for ((start, start_token), (end, end_token)) in
                tokens_by_position.iter().tuple_windows()
            {
                if start_token == end_token {
                    continue;
                }
                steps.push(Step {
                    start: start + (end - start).div_ceil(2),
                    token: *end_token,
                });
                if end - start > limits.resolution {
                    positions.push(start.midpoint(*end));
                }
            }
            if positions.is_empty() {
                return Ok(Some(Self {
                    steps,
                    resolution: limits.resolution,
                }));
            }
        }
    }

    /// Returns true if `token` is the one at `position`, up to the resolution.
    pub(crate) fn is_consistent(&self, position: u32, token: usize) -> bool {
        let radius = self.resolution / 2;
        [
            position,
            position.saturating_sub(radius),
            position.saturating_add(radius),
        ]
        .into_iter()
        .any(|position| self.find_token(position) == token)
    }

    fn find_token(&self, position: u32) -> usize {
        let next_index = self.steps.partition_point(|step| step.start <= position);
        self.steps[next_index - 1].token
    }

    /// Returns the fraction of all positions at which `is_consistent` accepts a second token.
    pub(crate) fn compute_uncertain_width(&self) -> f64 {
        // Each of the two neighbouring positions crosses each boundary once.
        self.steps.len() as f64 * convert_position(self.resolution / 2 * 2)
    }

    /// Lists the steps without their uncertain ends. A narrow step has no interior.
    pub(crate) fn list_interiors(&self) -> Vec<StepInterior> {
        let trimmed_width = self.resolution.max(EXCLUDED_END_WIDTH);
        let mut interiors = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let end = self
                .steps
                .get(index + 1)
                .map_or(u32::MAX, |next| next.start);
            let positions =
                step.start.saturating_add(trimmed_width)..end.saturating_sub(trimmed_width);
            if !positions.is_empty() {
                interiors.push(StepInterior {
                    token: step.token,
                    positions,
                });
            }
        }
        interiors
    }

    /// Each step's token, in ascending order of `u`.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().map(|step| step.token)
    }

    /// Returns each token's total step width. Every token must be below `vocabulary_size`.
    pub(crate) fn compute_probabilities(&self, vocabulary_size: usize) -> Vec<f64> {
        let mut probabilities = vec![0.0; vocabulary_size];
        for (index, step) in self.steps.iter().enumerate() {
            let next_step = self.steps.get(index + 1);
            let end = next_step.map_or(POSITION_COUNT, |next| f64::from(next.start));
            probabilities[step.token] += (end - f64::from(step.start)) / POSITION_COUNT;
        }
        probabilities
    }
}

fn list_grid_positions() -> Vec<u32> {
    let interval_width = u32::MAX / INITIAL_INTERVAL_COUNT;
    let mut positions = vec![EXCLUDED_END_WIDTH, u32::MAX - EXCLUDED_END_WIDTH];
    positions.extend((1..INITIAL_INTERVAL_COUNT).map(|index| index * interval_width));
    positions
}

/// Returns the positions, `resolution` apart, on both sides of `u = boundary`.
fn list_adjacent_positions(boundary: f64, resolution: u32) -> [u32; 2] {
    let below = ((boundary * POSITION_COUNT) as u32).saturating_sub(resolution / 2);
    [below, below.saturating_add(resolution)]
        .map(|position| position.clamp(EXCLUDED_END_WIDTH, u32::MAX - EXCLUDED_END_WIDTH))
}

/// An alias table has two steps for each token. An inverse CDF has one.
fn has_too_many_steps(tokens_by_position: &TokensByPosition) -> bool {
    let step_tokens: Vec<&usize> = tokens_by_position.values().dedup().collect();
    step_tokens.len() > 2 * step_tokens.iter().unique().count() + 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn predicted_steps_take_two_batches_and_mispredicted_ones_are_bisected() {
        let limits = BisectionLimits {
            resolution: 2_048,
            max_query_count: 200,
        };
        for (predicted_boundary, is_predicted) in [(0.3, true), (0.300_01, false)] {
            let mut batch_count = 0;
            let query_tokens = |positions: &[u32]| {
                batch_count += 1;
                let find_token = |position: &u32| usize::from(convert_position(*position) >= 0.3);
                Ok(positions.iter().map(find_token).collect())
            };
            let inverse_cdf =
                InverseCdf::measure::<()>(limits, |_| vec![predicted_boundary], query_tokens);
            let probabilities = inverse_cdf.unwrap().unwrap().compute_probabilities(2);
            assert!((probabilities[0] - 0.3).abs() < 2.5e-7);
            assert_eq!(batch_count == 2, is_predicted);
        }
    }

    fn measure_function(find_token: impl Fn(u32) -> usize) -> Option<InverseCdf> {
        let query_tokens =
            |positions: &[u32]| Ok(positions.iter().copied().map(&find_token).collect());
        let limits = BisectionLimits {
            resolution: 1,
            max_query_count: 200,
        };
        InverseCdf::measure::<()>(limits, |_| Vec::new(), query_tokens).unwrap()
    }

    #[test]
    fn step_narrower_than_the_initial_grid_is_found() {
        let starts = [1 << 30, (1 << 30) + (1 << 12)];
        let inverse_cdf =
            measure_function(|position| starts.partition_point(|start| *start <= position))
                .unwrap();
        let width = 0.5f64.powi(20);
        assert_eq!(
            inverse_cdf.compute_probabilities(3),
            [0.25, width, 0.75 - width]
        );
    }

    #[test]
    fn pseudorandom_function_exceeds_the_query_limit() {
        let hash_position =
            |position: u32| usize::from(blake3::hash(&position.to_le_bytes()).as_bytes()[0]);
        assert!(measure_function(hash_position).is_none());
    }
}
