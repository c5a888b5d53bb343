//! A report states only what its evidence proves.

use judge_driver::Value;

use super::{assert_mistakes, judge_function, run_reference_with};
use crate::answer::Answer;
use crate::check::case_result::{CaseResult, Measurement, MeasurementMethod, Observation};
use crate::check::{Case, CheckOptions, ExtraCase};
use crate::evaluator::Evaluator;
use crate::evaluator::tests::{
    Output, SAMPLER, build_exception, build_quick_evaluator, compute_reference_output,
    compute_reference_rows, evaluate_fake,
};
use crate::input::narrowing::GeneratorAccess;
use crate::kata;
use crate::math::{normalise_weights, rank_tokens};
use crate::mistake::advice::list_advised_ids;
use crate::mistake::sampling::compute_scan_probs;
use crate::mistake::stages::count_prefix_while;
use crate::mistake::symptoms::{NON_OVERRUN_ERROR_IDS, OVERRUN_MISTAKE_IDS};
use crate::solution::Capabilities;
use crate::stats::TokenCounts;

#[test]
fn assertion_on_p_is_the_wrong_kind_of_error() {
    let evaluator = build_quick_evaluator("nucleus");
    let report = evaluate_fake(&evaluator, SAMPLER, |input| match compute_reference_output(
        evaluator.kata,
        input,
    ) {
        Output::Answer(Answer::Refusal(_)) => Err(build_exception(2)),
        output => Ok(output),
    });
    assert_mistakes(&report, &["nucleus-wrong-refusal"]);
    assert!(
        report
            .diagnosis
            .unwrap()
            .explanation
            .ends_with("raises `AssertionError`.")
    );
}

#[test]
fn rows_that_never_agree_are_dependent_and_show_their_joint_counts() {
    let report = judge_function("batch", |input| {
        Output::AntitheticRows(compute_reference_rows(kata::find("batch").unwrap(), input))
    });
    assert_mistakes(&report, &["batch-dependent-rows"]);
    let detail = report.main_failure().unwrap().detail.as_ref().unwrap();
    assert!(detail.actual.contains(" together: [("), "{detail:#?}");
    assert_eq!(detail.chart, None);
}

#[test]
fn convention_is_stated_if_it_is_the_only_fault() {
    let judge_with_power = |exponent: i32| {
        judge_function("top_k", move |input| {
            let probs = input["probs"].vector();
            let threshold = rank_tokens(probs)[input["k"].count().min(probs.len()) - 1].weight;
            let keep_weight = |prob: &f64| {
                if *prob >= threshold {
                    prob.powi(exponent)
                } else {
                    0.0
                }
            };
            let weights: Vec<f64> = probs.iter().map(keep_weight).collect();
            Output::Rows(vec![normalise_weights(&weights)])
        })
    };
    assert!(
        judge_with_power(1)
            .convention
            .unwrap()
            .contains("transformers")
    );
    assert_eq!(judge_with_power(2).convention, None);
}

#[test]
fn second_fault_on_a_hidden_case_changes_only_whether_the_run_is_fully_explained() {
    let kata = kata::find("no_repeat_ngram").unwrap();
    let history = vec![7_777, 7_777, 7_777];
    let input = kata
        .get_benchmark_input()
        .with_argument("history", Value::Tokens(history.clone()));
    let options = CheckOptions {
        extra_cases: vec![ExtraCase {
            name: "hidden".to_owned(),
            input,
            hidden: true,
        }],
        verifies_explanation: true,
        ..CheckOptions::default()
    };
    let evaluator = Evaluator::new(kata, options);
    for has_second_fault in [false, true] {
        let report = evaluate_fake(&evaluator, SAMPLER, |input| {
            if has_second_fault && input["history"].tokens() == history {
                return Ok(Output::Answer(Answer::Tokens(vec![1])));
            }
            Ok(run_reference_with(
                kata.name,
                input,
                "n",
                Value::Count(input["n"].count() + 1),
            ))
        });
        assert_mistakes(&report, &["ngram-wrong-size"]);
        assert_eq!(report.is_fully_explained, !has_second_fault);
        assert_eq!(report.unexplained, None);
        assert!(!report.redacted().is_fully_explained);
    }
}

#[test]
fn counts_that_fit_are_not_called_a_pass() {
    let evaluator = build_quick_evaluator("top_k");
    let capabilities = Capabilities {
        can_observe_distribution: false,
        generator_access: GeneratorAccess::Seed,
        ..SAMPLER
    };
    let report = evaluate_fake(&evaluator, capabilities, |input| {
        let mut row = compute_reference_rows(evaluator.kata, input).remove(0);
        let worst_token = rank_tokens(input["probs"].vector()).last().unwrap().token;
        // Every k is wrong, but a probe has too few draws to detect it for a low one.
        row[worst_token] += if input["k"].count() < 3 { 1e-5 } else { 0.3 };
        Ok(Output::Rows(vec![normalise_weights(&row)]))
    });
    let sentences = report.localisation.join(" ");
    assert!(
        sentences.contains("shows no fault in a small sample with k = 2")
            && !sentences.contains("passes"),
        "{sentences}"
    );
}

#[test]
fn counted_token_refutes_a_measurement_that_overlooks_it() {
    let kata = kata::find("top_k").unwrap();
    let input = kata
        .get_benchmark_input()
        .with_argument("probs", Value::Vector(vec![0.6, 0.3, 0.1].into()))
        .with_argument("k", Value::Count(2));
    let case = Case::new(kata, input);
    for (token, is_refuted) in [(0, false), (1, true)] {
        let mut counts = TokenCounts::new(1);
        counts.add_calls(&[0, token], 3);
        let mut result = CaseResult::new(&case, Observation::Counts(counts), None);
        let method = MeasurementMethod::Bisection { rotation: 0 };
        result.measurement = Some(Ok(Measurement::new(
            &case,
            method,
            vec![vec![1.0, 0.0, 0.0]],
        )));
        assert_eq!(result.is_measurement_refuted(), is_refuted);
    }
}

#[test]
fn joint_failure_is_localised_in_the_row_that_is_wrong() {
    let report = judge_function("batch", |input| {
        let ps = vec![input["ps"].vector()[0]; input.row_count()];
        let input = input.with_argument("ps", Value::Vector(ps.into()));
        Output::CorrelatedRows(compute_reference_rows(kata::find("batch").unwrap(), &input))
    });
    let message = &report.main_failure().unwrap().message;
    assert!(
        message.contains("together") && !message.contains('χ'),
        "{message}"
    );
    let sentence = &report.localisation[0];
    assert!(sentence.starts_with("Row 1: "), "{sentence}");
}

#[test]
fn beam_with_the_right_tokens_differs_in_its_score() {
    let report = judge_function("beam_search", |input| {
        let mut output = compute_reference_output(kata::find("beam_search").unwrap(), input);
        if let Output::Answer(Answer::Beams(beams)) = &mut output {
            beams.truncate(1);
            beams[0].score -= 0.37;
        }
        output
    });
    assert_eq!(
        report.localisation[0],
        "In the final answer, beam 1 is the first that differs, in its score."
    );
}

#[test]
fn fallback_to_the_last_nonzero_token_is_no_second_mistake() {
    let report = judge_function("categorical", |input| {
        let probs = input["probs"].vector();
        let last_token = probs.iter().rposition(|prob| *prob > 0.0).unwrap();
        let mut row = compute_scan_probs(probs[..=last_token].iter().copied());
        row.resize(probs.len(), 0.0);
        Output::Rows(vec![row])
    });
    assert_mistakes(&report, &["draw-no-running-total"]);
    assert_eq!(report.unexplained, None);
}

#[test]
fn position_among_the_nonzero_tokens_is_not_taken_for_a_nan_entropy() {
    let report = judge_function("typical", |input| {
        let mut row = compute_reference_rows(kata::find("typical").unwrap(), input).remove(0);
        let mut probs = input["probs"].vector().iter();
        row.retain(|_| *probs.next().unwrap() > 0.0);
        row.resize(input.vocabulary_size(), 0.0);
        Output::Rows(vec![row])
    });
    assert_mistakes(&report, &["top-p-returns-rank"]);
}

#[test]
fn explanation_makes_no_claim_about_an_input_that_shows_two_mistakes() {
    let report = judge_function("batch", |input| {
        let p = input["ps"].vector()[0];
        let rows = input["rows"].rows().iter().map(|probs| {
            let ranking = rank_tokens(probs);
            let mut weights = vec![0.0; probs.len()];
            for entry in ranking
                .iter()
                .take(count_prefix_while(&ranking, |sum| sum <= p) + 1)
            {
                weights[entry.token] = entry.weight;
            }
            normalise_weights(&weights)
        });
        Output::Rows(rows.collect())
    });
    assert_mistakes(
        &report,
        &["batch-settings-wrong-row", "nucleus-strictly-greater"],
    );
    for mistake in &report.mistakes {
        // The cut of this example's row 1 is at 0.7, but its own p is 0.6.
        assert!(
            !mistake.diagnosis.explanation.contains("exactly 0.7,"),
            "{mistake:#?}"
        );
    }
}

#[test]
fn titles_in_typical_do_not_call_the_threshold_p() {
    for mistake in kata::find("typical").unwrap().list_mistakes() {
        let mut words = mistake.title.split([' ', ',']);
        assert!(!words.any(|word| word == "p"), "{}", mistake.title);
    }
}

#[test]
fn advice_refers_to_existing_mistakes() {
    let ids: Vec<&str> = kata::ALL
        .iter()
        .flat_map(|kata| kata.list_mistake_ids())
        .collect();
    let unknown_ids: Vec<&str> = list_advised_ids()
        .chain(OVERRUN_MISTAKE_IDS)
        .chain(NON_OVERRUN_ERROR_IDS)
        .filter(|id| !ids.contains(id))
        .collect();
    assert_eq!(unknown_ids, [""; 0]);
}
