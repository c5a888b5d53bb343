//! Temporary directories in which the judge binary runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{CommandOutput, Language, Report, get_numpy_python, get_torch_python};

/// Environment variables that change the judge's output in CI.
const CI_VARIABLES: [&str; 4] = [
    "CI",
    "GITHUB_ACTIONS",
    "GITHUB_STEP_SUMMARY",
    "CLICOLOR_FORCE",
];

/// Returns a path under `target/` that persists between test runs.
pub(crate) fn get_persistent_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub(crate) struct TestDirectory {
    root: TempDir,
}

impl TestDirectory {
    pub(crate) fn new() -> Self {
        Self {
            root: tempfile::tempdir().unwrap(),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        self.root.path()
    }

    #[track_caller]
    pub(crate) fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name))
            .unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// Creates missing parent directories, and returns the file's absolute path.
    pub(crate) fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Builds a judge command with this working directory and without `CI_VARIABLES`.
    pub(crate) fn build_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_judge"));
        command.args(args).current_dir(self.path());
        command.env("JUDGE_CACHE", get_persistent_path("cache"));
        command.env("JUDGE_PYTHON", get_numpy_python());
        for name in CI_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn run_judge(&self, args: &[&str]) -> CommandOutput {
        CommandOutput::capture(&mut self.build_command(args))
    }

    /// Writes `source` to a file named after `kata`, and judges it with seed 1.
    pub(crate) fn judge_source(
        &self,
        kata: &str,
        language: Language,
        source: &str,
        flags: &[&str],
    ) -> Report {
        let file_name = format!("{kata}.{}", language.extension());
        self.write_file(&file_name, source);
        let mut command =
            self.build_command(&["run", kata, &file_name, "--seed=1", "--format=json"]);
        if language == Language::Torch {
            command.env("JUDGE_PYTHON", get_torch_python());
        }
        CommandOutput::capture(command.args(flags)).parse_report()
    }
}
