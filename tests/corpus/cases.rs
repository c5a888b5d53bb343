//! The source and the expected report of each kind of corpus test.

use itertools::Itertools;

use crate::entries::Entry;
use crate::support::{
    Language, Report, TestDirectory, Verdict, build_bare_starter, get_starter, get_worked_solution,
    is_sampler, patch_solution, render_report,
};

/// A worked sampler in Rust is measured, so it is tested to at least this shift of the mass.
const MAX_RUST_DETECTABLE_SHIFT: f64 = 2e-5;
/// The same for a worked sampler that uses several random words, and is counted.
const MAX_RUST_COUNTED_SHIFT: f64 = 7e-3;

pub(crate) enum SourceKind {
    Starter,
    BareStarter,
    WorkedSolution,
    Right(Entry),
    Wrong(Entry),
}

pub(crate) struct TestCase {
    pub(crate) kata: &'static str,
    pub(crate) language: Language,
    pub(crate) kind: SourceKind,
}

impl TestCase {
    /// Returns a name such as `top_p::rust::wrong::keeps_every_tie_at_the_cut`.
    pub(crate) fn format_name(&self) -> String {
        let suffix = match &self.kind {
            SourceKind::Starter => "starter".to_owned(),
            SourceKind::BareStarter => "bare_starter".to_owned(),
            SourceKind::WorkedSolution => "worked_solution".to_owned(),
            SourceKind::Right(entry) => format!("right::{}", join_words(&entry.name)),
            SourceKind::Wrong(entry) => format!("wrong::{}", join_words(&entry.name)),
        };
        format!("{}::{}::{suffix}", self.kata, self.language)
    }

    /// Panics if an edit does not apply to the worked solution.
    pub(crate) fn build_source(&self) -> String {
        match &self.kind {
            SourceKind::Starter => get_starter(self.kata, self.language).to_owned(),
            SourceKind::BareStarter => build_bare_starter(self.kata, self.language),
            SourceKind::WorkedSolution => get_worked_solution(self.kata, self.language).to_owned(),
            SourceKind::Right(entry) | SourceKind::Wrong(entry) => {
                let edits = entry.get_edits(self.kata, self.language).unwrap();
                patch_solution(self.kata, self.language, edits)
            }
        }
    }

    /// Judges the source, and panics unless the report is the expected one.
    pub(crate) fn check_report(&self) {
        match &self.kind {
            SourceKind::Starter | SourceKind::BareStarter => {
                let report = self.judge_source(&[]);
                assert_verdict(&report, Verdict::NotStarted);
                assert_eq!(report.language, self.language);
            }
            SourceKind::WorkedSolution => self.check_worked_solution(),
            SourceKind::Right(entry) => assert_verdict(&self.judge_entry(entry), Verdict::Pass),
            SourceKind::Wrong(entry) => {
                let report = self.judge_entry(entry);
                let text = render_report(&report);
                let is_failure = matches!(report.verdict, Verdict::Fail | Verdict::Crash);
                assert!(is_failure, "expected the verdict fail or crash:\n{text}");
                assert_eq!(report.mistake, entry.mistake, "\n{text}");
            }
        }
    }

    fn check_worked_solution(&self) {
        let report = self.judge_source(&["--strict"]);
        assert_verdict(&report, Verdict::Pass);
        assert_eq!(report.language, self.language);
        let check_names = report.checks.iter().map(|check| &check.name);
        assert_eq!(
            check_names.duplicates().next(),
            None,
            "duplicate check name"
        );
        if is_sampler(self.kata) && self.language == Language::Rust {
            let sensitivity = report.sensitivity.unwrap();
            let is_sensitive = match sensitivity.by_measuring {
                Some(shift) => shift < MAX_RUST_DETECTABLE_SHIFT,
                None => sensitivity.by_counting < MAX_RUST_COUNTED_SHIFT,
            };
            assert!(is_sensitive, "{sensitivity:?}");
        }
    }

    /// For a `strict` entry, asserts a pass with a note, then returns the `--strict` report.
    fn judge_entry(&self, entry: &Entry) -> Report {
        let report = self.judge_source(&[]);
        if !entry.strict {
            return report;
        }
        assert_verdict(&report, Verdict::Pass);
        assert!(
            !report.notes.is_empty(),
            "expected a note:\n{}",
            render_report(&report)
        );
        self.judge_source(&["--strict"])
    }

    fn judge_source(&self, flags: &[&str]) -> Report {
        TestDirectory::new().judge_source(self.kata, self.language, &self.build_source(), flags)
    }
}

#[track_caller]
fn assert_verdict(report: &Report, expected: Verdict) {
    assert_eq!(report.verdict, expected, "\n{}", render_report(report));
}

/// Joins the alphanumeric runs of `text` with underscores.
fn join_words(text: &str) -> String {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).join("_")
}
