//! Generates mutants that clamp, snap or round one parameter and then call the reference. Each
//! must fail, down to the resolution that `docs/statistics.md` states.

use judge_core::answer::Answer;
use judge_core::check::CheckOptions;
use judge_core::evaluator::Evaluator;
use judge_core::input::{CountRole, Input, Param, ParamType};
use judge_core::kata::{self, Kata, Oracle};
use judge_core::language::Language;
use judge_core::math::compute_cumulative_sums;
use judge_core::report::RunContext;
use judge_core::solution::{CallError, Capabilities, Solution};
use judge_driver::{CallBatch, Value};
use rand::RngExt;

#[derive(Clone, Copy, Debug)]
enum Mutation {
    AtLeast(f64),
    AtMost(f64),
    /// Replaces a value within `radius` of `anchor` with `anchor`.
    Snap {
        anchor: f64,
        radius: f64,
    },
    RoundToMultiple(f64),
    CeilToMultiple(f64),
    /// Adds 1 to a value above this one.
    IncrementAbove(f64),
    /// Subtracts 1 from this value.
    DecrementAt(f64),
}

impl Mutation {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::AtLeast(bound) if value > 0.0 => value.max(bound),
            Self::AtMost(bound) if value > bound => bound,
            Self::Snap { anchor, radius } if (value - anchor).abs() < radius => anchor,
            Self::RoundToMultiple(step) if value > step => (value / step).round() * step,
            Self::CeilToMultiple(step) if value > step => (value / step).ceil() * step,
            Self::IncrementAbove(bound) if value > bound => value + 1.0,
            Self::DecrementAt(count) if value == count => value - 1.0,
            _ => value,
        }
    }
}

#[derive(Clone)]
struct Mutant {
    kata: &'static Kata,
    param: &'static Param,
    mutation: Mutation,
    capabilities: Capabilities,
}

impl Mutant {
    /// Leaves the input unchanged where the mutation would make it invalid.
    fn mutate_input(&self, input: &Input) -> Input {
        let value = match &input[self.param.name] {
            Value::Number(number) => Value::Number(self.mutation.apply(*number)),
            Value::Count(count) => Value::Count(self.mutation.apply(*count as f64) as usize),
            fractions => {
                let fractions = fractions.vector().iter();
                Value::Vector(fractions.map(|p| self.mutation.apply(*p)).collect())
            }
        };
        let mutated_input = input.with_argument(self.param.name, value);
        if mutated_input.check_ranges().is_ok() {
            mutated_input
        } else {
            input.clone()
        }
    }
}

impl Solution for Mutant {
    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn call(&mut self, input: &Input) -> Result<Answer, CallError> {
        let Oracle::Deterministic { reference, .. } = self.kata.oracle else {
            unreachable!("a sampler only draws");
        };
        Ok(reference(&self.mutate_input(input)))
    }

    /// Draws by inverse CDF, from a table that is computed once for the batch.
    fn draw(&mut self, input: &Input, calls: &CallBatch) -> Result<Vec<usize>, CallError> {
        let Oracle::Stochastic {
            expected_distributions,
            ..
        } = self.kata.oracle
        else {
            unreachable!("only a sampler draws");
        };
        let rows = expected_distributions(&self.mutate_input(input));
        let mut cdfs: Vec<Vec<f64>> = Vec::new();
        for row in &rows {
            let probs = row.nominal.entries().iter().map(|(_, prob)| *prob);
            cdfs.push(compute_cumulative_sums(probs).collect());
        }
        let mut tokens = Vec::new();
        calls.for_each(|rng| {
            for (row, cdf) in rows.iter().zip(&cdfs) {
                let point = rng.random::<f64>() * cdf[cdf.len() - 1];
                let (token, _) = row.nominal.entries()[cdf.partition_point(|sum| *sum <= point)];
                tokens.push(token);
            }
        });
        Ok(tokens)
    }

    fn draw_sequences(
        &mut self,
        input: &Input,
        calls: &CallBatch,
    ) -> Result<Vec<Vec<usize>>, CallError> {
        let Oracle::Sequential { draw, .. } = self.kata.oracle else {
            unreachable!("only a sampler of sequences draws them");
        };
        let input = self.mutate_input(input);
        let mut sequences = Vec::new();
        calls.for_each(|rng| sequences.push(draw(&input, rng).unwrap()));
        Ok(sequences)
    }
}

/// Returns `10^-exponent` for each exponent from `coarsest` to `finest`, finest first.
fn list_powers(coarsest: i32, finest: i32) -> impl Iterator<Item = f64> {
    (coarsest..=finest)
        .rev()
        .map(|exponent| 10_f64.powi(-exponent))
}

/// The finest mutation of each family that must be detected, as a negative power of ten.
struct Resolution {
    snap_to_zero: i32,
    clamp_near_zero: i32,
    snap_to_one: i32,
    clamp_near_one: i32,
    rounding: i32,
}

/// This is the table of `docs/statistics.md`.
fn get_resolution(kata: &Kata, param: &Param) -> Resolution {
    let [
        snap_to_zero,
        clamp_near_zero,
        snap_to_one,
        clamp_near_one,
        rounding,
    ] = match (kata.is_sampler(), param.name) {
        (_, "min_p") => [5, 3, 5, 5, 4],
        (true, "temperature") => [5, 5, 4, 0, 3],
        (true, _) => [3, 3, 5, 2, 4],
        (false, "p") => [3, 3, 5, 5, 4],
        (false, "temperature") => [5, 5, 4, 0, 3],
        (false, _) => [4, 4, 4, 0, 4],
    };
    Resolution {
        snap_to_zero,
        clamp_near_zero,
        snap_to_one,
        clamp_near_one,
        rounding,
    }
}

/// Lists families of mutations, each with its finest member first.
fn list_mutation_families(kata: &Kata, param: &Param) -> Vec<Vec<Mutation>> {
    match param.param_type {
        ParamType::Number { is_allowed, .. } => list_number_families(kata, param, is_allowed),
        ParamType::RowFractions => list_number_families(kata, param, |p| p > 0.0 && p <= 1.0),
        ParamType::Count { role, .. } => {
            let bounds = match role {
                CountRole::StepCount => [128.0, 64.0, 20.0, 8.0],
                _ => [512.0, 256.0, 100.0, 8.0],
            };
            vec![
                [512.0, 256.0, 100.0, 8.0].map(Mutation::AtMost).to_vec(),
                bounds.map(Mutation::IncrementAbove).to_vec(),
                [64.0, 8.0, 2.0].map(Mutation::CeilToMultiple).to_vec(),
            ]
        }
        _ => Vec::new(),
    }
}

fn list_number_families(
    kata: &Kata,
    param: &Param,
    is_allowed: fn(f64) -> bool,
) -> Vec<Vec<Mutation>> {
    let resolution = get_resolution(kata, param);
    let snap_to = |anchor| move |radius| Mutation::Snap { anchor, radius };
    let mut families: Vec<Vec<Mutation>> = vec![
        list_powers(1, resolution.snap_to_one)
            .map(snap_to(1.0))
            .collect(),
        list_powers(1, resolution.clamp_near_one)
            .map(|gap| Mutation::AtMost(1.0 - gap))
            .collect(),
        list_powers(1, resolution.rounding)
            .map(Mutation::RoundToMultiple)
            .collect(),
    ];
    if is_allowed(1e-6) {
        let smallest = [f64::MIN_POSITIVE, 0.0, 1e-6]
            .into_iter()
            .find(|value| is_allowed(*value));
        families.push(
            list_powers(1, resolution.snap_to_zero)
                .map(snap_to(smallest.unwrap()))
                .collect(),
        );
        families.push(
            list_powers(1, resolution.clamp_near_zero)
                .map(Mutation::AtLeast)
                .collect(),
        );
    }
    // A parameter that accepts infinity is validated by the solution, and has no upper bound.
    let upper_bound = [1e6, 10.0, 2.0]
        .into_iter()
        .find(|bound| is_allowed(*bound));
    if let Some(anchor) = upper_bound
        && !is_allowed(f64::INFINITY)
    {
        let gaps = || list_powers(1, 2).map(|fraction| fraction * anchor);
        families.push(gaps().map(snap_to(anchor)).collect());
        families.push(gaps().map(|gap| Mutation::AtMost(anchor - gap)).collect());
    }
    families
}

fn is_accepted(evaluator: &Evaluator, solution: &(impl Solution + Clone)) -> bool {
    let mut instances = vec![solution.clone(); evaluator.instance_count()];
    let context = RunContext::new("mutant".to_owned(), Language::Rust);
    let evaluation = evaluator
        .run_checks(context, &mut instances, &|_, _| {})
        .unwrap();
    evaluation.report.passed()
}

/// Tests the `depth` finest members of each family.
fn assert_mutants_fail(capabilities: Capabilities, depth: usize) {
    let mut survivors = Vec::new();
    let mut mutant_count = 0;
    for &kata in kata::ALL {
        let evaluator = Evaluator::new(kata, CheckOptions::default());
        for param in kata.params {
            let families = list_mutation_families(kata, param);
            let mut mutant = Mutant {
                kata,
                param,
                mutation: Mutation::AtLeast(0.0),
                capabilities,
            };
            // The identity mutation passes, so a failure below is due to the mutation.
            assert!(
                families.is_empty() || is_accepted(&evaluator, &mutant),
                "{kata:?}"
            );
            for mutation in families.iter().flat_map(|family| family.iter().take(depth)) {
                mutant.mutation = *mutation;
                mutant_count += 1;
                if is_accepted(&evaluator, &mutant) {
                    survivors.push(format!("{kata:?} {} {mutation:?}", param.name));
                }
            }
        }
    }
    assert!(mutant_count > 50);
    assert!(survivors.is_empty(), "of {mutant_count}: {survivors:#?}");
}

#[test]
fn finest_mutants_fail_on_the_smallest_budget() {
    assert_mutants_fail(Capabilities::TORCH, 1);
}

#[test]
#[ignore = "takes minutes"]
fn all_mutants_fail_on_every_budget() {
    for capabilities in [
        Capabilities::NATIVE,
        Capabilities::NUMPY,
        Capabilities::TORCH,
    ] {
        assert_mutants_fail(capabilities, usize::MAX);
    }
}

#[test]
fn rare_missing_token_fails_a_measurable_sampler() {
    for (kata_name, mutation) in [
        ("top_p", Mutation::AtMost(0.9999)),
        ("batch", Mutation::AtMost(0.9999)),
        ("top_k", Mutation::DecrementAt(61.0)),
    ] {
        let kata = kata::find(kata_name).unwrap();
        let mutant = Mutant {
            kata,
            param: &kata.params[1],
            mutation,
            capabilities: Capabilities::NUMPY,
        };
        let evaluator = Evaluator::new(kata, CheckOptions::default());
        assert!(!is_accepted(&evaluator, &mutant), "{kata_name}");
    }
}

/// A top-p sampler that returns token 0 for the highest `error_probability` of its uniforms.
#[derive(Clone)]
struct ImpreciseSampler {
    error_probability: f64,
}

impl Solution for ImpreciseSampler {
    fn capabilities(&self) -> Capabilities {
        Capabilities::TORCH
    }

    fn call(&mut self, _: &Input) -> Result<Answer, CallError> {
        unreachable!("a sampler only draws")
    }

    fn draw(&mut self, input: &Input, calls: &CallBatch) -> Result<Vec<usize>, CallError> {
        let nucleus = decoding_reference::nucleus(input["probs"].vector(), input["p"].number());
        let entries = nucleus.unwrap().entries().to_vec();
        let cdf: Vec<f64> =
            compute_cumulative_sums(entries.iter().map(|(_, prob)| *prob)).collect();
        let mut tokens = Vec::new();
        calls.for_each(|rng| {
            let uniform = rng.random::<f64>();
            let (token, _) =
                entries[cdf.partition_point(|sum| *sum <= uniform * cdf[cdf.len() - 1])];
            tokens.push(if 1.0 - uniform < self.error_probability {
                0
            } else {
                token
            });
        });
        Ok(tokens)
    }
}

#[test]
fn forced_words_tolerate_the_margin_and_no_more_than_a_few_times_it() {
    let evaluator = Evaluator::new(kata::find("top_p").unwrap(), CheckOptions::default());
    assert!(is_accepted(
        &evaluator,
        &ImpreciseSampler {
            error_probability: 1e-6
        }
    ));
    assert!(!is_accepted(
        &evaluator,
        &ImpreciseSampler {
            error_probability: 3e-6
        }
    ));
}
