//! Judges a bound function on each kata of its binding, for `judge check` and for grading.

use std::collections::HashSet;

use anyhow::{Context, Result};
use itertools::Itertools;
use judge_core::binding::{Binding, BindingCheck};
use judge_core::check::{CheckOptions, ProgressCallback};
use judge_core::evaluator::{CheckName, Evaluator, find_check};
use judge_core::format::escape_to_one_line;
use judge_core::report::{Check, Group, Report, Status, Verdict};
use judge_runner::Runner;
use judge_runner::inspection::{Inspector, ListedTarget, Overrides};

use super::list_arguments;
use crate::service::{BoundTarget, DebugOptions, EvaluationRequest, evaluate_solution};

/// The progress of one target is divided into this many units for each of its katas.
const PROGRESS_UNITS_PER_KATA: u64 = 1_000;
const DEFECT_CHECK_NAME: &str = "a trial call beyond the kata's inputs";

pub(crate) struct BindingRequest<'a> {
    pub runner: &'a Runner,
    pub inspector: &'a Inspector<'a>,
    pub target: &'a ListedTarget,
    /// Those with which `binding` was found.
    pub overrides: &'a Overrides,
    pub binding: &'a Binding,
    /// Its `extra_cases` run with the last of `binding.checks`.
    pub options: &'a CheckOptions,
    /// Skips the remaining katas once a mistake is named or a limit is exceeded.
    pub stops_early: bool,
    pub debug: DebugOptions<'a>,
    pub progress: ProgressCallback<'a>,
}

/// Returns one report on all katas, or the report of the first that has a load error.
pub(crate) fn evaluate_binding(request: &BindingRequest) -> Result<Report> {
    if let Some(query) = request.debug.check_name {
        return evaluate_single_check(request, query);
    }
    let binding = request.binding;
    let total_units = binding.checks.len() as u64 * PROGRESS_UNITS_PER_KATA;
    let report_progress = request.progress;
    let mut reports: Vec<Report> = Vec::new();
    for (index, check) in binding.checks.iter().enumerate() {
        let finished_units = index as u64 * PROGRESS_UNITS_PER_KATA;
        let evaluator = build_evaluator(request, index)?;
        let progress = |done_cost: u64, total_cost: u64| {
            let units = PROGRESS_UNITS_PER_KATA * done_cost / total_cost.max(1);
            report_progress(finished_units + units, total_units);
        };
        let report = evaluate_kata(request, check, &evaluator, request.debug, &progress)?;
        if report.load_error.is_some() {
            return Ok(report);
        }
        let is_final = report.mistake.is_some() || report.verdict >= Verdict::MemoryLimit;
        reports.push(report);
        if is_final && request.stops_early {
            break;
        }
    }
    let mut report = merge_reports(binding, reports)?;
    if let Some(defect) = &binding.defect {
        let name = DEFECT_CHECK_NAME.to_owned();
        add_failure(&mut report, Verdict::Fail, name, escape_to_one_line(defect));
    }
    Ok(report)
}

/// `query` is matched against the names that the full report has.
fn evaluate_single_check(request: &BindingRequest, query: &str) -> Result<Report> {
    let binding = request.binding;
    let mut evaluators = Vec::new();
    let mut labelled_names = Vec::new();
    let mut origins = Vec::new();
    for (kata_index, check) in binding.checks.iter().enumerate() {
        let evaluator = evaluators.push_mut(build_evaluator(request, kata_index)?);
        for name in evaluator.list_selectable_checks() {
            labelled_names.push(CheckName {
                group: name.group,
                name: label_check_name(binding, check, &name.name),
            });
            origins.push((kata_index, name.to_string()));
        }
    }
    let index = find_check(&labelled_names, query)?;
    let (kata_index, own_name) = &origins[index];
    let debug = DebugOptions {
        check_name: Some(own_name),
        ..request.debug
    };
    let check = &binding.checks[*kata_index];
    let evaluator = &evaluators[*kata_index];
    let mut report = evaluate_kata(request, check, evaluator, debug, request.progress)?;
    for reported_check in &mut report.checks {
        reported_check.name = label_check_name(binding, check, &reported_check.name);
    }
    Ok(report)
}

/// Returns the evaluator for `binding.checks[index]`.
fn build_evaluator(request: &BindingRequest, index: usize) -> Result<Evaluator> {
    let binding = request.binding;
    let mut options = request.options.clone();
    if index + 1 < binding.checks.len() {
        options.extra_cases.clear();
    }
    Ok(Evaluator::for_binding(
        binding,
        &binding.checks[index],
        options,
    )?)
}

fn evaluate_kata(
    request: &BindingRequest,
    check: &BindingCheck,
    evaluator: &Evaluator,
    debug: DebugOptions,
    progress: ProgressCallback,
) -> Result<Report> {
    let file = request.inspector.file();
    let mut arguments = vec![format!("{}:{}", file.name, request.target.name)];
    arguments.extend(list_arguments(request.overrides));
    evaluate_solution(&EvaluationRequest {
        bound_target: Some(BoundTarget {
            inspector: request.inspector,
            target: request.target,
            binding: request.binding,
            check,
            arguments: &arguments,
        }),
        debug,
        progress,
        ..EvaluationRequest::new(evaluator, request.runner, file)
    })
}

/// Combines the reports on the first checks of `binding`. The verdict and the diagnosis are those
/// of the report that names a mistake, or else of the first that failed.
fn merge_reports(binding: &Binding, reports: Vec<Report>) -> Result<Report> {
    let main_index = reports
        .iter()
        .position_min_by_key(|report| (report.passed(), report.mistake.is_none()))
        .context("the binding has no checks")?;
    let mut merged = Report {
        checks: Vec::new(),
        notes: Vec::new(),
        draws: 0,
        seconds: 0.0,
        ..reports[main_index].clone()
    };
    let mut seen_notes = HashSet::new();
    for (index, (report, binding_check)) in reports.into_iter().zip(&binding.checks).enumerate() {
        merged.draws += report.draws;
        merged.seconds += report.seconds;
        merged.is_fully_explained &= report.passed() || report.is_fully_explained;
        for mistake in report.mistakes {
            if merged.mistakes.iter().all(|known| known.id != mistake.id) {
                merged.mistakes.push(mistake);
            }
        }
        for mut check in report.checks {
            check.decisive &= index == main_index;
            check.name = label_check_name(binding, binding_check, &check.name);
            merged.checks.push(check);
        }
        for note in report.notes {
            if merged.passed() && seen_notes.insert(note.clone()) {
                merged.notes.push(note);
            }
        }
    }
    Ok(merged)
}

/// Puts the kata of `check` before `name`, if `binding` has several.
fn label_check_name(binding: &Binding, check: &BindingCheck, name: &str) -> String {
    let kata = &check.kata;
    match check.row_count {
        _ if binding.checks.len() == 1 => name.to_owned(),
        1 => format!("{kata}: {name}"),
        row_count => format!("{kata}, as the second of {row_count} rows: {name}"),
    }
}

/// Adds a failed check for a fault that was found outside the katas' cases.
pub(crate) fn add_failure(report: &mut Report, verdict: Verdict, name: String, message: String) {
    report.verdict = report.verdict.max(verdict);
    report.is_fully_explained = false;
    report.checks.push(Check {
        name,
        group: Group::Boundaries,
        status: Status::Failed,
        message,
        decisive: false,
        is_from_assignment: false,
        hidden: false,
        chi_square: None,
        detail: None,
    });
}
