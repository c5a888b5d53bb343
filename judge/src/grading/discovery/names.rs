//! What the names of files and functions suggest. Names only break ties and never exclude a file.

use std::path::Path;

use judge_core::kata::{self, Kata};
use judge_runner::SourceFile;

/// Words in a path that mark a superseded version, or code that is not meant for grading.
const AUXILIARY_WORDS: &str = "old older backup backups bak orig previous draft drafts archive \
    unused scratch tmp interviews test tests conftest setup plot plots demo example examples bench";

/// How strongly a path suggests that the file solves a kata. A smaller value is stronger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameMatch {
    /// `top_p.py` or `Top-P.rs`.
    Exact,
    /// `top_p (1).py` or `top_p/main.rs`.
    Partial,
    /// `hw3.py`.
    Unrelated,
    /// `pipeline.py`, in which the function is probably a helper.
    OtherKata,
}

pub(super) fn match_path(path: &Path, kata: &Kata) -> NameMatch {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match kata::lookup(&stem) {
        Some(named_kata) if named_kata == kata => NameMatch::Exact,
        Some(_) => NameMatch::OtherKata,
        None if mentions_kata(&path.to_string_lossy(), kata) => NameMatch::Partial,
        None => NameMatch::Unrelated,
    }
}

pub(super) fn is_auxiliary_path(path: &Path) -> bool {
    let words = split_words(&path.to_string_lossy());
    AUXILIARY_WORDS
        .split_whitespace()
        .any(|auxiliary| words.iter().any(|word| word == auxiliary))
}

/// Returns true if consecutive words of `name` spell the name of `kata`, so `admin_portal` does not
/// mention `min_p`. `greedy_decode` mentions only the kata with the longer name.
pub(super) fn mentions_kata(name: &str, kata: &Kata) -> bool {
    let words = split_words(name);
    let is_shadowed = kata::ALL.iter().any(|other| {
        *other != kata && other.name.starts_with(kata.name) && spells_name(&words, other.name)
    });
    spells_name(&words, kata.name) && !is_shadowed
}

fn spells_name(words: &[String], name: &str) -> bool {
    let letters = name.replace('_', "");
    let word_count = name.split('_').count();
    (1..=word_count).any(|size| words.windows(size).any(|window| window.concat() == letters))
}

/// Splits at punctuation, at camel case and between letters and digits. Returns lower case.
pub(crate) fn split_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in name.chars() {
        let starts_word = previous.is_lowercase() && character.is_uppercase()
            || previous.is_numeric() != character.is_numeric();
        if starts_word || !character.is_alphanumeric() {
            spaced.push(' ');
        }
        if character.is_alphanumeric() {
            spaced.extend(character.to_lowercase());
        }
        previous = character;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Returns the name under which a report shows an entry.
pub(super) fn format_name(relative_path: &Path) -> String {
    let name = SourceFile::format_name(relative_path);
    if name.is_empty() {
        return "The submission".to_owned();
    }
    // The replay command must not parse the name as an option.
    if name.starts_with('-') {
        return format!("./{name}");
    }
    name
}
