//! Which answers and inputs each kata accepts.

use decoding_reference::Beam;

use super::{get_kata, parse_arguments, parse_input};
use crate::answer::Answer;
use crate::kata::Mismatch::{self, Action, Statement};
use crate::kata::Oracle;

fn compare(kata_name: &str, arguments: &str, actual: Answer) -> Result<(), Mismatch> {
    let kata = get_kata(kata_name);
    let input = parse_input(kata, arguments);
    let Oracle::Deterministic { reference, .. } = kata.oracle else {
        panic!("{kata_name} is a sampler");
    };
    kata.compare_answer(&input, &reference(&input), &actual)
}

#[test]
fn greedy_requires_the_first_of_tied_tokens() {
    let compare_token = |token| compare("greedy", "logits = [1.0, 3.0, 3.0]", Answer::Token(token));
    assert_eq!(compare_token(1), Ok(()));
    assert_eq!(
        compare_token(2),
        Err(Action("returned token 2, not token 1".into()))
    );
}

#[test]
fn softmax_allows_single_precision_error_and_rejects_nan() {
    let arguments = "logits = [0.0, 0.0], temperature = 1.0";
    let compare_probs =
        |probs: &[f64]| compare("temperature", arguments, Answer::Vector(probs.to_vec()));
    assert_eq!(compare_probs(&[0.500_001, 0.499_999]), Ok(()));
    assert_eq!(
        compare_probs(&[0.5, f64::NAN]),
        Err(Statement("token 1 gets NaN, not 0.5".into()))
    );
    assert_eq!(
        compare_probs(&[1.0]),
        Err(Action("returned 1 number, not 2".into()))
    );
    assert_eq!(
        compare_probs(&[0.500_008, 0.500_008]),
        Err(Statement("the probabilities sum to 1.000016, not 1".into()))
    );
}

#[test]
fn nucleus_accepts_tied_tokens_in_any_order_but_only_once() {
    let arguments = "probs = [0.4, 0.2, 0.4], p = 0.7";
    let compare_tokens = |tokens: [usize; 2]| {
        compare(
            "nucleus",
            arguments,
            Answer::Nucleus(tokens.map(|token| (token, 0.5)).into()),
        )
    };
    assert_eq!(compare_tokens([2, 0]), Ok(()));
    assert_eq!(
        compare_tokens([2, 2]),
        Err(Statement("token 2 appears twice".into()))
    );
    assert_eq!(
        compare_tokens([0, 9]),
        Err(Statement(
            "position 1 holds token 9 instead of token 2".into()
        ))
    );
}

#[test]
fn nucleus_allows_an_extra_token_only_if_sums_are_inexact() {
    let rounded = Answer::Nucleus(vec![(0, 0.6), (1, 0.3), (2, 0.1)]);
    assert_eq!(
        compare("nucleus", "probs = [0.6, 0.3, 0.1], p = 0.9", rounded),
        Ok(())
    );
    let exact = Answer::Nucleus(vec![(0, 0.75), (1, 0.25)]);
    assert_eq!(
        compare("nucleus", "probs = [0.75, 0.25], p = 0.75", exact),
        Err(Action("returned 2 tokens, not 1".into()))
    );
}

#[test]
fn nucleus_must_refuse_exactly_the_invalid_values_of_p() {
    let refusal = Answer::Refusal("ValueError".into());
    let invalid_arguments = "probs = [1.0], p = 1.5";
    assert_eq!(
        compare("nucleus", invalid_arguments, refusal.clone()),
        Ok(())
    );
    assert_eq!(
        compare(
            "nucleus",
            invalid_arguments,
            Answer::Nucleus(vec![(0, 1.0)])
        ),
        Err(Action("accepted p = 1.5".into()))
    );
    assert_eq!(
        compare("nucleus", "probs = [1.0], p = 1.0", refusal),
        Err(Action("refused a valid input: ValueError".into()))
    );
}

#[test]
fn beam_searches_accept_any_resolution_of_a_tie_and_nothing_else() {
    let probs: [f64; 3] = [0.4, 0.4, 0.2];
    let arguments =
        format!("model = {{ always = {probs:?} }}, prompt = [0], width = 1, max_new_tokens = 2");
    let pooled_arguments = format!("{arguments}, alpha = 1.0");
    for (name, arguments, divisor) in [
        ("beam_search", &arguments, 1.0),
        ("length_penalty", &pooled_arguments, 2.0),
    ] {
        let is_accepted = |tokens: [usize; 2], score_error: f64| {
            let score = (probs[tokens[0]] * probs[tokens[1]]).ln() / divisor + score_error;
            let beam = Beam {
                tokens: tokens.into(),
                score,
            };
            compare(name, arguments, Answer::Beams(vec![beam])).is_ok()
        };
        assert!(is_accepted([0, 0], 0.0), "{name}");
        assert!(is_accepted([1, 0], 0.0), "{name}");
        assert!(!is_accepted([1, 0], 1e-3), "{name}");
        assert!(!is_accepted([0, 2], 0.0), "{name}");
    }
}

#[test]
fn constraint_errors_name_the_parameter() {
    let cases = [
        (
            "speculative",
            "target = [0.5, 0.5], draft = [1.0, 0.0], proposed = 1",
            "proposed",
        ),
        // The entropy is 2 bits, and the surprisals are 1 bit and 3 bits.
        (
            "typical",
            "probs = [0.5, 0.125, 0.125, 0.125, 0.125], mass = 0.3",
            "probs",
        ),
        (
            "beam_search",
            "model = { always = [0.25, 0.25, 0.25, 0.25] }, prompt = [0], \
             width = 4, max_new_tokens = 3",
            "model",
        ),
    ];
    for (name, arguments, parameter) in cases {
        let error = get_kata(name)
            .parse_input(&parse_arguments(arguments))
            .unwrap_err();
        assert_eq!(error.parameter, parameter, "{error}");
    }
}
