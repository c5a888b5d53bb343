//! Loads the right and wrong solutions in `tests/solutions/`. `shared.toml` documents the format.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::support::Language;

/// `(pattern, replacement)` pairs, as `patch_solution` takes them.
type Edits = Vec<(String, String)>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Corpus {
    pub(crate) wrong: Vec<Entry>,
    pub(crate) right: Vec<Entry>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    pub(crate) name: String,
    /// Defaults to the kata that the file is named after.
    #[serde(default)]
    katas: Vec<String>,
    /// The expected mistake id. `None` expects a failure with no diagnosis.
    pub(crate) mistake: Option<String>,
    /// If true, the solution passes with a note by default and fails under `--strict`.
    #[serde(default)]
    pub(crate) strict: bool,
    rust: Option<Edits>,
    python: Option<Edits>,
    torch: Option<Edits>,
}

impl Entry {
    /// Returns `None` if the entry does not apply to `kata` in `language`.
    pub(crate) fn get_edits(&self, kata: &str, language: Language) -> Option<&Edits> {
        if !self.katas.iter().any(|name| name == kata) {
            return None;
        }
        match language {
            Language::Rust => self.rust.as_ref(),
            Language::Python => self.python.as_ref(),
            Language::Torch => self.torch.as_ref(),
        }
    }
}

/// Loads every file, `shared.toml` last, so that a kata's own entries precede shared ones.
///
/// Panics on an entry that names a kata outside `katas` or has no edits, since it would never run.
pub(crate) fn load_corpus(katas: &[&str]) -> Corpus {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/solutions");
    let mut paths: Vec<PathBuf> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort_by_key(|path| (path.ends_with("shared.toml"), path.clone()));

    let mut corpus = Corpus::default();
    for path in paths {
        let mut file: Corpus = toml::from_str(&fs::read_to_string(&path).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let file_stem = path.file_stem().unwrap().to_str().unwrap();
        for entry in file.wrong.iter_mut().chain(&mut file.right) {
            if entry.katas.is_empty() {
                entry.katas.push(file_stem.to_owned());
            }
            let label = format!("{}, {:?}", path.display(), entry.name);
            for kata in &entry.katas {
                assert!(
                    katas.contains(&kata.as_str()),
                    "{label}: unknown kata {kata:?}"
                );
            }
            let has_edits = entry.rust.is_some() || entry.python.is_some() || entry.torch.is_some();
            assert!(has_edits, "{label}: expected `rust`, `python` or `torch`");
        }
        corpus.wrong.append(&mut file.wrong);
        corpus.right.append(&mut file.right);
    }
    corpus
}
