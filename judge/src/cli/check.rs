//! `judge check`.

use std::path::PathBuf;

use anyhow::Result;
use judge_core::report::Report;
use judge_runner::Limits;
use judge_runner::inspection::Overrides;

use super::args::{CheckArgs, Format, LimitArgs};
use super::debugging::{DEBUG_GROUP, DebugArgs};
use super::{Exit, output};
use crate::checking::{
    self, CheckRequest, Outcome, TargetResult, TargetSelector, check_targets, render,
};
use crate::export::junit;
use crate::practice::WorkspaceContext;
use crate::render::terminal::RenderOptions;
use crate::storage::{self, OutputKind};
use crate::style::strip_styles;
use crate::tui::watch::watch_targets;

/// Judge the Python decoding code that you already have, unchanged
#[derive(clap::Args)]
#[command(
    after_help = "Exit code: 0 if every target passes, 1 if one fails, and 2 if none fails \
                        but one is unsupported or none was found."
)]
pub(super) struct CheckCommand {
    /// FILE (.py or .ipynb), FILE:NAME, FILE:Class.method or MODULE:NAME
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    #[command(flatten)]
    checks: CheckArgs,
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Show every check, and every failure in full
    #[arg(long, short)]
    verbose: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE", conflicts_with = DEBUG_GROUP)]
    junit: Option<PathBuf>,
    /// Check again each time a file is saved
    #[arg(long, conflicts_with_all = ["format", "junit", "verbose", DEBUG_GROUP])]
    watch: bool,
    #[command(flatten)]
    debug: DebugArgs,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "How the code is read [default: inferred]")]
struct OverrideArgs {
    /// What the function takes, or what a loop's model returns
    #[arg(long, value_parser = ["logits", "probs", "log_probs"])]
    input: Option<String>,
    /// The type of that input, or of a loop's prompt
    #[arg(long, value_parser = ["list", "dict", "pairs", "numpy", "torch", "text"])]
    container: Option<String>,
    /// Its number of dimensions: 1 is [V], 2 is [B, V] and 3 is [B, T, V]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=3))]
    rank: Option<u8>,
    /// Its precision
    #[arg(long, value_parser = ["float32", "float64"])]
    dtype: Option<String>,
    /// What a function for one step returns
    #[arg(long, value_parser = ["token", "word", "logits", "probs", "mask", "indices", "pairs"])]
    result: Option<String>,
    /// The stages to judge, in order, such as temperature,top_p
    #[arg(long = "algorithm", value_name = "NAMES", value_delimiter = ',')]
    algorithms: Vec<String>,
    /// The role of a parameter, such as p=threshold. Repeatable
    #[arg(long = "param", value_name = "ROLE=NAME", value_parser = checking::parse_role)]
    parameters: Vec<(String, String)>,
    /// A constant argument, such as strategy=top_p. Repeatable
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = checking::parse_constant)]
    constants: Vec<(String, serde_json::Value)>,
}

impl From<OverrideArgs> for Overrides {
    fn from(args: OverrideArgs) -> Self {
        let algorithms = args.algorithms.iter();
        Self {
            input: args.input,
            container: args.container,
            rank: args.rank,
            dtype: args.dtype,
            result: args.result,
            algorithms: algorithms.map(|name| name.replace('-', "_")).collect(),
            parameters: args.parameters.into_iter().collect(),
            constants: args.constants.into_iter().collect(),
        }
    }
}

impl CheckCommand {
    pub(super) fn run(self) -> Result<Exit> {
        let mut selectors = Vec::new();
        for target in &self.targets {
            selectors.push(TargetSelector::parse(target)?);
        }
        if let Some(path) = &self.junit {
            storage::ensure_replaceable(path, OutputKind::Junit)?;
        }
        let mut runner = self
            .limits
            .build_runner(&Limits::default(), self.checks.thorough)?;
        let context = WorkspaceContext::discover()?;
        context.ensure_no_interview("`judge check`")?;
        context.configure_runner(&mut runner);
        let overrides = Overrides::from(self.overrides);
        if self.watch {
            watch_targets(selectors, overrides, runner, || self.checks.to_options())?;
            return Ok(Exit::Success);
        }

        let bar = output::DelayedProgressBar::new("checking");
        let request = CheckRequest {
            runner: &runner,
            selectors: &selectors,
            overrides: &overrides,
            options: self.checks.to_options(),
            debug: self.debug.to_options(0),
            progress: &|done, total| bar.update(done, total),
        };
        let render_options = RenderOptions::for_command(self.verbose);
        let results = check_targets(&request, |result| match self.format {
            Format::Human if self.debug.is_enabled() => {
                bar.suspend(|| print_debugged_target(&self.debug, result, render_options))
            }
            Format::Human => {
                bar.suspend(|| output::print(&render::render_target(result, render_options)))
            }
            Format::Json => Ok(()),
        })?;
        drop(bar);
        if self.format == Format::Json {
            output::print_json(&results.to_json())?;
        }
        if self.format == Format::Human && !self.debug.is_enabled() {
            output::print(&render::render_summary(&results))?;
        } else {
            for file in &results.empty_files {
                output::warn(&render::describe_empty_file(file));
            }
        }
        if let Some(path) = &self.junit {
            storage::write_output(path, OutputKind::Junit, |writer| {
                junit::write_targets(&results, writer)
            })?;
        }
        if results.passed() || results.has_failure() {
            return Ok(Exit::from_passed(results.passed()));
        }
        Ok(Exit::Undecided)
    }
}

/// With `--snippet`, standard output holds only code.
fn print_debugged_target(
    debug: &DebugArgs,
    result: &TargetResult,
    options: RenderOptions,
) -> Result<()> {
    if let Outcome::Judged(report) = &result.outcome {
        return debug.print_report(&Report {
            kata: result.format_target(),
            ..Report::clone(report)
        });
    }
    let text = render::render_target(result, options);
    if !debug.snippet {
        return output::print(&text);
    }
    let text = strip_styles(text.trim_end());
    output::warn(&format!("there is no call to repeat.\n{text}"));
    Ok(())
}
