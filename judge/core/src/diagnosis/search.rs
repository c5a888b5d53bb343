//! Finds the hypotheses that fit a run's results: single mistakes first, and then combinations.

use std::collections::HashSet;

use itertools::Itertools;

use super::hypothesis::{Hypothesis, Variant};
use super::prediction_match::PredictionMatch;
use super::score::{Evidence, Score};
use crate::input::CountRole;
use crate::kata::Kata;
use crate::mistake::replace_same_stage;

const MAX_MEMBER_COUNT: usize = 3;
/// The number of hypotheses of each size that get a further member.
const MAX_EXTENDED_COUNT: usize = 5;
/// The number of unexplained failures on which the first member is tried, and each further one.
const FIRST_TARGET_COUNT: usize = 8;
const FURTHER_TARGET_COUNT: usize = 3;
/// Two mistakes can cancel on a few inputs, which then contradict each of them alone.
const MAX_CANCELLED_COUNT: usize = 3;
/// Limits the predictions on targets. One costs its elements plus `PREDICTION_OVERHEAD`.
const PREDICTION_BUDGET: usize = 2_500_000;
const PAIR_BUDGET: usize = 500_000;
const PREDICTION_OVERHEAD: usize = 40;

/// Returns the scores of the single variants that predict a failure wherever `evidence` has one.
pub(super) fn fit_single_mistakes(
    kata: &Kata,
    variants: &[Variant],
    evidence: &[Evidence],
) -> Vec<Score> {
    let max_different_count = evidence
        .iter()
        .filter(|item| item.result.is_failure())
        .count()
        / 3;
    let is_viable = |score: &Score| {
        score.contradiction_count + score.unpredicted_count == 0
            && score.different_count <= max_different_count
    };
    let mut scores = Vec::new();
    for variant in variants {
        let mut score = Score::new(Hypothesis {
            members: vec![*variant],
        });
        if score.add_evidence(kata, evidence, is_viable) && score.is_plausible() {
            scores.push(score);
        }
    }
    scores.sort_by_key(Score::sort_key);
    scores
}

/// A beam search that adds one member at a time, each of which must explain a further failure.
pub(super) struct Composer<'a> {
    kata: &'a Kata,
    variants: &'a [Variant],
    evidence: &'a [Evidence<'a>],
    remaining_budget: usize,
    /// The members of each hypothesis that has been scored.
    visited: HashSet<Vec<usize>>,
}

impl<'a> Composer<'a> {
    pub(super) fn new(
        kata: &'a Kata,
        variants: &'a [Variant],
        evidence: &'a [Evidence<'a>],
    ) -> Self {
        Self {
            kata,
            variants,
            evidence,
            remaining_budget: PREDICTION_BUDGET,
            visited: HashSet::new(),
        }
    }

    /// Returns the plausible hypotheses that include `base`, which may be empty.
    pub(super) fn compose_mistakes(mut self, base: Hypothesis) -> Vec<Score> {
        let initial_count = base.members.len();
        let mut base = Score::new(base);
        base.add_evidence(self.kata, self.evidence, |_| true);
        let mut frontier = vec![base.clone()];
        let mut scores = Vec::new();
        for _ in initial_count..MAX_MEMBER_COUNT {
            let mut extensions = Vec::new();
            for base in &frontier {
                extensions.extend(self.list_extensions(base));
                if extensions.iter().any(|score| score.count_inexact() == 0) {
                    break;
                }
            }
            frontier = select_frontier(&extensions);
            scores.extend(extensions.into_iter().filter(Score::is_plausible));
        }
        if initial_count == 0 && scores.iter().all(|score| score.count_unexplained() > 0) {
            scores.extend(self.list_overlapping_pairs(&base));
        }
        scores
    }

    /// Two mistakes that both show on nearly every input explain no failure alone, so the search by
    /// one member at a time has nothing to rank them by. This tries each pair on one failure.
    fn list_overlapping_pairs(&mut self, base: &Score) -> Vec<Score> {
        let mut targets = self.select_targets(base);
        targets.retain(|target| target.result.error().is_none());
        // On the smallest inputs, many pairs have the same result.
        let Some(target) = targets.get(targets.len() / 2) else {
            return Vec::new();
        };
        let mut candidates = self.variants.to_vec();
        candidates.retain(|variant| {
            let hypothesis = Hypothesis {
                members: vec![*variant],
            };
            !self.kata.is_generic_mistake(variant.mistake)
                && hypothesis.compare_result(self.kata, &target.result)
                    == PredictionMatch::DifferentFailure
        });
        self.remaining_budget = PAIR_BUDGET;
        let mut scores = Vec::new();
        for [first, second] in candidates.into_iter().array_combinations() {
            let hypothesis = Hypothesis {
                members: vec![first, second],
            };
            if first.mistake.id == second.mistake.id
                || replace_same_stage(first.mutation, second.mutation)
                || self.compare_targets(&hypothesis, &[target]) != [PredictionMatch::ExactFailure]
                || !self.visited.insert(hypothesis.list_precedences())
            {
                continue;
            }
            let mut score = Score::new(hypothesis);
            let is_viable =
                |score: &Score| score.contradiction_count + score.count_unexplained() == 0;
            if score.add_evidence(self.kata, self.evidence, is_viable) && !score.is_vague() {
                scores.push(score);
            }
        }
        scores
    }

    fn list_extensions(&mut self, base: &Score) -> Vec<Score> {
        let is_first_member = base.hypothesis.members.is_empty();
        let targets = self.select_targets(base);
        let mut extensions = Vec::new();
        for variant in self.variants {
            let Some(hypothesis) = base.hypothesis.with_member(*variant) else {
                continue;
            };
            let matches = self.compare_targets(&hypothesis, &targets);
            // If two mistakes show on every input, neither explains any failure alone.
            let is_always_active = is_first_member
                && !matches.is_empty()
                && matches
                    .iter()
                    .all(|other| *other == PredictionMatch::DifferentFailure);
            let is_promising =
                is_always_active || matches.iter().any(|other| other.explains_failure());
            if !is_promising || !self.visited.insert(hypothesis.list_precedences()) {
                continue;
            }
            let mut score = Score::new(hypothesis);
            let is_viable = |score: &Score| {
                score.contradiction_count <= MAX_CANCELLED_COUNT
                    && (is_first_member || score.disagreement_count < base.disagreement_count)
            };
            if score.add_evidence(self.kata, self.evidence, is_viable) && !score.is_vague() {
                extensions.push(score);
            }
        }
        extensions
    }

    /// Returns a few failures that `base` does not explain, spread over the smaller ones.
    fn select_targets(&self, base: &Score) -> Vec<&'a Evidence<'a>> {
        let target_count = if base.hypothesis.members.is_empty() {
            FIRST_TARGET_COUNT
        } else {
            FURTHER_TARGET_COUNT
        };
        let mut failures = Vec::new();
        for (item, prediction_match) in self.evidence.iter().zip(&base.matches) {
            if item.result.is_failure() && *prediction_match <= PredictionMatch::DifferentFailure {
                failures.push(item);
            }
        }
        let stride = (failures.len() / (target_count + 1)).max(1);
        failures
            .into_iter()
            .step_by(stride)
            .take(target_count)
            .collect()
    }

    /// Stops at the first target that is explained, or that the budget does not cover.
    fn compare_targets(
        &mut self,
        hypothesis: &Hypothesis,
        targets: &[&Evidence],
    ) -> Vec<PredictionMatch> {
        let mut matches = Vec::new();
        for target in targets {
            let step_count = target.result.case.input.get_count(CountRole::StepCount);
            let cost = target.element_count + step_count * PREDICTION_OVERHEAD;
            let Some(remaining_budget) = self.remaining_budget.checked_sub(cost) else {
                break;
            };
            self.remaining_budget = remaining_budget;
            let prediction_match = hypothesis.compare_result(self.kata, &target.result);
            matches.push(prediction_match);
            if prediction_match.explains_failure() {
                break;
            }
        }
        matches
    }
}

/// Returns the most exact of `scores`, at most two for each set of mistakes, down to the first that
/// needs no further member.
fn select_frontier(scores: &[Score]) -> Vec<Score> {
    let mut frontier: Vec<Score> = Vec::new();
    for score in scores.iter().sorted_by_key(|score| score.count_inexact()) {
        if score.disagreement_count == 0 || frontier.len() == MAX_EXTENDED_COUNT {
            break;
        }
        let ids = score.hypothesis.list_ids();
        let same_count = frontier
            .iter()
            .filter(|other| other.hypothesis.list_ids() == ids)
            .count();
        if same_count < 2 {
            frontier.push(score.clone());
        }
    }
    frontier
}

/// Adds the rest of `evidence` to the scores that can still be the best, and returns the best one
/// that is convincing. Predictions on large inputs are slow, so this makes as few as it can.
pub(super) fn select_best_score(
    kata: &Kata,
    scores: Vec<Score>,
    evidence: &[Evidence],
) -> Option<Score> {
    let mut best_score: Option<Score> = None;
    for mut score in scores.into_iter().sorted_by_key(Score::sort_key) {
        let can_win = |score: &Score| {
            best_score.as_ref().is_none_or(|best| {
                let is_rival = best.hypothesis.list_ids() != score.hypothesis.list_ids();
                score.compute_cost() < best.compute_cost()
                    || is_rival && score.compute_cost() == best.compute_cost()
            })
        };
        let is_viable = |score: &Score| score.is_plausible() && can_win(score);
        if is_viable(&score)
            && score.add_evidence(kata, evidence, is_viable)
            && best_score
                .as_ref()
                .is_none_or(|best| score.sort_key() < best.sort_key())
            && score.is_convincing(kata, evidence)
        {
            best_score = Some(score);
        }
    }
    best_score
}
