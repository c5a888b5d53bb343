//! The `packages` key: the subset of pip's requirement syntax that names a package on an index.

use std::sync::LazyLock;

use regex_lite::Regex;
use toml::Spanned;

use super::error::{AssignmentError, ErrorKind};

/// pip reads a requirement with one of these suffixes as a local file.
const ARCHIVE_SUFFIXES: [&str; 12] = [
    ".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".lz", ".tlz", ".lzma",
];

/// A name, optional extras and optional version constraints. Every other character is excluded,
/// so a requirement cannot be an option, a URL, or syntax of a shell or of GitHub Actions.
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = "[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?";
    let extras = format!(r"\[ *{name}(?: *, *{name})* *\]");
    let constraint = "(?:==|~=|!=|<=|>=|<|>) *[0-9][A-Za-z0-9.*+]*";
    let pattern = format!("^ *({name}) *(?:{extras})? *(?:{constraint}(?: *, *{constraint})*)? *$");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Returns the requirement without spaces.
pub(super) fn parse_requirement(raw_value: &Spanned<String>) -> Result<String, AssignmentError> {
    let text = raw_value.get_ref();
    if let Some(captures) = REQUIREMENT.captures(text)
        && !is_archive_name(&captures[1])
    {
        return Ok(text.replace(' ', ""));
    }
    Err(ErrorKind::InvalidRequirement(text.clone()).at(raw_value))
}

fn is_archive_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ARCHIVE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}
