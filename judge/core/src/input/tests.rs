use itertools::Itertools;

use super::generate::quantise_weights;
use super::param::{EOS, HISTORY, LOGITS, MODEL, PROBS, PROMPT, WIDTH};
use super::*;
use crate::seed;

static SAMPLER: [Param; 2] = [PROBS, Param::fraction("p")];
static PENALTY: [Param; 2] = [LOGITS, HISTORY];
static SEARCH: [Param; 5] = [MODEL, PROMPT, WIDTH, Param::max_new_tokens(0), EOS];
static BATCH: [Param; 2] = [
    Param::new("rows", ParamType::Rows),
    Param::new("ps", ParamType::RowFractions),
];
static SIGNATURES: [&[Param]; 4] = [&SAMPLER, &PENALTY, &SEARCH, &BATCH];

/// Parses and validates TOML in which `;` separates the lines.
fn parse_input(params: &'static [Param], text: &str) -> Result<Input, InputError> {
    let input = Input::parse(params, &text.replace(';', "\n").parse().unwrap())?;
    input.check_ranges()?;
    Ok(input)
}

#[test]
fn vector_recipe_inserts_peaks_and_scales_the_other_tokens() {
    let text = "probs = { size = 3, shape = 'flat', peaks = [[1, 0.5]] }; p = 1";
    let input = parse_input(&SAMPLER, text).unwrap();
    assert_eq!(input["probs"].vector(), [0.25, 0.5, 0.25]);
    assert_eq!(input["p"].number(), 1.0);
}

#[test]
fn logit_recipe_takes_logarithms_and_adds_the_shift() {
    let text = "logits = { probs = [1.0, 0.0], shift = 2.0 }; history = { size = 9, below = 2 }";
    let input = parse_input(&PENALTY, text).unwrap();
    assert_eq!(input["logits"].vector(), [2.0, f64::NEG_INFINITY]);
    assert_eq!(input["history"].tokens().len(), 9);
}

#[test]
fn model_recipes_select_rows_by_last_token_or_by_length() {
    for (key, expected_token) in [("after", 0), ("by_length", 1)] {
        let text = format!(
            "model = {{ {key} = [[1.0, 0.0], [0.0, 1.0]] }}; prompt = [0]; width = 1; \
             max_new_tokens = 1"
        );
        let input = parse_input(&SEARCH, &text).unwrap();
        assert_eq!(
            input["model"].model().get_log_probabilities(&[0])[expected_token],
            0.0
        );
        assert_eq!(input["eos"].optional(), None);
    }
}

#[test]
fn errors_name_the_parameter_and_the_cause() {
    for (text, expected) in [
        ("probs = [1.0]", "`p` is missing"),
        ("q = 1", "unknown key `q`: this kata takes `probs`, `p`"),
        (
            "probs = [1.0]; p = 0",
            "`p` must be above 0 and at most 1, not 0",
        ),
        ("probs = [0.5]; p = 1", "`probs` must sum to 1, not 0.5"),
        ("probs = [nan]; p = 1", "`probs` must sum to 1, not NaN"),
        (
            "probs = [-1.0, 2.0]; p = 1",
            "`probs` must not hold a negative number",
        ),
        (
            "probs = { size = 0 }; p = 1",
            "`probs`: `size` must be 1 to 131,072",
        ),
        (
            "probs = [1.0]; p = 'a'",
            "`p`: invalid type: string \"a\", expected a number",
        ),
    ] {
        let actual = parse_input(&SAMPLER, text).unwrap_err().to_string();
        assert!(actual.starts_with(expected), "{text}: {actual}");
    }
}

#[test]
fn model_size_limit_and_cost_use_the_roles_of_the_counts() {
    let text = "model = { always = [0.5, 0.5] }; prompt = [0, 1, 0]; max_new_tokens = 10";
    let input = parse_input(&SEARCH, &format!("{text}; width = 4")).unwrap();
    assert_eq!(input.estimate_element_count(), (2 + 3 + 5) * 4 * 10);
    assert!(parse_input(&SEARCH, &format!("{text}; width = 50000")).is_ok());
    let error = parse_input(&SEARCH, &format!("{text}; width = 50001")).unwrap_err();
    assert_eq!(error.parameter, "model");
}

#[test]
fn display_keeps_close_probabilities_distinct() {
    let input = parse_input(&SAMPLER, "probs = [0.499999999, 0.500000001]; p = 0.5").unwrap();
    assert_eq!(
        input.to_string(),
        "probs = [0.499999999, 0.500000001], p = 0.5"
    );
}

#[test]
fn quantised_weights_sum_to_one() {
    assert_eq!(quantise_weights(&[1.0, 1.0, 1.0], 10), [0.3, 0.3, 0.4]);
}

#[test]
fn random_inputs_are_in_range_and_depend_only_on_the_seed() {
    for (params, profile, seed) in itertools::iproduct!(SIGNATURES, InputProfile::ALL, 0..10) {
        let generate_input =
            || Input::generate_random(params, profile, &mut seed::derive_rng(seed, "test"));
        assert_eq!(generate_input().check_ranges(), Ok(()));
        assert_eq!(generate_input().values, generate_input().values);
    }
}

#[test]
fn shrinking_starts_with_the_halves_of_a_long_vector() {
    let input = parse_input(&SAMPLER, "probs = { size = 100 }; p = 0.5").unwrap();
    let candidates = input.generate_shrink_candidates();
    assert_eq!(
        candidates.iter().map(Input::vocabulary_size).collect_vec(),
        [50, 50]
    );
}

#[test]
fn shrinking_renumbers_the_tokens_that_remain() {
    let input = parse_input(&PENALTY, "logits = [1.0, 2.0, 3.0]; history = [2]").unwrap();
    let candidates = input.generate_shrink_candidates();
    let has_last_logits = |candidate: &&Input| candidate["logits"].vector() == [2.0, 3.0];
    assert_eq!(
        candidates.iter().find(has_last_logits).unwrap()["history"].tokens(),
        [1]
    );
}

#[test]
fn repeated_shrinking_terminates_at_one_token() {
    for params in SIGNATURES {
        let mut rng = seed::derive_rng(0, "test");
        let mut input = Input::generate_random(params, InputProfile::Longer, &mut rng);
        while let Some(candidate) = input
            .generate_shrink_candidates()
            .into_iter()
            .find(|candidate| candidate.check_ranges().is_ok())
        {
            input = candidate;
        }
        assert_eq!(input.vocabulary_size(), 1, "{input}");
    }
}
