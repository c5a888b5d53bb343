//! A solution in its own process, which is restarted when it ends.

mod calls;
mod request;

use std::sync::Arc;
use std::time::Duration;

use judge_core::solution::{CallError, ModifiedArgument};
use judge_driver::protocol;

use crate::backend::{PreparedSolution, describe_channel_error};
use crate::error::{KilledError, RunError, StartError};
use crate::process::{ChannelError, SandboxedProcess};

/// Restarts stop when `restart_cost` reaches this value. The back end sets the cost of each one.
const MAX_RESTART_COST: u32 = 64;
const OUT_OF_MEMORY_RESTART_COST: u32 = 32;

pub struct SolutionProcess {
    solution: Arc<PreparedSolution>,
    process: Option<SandboxedProcess>,
    is_loaded: bool,
    restart_cost: u32,
    modified_argument: Option<ModifiedArgument>,
    has_mutable_state: bool,
    /// The start of what the first process printed.
    printed_output: Option<String>,
}

impl SolutionProcess {
    pub(crate) fn new(solution: Arc<PreparedSolution>, process: SandboxedProcess) -> Self {
        Self {
            solution,
            process: Some(process),
            is_loaded: false,
            restart_cost: 0,
            modified_argument: None,
            has_mutable_state: false,
            printed_output: None,
        }
    }

    /// Starts a process if there is none, and waits until the solution can be called.
    pub(crate) fn load_solution(&mut self) -> Result<(), StartError> {
        let solution = self.solution.clone();
        let mut process = match self.process.take() {
            Some(process) => process,
            None => solution.program.spec.spawn()?,
        };
        let reply = solution.backend.load_solution(&mut process, &solution);
        self.process = Some(process);
        let error = match reply {
            Ok(frame) if frame.tag == protocol::DONE => {
                self.is_loaded = true;
                return Ok(());
            }
            Ok(frame) => solution.decode_load_error(&frame),
            Err(RunError::Solution(error)) => {
                let error =
                    self.handle_channel_error(error, solution.limits.large_call_timeout())?;
                StartError::Solution(solution.build_load_error(&error))
            }
            Err(RunError::Internal(error)) => StartError::Internal(error),
        };
        self.terminate_process();
        Err(error)
    }

    fn ensure_loaded(&mut self) -> Result<(), RunError<CallError>> {
        if self.is_loaded {
            return Ok(());
        }
        if self.restart_cost >= MAX_RESTART_COST {
            return Err(RunError::Solution(CallError::RestartLimit));
        }
        match self.load_solution() {
            Ok(()) => Ok(()),
            Err(RunError::Solution(error)) => {
                self.restart_cost = MAX_RESTART_COST;
                Err(RunError::Solution(CallError::ProcessTerminated(
                    error.message,
                )))
            }
            Err(RunError::Internal(error)) => Err(RunError::Internal(error)),
        }
    }

    /// Ends the process, and returns the solution's error. Fails if the solution is not the cause.
    fn handle_channel_error(
        &mut self,
        error: ChannelError,
        timeout: Duration,
    ) -> anyhow::Result<CallError> {
        self.is_loaded = false;
        let Some(mut process) = self.process.take() else {
            return Ok(CallError::RestartLimit);
        };
        let output = process.terminate();
        if error == ChannelError::Closed && output.was_killed_externally() {
            return Err(KilledError {
                process_name: "the solution's process",
            }
            .into());
        }
        self.restart_cost += self.solution.backend.profile().restart_cost;
        let policy = &self.solution.program.spec.policy;
        let call_error = describe_channel_error(error, &output, timeout, policy);
        self.printed_output.get_or_insert(output.printed.head);
        Ok(call_error)
    }

    fn terminate_process(&mut self) {
        self.is_loaded = false;
        if let Some(mut process) = self.process.take() {
            self.printed_output
                .get_or_insert(process.terminate().printed.head);
        }
    }

    /// Ends a process whose answers do not decode.
    fn reject_reply(&mut self) -> CallError {
        self.handle_channel_error(ChannelError::ProtocolViolation, Duration::ZERO)
            .unwrap_or_else(|error| RunError::Internal(error).into())
    }
}

impl Drop for SolutionProcess {
    fn drop(&mut self) {
        if let Some(target) = &self.solution.bound_target
            && let Some(process) = self.process.take()
        {
            target
                .pool
                .release_process(&self.solution.program.spec, process);
        }
    }
}
