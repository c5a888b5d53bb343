//! Calls `practice` for commands that print progress and warnings on stderr.

use anyhow::Result;
use judge_core::check::CheckOptions;
use judge_core::language::Language;
use judge_core::report::Report;
use judge_runner::Runner;

use super::{output, setup};
use crate::practice::{RunTarget, WorkspaceContext};
use crate::workspace::{Progress, Workspace};

pub(super) fn evaluate_with_progress_bar(
    context: &WorkspaceContext,
    runner: &Runner,
    target: &RunTarget,
    options: CheckOptions,
) -> Result<Report> {
    if let Some(path) = &target.path
        && path.is_file()
        && Language::from_path(path) == Some(Language::Rust)
    {
        setup::prepare_rust()?;
    }
    let evaluation = {
        let bar = output::DelayedProgressBar::new(target.kata.name);
        context.evaluate_target(runner, target, options, &|done, total| {
            bar.update(done, total);
        })?
    };
    output::warn_if_any(evaluation.warning);
    Ok(evaluation.report)
}

/// Returns empty progress if the progress file cannot be read.
pub(super) fn load_progress_or_warn(workspace: &Workspace) -> Progress {
    workspace.load_progress().unwrap_or_else(|error| {
        output::warn(&format!("{error:#}"));
        Progress::default()
    })
}
