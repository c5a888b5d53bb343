//! Grades the current directory against an assignment, as a CI system does.

use std::cell::LazyCell;
use std::ops::Deref;
use std::path::Path;

use anyhow::{Result, bail};
use judge_core::check::{CheckOptions, ProgressCallback};
use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_core::report::{Report, RunContext, Verdict};
use judge_runner::{Limits, Runner, SourceFile};

use super::discovery::{Selection, SubmissionDirectory};
use super::grader::{grade_error, grade_report};
use super::own_function::evaluate_exercise;
use super::{Grade, GradeStatus, Grader, RedactedGrade, path_checks};
use crate::assignment::{Assignment, Exercise, RevealTime};
use crate::service::{DebugOptions, EvaluationRequest};

pub(crate) struct SubmissionRequest<'a> {
    pub assignment_path: &'a Path,
    /// If `None`, every kata of the assignment is graded.
    pub kata: Option<&'static Kata>,
    pub options: CheckOptions,
    /// Builds the runner from the assignment's limits.
    pub build_runner: &'a dyn Fn(&Limits) -> Result<Runner>,
    /// The file to judge. If `None`, the current directory is searched.
    pub file: Option<&'a Path>,
    pub language: Option<Language>,
    /// Whether to compute `GradedSubmission::held_grades`.
    pub is_for_gradescope: bool,
    /// Called for each kata in turn.
    pub progress: ProgressCallback<'a>,
}

#[derive(Default)]
pub(crate) struct GradedSubmission {
    /// One for each exercise.
    pub grades: Vec<RedactedGrade>,
    /// The grades that the judge could not give, with their reasons in full.
    pub unjudged_grades: Vec<Grade>,
    pub held_grades: Vec<HeldGrade>,
}

pub(crate) struct DebuggedSubmission {
    pub report: Report,
    /// The exercise has hidden cases, which did not run.
    pub has_hidden_cases: bool,
}

/// A kata whose grade the student may not see yet, because it depends on hidden cases.
pub(crate) struct HeldGrade {
    pub reveal_time: RevealTime,
    /// The result of the other checks, which the student sees meanwhile.
    pub preview: RedactedGrade,
}

/// An internal error on one kata leaves its grade blank, and the other katas are still judged.
///
/// The code may be another person's, so the directory's own `.venv` and settings are never used.
pub(crate) fn grade_submission(request: &SubmissionRequest) -> Result<GradedSubmission> {
    let grader = &build_grader(request)?;
    let submission = LazyCell::new(|| scan_current_directory(grader));
    let mut graded = GradedSubmission::default();
    for exercise in &grader.assignment.exercises {
        let selection = select_file(request, grader, exercise, &submission)?;
        let reveal_time = grader.assignment.hidden_reveal_time;
        if request.is_for_gradescope
            && reveal_time != RevealTime::Immediately
            && exercise.has_hidden_cases()
        {
            // A hidden case can change the verdict and cut other checks short, so this is a run of its own.
            let visible_exercise = remove_hidden_cases(exercise);
            let (grade, report) = grade_selection(request, grader, &visible_exercise, &selection);
            graded.held_grades.push(HeldGrade {
                reveal_time,
                preview: RedactedGrade::new(&grade, report),
            });
        }
        let (grade, report) = grade_selection(request, grader, exercise, &selection);
        graded.grades.push(RedactedGrade::new(&grade, report));
        if grade.is_unjudged() {
            graded.unjudged_grades.push(grade);
        }
    }
    Ok(graded)
}

/// Judges the first exercise for `--case` or `--snippet`. Both show inputs and output in full, so
/// no hidden case runs.
pub(crate) fn debug_submission(
    request: &SubmissionRequest,
    debug: DebugOptions,
) -> Result<DebuggedSubmission> {
    let grader = &build_grader(request)?;
    let exercise = &grader.assignment.exercises[0];
    let submission = LazyCell::new(|| scan_current_directory(grader));
    let file = match select_file(request, grader, exercise, &submission)? {
        Ok(selection) => selection.file,
        Err(grade) => bail!("{}", grade.explanation()),
    };
    protect_hidden_cases(request, grader, &file)?;
    let evaluator = grader.build_evaluator(&remove_hidden_cases(exercise));
    let evaluation_request = EvaluationRequest {
        debug,
        progress: request.progress,
        ..EvaluationRequest::new(&evaluator, &grader.runner, &file)
    };
    Ok(DebuggedSubmission {
        report: evaluate_exercise(&evaluation_request, exercise)?,
        has_hidden_cases: exercise.has_hidden_cases(),
    })
}

fn build_grader(request: &SubmissionRequest) -> Result<Grader> {
    let mut assignment = Assignment::read(request.assignment_path)?;
    if let Some(kata) = request.kata {
        assignment = assignment.select_katas(&[kata])?;
    }
    let runner = (request.build_runner)(&assignment.limits)?;
    Ok(Grader::new(assignment, request.options.clone(), runner))
}

fn scan_current_directory(grader: &Grader) -> SubmissionDirectory {
    SubmissionDirectory::scan(Path::new("."), &grader.runner.limits)
}

/// The inner error is the grade that applies without judging.
fn select_file(
    request: &SubmissionRequest,
    grader: &Grader,
    exercise: &Exercise,
    submission: &impl Deref<Target = SubmissionDirectory>,
) -> Result<Result<Selection, Box<Grade>>> {
    let Some(path) = request.file else {
        return Ok(grader.select_file(exercise, submission, request.language));
    };
    let mut file = SourceFile::read(path, &grader.runner.limits)?;
    if let Some(language) = request.language {
        file = file.override_language(language)?;
    }
    Ok(grader.check_language(exercise, Selection::from_file(file)))
}

fn remove_hidden_cases(exercise: &Exercise) -> Exercise {
    let mut visible_exercise = exercise.clone();
    visible_exercise.cases.retain(|case| !case.hidden);
    visible_exercise
}

fn grade_selection(
    request: &SubmissionRequest,
    grader: &Grader,
    exercise: &Exercise,
    selection: &Result<Selection, Box<Grade>>,
) -> (Grade, Option<Report>) {
    let Selection { file, context } = match selection {
        Ok(selection) => selection,
        Err(grade) => {
            let report = build_missing_report(grade, grader.options.seed);
            return (Grade::clone(grade), report);
        }
    };
    match evaluate_file(request, grader, exercise, file) {
        Ok(report) => (grade_report(exercise, &report, context), Some(report)),
        Err(error) => (grade_error(exercise, &file.name, &error), None),
    }
}

fn evaluate_file(
    request: &SubmissionRequest,
    grader: &Grader,
    exercise: &Exercise,
    file: &SourceFile,
) -> Result<Report> {
    protect_hidden_cases(request, grader, file)?;
    let evaluator = grader.build_evaluator(exercise);
    grader.evaluate_file(exercise, &evaluator, file, request.progress)
}

/// Fails if the assignment has hidden cases, and the code of `file` could read them from its file.
fn protect_hidden_cases(
    request: &SubmissionRequest,
    grader: &Grader,
    file: &SourceFile,
) -> Result<()> {
    let exercises = &grader.assignment.exercises;
    if exercises.iter().any(Exercise::has_hidden_cases) {
        let readable_paths = grader.runner.list_readable_paths(file.language)?;
        path_checks::ensure_unreadable(&readable_paths, &[request.assignment_path])?;
    }
    Ok(())
}

/// `judge run` reports a missing solution as not started. A blank grade has no report.
fn build_missing_report(grade: &Grade, seed: u64) -> Option<Report> {
    if grade.verdict != GradeStatus::Missing {
        return None;
    }
    let file_name = grade.file.clone().unwrap_or_default();
    let language = Language::from_path(Path::new(&file_name)).unwrap_or(Language::Rust);
    let context = RunContext::new(file_name, language);
    Some(Report {
        load_error: grade.reason.clone(),
        ..Report::new(&grade.kata, seed, context, Verdict::NotStarted)
    })
}
