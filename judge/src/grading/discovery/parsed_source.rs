//! A readable source file, and the functions that it defines.

use std::path::PathBuf;

use judge_core::kata;
use judge_runner::SourceFile;
use judge_runner::syntax::Outline;

use crate::assignment::ExpectedFunction;

pub(super) struct ParsedSource {
    /// Relative to the student's directory.
    pub path: PathBuf,
    pub file: SourceFile,
    pub outline: Outline,
}

impl ParsedSource {
    /// Returns true if the file defines the function, other than as a placeholder.
    pub(super) fn defines(&self, expected: ExpectedFunction) -> bool {
        let definition = expected.find_definition(&self.outline);
        if definition.is_some_and(|function| !function.is_placeholder) {
            return true;
        }
        let assigned_names = &self.outline.assigned_names;
        if assigned_names.iter().any(|name| name == expected.path) {
            return true;
        }
        // A syntax error can hide the function from the parser.
        self.outline.has_errors
            && definition.is_none()
            && contains_definition(&self.file.source, expected)
    }

    pub(super) fn defines_any_kata(&self) -> bool {
        let mut katas = kata::ALL.iter();
        katas.any(|kata| self.defines(ExpectedFunction::from_kata(kata)))
    }

    /// Returns the names that may be those of written functions.
    pub(super) fn list_defined_names(&self) -> Vec<String> {
        let mut names = find_definition_names(&self.file.source);
        names.retain(|name| {
            let function = self.outline.find_function(name);
            function.is_none_or(|function| !function.is_placeholder)
        });
        names.extend_from_slice(&self.outline.assigned_names);
        names
    }

    /// Returns true if the file imports something under the name of the function.
    pub(super) fn imports(&self, expected: ExpectedFunction) -> bool {
        self.outline
            .imported_names
            .iter()
            .any(|name| name == expected.top_level_name())
    }

    pub(super) fn has_arity_of(&self, expected: ExpectedFunction) -> bool {
        let arity = expected.kata.signature().list_parameter_names().len();
        let definition = expected.find_definition(&self.outline);
        !expected.is_standard || definition.is_none_or(|function| function.params.len() == arity)
    }

    /// Returns the number of a cell that holds the function without running it as Python.
    pub(super) fn find_inactive_cell(&self, expected: ExpectedFunction) -> Option<usize> {
        if contains_definition(&self.file.source, expected) {
            return None;
        }
        let mut cells = self.file.cells.iter();
        cells
            .find(|cell| contains_definition(&cell.source, expected))?
            .number
    }
}

fn contains_definition(text: &str, expected: ExpectedFunction) -> bool {
    let names = find_definition_names(text);
    names.iter().any(|name| name == expected.name())
}

/// Searches text that cannot be parsed for the names that follow `def` or `fn`.
pub(super) fn find_definition_names(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (start, keyword) in text.match_indices("def ").chain(text.match_indices("fn ")) {
        let characters = text[start + keyword.len()..]
            .trim_start_matches(' ')
            .chars();
        let name =
            characters.take_while(|character| character.is_alphanumeric() || *character == '_');
        names.push(name.collect());
    }
    names
}
