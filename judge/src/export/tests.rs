//! Every format distinguishes a blank grade from a zero.

use std::io::Write;
use std::path::Path;

use judge_core::language::Language;
use judge_core::report::{Report, RunContext, Verdict};

use super::{csv, feedback, github, gradescope, html, junit, overview, summary};
use crate::assignment::{DEFAULT_POINTS, Score};
use crate::grading::{ClassResults, Grade, GradeStatus, KataPoints, RedactedGrade, StudentGrades};

const BLANK_REASON: &str = "<hw>.ipynb is a notebook.";

/// One student, with a flagged pass, a missing kata and a blank one.
fn build_class() -> ClassResults {
    let context = RunContext::new("greedy.py".to_owned(), Language::Python);
    let report = Report::new("greedy", 1, context, Verdict::Pass);
    let grades = vec![
        Grade {
            flags: vec!["same as b".to_owned()],
            ..Grade::from_report(&report, Score::from_points(DEFAULT_POINTS), DEFAULT_POINTS)
        },
        Grade::from_status(
            "top_k",
            DEFAULT_POINTS,
            GradeStatus::Missing,
            "No file.".to_owned(),
        ),
        Grade::from_status(
            "top_p",
            DEFAULT_POINTS,
            GradeStatus::Rejected,
            BLANK_REASON.to_owned(),
        ),
    ];
    let katas = grades.iter().map(|grade| KataPoints {
        name: grade.kata.clone(),
        points: grade.out_of,
    });
    ClassResults {
        format: ClassResults::FORMAT,
        judge: crate::VERSION.to_owned(),
        title: None,
        seed: 1,
        confined: true,
        assignment: String::new(),
        roster: String::new(),
        shard: None,
        katas: katas.collect(),
        students: vec![StudentGrades::new("=a".to_owned(), grades)],
    }
}

fn build_redacted_grades() -> Vec<RedactedGrade> {
    let class = build_class();
    class
        .grades()
        .map(|(_, grade)| RedactedGrade::new(grade, None))
        .collect()
}

fn capture_text(write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_contains_in_order(text: &str, expected_parts: &[&str]) {
    let mut remainder = text;
    for expected in expected_parts {
        let Some((_, suffix)) = remainder.split_once(expected) else {
            panic!("expected {expected:?} in:\n{text}");
        };
        remainder = suffix;
    }
}

#[test]
fn csv_has_empty_cells_and_no_formula() {
    let text = capture_text(|writer| csv::write_grades(&build_class(), writer));
    assert_eq!(
        text,
        "\u{FEFF}student,greedy,top_k,top_p,total\n'=a,10,0,,\n"
    );
}

#[test]
fn terminal_and_page_list_blank_grades_before_flags() {
    let class = build_class();
    assert_contains_in_order(
        &summary::render_class(&class),
        &["To look at", BLANK_REASON, "same as b"],
    );
    let page = capture_text(|writer| html::write_page(&class, |_| Ok(None), writer));
    assert_contains_in_order(
        &page,
        &["To look at", "&lt;hw&gt;.ipynb", "same as b", "<h2>Katas"],
    );
}

#[test]
fn points_and_feedback_have_no_total() {
    let grades = build_redacted_grades();
    let expected_points = "no grade yet (greedy 10, top_k 0, top_p blank)";
    assert_contains_in_order(
        &overview::render_points(&grades),
        &[expected_points, BLANK_REASON],
    );
    let class = build_class();
    let text = feedback::render_student_feedback(&class, &class.students[0], &grades);
    assert_contains_in_order(
        &text,
        &["Total: no grade yet", "top_k: 0 of 10", BLANK_REASON],
    );
    assert!(!text.contains("same as"));
}

#[test]
fn junit_reports_a_blank_grade_as_an_error() {
    let class_xml = capture_text(|writer| junit::write_class(&build_class(), writer));
    let submission_xml =
        capture_text(|writer| junit::write_submission(&build_redacted_grades(), writer));
    for xml in [class_xml, submission_xml] {
        assert_contains_in_order(&xml, &["top_k", "<failure", "top_p", "<error", "ipynb"]);
    }
}

#[test]
fn gradescope_says_that_the_score_is_not_a_grade() {
    let grades = build_redacted_grades();
    let results = gradescope::render_results(&grades, &[]);
    assert_eq!(results["score"], 10);
    assert_contains_in_order(
        results["output"].as_str().unwrap(),
        &["not a grade", "top_p"],
    );
    assert_eq!(results["tests"][1]["score"], 0);
    assert_eq!(results["tests"][2].get("score"), None);
    let complete_results = gradescope::render_results(&grades[..2], &[]);
    assert!(!complete_results.to_string().contains("not a grade"));
}

#[test]
fn github_names_the_unread_file() {
    let grades = build_redacted_grades();
    let annotations = github::render_annotations(&grades, Path::new("/a"), Path::new("/a"));
    assert_contains_in_order(
        &annotations,
        &["::warning title=top_k", "::error", BLANK_REASON],
    );
    let step_summary = github::render_step_summary(&grades);
    assert_contains_in_order(&step_summary, &["rejected | no grade yet", BLANK_REASON]);
}

#[test]
fn internal_error_is_hidden_from_the_student() {
    let grade = Grade {
        file: Some("top_p.py".to_owned()),
        ..Grade::from_status(
            "top_p",
            DEFAULT_POINTS,
            GradeStatus::NotGraded,
            "/private/path".to_owned(),
        )
    };
    let text = feedback::render_kata_feedback(&RedactedGrade::new(&grade, None));
    assert_contains_in_order(&text, &["top_p.py", "not a grade"]);
    assert!(!text.contains("private"));
}
