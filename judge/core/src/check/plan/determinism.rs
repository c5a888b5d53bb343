//! Plans the checks that detect state, foreign randomness and modified arguments.

use std::sync::Arc;

use judge_driver::Value;

use super::{CheckKind, FIXED_SEED, Plan, build_cases, generate_cases};
use crate::check::Case;
use crate::check::budget::SampleSize;
use crate::check::domain::InputDomain;
use crate::input::{Input, InputProfile, ParamType};
use crate::report::Group;

const PADDING_LENGTH: usize = 500;
/// The check of seed dependence requires that no answer is more probable than this.
const MAX_ANSWER_PROBABILITY: f64 = 0.6;

impl Plan {
    pub(super) fn add_determinism_checks(
        &mut self,
        domain: InputDomain,
        small_cases: Vec<Arc<Case>>,
    ) {
        let kata = domain.kata;
        let mut cases = build_cases(domain, &kata.get_manifest().determinism);
        let missing_count = 2_usize.saturating_sub(cases.len());
        cases.extend(generate_cases(
            domain,
            InputProfile::Plain,
            missing_count,
            FIXED_SEED,
        ));
        let [base_case, other_case, ..] = &cases[..] else {
            return;
        };
        let variations = build_variations(domain, base_case, &other_case.input);
        let mut candidates = cases.iter().chain(&small_cases);
        let varying_case = candidates
            .find(|case| domain.narrowing.is_none() || has_varying_answer(case))
            .cloned();
        let mut add_check =
            |name, kind, cases| self.add_check(Group::Determinism, name, kind, cases);
        add_check(
            "the same answer in any call order",
            CheckKind::CallOrder,
            cases.clone(),
        );
        add_check(
            "the same answer a second time",
            CheckKind::Replay,
            small_cases,
        );
        add_check(
            "the same answer in a new process",
            CheckKind::NewProcess,
            cases,
        );
        if kata.is_sampler() {
            add_check(
                "the seed decides the draw",
                CheckKind::SeedDependence,
                Vec::from_iter(varying_case),
            );
        }
        add_check(
            "one argument changes at a time",
            CheckKind::CompareResults(SampleSize::Light),
            variations,
        );
        // For existing code, working in place is a convention.
        if domain.narrowing.is_none() {
            add_check(
                "the arguments are left unchanged",
                CheckKind::ArgumentsUnmodified,
                Vec::new(),
            );
        }
    }
}

fn has_varying_answer(case: &Case) -> bool {
    case.expected_distributions().iter().any(|expected| {
        let mut tokens = expected.allowed.iter();
        tokens.all(|token| expected.compute_token_range(*token).max <= MAX_ANSWER_PROBABILITY)
    })
}

/// Alternates `base_case` with copies that take one argument from `other_input`, to detect a cache
/// whose key omits that argument.
fn build_variations(
    domain: InputDomain,
    base_case: &Arc<Case>,
    other_input: &Input,
) -> Vec<Arc<Case>> {
    let kata = domain.kata;
    let base_input = &base_case.input;
    let mut cases = vec![base_case.clone()];
    for (param, value) in other_input.arguments() {
        let input = base_input.with_argument(param.name, value.clone());
        if !input.is_fixed(param.name) && domain.contains(&input) {
            cases.push(Case::new(kata, input));
            cases.push(base_case.clone());
        }
    }
    for vector_source in [base_input, other_input] {
        let input = pad_vectors(base_input, vector_source);
        let is_padded = input.estimate_element_count() > base_input.estimate_element_count();
        if is_padded && domain.contains(&input) {
            cases.push(Case::new(kata, input));
        }
    }
    cases
}

/// Returns `base_input` with the vectors of `vector_source`, padded at both ends with tokens of
/// probability 0. This detects a cache keyed on a long array's `repr`, which omits the middle.
fn pad_vectors(base_input: &Input, vector_source: &Input) -> Input {
    let mut input = base_input.clone();
    for (param, value) in vector_source.arguments() {
        let padding = match param.param_type {
            ParamType::Probs => [0.0; PADDING_LENGTH],
            ParamType::Logits => [f64::NEG_INFINITY; PADDING_LENGTH],
            _ => continue,
        };
        let vector = [&padding, value.vector(), &padding].concat();
        input = input.with_argument(param.name, Value::Vector(vector.into()));
    }
    input
}
