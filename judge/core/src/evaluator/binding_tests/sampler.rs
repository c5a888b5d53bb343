//! Samplers and filters that compute in single precision.

use std::cell::Cell;
use std::collections::HashMap;

use super::*;
use crate::answer::Answer;
use crate::binding::Scale;
use crate::evaluator::tests::{Output, build_exception, evaluate_fake};
use crate::input::{Input, convert_scale};
use crate::math::compute_cumulative_sums;
use crate::mistake::Prediction;
use crate::mistake::arguments::DecodeArgs;
use crate::mistake::sequences::enumerate_sequences;
use crate::mistake::stages::encode_one_hot;
use crate::solution::Capabilities;

const USUAL_ORDER: [&str; 3] = ["temperature", "top_k", "top_p"];

/// The one way in which a fake differs from the usual code.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Variant {
    Usual,
    StrictThreshold,
    KeepsTies,
    Mask(f32),
    TemperatureEpsilon,
    DropsCrossing,
    RaisesIfUnreached,
    GreedyIfUnreached,
    AddsToK(isize),
    NoShift,
    Ignores(&'static str),
}

#[derive(Clone, Copy)]
struct Sampler {
    variant: Variant,
    order: [&'static str; 3],
}

impl Sampler {
    fn new(variant: Variant) -> Self {
        Self {
            variant,
            order: USUAL_ORDER,
        }
    }

    fn compute_softmax(self, logits: &[f32]) -> Vec<f32> {
        let shift = match self.variant {
            Variant::NoShift => 0.0,
            _ => logits.iter().copied().fold(f32::MIN, f32::max),
        };
        let weights = logits.iter().map(|logit| (logit - shift).exp());
        // Array libraries sum pairwise, which is about as accurate as this.
        let sum = weights.clone().map(f64::from).sum::<f64>() as f32;
        weights.map(|weight| weight / sum).collect()
    }

    /// Masks all but the `count` largest logits. Among equals, it prefers the highest index.
    fn truncate_logits(self, logits: &mut [f32], count: usize) {
        let ranking = (0..logits.len()).sorted_by(|a, b| logits[*a].total_cmp(&logits[*b]));
        let ranking = ranking.rev().collect_vec();
        let last_logit = logits[ranking[count.clamp(1, logits.len()) - 1]];
        for &token in ranking.iter().skip(count.max(1)) {
            match self.variant {
                Variant::KeepsTies if logits[token] == last_logit => {}
                Variant::Mask(mask) => logits[token] = mask,
                _ => logits[token] = f32::NEG_INFINITY,
            }
        }
    }

    fn count_nucleus(self, logits: &[f32], p: f32) -> Result<usize, CallError> {
        let probs = self.compute_softmax(logits);
        let mut total = 0.0;
        let crossing_rank = probs
            .iter()
            .sorted_by(|a, b| b.total_cmp(a))
            .position(|prob| {
                total += prob;
                total > p || (total == p && self.variant != Variant::StrictThreshold)
            });
        match (crossing_rank, self.variant) {
            (Some(rank), Variant::DropsCrossing) if total > p => Ok(rank),
            (Some(rank), _) => Ok(rank + 1),
            (None, Variant::RaisesIfUnreached) => Err(build_exception(5)),
            (None, Variant::GreedyIfUnreached) => Ok(1),
            (None, _) => Ok(logits.len()),
        }
    }

    fn compute_probs(self, input: &Input, logits: &[f64]) -> Result<Vec<f64>, CallError> {
        let mut logits: Vec<f32> = logits.iter().map(|logit| *logit as f32).collect();
        for stage in self.order {
            let name = stage.trim_start_matches("top_");
            if input.get(name).is_none()
                || input.is_fixed(name)
                || self.variant == Variant::Ignores(stage)
            {
                continue;
            }
            match name {
                "temperature" => {
                    let mut temperature = input[name].number() as f32;
                    if self.variant == Variant::TemperatureEpsilon {
                        temperature += 1e-5;
                    }
                    for logit in &mut logits {
                        *logit /= temperature;
                    }
                }
                "k" if input[name].count() == 0 => {}
                "k" => {
                    let offset = if let Variant::AddsToK(offset) = self.variant {
                        offset
                    } else {
                        0
                    };
                    self.truncate_logits(
                        &mut logits,
                        input[name].count().saturating_add_signed(offset),
                    );
                }
                _ => {
                    let count = self.count_nucleus(&logits, input[name].number() as f32)?;
                    self.truncate_logits(&mut logits, count);
                }
            }
        }
        Ok(self
            .compute_softmax(&logits)
            .into_iter()
            .map(f64::from)
            .collect())
    }

    /// Converts the arguments as the driver's adapter does.
    fn compute_output(self, kata: &Kata, input: &Input) -> Result<Output, CallError> {
        if kata.is_sequence_sampler() {
            return self.compute_sequences(input);
        }
        let logits = match input.get("probs") {
            Some(probs) => convert_scale(probs.vector(), Scale::Probs, Scale::Logits),
            None => input["logits"].vector().to_vec(),
        };
        let probs = self.compute_probs(input, &logits)?;
        if !kata.is_sampler() {
            return Ok(Output::Answer(Answer::Vector(probs)));
        }
        if probs.iter().any(|prob| prob.is_nan()) {
            return Err(build_exception(9));
        }
        Ok(Output::Rows(vec![probs]))
    }

    fn compute_sequences(self, input: &Input) -> Result<Output, CallError> {
        let args = DecodeArgs::from_input(input);
        let has_raised = Cell::new(false);
        let prediction = enumerate_sequences(args, |generated| {
            let logits = convert_scale(
                args.get_log_probs(generated),
                Scale::LogProbs,
                Scale::Logits,
            );
            let probs = self.compute_probs(input, &logits);
            has_raised.set(has_raised.get() || probs.is_err());
            probs.map_err(|_| Prediction::Crash)
        });
        match prediction {
            Prediction::Sequences(sequences) => Ok(Output::Sequences(sequences)),
            _ if has_raised.get() => Err(build_exception(5)),
            // There are too many sequences to enumerate.
            _ => Ok(Output::ReferenceSequences(kata::find("generate").unwrap())),
        }
    }

    fn evaluate(self, evaluator: &Evaluator) -> Report {
        evaluate_fake(evaluator, Capabilities::TORCH, |input| {
            self.compute_output(evaluator.kata, input)
        })
    }
}

fn build_evaluator(kata: &str, observe: Observe, seed: u64) -> Evaluator {
    let check = build_check(kata, observe, json!({}));
    build_bound_evaluator(&build_binding(json!({})), &check, seed)
}

/// Omits the large inputs, which are the same for every seed and take most of a run's time.
fn remove_large_checks(mut evaluator: Evaluator) -> Evaluator {
    let plan = evaluator.plan.get_mut().unwrap();
    plan.checks.retain(|check| !check.tolerates_timeout());
    evaluator
}

#[test]
fn conventions_pass() {
    let variants = [
        Variant::Usual,
        Variant::StrictThreshold,
        Variant::KeepsTies,
        Variant::Mask(-1e4),
        Variant::TemperatureEpsilon,
    ];
    for (kata, observe) in [
        ("temperature", Observe::Result),
        ("top_k", Observe::Distribution),
        ("top_p", Observe::Distribution),
        ("pipeline", Observe::Distribution),
        ("pipeline", Observe::Draws),
        ("generate", Observe::Draws),
    ] {
        let evaluator = build_evaluator(kata, observe, 1);
        assert_passed(&Sampler::new(Variant::KeepsTies).evaluate(&evaluator));
        let evaluator = remove_large_checks(evaluator);
        for variant in variants {
            assert_passed(&Sampler::new(variant).evaluate(&evaluator));
        }
    }
}

#[test]
fn every_stage_order_passes_and_no_other_order_does() {
    let orders = USUAL_ORDER.into_iter().permutations(3).collect_vec();
    for (seed, order) in (0..6).zip(&orders) {
        let order: [&str; 3] = order[..].try_into().unwrap();
        let binding = build_binding(json!({"algorithms": order}));
        let check = build_check("pipeline", Observe::Distribution, json!({}));
        let evaluator = remove_large_checks(build_bound_evaluator(&binding, &check, seed));
        for variant in [Variant::StrictThreshold, Variant::KeepsTies] {
            assert_passed(&Sampler { variant, order }.evaluate(&evaluator));
        }
        assert_eq!(
            Sampler::new(Variant::Usual).evaluate(&evaluator).passed(),
            order[2] == "top_p"
        );
    }
}

#[test]
#[ignore = "takes over a minute"]
fn right_functions_pass_on_many_seeds() {
    for seed in 0..40 {
        for (kata, observe) in [
            ("temperature", Observe::Result),
            ("top_p", Observe::Distribution),
            ("top_p", Observe::Draws),
            ("pipeline", Observe::Distribution),
            ("pipeline", Observe::Draws),
            ("generate", Observe::Draws),
        ] {
            let evaluator = remove_large_checks(build_evaluator(kata, observe, seed));
            for variant in [Variant::StrictThreshold, Variant::KeepsTies] {
                assert_passed(&Sampler::new(variant).evaluate(&evaluator));
            }
        }
    }
}

#[test]
fn printed_logits_reproduce_an_unreached_threshold() {
    let sampler = Sampler::new(Variant::RaisesIfUnreached);
    let report = sampler.evaluate(&build_evaluator("top_p", Observe::Draws, 1));
    let input = report.smallest.unwrap().input;
    let list = input.strip_circumfix("scores = [", "], top_p = 1").unwrap();
    let logits: Vec<f32> = list.split(", ").map(|text| text.parse().unwrap()).collect();
    assert!(sampler.count_nucleus(&logits, 1.0).is_err(), "{input}");
}

#[test]
fn unreached_threshold_is_named_in_every_form() {
    for (kata, observe) in [
        ("top_p", Observe::Draws),
        ("top_p", Observe::Distribution),
        ("pipeline", Observe::Draws),
        ("generate", Observe::Draws),
    ] {
        let evaluator = build_evaluator(kata, observe, 1);
        for (variant, id) in [
            (Variant::RaisesIfUnreached, "nucleus-never-reached-crash"),
            (Variant::GreedyIfUnreached, "nucleus-never-reached-greedy"),
        ] {
            let report = Sampler::new(variant).evaluate(&evaluator);
            assert_mistake(&report, id);
            assert!(
                report
                    .failures()
                    .any(|check| check.name.starts_with("top_p = 1 where"))
            );
            assert!(
                report
                    .diagnosis
                    .unwrap()
                    .explanation
                    .contains("at top_p = 1")
            );
        }
    }
}

#[test]
fn bugs_fail_and_are_named() {
    let bugs = [
        ("top_p", Variant::DropsCrossing, "nucleus-drops-crossing"),
        ("top_p", Variant::Ignores("top_p"), "cut-ignored"),
        ("top_k", Variant::AddsToK(1), "top-k-one-extra"),
        ("top_k", Variant::AddsToK(-1), "top-k-one-short"),
        ("pipeline", Variant::DropsCrossing, "nucleus-drops-crossing"),
        (
            "pipeline",
            Variant::Ignores("temperature"),
            "temperature-ignored",
        ),
        ("pipeline", Variant::Ignores("top_k"), "cut-ignored"),
        ("pipeline", Variant::NoShift, "softmax-no-shift"),
        ("pipeline", Variant::Mask(0.0), "pipeline-mask-near-zero"),
    ];
    for observe in [Observe::Distribution, Observe::Draws] {
        for bugs in bugs.chunk_by(|a, b| a.0 == b.0) {
            let evaluator = build_evaluator(bugs[0].0, observe, 1);
            for (_, variant, id) in bugs {
                assert_mistake(&Sampler::new(*variant).evaluate(&evaluator), id);
            }
        }
    }
    let evaluator = build_evaluator("temperature", Observe::Result, 1);
    assert_mistake(
        &Sampler::new(Variant::NoShift).evaluate(&evaluator),
        "softmax-no-shift",
    );
}

#[test]
fn report_shows_the_users_names_and_scale_without_fixed_arguments() {
    let binding = build_binding(json!({"algorithms": ["top_k"]}));
    let check = build_check(
        "pipeline",
        Observe::Distribution,
        json!({"temperature": 1.0, "p": 1.0}),
    );
    let sampler = Sampler::new(Variant::AddsToK(1));
    let smallest = sampler
        .evaluate(&build_bound_evaluator(&binding, &check, 1))
        .smallest
        .unwrap();
    assert!(smallest.input.starts_with("scores = [") && smallest.input.ends_with("], top_k = 1"));
    let report = sampler.evaluate(&build_evaluator("top_k", Observe::Distribution, 1));
    assert_eq!(
        report.smallest.unwrap().input,
        "scores = [2, 1.59453], top_k = 1"
    );
}

#[test]
fn rounded_output_passes_and_still_shows_a_dropped_token() {
    for decimals in [2, 4] {
        let binding = build_binding(json!({"decimals": decimals}));
        let check = build_check("top_p", Observe::Distribution, json!({}));
        let evaluator = build_bound_evaluator(&binding, &check, 1);
        let scale = 10_f64.powi(decimals);
        for variant in [Variant::Usual, Variant::DropsCrossing] {
            let report = evaluate_fake(&evaluator, Capabilities::NUMPY, |input| {
                let logits = convert_scale(input["probs"].vector(), Scale::Probs, Scale::Logits);
                let probs = Sampler::new(variant).compute_probs(input, &logits)?;
                Ok(Output::Rows(vec![
                    probs
                        .iter()
                        .map(|prob| (prob * scale).round() / scale)
                        .collect(),
                ]))
            });
            assert_eq!(
                report.passed(),
                variant == Variant::Usual,
                "{:#?}",
                report.main_failure()
            );
        }
    }
}

#[test]
fn timeout_is_a_note_on_a_large_vocabulary_and_a_failure_on_a_small_one() {
    let evaluator = build_evaluator("top_k", Observe::Draws, 1);
    let evaluate_with_limit = |max_vocabulary_size| {
        evaluate_fake(&evaluator, Capabilities::TORCH, |input| {
            if input.vocabulary_size() > max_vocabulary_size {
                return Err(CallError::Timeout("took too long".to_owned()));
            }
            Sampler::new(Variant::Usual).compute_output(evaluator.kata, input)
        })
    };
    let report = evaluate_with_limit(4_000);
    assert_passed(&report);
    assert!(report.notes[0].contains("did not finish within the time limit"));
    assert_eq!(evaluate_with_limit(10).verdict, Verdict::Timeout);
}

#[test]
fn generator_checks_depend_on_the_random_source() {
    let count_checks = |rng, name| {
        let check = build_check("top_k", Observe::Draws, json!({}));
        let evaluator = build_bound_evaluator(&build_binding(json!({"rng": rng})), &check, 1);
        let report = Sampler::new(Variant::Usual).evaluate(&remove_large_checks(evaluator));
        assert_passed(&report);
        report
            .checks
            .iter()
            .filter(|check| check.name == name)
            .count()
    };
    let sources = ["private", "python_global", "numpy_global"];
    assert_eq!(
        sources.map(|rng| count_checks(rng, "the same answer a second time")),
        [0, 1, 1]
    );
    assert_eq!(
        sources.map(|rng| count_checks(rng, "a draw just above 0 or just below 1")),
        [0, 0, 1]
    );
}

#[test]
fn constant_seed_and_retained_state_fail_with_a_private_generator() {
    let check = build_check("top_k", Observe::Draws, json!({}));
    let evaluator = build_bound_evaluator(&build_binding(json!({"rng": "private"})), &check, 1);
    let sampler = Sampler::new(Variant::Usual);
    let compute_probs = |input: &Input| {
        sampler.compute_probs(
            input,
            &convert_scale(input["probs"].vector(), Scale::Probs, Scale::Logits),
        )
    };
    let report = evaluate_fake(&evaluator, Capabilities::NUMPY, |input| {
        let probs = compute_probs(input)?;
        let token = compute_cumulative_sums(probs.clone()).position(|sum| sum > 0.55);
        Ok(Output::Rows(vec![encode_one_hot(probs.len(), token)]))
    });
    assert_mistake(&report, "draw-reseeds");

    let mut cache = HashMap::new();
    let report = evaluate_fake(&evaluator, Capabilities::NUMPY, move |input| {
        let probs = cache
            .entry(input.format_argument("probs"))
            .or_insert(compute_probs(input)?);
        Ok(Output::Rows(vec![probs.clone()]))
    });
    assert_eq!(report.verdict, Verdict::Fail);
}

/// Returns whether min-p or typical sampling keeps each token.
fn select_tokens(input: &Input, probs: &[f32]) -> Vec<bool> {
    if let Some(min_p) = input.get("min_p") {
        let threshold = min_p.number() as f32 * probs.iter().copied().fold(0.0, f32::max);
        return probs.iter().map(|prob| *prob >= threshold).collect();
    }
    let terms = probs
        .iter()
        .filter(|prob| **prob > 0.0)
        .map(|prob| f64::from(-prob * prob.ln()));
    let entropy = terms.sum::<f64>() as f32;
    let distances = probs
        .iter()
        .map(|prob| (-prob.ln() - entropy).abs())
        .collect_vec();
    let mut total = 0.0;
    let mut max_distance = 0.0;
    for token in (0..probs.len()).sorted_by(|a, b| distances[*a].total_cmp(&distances[*b])) {
        max_distance = distances[token];
        total += probs[token];
        if total >= input["mass"].number() as f32 {
            break;
        }
    }
    distances
        .iter()
        .map(|distance| *distance <= max_distance)
        .collect()
}

#[test]
fn min_p_and_typical_filters_pass_in_single_precision() {
    let sampler = Sampler::new(Variant::Usual);
    for kata in ["min_p", "typical"] {
        let report = evaluate_fake(
            &build_evaluator(kata, Observe::Distribution, 1),
            Capabilities::TORCH,
            |input| {
                let logits = convert_scale(input["probs"].vector(), Scale::Probs, Scale::Logits);
                let mut logits = logits.iter().map(|logit| *logit as f32).collect_vec();
                let is_kept = select_tokens(input, &sampler.compute_softmax(&logits));
                for token in is_kept.iter().positions(|is_kept| !is_kept) {
                    logits[token] = f32::NEG_INFINITY;
                }
                Ok(Output::Rows(vec![
                    sampler
                        .compute_softmax(&logits)
                        .into_iter()
                        .map(f64::from)
                        .collect(),
                ]))
            },
        );
        assert_passed(&report);
    }
}

#[test]
fn function_of_probabilities_may_add_an_epsilon_before_the_logarithm() {
    let binding = build_binding(json!({"input": "probs"}));
    let check = build_check("pipeline", Observe::Distribution, json!({}));
    let report = evaluate_fake(
        &build_bound_evaluator(&binding, &check, 1),
        Capabilities::NUMPY,
        |input| {
            let probs = convert_scale(input["logits"].vector(), Scale::Logits, Scale::Probs);
            let logits = probs.iter().map(|prob| (prob + 1e-9).ln()).collect_vec();
            Ok(Output::Rows(vec![
                Sampler::new(Variant::Usual).compute_probs(input, &logits)?,
            ]))
        },
    );
    assert_passed(&report);
}
