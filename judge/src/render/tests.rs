use judge_core::language::Language;
use judge_core::report::{
    Bar, CdfStep, Chart, Check, Diagnosis, Group, Report, RunContext, Status, Verdict,
};

use super::chart::render_chart;
use super::terminal::{RenderOptions, render, render_load_error, render_report};
use crate::style::strip_styles;

const SCREEN_OPTIONS: RenderOptions = RenderOptions {
    verbose: false,
    show_diagnosis: false,
    show_commands: false,
    verbose_switch: "v",
};

/// Has `failure_count` failed examples, named `case 0`, `case 1` and so on.
fn build_failing_report(failure_count: usize) -> Report {
    let context = RunContext {
        replay: "judge run greedy --seed 1".into(),
        ..RunContext::new("greedy.py".into(), Language::Python)
    };
    let mut report = Report::new("greedy", 1, context, Verdict::Fail);
    for index in 0..failure_count {
        report.checks.push(Check {
            name: format!("case {index}"),
            group: Group::Examples,
            status: Status::Failed,
            message: "returned 0".into(),
            decisive: false,
            is_from_assignment: false,
            hidden: false,
            chi_square: None,
            detail: None,
        });
    }
    report.diagnosis = Some(Diagnosis {
        title: "off by one".into(),
        explanation: "Subtract 1.".into(),
    });
    report
}

#[test]
fn first_failure_line_is_the_title_of_the_decisive_failure() {
    let mut report = build_failing_report(3);
    report.checks[2].decisive = true;
    for verbose in [false, true] {
        let rendered = render_report(
            &report,
            RenderOptions {
                verbose,
                ..SCREEN_OPTIONS
            },
        );
        let text = strip_styles(&rendered.text);
        let line = text.lines().nth(rendered.first_failure_line.unwrap());
        assert_eq!(line, Some("  ✗ examples  case 2"));
    }
}

#[test]
fn options_omit_the_diagnosis_and_commands_and_name_the_verbose_key() {
    let report = build_failing_report(7);
    let command_text = render(&report, false);
    let screen_text = render_report(&report, SCREEN_OPTIONS).text;
    for part in [
        "off by one",
        "Again: ",
        "Stuck: ",
        "and 2 more: --verbose shows",
    ] {
        assert!(command_text.contains(part), "{command_text}");
        assert!(!screen_text.contains(part), "{screen_text}");
    }
    assert!(screen_text.contains("and 2 more: v shows"), "{screen_text}");
}

#[test]
fn solution_output_is_not_edited() {
    let mut report = build_failing_report(1);
    report.output = "more: --verbose shows".into();
    assert!(
        render_report(&report, SCREEN_OPTIONS)
            .text
            .contains(&report.output)
    );
}

#[test]
fn assignment_case_is_always_shown_in_full() {
    let mut report = build_failing_report(3);
    report.checks[2].is_from_assignment = true;
    let text = strip_styles(&render(&report, false));
    assert!(text.contains("case 1: returned 0\n"), "{text}");
    assert!(text.contains("case 2\n    returned 0\n"), "{text}");
}

#[test]
fn load_error_wraps_prose_but_not_source_excerpts() {
    let words = ["word"; 20].join(" ");
    let text = render_load_error(&format!("{words}\n3 | {words}"));
    assert_eq!(text.lines().count(), 3, "{text}");
    assert!(text.ends_with(&format!("\n  3 | {words}")), "{text}");
}

#[test]
fn bar_chart_distinguishes_truncated_optional_and_impossible_tokens() {
    let build_bar = |label: &str, probability, expected, optional| Bar {
        label: label.into(),
        probability: Some(probability),
        total: Some(1.0),
        expected,
        optional,
        observed: expected,
    };
    let chart = Chart::Bars {
        caption: "yours".into(),
        sequences: false,
        bars: vec![
            build_bar("a", 0.5, 1.0, false),
            build_bar("b", 0.25, 0.0, true),
            build_bar("c", 0.25, 0.0, false),
            build_bar("d", 0.0, 0.0, false),
        ],
    };
    let lines: Vec<String> = render_chart(&chart)
        .iter()
        .map(|line| strip_styles(line))
        .collect();
    assert_eq!(
        lines[..5],
        [
            "    token  prob    total  expected             yours",
            "    a      0.5     1      ███████████ 100.0%   ███████████ 100.0%",
            "    b      0.25    1      cut*                 never",
            "    c      0.25    1      cut                  never",
            "    d      0       1      never                never",
        ]
    );
    assert!(lines[5].starts_with("    * tied"));
}

#[test]
fn inverse_cdf_shows_cumulative_ends_and_the_error_of_each_step() {
    let build_step = |measured| CdfStep {
        label: "a".into(),
        expected: 0.5,
        measured,
    };
    let stairs = vec![build_step(0.25), build_step(0.75)];
    let lines = render_chart(&Chart::InverseCdf { stairs });
    assert!(strip_styles(&lines[1]).ends_with("0.500000   0.250000   -0.250000"));
    assert!(strip_styles(&lines[2]).ends_with("1.000000   1.000000   +0.250000"));
}
