//! Beam searches that differ in how they score beams and handle finished ones.

use decoding_reference::Beam;

use super::*;
use crate::answer::Answer;
use crate::binding::Scale;
use crate::evaluator::tests::{Output, evaluate_fake};
use crate::input::{Input, convert_scale};
use crate::mistake::arguments::BeamSearchArgs;
use crate::mistake::existing_code::convert_to_logits;
use crate::solution::Capabilities;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Variant {
    Usual,
    BestOnly,
    /// Sets aside the finished beams among the best `width` candidates.
    PoolsSelected,
    /// Sets aside every candidate that ends in `eos`.
    PoolsAll,
    SumsScale(Scale),
    IgnoresZeroEos,
}

fn search_beams(variant: Variant, input: &Input) -> Vec<Beam> {
    let BeamSearchArgs {
        mut decode, width, ..
    } = BeamSearchArgs::from_input(input);
    if variant == Variant::IgnoresZeroEos && decode.eos == Some(0) {
        decode.eos = None;
    }
    let scale = if let Variant::SumsScale(scale) = variant {
        scale
    } else {
        Scale::LogProbs
    };
    let mut beams = vec![Beam::default()];
    let mut pool = Vec::new();
    for _ in 0..decode.max_new_tokens {
        let mut candidates = Vec::new();
        for beam in beams {
            if decode.ends_with_eos(&beam.tokens) {
                candidates.push(beam);
                continue;
            }
            let log_probs = decode.get_log_probs(&beam.tokens);
            let row = if scale == Scale::Logits {
                let mut rows = decode.model.rows.iter();
                let row_index = rows.position(|row| std::ptr::eq(&row[..], log_probs));
                convert_to_logits(log_probs, row_index.unwrap())
            } else {
                convert_scale(log_probs, Scale::LogProbs, scale)
            };
            for (token, value) in row
                .iter()
                .enumerate()
                .filter(|(_, value)| value.is_finite())
            {
                candidates.push(Beam {
                    tokens: [&beam.tokens[..], &[token]].concat(),
                    score: f64::from(beam.score as f32 + *value as f32),
                });
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        if variant != Variant::PoolsAll {
            candidates.truncate(width);
        }
        if matches!(variant, Variant::PoolsSelected | Variant::PoolsAll) {
            pool.extend(candidates.extract_if(.., |beam| decode.ends_with_eos(&beam.tokens)));
        }
        candidates.truncate(width);
        beams = candidates;
    }
    if !pool.is_empty() {
        beams = pool;
        beams.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
    beams.truncate(if variant == Variant::BestOnly {
        1
    } else {
        width
    });
    beams
}

fn evaluate_search(evaluator: &Evaluator, variant: Variant) -> Report {
    evaluate_fake(evaluator, Capabilities::TORCH, |input| {
        Ok(Output::Answer(Answer::Beams(search_beams(variant, input))))
    })
}

fn build_evaluator(kind: &str, conventions: &[&str], seed: u64) -> Evaluator {
    let fields = json!({"kind": kind, "algorithms": ["beam_search"], "conventions": conventions});
    let check = build_check("beam_search", Observe::Result, json!({}));
    build_bound_evaluator(&build_binding(fields), &check, seed)
}

#[test]
fn every_way_of_handling_finished_beams_passes() {
    for (seed, kind) in (0..4).zip(["beam_search", "table_beam_search"].into_iter().cycle()) {
        let evaluator = build_evaluator(kind, &[], seed);
        for variant in [Variant::Usual, Variant::PoolsSelected, Variant::PoolsAll] {
            assert_passed(&evaluate_search(&evaluator, variant));
        }
    }
}

#[test]
fn wrong_scores_and_an_ignored_eos_are_named() {
    for conventions in [&[][..], &["best-beam-only"]] {
        let evaluator = build_evaluator("beam_search", conventions, 1);
        assert_eq!(
            evaluate_search(&evaluator, Variant::BestOnly).passed(),
            !conventions.is_empty()
        );
        for (variant, id) in [
            (Variant::SumsScale(Scale::Probs), "beam-sums-probabilities"),
            (Variant::SumsScale(Scale::Logits), "beam-sums-logits"),
            (Variant::IgnoresZeroEos, "beam-eos-zero-falsy"),
        ] {
            assert_mistake(&evaluate_search(&evaluator, variant), id);
        }
    }
}
