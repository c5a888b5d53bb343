//! Runs one kata's checks on a solution, and builds the report.

#[cfg(test)]
mod binding_tests;
#[cfg(test)]
mod recovery_tests;
mod reproduction;
mod single_check;
#[cfg(test)]
pub(crate) mod tests;

pub use reproduction::{Reproduction, Trigger};
pub use single_check::{CheckName, CheckNameError, find_check};

use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use crate::binding::{Binding, BindingCheck, BindingError, Observe};
use crate::check::budget::{SampleBudget, is_fully_counted};
use crate::check::case_result::Observation;
use crate::check::case_runner::{CaseRunner, FunctionKind};
use crate::check::inconclusive::replace_inconclusive_results;
use crate::check::plan::{Plan, PlannedCheck};
use crate::check::result::{CheckResult, NotRunReason, PassSummary};
use crate::check::scheduler::{self, CheckRun, Scheduler};
use crate::check::{CheckOptions, ProgressCallback, SamplingCounters};
use crate::diagnosis::template::DiagnosisText;
use crate::diagnosis::{Findings, diagnose_failures};
use crate::failure_detail::message::format_check_message;
use crate::failure_detail::note::{format_note, format_slowness_note};
use crate::failure_detail::{build_case_detail, build_detail};
use crate::kata::{self, Kata};
use crate::language::Language;
use crate::report::{Check, Group, Report, RunContext, Sensitivity, Status, Verdict};
use crate::solution::{CallError, LoadError, LoadErrorKind, Solution};
use crate::{seed, stats};

/// One kata's checks for one seed. It can evaluate any number of solutions, from several threads.
pub struct Evaluator {
    pub kata: &'static Kata,
    pub options: CheckOptions,
    plan: OnceLock<Plan>,
}

pub struct Evaluation {
    pub report: Report,
    pub counters: SamplingCounters,
    /// The call that shows the decisive failure.
    pub reproduction: Option<Reproduction>,
}

impl Evaluator {
    pub fn new(kata: &'static Kata, options: CheckOptions) -> Self {
        Self {
            kata,
            options,
            plan: OnceLock::new(),
        }
    }

    /// Returns the evaluator for one of the checks of an existing function.
    pub fn for_binding(
        binding: &Binding,
        check: &BindingCheck,
        mut options: CheckOptions,
    ) -> Result<Self, BindingError> {
        let Some(kata) = kata::lookup(&check.kata) else {
            return Err(BindingError::UnknownKata(check.kata.clone()));
        };
        if kata.is_sampler() == (check.observe == Observe::Result) {
            return Err(BindingError::InvalidObservation {
                kata: check.kata.clone(),
                observe: check.observe,
            });
        }
        options.narrowing = Some(Arc::new(binding.build_narrowing(check, kata.params)?));
        let evaluator = Self::new(kata, options);
        let checks = &evaluator.plan().checks;
        if checks.iter().all(|check| check.group != Group::Random) {
            return Err(BindingError::EmptyDomain(check.kata.clone()));
        }
        Ok(evaluator)
    }

    fn plan(&self) -> &Plan {
        self.plan
            .get_or_init(|| Plan::new(self.kata, &self.options))
    }

    /// Generates the cases now, so that a caller can overlap that with starting the solution.
    pub fn prepare(&self) {
        self.plan();
    }

    pub fn check_names(&self) -> impl Iterator<Item = &str> {
        self.plan().checks.iter().map(|check| check.name.as_str())
    }

    /// The number of instances of a solution that [`Self::run_checks`] needs. Hidden cases get one
    /// of their own.
    pub fn instance_count(&self) -> usize {
        let has_hidden_cases = self.options.extra_cases.iter().any(|case| case.hidden);
        self.options.process_count() + usize::from(has_hidden_cases)
    }

    /// Fails only with [`CallError::Internal`]. Any behaviour of the solution results in a report.
    pub fn run_checks(
        &self,
        context: RunContext,
        solutions: &mut [impl Solution],
        progress: ProgressCallback,
    ) -> Result<Evaluation, CallError> {
        let budget = self.build_budget(solutions[0].capabilities());
        let mut checks: Vec<&PlannedCheck> = self.plan().checks.iter().collect();
        checks.retain(|check| scheduler::is_applicable(check, self.kata, budget));

        let scheduler = Scheduler::new(self.kata, &self.options, &checks, budget, progress);
        let CheckRun {
            results,
            mut counters,
        } = scheduler.run_checks(solutions)?;
        let verdict = compute_verdict(&results);
        if verdict == Verdict::NotStarted {
            let report = self.report_not_started(context);
            return Ok(Evaluation {
                report,
                counters,
                reproduction: None,
            });
        }

        let mut runner = CaseRunner {
            kata: self.kata,
            budget,
            solution: &mut solutions[0],
            rng: seed::derive_rng(self.options.seed, "feedback"),
            counters: &mut counters,
        };
        let verifies_explanation = self.options.verifies_explanation;
        let findings = diagnose_failures(
            &mut runner,
            &checks,
            &results,
            verdict,
            verifies_explanation,
        );
        let findings = findings.as_ref();
        let diagnosis =
            DiagnosisText::new(self.kata, context.language, &checks, &results, findings);
        let decisive_index = findings.map(|findings| findings.decisive_index);
        let results = replace_inconclusive_results(&checks, results, decisive_index);

        let decisive_failure = decisive_index.and_then(|index| results[index].failure());
        let smallest_failure = findings.and_then(|findings| findings.smallest_failure.as_ref());
        let report = Report {
            draws: counters.draw_count,
            mistake: diagnosis.mistakes.first().map(|mistake| mistake.id.clone()),
            diagnosis: diagnosis
                .mistakes
                .first()
                .map(|mistake| mistake.diagnosis.clone()),
            mistakes: diagnosis.mistakes,
            is_fully_explained: findings.is_some_and(|findings| findings.is_fully_explained),
            unexplained: diagnosis.unexplained,
            convention: diagnosis.convention,
            localisation: findings.map_or_default(|findings| findings.localisation.clone()),
            line: decisive_failure.and_then(|failure| failure.error()?.line()),
            checks: self.build_checks(&checks, &results, findings),
            smallest: smallest_failure.map(|result| build_case_detail(self.kata, result)),
            notes: self.list_notes(&checks, &results, verdict),
            sensitivity: self.compute_sensitivity(budget, &checks, &results),
            output: solutions[0].collect_output(),
            ..Report::new(self.kata.name, self.options.seed, context, verdict)
        };
        let reproduction =
            decisive_failure.map(|failure| Reproduction::new(failure, smallest_failure));
        Ok(Evaluation {
            report,
            counters,
            reproduction,
        })
    }

    fn build_checks(
        &self,
        planned_checks: &[&PlannedCheck],
        results: &[CheckResult],
        findings: Option<&Findings>,
    ) -> Vec<Check> {
        let mut checks = Vec::new();
        for (index, (planned, result)) in planned_checks.iter().zip(results).enumerate() {
            let own_findings = findings.filter(|findings| findings.decisive_index == index);
            checks.push(self.build_check(planned, result, own_findings));
        }
        checks
    }

    /// `findings` is present for the decisive check.
    fn build_check(
        &self,
        planned: &PlannedCheck,
        result: &CheckResult,
        findings: Option<&Findings>,
    ) -> Check {
        let (status, tested_case) = match result {
            CheckResult::NotRun(_) => (Status::NotRun, None),
            CheckResult::Passed { passed_cases, .. } => {
                (Status::Passed, passed_cases.iter().exactly_one().ok())
            }
            CheckResult::Failed { failure, .. } => (Status::Failed, failure.case_result()),
        };
        let mut detail = result
            .failure()
            .map(|failure| build_detail(self.kata, failure));
        if let Some(detail) = &mut detail
            && let Some(Findings {
                divergence: Some(chart),
                ..
            }) = findings
        {
            detail.chart = Some(chart.clone());
        }
        Check {
            name: planned.name.clone(),
            group: planned.group,
            status,
            message: format_check_message(result),
            decisive: findings.is_some(),
            is_from_assignment: planned.is_from_assignment,
            hidden: planned.hidden,
            chi_square: tested_case.and_then(|result| result.chi_square),
            detail,
        }
    }

    fn list_notes(
        &self,
        checks: &[&PlannedCheck],
        results: &[CheckResult],
        verdict: Verdict,
    ) -> Vec<String> {
        let mut notes = Vec::new();
        // A note would distract from a failure.
        if verdict == Verdict::Pass {
            for (check, result) in checks.iter().zip(results) {
                notes.extend(format_note(self.kata, check.group, result));
            }
            let visible_results = scheduler::list_visible_results(checks, results);
            let bench_kata = self.options.narrowing.is_none().then_some(self.kata.name);
            notes.extend(format_slowness_note(&visible_results, bench_kata));
        }
        notes
    }

    fn compute_sensitivity(
        &self,
        budget: SampleBudget,
        checks: &[&PlannedCheck],
        results: &[CheckResult],
    ) -> Option<Sensitivity> {
        if FunctionKind::new(self.kata, budget) != FunctionKind::Sampler
            || self.options.examples_only
        {
            return None;
        }
        let mut draw_count = budget.deep_draw_count;
        let mut by_measuring = None;
        for (check, result) in checks.iter().zip(results) {
            let CheckResult::Passed {
                summary,
                passed_cases,
            } = result
            else {
                continue;
            };
            if let PassSummary::Measured { detectable_shift } = summary {
                by_measuring = Some(*detectable_shift);
            }
            if check.group == Group::Frequencies
                && let [case_result] = &passed_cases[..]
                && is_fully_counted(&case_result.case.input)
                && let Observation::Counts(counts) = &case_result.observation
            {
                draw_count = draw_count.min(counts.call_count);
            }
        }
        Some(Sensitivity {
            by_counting: stats::compute_detectable_shift(draw_count),
            by_measuring,
        })
    }

    /// The report on a file whose function still has the starter's body.
    pub fn report_not_started(&self, context: RunContext) -> Report {
        let placeholder = match context.language {
            Language::Rust => "todo!()",
            Language::Python | Language::Torch => "raise NotImplementedError",
        };
        let lesson_command = if self.options.examples_only {
            "judge interview resume".to_owned()
        } else {
            format!("judge show {}", self.kata.name)
        };
        let message = format!(
            "Write `{}` in {}, in place of `{placeholder}`.\nRead the task: {lesson_command}",
            self.kata.function, context.file
        );
        self.report_load_error(
            context,
            LoadError::new(LoadErrorKind::NotImplemented, message),
        )
    }

    /// A report in which no check has run.
    pub fn report_load_error(&self, context: RunContext, error: LoadError) -> Report {
        let result = CheckResult::NotRun(NotRunReason::Skipped);
        let planned_checks = self.plan().checks.iter();
        Report {
            checks: planned_checks
                .map(|planned| self.build_check(planned, &result, None))
                .collect(),
            ..Report::from_load_error(self.kata.name, self.options.seed, context, error)
        }
    }
}

/// Returns `Pass` only if every check passed, or was too slow where that is tolerated.
fn compute_verdict(results: &[CheckResult]) -> Verdict {
    let failures = results.iter().filter_map(CheckResult::failure);
    let mut verdicts = failures.map(|failure| failure.verdict()).collect_vec();
    // A solution that has given a wrong answer is wrong, however long its other calls would take.
    if verdicts.contains(&Verdict::Fail) {
        verdicts.retain(|verdict| *verdict != Verdict::Timeout);
    }
    let Some(worst_verdict) = verdicts.into_iter().max() else {
        let is_passed = |result: &CheckResult| {
            matches!(
                result,
                CheckResult::Passed { .. } | CheckResult::NotRun(NotRunReason::TooSlow)
            )
        };
        let has_passed = !results.is_empty() && results.iter().all(is_passed);
        return if has_passed {
            Verdict::Pass
        } else {
            Verdict::Crash
        };
    };
    let mut case_results = results.iter().flat_map(CheckResult::case_results);
    if worst_verdict == Verdict::NotStarted && case_results.any(|result| !result.is_failure()) {
        // The function is started, and only some of its branches are not implemented.
        return Verdict::Fail;
    }
    worst_verdict
}
