//! A report's failures, on the teacher's page and in a notebook, with its chart of expected against observed.

use itertools::Itertools;
use judge_core::format;
use judge_core::report::{Chart, Check, Diagnosis, FailureDetail, Report};
use maud::{Markup, html};

use super::render_bar;
use crate::grading::{Grade, format_headline};

const MAX_LISTED_FAILURES: usize = 6;

pub(super) fn render_failure(
    anchor: &str,
    student: &str,
    grade: &Grade,
    report: Option<Report>,
) -> Markup {
    html! {
        details.failure {
            summary {
                bdi { (student) } " · " code { (grade.kata) } " · " (grade.verdict) " · " (grade.format_score())
                @if let Some(mistake) = &grade.mistake { span.faint { " · " (mistake.title) } }
            }
            // A browser expands `details` when a link targets an element inside it.
            div id=(anchor) {
                @if let Some(note) = &grade.note { p { strong { (note) } } }
                @match &report {
                    Some(report) => (render_report(report)),
                    None => p { (grade.reason.as_deref().unwrap_or_default()) },
                }
            }
        }
    }
}

fn render_report(report: &Report) -> Markup {
    let main_failure = report.main_failure();
    // The student's feedback withholds hidden cases, so this is where the teacher reads them.
    let other_failures = report
        .failures()
        .filter(|check| Some(*check) != main_failure);
    let other_failures = other_failures
        .sorted_by_key(|check| !check.hidden)
        .collect_vec();
    html! {
        (render_findings(report))
        @if !other_failures.is_empty() {
            ul {
                @for check in other_failures.iter().take(MAX_LISTED_FAILURES) {
                    li { (render_group_label(check)) " " (format_headline(check)) }
                }
                @if other_failures.len() > MAX_LISTED_FAILURES {
                    li.faint { "and " (other_failures.len() - MAX_LISTED_FAILURES) " more" }
                }
            }
        }
        p.faint { "Again, in the student's directory: " code { (report.replay) } }
    }
}

/// Renders the main failure, the diagnosis, the smallest input and what the solution printed.
pub(super) fn render_findings(report: &Report) -> Markup {
    html! {
        @if let Some(convention) = &report.convention { p { strong { (render_prose(convention)) } } }
        @if let Some(error) = &report.load_error { pre { (error) } }
        @if let Some(check) = report.main_failure() { (render_failed_check(check)) }
        @for sentence in &report.localisation { p { (render_prose(sentence)) } }
        @if let Some(diagnosis) = &report.diagnosis {
            p.mistake { (render_diagnosis("Likely mistake: ", diagnosis)) }
        }
        @for mistake in report.further_mistakes() {
            p.mistake {
                (render_diagnosis("Also: ", &mistake.diagnosis)) br;
                span.faint { "On: " } code { (mistake.input) }
            }
        }
        @if let Some(sentence) = &report.unexplained { p { (render_prose(sentence)) } }
        @if let Some(smallest) = &report.smallest {
            p { "Smallest failing input: " code { (smallest.input) } }
            (render_answers(smallest))
        }
        @if !report.output.is_empty() { p.faint { "It printed:" } pre { (report.output) } }
    }
}

fn render_diagnosis(prefix: &str, diagnosis: &Diagnosis) -> Markup {
    html! {
        strong { (prefix) (render_prose(&diagnosis.title)) "." }
        " " (render_prose(&diagnosis.explanation))
    }
}

/// Renders the text between each pair of backticks as code.
pub(super) fn render_prose(text: &str) -> Markup {
    let parts = text.split('`').collect_vec();
    html! {
        @if parts.len().is_multiple_of(2) { (text) } @else {
            @for (index, part) in parts.iter().enumerate() {
                @if index.is_multiple_of(2) { (part) } @else { code { (part) } }
            }
        }
    }
}

fn render_group_label(check: &Check) -> Markup {
    html! { span.label { (check.group) @if check.hidden { ", hidden" } } }
}

fn render_failed_check(check: &Check) -> Markup {
    html! {
        p { (render_group_label(check)) " " strong { (check.name) } }
        @if let Some(detail) = &check.detail { pre { (detail.input) } }
        p.bad { (check.message) }
        @if let Some(detail) = &check.detail { (render_comparison(detail)) }
    }
}

fn render_comparison(detail: &FailureDetail) -> Markup {
    match &detail.chart {
        Some(Chart::Bars {
            bars, sequences, ..
        }) => {
            let rows = bars.iter().map(|bar| ChartRow {
                label: &bar.label,
                before_truncation: bar.probability.zip(bar.total).map(<[f64; 2]>::from),
                is_optional: bar.optional,
                expected: bar.expected,
                observed: bar.observed,
            });
            let label_heading = if *sequences { "sequence" } else { "token" };
            render_chart(label_heading, &rows.collect_vec(), format::format_percent)
        }
        Some(Chart::InverseCdf { stairs }) => {
            let rows = stairs.iter().map(|step| ChartRow {
                label: &step.label,
                before_truncation: None,
                is_optional: false,
                expected: step.expected,
                observed: step.measured,
            });
            render_chart("token", &rows.collect_vec(), |probability| {
                format!("{probability:.6}")
            })
        }
        Some(Chart::Beams {
            step,
            expected,
            actual,
            ..
        }) => html! {
            (render_answers(detail))
            p { "With the step limit set to " (step) ", the answers differ:" }
            (render_value_table(&expected.join("  "), &actual.join("  ")))
        },
        None => render_answers(detail),
    }
}

fn render_answers(detail: &FailureDetail) -> Markup {
    render_value_table(&detail.expected, &detail.actual)
}

fn render_value_table(expected: &str, observed: &str) -> Markup {
    html! {
        table {
            tr { th { "expected" } td { code { (expected) } } }
            tr { th { "observed" } td { code { (observed) } } }
        }
    }
}

struct ChartRow<'a> {
    label: &'a str,
    /// The probability and its cumulative sum, if the algorithm truncates.
    before_truncation: Option<[f64; 2]>,
    /// Whether a solution may either keep or remove the token.
    is_optional: bool,
    expected: f64,
    observed: f64,
}

fn render_chart(
    label_heading: &str,
    rows: &[ChartRow],
    format_probability: fn(f64) -> String,
) -> Markup {
    let probabilities = rows.iter().flat_map(|row| [row.expected, row.observed]);
    let max_probability = probabilities.fold(f64::MIN_POSITIVE, f64::max);
    let is_truncated = rows.iter().any(|row| row.before_truncation.is_some());
    html! {
        table.chart {
            tr {
                th { (label_heading) }
                @if is_truncated { th.number.faint { "probability" } th.number.faint { "running total" } }
                th.number.expected { "expected" } th.number.observed { "observed" } th {}
            }
            @for row in rows {
                tr {
                    td { (row.label) @if row.is_optional { " *" } }
                    @if let Some(values) = row.before_truncation {
                        @for value in values { td.number.faint { (format::format_significant(value, 4)) } }
                    } @else if is_truncated { td colspan="2" {} }
                    td.number { (format_probability(row.expected)) }
                    td.number { (format_probability(row.observed)) }
                    td.track {
                        (render_bar("expected", row.expected / max_probability))
                        (render_bar("observed", row.observed / max_probability))
                    }
                }
            }
        }
        @if rows.iter().any(|row| row.is_optional) {
            p.faint { "* Tied at the cut, or within rounding of it: any choice among these is right." }
        }
    }
}
