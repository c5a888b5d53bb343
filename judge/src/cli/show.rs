use anyhow::Result;
use judge_core::language::Language;
use judge_runner::SourceFile;

use super::args::build_language_parser;
use super::{Exit, output};
use crate::lesson;
use crate::practice::WorkspaceContext;
use crate::render::markdown::render_markdown;
use crate::style::{DIM, apply_style};

/// Read a kata's task and lesson
#[derive(clap::Args)]
pub(super) struct ShowCommand {
    /// The kata [default: the one that you are working on]
    kata: Option<String>,
    /// The language of the signature [default: the workspace's]
    #[arg(long, value_parser = build_language_parser())]
    lang: Option<Language>,
}

impl ShowCommand {
    pub(super) fn run(self) -> Result<Exit> {
        let context = WorkspaceContext::discover()?;
        context.ensure_no_interview("lessons")?;
        let kata = context.select_kata(self.kata.as_deref())?;
        let workspace = context.workspace.as_ref();
        let language = self.lang.or(workspace.map(|workspace| workspace.language));
        let mut text = render_markdown(&lesson::get_full_text(kata, language));
        if let Some(workspace) = workspace
            && language == Some(workspace.language)
        {
            let file_name = SourceFile::format_name(&workspace.get_solution_path(kata));
            let next_step = format!("Write it in {file_name}, then: judge run {}", kata.name);
            text += &format!("\n{}\n", apply_style(DIM, next_step));
        }
        output::print(&text)?;
        Ok(Exit::Success)
    }
}
