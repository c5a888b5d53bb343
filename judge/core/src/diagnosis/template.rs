//! Renders the text of a diagnosis, with the values of its failures.

use super::{Findings, FoundMistake};
use crate::check::case_result::CaseResult;
use crate::check::plan::PlannedCheck;
use crate::check::result::{CheckResult, Failure};
use crate::failure_detail::message::{describe_failure, format_failure_clause};
use crate::failure_detail::{build_detail, format_input};
use crate::format::escape_control_characters;
use crate::kata::Kata;
use crate::language::Language;

use crate::mistake::advice::{find_convention, find_remedy};
use crate::report::{Diagnosis, NamedMistake};

/// An explanation with one of these keys describes what its mistake alone does on the input.
const ISOLATED_KEYS: [&str; 6] = [
    "{actual}",
    "{crossing}",
    "{short}",
    "{covered}",
    "{best_logit}",
    "{best_scaled}",
];
const COMBINED_EXPLANATION: &str =
    "It shows here together with another mistake, so that {failure}.";

/// The parts of a report that name mistakes.
#[derive(Default)]
pub(crate) struct DiagnosisText {
    pub mistakes: Vec<NamedMistake>,
    pub unexplained: Option<String>,
    pub convention: Option<String>,
}

impl DiagnosisText {
    /// `results` correspond to `checks`, and are those that `findings` refer to.
    pub(crate) fn new(
        kata: &Kata,
        language: Language,
        checks: &[&PlannedCheck],
        results: &[CheckResult],
        findings: Option<&Findings>,
    ) -> Self {
        let mut text = Self::default();
        let Some(findings) = findings else {
            return text;
        };
        let get_failure = |index: usize| results[index].failure().expect("the check failed");
        for found in &findings.mistakes {
            text.mistakes.push(render_mistake(
                kata,
                found,
                get_failure(found.example_index),
                language,
            ));
        }
        if let Some(index) = findings.unexplained_index {
            text.unexplained = Some(render_unexplained(&checks[index].name, get_failure(index)));
        }
        // A student may know whether a hidden case failed, but not whether a convention caused it.
        let has_hidden_failure = checks
            .iter()
            .zip(results)
            .any(|(check, result)| check.hidden && result.failure().is_some());
        if findings.is_fully_explained && !has_hidden_failure {
            text.convention = render_convention(&text.mistakes);
        }
        text
    }
}

/// If the explanation has a key that `failure` does not define, the failure's description is used.
fn render_mistake(
    kata: &Kata,
    found: &FoundMistake,
    failure: &Failure,
    language: Language,
) -> NamedMistake {
    let mistake = found.mistake;
    let mut template = mistake.explanation;
    if found.is_combined && ISOLATED_KEYS.iter().any(|key| template.contains(key)) {
        template = COMBINED_EXPLANATION;
    }
    let mut explanation =
        render_template(kata, template, failure).unwrap_or_else(|| describe_failure(failure));
    // A remedy refers to the kata's own signature.
    if failure.case().input.narrowing.is_none()
        && let Some(remedy) = find_remedy(mistake.id, language)
    {
        explanation = format!("{explanation} {remedy}");
    }
    NamedMistake {
        id: mistake.id.to_owned(),
        diagnosis: Diagnosis {
            title: mistake.title.to_owned(),
            explanation,
        },
        input: format_input(&failure.case().input),
    }
}

/// Describes the failure of the check `check_name`, which the named mistakes do not account for.
fn render_unexplained(check_name: &str, failure: &Failure) -> String {
    format!(
        "Something else may be wrong too. What is named here does not predict the failure of \"{check_name}\", where {}.",
        format_failure_clause(failure)
    )
}

/// Returns `None` unless each of `mistakes` is a convention of a well-known library.
fn render_convention(mistakes: &[NamedMistake]) -> Option<String> {
    let clauses: Option<Vec<&str>> = mistakes
        .iter()
        .map(|mistake| find_convention(&mistake.id))
        .collect();
    let clauses = clauses.filter(|clauses| !clauses.is_empty())?;
    Some(format!(
        "Your solution differs from the task only in a convention: {}.",
        clauses.join(", and ")
    ))
}

/// Replaces each `{key}` in `template`. Returns `None` if a key has no value for `failure`.
pub(super) fn render_template(kata: &Kata, template: &str, failure: &Failure) -> Option<String> {
    let mut text = String::new();
    let mut remaining = template;
    while let Some((literal, after_brace)) = remaining.split_once('{') {
        let (key, after_key) = after_brace.split_once('}')?;
        // In "k = {k}", the name is that of the parameter too.
        match literal.strip_suffix(&format!("{key} = ")) {
            Some(prefix) => {
                text += &format!("{prefix}{} = ", failure.case().input.get_display_name(key));
            }
            None => text += literal,
        }
        text += &format_value(kata, key, failure)?;
        remaining = after_key;
    }
    text += remaining;
    Some(escape_control_characters(&text))
}

fn format_value(kata: &Kata, key: &str, failure: &Failure) -> Option<String> {
    match key {
        "failure" => Some(format_failure_clause(failure)),
        "expected" => Some(build_detail(kata, failure).expected),
        "actual" => Some(build_detail(kata, failure).actual),
        _ => {
            let case = failure.case();
            let row = failure.case_result().map_or(0, CaseResult::failing_row);
            kata.format_template_value(key, &case.input, case.expected_distributions(), row)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::{Case, parse_examples};
    use crate::kata;
    use crate::solution::CallError;

    fn build_failure(kata: &Kata, example_index: usize, error: CallError) -> Failure {
        let (_, input) = parse_examples(kata).remove(example_index);
        Failure::Case(CaseResult::from_error(&Case::new(kata, input), error))
    }

    #[test]
    fn every_explanation_renders_in_every_kata_that_lists_it() {
        for kata in kata::ALL {
            // The keys of a loop's single draw are defined only where all steps have the same one.
            let example_index = usize::from(kata.is_sequence_sampler());
            let failure = build_failure(kata, example_index, CallError::OutOfMemory(1));
            for mistake in kata.list_mistakes() {
                let explanation = render_template(kata, mistake.explanation, &failure);
                assert!(explanation.is_some(), "{}: {}", kata.name, mistake.id);
            }
        }
    }

    #[test]
    fn subject_of_the_clause_depends_on_the_error_type_and_not_on_its_text() {
        let kata = kata::find("greedy").unwrap();
        let render_error = |error| {
            render_template(kata, "Here {failure}.", &build_failure(kata, 0, error)).unwrap()
        };
        assert_eq!(
            render_error(CallError::OutOfRange {
                token: 9,
                vocabulary_size: 4
            }),
            "Here your function returned token 9, but the last token is 3."
        );
        assert_eq!(
            render_error(CallError::ProcessTerminated(
                "returned early\ndetails".to_owned()
            )),
            "Here the call fails (returned early)."
        );
    }
}
