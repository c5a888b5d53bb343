//! Finds the learner's file for a kata, evaluates it, and records the result.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use judge_core::check::{CheckOptions, ProgressCallback};
use judge_core::evaluator::Evaluator;
use judge_core::kata::{self, Kata};
use judge_core::language::Language;
use judge_core::report::{Report, RunContext};
use judge_core::solution::{LoadError, LoadErrorKind};
use judge_runner::{Limits, Runner, SourceFile};

use super::{WorkspaceContext, format_end_instructions};
use crate::service::{
    DEFAULT_MAX_SNIPPET_LENGTH, DebugOptions, EvaluationRequest, evaluate_solution, is_starter,
};
use crate::workspace::format_solution_name;

/// A kata, and the file to evaluate for it.
#[derive(Clone)]
pub(crate) struct RunTarget {
    pub kata: &'static Kata,
    /// `None` if the user gave no file and there is no default one.
    pub path: Option<PathBuf>,
    /// True if `path` is not the default, so that the replay command has to include it.
    pub is_explicit: bool,
    /// Overrides the array library that is inferred from the file.
    pub language: Option<Language>,
    /// A part of the name of the only check to run. Such a run is never recorded.
    pub check_name: Option<String>,
    /// In bytes.
    pub max_snippet_length: usize,
}

pub(crate) struct Evaluation {
    pub report: Report,
    /// Set if the progress file was damaged or could not be saved.
    pub warning: Option<String>,
}

impl WorkspaceContext {
    /// Uses `explicit_path`, or else the workspace's file, or else `KATA.rs` or `KATA.py` in the
    /// current directory. Fails during an interview on `kata`.
    pub(crate) fn resolve_target(
        &self,
        kata: &'static Kata,
        explicit_path: Option<PathBuf>,
    ) -> Result<RunTarget> {
        if let Some(interview) = self.find_running_interview()
            && interview.kata == kata
        {
            bail!(
                "only the examples of {} can be run during its interview: judge interview test\n{}",
                kata.name,
                format_end_instructions(&interview)
            );
        }
        Ok(RunTarget {
            kata,
            is_explicit: explicit_path.is_some(),
            language: None,
            check_name: None,
            max_snippet_length: DEFAULT_MAX_SNIPPET_LENGTH,
            path: match explicit_path {
                Some(path) => Some(path),
                None => self.find_default_path(kata)?,
            },
        })
    }

    /// Returns a target for every kata. Outside a workspace, returns one for each file in the
    /// current directory that is named after a kata, if there are any.
    pub(crate) fn list_targets(&self) -> Result<Vec<RunTarget>> {
        let mut targets = Vec::new();
        if self.workspace.is_none() {
            for kata in kata::ALL {
                for path in find_files_named_after(kata) {
                    targets.push(self.resolve_target(kata, Some(path))?);
                }
            }
        }
        if targets.is_empty() {
            for kata in self.list_katas() {
                targets.push(self.resolve_target(kata, None)?);
            }
        }
        Ok(targets)
    }

    /// Records the result in the progress file if every check ran on the workspace's own file.
    pub(crate) fn evaluate_target(
        &self,
        runner: &Runner,
        target: &RunTarget,
        options: CheckOptions,
        progress: ProgressCallback,
    ) -> Result<Evaluation> {
        let kata = target.kata;
        let Some(path) = &target.path else {
            return Ok(Evaluation {
                report: self.build_missing_file_report(kata, options.seed),
                warning: None,
            });
        };
        let mut file = SourceFile::read(path, &runner.limits)?;
        if let Some(language) = target.language {
            file = file.override_language(language)?;
        }
        let evaluator = Evaluator::new(kata, options);
        let check_name = target.check_name.as_deref();
        let request = EvaluationRequest {
            debug: DebugOptions {
                check_name,
                max_snippet_length: target.max_snippet_length,
            },
            is_default_file: !target.is_explicit,
            progress,
            ..EvaluationRequest::new(&evaluator, runner, &file)
        };
        let report = if !target.is_explicit && is_starter(kata, &file) {
            evaluator.report_not_started(request.build_context())
        } else {
            evaluate_solution(&request)?
        };

        let mut warning = None;
        if let Some(workspace) = &self.workspace
            && check_name.is_none()
            && is_same_file(&workspace.get_solution_path(kata), path)
        {
            warning = workspace.update_progress(kata, |stored| stored.record_run(&file, &report));
        }
        Ok(Evaluation { report, warning })
    }

    /// Returns the workspace's language, or else that of a file named after `kata`.
    pub(crate) fn detect_language(&self, kata: &Kata) -> Option<Language> {
        if let Some(workspace) = &self.workspace {
            return Some(workspace.language);
        }
        let file = SourceFile::read(find_files_named_after(kata).first()?, &Limits::default());
        Some(file.ok()?.language)
    }

    fn find_default_path(&self, kata: &Kata) -> Result<Option<PathBuf>> {
        if let Some(workspace) = &self.workspace {
            let path = workspace.get_solution_path(kata);
            if path.is_file() {
                return Ok(Some(path));
            }
        }
        let mut paths = find_files_named_after(kata);
        if let [first, second] = &paths[..] {
            bail!(
                "both {} and {} are here. Name the one you mean after the kata.",
                first.display(),
                second.display()
            );
        }
        Ok(paths.pop())
    }

    fn build_missing_file_report(&self, kata: &Kata, seed: u64) -> Report {
        let name = kata.name;
        let (context, message) = match &self.workspace {
            Some(workspace) => {
                let file_name = SourceFile::format_name(&workspace.get_solution_path(kata));
                let message =
                    format!("{file_name} is missing.\nWrite a new starter: judge reset {name}");
                (RunContext::new(file_name, workspace.language), message)
            }
            None => {
                let message = format!(
                    "There is no workspace here, and no {name}.rs or {name}.py.\n\
                     Make a workspace: judge init   (or: judge init --lang python)\n\
                     Or name your file: judge run {name} FILE"
                );
                (
                    RunContext::new(format!("{name}.rs"), Language::Rust),
                    message,
                )
            }
        };
        let error = LoadError::new(LoadErrorKind::NotImplemented, message);
        Report::from_load_error(name, seed, context, error)
    }
}

/// Returns those of `KATA.rs` and `KATA.py` that exist in the current directory.
fn find_files_named_after(kata: &Kata) -> Vec<PathBuf> {
    Language::ALL
        .into_iter()
        .map(|language| PathBuf::from(format_solution_name(kata, language)))
        .dedup()
        .filter(|path| path.is_file())
        .collect()
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    match (first.canonicalize(), second.canonicalize()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}
