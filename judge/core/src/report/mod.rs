//! The result of judging one file, as data.
//!
//! Every string in a [`Report`] is already safe to print on a terminal.

pub mod chart;

pub use chart::{Bar, CdfStep, Chart};

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::language::Language;
use crate::solution::{CallError, LoadError, LoadErrorKind};
use crate::stats::ChiSquare;

/// The version of the JSON form.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub judge: String,
    pub kata: String,
    pub file: String,
    pub language: Language,
    pub seed: u64,
    pub verdict: Verdict,
    pub draws: usize,
    /// The id of the mistake that `diagnosis` explains.
    pub mistake: Option<String>,
    pub diagnosis: Option<Diagnosis>,
    /// Every mistake that the evidence supports. The first is `mistake`.
    #[serde(default)]
    pub mistakes: Vec<NamedMistake>,
    /// Whether every check ran, and `mistakes` account for every result, those of hidden cases
    /// included. It is false if `mistakes` is empty.
    #[serde(default, rename = "fully_explained")]
    pub is_fully_explained: bool,
    /// A sentence on a visible failure that `mistakes` do not account for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unexplained: Option<String>,
    /// A sentence that is present if the only fault is a convention of well-known libraries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub convention: Option<String>,
    /// Sentences on what is right and what is wrong in the decisive failure, and on the changes to
    /// its input with which the solution passes.
    #[serde(default)]
    pub localisation: Vec<String>,
    /// Why no check could run, such as the compiler's errors.
    #[serde(rename = "problem")]
    pub load_error: Option<String>,
    /// The line of the file that `load_error` or the decisive failure points at.
    pub line: Option<usize>,
    pub checks: Vec<Check>,
    /// The decisive failure, on the smallest input that reproduces it.
    pub smallest: Option<FailureDetail>,
    pub notes: Vec<String>,
    pub sensitivity: Option<Sensitivity>,
    /// The start of what the solution printed.
    pub output: String,
    /// Code in the solution's language that repeats the decisive failure outside the judge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
    pub replay: String,
    pub sandbox: String,
    pub confined: bool,
    pub seconds: f64,
}

/// The facts of a run that its checks do not determine.
#[derive(Clone, Debug)]
pub struct RunContext {
    /// The name of the solution's file, safe to print.
    pub file: String,
    pub language: Language,
    /// The command that repeats the run, or empty if there is none.
    pub replay: String,
    /// A description of the confinement, or empty if no process was started.
    pub sandbox: String,
    pub confined: bool,
}

impl RunContext {
    /// The context of a file that was never started.
    pub fn new(file: String, language: Language) -> Self {
        Self {
            file,
            language,
            replay: String::new(),
            sandbox: String::new(),
            confined: false,
        }
    }
}

impl Report {
    /// A report with a verdict and no checks.
    pub fn new(kata: &str, seed: u64, context: RunContext, verdict: Verdict) -> Self {
        Self {
            format: FORMAT,
            judge: crate::VERSION.to_owned(),
            kata: kata.to_owned(),
            file: context.file,
            language: context.language,
            seed,
            verdict,
            draws: 0,
            mistake: None,
            diagnosis: None,
            mistakes: Vec::new(),
            is_fully_explained: false,
            unexplained: None,
            convention: None,
            localisation: Vec::new(),
            line: None,
            load_error: None,
            checks: Vec::new(),
            smallest: None,
            notes: Vec::new(),
            sensitivity: None,
            output: String::new(),
            snippet: None,
            replay: context.replay,
            sandbox: context.sandbox,
            confined: context.confined,
            seconds: 0.0,
        }
    }

    /// A report on a file that could not be loaded, or that does not exist.
    pub fn from_load_error(kata: &str, seed: u64, context: RunContext, error: LoadError) -> Self {
        let verdict = Verdict::from_load_error(&error);
        Self {
            line: error.line,
            load_error: Some(error.message),
            ..Self::new(kata, seed, context, verdict)
        }
    }

    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }

    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.status == Status::Failed)
    }

    pub fn group(&self, group: Group) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.group == group)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    // In ascending precedence: a run with several kinds of failure gets the greatest.
    Pass,
    NotStarted,
    Fail,
    Crash,
    MemoryLimit,
    Timeout,
    CompileError,
}

impl Verdict {
    pub fn from_load_error(error: &LoadError) -> Self {
        match error.kind {
            LoadErrorKind::Invalid => Self::CompileError,
            LoadErrorKind::NotImplemented => Self::NotStarted,
            LoadErrorKind::Crash => Self::Crash,
            LoadErrorKind::Timeout => Self::Timeout,
            LoadErrorKind::OutOfMemory => Self::MemoryLimit,
        }
    }

    pub fn from_call_error(error: &CallError) -> Self {
        match error {
            CallError::NotImplemented(_) => Self::NotStarted,
            CallError::InvalidReturn(_) | CallError::OutOfRange { .. } => Self::Fail,
            CallError::Panicked(_)
            | CallError::Raised(_)
            | CallError::ProcessTerminated(_)
            | CallError::RestartLimit
            | CallError::Internal(_) => Self::Crash,
            CallError::Timeout(_) => Self::Timeout,
            CallError::OutOfMemory(_) => Self::MemoryLimit,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::NotStarted => "not started",
            Self::Fail => "fail",
            Self::Crash => "crash",
            Self::MemoryLimit => "memory limit",
            Self::Timeout => "timeout",
            Self::CompileError => "compile error",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Examples,
    Boundaries,
    Random,
    Determinism,
    Frequencies,
}

impl Group {
    pub const ALL: [Self; 5] = [
        Self::Examples,
        Self::Boundaries,
        Self::Random,
        Self::Determinism,
        Self::Frequencies,
    ];
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    NotRun,
}

impl Status {
    /// Returns the status of a group of `checks`, or `None` if it is empty.
    pub fn summarise_checks(checks: &[&Check]) -> Option<Self> {
        [Self::Failed, Self::NotRun, Self::Passed]
            .into_iter()
            .find(|status| checks.iter().any(|check| check.status == *status))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub group: Group,
    pub status: Status,
    pub message: String,
    /// The failure to show first: the one on which the diagnosis or the verdict is based.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub decisive: bool,
    /// A case from an assignment file, which the replay command leaves out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde(rename = "teachers")]
    pub is_from_assignment: bool,
    /// A teacher's hidden case. Nothing outside this check reveals anything about it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chi_square: Option<ChiSquare>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<FailureDetail>,
}

/// The input, the expected result and the actual result of one failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureDetail {
    pub input: String,
    pub expected: String,
    #[serde(rename = "got")]
    pub actual: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "picture")]
    pub chart: Option<Chart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// A clause, such as "the token that crosses p is dropped".
    pub title: String,
    pub explanation: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedMistake {
    pub id: String,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// The failing input to which the explanation refers.
    pub input: String,
}

/// The smallest shift of probability mass that this run would have detected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensitivity {
    pub by_counting: f64,
    /// Present when the solution turns one random number into a token.
    pub by_measuring: Option<f64>,
}

/// How a student sees the name of a teacher's hidden case, before its number.
pub const HIDDEN_CASE: &str = "hidden case";

impl Report {
    /// Returns the decisive failure, or else the first one.
    pub fn main_failure(&self) -> Option<&Check> {
        let decisive = self.failures().find(|check| check.decisive);
        decisive.or(self.failures().next())
    }

    /// Returns the mistakes other than the one that `diagnosis` explains.
    pub fn further_mistakes(&self) -> &[NamedMistake] {
        self.mistakes.get(1..).unwrap_or_default()
    }

    /// Removes everything about each hidden case except its status.
    pub fn redacted(mut self) -> Self {
        self.is_fully_explained &= self.checks.iter().all(|check| !check.hidden);
        let hidden_checks = self.checks.iter_mut().filter(|check| check.hidden);
        for (number, check) in (1..).zip(hidden_checks) {
            let message = match check.status {
                Status::Passed => "right",
                Status::Failed => "failed on an input that your teacher keeps hidden",
                Status::NotRun => "not run",
            };
            *check = Check {
                name: format!("{HIDDEN_CASE} {number}"),
                group: check.group,
                status: check.status,
                message: message.to_owned(),
                decisive: check.decisive,
                is_from_assignment: true,
                hidden: true,
                chi_square: None,
                detail: None,
            };
        }
        self
    }
}
