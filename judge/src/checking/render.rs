//! Renders the results of `judge check` for a terminal.

use itertools::Itertools;
use judge_core::format::{escape_ci_commands, format_count, format_plural};
use judge_core::report::{Report, Status};
use judge_runner::inspection::Unsupported;
use judge_runner::os::quote_shell_argument;

use super::description::describe_binding;
use super::overrides::describe_flag;
use super::{CheckResults, Outcome, TargetResult};
use crate::render::snippet::DEBUG_ADVICE;
use crate::render::terminal::{self, RenderOptions};
use crate::style::{BOLD, DIM, SUCCESS, WARNING, apply_style, wrap};

/// Returns text that ends with a blank line.
pub(crate) fn render_target(result: &TargetResult, options: RenderOptions) -> String {
    let verdict = match result.verdict() {
        Some(verdict) => terminal::render_verdict(verdict),
        None => apply_style(WARNING.bold(), "UNSUPPORTED"),
    };
    let mut heading = format!("{}  {verdict}", apply_style(BOLD, result.format_target()));
    if let Some(binding) = &result.binding {
        heading += &format!("\n{}", wrap("  Read as: ", &describe_binding(binding)));
    }
    let mut sections = vec![heading];
    match &result.outcome {
        Outcome::Judged(report) => sections.extend(render_checks(report, options)),
        Outcome::ProbeFailed { problem, .. } => sections.push(wrap("  ", problem)),
        Outcome::Unsupported(unsupported) => sections.extend(render_unsupported(unsupported)),
    }
    let notes = result.list_notes();
    sections.push(notes.iter().map(|note| wrap("  Note: ", note)).join("\n"));
    if let Outcome::Judged(report) = &result.outcome
        && (options.verbose || !report.passed())
    {
        if !report.output.is_empty() {
            sections.push(terminal::render_solution_output(&report.output));
        }
        if options.show_commands {
            let mut commands = format!("  Again: {}", report.replay);
            if report.failures().any(|check| check.decisive) {
                commands += &format!("\n  {DEBUG_ADVICE}");
            }
            sections.push(commands);
        }
    }
    sections.retain(|section| !section.is_empty());
    escape_ci_commands(&sections.join("\n\n")) + "\n\n"
}

fn render_checks(report: &Report, options: RenderOptions) -> Vec<String> {
    let mut sections = Vec::new();
    if options.verbose {
        sections.push(terminal::render_groups(report, true));
    }
    if !report.passed() {
        sections.extend(terminal::render_findings(report, options));
        return sections;
    }
    let passed_count = report
        .checks
        .iter()
        .filter(|check| check.status == Status::Passed)
        .count();
    let mut summary = format!("{} passed", format_plural(passed_count, "check"));
    if passed_count < report.checks.len() {
        summary += &format!(", {} not run", report.checks.len() - passed_count);
    }
    match report.sensitivity {
        Some(sensitivity) => {
            summary += &format!(", in {} draws.", format_count(report.draws));
            if options.verbose {
                summary += &format!(" {}", terminal::describe_sensitivity(sensitivity));
            }
        }
        None => summary += ".",
    }
    sections.push(wrap(&format!("  {} ", apply_style(SUCCESS, "✓")), &summary));
    sections
}

fn render_unsupported(unsupported: &Unsupported) -> Vec<String> {
    let mut sections = vec![terminal::render_load_error(&unsupported.detail)];
    if let Some(kind) = unsupported.override_kind {
        sections.push(wrap("  ", describe_flag(kind).advice));
    }
    if let Some(adapter) = &unsupported.adapter {
        let introduction = "An adapter can call it in any way. Complete this one in a file beside \
                            your code, or in a cell of your notebook, and check that:";
        sections.push(wrap("  ", introduction));
        let mut lines = adapter
            .lines()
            .map(|line| format!("    {line}").trim_end().to_owned());
        sections.push(lines.join("\n"));
    }
    sections
}

/// Returns the counts of the verdicts, such as "2 passed, 1 failed".
pub(crate) fn render_counts(results: &CheckResults) -> String {
    let targets = &results.targets;
    let passed_count = targets.iter().filter(|result| result.passed()).count();
    let failed_count = targets.iter().filter(|result| result.failed()).count();
    let mut parts = Vec::new();
    for (count, label) in [
        (passed_count, "passed"),
        (failed_count, "failed"),
        (targets.len() - passed_count - failed_count, "unsupported"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {label}"));
        }
    }
    parts.join(", ")
}

/// Renders what follows the last target.
pub(crate) fn render_summary(results: &CheckResults) -> String {
    let mut lines = Vec::new();
    for file in &results.empty_files {
        lines.push(wrap("", &describe_empty_file(file)));
    }
    if !results.targets.is_empty() {
        let run = format!("(seed {}, judge {})", results.seed, crate::VERSION);
        lines.push(format!(
            "{}  {}",
            apply_style(BOLD, render_counts(results)),
            apply_style(DIM, run)
        ));
    }
    for result in &results.targets {
        if let Outcome::Judged(report) = &result.outcome
            && !report.confined
        {
            let warning = format!("Sandbox: {}.", report.sandbox);
            lines.push(apply_style(WARNING, wrap("", &warning)));
            break;
        }
    }
    lines.join("\n") + "\n"
}

pub(crate) fn describe_empty_file(file: &str) -> String {
    format!(
        "No decoding function was found in {file}. The judge goes by the names of functions and \
         their parameters. To name one yourself: judge check {}:NAME",
        quote_shell_argument(file)
    )
}
