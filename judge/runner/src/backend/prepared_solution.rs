//! What the processes of one solution share, and the conversion of their failures to errors.

use std::time::Duration;

use judge_core::binding::{Binding, BindingCheck};
use judge_core::format;
use judge_core::signature::Signature;
use judge_core::solution::{CallError, InvalidReturn, LoadError, LoadErrorKind, Traceback};
use judge_driver::protocol::{self, COMPILED_FILE_NAME};

use super::python::install_command::format_install_command;
use super::sandbox_denial::explain_denial;
use super::signature_mismatch::build_mismatch_error;
use super::{Backend, Program};
use crate::error::{MissingModuleError, StartError};
use crate::limits::Limits;
use crate::os::{ExitReason, Policy};
use crate::process::{
    CallTimeBudget, ChannelError, Frame, ProcessOutput, ProcessPool, RunTimeBudget,
};
use crate::source_file::SourceFile;

const MAX_OUTPUT_CHARACTERS: usize = 1_500;
/// What Rust's standard library prints before it aborts on a failed allocation.
const ALLOCATION_FAILURE_TEXT: &str = "memory allocation of";

pub(crate) struct PreparedSolution {
    pub backend: &'static dyn Backend,
    pub program: Program,
    pub signature: Signature,
    pub file: SourceFile,
    pub limits: Limits,
    /// `None` if `file` has the function of `signature` itself.
    pub bound_target: Option<BoundTarget>,
    run_budget: RunTimeBudget,
}

/// An existing Python function that the driver presents as the function of a `Signature`.
pub(crate) struct BoundTarget {
    /// The installed module that has the function, in place of a file.
    pub module: Option<String>,
    pub binding: Binding,
    pub check: BindingCheck,
    /// Supplies the drivers, and receives them after use.
    pub pool: ProcessPool,
}

impl PreparedSolution {
    pub(crate) fn new(
        backend: &'static dyn Backend,
        program: Program,
        signature: Signature,
        file: &SourceFile,
        limits: &Limits,
    ) -> Self {
        Self {
            backend,
            program,
            signature,
            file: file.clone(),
            limits: limits.clone(),
            bound_target: None,
            run_budget: RunTimeBudget::new(limits.run_timeout()),
        }
    }

    pub(crate) fn create_call_budget(&self, timeout: Duration) -> CallTimeBudget {
        CallTimeBudget::new(timeout, Some(self.run_budget.clone()))
    }

    /// Truncates text from the solution's process, and makes it safe to print.
    pub(crate) fn sanitise_output(&self, bytes: &[u8]) -> String {
        let text: String = String::from_utf8_lossy(bytes)
            .chars()
            .take(MAX_OUTPUT_CHARACTERS)
            .collect();
        let text = text.replace(COMPILED_FILE_NAME, &self.file.name);
        format::escape_control_characters(text.trim_end())
    }

    pub(crate) fn decode_traceback(&self, frame: &Frame) -> Traceback {
        let ([line], text) = frame.split_payload();
        let traceback = Traceback {
            text: self.sanitise_output(text),
            line: (line != 0).then_some(line as usize),
        };
        explain_denial(traceback, self.program.spec.policy.sandbox)
    }

    pub(crate) fn decode_call_error(&self, frame: &Frame) -> CallError {
        match frame.tag {
            protocol::UNFINISHED => CallError::NotImplemented(self.decode_traceback(frame)),
            protocol::MALFORMED => {
                let ([expected_token, number_bits], text) = frame.split_payload();
                let number = f64::from_bits(number_bits);
                CallError::InvalidReturn(InvalidReturn {
                    description: self.sanitise_output(text),
                    expected_token: expected_token != 0,
                    actual_number: (!number.is_nan()).then_some(number),
                })
            }
            protocol::OUT_OF_MEMORY => self.build_memory_error(),
            protocol::MISSING_MODULE => {
                let mut error = self.decode_missing_module(frame);
                // This message is not redacted, and a call could put a hidden case in the name.
                error.module.take_if(|module| {
                    !self
                        .file
                        .iter_files()
                        .any(|file| file.source.contains(module.as_str()))
                });
                CallError::Internal(error.to_string())
            }
            _ if self.backend.profile().is_compiled => {
                CallError::Panicked(self.decode_traceback(frame))
            }
            _ => CallError::Raised(self.decode_traceback(frame)),
        }
    }

    pub(crate) fn decode_load_error(&self, frame: &Frame) -> StartError {
        StartError::Solution(match frame.tag {
            protocol::MISSING_MODULE => {
                return StartError::Internal(self.decode_missing_module(frame).into());
            }
            protocol::INVALID => {
                let traceback = self.decode_traceback(frame);
                LoadError {
                    kind: LoadErrorKind::Invalid,
                    message: traceback.text,
                    line: traceback.line,
                }
            }
            protocol::MISMATCHED => build_mismatch_error(self.backend, self.signature, &self.file),
            _ => self.build_load_error(&self.decode_call_error(frame)),
        })
    }

    fn decode_missing_module(&self, frame: &Frame) -> MissingModuleError {
        MissingModuleError {
            file: self.file.name.clone(),
            module: Some(self.decode_traceback(frame).text),
            install_command: format_install_command(&self.program.spec.program, &["PACKAGE"]),
        }
    }

    /// Converts an `error` that occurred while the file's top level ran.
    pub(crate) fn build_load_error(&self, error: &CallError) -> LoadError {
        let kind = match error {
            CallError::NotImplemented(_) => LoadErrorKind::NotImplemented,
            CallError::Timeout(_) => LoadErrorKind::Timeout,
            CallError::OutOfMemory(_) => LoadErrorKind::OutOfMemory,
            _ => LoadErrorKind::Crash,
        };
        let cause = if kind == LoadErrorKind::Timeout {
            let seconds = self.limits.large_call_timeout().as_secs_f64();
            format!("Loading the file took more than {seconds} s.")
        } else {
            format!("The file failed before its function was called:\n{error}")
        };
        // A live function has no top level.
        let advice = match self.file.pickle {
            Some(_) => "",
            None => self.backend.profile().load_error_advice,
        };
        LoadError {
            kind,
            message: cause + advice,
            line: error.line(),
        }
    }

    fn build_memory_error(&self) -> CallError {
        CallError::OutOfMemory(self.program.spec.policy.memory_mib)
    }
}

/// `timeout` is that of the call during which `error` occurred.
pub(crate) fn describe_channel_error(
    error: ChannelError,
    output: &ProcessOutput,
    timeout: Duration,
    policy: &Policy,
) -> CallError {
    let cause = match error {
        ChannelError::CallTimeout => {
            return CallError::Timeout(format!(
                "one call took more than {} s: look for a loop that never ends, or for work \
                     that grows with the square of the input",
                timeout.as_secs_f64()
            ));
        }
        ChannelError::RunTimeout => {
            let seconds = policy.time_limit.as_secs_f64();
            return CallError::Timeout(format!("the calls together took more than {seconds} s"));
        }
        ChannelError::MemoryLimit => return CallError::OutOfMemory(policy.memory_mib),
        ChannelError::Closed if is_allocation_failure(output) => {
            return CallError::OutOfMemory(policy.memory_mib);
        }
        ChannelError::Closed => &describe_exit_reason(output.exit_reason),
        ChannelError::ThreadLimit => "started more than 256 threads",
        ChannelError::DiskLimit => "wrote more than 64 MiB or 1,000 files",
        ChannelError::ProtocolViolation => "wrote something that is no answer to the judge",
    };
    CallError::ProcessTerminated(cause.to_owned())
}

fn is_allocation_failure(output: &ProcessOutput) -> bool {
    output.exit_reason == Some(ExitReason::Aborted)
        && output.printed.tail.contains(ALLOCATION_FAILURE_TEXT)
}

fn describe_exit_reason(reason: Option<ExitReason>) -> String {
    let description = match reason {
        Some(ExitReason::Exited(code)) => {
            &format!("exited with code {code} instead of returning an answer")
        }
        Some(ExitReason::SegmentationFault) => {
            "crashed with a segmentation fault, which in safe code is a stack overflow: look for \
             recursion that never ends"
        }
        Some(ExitReason::Aborted) => "aborted instead of returning an answer",
        Some(ExitReason::FileSizeLimit) => "wrote too large a file",
        Some(ExitReason::KilledByJudge) => "closed its channel to the judge",
        Some(ExitReason::KilledBySelf) => "killed its own process instead of returning an answer",
        Some(ExitReason::OtherSignal(signal)) => &format!("was ended by signal {signal}"),
        Some(ExitReason::KilledExternally) | None => "the process ended",
    };
    description.to_owned()
}
