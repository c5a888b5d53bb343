//! The arguments of one call: their types, parsing, validation, generation and shrinking.

mod bound_display;
mod deserialize;
mod display;
mod error;
mod generate;
pub mod narrowing;
pub mod param;
mod parse;
pub(crate) mod property;
mod recipe;
mod shrink;
mod stage_order;
#[cfg(test)]
mod tests;
mod tolerance;
mod validate;

pub(crate) use bound_display::{MAX_CONVERTED_LOGIT, convert_scale};
pub use error::{InputError, InputErrorKind};
pub use generate::InputProfile;
pub(crate) use generate::quantise_weights;
pub use param::{CountRole, Param, ParamType};
pub use stage_order::StageOrder;

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use judge_driver::Value;

use narrowing::Narrowing;

/// Arguments are indexed by their names in the contract: `input["p"].number()`.
#[derive(Clone, Debug)]
pub struct Input {
    pub params: &'static [Param],
    pub values: Vec<Value>,
    pub labels: Arc<Labels>,
    /// The order that the oracles of `pipeline` and `generate` expect. It is not an argument.
    pub stage_order: StageOrder,
    /// Present in the inputs for an existing function. It is not an argument.
    pub narrowing: Option<Arc<Narrowing>>,
}

/// Display text for an input. It is never sent to a solution.
#[derive(Debug, Default)]
pub struct Labels {
    /// The text of a token, by its index.
    pub words: BTreeMap<usize, String>,
    /// The source of the numbers, such as a prompt.
    pub origin: Option<String>,
}

pub(crate) struct MassThreshold {
    /// The name of the kata's parameter.
    pub name: &'static str,
    pub value: f64,
}

impl Input {
    pub fn new(params: &'static [Param], values: Vec<Value>) -> Self {
        Self {
            params,
            values,
            labels: Arc::default(),
            stage_order: StageOrder::default(),
            narrowing: None,
        }
    }

    /// Returns an input without labels that has the same stage order and narrowing.
    pub(crate) fn with_arguments(&self, params: &'static [Param], values: Vec<Value>) -> Self {
        Self {
            stage_order: self.stage_order,
            narrowing: self.narrowing.clone(),
            ..Self::new(params, values)
        }
    }

    pub fn arguments(&self) -> impl Iterator<Item = (&'static Param, &Value)> {
        self.params.iter().zip(&self.values)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.arguments().find(|(param, _)| param.name == name)?;
        Some(value)
    }

    /// Returns a copy in which the argument `name` is `value`.
    pub fn with_argument(&self, name: &str, value: Value) -> Self {
        let index = self.params.iter().position(|param| param.name == name);
        let mut input = self.clone();
        input.values[index.expect("the kata has this parameter")] = value;
        input
    }

    /// The length of the first argument's vectors, or `MAX_VOCABULARY` if it has none.
    pub fn vocabulary_size(&self) -> usize {
        match &self.values[0] {
            Value::Vector(vector) => vector.len(),
            Value::Rows(rows) => rows.first().map_or(0, Vec::len),
            Value::Model(model) => model.vocabulary_size(),
            _ => param::MAX_VOCABULARY,
        }
    }

    /// The number of tokens that one call of a sampler returns.
    pub fn row_count(&self) -> usize {
        match &self.values[0] {
            Value::Rows(rows) => rows.len(),
            _ => 1,
        }
    }

    /// Estimates how many numbers one call reads.
    pub fn estimate_element_count(&self) -> usize {
        match &self.values[0] {
            Value::Tokens(tokens) => tokens.len() + 1,
            Value::Model(_) => {
                let step_count = self.get_count(CountRole::StepCount);
                let mean_context_length = self.count_listed_tokens() + step_count / 2;
                (self.vocabulary_size() + mean_context_length)
                    .saturating_mul(self.get_count(CountRole::BeamCount))
                    .saturating_mul(step_count)
            }
            _ => self.vocabulary_size() * self.row_count(),
        }
    }

    /// Returns the integer argument with `expected_role`, or 1 if it is absent or 0.
    pub fn get_count(&self, expected_role: CountRole) -> usize {
        for (param, value) in self.arguments() {
            if matches!(param.param_type, ParamType::Count { role, .. } if role == expected_role) {
                return value.count().max(1);
            }
        }
        1
    }

    /// Returns the cumulative probability at which the function truncates, if it takes one. For a
    /// batch it is that of the first row.
    pub(crate) fn get_mass_threshold(&self) -> Option<MassThreshold> {
        let mut names = ["p", "ps", "mass"].into_iter();
        let name = names.find(|name| self.get(name).is_some() && !self.is_fixed(name))?;
        let value = match &self[name] {
            Value::Vector(fractions) => fractions[0],
            fraction => fraction.number(),
        };
        Some(MassThreshold { name, value })
    }

    /// Returns the total length of the token lists, such as a prompt.
    fn count_listed_tokens(&self) -> usize {
        let lengths = self.values.iter().map(|value| match value {
            Value::Tokens(tokens) => tokens.len(),
            _ => 0,
        });
        lengths.sum()
    }
}

impl Index<&str> for Input {
    type Output = Value;

    fn index(&self, name: &str) -> &Value {
        self.get(name).expect("the kata has this parameter")
    }
}
