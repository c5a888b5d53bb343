//! Lists the checks of one run, with their inputs and expected results.

mod batch_size;
mod determinism;
mod existing_code;
mod parameter_range;

use std::sync::Arc;

use decoding_katas::CaseText;

use super::budget::{SampleBudget, SampleSize, Workload};
use super::determinism::{CALLS_PER_CASE, compute_replay_draw_count};
use super::distribution::recovery;
use super::domain::InputDomain;
use super::{Case, CheckOptions};
use crate::input::{CountRole, Input, InputProfile, StageOrder};
use crate::kata::Kata;
use crate::report::Group;
use crate::seed;
use crate::stats::ExpectedDistribution;

/// Seeds the inputs that are the same in every run. It is outside the range of run seeds.
const FIXED_SEED: u64 = seed::UPPER_BOUND;
/// A larger case of the manifest is not reused by the forced-draw and replay checks.
const MAX_REUSED_ELEMENT_COUNT: usize = 2_000;
/// A right solution may reach a time limit on a larger vocabulary, or on more rows.
const MAX_TIMED_VOCABULARY_SIZE: usize = 1_024;
const MAX_TIMED_ROW_COUNT: usize = 512;
const MAX_BISECTED_VOCABULARY_SIZE: usize = 8;

pub(crate) struct Plan {
    pub checks: Vec<PlannedCheck>,
}

pub(crate) struct PlannedCheck {
    pub name: String,
    pub group: Group,
    pub is_from_assignment: bool,
    pub hidden: bool,
    pub kind: CheckKind,
    pub cases: Vec<Arc<Case>>,
}

#[derive(Clone, Copy)]
pub(crate) enum CheckKind {
    /// Compares the answer or the token counts of each case with the expected result.
    CompareResults(SampleSize),
    /// Runs `check::parameter_range`.
    ParameterRange,
    /// Compares results like `Try`, on many inputs whose cumulative threshold is 1.
    FullMass,
    RareDraws,
    ExtremeDraws,
    CallOrder,
    Replay,
    NewProcess,
    SeedDependence,
    ArgumentsUnmodified,
    Bisection,
}

impl CheckKind {
    /// Returns true for a check that needs the other checks' results or processes, or that may
    /// terminate a process without failing.
    pub(crate) fn is_final(self) -> bool {
        matches!(
            self,
            Self::NewProcess | Self::ArgumentsUnmodified | Self::Bisection | Self::ExtremeDraws
        )
    }

    fn estimate_workload(self, case: &Case, budget: SampleBudget) -> Workload {
        let estimate_sampling =
            |draw_count| recovery::estimate_workload(budget.capabilities, case, draw_count);
        match self {
            Self::CallOrder => Workload::new(2 * CALLS_PER_CASE, 2 * CALLS_PER_CASE),
            _ if case.expected_distributions().is_empty() => Workload::new(1, 1),
            Self::CompareResults(sample_size) => {
                estimate_sampling(budget.compute_draw_count(&case.input, sample_size))
            }
            Self::ParameterRange => {
                estimate_sampling(super::parameter_range::compute_draw_count(case))
            }
            Self::FullMass => Workload::new(
                1,
                budget.compute_draw_count(&case.input, SampleSize::Minimal),
            ),
            Self::RareDraws | Self::ExtremeDraws => Workload::new(2, 2),
            Self::Replay | Self::NewProcess | Self::SeedDependence => {
                Workload::new(2, 2 * compute_replay_draw_count(&case.input))
            }
            Self::Bisection | Self::ArgumentsUnmodified => Workload::new(0, 0),
        }
    }
}

impl PlannedCheck {
    /// An assignment sets limits together with its cases, so those must finish.
    pub(crate) fn tolerates_timeout(&self) -> bool {
        matches!(self.kind, CheckKind::CompareResults(_))
            && !self.is_from_assignment
            && self.cases.iter().all(|case| is_large(&case.input))
    }

    /// Estimates the check's duration in nanoseconds.
    pub(crate) fn estimate_cost(&self, budget: SampleBudget) -> u64 {
        let mut total = 0;
        for case in &self.cases {
            let workload = self.kind.estimate_workload(case, budget);
            total += budget.estimate_workload_cost(&case.input, workload);
        }
        total
    }
}

fn is_large(input: &Input) -> bool {
    input.vocabulary_size().min(input.estimate_element_count()) > MAX_TIMED_VOCABULARY_SIZE
        || input.row_count() > MAX_TIMED_ROW_COUNT
}

/// Returns true if `input` may be used in a check that must finish. An existing function was not
/// written for the kata's range of sizes, so it gets no large input there.
fn is_allowed_in_timed_check(input: &Input) -> bool {
    input.narrowing.is_none() || !is_large(input)
}

impl Plan {
    pub(crate) fn new(kata: &Kata, options: &CheckOptions) -> Self {
        let manifest = kata.get_manifest();
        let mut plan = Self { checks: Vec::new() };
        let domain = InputDomain {
            kata,
            narrowing: options.narrowing.as_ref(),
        };
        let examples = plan.add_manifest_checks(domain, Group::Examples, &manifest.examples);
        if options.examples_only {
            return plan;
        }

        let boundaries = plan.add_manifest_checks(domain, Group::Boundaries, &manifest.boundaries);
        let mut small_cases = [examples, boundaries].concat();
        small_cases.retain(|case| {
            case.input.estimate_element_count() <= MAX_REUSED_ELEMENT_COUNT
                && is_allowed_in_timed_check(&case.input)
        });
        plan.add_batch_size_check(domain);
        plan.add_assignment_checks(domain, options);
        if domain.narrowing.is_some() {
            plan.add_existing_code_checks(domain);
        }
        if kata.is_sampler() {
            plan.add_forced_draw_checks(domain, &small_cases);
        } else {
            plan.add_fixed_input_check(domain);
        }
        plan.add_parameter_range_checks(domain);
        plan.add_random_input_checks(domain, options.seed);
        plan.add_determinism_checks(domain, small_cases);

        let mut frequencies =
            plan.add_manifest_checks(domain, Group::Frequencies, &manifest.frequencies);
        if kata.is_sampler() {
            // Only one random word of a call can be forced, so a loop must have one step.
            frequencies.retain(|case| {
                case.input.vocabulary_size() <= MAX_BISECTED_VOCABULARY_SIZE
                    && case.input.get_count(CountRole::StepCount) == 1
            });
            let name = "each step of the draw has its width";
            plan.add_check(Group::Frequencies, name, CheckKind::Bisection, frequencies);
        }
        if let Some(narrowing) = domain.narrowing {
            plan.limit_coverage(narrowing.coverage);
        }
        plan
    }

    /// Omits a check for which the domain has no case, since it could not fail.
    fn add_check(&mut self, group: Group, name: &str, kind: CheckKind, cases: Vec<Arc<Case>>) {
        if cases.is_empty() && !matches!(kind, CheckKind::ArgumentsUnmodified) {
            return;
        }
        self.checks.push(PlannedCheck {
            name: name.to_owned(),
            group,
            is_from_assignment: false,
            hidden: false,
            kind,
            cases,
        });
    }

    /// Adds one check for each of `definitions` that has a counterpart in `domain`, and returns
    /// their cases.
    fn add_manifest_checks(
        &mut self,
        domain: InputDomain,
        group: Group,
        definitions: &[CaseText],
    ) -> Vec<Arc<Case>> {
        let kind = CheckKind::CompareResults(match group {
            Group::Frequencies => SampleSize::Deep,
            _ => SampleSize::Normal,
        });
        let mut cases: Vec<Arc<Case>> = Vec::new();
        for (number, definition) in (1..).zip(definitions) {
            let written_input = parse_definition(domain.kata, definition);
            let Some(input) = domain.adapt_input(written_input.clone()) else {
                continue;
            };
            let is_changed = input.narrowing.is_some() && input.values != written_input.values;
            if is_changed && cases.iter().any(|case| case.input.values == input.values) {
                continue;
            }
            let case = Case::new(domain.kata, input);
            let name = if is_changed || has_changed_expectation(&case) {
                format!("input {number} of the {group}, adapted")
            } else {
                definition.name.clone()
            };
            self.add_check(group, &name, kind, vec![case.clone()]);
            cases.push(case);
        }
        cases
    }

    fn add_assignment_checks(&mut self, domain: InputDomain, options: &CheckOptions) {
        for extra_case in &options.extra_cases {
            let Some(input) = domain.adapt_input(extra_case.input.clone()) else {
                continue;
            };
            self.checks.push(PlannedCheck {
                name: extra_case.name.clone(),
                group: Group::Boundaries,
                is_from_assignment: true,
                hidden: extra_case.hidden,
                kind: CheckKind::CompareResults(SampleSize::Normal),
                cases: vec![Case::new(domain.kata, input)],
            });
        }
    }

    fn add_forced_draw_checks(&mut self, domain: InputDomain, small_cases: &[Arc<Case>]) {
        // Only some inputs have a rounded sum below 1. Fixed inputs keep the verdict independent
        // of the seed.
        let mut cases = small_cases.to_vec();
        for profile in [
            InputProfile::Plain,
            InputProfile::Zeros,
            InputProfile::Longer,
        ] {
            cases.extend(generate_cases(domain, profile, 8, FIXED_SEED));
        }
        let name = "a draw just above 0 or just below 1";
        self.add_check(Group::Boundaries, name, CheckKind::RareDraws, cases.clone());
        let name = "the generator's smallest and largest word";
        self.add_check(Group::Boundaries, name, CheckKind::ExtremeDraws, cases);
    }

    /// Fixed inputs keep the verdict on a rarely triggered bug independent of the seed.
    fn add_fixed_input_check(&mut self, domain: InputDomain) {
        let cases =
            InputProfile::ALL.map(|profile| generate_cases(domain, profile, 25, FIXED_SEED));
        let kind = CheckKind::CompareResults(SampleSize::Light);
        self.add_check(
            Group::Boundaries,
            "a hundred assorted inputs",
            kind,
            cases.concat(),
        );
    }

    fn add_random_input_checks(&mut self, domain: InputDomain, seed: u64) {
        let case_count = if domain.kata.is_sampler() { 2 } else { 12 };
        for profile in InputProfile::ALL {
            let cases = generate_cases(domain, profile, case_count, seed);
            // Such a function receives no probability of 0, so these inputs are not sparse.
            if profile == InputProfile::Zeros
                && cases.iter().any(|case| case.input.is_converted_to_probs())
            {
                continue;
            }
            let kind = CheckKind::CompareResults(SampleSize::Light);
            self.add_check(Group::Random, profile.check_name(), kind, cases);
        }
    }
}

/// Returns the name and the input of each of a kata's worked examples.
pub fn parse_examples(kata: &Kata) -> Vec<(String, Input)> {
    let examples = kata.get_manifest().examples.iter();
    examples
        .map(|definition| (definition.name.clone(), parse_definition(kata, definition)))
        .collect()
}

fn parse_definition(kata: &Kata, definition: &CaseText) -> Input {
    Input::parse(kata.params, &definition.arguments).unwrap_or_else(|error| {
        panic!(
            "katas/{}/kata.toml, {}: {error}",
            kata.name, definition.name
        )
    })
}

/// Returns true if a narrowing accepts other results than the name of a written case may promise.
fn has_changed_expectation(case: &Case) -> bool {
    let input = &case.input;
    let has_choice = |row: &ExpectedDistribution| row.min_kept_count < row.max_kept_count;
    let is_order_changed =
        input.stage_order != StageOrder::default() && input.get("temperature").is_some();
    input.narrowing.is_some()
        && !is_large(input)
        && (is_order_changed || case.expected_distributions().iter().any(has_choice))
}

fn build_cases(domain: InputDomain, definitions: &[CaseText]) -> Vec<Arc<Case>> {
    definitions
        .iter()
        .filter_map(|definition| domain.adapt_input(parse_definition(domain.kata, definition)))
        .map(|input| Case::new(domain.kata, input))
        .collect()
}

fn generate_cases(
    domain: InputDomain,
    profile: InputProfile,
    count: usize,
    seed: u64,
) -> Vec<Arc<Case>> {
    let mut rng = seed::derive_rng(seed, profile.seed_label());
    (0..count)
        .map_while(|_| domain.generate_input(profile, &mut rng))
        .map(|input| Case::new(domain.kata, input))
        .collect()
}
