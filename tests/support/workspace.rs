//! A temporary directory that `judge init` has made into a workspace.

use std::ops::Deref;

use serde_json::Value;

use super::{CommandOutput, Language, TestDirectory};

pub(crate) struct TestWorkspace {
    directory: TestDirectory,
}

impl TestWorkspace {
    pub(crate) fn new(language: Language) -> Self {
        let workspace = Self {
            directory: TestDirectory::new(),
        };
        workspace.run_successfully(&["init", ".", "--lang", &language.to_string()]);
        workspace
    }

    /// Runs the judge, and asserts that it exits with `exit_code`.
    #[track_caller]
    pub(crate) fn run_expecting_exit(&self, exit_code: i32, args: &[&str]) -> CommandOutput {
        let output = self.run_judge(args);
        assert_eq!(output.exit_code, Some(exit_code), "{output:#?}");
        output
    }

    /// Runs the judge, asserts exit code 0, and returns stdout.
    #[track_caller]
    pub(crate) fn run_successfully(&self, args: &[&str]) -> String {
        self.run_expecting_exit(0, args).stdout
    }

    /// Returns the JSON output of `judge list`.
    pub(crate) fn get_listing(&self) -> Value {
        serde_json::from_str(&self.run_successfully(&["list", "--format=json"])).unwrap()
    }

    /// Returns the entry for `kata` in the JSON output of `judge list`.
    pub(crate) fn get_kata_entry(&self, kata: &str) -> Value {
        let listing = self.get_listing();
        let entries = listing["katas"].as_array().unwrap();
        entries
            .iter()
            .find(|entry| entry["name"] == kata)
            .unwrap()
            .clone()
    }
}

impl Deref for TestWorkspace {
    type Target = TestDirectory;

    fn deref(&self) -> &TestDirectory {
        &self.directory
    }
}
