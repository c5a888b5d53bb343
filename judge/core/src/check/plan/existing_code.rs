//! Plans the checks that only a function with a binding gets.

use std::sync::Arc;

use judge_driver::Value;
use rand::RngExt;

use super::parameter_range::build_neutral_input;
use super::{CheckKind, FIXED_SEED, Plan};
use crate::binding::MIN_TEMPERATURE;
use crate::check::Case;
use crate::check::budget::SampleSize;
use crate::check::domain::InputDomain;
use crate::input::narrowing::Coverage;
use crate::input::{CountRole, InputProfile, quantise_weights};
use crate::math::rank_tokens;
use crate::report::Group;
use crate::seed;

/// A function that computes its own softmax has a total below 1 on about a third of the vectors.
const SHORT_TOTAL_CASE_COUNT: usize = 48;
/// With this limit, `SampleSize::Minimal` detects a sampler that has turned greedy.
const MAX_TOP_PROBABILITY: f64 = 0.35;
const OVERFLOW_PROBS: [f64; 3] = [0.2, 0.5, 0.3];
/// An offset of the logits and a temperature. Without a shift, `exp` of their quotient is infinite
/// or zero in double precision.
const OVERFLOW_SETTINGS: [(f64, f64); 2] = [(80.0, 0.1), (-90.0, 0.1)];
/// With this size and lead, the best probability to the power `1 / MIN_TEMPERATURE` is zero in
/// double precision.
const FLAT_VOCABULARY_SIZE: usize = 4_096;
const FLAT_LEAD: f64 = 0.5;
const ZERO_EOS_CASE_COUNT: usize = 12;
const MAX_ZERO_EOS_ATTEMPTS: usize = 400;

impl Plan {
    pub(super) fn add_existing_code_checks(&mut self, domain: InputDomain) {
        self.add_short_total_check(domain);
        self.add_zero_eos_check(domain);
        self.add_overflow_check(domain);
    }

    /// Call this on a complete plan. A report's sensitivity follows from the draws that remain.
    pub(super) fn limit_coverage(&mut self, coverage: Coverage) {
        match coverage {
            Coverage::Full => {}
            Coverage::Batch => self.checks.retain(|check| {
                matches!(check.kind, CheckKind::CompareResults(_)) && !check.tolerates_timeout()
            }),
            Coverage::Loop | Coverage::SpeculativeLoop => {
                for check in &mut self.checks {
                    let CheckKind::CompareResults(sample_size) = &mut check.kind else {
                        continue;
                    };
                    let step_count = check.cases[0].input.get_count(CountRole::StepCount);
                    *sample_size = match *sample_size {
                        SampleSize::Deep if step_count == 1 && coverage == Coverage::Loop => {
                            SampleSize::Deep
                        }
                        SampleSize::Deep => SampleSize::Normal,
                        _ => SampleSize::Light,
                    };
                }
            }
        }
    }

    /// The katas' own extreme cases set other stages too, which may keep a single token.
    fn add_overflow_check(&mut self, domain: InputDomain) {
        let kata = domain.kata;
        let neutral_input = build_neutral_input(kata.params, OVERFLOW_PROBS.to_vec());
        if neutral_input.get("logits").is_none() || neutral_input.get("temperature").is_none() {
            return;
        }
        let build_case = |logits: Vec<f64>, temperature: f64| {
            let input =
                build_neutral_input(kata.params, vec![1.0 / logits.len() as f64; logits.len()])
                    .with_argument("logits", Value::Vector(logits.into()))
                    .with_argument("temperature", Value::Number(temperature));
            let input = domain.adapt_input(input)?;
            (!input.is_fixed("temperature")).then(|| Case::new(kata, input))
        };
        let offset_cases = OVERFLOW_SETTINGS.map(|(offset, temperature)| {
            let logits = OVERFLOW_PROBS.map(|prob| offset + temperature * prob.ln());
            build_case(logits.into(), temperature)
        });
        self.add_check(
            Group::Boundaries,
            "logits far from 0 at a low temperature",
            CheckKind::CompareResults(SampleSize::Light),
            offset_cases.into_iter().flatten().collect(),
        );
        let mut flat_logits = vec![0.0; FLAT_VOCABULARY_SIZE];
        flat_logits[1] = FLAT_LEAD;
        self.add_check(
            Group::Boundaries,
            "only small probabilities at a low temperature",
            CheckKind::CompareResults(SampleSize::Minimal),
            build_case(flat_logits, MIN_TEMPERATURE)
                .into_iter()
                .collect(),
        );
    }

    fn add_short_total_check(&mut self, domain: InputDomain) {
        let kata = domain.kata;
        let mut rng = seed::derive_rng(FIXED_SEED, "short totals");
        let mut cases = Vec::new();
        while cases.len() < SHORT_TOTAL_CASE_COUNT {
            let size = 5 + cases.len() / 3;
            let weights: Vec<f64> = (0..size).map(|_| rng.random_range(0.1..1.0)).collect();
            let probs = quantise_weights(&weights, 1_000);
            if !has_short_total(&probs) {
                continue;
            }
            let input = domain.fix_arguments(build_neutral_input(kata.params, probs));
            if input.get_mass_threshold().is_none() || !domain.contains(&input) {
                return;
            }
            cases.push(Case::new(kata, input));
        }
        let input = &cases[0].input;
        let threshold = input
            .get_mass_threshold()
            .expect("the cases have a threshold");
        let name = format!(
            "{} = 1 where the running total ends below 1",
            input.get_display_name(threshold.name)
        );
        self.add_check(Group::Boundaries, &name, CheckKind::FullMass, cases);
    }

    /// A beam search keeps the `eos` of few written cases, so these are generated.
    fn add_zero_eos_check(&mut self, domain: InputDomain) {
        let kata = domain.kata;
        if kata.params.iter().all(|param| param.name != "width") {
            return;
        }
        let zero_eos = Value::Optional(Some(0));
        let mut rng = seed::derive_rng(FIXED_SEED, "zero eos");
        let mut cases: Vec<Arc<Case>> = Vec::new();
        for _ in 0..MAX_ZERO_EOS_ATTEMPTS {
            let input = kata.generate_input(InputProfile::Plain, &mut rng);
            let input = domain.fix_arguments(input);
            if input.is_fixed("eos") || cases.len() == ZERO_EOS_CASE_COUNT {
                break;
            }
            if let Some(input) = domain.adapt_input(input.with_argument("eos", zero_eos.clone()))
                && input["eos"] == zero_eos
            {
                cases.push(Case::new(kata, input));
            }
        }
        let name = "the best beam ends in token 0";
        self.add_check(
            Group::Boundaries,
            name,
            CheckKind::CompareResults(SampleSize::Light),
            cases,
        );
    }
}

/// Returns true if no token dominates, and the sum in descending order is below 1 in both single
/// and double precision.
fn has_short_total(probs: &[f64]) -> bool {
    let ranking = rank_tokens(probs);
    let sorted_probs = ranking.iter().map(|entry| entry.weight);
    ranking[0].weight <= MAX_TOP_PROBABILITY
        && sorted_probs.clone().sum::<f64>() < 1.0
        && sorted_probs.map(|prob| prob as f32).sum::<f32>() < 1.0
}
