//! Reports and hints as the output of a notebook's cell.

use itertools::Itertools;
use judge_core::format;
use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_core::report::{Check, Group, Report, Status, Verdict};
use maud::{Markup, PreEscaped, html};

use super::failure::{render_findings, render_prose};
use crate::checking::{LiveResult, Outcome, describe_binding};
use crate::practice::HINT_COUNT;
use crate::render::terminal::describe_sensitivity;

const STYLE: &str = include_str!("cell_output.css");

/// The output of `run_kata`.
pub(crate) fn render_kata_report(report: &Report) -> String {
    render_output(html! {
        (render_heading(&report.kata, Some(report.verdict)))
        @if let Some(message) = &report.load_error && report.verdict == Verdict::NotStarted {
            p { (render_prose(message)) }
        } @else {
            (render_checks(report, &report.notes))
            @if let Some(snippet) = &report.snippet {
                details {
                    summary { "Code that repeats this call, to debug in a new cell" }
                    pre { (snippet) }
                }
            }
            (render_run_details(report))
        }
        @if !report.passed() {
            p.faint { "Stuck: " code { "get_hint(\"" (report.kata) "\")" } }
        }
    })
}

/// The output of `check_function`.
pub(crate) fn render_function_reports(results: &[LiveResult]) -> String {
    render_output(html! { @for result in results { (render_function_report(result)) } })
}

fn render_function_report(result: &LiveResult) -> Markup {
    let target = &result.target;
    html! {
        (render_heading(target.name.as_deref().unwrap_or_default(), target.verdict()))
        @if let Some(binding) = &target.binding {
            p { span.faint { "Read as: " } (render_prose(&describe_binding(binding))) }
        }
        @match &target.outcome {
            Outcome::Judged(report) => {
                (render_checks(report, &result.notes))
                (render_run_details(report))
            }
            Outcome::ProbeFailed { problem, .. } => pre { (problem) },
            Outcome::Unsupported(unsupported) => {
                p.lines { (render_prose(&unsupported.detail)) }
                @if let Some(adapter) = &unsupported.adapter {
                    p { "An adapter can call it in any way. Complete this one, and check that:" }
                    pre { (adapter) }
                }
            }
        }
    }
}

/// The first `count` hints of `kata`.
pub(crate) fn render_hints(kata: &Kata, count: usize) -> String {
    render_output(html! {
        @for (index, hint) in kata.get_manifest().hints.iter().take(count).enumerate() {
            p { strong { "Hint " (index + 1) " of " (HINT_COUNT) ". " } (render_prose(hint)) }
        }
    })
}

fn render_output(content: Markup) -> String {
    // The last two classes keep MathJax from typesetting text between dollar signs.
    let output = html! {
        div.decoding-katas.tex2jax_ignore.mathjax_ignore {
            style { (PreEscaped(STYLE)) }
            (content)
        }
    };
    output.into_string()
}

/// `verdict` is `None` for an unsupported function.
fn render_heading(name: &str, verdict: Option<Verdict>) -> Markup {
    let css_class = match verdict {
        Some(Verdict::Pass) => "good",
        Some(Verdict::NotStarted) | None => "warning",
        Some(_) => "bad",
    };
    let label = verdict.map_or("unsupported".to_owned(), |verdict| verdict.to_string());
    html! {
        p.heading { strong { (name) } " " strong class={ "verdict " (css_class) } { (label.to_uppercase()) } }
    }
}

fn render_checks(report: &Report, notes: &[String]) -> Markup {
    html! {
        @if !report.checks.is_empty() {
            details {
                summary { @for group in Group::ALL { (render_group_summary(report, group)) } }
                ul.checks { @for check in &report.checks { (render_check_line(check)) } }
            }
        }
        (render_findings(report))
        @for note in notes { p { span.faint { "Note: " } (render_prose(note)) } }
    }
}

fn render_group_summary(report: &Report, group: Group) -> Markup {
    let checks = report.group(group).collect_vec();
    let passed_count = checks
        .iter()
        .filter(|check| check.status == Status::Passed)
        .count();
    html! {
        @if let Some(status) = Status::summarise_checks(&checks) {
            span.group {
                (render_status_symbol(status)) " " (group) " "
                span.faint { (passed_count) "/" (checks.len()) }
            }
            " "
        }
    }
}

fn render_status_symbol(status: Status) -> Markup {
    html! {
        @match status {
            Status::Passed => span.good title="passed" { "✓" },
            Status::Failed => span.bad title="failed" { "✗" },
            Status::NotRun => span.faint title="not run" { "–" },
        }
    }
}

fn render_check_line(check: &Check) -> Markup {
    html! {
        li {
            (render_status_symbol(check.status)) " " span.faint { (check.group) } " " (check.name)
            @if check.status == Status::Failed {
                ": " (check.message.lines().next().unwrap_or_default())
            }
        }
    }
}

fn render_run_details(report: &Report) -> Markup {
    let library = if report.language == Language::Torch {
        "torch"
    } else {
        "NumPy"
    };
    html! {
        @if let Some(sensitivity) = report.sensitivity && report.passed() {
            p.faint { (format::format_count(report.draws)) " draws. " (describe_sensitivity(sensitivity)) }
        }
        p.faint {
            code { "seed=" (report.seed) } " repeats this run · " (library) " · judge " (report.judge)
            @if !report.confined { " · " (report.sandbox) }
        }
    }
}

#[cfg(test)]
mod tests {
    use judge_core::report::{FailureDetail, RunContext};

    use super::*;

    #[test]
    fn text_from_a_solution_is_never_markup() {
        let text = "`<img src=x>` </pre><script>".to_owned();
        let detail = FailureDetail {
            input: text.clone(),
            expected: text.clone(),
            actual: text.clone(),
            chart: None,
        };
        let context = RunContext::new(text.clone(), Language::Python);
        let mut report = Report::new("top_p", 1, context, Verdict::Crash);
        let check = serde_json::json!({
            "name": text, "group": "examples", "status": "failed", "message": text, "detail": detail,
        });
        report.checks = vec![serde_json::from_value(check).unwrap(); 2];
        report.smallest = Some(detail);
        report.load_error = Some(text.clone());
        report.notes = vec![text.clone()];
        report.output = text;
        let html = render_kata_report(&report);
        assert!(
            !html.contains("<img") && !html.contains("<script"),
            "{html}"
        );
        assert!(html.contains("<code>&lt;img src=x&gt;</code>"), "{html}");
    }
}
