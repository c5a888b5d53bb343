//! Parses `FILE`, `FILE:NAME` and `MODULE:NAME`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use judge_core::language::Language;
use judge_runner::inspection::TargetSource;
use judge_runner::os::quote_shell_argument;
use judge_runner::{Limits, SourceFile};

use crate::storage::is_source_path;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TargetSelector {
    pub location: SourceLocation,
    /// `None` selects every decoding function of a file.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SourceLocation {
    File(PathBuf),
    /// The dotted name of an installed module.
    Module(String),
}

impl TargetSelector {
    /// A dotted name is a file if that file exists under the current directory.
    pub(crate) fn parse(argument: &str) -> Result<Self> {
        let is_path = Path::new(argument).exists() || is_source_path(argument.as_ref());
        let Some((source, name)) = argument.rsplit_once(':').filter(|_| !is_path) else {
            ensure!(
                is_path || !is_dotted_name(argument),
                "there is no file {argument}. For an installed module, also name a function or a \
                 class: {argument}:NAME"
            );
            return Ok(Self {
                location: SourceLocation::File(argument.into()),
                name: None,
            });
        };
        ensure!(
            !source.is_empty() && is_dotted_name(name) && name.split('.').count() <= 2,
            "`{argument}` is not a target. Write FILE, FILE:NAME, FILE:Class.method or MODULE:NAME."
        );
        Ok(Self {
            // `FILE::NAME` is how pytest writes it.
            location: SourceLocation::parse(source.trim_end_matches(':')),
            name: Some(name.to_owned()),
        })
    }
}

impl SourceLocation {
    fn parse(source: &str) -> Self {
        if is_source_path(source.as_ref()) || !is_dotted_name(source) {
            return Self::File(source.into());
        }
        let relative_path = source.replace('.', "/");
        for suffix in [".py", "/__init__.py"] {
            let path = PathBuf::from(format!("{relative_path}{suffix}"));
            if path.is_file() {
                return Self::File(path);
            }
        }
        Self::Module(source.to_owned())
    }

    pub(crate) fn read_source(&self, limits: &Limits) -> Result<TargetSource> {
        let path = match self {
            Self::Module(name) => return Ok(TargetSource::from_module(name)),
            Self::File(path) => path,
        };
        let name = SourceFile::format_name(path);
        if path.is_dir() {
            bail!("{name} is a directory. Name the .py or .ipynb files to check.");
        }
        if Language::from_path(path) == Some(Language::Rust) {
            bail!(
                "`judge check` reads only Python. Give the Rust function a kata's signature (see \
                 `judge list` and `judge show KATA`), then run: judge run KATA {}",
                quote_shell_argument(&name)
            );
        }
        Ok(TargetSource::from_file(SourceFile::read(path, limits)?))
    }
}

/// Returns true for Python identifiers joined by dots.
pub(crate) fn is_dotted_name(text: &str) -> bool {
    text.split('.').all(|identifier| {
        identifier.starts_with(|first: char| first == '_' || first.is_alphabetic())
            && identifier
                .chars()
                .all(|character| character == '_' || character.is_alphanumeric())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_form_is_parsed() {
        let create_file = |path: &str| SourceLocation::File(path.into());
        let module = SourceLocation::Module("vllm.sampler".to_owned());
        for (argument, location, name) in [
            ("a.py", create_file("a.py"), None),
            ("12:30/a.py", create_file("12:30/a.py"), None),
            ("hw.ipynb:f", create_file("hw.ipynb"), Some("f")),
            ("a.py::f", create_file("a.py"), Some("f")),
            ("b/a.py:Class.f", create_file("b/a.py"), Some("Class.f")),
            ("vllm.sampler:Class", module, Some("Class")),
        ] {
            let name = name.map(str::to_owned);
            let expected = TargetSelector { location, name };
            assert_eq!(TargetSelector::parse(argument).unwrap(), expected);
        }
    }

    #[test]
    fn malformed_targets_are_rejected() {
        for argument in ["transformers", "a.py:", ":f", "a.py:12", "a.py:A.B.f"] {
            assert!(TargetSelector::parse(argument).is_err(), "{argument}");
        }
    }
}
