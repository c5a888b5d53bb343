//! Finds the condition under which a solution fails, by varying one aspect of a failing input.

use std::cmp::Reverse;

use itertools::{Itertools, MinMaxResult};

use super::factor::Quantity;
use crate::check::Case;
use crate::check::budget::SampleSize;
use crate::check::case_result::CaseResult;
use crate::check::case_runner::{CaseRunner, FunctionKind};
use crate::check::domain::InputDomain;
use crate::format::{escape_control_characters, format_count};
use crate::input::Input;
use crate::input::property::{self, Property};

/// The properties that no quantity covers.
static PROPERTIES: [&Property; 6] = [
    &property::IMPOSSIBLE_TOKENS,
    &property::TIES,
    &property::UNSORTED_VALUES,
    &property::EXTREME_LOGITS,
    &property::REPEATED_TOKENS,
    &property::EOS_TOKEN,
];

const MAX_CONDITION_COUNT: usize = 2;
const MAX_PROBE_COUNT: usize = 32;
/// The nominal duration of all probes, in nanoseconds.
const PROBE_BUDGET: u64 = 150_000_000;

#[derive(Clone, Copy)]
enum Factor {
    Quantity(Quantity),
    Property(&'static Property),
}

#[derive(PartialEq)]
enum Outcome {
    Pass,
    Fail,
    /// The input is invalid or over the budget, or a bias was measured and not confirmed.
    Unknown,
}

/// Returns a sentence for each change to the input of `failed_result` with which the solution
/// passes. `results` are those of all visible cases, and suggest which changes to try first.
pub(in crate::diagnosis) fn find_conditions(
    runner: &mut CaseRunner,
    failed_result: &CaseResult,
    results: &[&CaseResult],
) -> Vec<String> {
    let input = &failed_result.case.input;
    let mut prober = Prober::new(runner, input);
    let is_reproducible = prober.is_reproducible();
    let mut sentences = Vec::new();
    for (factor, excluded_count) in rank_factors(input, results) {
        if !is_reproducible
            || sentences.len() == MAX_CONDITION_COUNT
            || excluded_count == 0 && !sentences.is_empty()
        {
            break;
        }
        sentences.extend(match factor {
            Factor::Quantity(quantity) => prober.find_boundary(quantity),
            Factor::Property(property) => prober.test_property(property),
        });
    }
    if sentences.is_empty() {
        sentences.extend(describe_failing_sizes(results));
    }
    sentences
        .iter()
        .map(|sentence| escape_control_characters(sentence))
        .collect()
}

/// Returns true if the solution, which fails on `input`, passes once `property` is removed. Returns
/// `None` if that cannot be established.
pub(in crate::diagnosis) fn passes_without(
    runner: &mut CaseRunner,
    input: &Input,
    property: &Property,
) -> Option<bool> {
    let mut prober = Prober::new(runner, input);
    match prober.run_probe((property.remove)(input)) {
        Outcome::Pass if prober.is_reproducible() => Some(true),
        Outcome::Fail => Some(false),
        _ => None,
    }
}

/// Pairs each factor with the number of passed cases that it separates from all the failed ones,
/// in descending order. A property is listed only if every failed case has it.
fn rank_factors(input: &Input, results: &[&CaseResult]) -> Vec<(Factor, usize)> {
    let list_inputs = |is_failure: bool| {
        let selected = results
            .iter()
            .filter(move |result| result.is_failure() == is_failure);
        selected.map(|result| &result.case.input)
    };
    let mut factors = Vec::new();
    for property in PROPERTIES {
        if (property.is_present)(input) && list_inputs(true).all(property.is_present) {
            let excluded_count = list_inputs(false)
                .filter(|input| !(property.is_present)(input))
                .count();
            factors.push((Factor::Property(property), excluded_count));
        }
    }
    for quantity in Quantity::list_all(input) {
        let range = match list_inputs(true)
            .map(|input| quantity.measure_value(input))
            .minmax()
        {
            MinMaxResult::MinMax(min, max) => min..=max,
            _ => quantity.measure_value(input)..=quantity.measure_value(input),
        };
        // Only passes on one side count, since few values are shared by chance.
        let count_passes = |is_excluded: &dyn Fn(f64) -> bool| {
            list_inputs(false)
                .filter(|input| is_excluded(quantity.measure_value(input)))
                .count()
        };
        let excluded_count = count_passes(&|value| value < *range.start())
            .max(count_passes(&|value| value > *range.end()));
        factors.push((Factor::Quantity(quantity), excluded_count));
    }
    factors.sort_by_key(|(_, excluded_count)| Reverse(*excluded_count));
    factors
}

/// Describes failures that are confined to vocabularies larger than those of most passed cases.
fn describe_failing_sizes(results: &[&CaseResult]) -> Option<String> {
    let get_size = |result: &&CaseResult| result.case.input.vocabulary_size();
    let min_size = results
        .iter()
        .copied()
        .filter(|result| result.is_failure())
        .map(|result| get_size(&result))
        .min()?;
    let smaller_count = results
        .iter()
        .filter(|result| get_size(result) < min_size)
        .count();
    if 4 * smaller_count < 3 * results.len() {
        return None;
    }
    Some(format!(
        "It passes all {} inputs that have a vocabulary of fewer than {} tokens.",
        format_count(smaller_count),
        format_count(min_size)
    ))
}

struct Prober<'a, 'r> {
    runner: &'a mut CaseRunner<'r>,
    /// The input on which the solution failed.
    input: &'a Input,
    remaining_count: usize,
    remaining_budget: u64,
    /// Whether a probe passed by counting, which can miss a small fault.
    has_counted_pass: bool,
}

impl<'a, 'r> Prober<'a, 'r> {
    fn new(runner: &'a mut CaseRunner<'r>, input: &'a Input) -> Self {
        Self {
            runner,
            input,
            remaining_count: MAX_PROBE_COUNT,
            remaining_budget: PROBE_BUDGET,
            has_counted_pass: false,
        }
    }

    /// A pass means nothing if a probe is too coarse to show the failure itself.
    fn is_reproducible(&mut self) -> bool {
        self.runner.function_kind() != FunctionKind::Sampler
            || self.run_probe(self.input.clone()) == Outcome::Fail
    }

    fn describe_pass(&self) -> &'static str {
        if self.has_counted_pass {
            "shows no fault in a small sample"
        } else {
            "passes"
        }
    }

    fn run_probe(&mut self, input: Input) -> Outcome {
        let kata = self.runner.kata;
        let budget = self.runner.budget;
        let call_count = match self.runner.function_kind() {
            FunctionKind::Sampler => budget.compute_draw_count(&input, SampleSize::Light),
            _ => 1,
        };
        let cost = budget.estimate_cost(&input, call_count);
        if self.remaining_count == 0
            || cost > self.remaining_budget
            || !InputDomain::from_input(kata, self.input).contains(&input)
        {
            return Outcome::Unknown;
        }
        self.remaining_count -= 1;
        self.remaining_budget -= cost;
        let result = self
            .runner
            .run_case(&Case::new(kata, input), SampleSize::Light);
        if result.error().is_some_and(|error| !error.is_recoverable()) {
            self.remaining_count = 0;
            return Outcome::Unknown;
        }
        if result.is_failure() {
            return Outcome::Fail;
        }
        match result.get_measurement() {
            Some(measurement) if measurement.distance > 0.0 => return Outcome::Unknown,
            Some(_) => {}
            None => self.has_counted_pass |= self.runner.function_kind() == FunctionKind::Sampler,
        }
        Outcome::Pass
    }

    fn test_property(&mut self, property: &Property) -> Option<String> {
        if self.run_probe((property.remove)(self.input)) != Outcome::Pass {
            return None;
        }
        Some(format!(
            "The same input {} once {}.",
            self.describe_pass(),
            property.removal_description
        ))
    }

    /// Finds a value of `quantity` that passes, and bisects between it and the failing one.
    fn find_boundary(&mut self, quantity: Quantity) -> Option<String> {
        let input = self.input;
        let mut failing_value = quantity.measure_value(input);
        let mut passing_value = quantity
            .list_alternatives(failing_value)
            .into_iter()
            .find(|value| self.run_probe(quantity.set_value(input, *value)) == Outcome::Pass)?;
        while let Some(value) = quantity.find_midpoint(passing_value, failing_value) {
            match self.run_probe(quantity.set_value(input, value)) {
                Outcome::Pass => passing_value = value,
                Outcome::Fail => failing_value = value,
                Outcome::Unknown => break,
            }
        }
        Some(format!(
            "With the rest of this input unchanged, it {} with {} and fails with {}.",
            self.describe_pass(),
            quantity.describe_value(input, passing_value),
            quantity.describe_value(input, failing_value)
        ))
    }
}
