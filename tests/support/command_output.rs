//! The captured output of a finished command.

use std::process::Command;

use super::Report;

#[derive(Debug)]
pub(crate) struct CommandOutput {
    pub(crate) exit_code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl CommandOutput {
    pub(crate) fn capture(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            exit_code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Parses stdout as a JSON report, and asserts that the exit code matches its verdict.
    #[track_caller]
    pub(crate) fn parse_report(&self) -> Report {
        let report: Report =
            serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"));
        assert_eq!(
            self.exit_code,
            Some(i32::from(!report.passed())),
            "{self:#?}"
        );
        report
    }
}
