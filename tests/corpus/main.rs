//! One test for each starter, worked solution and entry of `tests/solutions/`, in each language.
//!
//! Tests are named `KATA::LANGUAGE::KIND`. Most are ignored by default; for example,
//! `cargo test --test corpus top_p::rust -- --include-ignored` runs one kata in one language.

mod cases;
mod entries;
#[allow(dead_code, unused_imports, reason = "the cli target uses the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::collections::HashSet;
use std::mem::discriminant;
use std::process::ExitCode;

use itertools::Itertools;
use libtest_mimic::{Arguments, Failed, Trial};

use crate::cases::{SourceKind, TestCase};
use crate::entries::load_corpus;
use crate::support::{Language, list_katas};

/// The katas whose NumPy solutions take more than a second to judge.
const SLOW_NUMPY_KATAS: [&str; 4] = ["batch", "generate", "pipeline", "typical"];
/// The katas for which plain `cargo test` also judges the starters and a right entry.
const REPRESENTATIVE_KATAS: [&str; 2] = ["greedy", "top_p"];

fn main() -> ExitCode {
    let mut trials = vec![
        Trial::test("every_patch_applies", check_patches_apply),
        Trial::test("test_names_are_unique", check_names_are_unique),
    ];
    let mut seen_groups = HashSet::new();
    for case in list_test_cases() {
        let is_first_of_kind =
            seen_groups.insert((case.kata, case.language, discriminant(&case.kind)));
        let is_ignored = !(is_first_of_kind && is_default_group(&case));
        let trial = Trial::test(case.format_name(), move || {
            case.check_report();
            Ok(())
        });
        trials.push(trial.with_ignored_flag(is_ignored));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Returns true if plain `cargo test` runs the first case with this kata, language and kind.
fn is_default_group(case: &TestCase) -> bool {
    if case.language == Language::Torch {
        return false;
    }
    if case.language == Language::Python && SLOW_NUMPY_KATAS.contains(&case.kata) {
        return false;
    }
    match case.kind {
        SourceKind::WorkedSolution | SourceKind::Wrong(_) => true,
        SourceKind::Starter | SourceKind::BareStarter | SourceKind::Right(_) => {
            REPRESENTATIVE_KATAS.contains(&case.kata)
        }
    }
}

fn list_test_cases() -> Vec<TestCase> {
    let katas = list_katas();
    let corpus = load_corpus(&katas);
    let mut cases = Vec::new();
    for kata in katas {
        for language in Language::ALL {
            let mut kinds = vec![
                SourceKind::Starter,
                SourceKind::BareStarter,
                SourceKind::WorkedSolution,
            ];
            for entry in &corpus.right {
                if entry.get_edits(kata, language).is_some() {
                    kinds.push(SourceKind::Right(entry.clone()));
                }
            }
            for entry in &corpus.wrong {
                if entry.get_edits(kata, language).is_some() {
                    kinds.push(SourceKind::Wrong(entry.clone()));
                }
            }
            cases.extend(kinds.into_iter().map(|kind| TestCase {
                kata,
                language,
                kind,
            }));
        }
    }
    cases
}

/// Detects an edit to a worked solution that breaks an ignored case, without running the judge.
fn check_patches_apply() -> Result<(), Failed> {
    for case in list_test_cases() {
        case.build_source();
    }
    Ok(())
}

fn check_names_are_unique() -> Result<(), Failed> {
    let cases = list_test_cases();
    match cases.iter().map(TestCase::format_name).duplicates().next() {
        Some(name) => Err(format!("two entries have the test name {name}").into()),
        None => Ok(()),
    }
}
