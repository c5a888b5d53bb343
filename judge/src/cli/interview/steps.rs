//! The subcommands of `judge interview`.

use anyhow::Result;

use super::debrief::{print_answers, print_debrief};
use crate::cli::{Exit, output};
use crate::interview::{self, render};
use crate::practice::WorkspaceContext;
use crate::render::terminal;
use crate::tui::interview::run_interview_screen;
use crate::tui::is_interactive;
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub(super) enum InterviewStep {
    /// Show the task and the time left
    #[command(visible_alias = "status")]
    Resume,
    /// Run the examples on your file
    Test {
        /// Show every failure in full
        #[arg(long, short)]
        verbose: bool,
    },
    /// Stop the clock, run the full judge and get the debrief
    Submit,
    /// Stop the clock with no verdict. Your file stays
    Abandon,
    /// Reveal the answers to the debrief's follow-up questions
    Answers,
}

impl InterviewStep {
    pub(super) fn run(self, context: &WorkspaceContext) -> Result<Exit> {
        let workspace = context.require_workspace()?;
        match self {
            Self::Resume => resume_interview(workspace),
            Self::Test { verbose } => test_examples(workspace, verbose),
            Self::Submit => print_debrief(workspace, &interview::submit_interview(workspace)?),
            Self::Abandon => print_debrief(workspace, &interview::abandon_interview(workspace)?),
            Self::Answers => {
                context.ensure_no_interview("answers")?;
                print_answers(workspace.sync_interview()?.kata)?;
                Ok(Exit::Success)
            }
        }
    }
}

pub(in crate::cli) fn resume_interview(workspace: &Workspace) -> Result<Exit> {
    let mut interview = interview::require_interview(workspace)?;
    if interview.end.is_none() {
        if is_interactive() {
            let runner = WorkspaceContext::from_workspace(workspace).build_default_runner();
            interview = run_interview_screen(workspace, runner, interview)?;
        } else {
            let heading = render::render_heading(&interview);
            output::print(&format!(
                "{heading}\n\n{}\n",
                render::render_task(&interview)
            ))?;
        }
    }
    if interview.end.is_some() {
        return print_debrief(workspace, &interview);
    }
    output::print(&render::render_instructions(workspace, &interview))?;
    Ok(Exit::Success)
}

fn test_examples(workspace: &Workspace, verbose: bool) -> Result<Exit> {
    let interview = interview::require_interview(workspace)?;
    if interview.end.is_some() {
        return print_debrief(workspace, &interview);
    }
    let runner = WorkspaceContext::from_workspace(workspace).build_default_runner();
    let report = interview::run_examples(&runner, workspace, &interview)?;
    output::print(&format!(
        "{}\n{}\n{}",
        terminal::render(&report, verbose),
        render::EXAMPLES_ONLY_NOTE,
        render::render_instructions(workspace, &interview)
    ))?;
    Ok(Exit::from_passed(report.passed()))
}
