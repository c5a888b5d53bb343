//! How the Python driver presents an existing function as a kata's function.
//! `judge/python/PROTOCOL.md` defines the JSON.

use std::collections::BTreeMap;

use judge_driver::Value;
use serde::{Deserialize, Serialize};

use crate::format::escape_control_characters;
pub use crate::input::narrowing::Scale;
use crate::input::narrowing::{
    BoundParameter, Constraint, Coverage, GeneratorAccess, ModelDependence, Narrowing,
};
use crate::input::param::MAX_VOCABULARY;
use crate::input::{Param, ParamType};

/// The range of temperatures that occur in practice.
pub(crate) const MIN_TEMPERATURE: f64 = 0.01;
const MAX_TEMPERATURE: f64 = 5.0;
/// A loop without an `eos` parameter may stop at a constant token, such as 256. A function
/// that reads its values from a global variable is written for a few words.
const SMALL_VOCABULARY_SIZE: usize = 100;
/// The error of `log_softmax` in single precision grows with the vocabulary: at 70,000 tokens it is
/// 4e-5 in each step. A beam's score adds up these errors.
const SINGLE_PRECISION_SCORE_ERROR: f64 = 1e-3;
/// The largest error in a sum of rounded probabilities at which a comparison is still useful.
const MAX_TOTAL_ROUNDING_ERROR: f64 = 0.02;
/// Inputs of this size are used however coarse the rounding is.
const MIN_VOCABULARY_SIZE_LIMIT: usize = 16;

type JsonObject = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub target: String,
    pub library: String,
    pub kind: TargetKind,
    /// The value of a parameter such as `strategy`, which selects the algorithm. It may be empty.
    #[serde(default)]
    pub mode: String,
    /// In the order of application.
    pub algorithms: Vec<String>,
    /// The algorithms that have a setting whose effect no check observes.
    pub unchecked: Vec<String>,
    /// The function's parameter name for each role.
    pub parameters: BTreeMap<String, String>,
    pub input: Scale,
    pub container: String,
    pub rank: usize,
    pub dtype: String,
    pub is_batched: bool,
    pub rng: RandomSource,
    pub result: String,
    /// The value that turns a stage off, for each role for which the function claims one.
    pub off_values: JsonObject,
    pub conventions: Vec<String>,
    /// The number of decimals to which the result is rounded.
    pub decimals: Option<u8>,
    /// The length of the longest context that the model receives.
    pub context_limit: Option<usize>,
    /// The function's own validation refuses a higher temperature.
    #[serde(default)]
    pub max_temperature: Option<f64>,
    /// Describes a bug that a probe has shown on an input outside the checks' domain.
    #[serde(default)]
    pub defect: Option<String>,
    /// The target passes if it passes all of these and has no `defect`.
    pub checks: Vec<BindingCheck>,
    /// The fields that only the driver reads.
    #[serde(flatten)]
    driver_fields: JsonObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    Step,
    Loop,
    BeamSearch,
    /// A beam search over a table that has one row for each step.
    TableBeamSearch,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RandomSource {
    None,
    NumpyGenerator,
    NumpyRandomState,
    TorchGenerator,
    PythonRandom,
    Seed,
    Uniform,
    TorchGlobal,
    NumpyGlobal,
    PythonGlobal,
    /// A new or module-level generator.
    Private,
}

/// One kata on which a target is judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BindingCheck {
    pub kata: String,
    pub observe: Observe,
    /// The size of the batch in which the driver embeds each input.
    pub row_count: usize,
    /// The values of the kata's parameters that the target lacks.
    pub fixed: JsonObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observe {
    Draws,
    Distribution,
    Result,
}

/// A binding that does not fit the katas. The message is safe to print.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BindingError {
    #[error("the binding names the kata {0:?}, which does not exist")]
    UnknownKata(String),
    #[error("the binding observes {observe:?}, which the kata {kata:?} does not provide")]
    InvalidObservation { kata: String, observe: Observe },
    #[error("the binding fixes {0:?}, which is not a setting of the kata or has an invalid value")]
    InvalidFixedArgument(String),
    #[error("the binding allows none of the inputs of the kata {0:?}")]
    EmptyDomain(String),
}

impl RandomSource {
    fn get_access(self) -> GeneratorAccess {
        match self {
            Self::Private => GeneratorAccess::None,
            Self::None | Self::PythonRandom | Self::PythonGlobal | Self::Seed => {
                GeneratorAccess::Seed
            }
            Self::NumpyGenerator
            | Self::NumpyRandomState
            | Self::NumpyGlobal
            | Self::Uniform
            | Self::TorchGenerator
            | Self::TorchGlobal => GeneratorAccess::ForcedWords,
        }
    }
}

impl Binding {
    pub fn has_convention(&self, id: &str) -> bool {
        self.conventions.iter().any(|convention| convention == id)
    }

    /// `params` are the parameters of the kata of `check`.
    pub(crate) fn build_narrowing(
        &self,
        check: &BindingCheck,
        params: &[Param],
    ) -> Result<Narrowing, BindingError> {
        for name in check.fixed.keys() {
            if params.iter().all(|param| param.name != name) {
                return Err(BindingError::InvalidFixedArgument(name.clone()));
            }
        }
        let mut parameters = Vec::new();
        for param in params {
            let constraint = match check.fixed.get(param.name) {
                Some(json) => Constraint::Fixed(parse_fixed_value(param, json)?),
                None => self.get_constraint(param.name),
            };
            let name = escape_control_characters(self.get_parameter_name(param.name));
            parameters.push(BoundParameter { name, constraint });
        }
        let model_dependence = self.get_model_dependence();
        Ok(Narrowing {
            parameters,
            scale: self.input,
            receives_single_precision: self.dtype == "float32",
            algorithms: self.algorithms.clone(),
            generator_access: self.rng.get_access(),
            is_filter: check.observe == Observe::Distribution,
            top_k_off_value: self.off_values.get("k").map(|json| match json.as_i64() {
                Some(k) => k.to_string(),
                None => "None".to_owned(),
            }),
            limits_top_k: self.has_convention("raises-at-large-k"),
            rounding_error: self.compute_rounding_error(),
            max_vocabulary_size: self.compute_max_vocabulary_size(check),
            max_context_length: match self.context_limit {
                Some(limit) if model_dependence == ModelDependence::WholeContext => limit.max(1),
                _ => usize::MAX,
            },
            model_dependence,
            allows_eos_in_prompt: self.result != "text",
            returns_best_beam_only: self.has_convention("best-beam-only"),
            has_probability_scores: self.has_convention("probability-scores"),
            inapplicable_mistakes: self.list_inapplicable_mistakes(check),
            coverage: self.select_coverage(check),
        })
    }

    fn list_inapplicable_mistakes(&self, check: &BindingCheck) -> Vec<&'static str> {
        // Existing code chooses its own precision.
        let mut ids = vec!["narrows-input"];
        if !self.is_off_at_zero("k") || check.fixed.contains_key("k") {
            ids.extend(["pipeline-k-zero", "pipeline-k-zero-greedy"]);
        }
        // Only a top-p cut can show that an earlier stage used the temperature.
        if check.fixed.contains_key("p") {
            ids.push("pipeline-final-draw-untempered");
        }
        ids
    }

    fn select_coverage(&self, check: &BindingCheck) -> Coverage {
        if check.observe != Observe::Draws {
            return Coverage::Full;
        }
        if self.has_convention("speculative-loop") {
            return Coverage::SpeculativeLoop;
        }
        if self.kind == TargetKind::Loop {
            return Coverage::Loop;
        }
        let is_batch = check.row_count > 1 || check.kata == "batch";
        if is_batch && self.checks.first().is_some_and(|first| first != check) {
            return Coverage::Batch;
        }
        Coverage::Full
    }

    /// Returns the function's name for a kata's parameter, or `kata_name` if it has none.
    fn get_parameter_name<'a>(&'a self, kata_name: &'a str) -> &'a str {
        let role = match kata_name {
            "logits" | "probs" | "rows" => "values",
            "model" if self.kind == TargetKind::TableBeamSearch => "values",
            "ps" => "p",
            _ => kata_name,
        };
        self.parameters.get(role).map_or(kata_name, String::as_str)
    }

    /// Returns the values of a setting that occur in practice.
    fn get_constraint(&self, role: &str) -> Constraint {
        let range = match role {
            "temperature" => MIN_TEMPERATURE..=self.max_temperature.unwrap_or(MAX_TEMPERATURE),
            "mass" if self.has_convention("rejects-full-mass") => 0.001..=0.999,
            "min_p" if self.has_convention("min-p-strict") => 0.001..=0.999,
            "penalty" if self.has_convention("penalty-from-one") => 1.0..=f64::MAX,
            "n" if self.has_convention("ngram-from-two") => 2.0..=f64::MAX,
            "p" | "ps" | "mass" | "min_p" => 0.001..=1.0,
            _ => return Constraint::None,
        };
        Constraint::Range {
            range,
            allows_zero: self.is_off_at_zero(role),
        }
    }

    fn is_off_at_zero(&self, role: &str) -> bool {
        self.off_values.get(role).and_then(|json| json.as_f64()) == Some(0.0)
    }

    fn get_model_dependence(&self) -> ModelDependence {
        if self.kind == TargetKind::TableBeamSearch {
            ModelDependence::Length
        } else if self.has_convention("last-token-only") || self.has_convention("own-cache") {
            ModelDependence::LastToken
        } else {
            ModelDependence::WholeContext
        }
    }

    fn compute_rounding_error(&self) -> f64 {
        let error = self
            .decimals
            .map_or(0.0, |decimals| 0.5 * 0.1_f64.powi(decimals.into()));
        if self.algorithms == ["beam_search"]
            && self.input == Scale::Logits
            && self.dtype == "float32"
        {
            return error + SINGLE_PRECISION_SCORE_ERROR;
        }
        error
    }

    fn compute_max_vocabulary_size(&self, check: &BindingCheck) -> usize {
        let may_stop_at_constant = self.kind == TargetKind::Loop
            && check.fixed.contains_key("eos")
            && !self.has_convention("single-step");
        if may_stop_at_constant || self.has_convention("global-values") {
            return SMALL_VOCABULARY_SIZE;
        }
        if self.kind != TargetKind::Step || self.decimals.is_none() {
            return MAX_VOCABULARY;
        }
        let size = MAX_TOTAL_ROUNDING_ERROR / self.compute_rounding_error();
        (size as usize).max(MIN_VOCABULARY_SIZE_LIMIT)
    }
}

fn parse_fixed_value(param: &Param, json: &serde_json::Value) -> Result<Value, BindingError> {
    let value = match &param.param_type {
        ParamType::Number { is_allowed, .. } => json
            .as_f64()
            .filter(|number| is_allowed(*number))
            .map(Value::Number),
        ParamType::Count { allowed, .. } => json
            .as_u64()
            .map(|count| count as usize)
            .filter(|count| allowed.contains(count))
            .map(Value::Count),
        ParamType::OptionalToken if json.is_null() => Some(Value::Optional(None)),
        _ => None,
    };
    value.ok_or_else(|| BindingError::InvalidFixedArgument(param.name.to_owned()))
}
