//! The files that `judge grade` writes for the teacher and the students.

use std::fs;

use super::{
    CONSTANT_SOLUTION, assert_success, create_class_directory, grade_class, map_first_kata_grades,
    run_grade_command,
};
use crate::support::Language::{Python, Rust};
use crate::support::{
    CommandOutput, TestDirectory, build_last_tie_solution, get_starter, get_worked_solution,
};

#[test]
fn duplicates_are_flagged_only_to_the_teacher_and_starters_are_exempt() {
    let worked_solution = format!("// mine\n{}", get_worked_solution("greedy", Rust));
    let solution = "def greedy(logits):
    values = list(logits)
    largest = max(values)
    return values.index(largest)
";
    let directory = create_class_directory(&[
        ("student-01/greedy.py", solution),
        (
            "student-02/greedy.py",
            &solution.replace(":\n", ":  # scan\n"),
        ),
        ("student-03/greedy.rs", &worked_solution),
        ("student-04/greedy.py", get_starter("greedy", Python)),
        ("student-05/greedy.py", get_starter("greedy", Python)),
        ("student-06/greedy.py", CONSTANT_SOLUTION),
    ]);
    let flags = map_first_kata_grades(&grade_class(&directory, &[]), |grade| grade.flags.concat());
    let expected_flags = [
        "same as student-02",
        "same as student-01",
        "same as the worked solution",
    ];
    assert_eq!(flags, [expected_flags, [""; 3]].concat());
    assert!(
        directory
            .read_file("out/index.html")
            .contains("same as student-02")
    );
    assert!(
        !directory
            .read_file("out/feedback/student-01.txt")
            .contains("student-02")
    );
    assert_eq!(
        directory.read_file("out/grades.csv"),
        "\u{FEFF}student,greedy,total\nstudent-01,10,10\nstudent-02,10,10\nstudent-03,10,10\n\
         student-04,0,0\nstudent-05,0,0\nstudent-06,0,0\n"
    );
    assert!(
        directory
            .read_file("out/junit.xml")
            .contains(r#"tests="6" skipped="0" failures="3""#)
    );
}

#[test]
fn replay_command_reproduces_the_failure_from_the_student_directory() {
    let directory =
        create_class_directory(&[("student-01/it's here/Greedy.py", &build_last_tie_solution())]);
    let class_results = grade_class(&directory, &["--call-seconds=5"]);
    let feedback = directory.read_file("out/feedback/student-01.txt");
    let replay = feedback
        .lines()
        .find_map(|line| line.strip_prefix("  Again: judge "))
        .unwrap();
    assert!(
        replay.ends_with(&format!("--seed {} --call-seconds 5.0", class_results.seed)),
        "{replay}"
    );

    let mut command = directory.build_command(&[]);
    command
        .args(shlex::split(replay).unwrap())
        .current_dir(directory.path().join("class/student-01"));
    let replay_output = CommandOutput::capture(&mut command);
    assert_eq!(replay_output.exit_code, Some(1), "{replay_output:#?}");
    let (report_body, _) = replay_output.stdout.split_once("  Again:").unwrap();
    assert!(feedback.contains(report_body), "{feedback}\n{report_body}");
}

#[test]
fn html_report_charts_expected_and_observed_frequencies() {
    let uniform_solution =
        "def categorical_sample(probs, rng):\n    return rng.integers(len(probs))\n";
    let directory = create_class_directory(&[("student-01/categorical.py", uniform_solution)]);
    grade_class(&directory, &[]);
    let html = directory.read_file("out/index.html");
    for part in [
        "Commonest mistakes",
        "bar expected",
        "bar observed",
        r##"href="#categorical-1""##,
        r#"id="categorical-1""#,
    ] {
        assert!(html.contains(part), "{part}");
    }
}

#[test]
fn student_names_and_solution_output_are_escaped() {
    let injecting_solution = r#"def greedy(logits):
    text = "\n::error::x ##[group] <script>1</script> ]]> \x1b[2J \x00 \ufffe"
    print(text)
    raise ValueError(text)
"#;
    let names = [
        "=1+1",
        "a;@SUM(1)",
        "élève, \"01\"",
        "<script>&",
        "x\n::error::y\x1b[2J",
        "x\\n::error::y\x1b[2J",
    ];
    let directory = TestDirectory::new();
    for name in names {
        directory.write_file(&format!("class/{name}/greedy.py"), injecting_solution);
    }
    let output = assert_success(run_grade_command(&directory, &[]));

    let csv = directory.read_file("out/grades.csv");
    for row in [
        "\n'=1+1,0,0\n",
        "\na;'@SUM(1),0,0\n",
        "\n\"élève, \"\"01\"\"\",0,0\n",
    ] {
        assert!(csv.contains(row), "{row:?} in {csv}");
    }
    let html = directory.read_file("out/index.html");
    let junit = directory.read_file("out/junit.xml");
    for markup in [&html, &junit] {
        assert!(markup.contains("&lt;script&gt;") && !markup.contains("<script"));
    }
    let feedback_files = fs::read_dir(directory.path().join("out/feedback")).unwrap();
    let mut texts: Vec<_> = feedback_files
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    assert_eq!(texts.len(), names.len());
    texts.extend([
        csv,
        html,
        junit,
        directory.read_file("out/results.json"),
        output.stdout,
        output.stderr,
    ]);
    for text in texts {
        assert!(
            !text.contains(['\x1b', '\0', '\u{FFFE}']) && !text.contains("##["),
            "{text}"
        );
        assert!(
            !text.lines().any(|line| line.trim_start().starts_with("::")),
            "{text}"
        );
    }
}
