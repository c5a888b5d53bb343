//! Judges a function of the course's own as `judge check` does, under the assignment's binding.

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;
use judge_core::binding::{Binding, BindingCheck};
use judge_core::format::escape_to_one_line;
use judge_core::kata::Kata;
use judge_core::report::{Report, RunContext, Verdict};
use judge_core::solution::{LoadError, LoadErrorKind};
use judge_runner::RunError;
use judge_runner::inspection::{
    InspectError, Inspector, Library, ListedTarget, OverrideKind, Overrides, TargetSource,
    Unsupported, UnsupportedReason,
};
use judge_runner::syntax::Outline;

use crate::assignment::{Exercise, ExpectedFunction, FixedBinding, OwnFunction, takes_model};
use crate::checking::{BindingRequest, add_failure, describe_convention, evaluate_binding};
use crate::service::{EvaluationRequest, evaluate_solution};

pub(super) struct BoundFunction {
    target: ListedTarget,
    /// Those with which `binding` was found.
    overrides: Overrides,
    pub binding: Binding,
}

/// Judges the course's own function if `exercise` names one, and otherwise the kata's.
pub(super) fn evaluate_exercise(
    request: &EvaluationRequest,
    exercise: &Exercise,
) -> Result<Report> {
    match &exercise.function {
        Some(function) => evaluate_function(request, function),
        None => evaluate_solution(request),
    }
}

/// `request` is the one with which the kata's own function would be judged. Fails only on an
/// internal error, and if the assignment's binding does not fit its kata.
fn evaluate_function(request: &EvaluationRequest, function: &OwnFunction) -> Result<Report> {
    let kata = request.evaluator.kata;
    let file = request.file;
    let expected = ExpectedFunction::from_own_function(kata, function);
    let outline = Outline::parse(&file.source, file.language);
    if !outline.has_errors
        && expected
            .find_definition(&outline)
            .is_some_and(|definition| definition.is_placeholder)
    {
        let detail = format!("`{}` is not written yet.", function.path);
        let unsupported = Unsupported::new(UnsupportedReason::NotImplemented, &detail);
        return report_unbound_function(request, function, unsupported);
    }
    let source = TargetSource::from_file(file.clone());
    let inspector = Inspector::new(request.runner, source, request.process_count());
    match bind_function(&inspector, function) {
        Ok(bound) => evaluate_bound_function(request, &inspector, function, bound),
        Err(RunError::Solution(unsupported)) => {
            report_unbound_function(request, function, unsupported)
        }
        Err(RunError::Internal(error)) => Err(error),
    }
}

pub(super) fn bind_function(
    inspector: &Inspector,
    function: &OwnFunction,
) -> Result<BoundFunction, InspectError> {
    let fixed = &function.binding;
    let mut targets = inspector.list_targets(Some(&function.path))?.into_iter();
    let Some(mut target) = targets.find(|target| target.name == function.path) else {
        let detail = format!(
            "{} does not define `{}`.",
            inspector.file().name,
            function.path
        );
        return Err(RunError::Solution(Unsupported::new(
            UnsupportedReason::NotFound,
            &detail,
        )));
    };
    if fixed.needs_torch() {
        target.library = Library::Torch;
    }
    let mut overrides = fixed.to_overrides();
    let binding = match inspector.bind_target(&target, &overrides) {
        // The student may have renamed a parameter, whose role its new name still shows.
        Err(RunError::Solution(error))
            if error.reason == UnsupportedReason::InvalidOverride
                && error.override_kind == Some(OverrideKind::Parameters) =>
        {
            overrides.parameters.clear();
            let binding = inspector.bind_target(&target, &overrides).ok();
            binding
                .filter(|binding| has_every_role(binding, fixed))
                .ok_or(RunError::Solution(error))?
        }
        result => result?,
    };
    if !fixed.algorithms.is_empty() && binding.algorithms != fixed.algorithms {
        let detail = format!(
            "It could be judged only as {}, and the assignment asks for {}.",
            binding.algorithms.join(", "),
            fixed.algorithms.join(", ")
        );
        return Err(RunError::Solution(Unsupported::new(
            UnsupportedReason::UnknownAlgorithm,
            &detail,
        )));
    }
    Ok(BoundFunction {
        target,
        overrides,
        binding,
    })
}

fn has_every_role(binding: &Binding, fixed: &FixedBinding) -> bool {
    let mut parameters = fixed.parameters.iter();
    parameters.all(|parameter| binding.parameters.contains_key(&parameter.role))
}

/// Runs every check of the binding, because credit depends on all of them.
fn evaluate_bound_function(
    request: &EvaluationRequest,
    inspector: &Inspector,
    function: &OwnFunction,
    mut bound: BoundFunction,
) -> Result<Report> {
    let kata = request.evaluator.kata;
    let options = &request.evaluator.options;
    prepare_checks(&mut bound.binding, kata, !options.extra_cases.is_empty())?;
    let binding = &bound.binding;
    let mut report = evaluate_binding(&BindingRequest {
        runner: request.runner,
        inspector,
        target: &bound.target,
        overrides: &bound.overrides,
        binding,
        options,
        stops_early: false,
        debug: request.debug,
        progress: request.progress,
    })?;
    report.kata = kata.name.to_owned();
    if report.load_error.is_some() || request.debug.check_name.is_some() {
        return Ok(report);
    }
    for id in &binding.conventions {
        if !function.binding.accepts_convention(id) {
            let name = format!("the convention {}", escape_to_one_line(id));
            let note = describe_convention(binding, id).unwrap_or_default();
            let message = format!("This assignment does not accept it. {note}");
            add_failure(&mut report, Verdict::Fail, name, message);
        }
    }
    Ok(report)
}

/// Makes the last check the one that takes the assignment's cases. The checks share processes, so
/// no output that a student reads may follow a hidden case.
fn prepare_checks(binding: &mut Binding, kata: &Kata, has_cases: bool) -> Result<()> {
    let is_own_check = |check: &BindingCheck| check.kata == kata.name && check.row_count == 1;
    let own_index = binding.checks.iter().position(is_own_check);
    ensure!(
        own_index.is_some() || binding.algorithms.iter().any(|name| name == kata.name),
        "the assignment's `{}` is judged on {}, so its `name` must be one of these, and not {}",
        binding.target,
        binding.checks.iter().map(|check| &check.kata).join(", "),
        kata.name
    );
    if !has_cases {
        return Ok(());
    }
    let own_check = match (own_index, binding.checks.first()) {
        (Some(index), _) => binding.checks.remove(index),
        (None, Some(first_check)) if kata.is_sampler() => BindingCheck {
            kata: kata.name.to_owned(),
            observe: first_check.observe,
            row_count: 1,
            fixed: serde_json::Map::new(),
        },
        _ => bail!(
            "the assignment's `{}` draws tokens, so it cannot take cases of {}. Assign it as pipeline.",
            binding.target,
            kata.name
        ),
    };
    binding.checks.push(own_check);
    Ok(())
}

/// A fault of the function itself is a failed check, which is final. Any other cause is a load
/// error, which leaves the grade to the teacher.
fn report_unbound_function(
    request: &EvaluationRequest,
    function: &OwnFunction,
    unsupported: Unsupported,
) -> Result<Report> {
    let evaluator = request.evaluator;
    let kata = evaluator.kata;
    let context = RunContext {
        sandbox: request.runner.sandbox.to_string(),
        confined: request.runner.sandbox.is_complete(),
        ..RunContext::new(request.file.name.clone(), request.file.language)
    };
    let verdict = match unsupported.reason {
        UnsupportedReason::MissingModule | UnsupportedReason::JudgeError => {
            return Err(anyhow!(unsupported.detail));
        }
        UnsupportedReason::NeverReturns => Verdict::Timeout,
        UnsupportedReason::AlwaysRaises => Verdict::Crash,
        // A loop may fail because the judge's model lacks something that a real one has.
        UnsupportedReason::CallFailed if !takes_model(kata) => Verdict::Crash,
        UnsupportedReason::UnknownResult if !takes_model(kata) => Verdict::Fail,
        reason => {
            let kind = match reason {
                UnsupportedReason::NotImplemented => LoadErrorKind::NotImplemented,
                _ => LoadErrorKind::Invalid,
            };
            let error = LoadError::new(kind, unsupported.detail);
            return Ok(Report::from_load_error(
                kata.name,
                evaluator.options.seed,
                context,
                error,
            ));
        }
    };
    let mut report = Report::new(kata.name, evaluator.options.seed, context, verdict);
    let name = format!("calling {} as the assignment specifies", function.path);
    add_failure(&mut report, verdict, name, unsupported.detail);
    Ok(report)
}
