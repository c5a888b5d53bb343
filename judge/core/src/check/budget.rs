//! The number of draws for each case. It depends on the solution's capabilities and never on the
//! clock, except that `slow_calls` reduces it.

use super::THOROUGH_SAMPLE_FACTOR;
use crate::input::{CountRole, Input};
use crate::solution::Capabilities;

const MINIMAL_DRAW_COUNT: usize = 24;
/// The nominal cost of a request to a native process.
const REQUEST_NANOSECONDS: usize = 40_000;
/// An interpreter adds the overhead of this many calls to a request.
const CALLS_PER_REQUEST: usize = 15;
/// An interpreter adds the overhead of one call for this many numbers.
const ELEMENTS_PER_CALL: usize = 300;

#[derive(Clone, Copy, Debug)]
pub(crate) enum SampleSize {
    /// Detects that most of the mass is missing, on one of many small inputs.
    Minimal,
    Light,
    Normal,
    Deep,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SampleBudget {
    pub(crate) capabilities: Capabilities,
    /// 1, or `THOROUGH_SAMPLE_FACTOR`. The counts below include it.
    pub(crate) sample_factor: usize,
    pub(crate) normal_draw_count: usize,
    /// The number of draws for a deep case of up to eight tokens.
    pub(crate) deep_draw_count: usize,
    /// The maximum number of calls with which to confirm a bisection.
    pub(crate) max_confirmation_count: usize,
}

/// Returns true if a deep case with this input gets `SampleBudget::deep_draw_count` draws.
pub(crate) fn is_fully_counted(input: &Input) -> bool {
    input.vocabulary_size() <= 8 && input.row_count() <= 3
}

impl SampleBudget {
    pub(crate) fn new(capabilities: Capabilities, thorough: bool) -> Self {
        let sample_factor = if thorough { THOROUGH_SAMPLE_FACTOR } else { 1 };
        let (normal_draw_count, deep_draw_count, max_confirmation_count) =
            match capabilities.call_overhead.as_micros() {
                0 => (8_192, 262_144, 4_000_000),
                1..=10 => (1_024, 16_384, 320_000),
                11..=39 => (1_024, 8_192, 320_000),
                _ => (512, 8_192, 320_000),
            };
        Self {
            capabilities,
            sample_factor,
            normal_draw_count: normal_draw_count * sample_factor,
            deep_draw_count: deep_draw_count * sample_factor,
            max_confirmation_count: max_confirmation_count * sample_factor,
        }
    }

    /// Returns the budget for a solution that has already failed. It detects only large errors.
    pub(crate) fn reduce_draw_counts(self) -> Self {
        Self {
            normal_draw_count: self.normal_draw_count / 4,
            deep_draw_count: self.normal_draw_count,
            ..self
        }
    }

    /// Returns the number of calls of a sampler with which to test `input`.
    pub(crate) fn compute_draw_count(&self, input: &Input, sample_size: SampleSize) -> usize {
        if self.capabilities.returns_distribution {
            return 1;
        }
        let element_count = input.estimate_element_count();
        let row_count = input.row_count();
        let step_count = input.get_count(CountRole::StepCount);
        // `max_element_reads` limits the product of the draw count and `element_count`.
        let (max_draw_count, max_element_reads) = match sample_size {
            SampleSize::Minimal => return MINIMAL_DRAW_COUNT * self.sample_factor,
            SampleSize::Light => (self.normal_draw_count / 2, 65_536),
            SampleSize::Normal => (self.normal_draw_count, 131_072),
            SampleSize::Deep if is_fully_counted(input) => {
                return self.deep_draw_count;
            }
            SampleSize::Deep => (
                self.deep_draw_count.min(4 * self.normal_draw_count),
                819_200,
            ),
        };
        let min_draw_count = if element_count > 30_000 {
            // Detects that half of the mass is on forbidden tokens.
            8
        } else if row_count >= 4 {
            // Detects two perfectly correlated rows among hundreds.
            72
        } else {
            // Detects a third of the mass in the wrong group of ranks.
            48
        };
        (max_element_reads * self.sample_factor / element_count)
            .min(max_draw_count / (row_count.div_ceil(3) * step_count))
            .max(min_draw_count * self.sample_factor)
    }

    /// Returns the most calls with which to confirm a bisection on `input`.
    pub(crate) fn get_confirmation_limit(&self, input: &Input) -> usize {
        self.max_confirmation_count / input.estimate_element_count().div_ceil(64)
    }

    /// Estimates the nanoseconds that `call_count` calls take, for scheduling and progress only.
    pub(crate) fn estimate_cost(&self, input: &Input, call_count: usize) -> u64 {
        let overhead = self.capabilities.call_overhead.as_nanos() as usize;
        let draw_count = input.row_count() * input.get_count(CountRole::StepCount);
        (call_count * (overhead * draw_count + 8 * input.estimate_element_count())) as u64
    }

    /// Adds to `estimate_cost` the requests, and an interpreter's slower reading of a large input.
    pub(crate) fn estimate_workload_cost(&self, input: &Input, workload: Workload) -> u64 {
        let overhead = self.capabilities.call_overhead.as_nanos() as usize;
        let request_cost = REQUEST_NANOSECONDS + overhead * CALLS_PER_REQUEST;
        let reading_cost = overhead * (input.estimate_element_count() / ELEMENTS_PER_CALL);
        let added_cost = workload.request_count * request_cost + workload.call_count * reading_cost;
        self.estimate_cost(input, workload.call_count) + added_cost as u64
    }
}

/// The estimated work on one case.
#[derive(Clone, Copy)]
pub(crate) struct Workload {
    pub request_count: usize,
    pub call_count: usize,
}

impl Workload {
    pub(crate) fn new(request_count: usize, call_count: usize) -> Self {
        Self {
            request_count,
            call_count,
        }
    }
}
