//! Lists the distinct solutions to one kata in a student's directory, best first.

use itertools::Itertools;
use judge_core::language::Language;
use judge_runner::{SourceFile, syntax};

use super::SubmissionDirectory;
use super::names::{NameMatch, is_auxiliary_path, match_path};
use super::parsed_source::ParsedSource;
use crate::assignment::ExpectedFunction;

/// Modules are loaded for this many files at most, in order of rank.
pub(super) const MAX_CANDIDATE_COUNT: usize = 64;

/// Orders the files that define a kata's function, best first. Earlier fields take precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    has_excluded_language: bool,
    pub is_auxiliary: bool,
    pub name_match: NameMatch,
    depth: usize,
}

impl Rank {
    /// A backup, or a helper in another kata's file, is weak evidence of being the solution.
    pub(super) fn is_weak(self) -> bool {
        self.is_auxiliary || self.name_match == NameMatch::OtherKata
    }
}

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub source: &'a ParsedSource,
    pub rank: Rank,
}

/// A candidate with what decides whether it equals another.
struct ComparedCandidate<'a> {
    candidate: Candidate<'a>,
    is_reexport: bool,
    module_names: Vec<String>,
    /// The normalised code that the function uses.
    code: Vec<String>,
}

impl ComparedCandidate<'_> {
    /// Returns true if this function calls that of `other`, which is then a part of this solution.
    fn wraps(&self, other: &Self) -> bool {
        !self.candidate.rank.is_weak()
            && self
                .module_names
                .contains(&other.candidate.source.file.name)
            && self.code.len() > other.code.len()
            && other.code.iter().all(|part| self.code.contains(part))
    }
}

impl SubmissionDirectory {
    /// `languages` are those that the assignment accepts.
    pub(super) fn list_candidates(
        &self,
        expected: ExpectedFunction,
        languages: &[Language],
    ) -> Vec<Candidate<'_>> {
        let mut candidates = Vec::new();
        for source in &self.sources {
            let rank = rank_source(source, expected, languages);
            let is_helper =
                rank.name_match == NameMatch::OtherKata && !source.has_arity_of(expected);
            if (source.defines(expected) || source.imports(expected)) && !is_helper {
                candidates.push(Candidate { source, rank });
            }
        }
        if let [candidate] = &candidates[..]
            && candidate.source.defines(expected)
        {
            return candidates;
        }
        candidates.sort_by_key(|candidate| (!candidate.source.defines(expected), candidate.rank));
        let compared = candidates
            .into_iter()
            .take(MAX_CANDIDATE_COUNT)
            .filter_map(|candidate| self.prepare_comparison(candidate, expected))
            .collect_vec();
        compared
            .iter()
            .filter(|item| !compared.iter().any(|other| other.wraps(item)))
            // Among equal solutions, one in a file without syntax errors is the one that loads.
            .sorted_by_key(|item| {
                let Candidate { source, rank } = item.candidate;
                (source.outline.has_errors, rank, item.is_reexport)
            })
            .unique_by(|item| &item.code)
            .map(|item| item.candidate)
            .sorted_by_key(|candidate| candidate.rank)
            .collect()
    }

    /// Returns `None` for a file that imports the function from outside the submission.
    fn prepare_comparison<'a>(
        &self,
        candidate: Candidate<'a>,
        expected: ExpectedFunction,
    ) -> Option<ComparedCandidate<'a>> {
        let source = candidate.source;
        // A failure to load the modules is reported if this candidate is selected.
        let file = self
            .load_modules(source)
            .unwrap_or_else(|_| source.file.clone());
        let is_reexport = !source.defines(expected);
        let mut function_code = None;
        if file.language != Language::Rust {
            function_code = file.extract_function_code(expected.top_level_name());
        }
        if is_reexport && function_code.is_none() {
            return None;
        }
        Some(ComparedCandidate {
            candidate,
            is_reexport,
            module_names: list_module_names(&file),
            code: function_code.unwrap_or_else(|| normalise_files(&file)),
        })
    }
}

fn rank_source(source: &ParsedSource, expected: ExpectedFunction, languages: &[Language]) -> Rank {
    let extension = source.file.language.extension();
    Rank {
        has_excluded_language: languages
            .iter()
            .all(|language| language.extension() != extension),
        is_auxiliary: is_auxiliary_path(&source.path),
        name_match: match_path(&source.path, expected.kata),
        depth: source.path.components().count(),
    }
}

pub(super) fn list_module_names(file: &SourceFile) -> Vec<String> {
    let modules = file.iter_files().skip(1);
    modules.map(|module| module.name.clone()).collect()
}

fn normalise_files(file: &SourceFile) -> Vec<String> {
    file.iter_files()
        .map(|file| syntax::normalise_code(&file.source, file.language))
        .collect()
}
