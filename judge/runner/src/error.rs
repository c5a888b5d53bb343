//! Errors that separate a solution's failures from those of the judge and its machine.

use std::time::Duration;
use std::{fmt, thread};

use judge_core::format;
use judge_core::solution::{CallError, LoadError};

/// The number of times that a step runs before a failure of the machine is reported.
pub(crate) const MAX_ATTEMPTS: u32 = 3;
/// Gives the kernel time to reclaim memory.
const RETRY_DELAY: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum RunError<E> {
    /// A failure of the solution, which gets a verdict.
    #[error(transparent)]
    Solution(E),
    /// A failure of the judge or its machine, which must never count against the solution.
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

/// Why a solution's processes could not be started.
pub type StartError = RunError<LoadError>;

impl From<RunError<CallError>> for CallError {
    fn from(error: RunError<CallError>) -> Self {
        match error {
            RunError::Solution(error) => error,
            RunError::Internal(error) => Self::Internal(format!("{error:#}")),
        }
    }
}

/// A process was killed by neither the judge nor itself.
#[derive(Debug, thiserror::Error)]
#[error(
    "{process_name} was killed from outside the judge, as happens when the machine runs out of \
     memory. Free some memory or run fewer jobs at once, then run this again"
)]
pub struct KilledError {
    pub process_name: &'static str,
}

/// Calls `attempt` until it returns anything but a [`KilledError`], at most `MAX_ATTEMPTS` times.
pub(crate) fn retry_if_killed<T, E>(
    mut attempt: impl FnMut() -> Result<T, RunError<E>>,
) -> Result<T, RunError<E>> {
    for _ in 1..MAX_ATTEMPTS {
        match attempt() {
            Err(RunError::Internal(error)) if error.is::<KilledError>() => {
                thread::sleep(RETRY_DELAY);
            }
            result => return result,
        }
    }
    attempt()
}

/// A Python solution imports a module that the interpreter does not find.
#[derive(Debug, thiserror::Error)]
pub struct MissingModuleError {
    pub file: String,
    /// `None` if the name could contain data from a hidden case.
    pub module: Option<String>,
    /// The shell command that installs `PACKAGE`.
    pub install_command: String,
}

impl fmt::Display for MissingModuleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let file = &self.file;
        match &self.module {
            Some(module) => write!(
                f,
                "{file} imports `{}`, which",
                format::escape_to_one_line(module)
            )?,
            None => write!(f, "{file} imports a module that")?,
        }
        write!(
            f,
            " is not installed. If it is another file of the solution, copy its code into {file}. \
             If it is a package, install it with: {}",
            self.install_command
        )
    }
}
