//! Measures the duration of one call in the presence of other load on the machine.

use std::time::Duration;

use itertools::izip;
use judge_core::solution::CallError;

const ROUND_COUNT: usize = 15;
/// Much longer than a clock read, and short enough that most rounds are not preempted.
const TARGET_ROUND_DURATION: Duration = Duration::from_millis(3);
const MAX_CALLS_PER_ROUND: u32 = 10_000;
/// A function that has run for this long in total is not measured again.
const MAX_TOTAL_DURATION: Duration = Duration::from_millis(500);
/// Keeps ratios of durations finite.
const MIN_CALL_DURATION: Duration = Duration::from_nanos(1);

/// Takes a call count, and returns the total duration of those calls.
type TimedFunction<'a> = &'a mut dyn FnMut(usize) -> Result<Duration, CallError>;

/// Returns each function's mean call duration in its fastest round, because other load can only
/// add time. The rounds are interleaved, so that a period of high load affects every function.
pub(super) fn measure_interleaved<const N: usize>(
    mut functions: [TimedFunction; N],
) -> [Result<Duration, CallError>; N] {
    let mut results = [const { Ok(Duration::MAX) }; N];
    let mut total_durations = [Duration::ZERO; N];
    for _ in 0..ROUND_COUNT {
        for (function, result, total_duration) in
            izip!(&mut functions, &mut results, &mut total_durations)
        {
            let Ok(min_duration) = *result else {
                continue;
            };
            if *total_duration >= MAX_TOTAL_DURATION {
                continue;
            }
            let call_count = TARGET_ROUND_DURATION.div_duration_f64(min_duration) as u32;
            let call_count = call_count.clamp(1, MAX_CALLS_PER_ROUND);
            *result = function(call_count as usize).map(|round_duration| {
                *total_duration = total_duration.saturating_add(round_duration);
                (round_duration / call_count).clamp(MIN_CALL_DURATION, min_duration)
            });
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn result_is_the_fastest_round_and_an_error_affects_only_its_function() {
        let mut micros_per_call = [4_000, 90, 20, 70].into_iter().cycle();
        let results = measure_interleaved([
            &mut |call_count| {
                let micros = micros_per_call.next().unwrap() * call_count as u64;
                Ok(Duration::from_micros(micros))
            },
            &mut |_| Err(CallError::RestartLimit),
        ]);
        let expected = [Ok(Duration::from_micros(20)), Err(CallError::RestartLimit)];
        assert_eq!(results, expected);
    }

    #[test]
    fn slow_function_is_called_once() {
        let mut total_call_count = 0;
        let results = measure_interleaved([&mut |call_count| {
            total_call_count += call_count;
            Ok(Duration::from_secs(1))
        }]);
        assert_eq!(results, [Ok(Duration::from_secs(1))]);
        assert_eq!(total_call_count, 1);
    }
}
