//! `judge check`.

mod command;
mod debugging;
mod styles;
mod transformers;

use std::path::Path;

use serde_json::Value;

use crate::support::{CommandOutput, TestDirectory, get_torch_python};

/// Returns a directory that holds a copy of `samples/FILE_NAME`.
fn copy_sample(file_name: &str) -> TestDirectory {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/check/samples");
    let directory = TestDirectory::new();
    directory.write_file(file_name, std::fs::read(samples.join(file_name)).unwrap());
    directory
}

/// Runs `judge check` with seed 1, and returns the `results` of its JSON. Asserts that the exit
/// code matches their verdicts.
#[track_caller]
fn run_check(directory: &TestDirectory, args: &[&str], needs_torch: bool) -> Vec<Value> {
    let mut command = directory.build_command(&["check", "--seed=1", "--format=json"]);
    if needs_torch {
        command.env("JUDGE_PYTHON", get_torch_python());
    }
    let output = CommandOutput::capture(command.args(args));
    let json: Value =
        serde_json::from_str(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:#?}"));
    let results = json["results"].as_array().unwrap().clone();
    let count_verdict = |verdict| {
        let results = results.iter();
        results
            .filter(|result| result["verdict"] == verdict)
            .count()
    };
    let expected_code = if count_verdict("pass") + count_verdict("unsupported") < results.len() {
        1
    } else if results.is_empty() || count_verdict("unsupported") > 0 {
        2
    } else {
        0
    };
    assert_eq!(output.exit_code, Some(expected_code), "{output:#?}");
    results
}
