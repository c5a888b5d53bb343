//! Agreement with Hugging Face transformers. `../data/README.md` describes the files.

use std::collections::HashMap;

use decoding_reference::*;
use serde::Deserialize;

use crate::support::{assert_close, assert_ranking, list_tokens, to_f32, to_scored_sequences};

/// `generate` scores in single precision.
const SCORE_TOLERANCE: f64 = 1e-5;

#[derive(Deserialize)]
struct GoldenData {
    vectors: HashMap<String, Vec<Option<f64>>>,
    cases: Vec<ProcessorCase>,
    models: Vec<TableModel>,
    beam_search: Vec<DecodeCase>,
    greedy_decode: Vec<DecodeCase>,
}

#[derive(Debug, Deserialize)]
struct ProcessorCase {
    input: String,
    #[serde(flatten)]
    operation: Operation,
    kept_size: usize,
    kept_id_sum: usize,
    kept: Option<Vec<usize>>,
    top: Vec<(usize, f64)>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Operation {
    Temperature {
        temperature: f64,
    },
    TopK {
        k: usize,
    },
    TopP {
        p: f64,
    },
    Pipeline {
        temperature: f64,
        k: usize,
        p: f64,
    },
    MinP {
        min_p: f64,
    },
    TypicalP {
        mass: f64,
    },
    RepetitionPenalty {
        penalty: f64,
        history: Vec<usize>,
        penalised: Vec<(usize, Option<f64>)>,
    },
    NoRepeatNgram {
        n: usize,
        history: Vec<usize>,
    },
}

#[derive(Deserialize)]
struct TableModel {
    name: String,
    vocab: usize,
    context: usize,
    weights: Vec<Vec<f64>>,
}

/// A greedy, plain or pooled decode. Fields that do not apply have their default values.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct DecodeCase {
    model: String,
    prompt: Vec<usize>,
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
    alpha: f64,
    tokens: Vec<usize>,
    beams: Vec<GoldenBeam>,
}

#[derive(Debug, Deserialize)]
struct GoldenBeam {
    tokens: Vec<usize>,
    score: f64,
}

impl GoldenData {
    fn load() -> Self {
        serde_json::from_str(include_str!("../data/transformers.json")).unwrap()
    }

    fn load_logits(&self, input: &str) -> Vec<f64> {
        if let Some(vector) = self.vectors.get(input) {
            return vector.iter().copied().map(decode_logit).collect();
        }
        let path = format!("{}/../katas/data/{input}.f32", env!("CARGO_MANIFEST_DIR"));
        let bytes = std::fs::read(path).unwrap();
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| f32::from_le_bytes(word).into())
            .collect()
    }

    fn build_model(&self, name: &str) -> impl Fn(&[usize]) -> Vec<f64> {
        let table = self.models.iter().find(|table| table.name == name).unwrap();
        |context| {
            let recent = &context[context.len() - table.context..];
            let mut row_index = 0;
            for token in recent {
                row_index = row_index * table.vocab + token;
            }
            let row = &table.weights[row_index];
            let total: f64 = row.iter().sum();
            row.iter().map(|weight| (weight / total).ln()).collect()
        }
    }
}

fn decode_logit(logit: Option<f64>) -> f64 {
    logit.unwrap_or(f64::NEG_INFINITY)
}

impl Operation {
    fn apply(&self, mut logits: Vec<f64>) -> Result<Distribution, Error> {
        let probs = softmax(&logits, 1.0)?;
        match *self {
            Self::Temperature { temperature } => categorical(&softmax(&logits, temperature)?),
            Self::TopK { k } => top_k(&probs, k),
            Self::TopP { p } => nucleus(&probs, p),
            Self::Pipeline { temperature, k, p } => pipeline(&logits, temperature, k, p),
            Self::MinP { min_p: ratio } => min_p(&probs, ratio),
            Self::TypicalP { mass } => typical(&probs, mass),
            Self::RepetitionPenalty {
                penalty,
                ref history,
                ref penalised,
            } => {
                let logits = repetition_penalty(&logits, history, penalty)?;
                for &(token, logit) in penalised {
                    assert_close(&[logits[token]], &[decode_logit(logit)], 1e-7);
                }
                pipeline(&logits, 1.0, 0, 1.0)
            }
            Self::NoRepeatNgram { n, ref history } => {
                for token in banned_tokens(history, n)? {
                    logits[token] = f64::NEG_INFINITY;
                }
                pipeline(&logits, 1.0, 0, 1.0)
            }
        }
    }
}

impl ProcessorCase {
    fn assert_matches(&self, actual: &Distribution, tolerance: f64) {
        let mut kept = list_tokens(actual);
        kept.sort_unstable();
        assert_eq!(
            (kept.len(), kept.iter().sum()),
            (self.kept_size, self.kept_id_sum),
            "{self:?}"
        );
        assert!(
            self.kept.as_ref().is_none_or(|expected| *expected == kept),
            "{self:?}"
        );
        for &(token, probability) in &self.top {
            assert!(
                (actual.probability(token) - probability).abs() <= tolerance,
                "{self:?}"
            );
        }
    }
}

impl DecodeCase {
    fn assert_beams(&self, actual: Result<Vec<Beam>, Error>) {
        println!("{self:?}");
        let expected = self
            .beams
            .iter()
            .map(|beam| (beam.tokens.clone(), beam.score));
        assert_ranking(
            &to_scored_sequences(actual.unwrap()),
            &Vec::from_iter(expected),
            SCORE_TOLERANCE,
        );
    }
}

#[test]
fn logits_processors_match_transformers() {
    let golden = GoldenData::load();
    assert_eq!(golden.cases.len(), 539);
    for case in &golden.cases {
        case.assert_matches(
            &case
                .operation
                .apply(golden.load_logits(&case.input))
                .unwrap(),
            1e-9,
        );
    }
}

#[test]
fn f32_pipeline_matches_transformers() {
    let golden = GoldenData::load();
    for case in &golden.cases {
        let (temperature, k, p) = match case.operation {
            Operation::TopK { k } if k <= 1_000 => (1.0, k, 1.0),
            Operation::TopP { p } => (1.0, 0, p),
            Operation::Pipeline { temperature, k, p } => (temperature, k, p),
            _ => continue,
        };
        let logits = to_f32(&golden.load_logits(&case.input));
        case.assert_matches(&pipeline(&logits, temperature, k, p).unwrap(), 1e-5);
    }
}

#[test]
fn greedy_decode_matches_transformers() {
    let golden = GoldenData::load();
    assert_eq!(golden.greedy_decode.len(), 20);
    for case in &golden.greedy_decode {
        let model = golden.build_model(&case.model);
        let decoded = greedy_decode(model, &case.prompt, case.max_new_tokens, case.eos);
        assert_eq!(decoded.unwrap(), case.tokens, "{case:?}");
    }
}

#[test]
fn beam_search_matches_transformers() {
    let golden = GoldenData::load();
    assert_eq!(golden.beam_search.len(), 20);
    for case in &golden.beam_search {
        let DecodeCase {
            width,
            max_new_tokens,
            eos,
            ..
        } = *case;
        let model = golden.build_model(&case.model);
        case.assert_beams(beam_search(model, &case.prompt, width, max_new_tokens, eos));
    }
}

#[test]
fn pooled_beam_search_matches_transformers() {
    let golden = GoldenData::load();
    let cases: Vec<DecodeCase> =
        serde_json::from_str(include_str!("../data/pooled_beam_search.json")).unwrap();
    assert_eq!(cases.len(), 120);
    for case in &cases {
        let DecodeCase {
            ref prompt,
            width,
            max_new_tokens,
            eos,
            alpha,
            ..
        } = *case;
        let table = golden.build_model(&case.model);
        let model = |context: &[usize]| {
            let tie_breaker = |token| token as f64 * (context.len() as f64).sqrt() / 100.0;
            let log_probs = table(context).into_iter().enumerate();
            log_probs
                .map(|(token, log_prob)| log_prob - tie_breaker(token))
                .collect()
        };
        case.assert_beams(pooled_beam_search(
            model,
            prompt,
            width,
            max_new_tokens,
            eos,
            alpha,
        ));
    }
}
