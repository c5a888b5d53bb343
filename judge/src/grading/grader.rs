//! Selects, judges and scores one file, for a class and for a single submission alike.

use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;
use judge_core::check::{CheckOptions, ProgressCallback};
use judge_core::evaluator::Evaluator;
use judge_core::format;
use judge_core::language::Language;
use judge_core::report::{Report, Verdict};
use judge_runner::{Runner, SourceFile};

use super::discovery::{DiscoveryError, Selection, SelectionContext, SubmissionDirectory};
use super::{Grade, GradeStatus, own_function, review};
use crate::assignment::{Assignment, Exercise};
use crate::service::EvaluationRequest;

const ASSIGNMENT_CASE_NOTE: &str = "A case of your teacher's failed. The command below repeats \
    only the judge's own checks, unless you add --assignment and the assignment's file.";

pub(crate) struct Grader {
    pub assignment: Assignment,
    pub options: CheckOptions,
    pub runner: Runner,
    /// The error message if the interpreter lacks some of `assignment.packages`.
    package_error: OnceLock<Option<String>>,
}

impl Grader {
    pub(crate) fn new(assignment: Assignment, options: CheckOptions, runner: Runner) -> Self {
        Self {
            assignment,
            options,
            runner,
            package_error: OnceLock::new(),
        }
    }

    /// Returns the file to judge, or as the error the grade that applies without judging.
    /// `language` applies to the selected file if it has that language's extension.
    pub(super) fn select_file(
        &self,
        exercise: &Exercise,
        submission: &SubmissionDirectory,
        language: Option<Language>,
    ) -> Result<Selection, Box<Grade>> {
        let error = match submission.select(
            exercise.expected_function(),
            self.assignment.accepted_languages(),
        ) {
            Ok(mut selection) => {
                if let Some(language) = language
                    && let Ok(file) = selection.file.clone().override_language(language)
                {
                    selection.file = file;
                }
                return self.check_language(exercise, selection);
            }
            Err(error) => error,
        };
        let (status, file) = match &error {
            DiscoveryError::Missing { .. } => (GradeStatus::Missing, None),
            DiscoveryError::Ambiguous { .. } => (GradeStatus::Ambiguous, None),
            DiscoveryError::Unreadable { file, .. } | DiscoveryError::Misnamed { file, .. } => {
                (GradeStatus::Rejected, Some(file.as_str()))
            }
        };
        Err(Box::new(build_unjudged_grade(
            exercise,
            status,
            file,
            error.to_string(),
        )))
    }

    /// Resolves the language of the selected file, and rejects one that the assignment excludes.
    pub(super) fn check_language(
        &self,
        exercise: &Exercise,
        mut selection: Selection,
    ) -> Result<Selection, Box<Grade>> {
        let mut accepted = self.assignment.accepted_languages();
        let signature = exercise.kata.signature();
        match &exercise.function {
            None => selection.file = selection.file.resolve_language(signature),
            Some(function) => {
                accepted = &[Language::Python, Language::Torch];
                // The binding decides the type of the arguments.
                selection.file.is_language_explicit = false;
                if function.binding.needs_torch() && selection.file.language != Language::Rust {
                    selection.file.language = Language::Torch;
                }
            }
        }
        let file = &mut selection.file;
        if accepted.contains(&file.language) {
            return Ok(selection);
        }
        let works_with_torch = file.language == Language::Python
            && !file.is_language_explicit
            && file.detect_array_library(signature).is_none();
        if works_with_torch && accepted.contains(&Language::Torch) {
            file.language = Language::Torch;
            file.is_language_explicit = true;
            return Ok(selection);
        }
        let reason = format!(
            "{} uses {}, and this assignment takes {}.",
            file.name,
            file.language,
            accepted.iter().join(" or ")
        );
        let function = exercise
            .expected_function()
            .find_definition(&selection.context.outline);
        let status = if function.is_some_and(|function| function.is_placeholder) {
            GradeStatus::Missing
        } else {
            GradeStatus::Rejected
        };
        Err(Box::new(build_unjudged_grade(
            exercise,
            status,
            Some(&file.name),
            reason,
        )))
    }

    pub(super) fn build_evaluator(&self, exercise: &Exercise) -> Evaluator {
        Evaluator::new(exercise.kata, exercise.build_check_options(&self.options))
    }

    /// Fails on an internal error, and if Python code fails while an assigned package is missing.
    pub(super) fn evaluate_file(
        &self,
        exercise: &Exercise,
        evaluator: &Evaluator,
        file: &SourceFile,
        progress: ProgressCallback,
    ) -> Result<Report> {
        let request = EvaluationRequest {
            progress,
            ..EvaluationRequest::new(evaluator, &self.runner, file)
        };
        let mut report = own_function::evaluate_exercise(&request, exercise)?;
        if report.language != Language::Rust
            && report.verdict > Verdict::NotStarted
            && let Some(message) = self.check_packages()
        {
            anyhow::bail!("{message}");
        }
        if report.failures().any(|check| check.is_from_assignment) {
            report.notes.push(ASSIGNMENT_CASE_NOTE.to_owned());
        }
        Ok(report)
    }

    /// Returns an error message if the interpreter lacks a package that the assignment lists.
    fn check_packages(&self) -> Option<&str> {
        if self.assignment.packages.is_empty() {
            return None;
        }
        let message = self.package_error.get_or_init(|| {
            match self.runner.find_missing_packages(&self.assignment.packages) {
                Ok(packages) if packages.is_empty() => None,
                Ok(packages) => Some(format!(
                    "Python lacks packages that the assignment lists. Install them: {}",
                    packages.join(", ")
                )),
                Err(error) => Some(format!("{error:#}")),
            }
        });
        message.as_deref()
    }
}

pub(super) fn grade_report(
    exercise: &Exercise,
    report: &Report,
    context: &SelectionContext,
) -> Grade {
    let mut grade = Grade::from_report(report, exercise.compute_score(report), exercise.points);
    if let Some(reason) =
        review::find_reason_to_withhold(exercise.expected_function(), report, context)
    {
        grade.points = None;
        grade.credit = None;
        grade.note = Some(reason);
    } else if !report.passed()
        && let Some(backup_file) = &context.backup_file
    {
        grade.note = Some(format!(
            "{} was graded. {backup_file} differs, and was treated as a backup.",
            report.file
        ));
    }
    grade
}

/// Returns the blank grade for a file on which [`Grader::evaluate_file`] failed.
pub(super) fn grade_error(exercise: &Exercise, file_name: &str, error: &anyhow::Error) -> Grade {
    let reason = format::escape_control_characters(&format!("{file_name}: {error:#}"));
    build_unjudged_grade(exercise, GradeStatus::NotGraded, Some(file_name), reason)
}

fn build_unjudged_grade(
    exercise: &Exercise,
    status: GradeStatus,
    file_name: Option<&str>,
    reason: String,
) -> Grade {
    Grade {
        file: file_name.map(str::to_owned),
        ..Grade::from_status(exercise.kata.name, exercise.points, status, reason)
    }
}
