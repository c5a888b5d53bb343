//! `judge check`: judges existing Python decoding code, as it is written.

mod conventions;
mod description;
mod evaluation;
mod live;
mod overrides;
pub(crate) mod render;
mod result;
mod selector;

use anyhow::Result;
use judge_core::binding::Binding;
use judge_core::check::{CheckOptions, ProgressCallback};
use judge_core::evaluator::CheckNameError;
use judge_core::format::escape_to_one_line;
use judge_core::report::{Report, Verdict};
use judge_runner::inspection::{
    InspectError, Inspector, Library, ListedTarget, Overrides, TargetSource, Unsupported,
    UnsupportedReason,
};
use judge_runner::{RunError, Runner};

use crate::service::DebugOptions;
pub(crate) use conventions::{describe_convention, list_convention_ids};
pub(crate) use description::describe_binding;
pub(crate) use evaluation::{BindingRequest, add_failure, evaluate_binding};
pub(crate) use live::{LiveResult, check_live_function};
pub(crate) use overrides::{list_arguments, parse_constant, parse_role};
pub(crate) use result::{CheckResults, Outcome, TargetResult};
pub(crate) use selector::{SourceLocation, TargetSelector, is_dotted_name};

pub(crate) struct CheckRequest<'a> {
    pub runner: &'a Runner,
    pub selectors: &'a [TargetSelector],
    pub overrides: &'a Overrides,
    pub options: CheckOptions,
    pub debug: DebugOptions<'a>,
    /// Restarts for each target.
    pub progress: ProgressCallback<'a>,
}

impl<'a> CheckRequest<'a> {
    fn create_inspector(&self, source: TargetSource) -> Inspector<'a> {
        let process_count = self.options.process_count() + self.debug.spare_process_count();
        Inspector::new(self.runner, source, process_count)
    }
}

/// Judges every selected target, and calls `report_result` after each one. Fails if a file cannot
/// be read, before any is judged.
pub(crate) fn check_targets(
    request: &CheckRequest,
    mut report_result: impl FnMut(&TargetResult) -> Result<()>,
) -> Result<CheckResults> {
    let mut groups = Vec::new();
    for selectors in request.selectors.chunk_by(|a, b| a.location == b.location) {
        let source = selectors[0].location.read_source(&request.runner.limits)?;
        groups.push((source, selectors));
    }
    let mut results = CheckResults::new(request.options.seed);
    for (source, selectors) in groups {
        let inspector = request.create_inspector(source);
        for selector in selectors {
            let name = selector.name.as_deref();
            let targets = match list_targets(&inspector, name) {
                Ok(targets) => targets,
                Err(error) => {
                    let result = TargetResult {
                        source: inspector.file().name.clone(),
                        name: name.map(escape_to_one_line),
                        binding: None,
                        outcome: convert_error(error),
                    };
                    report_result(&result)?;
                    results.targets.push(result);
                    continue;
                }
            };
            if targets.is_empty() {
                results.empty_files.push(inspector.file().name.clone());
            }
            for target in targets {
                let mut variants = check_variants(request, &inspector, target.clone())?;
                if variants.iter().any(TargetResult::lacks_module)
                    && let SourceLocation::File(_) = selector.location
                    && let Some((inspector, target)) =
                        add_parent_modules(request, &inspector, &target)
                {
                    variants = check_variants(request, &inspector, target)?;
                }
                for result in variants {
                    report_result(&result)?;
                    results.targets.push(result);
                }
            }
        }
    }
    Ok(results)
}

/// Fails if `name` is given and the source does not define it.
fn list_targets(
    inspector: &Inspector,
    name: Option<&str>,
) -> Result<Vec<ListedTarget>, InspectError> {
    let targets = inspector.list_targets(name)?;
    let Some(name) = name.filter(|_| targets.is_empty()) else {
        return Ok(targets);
    };
    let mut detail = format!("{} does not define `{name}`.", inspector.file().name);
    let other_targets = inspector.list_targets(None)?;
    if !other_targets.is_empty() {
        let names: Vec<&str> = other_targets.iter().map(|target| &*target.name).collect();
        detail += &format!(" Its decoding functions are: {}.", names.join(", "));
    }
    let unsupported = Unsupported::new(UnsupportedReason::NotFound, &detail);
    Err(RunError::Solution(unsupported))
}

/// Returns `target` in an inspector that has the modules of the parent directory too. It serves
/// only a second attempt, so that a file there never replaces an installed module in code that runs
/// without it.
fn add_parent_modules<'a>(
    request: &CheckRequest<'a>,
    inspector: &Inspector,
    target: &ListedTarget,
) -> Option<(Inspector<'a>, ListedTarget)> {
    let limits = &request.runner.limits;
    let file = inspector.file().load_parent_modules(limits).ok()??;
    let inspector = request.create_inspector(TargetSource::from_file(file));
    // The new modules may change the target's array library.
    let mut targets = inspector.list_targets(Some(&target.name)).ok()?.into_iter();
    let target = targets.find(|listed| listed.format_name() == target.format_name())?;
    Some((inspector, target))
}

/// Returns one result, or one for each algorithm that a parameter such as `strategy` selects.
fn check_variants(
    request: &CheckRequest,
    inspector: &Inspector,
    target: ListedTarget,
) -> Result<Vec<TargetResult>> {
    let result = check_target(request, inspector, target.clone())?;
    let variants = match &result.outcome {
        Outcome::Unsupported(unsupported) if !unsupported.variants.is_empty() => {
            &unsupported.variants
        }
        _ => return Ok(vec![result]),
    };
    let mut results = Vec::new();
    for constants in variants {
        let mut overrides = request.overrides.clone();
        overrides.constants.extend(constants.clone());
        let request = CheckRequest {
            overrides: &overrides,
            options: request.options.clone(),
            ..*request
        };
        results.push(check_target(&request, inspector, target.clone())?);
    }
    Ok(results)
}

/// Fails only if `request.debug` selects no single check of the target.
fn check_target(
    request: &CheckRequest,
    inspector: &Inspector,
    mut target: ListedTarget,
) -> Result<TargetResult> {
    if request.overrides.container.as_deref() == Some("torch") {
        target.library = Library::Torch;
    }
    let mut bound_as = None;
    let outcome = match inspector.bind_target(&target, request.overrides) {
        Ok(binding) => evaluate_target(request, inspector, &target, bound_as.insert(binding)),
        Err(error) => Err(error),
    };
    let outcome = match outcome {
        Ok(report) => Outcome::Judged(Box::new(report)),
        Err(RunError::Internal(error)) if error.is::<CheckNameError>() => {
            return Err(error.context(format!("{}:{}", inspector.file().name, target.name)));
        }
        Err(error) => convert_error(error),
    };
    Ok(TargetResult {
        source: inspector.file().name.clone(),
        name: Some(target.format_name()),
        binding: bound_as,
        outcome,
    })
}

/// A load error makes the target unsupported.
fn evaluate_target(
    request: &CheckRequest,
    inspector: &Inspector,
    target: &ListedTarget,
    binding: &Binding,
) -> Result<Report, InspectError> {
    let report = evaluate_binding(&BindingRequest {
        runner: request.runner,
        inspector,
        target,
        overrides: request.overrides,
        binding,
        options: &request.options,
        stops_early: true,
        debug: request.debug,
        progress: request.progress,
    })?;
    let Some(message) = &report.load_error else {
        return Ok(report);
    };
    let reason = match report.verdict {
        Verdict::NotStarted => UnsupportedReason::NotImplemented,
        _ => UnsupportedReason::LoadFailed,
    };
    Err(RunError::Solution(Unsupported::new(reason, message)))
}

fn convert_error(error: InspectError) -> Outcome {
    match error {
        RunError::Solution(error) => {
            let verdict = match error.reason {
                UnsupportedReason::NeverReturns => Verdict::Timeout,
                UnsupportedReason::AlwaysRaises => Verdict::Crash,
                _ => return Outcome::Unsupported(error),
            };
            Outcome::ProbeFailed {
                verdict,
                problem: error.detail,
            }
        }
        RunError::Internal(error) => Outcome::Unsupported(Unsupported::new(
            UnsupportedReason::JudgeError,
            &format!("{error:#}"),
        )),
    }
}
