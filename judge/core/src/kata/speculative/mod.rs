//! Accepting a draft model's proposed token, or replacing it with a draw from the residual.

mod mistakes;

use decoding_reference::{speculative, speculative_sample};

use super::{Hooks, Kata, Oracle, expect_valid};
use crate::answer::ReturnType;
use crate::input::{Input, InputError, InputErrorKind, Param, ParamType};
use crate::math::rank_tokens;
use crate::mistake::{Prediction, Simulator, StageResult};
use crate::stats::ExpectedDistribution;

pub(super) static KATA: Kata = Kata {
    name: "speculative",
    function: "speculative_sample",
    params: &[
        Param::new("target", ParamType::Probs),
        Param::new("draft", ParamType::Probs),
        Param::new("proposed", ParamType::Token),
    ],
    validate_constraints: validate_proposed_token,
    return_type: ReturnType::Token,
    oracle: Oracle::Stochastic {
        expected_distributions: |input| vec![compute_expected_distribution(input)],
        draw: |input, rng| {
            let args = SpeculativeArgs::from_input(input);
            speculative_sample(args.target, args.draft, args.proposed, rng)
        },
    },
    simulate: |input, simulator| simulate(SpeculativeArgs::from_input(input), simulator),
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks::DEFAULT,
};

/// Takes the proposed token's target and draft probabilities. Returns the acceptance ratio.
struct Acceptance(fn(f64, f64) -> f64);

/// Takes the arguments and a token. Returns its weight after a rejection.
struct Residual(Box<dyn Fn(SpeculativeArgs, usize) -> f64 + Send + Sync>);

#[derive(Clone, Copy)]
struct SpeculativeArgs<'a> {
    target: &'a [f64],
    draft: &'a [f64],
    proposed: usize,
}

impl<'a> SpeculativeArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            target: input["target"].vector(),
            draft: input["draft"].vector(),
            proposed: input["proposed"].count(),
        }
    }

    fn compute_acceptance_probability(self, simulator: Simulator) -> f64 {
        let Acceptance(compute_ratio) = simulator
            .get_variation()
            .unwrap_or(&Acceptance(|target, draft| target / draft));
        compute_ratio(self.target[self.proposed], self.draft[self.proposed]).clamp(0.0, 1.0)
    }

    fn compute_residual_weights(self, simulator: Simulator) -> Vec<f64> {
        let residual = simulator.get_variation();
        let compute_weight = |token| match residual {
            Some(Residual(compute_weight)) => compute_weight(self, token),
            None => compute_residual(self.target[token], self.draft[token]),
        };
        (0..self.target.len()).map(compute_weight).collect()
    }
}

fn validate_proposed_token(input: &Input) -> Result<(), InputError> {
    let args = SpeculativeArgs::from_input(input);
    if args.draft[args.proposed] > 0.0 {
        return Ok(());
    }
    let predicate = "must be a token to which `draft` gives more than 0";
    Err(InputError::new(
        "proposed",
        InputErrorKind::OutOfRange(predicate.into()),
    ))
}

fn compute_expected_distribution(input: &Input) -> ExpectedDistribution {
    let args = SpeculativeArgs::from_input(input);
    let distribution = expect_valid(speculative(args.target, args.draft, args.proposed));
    ExpectedDistribution::untruncated(&distribution.to_dense(args.target.len()))
}

fn compute_residual(target: f64, draft: f64) -> f64 {
    (target - draft).max(0.0)
}

fn simulate(args: SpeculativeArgs, simulator: Simulator) -> StageResult<Prediction> {
    let acceptance_probability = args.compute_acceptance_probability(simulator);
    let mut probs = vec![0.0; args.target.len()];
    if acceptance_probability < 1.0 {
        let weights = args.compute_residual_weights(simulator);
        let mut kept = rank_tokens(&weights);
        kept.retain(|entry| entry.weight > 0.0);
        probs = simulator.compute_draw_probs(&weights, kept)?;
        for prob in &mut probs {
            *prob *= 1.0 - acceptance_probability;
        }
    }
    probs[args.proposed] += acceptance_probability;
    Ok(Prediction::Distribution(vec![probs]))
}
