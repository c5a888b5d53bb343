//! Mistakes that replace the value of a numeric setting with another valid value.

use itertools::{chain, iproduct};
use judge_driver::Value;

use super::{MistakeTemplate, SIZE_LIMITS};
use crate::input::param::is_fraction;
use crate::input::{CountRole, Param, ParamType};
use crate::mistake::Mutation::Arguments;
use crate::mistake::numeric_types::NARROW_INDEX_MODULI;
use crate::mistake::{Mistake, Mutation};

/// Values that solutions use in place of a setting, or as its bound.
const ROUND_NUMBERS: [f64; 20] = [
    1.0, 0.0, 1e-4, 1e-3, 0.01, 0.05, 0.1, 0.5, 0.9, 0.95, 0.99, 0.999, 0.9999, 1.2, 1.5, 2.0, 5.0,
    10.0, 100.0, 1000.0,
];
const EPSILONS: [f64; 5] = [1e-5, 1e-4, 1e-3, 0.01, 0.05];

const IGNORED: MistakeTemplate = MistakeTemplate {
    id_suffix: "ignored",
    title: "the value of NAME has no effect",
    explanation: "The result is that of one fixed value, whatever the caller passes. With NAME = \
        {NAME}, {failure}.",
};
const CLAMPED: MistakeTemplate = MistakeTemplate {
    id_suffix: "clamped",
    title: "past some bound, NAME acts as that bound",
    explanation: "NAME = {NAME} is allowed, but past some bound the result is that of the bound \
        itself. Here {failure}.",
};
const SNAPPED: MistakeTemplate = MistakeTemplate {
    id_suffix: "snapped",
    title: "a value of NAME near 0 or 1 is taken for exactly that",
    explanation: "A shortcut for 0 or 1 holds only at that very value. With NAME = {NAME}, \
        {failure}.",
};
const ROUNDED: MistakeTemplate = MistakeTemplate {
    id_suffix: "rounded",
    title: "NAME is rounded",
    explanation: "Every digit of NAME = {NAME} counts. Here {failure}.",
};
const OFFSET: MistakeTemplate = MistakeTemplate {
    id_suffix: "offset",
    title: "NAME is moved by an epsilon",
    explanation: "The result is that of a value a little away from NAME = {NAME}, further than \
        rounding accounts for. Here {failure}.",
};
const SQUARED: MistakeTemplate = MistakeTemplate {
    id_suffix: "twice",
    title: "NAME is applied twice",
    explanation: "With NAME = {NAME} the result is what its square gives. Here {failure}.",
};
const INVERTED: MistakeTemplate = MistakeTemplate {
    id_suffix: "inverted",
    title: "NAME acts in the opposite direction",
    explanation: "With NAME = {NAME} the result is what its complement or its reciprocal gives. \
        Here {failure}.",
};
const OFF_BY_ONE: MistakeTemplate = MistakeTemplate {
    id_suffix: "off-by-one",
    title: "NAME is off by one",
    explanation: "With NAME = {NAME} the result is what a neighbouring value gives. Here \
        {failure}.",
};
const NARROWED: MistakeTemplate = MistakeTemplate {
    id_suffix: "narrowed",
    title: "a large NAME wraps around to a small one",
    explanation: "Look for an integer type that is too narrow for NAME = {NAME}. Here {failure}.",
};

pub(super) fn list_number_mistakes(param: &'static Param) -> Vec<Mistake> {
    let values = || {
        ROUND_NUMBERS
            .into_iter()
            .filter(|value| is_valid_number(param, *value))
    };
    let lower_bounds = values().map(|bound| mutate_number(param, move |value| value.max(bound)));
    let upper_bounds = values().map(|bound| mutate_number(param, move |value| value.min(bound)));
    let snaps = iproduct!([1.0, 0.0], EPSILONS).map(|(anchor, radius)| {
        mutate_number(param, move |value| {
            if value > anchor - radius && value < anchor + radius {
                anchor
            } else {
                value
            }
        })
    });
    let roundings = [1.0, 10.0, 100.0, 1000.0]
        .map(|scale| mutate_number(param, move |value| (value * scale).round() / scale));
    let offsets = iproduct!([1.0, -1.0], EPSILONS)
        .map(|(sign, epsilon)| mutate_number(param, move |value| value + sign * epsilon));
    let invert = if is_fraction_param(param) {
        |value| 1.0 - value
    } else {
        f64::recip
    };
    vec![
        IGNORED.instantiate(
            param,
            values().map(|constant| mutate_number(param, move |_| constant)),
        ),
        CLAMPED.instantiate(param, chain(lower_bounds, upper_bounds)),
        SNAPPED.instantiate(param, snaps),
        ROUNDED.instantiate(param, chain(roundings, [mutate_number(param, f64::floor)])),
        OFFSET.instantiate(param, offsets),
        SQUARED.instantiate(param, [mutate_number(param, |value| value * value)]),
        INVERTED.instantiate(param, [mutate_number(param, invert)]),
    ]
}

pub(super) fn list_count_mistakes(param: &'static Param) -> Vec<Mistake> {
    // A larger constant would make a prediction far more expensive than its input suggests.
    let max_constant = match param.param_type {
        ParamType::Count {
            role: CountRole::Other,
            ..
        } => 50,
        _ => 10,
    };
    let constants = SIZE_LIMITS
        .into_iter()
        .filter(|constant| *constant <= max_constant);
    let upper_bounds = SIZE_LIMITS.map(|bound| mutate_count(param, move |count| count.min(bound)));
    let lower_bounds = [2, 3].map(|bound| mutate_count(param, move |count| count.max(bound)));
    vec![
        IGNORED.instantiate(
            param,
            constants.map(|constant| mutate_count(param, move |_| constant)),
        ),
        CLAMPED.instantiate(param, chain(upper_bounds, lower_bounds)),
        OFF_BY_ONE.instantiate(
            param,
            [
                mutate_count(param, |count| count - 1),
                mutate_count(param, |count| count + 1),
            ],
        ),
        NARROWED.instantiate(
            param,
            NARROW_INDEX_MODULI.map(|modulus| mutate_count(param, move |count| count % modulus)),
        ),
    ]
}

fn is_fraction_param(param: &Param) -> bool {
    match &param.param_type {
        ParamType::Number { usual, .. } => *usual.end() <= 1.0,
        _ => true,
    }
}

/// `nucleus` allows any `p` because it has to refuse some. Those values are not valid here.
fn is_valid_number(param: &Param, value: f64) -> bool {
    match &param.param_type {
        ParamType::Number { is_allowed, .. } if !is_allowed(f64::NAN) => is_allowed(value),
        _ => is_fraction(value),
    }
}

/// Leaves 0 unchanged, since it selects a case of its own, and any value that is or becomes invalid.
fn mutate_number(
    param: &'static Param,
    mutate: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> Mutation {
    let mutate_if_valid = move |value: f64| {
        let mut mutated = mutate(value);
        if is_fraction_param(param) {
            mutated = mutated.min(1.0);
        }
        if value != 0.0 && is_valid_number(param, value) && is_valid_number(param, mutated) {
            mutated
        } else {
            value
        }
    };
    mutate_argument(param, move |value| match value {
        Value::Vector(values) => {
            Value::Vector(values.iter().copied().map(&mutate_if_valid).collect())
        }
        value => Value::Number(mutate_if_valid(value.number())),
    })
}

/// Like [`mutate_number`].
fn mutate_count(
    param: &'static Param,
    mutate: impl Fn(usize) -> usize + Send + Sync + 'static,
) -> Mutation {
    let ParamType::Count { allowed, .. } = &param.param_type else {
        unreachable!("`{}` is not a count", param.name);
    };
    mutate_argument(param, move |value| match value.count() {
        count if count > 0 && allowed.contains(&mutate(count)) => Value::Count(mutate(count)),
        _ => value.clone(),
    })
}

/// Leaves the argument unchanged for a function that lacks the parameter.
fn mutate_argument(
    param: &'static Param,
    mutate: impl Fn(&Value) -> Value + Send + Sync + 'static,
) -> Mutation {
    Arguments(Box::new(move |input| {
        if input.is_fixed(param.name) {
            return input.clone();
        }
        input.with_argument(param.name, mutate(&input[param.name]))
    }))
}
