//! Top-p sampling for a batch of rows, each with its own `p`.

mod mistakes;

use decoding_reference::batch_sample;

use super::truncation_range::compute_expected_top_p;
use super::{Hooks, Kata, Oracle, allow_any_arguments};
use crate::answer::ReturnType;
use crate::format::format_exact;
use crate::input::{Input, Param, ParamType};
use crate::math::rank_tokens;
use crate::mistake::{Prediction, Simulator, StageResult, WeightedTokens};
use crate::stats::ExpectedDistribution;

pub(super) static KATA: Kata = Kata {
    name: "batch",
    function: "batch_sample",
    params: &[
        Param::new("rows", ParamType::Rows),
        Param::new("ps", ParamType::RowFractions),
    ],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Tokens,
    oracle: Oracle::Stochastic {
        expected_distributions: compute_expected_distributions,
        draw: |input, rng| {
            let BatchArgs { rows, ps } = BatchArgs::from_input(input);
            Ok(batch_sample(rows, ps, rng)?[0])
        },
    },
    simulate: |input, simulator| {
        simulate_rows(input, simulator, |_, ranking, p| {
            simulator.truncate_top_p(ranking, p)
        })
    },
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks {
        format_template_value: |key, input, row| match key {
            "p" => Some(format_exact(BatchArgs::from_input(input).ps[row])),
            _ => None,
        },
        ..Hooks::DEFAULT
    },
};

struct BatchArgs<'a> {
    rows: &'a [Vec<f64>],
    ps: &'a [f64],
}

impl<'a> BatchArgs<'a> {
    fn from_input(input: &'a Input) -> Self {
        Self {
            rows: input["rows"].rows(),
            ps: input["ps"].vector(),
        }
    }
}

fn compute_expected_distributions(input: &Input) -> Vec<ExpectedDistribution> {
    let BatchArgs { rows, ps } = BatchArgs::from_input(input);
    rows.iter()
        .zip(ps)
        .map(|(probs, p)| compute_expected_top_p(probs, *p, input.compute_tolerance()))
        .collect()
}

/// `truncate` takes a row's index, its ranking and its `p`, and returns the kept tokens.
fn simulate_rows(
    input: &Input,
    simulator: Simulator,
    truncate: impl Fn(usize, WeightedTokens, f64) -> StageResult,
) -> StageResult<Prediction> {
    let BatchArgs { rows, ps } = BatchArgs::from_input(input);
    let mut distributions = Vec::new();
    for (row_index, (probs, p)) in rows.iter().zip(ps).enumerate() {
        let kept = truncate(row_index, rank_tokens(probs), *p)?;
        distributions.push(simulator.compute_draw_probs(probs, kept)?);
    }
    Ok(Prediction::Distribution(distributions))
}
