//! Walkthroughs: one input, taken through the reference algorithm step by step.
//!
//! A kata's walkthrough calls the [`stages`] of its algorithm, and each stage adds steps to a
//! [`WalkthroughBuilder`]. The steps are printed in sequence, or shown one at a time by the TUI.

mod arguments;
mod builder;
mod controls;
mod input_builder;
mod number_parser;
mod ranking;
mod stages;
mod table;
#[cfg(test)]
mod tests;
mod walkthrough;

pub(crate) use arguments::{InputOverrides, render_input_choices};
pub(crate) use builder::{Step, UniformSamples};
pub(crate) use controls::ParamControl;
pub(crate) use walkthrough::build_steps;

use judge_core::format::escape_control_characters;
use judge_core::input::Input;
use judge_core::kata::Kata;

use crate::style::{BOLD, DIM, apply_style, wrap};
use builder::{WalkthroughBuilder, WalkthroughResult};
use ranking::Ranking;

const MAX_PRINTED_TABLE_ROWS: usize = 12;

pub(crate) struct WalkthroughInput {
    /// `None` if the user overrode an argument of the example.
    pub example_name: Option<String>,
    pub input: Input,
    /// The conversions that were applied to the user's arguments, such as normalisation.
    pub notes: Vec<String>,
}

impl WalkthroughInput {
    pub(crate) fn render_heading(&self, kata: &Kata) -> String {
        let kata_name = apply_style(BOLD, kata.name);
        match &self.example_name {
            Some(example_name) => format!("{kata_name}  {example_name}"),
            None => kata_name,
        }
    }
}

/// Renders the input and every step.
pub(crate) fn render_walkthrough(
    kata: &Kata,
    walkthrough_input: &WalkthroughInput,
    samples: UniformSamples,
) -> String {
    let input = &walkthrough_input.input;
    let mut header_lines = vec![
        walkthrough_input.render_heading(kata),
        wrap("  ", &escape_control_characters(&input.to_string())),
    ];
    for note in &walkthrough_input.notes {
        header_lines.push(apply_style(DIM, wrap("  Note: ", note)));
    }

    let mut sections = vec![header_lines.join("\n")];
    let steps = build_steps(kata, input, samples, MAX_PRINTED_TABLE_ROWS);
    for (step_number, Step { title, lines }) in (1..).zip(steps) {
        let title = apply_style(BOLD, format!("{step_number}. {title}"));
        sections.push(format!("{title}\n{}", lines.join("\n")));
    }
    sections.join("\n\n") + "\n"
}
