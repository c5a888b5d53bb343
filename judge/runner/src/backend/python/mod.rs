//! Runs the `decoding_katas.driver` package in a Python interpreter.

mod bytecode_cache;
mod candidates;
mod driver_cache;
pub(crate) mod driver_sources;
pub(crate) mod install_command;
mod interpreter;
mod load_request;
mod packages;
pub mod venv;
mod venv_access;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use judge_core::format;
use judge_core::signature::Signature;
use judge_core::solution::Capabilities;
use judge_driver::protocol;

use super::{Backend, BackendOptions, BackendProfile, PreparedSolution, Program};
use crate::error::{KilledError, RunError, StartError};
use crate::fs::compute_list_digest;
use crate::process::{
    ChannelError, ForkServer, Frame, MAX_TEXT_BYTES, ProcessSpec, SandboxedProcess,
};
use crate::source_file::SourceFile;
pub use candidates::find_host_interpreter;
pub(crate) use driver_cache::DriverCache;
use install_command::format_install_command;
pub use interpreter::Interpreter;
use load_request::LoadRequest;
pub(crate) use load_request::PythonSources;

const TOP_LEVEL_ADVICE: &str = "\n\nThe judge runs each top-level statement that the function \
                                 depends on. \
                                 Put your own trials under `if __name__ == \"__main__\":`.";

const DRIVER_VARIABLES: [(&str, &str); 6] = [
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUTF8", "1"),
    // This variable would exclude the working directory, which may hold the driver.
    ("PYTHONSAFEPATH", ""),
    // The judge runs processes in parallel itself, and threaded BLAS spins when memory is short.
    ("OPENBLAS_NUM_THREADS", "1"),
    ("OMP_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
];

pub(crate) struct PythonBackend {
    /// The driver's command-line argument.
    array_library: &'static str,
    profile: BackendProfile,
}

pub(crate) static NUMPY_BACKEND: PythonBackend = PythonBackend {
    array_library: "numpy",
    profile: BackendProfile {
        capabilities: Capabilities::NUMPY,
        is_compiled: false,
        packages: &["numpy"],
        default_memory_mib: 1024,
        restart_cost: 8,
        load_error_advice: TOP_LEVEL_ADVICE,
    },
};

pub(crate) static TORCH_BACKEND: PythonBackend = PythonBackend {
    array_library: "torch",
    profile: BackendProfile {
        capabilities: Capabilities::TORCH,
        is_compiled: false,
        packages: &["numpy", "torch"],
        default_memory_mib: 2048,
        restart_cost: 32,
        load_error_advice: TOP_LEVEL_ADVICE,
    },
};

impl PythonBackend {
    pub(crate) fn get_driver_spec(&self, options: BackendOptions) -> Result<ProcessSpec> {
        options.driver_cache.get_spec(self, options)
    }

    fn build_driver_spec(
        &self,
        interpreter: &Interpreter,
        options: BackendOptions,
    ) -> Result<ProcessSpec> {
        let args = [
            "-B",
            "-u",
            "-m",
            "decoding_katas.driver",
            self.array_library,
        ];
        let mut env = DRIVER_VARIABLES
            .map(|(name, value)| (name, value.into()))
            .to_vec();
        let mut policy =
            options.build_run_policy(&self.profile, interpreter.readable_paths.clone());
        let mut module_paths = interpreter.module_paths.clone();
        bytecode_cache::compile_packages(interpreter, self.profile.packages)?;
        // Python solutions also run with a read-only cache, from a copy of the driver's sources.
        let mut files = judge_python::SOURCE_FILES;
        if let Ok(directory) = bytecode_cache::ensure_compiled_driver(interpreter, &policy) {
            policy.readable_paths.push(directory.clone());
            module_paths.insert(0, directory);
            files = &[];
        }
        env.push(("PYTHONPATH", std::env::join_paths(module_paths)?));
        Ok(ProcessSpec {
            args: args.map(OsString::from).to_vec(),
            env,
            files,
            // Without both layers, a child could modify the server or outlive its run.
            fork_server: options.sandbox.is_complete().then(ForkServer::default),
            ..ProcessSpec::new(interpreter.executable.clone(), policy)
        })
    }

    /// Waits for the driver's imports. No user code has run yet, so any failure is internal.
    pub(crate) fn wait_until_ready(
        &self,
        process: &mut SandboxedProcess,
        spec: &ProcessSpec,
    ) -> Result<()> {
        if process.has_sent_handshake {
            return Ok(());
        }
        let executable = spec.program.to_string_lossy();
        let Ok(frame) = process.receive_handshake() else {
            let output = process.terminate();
            if output.was_killed_externally() {
                bail!(KilledError {
                    process_name: "Python"
                });
            }
            bail!(
                "{executable} did not start with {} MiB of memory. Check it with `judge doctor`.\n{}",
                spec.policy.memory_mib,
                format::escape_control_characters(&output.printed.tail)
            );
        };
        if frame.tag != protocol::DONE {
            let ([_line], cause) = frame.split_payload();
            bail!(
                "{executable} cannot import what the solution needs: {}\nInstall it with: {}",
                format::escape_control_characters(&String::from_utf8_lossy(cause)),
                format_install_command(&spec.program, self.profile.packages)
            );
        }
        Ok(())
    }
}

impl Backend for PythonBackend {
    fn profile(&self) -> &BackendProfile {
        &self.profile
    }

    fn format_signature(&self, signature: Signature) -> String {
        let parameters = signature.list_parameter_names().join(", ");
        format!("def {}({parameters}):", signature.function)
    }

    fn build_program(
        &self,
        options: BackendOptions,
        _signature: Signature,
        _file: &SourceFile,
    ) -> Result<Program, StartError> {
        Ok(Program::from_spec(self.get_driver_spec(options)?))
    }

    fn load_solution(
        &self,
        process: &mut SandboxedProcess,
        solution: &PreparedSolution,
    ) -> Result<Frame, RunError<ChannelError>> {
        self.wait_until_ready(process, &solution.program.spec)?;
        let request = LoadRequest::new(solution);
        let payload = serde_json::to_vec(&request).map_err(anyhow::Error::from)?;
        let mut budget = solution.create_call_budget(solution.limits.large_call_timeout());
        process
            .send_frame(protocol::LOAD, &payload, &mut budget)
            .and_then(|()| process.receive_frame(MAX_TEXT_BYTES, &mut budget))
            .map_err(RunError::Solution)
    }

    fn start_spare_processes(&self, options: BackendOptions, process_count: usize) -> Result<()> {
        let spec = self.get_driver_spec(options)?;
        if spec.fork_server.is_some() {
            return Ok(());
        }
        spec.start_spare_processes(process_count)
    }

    fn check_health(&self, options: BackendOptions) -> Result<()> {
        let spec = self.get_driver_spec(options)?;
        self.wait_until_ready(&mut spec.spawn()?, &spec)
    }

    fn list_readable_paths(&self, options: BackendOptions) -> Result<Vec<PathBuf>> {
        Ok(Interpreter::find(options.venv, self.profile.packages)?.readable_paths)
    }

    fn describe_environment(&self, options: BackendOptions) -> Result<String> {
        let interpreter = Interpreter::find(options.venv, self.profile.packages)?;
        Ok(format!(
            "Python {} with {}, at {}",
            interpreter.version,
            self.profile.packages.join(" and "),
            interpreter.executable.display()
        ))
    }

    fn fingerprint_environment(&self, options: BackendOptions) -> Result<String> {
        let interpreter = Interpreter::find(options.venv, self.profile.packages)?;
        let mut parts = interpreter.get_module_entries().to_vec();
        parts.push(interpreter.build_description);
        parts.extend(
            judge_python::SOURCE_FILES
                .iter()
                .map(|&(_, text)| text.to_owned()),
        );
        Ok(compute_list_digest(&parts))
    }
}
