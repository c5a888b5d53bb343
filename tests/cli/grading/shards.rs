//! `judge grade --shard` and `judge merge`.

use std::fs;
use std::path::Path;

use super::{
    RIGHT_SOLUTION, assert_judge_error, assert_success, create_class_directory, grade_class,
    run_grade_command,
};
use crate::support::{CommandOutput, TestDirectory, build_last_tie_solution};

fn grade_shard(directory: &TestDirectory, output_directory: &str, flags: &[&str]) {
    assert_success(CommandOutput::capture(
        directory
            .build_command(&["grade", "class", "--out", output_directory])
            .args(flags),
    ));
}

fn run_merge(directory: &TestDirectory, shards: &[&str]) -> CommandOutput {
    CommandOutput::capture(
        directory
            .build_command(&["merge", "--out=merged"])
            .args(shards),
    )
}

#[test]
fn merged_shards_equal_an_unsharded_run() {
    let directory = create_class_directory(&[
        ("student-01/greedy.py", RIGHT_SOLUTION),
        ("student-02/greedy.py", RIGHT_SOLUTION),
        ("student-03/greedy.py", &build_last_tie_solution()),
    ]);
    grade_class(&directory, &["--seed=7"]);
    for index in ["1", "2", "3", "4"] {
        grade_shard(
            &directory,
            index,
            &["--seed=7", &format!("--shard={index}/4")],
        );
    }
    assert_success(run_merge(&directory, &["3", "1", "4", "2"]));
    for name in [
        "grades.csv",
        "results.json",
        "junit.xml",
        "index.html",
        "feedback/student-03.txt",
    ] {
        assert_eq!(
            directory.read_file(&format!("merged/{name}")),
            directory.read_file(&format!("out/{name}"))
        );
    }
}

#[test]
fn missing_and_mismatched_shards_are_rejected() {
    let directory =
        create_class_directory(&[("student-01/notes.txt", ""), ("student-02/notes.txt", "")]);
    assert_judge_error(run_grade_command(&directory, &["--shard=1/2"]), "--seed");
    assert_judge_error(
        run_grade_command(&directory, &["--shard=0/2", "--seed=1"]),
        "write I/N",
    );
    grade_shard(
        &directory,
        "first",
        &["--shard=1/2", "--seed=1", "--katas=greedy"],
    );
    assert_judge_error(run_merge(&directory, &["first"]), "shard 2/2 is missing");
    assert_judge_error(run_merge(&directory, &["first", "first"]), "given twice");
    assert_judge_error(
        run_merge(&directory, &["first", "class"]),
        "is not the --out",
    );

    let assert_mismatch = |flags: &[&str], field: &str| {
        grade_shard(&directory, "second", flags);
        assert_judge_error(
            run_merge(&directory, &["first", "second"]),
            &format!("differ in their {field}"),
        );
    };
    assert_mismatch(&["--shard=2/2", "--seed=2", "--katas=greedy"], "seed");
    assert_mismatch(&["--shard=2/2", "--seed=1", "--katas=top_p"], "assignment");
    assert_mismatch(
        &["--shard=2/2", "--seed=1", "--katas=greedy", "--strict"],
        "assignment",
    );
    assert_mismatch(
        &["--shard=2/3", "--seed=1", "--katas=greedy"],
        "number of shards",
    );
    directory.write_file("class/student-03/notes.txt", "");
    assert_mismatch(
        &["--shard=2/2", "--seed=1", "--katas=greedy"],
        "list of students",
    );
    assert!(!directory.path().join("merged").exists());
}

#[test]
fn results_format_1_is_readable_and_format_2_is_rejected() {
    let directory = TestDirectory::new();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/grading/samples/results-1");
    assert_success(run_merge(&directory, &[sample.to_str().unwrap()]));
    assert!(
        directory
            .read_file("merged/grades.csv")
            .ends_with("student-01,0,0\nstudent-02,0,0\n")
    );
    assert!(
        directory
            .read_file("merged/feedback/student-01.txt")
            .contains("greedy  FAIL")
    );

    directory.write_file(
        "out/judge-state.json",
        fs::read(sample.join("judge-state.json")).unwrap(),
    );
    directory.write_file("class/student-01/notes.txt", "");
    assert_eq!(grade_class(&directory, &["--katas=greedy"]).seed, 11);

    directory.write_file("later/results.json", r#"{"format": 2}"#);
    assert_judge_error(run_merge(&directory, &["later"]), "it has format 2");
}
