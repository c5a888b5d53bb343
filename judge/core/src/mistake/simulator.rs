//! Runs the stages of decoding, any of which a mutation may replace.

use std::any::Any;

use decoding_reference::softmax;

use super::arguments::DecodeArgs;
use super::stages::{compute_stable_softmax, renormalise_tokens, truncate_top_k, truncate_top_p};
use super::{Mutation, Prediction, WeightedTokens};
use crate::input::Input;
use crate::math::{WeightedToken, enumerate_weights};

/// A kata's algorithm, written in terms of the stages of a [`Simulator`].
pub(crate) type Simulation = fn(&Input, Simulator) -> StageResult<Prediction>;

/// The output of a stage, or the final prediction if the call cannot continue.
pub(crate) type StageResult<T = WeightedTokens> = Result<T, Prediction>;

/// The order in which a sampler accumulates the weights of the kept tokens.
#[derive(Clone, Copy)]
pub(crate) enum ScanOrder {
    ByRank,
    ByIndex,
    /// By index over the whole vocabulary, with weight 0 for the truncated tokens.
    Dense,
}

impl ScanOrder {
    pub(super) const ALL: [Self; 3] = [Self::ByRank, Self::ByIndex, Self::Dense];
}

/// Maps the temperature to the one that divides the logits.
pub(super) struct EffectiveTemperature(pub Box<dyn Fn(f64) -> f64 + Send + Sync>);

/// Reorders the ranking before its running total is taken.
pub(super) struct RankingOrder(pub fn(&mut [WeightedToken]));

/// A draw that selects no position with more than this probability is certain to crash in a check.
pub(super) const CERTAIN_CRASH_PROBABILITY: f64 = 0.05;
/// Less unassigned probability than this is rounding error.
const NEGLIGIBLE_PROBABILITY: f64 = 1e-9;

#[derive(Clone, Copy)]
pub(crate) struct Simulator<'a> {
    pub mutations: &'a [&'a Mutation],
}

impl<'a> Simulator<'a> {
    pub(crate) const UNMUTATED: Self = Self { mutations: &[] };

    pub(super) fn new(mutations: &'a [&'a Mutation]) -> Self {
        Self { mutations }
    }

    fn find_mutation(self, is_stage: fn(&Mutation) -> bool) -> Option<&'a Mutation> {
        self.mutations
            .iter()
            .copied()
            .find(|mutation| is_stage(mutation))
    }

    /// Returns the value of the variation point `T`, or `None` if no mutation sets it.
    pub(crate) fn get_variation<T: Any>(self) -> Option<&'a T> {
        self.mutations.iter().find_map(|mutation| match mutation {
            Mutation::Variation(value) => value.downcast_ref(),
            _ => None,
        })
    }

    pub(crate) fn compute_softmax(self, logits: &[f64], temperature: f64) -> StageResult<Vec<f64>> {
        let effective_temperature = self
            .get_variation()
            .map(|EffectiveTemperature(map_temperature)| map_temperature(temperature));
        let mutation = self.find_mutation(|mutation| matches!(mutation, Mutation::Softmax(_)));
        let probs = match (mutation, effective_temperature) {
            (Some(Mutation::Softmax(mutated)), _) => {
                mutated(logits, effective_temperature.unwrap_or(temperature))
            }
            (_, Some(temperature)) => compute_stable_softmax(logits, temperature),
            _ => softmax(logits, temperature).map_err(|_| Prediction::UnspecifiedFailure)?,
        };
        if probs.iter().any(|prob| !prob.is_finite()) || probs.iter().all(|prob| *prob <= 0.0) {
            return Err(Prediction::UnspecifiedFailure);
        }
        Ok(probs)
    }

    pub(crate) fn truncate_top_k(self, ranking: WeightedTokens, k: usize) -> StageResult {
        match self.find_mutation(|mutation| matches!(mutation, Mutation::TopK(_))) {
            Some(Mutation::TopK(mutated)) => mutated(ranking, k),
            _ => Ok(truncate_top_k(ranking, k)),
        }
    }

    pub(crate) fn truncate_top_p(self, mut ranking: WeightedTokens, p: f64) -> StageResult {
        if ranking.is_empty() {
            return Ok(ranking);
        }
        if let Some(RankingOrder(reorder)) = self.get_variation() {
            reorder(&mut ranking);
        }
        match self.find_mutation(|mutation| matches!(mutation, Mutation::TopP(_))) {
            Some(Mutation::TopP(mutated)) => mutated(ranking, p),
            _ => Ok(truncate_top_p(ranking, p)),
        }
    }

    /// Maps the result of a truncation back to token indices.
    pub(crate) fn relabel_tokens(self, probs: &[f64], kept: WeightedTokens) -> WeightedTokens {
        match self.find_mutation(|mutation| matches!(mutation, Mutation::Relabel(_))) {
            Some(Mutation::Relabel(mutated)) => mutated(probs, kept),
            _ => kept,
        }
    }

    /// Returns, for each token of `probs`, the probability that a draw from `kept` selects it.
    pub(crate) fn compute_draw_probs(
        self,
        probs: &[f64],
        kept: WeightedTokens,
    ) -> StageResult<Vec<f64>> {
        let vocabulary_size = probs.len();
        let mut kept = self.relabel_tokens(probs, kept);
        kept.retain(|entry| entry.token < vocabulary_size || entry.weight > 0.0);
        let is_out_of_range = kept.iter().any(|entry| entry.token >= vocabulary_size);
        if is_out_of_range || !kept.iter().any(|entry| entry.weight > 0.0) {
            return Err(Prediction::UnspecifiedFailure);
        }
        let Some(Mutation::Draw(scan_order, mutated)) =
            self.find_mutation(|mutation| matches!(mutation, Mutation::Draw(..)))
        else {
            return Ok(scatter_weights(&renormalise_tokens(kept), vocabulary_size));
        };
        match scan_order {
            ScanOrder::ByRank => {}
            ScanOrder::ByIndex => kept.sort_by_key(|entry| entry.token),
            ScanOrder::Dense => kept = enumerate_weights(scatter_weights(&kept, vocabulary_size)),
        }
        let weights: Vec<f64> = kept.iter().map(|entry| entry.weight).collect();
        let position_probs = mutated(&weights);

        // With this probability, the scan passes its last position without selecting one.
        let overrun_probability = 1.0 - position_probs.iter().sum::<f64>();
        if overrun_probability.is_nan() || position_probs.is_empty() {
            return Err(Prediction::Unknown);
        }
        if overrun_probability > CERTAIN_CRASH_PROBABILITY {
            return Err(Prediction::Crash);
        }
        if overrun_probability > NEGLIGIBLE_PROBABILITY {
            return Err(Prediction::Crash.or_correct());
        }
        for (entry, probability) in kept.iter_mut().zip(position_probs) {
            entry.weight = probability;
        }
        Ok(scatter_weights(&kept, vocabulary_size))
    }

    /// Wraps [`Self::compute_draw_probs`] in a prediction with one row.
    pub(crate) fn predict_draw(
        self,
        probs: &[f64],
        kept: WeightedTokens,
    ) -> StageResult<Prediction> {
        let draw_probs = self.compute_draw_probs(probs, kept)?;
        Ok(Prediction::Distribution(vec![draw_probs]))
    }

    /// Returns the function from a context to log-probabilities that a decoding loop calls.
    pub(crate) fn wrap_model(self, args: DecodeArgs) -> impl Fn(&[usize]) -> Vec<f64> {
        move |context| match self.find_mutation(|mutation| matches!(mutation, Mutation::Context(_)))
        {
            Some(Mutation::Context(mutated)) => {
                let generated_tokens = &context[args.prompt.len()..];
                args.model
                    .get_log_probabilities(&mutated(args.prompt, generated_tokens))
                    .to_vec()
            }
            _ => args.model.get_log_probabilities(context).to_vec(),
        }
    }
}

/// Builds a dense vector. The weights of entries with the same token are added.
fn scatter_weights(entries: &[WeightedToken], vocabulary_size: usize) -> Vec<f64> {
    let mut weights = vec![0.0; vocabulary_size];
    for entry in entries {
        weights[entry.token] += entry.weight;
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::rank_tokens;

    const PROBS: [f64; 3] = [0.125, 0.25, 0.625];

    fn draw_from_top_two(mutation: &Mutation) -> StageResult<Vec<f64>> {
        Simulator::new(&[mutation])
            .compute_draw_probs(&PROBS, truncate_top_k(rank_tokens(&PROBS), 2))
    }

    #[test]
    fn scan_order_determines_the_token_at_position_zero() {
        let results = ScanOrder::ALL.map(|scan_order| {
            draw_from_top_two(&Mutation::Draw(
                scan_order,
                Box::new(|weights| crate::mistake::stages::encode_one_hot(weights.len(), Some(0))),
            ))
        });
        let expected = [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]];
        assert_eq!(results, expected.map(|probs| Ok(probs.to_vec())));
    }

    #[test]
    fn unassigned_probability_predicts_a_crash() {
        let draw_with_sum = |sum: f64| {
            draw_from_top_two(&Mutation::Draw(
                ScanOrder::ByRank,
                Box::new(move |_| vec![sum, 0.0]),
            ))
        };
        assert_eq!(draw_with_sum(0.9), Err(Prediction::Crash));
        assert_eq!(draw_with_sum(0.99), Err(Prediction::Crash.or_correct()));
        assert_eq!(draw_with_sum(f64::NAN), Err(Prediction::Unknown));
    }
}
