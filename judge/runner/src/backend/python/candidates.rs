//! Lists the interpreters that may run solutions, without starting a process.

use std::env;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use crate::fs::read_path_variable;
use crate::os::VENV_INTERPRETER;

/// The name of the wheel.
const PACKAGE_NAME: &str = "decoding-katas";
/// On Windows, `python3` is usually a link to the Microsoft Store.
const SYSTEM_COMMANDS: &[&str] = if cfg!(windows) {
    &["python", "py"]
} else {
    &["python3"]
};

/// Returns paths or command names in order of preference, and at least one. An interpreter that
/// the user selected, by `JUDGE_PYTHON` or by activating its environment, is the only candidate.
pub(super) fn list_commands() -> Vec<PathBuf> {
    if let Some(selected) = read_path_variable("JUDGE_PYTHON").or_else(find_active_interpreter) {
        return vec![selected];
    }
    let mut commands = Vec::from_iter(find_host_interpreter());
    commands.extend(SYSTEM_COMMANDS.iter().map(PathBuf::from));
    commands
}

fn find_active_interpreter() -> Option<PathBuf> {
    ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(read_path_variable)
        // On Windows, conda keeps the interpreter in the prefix itself.
        .flat_map(|prefix| [prefix.join(VENV_INTERPRETER), prefix.join("python.exe")])
        .find(|executable| executable.exists())
}

/// Returns the interpreter of the environment into which the judge's wheel was installed.
pub fn find_host_interpreter() -> Option<PathBuf> {
    // pipx and uv put a symbolic link to the executable on the `PATH`, or on Windows a copy.
    let executable = dunce::canonicalize(env::current_exe().ok()?).ok()?;
    let interpreter = find_interpreter_beside(&executable);
    if interpreter.is_some() || !cfg!(windows) {
        return interpreter;
    }
    find_interpreter_beside(&find_original(&executable, &list_tool_directories())?)
}

fn find_interpreter_beside(executable: &Path) -> Option<PathBuf> {
    let scripts_directory = executable.parent()?;
    [
        scripts_directory.join("python3"),
        scripts_directory.join(format!("python{EXE_SUFFIX}")),
        // On Windows, outside a virtual environment.
        scripts_directory.with_file_name("python.exe"),
    ]
    .into_iter()
    .find(|path| path.is_file())
}

/// Returns the directories in which uv and pipx keep one environment for each tool on Windows.
fn list_tool_directories() -> Vec<PathBuf> {
    let mut directories = Vec::from_iter(read_path_variable("UV_TOOL_DIR"));
    for (variable, relative_path) in [
        ("PIPX_HOME", "venvs"),
        ("APPDATA", "uv/tools"),
        ("APPDATA", "uv/data/tools"),
        ("LOCALAPPDATA", "pipx/pipx/venvs"),
        ("USERPROFILE", "pipx/venvs"),
        ("USERPROFILE", ".local/pipx/venvs"),
    ] {
        directories.extend(read_path_variable(variable).map(|root| root.join(relative_path)));
    }
    directories
}

/// Returns the executable in a tool's environment of which `copy` is a copy.
fn find_original(copy: &Path, tool_directories: &[PathBuf]) -> Option<PathBuf> {
    let read_size = |path: &Path| Some(path.metadata().ok()?.len());
    let expected_size = read_size(copy)?;
    for directory in tool_directories {
        let path = directory.join(PACKAGE_NAME).join("Scripts/judge.exe");
        // The size tells builds apart, and needs no read of either file.
        if read_size(&path) == Some(expected_size) {
            return Some(path);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::{TempDirectory, write_files};

    #[test]
    fn copied_executable_leads_to_the_environment_of_the_same_build() {
        let directory = TempDirectory::new().unwrap();
        let root = directory.path();
        let files = [
            ("bin/judge.exe", "new build"),
            ("pipx/decoding-katas/Scripts/judge.exe", "an earlier build"),
            ("uv/decoding-katas/Scripts/judge.exe", "new build"),
        ];
        write_files(root, &files).unwrap();
        let copy = root.join("bin/judge.exe");
        let tool_directories = ["absent", "pipx", "uv"].map(|name| root.join(name));
        assert_eq!(
            find_original(&copy, &tool_directories),
            Some(root.join("uv/decoding-katas/Scripts/judge.exe"))
        );
        assert_eq!(find_original(&copy, &tool_directories[..2]), None);
    }
}
