//! `judge run` in a CI system.

use serde_json::Value;

use super::{
    CONSTANT_SOLUTION, FAILS_ON_37_LOGITS, RIGHT_SOLUTION, assert_judge_error, assert_success,
    build_assignment_with_case,
};
use crate::support::{CommandOutput, Language, TestDirectory, assert_contains, get_starter};

#[test]
fn assignment_awards_points_and_redacts_hidden_cases() {
    let directory = TestDirectory::new();
    directory.write_file("work/src/Greedy.py", FAILS_ON_37_LOGITS);
    directory.write_file(
        "week.toml",
        build_assignment_with_case(true) + "[[katas]]\nname = 'top_p'\npoints = 5",
    );
    let run_assignment = |flags: &[&str]| {
        let files = ["--junit=../junit.xml", "--gradescope=../results.json"];
        let mut command =
            directory.build_command(&["run", "--assignment=../week.toml", "--seed=1"]);
        command
            .args(files)
            .args(flags)
            .current_dir(directory.path().join("work"));
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", "../summary.md");
        CommandOutput::capture(&mut command)
    };
    let json_output = run_assignment(&["greedy", "--format=json"]);
    assert_eq!(json_output.parse_report().failures().count(), 1);
    let all_output = run_assignment(&["--all", "--verbose"]);
    assert_eq!(all_output.exit_code, Some(1));
    assert!(
        all_output
            .stdout
            .contains("Points: 3 of 15 (greedy 3, top_p 0)"),
        "{all_output:#?}"
    );

    let files = ["junit.xml", "results.json", "summary.md"].map(|name| directory.read_file(name));
    assert!(files[0].contains(r#"file="src/Greedy.py""#), "{}", files[0]);
    let results: Value = serde_json::from_str(&files[1]).unwrap();
    assert_eq!(results["score"], 3);
    assert_eq!(results["tests"][1]["max_score"], 5);
    for text in files
        .into_iter()
        .chain([json_output.stdout, json_output.stderr, all_output.stdout])
    {
        assert!(text.contains("hidden case 1"), "{text}");
        assert!(!text.contains("secret") && !text.contains("4321"), "{text}");
    }
}

#[test]
fn github_gets_one_annotation_at_the_line_and_none_from_the_solution() {
    let directory = TestDirectory::new();
    let source = "def greedy(logits):\n    raise KeyError('100%\\n::notice::mine')";
    directory.write_file("week 3, a/greedy.py", source);
    directory.write_file("summary.md", "An earlier step.\n");
    let mut command = directory.build_command(&["run", "greedy", "greedy.py"]);
    command.current_dir(directory.path().join("week 3, a"));
    assert!(
        !CommandOutput::capture(&mut command)
            .stdout
            .contains("::error")
    );

    command
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", directory.path());
    let output = CommandOutput::capture(command.env("GITHUB_STEP_SUMMARY", "../summary.md"));
    let commands: Vec<_> = output
        .stdout
        .lines()
        .filter(|line| line.trim_start().starts_with("::"))
        .collect();
    let [annotation] = commands[..] else {
        panic!("{output:#?}")
    };
    let expected_prefix =
        "::error file=week 3%2C a/greedy.py,line=2,title=greedy%3A crash::greedy  CRASH";
    assert!(
        annotation.starts_with(expected_prefix) && annotation.contains("100%25"),
        "{annotation}"
    );
    let summary = directory.read_file("summary.md");
    assert!(summary.starts_with("An earlier step.\n"));
    assert!(
        summary.contains("| `greedy` | ❌ crash | 0 of 10 points |"),
        "{summary}"
    );
}

#[test]
fn unreadable_kata_is_not_a_grade_and_the_others_are_judged() {
    let directory = TestDirectory::new();
    directory.write_file("hw3.py", RIGHT_SOLUTION);
    directory.write_file("greedy.py", get_starter("greedy", Language::Python));
    directory.write_file("top_p.ipynb", "{}");
    directory.write_file(
        "week.toml",
        "[[katas]]\nname = 'top_p'\n[[katas]]\nname = 'greedy'",
    );
    let output = directory.run_judge(&[
        "run",
        "--all",
        "--assignment=week.toml",
        "--gradescope=r.json",
    ]);
    assert_contains(&output.stdout, "no grade yet (top_p blank, greedy 10)");
    assert_judge_error(output, "top_p.ipynb is not in nbformat 4");
    let results: Value = serde_json::from_str(&directory.read_file("r.json")).unwrap();
    assert_eq!(results["score"], 10);
    assert_contains(results["output"].as_str().unwrap(), "not a grade");
}

#[test]
fn failure_is_not_a_grade_while_an_assigned_package_is_missing() {
    let directory = TestDirectory::new();
    directory.write_file(
        "week.toml",
        "packages = ['absent-package']\n[[katas]]\nname = 'greedy'",
    );
    let arguments = ["run", "--all", "--assignment=week.toml"];
    directory.write_file("greedy.py", CONSTANT_SOLUTION);
    assert_judge_error(directory.run_judge(&arguments), "absent-package");
    directory.write_file("greedy.py", RIGHT_SOLUTION);
    assert_success(directory.run_judge(&arguments));
}

#[test]
fn report_file_never_replaces_a_source_file() {
    let directory = TestDirectory::new();
    directory.write_file("greedy.py", RIGHT_SOLUTION);
    for flag in ["--junit=greedy.py", "--gradescope=greedy.py"] {
        let output = directory.run_judge(&["run", "greedy", flag]);
        assert_eq!(output.stdout, "");
        assert_judge_error(output, "greedy.py");
        assert_eq!(directory.read_file("greedy.py"), RIGHT_SOLUTION);
    }
}
