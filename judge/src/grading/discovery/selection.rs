//! Chooses the file to judge for one kata.

use std::cell::LazyCell;

use itertools::Itertools;
use judge_core::kata::{self, Kata};
use judge_core::language::Language;
use judge_runner::SourceFile;
use judge_runner::syntax::{Function, Outline};

use super::SubmissionDirectory;
use super::candidates::{MAX_CANDIDATE_COUNT, list_module_names};
use super::names::{NameMatch, is_auxiliary_path, match_path, mentions_kata};
use super::parsed_source::ParsedSource;
use crate::assignment::ExpectedFunction;
use crate::service::is_starter;

const MAX_LISTED_FILES: usize = 5;

pub(crate) struct Selection {
    pub file: SourceFile,
    pub context: SelectionContext,
}

/// What decides, besides the report, whether a failure of the selected file is final.
#[derive(Clone, Debug, Default)]
pub(crate) struct SelectionContext {
    pub outline: Outline,
    /// Another file that may be the version that the student meant.
    pub competing_file: Option<String>,
    /// Another file that defines the function differently, and that looks like a backup.
    pub backup_file: Option<String>,
    /// A file that the solution imports, and that was not loaded because a library has its name.
    pub shadowed_file: Option<String>,
}

impl Selection {
    /// Selects a file that the user named.
    pub(crate) fn from_file(file: SourceFile) -> Self {
        let context = SelectionContext {
            outline: Outline::parse(&file.source, file.language),
            ..SelectionContext::default()
        };
        Self { file, context }
    }
}

/// Why there is no file to judge. The messages are for the student.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum DiscoveryError {
    #[error("No file defines `{function}`, and there is no {}.rs or {}.py.", kata.name, kata.name)]
    Missing {
        kata: &'static Kata,
        function: String,
    },
    #[error(
        "{} different files could be the solution: {}. Keep one.",
        files.len(),
        files.iter().take(MAX_LISTED_FILES).join(", ")
    )]
    Ambiguous { files: Vec<String> },
    #[error("{file} {reason}.")]
    Unreadable { file: String, reason: String },
    #[error(
        "{file} defines `{actual}`, which may be the solution. The judge calls a top-level \
         function `{expected}`."
    )]
    Misnamed {
        file: String,
        actual: String,
        expected: String,
    },
}

impl SubmissionDirectory {
    /// `languages` are those that the assignment accepts.
    pub(crate) fn select(
        &self,
        expected: ExpectedFunction,
        languages: &[Language],
    ) -> Result<Selection, DiscoveryError> {
        let candidates = self.list_candidates(expected, languages);
        let Some((best, others)) = candidates.split_first() else {
            return self.select_without_definition(expected);
        };
        if others.first().is_some_and(|next| next.rank == best.rank) {
            let tied = candidates.iter().filter(|other| other.rank == best.rank);
            let files = tied.map(|other| other.source.file.name.clone()).collect();
            return Err(DiscoveryError::Ambiguous { files });
        }
        let mut selection = self.build_selection(best.source)?;
        let context = &mut selection.context;
        for other in others {
            let name = &other.source.file.name;
            if other.rank.is_auxiliary && !best.rank.is_auxiliary {
                context.backup_file.get_or_insert_with(|| name.clone());
            } else if other.rank.name_match != NameMatch::OtherKata {
                context.competing_file.get_or_insert_with(|| name.clone());
            }
        }
        let is_weak = best.rank.is_weak();
        for entry in &self.unreadable_entries {
            if entry.probably_holds(expected) || is_weak && entry.may_hold(expected) {
                context
                    .competing_file
                    .get_or_insert_with(|| entry.name.clone());
            }
        }
        if is_weak && let Some((source, _)) = self.find_misnamed_function(expected) {
            context
                .competing_file
                .get_or_insert_with(|| source.file.name.clone());
        }
        Ok(selection)
    }

    /// Returns true if the student evidently worked on `kata`. A starter, a helper, a backup and a
    /// file that only mentions the kata in its name are no evidence.
    pub(crate) fn has_attempted(&self, kata: &'static Kata) -> bool {
        let expected = ExpectedFunction::from_kata(kata);
        for source in &self.sources {
            let is_attempt = match match_path(&source.path, kata) {
                NameMatch::Exact => !is_starter(kata, &source.file),
                NameMatch::Partial => source.defines(expected),
                NameMatch::Unrelated => source.defines(expected) && source.has_arity_of(expected),
                NameMatch::OtherKata => false,
            };
            if is_attempt && !is_auxiliary_path(&source.path) {
                return true;
            }
        }
        self.unreadable_entries
            .iter()
            .any(|entry| entry.probably_holds(expected))
    }

    /// Falls back to a starter or another file with the kata's name, unless work may be elsewhere.
    fn select_without_definition(
        &self,
        expected: ExpectedFunction,
    ) -> Result<Selection, DiscoveryError> {
        let kata = expected.kata;
        if let Some(error) = self.find_possible_work(expected) {
            return Err(error);
        }
        let source = self
            .sources
            .iter()
            .filter(|source| {
                let has_placeholder = expected
                    .find_definition(&source.outline)
                    .is_some_and(|function| function.is_placeholder);
                has_placeholder || match_path(&source.path, kata) == NameMatch::Exact
            })
            .min_by_key(|source| {
                let is_unmodified = is_starter(kata, &source.file);
                (
                    is_auxiliary_path(&source.path),
                    is_unmodified,
                    match_path(&source.path, kata),
                )
            })
            .ok_or(DiscoveryError::Missing {
                kata,
                function: expected.path.to_owned(),
            })?;
        self.build_selection(source)
    }

    /// Finds what may hold work on `expected` in a form that cannot be judged.
    pub(super) fn find_possible_work(&self, expected: ExpectedFunction) -> Option<DiscoveryError> {
        let entry = self
            .unreadable_entries
            .iter()
            .filter(|entry| entry.may_hold(expected))
            .min_by_key(|entry| !entry.probably_holds(expected));
        if let Some(entry) = entry {
            return Some(DiscoveryError::Unreadable {
                file: entry.name.clone(),
                reason: entry.reason.clone(),
            });
        }
        for source in &self.sources {
            if let Some(number) = source.find_inactive_cell(expected) {
                return Some(DiscoveryError::Unreadable {
                    file: source.file.name.clone(),
                    reason: format!(
                        "has `{}` in cell {number}, which does not run as Python. Remove the \
                         cell's `%%` line",
                        expected.path
                    ),
                });
            }
        }
        let (source, function) = self.find_misnamed_function(expected)?;
        Some(DiscoveryError::Misnamed {
            file: source.file.name.clone(),
            actual: judge_core::format::escape_to_one_line(&function.name),
            expected: expected.path.to_owned(),
        })
    }

    fn find_misnamed_function(
        &self,
        expected: ExpectedFunction,
    ) -> Option<(&ParsedSource, &Function)> {
        let kata = expected.kata;
        let helper_names = LazyCell::new(|| self.list_helper_names());
        let mut unexplained = None;
        for source in &self.sources {
            let name_match = match_path(&source.path, kata);
            let has_any_kata = source.outline.functions.iter().any(|function| {
                function.name == expected.name()
                    || kata::ALL
                        .iter()
                        .any(|other| other.function == function.name)
            });
            if source.defines(expected) || name_match == NameMatch::OtherKata && has_any_kata {
                continue;
            }
            let is_auxiliary = is_auxiliary_path(&source.path);
            for function in source
                .outline
                .functions
                .iter()
                .filter(|function| is_work(function, kata))
            {
                if resembles_kata_function(function, kata) {
                    return Some((source, function));
                }
                // A file that solves no known kata may solve this one under any name.
                let is_unexplained = !has_any_kata && name_match != NameMatch::OtherKata;
                if is_unexplained && !is_auxiliary && !helper_names.contains(&source.file.name) {
                    unexplained.get_or_insert((source, function));
                }
            }
        }
        unexplained
    }

    /// Returns the names of the modules that the solutions to any kata import.
    fn list_helper_names(&self) -> Vec<String> {
        self.sources
            .iter()
            .filter(|source| source.defines_any_kata())
            .take(MAX_CANDIDATE_COUNT)
            .flat_map(|source| self.load_modules(source))
            .flat_map(|file| list_module_names(&file))
            .collect()
    }

    fn build_selection(&self, source: &ParsedSource) -> Result<Selection, DiscoveryError> {
        let file = self.load_modules(source)?;
        Ok(Selection {
            context: SelectionContext {
                outline: source.outline.clone(),
                shadowed_file: self.find_shadowed_file(source, &file),
                ..SelectionContext::default()
            },
            file,
        })
    }

    /// `file` is `source` with its modules.
    fn find_shadowed_file(&self, source: &ParsedSource, file: &SourceFile) -> Option<String> {
        let shadowed = self.sources.iter().find(|other| {
            let stem = other.path.file_stem().unwrap_or_default().to_string_lossy();
            other.path == source.path.with_file_name(format!("{stem}.py"))
                && file
                    .iter_files()
                    .all(|loaded| loaded.name != other.file.name)
                && file.imports_package(&stem)
        });
        Some(shadowed?.file.name.clone())
    }
}

/// Excludes placeholders, entry points and tests, including those that starters contain.
fn is_work(function: &Function, kata: &Kata) -> bool {
    let is_test = function.name.starts_with("test")
        || function.params.is_empty() && function.name != kata.function;
    !function.is_placeholder && !is_test && !function.name.starts_with("plot")
}

fn resembles_kata_function(function: &Function, kata: &Kata) -> bool {
    let is_other_kata = kata::ALL
        .iter()
        .any(|other| *other != kata && other.function == function.name);
    let has_same_name =
        super::split_words(&function.name).concat() == kata.function.replace('_', "");
    // One parameter, such as `logits`, is too common to identify a kata.
    let parameter_names = kata.signature().list_parameter_names();
    let has_same_parameters = parameter_names.len() > 1 && function.params == parameter_names;
    !is_other_kata && (has_same_name || has_same_parameters || mentions_kata(&function.name, kata))
}
