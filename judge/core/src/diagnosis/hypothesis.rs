//! A set of mistakes that a solution may be making at once, each in one particular way.

use itertools::Itertools;
use judge_driver::Value;

use super::prediction_match::{PredictionMatch, compare_prediction, lacks_invalid_sequence};
use crate::check::Case;
use crate::check::case_result::CaseResult;
use crate::check::domain::InputDomain;
use crate::input::Input;
use crate::input::param::is_fraction;
use crate::kata::Kata;
use crate::mistake::{Mistake, Mutation, Prediction, existing_code};

/// One way to make one mistake.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub mistake: &'static Mistake,
    pub mutation: &'static Mutation,
    /// The position among the kata's variants. The lower one is named if two fit equally well.
    pub precedence: usize,
}

/// Lists the variants of every mistake that a function with this `domain` can make.
pub(super) fn list_variants(domain: InputDomain) -> Vec<Variant> {
    let mut mistakes = domain.kata.list_mistakes().collect_vec();
    if let Some(narrowing) = domain.narrowing {
        mistakes.retain(|mistake| !narrowing.inapplicable_mistakes.contains(&mistake.id));
        mistakes.extend(existing_code::find_model_mistake(narrowing));
    }
    let mut variants = Vec::new();
    for mistake in mistakes {
        for mutation in mistake.variants() {
            variants.push(Variant {
                mistake,
                mutation,
                precedence: variants.len(),
            });
        }
    }
    variants
}

/// The default hypothesis is that the solution is right.
#[derive(Clone, Default)]
pub(super) struct Hypothesis {
    /// In order of precedence, with distinct mistake ids.
    pub members: Vec<Variant>,
}

impl Hypothesis {
    /// Returns `None` if a member has the mistake of `variant` already.
    pub(super) fn with_member(&self, variant: Variant) -> Option<Self> {
        if self.list_ids().contains(&variant.mistake.id) {
            return None;
        }
        let mut members = self.members.clone();
        members.push(variant);
        members.sort_by_key(|member| member.precedence);
        Some(Self { members })
    }

    pub(super) fn without_member(&self, variant: Variant) -> Self {
        let mut members = self.members.clone();
        members.retain(|member| member.precedence != variant.precedence);
        Self { members }
    }

    pub(super) fn list_ids(&self) -> Vec<&'static str> {
        self.members
            .iter()
            .map(|member| member.mistake.id)
            .sorted()
            .collect()
    }

    pub(super) fn list_precedences(&self) -> Vec<usize> {
        self.members
            .iter()
            .map(|member| member.precedence)
            .collect()
    }

    pub(super) fn predict(&self, kata: &Kata, case: &Case) -> Prediction {
        self.predict_with_input(kata, case, &case.input)
    }

    fn predict_with_input(&self, kata: &Kata, case: &Case, input: &Input) -> Prediction {
        case.map_to_outcomes(self.predict_unmapped(kata, input))
    }

    /// For a sampler of sequences, this returns the sequences themselves.
    fn predict_unmapped(&self, kata: &Kata, input: &Input) -> Prediction {
        let mutations = self
            .members
            .iter()
            .map(|member| member.mutation)
            .collect_vec();
        kata.predict(&mutations, input)
    }

    /// Like [`Self::compare_result`], but if a running total lands on the threshold, the solution's
    /// rounding may put it on either side.
    pub(super) fn compare_with_rounding(
        &self,
        kata: &Kata,
        result: &CaseResult,
    ) -> PredictionMatch {
        let mut best_match = self.compare_result(kata, result);
        let input = &result.case.input;
        let Some(threshold) = input.get_mass_threshold() else {
            return best_match;
        };
        if !result.is_failure()
            || !best_match.is_disagreement()
            || !is_fraction(threshold.value)
            || threshold.value < 1.0 && !depends_on_rounding(kata, &result.case)
        {
            return best_match;
        }
        for sign in [-1.0, 1.0] {
            let shift =
                |value: f64| (value * (1.0 + sign * input.compute_tolerance().margin)).min(1.0);
            let value = match &input[threshold.name] {
                Value::Vector(values) => Value::Vector(values.iter().copied().map(shift).collect()),
                value => Value::Number(shift(value.number())),
            };
            let prediction = self.predict_with_input(
                kata,
                &result.case,
                &input.with_argument(threshold.name, value),
            );
            best_match = best_match.max(compare_prediction(kata, &prediction, result));
        }
        best_match
    }

    pub(super) fn compare_result(&self, kata: &Kata, result: &CaseResult) -> PredictionMatch {
        let prediction = self.predict_unmapped(kata, &result.case.input);
        let lacks_example = lacks_invalid_sequence(&prediction, result);
        let prediction = result.case.map_to_outcomes(prediction);
        let mut best_match = compare_prediction(kata, &prediction, result);
        if lacks_example {
            best_match = best_match.min(PredictionMatch::DifferentFailure);
        }
        // These predictions hide those of the other members, which may be the ones that show.
        let is_inconclusive = matches!(
            prediction,
            Prediction::Maybe(_) | Prediction::CorrelatedRows | Prediction::IdenticalRows
        );
        if is_inconclusive && self.members.len() > 1 && result.is_failure() {
            for member in &self.members {
                best_match =
                    best_match.max(self.without_member(*member).compare_result(kata, result));
            }
        }
        best_match
    }
}

/// Returns true if rounding may decide how many tokens the cut keeps.
fn depends_on_rounding(kata: &Kata, case: &Case) -> bool {
    let answer_distribution = kata.compute_answer_distribution(&case.input);
    let mut rows = case
        .expected_distributions()
        .iter()
        .chain(&answer_distribution);
    kata.is_sequence_sampler() || rows.any(|row| row.min_kept_count < row.max_kept_count)
}
