//! Counts the results for and against a hypothesis, and decides whether they justify naming it.
//!
//! A wrong diagnosis is worse than none, so a passed case is as much evidence as a failed one.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::hypothesis::{Hypothesis, Variant};
use super::prediction_match::{PredictionMatch, has_no_usable_answer};
use crate::check::case_result::CaseResult;
use crate::kata::Kata;

/// The largest probability that an unknown fault produces a member's failures by coincidence.
const MAX_COINCIDENCE_PROBABILITY: f64 = 0.01;
/// An unknown fault that affects more of the inputs can include all the failures of a narrower,
/// known mistake.
const MAX_BACKGROUND_FAILURE_RATE: f64 = 0.3;

/// How closely a solution with a mistake follows that mistake's prediction on an input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reliability {
    Reliable,
    /// Ties or rounding let the solution make choices.
    Ambiguous,
    /// A parameter is at an extreme of its range, and other checks fail too.
    Extreme,
}

pub(super) struct Evidence<'a> {
    pub result: Cow<'a, CaseResult>,
    pub reliability: Reliability,
    pub element_count: usize,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(kata: &Kata, result: Cow<'a, CaseResult>, is_extreme: bool) -> Self {
        let reliability = if is_extreme {
            Reliability::Extreme
        } else if result.case.is_ambiguous(kata) {
            Reliability::Ambiguous
        } else {
            Reliability::Reliable
        };
        Self {
            element_count: result.case.input.estimate_element_count(),
            result,
            reliability,
        }
    }

    /// Small, reliable failures come first, because they refute most hypotheses cheaply.
    pub(super) fn sort_key(&self) -> impl Ord + use<> {
        (
            self.reliability,
            !self.result.is_failure(),
            self.element_count,
        )
    }
}

/// A hypothesis, and how it matches a prefix of the evidence.
#[derive(Clone, Default)]
pub(super) struct Score {
    pub hypothesis: Hypothesis,
    pub matches: Vec<PredictionMatch>,
    pub explained_count: usize,
    exact_count: usize,
    unexpected_pass_count: usize,
    predicted_pass_count: usize,
    /// Failures that it predicts without their result.
    unspecified_count: usize,
    /// Disagreements of any kind, whether or not they are excused.
    pub disagreement_count: usize,
    /// This and the next two counts exclude the excused disagreements.
    pub contradiction_count: usize,
    pub unpredicted_count: usize,
    pub different_count: usize,
    /// Excused disagreements on ambiguous inputs.
    ambiguous_count: usize,
    conflict_count: usize,
    /// The results that are not `Reliability::Extreme`.
    ordinary_count: usize,
    /// Whether it predicted a failure exactly, on a reliable input.
    has_reliable_match: bool,
}

/// The failures that a hypothesis explains only because of one member.
#[derive(Default)]
pub(super) struct Contribution {
    pub total_count: usize,
    exact_count: usize,
    /// Excludes failures that the member allows and does not require.
    required_count: usize,
}

impl Score {
    pub(super) fn new(hypothesis: Hypothesis) -> Self {
        Self {
            hypothesis,
            ..Self::default()
        }
    }

    /// Adds the evidence that has no match yet. Returns false as soon as `is_viable` does.
    pub(super) fn add_evidence(
        &mut self,
        kata: &Kata,
        evidence: &[Evidence],
        is_viable: impl Fn(&Self) -> bool,
    ) -> bool {
        for item in &evidence[self.matches.len()..] {
            self.add_match(
                self.hypothesis.compare_result(kata, &item.result),
                item.reliability,
            );
            if !is_viable(self) {
                return false;
            }
        }
        true
    }

    fn add_match(&mut self, prediction_match: PredictionMatch, reliability: Reliability) {
        self.matches.push(prediction_match);
        self.explained_count += usize::from(prediction_match.explains_failure());
        self.disagreement_count += usize::from(prediction_match.is_disagreement());
        if reliability == Reliability::Extreme {
            return;
        }
        self.ordinary_count += 1;
        let is_excused = reliability == Reliability::Ambiguous && self.has_reliable_match;
        match prediction_match {
            PredictionMatch::Conflict => self.conflict_count += 1,
            _ if prediction_match.is_disagreement() && is_excused => self.ambiguous_count += 1,
            PredictionMatch::Contradiction => self.contradiction_count += 1,
            PredictionMatch::UnpredictedFailure => self.unpredicted_count += 1,
            PredictionMatch::DifferentFailure => self.different_count += 1,
            PredictionMatch::UnexpectedPass => self.unexpected_pass_count += 1,
            PredictionMatch::PredictedPass => self.predicted_pass_count += 1,
            PredictionMatch::PossibleFailure | PredictionMatch::PredictedFailure => {
                self.unspecified_count += 1;
            }
            PredictionMatch::ExactFailure => {
                self.exact_count += 1;
                self.has_reliable_match |= reliability == Reliability::Reliable;
            }
            PredictionMatch::NoPrediction => {}
        }
    }

    /// The failures that it does not explain, and that neither ties nor an extreme setting excuse.
    pub(super) fn count_unexplained(&self) -> usize {
        self.unpredicted_count + self.different_count
    }

    /// Returns false if the results so far rule the hypothesis out. A mistake such as a mask can
    /// create ties, and another fault can overlap, so some failures may differ from the prediction.
    pub(super) fn is_plausible(&self) -> bool {
        self.contradiction_count == 0
            && self.exact_count >= 2 * self.different_count
            && (self.explained_count > 0 || self.disagreement_count == 0)
    }

    /// Returns true for a combination that mostly predicts unspecified failures, which fit any fault.
    pub(super) fn is_vague(&self) -> bool {
        self.hypothesis.members.len() > 1
            && self.unspecified_count + 3 * self.unexpected_pass_count
                > self.exact_count + self.predicted_pass_count
    }

    /// The results that it does not predict exactly.
    pub(super) fn count_inexact(&self) -> usize {
        self.disagreement_count + self.unspecified_count + self.unexpected_pass_count
    }

    /// The best hypothesis has the smallest key.
    pub(super) fn sort_key(&self) -> impl Ord + use<> {
        (
            self.compute_cost(),
            Reverse(self.exact_count),
            self.unexpected_pass_count,
            self.hypothesis.list_precedences(),
        )
    }

    /// The leading part of `sort_key`, which further evidence can only raise.
    pub(super) fn compute_cost(&self) -> impl Ord + Copy + use<> {
        (self.disagreement_count, self.hypothesis.members.len())
    }

    /// Returns true if `evidence` justifies naming every member.
    pub(super) fn is_convincing(&self, kata: &Kata, evidence: &[Evidence]) -> bool {
        if !self.is_plausible()
            || self.explained_count
                < self
                    .unexpected_pass_count
                    .max(self.ambiguous_count)
                    .max(2 * self.conflict_count)
                    .max(1)
        {
            return false;
        }
        let is_single = self.hypothesis.members.len() == 1;
        let is_complete = self.count_unexplained() == 0
            || is_single
                && self.unpredicted_count == 0
                && self.exact_count >= 4 * self.different_count;
        self.hypothesis.members.iter().all(|member| {
            let contribution = self.compute_contribution(kata, *member, evidence);
            let is_generic = kata.is_generic_mistake(member.mistake);
            if (is_generic || !is_complete) && self.needs_other_variant(kata, *member, evidence) {
                return false;
            }
            if is_complete {
                // Among so many variants, one often fits the counts of a single case by chance.
                let min_count = if is_generic && kata.is_sampler() {
                    2
                } else {
                    1
                };
                return contribution.total_count >= min_count;
            }
            let is_part_of_other_error =
                contribution.exact_count == 0 && self.leaves_same_error_unexplained(evidence);
            !is_part_of_other_error && self.is_significant(&contribution, is_generic)
        })
    }

    /// Returns true if it explains an error, and not another one from the same line. One unknown
    /// fault then causes both, and the inputs that this hypothesis predicts are only some of its own.
    fn leaves_same_error_unexplained(&self, evidence: &[Evidence]) -> bool {
        let list_errors = |is_explained: bool| {
            let pairs = evidence.iter().zip(&self.matches);
            pairs
                .filter(move |(_, other)| other.explains_failure() == is_explained)
                .filter_map(|(item, _)| item.result.error())
        };
        list_errors(true)
            .any(|explained| list_errors(false).any(|other| other.has_same_origin(explained)))
    }

    /// Returns true if another variant of `member` explains a failure that `member` does not. A
    /// clamp that needs a new bound for each input is only imitating some other fault.
    fn needs_other_variant(&self, kata: &Kata, member: Variant, evidence: &[Evidence]) -> bool {
        let others = self.hypothesis.without_member(member);
        for (item, prediction_match) in evidence.iter().zip(&self.matches) {
            if item.reliability != Reliability::Reliable || !prediction_match.is_disagreement() {
                continue;
            }
            for mutation in member.mistake.variants() {
                let hypothesis = others
                    .with_member(Variant { mutation, ..member })
                    .expect("the mistake was removed");
                if hypothesis.compare_result(kata, &item.result) == PredictionMatch::ExactFailure {
                    return true;
                }
            }
        }
        false
    }

    /// Returns true if the fault that remains unexplained is unlikely to have caused the failures
    /// of `contribution` too.
    fn is_significant(&self, contribution: &Contribution, is_generic: bool) -> bool {
        let unexplained_count = self.count_unexplained();
        let other_count = self
            .ordinary_count
            .saturating_sub(contribution.total_count)
            .max(unexplained_count);
        let background_rate = (unexplained_count + 1) as f64 / (other_count + 2) as f64;
        if contribution.required_count < 2
            || background_rate.powf(contribution.required_count as f64)
                > MAX_COINCIDENCE_PROBABILITY
        {
            return false;
        }
        if contribution.exact_count >= 2 * unexplained_count {
            return true;
        }
        // A generic mistake has so many variants that one of them often fits a part of any fault.
        !is_generic
            && background_rate <= MAX_BACKGROUND_FAILURE_RATE
            && (contribution.exact_count >= 2 || self.unexpected_pass_count == 0)
    }

    fn is_unspecified_alone(&self, kata: &Kata, member: Variant, result: &CaseResult) -> bool {
        self.hypothesis.members.len() == 1
            || matches!(
                Hypothesis {
                    members: vec![member]
                }
                .compare_result(kata, result),
                PredictionMatch::PossibleFailure | PredictionMatch::PredictedFailure
            )
    }

    pub(super) fn compute_contribution(
        &self,
        kata: &Kata,
        member: Variant,
        evidence: &[Evidence],
    ) -> Contribution {
        let others = self.hypothesis.without_member(member);
        let mut contribution = Contribution::default();
        let mut refined_count = 0;
        for (item, &prediction_match) in evidence.iter().zip(&self.matches) {
            if !prediction_match.explains_failure() {
                continue;
            }
            let is_exact = prediction_match == PredictionMatch::ExactFailure;
            // Two mistakes with definite results can combine into an unspecified failure anywhere.
            if !is_exact && !self.is_unspecified_alone(kata, member, &item.result) {
                continue;
            }
            let is_needed = match others.compare_with_rounding(kata, &item.result) {
                PredictionMatch::UnpredictedFailure => true,
                // Ties can change a failure, and an unspecified one fits any change but an error.
                PredictionMatch::DifferentFailure | PredictionMatch::Contradiction if is_exact => {
                    refined_count += usize::from(item.reliability == Reliability::Ambiguous);
                    item.reliability == Reliability::Reliable
                }
                PredictionMatch::DifferentFailure => has_no_usable_answer(&item.result),
                _ => false,
            };
            if is_needed {
                contribution.total_count += 1;
                contribution.exact_count += usize::from(is_exact);
                contribution.required_count +=
                    usize::from(prediction_match >= PredictionMatch::PredictedFailure);
            }
        }
        // One match on an ambiguous input can be due to a choice among ties.
        if refined_count >= 2 {
            contribution.total_count += refined_count;
        }
        contribution
    }
}
