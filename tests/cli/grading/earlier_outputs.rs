//! Grading or merging into an existing `--out` keeps the outputs that it replaces.

use std::fs;

use super::{
    RIGHT_SOLUTION, assert_judge_error, assert_success, create_class_directory, grade_class,
};
use crate::support::TestDirectory;

const OUTPUT_NAMES: [&str; 5] = [
    "grades.csv",
    "results.json",
    "junit.xml",
    "index.html",
    "feedback/student-01.txt",
];

fn read_outputs(directory: &TestDirectory, path: &str) -> [String; 5] {
    OUTPUT_NAMES.map(|name| directory.read_file(&format!("{path}/{name}")))
}

fn count_archives(directory: &TestDirectory) -> usize {
    fs::read_dir(directory.path().join("out/earlier")).map_or(0, Iterator::count)
}

#[test]
fn other_katas_are_archived_once_and_a_late_submission_is_not() {
    let directory = create_class_directory(&[("student-01/notes.txt", "")]);
    grade_class(&directory, &["--katas=greedy"]);
    directory.write_file("class/student-02/greedy.py", RIGHT_SOLUTION);
    grade_class(&directory, &["--katas=greedy"]);
    grade_class(&directory, &["--katas=greedy"]);
    assert_eq!(count_archives(&directory), 0);

    let greedy_outputs = read_outputs(&directory, "out");
    for _ in 0..2 {
        grade_class(&directory, &["--katas=top_p"]);
        grade_class(&directory, &["--katas=greedy"]);
    }
    assert_eq!(count_archives(&directory), 2);
    assert_eq!(read_outputs(&directory, "out/earlier/1"), greedy_outputs);
}

#[test]
fn another_week_is_archived_by_grade_and_by_merge() {
    let directory = create_class_directory(&[("student-01/notes.txt", "")]);
    directory.write_file("week-2/student-01/greedy.py", RIGHT_SOLUTION);
    let run_judge = |command: &str| directory.run_judge(&command.split(' ').collect::<Vec<_>>());
    grade_class(&directory, &["--katas=greedy"]);
    let first_outputs = read_outputs(&directory, "out");
    assert_success(run_judge("grade week-2 --out=out --katas=greedy"));
    assert_eq!(read_outputs(&directory, "out/earlier/1"), first_outputs);

    let second_outputs = read_outputs(&directory, "out");
    assert_success(run_judge(
        "grade class --out=shard --katas=top_p --shard=1/1 --seed=1",
    ));
    for _ in 0..2 {
        assert_success(run_judge("merge shard --out=out"));
    }
    assert_eq!(count_archives(&directory), 2);
    assert_eq!(read_outputs(&directory, "out/earlier/2"), second_outputs);

    for (command, expected) in [
        ("merge shard --out=missing/../shard", "lies in the shard"),
        (
            "merge shard --out=missing/../class/x",
            "lies among the submissions",
        ),
        (
            "grade class --katas=greedy --out=missing/../class/x",
            "lies among the submissions",
        ),
    ] {
        assert_judge_error(run_judge(command), expected);
    }
    assert!(!directory.path().join("class/x").exists());
}
