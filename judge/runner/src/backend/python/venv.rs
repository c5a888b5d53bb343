//! Creates the virtual environment of a workspace.

use std::fs;
use std::path::{self, Path};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Error, Result, anyhow, bail, ensure};
use itertools::Itertools;
use judge_core::language::Language;

use super::install_command::format_install_command;
use super::venv_access::read_setting;
use super::{Interpreter, packages};
use crate::backend::select_backend;
use crate::cleanup::CleanupGuard;
use crate::fs::{TempDirectory, read_path_variable};
use crate::os::VENV_INTERPRETER;

/// What a new environment has, whatever its language.
const BASIC_PACKAGES: [&str; 3] = ["numpy", "pip", "setuptools"];
/// The number of lines shown from the end of a failed command's output.
const MAX_OUTPUT_LINES: usize = 6;

/// Returns true if solutions run in their workspace's `.venv`. `JUDGE_PYTHON` takes precedence
/// over it, and in CI the checkout is a submission.
pub fn is_enabled() -> bool {
    read_path_variable("JUDGE_PYTHON").is_none() && read_path_variable("CI").is_none()
}

/// Returns the pip packages that every solution in `language` needs.
pub fn list_packages(language: Language) -> &'static [&'static str] {
    select_backend(language).profile().packages
}

/// Makes `venv` an environment that has the packages of `language`.
///
/// An existing `venv` may have come with another person's workspace. pip would run its code
/// unconfined, so it is rebuilt instead, unless the user has selected its interpreter.
pub fn install(venv: &Path, language: Language) -> Result<()> {
    let packages = list_packages(language);
    if let Ok(interpreter) = Interpreter::from_workspace_venv(venv)
        && interpreter.find_missing_packages(packages).is_empty()
    {
        return Ok(());
    }
    if venv.symlink_metadata().is_err() {
        return create_environment(venv, packages);
    }
    let executable = venv.join(VENV_INTERPRETER);
    let install_command = format_install_command(&executable, packages);
    if is_selected(venv) {
        return run_pip(&executable, packages).map_err(|error| {
            describe_failure(
                venv,
                &error,
                &format!("finish with:\n    {install_command}"),
            )
        });
    }
    ensure!(
        is_replaceable(venv),
        "{} lacks a working {}. The judge neither runs nor replaces it, because it may have come \
         from another person and may hold other packages.\nIf it is yours, finish with:\n    \
         {install_command}\nOtherwise delete it, and run this command again.",
        venv.display(),
        packages.join(" or ")
    );
    create_environment(venv, packages)
}

/// Returns true if `venv` is activated or on the `PATH`, or if the judge is installed in it.
fn is_selected(venv: &Path) -> bool {
    let Ok(venv) = venv.canonicalize() else {
        return false;
    };
    Interpreter::list_executables().iter().any(|executable| {
        let prefix = executable.ancestors().nth(2).map(Path::canonicalize);
        prefix.is_some_and(|prefix| prefix.is_ok_and(|prefix| prefix == venv))
    })
}

/// Returns true if the `venv` module made `venv`, and a new one would have all of its packages.
fn is_replaceable(venv: &Path) -> bool {
    if venv.is_symlink() || read_setting(venv, "home").is_none() {
        return false;
    }
    let mut site_directories = vec![venv.join("Lib/site-packages")];
    for entry in fs::read_dir(venv.join("lib"))
        .into_iter()
        .flatten()
        .flatten()
    {
        site_directories.push(entry.path().join("site-packages"));
    }
    let names = packages::list_package_names(&packages::list_module_entries(&site_directories));
    read_setting(venv, "uv").is_none()
        && names
            .iter()
            .all(|name| BASIC_PACKAGES.contains(&name.as_str()))
}

/// Replaces any existing `venv`. After a failure or an interrupt everything is as it was, because a
/// partial environment would hide other interpreters and could not be completed.
fn create_environment(venv: &Path, packages: &[&str]) -> Result<()> {
    let base = Interpreter::find(None, packages)?;
    let backup_directory = TempDirectory::new_in(&path::absolute(venv)?.with_file_name(""))?;
    let backup = backup_directory.path().join("venv");
    if venv.exists() {
        fs_err::rename(venv, &backup)?;
    }
    let is_complete = Arc::new(AtomicBool::new(false));
    let _rollback_guard = CleanupGuard::new({
        let is_complete = Arc::clone(&is_complete);
        let venv = venv.to_owned();
        move || {
            if !is_complete.load(Ordering::Relaxed) {
                // Either directory may be absent.
                let _ = fs::remove_dir_all(&venv);
                let _ = fs::rename(backup, venv);
            }
        }
    });
    run_command(build_module_command(&base.executable, "venv").arg(venv))
        .and_then(|()| run_pip(&venv.join(VENV_INTERPRETER), packages))
        .map_err(|error| describe_failure(venv, &error, "run this command again."))?;
    is_complete.store(true, Ordering::Relaxed);
    Ok(())
}

fn describe_failure(venv: &Path, error: &Error, next_step: &str) -> Error {
    let venv = venv.display();
    anyhow!("cannot set up {venv}:\n    {error}\nWhen that is fixed, {next_step}")
}

fn run_pip(executable: &Path, packages: &[&str]) -> Result<()> {
    let mut command = build_module_command(executable, "pip");
    run_command(command.arg("install").args(packages))
}

fn build_module_command(executable: &Path, module: &str) -> Command {
    let mut command = Command::new(executable);
    // Without `-I`, a `pip.py` or `venv.py` in the current directory would run instead.
    command.args(["-I", "-m", module]);
    command
}

fn run_command(command: &mut Command) -> Result<()> {
    let output = command.stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(());
    }
    // `venv` prints its errors to stdout, and pip to stderr.
    let bytes = [output.stdout, output.stderr].concat();
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    bail!(lines.tail(MAX_OUTPUT_LINES).join("\n    "))
}
