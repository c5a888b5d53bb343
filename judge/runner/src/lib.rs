//! Compiles a solution, starts it in a sandbox and calls it. This crate knows no kata and decides
//! no verdict. `docs/architecture.md` lists its layers.

mod backend;
pub mod cleanup;
mod error;
pub mod fs;
pub mod inspection;
mod limits;
pub mod os;
mod process;
mod runner;
mod solution_process;
pub mod source_file;
pub mod syntax;

pub use backend::format_signature;
pub use backend::python::driver_sources::write_driver_sources;
pub use backend::python::{Interpreter, find_host_interpreter, venv};
pub use backend::rust::Toolchain;
pub use error::{KilledError, MissingModuleError, RunError, StartError};
pub use fs::ensure_cache_directory;
pub use limits::{LimitError, Limits};
pub use os::Sandbox;
pub use runner::Runner;
pub use solution_process::SolutionProcess;
pub use source_file::{ReadError, SourceFile};
