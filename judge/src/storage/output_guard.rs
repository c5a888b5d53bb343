//! Lets an output replace only an earlier output of the same kind.

use std::io::{BufReader, Read, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use fs_err::File;
use judge_core::language::Language;
use judge_runner::SourceFile;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{normalise_path, resolve_path, write_atomically};

/// A text format is recognised by this many bytes from its start.
const HEADER_BYTES: u64 = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) enum OutputKind {
    Junit,
    GradescopeResults,
    Autograder,
    Workflow,
}

#[derive(Deserialize)]
struct GradescopeResults {
    score: Option<IgnoredAny>,
    tests: Option<IgnoredAny>,
}

impl OutputKind {
    fn description(self) -> &'static str {
        match self {
            Self::Junit => "a JUnit report",
            Self::GradescopeResults => "a Gradescope results file",
            Self::Autograder => "an autograder",
            Self::Workflow => "a workflow",
        }
    }

    /// Returns true if `file` is an output of this kind.
    fn matches(self, file: File) -> Result<bool> {
        Ok(match self {
            Self::Junit => {
                let header = read_header(file)?;
                header.starts_with("<?xml") && header.contains(r#"<testsuites name="judge""#)
            }
            Self::GradescopeResults => serde_json::from_reader(BufReader::new(file)).is_ok_and(
                |results: GradescopeResults| results.score.is_some() || results.tests.is_some(),
            ),
            Self::Autograder => zip::ZipArchive::new(file).is_ok_and(|archive| {
                ["run_autograder", "warm-up/greedy.py"]
                    .iter()
                    .all(|name| archive.index_for_name(name).is_some())
            }),
            Self::Workflow => read_header(file)?.starts_with("# Written by `judge ci github`"),
        })
    }
}

fn read_header(file: File) -> Result<String> {
    let mut header = Vec::new();
    file.take(HEADER_BYTES).read_to_end(&mut header)?;
    Ok(String::from_utf8_lossy(&header).into_owned())
}

/// Returns true for the extension of a solution: `.py`, `.ipynb` or `.rs`, in any letter case.
pub(crate) fn is_source_path(path: &Path) -> bool {
    Language::from_path(path).is_some() || SourceFile::is_notebook_path(path)
}

/// No output may have the extension of a solution or of an assignment.
fn is_input_path(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    is_source_path(path) || extension.eq_ignore_ascii_case("toml")
}

/// Fails unless `path` is unused, an empty file, or an earlier output of this `kind`.
pub(crate) fn ensure_replaceable(path: &Path, kind: OutputKind) -> Result<()> {
    let resolved_path = resolve_path(path)?;
    ensure!(
        !is_input_path(path) && !is_input_path(&resolved_path),
        "{} names a source file or an assignment. Choose another path for {}.",
        path.display(),
        kind.description()
    );
    let Ok(metadata) = resolved_path.metadata() else {
        return Ok(());
    };
    ensure!(
        metadata.is_file() && (metadata.len() == 0 || kind.matches(File::open(resolved_path)?)?),
        "{} exists and is not {} from this judge, so it is kept. Move it, or choose another path.",
        path.display(),
        kind.description()
    );
    Ok(())
}

/// Writes `path` atomically if [`ensure_replaceable`] allows it.
pub(crate) fn write_output(
    path: &Path,
    kind: OutputKind,
    write_contents: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    ensure_replaceable(path, kind)?;
    write_atomically(&normalise_path(path)?, write_contents)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const JUNIT: &str = "<?xml version=\"1.0\"?>\n<testsuites name=\"judge\" tests=\"1\">";

    #[test]
    fn only_an_empty_file_or_an_output_of_the_same_kind_is_replaceable() {
        let directory = tempfile::tempdir().unwrap();
        for (name, contents, kind, expected) in [
            ("junit.xml", JUNIT, OutputKind::Junit, true),
            ("empty.xml", "", OutputKind::Junit, true),
            ("pom.xml", "<?xml?><project>", OutputKind::Junit, false),
            ("greedy.PY", "", OutputKind::Junit, false),
            ("greedy.py.txt", "def f(): 0", OutputKind::Junit, false),
            (
                "a.json",
                "{\"score\": 3}",
                OutputKind::GradescopeResults,
                true,
            ),
            (
                "b.json",
                "{\"format\": 1}",
                OutputKind::GradescopeResults,
                false,
            ),
            ("c.json", JUNIT, OutputKind::GradescopeResults, false),
            ("class.zip", "PK", OutputKind::Autograder, false),
            ("katas.yml", "name: Tests", OutputKind::Workflow, false),
        ] {
            fs::write(directory.path().join(name), contents).unwrap();
            for prefix in [".", "missing/.."] {
                let path = directory.path().join(prefix).join(name);
                assert_eq!(ensure_replaceable(&path, kind).is_ok(), expected, "{name}");
            }
        }
        assert!(ensure_replaceable(directory.path(), OutputKind::Junit).is_err());
        assert!(ensure_replaceable(&directory.path().join("new.xml"), OutputKind::Junit).is_ok());
    }

    #[test]
    #[cfg(unix)]
    fn symlink_to_a_source_file_is_not_replaceable() {
        let directory = tempfile::tempdir().unwrap();
        let link_path = directory.path().join("junit.xml");
        fs::write(directory.path().join("greedy.py"), "").unwrap();
        std::os::unix::fs::symlink("greedy.py", &link_path).unwrap();
        assert!(write_output(&link_path, OutputKind::Junit, |_| Ok(())).is_err());
        assert!(link_path.is_symlink());
    }
}
