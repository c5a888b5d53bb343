//! One pass over a class: reuses the stored reports, and judges the other files in parallel.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use itertools::Itertools;
use judge_core::check::ProgressCallback;
use judge_core::evaluator::Evaluator;
use judge_core::language::Language;
use judge_core::report::{Report, Verdict};
use judge_runner::SourceFile;
use rayon::prelude::*;

use super::digests::ReportKeys;
use super::discovery::{Selection, SelectionContext, SubmissionDirectory};
use super::grader::{Grader, grade_error, grade_report};
use super::{Grade, ReportStore, duplicates};

/// A selected file. Its text is read again when it is judged, which saves memory.
struct SelectedFile {
    exercise_index: usize,
    report_key: String,
    path: PathBuf,
    /// The student's directory.
    root: PathBuf,
    name: String,
    language: Language,
    is_language_explicit: bool,
    fingerprint: Option<String>,
    context: SelectionContext,
}

enum PlannedGrade {
    Ready(Box<Grade>),
    Pending(Box<SelectedFile>),
}

/// The files with one report key, which share one run, each with the index of its student.
type Job = Vec<(usize, SelectedFile)>;

pub(super) struct GradingRun<'a> {
    grader: &'a Grader,
    store: ReportStore,
    keys: ReportKeys<'a>,
    /// By student index, then exercise index.
    grades: BTreeMap<(usize, usize), Grade>,
    /// For each exercise, the jobs by report key.
    jobs: Vec<BTreeMap<String, Job>>,
}

impl<'a> GradingRun<'a> {
    /// Selects every student's files without running any. `scan` takes a student's index.
    pub(super) fn plan_jobs(
        grader: &'a Grader,
        store: ReportStore,
        student_count: usize,
        scan: impl Fn(usize) -> SubmissionDirectory + Sync,
    ) -> Result<Self> {
        let exercise_count = grader.assignment.exercises.len();
        let mut run = Self {
            grader,
            store,
            keys: ReportKeys::new(grader)?,
            grades: BTreeMap::new(),
            jobs: (0..exercise_count).map(|_| BTreeMap::new()).collect(),
        };
        let plans: Vec<Vec<PlannedGrade>> = (0..student_count)
            .into_par_iter()
            .map(|student_index| {
                let submission = scan(student_index);
                (0..exercise_count)
                    .map(|exercise_index| run.plan_grade(exercise_index, &submission))
                    .collect()
            })
            .collect();
        for (student_index, plan) in plans.into_iter().enumerate() {
            for (exercise_index, planned_grade) in plan.into_iter().enumerate() {
                match planned_grade {
                    PlannedGrade::Ready(grade) => {
                        run.grades.insert((student_index, exercise_index), *grade);
                    }
                    PlannedGrade::Pending(file) => {
                        let job = run.jobs[exercise_index].entry(file.report_key.clone());
                        job.or_default().push((student_index, *file));
                    }
                }
            }
        }
        Ok(run)
    }

    fn plan_grade(&self, exercise_index: usize, submission: &SubmissionDirectory) -> PlannedGrade {
        let exercise = &self.grader.assignment.exercises[exercise_index];
        let Selection { file, context } = match self.grader.select_file(exercise, submission, None)
        {
            Ok(selection) => selection,
            Err(grade) => return PlannedGrade::Ready(grade),
        };
        let report_key = match self.keys.compute_key(exercise_index, &file) {
            Ok(key) => key,
            Err(error) => {
                let grade = grade_error(exercise, &file.name, &error);
                return PlannedGrade::Ready(Box::new(grade));
            }
        };
        let selected_file = SelectedFile {
            exercise_index,
            report_key,
            fingerprint: duplicates::compute_fingerprint(&file),
            path: file.path,
            root: submission.root.clone(),
            name: file.name,
            language: file.language,
            is_language_explicit: file.is_language_explicit,
            context,
        };
        // A damaged report is judged again, like a missing one.
        let stored_report = self.store.load(&selected_file.report_key);
        match stored_report {
            Ok(_) => PlannedGrade::Ready(Box::new(self.grade_file(&selected_file, &stored_report))),
            Err(_) => PlannedGrade::Pending(Box::new(selected_file)),
        }
    }

    fn grade_file(&self, file: &SelectedFile, result: &Result<Report>) -> Grade {
        let exercise = &self.grader.assignment.exercises[file.exercise_index];
        let report = match result {
            Ok(report) => report,
            Err(error) => return grade_error(exercise, &file.name, error),
        };
        let mut grade = grade_report(exercise, report, &file.context);
        grade.report = Some(file.report_key.clone());
        if report.verdict != Verdict::NotStarted {
            grade.fingerprint.clone_from(&file.fingerprint);
        }
        grade
    }

    pub(super) fn job_count(&self) -> usize {
        self.jobs.iter().map(BTreeMap::len).sum()
    }

    pub(super) fn list_pending_languages(&self) -> Vec<Language> {
        let files = self.jobs.iter().flat_map(BTreeMap::values).flatten();
        files.map(|(_, file)| file.language).unique().collect()
    }

    /// Returns the grades by student, then exercise. An internal error leaves one grade blank.
    /// Only a failure to store a report ends the run.
    pub(super) fn run_jobs(mut self, progress: ProgressCallback) -> Result<Vec<Vec<Grade>>> {
        let job_count = self.job_count() as u64;
        let finished_count = AtomicU64::new(0);
        // The queue is lazy and ordered by kata, so few evaluators hold their inputs at a time.
        let exercises = self.grader.assignment.exercises.iter();
        let queue = exercises.zip(&self.jobs).flat_map(|(exercise, jobs)| {
            let evaluator = Arc::new(self.grader.build_evaluator(exercise));
            jobs.values().map(move |job| (Arc::clone(&evaluator), job))
        });
        let results: Vec<_> = queue
            .par_bridge()
            .map(|(evaluator, job)| {
                let grades = self.run_job(&evaluator, job);
                progress(
                    finished_count.fetch_add(1, Ordering::Relaxed) + 1,
                    job_count,
                );
                grades
            })
            .collect::<Result<_>>()?;
        self.grades.extend(results.into_iter().flatten());

        let mut grades = self.grades.into_values().peekable();
        let mut rows = Vec::new();
        while grades.peek().is_some() {
            rows.push(grades.by_ref().take(self.jobs.len()).collect());
        }
        Ok(rows)
    }

    fn run_job(&self, evaluator: &Evaluator, job: &Job) -> Result<BTreeMap<(usize, usize), Grade>> {
        let (_, first_file) = &job[0];
        let result = self.evaluate_file(evaluator, first_file);
        if let Ok(report) = &result {
            self.store.save(&first_file.report_key, report)?;
        }
        let mut grades = BTreeMap::new();
        for (student_index, file) in job {
            grades.insert(
                (*student_index, file.exercise_index),
                self.grade_file(file, &result),
            );
        }
        Ok(grades)
    }

    fn evaluate_file(&self, evaluator: &Evaluator, selected_file: &SelectedFile) -> Result<Report> {
        let limits = &self.grader.runner.limits;
        let mut file = SourceFile::read_without_modules(&selected_file.path, limits)?;
        file.name.clone_from(&selected_file.name);
        file = file.load_modules(Some(&selected_file.root), limits)?;
        file.language = selected_file.language;
        file.is_language_explicit = selected_file.is_language_explicit;
        ensure!(
            self.keys.compute_key(selected_file.exercise_index, &file)? == selected_file.report_key,
            "the file changed during grading"
        );
        let exercise = &self.grader.assignment.exercises[selected_file.exercise_index];
        self.grader
            .evaluate_file(exercise, evaluator, &file, &|_, _| {})
    }
}
