//! The one way to judge a file. Every command that gives a verdict calls [`evaluate_solution`].

mod replay;
mod starter;

pub(crate) use starter::is_starter;

use std::thread;
use std::time::Instant;

use anyhow::Result;
use judge_core::binding::{Binding, BindingCheck};
use judge_core::check::ProgressCallback;
use judge_core::evaluator::{Evaluator, Reproduction, find_check};
use judge_core::language::Language;
use judge_core::report::{Report, RunContext};
use judge_runner::inspection::{Inspector, ListedTarget};
use judge_runner::{Runner, SourceFile, StartError, write_driver_sources};

use crate::render::snippet::{BoundCall, Snippet};
use replay::ReplayCommand;

/// A longer snippet would bury the report that it is part of.
pub(crate) const DEFAULT_MAX_SNIPPET_LENGTH: usize = 4_000;

pub(crate) struct EvaluationRequest<'a> {
    pub evaluator: &'a Evaluator,
    pub runner: &'a Runner,
    pub file: &'a SourceFile,
    /// Whether `judge run KATA` finds `file` by itself, so that the replay command need not name it.
    pub is_default_file: bool,
    /// `None` if `file` has the kata's own function.
    pub bound_target: Option<BoundTarget<'a>>,
    pub debug: DebugOptions<'a>,
    pub progress: ProgressCallback<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct DebugOptions<'a> {
    /// A part of the name of the only check to run.
    pub check_name: Option<&'a str>,
    /// The report gets no snippet that is longer than this many bytes.
    pub max_snippet_length: usize,
}

impl DebugOptions<'_> {
    /// The number of processes that a run needs in addition to those of its checks.
    pub(crate) fn spare_process_count(self) -> usize {
        usize::from(self.check_name.is_some())
    }
}

/// An existing function that is presented as the kata's function.
#[derive(Clone, Copy)]
pub(crate) struct BoundTarget<'a> {
    pub inspector: &'a Inspector<'a>,
    pub target: &'a ListedTarget,
    pub binding: &'a Binding,
    pub check: &'a BindingCheck,
    /// The arguments of `judge check` that select and bind it.
    pub arguments: &'a [String],
}

impl<'a> EvaluationRequest<'a> {
    pub(crate) fn new(evaluator: &'a Evaluator, runner: &'a Runner, file: &'a SourceFile) -> Self {
        Self {
            evaluator,
            runner,
            file,
            is_default_file: false,
            bound_target: None,
            debug: DebugOptions::default(),
            progress: &|_, _| {},
        }
    }

    pub(crate) fn process_count(&self) -> usize {
        self.evaluator.instance_count() + self.debug.spare_process_count()
    }

    /// The context of a report for which no process was started.
    pub(crate) fn build_context(&self) -> RunContext {
        let replay = ReplayCommand {
            kata: self.evaluator.kata,
            file: self.file,
            is_default_file: self.is_default_file,
            check_arguments: self.bound_target.map(|target| target.arguments),
            options: &self.evaluator.options,
            limits: &self.runner.limits,
        };
        RunContext {
            replay: replay.to_string(),
            ..RunContext::new(self.file.name.clone(), self.file.language)
        }
    }
}

/// Fails only on an internal error, and if `request.debug` selects no single check. Any behaviour of
/// the solution results in a report.
pub(crate) fn evaluate_solution(request: &EvaluationRequest) -> Result<Report> {
    let start = Instant::now();
    let evaluator = request.evaluator;
    let runner = request.runner;
    let signature = evaluator.kata.signature();
    let check_index = match request.debug.check_name {
        Some(query) => Some(find_check(&evaluator.list_selectable_checks(), query)?),
        None => None,
    };
    let mut file = request.file.clone();
    match request.bound_target {
        Some(bound) => file.language = bound.target.library.language(),
        None => file = file.resolve_language(signature),
    }
    let processes = thread::scope(|scope| {
        scope.spawn(|| evaluator.prepare());
        match request.bound_target {
            Some(bound) => {
                let inspector = bound.inspector;
                inspector.start_target(bound.target.library, signature, bound.binding, bound.check)
            }
            None => runner.start(signature, &file, request.process_count()),
        }
    });
    let context = RunContext {
        language: file.language,
        sandbox: runner.sandbox.to_string(),
        confined: runner.sandbox.is_complete(),
        ..request.build_context()
    };
    let mut report = match processes {
        Ok(mut processes) => {
            let evaluation = match check_index {
                Some(index) => {
                    evaluator.run_single_check(index, context, &mut processes, request.progress)?
                }
                None => evaluator.run_checks(context, &mut processes, request.progress)?,
            };
            let mut report = evaluation.report;
            if let Some(reproduction) = &evaluation.reproduction {
                report.snippet = build_snippet(request, &file, reproduction, &report)?;
            }
            report
        }
        Err(StartError::Solution(error)) => evaluator.report_load_error(context, error),
        Err(StartError::Internal(error)) => return Err(error),
    };
    if report.load_error.is_none() && request.bound_target.is_none() {
        report
            .notes
            .extend(describe_array_library(&file).map(str::to_owned));
    }
    report.seconds = start.elapsed().as_secs_f64();
    Ok(report)
}

/// Returns `None` if the snippet would be longer than the request allows.
fn build_snippet(
    request: &EvaluationRequest,
    file: &SourceFile,
    reproduction: &Reproduction,
    report: &Report,
) -> Result<Option<String>> {
    let max_length = request.debug.max_snippet_length;
    // Formatting a large input takes longer than judging it.
    if reproduction.input.estimate_element_count() >= max_length {
        return Ok(None);
    }
    let main_detail = report
        .main_failure()
        .and_then(|check| check.detail.as_ref());
    let detail = report.smallest.as_ref().or(main_detail);
    let mut bound_call = None;
    if let Some(bound) = request.bound_target {
        bound_call = Some(BoundCall {
            target_name: &bound.target.name,
            module: bound.inspector.module(),
            binding: bound.binding,
            check: bound.check,
            driver_directory: write_driver_sources()?,
        });
    }
    let snippet = Snippet {
        kata: request.evaluator.kata,
        file,
        bound_call,
        reproduction,
        expected: detail.map(|detail| detail.expected.as_str()),
    };
    let text = snippet.render();
    Ok((text.len() <= max_length).then_some(text))
}

/// States which array library was detected, if the imports of `file` could suggest the other one.
fn describe_array_library(file: &SourceFile) -> Option<&'static str> {
    if file.is_language_explicit || file.language == Language::Rust {
        return None;
    }
    if !file.imports_package("torch") {
        return None;
    }
    if file.language == Language::Python {
        return Some(
            "The function was called with NumPy arguments, because it and its helpers do not need \
             torch's. For tensors, add --lang torch.",
        );
    }
    file.imports_package("numpy").then_some(
        "The function was called with torch arguments, because it or its helpers use torch. For \
         NumPy arrays, add --lang python.",
    )
}
