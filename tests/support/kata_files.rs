//! The katas' starters, worked solutions and hints, and patched copies of the solutions.

use decoding_katas::Manifest;

use super::Language;

/// The mistake id of [`build_last_tie_solution`].
pub(crate) const LAST_TIE_MISTAKE: &str = "greedy-last-tie";

/// Returns the kata names in alphabetical order.
pub(crate) fn list_katas() -> Vec<&'static str> {
    decoding_katas::folders().collect()
}

pub(crate) fn get_starter(kata: &str, language: Language) -> &'static str {
    decoding_katas::file(kata, &language.file_name("starter"))
}

pub(crate) fn get_worked_solution(kata: &str, language: Language) -> &'static str {
    decoding_katas::file(kata, &language.file_name("solution"))
}

/// Returns the first 40 bytes of a hint. `number` starts at 1.
pub(crate) fn get_hint_prefix(kata: &str, number: usize) -> String {
    Manifest::of(kata).hints[number - 1][..40].to_owned()
}

/// Applies each `(pattern, replacement)` in order to the worked solution.
///
/// An empty pattern appends the replacement. Any other pattern must occur exactly once.
pub(crate) fn patch_solution(
    kata: &str,
    language: Language,
    edits: &[(impl AsRef<str>, impl AsRef<str>)],
) -> String {
    let mut source = get_worked_solution(kata, language).to_owned();
    for (pattern, replacement) in edits {
        let pattern = pattern.as_ref();
        let replacement = replacement.as_ref();
        if pattern.is_empty() {
            source = format!("{source}\n\n{replacement}");
            continue;
        }
        let match_count = source.matches(pattern).count();
        assert_eq!(
            match_count, 1,
            "match count of {pattern:?} in {kata} ({language})"
        );
        source = source.replace(pattern, replacement);
    }
    source
}

/// Returns a NumPy `greedy` that selects the last of equal maxima.
pub(crate) fn build_last_tie_solution() -> String {
    let edit = (
        "int(logits.argmax())",
        "len(logits) - 1 - int(logits[::-1].argmax())",
    );
    patch_solution("greedy", Language::Python, &[edit])
}
