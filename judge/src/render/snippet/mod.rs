//! Renders code that repeats a failing call outside the judge, where a debugger works.
//!
//! The code is appended to the solution's own file, so it needs no import of that file, and the
//! judge does not run it.

mod bound_call;
mod python;
mod rust;

use itertools::Itertools;
use judge_core::binding::Observe;
use judge_core::evaluator::Reproduction;
use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_driver::Model;
use judge_runner::SourceFile;

use crate::style::wrap;
pub(crate) use bound_call::BoundCall;

pub(crate) const DEBUG_ADVICE: &str =
    "Debug: add --snippet for code to run, or --case NAME for one check";

const MIN_DRAW_COUNT: usize = 10;
const MAX_DRAW_COUNT: usize = 1_000;
/// Limits the draws on a large input, so that they take about a second.
const MAX_TOTAL_ELEMENT_COUNT: usize = 1_000_000;
/// Leaves room for the indentation and the print statement in a line of 80 columns.
const PRINTED_LINE_WIDTH: usize = 56;

pub(crate) struct Snippet<'a> {
    pub kata: &'a Kata,
    /// Its array library must be resolved.
    pub file: &'a SourceFile,
    /// `None` if `file` has the kata's own function.
    pub bound_call: Option<BoundCall<'a>>,
    pub reproduction: &'a Reproduction,
    /// The expected result as the report states it, if it does.
    pub expected: Option<&'a str>,
}

impl Snippet<'_> {
    pub(crate) fn render(&self) -> String {
        let lines = match (&self.bound_call, self.file.language) {
            (Some(call), _) => bound_call::render_lines(self, call),
            (None, Language::Rust) => rust::render_lines(self),
            (None, Language::Python | Language::Torch) => python::render_lines(self),
        };
        lines.join("\n")
    }

    /// Returns false for a sampler kata if the function returns the distribution instead.
    fn draws_tokens(&self) -> bool {
        let observation = self.bound_call.as_ref().map(|call| call.check.observe);
        self.kata.is_sampler() && observation != Some(Observe::Distribution)
    }

    fn compute_draw_count(&self) -> usize {
        let element_count = self.reproduction.input.estimate_element_count().max(1);
        (MAX_TOTAL_ELEMENT_COUNT / element_count).clamp(MIN_DRAW_COUNT, MAX_DRAW_COUNT)
    }

    /// Returns the lines that the snippet prints before its own result, as string literals.
    fn list_expected_literals(&self) -> Vec<String> {
        let Some(expected) = self.expected else {
            return Vec::new();
        };
        let options = textwrap::Options::new(PRINTED_LINE_WIDTH)
            .initial_indent("expected  ")
            .subsequent_indent("          ");
        let lines = textwrap::wrap(expected, options);
        lines.iter().map(|line| format!("{line:?}")).collect()
    }
}

/// Formats `number` so that it parses to the same bits. `infinity` and `nan` are the language's
/// expressions for those values.
fn format_float(number: f64, infinity: &str, nan: &str) -> String {
    match number {
        f64::INFINITY => infinity.to_owned(),
        f64::NEG_INFINITY => format!("-{infinity}"),
        _ if number.is_nan() => nan.to_owned(),
        _ => format!("{number:?}"),
    }
}

/// Formats `items` with commas between `prefix` and `suffix`, on as many lines as they need.
fn format_list(prefix: &str, mut items: impl Iterator<Item = String>, suffix: &str) -> String {
    wrap(prefix, &(items.join(", ") + suffix))
}

/// Returns the expression of `state` and `token` that [`Model::advance_state`] evaluates.
fn format_transition(model: &Model) -> String {
    let mut terms = Vec::new();
    for (variable, factor) in [("state", model.memory), ("token", model.weight)] {
        match factor {
            0 => {}
            1 => terms.push(variable.to_owned()),
            _ => terms.push(format!("{variable} * {factor}")),
        }
    }
    if model.step > 0 {
        terms.push(model.step.to_string());
    }
    let state_count = model.rows.len();
    match &terms[..] {
        [] => "0".to_owned(),
        [term] => format!("{term} % {state_count}"),
        _ => format!("({}) % {state_count}", terms.join(" + ")),
    }
}
