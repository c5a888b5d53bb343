//! Proposes the other arguments of an input whose answer should change between two values of one
//! parameter. Each template suits one way in which a parameter can act; the oracle selects.

use std::sync::Arc;

use judge_driver::{Model, Value};

use crate::input::{CountRole, Input, Param, ParamType};
use crate::math::{find_max, normalise_weights};

const MAX_VOCABULARY_SIZE: usize = 2_600;
/// A decode may read this many numbers.
const MAX_DECODE_ELEMENT_COUNT: usize = 20_000;
/// The probability of the likelier of two tokens. Removing the other moves enough mass to count.
const SKEWED_PROBABILITY: f64 = 0.7;
/// As `SKEWED_PROBABILITY`, with logits that stay in range when they are multiplied by 1e6.
const BALANCED_PROBABILITY: f64 = 0.503;

/// A value for each type of parameter.
pub(super) struct Template {
    /// In ascending order. A rare token at index 0 is reached by a forced word near 0 or 1, whether
    /// the sampler scans by rank, scans by index or adds noise to each token.
    probs: Vec<f64>,
    logit_scale: f64,
    number: f64,
    /// Added to the smallest value that an integer parameter allows.
    count_increment: usize,
    token_list_length: usize,
}

impl Template {
    /// Every other parameter is neutral.
    fn from_probs(probs: Vec<f64>) -> Self {
        Self {
            probs,
            logit_scale: 1.0,
            number: 1.0,
            count_increment: 0,
            token_list_length: 1,
        }
    }

    fn from_top_probability(top_probability: f64) -> Self {
        Self::from_probs(vec![1.0 - top_probability, top_probability])
    }

    /// Builds an input in which `tested_param` is `tested_value`. It may be invalid.
    pub(super) fn build_input(
        &self,
        params: &'static [Param],
        tested_param: &Param,
        tested_value: f64,
    ) -> Input {
        let mut values = Vec::new();
        for param in params {
            let is_tested = param.name == tested_param.name;
            values.push(self.build_value(&param.param_type, is_tested.then_some(tested_value)));
        }
        Input::new(params, values)
    }

    fn build_value(&self, param_type: &ParamType, tested_value: Option<f64>) -> Value {
        let number = tested_value.unwrap_or(self.number);
        let log_probs = self.probs.iter().map(|prob| prob.ln());
        match param_type {
            ParamType::Probs => Value::Vector(self.probs.as_slice().into()),
            ParamType::Logits => {
                let offset = self.probs[0]
                    .ln()
                    .midpoint(self.probs[self.probs.len() - 1].ln());
                let logits = log_probs.map(|log_prob| (log_prob - offset) * self.logit_scale + 0.0);
                Value::Vector(logits.collect())
            }
            ParamType::Rows => Value::Rows([self.probs.clone()].into()),
            ParamType::RowFractions => Value::Vector([number].into()),
            ParamType::Number { .. } => Value::Number(number),
            ParamType::Count { allowed, role, .. } => Value::Count(match tested_value {
                Some(count) => count as usize,
                // No other parameter has an effect without a step.
                None if *role == CountRole::StepCount => 1 + self.count_increment,
                None => allowed.start() + self.count_increment,
            }),
            ParamType::Token => Value::Count(0),
            ParamType::OptionalToken => Value::Optional(None),
            ParamType::Tokens { .. } => Value::Tokens(vec![0; self.token_list_length]),
            ParamType::Model => {
                let logits: Vec<f64> = log_probs
                    .map(|log_prob| log_prob * self.logit_scale)
                    .collect();
                let rows = vec![compute_log_softmax(&logits)];
                Value::Model(Arc::new(Model {
                    rows,
                    memory: 0,
                    weight: 0,
                    step: 0,
                }))
            }
        }
    }
}

fn compute_log_softmax(logits: &[f64]) -> Vec<f64> {
    let max_logit = find_max(logits);
    let weight_sum: f64 = logits.iter().map(|logit| (logit - max_logit).exp()).sum();
    logits
        .iter()
        .map(|logit| logit - max_logit - weight_sum.ln())
        .collect()
}

/// Builds an input with the distribution `probs`, in which every other argument is neutral.
pub(in crate::check::plan) fn build_neutral_input(
    params: &'static [Param],
    probs: Vec<f64>,
) -> Input {
    let template = Template::from_probs(probs);
    let values = params
        .iter()
        .map(|param| template.build_value(&param.param_type, None));
    Input::new(params, values.collect())
}

/// Lists templates in order of preference.
pub(super) fn list_templates(param_type: &ParamType, value: f64, neighbour: f64) -> Vec<Template> {
    match param_type {
        ParamType::Count { .. } => list_count_templates(value as usize, neighbour as usize),
        _ => list_number_templates(value.midpoint(neighbour)),
    }
}

fn list_count_templates(count: usize, neighbour: usize) -> Vec<Template> {
    let size = count.max(neighbour);
    let ramp = build_ramp(size, 1.0);
    vec![
        // The count limits the steps.
        Template::from_top_probability(SKEWED_PROBABILITY),
        // The count is compared with the length of a token list.
        Template {
            token_list_length: count.min(neighbour),
            ..Template::from_top_probability(SKEWED_PROBABILITY)
        },
        // The count limits the tokens or beams that are kept.
        Template::from_probs(ramp.clone()),
        Template {
            count_increment: 1,
            ..Template::from_probs(ramp)
        },
    ]
}

/// Lists templates whose answer may change where the parameter crosses `threshold`.
fn list_number_templates(threshold: f64) -> Vec<Template> {
    let mut templates = Vec::new();
    if threshold > 0.0 && threshold < 1.0 {
        templates.extend(list_mass_templates(threshold));
        templates.push(build_ratio_template(threshold));
    }
    // The parameter divides the logits. The other numbers equal the top probability at `threshold`,
    // so that a cut turns a small change of that probability into a large one.
    for top_probability in [SKEWED_PROBABILITY, BALANCED_PROBABILITY] {
        templates.push(Template {
            logit_scale: threshold.abs(),
            number: top_probability,
            ..Template::from_top_probability(top_probability)
        });
    }
    // The parameter scales a logit or a score.
    templates.push(Template {
        count_increment: 1,
        ..Template::from_probs(vec![0.02, 0.31, 0.67])
    });
    templates
}

/// The parameter is a cumulative mass, which the first token kept reaches at `threshold`.
fn list_mass_templates(threshold: f64) -> Vec<Template> {
    if threshold > 0.5 {
        return vec![Template::from_top_probability(threshold)];
    }
    // At this size, every token of the ramp is below `threshold`.
    let min_size = (1.1 / threshold).ceil() as usize;
    if min_size >= MAX_VOCABULARY_SIZE {
        return Vec::new();
    }
    // Each size has a slightly different entropy, in case a kata rejects one for a near tie.
    let mut templates = Vec::new();
    for size in min_size..min_size + 3 {
        let mut probs = build_ramp(size, 0.2);
        for prob in &mut probs {
            *prob *= 1.0 - threshold;
        }
        probs.push(threshold);
        templates.push(Template::from_probs(probs));
    }
    templates
}

/// The parameter is a ratio to the top probability, which the other tokens have at `threshold`.
/// They hold half of the mass if the vocabulary limit allows that.
fn build_ratio_template(threshold: f64) -> Template {
    let mut tail_length = (1.0 / threshold).ceil() as usize;
    if tail_length >= MAX_VOCABULARY_SIZE {
        tail_length = 1;
    }
    let mut weights = vec![threshold; tail_length];
    weights.push(1.0);
    Template::from_probs(normalise_weights(&weights))
}

/// Returns `size` probabilities that rise linearly, in total by a factor of about `1 + growth`.
fn build_ramp(size: usize, growth: f64) -> Vec<f64> {
    let weights: Vec<f64> = (0..size)
        .map(|index| 1.0 + growth * index as f64 / size as f64)
        .collect();
    normalise_weights(&weights)
}

/// Returns false for a decode that is too slow to add to every run. Its first step extends one
/// beam whatever the width, so a single step is cheap.
pub(super) fn is_cheap(input: &Input) -> bool {
    input.get_count(CountRole::StepCount) == 1
        || input.estimate_element_count() <= MAX_DECODE_ELEMENT_COUNT
}
