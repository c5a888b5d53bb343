//! Checks that an answer depends only on the arguments and the generator.

use std::iter;
use std::sync::Arc;

use itertools::Itertools;
use judge_driver::CallBatch;
use rand::seq::SliceRandom;

use super::Case;
use super::case_result::CaseResult;
use super::case_runner::{CaseRunner, FunctionKind};
use super::result::{CheckResult, Failure, NotRunReason, PassSummary};
use crate::answer::Answer;
use crate::input::Input;
use crate::solution::{CallError, ModifiedArgument, Solution};

/// The number of calls for each case in the check of call order.
pub(super) const CALLS_PER_CASE: usize = 16;

/// No answer to the seed check's case has a probability above 0.6, so a right solution gives the
/// same one for this many seeds with a probability below 1e-13.
const SEED_COUNT: usize = 64;

/// One call, or for a sampler `draw_count` calls on one generator.
#[derive(Clone, Copy)]
struct RepeatableCall<'a> {
    case: &'a Arc<Case>,
    seed: u64,
    draw_count: usize,
}

impl RepeatableCall<'_> {
    fn execute(self, runner: &mut CaseRunner) -> Result<Answer, CallError> {
        runner.request_answer(&self.case.input, self.seed, self.draw_count)
    }
}

struct RecordedCall<'a> {
    call: RepeatableCall<'a>,
    outcome: Result<Answer, CallError>,
}

/// Each call has its own generator, so the order cannot affect a function of that generator alone.
/// It does affect a buffer of draws, a counter or a global generator.
pub(super) fn check_call_order(runner: &mut CaseRunner, cases: &[Arc<Case>]) -> CheckResult {
    let mut calls = Vec::new();
    for case in cases {
        for _ in 0..CALLS_PER_CASE {
            let seed = runner.generate_seed();
            calls.push(RepeatableCall {
                case,
                seed,
                draw_count: 1,
            });
        }
    }
    check_repeatability(runner, &calls, None)
}

pub(super) fn compute_replay_draw_count(input: &Input) -> usize {
    if input.estimate_element_count() > 64 {
        3
    } else {
        32
    }
}

/// Repeats each case's calls, in `other_process` if it is given.
pub(super) fn check_replay(
    runner: &mut CaseRunner,
    cases: &[Arc<Case>],
    other_process: Option<&mut dyn Solution>,
) -> CheckResult {
    let mut calls = Vec::new();
    for case in cases {
        calls.push(RepeatableCall {
            case,
            seed: runner.generate_seed(),
            draw_count: compute_replay_draw_count(&case.input),
        });
    }
    check_repeatability(runner, &calls, other_process)
}

/// Makes every call, and then repeats them in a random order. A call that fails both times is
/// incidental to this check, which is decided on the other calls.
fn check_repeatability(
    runner: &mut CaseRunner,
    calls: &[RepeatableCall],
    other_process: Option<&mut dyn Solution>,
) -> CheckResult {
    let mut recorded_calls = Vec::new();
    let mut first_error = None;
    for &call in calls {
        let outcome = call.execute(runner);
        if let Err(error) = &outcome {
            let result = CaseResult::from_error(call.case, error.clone());
            if !error.is_recoverable() {
                return CheckResult::from_incidental_error(result);
            }
            first_error.get_or_insert(result);
        }
        recorded_calls.push(RecordedCall { call, outcome });
    }
    recorded_calls.shuffle(&mut runner.rng);

    let in_new_process = other_process.is_some();
    let mut repeating_runner = CaseRunner {
        solution: match other_process {
            Some(other_process) => other_process,
            None => runner.solution,
        },
        rng: runner.rng.clone(),
        counters: runner.counters,
        ..*runner
    };
    let remainder = repeat_calls(&mut repeating_runner, recorded_calls, in_new_process);
    match first_error {
        Some(result) if remainder.error().is_none() => {
            CheckResult::from_failure(Failure::IncidentalError { result, remainder })
        }
        _ => remainder,
    }
}

fn repeat_calls(
    runner: &mut CaseRunner,
    recorded_calls: Vec<RecordedCall>,
    in_new_process: bool,
) -> CheckResult {
    let mut answer_count = 0;
    let mut refusal_count = 0;
    for RecordedCall { call, outcome } in recorded_calls {
        match (outcome, call.execute(runner)) {
            (Ok(first), Ok(second)) if second.is_close_to(&first) => {
                answer_count += 1;
                refusal_count += usize::from(first.is_refusal());
            }
            (Ok(first), Ok(second)) => {
                let case = Arc::clone(call.case);
                return CheckResult::from_failure(Failure::Unrepeatable {
                    case,
                    first,
                    second,
                    is_seeded: runner.function_kind() == FunctionKind::Sampler,
                    in_new_process,
                });
            }
            (Err(_), Err(error)) if error.is_recoverable() => {}
            (_, Err(error)) | (Err(error), Ok(_)) => {
                return CheckResult::from_cases([CaseResult::from_error(call.case, error)]);
            }
        }
    }
    if answer_count == refusal_count {
        return CheckResult::NotRun(NotRunReason::NoAnswer);
    }
    CheckResult::from_summary(PassSummary::Repeatable { answer_count })
}

pub(super) fn check_seed_dependence(runner: &mut CaseRunner, case: &Arc<Case>) -> CheckResult {
    let seeds = (0..SEED_COUNT).map(|_| runner.generate_seed()).collect();
    let tokens = match runner.draw_outcomes(case, &CallBatch::Seeded(seeds)) {
        Ok(tokens) => tokens,
        Err(error) => {
            return CheckResult::from_incidental_error(CaseResult::from_error(case, error));
        }
    };
    let Ok(common_tokens) = tokens.chunks(case.input.row_count()).all_equal_value() else {
        return CheckResult::from_summary(PassSummary::VariesWithSeed);
    };
    CheckResult::from_failure(Failure::SameForEverySeed {
        case: Arc::clone(case),
        seed_count: SEED_COUNT,
        tokens: common_tokens.to_vec(),
    })
}

/// Reports the smallest input that an earlier call, in any process, modified.
pub(super) fn check_arguments_unmodified(
    runner: &CaseRunner,
    other_processes: &[impl Solution],
) -> CheckResult {
    let smallest_modification = iter::once(runner.solution.find_modified_argument())
        .chain(other_processes.iter().map(Solution::find_modified_argument))
        .flatten()
        .min_by_key(|modification| modification.input.estimate_element_count());
    let Some(ModifiedArgument { input, index }) = smallest_modification else {
        return CheckResult::from_summary(PassSummary::ArgumentsUnmodified);
    };
    CheckResult::from_failure(Failure::ModifiedArgument {
        name: input.params[index].name,
        case: Case::new(runner.kata, input),
    })
}
