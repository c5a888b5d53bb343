//! Runs one check of a kata, and records what one call on its input prints.

use std::{fmt, slice};

use itertools::Itertools;
use judge_driver::CallBatch;

use super::{Evaluation, Evaluator, Reproduction, Trigger, compute_verdict};
use crate::check::ProgressCallback;
use crate::check::budget::SampleBudget;
use crate::check::case_runner::FunctionKind;
use crate::check::plan::{CheckKind, PlannedCheck};
use crate::check::scheduler::{CheckRun, Scheduler, is_applicable};
use crate::format::escape_control_characters;
use crate::report::{Group, Report, RunContext, Verdict};
use crate::solution::{CallError, Capabilities, Solution};

/// A check as a report shows it.
pub struct CheckName {
    pub group: Group,
    pub name: String,
}

impl fmt::Display for CheckName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}  {}", self.group, self.name)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CheckNameError {
    #[error("no check has `{query}` in its name. The checks are:\n  {}", names.join("\n  "))]
    Unknown { query: String, names: Vec<String> },
    #[error("several checks have `{query}` in their names:\n  {}", names.join("\n  "))]
    Ambiguous { query: String, names: Vec<String> },
}

/// Returns the index of the check whose name is `query`, or else of the only one whose group and
/// name contain it. Letter case, spacing and the ellipsis of a shortened name are ignored.
pub fn find_check(checks: &[CheckName], query: &str) -> Result<usize, CheckNameError> {
    let normalise = |text: &str| text.to_lowercase().split_whitespace().join(" ");
    let pattern = normalise(query.trim_end_matches('…'));
    let mut matching_indices = Vec::new();
    for (index, check) in checks.iter().enumerate() {
        let full_name = normalise(&check.to_string());
        if normalise(&check.name) == pattern || full_name == pattern {
            return Ok(index);
        }
        if full_name.contains(&pattern) {
            matching_indices.push(index);
        }
    }
    let query = query.to_owned();
    match matching_indices[..] {
        [index] => Ok(index),
        [] => {
            let names = checks.iter().map(CheckName::to_string).collect();
            Err(CheckNameError::Unknown { query, names })
        }
        _ => {
            let matching_checks = matching_indices.iter().map(|index| &checks[*index]);
            let names = matching_checks.map(CheckName::to_string).collect();
            Err(CheckNameError::Ambiguous { query, names })
        }
    }
}

impl Evaluator {
    /// Returns the checks that [`Self::run_single_check`] can run. A hidden case is not among them.
    pub fn list_selectable_checks(&self) -> Vec<CheckName> {
        let checks = self.iter_selectable_checks();
        checks
            .map(|check| CheckName {
                group: check.group,
                name: check.name.clone(),
            })
            .collect()
    }

    fn iter_selectable_checks(&self) -> impl Iterator<Item = &PlannedCheck> {
        // No solution has been started, so this assumes the back end that allows the most checks.
        let budget = self.build_budget(Capabilities::TORCH);
        let checks = self.plan().checks.iter();
        checks.filter(move |check| !check.hidden && is_applicable(check, self.kata, budget))
    }

    /// `capabilities` are those of the solution's back end.
    pub(super) fn build_budget(&self, mut capabilities: Capabilities) -> SampleBudget {
        if let Some(narrowing) = &self.options.narrowing {
            capabilities = capabilities.narrow(narrowing);
        }
        SampleBudget::new(capabilities, self.options.thorough)
    }

    /// Returns a report with one check and no diagnosis, for which one check is too little evidence.
    /// `index` refers to [`Self::list_selectable_checks`].
    ///
    /// `solutions` has one instance more than [`Self::instance_count`]. The last makes a single call
    /// on the check's input, whose printed text is the report's `output`.
    pub fn run_single_check(
        &self,
        index: usize,
        context: RunContext,
        solutions: &mut [impl Solution],
        progress: ProgressCallback,
    ) -> Result<Evaluation, CallError> {
        let (spare_solution, solutions) = solutions.split_last_mut().expect("a spare instance");
        let selected = self.iter_selectable_checks().nth(index);
        let selected = selected.expect("an index of a selectable check");
        let budget = self.build_budget(solutions[0].capabilities());
        if !is_applicable(selected, self.kata, budget) {
            let message = format!("`{}` does not apply to this function", selected.name);
            return Err(CallError::Internal(message));
        }
        let mut checks = self.list_prerequisites(selected);
        checks.retain(|check| is_applicable(check, self.kata, budget));
        checks.push(selected);
        let scheduler = Scheduler::new(self.kata, &self.options, &checks, budget, progress);
        let CheckRun { results, counters } = scheduler.run_checks(solutions)?;
        let result = results.last().expect("one result for each check");
        let verdict = compute_verdict(slice::from_ref(result));
        if verdict == Verdict::NotStarted {
            return Ok(Evaluation {
                report: self.report_not_started(context),
                counters,
                reproduction: None,
            });
        }

        let reproduction = match result.failure() {
            Some(failure) => Some(Reproduction::new(failure, None)),
            None => selected.cases.first().map(|case| Reproduction {
                input: case.input.clone(),
                trigger: Trigger::Call,
            }),
        };
        let mut report = Report {
            draws: counters.draw_count,
            line: result.error().and_then(CallError::line),
            checks: vec![self.build_check(selected, result, None)],
            ..Report::new(self.kata.name, self.options.seed, context, verdict)
        };
        if let Some(reproduction) = &reproduction {
            report.output = self.record_output(spare_solution, reproduction, budget)?;
            if result.failure().is_none() {
                let input = escape_control_characters(&reproduction.input.to_string());
                report.notes.push(format!("The first input is {input}."));
            }
        }
        Ok(Evaluation {
            report,
            counters,
            reproduction,
        })
    }

    /// Returns the checks whose calls `selected` examines.
    fn list_prerequisites(&self, selected: &PlannedCheck) -> Vec<&PlannedCheck> {
        if !matches!(
            selected.kind,
            CheckKind::ArgumentsUnmodified | CheckKind::Bisection
        ) {
            return Vec::new();
        }
        let checks = self.iter_selectable_checks();
        checks.filter(|check| !check.kind.is_final()).collect()
    }

    /// Makes one call, and returns what it printed. Fails only with [`CallError::Internal`].
    fn record_output(
        &self,
        solution: &mut impl Solution,
        reproduction: &Reproduction,
        budget: SampleBudget,
    ) -> Result<String, CallError> {
        let input = &reproduction.input;
        let seed = self.options.seed;
        let calls = match reproduction.trigger {
            Trigger::ForcedWord(word) => CallBatch::Forced {
                seed,
                words: vec![word],
                word_index: 0,
            },
            _ => CallBatch::Stream { seed, count: 1 },
        };
        let error = match FunctionKind::new(self.kata, budget) {
            FunctionKind::Deterministic => solution.call(input).err(),
            FunctionKind::Filter => solution.recover_distribution(input).err(),
            FunctionKind::Sampler if self.kata.is_sequence_sampler() => {
                solution.draw_sequences(input, &calls).err()
            }
            FunctionKind::Sampler => solution.draw(input, &calls).err(),
        };
        if let Some(error @ CallError::Internal(_)) = error {
            return Err(error);
        }
        Ok(solution.collect_output())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::CheckOptions;
    use crate::kata;

    #[test]
    fn check_is_found_by_any_unique_part_of_its_name() {
        let evaluator = Evaluator::new(kata::find("greedy").unwrap(), CheckOptions::default());
        let checks = evaluator.list_selectable_checks();
        assert_eq!(checks.len(), evaluator.plan().checks.len());
        for (index, check) in checks.iter().enumerate() {
            let actual_index = find_check(&checks, &check.to_string()).unwrap();
            assert_eq!(actual_index, index, "{check}");
        }
        for query in ["the cat sat on the mat", "Examples the CAT sat o…"] {
            assert_eq!(find_check(&checks, query).unwrap(), 0, "{query}");
        }
        assert!(matches!(
            find_check(&checks, "the same answer"),
            Err(CheckNameError::Ambiguous { names, .. }) if names.len() == 3
        ));
        assert!(matches!(
            find_check(&checks, "no such name"),
            Err(CheckNameError::Unknown { .. })
        ));
    }
}
