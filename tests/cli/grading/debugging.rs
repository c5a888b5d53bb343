//! `judge run --assignment` with `--case` and `--snippet`.

use super::{FAILS_ON_37_LOGITS, assert_judge_error, assert_success, build_assignment_with_case};
use crate::support::{CommandOutput, TestDirectory, assert_contains, assert_not_contains};

fn debug_solution(is_case_hidden: bool, flag: &str) -> CommandOutput {
    let directory = TestDirectory::new();
    directory.write_file("homework/greedy.py", FAILS_ON_37_LOGITS);
    directory.write_file("week.toml", build_assignment_with_case(is_case_hidden));
    directory.run_judge(&["run", "greedy", "--assignment=week.toml", "--seed=1", flag])
}

#[test]
fn visible_case_runs_alone_and_has_a_snippet() {
    let output = debug_solution(false, "--case=secret peak");
    assert_eq!(output.exit_code, Some(1), "{output:#?}");
    assert_contains(&output.stdout, "0 of 1 passed");
    assert_contains(&output.stdout, "│ 4321.5\n");
    assert_contains(&debug_solution(false, "--snippet").stdout, "4321.5])");
}

#[test]
fn hidden_case_is_neither_listed_nor_run() {
    let listing = debug_solution(true, "--case=peak of");
    assert_not_contains(&listing.stderr, "secret");
    assert_judge_error(listing, "The checks are:");
    assert_judge_error(debug_solution(true, "--case=a secret peak"), "no check has");
    for flag in ["--snippet", "--case=left unchanged"] {
        let output = assert_success(debug_solution(true, flag));
        assert_contains(&output.stderr, "leave out the assignment's hidden cases");
        assert_not_contains(&(output.stdout + &output.stderr), "4321");
    }
}
