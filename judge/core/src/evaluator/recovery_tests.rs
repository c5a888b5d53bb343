//! Evaluates samplers whose distribution is recovered, only appears so, or is slow to draw from.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use judge_driver::{CallBatch, InjectableRng};
use rand::RngExt;

use super::tests::{build_evaluator, compute_reference_rows};
use super::*;
use crate::answer::Answer;
use crate::input::Input;
use crate::math::compute_cumulative_sums;
use crate::report::Chart;
use crate::solution::Capabilities;

const MEASURE_CHECK: &str = "each step of the draw has its width";
const OBSERVABLE: Capabilities = Capabilities::TORCH;

/// Takes a row's cumulative probabilities.
type DrawToken = fn(&[f64], &mut InjectableRng) -> usize;

#[derive(Clone)]
struct Sampler {
    kata: &'static Kata,
    capabilities: Capabilities,
    /// The mass that moves between the two most probable tokens of the last row.
    shift: f64,
    /// The same, in the distribution that `observe_distribution` offers.
    observed_shift: f64,
    draw_token: DrawToken,
    /// The time that a call is charged for each token of the vocabulary.
    token_duration: Duration,
    charged_time: Duration,
    /// The number of calls after which every draw is token 0. It is reported as mutable state.
    remaining_call_count: Option<usize>,
    /// A token with a lower probability is dropped, unless it is the most probable one.
    min_probability: f64,
    is_graded: bool,
}

fn invert_cdf(cdf: &[f64], rng: &mut InjectableRng) -> usize {
    let threshold = rng.random::<f64>() * cdf[cdf.len() - 1];
    cdf.partition_point(|sum| *sum <= threshold)
}

impl Sampler {
    fn new(kata_name: &str, capabilities: Capabilities) -> Self {
        let kata = kata::find(kata_name).unwrap();
        Self {
            kata,
            capabilities,
            shift: 0.0,
            observed_shift: 0.0,
            draw_token: invert_cdf,
            token_duration: Duration::ZERO,
            charged_time: Duration::ZERO,
            remaining_call_count: None,
            min_probability: 0.0,
            is_graded: false,
        }
    }

    fn compute_rows(&self, input: &Input, shift: f64) -> Vec<Vec<f64>> {
        let mut rows = compute_reference_rows(self.kata, input);
        let row = rows.last_mut().unwrap();
        let threshold = self.min_probability.min(crate::math::find_max(row));
        for probability in row
            .iter_mut()
            .filter(|probability| **probability < threshold)
        {
            *probability = 0.0;
        }
        if input.vocabulary_size() == 5
            && let [first, second, ..] = crate::math::rank_tokens(row)[..]
            && second.weight > shift
        {
            row[first.token] += shift;
            row[second.token] -= shift;
        }
        rows
    }

    fn evaluate(self) -> Report {
        let mut evaluator = build_evaluator(self.kata.name);
        evaluator.options.is_graded = self.is_graded;
        let mut instances = vec![self; evaluator.instance_count()];
        let context = RunContext::new("fake".to_owned(), Language::Python);
        evaluator
            .run_checks(context, &mut instances, &|_, _| {})
            .unwrap()
            .report
    }
}

impl Solution for Sampler {
    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn call(&mut self, _: &Input) -> Result<Answer, CallError> {
        unreachable!("a sampler only draws")
    }

    fn draw(&mut self, input: &Input, calls: &CallBatch) -> Result<Vec<usize>, CallError> {
        self.charged_time += self.token_duration * (input.vocabulary_size() * calls.count()) as u32;
        let rows = self.compute_rows(input, self.shift).into_iter();
        let cdfs: Vec<Vec<f64>> = rows
            .map(|row| compute_cumulative_sums(row).collect())
            .collect();
        let mut tokens = Vec::new();
        calls.for_each(|rng| tokens.extend(cdfs.iter().map(|cdf| (self.draw_token)(cdf, rng))));
        if let Some(remaining_count) = &mut self.remaining_call_count {
            tokens[calls.count().min(*remaining_count)..].fill(0);
            *remaining_count = remaining_count.saturating_sub(calls.count());
        }
        Ok(tokens)
    }

    fn has_mutable_state(&self) -> bool {
        self.remaining_call_count.is_some()
    }

    fn get_charged_time(&self) -> Duration {
        self.charged_time
    }

    fn observe_distribution(
        &mut self,
        input: &Input,
        _: u64,
    ) -> Result<Option<Vec<Vec<f64>>>, CallError> {
        Ok(Some(self.compute_rows(input, self.observed_shift)))
    }
}

#[test]
fn recovered_sampler_takes_few_calls_and_keeps_its_chi_square_tests() {
    for (capabilities, max_draw_count) in [
        (Capabilities::NATIVE, 140_000),
        (Capabilities::NUMPY, 18_000),
        (OBSERVABLE, 18_000),
    ] {
        let report = Sampler::new("top_p", capabilities).evaluate();
        assert!(report.passed(), "{:#?}", report.main_failure());
        assert!(report.draws < max_draw_count, "{} draws", report.draws);
        let checks = report.group(Group::Frequencies);
        assert!(checks.filter(|check| check.chi_square.is_some()).count() >= 5);
        assert!(report.sensitivity.unwrap().by_measuring.unwrap() < 1e-4);
    }
}

#[test]
fn sampler_of_two_words_is_counted_in_full() {
    let draw_token: DrawToken = |cdf, rng| {
        rng.random::<f64>();
        invert_cdf(cdf, rng)
    };
    let report = Sampler {
        draw_token,
        ..Sampler::new("top_p", Capabilities::NUMPY)
    }
    .evaluate();
    assert!(report.passed(), "{:#?}", report.main_failure());
    let expected = Sensitivity {
        by_counting: stats::compute_detectable_shift(16_384),
        by_measuring: None,
    };
    assert_eq!(report.sensitivity, Some(expected));
}

#[test]
fn shift_of_a_ten_thousandth_fails_in_any_row_and_by_either_method() {
    for kata_name in ["top_p", "batch"] {
        for capabilities in [Capabilities::NUMPY, OBSERVABLE] {
            let sampler = Sampler {
                shift: 1e-4,
                observed_shift: 1e-4,
                ..Sampler::new(kata_name, capabilities)
            };
            let report = sampler.evaluate();
            let failure = report.main_failure().unwrap();
            assert_eq!(failure.name, MEASURE_CHECK);
            assert_eq!(
                failure.message.starts_with("in row 1, "),
                kata_name == "batch"
            );
            assert_eq!(report.mistake.as_deref(), Some("draw-wrong-weights"));
        }
    }
}

#[test]
fn rare_fault_inside_a_step_fails() {
    let draw_token: DrawToken = |cdf, rng| {
        let token = invert_cdf(cdf, rng);
        if rng.random::<f64>() < 1e-3 { 0 } else { token }
    };
    let report = Sampler {
        draw_token,
        ..Sampler::new("top_p", Capabilities::NUMPY)
    }
    .evaluate();
    assert_eq!(report.verdict, Verdict::Fail);
}

#[test]
fn sampler_with_mutable_state_is_counted_in_full_and_still_measured() {
    let evaluate_with_call_limit = |call_count| {
        Sampler {
            remaining_call_count: Some(call_count),
            ..Sampler::new("top_p", Capabilities::NUMPY)
        }
        .evaluate()
    };
    assert_eq!(evaluate_with_call_limit(30_000).verdict, Verdict::Fail);
    let report = evaluate_with_call_limit(usize::MAX);
    assert!(report.passed(), "{:#?}", report.main_failure());
    assert!(report.sensitivity.unwrap().by_measuring.is_some());
}

#[test]
fn measured_bias_fails_the_first_case_by_counting_and_later_ones_without() {
    let draw_token: DrawToken = |cdf, rng| {
        let threshold = 0.9 * rng.random::<f64>() * cdf[cdf.len() - 1];
        cdf.partition_point(|sum| *sum <= threshold)
    };
    let report = Sampler {
        draw_token,
        ..Sampler::new("top_p", Capabilities::NUMPY)
    }
    .evaluate();
    let checks = report.checks.iter();
    let failed_checks = checks
        .filter(|check| check.status == Status::Failed)
        .collect_vec();
    assert!(failed_checks.len() >= 20, "{} checks", failed_checks.len());
    assert!(failed_checks[0].chi_square.unwrap().p_value < 1e-12);
    let uncounted_checks = failed_checks
        .iter()
        .filter(|check| check.chi_square.is_none());
    assert!(uncounted_checks.count() >= 10);
    assert_ne!(report.mistake.as_deref(), Some("keeps-state"));
}

#[test]
fn bias_that_counting_would_miss_is_not_counted() {
    let report = Sampler {
        shift: 1e-4,
        observed_shift: 1e-4,
        ..Sampler::new("top_p", OBSERVABLE)
    }
    .evaluate();
    assert_eq!(report.verdict, Verdict::Fail);
    assert!(report.draws < 18_000, "{} draws", report.draws);
}

#[test]
fn dropped_rare_tokens_fail_a_large_case_before_a_costly_confirmation() {
    let report = Sampler {
        min_probability: 1e-4,
        ..Sampler::new("top_p", Capabilities::NUMPY)
    }
    .evaluate();
    assert_eq!(report.verdict, Verdict::Fail);
    assert!(report.draws < 30_000, "{} draws", report.draws);
}

#[test]
fn large_case_takes_a_short_confirmation_after_an_earlier_failure() {
    let report = Sampler {
        draw_token: |_, _| 0,
        ..Sampler::new("top_p", Capabilities::NUMPY)
    }
    .evaluate();
    let mut checks = report.checks.iter();
    let check = checks
        .find(|check| check.name == "20,000 rising probabilities")
        .unwrap();
    let chart = &check.detail.as_ref().unwrap().chart;
    assert!(
        matches!(chart, Some(Chart::Bars { caption, .. }) if caption == "yours (48 draws)"),
        "{chart:?}"
    );
}

#[test]
fn right_sampler_passes_although_bisection_overlooks_its_narrow_steps() {
    // The last steps of the inverse CDF move to u = 0.3, between two parts of another step.
    let draw_token: DrawToken = |cdf, rng| {
        let uniform: f64 = rng.random();
        let position = match uniform {
            ..0.3 => uniform,
            ..0.301 => uniform + 0.699,
            _ => uniform - 0.001,
        };
        cdf.partition_point(|sum| *sum <= position * cdf[cdf.len() - 1])
    };
    for capabilities in [Capabilities::NATIVE, Capabilities::NUMPY] {
        let report = Sampler {
            draw_token,
            ..Sampler::new("top_p", capabilities)
        }
        .evaluate();
        assert!(report.passed(), "{:#?}", report.main_failure());
    }
}

#[test]
fn unrepeatable_sampler_is_counted_in_full_only_for_a_grade() {
    let draw_token: DrawToken = |cdf, _| {
        static CALL_COUNT: AtomicU64 = AtomicU64::new(0);
        let mut rng = seed::derive_rng(CALL_COUNT.fetch_add(1, Ordering::Relaxed), "foreign");
        let threshold = rng.random::<f64>() * cdf[cdf.len() - 1];
        cdf.partition_point(|sum| *sum <= threshold)
    };
    for (is_graded, deep_draw_count) in [(false, 1_024), (true, 16_384)] {
        let report = Sampler {
            draw_token,
            is_graded,
            ..Sampler::new("top_p", Capabilities::NUMPY)
        }
        .evaluate();
        assert_eq!(report.mistake.as_deref(), Some("draw-ignores-rng"));
        assert_eq!(
            report.sensitivity.unwrap().by_counting,
            stats::compute_detectable_shift(deep_draw_count)
        );
    }
}

#[test]
fn right_observation_does_not_pass_wrong_draws() {
    let report = Sampler {
        shift: 0.2,
        ..Sampler::new("top_p", OBSERVABLE)
    }
    .evaluate();
    assert_eq!(report.verdict, Verdict::Fail);
}

#[test]
fn slow_sampler_gets_fewer_draws_and_a_note_and_a_fast_one_is_unaffected() {
    let evaluate_with_duration = |nanoseconds| {
        let token_duration = Duration::from_nanos(nanoseconds);
        Sampler {
            token_duration,
            ..Sampler::new("top_p", Capabilities::NUMPY)
        }
        .evaluate()
    };
    let fast_report = evaluate_with_duration(0);
    assert_eq!(evaluate_with_duration(200), fast_report);
    let slow_report = evaluate_with_duration(20_000);
    assert!(slow_report.passed());
    assert!(slow_report.draws < fast_report.draws);
    assert!(
        slow_report
            .notes
            .last()
            .unwrap()
            .ends_with("judge bench top_p")
    );
}
