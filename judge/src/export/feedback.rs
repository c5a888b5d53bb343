//! The plain text that a student reads.

use judge_core::report::Report;

use crate::grading::{ClassResults, RedactedGrade, StudentGrades, format_score};
use crate::render::terminal;
use crate::style::{WIDTH, wrap};

/// Renders `feedback/STUDENT.txt`.
pub(super) fn render_student_feedback(
    class: &ClassResults,
    row: &StudentGrades,
    grades: &[RedactedGrade],
) -> String {
    let mut total = if row.is_excused() {
        "excused".to_owned()
    } else {
        format_score(row.total, class.out_of())
    };
    for description in row.describe_adjustments() {
        total += &format!("\n{}", wrap("  ", &description));
    }
    render_feedback(
        class,
        &format!("Student: {}\nTotal: {total}", row.student),
        grades,
    )
}

/// Renders what every member of `group` receives, so it holds no member's own total.
pub(super) fn render_group_feedback(
    class: &ClassResults,
    group: &str,
    grades: &[RedactedGrade],
) -> String {
    let heading = format!("Group: {group}\nThe points are before any late penalty or override.");
    render_feedback(class, &heading, grades)
}

fn render_feedback(class: &ClassResults, heading: &str, grades: &[RedactedGrade]) -> String {
    let mut text = format!(
        "{}\n{heading}\nSeed {}, judge {}. Run the commands below in the directory that you handed in.\n",
        class.display_title(),
        class.seed,
        class.judge
    );
    for redacted in grades {
        let grade = redacted.grade();
        text += &format!(
            "\n{}\n{}: {}\n\n{}",
            "-".repeat(WIDTH),
            grade.kata,
            grade.format_score(),
            render_kata_feedback(redacted)
        );
        // A failing report already ends with the replay command.
        if let Some(report) = redacted.report()
            && report.passed()
        {
            text += &format!("  Again: {}\n", report.replay);
        }
    }
    text
}

/// Renders one kata's report without styles, or the reason that there is no report.
pub(super) fn render_kata_feedback(redacted: &RedactedGrade) -> String {
    let grade = redacted.grade();
    let Some(report) = redacted.report() else {
        let status = grade.verdict.to_string().to_uppercase();
        return format!(
            "{}  {status}\n\n{}\n",
            grade.kata,
            wrap("  ", grade.explanation())
        );
    };
    let mut text = String::new();
    if let Some(id) = &grade.credit {
        let note = format!("The assignment gives credit for the only mistake found, {id}.");
        text += &format!("{}\n\n", wrap("", &note));
    }
    if let Some(note) = &grade.note {
        text += &format!("{}\n\n", wrap("", note));
    }
    text + &render_report(report)
}

fn render_report(report: &Report) -> String {
    anstream::adapter::strip_str(&terminal::render(report, false)).to_string()
}
