//! Annotations and a step summary for GitHub Actions.

use std::path::Path;

use judge_core::report::Verdict;

use super::feedback::render_kata_feedback;
use crate::grading::{GradeStatus, RedactedGrade};

/// GitHub truncates an annotation at 4,096 characters.
const MAX_ANNOTATION_LENGTH: usize = 4_000;
/// In characters for each kata, which keeps a summary well within GitHub's limit of 1 MiB.
const MAX_DETAILS_LENGTH: usize = 10_000;

/// Renders a workflow command for each kata that did not pass. Reports name files relative to
/// `current_directory`, and GitHub expects them relative to `repository_root`.
pub(crate) fn render_annotations(
    grades: &[RedactedGrade],
    current_directory: &Path,
    repository_root: &Path,
) -> String {
    let mut text = String::new();
    for redacted in list_not_passed(grades) {
        let grade = redacted.grade();
        // A step shows ten annotations of each level, so unstarted katas must not displace errors.
        let level = match grade.verdict {
            GradeStatus::Missing | GradeStatus::Judged(Verdict::NotStarted) => "warning",
            _ => "error",
        };
        text += &format!("::{level} ");
        if let Some(file) = &grade.file {
            let path = current_directory.join(file.trim_start_matches("./"));
            let path = path.strip_prefix(repository_root).unwrap_or(&path);
            let line = redacted
                .report()
                .and_then(|report| report.line)
                .unwrap_or(1);
            text += &format!(
                "file={},line={line},",
                escape_property(&path.to_string_lossy())
            );
        }
        let title = escape_property(&format!("{}: {}", grade.kata, grade.verdict));
        let message = escape_data(&truncate_feedback(redacted, MAX_ANNOTATION_LENGTH));
        text += &format!("title={title}::{message}\n");
    }
    text
}

/// Renders Markdown. A solution's text appears only in indented code blocks, which it cannot close.
pub(crate) fn render_step_summary(grades: &[RedactedGrade]) -> String {
    let mut text = "\n## Decoding katas\n\n| kata | verdict | score |\n|---|---|---|\n".to_owned();
    for grade in grades.iter().map(RedactedGrade::grade) {
        let icon = if grade.passed() {
            "✅"
        } else if grade.is_blank() {
            "⚠️"
        } else {
            "❌"
        };
        text += &format!(
            "| `{}` | {icon} {} | {} |\n",
            grade.kata,
            grade.verdict,
            grade.format_score()
        );
    }
    for redacted in list_not_passed(grades) {
        text += &format!("\n### `{}`\n\n", redacted.grade().kata);
        for line in truncate_feedback(redacted, MAX_DETAILS_LENGTH).lines() {
            text += &format!("    {line}\n");
        }
    }
    text
}

fn list_not_passed(grades: &[RedactedGrade]) -> impl Iterator<Item = &RedactedGrade> {
    grades.iter().filter(|redacted| !redacted.grade().passed())
}

fn truncate_feedback(redacted: &RedactedGrade, max_length: usize) -> String {
    let feedback = render_kata_feedback(redacted);
    feedback.trim_end().chars().take(max_length).collect()
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
