//! Temperature, top-k, top-p and the draw, in that order.

mod mistakes;

use decoding_reference::{Distribution, pipeline, sample, softmax};

use super::temperature::format_logit_value;
use super::truncation_range::compute_range_near;
use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::ReturnType;
use crate::input::param::{LOGITS, is_temperature};
use crate::input::{Input, Param, StageOrder};
use crate::math::rank_tokens;
use crate::mistake::stages::{renormalise_tokens, replace_weights, sum_weights, truncate_top_k};
use crate::mistake::{Prediction, Simulator, StageResult, WeightedTokens};
use crate::stats::ExpectedDistribution;

pub(super) const TEMPERATURE: Param = Param::number(
    "temperature",
    "0, or 1e-6 to 1e6",
    |temperature| temperature == 0.0 || is_temperature(temperature),
    0.3..=2.5,
);
pub(super) const K: Param = Param::count("k", 0, 0..=7);
pub(super) const P: Param = Param::fraction("p");

pub(super) static KATA: Kata = Kata {
    name: "pipeline",
    function: "sample",
    params: &[LOGITS, TEMPERATURE, K, P],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| vec![compute_expected_distribution(input)],
        draw: |input, rng| {
            let args = PipelineArgs::from_input(input);
            sample(args.logits, args.temperature, args.k, args.p, rng)
        },
    },
    simulate,
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks {
        is_ambiguous: |input| PipelineArgs::from_input(input).p == 1.0,
        format_template_value: format_logit_value,
        compute_candidate_mass,
        get_top_p: |input| Some(PipelineArgs::from_input(input).p),
        ..Hooks::DEFAULT
    },
};

/// Probabilities within this relative difference are tied, because a solution may rank in `f32`.
const TIE_TOLERANCE: f64 = 2.4e-7;

#[derive(Clone, Copy)]
struct PipelineArgs<'a> {
    logits: &'a [f64],
    /// 0 selects greedy decoding.
    temperature: f64,
    /// 0 disables top-k.
    k: usize,
    p: f64,
    stage_order: StageOrder,
}

impl<'a> PipelineArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            logits: input["logits"].vector(),
            temperature: input["temperature"].number(),
            k: input["k"].count(),
            p: input["p"].number(),
            stage_order: input.stage_order,
        }
    }

    fn is_greedy(self) -> bool {
        self.temperature == 0.0
    }

    /// Returns the number of tokens that remain after top-k.
    fn count_candidates(self) -> usize {
        match self.k {
            0 => self.logits.len(),
            k => k.min(self.logits.len()),
        }
    }

    /// Returns the settings of the stages that precede top-p. A later stage is neutral.
    fn get_settings_before_top_p(mut self) -> Self {
        if self.stage_order.top_p_precedes_temperature {
            self.temperature = 1.0;
        }
        if self.stage_order.top_p_precedes_top_k {
            self.k = 0;
        }
        self
    }

    /// Returns the reference's distribution, with `p` in place of `self.p`.
    fn compute_distribution(self, p: f64) -> Distribution {
        if self.stage_order == StageOrder::default() || self.is_greedy() {
            return expect_valid(pipeline(self.logits, self.temperature, self.k, p));
        }
        // Every stage preserves the ranking, so top-p only determines how many tokens remain.
        let earlier = self.get_settings_before_top_p();
        let nucleus = expect_valid(pipeline(self.logits, earlier.temperature, earlier.k, p));
        let mut kept_count = self.count_candidates();
        if p < 1.0 {
            kept_count = kept_count.min(nucleus.entries().len());
        }
        expect_valid(pipeline(self.logits, self.temperature, kept_count, 1.0))
    }
}

/// Returns the probability with which the reference draws each token.
pub(super) fn compute_reference_probs(input: &Input) -> Vec<f64> {
    let args = PipelineArgs::from_input(input);
    args.compute_distribution(args.p)
        .to_dense(args.logits.len())
}

pub(super) fn compute_expected_distribution(input: &Input) -> ExpectedDistribution {
    let args = PipelineArgs::from_input(input);
    if args.is_greedy() {
        return ExpectedDistribution::untruncated(&compute_reference_probs(input));
    }
    let probs = expect_valid(softmax(args.logits, args.temperature));
    let mut tolerance = input.compute_tolerance();
    tolerance.tie_width = tolerance.tie_width.max(TIE_TOLERANCE);
    let mut range = compute_range_near(args.p, tolerance.margin, |p| args.compute_distribution(p));
    if tolerance.allows_any_boundary && args.count_candidates() < probs.len() {
        // Tied tokens that top-k keeps add to the mass which top-p measures.
        let k = count_top_k_with_ties(&probs, args.k, tolerance.tie_width);
        if k > args.k {
            let p = (args.p + tolerance.margin).min(1.0);
            range.widest = PipelineArgs { k, ..args }.compute_distribution(p);
        }
    }
    ExpectedDistribution::with_tolerance(tolerance, probs, range)
}

/// Counts the `k` most probable tokens and those within the relative `tie_width` of the last one.
fn count_top_k_with_ties(probs: &[f64], k: usize, tie_width: f64) -> usize {
    let mut partitioned = probs.to_vec();
    let (_, last_prob, _) = partitioned.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a));
    let min_prob = *last_prob * (1.0 - tie_width);
    probs.iter().filter(|prob| **prob >= min_prob).count()
}

fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let args = PipelineArgs::from_input(input);
    if args.is_greedy() {
        return Ok(Prediction::Correct);
    }
    let earlier = args.get_settings_before_top_p();
    let mut probs = simulator.compute_softmax(args.logits, earlier.temperature)?;
    let mut kept = simulate_top_k(simulator, rank_tokens(&probs), earlier.k)?;
    if args.p < 1.0 {
        kept = simulator.truncate_top_p(kept, args.p)?;
    }
    if args.stage_order.top_p_precedes_temperature {
        probs = simulator.compute_softmax(args.logits, args.temperature)?;
        kept = replace_weights(kept, &probs);
    }
    if args.stage_order.top_p_precedes_top_k {
        kept = simulate_top_k(simulator, kept, args.k)?;
    }
    simulator.predict_draw(&probs, kept)
}

/// Truncates `ranking` unless `k` is 0, and renormalises it.
fn simulate_top_k(simulator: Simulator, mut ranking: WeightedTokens, k: usize) -> StageResult {
    if k > 0 && !ranking.is_empty() {
        ranking = simulator.truncate_top_k(ranking, k)?;
    }
    if !ranking.iter().any(|entry| entry.weight > 0.0) {
        return Err(Prediction::UnspecifiedFailure);
    }
    Ok(renormalise_tokens(ranking))
}

fn compute_candidate_mass(input: &Input, probs: &[f64]) -> f64 {
    match PipelineArgs::from_input(input)
        .get_settings_before_top_p()
        .k
    {
        0 => 1.0,
        k => sum_weights(&truncate_top_k(rank_tokens(probs), k)),
    }
}
