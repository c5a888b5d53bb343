//! Solutions that make several mistakes at once.

use itertools::Itertools;
use rand::seq::IndexedRandom;

use super::replay::replay_prediction;
use super::{assert_mistakes, judge_function, penalise_tokens};
use crate::check::domain::InputDomain;
use crate::check::{Case, parse_examples};
use crate::diagnosis::hypothesis::{Hypothesis, list_variants};
use crate::evaluator::tests::{Output, SAMPLER, build_quick_evaluator, evaluate_fake};
use crate::input::InputProfile;
use crate::math::{normalise_weights, rank_tokens};
use crate::{kata, seed};

#[test]
fn penalty_that_divides_for_each_occurrence_has_two_mistakes() {
    let report = judge_function("repetition_penalty", |input| {
        penalise_tokens(input, input["history"].tokens(), |logit, penalty| {
            logit / penalty
        })
    });
    assert_mistakes(
        &report,
        &["penalty-divides-negative", "penalty-per-occurrence"],
    );
    assert!(report.is_fully_explained);
    assert_eq!(report.unexplained, None);
    assert_ne!(report.mistakes[0].input, report.mistakes[1].input);
}

#[test]
fn top_p_that_stops_short_and_returns_a_position_has_two_mistakes() {
    let report = judge_function("top_p", |input| {
        let mut total = 0.0;
        let mut weights = Vec::new();
        for entry in rank_tokens(input["probs"].vector()) {
            total += entry.weight;
            let is_kept = weights.is_empty() || total <= input["p"].number();
            weights.push(if is_kept { entry.weight } else { 0.0 });
        }
        Output::Rows(vec![normalise_weights(&weights)])
    });
    assert_mistakes(&report, &["nucleus-drops-crossing", "top-p-returns-rank"]);
}

#[test]
fn known_mistake_is_named_beside_an_unknown_one() {
    let report = judge_function("repetition_penalty", |input| {
        let tokens = input["history"]
            .tokens()
            .iter()
            .copied()
            .unique()
            .collect_vec();
        penalise_tokens(input, &tokens, |logit, penalty| {
            if penalty < 1.0 {
                logit + 7.0
            } else {
                logit / penalty
            }
        })
    });
    assert_mistakes(&report, &["penalty-divides-negative"]);
    assert!(!report.is_fully_explained);
    assert!(report.unexplained.is_some());
}

#[test]
fn replayed_combinations_are_named_in_full() {
    let combinations: [(&str, &[&str]); 15] = [
        (
            "beam_search",
            &["beam-includes-prompt", "beam-score-not-accumulated"],
        ),
        ("top_p", &["nucleus-ascending", "nucleus-drops-crossing"]),
        (
            "temperature",
            &["softmax-no-shift", "temperature-multiplied"],
        ),
        ("greedy", &["greedy-last-tie", "greedy-zero-start"]),
        (
            "temperature",
            &["softmax-returns-logarithms", "temperature-ignored"],
        ),
        ("top_k", &["top-k-one-extra", "top-k-uniform"]),
        (
            "nucleus",
            &[
                "nucleus-no-renormalise",
                "nucleus-no-validation",
                "nucleus-strictly-greater",
            ],
        ),
        (
            "pipeline",
            &["pipeline-divides-by-zero", "pipeline-top-p-first"],
        ),
        (
            "beam_search",
            &["beam-extends-finished", "beam-keeps-impossible"],
        ),
        ("min_p", &["min-p-absolute", "top-p-no-renormalise"]),
        (
            "typical",
            &["typical-drops-crossing", "typical-mixed-bases"],
        ),
        (
            "no_repeat_ngram",
            &["ngram-misses-last-window", "ngram-unordered"],
        ),
        (
            "length_penalty",
            &["length-counts-prompt", "length-pools-any-eos"],
        ),
        (
            "speculative",
            &["spec-ratio-inverted", "spec-resamples-target"],
        ),
        ("generate", &["decode-drops-eos", "temperature-ignored"]),
    ];
    let mut misdiagnoses = Vec::new();
    for (kata_name, ids) in combinations {
        let evaluator = build_quick_evaluator(kata_name);
        let kata = evaluator.kata;
        let find_mutation = |id: &&str| {
            &kata
                .list_mistakes()
                .find(|mistake| mistake.id == *id)
                .unwrap()
                .variants()[0]
        };
        let mutations = ids.iter().map(find_mutation).collect_vec();
        let report = evaluate_fake(&evaluator, SAMPLER, |input| {
            replay_prediction(kata, input, kata.predict(&mutations, input), SAMPLER)
        });
        let named_ids = report
            .mistakes
            .into_iter()
            .map(|mistake| mistake.id)
            .sorted()
            .collect_vec();
        if named_ids != ids {
            misdiagnoses.push(format!("{ids:?} as {named_ids:?}"));
        }
    }
    assert_eq!(misdiagnoses, [""; 0]);
}

/// A panic in a prediction would lose the verdict.
#[test]
fn random_combinations_predict_without_a_panic() {
    let mut rng = seed::derive_rng(0, "combinations");
    for &kata in kata::ALL {
        let variants = list_variants(InputDomain {
            kata,
            narrowing: None,
        });
        let mut inputs = parse_examples(kata)
            .into_iter()
            .map(|(_, input)| input)
            .collect_vec();
        for case in &kata.get_manifest().boundaries {
            inputs.push(kata.parse_input(&case.arguments).unwrap());
        }
        inputs.extend(InputProfile::ALL.map(|profile| kata.generate_input(profile, &mut rng)));
        inputs.retain(|input| input.estimate_element_count() <= 200);
        let cases = inputs
            .into_iter()
            .map(|input| Case::new(kata, input))
            .collect_vec();
        let mistakes = variants
            .chunk_by(|a, b| a.mistake.id == b.mistake.id)
            .collect_vec();
        for _ in 0..2_000 {
            let selected = mistakes.sample(&mut rng, 3).collect_vec();
            let members = selected
                .iter()
                .map(|variants| *variants.choose(&mut rng).unwrap());
            let members = members.sorted_by_key(|member| member.precedence).collect();
            Hypothesis { members }.predict(kata, cases.choose(&mut rng).unwrap());
        }
    }
}
