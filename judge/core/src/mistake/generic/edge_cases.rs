//! Mistakes that are recognised by the inputs on which a solution fails, whatever it returns there.

use judge_driver::Value;

use super::MistakeTemplate;
use crate::input::property::{
    EOS_TOKEN, EXTREME_LOGITS, IMPOSSIBLE_TOKENS, REPEATED_TOKENS, SEVERAL_BEAMS, SEVERAL_ROWS,
    SEVERAL_STEPS, TIES, UNSORTED_VALUES,
};
use crate::input::{CountRole, Input, Param, ParamType};
use crate::mistake::Detection::{FailsOnlyWith, FailsWhenever};
use crate::mistake::Mistake;

const ZERO: MistakeTemplate = MistakeTemplate {
    id_suffix: "zero",
    title: "NAME = 0 is not handled",
    explanation: "The task states what that value means. Here {failure}.",
};
const ONE: MistakeTemplate = MistakeTemplate {
    id_suffix: "one",
    title: "NAME = 1 is not handled",
    explanation: "That value is allowed, and follows the same rule as any other. Here {failure}.",
};
const ABOVE_VOCABULARY: MistakeTemplate = MistakeTemplate {
    id_suffix: "above-vocabulary",
    title: "a value of NAME that reaches the size of the vocabulary is not handled",
    explanation: "NAME = {NAME} is allowed with {vocabulary} tokens. Here {failure}.",
};
const EMPTY: MistakeTemplate = MistakeTemplate {
    id_suffix: "empty",
    title: "an empty NAME is not handled",
    explanation: "It has no first or last token, and an array that is made from it holds floats. \
        Here {failure}.",
};
const ABSENT: MistakeTemplate = MistakeTemplate {
    id_suffix: "absent",
    title: "an absent NAME is not handled",
    explanation: "NAME may be None, and then no token equals it. Here {failure}.",
};

pub(super) fn list_mistakes(params: &'static [Param]) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for param in params {
        mistakes.extend(list_value_mistakes(param));
        mistakes.extend(list_property_mistakes(param, params));
    }
    if !matches!(params[0].param_type, ParamType::Tokens { .. }) {
        mistakes.push(Mistake {
            id: "single-token",
            title: "a vocabulary of one token is not handled",
            explanation: "That token is then the only choice. Here {failure}.",
            detection: FailsWhenever(Box::new(|input| input.vocabulary_size() == 1)),
        });
    }
    mistakes
}

/// Lists the mistakes at the special values of `param`.
fn list_value_mistakes(param: &'static Param) -> Vec<Mistake> {
    let define = |template: MistakeTemplate, predicate: fn(&Value, &Input) -> bool| {
        let is_affected = move |input: &Input| {
            !input.is_fixed(param.name) && predicate(&input[param.name], input)
        };
        template.instantiate_with(param, FailsWhenever(Box::new(is_affected)))
    };
    let mut mistakes = Vec::new();
    match &param.param_type {
        ParamType::Number { is_allowed, .. } => {
            // `nucleus` allows any `p` because it has to refuse some, 0 among them.
            if is_allowed(0.0) && !is_allowed(f64::NAN) {
                mistakes.push(define(ZERO, |value, _| value.number() == 0.0));
            }
            mistakes.push(define(ONE, |value, _| value.number() == 1.0));
        }
        ParamType::Count { allowed, role, .. } => {
            if allowed.contains(&0) {
                mistakes.push(define(ZERO, |value, _| value.count() == 0));
            }
            mistakes.push(define(ONE, |value, _| value.count() == 1));
            if *role == CountRole::BeamCount || param.name == "k" {
                mistakes.push(define(ABOVE_VOCABULARY, |value, input| {
                    value.count() >= input.vocabulary_size()
                }));
                mistakes.push(define(ABOVE_VOCABULARY, |value, input| {
                    value.count() > input.vocabulary_size()
                }));
            }
        }
        ParamType::Tokens { min_length: 0 } => {
            mistakes.push(define(EMPTY, |value, _| value.tokens().is_empty()));
        }
        ParamType::OptionalToken => {
            mistakes.push(define(ABSENT, |value, _| value.optional().is_none()));
        }
        ParamType::Rows => mistakes.push(Mistake {
            id: "single-row",
            title: "a batch of one row is not handled",
            explanation: "It is still a matrix, and its answer is a list of one token. Here \
                {failure}.",
            detection: FailsWhenever(Box::new(|input| input.row_count() == 1)),
        }),
        _ => {}
    }
    mistakes
}

/// Lists the mistakes that need some property of `param`, which is one of `params`.
fn list_property_mistakes(param: &Param, params: &[Param]) -> Vec<Mistake> {
    let is_first = param.name == params[0].name;
    let mut mistakes = Vec::new();
    if is_first && matches!(param.param_type, ParamType::Probs | ParamType::Logits) {
        mistakes.extend([
            Mistake {
                id: "mishandles-impossible",
                title: "an impossible token can make the call go wrong",
                explanation: "A probability may be 0 and a logit -inf. Look for a NaN that they \
                    cause, or an index that moves when they are removed. Here {failure}.",
                detection: FailsOnlyWith(&IMPOSSIBLE_TOKENS),
            },
            Mistake {
                id: "mishandles-ties",
                title: "equal values can make the call go wrong",
                explanation: "Tokens of equal weight are still different tokens, and the task has \
                    a rule for them. Here {failure}.",
                detection: FailsOnlyWith(&TIES),
            },
            Mistake {
                id: "assumes-sorted",
                title: "values that are not in descending order can make the call go wrong",
                explanation: "They come in vocabulary order, so look for a place that mixes sorted \
                    and unsorted positions. Here {failure}.",
                detection: FailsOnlyWith(&UNSORTED_VALUES),
            },
        ]);
    }
    mistakes.extend(match param.param_type {
        ParamType::Logits => Some(Mistake {
            id: "mishandles-logit-range",
            title: "logits that are all negative, or large, can make the call go wrong",
            explanation: "They can lie anywhere within ±1e4. Here {failure}.",
            detection: FailsOnlyWith(&EXTREME_LOGITS),
        }),
        ParamType::Tokens { min_length: 0 } if !is_first => Some(Mistake {
            id: "mishandles-repeats",
            title: "a token that occurs more than once can make the call go wrong",
            explanation: "The history is used as a set. Here {failure}.",
            detection: FailsOnlyWith(&REPEATED_TOKENS),
        }),
        ParamType::OptionalToken => Some(Mistake {
            id: "mishandles-eos",
            title: "eos is not always handled as the task states",
            explanation: "The same input passes without an eos, so check what happens once token \
                {eos} is chosen. Here {failure}.",
            detection: FailsOnlyWith(&EOS_TOKEN),
        }),
        ParamType::Count {
            role: CountRole::StepCount,
            ..
        } => Some(Mistake {
            id: "mishandles-later-steps",
            title: "the steps after the first can go wrong",
            explanation: "The same input passes with one step, so look at what one step hands to \
                the next. Here {failure}.",
            detection: FailsOnlyWith(&SEVERAL_STEPS),
        }),
        ParamType::Count {
            role: CountRole::BeamCount,
            ..
        } => Some(Mistake {
            id: "mishandles-several-beams",
            title: "the search can go wrong with more than one beam",
            explanation: "The same input passes with a width of 1, so look at how the beams \
                compete and what they share. Here {failure}.",
            detection: FailsOnlyWith(&SEVERAL_BEAMS),
        }),
        ParamType::Rows => Some(Mistake {
            id: "mishandles-several-rows",
            title: "a batch of more than one row can go wrong",
            explanation: "Its first row passes alone, so check the axis of each operation, and \
                what the rows share. Here {failure}.",
            detection: FailsOnlyWith(&SEVERAL_ROWS),
        }),
        _ => None,
    });
    mistakes
}
