//! Solutions in notebooks and in several files. The search for modules has unit tests.

use serde_json::json;

use crate::support::{Report, TestDirectory, assert_contains};

pub(crate) fn format_notebook(sources: &[&str]) -> String {
    let mut cells = vec![json!({"cell_type": "markdown", "source": ["# Homework"]})];
    for source in sources {
        cells.push(json!({"cell_type": "code", "source": source, "outputs": []}));
    }
    json!({"nbformat": 4, "cells": cells}).to_string()
}

fn judge_greedy(directory: &TestDirectory, file_name: &str) -> Report {
    directory
        .run_judge(&["run", "greedy", file_name, "--seed=1", "--format=json"])
        .parse_report()
}

#[track_caller]
fn assert_report_contains(report: &Report, expected: &str) {
    assert_contains(&serde_json::to_string(report).unwrap(), expected);
}

#[test]
fn notebook_loads_its_modules_and_errors_name_the_cell() {
    let directory = TestDirectory::new();
    let notebook = format_notebook(&[
        "!pip install absent\nimport absent, random\nfrom lib.search import find_best",
        "def greedy(logits):\n    return find_best(logits)",
        "greedy(input())",
    ]);
    directory.write_file("hw/a.ipynb", notebook);
    for name in ["hw/numpy.py", "hw/random.py"] {
        directory.write_file(name, "raise SystemExit");
    }
    directory.write_file("hw/lib/search.py", "from .impl import find_best");
    directory.write_file(
        "hw/lib/impl.py",
        "import numpy\ndef find_best(x):\n    return numpy.argmax(x)",
    );
    assert!(judge_greedy(&directory, "hw/a.ipynb").passed());

    directory.write_file("hw/lib/impl.py", "def find_best(x):\n    return 1 // 0");
    let report = judge_greedy(&directory, "hw/a.ipynb");
    assert_report_contains(&report, "at hw/lib/impl.py:2");
    assert_report_contains(&report, "at hw/a.ipynb:cell 3:2");
}

#[test]
fn rust_modules_are_rebuilt_and_named_in_errors() {
    let directory = TestDirectory::new();
    directory.write_file(
        "hw/a.rs",
        "mod util;\npub fn greedy(x: &[f64]) -> usize { util::search::find_best(x) }",
    );
    directory.write_file("hw/util.rs", "pub mod search;");
    let judge_body = |body: &str| {
        let source = format!("pub fn find_best(x: &[f64]) -> usize {{\n{body}\n}}");
        directory.write_file("hw/util/search.rs", source);
        judge_greedy(&directory, "hw/a.rs")
    };
    assert!(judge_body("(0..x.len()).fold(0, |i, j| if x[j] > x[i] { j } else { i })").passed());
    assert_report_contains(&judge_body("panic!()"), "panicked at hw/util/search.rs:2");
    assert_report_contains(&judge_body("x"), "--> hw/util/search.rs:2");
    std::fs::remove_file(directory.path().join("hw/util/search.rs")).unwrap();
    assert_report_contains(
        &judge_greedy(&directory, "hw/a.rs"),
        "file not found for module",
    );
}
