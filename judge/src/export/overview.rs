//! The terminal summaries of `judge run --all` and `judge run --assignment`.

use itertools::Itertools;
use judge_core::report::{Report, Verdict};

use crate::assignment::Points;
use crate::grading::RedactedGrade;
use crate::render::terminal;
use crate::style::{WARNING, WIDTH, apply_style, pad, truncate, wrap};

const FILE_COLUMN_WIDTH: usize = 23;
const VERDICT_COLUMN_WIDTH: usize = 15;

/// Renders a line for each report, after the failures in full if `verbose`. `kata_count` includes
/// the katas that have no report.
pub(crate) fn render_overview(reports: &[Report], kata_count: usize, verbose: bool) -> String {
    let mut failures = reports
        .iter()
        .filter(|report| report.verdict > Verdict::NotStarted);
    let mut text = String::new();
    if verbose {
        text.extend(
            failures
                .clone()
                .map(|report| terminal::render(report, true) + "\n"),
        );
    }
    text.extend(reports.iter().map(render_overview_line));
    let passed_count = reports.iter().filter(|report| report.passed()).count();
    text += &format!("\n{passed_count} of {kata_count} passed.\n");
    let first_unfinished = reports.iter().find(|report| !report.passed());
    match failures.next().or(first_unfinished) {
        Some(next) if next.replay.is_empty() => {
            text + next.load_error.as_deref().unwrap_or_default() + "\n"
        }
        Some(next) => text + &format!("Next: {}\n", next.replay),
        None => text,
    }
}

fn render_overview_line(report: &Report) -> String {
    let reason = match &report.diagnosis {
        Some(diagnosis) => diagnosis.title.as_str(),
        None => report.failures().next().map_or("", |check| &check.name),
    };
    let line = format!(
        "{:FILE_COLUMN_WIDTH$}{}{}",
        format!("{}.{}", report.kata, report.language.extension()),
        pad(
            &terminal::render_verdict(report.verdict),
            VERDICT_COLUMN_WIDTH
        ),
        truncate(reason, WIDTH - FILE_COLUMN_WIDTH - VERDICT_COLUMN_WIDTH)
    );
    format!("{}\n", line.trim_end())
}

/// Renders the total of one submission, each kata's points, and the grades to review.
pub(crate) fn render_points(grades: &[RedactedGrade]) -> String {
    let grades = grades.iter().map(RedactedGrade::grade).collect_vec();
    let out_of: Points = grades.iter().map(|grade| grade.out_of).sum();
    let mut summary = match grades
        .iter()
        .map(|grade| grade.points)
        .sum::<Option<Points>>()
    {
        Some(total) => format!("{total} of {out_of}"),
        None => "no grade yet".to_owned(),
    };
    if grades.len() > 1 {
        let mut kata_points = grades.iter().map(|grade| match grade.points {
            Some(points) => format!("{} {points}", grade.kata),
            None => format!("{} blank", grade.kata),
        });
        summary += &format!(" ({})", kata_points.join(", "));
    }
    let mut text = format!("\n{}\n", wrap("Points: ", &summary));
    let mut review_items = grades
        .iter()
        .filter(|grade| grade.is_blank() || grade.note.is_some())
        .peekable();
    if review_items.peek().is_some() {
        text += &format!("\n{}\n", apply_style(WARNING, "To look at:"));
    }
    for grade in review_items {
        text += &(wrap("  - ", &format!("{}: {}", grade.kata, grade.explanation())) + "\n");
    }
    text
}
