//! Evaluates fake functions with bindings, in the styles of existing code.

mod beam_search;
mod domain;
mod sampler;

use serde_json::{Value as Json, json};

use super::*;

/// Returns the binding of a torch function of logits, with `fields` in place of its own.
fn build_binding(fields: Json) -> Binding {
    let mut binding = json!({
        "target": "sample", "library": "torch", "kind": "step",
        "algorithms": ["temperature", "top_k", "top_p"], "unchecked": [],
        "parameters": {"values": "scores", "temperature": "temp", "k": "top_k", "p": "top_p"},
        "input": "logits", "container": "torch", "rank": 1, "dtype": "float32",
        "is_batched": false, "rng": "torch_global", "result": "token", "off_values": {},
        "conventions": [], "decimals": null, "context_limit": null, "checks": [],
    });
    for (key, value) in fields.as_object().unwrap() {
        binding[key] = value.clone();
    }
    serde_json::from_value(binding).unwrap()
}

fn build_check(kata: &str, observe: Observe, fixed: Json) -> BindingCheck {
    BindingCheck {
        kata: kata.to_owned(),
        observe,
        row_count: 1,
        fixed: serde_json::from_value(fixed).unwrap(),
    }
}

fn build_bound_evaluator(binding: &Binding, check: &BindingCheck, seed: u64) -> Evaluator {
    let options = CheckOptions {
        seed,
        single_threaded: true,
        ..CheckOptions::default()
    };
    Evaluator::for_binding(binding, check, options).unwrap()
}

#[track_caller]
fn assert_passed(report: &Report) {
    assert!(
        report.passed(),
        "{}, seed {}: {:#?}",
        report.kata,
        report.seed,
        report.main_failure()
    );
}

#[track_caller]
fn assert_mistake(report: &Report, expected_id: &str) {
    let failure = report.main_failure();
    assert_eq!(
        report.mistake.as_deref(),
        Some(expected_id),
        "{}: {failure:#?}",
        report.kata
    );
}

#[test]
fn private_fields_of_the_driver_survive_a_round_trip() {
    let binding = build_binding(json!({"result_keys": [0, "logits"]}));
    assert_eq!(
        serde_json::to_value(binding).unwrap()["result_keys"],
        json!([0, "logits"])
    );
}

#[test]
fn check_that_does_not_fit_a_kata_is_an_error() {
    let find_error = |kata, observe, fixed| {
        let check = build_check(kata, observe, fixed);
        Evaluator::for_binding(&build_binding(json!({})), &check, CheckOptions::default()).err()
    };
    assert_eq!(
        find_error("mirostat", Observe::Draws, json!({})),
        Some(BindingError::UnknownKata("mirostat".to_owned()))
    );
    assert!(matches!(
        find_error("greedy", Observe::Draws, json!({})),
        Some(BindingError::InvalidObservation { .. })
    ));
    for fixed in [json!({"p": 2.0}), json!({"p": "1"}), json!({"k": 0})] {
        let error = find_error("top_p", Observe::Draws, fixed);
        assert!(matches!(error, Some(BindingError::InvalidFixedArgument(_))));
    }
}
