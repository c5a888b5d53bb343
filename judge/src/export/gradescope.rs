//! The `results.json` that Gradescope reads.

use itertools::Itertools;
use serde_json::{Value, json};

use super::feedback::render_kata_feedback;
use crate::assignment::Points;
use crate::grading::{Grade, HeldGrade, RedactedGrade};

/// Gradescope requires a score, so a blank grade adds nothing to it and the output says so.
pub(crate) fn render_results(grades: &[RedactedGrade], held_grades: &[HeldGrade]) -> Value {
    let score: Points = grades
        .iter()
        .filter_map(|redacted| redacted.grade().points)
        .sum();
    let reports = grades.iter().filter_map(RedactedGrade::report);
    let seconds: f64 = reports.map(|report| report.seconds).sum();
    let mut tests = Vec::new();
    let mut visible_grades = Vec::new();
    for (number, redacted) in (1..).zip(grades) {
        let kata = &redacted.grade().kata;
        let mut test = render_test(&number.to_string(), kata, redacted);
        add_score(&mut test, redacted.grade());
        match held_grades
            .iter()
            .find(|held| held.preview.grade().kata == *kata)
        {
            Some(held) => {
                let name = format!("{kata}, without the hidden cases");
                tests.push(render_test(&format!("{number}.1"), &name, &held.preview));
                visible_grades.push(held.preview.grade());
                test["number"] = format!("{number}.2").into();
                // While a test is not shown, Gradescope also hides the total.
                test["visibility"] = json!(held.reveal_time);
            }
            None => visible_grades.push(redacted.grade()),
        }
        tests.push(test);
    }
    json!({
        "score": score,
        "execution_time": seconds.ceil() as u64,
        "output": render_output(&visible_grades),
        "output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": tests,
    })
}

fn render_output(grades: &[&Grade]) -> String {
    let blank_katas = grades
        .iter()
        .filter(|grade| grade.is_blank())
        .map(|grade| &grade.kata)
        .join(", ");
    if blank_katas.is_empty() {
        return "To repeat a run, use its command in the directory that you handed in.".to_owned();
    }
    format!(
        "This score is not a grade, because these katas could not be graded: {blank_katas}. The \
         reasons are below. If you cannot fix them, tell your teacher."
    )
}

fn render_test(number: &str, name: &str, redacted: &RedactedGrade) -> Value {
    json!({
        "name": name,
        "number": number,
        "status": if redacted.grade().passed() { "passed" } else { "failed" },
        "output": render_kata_feedback(redacted),
        "output_format": "text",
        "visibility": "visible",
    })
}

fn add_score(test: &mut Value, grade: &Grade) {
    if let Some(points) = grade.points {
        test["score"] = json!(points);
        test["max_score"] = json!(grade.out_of);
    } else {
        test["name"] = format!("{} (not graded)", grade.kata).into();
    }
}
