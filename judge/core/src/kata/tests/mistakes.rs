//! The simulations, and the predictions of selected mistakes on inputs that can be worked by hand.

use super::{get_kata, measure_simulation_error, parse_input};
use crate::answer::Answer;
use crate::input::InputProfile;
use crate::kata::{ALL, Oracle};
use crate::mistake::{Prediction, Simulator};
use crate::seed;

/// Returns the prediction of each variant.
fn predict(kata_name: &str, mistake_id: &str, arguments: &str) -> Vec<Prediction> {
    let kata = get_kata(kata_name);
    let input = parse_input(kata, arguments);
    let mistake = kata
        .list_mistakes()
        .find(|mistake| mistake.id == mistake_id)
        .unwrap();
    mistake
        .variants()
        .iter()
        .map(|mutation| kata.predict(&[mutation], &input))
        .collect()
}

#[test]
fn unmutated_simulations_agree_with_the_oracles() {
    let mut rng = seed::derive_rng(0, "simulations");
    for kata in ALL {
        for profile in InputProfile::ALL.repeat(5) {
            let input = kata.generate_input(profile, &mut rng);
            let label = format!("{kata:?}: {input}");
            match (&kata.oracle, (kata.simulate)(&input, Simulator::UNMUTATED)) {
                // These inputs, such as temperature 0, bypass every stage.
                (_, Ok(Prediction::Correct)) => {}
                (Oracle::Deterministic { reference, .. }, Ok(Prediction::Answer(answer))) => {
                    let result = kata.compare_answer(&input, &reference(&input), &answer);
                    assert_eq!(result, Ok(()), "{label}");
                }
                (
                    Oracle::Stochastic {
                        expected_distributions,
                        ..
                    },
                    Ok(Prediction::Distribution(rows)),
                ) => {
                    for (expected, probs) in expected_distributions(&input).iter().zip(&rows) {
                        assert_eq!(expected.compute_distance(probs), 0.0, "{label}");
                    }
                }
                (Oracle::Sequential { .. }, Ok(Prediction::Sequences(_))) => {
                    assert_eq!(measure_simulation_error(kata, &input), 0.0, "{label}");
                }
                // Without top-k, three steps can have too many sequences to enumerate.
                (Oracle::Sequential { .. }, Ok(Prediction::Unknown)) if input["k"].count() == 0 => {
                }
                (_, result) => panic!("{label}: unexpected {result:?}"),
            }
        }
    }
}

#[test]
fn variants_predict_different_tie_breaks() {
    let predictions = predict("greedy", "greedy-argmin", "logits = [1.0, 5.0, 1.0]");
    assert_eq!(
        predictions,
        [0, 2].map(|token| Prediction::Answer(Answer::Token(token)))
    );
}

#[test]
fn stage_mutation_affects_the_final_distribution() {
    let predictions = predict(
        "top_p",
        "nucleus-one-extra",
        "probs = [0.25, 0.75], p = 0.5",
    );
    assert_eq!(
        predictions[0],
        Prediction::Distribution(vec![vec![0.25, 0.75]])
    );
}

#[test]
fn argument_mutation_is_correct_if_it_changes_no_argument() {
    let predict_with_eos = |eos: usize| {
        let arguments = format!(
            "model = {{ always = [0.7, 0.3] }}, prompt = [1], max_new_tokens = 2, eos = {eos}"
        );
        predict("greedy_decode", "decode-eos-zero-falsy", &arguments)
    };
    assert_eq!(predict_with_eos(1), [Prediction::Correct]);
    assert_eq!(
        predict_with_eos(0),
        [Prediction::Answer(Answer::Tokens(vec![0, 0]))]
    );
}

#[test]
fn duplicate_start_fills_the_width_with_one_sequence() {
    let arguments = "model = { always = [0.3, 0.7] }, prompt = [0], width = 2, max_new_tokens = 2";
    let predictions = predict("beam_search", "beam-duplicate-start", arguments);
    let [Prediction::Answer(Answer::Beams(beams))] = &predictions[..] else {
        panic!("unexpected {predictions:?}");
    };
    let sequences: Vec<&[usize]> = beams.iter().map(|beam| &beam.tokens[..]).collect();
    assert_eq!(sequences, [[1, 1], [1, 1]]);
}
