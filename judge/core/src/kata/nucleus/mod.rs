//! Computing the top-p nucleus as a list of tokens and renormalised probabilities.

mod mistakes;

use decoding_reference::nucleus;
use itertools::Itertools;

use super::compare::{check_probability_sum, compute_probability_tolerance, is_within};
use super::hooks::has_ties;
use super::top_p::TopPArgs;
use super::truncation_range::compute_expected_nucleus;
use super::{Hooks, Kata, Mismatch, Oracle, allow_any_arguments};
use crate::answer::{Answer, ReturnType, trim_trailing_zeros};
use crate::format::format_exact;
use crate::input::param::{PROBS, is_fraction};
use crate::input::{Input, Param};
use crate::math::{compute_cumulative_sums, rank_tokens};
use crate::mistake::stages::sum_weights;
use crate::mistake::{Prediction, Simulator, StageResult};
use crate::stats::ExpectedDistribution;

pub(super) static KATA: Kata = Kata {
    name: "nucleus",
    function: "nucleus",
    // The solution must reject an invalid `p`, so the contract allows any number.
    params: &[PROBS, Param::number("p", "a number", |_| true, 0.05..=1.0)],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Nucleus,
    oracle: Oracle::Deterministic {
        reference: run_reference,
        compare: compare_answer,
    },
    simulate,
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks {
        is_ambiguous,
        get_top_p: |input| Some(TopPArgs::from_input(input).p),
        compute_answer_distribution,
        canonicalise_answer,
        ..Hooks::DEFAULT
    },
};

fn run_reference(input: &Input) -> Answer {
    let TopPArgs { probs, p } = TopPArgs::from_input(input);
    match nucleus(probs, p) {
        Ok(kept) => Answer::Nucleus(kept.entries().to_vec()),
        Err(_) => Answer::Refusal("Err in Rust, ValueError in Python".into()),
    }
}

fn compare_answer(input: &Input, expected: &Answer, actual: &Answer) -> Result<(), Mismatch> {
    match (expected, actual) {
        (Answer::Refusal(_), Answer::Refusal(_)) => Ok(()),
        (Answer::Refusal(_), _) => {
            let p = format_exact(TopPArgs::from_input(input).p);
            Err(Mismatch::Action(format!("accepted p = {p}")))
        }
        (_, Answer::Nucleus(entries)) => check_entries(input, trim_trailing_zeros(entries)),
        _ => Err(Mismatch::from_refusal(actual)),
    }
}

/// Accepts any nucleus size that rounding allows, and any order among tied tokens.
fn check_entries(input: &Input, entries: &[(usize, f64)]) -> Result<(), Mismatch> {
    let TopPArgs { probs, p } = TopPArgs::from_input(input);
    let expected = compute_expected_nucleus(probs, p);
    if !(expected.min_kept_count..=expected.max_kept_count).contains(&entries.len()) {
        let nominal_count = expected.nominal.entries().len();
        return Err(Mismatch::from_lengths(
            nominal_count,
            entries.len(),
            "token",
        ));
    }

    let tolerance = compute_probability_tolerance(input);
    let kept_mass = expected.sum_weights(0..entries.len());
    for (position, &(token, actual_prob)) in entries.iter().enumerate() {
        let expected_token = expected.allowed[position];
        let expected_weight = probs[expected_token];
        let tie_tolerance = ExpectedDistribution::TIE_TOLERANCE * expected_weight;
        let has_expected_weight = probs
            .get(token)
            .is_some_and(|weight| is_within(tie_tolerance, expected_weight, *weight));
        if !has_expected_weight {
            let expected_token = input.format_token(expected_token);
            return Err(Mismatch::Statement(format!(
                "position {position} holds token {token} instead of token {expected_token}"
            )));
        }
        let expected_prob = expected_weight / kept_mass;
        if !is_within(tolerance, expected_prob, actual_prob) {
            return Err(Mismatch::from_token_values(
                token,
                expected_prob,
                actual_prob,
            ));
        }
    }
    if let Some(token) = entries.iter().map(|(token, _)| token).duplicates().next() {
        return Err(Mismatch::Statement(format!("token {token} appears twice")));
    }
    check_probability_sum(input, entries.iter().map(|(_, prob)| prob).sum())
}

/// The quantities from which a solution computes the probability of one kept token.
#[derive(Clone, Copy)]
struct KeptToken {
    weight: f64,
    /// Includes `weight`.
    running_total: f64,
    kept_mass: f64,
    kept_count: f64,
    first_weight: f64,
    last_weight: f64,
    p: f64,
}

/// Returns the probability that a solution reports for a token.
struct Renormalisation(fn(KeptToken) -> f64);

fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let TopPArgs { probs, p } = TopPArgs::from_input(input);
    if !is_fraction(p) {
        return Ok(Prediction::Correct);
    }
    let kept = simulator.truncate_top_p(rank_tokens(probs), p)?;
    let kept = simulator.relabel_tokens(probs, kept);
    if kept.is_empty() {
        return Err(Prediction::UnspecifiedFailure);
    }
    let Renormalisation(renormalise) = simulator
        .get_variation()
        .unwrap_or(&Renormalisation(|token| token.weight / token.kept_mass));
    let mut token = KeptToken {
        weight: 0.0,
        running_total: 0.0,
        kept_mass: sum_weights(&kept),
        kept_count: kept.len() as f64,
        first_weight: kept[0].weight,
        last_weight: kept[kept.len() - 1].weight,
        p,
    };
    let mut entries = Vec::new();
    for entry in kept {
        token.weight = entry.weight;
        token.running_total += entry.weight;
        entries.push((entry.token, renormalise(token)));
    }
    Ok(Prediction::Answer(Answer::Nucleus(entries)))
}

/// Returns true if two probabilities tie, or a cumulative probability is within 1e-6 of `p`.
fn is_ambiguous(input: &Input) -> bool {
    let TopPArgs { probs, p } = TopPArgs::from_input(input);
    if has_ties(probs) {
        return true;
    }
    let sorted_probs = rank_tokens(probs).into_iter().map(|entry| entry.weight);
    compute_cumulative_sums(sorted_probs).any(|sum| (sum - p).abs() < 1e-6)
}

fn compute_answer_distribution(input: &Input) -> Option<ExpectedDistribution> {
    let TopPArgs { probs, p } = TopPArgs::from_input(input);
    if !is_fraction(p) {
        return None;
    }
    Some(compute_expected_nucleus(probs, p))
}

/// Replaces each token with the bits of its input probability, so that tied tokens are equal.
fn canonicalise_answer(input: &Input, mut answer: Answer) -> Answer {
    let probs = TopPArgs::from_input(input).probs;
    if let Answer::Nucleus(entries) = &mut answer {
        for (token, _) in entries {
            *token = probs.get(*token).map_or(0, |prob| prob.to_bits() as usize);
        }
    }
    answer
}
