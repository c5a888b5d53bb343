//! Forces the first random word of a call, to test draws that are too rare to sample.

use std::sync::Arc;

use judge_driver::CallBatch;

use super::Case;
use super::case_runner::CaseRunner;
use super::result::{CheckResult, Failure, ForcedWord, PassSummary};
use crate::solution::CallError;

/// These are ordinary draws in `f64`, and the ends of the range in `f32`. NumPy takes an `f32` from
/// the low half of a word and Rust from the high half, so both halves are equal.
const RARE_WORDS: [ForcedWord; 2] = [
    ForcedWord {
        value: 0xFFFF_FF80_FFFF_FF80,
        description: "u = 1 - 2^-25",
    },
    ForcedWord {
        value: 0x0000_0080_0000_0080,
        description: "u = 2^-25",
    },
];

const EXTREME_WORDS: [ForcedWord; 2] = [
    ForcedWord {
        value: u64::MAX,
        description: "the largest u below 1",
    },
    ForcedWord {
        value: 0,
        description: "u = 0",
    },
];

/// Only a call error fails this check. A forbidden token with this probability is within the margin.
pub(super) fn check_rare_draws(runner: &mut CaseRunner, cases: &[Arc<Case>]) -> CheckResult {
    force_words(runner, cases, &RARE_WORDS, |_, _| None)
}

/// A call error or a forbidden token fails this check if `strict` is set, and is a note otherwise.
pub(super) fn check_extreme_draws(
    runner: &mut CaseRunner,
    cases: &[Arc<Case>],
    strict: bool,
) -> CheckResult {
    let result = force_words(runner, cases, &EXTREME_WORDS, find_forbidden_token);
    if strict || matches!(result.error(), Some(CallError::Internal(_))) {
        return result;
    }
    match result {
        CheckResult::Failed { failure, .. } => {
            CheckResult::from_summary(PassSummary::ToleratedFailure(failure))
        }
        other => other,
    }
}

fn find_forbidden_token(case: &Case, tokens: &[usize]) -> Option<usize> {
    for (expected, &token) in case.expected_distributions().iter().zip(tokens) {
        if expected.rank(token).is_none() {
            return Some(token);
        }
    }
    None
}

/// Makes one call for each case and word. `find_wrong_token` takes the case and the call's tokens.
fn force_words(
    runner: &mut CaseRunner,
    cases: &[Arc<Case>],
    words: &[ForcedWord],
    find_wrong_token: fn(&Case, &[usize]) -> Option<usize>,
) -> CheckResult {
    for case in cases {
        for &word in words {
            let calls = CallBatch::Forced {
                seed: runner.generate_seed(),
                words: vec![word.value],
                word_index: 0,
            };
            let tokens = runner.draw_outcomes(case, &calls);
            if let Some(outcome) = tokens
                .map(|tokens| find_wrong_token(case, &tokens))
                .transpose()
            {
                let case = Arc::clone(case);
                return CheckResult::from_failure(Failure::ForcedDraw {
                    case,
                    word,
                    outcome,
                });
            }
        }
    }
    CheckResult::from_summary(PassSummary::ForcedDrawsAnswered {
        case_count: cases.len(),
    })
}
