//! Renders a report for a terminal of 80 columns.

use itertools::Itertools;
use judge_core::format;
use judge_core::report::{
    Chart, Check, Diagnosis, FailureDetail, Group, NamedMistake, Report, Sensitivity, Status,
    Verdict,
};

use super::chart::render_chart;
use super::snippet::DEBUG_ADVICE;
use crate::style::{BOLD, DIM, ERROR, SUCCESS, WARNING, WIDTH, apply_style, truncate, wrap};

/// A longer list would push the first failure and its diagnosis off the screen.
const MAX_LISTED_FAILURES: usize = 4;
const MAX_OUTPUT_LINES: usize = 10;
/// The width of a check's name when its chi-square statistics follow it.
const CHECK_NAME_WIDTH: usize = 44;

#[derive(Clone, Copy)]
pub(crate) struct RenderOptions {
    /// Lists every check, and shows every failure in full.
    pub verbose: bool,
    pub show_diagnosis: bool,
    /// Shows the replay and hint commands.
    pub show_commands: bool,
    /// The flag or key with which the user turns `verbose` on.
    pub verbose_switch: &'static str,
}

impl RenderOptions {
    /// The options of a command that prints its report and exits.
    pub(crate) fn for_command(verbose: bool) -> Self {
        Self {
            verbose,
            show_diagnosis: true,
            show_commands: true,
            verbose_switch: "--verbose",
        }
    }
}

pub(crate) struct RenderedReport {
    pub text: String,
    /// The index of the line in `text` at which the first failure starts.
    pub first_failure_line: Option<usize>,
}

/// Renders `report` as `judge run` prints it.
pub fn render(report: &Report, verbose: bool) -> String {
    render_report(report, RenderOptions::for_command(verbose)).text
}

pub(crate) fn render_report(report: &Report, options: RenderOptions) -> RenderedReport {
    let mut sections = vec![render_heading(report)];
    if let Some(convention) = &report.convention {
        sections.push(wrap("  ", &apply_style(WARNING, convention)));
    }
    let mut first_failure_line = None;
    if let Some(load_error) = &report.load_error {
        sections.push(render_load_error(load_error));
    } else {
        sections.push(render_groups(report, options.verbose));
        if report.failures().next().is_some() {
            let line_counts = sections.iter().map(|section| section.lines().count() + 1);
            first_failure_line = Some(line_counts.sum());
        }
    }
    sections.extend(render_findings(report, options));
    for note in &report.notes {
        sections.push(wrap("  Note: ", note));
    }
    if !report.output.is_empty() {
        sections.push(render_solution_output(&report.output));
    }
    if options.verbose {
        sections.extend(report.snippet.clone());
    }
    sections.push(render_footer(report, options));
    sections.retain(|section| !section.is_empty());
    RenderedReport {
        text: sections.join("\n\n") + "\n",
        first_failure_line,
    }
}

/// Returns the sections on the failures, the diagnosis and the smallest input. Some may be empty.
pub(crate) fn render_findings(report: &Report, options: RenderOptions) -> Vec<String> {
    let mut sections = render_failures(report, options);
    if options.show_diagnosis
        && let Some(diagnosis) = &report.diagnosis
    {
        sections.push(render_diagnosis("  ", diagnosis));
    }
    sections.extend(report.further_mistakes().iter().map(render_further_mistake));
    sections.extend(
        report
            .unexplained
            .iter()
            .map(|sentence| wrap("  ", sentence)),
    );
    if let Some(smallest) = &report.smallest {
        let input = wrap("  Smallest failing input: ", &smallest.input);
        sections.push(format!("{input}\n{}", render_comparison(smallest)));
    }
    sections
}

/// Renders `verdict` in upper case and in its colour.
pub(crate) fn render_verdict(verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Pass => SUCCESS,
        Verdict::NotStarted => WARNING,
        _ => ERROR,
    };
    apply_style(style.bold(), verdict.to_string().to_uppercase())
}

pub(crate) fn render_diagnosis(indent: &str, diagnosis: &Diagnosis) -> String {
    let title = apply_style(
        WARNING.bold(),
        format!("Likely mistake: {}.", diagnosis.title),
    );
    format!(
        "{}\n{}",
        wrap(indent, &title),
        wrap(indent, &diagnosis.explanation)
    )
}

fn render_further_mistake(mistake: &NamedMistake) -> String {
    let title = apply_style(
        WARNING.bold(),
        format!("Also likely: {}.", mistake.diagnosis.title),
    );
    let input = apply_style(DIM, &mistake.input);
    [&title, &input, &mistake.diagnosis.explanation]
        .map(|text| wrap("  ", text))
        .join("\n")
}

/// Wraps the lines of `message` that start with a letter. The others are a compiler's source
/// excerpts, whose carets must stay in their columns.
pub(crate) fn render_load_error(message: &str) -> String {
    let mut lines = Vec::new();
    for line in message.lines() {
        if line.starts_with(char::is_alphabetic) {
            lines.push(wrap("  ", line));
        } else {
            lines.push(format!("  {line}").trim_end().to_owned());
        }
    }
    lines.join("\n")
}

fn render_heading(report: &Report) -> String {
    format!(
        "{}  {}  {}",
        apply_style(BOLD, &report.kata),
        render_verdict(report.verdict),
        apply_style(
            DIM,
            format!("(seed {}, judge {})", report.seed, report.judge)
        )
    )
}

fn render_status_symbol(status: Status) -> String {
    match status {
        Status::Passed => apply_style(SUCCESS, "✓"),
        Status::Failed => apply_style(ERROR, "✗"),
        Status::NotRun => apply_style(DIM, "-"),
    }
}

pub(crate) fn render_groups(report: &Report, verbose: bool) -> String {
    let mut lines = Vec::new();
    for group in Group::ALL {
        let checks: Vec<&Check> = report.group(group).collect();
        if checks.is_empty() {
            continue;
        }
        lines.push(render_group_summary(group, &checks));
        if verbose || (group == Group::Frequencies && report.passed()) {
            lines.extend(checks.into_iter().map(render_check_line));
        }
    }
    lines.join("\n")
}

fn render_group_summary(group: Group, checks: &[&Check]) -> String {
    let count_status = |status| checks.iter().filter(|check| check.status == status).count();
    let not_run_count = count_status(Status::NotRun);
    let group_status = Status::summarise_checks(checks).unwrap_or(Status::Passed);
    let mut line = format!(
        "  {} {group:12} {} of {} passed",
        render_status_symbol(group_status),
        count_status(Status::Passed),
        checks.len()
    );
    if not_run_count > 0 {
        line += &format!(", {not_run_count} not run");
    }
    line
}

fn render_check_line(check: &Check) -> String {
    let symbol = render_status_symbol(check.status);
    let Some(chi_square) = check.chi_square else {
        return format!("    {symbol} {}", truncate(&check.name, WIDTH - 6));
    };
    let statistics = format!(
        "χ² {:<6} df {:<3} p {}",
        format::format_significant(chi_square.statistic, 3),
        chi_square.degrees_of_freedom,
        format::format_significant(chi_square.p_value, 2)
    );
    let name = truncate(&check.name, CHECK_NAME_WIDTH);
    format!(
        "    {symbol} {name:CHECK_NAME_WIDTH$} {}",
        apply_style(DIM, statistics)
    )
}

/// Returns one section for each failure shown in full, the decisive one first, and then one
/// section that lists the others.
fn render_failures(report: &Report, options: RenderOptions) -> Vec<String> {
    let mut failures: Vec<&Check> = report.failures().collect();
    if let Some(index) = failures.iter().position(|check| check.decisive) {
        failures[..=index].rotate_right(1);
    }
    let mut sections = Vec::new();
    let mut summary_lines = Vec::new();
    for (index, check) in failures.into_iter().enumerate() {
        // The replay command omits an assignment's cases, so only this report shows their inputs.
        if index == 0 || options.verbose || check.is_from_assignment {
            sections.push(render_failure(check));
        } else {
            summary_lines.push(render_failure_summary(check));
        }
        if check.decisive {
            sections.push(
                report
                    .localisation
                    .iter()
                    .map(|sentence| wrap("    ", sentence))
                    .join("\n"),
            );
        }
    }
    if summary_lines.len() > MAX_LISTED_FAILURES {
        let omitted_count = summary_lines.len() - MAX_LISTED_FAILURES;
        let switch = options.verbose_switch;
        let note = format!("    and {omitted_count} more: {switch} shows them all");
        summary_lines.truncate(MAX_LISTED_FAILURES);
        summary_lines.push(apply_style(DIM, note));
    }
    sections.push(summary_lines.join("\n"));
    sections
}

fn render_failure_summary(check: &Check) -> String {
    let first_line = check.message.lines().next().unwrap_or_default();
    let summary = format!("{}  {}: {first_line}", check.group, check.name);
    format!(
        "  {} {}",
        render_status_symbol(Status::Failed),
        truncate(&summary, WIDTH - 4)
    )
}

fn render_failure(check: &Check) -> String {
    let prefix = format!("  {} ", render_status_symbol(Status::Failed));
    let title = wrap(
        &prefix,
        &apply_style(BOLD, format!("{}  {}", check.group, check.name)),
    );
    let message = wrap("    ", &apply_style(ERROR, &check.message));
    let Some(detail) = &check.detail else {
        return format!("{title}\n{message}");
    };
    let mut lines = vec![title, wrap("    ", &detail.input), message];
    // These two charts show the expected and actual values themselves.
    if !matches!(
        detail.chart,
        Some(Chart::Bars { .. } | Chart::InverseCdf { .. })
    ) {
        lines.push(render_comparison(detail));
    }
    if let Some(chart) = &detail.chart {
        lines.push(String::new());
        lines.extend(render_chart(chart));
    }
    lines.join("\n")
}

fn render_comparison(detail: &FailureDetail) -> String {
    let expected = wrap("    expected  ", &detail.expected);
    let actual = wrap("    yours     ", &detail.actual);
    format!("{expected}\n{actual}")
}

pub(crate) fn render_solution_output(output: &str) -> String {
    let lines = output
        .lines()
        .take(MAX_OUTPUT_LINES)
        .map(|line| format!("  │ {}", truncate(line, WIDTH - 4)))
        .join("\n");
    format!(
        "  {}\n{lines}",
        apply_style(DIM, "The start of what it printed:")
    )
}

fn render_footer(report: &Report, options: RenderOptions) -> String {
    let mut lines = Vec::new();
    if report.passed()
        && let Some(sensitivity) = report.sensitivity
    {
        let draw_count = format::format_count(report.draws);
        let description = describe_sensitivity(sensitivity);
        lines.push(wrap("  ", &format!("{draw_count} draws. {description}")));
    }
    if options.show_commands && !report.passed() && !report.replay.is_empty() {
        lines.push(format!("  Again: {}", report.replay));
        if report
            .failures()
            .any(|check| check.decisive && !check.hidden)
        {
            lines.push(format!("  {DEBUG_ADVICE}"));
        }
        lines.push(format!("  Stuck: judge hint {}", report.kata));
    }
    if !report.sandbox.is_empty() && (report.passed() || !report.confined) {
        let style = if report.confined { DIM } else { WARNING };
        lines.push(apply_style(
            style,
            wrap("  ", &format!("Sandbox: {}.", report.sandbox)),
        ));
    }
    lines.join("\n")
}

pub(crate) fn describe_sensitivity(sensitivity: Sensitivity) -> String {
    let mut description = format!(
        "Counting would have caught a shift of {} of the mass",
        format::format_percent(sensitivity.by_counting)
    );
    if let Some(shift) = sensitivity.by_measuring {
        description += &format!(
            ", and measuring its steps one of {}",
            format::format_percent(shift)
        );
    }
    description + "."
}
