//! `judge doctor`.

use crate::support::Language::Python;
use crate::support::{CommandOutput, TestWorkspace, assert_contains};

#[test]
fn doctor_fails_only_for_the_workspace_language() {
    let workspace = TestWorkspace::new(Python);
    let mut without_rust = workspace.build_command(&["doctor"]);
    let output = CommandOutput::capture(without_rust.env("PATH", ""));
    assert_eq!(output.exit_code, Some(0), "{output:#?}");
    for expected in [
        "✓ python",
        "- rust",
        "there is no rustc",
        "sandbox",
        "✓ cache",
    ] {
        assert_contains(&output.stdout, expected);
    }
    let mut without_python = workspace.build_command(&["doctor"]);
    let output = CommandOutput::capture(without_python.env("JUDGE_PYTHON", "no-such-python"));
    assert_eq!(output.exit_code, Some(2));
    assert_contains(&output.stdout, "✗ python");
    assert_contains(&output.stdout, "✓ rust");
}
