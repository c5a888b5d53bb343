//! `judge watch KATA FILE`.

use std::sync::Arc;

use anyhow::Result;
use judge_core::check::CheckOptions;
use judge_core::kata::Kata;
use judge_runner::{Runner, SourceFile};

use crate::practice::WorkspaceContext;
use crate::tui::file_watch::{FileWatch, ResultPage};
use crate::tui::{Job, run_on_screen_or_log};

/// Evaluates `file` now and after each save, until the user quits. `create_options` is called for
/// each run.
pub(crate) fn watch_solution_file(
    context: &WorkspaceContext,
    kata: &'static Kata,
    file: SourceFile,
    runner: Runner,
    create_options: impl Fn() -> CheckOptions,
) -> Result<()> {
    let file = file.resolve_language(kata.signature());
    let runner = Arc::new(runner);
    let mut watch = FileWatch::new(file.name, vec![file.path.clone()], || {
        let context = context.clone();
        let path = file.path.clone();
        let options = create_options();
        Job {
            runner: Arc::clone(&runner),
            language: file.language,
            evaluate: Box::new(move |runner, progress| {
                let target = context.resolve_target(kata, Some(path))?;
                let evaluation = context.evaluate_target(runner, &target, options, progress)?;
                Ok(ResultPage::from(evaluation))
            }),
        }
    });
    run_on_screen_or_log(&mut watch)
}
