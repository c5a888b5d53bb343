//! Assigns the checks to a solution's processes, and runs them.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use super::budget::{SampleBudget, SampleSize};
use super::case_runner::{CaseRunner, FunctionKind, SamplingCounters};
use super::distribution::step_widths;
use super::plan::{CheckKind, PlannedCheck};
use super::result::{CheckResult, Failure, NotRunReason};
use super::{CheckOptions, ProgressCallback, determinism, parameter_range, rng_boundaries};
use crate::input::narrowing::GeneratorAccess;
use crate::kata::Kata;
use crate::report::Group;
use crate::seed;
use crate::solution::{CallError, Solution};

/// A large check of up to this many elements may precede a costly confirmation.
const MAX_EARLY_ELEMENT_COUNT: usize = 30_000;
/// A process that has been charged more than this is too slow for that: it could use up the run's time.
const MAX_EARLY_CHARGED_TIME: Duration = Duration::from_secs(2);

/// The checks of one stage end before those of the next start.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The examples, and the check whose failure reduces the later samples.
    First,
    Small,
    /// These need every process or the earlier results.
    Dependent,
    /// These may use up the time of the run, or terminate a process without failing.
    Large,
    /// These make no call.
    Passive,
}

impl Stage {
    fn from_check(check: &PlannedCheck) -> Self {
        match check.kind {
            CheckKind::ArgumentsUnmodified => Self::Passive,
            CheckKind::ExtremeDraws => Self::Large,
            kind if kind.is_final() => Self::Dependent,
            _ if check.tolerates_timeout() => Self::Large,
            CheckKind::CallOrder => Self::First,
            _ if check.group == Group::Examples => Self::First,
            _ => Self::Small,
        }
    }
}

/// Returns false for a check that needs more control of the generator than the function allows.
pub(crate) fn is_applicable(check: &PlannedCheck, kata: &Kata, budget: SampleBudget) -> bool {
    let is_sampler = FunctionKind::new(kata, budget) == FunctionKind::Sampler;
    let access = budget.capabilities.generator_access;
    match check.kind {
        CheckKind::RareDraws | CheckKind::ExtremeDraws => {
            is_sampler && access == GeneratorAccess::ForcedWords
        }
        CheckKind::Bisection => {
            is_sampler
                && (access == GeneratorAccess::ForcedWords
                    || budget.capabilities.can_observe_distribution)
        }
        CheckKind::SeedDependence => is_sampler && access >= GeneratorAccess::Seed,
        CheckKind::CallOrder | CheckKind::Replay | CheckKind::NewProcess => {
            !is_sampler || access >= GeneratorAccess::Seed
        }
        CheckKind::CompareResults(_)
        | CheckKind::FullMass
        | CheckKind::ParameterRange
        | CheckKind::ArgumentsUnmodified => true,
    }
}

/// `results` correspond to `checks`.
pub(crate) fn list_visible_results<'a>(
    checks: &[&PlannedCheck],
    results: &'a [CheckResult],
) -> Vec<&'a CheckResult> {
    let pairs = checks.iter().zip(results);
    pairs
        .filter_map(|(check, result)| (!check.hidden).then_some(result))
        .collect()
}

fn is_timeout(result: &CheckResult) -> bool {
    matches!(result.error(), Some(CallError::Timeout(_)))
}

fn is_unrepeatable(result: &CheckResult) -> bool {
    matches!(result.failure(), Some(Failure::Unrepeatable { .. }))
}

/// Returns the element count of a large check's input, and `None` for any other check.
fn get_large_size(check: &PlannedCheck) -> Option<usize> {
    if !check.tolerates_timeout() {
        return None;
    }
    Some(check.cases[0].input.estimate_element_count())
}

pub(crate) struct Scheduler<'a> {
    kata: &'static Kata,
    options: &'a CheckOptions,
    checks: &'a [&'a PlannedCheck],
    budget: SampleBudget,
    report_progress: ProgressCallback<'a>,
    total_cost: u64,
    finished_cost: AtomicU64,
    /// Set after a fatal error. The remaining checks are then skipped in every process.
    is_aborted: AtomicBool,
}

/// The results of some checks, and the sampling that they took.
pub(crate) struct CheckRun {
    pub results: Vec<CheckResult>,
    pub counters: SamplingCounters,
}

/// What the stages so far have produced.
struct RunState {
    /// One for each check.
    results: Vec<CheckResult>,
    /// One for each process.
    counters: Vec<SamplingCounters>,
    budget: SampleBudget,
}

/// One process during one stage.
struct Worker<'a, S> {
    solution: &'a mut S,
    counters: &'a mut SamplingCounters,
    budget: SampleBudget,
}

impl<'a> Scheduler<'a> {
    pub(crate) fn new(
        kata: &'static Kata,
        options: &'a CheckOptions,
        checks: &'a [&'a PlannedCheck],
        budget: SampleBudget,
        report_progress: ProgressCallback<'a>,
    ) -> Self {
        Self {
            kata,
            options,
            checks,
            budget,
            report_progress,
            total_cost: checks.iter().map(|check| check.estimate_cost(budget)).sum(),
            finished_cost: AtomicU64::new(0),
            is_aborted: AtomicBool::new(false),
        }
    }

    /// Returns one result for each check, in the order of the plan. Fails only with
    /// [`CallError::Internal`].
    pub(crate) fn run_checks(
        &self,
        solutions: &mut [impl Solution],
    ) -> Result<CheckRun, CallError> {
        let mut state = RunState {
            results: Vec::new(),
            counters: vec![SamplingCounters::default(); solutions.len()],
            budget: self.budget,
        };
        state.results.resize_with(self.checks.len(), || {
            CheckResult::NotRun(NotRunReason::Skipped)
        });

        self.run_in_parallel(solutions, &self.list_checks(Stage::First), &mut state);
        // An unrepeatable sampler cannot be recovered, and no count could change its verdict.
        if !self.options.is_graded && state.results.iter().any(is_unrepeatable) {
            state.budget = self.budget.reduce_draw_counts();
        }
        self.run_in_parallel(solutions, &self.list_checks(Stage::Small), &mut state);

        let mut large_indices = self.list_checks(Stage::Large);
        // A token that is dropped for its small probability shows in a few draws of a large case.
        let visible_results = list_visible_results(self.checks, &state.results);
        if step_widths::has_costly_confirmation(&visible_results, self.budget)
            && solutions[0].get_charged_time() <= MAX_EARLY_CHARGED_TIME
        {
            let is_early = |index: &mut usize| {
                get_large_size(self.checks[*index])
                    .is_some_and(|size| size <= MAX_EARLY_ELEMENT_COUNT)
            };
            let early_indices: Vec<usize> = large_indices.extract_if(.., is_early).collect();
            self.run_in_parallel(solutions, &early_indices, &mut state);
        }
        self.run_in_sequence(solutions, &self.list_checks(Stage::Dependent), &mut state);
        self.run_in_parallel(solutions, &large_indices, &mut state);
        self.run_in_sequence(solutions, &self.list_checks(Stage::Passive), &mut state);

        for result in &state.results {
            if let Some(error @ CallError::Internal(_)) = result.error() {
                return Err(error.clone());
            }
        }
        let mut counters = SamplingCounters::default();
        for process_counters in state.counters {
            counters += process_counters;
        }
        Ok(CheckRun {
            results: state.results,
            counters,
        })
    }

    fn list_checks(&self, stage: Stage) -> Vec<usize> {
        (0..self.checks.len())
            .filter(|index| Stage::from_check(self.checks[*index]) == stage)
            .collect()
    }

    /// Like `run_in_parallel`, for checks that need every process or the earlier results.
    fn run_in_sequence(
        &self,
        solutions: &mut [impl Solution],
        indices: &[usize],
        state: &mut RunState,
    ) {
        let (first_process, other_processes) = solutions[..self.options.process_count()]
            .split_first_mut()
            .expect("there are at least two processes");
        let mut worker = Worker {
            solution: first_process,
            counters: &mut state.counters[0],
            budget: state.budget,
        };
        for &index in indices {
            state.results[index] = self.run_check(
                self.checks[index],
                &mut worker,
                other_processes,
                &list_visible_results(self.checks, &state.results),
            );
        }
    }

    /// Runs the checks at `indices`, and stores each result at the same index of `state.results`.
    fn run_in_parallel(
        &self,
        solutions: &mut [impl Solution],
        indices: &[usize],
        state: &mut RunState,
    ) {
        let assignments = self.assign_checks(indices);
        let mut workers = Vec::new();
        for (solution, counters) in solutions.iter_mut().zip(&mut state.counters) {
            workers.push(Worker {
                solution,
                counters,
                budget: state.budget,
            });
        }
        let worker_results = self.run_workers(workers, &assignments);
        for (check_indices, results) in assignments.iter().zip(worker_results) {
            for (index, result) in check_indices.iter().zip(results) {
                state.results[*index] = result;
            }
        }
    }

    /// Returns the check indices for each process. Checks are assigned, in descending cost, to the
    /// process with the lowest total cost. Hidden cases get an additional process, so that a
    /// solution cannot repeat their inputs in output that a student reads.
    fn assign_checks(&self, indices: &[usize]) -> Vec<Vec<usize>> {
        let (hidden_indices, mut visible_indices): (Vec<usize>, Vec<usize>) = indices
            .iter()
            .partition(|index| self.checks[**index].hidden);
        visible_indices.sort_by_cached_key(|index| {
            let check = self.checks[*index];
            // Extreme draws go to process 0, so they precede every large check on one thread too.
            let is_extreme = matches!(check.kind, CheckKind::ExtremeDraws);
            Reverse((is_extreme, check.estimate_cost(self.budget)))
        });

        let process_count = self.options.process_count();
        let mut assignments = vec![Vec::new(); process_count];
        let mut process_costs = vec![0; process_count];
        for index in visible_indices {
            let process = (0..process_count)
                .min_by_key(|process| process_costs[*process])
                .expect("there are at least two processes");
            process_costs[process] += self.checks[index].estimate_cost(self.budget);
            assignments[process].push(index);
        }
        for check_indices in &mut assignments {
            // Large checks run in ascending size, because the first timeout ends them.
            check_indices.sort_by_key(|index| (get_large_size(self.checks[*index]), *index));
        }
        if !hidden_indices.is_empty() {
            assignments.push(hidden_indices);
        }
        assignments
    }

    /// Returns, for each of `assignments`, the results of its checks.
    fn run_workers(
        &self,
        workers: Vec<Worker<impl Solution>>,
        assignments: &[Vec<usize>],
    ) -> Vec<Vec<CheckResult>> {
        let jobs = workers.into_iter().zip(assignments);
        if self.options.single_threaded {
            return jobs
                .map(|(worker, check_indices)| self.run_worker(worker, check_indices))
                .collect();
        }
        thread::scope(|scope| {
            let mut handles = Vec::new();
            for (worker, check_indices) in jobs {
                handles.push(scope.spawn(|| self.run_worker(worker, check_indices)));
            }
            handles
                .into_iter()
                .map(|handle| handle.join().expect("a check does not panic"))
                .collect()
        })
    }

    fn run_worker(
        &self,
        mut worker: Worker<impl Solution>,
        check_indices: &[usize],
    ) -> Vec<CheckResult> {
        let mut results = Vec::new();
        for index in check_indices {
            let result = self.run_check(self.checks[*index], &mut worker, &mut [], &[]);
            if matches!(result, CheckResult::NotRun(NotRunReason::TooSlow)) {
                // The remaining checks of this process are at least as large.
                results.resize_with(check_indices.len(), || {
                    CheckResult::NotRun(NotRunReason::TooSlow)
                });
                break;
            }
            results.push(result);
        }
        results
    }

    /// `other_processes` and `earlier_results` are empty except in `run_in_sequence`.
    fn run_check<S: Solution>(
        &self,
        check: &PlannedCheck,
        worker: &mut Worker<S>,
        other_processes: &mut [S],
        earlier_results: &[&CheckResult],
    ) -> CheckResult {
        if self.is_aborted.load(Ordering::Relaxed) {
            return CheckResult::NotRun(NotRunReason::Skipped);
        }
        let runner = &mut CaseRunner {
            kata: self.kata,
            budget: worker.budget,
            solution: worker.solution,
            rng: seed::derive_rng(self.options.seed, &check.name),
            counters: worker.counters,
        };
        let cases = &check.cases;
        let result = match check.kind {
            CheckKind::CompareResults(sample_size) => {
                let result = CheckResult::from_cases(
                    cases.iter().map(|case| runner.run_case(case, sample_size)),
                );
                if check.group == Group::Determinism {
                    result.mark_error_incidental()
                } else {
                    result
                }
            }
            CheckKind::FullMass => CheckResult::from_cases(
                cases
                    .iter()
                    .map(|case| runner.run_case(case, SampleSize::Minimal)),
            ),
            CheckKind::ParameterRange => parameter_range::check_parameter_range(runner, cases),
            CheckKind::RareDraws => rng_boundaries::check_rare_draws(runner, cases),
            CheckKind::ExtremeDraws => {
                rng_boundaries::check_extreme_draws(runner, cases, self.options.strict)
            }
            CheckKind::CallOrder => determinism::check_call_order(runner, cases),
            CheckKind::Replay => determinism::check_replay(runner, cases, None),
            CheckKind::NewProcess => {
                determinism::check_replay(runner, cases, Some(&mut other_processes[0]))
            }
            CheckKind::SeedDependence => determinism::check_seed_dependence(runner, &cases[0]),
            CheckKind::ArgumentsUnmodified => {
                determinism::check_arguments_unmodified(runner, other_processes)
            }
            CheckKind::Bisection => step_widths::check_step_widths(runner, cases, earlier_results),
        };
        if check.tolerates_timeout() && is_timeout(&result) {
            return CheckResult::NotRun(NotRunReason::TooSlow);
        }
        if result.error().is_some_and(CallError::is_fatal) {
            self.is_aborted.store(true, Ordering::Relaxed);
        }
        let cost = check.estimate_cost(self.budget);
        let finished_cost = self.finished_cost.fetch_add(cost, Ordering::Relaxed) + cost;
        (self.report_progress)(finished_cost, self.total_cost);
        result
    }
}
