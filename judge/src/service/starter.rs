//! Recognises an unmodified starter.

use judge_core::kata::Kata;
use judge_core::language::Language;
use judge_runner::{SourceFile, syntax};

/// Returns true if `file` equals a starter of `kata`, apart from comments and white space.
pub(crate) fn is_starter(kata: &Kata, file: &SourceFile) -> bool {
    let code = syntax::normalise_code(&file.source, file.language);
    Language::ALL
        .into_iter()
        .filter(|language| language.extension() == file.language.extension())
        .any(|language| syntax::normalise_code(kata.starter(language), language) == code)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use judge_core::kata;

    use super::*;

    #[test]
    fn only_a_change_to_the_code_makes_a_starter_modified() {
        let kata = kata::find("top_p").unwrap();
        for language in Language::ALL {
            let create_file = |source| SourceFile::from_source(Path::new("a"), language, source);
            let comment = if language == Language::Rust {
                "//"
            } else {
                "#"
            };
            let starter = kata.starter(language).replace('\n', "\r\n");
            assert!(is_starter(
                kata,
                &create_file(format!("{comment} notes\n{starter}"))
            ));
            assert!(!is_starter(kata, &create_file(format!("{starter}\nx"))));
            assert!(!is_starter(
                kata,
                &create_file(kata.solution(language).to_owned())
            ));
        }
    }
}
