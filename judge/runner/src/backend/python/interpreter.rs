//! Finds a Python interpreter, and queries its version and paths.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::{candidates, packages, venv, venv_access};
use crate::fs::TempDirectory;
use crate::os::{Policy, Sandbox, Stage, VENV_INTERPRETER};
use crate::process::ProcessSpec;

/// Prints fields between NULs, which separate them from any warning before or after.
const QUERY_ARGS: [&str; 4] = [
    "-Bu",
    "-Xutf8",
    "-c",
    "import sys; print('', '%d.%d' % sys.version_info[:2], sys.version, sys.executable, \
     sys.prefix, sys.base_prefix, *sys.path[1:], '', sep='\\0')",
];
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);
const QUERY_MEMORY_MIB: u64 = 512;
const MIN_MINOR_VERSION: u32 = 10;

const INSTALL_ADVICE: &str = "Install Python 3.10 or later (such as `apt install python3-venv` or \
                              `brew install python`), or set JUDGE_PYTHON to an interpreter.";

pub struct Interpreter {
    pub executable: PathBuf,
    /// The major and minor version, such as `3.12`.
    pub version: String,
    /// `sys.version`, which includes the patch version and the build date.
    pub(super) build_description: String,
    /// The entries of `sys.path` that exist.
    pub(super) module_paths: Vec<PathBuf>,
    pub(super) readable_paths: Vec<PathBuf>,
    /// False for a workspace's `.venv`, which never runs unconfined.
    pub(super) is_trusted: bool,
    /// The entries of `module_paths`, which are listed at most once.
    module_entries: OnceLock<Vec<String>>,
}

impl Interpreter {
    /// Uses `workspace_venv` if it exists and [`venv::is_enabled`]. Otherwise uses the first of
    /// [`Self::list_executables`] that has `packages`, or the first of all if none has.
    pub fn find(workspace_venv: Option<&Path>, packages: &[impl AsRef<str>]) -> Result<Self> {
        if let Some(directory) = Self::select_venv(workspace_venv) {
            return Self::from_workspace_venv(directory);
        }
        let mut first_result = None;
        let executables = Self::list_executables();
        for executable in &executables {
            let result = Self::from_query_output(executable, query_unsandboxed(executable));
            if let Ok(interpreter) = &result
                && (executables.len() == 1
                    || interpreter.find_missing_packages(packages).is_empty())
            {
                return result;
            }
            first_result.get_or_insert(result);
        }
        let Some(result) = first_result else {
            bail!(
                "there is no Python interpreter at {}. {INSTALL_ADVICE}",
                candidates::list_commands()[0].display()
            );
        };
        result
    }

    pub(super) fn select_venv(workspace_venv: Option<&Path>) -> Option<&Path> {
        workspace_venv
            .filter(|directory| venv::is_enabled() && directory.join(VENV_INTERPRETER).exists())
    }

    /// Returns the interpreters that [`Self::find`] may start unconfined.
    pub fn list_executables() -> Vec<PathBuf> {
        let commands = candidates::list_commands();
        commands.iter().flat_map(which::which).dedup().collect()
    }

    /// A workspace may come from another person, so its interpreter is confined from the first
    /// start, and nothing that it prints extends the readable paths.
    pub(super) fn from_workspace_venv(directory: &Path) -> Result<Self> {
        let executable = path::absolute(directory)?.join(VENV_INTERPRETER);
        let readable_paths = venv_access::list_readable_paths(directory)?;
        let output = query_sandboxed(&executable, &readable_paths);
        let reported = Self::from_query_output(&executable, output)?;
        Ok(Self {
            executable,
            readable_paths,
            is_trusted: false,
            ..reported
        })
    }

    fn from_query_output(command: &Path, output: Result<String>) -> Result<Self> {
        let format_error = || {
            format!(
                "{} does not run as Python. {INSTALL_ADVICE}",
                command.display()
            )
        };
        let output = output.with_context(format_error)?;
        let fields: Vec<&str> = output.split('\0').collect();
        let [
            _,
            version,
            build_description,
            executable,
            prefix,
            base_prefix,
            sys_path @ ..,
            _,
        ] = &fields[..]
        else {
            bail!(format_error());
        };
        let minor_version = version
            .strip_prefix("3.")
            .and_then(|minor| minor.parse().ok());
        if minor_version.unwrap_or(0) < MIN_MINOR_VERSION {
            bail!(
                "{} is Python {}. {INSTALL_ADVICE}",
                command.display(),
                version.escape_debug()
            );
        }
        let module_paths: Vec<PathBuf> = sys_path
            .iter()
            .map(PathBuf::from)
            .filter(|path| path.exists())
            .collect();
        let mut readable_paths = vec![
            executable.into(),
            Path::new(prefix).join("pyvenv.cfg"),
            Path::new(prefix).join("lib"),
            Path::new(base_prefix).join("lib"),
        ];
        readable_paths.extend_from_slice(&module_paths);
        Ok(Self {
            executable: executable.into(),
            version: version.to_string(),
            build_description: build_description.to_string(),
            module_paths,
            readable_paths,
            is_trusted: true,
            module_entries: OnceLock::new(),
        })
    }

    pub(super) fn get_module_entries(&self) -> &[String] {
        self.module_entries
            .get_or_init(|| packages::list_module_entries(&self.module_paths))
    }

    pub fn find_missing_packages(&self, requirements: &[impl AsRef<str>]) -> Vec<String> {
        let module_entries = self.get_module_entries();
        requirements
            .iter()
            .map(|requirement| requirement.as_ref().to_owned())
            .filter(|requirement| !packages::is_installed(requirement, module_entries))
            .collect()
    }
}

/// The user's own interpreter may be a shim that needs their environment variables and files.
fn query_unsandboxed(executable: &Path) -> Result<String> {
    run_unsandboxed(Command::new(executable).args(QUERY_ARGS))
}

/// Returns the standard output of `command`.
pub(super) fn run_unsandboxed(command: &mut Command) -> Result<String> {
    // The current directory could contain a submission's module.
    let empty_directory = TempDirectory::new()?;
    let output = command
        .current_dir(empty_directory.path())
        .stdin(Stdio::null())
        .output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn query_sandboxed(executable: &Path, readable_paths: &[PathBuf]) -> Result<String> {
    let policy = Policy {
        sandbox: Sandbox::available(),
        stage: Stage::Run,
        readable_paths: readable_paths.to_vec(),
        writable_paths: Vec::new(),
        memory_mib: QUERY_MEMORY_MIB,
        time_limit: QUERY_TIMEOUT,
    };
    let spec = ProcessSpec {
        args: QUERY_ARGS.map(OsString::from).to_vec(),
        ..ProcessSpec::new(executable.to_owned(), policy)
    };
    let mut process = spec.spawn()?;
    // After a failure the output is incomplete, which the caller reports.
    let _ = process.wait_until_closed(QUERY_TIMEOUT);
    Ok(process.terminate().printed.head)
}
