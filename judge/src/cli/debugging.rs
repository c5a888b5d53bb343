//! `--case` and `--snippet`, which `judge run` and `judge check` share.

use anyhow::Result;
use judge_core::report::Report;

use super::output;
use crate::render::single_check::render_single_check;
use crate::service::DebugOptions;

/// The id of the group, for a command's `conflicts_with`.
pub(super) const DEBUG_GROUP: &str = "debugging";

#[derive(clap::Args)]
#[group(id = DEBUG_GROUP, multiple = true)]
pub(super) struct DebugArgs {
    /// Run only the check with this in its name, and show what one call prints. Records nothing
    #[arg(long = "case", value_name = "NAME")]
    check_name: Option<String>,
    /// Print only code that repeats the smallest failing call, for use with a debugger
    #[arg(long)]
    pub snippet: bool,
}

impl DebugArgs {
    pub(super) fn is_enabled(&self) -> bool {
        self.check_name.is_some() || self.snippet
    }

    /// `default_snippet_length` applies without `--snippet`.
    pub(super) fn to_options(&self, default_snippet_length: usize) -> DebugOptions<'_> {
        DebugOptions {
            check_name: self.check_name.as_deref(),
            max_snippet_length: if self.snippet {
                usize::MAX
            } else {
                default_snippet_length
            },
        }
    }

    pub(super) fn print_report(&self, report: &Report) -> Result<()> {
        if !self.snippet {
            return output::print(&render_single_check(report.clone()));
        }
        if let Some(snippet) = &report.snippet {
            // The blank lines separate it from the end of a file that it is appended to.
            return output::print(&format!("\n\n{snippet}\n"));
        }
        let failure_message = report.main_failure().map(|check| &check.message);
        let cause = report.load_error.as_ref().or(failure_message);
        output::warn(&format!(
            "{} has no call to repeat.\n{}",
            report.kata,
            cause.map_or("No check failed.", String::as_str)
        ));
        Ok(())
    }
}
