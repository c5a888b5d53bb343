//! Finds a student's solutions by the functions that their files define.
//!
//! `entry` decides which files may hold a solution and reads them. `candidates` ranks them and
//! merges equal ones, and `selection` chooses one.

mod candidates;
mod entry;
mod ignored_paths;
mod names;
mod parsed_source;
mod selection;
#[cfg(test)]
mod tests;
mod unreadable_entry;

pub(super) use entry::SEARCHED_PREFIX_KIB;
pub(super) use ignored_paths::{is_generated, is_generated_path};
pub(crate) use names::split_words;
pub(crate) use selection::{DiscoveryError, Selection, SelectionContext};

use std::path::{Path, PathBuf};

use judge_core::format;
use judge_runner::{Limits, SourceFile};
use walkdir::{DirEntry, WalkDir};

use crate::assignment::ExpectedFunction;
use entry::{Entry, EntryReader};
use ignored_paths::is_hidden;
use parsed_source::ParsedSource;
use unreadable_entry::UnreadableEntry;

pub(super) const MAX_DEPTH: usize = 16;
pub(super) const MAX_ENTRY_COUNT: usize = 20_000;
const MAX_SOURCE_MIB: u64 = 32;

/// The files of one student, in order of name.
#[derive(Default)]
pub(crate) struct SubmissionDirectory {
    pub root: PathBuf,
    limits: Limits,
    sources: Vec<ParsedSource>,
    unreadable_entries: Vec<UnreadableEntry>,
}

impl SubmissionDirectory {
    /// Reads every file under `root`. If `root` is a file, it is the only entry.
    ///
    /// Hidden files are usually copies that a tool made, so they are never judged. They are read
    /// only if no other file holds work, so that the grade is then blank instead of zero. So it is
    /// if there is a binary file, such as bytecode or a screenshot, and no source file at all.
    pub(crate) fn scan(root: &Path, limits: &Limits) -> Self {
        let mut submission = Self::read_entries(root, limits, |entry| !is_hidden(entry));
        if !submission
            .sources
            .iter()
            .any(ParsedSource::defines_any_kata)
        {
            let everything = Self::read_entries(root, limits, |_| true);
            if everything.sources.is_empty() {
                let entries = everything.unreadable_entries.into_iter();
                let binary_files = entries.filter_map(UnreadableEntry::into_binary_container);
                submission.unreadable_entries.extend(binary_files);
            }
            for source in everything.sources {
                let is_hidden = submission
                    .sources
                    .iter()
                    .all(|visible| visible.path != source.path);
                if is_hidden && !source.list_defined_names().is_empty() {
                    let entry = UnreadableEntry::from_hidden_source(&source);
                    submission.unreadable_entries.push(entry);
                }
            }
        }
        submission
    }

    fn read_entries(root: &Path, limits: &Limits, is_included: fn(&DirEntry) -> bool) -> Self {
        let reader = EntryReader::new(root, limits);
        let walker = WalkDir::new(root)
            .max_depth(MAX_DEPTH)
            .into_iter()
            .filter_entry(|entry| {
                entry.depth() == 0 || is_included(entry) && !is_generated(entry.path())
            });
        let mut submission = Self {
            root: root.to_owned(),
            limits: limits.clone(),
            ..Self::default()
        };
        let mut source_byte_count = 0;
        for (index, result) in walker.enumerate() {
            match reader.read(result) {
                Some(Entry::Source(source)) => {
                    source_byte_count += source.file.byte_count;
                    submission.sources.push(*source);
                }
                Some(Entry::Unreadable(entry)) => submission.unreadable_entries.push(entry),
                None => {}
            }
            if index > MAX_ENTRY_COUNT || source_byte_count > MAX_SOURCE_MIB << 20 {
                return Self::from_oversized_directory();
            }
        }
        submission
            .sources
            .sort_by(|left, right| left.file.name.cmp(&right.file.name));
        submission
            .unreadable_entries
            .sort_by(|left, right| left.name.cmp(&right.name));
        submission
    }

    fn from_oversized_directory() -> Self {
        Self::from_refusal(format!(
            "holds more than {} files or {MAX_SOURCE_MIB} MiB of source. Submit only the solutions",
            format::format_count(MAX_ENTRY_COUNT)
        ))
    }

    /// A submission of which nothing is read. `reason` is a predicate whose subject it is.
    pub(super) fn from_refusal(reason: impl Into<String>) -> Self {
        Self {
            unreadable_entries: vec![UnreadableEntry::from_container(Path::new(""), reason)],
            ..Self::default()
        }
    }

    /// Returns `source` with the modules that it imports from this directory.
    fn load_modules(&self, source: &ParsedSource) -> Result<SourceFile, DiscoveryError> {
        let result = source
            .file
            .clone()
            .load_modules(Some(&self.root), &self.limits);
        result.map_err(|error| DiscoveryError::Unreadable {
            file: source.file.name.clone(),
            reason: entry::describe_read_error(&error),
        })
    }

    /// Records a file that may hold any kata's solution, and that the scan did not see.
    pub(super) fn add_unreadable_file(&mut self, path: &Path, reason: &str) {
        self.unreadable_entries
            .push(UnreadableEntry::from_container(path, reason));
    }

    pub(super) fn list_unreadable_names(&self) -> impl Iterator<Item = &str> {
        self.unreadable_entries
            .iter()
            .map(|entry| entry.name.as_str())
    }

    pub(super) fn count_source_bytes(&self) -> u64 {
        self.sources
            .iter()
            .map(|source| source.file.byte_count)
            .sum()
    }

    /// Returns true unless the student certainly submitted no work on `expected`.
    pub(crate) fn may_hold_work(&self, expected: ExpectedFunction) -> bool {
        self.sources.iter().any(|source| source.defines(expected))
            || self.find_possible_work(expected).is_some()
    }
}
