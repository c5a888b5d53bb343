use anyhow::Result;

use super::args::Format;
use super::evaluation::load_progress_or_warn;
use super::{Exit, output};
use crate::practice::{Listing, render};
use crate::workspace::Workspace;

/// List the katas, with your progress, best times and recurring mistakes
#[derive(clap::Args)]
pub(super) struct ListCommand {
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

impl ListCommand {
    pub(super) fn run(self) -> Result<Exit> {
        let workspace = Workspace::find()?;
        let workspace = workspace.as_ref();
        let progress = workspace.map(load_progress_or_warn).unwrap_or_default();
        match (self.format, workspace) {
            (Format::Json, _) => output::print_json(&Listing::new(workspace, &progress))?,
            (Format::Human, Some(workspace)) => {
                let statuses = workspace.compute_statuses(&progress);
                output::print(&render::render_progress(
                    &statuses,
                    &progress.count_mistakes(),
                ))?;
            }
            (Format::Human, None) => output::print(&render::render_kata_summaries())?,
        }
        Ok(Exit::Success)
    }
}
