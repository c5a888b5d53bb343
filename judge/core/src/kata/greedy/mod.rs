//! Selecting the token with the largest logit.

mod mistakes;

use decoding_reference::greedy;

use super::compare::compare_exactly;
use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::{Answer, ReturnType};
use crate::format::format_number;
use crate::input::Input;
use crate::input::param::LOGITS;
use crate::math::find_max;
use crate::mistake::argmax::select_token;

pub(super) static KATA: Kata = Kata {
    name: "greedy",
    function: "greedy",
    params: &[LOGITS],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Token,
    oracle: Oracle::Deterministic {
        reference: run_reference,
        compare: compare_exactly,
    },
    simulate: |input, simulator| {
        Ok(mistakes::predict_token(select_token(
            simulator,
            get_logits(input),
        )))
    },
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks {
        format_template_value: |key, input, _| match key {
            "best_logit" => Some(format_number(find_max(get_logits(input)))),
            _ => None,
        },
        ..Hooks::DEFAULT
    },
};

fn get_logits(input: &Input) -> &[f64] {
    input["logits"].vector()
}

fn run_reference(input: &Input) -> Answer {
    Answer::Token(expect_valid(greedy(get_logits(input))))
}
