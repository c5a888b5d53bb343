//! The paths that hold no work of a student's.

use std::path::Path;

use walkdir::DirEntry;

use crate::grading::roster::is_ignored_name;

/// `.github` may hold a copy of the judge's sources, with the worked solutions.
const GENERATED_DIRECTORIES: [&str; 5] = [
    ".git",
    ".github",
    "__MACOSX",
    "node_modules",
    "site-packages",
];
/// What Cargo writes in `target`.
const CARGO_OUTPUTS: [&str; 3] = ["CACHEDIR.TAG", "debug", "release"];
const VENV_DIRECTORIES: [&str; 7] = ["bin", "include", "lib", "lib64", "share", "Lib", "Scripts"];

/// Bytecode counts as hidden, since it only repeats the source beside it.
pub(super) fn is_hidden(entry: &DirEntry) -> bool {
    is_ignored_name(entry.file_name()) || entry.file_name() == "__pycache__"
}

/// Returns true for a directory that a tool generates.
pub(crate) fn is_generated(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_str()
        .unwrap_or_default();
    if name == "target" {
        return CARGO_OUTPUTS.iter().any(|child| path.join(child).exists());
    }
    // `python -m venv .` puts the student's own files beside the environment's directories.
    GENERATED_DIRECTORIES.contains(&name)
        || VENV_DIRECTORIES.contains(&name) && path.with_file_name("pyvenv.cfg").is_file()
}

/// Returns true if `path` alone shows that it lies in a directory that a tool generates.
pub(crate) fn is_generated_path(path: &Path) -> bool {
    let names: Vec<&str> = path.iter().filter_map(|name| name.to_str()).collect();
    names.array_windows().any(|[parent, child]| {
        GENERATED_DIRECTORIES.contains(parent)
            || *parent == "target" && CARGO_OUTPUTS.contains(child)
    })
}

/// Returns true for a README or a workspace's lesson, which quote the function's signature.
pub(super) fn is_task_description(path: &Path) -> bool {
    let is_lesson = path.extension().is_some_and(|extension| extension == "md")
        && path
            .parent()
            .is_some_and(|parent| parent.ends_with("lessons"));
    is_lesson
        || path
            .file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
}
