//! `judge run`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use judge_core::kata;
use judge_core::language::Language;
use judge_core::report::Report;
use judge_runner::Limits;

use super::args::{CheckArgs, Format, LimitArgs, build_language_parser};
use super::debugging::{DEBUG_GROUP, DebugArgs};
use super::report_files::ReportFileArgs;
use super::{Exit, evaluation, output, setup};
use crate::export::{json, overview};
use crate::grading::{self, RedactedGrade, SubmissionRequest};
use crate::practice::{RunTarget, WorkspaceContext};
use crate::render::terminal;
use crate::service::DEFAULT_MAX_SNIPPET_LENGTH;

/// Judge a solution
#[derive(clap::Args)]
#[command(mut_group(DEBUG_GROUP, |group| group.conflicts_with_all(["all", "junit", "gradescope"])))]
pub(crate) struct Run {
    /// The kata, such as top_p
    #[arg(required_unless_present = "all")]
    kata: Option<String>,
    /// The .rs, .py or .ipynb file [default: the workspace's, or one here named after the kata]
    file: Option<PathBuf>,
    /// Judge every kata of the workspace, or every file here that is named after one
    #[arg(long, conflicts_with = "kata")]
    all: bool,
    /// The library whose arguments a Python function gets [default: the one that it uses]
    #[arg(long = "lang", value_name = "LANG", value_parser = build_language_parser())]
    language: Option<Language>,
    #[command(flatten)]
    checks: CheckArgs,
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Show every check, and every failure in full
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    debug: DebugArgs,
    #[command(flatten)]
    limits: LimitArgs,
    /// Use this assignment's katas, cases, limits and points (- is standard input)
    #[arg(long, value_name = "FILE", help_heading = "Grading")]
    assignment: Option<PathBuf>,
    #[command(flatten)]
    report_files: ReportFileArgs,
}

impl Run {
    pub(crate) fn run(self) -> Result<Exit> {
        if self.debug.is_enabled() {
            return self.debug_solution();
        }
        self.report_files.ensure_replaceable()?;
        let grades = if let Some(path) = &self.assignment {
            let submission = self.run_submission_request(path, grading::grade_submission)?;
            self.print_submission(&submission.grades)?;
            self.report_files.write_outputs(
                &submission.grades,
                &submission.held_grades,
                self.format,
            )?;
            grading::ensure_all_judged(submission.unjudged_grades.iter())?;
            submission.grades
        } else {
            let reports = self.evaluate_targets()?;
            self.print_reports(&reports, reports.len())?;
            let grades = reports
                .into_iter()
                .map(RedactedGrade::from_report)
                .collect_vec();
            self.report_files.write_outputs(&grades, &[], self.format)?;
            grades
        };
        Ok(Exit::from_passed(
            grades.iter().all(|redacted| redacted.grade().passed()),
        ))
    }

    /// Handles `--case` and `--snippet`, which write no report for another program.
    fn debug_solution(&self) -> Result<Exit> {
        let report = match &self.assignment {
            Some(path) => {
                let debug = self.debug.to_options(DEFAULT_MAX_SNIPPET_LENGTH);
                let submission = self.run_submission_request(path, |request| {
                    grading::debug_submission(request, debug)
                })?;
                if submission.has_hidden_cases && submission.report.passed() {
                    output::warn("--case and --snippet leave out the assignment's hidden cases.");
                }
                submission.report
            }
            None => self.evaluate_targets()?.remove(0),
        };
        match self.format {
            Format::Human => self.debug.print_report(&report)?,
            Format::Json => output::print_json(&report)?,
        }
        Ok(Exit::from_passed(report.passed()))
    }

    /// Shows a progress bar while `evaluate` runs.
    fn run_submission_request<T>(
        &self,
        assignment_path: &Path,
        evaluate: impl FnOnce(&SubmissionRequest) -> Result<T>,
    ) -> Result<T> {
        let bar = output::DelayedProgressBar::new("judging");
        evaluate(&SubmissionRequest {
            assignment_path,
            kata: self.kata.as_deref().map(kata::find).transpose()?,
            options: self.checks.to_options(),
            build_runner: &|limits| self.limits.build_runner(limits, self.checks.thorough),
            file: self.file.as_deref(),
            language: self.language,
            is_for_gradescope: self.report_files.gradescope.is_some(),
            progress: &|done, total| bar.update(done, total),
        })
    }

    /// Returns at least one report. All have the same seed.
    fn evaluate_targets(&self) -> Result<Vec<Report>> {
        let options = self.checks.to_options();
        let mut runner = self
            .limits
            .build_runner(&Limits::default(), options.thorough)?;
        let mut context = WorkspaceContext::discover()?;
        let mut targets = self.list_targets(&context)?;
        if self.format == Format::Human && targets.iter().all(|target| target.path.is_none()) {
            setup::offer_workspace(&mut context)?;
            targets = self.list_targets(&context)?;
        }
        context.configure_runner(&mut runner);
        let debug = self.debug.to_options(DEFAULT_MAX_SNIPPET_LENGTH);
        let mut reports = Vec::new();
        for mut target in targets {
            target.language = self.language;
            target.check_name = debug.check_name.map(str::to_owned);
            target.max_snippet_length = debug.max_snippet_length;
            reports.push(evaluation::evaluate_with_progress_bar(
                &context,
                &runner,
                &target,
                options.clone(),
            )?);
        }
        Ok(reports)
    }

    fn list_targets(&self, context: &WorkspaceContext) -> Result<Vec<RunTarget>> {
        match &self.kata {
            Some(name) => Ok(vec![
                context.resolve_target(kata::find(name)?, self.file.clone())?,
            ]),
            None => context.list_targets(),
        }
    }

    fn print_submission(&self, grades: &[RedactedGrade]) -> Result<()> {
        let reports = grades
            .iter()
            .filter_map(RedactedGrade::report)
            .cloned()
            .collect_vec();
        self.print_reports(&reports, grades.len())?;
        if self.format == Format::Human {
            output::print(&overview::render_points(grades))?;
        }
        Ok(())
    }

    /// `kata_count` exceeds the length of `reports` if some katas could not be judged.
    fn print_reports(&self, reports: &[Report], kata_count: usize) -> Result<()> {
        match (self.format, reports) {
            (Format::Human, _) if self.all => output::print(&overview::render_overview(
                reports,
                kata_count,
                self.verbose,
            )),
            (Format::Json, _) if self.all => {
                output::print_json(&json::build_overview(reports, kata_count))
            }
            (_, []) => Ok(()),
            (Format::Human, [report, ..]) => output::print(&terminal::render(report, self.verbose)),
            (Format::Json, [report, ..]) => output::print_json(report),
        }
    }
}
