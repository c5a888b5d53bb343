//! The kata-specific behaviour that diagnosis and feedback rely on.

use super::{compute_expected_distributions, get_kata, parse_input};
use crate::answer::Answer;

fn is_ambiguous(kata_name: &str, arguments: &str) -> bool {
    let kata = get_kata(kata_name);
    let input = parse_input(kata, arguments);
    kata.is_ambiguous(&input, &compute_expected_distributions(kata, &input))
}

/// Formats `key` for the last row.
fn format_value(kata_name: &str, arguments: &str, key: &str) -> Option<String> {
    let kata = get_kata(kata_name);
    let input = parse_input(kata, arguments);
    let expected = compute_expected_distributions(kata, &input);
    kata.format_template_value(key, &input, &expected, input.row_count() - 1)
}

#[test]
fn ties_and_boundary_thresholds_are_ambiguous() {
    for name in ["nucleus", "top_p"] {
        assert!(!is_ambiguous(name, "probs = [0.6, 0.3, 0.1], p = 0.7"));
        assert!(is_ambiguous(name, "probs = [0.6, 0.3, 0.1], p = 0.9"));
        assert!(is_ambiguous(name, "probs = [0.6, 0.3, 0.1], p = 1.0"));
        assert!(is_ambiguous(name, "probs = [0.6, 0.2, 0.2], p = 0.7"));
    }
    assert!(!is_ambiguous("greedy", "logits = [1.0, 1.0]"));
}

#[test]
fn template_key_p_is_each_katas_own_threshold() {
    let typical = "probs = [0.6, 0.3, 0.1], mass = 0.7";
    assert_eq!(format_value("typical", typical, "p").unwrap(), "0.7");
    let batch = "rows = [[1.0], [1.0]], ps = [0.2, 0.4]";
    assert_eq!(format_value("batch", batch, "p").unwrap(), "0.4");
    assert_eq!(format_value("categorical", "probs = [1.0]", "p"), None);
}

#[test]
fn pipeline_measures_prefixes_after_top_k() {
    let arguments = "logits = { probs = [0.2, 0.5, 0.3] }, temperature = 1.0, k = 2, p = 0.7";
    let values = ["best", "crossing", "kept", "short", "covered"]
        .map(|key| format_value("pipeline", arguments, key).unwrap());
    assert_eq!(values, ["1", "2", "2 tokens", "0.625", "1"]);
}

#[test]
fn nucleus_has_no_kept_tokens_for_an_invalid_p() {
    assert_eq!(
        format_value("nucleus", "probs = [1.0], p = 2.0", "kept"),
        None
    );
}

#[test]
fn canonical_nucleus_identifies_only_tied_tokens() {
    let kata = get_kata("nucleus");
    let input = parse_input(kata, "probs = [0.4, 0.2, 0.4], p = 0.3");
    let [first, untied, tied] = [0, 1, 2]
        .map(|token| kata.canonicalise_answer(&input, &Answer::Nucleus(vec![(token, 1.0)])));
    assert_eq!(first, tied);
    assert_ne!(first, untied);
}

#[test]
fn only_beam_searches_list_step_limited_inputs() {
    let list_limits = |kata_name, arguments: &str| -> Vec<usize> {
        let kata = get_kata(kata_name);
        kata.list_step_limited_inputs(&parse_input(kata, arguments))
            .map(|input| input["max_new_tokens"].count())
            .collect()
    };
    let arguments = "model = { always = [0.7, 0.3] }, prompt = [0], max_new_tokens = 3";
    assert_eq!(
        list_limits("beam_search", &format!("{arguments}, width = 1")),
        [1, 2, 3]
    );
    assert!(list_limits("greedy_decode", arguments).is_empty());
}
