//! The oracle, simulation and hooks that `beam_search` and `length_penalty` share.

mod comparison;
mod ties;

use decoding_reference::{Beam, Error, beam_search, pooled_beam_search};

use super::compare::{Mismatch, compare_sequences};
use super::greedy_decode::has_tie_prone_model;
use super::{Hooks, Oracle, expect_valid};
use crate::answer::Answer;
use crate::format::format_distinct;
use crate::input::{Input, InputError, InputErrorKind};
use crate::mistake::arguments::BeamSearchArgs;
use crate::mistake::beam_search::IMPOSSIBLE_LOG_PROB;
use crate::mistake::mutated_search::{MutatedSearch, is_search_mutated, list_search_mutations};
use crate::mistake::{Prediction, Simulator, StageResult};
use comparison::BeamComparison;
use ties::TieResolver;

pub(super) const ORACLE: Oracle = Oracle::Deterministic {
    reference: |input| expect_valid(run_search(input, Simulator::UNMUTATED)),
    compare: compare_answer,
};

pub(super) const HOOKS: Hooks = Hooks {
    is_ambiguous: has_tie_prone_model,
    canonicalise_answer,
    step_limit_parameter: Some("max_new_tokens"),
    ..Hooks::DEFAULT
};

pub(super) fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    if is_search_mutated(simulator) {
        let mutations = list_search_mutations(simulator);
        let beams = MutatedSearch::run_steps(input, simulator, mutations)?.into_result();
        return Ok(Prediction::Answer(Answer::Beams(beams)));
    }
    let answer = run_search(input, simulator).map_err(|_| Prediction::UnspecifiedFailure)?;
    Ok(Prediction::Answer(answer))
}

fn run_search(input: &Input, simulator: Simulator) -> Result<Answer, Error> {
    let BeamSearchArgs {
        decode,
        width,
        alpha,
    } = BeamSearchArgs::from_input(input);
    let model = simulator.wrap_model(decode);
    let step_limit = decode.max_new_tokens;
    let mut beams = match alpha {
        None => beam_search(model, decode.prompt, width, step_limit, decode.eos)?,
        Some(alpha) => {
            pooled_beam_search(model, decode.prompt, width, step_limit, decode.eos, alpha)?
        }
    };
    beams.truncate(BeamComparison::from_input(input).max_beam_count);
    Ok(Answer::Beams(beams))
}

/// Rejects an input whose ties allow too many correct answers to enumerate.
pub(super) fn validate_tie_count(input: &Input) -> Result<(), InputError> {
    let resolver = TieResolver::new(BeamSearchArgs::from_input(input));
    if resolver.enumerate_outcomes().is_some() {
        return Ok(());
    }
    let predicate = "leads to too many ties between beams to judge fairly. Make its probabilities \
                     less regular, or lower `width` or `max_new_tokens`";
    Err(InputError::new(
        "model",
        InputErrorKind::OutOfRange(predicate.into()),
    ))
}

/// Accepts the reference's answer, and any answer that another resolution of ties produces.
fn compare_answer(input: &Input, expected: &Answer, actual: &Answer) -> Result<(), Mismatch> {
    let (Answer::Beams(expected), Answer::Beams(actual)) = (expected, actual) else {
        return Err(Mismatch::from_refusal(actual));
    };
    let comparison = BeamComparison::from_input(input);
    let actual = comparison.select_beams(actual);
    let result = compare_beams(comparison, expected, actual);
    let resolver = TieResolver::new(BeamSearchArgs::from_input(input));
    if result.is_err() && resolver.is_reachable(comparison, actual) {
        return Ok(());
    }
    result
}

fn compare_beams(
    comparison: BeamComparison,
    expected: &[Beam],
    actual: &[Beam],
) -> Result<(), Mismatch> {
    if actual.len() != expected.len() {
        return Err(Mismatch::from_lengths(expected.len(), actual.len(), "beam"));
    }
    for (number, (expected, actual)) in (1..).zip(expected.iter().zip(actual)) {
        if let Err(mismatch) = compare_sequences(&expected.tokens, &actual.tokens) {
            return Err(Mismatch::Statement(format!("beam {number}: {mismatch}")));
        }
        if !comparison.is_score_accepted(expected, actual) {
            let [expected_score, actual_score] = format_distinct([expected.score, actual.score], 7);
            return Err(Mismatch::Statement(format!(
                "beam {number} has the score {actual_score}, not {expected_score}"
            )));
        }
    }
    Ok(())
}

/// Replaces each beam of probability 0 with the empty beam, because all such beams tie.
fn canonicalise_answer(input: &Input, mut answer: Answer) -> Answer {
    // The factor allows for a length penalty, which reduces the magnitude of a score.
    const MIN_POSSIBLE_SCORE: f64 = IMPOSSIBLE_LOG_PROB * 1e-9;
    if let Answer::Beams(beams) = &mut answer {
        beams.truncate(BeamComparison::from_input(input).select_beams(beams).len());
        for beam in beams {
            if beam.score < MIN_POSSIBLE_SCORE {
                *beam = Beam::default();
            }
        }
    }
    answer
}
