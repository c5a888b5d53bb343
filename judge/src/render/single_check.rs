//! Renders the report of `--case`, with everything that its one recorded call printed.

use std::mem;

use judge_core::report::Report;

use super::terminal::{self, RenderOptions};
use crate::style::{BOLD, DIM, apply_style};

pub(crate) fn render_single_check(mut report: Report) -> String {
    if report.load_error.is_some() {
        return terminal::render(&report, false);
    }
    let output = mem::take(&mut report.output);
    let snippet = report.snippet.take();
    let options = RenderOptions {
        show_commands: false,
        ..RenderOptions::for_command(true)
    };
    let mut text = terminal::render_report(&report, options).text;
    if !output.is_empty() {
        text += &format!(
            "\n  {}\n",
            apply_style(BOLD, "One call on this input printed:")
        );
    }
    for line in output.lines() {
        text += &format!("  │ {line}\n");
    }
    if let Some(snippet) = snippet {
        text += &format!("\n{snippet}\n");
    }
    let notice = "Only this check ran, so this is not a verdict, and is not recorded.";
    text + &format!("\n  {}\n", apply_style(DIM, notice))
}
