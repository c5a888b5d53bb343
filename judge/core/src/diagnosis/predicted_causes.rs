//! Names the mistakes whose combined predictions match a solution's results.

use std::borrow::Cow;

use super::experiment::Experiments;
use super::hypothesis::{Hypothesis, Variant, list_variants};
use super::observed_causes::shows_symptom;
use super::score::{Evidence, Score};
use super::search::{Composer, fit_single_mistakes, select_best_score};
use super::{Cause, FailedCheck, template};
use crate::check::case_result::CaseResult;
use crate::check::case_runner::CaseRunner;
use crate::check::domain::InputDomain;
use crate::kata::Kata;
use crate::mistake::symptoms::{NON_OVERRUN_ERROR_IDS, OVERRUN_MISTAKE_IDS};

/// On an input of up to this many elements, many hypotheses can be compared.
const MAX_SEARCHED_ELEMENT_COUNT: usize = 2_000;
/// An input of up to this many elements is easy to read.
const MAX_READABLE_ELEMENT_COUNT: usize = 64;
/// The number of explained failures among which to look for a small, unambiguous one.
const MAX_EXAMPLE_CANDIDATES: usize = 8;

/// `evidence` must not be empty. `shrink_failure` is called if no single mistake fits, since the
/// smallest failing input often shows only one of several.
pub(super) fn find_best_hypothesis(
    runner: &mut CaseRunner,
    mut evidence: Vec<Evidence>,
    shrink_failure: impl FnOnce(&mut CaseRunner) -> Option<CaseResult>,
) -> Option<Hypothesis> {
    let kata = runner.kata;
    let variants = list_variants(InputDomain::from_input(
        kata,
        &evidence[0].result.case.input,
    ));
    evidence.sort_by_key(Evidence::sort_key);
    let large_evidence: Vec<Evidence> = evidence
        .extract_if(.., |item| item.element_count > MAX_SEARCHED_ELEMENT_COUNT)
        .collect();

    let mut scores = fit_single_mistakes(kata, &variants, &evidence);
    if scores.is_empty()
        && let Some(result) = shrink_failure(runner)
    {
        evidence.push(Evidence::new(kata, Cow::Owned(result), false));
        evidence.sort_by_key(Evidence::sort_key);
    }
    let base = match scores.first() {
        Some(best) if best.disagreement_count == 0 => None,
        Some(best) if best.count_unexplained() == 0 && best.explained_count > 0 => {
            Some(best.hypothesis.clone())
        }
        _ => Some(Hypothesis::default()),
    };
    if let Some(base) = base {
        scores.extend(Composer::new(kata, &variants, &evidence).compose_mistakes(base));
    }
    Experiments::test_hypotheses(runner, &mut evidence, &mut scores);
    evidence.extend(large_evidence);
    let score = select_best_score(kata, scores, &evidence)?;
    if is_refuted_by_error_class(kata, &score, &evidence) {
        return None;
    }
    Some(score.hypothesis)
}

/// Returns true if `score` rests only on errors that it puts down to a search that finds no
/// position, and their class shows another cause.
fn is_refuted_by_error_class(kata: &Kata, score: &Score, evidence: &[Evidence]) -> bool {
    let [member] = score.hypothesis.members[..] else {
        return false;
    };
    let has_other_cause = |result: &CaseResult| {
        kata.list_mistakes().any(|mistake| {
            NON_OVERRUN_ERROR_IDS.contains(&mistake.id) && shows_symptom(mistake, result)
        })
    };
    let mut explained = evidence
        .iter()
        .zip(&score.matches)
        .filter(|(_, other)| other.explains_failure());
    OVERRUN_MISTAKE_IDS.contains(&member.mistake.id)
        && explained.all(|(item, _)| has_other_cause(&item.result))
}

/// Returns a cause for each member that shows in one of `failed_checks`, in their order.
pub(super) fn list_causes<'a>(
    kata: &Kata,
    hypothesis: &Hypothesis,
    failed_checks: &[FailedCheck<'a>],
) -> Vec<Cause<'a>> {
    let mut causes = Vec::new();
    for member in &hypothesis.members {
        if let Some(example) = select_example(kata, hypothesis, *member, failed_checks) {
            causes.push(Cause {
                mistake: member.mistake,
                example,
            });
        }
    }
    causes.sort_by_key(|cause| (cause.example.is_extreme, cause.example.index));
    causes
}

/// Returns a failure that `hypothesis` explains only because of `member`. It prefers one that
/// defines every key of the explanation, one that `member` explains alone, and for a sampler kata
/// one whose input is small and unambiguous.
fn select_example<'a>(
    kata: &Kata,
    hypothesis: &Hypothesis,
    member: Variant,
    failed_checks: &[FailedCheck<'a>],
) -> Option<FailedCheck<'a>> {
    let others = hypothesis.without_member(member);
    let member_alone = Hypothesis {
        members: vec![member],
    };
    let is_explained = |hypothesis: &Hypothesis, check: &FailedCheck| {
        let result = check.failure.case_result();
        result.is_some_and(|result| hypothesis.compare_result(kata, result).explains_failure())
    };
    let mut candidates = failed_checks.to_vec();
    candidates.sort_by_cached_key(|check| {
        let has_missing_key =
            template::render_template(kata, member.mistake.explanation, check.failure).is_none();
        (check.is_extreme, has_missing_key)
    });
    let examples = candidates
        .into_iter()
        .filter(|check| is_explained(hypothesis, check) && !is_explained(&others, check));
    let mut first_example = None;
    let mut first_isolated_example = None;
    for check in examples.take(MAX_EXAMPLE_CANDIDATES) {
        first_example.get_or_insert(check);
        if !is_explained(&member_alone, &check) {
            continue;
        }
        let case = check.failure.case();
        let is_readable = case.input.estimate_element_count() <= MAX_READABLE_ELEMENT_COUNT;
        if !kata.is_sampler() || (is_readable && !case.is_ambiguous(kata)) {
            return Some(check);
        }
        first_isolated_example.get_or_insert(check);
    }
    first_isolated_example.or(first_example)
}
