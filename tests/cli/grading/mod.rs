//! Grading a class, and one repository in CI.

use judge::assignment::Points;

use crate::support::{ClassResults, CommandOutput, Grade, TestDirectory};

mod assignment;
mod ci;
mod credit;
mod debugging;
mod downloads;
mod earlier_outputs;
mod errors;
mod file_discovery;
mod handout;
mod isolation;
mod outputs;
mod overrides;
mod own_function;
mod regrading;
mod repository;
mod shards;

/// A correct `greedy` that differs from the worked solution.
const RIGHT_SOLUTION: &str = "def greedy(logits):\n    return list(logits).index(max(logits))\n";
const CONSTANT_SOLUTION: &str = "def greedy(logits):\n    return 0\n";

/// Fails only on the case of `build_assignment_with_case`, and prints and raises its maximum.
const FAILS_ON_37_LOGITS: &str = "def greedy(logits):
    if len(logits) == 37 and logits.max() == 4321.5:
        print(logits.max())
        raise ValueError(logits.max())
    return logits.argmax()
";

fn build_assignment_with_case(hidden: bool) -> String {
    let logits = format!("[{}4321.5]", "0, ".repeat(36));
    format!(
        "[[katas]]\nname = 'greedy'\npartial = {{ examples = 3, boundaries = 4 }}\n\
         [[katas.cases]]\nname = 'a secret peak'\nhidden = {hidden}\nlogits = {logits}\n"
    )
}

/// Creates a directory with each `(path, source)` of `files` under `class/`.
fn create_class_directory(files: &[(&str, &str)]) -> TestDirectory {
    let directory = TestDirectory::new();
    for (name, source) in files {
        directory.write_file(&format!("class/{name}"), source);
    }
    directory
}

fn run_grade_command(directory: &TestDirectory, flags: &[&str]) -> CommandOutput {
    CommandOutput::capture(
        directory
            .build_command(&["grade", "class", "--out=out"])
            .args(flags),
    )
}

#[track_caller]
fn grade_class(directory: &TestDirectory, flags: &[&str]) -> ClassResults {
    assert_success(run_grade_command(directory, flags));
    read_results(directory)
}

fn read_results(directory: &TestDirectory) -> ClassResults {
    serde_json::from_str(&directory.read_file("out/results.json")).unwrap()
}

/// Applies `extract` to each student's grade for the first kata.
fn map_first_kata_grades<T>(class_results: &ClassResults, extract: impl Fn(&Grade) -> T) -> Vec<T> {
    class_results
        .students
        .iter()
        .map(|student| extract(&student.katas[0]))
        .collect()
}

#[track_caller]
fn assert_success(output: CommandOutput) -> CommandOutput {
    assert_eq!(output.exit_code, Some(0), "{output:#?}");
    output
}

#[track_caller]
fn assert_judge_error(output: CommandOutput, expected: &str) {
    assert!(
        output.exit_code == Some(2) && output.stderr.contains(expected),
        "expected exit code 2 and {expected:?} in {output:#?}"
    );
}

fn list_totals(class_results: &ClassResults) -> Vec<Option<f64>> {
    let rows = class_results.students.iter();
    rows.map(|row| row.total.map(Points::to_f64)).collect()
}
