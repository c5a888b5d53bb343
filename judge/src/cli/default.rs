//! `judge` without a subcommand.

use anyhow::Result;
use judge_core::kata;

use super::interview::resume_interview;
use super::watch::WatchCommand;
use super::{Exit, output};
use crate::style::{ACCENT, BOLD, apply_style};
use crate::workspace::Workspace;

const SUGGESTED_COMMANDS: [(&str, &str); 6] = [
    ("judge init", "make a workspace"),
    (
        "judge init --lang python",
        "choose its language: python, torch or rust",
    ),
    (
        "judge check FILE",
        "judge the Python code that you already have",
    ),
    (
        "judge run top_p FILE",
        "judge a file against a kata's contract",
    ),
    ("judge list", "see the katas"),
    ("judge --help", "see every command"),
];

pub(super) fn run() -> Result<Exit> {
    let Some(workspace) = Workspace::find()? else {
        output::print(&render_introduction())?;
        return Ok(Exit::Success);
    };
    match workspace.load_interview() {
        Ok(Some(interview)) if !interview.is_closed() => resume_interview(&workspace),
        _ => WatchCommand::default().run(),
    }
}

fn render_introduction() -> String {
    let mut text = format!(
        "{}: {} exercises on how a language model picks its next token.\n\n",
        apply_style(BOLD, "Decoding Katas"),
        kata::ALL.len()
    );
    for (command, description) in SUGGESTED_COMMANDS {
        text += &format!(
            "  {} {description}\n",
            apply_style(ACCENT, format!("{command:26}"))
        );
    }
    text + "\nIn a workspace, `judge` alone judges your file on every save.\n"
}
