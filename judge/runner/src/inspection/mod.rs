//! Lists, binds and starts the existing functions of one Python file or installed module.

mod messages;

use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use judge_core::binding::{Binding, BindingCheck};
use judge_core::language::Language;
use judge_core::signature::Signature;
use judge_core::solution::CallError;
use judge_driver::protocol;
use serde::de::DeserializeOwned;

use crate::backend::python::{NUMPY_BACKEND, PythonBackend, PythonSources, TORCH_BACKEND};
use crate::backend::{BoundTarget, PreparedSolution, Program, describe_channel_error};
use crate::error::{KilledError, RunError, StartError, retry_if_killed};
use crate::process::{
    CallTimeBudget, ChannelError, Frame, MAX_TEXT_BYTES, ProcessPool, ProcessSpec, SandboxedProcess,
};
use crate::runner::Runner;
use crate::solution_process::SolutionProcess;
use crate::source_file::SourceFile;
use messages::{BindReply, InspectRequest, ListReply};
pub use messages::{
    Library, ListedTarget, OverrideKind, Overrides, Unsupported, UnsupportedReason,
};

pub type InspectError = RunError<Unsupported>;

/// The code that holds the targets.
#[derive(Clone)]
pub struct TargetSource {
    /// For an installed module, an empty file that has its name.
    pub file: SourceFile,
    pub module: Option<String>,
}

impl TargetSource {
    pub fn from_file(file: SourceFile) -> Self {
        Self { file, module: None }
    }

    pub fn from_module(name: &str) -> Self {
        Self {
            file: SourceFile::from_source(Path::new(name), Language::Python, String::new()),
            module: Some(name.to_owned()),
        }
    }
}

impl Library {
    pub fn language(self) -> Language {
        match self {
            Self::Numpy => Language::Python,
            Self::Torch => Language::Torch,
        }
    }

    fn backend(self) -> &'static PythonBackend {
        match self {
            Self::Numpy => &NUMPY_BACKEND,
            Self::Torch => &TORCH_BACKEND,
        }
    }
}

/// Importing a library can take longer than the checks, so all targets of one source share their
/// drivers. Each request creates new user modules.
pub struct Inspector<'a> {
    runner: &'a Runner,
    source: TargetSource,
    process_count: usize,
    pool: ProcessPool,
}

impl<'a> Inspector<'a> {
    /// `process_count` is the number of processes that [`Self::start_target`] returns.
    pub fn new(runner: &'a Runner, source: TargetSource, process_count: usize) -> Self {
        Self {
            runner,
            source,
            process_count,
            pool: ProcessPool::default(),
        }
    }

    pub fn file(&self) -> &SourceFile {
        &self.source.file
    }

    /// The name of the installed module that holds the targets, if they are not in a file.
    pub fn module(&self) -> Option<&str> {
        self.source.module.as_deref()
    }

    /// Lists every decoding function, or those that `name` selects. Runs no user code.
    pub fn list_targets(&self, name: Option<&str>) -> Result<Vec<ListedTarget>, InspectError> {
        if let Err(error) = self.runner.check_file_size(self.file()) {
            let unsupported = Unsupported::new(UnsupportedReason::LoadFailed, &error.message);
            return Err(RunError::Solution(unsupported));
        }
        // The probable drivers start while the targets are listed.
        let probable_library = match self.file().language {
            Language::Torch => Library::Torch,
            _ => Library::Numpy,
        };
        self.pool
            .start_imports(&self.get_spec(probable_library)?, self.process_count)?;
        let overrides = Overrides::default();
        let request = InspectRequest {
            list: true,
            ..self.build_request(name, &overrides)
        };
        let reply: ListReply = self.get_drivers(Library::Numpy)?.send_request(&request)?;
        Ok(reply.targets)
    }

    pub fn bind_target(
        &self,
        target: &ListedTarget,
        overrides: &Overrides,
    ) -> Result<Binding, InspectError> {
        let drivers = self.get_drivers(target.library)?;
        self.pool.start_imports(&drivers.spec, self.process_count)?;
        let request = self.build_request(Some(&target.name), overrides);
        let reply = thread::scope(|scope| {
            if self.source.module.is_some() {
                // An installed module may take seconds to import, so a second driver does it now.
                scope.spawn(|| drivers.send_request::<BindReply>(&request));
            }
            drivers.send_request(&request)
        })?;
        match reply {
            BindReply::Binding(binding) => Ok(*binding),
            BindReply::Unsupported(unsupported) => {
                Err(RunError::Solution(unsupported.escape_text()))
            }
        }
    }

    /// Returns processes in which the target of `binding` has `signature`, the first of them loaded.
    pub fn start_target(
        &self,
        library: Library,
        signature: Signature,
        binding: &Binding,
        check: &BindingCheck,
    ) -> Result<Vec<SolutionProcess>, StartError> {
        let spec = self.get_spec(library)?;
        let program = Program::from_spec(spec.clone());
        let limits = &self.runner.limits;
        let mut solution =
            PreparedSolution::new(library.backend(), program, signature, self.file(), limits);
        solution.bound_target = Some(BoundTarget {
            module: self.source.module.clone(),
            binding: binding.clone(),
            check: check.clone(),
            pool: self.pool.clone(),
        });
        let solution = Arc::new(solution);
        let mut processes = Vec::new();
        for _ in 0..self.process_count {
            let process = self.pool.acquire_process(&spec)?;
            // What an earlier request printed is not this check's output.
            process.take_printed_output();
            processes.push(SolutionProcess::new(solution.clone(), process));
        }
        if let Some(first_process) = processes.first_mut() {
            retry_if_killed(|| first_process.load_solution())?;
        }
        Ok(processes)
    }

    fn build_request<'r>(
        &'r self,
        target: Option<&'r str>,
        overrides: &'r Overrides,
    ) -> InspectRequest<'r> {
        InspectRequest {
            sources: PythonSources::new(self.file(), self.source.module.as_deref()),
            target,
            list: false,
            overrides,
            call_seconds: self.runner.limits.large_call_timeout().as_secs_f64(),
        }
    }

    fn get_spec(&self, library: Library) -> Result<ProcessSpec> {
        library.backend().get_driver_spec(self.runner.options())
    }

    fn get_drivers(&self, library: Library) -> Result<Drivers<'_>> {
        Ok(Drivers {
            backend: library.backend(),
            spec: self.get_spec(library)?,
            pool: &self.pool,
        })
    }
}

/// The drivers of one library.
struct Drivers<'a> {
    backend: &'static PythonBackend,
    spec: ProcessSpec,
    pool: &'a ProcessPool,
}

impl Drivers<'_> {
    fn send_request<T: DeserializeOwned>(
        &self,
        request: &InspectRequest,
    ) -> Result<T, InspectError> {
        let payload = serde_json::to_vec(request).map_err(anyhow::Error::from)?;
        retry_if_killed(|| self.attempt_request(&payload))
    }

    fn attempt_request<T: DeserializeOwned>(&self, payload: &[u8]) -> Result<T, InspectError> {
        let mut process = self.pool.acquire_process(&self.spec)?;
        self.backend.wait_until_ready(&mut process, &self.spec)?;
        let mut budget = CallTimeBudget::new(self.spec.policy.time_limit, None);
        let reply = process
            .send_frame(protocol::INSPECT, payload, &mut budget)
            .and_then(|()| process.receive_frame(MAX_TEXT_BYTES, &mut budget));
        let frame = match reply {
            Ok(frame) => frame,
            Err(error) => return Err(self.handle_channel_error(process, error)),
        };
        if frame.tag != protocol::DONE {
            return Err(RunError::Solution(self.decode_error_frame(&frame)));
        }
        let Ok(reply) = serde_json::from_slice(&frame.payload) else {
            return Err(self.handle_channel_error(process, ChannelError::ProtocolViolation));
        };
        self.pool.release_process(&self.spec, process);
        Ok(reply)
    }

    fn decode_error_frame(&self, frame: &Frame) -> Unsupported {
        let ([_line], text) = frame.split_payload();
        let detail = match frame.tag {
            protocol::OUT_OF_MEMORY => {
                format!(
                    "It {}.",
                    CallError::OutOfMemory(self.spec.policy.memory_mib)
                )
            }
            _ => String::from_utf8_lossy(text).into_owned(),
        };
        Unsupported::new(UnsupportedReason::LoadFailed, &detail)
    }

    fn handle_channel_error(
        &self,
        mut process: SandboxedProcess,
        error: ChannelError,
    ) -> InspectError {
        let output = process.terminate();
        let policy = &self.spec.policy;
        let detail = match error {
            ChannelError::Closed if output.was_killed_externally() => {
                let process_name = "Python";
                return RunError::Internal(KilledError { process_name }.into());
            }
            ChannelError::CallTimeout => format!(
                "Loading it and probing how it is called took more than {} s.",
                policy.time_limit.as_secs_f64()
            ),
            _ => format!(
                "While the judge probed how it is called, its process {}.",
                describe_channel_error(error, &output, policy.time_limit, policy)
            ),
        };
        RunError::Solution(Unsupported::new(UnsupportedReason::CallFailed, &detail))
    }
}
