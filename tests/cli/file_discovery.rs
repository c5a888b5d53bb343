//! How `judge run` finds source files when FILE is omitted, and under `--all`.

use std::fs;

use serde_json::Value;

use crate::support::Language::Python;
use crate::support::{
    CommandOutput, Report, TestDirectory, TestWorkspace, Verdict, assert_contains,
    build_last_tie_solution, get_worked_solution, list_katas,
};

const RUN_GREEDY_ARGS: &[&str] = &["run", "greedy", "--seed=1", "--format=json"];

fn parse_reports(output: &CommandOutput) -> Vec<Report> {
    let document: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(document["format"], 1);
    assert_eq!(document["passed"], output.exit_code == Some(0));
    serde_json::from_value(document["reports"].clone()).unwrap()
}

#[test]
fn search_order_is_enclosing_workspace_then_practice_then_current_directory() {
    let directory = TestDirectory::new();
    let inner_file = directory.write_file("inner/greedy.py", get_worked_solution("greedy", Python));
    let get_judged_file = || {
        let mut command = directory.build_command(RUN_GREEDY_ARGS);
        CommandOutput::capture(command.current_dir(inner_file.parent().unwrap()))
            .parse_report()
            .file
    };
    assert_eq!(get_judged_file(), "greedy.py");
    directory.run_judge(&["init", "inner/practice", "--lang=python"]);
    assert_eq!(get_judged_file(), "practice/greedy.py");
    directory.run_judge(&["init", ".", "--lang=python"]);
    assert_eq!(get_judged_file(), "../greedy.py");
}

#[test]
fn missing_file_is_not_started() {
    let report = TestDirectory::new()
        .run_judge(RUN_GREEDY_ARGS)
        .parse_report();
    assert_eq!(report.verdict, Verdict::NotStarted);
    assert_contains(&report.load_error.unwrap(), "judge init");

    let workspace = TestWorkspace::new(Python);
    fs::remove_file(workspace.path().join("greedy.py")).unwrap();
    let report = workspace.run_judge(RUN_GREEDY_ARGS).parse_report();
    assert_contains(&report.load_error.unwrap(), "judge reset greedy");
}

#[test]
fn two_files_for_one_kata_are_an_error() {
    let directory = TestDirectory::new();
    directory.write_file("greedy.py", get_worked_solution("greedy", Python));
    directory.write_file("greedy.rs", "");
    let output = directory.run_judge(RUN_GREEDY_ARGS);
    assert_eq!(output.exit_code, Some(2));
    assert_contains(&output.stderr, "both greedy.rs and greedy.py");
}

#[test]
fn replay_command_includes_only_an_explicit_file() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", build_last_tie_solution());
    assert_eq!(
        workspace.run_judge(RUN_GREEDY_ARGS).parse_report().replay,
        "judge run greedy --seed 1"
    );
    let explicit_report = workspace
        .run_judge(&[RUN_GREEDY_ARGS, &["greedy.py"]].concat())
        .parse_report();
    assert_eq!(
        explicit_report.replay,
        "judge run greedy greedy.py --seed 1"
    );
}

#[test]
fn all_judges_every_kata_of_a_workspace() {
    let workspace = TestWorkspace::new(Python);
    workspace.write_file("greedy.py", build_last_tie_solution());
    workspace.write_file("temperature.py", get_worked_solution("temperature", Python));
    let reports =
        parse_reports(&workspace.run_expecting_exit(1, &["run", "--all", "--format=json"]));
    let verdicts: Vec<Verdict> = reports.iter().map(|report| report.verdict).collect();
    assert_eq!(verdicts.len(), list_katas().len());
    assert_eq!(
        verdicts[..3],
        [Verdict::Fail, Verdict::Pass, Verdict::NotStarted]
    );
    assert_eq!(workspace.get_kata_entry("temperature")["status"], "pass");
    let table = workspace.run_expecting_exit(1, &["run", "--all"]).stdout;
    assert_contains(&table, &format!("1 of {} passed", verdicts.len()));
}

#[test]
fn all_judges_existing_files_outside_a_workspace() {
    let directory = TestDirectory::new();
    directory.write_file("greedy.py", get_worked_solution("greedy", Python));
    directory.write_file("notes.py", "");
    let output = directory.run_judge(&["run", "--all", "--format=json"]);
    assert_eq!(
        (output.exit_code, parse_reports(&output).len()),
        (Some(0), 1)
    );
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
}
