//! The mistakes, and the wordings, that apply only to a function with a binding.

use std::sync::{Arc, LazyLock};

use decoding_reference::Beam;
use judge_driver::{Model, Value};

use super::Detection::{SideEffect, Variants};
use super::Mutation::{Algorithm, Arguments};
use super::arguments::BeamSearchArgs;
use super::side_effects::RESEEDS;
use super::{Mistake, Prediction};
use crate::answer::Answer;
use crate::input::narrowing::{Narrowing, Scale};
use crate::input::{Input, MAX_CONVERTED_LOGIT, convert_scale};

/// Must equal `ROW_OFFSET_STEP` in the driver's `binding/arrays.py`.
const ROW_OFFSET_STEP: f64 = 0.618034;

/// [`RESEEDS`] for a function that may draw from any generator.
pub(crate) static RESEEDS_WITHOUT_RNG: Mistake = Mistake {
    id: RESEEDS.id,
    title: RESEEDS.title,
    explanation: "Here {failure}, because each call sees the same \"random\" number. Seed the \
        generator once, outside the function.",
    detection: SideEffect,
};

pub(crate) static SINGLE_PRECISION_OVERFLOW: Mistake = Mistake {
    id: "softmax-no-shift",
    title: "the exponentials overflow or vanish",
    explanation: "In single precision exp is infinite above about 88 and zero below about -104, \
        and here its largest argument is {best_scaled}. Softmax is the same if every logit moves \
        by one amount, so choose a shift that keeps exp safe.",
    detection: SideEffect,
};

static SUMS_LOGITS: LazyLock<Mistake> = LazyLock::new(|| Mistake {
    id: "beam-sums-logits",
    title: "raw logits are added up",
    explanation: "Each row of logits has an offset of its own, so sums from different beams cannot \
        be compared until the rows are normalised. The answer should be {expected}.",
    detection: Variants(vec![
        Arguments(Box::new(replace_with_logits)),
        Algorithm(Box::new(predict_rescored_logit_sums)),
    ]),
});

static MULTIPLIES_LOG_PROBS: LazyLock<Mistake> = LazyLock::new(|| Mistake {
    id: "beam-multiplies-log-probs",
    title: "logarithms are multiplied, not added",
    explanation: "The logarithm turns a product of probabilities into a sum. A product of \
        logarithms ranks the sequences differently: one almost certain token brings it near 0, \
        however unlikely the others are.",
    detection: Variants(vec![Algorithm(Box::new(predict_product_of_costs))]),
});

/// Returns the mistake, if any, that the kata's own form of the model rules out.
pub(crate) fn find_model_mistake(narrowing: &Narrowing) -> Option<&'static Mistake> {
    if narrowing.algorithms != ["beam_search"] {
        return None;
    }
    match narrowing.scale {
        Scale::Logits => Some(&SUMS_LOGITS),
        Scale::Probs => Some(&MULTIPLIES_LOG_PROBS),
        Scale::LogProbs => None,
    }
}

/// Minimises the product of `-ln p`. The scores are negated, as the driver reports a cost.
fn predict_product_of_costs(input: &Input) -> Prediction {
    let beams = search_beams(input, -1.0, |score, log_prob| score * -log_prob);
    Prediction::Answer(Answer::Beams(beams))
}

/// For a search that returns no scores, the driver reports each beam's true log-probability.
fn predict_rescored_logit_sums(input: &Input) -> Prediction {
    let decode = BeamSearchArgs::from_input(input).decode;
    let mut beams = search_beams(&replace_with_logits(input), 0.0, |sum, logit| sum + logit);
    for beam in &mut beams {
        beam.score = 0.0;
        for (index, token) in beam.tokens.iter().enumerate() {
            beam.score += decode.get_log_probs(&beam.tokens[..index])[*token];
        }
    }
    beams.retain(|beam| beam.score.is_finite());
    Prediction::Answer(Answer::Beams(beams))
}

/// `extend_score` takes a beam's score and the model's output for the next token.
fn search_beams(input: &Input, initial_score: f64, extend_score: fn(f64, f64) -> f64) -> Vec<Beam> {
    let BeamSearchArgs { decode, width, .. } = BeamSearchArgs::from_input(input);
    let mut beams = vec![Beam {
        tokens: Vec::new(),
        score: initial_score,
    }];
    for _ in 0..decode.max_new_tokens {
        let mut candidates = Vec::new();
        for beam in beams {
            if decode.ends_with_eos(&beam.tokens) {
                candidates.push(beam);
                continue;
            }
            for (token, value) in decode.get_log_probs(&beam.tokens).iter().enumerate() {
                candidates.push(Beam {
                    tokens: [&beam.tokens[..], &[token]].concat(),
                    score: extend_score(beam.score, *value),
                });
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates.truncate(width);
        beams = candidates;
    }
    beams
}

/// Returns the logits that the driver's stub model gives a beam search. If every row had the same
/// maximum, summing them would equal greedy decoding, which other mistakes also predict.
pub(crate) fn convert_to_logits(log_probs: &[f64], row_index: usize) -> Vec<f64> {
    let offset = -2.0 * MAX_CONVERTED_LOGIT * (row_index as f64 * ROW_OFFSET_STEP).fract();
    let logits = convert_scale(log_probs, Scale::LogProbs, Scale::Logits);
    logits.iter().map(|logit| logit + offset).collect()
}

fn replace_with_logits(input: &Input) -> Input {
    let model = input["model"].model();
    let rows = model.rows.iter().enumerate();
    let rows = rows.map(|(index, row)| convert_to_logits(row, index));
    let rows = rows.collect();
    input.with_argument("model", Value::Model(Arc::new(Model { rows, ..**model })))
}
