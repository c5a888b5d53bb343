use judge_core::kata::{self, Kata};
use judge_core::language::Language;
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::grading::test_files::write_directory;

const SOLUTION: &str = "def top_p_sample(probs, p, rng):\n    return 1\n";
const VARIANT: &str = "def top_p_sample(probs, p, rng):\n    return 2\n";

fn get_top_p() -> &'static Kata {
    kata::find("top_p").unwrap()
}

fn get_starter() -> &'static str {
    get_top_p().starter(Language::Python)
}

/// Scans `files`, which exist for as long as the returned directory does.
fn scan_files(files: &[(&str, &str)]) -> (SubmissionDirectory, TempDir) {
    let directory = write_directory(files);
    (
        SubmissionDirectory::scan(directory.path(), &Limits::default()),
        directory,
    )
}

fn select_top_p(files: &[(&str, &str)]) -> Result<Selection, DiscoveryError> {
    let (submission, _directory) = scan_files(files);
    submission.select(ExpectedFunction::from_kata(get_top_p()), &Language::ALL)
}

fn format_notebook(sources: &[&str]) -> String {
    let cells: Vec<_> = sources
        .iter()
        .map(|source| json!({"cell_type": "code", "source": source}))
        .collect();
    json!({"nbformat": 4, "cells": cells}).to_string()
}

#[track_caller]
fn assert_selects_first(files: &[(&str, &str)]) -> SelectionContext {
    let selection = select_top_p(files).unwrap();
    assert_eq!(selection.file.name, files[0].0);
    selection.context
}

#[test]
fn definition_is_found_under_any_file_name() {
    for name in [
        "admin_portal_hw3.py",
        "top_k_top_p.py",
        "nucleus_sampling.py",
        "nucleus.py",
        "old/a.PY",
        "target/a.py",
    ] {
        assert_selects_first(&[(name, SOLUTION), ("top_p.py", get_starter())]);
    }
    assert_selects_first(&[("a.py", "top_p_sample = lambda probs, p, rng: 0")]);
    assert_selects_first(&[("a.py", "def top_p_sample(probs, p, rng\n    return (")]);
    assert_selects_first(&[("a.py", SOLUTION), ("top_p.py", "from a import *")]);
}

#[test]
fn generated_directories_are_excluded() {
    let context = assert_selects_first(&[
        ("env/a.py", SOLUTION),
        ("env/pyvenv.cfg", ""),
        ("env/lib/top_p.py", VARIANT),
        ("target/debug/top_p.py", VARIANT),
        ("__MACOSX/top_p.py", VARIANT),
        (".ipynb_checkpoints/top_p.py", VARIANT),
    ]);
    assert_eq!(context.competing_file, None);
}

#[test]
fn work_found_only_in_a_hidden_file_is_unreadable_instead_of_missing() {
    for name in [".hw/answers.py", ".ipynb_checkpoints/top_p-checkpoint.py"] {
        let result = select_top_p(&[("top_p.py", get_starter()), (name, SOLUTION)]);
        assert!(matches!(result, Err(DiscoveryError::Unreadable { file, .. }) if file == name));
    }
    let result = select_top_p(&[(".github/judge/sources/solution.py", SOLUTION)]);
    assert!(matches!(result, Err(DiscoveryError::Missing { .. })));
}

#[test]
fn identical_files_do_not_compete() {
    let commented = format!("# copy\n{SOLUTION}");
    let context = assert_selects_first(&[("a.py", SOLUTION), ("b.py", &commented)]);
    assert_eq!(context.competing_file, None);
}

#[test]
fn backup_ranks_last_and_does_not_compete() {
    for name in [
        "old/top_p.py",
        "interviews/01-top_p/top_p.py",
        "top_p_backup.py",
    ] {
        let context = assert_selects_first(&[("week/src/hw3.py", SOLUTION), (name, VARIANT)]);
        assert_eq!(context.backup_file.as_deref(), Some(name));
        assert_eq!(context.competing_file, None);
    }
}

#[test]
fn name_and_depth_break_a_tie_and_the_other_file_competes() {
    for name in ["top_p (1).py", "hw3.py", "final/top_p.py", "hw3.zip"] {
        let context = assert_selects_first(&[("top_p.py", SOLUTION), (name, VARIANT)]);
        assert_eq!(context.competing_file.as_deref(), Some(name));
    }
}

#[test]
fn different_files_of_equal_rank_are_ambiguous() {
    let error = select_top_p(&[("a.py", SOLUTION), ("b.py", VARIANT)]).err();
    let files = vec!["a.py".to_owned(), "b.py".to_owned()];
    assert_eq!(error, Some(DiscoveryError::Ambiguous { files }));
}

#[test]
fn accepted_language_ranks_first() {
    let rust_solution = get_top_p().solution(Language::Rust);
    let (submission, _directory) =
        scan_files(&[("top_p.py", SOLUTION), ("main.rs", rust_solution)]);
    let selection = submission
        .select(ExpectedFunction::from_kata(get_top_p()), &[Language::Rust])
        .unwrap();
    assert_eq!(selection.file.name, "main.rs");
}

#[test]
fn unreadable_work_beside_a_starter_is_named() {
    for (name, contents) in [
        ("hw.ipynb", "{}"),
        (
            "cells.ipynb",
            &format_notebook(&[&format!("%%writefile a.py\n{SOLUTION}")]),
        ),
        ("work.ZIP", "PK"),
        ("answers.docx", "PK"),
        ("top_p.py.txt", SOLUTION),
        ("answer", SOLUTION),
        ("TopP.java", "class TopP {}"),
        ("hw.py", "{\\rtf1 def top_p_sample}"),
    ] {
        let result = select_top_p(&[(name, contents), ("top_p.py", get_starter())]);
        assert!(
            matches!(result, Err(DiscoveryError::Unreadable { file, .. }) if file == name),
            "{name}"
        );
    }
}

#[test]
fn misnamed_function_is_named() {
    for (source, name) in [
        ("def topP(x): return 0", "topP"),
        ("def question_2(x): return 0", "question_2"),
        (
            "def greedy(x): return 0\ndef f(probs, p, rng): return 0",
            "f",
        ),
        (
            "class A:\n    def top_p_sample(self): return 0",
            "top_p_sample",
        ),
    ] {
        let result = select_top_p(&[("hw.py", source), ("top_p.py", get_starter())]);
        assert!(
            matches!(result, Err(DiscoveryError::Misnamed { actual, .. }) if actual == name),
            "{source}"
        );
    }
}

#[test]
fn other_work_and_notes_leave_a_kata_missing() {
    let top_k_solution = kata::find("top_k").unwrap().solution(Language::Python);
    let result = select_top_p(&[
        ("hw3.py", top_k_solution),
        (
            "pipeline.py",
            "def sample(x): return 0\ndef apply_top_p(x): return 0",
        ),
        ("test_all.py", "def check(x): return 0"),
        ("README.md", SOLUTION),
        ("lessons/top_p.md", get_top_p().lesson()),
        ("methods.py", "class A:\n    def greedy(self): return 0"),
        ("notes.txt", "I ran out of time."),
    ]);
    assert_eq!(
        result.err(),
        Some(DiscoveryError::Missing {
            kata: get_top_p(),
            function: "top_p_sample".to_owned()
        })
    );
}

#[test]
fn complete_set_of_starters_holds_no_work() {
    for language in Language::ALL {
        let names: Vec<_> = kata::ALL
            .iter()
            .map(|kata| format!("{}.{}", kata.name, language.extension()))
            .collect();
        let files: Vec<_> = names
            .iter()
            .zip(kata::ALL)
            .map(|(name, kata)| (name.as_str(), kata.starter(language)))
            .collect();
        let (submission, _directory) = scan_files(&files);
        for kata in kata::ALL {
            assert!(
                !submission.may_hold_work(ExpectedFunction::from_kata(kata)),
                "{kata:?} in {language}"
            );
            assert!(!submission.has_attempted(kata), "{kata:?} in {language}");
        }
    }
}

#[test]
fn method_of_class_solution_is_found() {
    let source = "class Solution:\n    def top_p_sample(self, probs, p, *, generator): return 1";
    assert_selects_first(&[("hw.py", source), ("top_p.py", get_starter())]);
    let (submission, _directory) = scan_files(&[("hw.py", source)]);
    assert!(submission.has_attempted(get_top_p()));
}

#[test]
fn reexported_or_wrapped_function_is_one_solution() {
    let wrapper = "import b\ndef top_p_sample(probs, p, rng): return b.top_p_sample(probs, p, rng)";
    let renamed = SOLUTION.replace("top_p_sample", "draw");
    let rust_solution = get_top_p().solution(Language::Rust);
    for files in [
        [
            ("top_p.py", "from b import top_p_sample"),
            ("b.py", SOLUTION),
        ],
        [("b.py", SOLUTION), ("a.py", "from b import top_p_sample")],
        [
            ("a.py", "from b import draw as top_p_sample"),
            ("b.py", &renamed),
        ],
        [("a.py", wrapper), ("b.py", SOLUTION)],
        [
            ("a.rs", "mod b; fn top_p_sample() { b::top_p_sample() }"),
            ("b.rs", rust_solution),
        ],
    ] {
        assert_eq!(assert_selects_first(&files).competing_file, None);
    }
}

#[test]
fn equal_entries_with_different_modules_are_different_solutions() {
    let source = "from b import draw\ndef top_p_sample(probs, p, rng): return draw()";
    let result = select_top_p(&[
        ("x/a.py", source),
        ("x/b.py", "def draw(): return 1"),
        ("y/a.py", source),
        ("y/b.py", "def draw(): return 2"),
    ]);
    assert!(matches!(result, Err(DiscoveryError::Ambiguous { .. })));
}

#[test]
fn notebook_and_its_export_are_one_solution() {
    let notebook = format_notebook(&["%matplotlib inline", SOLUTION, "print(("]);
    let export = format!("get_ipython().run_line_magic('matplotlib', 'inline')\n{SOLUTION}print((");
    let context = assert_selects_first(&[
        ("hw.ipynb", &notebook),
        ("export.py", &export),
        (
            ".ipynb_checkpoints/hw-checkpoint.ipynb",
            &format_notebook(&[VARIANT]),
        ),
    ]);
    assert_eq!(context.competing_file, None);
    let result = select_top_p(&[("hw.ipynb", &notebook), ("hw.py", VARIANT)]);
    assert!(matches!(result, Err(DiscoveryError::Ambiguous { .. })));
}

#[test]
fn helper_module_of_another_kata_leaves_a_kata_missing() {
    let result = select_top_p(&[
        (
            "greedy.py",
            "import helpers\ndef greedy(x): return helpers.find_best(x)",
        ),
        ("helpers.py", "def find_best(x): return 0"),
    ]);
    assert!(matches!(result, Err(DiscoveryError::Missing { .. })));
}

#[test]
fn imported_file_with_a_library_name_is_recorded() {
    for (import, expected) in [("statistics", Some("statistics.py")), ("helpers", None)] {
        let source = format!("import {import}\n{SOLUTION}");
        let context = assert_selects_first(&[
            ("top_p.py", &source),
            ("statistics.py", ""),
            ("helpers.py", ""),
        ]);
        assert_eq!(context.shadowed_file.as_deref(), expected);
    }
}

#[test]
fn plot_script_is_no_attempt() {
    let (submission, _directory) = scan_files(&[
        (
            "plot_temperature.py",
            "def softmax(logits, temperature): return 0",
        ),
        ("admin_portal.py", SOLUTION),
    ]);
    let attempted: Vec<_> = kata::ALL
        .iter()
        .filter(|kata| submission.has_attempted(kata))
        .collect();
    assert_eq!(attempted, [&get_top_p()]);
}
