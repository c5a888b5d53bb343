use std::path::PathBuf;

use anyhow::{Context, Result};
use judge_core::kata;
use judge_core::language::Language;
use judge_runner::{Limits, SourceFile, StartError};

use super::args::LimitArgs;
use super::setup::prepare_rust;
use super::{Exit, output};
use crate::bench;
use crate::practice::WorkspaceContext;
use crate::render::terminal;

/// Time a solution beside the worked one and the reference crate
#[derive(clap::Args)]
pub(super) struct Bench {
    /// The kata, such as top_p
    kata: String,
    /// The .rs, .py or .ipynb file [default: the workspace's, or one here named after the kata]
    file: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Bench {
    pub(super) fn run(self) -> Result<Exit> {
        let kata = kata::find(&self.kata)?;
        let kata_name = kata.name;
        let context = WorkspaceContext::discover()?;
        let target = context.resolve_target(kata, self.file)?;
        let path = target.path.with_context(|| {
            format!("there is no file for {kata_name} here. Name one: judge bench {kata_name} FILE")
        })?;
        let mut runner = self.limits.build_runner(&Limits::default(), false)?;
        context.configure_runner(&mut runner);
        runner.optimise = true;
        let file = SourceFile::read(&path, &runner.limits)?.resolve_language(kata.signature());
        if file.language == Language::Rust {
            prepare_rust()?;
        }

        let progress_bar = output::DelayedProgressBar::new(kata_name);
        let result = bench::run_benchmark(&runner, kata, &file, &|completed, total| {
            progress_bar.update(completed, total);
        });
        drop(progress_bar);
        match result {
            Ok(report) => {
                output::print(&bench::render_report(&report))?;
                Ok(Exit::from_passed(!report.has_call_error()))
            }
            Err(StartError::Solution(error)) => {
                let verdict = judge_core::report::Verdict::from_load_error(&error);
                output::print(&format!(
                    "{kata_name}  {}\n\n{}\n",
                    terminal::render_verdict(verdict),
                    terminal::render_load_error(&error.message)
                ))?;
                Ok(Exit::from_passed(false))
            }
            Err(StartError::Internal(error)) => Err(error),
        }
    }
}
