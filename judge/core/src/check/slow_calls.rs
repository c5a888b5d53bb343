//! Reduces the draws of a case whose calls are slow. A fast solution never reaches the threshold,
//! so its report does not depend on the machine.

use std::time::Duration;

use super::Case;
use super::case_runner::CaseRunner;
use super::distribution::sampling;
use crate::solution::CallError;
use crate::stats::TokenCounts;

/// An input of up to this many elements always gets all of its draws.
const MAX_UNTIMED_ELEMENT_COUNT: usize = 64;
/// The number of planned draws for each call that is timed.
const TIMING_DIVISOR: usize = 64;
/// A shorter charge is within the error of measurement, because time is charged in intervals.
const MIN_SLOW_DURATION: Duration = Duration::from_millis(100);
/// The time that the draws of a slow case should take, without `--thorough`.
const CASE_DURATION: Duration = Duration::from_secs(4);
const MIN_DRAW_COUNT: usize = 2;

/// The start of a case's sample.
pub(super) struct TimedSample {
    pub counts: TokenCounts,
    /// The size that the sample should reach.
    pub draw_count: usize,
}

/// Times the first few of `planned_count` draws. If they are slow, their tokens are discarded, so
/// that the smaller sample is independent of its size.
pub(super) fn start_sample(
    runner: &mut CaseRunner,
    case: &Case,
    planned_count: usize,
) -> Result<TimedSample, CallError> {
    let mut sample = TimedSample {
        counts: TokenCounts::new(case.input.row_count()),
        draw_count: planned_count,
    };
    if case.input.estimate_element_count() <= MAX_UNTIMED_ELEMENT_COUNT {
        return Ok(sample);
    }
    let timed_count = planned_count.div_ceil(TIMING_DIVISOR);
    let start_time = runner.solution.get_charged_time();
    let counts = sampling::draw_sample(runner, case, timed_count)?;
    let duration = runner
        .solution
        .get_charged_time()
        .saturating_sub(start_time);
    if duration < MIN_SLOW_DURATION {
        sample.counts = counts;
        return Ok(sample);
    }
    let call_count = timed_count * runner.budget.sample_factor;
    let affordable_count = (CASE_DURATION.div_duration_f64(duration) * call_count as f64) as usize;
    sample.draw_count = affordable_count.max(MIN_DRAW_COUNT).min(planned_count);
    Ok(sample)
}
