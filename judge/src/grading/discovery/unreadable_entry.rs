//! What is known about an entry that cannot be judged.

use std::path::{Path, PathBuf};

use judge_core::kata::Kata;

use super::names::{format_name, is_auxiliary_path, mentions_kata};
use super::parsed_source::{ParsedSource, find_definition_names};
use crate::assignment::ExpectedFunction;
use crate::grading::roster::is_ignored_name;

/// An entry that cannot be judged, although it may hold a solution.
pub(super) struct UnreadableEntry {
    path: PathBuf,
    pub name: String,
    /// A predicate that follows `name` in a sentence.
    pub reason: String,
    /// The contents are unknown, as for an archive, so the entry may hold any kata's solution.
    is_container: bool,
    is_binary: bool,
    /// The functions whose definition appears in the entry's text.
    defined_names: Vec<String>,
}

impl UnreadableEntry {
    pub(super) fn from_container(path: &Path, reason: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            name: format_name(path),
            reason: reason.into(),
            is_container: true,
            is_binary: false,
            defined_names: Vec::new(),
        }
    }

    /// A file that holds only the functions that its name or its text shows.
    pub(super) fn from_file(path: &Path, reason: &str) -> Self {
        Self {
            is_container: false,
            ..Self::from_container(path, reason)
        }
    }

    pub(super) fn from_hidden_source(source: &ParsedSource) -> Self {
        let reason = "is hidden, or in a hidden directory. Move it to a name without a leading dot";
        Self {
            defined_names: source.list_defined_names(),
            ..Self::from_file(&source.path, reason)
        }
    }

    /// Returns `None` for text, and for a hidden file such as `.DS_Store`.
    pub(super) fn into_binary_container(self) -> Option<Self> {
        let reason = "is not source text. Submit the code as a .py, .ipynb or .rs file";
        let is_hidden = self.path.iter().any(is_ignored_name);
        (self.is_binary && !is_hidden).then(|| Self::from_container(&self.path, reason))
    }

    pub(super) fn with_text(mut self, text: &str) -> Self {
        self.is_binary = text.contains('\0');
        self.defined_names = find_definition_names(text);
        self
    }

    pub(super) fn may_hold(&self, expected: ExpectedFunction) -> bool {
        self.is_container || self.defines(expected) || self.is_named_after(expected.kata)
    }

    pub(super) fn probably_holds(&self, expected: ExpectedFunction) -> bool {
        let has_evidence =
            self.defines(expected) || self.is_container && self.is_named_after(expected.kata);
        has_evidence && !is_auxiliary_path(&self.path)
    }

    fn defines(&self, expected: ExpectedFunction) -> bool {
        self.defined_names
            .iter()
            .any(|name| name == expected.name())
    }

    fn is_named_after(&self, kata: &Kata) -> bool {
        mentions_kata(
            &self.path.file_name().unwrap_or_default().to_string_lossy(),
            kata,
        )
    }
}
