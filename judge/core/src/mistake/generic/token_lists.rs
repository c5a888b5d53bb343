//! Mistakes that use only a part of a list of tokens.

use judge_driver::Value;

use super::{MistakeTemplate, SIZE_LIMITS};
use crate::input::Param;
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::{Arguments, Context};
use crate::mistake::{Mistake, Mutation};

const WINDOW: MistakeTemplate = MistakeTemplate {
    id_suffix: "window",
    title: "only a fixed number of tokens at the end of NAME is used",
    explanation: "Every token of NAME counts, however far back it is. Here {failure}.",
};
const CAP: MistakeTemplate = MistakeTemplate {
    id_suffix: "cap",
    title: "only a fixed number of tokens at the start of NAME is used",
    explanation: "Every token of NAME counts, however long it is. Here {failure}.",
};
const SKIPS_FIRST: MistakeTemplate = MistakeTemplate {
    id_suffix: "skips-first",
    title: "the first token of NAME is skipped",
    explanation: "The result for NAME = {NAME} is that of the list without it. Here {failure}.",
};
const SKIPS_LAST: MistakeTemplate = MistakeTemplate {
    id_suffix: "skips-last",
    title: "the last token of NAME is skipped",
    explanation: "The result for NAME = {NAME} is that of the list without it. Here {failure}.",
};

pub(super) fn list_mistakes(param: &'static Param) -> Vec<Mistake> {
    let windows =
        SIZE_LIMITS.map(|limit| select_slice(param, move |tokens| get_suffix(tokens, limit)));
    let caps = SIZE_LIMITS
        .map(|limit| select_slice(param, move |tokens| &tokens[..tokens.len().min(limit)]));
    let without_first = select_slice(param, |tokens| tokens.get(1..).unwrap_or_default());
    let without_last = select_slice(param, |tokens| &tokens[..tokens.len().saturating_sub(1)]);
    vec![
        WINDOW.instantiate(param, windows),
        CAP.instantiate(param, caps),
        SKIPS_FIRST.instantiate(param, [without_first]),
        SKIPS_LAST.instantiate(param, [without_last]),
    ]
}

pub(super) fn define_context_window() -> Mistake {
    let variants = SIZE_LIMITS.map(|limit| {
        Context(Box::new(move |prompt, generated| {
            get_suffix(&[prompt, generated].concat(), limit).to_vec()
        }))
    });
    Mistake {
        id: "context-window",
        title: "the model is shown only a fixed number of the latest tokens",
        explanation: "Each call needs the whole prompt and all the new tokens, however many they \
            are. Here {failure}.",
        detection: Variants(variants.into()),
    }
}

fn get_suffix(tokens: &[usize], max_length: usize) -> &[usize] {
    &tokens[tokens.len().saturating_sub(max_length)..]
}

fn select_slice(
    param: &'static Param,
    select: impl Fn(&[usize]) -> &[usize] + Send + Sync + 'static,
) -> Mutation {
    Arguments(Box::new(move |input| {
        let tokens = select(input[param.name].tokens());
        input.with_argument(param.name, Value::Tokens(tokens.to_vec()))
    }))
}
