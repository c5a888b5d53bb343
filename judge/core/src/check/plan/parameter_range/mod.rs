//! Derives, for each numeric parameter, inputs that distinguish its values from their neighbours.
//!
//! `probes` lists the values and their neighbours, and `templates` proposes the other arguments.
//! An input is kept if the reference, called with the neighbour, would fail on it. Only the
//! parameter list and the oracle are used, so a new kata needs no code here.

mod probes;
mod templates;

use std::sync::Arc;

use super::{CheckKind, Plan, is_allowed_in_timed_check};
use crate::check::domain::InputDomain;
use crate::check::parameter_range::{Detection, find_detection};
use crate::check::{Case, Expectation};
use crate::input::{Input, Param};
use crate::kata::Kata;
use crate::mistake::Prediction;
use crate::report::Group;
use probes::{Probe, list_probes};
pub(super) use templates::build_neutral_input;
use templates::list_templates;

impl Plan {
    pub(super) fn add_parameter_range_checks(&mut self, domain: InputDomain) {
        for (index, param) in domain.kata.params.iter().enumerate() {
            if domain
                .narrowing
                .is_some_and(|narrowing| narrowing.parameters[index].is_fixed())
            {
                continue;
            }
            let cases = derive_cases(domain, param);
            if let Some(case) = cases.first() {
                let name = format!(
                    "{} across its range",
                    case.input.get_display_name(param.name)
                );
                self.add_check(Group::Boundaries, &name, CheckKind::ParameterRange, cases);
            }
        }
    }
}

fn derive_cases(domain: InputDomain, param: &Param) -> Vec<Arc<Case>> {
    let mut cases: Vec<Arc<Case>> = Vec::new();
    for Probe { value, neighbours } in list_probes(&param.param_type) {
        for neighbour in neighbours {
            let Some((case, detection)) = find_distinguishing_case(domain, param, value, neighbour)
            else {
                continue;
            };
            if cases
                .iter()
                .all(|other| other.input.values != case.input.values)
            {
                cases.push(case);
            }
            // A sampler that cannot be measured needs a more distant neighbour as well.
            if detection != Detection::Measurement {
                break;
            }
        }
    }
    cases
}

/// Finds a case with `param` at `value` that a solution fails if it uses `neighbour` instead.
fn find_distinguishing_case(
    domain: InputDomain,
    param: &Param,
    value: f64,
    neighbour: f64,
) -> Option<(Arc<Case>, Detection)> {
    let kata = domain.kata;
    let mut best = None;
    for template in list_templates(&param.param_type, value, neighbour) {
        let input = domain.fix_arguments(template.build_input(kata.params, param, value));
        let neighbour_input =
            domain.fix_arguments(template.build_input(kata.params, param, neighbour));
        if !templates::is_cheap(&input)
            || !is_allowed_in_timed_check(&input)
            || !domain.contains(&input)
            || neighbour_input.check_ranges().is_err()
        {
            continue;
        }
        let case = Case::new(kata, input);
        let Some(detection) = detect_neighbour(kata, &case, neighbour_input) else {
            continue;
        };
        if detection == Detection::Counting {
            return Some((case, detection));
        }
        if best
            .as_ref()
            .is_none_or(|(_, best_detection)| detection < *best_detection)
        {
            best = Some((case, detection));
        }
    }
    best
}

/// Returns how `case` detects a solution that answers `neighbour_input` instead, if it does.
fn detect_neighbour(kata: &Kata, case: &Case, neighbour_input: Input) -> Option<Detection> {
    let neighbour_case = Case::new(kata, neighbour_input);
    if let Expectation::Answer(actual) = &neighbour_case.expectation {
        // One call counts as a sample of a deterministic function.
        let mismatch = case.compare_answer(kata, actual).err();
        return mismatch.map(|_| Detection::Counting);
    }
    let expected = &case.expected_distributions()[0];
    // A contract may promise that no case has a tie at the cut.
    let has_tie_at_cut = expected.required_count < expected.min_kept_count
        || expected.allowed.len() > expected.max_kept_count;
    if has_tie_at_cut {
        return None;
    }
    if kata.is_sequence_sampler() {
        // The neighbour has other outcomes, so its sequences are mapped to those of `case`.
        let prediction = case.map_to_outcomes(kata.predict_unmutated(&neighbour_case.input));
        let Prediction::Distribution(rows) = prediction else {
            return None;
        };
        return find_detection(expected, &rows[0]);
    }
    let actual = &neighbour_case.expected_distributions()[0].nominal;
    find_detection(expected, &actual.to_dense(case.input.vocabulary_size()))
}
