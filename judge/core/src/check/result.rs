//! The result of one check.

use std::sync::Arc;

use super::Case;
use super::case_result::CaseResult;
use crate::answer::Answer;
use crate::report::Verdict;
use crate::solution::CallError;

#[derive(Debug)]
pub(crate) enum CheckResult {
    NotRun(NotRunReason),
    Passed {
        summary: PassSummary,
        /// Evidence for the diagnosis. Empty unless the check compares results with expectations.
        passed_cases: Vec<CaseResult>,
    },
    Failed {
        failure: Box<Failure>,
        /// The cases that passed before the failure.
        passed_cases: Vec<CaseResult>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NotRunReason {
    /// An earlier check reached a limit.
    Skipped,
    /// The calls gave no answer that the check could examine.
    NoAnswer,
    /// The check expects a refusal, but the solution refuses valid inputs too.
    RefusesValidInputs,
    /// The solution reached a time limit on a large input, which is not a failure.
    TooSlow,
}

/// What a passed check established.
#[derive(Debug)]
pub(crate) enum PassSummary {
    /// Every case had an accepted result.
    CasesAccepted,
    Repeatable {
        answer_count: usize,
    },
    VariesWithSeed,
    ArgumentsUnmodified,
    ForcedDrawsAnswered {
        case_count: usize,
    },
    /// A failure that counts only under `--strict`.
    ToleratedFailure(Box<Failure>),
    /// The sampler's distributions were recovered, and they are accepted.
    Measured {
        /// The smallest shift of probability mass that would have been rejected.
        detectable_shift: f64,
    },
    /// The token is not a step function of one random word, and no distribution was observed.
    NotMeasurable,
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// A case had a wrong result, or a call error.
    Case(CaseResult),
    /// A call error in a check of some other property, such as determinism. If another check reports
    /// the same error, `remainder`, the result on the other inputs, replaces this failure.
    IncidentalError {
        result: CaseResult,
        remainder: CheckResult,
    },
    /// The same call gave two different answers.
    Unrepeatable {
        case: Arc<Case>,
        first: Answer,
        second: Answer,
        is_seeded: bool,
        in_new_process: bool,
    },
    SameForEverySeed {
        case: Arc<Case>,
        seed_count: usize,
        tokens: Vec<usize>,
    },
    ModifiedArgument {
        case: Arc<Case>,
        name: &'static str,
    },
    ForcedDraw {
        case: Arc<Case>,
        word: ForcedWord,
        /// The forbidden token that was returned, or the call's error.
        outcome: Result<usize, CallError>,
    },
    /// Forced words from a narrow region gave forbidden tokens more often than the margin allows.
    RareForbiddenToken {
        case: Arc<Case>,
        token: usize,
        forbidden_count: usize,
        draw_count: usize,
        is_near_one: bool,
    },
}

/// A value for the first word that the generator returns in a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ForcedWord {
    pub value: u64,
    /// The uniform number that `value` converts to.
    pub description: &'static str,
}

impl ForcedWord {
    pub(crate) fn is_near_one(self) -> bool {
        self.value > u64::MAX / 2
    }
}

impl CheckResult {
    pub(crate) fn from_summary(summary: PassSummary) -> Self {
        Self::Passed {
            summary,
            passed_cases: Vec::new(),
        }
    }

    pub(crate) fn from_failure(failure: Failure) -> Self {
        Self::new_failed(failure, Vec::new())
    }

    fn new_failed(failure: Failure, passed_cases: Vec<CaseResult>) -> Self {
        // The solution was not called, so `RestartLimit` says nothing about this check.
        if failure.error() == Some(&CallError::RestartLimit) {
            return Self::NotRun(NotRunReason::Skipped);
        }
        Self::Failed {
            failure: Box::new(failure),
            passed_cases,
        }
    }

    /// Consumes `results` up to and including the first failure.
    pub(crate) fn from_cases(results: impl IntoIterator<Item = CaseResult>) -> Self {
        let mut passed_cases = Vec::new();
        for result in results {
            if result.is_failure() {
                return Self::new_failed(Failure::Case(result), passed_cases);
            }
            passed_cases.push(result);
        }
        if passed_cases.is_empty() {
            return Self::NotRun(NotRunReason::Skipped);
        }
        Self::Passed {
            summary: PassSummary::CasesAccepted,
            passed_cases,
        }
    }

    /// The result of a check that a call error stopped before it could examine its own property.
    pub(crate) fn from_incidental_error(result: CaseResult) -> Self {
        Self::from_failure(Failure::from_incidental_error(result))
    }

    /// Turns a case's call error into [`Failure::IncidentalError`]. Other results are unchanged.
    pub(crate) fn mark_error_incidental(mut self) -> Self {
        if let Self::Failed { failure, .. } = &mut self
            && let Failure::Case(result) = &**failure
            && result.error().is_some()
        {
            **failure = Failure::from_incidental_error(result.clone());
        }
        self
    }

    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed { failure, .. } => Some(failure),
            Self::NotRun(_) | Self::Passed { .. } => None,
        }
    }

    pub(crate) fn error(&self) -> Option<&CallError> {
        self.failure()?.error()
    }

    /// Every case that the check compared with its expectation, in the order in which they ran.
    pub(crate) fn case_results(&self) -> impl Iterator<Item = &CaseResult> {
        let passed_cases = match self {
            Self::NotRun(_) => &[][..],
            Self::Passed { passed_cases, .. } | Self::Failed { passed_cases, .. } => passed_cases,
        };
        passed_cases
            .iter()
            .chain(self.failure().and_then(Failure::case_result))
    }
}

impl Failure {
    fn from_incidental_error(result: CaseResult) -> Self {
        let remainder = CheckResult::NotRun(NotRunReason::NoAnswer);
        Self::IncidentalError { result, remainder }
    }

    pub(crate) fn case(&self) -> &Arc<Case> {
        match self {
            Self::Case(result) | Self::IncidentalError { result, .. } => &result.case,
            Self::Unrepeatable { case, .. }
            | Self::SameForEverySeed { case, .. }
            | Self::ModifiedArgument { case, .. }
            | Self::ForcedDraw { case, .. }
            | Self::RareForbiddenToken { case, .. } => case,
        }
    }

    /// The failed case, if ordinary calls on its input gave a wrong result or an error.
    pub(crate) fn case_result(&self) -> Option<&CaseResult> {
        match self {
            Self::Case(result) | Self::IncidentalError { result, .. } => Some(result),
            _ => None,
        }
    }

    pub(crate) fn error(&self) -> Option<&CallError> {
        match self {
            Self::ForcedDraw { outcome, .. } => outcome.as_ref().err(),
            _ => self.case_result()?.error(),
        }
    }

    pub(crate) fn verdict(&self) -> Verdict {
        self.error().map_or(Verdict::Fail, Verdict::from_call_error)
    }
}
