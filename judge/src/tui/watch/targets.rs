//! `judge check --watch`.

use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;
use judge_core::check::CheckOptions;
use judge_core::language::Language;
use judge_runner::Runner;
use judge_runner::inspection::Overrides;

use crate::checking::{
    CheckRequest, CheckResults, SourceLocation, TargetSelector, check_targets, render,
};
use crate::render::terminal::RenderOptions;
use crate::service::DebugOptions;
use crate::tui::file_watch::{FileWatch, ResultPage};
use crate::tui::{Body, Job, run_on_screen_or_log};

/// Checks `selectors` now and after each save, until the user quits. `create_options` is called
/// for each run.
pub(crate) fn watch_targets(
    selectors: Vec<TargetSelector>,
    overrides: Overrides,
    runner: Runner,
    create_options: impl Fn() -> CheckOptions,
) -> Result<()> {
    let mut files = Vec::new();
    for selector in &selectors {
        if let SourceLocation::Module(name) = &selector.location {
            bail!("--watch needs files, and {name} is an installed module.");
        }
        files.push(selector.location.read_source(&runner.limits)?.file);
    }
    let title = files.iter().map(|file| &file.name).unique().join(", ");
    let paths = files.iter().map(|file| file.path.clone()).collect();
    let language = files.first().map_or(Language::Python, |file| file.language);
    let runner = Arc::new(runner);
    let mut watch = FileWatch::new(title, paths, || {
        let selectors = selectors.clone();
        let overrides = overrides.clone();
        let options = create_options();
        Job {
            runner: Arc::clone(&runner),
            language,
            evaluate: Box::new(move |runner, progress| {
                let request = CheckRequest {
                    runner,
                    selectors: &selectors,
                    overrides: &overrides,
                    options,
                    debug: DebugOptions::default(),
                    progress,
                };
                let results = check_targets(&request, |_| Ok(()))?;
                Ok(ResultPage {
                    status: render::render_counts(&results),
                    summary: render_body(&results, false),
                    details: render_body(&results, true),
                    footer: String::new(),
                })
            }),
        }
    });
    run_on_screen_or_log(&mut watch)
}

/// Focuses on the first target that did not pass.
fn render_body(results: &CheckResults, verbose: bool) -> Body {
    let options = RenderOptions {
        verbose,
        show_diagnosis: true,
        show_commands: false,
        verbose_switch: "v",
    };
    let mut text = String::new();
    let mut focus_line = None;
    for result in &results.targets {
        if !result.passed() {
            focus_line.get_or_insert(text.lines().count());
        }
        text += &render::render_target(result, options);
    }
    Body {
        focus_line: focus_line.unwrap_or(0),
        ..Body::new(text + &render::render_summary(results))
    }
}
