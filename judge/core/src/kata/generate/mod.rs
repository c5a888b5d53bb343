//! The loop of `greedy_decode`, with the sampler of `pipeline` at each step.

mod mistakes;

use decoding_reference::{Error, generate};
use judge_driver::{InjectableRng, Value};

use super::hooks::has_ties;
use super::pipeline::{self, K, P, TEMPERATURE};
use super::{Hooks, Kata, Oracle, allow_any_arguments};
use crate::answer::ReturnType;
use crate::input::param::{EOS, MODEL, PROMPT};
use crate::input::{Input, Param};
use crate::mistake::arguments::DecodeArgs;
use crate::mistake::decode::StopRule;
use crate::mistake::sequences::enumerate_sequences_until;
use crate::mistake::{Mutation, Prediction, Simulator, StageResult};

pub(super) static KATA: Kata = Kata {
    name: "generate",
    function: "generate",
    // Random inputs have at most 3 steps, so that the predictions of mistakes can be enumerated.
    params: &[
        MODEL,
        PROMPT,
        Param::max_new_tokens_with_usual(0, 1..=3),
        EOS,
        TEMPERATURE,
        K,
        P,
    ],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Tokens,
    oracle: Oracle::Sequential {
        expected_step: |input, log_probs| {
            pipeline::compute_expected_distribution(&build_step_input(input, log_probs))
        },
        draw: run_reference,
    },
    simulate,
    define_mistakes: mistakes::list_mistakes,
    hooks: Hooks {
        is_ambiguous,
        format_template_value: format_step_value,
        ..Hooks::DEFAULT
    },
};

/// Returns the input of `pipeline` for a step at which the model returns `log_probs`.
fn build_step_input(input: &Input, log_probs: &[f64]) -> Input {
    let mut values = vec![Value::Vector(log_probs.into())];
    for param in [TEMPERATURE, K, P] {
        values.push(input[param.name].clone());
    }
    input.with_arguments(pipeline::KATA.params, values)
}

fn compute_step_probs(input: &Input, log_probs: &[f64]) -> Vec<f64> {
    pipeline::compute_reference_probs(&build_step_input(input, log_probs))
}

fn run_reference(input: &Input, rng: &mut InjectableRng) -> Result<Vec<usize>, Error> {
    let args = DecodeArgs::from_input(input);
    generate(
        Simulator::UNMUTATED.wrap_model(args),
        args.prompt,
        args.max_new_tokens,
        args.eos,
        input[TEMPERATURE.name].number(),
        input[K.name].count(),
        input[P.name].number(),
        rng,
    )
}

/// Simulates the mutations of the loop, and delegates those of a step to `pipeline`.
fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let args = DecodeArgs::from_input(input);
    let model = simulator.wrap_model(args);
    let mut step_mutations = Vec::new();
    for mutation in simulator.mutations {
        if let Mutation::Step(step_mutation) = mutation {
            step_mutations.push(*step_mutation);
        }
    }
    let mut depends_on_rounding = false;
    let prediction =
        enumerate_sequences_until(args, StopRule::from_simulator(simulator), |generated| {
            let step_input = build_step_input(input, &model(&[args.prompt, generated].concat()));
            let mut prediction = pipeline::KATA.predict(&step_mutations, &step_input);
            if let Prediction::Maybe(failure) = prediction {
                depends_on_rounding = true;
                prediction = *failure;
            }
            match prediction {
                Prediction::Correct => Ok(pipeline::compute_reference_probs(&step_input)),
                // Rounding may affect some rows and not others.
                Prediction::Distribution(_)
                    if depends_on_rounding && !has_identical_steps(args) =>
                {
                    Err(Prediction::Unknown)
                }
                Prediction::Distribution(mut rows) => Ok(rows.remove(0)),
                failure => Err(failure),
            }
        });
    if depends_on_rounding {
        return Ok(prediction.or_correct());
    }
    Ok(prediction)
}

/// Returns true if `pipeline` finds the settings ambiguous, or any row of the model has a tie.
fn is_ambiguous(input: &Input) -> bool {
    let rows = &DecodeArgs::from_input(input).model.rows;
    pipeline::KATA.is_ambiguous(&build_step_input(input, &rows[0]), &[])
        || rows.iter().any(|log_probs| has_ties(log_probs))
}

/// Returns true if every step draws from the same log-probabilities.
fn has_identical_steps(args: DecodeArgs) -> bool {
    args.max_new_tokens <= 1 || args.model.rows.len() == 1
}

/// Formats the keys that describe one draw, such as `{crossing}`, if all steps have the same one.
fn format_step_value(key: &str, input: &Input, _row: usize) -> Option<String> {
    let args = DecodeArgs::from_input(input);
    if !has_identical_steps(args) {
        return None;
    }
    let mut step_input = build_step_input(input, args.get_log_probs(&[]));
    step_input.labels = input.labels.clone();
    let expected = pipeline::compute_expected_distribution(&step_input);
    pipeline::KATA.format_template_value(key, &step_input, &[expected], 0)
}
