//! How a CI machine installs the judge.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use judge_core::language::Language;
use judge_runner::os::quote_posix_argument;
use walkdir::WalkDir;

use super::binary;
use super::bundle::{BundledFile, CiAssignment};
use crate::grading::roster::is_ignored_name;

/// The entries of the repository's root that `cargo install` needs.
const SOURCE_ENTRIES: [&str; 5] = ["Cargo.toml", "Cargo.lock", "judge", "katas", "reference"];

pub(crate) enum InstallSource {
    /// A copy of the running executable.
    Binary,
    /// A copy of the executable in this wheel.
    Wheel(PathBuf),
    /// A copy of the sources in this checkout, which the CI machine builds.
    Directory(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
}

impl InstallSource {
    /// Takes the values of `--source` and `--rev`.
    pub(crate) fn new(location: Option<&str>, revision: Option<&str>) -> Result<Self> {
        let Some(location) = location else {
            return Ok(Self::Binary);
        };
        if location.contains("://") {
            ensure!(
                is_safe_in_workflow(location) && revision.is_none_or(is_safe_in_workflow),
                "--source and --rev may hold no spaces, braces or accents. Percent-encode them."
            );
            return Ok(Self::Git {
                url: location.to_owned(),
                revision: revision.map(str::to_owned),
            });
        }
        ensure!(
            revision.is_none(),
            "--rev needs a URL. A wheel or a directory is copied as it is."
        );
        let path = PathBuf::from(location);
        if path.extension().is_some_and(|extension| extension == "whl") {
            return Ok(Self::Wheel(path));
        }
        ensure!(
            SOURCE_ENTRIES.iter().all(|name| path.join(name).exists()),
            "{location} is not a wheel, a directory that holds the judge's repository, or a URL \
             such as https://HOST/OWNER/REPOSITORY."
        );
        Ok(Self::Directory(path))
    }

    /// Returns true if the CI machine compiles the judge or a solution. Without an `assignment`,
    /// a solution may be in any language.
    pub(super) fn needs_rust(&self, assignment: Option<&CiAssignment>) -> bool {
        matches!(self, Self::Directory(_) | Self::Git { .. })
            || assignment.is_none_or(|assignment| assignment.accepts_language(Language::Rust))
    }

    /// Returns a shell command that makes `$tools/bin/judge` from the files in `$source`.
    pub(super) fn format_install_command(&self) -> String {
        let cargo_install = r#"cargo install --locked --root "$tools""#;
        match self {
            Self::Binary | Self::Wheel(_) => binary::INSTALL_COMMAND.to_owned(),
            Self::Directory(_) => {
                format!(r#"{cargo_install} --path "$source/sources" --target-dir "$(mktemp -d)""#)
            }
            Self::Git { url, revision } => {
                let mut command = format!("{cargo_install} --git={}", quote_posix_argument(url));
                if let Some(revision) = revision {
                    command += &format!(" --rev={}", quote_posix_argument(revision));
                }
                format!("{command} {}", env!("CARGO_PKG_NAME"))
            }
        }
    }

    pub(crate) fn describe_requirements(&self) -> &'static str {
        match self {
            Self::Binary => "It holds a copy of this judge, which needs Linux on x86-64.",
            Self::Wheel(_) => "It holds the judge from that wheel.",
            Self::Directory(_) => {
                "It holds the judge's sources, which take a few minutes to build there."
            }
            Self::Git { .. } => {
                "It builds the judge from that URL, which must be readable without a password."
            }
        }
    }

    /// Returns the files to ship to x86-64 Linux with glibc 2.`glibc_minor_version`.
    pub(super) fn collect_files(&self, glibc_minor_version: u32) -> Result<Vec<BundledFile>> {
        match self {
            Self::Binary => binary::collect_own_files(glibc_minor_version),
            Self::Wheel(path) => binary::collect_wheel_files(path, glibc_minor_version),
            Self::Directory(repository_root) => collect_source_files(repository_root),
            Self::Git { .. } => Ok(Vec::new()),
        }
    }
}

/// GitHub expands `${{` anywhere in a workflow, even inside shell quotes.
fn is_safe_in_workflow(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'{')
}

fn is_generated_or_hidden(name: &OsStr) -> bool {
    is_ignored_name(name) || name == "target" || name == "__pycache__"
}

fn collect_source_files(repository_root: &Path) -> Result<Vec<BundledFile>> {
    let mut files = Vec::new();
    for name in SOURCE_ENTRIES {
        let entries = WalkDir::new(repository_root.join(name))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_generated_or_hidden(entry.file_name()));
        for entry in entries {
            let path = entry?.into_path();
            if path.is_file() {
                let components = path.strip_prefix(repository_root)?.iter();
                let relative_name = components.map(OsStr::display).join("/");
                let contents = fs_err::read(&path)?;
                files.push(BundledFile::new(
                    format!("sources/{relative_name}"),
                    contents,
                ));
            }
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_include_every_crate_and_the_python_driver() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let files = collect_source_files(root).unwrap();
        let is_shipped = |name: &str| {
            files
                .iter()
                .any(|file| file.name == format!("sources/{name}"))
        };
        for name in [
            "judge/core/Cargo.toml",
            "judge/driver/src/Cargo.lock.in",
            "judge/runner/src/lib.rs",
            "judge/python/decoding_katas/driver/__main__.py",
            "judge/src/export/ci/setup.sh.in",
            "katas/greedy/kata.toml",
        ] {
            assert!(is_shipped(name), "{name}");
        }
    }
}
