//! Properties that an input has or lacks, each with a small change that removes it.

use itertools::Itertools;
use judge_driver::Value;

use super::{CountRole, Input, ParamType};
use crate::math::{find_max, normalise_weights};

pub(crate) struct Property {
    /// Completes "passes once".
    pub removal_description: &'static str,
    pub is_present: fn(&Input) -> bool,
    /// Takes an input that has the property. The result may be invalid.
    pub remove: fn(&Input) -> Input,
}

pub(crate) static IMPOSSIBLE_TOKENS: Property = Property {
    removal_description: "the impossible tokens are removed from the vocabulary",
    is_present: |input| list_possible_tokens(input).len() < get_vector(input).len(),
    remove: |input| input.restrict_vocabulary(&list_possible_tokens(input)),
};

pub(crate) static TIES: Property = Property {
    removal_description: "the equal values are made slightly different",
    is_present: |input| {
        !get_vector(input)
            .iter()
            .map(|value| value.to_bits())
            .all_unique()
    },
    remove: break_ties,
};

pub(crate) static UNSORTED_VALUES: Property = Property {
    removal_description: "the values are sorted in descending order",
    is_present: |input| !get_vector(input).is_sorted_by(|a, b| a >= b),
    remove: |input| {
        replace_vector(
            input,
            get_vector(input)
                .iter()
                .copied()
                .sorted_by(|a, b| b.total_cmp(a))
                .collect(),
        )
    },
};

pub(crate) static EXTREME_LOGITS: Property = Property {
    removal_description: "every logit is shifted so that the largest is 5",
    is_present: |input| has_logits(input) && !(0.0..=50.0).contains(&find_max(get_vector(input))),
    remove: |input| {
        let shift = 5.0 - find_max(get_vector(input));
        replace_vector(
            input,
            get_vector(input)
                .iter()
                .map(|logit| logit + shift)
                .collect(),
        )
    },
};

pub(crate) static REPEATED_TOKENS: Property = Property {
    removal_description: "each token occurs in the history only once",
    is_present: |input| {
        has_logits(input)
            && input
                .get("history")
                .is_some_and(|history| !history.tokens().iter().all_unique())
    },
    remove: |input| {
        let tokens = input["history"].tokens().iter().copied().unique();
        input.with_argument("history", Value::Tokens(tokens.collect()))
    },
};

pub(crate) static EOS_TOKEN: Property = Property {
    removal_description: "there is no eos",
    is_present: |input| input.get("eos").is_some_and(|eos| eos.optional().is_some()),
    remove: |input| input.with_argument("eos", Value::Optional(None)),
};

pub(crate) static SEVERAL_STEPS: Property = Property {
    removal_description: "max_new_tokens is 1",
    is_present: |input| input.get_count(CountRole::StepCount) > 1,
    remove: |input| input.with_argument("max_new_tokens", Value::Count(1)),
};

pub(crate) static SEVERAL_BEAMS: Property = Property {
    removal_description: "the width is 1",
    is_present: |input| input.get_count(CountRole::BeamCount) > 1,
    remove: |input| input.with_argument("width", Value::Count(1)),
};

pub(crate) static SEVERAL_ROWS: Property = Property {
    removal_description: "only its first row is left",
    is_present: |input| input.row_count() > 1,
    remove: |input| input.truncate_rows(1),
};

impl Input {
    /// Keeps the first `row_count` rows of a batch, with their settings.
    pub(crate) fn truncate_rows(&self, row_count: usize) -> Self {
        let values = self.values.iter().map(|value| match value {
            Value::Rows(rows) => Value::Rows(rows[..row_count].into()),
            value => Value::Vector(value.vector()[..row_count].into()),
        });
        self.with_arguments(self.params, values.collect())
    }
}

fn has_logits(input: &Input) -> bool {
    matches!(input.params[0].param_type, ParamType::Logits)
}

/// Returns the first argument if it is a vector, and otherwise an empty one.
fn get_vector(input: &Input) -> &[f64] {
    match &input.values[0] {
        Value::Vector(values) => values,
        _ => &[],
    }
}

fn replace_vector(input: &Input, values: Vec<f64>) -> Input {
    input.with_argument(input.params[0].name, Value::Vector(values.into()))
}

fn list_possible_tokens(input: &Input) -> Vec<usize> {
    let impossible_value = if has_logits(input) {
        f64::NEG_INFINITY
    } else {
        0.0
    };
    get_vector(input)
        .iter()
        .positions(|value| *value != impossible_value)
        .collect()
}

/// Lowers each weight by up to 1%, in proportion to its index.
fn break_ties(input: &Input) -> Input {
    let mut values = get_vector(input).to_vec();
    let step = 0.01 / values.len() as f64;
    for (token, value) in values.iter_mut().enumerate() {
        if has_logits(input) {
            *value -= step * token as f64;
        } else {
            *value *= 1.0 - step * token as f64;
        }
    }
    if !has_logits(input) {
        values = normalise_weights(&values);
    }
    replace_vector(input, values)
}
